//! Which notes a caller reaches. To that caller, the others do not exist.
//!
//! The screen lies where ids are found: names, edges, postings and claims. What is derived from a
//! write never passes through it, or the graph would depend on who wrote. The records of a shared
//! entity are replaced as they are read, so no reader has to know of lanes.

use std::cell::RefCell;

use elsa::FrozenVec;
use notelith_parser::snake;
use rustc_hash::FxHashMap;

use crate::edges::{Edge, IN, OUT};
use crate::memory::entities::{Projection, Projector};
use crate::names::fold;
use crate::parsed::DEFAULT_LANE;
use crate::records::{Head, Version};
use crate::resolve::Resolver;
use crate::sets::{from_words, words};
use crate::terms::Terms;
use crate::{EntityKinds, Error, Id, Result, Selection, Table, Tables, look_up};

/// The frontmatter keys of an entity as ingestion writes it.
const ENTITY_KEYS: [&str; 3] = ["title", "type", "sub_kind"];

/// Gives what a source's pack says of entities, if it describes memory.
pub type KindsOf = Box<dyn Fn(&str) -> Result<Option<EntityKinds>> + Send + Sync>;

/// An empty list is no limit.
pub struct Scope {
    pub sources: Vec<String>,
    pub lanes: Vec<String>,
    pub entity_kinds: KindsOf,
}

/// A scope at work on one state of the store.
pub struct Sight<'s> {
    pub scope: &'s Scope,
    hidden: RefCell<FxHashMap<Id, bool>>,
    projector: Projector<'s>,
    /// The projected versions that have been handed out.
    versions: FrozenVec<Vec<u8>>,
}

/// Tables as a caller reads them.
pub struct Screened<'s, T> {
    whole: T,
    sight: Option<Sight<'s>>,
}

/// Whether this is an entity as ingestion writes it: a name and a kind, which belong to no lane.
pub(crate) fn is_shared(path: &str, data: &[u8]) -> bool {
    let is_part = |line: &str| {
        let key = line.split_once(": ").map(|(key, _)| key);
        line == "---" || key.is_some_and(|key| ENTITY_KEYS.contains(&key))
    };
    let is_bare = |text: &str| text.starts_with("---") && text.lines().take(6).all(is_part);
    path.contains("/entities/")
        && str::from_utf8(data).is_ok_and(|text| is_bare(text) && text.lines().nth(5).is_none())
}

impl Scope {
    fn has_source(&self, source: &str) -> bool {
        self.sources.is_empty() || self.sources.iter().any(|own| own == source)
    }

    fn has_lane(&self, lane: &str) -> bool {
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

    /// Refuses to let `new` replace the note `id`, or with no `new` to delete it. `tables` must
    /// be whole. A refusal says nothing of a hidden note but that its path is taken.
    pub fn permit(&self, tables: &dyn Tables, id: Id, new: Option<&Head>) -> Result<()> {
        let (sight, old) = (Sight::new(self), Head::find(tables, id)?);
        let seen = sight.projection(tables, id)?.map(|made| made.draft.head());
        let named = new.or(seen.as_ref()).or(old.as_ref());
        let Some(path) = named.map(|head| head.label.path) else {
            return Ok(());
        };
        let refuse = |problem: &str| {
            let message = format!("{path}: {problem}");
            Err(Error::about(path, "PERMISSION_DENIED", message))
        };
        if let Some(new) = new {
            if !self.has_source(new.label.source) {
                return refuse("the token does not reach its source");
            }
            if new.shared && !self.lanes.is_empty() {
                let is_same = |own: &Head| own.label == new.label && own.checksum == new.checksum;
                match &old {
                    Some(old) if is_same(old) && seen.as_ref().is_some_and(is_same) => {
                        return Ok(());
                    }
                    Some(_) if seen.is_some() => return refuse(SHARED),
                    Some(_) => {}
                    // In any case of its letters, or the new note would take the entity's links.
                    None if is_free(tables, new.label.source, path)? => return Ok(()),
                    None => return refuse("the token may not write at this path"),
                }
            }
            if !self.has_lane(new.lane) {
                let lanes = self.lanes.join(", ");
                return refuse(&format!("give it a `lane:` that the token has: {lanes}"));
            }
            let mut resolver = Resolver::new(tables);
            if let Some(&(holder, _)) = resolver.at(new.label.source, path)?
                && sight.hides(tables, holder)?
            {
                return refuse("the token may not write at this path");
            }
        }
        match old {
            Some(_) if sight.hides(tables, id)? => refuse("the token may not write at this path"),
            Some(old) if old.shared && !self.lanes.is_empty() => refuse(SHARED),
            _ => Ok(()),
        }
    }
}

const SHARED: &str = "all lanes share this entity, so a token for some cannot change it";

fn is_free(tables: &dyn Tables, source: &str, path: &str) -> Result<bool> {
    for id in look_up(tables, source, path, "")? {
        if fold(Head::load(tables, id)?.label.path) == fold(path) {
            return Ok(false);
        }
    }
    Ok(true)
}

impl<'s> Sight<'s> {
    pub fn new(scope: &'s Scope) -> Self {
        Self {
            scope,
            hidden: RefCell::default(),
            projector: Projector::new(scope),
            versions: FrozenVec::new(),
        }
    }

