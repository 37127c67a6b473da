//! Stores notes together with all that is derived from them.
//!
//! Nothing records what a link is bound to. Each link that a change could affect is resolved
//! before the names change, and its edge taken out; then again after, and its edge put in. What
//! stays the same cancels. So the graph is what a rebuild would give, in whatever order notes came.

use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::graph::edges::EdgeDeltas;
use crate::graph::resolve::Resolver;
use crate::ids::Id;
use crate::notes::claim_index;
use crate::notes::draft::{Draft, Redrafts};
use crate::notes::names::{bucket, buckets_of, buckets_tried, ranked_names};
use crate::storage::records::{
    Footprint, Head, Label, Link, LinkAt, LinkCopies, Stamp, Version, version_key,
};
use crate::storage::sets::{
    CLAIMS, Deltas, MENTIONS, NAMES, POSTINGS, UNRESOLVED, from_words, hashed, words,
};
use crate::storage::tables::{Table, Tables};
use crate::storage::texts::stored;

/// A new version of the note `id`, which need not exist yet.
pub struct Put<'a> {
    pub id: Id,
    pub draft: &'a Draft,
}

/// What a note's derived records become. `None` removes them.
struct Update<'a> {
    id: Id,
    new: Option<(Head<'a>, &'a Draft)>,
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
    let puts = puts.iter().map(|put| (put.id, Some(put.draft)));
    for (id, draft) in puts.chain(deletes.iter().map(|&id| (id, None))) {
        let new = add_version(tables, revision, id, draft)?.zip(draft);
        updates.push(Update { id, new });
    }
    derive(tables, revision, &updates)
}

/// Replaces what is derived from notes, removes that of the `gone`, and writes no version. Returns
/// how many differed.
pub fn rederive(
    tables: &mut dyn Tables,
    revision: u64,
    redrafts: &Redrafts,
    gone: &[Id],
) -> Result<usize> {
    let changed = redrafts.changed(tables)?.into_iter();
    let updates: Vec<_> = changed
        .map(|(id, draft)| Update {
            id: *id,
            new: Some((draft.head(), draft)),
        })
        .chain(gone.iter().map(|&id| Update { id, new: None }))
        .collect();
    derive(tables, revision, &updates)?;
    Ok(updates.len())
}

/// Records a version, or a deletion, and returns the note's new head.
fn add_version<'a>(
    tables: &mut dyn Tables,
    revision: u64,
    id: Id,
    draft: Option<&'a Draft>,
) -> Result<Option<Head<'a>>> {
    let key = version_key(id, revision);
    let latest = Version::as_of(tables, id, revision)?;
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

fn derive(tables: &mut dyn Tables, revision: u64, updates: &[Update]) -> Result<Vec<LinkAt>> {
    let mut deltas = IndexDeltas::default();
    let (mut renamed, mut old_notes) = (Vec::new(), Vec::new());
    for Update { id, new } in updates {
        let old = Head::find(tables, *id)?;
        add_renamed(&mut renamed, old.as_ref(), new.as_ref().map(|new| &new.0));
        if let Some(old) = old {
            deltas.add_names(*id, &old, -1);
            old_notes.push((*id, old.label, Footprint::load(tables, *id)?));
        }
    }
    let affected = Affected::by(tables, renamed, updates)?;
    deltas.add(tables, &old_notes, &affected, -1)?;

    let mut new_notes = Vec::with_capacity(updates.len());
    for Update { id, new } in updates {
        let key = id.to_be_bytes();
        if let Some((head, draft)) = new {
            deltas.add_names(*id, head, 1);
            tables.append(Table::Heads, &key, &head.pack())?;
            tables.append(Table::Footprints, &key, &draft.footprint)?;
            new_notes.push((*id, head.label, draft.footprint()));
        } else {
            tables.delete(Table::Heads, &key)?;
            tables.delete(Table::Footprints, &key)?;
        }
    }
    NAMES.toggle(tables, &mut deltas.names)?;
    deltas.add(tables, &new_notes, &affected, 1)?;

    MENTIONS.toggle(tables, &mut deltas.mentions)?;
    POSTINGS.toggle(tables, &mut deltas.postings)?;
    CLAIMS.toggle(tables, &mut deltas.claims)?;
    UNRESOLVED.toggle(tables, &mut deltas.unresolved)?;
    deltas.edges.store(tables, revision)?;

    let newly_unresolved = deltas.unresolved.iter().filter(|delta| delta.1 > 0);
    let links = newly_unresolved.map(|delta| (words(delta.0)[0], words(delta.0)[1]));
    Ok(links
        .filter(|at| affected.places.binary_search(at).is_ok())
        .collect())
}

