//! How records are laid out in ordered key-value tables.

pub mod blocks;
pub mod deltas;
pub mod footprints;
#[cfg(test)]
pub mod in_memory;
pub(crate) mod msgpack;
pub mod records;
pub mod sets;
pub mod tables;
pub mod texts;
