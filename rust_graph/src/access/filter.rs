//! A view of the tables that applies a caller's scope to reads.
//!
//! Hidden notes are filtered out where ids are found: in names, edges, postings and claims. What a
//! write derives never passes through the filter, or the graph would depend on who wrote. The
//! records of a shared entity are replaced as they are read, so no reader has to know of lanes.

use std::cell::RefCell;

use elsa::FrozenVec;
use rustc_hash::FxHashMap;

use crate::access::projection::{Projection, Projector};
use crate::access::scope::Scope;
use crate::error::Result;
use crate::graph::edges::{IN, OUT};
use crate::ids::Id;
use crate::ontology::EntityKinds;
use crate::storage::records::{Head, Version};
use crate::storage::sets::{from_words, words};
use crate::storage::tables::{Table, Tables, Visibility};

/// Decides which notes a scope hides in one state of the store, and caches the answers.
pub(crate) struct ScopeFilter<'s> {
    scope: &'s Scope,
    hidden: RefCell<FxHashMap<Id, bool>>,
    projector: Projector<'s>,
    /// The projected versions that have been handed out.
    versions: FrozenVec<Vec<u8>>,
}

/// The tables as a caller with an optional scope reads them.
pub struct ScopedTables<'s, T> {
    unscoped: T,
    filter: Option<ScopeFilter<'s>>,
}

impl<'s> ScopeFilter<'s> {
    /// A filter with an empty cache.
    pub fn new(scope: &'s Scope) -> Self {
        Self {
            scope,
            hidden: RefCell::default(),
            projector: Projector::new(scope),
            versions: FrozenVec::new(),
        }
    }

    /// The scope's own version of a shared entity, if it is limited to some lanes.
    pub fn projection(&self, unscoped: &dyn Tables, id: Id) -> Result<Option<&Projection>> {
        match self.scope.lanes.is_empty() {
            true => Ok(None),
            false => self.projector.of(unscoped, id),
        }
    }

    /// The record that the caller gets in place of a stored one.
    fn record<'a>(
        &'a self,
        unscoped: &dyn Tables,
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
        let Some(made) = self.projection(unscoped, Id::from_be_bytes(*id))? else {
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

    /// Whether the note is hidden. Its latest version decides, so a note that leaves a lane takes
    /// its history with it.
    pub fn hides_now(&self, tables: &dyn Tables, id: Id) -> Result<bool> {
        if let Some(&hidden) = self.hidden.borrow().get(&id) {
            return Ok(hidden);
        }
        let tables = tables.unscoped().unwrap_or(tables);
        let shows = match Head::find(tables, id)? {
            Some(head) => self.shows(tables, id, head.label.source, head.lane, head.shared)?,
            None => match Version::as_of(tables, id, u64::MAX)? {
                Some(last) => self.shows(tables, id, last.source, last.lane, last.shared)?,
                None => false,
            },
        };
        Ok(*self.hidden.borrow_mut().entry(id).or_insert(!shows))
    }

    /// Whether the note is hidden now or was at the revision `at`, so a note that enters a lane
    /// does not bring its history.
    fn hides_as_of(&self, tables: &dyn Tables, id: Id, at: Option<u64>) -> Result<bool> {
        let (false, Some(revision)) = (self.hides_now(tables, id)?, at) else {
            return self.hides_now(tables, id);
        };
        let tables = tables.unscoped().unwrap_or(tables);
        let Some(then) = Version::as_of(tables, id, revision)? else {
            return Ok(true);
        };
        Ok(!self.shows(tables, id, then.source, then.lane, then.shared)?)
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

impl Visibility for ScopeFilter<'_> {
    fn hides(&self, tables: &dyn Tables, id: Id, at: Option<u64>) -> Result<bool> {
        self.hides_as_of(tables, id, at)
    }

    fn lanes(&self) -> &[String] {
        &self.scope.lanes
    }

    fn entity_kinds(&self, source: &str) -> Result<Option<&EntityKinds>> {
        self.projector.kinds(source)
    }
}

impl<'s, T: Tables> ScopedTables<'s, T> {
    /// Wraps tables. With no scope, nothing is hidden.
    pub fn new(unscoped: T, scope: Option<&'s Scope>) -> Self {
        let filter = scope.map(ScopeFilter::new);
        Self { unscoped, filter }
    }
}

impl<T: Tables> Tables for ScopedTables<'_, T> {
    fn get(&self, table: Table, key: &[u8]) -> Result<Option<&[u8]>> {
        match (self.unscoped.get(table, key)?, &self.filter) {
            (Some(found), Some(filter)) => {
                filter.record(&self.unscoped, table, (key, found)).map(Some)
            }
            (found, _) => Ok(found),
        }
    }

    fn seek(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
        match (self.unscoped.seek(table, key)?, &self.filter) {
            (Some(found), Some(filter)) => Ok(Some((
                found.0,
                filter.record(&self.unscoped, table, found)?,
            ))),
            (found, _) => Ok(found),
        }
    }

    fn seek_block(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
        self.unscoped.seek_block(table, key)
    }

    fn count(&self, table: Table) -> Result<usize> {
        self.unscoped.count(table)
    }

    fn put(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()> {
        self.unscoped.put(table, key, value)
    }

    fn append(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()> {
        self.unscoped.append(table, key, value)
    }

    fn delete(&mut self, table: Table, key: &[u8]) -> Result<()> {
        self.unscoped.delete(table, key)
    }

    fn spend(&self, reads: usize) -> Result<()> {
        self.unscoped.spend(reads)
    }

    fn visibility(&self) -> Option<&dyn Visibility> {
        Some(self.filter.as_ref()?)
    }

    fn unscoped(&self) -> Option<&dyn Tables> {
        Some(&self.unscoped)
    }

    fn open_revision(&self) -> Option<u64> {
        self.unscoped.open_revision()
    }
}