/// Adds the buckets in which a link may now find something else. A note's folder breaks ties and
/// its type decides inferred verbs, so either concerns every name that it has.
fn add_renamed(buckets: &mut Vec<u64>, old: Option<&Head>, new: Option<&Head>) {
    match (old, new) {
        (Some(old), Some(new))
            if old.label.path == new.label.path
                && old.label.note_type == new.label.note_type
                && old.file_first == new.file_first =>
        {
            let tiered = |head| ranked_names(head).collect::<FxHashSet<_>>();
            let (before, after) = (tiered(old), tiered(new));
            let changed = before.symmetric_difference(&after);
            buckets.extend(changed.map(|(_, name)| bucket(new.label.source, name)));
        }
        _ => buckets.extend([old, new].into_iter().flatten().flat_map(buckets_of)),
    }
}

/// The links of other notes that an update may rebind.
#[derive(Default)]
struct Affected {
    /// In order, and in step with `copies`.
    places: Vec<LinkAt>,
    copies: LinkCopies,
    /// The renamed buckets that they try.
    buckets: Vec<u64>,
}

impl Affected {
    fn by(tables: &dyn Tables, mut renamed: Vec<u64>, updates: &[Update]) -> Result<Self> {
        renamed.sort_unstable();
        renamed.dedup();
        let updated: FxHashSet<Id> = updates.iter().map(|update| update.id).collect();
        let mut affected = Self::default();
        let mut mentions = MENTIONS.reader(tables);
        for bucket in renamed {
            let before = affected.places.len();
            mentions.each_under(bucket, |id, ordinal| {
                if !updated.contains(&id) {
                    affected.places.push((id, ordinal));
                }
            })?;
            let tried = affected.places.len() > before;
            affected.buckets.extend(tried.then_some(bucket));
        }
        affected.places.sort_unstable();
        affected.places.dedup();
        for of_one_note in affected.places.chunk_by(|a, b| a.0 == b.0) {
            let id = of_one_note[0].0;
            let (label, footprint) = (Label::load(tables, id)?, Footprint::load(tables, id)?);
            // A title may be long, and plays no part in binding the note's own links.
            let label = Label { title: "", ..label };
            for &(_, ordinal) in of_one_note {
                affected.copies.add(&label, footprint.link(id, ordinal)?);
            }
        }
        Ok(affected)
    }
}

#[derive(Default)]
struct IndexDeltas {
    names: Deltas,
    mentions: Deltas,
    postings: Deltas,
    claims: Deltas,
    unresolved: Deltas,
    edges: EdgeDeltas,
}

impl IndexDeltas {
    fn add_names(&mut self, id: Id, head: &Head, delta: i32) {
        let buckets = buckets_of(head).into_iter();
        self.names
            .extend(buckets.map(|b| (hashed(b, id, 0), delta)));
    }

    /// Adds or removes all of `notes`, and what the affected links bind to as `tables` now is.
    fn add(
        &mut self,
        tables: &dyn Tables,
        notes: &[(Id, Label, Footprint)],
        affected: &Affected,
        delta: i32,
    ) -> Result<()> {
        let mut tried = affected.buckets.clone();
        for (id, label, footprint) in notes {
            let postings = footprint.terms().map(|term| (hashed(term, *id, 0), delta));
            self.postings.extend(postings);
            let claims = footprint
                .claims
                .iter()
                .map(|&entry| claim_index::key(entry, *id));
            self.claims.extend(claims.map(|key| (key, delta)));
            for (ordinal, link) in (0..).zip(&footprint.links) {
                for bucket in buckets_tried(label, link) {
                    self.mentions.push((hashed(bucket, *id, ordinal), delta));
                    tried.push(bucket);
                }
            }
        }
        let mut resolver = Resolver::new(tables);
        resolver.read_ahead(tried)?;
        for (id, label, footprint) in notes {
            for (ordinal, link) in (0..).zip(&footprint.links) {
                self.add_link(tables, &mut resolver, (*id, ordinal), label, link, delta)?;
            }
        }
        for (&at, (label, link)) in affected.places.iter().zip(affected.copies.iter()) {
            self.add_link(tables, &mut resolver, at, &label, &link, delta)?;
        }
        Ok(())
    }

    fn add_link(
        &mut self,
        tables: &dyn Tables,
        resolver: &mut Resolver,
        (id, ordinal): LinkAt,
        label: &Label,
        link: &Link,
        delta: i32,
    ) -> Result<()> {
        match resolver.bind(id, label, link)? {
            Some(edge) => self.edges.add(tables, id, &edge, delta)?,
            None if link.optional => {}
            None => self
                .unresolved
                .push((from_words([id, ordinal, 0, 0]), delta)),
        }
        Ok(())
    }
}