    fn projection(&self, whole: &dyn Tables, id: Id) -> Result<Option<&Projection>> {
        match self.scope.lanes.is_empty() {
            true => Ok(None),
            false => self.projector.of(whole, id),
        }
    }

    /// The record that the caller gets in place of a stored one.
    fn record<'a>(
        &'a self,
        whole: &dyn Tables,
        table: Table,
        (key, stored): (&[u8], &'a [u8]),
    ) -> Result<&'a [u8]> {
        let may_be_shared = match table {
            _ if self.scope.lanes.is_empty() => false,
            Table::Heads => Head::unpack(stored).is_some_and(|head| head.shared),
            Table::Versions | Table::Texts | Table::Footprints => true,
            _ => false,
        };
        let Some(id) = key.first_chunk().filter(|_| may_be_shared) else {
            return Ok(stored);
        };
        let Some(made) = self.projection(whole, Id::from_be_bytes(*id))? else {
            return Ok(stored);
        };
        Ok(match table {
            Table::Heads => &made.head,
            Table::Texts => &made.draft.data,
            Table::Footprints => &made.draft.footprint,
            _ => Version::unpack(stored).map_or(stored, |version| {
                self.versions.push_get(made.version(version))
            }),
        })
    }

    /// By its latest version, so a note that leaves a lane takes its past with it.
    pub fn hides(&self, tables: &dyn Tables, id: Id) -> Result<bool> {
        if let Some(&hidden) = self.hidden.borrow().get(&id) {
            return Ok(hidden);
        }
        let tables = tables.whole().unwrap_or(tables);
        let shows = match Head::find(tables, id)? {
            Some(head) => self.shows(tables, id, head.label.source, head.lane, head.shared)?,
            None => match Version::as_of(tables, id, u64::MAX)? {
                Some(last) => self.shows(tables, id, last.source, last.lane, last.shared)?,
                None => false,
            },
        };
        Ok(*self.hidden.borrow_mut().entry(id).or_insert(!shows))
    }

    /// A note that enters a lane does not bring its past.
    pub fn hides_as_of(&self, tables: &dyn Tables, id: Id, at: Option<u64>) -> Result<bool> {
        let (false, Some(revision)) = (self.hides(tables, id)?, at) else {
            return self.hides(tables, id);
        };
        let tables = tables.whole().unwrap_or(tables);
        let Some(then) = Version::as_of(tables, id, revision)? else {
            return Ok(true);
        };
        Ok(!self.shows(tables, id, then.source, then.lane, then.shared)?)
    }

    pub(crate) fn hides_edge(
        &self,
        tables: &dyn Tables,
        edge: Edge,
        at: Option<u64>,
    ) -> Result<bool> {
        Ok(self.hides_as_of(tables, edge.asserter, at)?
            || self.hides_as_of(tables, edge.from, at)?
            || self.hides_as_of(tables, edge.to, at)?)
    }

