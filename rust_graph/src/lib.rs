//! Derives, stores and walks the graph of a store's notes.
//!
//! The kernel owns no database. It reads and writes through [`Tables`], inside a transaction that
//! its caller holds. `service/notelith/store/tables.py` shows the whole layout.

mod apply;
mod blocks;
mod compare;
mod describe;
mod draft;
mod edges;
mod error;
mod import;
mod inference;
mod integrity;
mod links;
mod memory;
mod names;
mod parsed;
mod paths;
mod query;
mod records;
mod resolve;
mod rules;
mod scope;
mod screen;
mod sets;
mod shortest;
mod tables;
mod terms;
mod texts;
pub mod traits;
mod walk;

#[allow(clippy::large_enum_variant)]
pub mod proto {
    include!(concat!(env!("OUT_DIR"), "/notelith.v1.rs"));
}

pub use apply::{Put, apply, rederive};
pub use compare::compare;
pub use describe::{etag, get, hex, note, past_note, stored_parsed};
pub use draft::{Draft, Redrafts};
pub use edges::{Adjacency, Follow};
pub use error::{Error, Result};
pub use import::{Batch, Imported};
pub use integrity::{census, confirm, verify_index};
pub use links::{describe_unresolved, linkers, orphans, unresolved};
pub use memory::{EntityKinds, Ontology, Question, Standpoint, facts};
pub use parsed::{DEFAULT_LANE, parse, value};
pub use paths::{LIMITS, check_path};
pub use query::{Selection, types_of};
pub use records::{Head, Id, source_of};
pub use resolve::{id_at, look_up};
pub use rules::{FieldLink, Inference, Rules};
pub use scope::{KindsOf, Scope, Screened, Sight, hides};
pub use screen::{Demand, Sieve, fingerprint, sift};
pub use shortest::shortest_path;
pub use tables::{Table, Tables};
pub use texts::text_of;
pub use walk::{Marks, Walk};
