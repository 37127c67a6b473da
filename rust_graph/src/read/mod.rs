//! The kernel's reads: one note, queries, walks and reports.

pub mod bound_notes;
pub mod get;
pub mod links;
pub mod pages;
pub mod query;
pub mod shortest_path;
pub mod sieve;
pub mod small_reads;
pub mod survey;
pub mod walk;
