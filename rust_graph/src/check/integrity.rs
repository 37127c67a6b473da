//! Cross-checks between tables, which show that a list of notes is complete.
//!
//! Only notes' bytes have checksums. But each note is recorded independently in `versions`, `heads`,
//! `footprints` and `postings`, so damage to one makes it disagree with the others.

use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use crate::ids::Id;
use crate::notes::terms::Terms;
use crate::storage::blocks::Key;
use crate::storage::footprints::Footprint;
use crate::storage::records::{Head, Version, damaged};
use crate::storage::sets::{POSTINGS, hashed};
use crate::storage::tables::{Table, Tables, each_entry};

fn disagreement() -> Error {
    Error::Damaged("the index disagrees with the notes".into())
}

/// The notes of `wanted`, in order, once the index has been shown to list as many notes as there
/// are. `sources` must be all of the store's.
pub fn census(tables: &dyn Tables, sources: &[String], wanted: &str) -> Result<Vec<Id>> {
    let (mut postings, mut ids) = (POSTINGS.reader(tables), Vec::new());
    let (mut count, mut in_order) = (0, true);
    for source in sources {
        let (mut last, is_wanted) = (0, source == wanted);
        postings.each_under(Terms::of(source).any_note(), |id, _| {
            in_order &= last < id;
            (last, count) = (id, count + 1);
            ids.extend(is_wanted.then_some(id));
        })?;
    }
    if !in_order || count != tables.count(Table::Heads)? {
        return Err(disagreement());
    }
    Ok(ids)
}

/// Checks that each note's head and latest version agree, and are no later than `revision`. With
/// a `source`, each note must also exist in it.
pub fn confirm(tables: &dyn Tables, ids: &[Id], source: Option<&str>, revision: u64) -> Result<()> {
    for &id in ids {
        let version = Version::as_of(tables, id, u64::MAX)?.filter(|v| !v.deleted);
        let agree = match (Head::find(tables, id)?, version) {
            (Some(head), Some(version)) => {
                (head.label.source, head.label.path) == (version.source, version.path)
                    && (head.stamp, head.checksum) == (version.stamp, version.checksum)
                    && head.stamp.revision <= revision
                    && source.is_none_or(|source| source == version.source)
            }
            (None, None) => source.is_none(),
            _ => false,
        };
        if !agree {
            return Err(Error::Damaged(format!("the records of id:{id} disagree")));
        }
    }
    Ok(())
}

/// Checks every posting against the notes' footprints, and every head against its version. It
/// takes three reads for each note of the store.
pub fn verify_index(tables: &dyn Tables, revision: u64) -> Result<()> {
    // A sum of hashes does not depend on order, so neither side needs sorting.
    let add = |sum: u64, key: Key| sum.wrapping_add(xxh3_64(&key.to_le_bytes()));
    let (mut expected, mut found) = (0, 0);
    each_entry(tables, Table::Footprints, &[], |key, record| {
        let id = key.try_into().map_or(0, Id::from_be_bytes);
        let footprint = Footprint::unpack(record).ok_or_else(|| damaged(Table::Footprints, id))?;
        let keys = footprint.terms().map(|term| hashed(term, id, 0));
        expected = keys.fold(expected, add);
        confirm(tables, &[id], None, revision).map(|()| true)
    })?;
    let mut postings = POSTINGS.reader(tables);
    postings.seek(0)?;
    while let Some((key, _)) = postings.next_until(!0)? {
        found = add(found, key);
    }
    if found != expected {
        return Err(disagreement());
    }
    Ok(())
}
