//! Storage of edges: adjacency lists in both directions, now and at past revisions.

use notelith_parser::snake;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use crate::graph::resolve::Binding;
use crate::ids::Id;
use crate::storage::blocks::Key;
use crate::storage::sets::{Deltas, Reader, Set, from_words, words};
use crate::storage::tables::{Table, Tables, Visibility, each_entry};

/// A set of edges: (near end, far end, verb, asserter) → (how many links state it, revision that
/// bound it).
pub type EdgeSet = Set<16, 12>;
/// The edges, keyed by the note that they leave.
pub const OUT: EdgeSet = Set::new(Table::EdgesOut, Some(Table::StagedEdgesOut));
/// The edges, keyed by the note that they enter.
pub const IN: EdgeSet = Set::new(Table::EdgesIn, Some(Table::StagedEdgesIn));

/// A typed, directed edge. `asserter` is the note whose text states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    pub from: Id,
    pub to: Id,
    /// The verb's number, with the lowest bit set if it was inferred.
    pub verb: u32,
    pub asserter: Id,
}

impl Edge {
    /// Whether a pack's rule inferred the verb.
    pub fn inferred(self) -> bool {
        self.verb & 1 == 1
    }
}

fn reversed(key: Key) -> Key {
    let [near, far, verb, asserter] = words(key);
    from_words([far, near, verb, asserter])
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |n, &byte| n << 8 | u64::from(byte))
}

/// The name of the verb with this number.
pub fn verb_name(tables: &dyn Tables, verb: u32) -> Result<&str> {
    let name = tables.get(Table::Verbs, &(verb & !1).to_be_bytes())?;
    name.and_then(|name| str::from_utf8(name).ok())
        .ok_or_else(|| Error::Damaged(format!("verbs has no readable record of {verb}")))
}

/// Edges to add and remove in one revision.
#[derive(Default)]
pub struct EdgeDeltas {
    deltas: Deltas,
    numbers: FxHashMap<String, u32>,
    new_verbs: FxHashMap<u32, String>,
}

impl EdgeDeltas {
    /// A verb's number is its hash, or the next free even number after it.
    fn number(&mut self, tables: &dyn Tables, verb: &str) -> Result<u32> {
        if let Some(&number) = self.numbers.get(verb) {
            return Ok(number);
        }
        let mut number = xxh3_64(verb.as_bytes()) as u32 & !1;
        loop {
            match tables.get(Table::Verbs, &number.to_be_bytes())? {
                Some(name) if name == verb.as_bytes() => break,
                None if !self.new_verbs.contains_key(&number) => {
                    self.new_verbs.insert(number, verb.into());
                    break;
                }
                _ => number = number.wrapping_add(2),
            }
        }
        self.numbers.insert(verb.into(), number);
        Ok(number)
    }

    /// Records one more (+1) or one fewer (-1) link of the note `by` that states this edge.
    pub fn add(&mut self, tables: &dyn Tables, by: Id, edge: &Binding, delta: i32) -> Result<()> {
        let verb = self.number(tables, edge.verb)? | u32::from(edge.inferred);
        let key = from_words([edge.from, edge.to, verb, by]);
        self.deltas.push((key, delta));
        Ok(())
    }

    /// Writes the changes in both directions, and moves the edges that end to the history tables.
    pub fn store(mut self, tables: &mut dyn Tables, revision: u64) -> Result<()> {
        for (number, verb) in &self.new_verbs {
            tables.put(Table::Verbs, &number.to_be_bytes(), verb.as_bytes())?;
        }
        for (set, history) in [(OUT, Table::EndedOut), (IN, Table::EndedIn)] {
            let ended = set.update(tables, &mut self.deltas, |old, &delta| {
                let (count, born) = match old {
                    Some(value) => (big_endian(&value[..4]), big_endian(&value[4..])),
                    None => (0, revision),
                };
                let count = count.saturating_add_signed(delta.into()) as u32;
                let mut value = [0; 12];
                value[..4].copy_from_slice(&count.to_be_bytes());
                value[4..].copy_from_slice(&born.to_be_bytes());
                (count > 0).then_some(value)
            })?;
            for (key, value) in ended
                .iter()
                .filter(|own| big_endian(&own.1[4..]) < revision)
            {
                let key = [&key.to_be_bytes()[..], &value[4..]].concat();
                tables.put(history, &key, &revision.to_be_bytes())?;
            }
            for (key, _) in &mut self.deltas {
                *key = reversed(*key);
            }
        }
        Ok(())
    }
}

/// The verbs to follow out of a note and into it. `None` is every verb.
#[derive(Clone, Debug, Default)]
pub struct Follow {
    pub outward: Option<Vec<String>>,
    pub inward: Option<Vec<String>>,
}

impl Follow {
    /// The same verbs with the two directions swapped.
    pub(crate) fn reversed(&self) -> Self {
        Self {
            outward: self.inward.clone(),
            inward: self.outward.clone(),
        }
    }

    /// Every verb, along edges only.
    pub(crate) fn outward_only() -> Self {
        Self::inward_only().reversed()
    }

    /// Every verb, against edges only.
    pub(crate) fn inward_only() -> Self {
        Self {
            outward: Some(Vec::new()),
            inward: None,
        }
    }
}

