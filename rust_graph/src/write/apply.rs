//! Stores notes' versions, and has all else derived from them.

use crate::cores;
use crate::error::Result;
use crate::ids::Id;
use crate::notes::draft::{Draft, Originals};
use crate::notes::rules::Rules;
use crate::storage::footprints::LinkAt;
use crate::storage::records::{Head, Stamp, Version, version_key};
use crate::storage::tables::{Table, Tables};
use crate::storage::texts::stored;
use crate::write::derivation::{Update, derive};

/// Notes are derived again this many at a time, which bounds the memory that it takes.
const REDERIVE_NOTES: usize = 10_000;

/// A new version of the note `id`, which need not exist yet.
pub struct Put<'a> {
    pub id: Id,
    pub draft: &'a Draft,
    /// The id has never been used, so there is nothing of it to look for.
    pub is_new: bool,
}

/// Writes and deletes notes, each id at most once. It may be called again with the same revision,
/// and a note then keeps only its last version. Returns the other notes' links that it broke.
pub fn apply(
    tables: &mut dyn Tables,
    revision: u64,
    puts: &[Put],
    deletes: &[Id],
) -> Result<Vec<LinkAt>> {
    let mut updates = Vec::with_capacity(puts.len() + deletes.len());
    let puts = puts.iter().map(|put| (put.id, Some(put.draft), put.is_new));
    for (id, draft, is_new) in puts.chain(deletes.iter().map(|&id| (id, None, false))) {
        let new = add_version(tables, revision, id, draft, is_new)?.zip(draft);
        updates.push(Update { id, new, is_new });
    }
    derive(tables, revision, &updates)
}

/// A request to derive stored notes again, from their versions and bytes alone.
pub struct Rederivation<'a> {
    /// Those that do not exist, or whose source has no rules here, are left alone.
    pub ids: &'a [Id],
    pub rules: &'a [&'a Rules],
    /// The notes whose derived records are to be removed.
    pub gone: &'a [Id],
    /// A note whose bytes are damaged gets a placeholder, and one whose version cannot be read is
    /// left out.
    pub salvage: bool,
}

impl Rederivation<'_> {
    /// Replaces what is derived in `tables`, and writes no version. The notes are read from
    /// `origin` if that is given. Returns how many differed.
    pub fn run(
        &self,
        tables: &mut dyn Tables,
        origin: Option<&dyn Tables>,
        revision: u64,
    ) -> Result<usize> {
        let (mut parts, mut gone, mut count) = (self.ids.chunks(REDERIVE_NOTES), self.gone, 0);
        let mut read = |tables: &dyn Tables| {
            let read =
                |ids| Originals::read(origin.unwrap_or(tables), ids, self.rules, self.salvage);
            parts.next().map(read).transpose()
        };
        let mut drafts = read(tables)?.map_or(Ok(Vec::new()), |first| first.draft())?;
        loop {
            let Some(next) = read(tables)? else {
                return Ok(count + replace(tables, revision, &drafts, gone)?);
            };
            let (replaced, drafted) =
                cores::beside(|| replace(tables, revision, &drafts, gone), || next.draft());
            (count, drafts, gone) = (count + replaced?, drafted?, &[]);
        }
    }
}

/// Derives the drafts that differ from what is stored, and returns how many notes that changed.
fn replace(
    tables: &mut dyn Tables,
    revision: u64,
    drafts: &[(Id, Draft)],
    gone: &[Id],
) -> Result<usize> {
    let mut updates = Vec::new();
    for (id, draft) in drafts {
        let key = id.to_be_bytes();
        let footprint = tables.get(Table::Footprints, &key)?;
        if footprint != Some(&draft.footprint)
            || tables.get(Table::Heads, &key)? != Some(&draft.head)
        {
            let (id, new, is_new) = (*id, Some((draft.head(), draft)), false);
            updates.push(Update { id, new, is_new });
        }
    }
    let removal = |&id: &Id| Update {
        id,
        new: None,
        is_new: false,
    };
    updates.extend(gone.iter().map(removal));
    derive(tables, revision, &updates)?;
    Ok(updates.len())
}

/// Records a version, or a deletion, and returns the note's new head.
fn add_version<'a>(
    tables: &mut dyn Tables,
    revision: u64,
    id: Id,
    draft: Option<&'a Draft>,
    is_new: bool,
) -> Result<Option<Head<'a>>> {
    let key = version_key(id, revision);
    let latest = match is_new {
        true => None,
        false => Version::as_of(tables, id, revision)?,
    };
    let replaced = latest
        .as_ref()
        .is_some_and(|v| v.stamp.revision == revision);
    let earlier = match replaced {
        true => Version::as_of(tables, id, revision - 1)?,
        false => latest.clone(),
    };
    let mut head = draft.map(Draft::head);
    if let Some(head) = &mut head {
        let same_bytes = earlier.as_ref().filter(|v| v.checksum == head.checksum);
        let written = head.stamp.written;
        head.stamp = Stamp {
            revision,
            text_revision: same_bytes.map_or(revision, |v| v.stamp.text_revision),
            written,
            first_written: latest.as_ref().map_or(written, |v| v.stamp.first_written),
        };
    }
    let earlier = earlier.filter(|version| !version.deleted);
    // The type that the note has now, which a pack may have changed since its last version.
    let present = match latest {
        Some(_) if !replaced => Head::find(tables, id)?.map(|head| head.label.note_type),
        _ => None,
    };
    let earlier_type = present.or(earlier.as_ref().map(|v| v.note_type));
    let mut version = match &head {
        Some(head) => Version {
            source: head.label.source,
            path: head.label.path,
            title: head.label.title,
            note_type: head.label.note_type,
            stamp: head.stamp,
            size: head.size,
            checksum: head.checksum,
            lane: head.lane,
            shared: head.shared,
            ..Version::default()
        },
        None => {
            let mut last = latest.unwrap_or_default();
            last.deleted = true;
            last.stamp.revision = revision;
            last.note_type = present.unwrap_or(last.note_type);
            last
        }
    };
    version.previous_revision = earlier.as_ref().map_or(0, |v| v.stamp.revision);
    let earlier_path = earlier.as_ref().map(|v| v.path);
    version.previous_path = earlier_path.filter(|&p| p != version.path).unwrap_or("");
    version.previous_type = earlier_type
        .filter(|&t| t != version.note_type)
        .unwrap_or("");

    let (record, stamp) = (version.pack(), version.stamp);
    let own_text = stamp.text_revision == revision;
    tables.append(Table::Versions, &key, &record)?;
    match draft {
        Some(draft) if own_text => tables.append(Table::Texts, &key, &draft.data)?,
        Some(_) if replaced => tables.delete(Table::Texts, &key)?,
        _ => {}
    }
    // The bytes that this version shares with earlier ones may be damaged. The draft has their
    // checksum, so it mends them all.
    if let Some(draft) = draft
        && !own_text
        && stored(tables, id, &stamp)? != Some(&draft.data)
    {
        let key = version_key(id, stamp.text_revision);
        tables.put(Table::Texts, &key, &draft.data)?;
    }
    Ok(head)
}
