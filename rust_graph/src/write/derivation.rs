//! Brings the heads, indexes and edges into step with notes that have changed.
//!
//! Nothing records what a link is bound to. Each link that a change could affect is resolved
//! before the names change, and its edge taken out; then again after, and its edge put in. What
//! stays the same cancels. So the graph is what a rebuild would give, in whatever order notes came.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::error::Result;
use crate::graph::edges::EdgeDeltas;
use crate::graph::resolve::{Placed, Resolver};
use crate::ids::Id;
use crate::notes::claim_index;
use crate::notes::draft::{Draft, tried_by};
use crate::notes::names::{bucket, buckets_of, ranked_names};
use crate::storage::footprints::{Footprint, Link, LinkAt};
use crate::storage::records::{Head, damaged};
use crate::storage::sets::{
    CLAIMS, Deltas, MENTIONS, NAMES, POSTINGS, UNRESOLVED, from_words, hashed, words,
};
use crate::storage::tables::{Table, Tables};

/// What a note's derived records become.
pub(crate) struct Update<'a> {
    pub id: Id,
    /// `None` removes them.
    pub new: Option<(Head<'a>, &'a Draft)>,
    /// It is known to have none yet.
    pub is_new: bool,
}

/// Applies the updates, and returns the other notes' links that they broke.
pub(crate) fn derive(
    tables: &mut dyn Tables,
    revision: u64,
    updates: &[Update],
) -> Result<Vec<LinkAt>> {
    let mut deltas = IndexDeltas::default();
    let (mut renamed, mut old_notes) = (Vec::new(), Vec::new());
    let mut same_heads = FxHashSet::default();
    for Update { id, new, is_new } in updates {
        let old = match is_new {
            true => None,
            false => Head::find(tables, *id)?,
        };
        if old.is_some() && old.as_ref() == new.as_ref().map(|new| &new.0) {
            same_heads.insert(*id);
        } else {
            add_renamed(&mut renamed, old.as_ref(), new.as_ref());
            deltas.add_names(*id, &old.as_ref().map(buckets_of).unwrap_or_default(), -1);
            deltas.add_names(*id, new.as_ref().map_or(&[], |new| &new.1.named), 1);
        }
        if old.is_some() {
            old_notes.push((*id, Footprint::load(tables, *id)?));
        }
    }
    let drafts = || {
        updates
            .iter()
            .filter_map(|own| Some((own.id, own.new.as_ref()?.1)))
    };
    let new_notes: Vec<_> = drafts().map(|(id, own)| (id, own.footprint())).collect();
    // If no name changes, the notes are the same on both sides, and an unchanged link stays bound.
    let mut unchanged = FxHashSet::default();
    for ((id, old), (_, new)) in old_notes
        .iter()
        .zip(&new_notes)
        .filter(|_| renamed.is_empty())
    {
        let pairs = (0..).zip(old.links.iter().zip(&new.links));
        let same = pairs.filter(|(_, (old, new))| {
            Link {
                line: new.line,
                ..(*old).clone()
            } == **new
        });
        unchanged.extend(same.map(|(ordinal, _)| (*id, ordinal)));
    }
    let affected = Affected::by(tables, renamed, updates)?;
    let holders = affected.holders()?;
    let others = affected.links(&holders);

    let mut buckets = affected.buckets.clone();
    for (id, old) in &old_notes {
        let tried = tried_by(&old.linker(), &old.links);
        deltas.add_note(*id, old, &tried, &unchanged, &mut buckets, -1);
    }
    let links = links_of(&old_notes, &unchanged).chain(others.iter().copied());
    deltas.bind(tables, Resolver::new(tables), buckets, links, -1)?;

    let mut heads = FxHashMap::default();
    for Update { id, new, .. } in updates {
        let key = id.to_be_bytes();
        if let Some((head, draft)) = new {
            if !same_heads.contains(id) {
                tables.append(Table::Heads, &key, &head.pack())?;
            }
            tables.append(Table::Footprints, &key, &draft.footprint)?;
            heads.insert(*id, head);
        } else {
            tables.delete(Table::Heads, &key)?;
            tables.delete(Table::Footprints, &key)?;
        }
    }
    NAMES.toggle(tables, &mut deltas.names)?;

    let mut buckets = affected.buckets.clone();
    for ((id, new), (_, draft)) in new_notes.iter().zip(drafts()) {
        deltas.add_note(*id, new, &draft.tried, &unchanged, &mut buckets, 1);
    }
    let links = links_of(&new_notes, &unchanged).chain(others.iter().copied());
    deltas.bind(tables, Resolver::knowing(tables, &heads), buckets, links, 1)?;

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

fn links_of<'a>(
    notes: &'a [(Id, Footprint<'a>)],
    except: &'a FxHashSet<LinkAt>,
) -> impl Iterator<Item = Placed<'a>> {
    let all = notes.iter().flat_map(|(id, note)| {
        let links = (0..).zip(&note.links);
        links.map(move |(ordinal, link)| ((*id, ordinal), note.linker(), link))
    });
    all.filter(|link| !except.contains(&link.0))
}

