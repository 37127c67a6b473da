//! The source and the two times that a question about memory refers to.

use notelith_parser::Millis;

use crate::notes::rules::Rules;
use crate::ontology::Ontology;

/// One source's memory at a valid time (when something is true) and a revision (when it was known).
#[derive(Clone, Copy)]
pub struct Standpoint<'a> {
    pub rules: &'a Rules,
    pub ontology: &'a Ontology,
    pub valid_at: Millis,
    /// `None` is the present.
    pub known_at: Option<u64>,
}
