//! The keyword index at one revision: a commit, and the changes since that are kept in memory.

use std::io;
use std::path::Path;
use std::sync::Arc;

use notelith_graph::{Id, Result, Tables};

use crate::builder::{BYTES_PER_NOTE, Entry, build};
use crate::commits::{Commit, Stamp, latest_stamp};
use crate::segment::LiveSegment;

/// The most weight that is indexed in memory at once. That takes a few milliseconds.
const STEP_WEIGHT: usize = 256 << 10;
/// The most weight that is kept in memory.
const MEMORY_WEIGHT: usize = 4 << 20;
/// This many segments of about one weight are built again as one.
const SEGMENTS_PER_TIER: usize = 4;

/// The keyword index at one revision. `mark` is the text that was given with its last changes.
#[derive(Clone, Default)]
pub struct WordIndex {
    pub mark: String,
    pub(crate) segments: Vec<Arc<LiveSegment>>,
    stamp: Option<Stamp>,
}

impl WordIndex {
    /// Opens the latest commit. Segments that `previous` has verified are not verified again.
    pub fn open(folder: &Path, previous: Option<&Self>) -> io::Result<Self> {
        loop {
            let (commit, stamp) = Commit::read(folder)?;
            match Self::at(commit, stamp, folder, previous) {
                // A newer commit has removed files of this one.
                Err(_) if latest_stamp(folder) != Some(stamp) => {}
                outcome => return outcome,
            }
        }
    }

    fn at(commit: Commit, stamp: Stamp, folder: &Path, old: Option<&Self>) -> io::Result<Self> {
        let mut segments = Vec::new();
        for (files, dropped) in commit.segments {
            let mut known = old.iter().flat_map(|old| &old.segments);
            let mut live = match known.find(|live| live.segment.files.as_ref() == Some(&files)) {
                Some(live) if dropped.starts_with(&live.dropped) => live.clone(),
                Some(live) => Arc::new(LiveSegment::new(live.segment.clone())),
                None => Arc::new(LiveSegment::new(Arc::new(files.open(folder)?))),
            };
            for &id in &dropped[live.dropped.len()..] {
                Arc::make_mut(&mut live).drop_note(id);
            }
            segments.push(live);
        }
        Ok(Self {
            mark: commit.mark,
            segments,
            stamp: Some(stamp),
        })
    }

    /// Whether the folder's last commit is still the one that this was opened at.
    pub fn is_from_latest_commit(&self, folder: &Path) -> bool {
        self.stamp.is_some() && latest_stamp(folder) == self.stamp
    }

    /// The index with these notes as `tables` have them, without writing anything. `None` if they
    /// are too much for that, and should be committed.
    pub fn with_changes(
        &self,
        tables: &dyn Tables,
        ids: &[Id],
        mark: &str,
    ) -> Result<Option<Self>> {
        let in_memory = |live: &LiveSegment| live.segment.files.is_none();
        let held = self.segments.iter().filter(|live| in_memory(live));
        let held: usize = held.map(|live| live.weight + live.dropped_weight).sum();
        let weight = weigh(tables, ids, STEP_WEIGHT)?;
        if weight > STEP_WEIGHT || held + weight > MEMORY_WEIGHT {
            return Ok(None);
        }
        let (mut next, mut ids) = (self.without(ids), ids.to_vec());
        next.take_peers(&mut ids, weight, STEP_WEIGHT, in_memory);
        let entries = ids
            .iter()
            .filter_map(|&id| Entry::find(tables, id).transpose());
        let added = LiveSegment::new(Arc::new(build(&entries.collect::<Result<Vec<_>>>()?)));
        next.segments
            .extend((added.weight > 0).then(|| Arc::new(added)));
        next.mark = mark.into();
        Ok(Some(next))
    }

    /// The index without these notes.
    pub(crate) fn without(&self, ids: &[Id]) -> Self {
        let mut next = self.clone();
        for live in &mut next.segments {
            for &id in ids {
                if live.has(id) {
                    Arc::make_mut(live).drop_note(id);
                }
            }
        }
        next.segments.retain(|live| live.weight > 0);
        next
    }

    /// Removes the segments that `is_taken` chooses, and adds their notes to `ids`. Returns their
    /// weight. Segments are never merged: their notes are indexed again, which is about as quick.
    pub(crate) fn take(
        &mut self,
        ids: &mut Vec<Id>,
        is_taken: impl Fn(&LiveSegment) -> bool,
    ) -> usize {
        let taken = self.segments.extract_if(.., |live| is_taken(live));
        let weights = taken.map(|live| {
            ids.extend(live.ids());
            live.weight
        });
        weights.sum()
    }

    /// Takes segments that are no larger than a new one of `weight` would be, where there are
    /// several and all fit in `most`. That keeps the number of segments logarithmic. Sorts `ids`.
    pub(crate) fn take_peers(
        &mut self,
        ids: &mut Vec<Id>,
        mut weight: usize,
        most: usize,
        may_take: impl Fn(&LiveSegment) -> bool,
    ) {
        let tier = |weight: usize| weight.max(1).ilog(SEGMENTS_PER_TIER);
        let mut level = tier(weight);
        while level < tier(most) {
            let is_peer = |live: &LiveSegment| may_take(live) && tier(live.weight) <= level;
            let peers = self.segments.iter().filter(|live| is_peer(live));
            let weights = Vec::from_iter(peers.map(|live| live.weight));
            let total = weight + weights.iter().sum::<usize>();
            if weights.len() + 1 >= SEGMENTS_PER_TIER && total <= most && tier(total) > level {
                weight += self.take(ids, is_peer);
            }
            level += 1;
        }
        ids.sort_unstable();
        ids.dedup();
    }
}

/// The weight of these notes, or any number above `most` if it is more. A note that is gone counts
/// too, since dropping it is work.
pub fn weigh(tables: &dyn Tables, ids: &[Id], most: usize) -> Result<usize> {
    let mut weight = 0;
    for &id in ids {
        weight += Entry::find(tables, id)?.map_or(BYTES_PER_NOTE, |entry| entry.weight());
        if weight > most {
            break;
        }
    }
    Ok(weight)
}
