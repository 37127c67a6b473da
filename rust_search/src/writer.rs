//! Commits changes to the index's files, building the new segments on several cores.

use std::path::Path;
use std::{io, panic, thread};

use notelith_graph::{Id, Tables};

use crate::builder::{Entry, build};
use crate::commits::{Commit, Files};
use crate::index::{WordIndex, weigh};

/// About the most weight in one segment, which bounds the memory that building it takes.
const SEGMENT_WEIGHT: usize = 24 << 20;
/// Fewer notes than this are not worth another thread.
const NOTES_PER_THREAD: usize = 2_000;
const NOTES_PER_SEGMENT: usize = 12_000;
const MOST_THREADS: usize = 4;

/// Why a commit failed.
pub enum IndexError {
    Files(io::Error),
    Store(notelith_graph::Error),
}

impl From<io::Error> for IndexError {
    fn from(error: io::Error) -> Self {
        Self::Files(error)
    }
}

impl From<notelith_graph::Error> for IndexError {
    fn from(error: notelith_graph::Error) -> Self {
        Self::Store(error)
    }
}

impl WordIndex {
    /// Commits the index with these notes as `tables` have them, storing `mark` with the commit.
    /// It must be the folder's last commit or empty, and nothing else may be writing there.
    ///
    /// A dropped note stays in its segment's files until a third of that is dropped, or `erase`.
    pub fn commit(
        &self,
        folder: &Path,
        tables: &dyn Tables,
        ids: &[Id],
        mark: &str,
        erase: bool,
    ) -> Result<(), IndexError> {
        let (mut next, mut ids) = (self.without(ids), ids.to_vec());
        let mut weight = weigh(tables, &ids, SEGMENT_WEIGHT)?;
        weight += next.take(&mut ids, |live| {
            let tolerated = if erase { 0 } else { live.weight / 2 };
            live.dropped_weight > tolerated || live.segment.files.is_none()
        });
        next.take_peers(&mut ids, weight, SEGMENT_WEIGHT, |_| true);
        let kept = next.segments.iter();
        let kept =
            kept.filter_map(|live| Some((live.segment.files.clone()?, live.dropped.clone())));
        let added = write_segments(folder, tables, &ids)?.into_iter();
        let commit = Commit {
            mark: mark.into(),
            segments: kept.chain(added.map(|files| (files, Vec::new()))).collect(),
        };
        Ok(commit.write(folder)?)
    }
}

/// Writes segments of these notes. Only this thread may read `tables`, so it gathers each segment's
/// notes, and other threads build from the store's own bytes.
fn write_segments(
    folder: &Path,
    tables: &dyn Tables,
    ids: &[Id],
) -> Result<Vec<Files>, IndexError> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = (ids.len() / NOTES_PER_THREAD).clamp(1, cores.min(MOST_THREADS));
    // An equal number of segments for each thread lets them all finish together.
    let rounds = ids.len().div_ceil(threads * NOTES_PER_SEGMENT).max(1);
    let most_notes = ids.len().div_ceil(threads * rounds);
    let (mut rest, mut written) = (ids.iter(), Vec::new());
    thread::scope(|scope| {
        let mut running = std::collections::VecDeque::new();
        loop {
            let (mut entries, mut weight) = (Vec::new(), 0);
            while entries.len() < most_notes && weight < SEGMENT_WEIGHT {
                let Some(&id) = rest.next() else { break };
                if let Some(entry) = Entry::find(tables, id)? {
                    weight += entry.weight();
                    entries.push(entry);
                }
            }
            let may_run = if entries.is_empty() { 0 } else { threads - 1 };
            for thread in running.drain(..running.len().saturating_sub(may_run)) {
                let outcome = thread::ScopedJoinHandle::join(thread);
                written.push(outcome.unwrap_or_else(|panic| panic::resume_unwind(panic))?);
            }
            if entries.is_empty() {
                return Ok(written);
            }
            let write = move || Files::write(folder, &build(&entries));
            running.push_back(thread::Builder::new().spawn_scoped(scope, write)?);
        }
    })
}
