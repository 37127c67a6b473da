//! A base, with an overlay of the notes that have changed since it was packed.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use notelith_graph::Id;
use notelith_parser::Millis;
use notelith_query::{Direction, Hop, Key, NodeSet, RelId, Relationship};
use rustc_hash::FxHashMap;

use crate::base::Base;
use crate::numbering::Numbering;
use crate::record::{LINKS, Links, PATH, Record};
use crate::sketch::Sketch;

/// The graph of some sources for one scope, at one revision. A clone shares all but the overlay's
/// tables, so a statement keeps its graph while a newer one is made.
#[derive(Clone)]
pub struct PackedGraph {
    pub(crate) base: Arc<Base>,
    /// The state of the store that it shows.
    pub mark: String,
    /// The valid times for which its facts are right.
    pub valid: Range<Millis>,
    pub(crate) nodes: NodeSet,
    pub(crate) keys: Arc<Numbering>,
    pub(crate) verbs: Arc<Numbering>,
    /// How many notes have each key, and how many relationships each verb. A name whose count is
    /// zero must not show: it may be from a note that the caller can no longer see.
    pub(crate) key_counts: Vec<usize>,
    pub(crate) verb_counts: Vec<usize>,
    /// The notes of which the base is wrong, and the records of those of them that exist.
    pub(crate) changed: NodeSet,
    pub(crate) records: FxHashMap<Id, Arc<Record>>,
    /// For each direction, the notes whose hops are in `hops`.
    rewired: [NodeSet; 2],
    hops: FxHashMap<(Id, usize), Arc<Vec<Hop>>>,
    /// They are numbered on from the base's.
    new_relationships: Vec<Relationship>,
    staters: FxHashMap<RelId, Arc<Vec<Id>>>,
}

fn number(numbering: &mut Arc<Numbering>, name: &str) -> u32 {
    (numbering.get(name)).unwrap_or_else(|| Arc::make_mut(numbering).number(name))
}

impl PackedGraph {
    pub(crate) fn new(base: Base) -> Self {
        let directory = &base.directory;
        Self {
            mark: directory.mark.clone(),
            valid: directory.valid_from..directory.valid_until,
            nodes: base.holders(PATH).iter().copied().collect(),
            keys: Arc::new(directory.keys.iter().collect()),
            verbs: Arc::new(directory.verbs.iter().collect()),
            key_counts: (0..directory.keys.len() as Key)
                .map(|key| base.holders(key).len())
                .collect(),
            verb_counts: directory
                .verb_counts
                .iter()
                .map(|count| *count as usize)
                .collect(),
            changed: NodeSet::default(),
            records: FxHashMap::default(),
            rewired: Default::default(),
            hops: FxHashMap::default(),
            new_relationships: Vec::new(),
            staters: FxHashMap::default(),
            base: Arc::new(base),
        }
    }

    /// Opens a saved base. It fails if the file is damaged, or of another format.
    pub fn open(path: &Path) -> io::Result<Self> {
        Base::open(path).map(Self::new)
    }

    /// The bytes to save. They are of the base, without the overlay.
    pub fn base_bytes(&self) -> &[u8] {
        self.base.bytes()
    }

    /// All that decided what was made of each note.
    pub fn recipe(&self) -> &str {
        &self.base.directory.recipe
    }

    /// Bytes that begin with a note's value. They are empty if it has none.
    #[inline]
    pub(crate) fn cell(&self, node: Id, key: Key) -> &[u8] {
        match self.changed.contains(node) {
            true => self
                .records
                .get(&node)
                .map_or(&[], |record| record.cell(key)),
            false => self.base.cell(node, key),
        }
    }

    #[inline]
    pub(crate) fn hops(&self, node: Id, direction: Direction) -> &[Hop] {
        match self.rewired[direction as usize].contains(node) {
            true => &self.hops[&(node, direction as usize)],
            false => self.base.hops(node, direction),
        }
    }

    pub(crate) fn relationship(&self, rel: RelId) -> Relationship {
        let packed = self.base.relationships();
        let new = || self.new_relationships[rel as usize - packed.len()];
        packed.get(rel as usize).copied().unwrap_or_else(new)
    }

    /// The notes that state a relationship, in order.
    pub(crate) fn staters(&self, rel: RelId) -> &[Id] {
        match self.staters.get(&rel) {
            Some(own) => own,
            None => self.base.staters(rel),
        }
    }

    /// Puts a note's new record in the overlay, or with `None` removes the note.
    pub(crate) fn replace(&mut self, id: Id, sketch: Option<Sketch>) {
        let (keys, verbs) = (&mut self.keys, &mut self.verbs);
        let record =
            sketch.map(|own| own.finish(|name| number(keys, name), |name| number(verbs, name)));
        self.key_counts.resize(self.keys.names.len(), 0);
        self.verb_counts.resize(self.verbs.names.len(), 0);
        for key in 0..self.key_counts.len() {
            self.key_counts[key] -= usize::from(!self.cell(id, key as Key).is_empty());
        }
        let before = Links::new(self.cell(id, LINKS)).relationships();
        self.changed.insert(id);
        self.records.remove(&id);
        self.nodes.remove(id);
        if let Some(record) = record {
            record
                .cells()
                .for_each(|(key, _)| self.key_counts[key as usize] += 1);
            self.records.insert(id, Arc::new(record));
            self.nodes.insert(id);
        }
        let after = Links::new(self.cell(id, LINKS)).relationships();
        for (own, other) in [(&before, &after), (&after, &before)] {
            for ends in own.iter().filter(|ends| other.binary_search(ends).is_err()) {
                self.toggle(*ends, id);
            }
        }
    }

    /// Notes that `stater` has begun to state a relationship, or has ceased to.
    fn toggle(&mut self, ends: Relationship, stater: Id) {
        let hops = self.hops(ends.from, Direction::Out);
        let found = hops.binary_search_by_key(&(ends.verb, ends.to), |hop| (hop.verb, hop.node));
        let known = found.ok().map(|at| hops[at].rel);
        let rel = known.unwrap_or_else(|| {
            self.new_relationships.push(ends);
            (self.base.relationships().len() + self.new_relationships.len() - 1) as RelId
        });
        let staters = self
            .staters
            .entry(rel)
            .or_insert_with(|| Arc::new(self.base.staters(rel).into()));
        toggle_in(Arc::make_mut(staters), stater);
        match (known, staters.is_empty()) {
            (None, _) => self.verb_counts[ends.verb as usize] += 1,
            (_, true) => self.verb_counts[ends.verb as usize] -= 1,
            _ => return,
        }
        for (near, node, direction) in [
            (ends.from, ends.to, Direction::Out),
            (ends.to, ends.from, Direction::In),
        ] {
            self.rewired[direction as usize].insert(near);
            let packed = || Arc::new(self.base.hops(near, direction).into());
            let hops = self
                .hops
                .entry((near, direction as usize))
                .or_insert_with(packed);
            toggle_in(
                Arc::make_mut(hops),
                Hop {
                    verb: ends.verb,
                    node,
                    rel,
                },
            );
        }
    }
}

/// Removes an item from a sorted list if it is there, and else adds it.
fn toggle_in<T: Ord>(sorted: &mut Vec<T>, item: T) {
    match sorted.binary_search(&item) {
        Ok(at) => _ = sorted.remove(at),
        Err(at) => sorted.insert(at, item),
    }
}
