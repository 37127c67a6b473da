//! The ordered key-value tables that the kernel works on.

use crate::error::{Error, Result};
use crate::ids::Id;
use crate::ontology::EntityKinds;

/// One of the kernel's tables. `service/notelith/store/tables.py` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Versions,
    Texts,
    Heads,
    Footprints,
    Verbs,
    EdgesOut,
    EdgesIn,
    EndedOut,
    EndedIn,
    Names,
    Mentions,
    Unresolved,
    Postings,
    Claims,
    StagedEdgesOut,
    StagedEdgesIn,
    StagedNames,
    StagedMentions,
    StagedPostings,
    StagedClaims,
    Drains,
}

impl Table {
    /// The tables' names in the store, in the order of the variants.
    pub const NAMES: [&str; 21] = [
        "versions",
        "texts",
        "heads",
        "footprints",
        "verbs",
        "edges_out",
        "edges_in",
        "ended_out",
        "ended_in",
        "names",
        "mentions",
        "unresolved",
        "postings",
        "claims",
        "staged_edges_out",
        "staged_edges_in",
        "staged_names",
        "staged_mentions",
        "staged_postings",
        "staged_claims",
        "drains",
    ];

    /// The table's name in the store.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// The tables as one transaction sees them. What is read borrows from it, so nothing read outlives
/// the next write.
pub trait Tables {
    /// The value stored under `key`.
    fn get(&self, table: Table, key: &[u8]) -> Result<Option<&[u8]>>;

    /// The first entry whose key is at least `key`.
    fn seek(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>>;

    /// `seek` in a table of blocks, whose values begin with a key of the same length. Tables that
    /// remember where blocks are can answer for every key of a block that they have seen.
    fn seek_block(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
        self.seek(table, key)
    }

    /// The number of entries in the table.
    fn count(&self, table: Table) -> Result<usize>;

    /// Stores `value` under `key`, replacing any value there.
    fn put(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()>;

    /// The same as `put`, but leaves full pages behind it when `key` is the table's highest.
    fn append(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()>;

    /// Removes `key`, if it is there.
    fn delete(&mut self, table: Table, key: &[u8]) -> Result<()>;

    /// Charges work worth this many reads to the call's budget, and fails if the call must stop.
    fn spend(&self, reads: usize) -> Result<()>;

    /// Which notes the caller may see. `None` means all of them.
    fn visibility(&self) -> Option<&dyn Visibility> {
        None
    }

    /// The tables underneath, if this is a view whose `get` and `seek` may replace records.
    fn unscoped(&self) -> Option<&dyn Tables> {
        None
    }

    /// The revision that this transaction has stored notes under, if it has.
    fn open_revision(&self) -> Option<u64> {
        None
    }
}

/// Tables that hold nothing and take no write, for a thread that may not use the transaction.
pub(crate) struct NoTables;

impl Tables for NoTables {
    fn get(&self, _: Table, _: &[u8]) -> Result<Option<&[u8]>> {
        Ok(None)
    }

    fn seek(&self, _: Table, _: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
        Ok(None)
    }

    fn count(&self, _: Table) -> Result<usize> {
        Ok(0)
    }

    fn put(&mut self, table: Table, _: &[u8], _: &[u8]) -> Result<()> {
        Err(malformed(table))
    }

    fn append(&mut self, table: Table, _: &[u8], _: &[u8]) -> Result<()> {
        Err(malformed(table))
    }

    fn delete(&mut self, table: Table, _: &[u8]) -> Result<()> {
        Err(malformed(table))
    }

    fn spend(&self, _: usize) -> Result<()> {
        Ok(())
    }
}

/// Which notes a caller may see. `access` implements it; readers below that layer know only this.
pub trait Visibility {
    /// Whether the note is hidden, now or as of the revision `at`.
    fn hides(&self, tables: &dyn Tables, id: Id, at: Option<u64>) -> Result<bool>;

    /// The lanes that the caller is limited to. Empty means all of them.
    fn lanes(&self) -> &[String];

    /// The kinds of entity in a source's pack, or `None` if the pack does not describe memory.
    fn entity_kinds(&self, source: &str) -> Result<Option<&EntityKinds>>;
}

/// Whether the caller of `tables` may not see a note, now or as of a revision.
#[inline]
pub fn hides(tables: &dyn Tables, id: Id, at: Option<u64>) -> Result<bool> {
    let visibility = tables.visibility();
    visibility.map_or(Ok(false), |visibility| visibility.hides(tables, id, at))
}

/// The error for a page whose contents cannot be right.
pub(crate) fn malformed(table: Table) -> Error {
    Error::Damaged(format!("a page of {} is malformed", table.name()))
}

/// Calls `visit` with each entry whose key starts with `prefix`, in order, while it returns true.
pub(crate) fn each_entry<'t>(
    tables: &'t dyn Tables,
    table: Table,
    prefix: &[u8],
    mut visit: impl FnMut(&'t [u8], &'t [u8]) -> Result<bool>,
) -> Result<()> {
    // LMDB has no empty keys.
    let mut next = if prefix.is_empty() {
        vec![0]
    } else {
        prefix.to_vec()
    };
    while let Some((key, value)) = tables.seek(table, &next)? {
        if key < &next[..] {
            return Err(malformed(table));
        }
        if !key.starts_with(prefix) || !visit(key, value)? {
            break;
        }
        next.clear();
        next.extend_from_slice(key);
        next.push(0);
    }
    Ok(())
}