    fn shows(
        &self,
        tables: &dyn Tables,
        id: Id,
        source: &str,
        lane: &str,
        shared: bool,
    ) -> Result<bool> {
        Ok(self.scope.has_source(source)
            && match shared && !self.scope.lanes.is_empty() {
                true => self.is_named_by_an_event(tables, id, source)?,
                false => self.scope.has_lane(lane),
            })
    }

    fn is_named_by_an_event(&self, tables: &dyn Tables, id: Id, source: &str) -> Result<bool> {
        for set in [IN, OUT] {
            let mut edges = set.reader(tables);
            edges.seek(from_words([id, 0, 0, 0]))?;
            while let Some((key, _)) = edges.next_until(from_words([id, !0, !0, !0]))? {
                if self.scope.has_companion(tables, words(key)[3], source)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

impl<'s, T: Tables> Screened<'s, T> {
    pub fn new(whole: T, scope: Option<&'s Scope>) -> Self {
        let sight = scope.map(Sight::new);
        Self { whole, sight }
    }
}

impl<T: Tables> Tables for Screened<'_, T> {
    fn get(&self, table: Table, key: &[u8]) -> Result<Option<&[u8]>> {
        match (self.whole.get(table, key)?, &self.sight) {
            (Some(found), Some(sight)) => sight.record(&self.whole, table, (key, found)).map(Some),
            (found, _) => Ok(found),
        }
    }

    fn seek(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
        match (self.whole.seek(table, key)?, &self.sight) {
            (Some(found), Some(sight)) => {
                Ok(Some((found.0, sight.record(&self.whole, table, found)?)))
            }
            (found, _) => Ok(found),
        }
    }

    fn count(&self, table: Table) -> Result<usize> {
        self.whole.count(table)
    }

    fn put(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()> {
        self.whole.put(table, key, value)
    }

    fn append(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()> {
        self.whole.append(table, key, value)
    }

    fn delete(&mut self, table: Table, key: &[u8]) -> Result<()> {
        self.whole.delete(table, key)
    }

    fn spend(&self, reads: usize) -> Result<()> {
        self.whole.spend(reads)
    }

    fn sight(&self) -> Option<&Sight<'_>> {
        self.sight.as_ref()
    }

    fn whole(&self) -> Option<&dyn Tables> {
        Some(&self.whole)
    }

    fn open_revision(&self) -> Option<u64> {
        self.whole.open_revision()
    }
}

/// The terms of a selection in which an entity's projection may differ from its postings, each
/// with the term of the folder that holds such entities.
pub(crate) fn projected_terms(tables: &dyn Tables, asked: &Selection) -> Result<Vec<(u64, u64)>> {
    let mut found = Vec::new();
    let Some(sight) = tables.sight().filter(|s| !s.scope.lanes.is_empty()) else {
        return Ok(found);
    };
    let fields = asked.filter.fields.iter();
    let fields: Vec<_> = fields.filter(|f| ENTITY_KEYS.contains(&&*f.key)).collect();
    for (source, types) in &asked.sources {
        if types.is_empty() && fields.is_empty() {
            continue;
        }
        let (terms, kinds) = (Terms::of(source), sight.projector.kinds(source)?);
        let Some(kinds) = kinds else { continue };
        let is_kind = |name: &&String| {
            let mut known = kinds.ranked.iter().chain([&kinds.unknown]);
            let name = snake(name);
            known.any(|own| *own == name)
        };
        let by_type = types.iter().filter(is_kind).map(|t| terms.note_type(t));
        let by_field = fields.iter().map(|field| {
            let key = terms.key(&field.key);
            field.value.as_ref().map_or(key, |v| Terms::value(key, v))
        });
        let folder = terms.folder(&kinds.folder);
        found.extend(by_type.chain(by_field).map(|term| (term, folder)));
    }
    Ok(found)
}

/// Whether the caller of `tables` may not see a note, now or as of a revision.
#[inline]
pub fn hides(tables: &dyn Tables, id: Id, at: Option<u64>) -> Result<bool> {
    let sight = tables.sight();
    sight.map_or(Ok(false), |sight| sight.hides_as_of(tables, id, at))
}
