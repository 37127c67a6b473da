//! Indexes the words of a store's notes, and ranks them.
//!
//! Tantivy keeps the postings. Scoring is done here, so that BM25's statistics are those of the
//! live notes of the sources searched, whatever else the index holds or once held.

mod index;
mod passages;
mod query;
mod ranking;
mod scoring;
mod snippets;
mod tally;
mod words;
mod writer;

pub use index::WordIndex;
pub use passages::prose;
pub use ranking::Hit;
pub use scoring::Matches;
pub use tantivy::TantivyError as IndexError;
pub use writer::{Entry, WordWriter};

/// Raise it when the same note would be indexed differently. Another format is rebuilt.
pub const FORMAT: u32 = 2;
