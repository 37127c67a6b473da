//! Checks that detect damage to a store.

pub mod compare;
pub mod integrity;
