//! The index of claims: it finds the observations that name a subject, the latest in valid time
//! first.
//!
//! A record is a run, the complement of a time, and the note that holds the line. A run is a hash
//! of the subject's name, then of the category, then of the lane. The index may give too much,
//! since each line is checked when it is read, and it does not depend on what the name binds to.
//!
//! An event's note has one record too, whose run is a hash of its conversation.

use notelith_parser::{Data, Millis, Note, Observation, snake};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;
use crate::ids::Id;
use crate::notes::names::{Probes, add_probes};
use crate::storage::blocks::Key;
use crate::storage::footprints::ClaimEntry;
use crate::storage::records::{DEFAULT_LANE, Label};
use crate::storage::sets::{Reader, hashed, words};

const SUBJECT_BITS: u64 = !0 << 36;
const LANE_BITS: u64 = (1 << 24) - 1;
const SLOT_BITS: u64 = !SUBJECT_BITS & !LANE_BITS;

/// A time in the index's unit, seconds since 1970. Times that it cannot tell apart are read
/// together.
pub fn coarse(time: Option<Millis>) -> u32 {
    time.map_or(0, |time| (time / 1000).clamp(0, u32::MAX.into()) as u32)
}

/// Whether a run may hold claims about this slot.
pub fn has_slot(run: u64, slot: &str) -> bool {
    (run ^ xxh3_64(slot.as_bytes())) & SLOT_BITS == 0
}

/// Whether a run may hold claims in this lane.
pub fn has_lane(run: u64, lane: &str) -> bool {
    (run ^ xxh3_64(lane.as_bytes())) & LANE_BITS == 0
}

/// The index key for an entry of the note `id`.
pub fn key((run, time): ClaimEntry, id: Id) -> Key {
    hashed(run, !time, id)
}

/// A note's entries in the index, sorted and distinct.
pub fn entries(label: &Label, note: &Note) -> Vec<ClaimEntry> {
    let mut entries = Vec::new();
    for observation in &note.observations {
        if let (Some(subject), Some(category)) = (&observation.subject, &observation.category) {
            let slot = xxh3_64(snake(category).as_bytes()) & SLOT_BITS;
            let lane = xxh3_64(lane_of(note).as_bytes()) & LANE_BITS;
            let (from, to) = valid_period(observation);
            let mut probes = Probes::new();
            add_probes(&mut probes, label, subject);
            let runs = probes
                .iter()
                .map(|p| p.bucket() & SUBJECT_BITS | slot | lane);
            entries.extend(runs.map(|run| (run, coarse(from.or(to)))));
        }
    }
    entries.extend(conversation_entry(label, note));
    entries.sort_unstable();
    entries.dedup();
    entries
}

/// The run of a lane's events in one thread, or without a thread in one profile.
pub fn conversation(source: &str, lane: &str, profile: &str, thread: &str) -> u64 {
    // A thread's turns may differ in profile, as when only the user's are read for facts.
    let profile = if thread.is_empty() { profile } else { "" };
    xxh3_64([source, lane, profile, thread].join("\0").as_bytes())
}

/// An event's entry. `None` for any other note.
pub fn conversation_entry(label: &Label, note: &Note) -> Option<ClaimEntry> {
    let time = note.created.filter(|_| label.path.ends_with(".event.md"))?;
    let (profile, thread) = (text_field(note, "profile")?, text_field(note, "thread"));
    let run = conversation(label.source, lane_of(note), profile, thread.unwrap_or(""));
    Some((run, coarse(Some(time))))
}

/// The text under a key of the frontmatter.
pub fn text_field<'n>(note: &'n Note, key: &str) -> Option<&'n str> {
    match &note
        .frontmatter
        .iter()
        .find(|entry| entry.key == key)?
        .value
        .data
    {
        Data::Text(text) => Some(text),
        _ => None,
    }
}

/// Adds the runs of the names in a bucket.
pub fn add_runs(index: &mut Reader<16, 0>, bucket: u64, runs: &mut Vec<u64>) -> Result<()> {
    let last = hashed(bucket | !SUBJECT_BITS, !0, !0);
    let mut next = Some(bucket & SUBJECT_BITS);
    while let Some(from) = next.take() {
        index.seek(hashed(from, 0, 0))?;
        if let Some((key, _)) = index.next_until(last)? {
            let run = (key >> 64) as u64;
            runs.push(run);
            next = run.checked_add(1);
        }
    }
    Ok(())
}

/// Adds the notes of a run's latest `most` records. Returns the time of the next, if there is one.
pub fn add_latest(
    index: &mut Reader<16, 0>,
    run: u64,
    most: usize,
    ids: &mut Vec<Id>,
) -> Result<Option<u32>> {
    index.seek(hashed(run, 0, 0))?;
    let mut taken = 0;
    while let Some((key, _)) = index.next_until(hashed(run, !0, !0))? {
        let [_, _, time, id] = words(key);
        if taken == most {
            return Ok(Some(!time));
        }
        ids.push(id);
        taken += 1;
    }
    Ok(None)
}

/// The start and end of the time in which an observation holds. A due date sets neither, and
/// something that happened has no end.
pub fn valid_period(observation: &Observation) -> (Option<Millis>, Option<Millis>) {
    match &observation.period {
        Some(period) if matches!(period.kind, "valid" | "effective") => (period.from, period.until),
        Some(period) if period.kind != "due" => (period.from, None),
        _ => (None, None),
    }
}

/// The note's lane, or the default one.
pub fn lane_of(note: &Note) -> &str {
    note.lane.as_deref().unwrap_or(DEFAULT_LANE)
}
