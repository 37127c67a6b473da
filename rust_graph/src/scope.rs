//! Which notes a caller reaches. To that caller, the others do not exist.
//!
//! The screen lies where ids are found: names, edges, postings and claims. What is derived from a
//! write never passes through it, or the graph would depend on who wrote.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::edges::{Edge, IN, OUT};
use crate::parsed::DEFAULT_LANE;
use crate::records::{Head, Version};
use crate::resolve::Resolver;
use crate::sets::{from_words, words};
use crate::{Error, Id, Result, Tables};

/// An empty list is no limit.
pub struct Scope {
    pub sources: Vec<String>,
    pub lanes: Vec<String>,
}

/// A scope at work on one state of the store.
pub struct Sight<'s> {
    pub scope: &'s Scope,
    hidden: RefCell<FxHashMap<Id, bool>>,
}

/// Whether this is an entity as ingestion writes it: a name and a kind, which belong to no lane.
pub(crate) fn is_shared(path: &str, data: &[u8]) -> bool {
    let is_part = |line: &str| {
        let key = line.split_once(": ").map(|(key, _)| key);
        line == "---" || matches!(key, Some("title" | "type" | "sub_kind"))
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

    /// Refuses to let `new` replace the note `id`, or with no `new` to delete it. `tables` must
    /// be whole. A refusal says nothing of a hidden note but that its path is taken.
    pub fn permit(&self, tables: &dyn Tables, id: Id, new: Option<&Head>) -> Result<()> {
        let (sight, old) = (Sight::new(self), Head::find(tables, id)?);
        let Some(path) = new.or(old.as_ref()).map(|head| head.label.path) else {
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
            let is_same_entity = |old: &Head| old.shared && old.label.path == path;
            if new.shared && old.as_ref().is_none_or(is_same_entity) {
                let holder = crate::id_at(tables, new.label.source, path)?;
                if holder.is_none_or(|holder| holder == id) {
                    return Ok(());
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
            Some(old) if old.shared && !self.lanes.is_empty() => {
                refuse("all lanes share this entity, so a token for some cannot change it")
            }
            _ => Ok(()),
        }
    }
}

impl<'s> Sight<'s> {
    pub fn new(scope: &'s Scope) -> Self {
        Self {
            scope,
            hidden: RefCell::default(),
        }
    }

    /// By its latest version, so a note that leaves a lane takes its past with it.
    pub fn hides(&self, tables: &dyn Tables, id: Id) -> Result<bool> {
        if let Some(&hidden) = self.hidden.borrow().get(&id) {
            return Ok(hidden);
        }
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
                let asserter = Head::load(tables, words(key)[3])?;
                if asserter.label.source == source
                    && asserter.label.path.ends_with(".derived.md")
                    && self.scope.has_lane(asserter.lane)
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// Whether the caller of `tables` may not see a note, now or as of a revision.
#[inline]
pub fn hides(tables: &dyn Tables, id: Id, at: Option<u64>) -> Result<bool> {
    let sight = tables.sight();
    sight.map_or(Ok(false), |sight| sight.hides_as_of(tables, id, at))
}
