//! The vocabulary of agent memory that a schema pack defines, and the form of an ingested entity.

/// A pack's vocabulary for facts. Slots and relations are in snake case, and in the pack's order.
pub struct Ontology {
    /// Each with whether it is singular.
    pub slots: Vec<(String, bool)>,
    pub relations: Vec<String>,
    /// Each relation that says what a slot does, with that slot.
    pub twins: Vec<(String, String)>,
    /// The type of the notes that hold what was derived from an event.
    pub companion_type: String,
    /// The profile of a line that was typed into any other note.
    pub typed_profile: String,
    pub fact_kind: String,
    pub relation_kind: String,
    pub support_kind: String,
}

/// A pack's settings for entity notes: their folder, and the types that they may have.
pub struct EntityKinds {
    /// Where ingestion puts them.
    pub folder: String,
    /// The verb of a companion's line that gives a kind.
    pub verb: String,
    /// The type of an entity that has been given none.
    pub unknown: String,
    /// Of two kinds for one name, the earlier wins.
    pub ranked: Vec<String>,
}

/// The frontmatter keys of an entity as ingestion writes it.
const ENTITY_KEYS: [&str; 4] = ["title", "type", "sub_kind", "aliases"];

/// Whether this is an entity as ingestion writes it: names and a kind, which belong to no lane.
pub(crate) fn is_shared(path: &str, data: &[u8]) -> bool {
    let is_part = |line: &str| {
        let key = line.split_once(": ").map(|(key, _)| key);
        line == "---" || key.is_some_and(|key| ENTITY_KEYS.contains(&key))
    };
    let is_bare = |text: &str| text.starts_with("---") && text.lines().take(7).all(is_part);
    path.contains("/entities/")
        && str::from_utf8(data).is_ok_and(|text| is_bare(text) && text.lines().nth(6).is_none())
}
