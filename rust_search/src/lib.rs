//! Indexes the words of a store's notes, and ranks them.
//!
//! Tantivy keeps the postings. Scoring is done here, so that BM25's statistics are those of the
//! live notes of the sources searched, whatever else the index holds or once held.

mod bm25;
mod hits;
mod index;
mod passages;
mod query;
mod snippets;
mod tally;
mod words;
mod writer;

pub use bm25::Matches;
pub use hits::Hit;
pub use index::WordIndex;
pub use passages::prose;
pub use tantivy::TantivyError as IndexError;
pub use writer::{Entry, WordWriter};

/// The version of the index's format. Raise it when the same note would be indexed differently. An
/// index in another format is rebuilt.
pub const FORMAT: u32 = 2;
