//! Indexes the words of a store's notes, and ranks them.
//!
//! The index is a list of segments that never change, each in files or in memory. A changed note
//! goes into a new segment and is dropped from its old one. BM25's statistics are those of the live
//! notes of the sources searched, so scores do not depend on how the notes lie in segments.

mod bm25;
mod builder;
mod commits;
mod documents;
mod hits;
mod index;
mod languages;
mod mentions;
mod occurrences;
mod passages;
mod postings;
mod query;
mod scope;
mod scores;
mod segment;
mod snippets;
mod typos;
mod vocabulary;
mod words;
mod writer;

pub use bm25::Matches;
pub use hits::Hit;
pub use index::WordIndex;
pub use passages::prose;
pub use writer::IndexError;

/// The version of the index's format. Raise it when the same note would be indexed differently. An
/// index in another format is rebuilt.
pub const FORMAT: u32 = 4;
