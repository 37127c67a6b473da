//! The kernel's writes: changes to notes, and batches of an import.

pub mod apply;
pub mod derivation;
pub mod import;
