//! The claims about a subject's slots.

use crate::error::Result;
use crate::graph::edges::{Adjacency, Follow};
use crate::ids::Id;
use crate::memory::reader::{ClaimReader, Stated};
use crate::notes::claim_index;
use crate::notes::names::{buckets_of, fold};
use crate::storage::records::Head;
use crate::storage::sets::{CLAIMS, Reader};

/// The subject's runs in the index, and the notes that must be read besides.
pub fn places(
    reader: &ClaimReader,
    index: &mut Reader<16, 0>,
    subjects: &[Id],
    lane: &str,
) -> Result<(Vec<u64>, Vec<Id>)> {
    let tables = reader.tables;
    let (mut runs, mut always) = (Vec::new(), subjects.to_vec());
    for &id in subjects {
        for bucket in Head::find(tables, id)?.iter().flat_map(buckets_of) {
            claim_index::add_runs(index, bucket, &mut runs)?;
        }
        // The index has no past, but a line that names its subject links to it.
        if let known_at @ Some(_) = reader.at.known_at {
            Adjacency::new(tables, Follow::inward_only(), known_at).each(id, |_, edge| {
                always.push(edge.asserter);
                Ok(true)
            })?;
        }
    }
    runs.retain(|&run| lane.is_empty() || claim_index::has_lane(run, lane));
    if let Some(visibility) = tables.visibility().filter(|s| !s.lanes().is_empty()) {
        runs.retain(|&run| {
            visibility
                .lanes()
                .iter()
                .any(|l| claim_index::has_lane(run, l))
        });
    }
    Ok((runs, always))
}

/// The claims of these notes about the subject's slot.
pub fn observations(
    reader: &mut ClaimReader,
    subjects: &[Id],
    slot: &str,
    mut ids: Vec<Id>,
) -> Result<Vec<Stated>> {
    ids.sort_unstable();
    ids.dedup();
    reader.tables.spend(ids.len() / 8)?;
    let mut found = Vec::new();
    for id in ids {
        let Some(holder) = reader.holder(id)? else {
            continue;
        };
        let in_slot = holder.claims.iter().filter(|c| c.predicate == slot);
        for claim in in_slot.filter(|claim| !claim.is_relation) {
            for &subject in subjects {
                if reader.means(&holder, &claim.subject, subject)? {
                    let folded = fold(&claim.object);
                    found.push(Stated {
                        holder: holder.clone(),
                        claim: claim.clone(),
                        key: Vec::from_iter(folded.split_whitespace()).join(" "),
                        object: None,
                    });
                    break;
                }
            }
        }
    }
    Ok(found)
}

/// Every claim about one slot of a note.
pub fn all_claims(reader: &mut ClaimReader, subject: Id, slot: &str) -> Result<Vec<Stated>> {
    let mut index = CLAIMS.reader(reader.tables);
    let (runs, mut ids) = places(reader, &mut index, &[subject], "")?;
    for &run in runs.iter().filter(|&&run| claim_index::has_slot(run, slot)) {
        claim_index::add_latest(&mut index, run, usize::MAX, &mut ids)?;
    }
    observations(reader, &[subject], slot, ids)
}
