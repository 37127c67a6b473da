//! The ordered key-value tables that the kernel works on.

use crate::{Error, Result, Sight};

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

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// One transaction. What is read borrows from it, so nothing read outlives the next write.
pub trait Tables {
    fn get(&self, table: Table, key: &[u8]) -> Result<Option<&[u8]>>;

    /// The first entry whose key is at least `key`.
    fn seek(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>>;

    fn count(&self, table: Table) -> Result<usize>;

    fn put(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()>;

    /// The same as `put`, but leaves full pages behind it when `key` is the table's highest.
    fn append(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()>;

    fn delete(&mut self, table: Table, key: &[u8]) -> Result<()>;

    /// Accounts for work that is worth this many reads, and fails if the call must stop.
    fn spend(&self, reads: usize) -> Result<()>;

    /// What the caller may see, unless that is everything.
    fn sight(&self) -> Option<&Sight<'_>> {
        None
    }

    /// The records as they are stored, if `get` and `seek` may give others.
    fn whole(&self) -> Option<&dyn Tables> {
        None
    }

    /// The revision that this transaction has stored notes under, if it has.
    fn open_revision(&self) -> Option<u64> {
        None
    }
}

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

#[cfg(test)]
pub(crate) mod memory {
    use super::*;
    use std::collections::BTreeMap;

    /// The contract of `Tables` at its plainest, for testing what is built on it.
    #[derive(Default)]
    pub struct Memory(pub [BTreeMap<Vec<u8>, Vec<u8>>; Table::NAMES.len()]);

    impl Tables for Memory {
        fn get(&self, table: Table, key: &[u8]) -> Result<Option<&[u8]>> {
            Ok(self.0[table as usize].get(key).map(Vec::as_slice))
        }

        fn seek(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
            let found = self.0[table as usize].range(key.to_vec()..).next();
            Ok(found.map(|(key, value)| (key.as_slice(), value.as_slice())))
        }

        fn count(&self, table: Table) -> Result<usize> {
            Ok(self.0[table as usize].len())
        }

        fn put(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()> {
            self.0[table as usize].insert(key.into(), value.into());
            Ok(())
        }

        fn append(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()> {
            self.put(table, key, value)
        }

        fn delete(&mut self, table: Table, key: &[u8]) -> Result<()> {
            self.0[table as usize].remove(key);
            Ok(())
        }

        fn spend(&self, _reads: usize) -> Result<()> {
            Ok(())
        }
    }
}