/// Adds the buckets in which a link may now find something else. A note's folder breaks ties and
/// its type decides inferred verbs, so either concerns every name that it has.
fn add_renamed(buckets: &mut Vec<u64>, old: Option<&Head>, new: Option<&(Head, &Draft)>) {
    match (old, new) {
        (Some(old), Some((new, _)))
            if old.label.path == new.label.path
                && old.label.note_type == new.label.note_type
                && old.file_first == new.file_first =>
        {
            let tiered = |head| ranked_names(head).collect::<FxHashSet<_>>();
            let (before, after) = (tiered(old), tiered(new));
            let changed = before.symmetric_difference(&after);
            buckets.extend(changed.map(|(_, name)| bucket(new.label.source, name)));
        }
        _ => {
            buckets.extend(old.into_iter().flat_map(buckets_of));
            buckets.extend(new.iter().flat_map(|new| &new.1.named));
        }
    }
}

/// The links of other notes that an update may rebind.
#[derive(Default)]
struct Affected {
    /// In order.
    places: Vec<LinkAt>,
    /// Footprints of only those links, which outlive the next write: each note with the end of its
    /// record. Whole ones would make a batch's memory grow with all the links of the store.
    ends: Vec<(Id, usize)>,
    records: Vec<u8>,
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
            let whole = Footprint::load(tables, id)?;
            let links = of_one_note.iter().map(|at| whole.link(id, at.1).cloned());
            let links = links.collect::<Result<SmallVec<[_; 4]>>>()?;
            let record = Footprint::pack(&whole.linker(), &[], &[], &links, &[]);
            affected.records.extend(record);
            affected.ends.push((id, affected.records.len()));
        }
        Ok(affected)
    }

    /// The footprints, in the order of `places`.
    fn holders(&self) -> Result<Vec<Footprint<'_>>> {
        let mut start = 0;
        let unpack = |&(id, end): &(Id, usize)| {
            let record = &self.records[std::mem::replace(&mut start, end)..end];
            Footprint::unpack(record).ok_or_else(|| damaged(Table::Footprints, id))
        };
        self.ends.iter().map(unpack).collect()
    }

    fn links<'a>(&self, holders: &'a [Footprint<'a>]) -> Vec<Placed<'a>> {
        let links = holders
            .iter()
            .flat_map(|holder| holder.links.iter().map(|link| (holder.linker(), link)));
        let placed = self.places.iter().zip(links);
        placed.map(|(&at, (by, link))| (at, by, link)).collect()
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
    fn add_names(&mut self, id: Id, buckets: &[u64], delta: i32) {
        let keys = buckets.iter().map(|&bucket| hashed(bucket, id, 0));
        self.names.extend(keys.map(|key| (key, delta)));
    }

    /// Adds or removes a note's entries, and adds the buckets that its links try to `buckets`.
    fn add_note(
        &mut self,
        id: Id,
        footprint: &Footprint,
        tried: &[(u64, u32)],
        unchanged: &FxHashSet<LinkAt>,
        buckets: &mut Vec<u64>,
        delta: i32,
    ) {
        let postings = footprint.terms().map(|term| (hashed(term, id, 0), delta));
        self.postings.extend(postings);
        let claims = footprint.claims.iter();
        self.claims
            .extend(claims.map(|&entry| (claim_index::key(entry, id), delta)));
        for &(bucket, ordinal) in tried.iter().filter(|own| !unchanged.contains(&(id, own.1))) {
            self.mentions.push((hashed(bucket, id, ordinal), delta));
            buckets.push(bucket);
        }
    }

    /// Adds or removes what links bind to as `tables` now is. Most of what they try is in `buckets`.
    fn bind<'a>(
        &mut self,
        tables: &dyn Tables,
        mut resolver: Resolver,
        buckets: Vec<u64>,
        links: impl Iterator<Item = Placed<'a>>,
        delta: i32,
    ) -> Result<()> {
        resolver.read_ahead(buckets)?;
        let links = Vec::from_iter(links);
        for (found, &((id, ordinal), _, link)) in resolver.bind_all(&links)?.into_iter().zip(&links)
        {
            match found {
                Some(edge) => self.edges.add(tables, id, &edge, delta)?,
                None if link.optional => {}
                None => self
                    .unresolved
                    .push((from_words([id, ordinal, 0, 0]), delta)),
            }
        }
        Ok(())
    }
}