/// Whether `verb` is among `verbs`. They are compared in snake case, so `blocked_by` finds `blocked
/// by`.
pub(crate) fn admits(verbs: &Option<Vec<String>>, verb: &str) -> bool {
    verbs.as_ref().is_none_or(|verbs| {
        let verb = snake(verb);
        verbs.iter().any(|wanted| snake(wanted) == verb)
    })
}

/// An edge is hidden if either end is, or the note that asserts it.
fn is_hidden(
    visibility: &dyn Visibility,
    tables: &dyn Tables,
    edge: Edge,
    at: Option<u64>,
) -> Result<bool> {
    Ok(visibility.hides(tables, edge.asserter, at)?
        || visibility.hides(tables, edge.from, at)?
        || visibility.hides(tables, edge.to, at)?)
}

struct Side<'t> {
    outward: bool,
    reader: Reader<'t, 16, 12>,
    verbs: Option<Vec<String>>,
    admitted: FxHashMap<u32, bool>,
    visibility: Option<&'t dyn Visibility>,
    as_of: Option<u64>,
}

impl Side<'_> {
    #[inline(always)]
    fn offer(
        &mut self,
        tables: &dyn Tables,
        key: Key,
        visit: &mut impl FnMut(Id, Edge) -> Result<bool>,
    ) -> Result<bool> {
        let [near, far, verb, asserter] = words(key);
        if self.verbs.is_some() && !self.admits(tables, verb)? {
            return Ok(true);
        }
        let (from, to) = if self.outward {
            (near, far)
        } else {
            (far, near)
        };
        let edge = Edge {
            from,
            to,
            verb,
            asserter,
        };
        if let Some(visibility) = self.visibility
            && is_hidden(visibility, tables, edge, self.as_of)?
        {
            return Ok(true);
        }
        visit(far, edge)
    }

    fn admits(&mut self, tables: &dyn Tables, verb: u32) -> Result<bool> {
        if let Some(&admitted) = self.admitted.get(&verb) {
            return Ok(admitted);
        }
        let admitted = admits(&self.verbs, verb_name(tables, verb)?);
        Ok(*self.admitted.entry(verb).or_insert(admitted))
    }
}

/// Lists the edges at a note. It is quickest when notes are asked for in the order of their ids.
pub struct Adjacency<'t> {
    tables: &'t dyn Tables,
    as_of: Option<u64>,
    sides: Vec<Side<'t>>,
}

impl<'t> Adjacency<'t> {
    /// Lists the edges that `follow` selects, now or as of a revision.
    pub fn new(tables: &'t dyn Tables, follow: Follow, as_of: Option<u64>) -> Self {
        let sides = [(true, OUT, follow.outward), (false, IN, follow.inward)]
            .into_iter()
            .filter(|(_, _, verbs)| verbs.as_ref().is_none_or(|verbs| !verbs.is_empty()))
            .map(|(outward, set, verbs)| Side {
                outward,
                reader: set.reader(tables),
                verbs,
                admitted: FxHashMap::default(),
                visibility: tables.visibility(),
                as_of,
            });
        Self {
            tables,
            as_of,
            sides: sides.collect(),
        }
    }

    /// Says that `id` will soon be asked for, so that waiting for memory overlaps other work.
    pub fn read_ahead(&mut self, id: Id) -> Result<()> {
        let mut sides = self.sides.iter_mut();
        sides.try_for_each(|side| side.reader.read_ahead(from_words([id, 0, 0, 0])))
    }

    /// Calls `visit` with each edge's far end and the edge, until it returns false. Returns true if
    /// every edge was visited.
    #[inline]
    pub fn each(&mut self, id: Id, visit: impl FnMut(Id, Edge) -> Result<bool>) -> Result<bool> {
        self.each_within(id, None, visit)
    }

    /// The same for the edges whose far end is `far`.
    pub fn each_to(
        &mut self,
        id: Id,
        far: Id,
        visit: impl FnMut(Id, Edge) -> Result<bool>,
    ) -> Result<bool> {
        self.each_within(id, Some(far), visit)
    }

    #[inline(always)]
    fn each_within(
        &mut self,
        id: Id,
        far: Option<Id>,
        mut visit: impl FnMut(Id, Edge) -> Result<bool>,
    ) -> Result<bool> {
        let tables = self.tables;
        let first = from_words([id, far.unwrap_or(0), 0, 0]);
        let last = from_words([id, far.unwrap_or(!0), !0, !0]);
        for side in &mut self.sides {
            side.reader.seek(first)?;
            while let Some((key, value)) = side.reader.next_until(last)? {
                let existed = self.as_of.is_none_or(|at| big_endian(&value[4..]) <= at);
                if existed && !side.offer(tables, key, &mut visit)? {
                    return Ok(false);
                }
            }
            let Some(at) = self.as_of else { continue };
            let history = [Table::EndedIn, Table::EndedOut][usize::from(side.outward)];
            let mut going = true;
            let prefix = &first.to_be_bytes()[..if far.is_some() { 8 } else { 4 }];
            each_entry(tables, history, prefix, |key, ended| {
                if let Some((edge, born)) = key.split_first_chunk()
                    && (big_endian(born)..big_endian(ended)).contains(&at)
                {
                    going = side.offer(tables, Key::from_be_bytes(*edge), &mut visit)?;
                }
                Ok(going)
            })?;
            if !going {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
