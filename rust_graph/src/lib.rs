//! The graph kernel: it derives a graph and indexes from a store's notes, stores them and reads
//! them.
//!
//! It owns no database. It reads and writes through [`Tables`], inside a transaction that its
//! caller holds. `service/notelith/store/tables.py` shows the whole layout.
//!
//! Its folders are layers. Each imports only those before it: `storage`, `notes`, `graph`,
//! `memory`, `access`, `read`, `write`, `check`.

mod access;
mod check;
mod cores;
mod error;
mod graph;
mod ids;
mod memory;
mod notes;
mod ontology;
pub mod proto;
mod read;
mod storage;
#[cfg(test)]
mod tests;
mod write;

pub use access::filter::ScopedTables;
pub use access::scope::{KindsOf, Scope};
pub use check::compare::compare;
pub use check::integrity::{census, confirm, verify_index};
pub use cores::ahead;
pub use error::{Error, Result};
pub use graph::edges::{Adjacency, Follow};
pub use graph::resolve::{id_at, look_up, namesakes};
pub use ids::{Id, etag, hex, id_text};
pub use memory::conversations::{Turn, events, turn};
pub use memory::facts::{Question, facts};
pub use memory::standpoint::Standpoint;
pub use notes::draft::Draft;
pub use notes::inference::Inference;
pub use notes::outline::Outline;
pub use notes::parsed_note::{parse, value};
pub use notes::paths::{LIMITS, check_path};
pub use notes::renames::{NameKind, Rename};
pub use notes::rules::{FieldLink, Rules};
pub use notes::traits::canonical as canonical_trait;
pub use ontology::{EntityKinds, Ontology};
pub use read::bound_notes::{
    BoundLink, BoundNote, NoteBinder, SourceRules, linkers_into, name_marks, visible_heads,
};
pub use read::get::{get, note, past_note, stored_parsed};
pub use read::links::{describe_unresolved, linkers, orphans, unresolved};
pub use read::pages::{Page, SortedMatches};
pub use read::query::{Selection, listed_types, types_of, with_memory_id};
pub use read::shortest_path::shortest_path;
pub use read::sieve::{Demand, Sieve, Sieves, fingerprint, sift};
pub use read::small_reads::{Defaults, ReadSource, SmallRead};
pub use read::survey::{Surveyed, survey};
pub use read::walk::{Marks, Walk};
pub use storage::deltas::pack_replaced;
pub use storage::records::{DEFAULT_LANE, Head, source_of};
pub use storage::tables::{Table, Tables, Visibility, hides};
pub use storage::texts::{failing_texts, text_of};
pub use write::apply::{Put, Rederivation, apply};
pub use write::import::{Batch, Imported};
