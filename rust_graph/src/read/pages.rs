//! Pages of the notes that pass a filter.
//!
//! A position is a sort key and then an id. The empty one is the first.

use notelith_parser::Millis;

use crate::error::Result;
use crate::ids::Id;
use crate::notes::messages::summary;
use crate::notes::names::fold;
use crate::proto::{Note, NoteOrder};
use crate::read::query::Selection;
use crate::storage::records::Head;
use crate::storage::tables::Tables;

/// Names that agree this far are ordered by id, which keeps a page token short.
const SORT_KEY_BYTES: usize = 256;

/// Some notes, and the position of the next page if there is one.
pub type Page = (Vec<Note>, Option<Vec<u8>>);

/// No key is a prefix of another, so positions sort as their keys and then their ids do.
fn position(order: NoteOrder, id: Id, head: &Head) -> Vec<u8> {
    let named = |name: &str| {
        let bytes = name.bytes().take(SORT_KEY_BYTES).filter(|&byte| byte != 0);
        bytes.chain([0]).chain(id.to_be_bytes()).collect()
    };
    match order {
        NoteOrder::Path => named(head.label.path),
        NoteOrder::Title => named(&fold(head.label.title)),
        _ => {
            let latest_first = (head.update_time() ^ Millis::MAX).to_be_bytes();
            [&latest_first[..], &id.to_be_bytes()].concat()
        }
    }
}

fn id_of(position: &[u8]) -> Id {
    position.last_chunk().map_or(0, |id| Id::from_be_bytes(*id))
}

/// The page that begins with the first of these sorted positions.
fn page_at(tables: &dyn Tables, positions: &[Vec<u8>], limit: usize) -> Result<Page> {
    let ids = positions.iter().take(limit).map(|own| id_of(own));
    let notes = ids.map(|id| Ok(summary(id, &Head::load(tables, id)?)));
    Ok((notes.collect::<Result<_>>()?, positions.get(limit).cloned()))
}

impl Selection {
    /// A page from the position `start` on. In a sorted order it reads every match.
    pub fn page(
        &self,
        tables: &dyn Tables,
        order: NoteOrder,
        start: &[u8],
        limit: usize,
    ) -> Result<Page> {
        let mut found: Vec<Vec<u8>> = Vec::new();
        if order == NoteOrder::Unspecified {
            let ids = self.ids(tables, id_of(start), limit + 1)?;
            found.extend(ids.into_iter().map(|id| id.to_be_bytes().into()));
        } else {
            self.each(tables, 0, |id| {
                let own = position(order, id, &Head::load(tables, id)?);
                found.extend((own.as_slice() >= start).then_some(own));
                if found.len() > 2 * limit + 64 {
                    found.select_nth_unstable(limit + 1);
                    found.truncate(limit + 1);
                }
                Ok(true)
            })?;
            found.sort_unstable();
        }
        page_at(tables, &found, limit)
    }
}

/// The position of every match in a sorted order, so that a further page reads only its own notes.
#[derive(Default)]
pub struct SortedMatches(Vec<Vec<u8>>);

impl SortedMatches {
    /// Reads the selection's matches again. If it is `within` some notes, the rest stay as they are.
    pub fn read(&mut self, tables: &dyn Tables, from: &Selection, order: NoteOrder) -> Result<()> {
        let mut found = Vec::new();
        from.each(tables, 0, |id| {
            found.push(position(order, id, &Head::load(tables, id)?));
            Ok(true)
        })?;
        match &from.within {
            Some(ids) => self.0.retain(|own| ids.binary_search(&id_of(own)).is_err()),
            None => self.0.clear(),
        }
        if found.len() > self.0.len().isqrt() {
            self.0.append(&mut found);
            self.0.sort_unstable();
        }
        for own in found {
            self.0.insert(self.0.partition_point(|p| *p < own), own);
        }
        Ok(())
    }

    /// A page from the position `start` on.
    pub fn page(&self, tables: &dyn Tables, start: &[u8], limit: usize) -> Result<Page> {
        let first = self.0.partition_point(|own| own.as_slice() < start);
        page_at(tables, &self.0[first..], limit)
    }
}
