//! Facts: what the statements about a subject add up to, in valid time.
//!
//! Nothing of a fact is stored. An index finds the notes with statements about a subject, and the
//! rest is worked out from their lines when it is asked for, so the order of arrival plays no part.

mod claims;
pub(crate) mod entities;
mod facts;
mod gathering;
pub(crate) mod index;
mod relations;
mod timeline;

use notelith_parser::Millis;

use crate::Rules;

pub use entities::EntityKinds;
pub use facts::{Question, facts};
pub(crate) use relations::Judge;

/// What a pack says of facts. Slots and relations are in snake form, and in the pack's order.
pub struct Ontology {
    /// Each with whether it is singular.
    pub slots: Vec<(String, bool)>,
    pub relations: Vec<String>,
    /// The type of the notes that hold what was derived from an event.
    pub companion_type: String,
    /// The profile of a line that was typed into any other note.
    pub typed_profile: String,
    pub fact_kind: String,
    pub relation_kind: String,
    pub support_kind: String,
}

/// One source's memory, at a point of both timelines.
#[derive(Clone, Copy)]
pub struct Standpoint<'a> {
    pub rules: &'a Rules,
    pub ontology: &'a Ontology,
    pub valid_at: Millis,
    /// `None` is the present.
    pub known_at: Option<u64>,
}
