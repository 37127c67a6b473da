//! A store's notes as the property graph that `docs/queries.md` describes.
//!
//! The graph is derived on demand, so a write pays nothing for it. It has a packed base, which can
//! be saved and mapped, and an overlay in memory of the notes that have changed since. It is made
//! for one set of sources and one scope, and holds nothing of a note that the scope hides.
//!
//! | File | Job |
//! |---|---|
//! | `encoding` | A value as bytes |
//! | `fields` | The type of a field's text |
//! | `record` | One note as properties and relationships |
//! | `sketch` | From a parsed note to its record |
//! | `base` | Records packed into columns, indexes and lists of hops |
//! | `packed` | A base with its overlay |
//! | `reader` | Builds the graph from a snapshot, and follows the log |
//! | `export` | Notes and relationships as messages, with no graph built |
//! | `view` | The engine's `Graph`, with labels widened by each source's pack |
//! | `filters` | The field filters and chosen fields of lists, walks and searches |
//! | `procedures`, `messages` | What CALL offers of notes, and the API's form of results |

mod base;
mod encoding;
mod export;
mod fields;
pub mod filters;
pub mod messages;
mod numbering;
mod packed;
pub mod procedures;
mod reader;
mod record;
mod sketch;
#[cfg(test)]
mod tests;
mod view;

pub use fields::{Declared, FieldType, Schema, Schemas};
pub use packed::PackedGraph;
pub use reader::{Reader, Source, id_in};
pub use view::{NoteGraph, PackNames};

/// Numbers the saved layout, and what is made of a note. Raise it when either changes.
pub const FORMAT: u32 = 1;
