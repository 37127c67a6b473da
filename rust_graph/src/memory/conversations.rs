//! Events in the order in which they were said: by time, and within one second by arrival.

use notelith_parser::{Millis, Options, Text, parse_frontmatter};

use crate::error::Result;
use crate::ids::Id;
use crate::notes::claim_index::{conversation, conversation_entry, text_field};
use crate::storage::records::Head;
use crate::storage::sets::{CLAIMS, Reader, hashed, words};
use crate::storage::tables::{Tables, hides};

/// Without a thread, a longer pause ends a conversation.
const PAUSE_SECONDS: u32 = 3_600;
const RECORDS_PER_READ: usize = 64;

/// An event, with the turns around it in its conversation, the nearest first.
pub struct Turn {
    pub time: Millis,
    pub speaker: String,
    pub profile: String,
    pub thread: String,
    pub before: Vec<Id>,
    pub after: Vec<Id>,
}

/// An event with up to `reach` turns on each side. `None` if the note is no event, or is hidden.
pub fn turn(tables: &dyn Tables, id: Id, reach: usize) -> Result<Option<Turn>> {
    let hidden = hides(tables, id, None)?;
    let Some(head) = Head::find(tables, id)?.filter(|_| !hidden) else {
        return Ok(None);
    };
    let text = Text::decode(head.text(tables, id)?).ok();
    let note =
        text.and_then(|text| parse_frontmatter(head.label.path, &text, &Options::default()).ok());
    let Some((note, (run, time))) = note.and_then(|note| {
        let entry = conversation_entry(&head.label, &note)?;
        Some((note, entry))
    }) else {
        return Ok(None);
    };
    let field = |key| text_field(&note, key).unwrap_or_default().to_owned();
    let (thread, mut index) = (field("thread"), CLAIMS.reader(tables));
    let longest = if thread.is_empty() {
        PAUSE_SECONDS
    } else {
        u32::MAX
    };
    let mut side = |is_before: bool| {
        // The index reads in one direction, so ever longer stretches are tried.
        let mut span = 0_u32;
        loop {
            let (from, to) = match is_before {
                true => (time.saturating_sub(span), time),
                false => (time, time.saturating_add(span)),
            };
            let mut found = between(tables, &mut index, run, from, to)?;
            found.retain(|&other| other != (time, id) && (other < (time, id)) == is_before);
            if found.len() >= reach || span == longest {
                found.sort_unstable();
                if is_before {
                    found.reverse();
                }
                return Result::Ok(found.iter().take(reach).map(|own| own.1).collect());
            }
            span = span.max(4).saturating_mul(16).min(longest);
        }
    };
    let (before, after) = match reach {
        0 => Default::default(),
        _ => (side(true)?, side(false)?),
    };
    Ok(Some(Turn {
        time: note.created.unwrap_or_default(),
        speaker: field("speaker"),
        profile: field("profile"),
        thread,
        before,
        after,
    }))
}

/// The events of a lane and thread, the earliest first. The profile counts if the thread is empty.
pub fn events(
    tables: &dyn Tables,
    source: &str,
    [lane, profile, thread]: [&str; 3],
) -> Result<Vec<Id>> {
    let run = conversation(source, lane, profile, thread);
    let mut found = between(tables, &mut CLAIMS.reader(tables), run, 0, u32::MAX)?;
    found.sort_unstable();
    let mut ids = Vec::with_capacity(found.len());
    for (_, id) in found {
        ids.extend((!hides(tables, id, None)?).then_some(id));
    }
    Ok(ids)
}

/// The time and id of a run's events from one second to another, both included.
fn between(
    tables: &dyn Tables,
    index: &mut Reader<16, 0>,
    run: u64,
    from: u32,
    to: u32,
) -> Result<Vec<(u32, Id)>> {
    let mut found = Vec::new();
    index.seek(hashed(run, !to, 0))?;
    while let Some((key, _)) = index.next_until(hashed(run, !from, !0))? {
        let [_, _, time, id] = words(key);
        found.push((!time, id));
    }
    tables.spend(found.len() / RECORDS_PER_READ)?;
    Ok(found)
}
