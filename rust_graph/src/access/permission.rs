//! The check that a write or a deletion stays within the caller's scope.

use crate::access::filter::ScopeFilter;
use crate::access::scope::Scope;
use crate::error::{Error, Result};
use crate::graph::resolve::{Resolver, look_up};
use crate::ids::Id;
use crate::notes::names::fold;
use crate::storage::records::Head;
use crate::storage::tables::Tables;

impl Scope {
    /// Refuses to let `new` replace the note `id`, or with no `new` to delete it. `tables` must
    /// be unscoped. A refusal says nothing of a hidden note but that its path is taken.
    pub fn permit(&self, tables: &dyn Tables, id: Id, new: Option<&Head>) -> Result<()> {
        let (filter, old) = (ScopeFilter::new(self), Head::find(tables, id)?);
        let seen = filter.projection(tables, id)?.map(|made| made.draft.head());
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
                && filter.hides_now(tables, holder)?
            {
                return refuse("the token may not write at this path");
            }
        }
        match old {
            Some(_) if filter.hides_now(tables, id)? => {
                refuse("the token may not write at this path")
            }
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
