//! A token's scope: the sources and lanes that it reaches. To its caller, other notes do not exist.

use crate::error::Result;
use crate::ids::Id;
use crate::ontology::EntityKinds;
use crate::storage::records::{DEFAULT_LANE, Head};
use crate::storage::tables::Tables;

/// A callback that gives a source's entity kinds, if its pack describes memory.
pub type KindsOf = Box<dyn Fn(&str) -> Result<Option<EntityKinds>> + Send + Sync>;

/// The sources and lanes that a caller may reach. An empty list is no limit.
pub struct Scope {
    pub sources: Vec<String>,
    pub lanes: Vec<String>,
    pub entity_kinds: KindsOf,
}

impl Scope {
    /// Whether the scope includes this source.
    pub(crate) fn has_source(&self, source: &str) -> bool {
        self.sources.is_empty() || self.sources.iter().any(|own| own == source)
    }

    /// Whether the scope includes this lane. Empty is the default lane.
    pub(crate) fn has_lane(&self, lane: &str) -> bool {
        let lane = if lane.is_empty() { DEFAULT_LANE } else { lane };
        self.lanes.is_empty() || self.lanes.iter().any(|own| own == lane)
    }

    /// Whether the note is the companion of an event in this source and in one of the lanes.
    pub(crate) fn has_companion(&self, tables: &dyn Tables, id: Id, source: &str) -> Result<bool> {
        let head = Head::load(tables, id)?;
        Ok(head.label.source == source
            && head.label.path.ends_with(".derived.md")
            && self.has_lane(head.lane))
    }
}
