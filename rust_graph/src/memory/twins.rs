//! Relations that say what a fact does, as `spouse_of` says what the slot `partner` does. When the
//! fact ends or is withdrawn, so is the relation.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::graph::edges::Edge;
use crate::ids::Id;
use crate::memory::claims::{Claim, Holder};
use crate::memory::reader::{ClaimReader, Stated};
use crate::memory::slots::all_claims;
use crate::memory::timeline::{Period, by_lane, periods};
use crate::proto::FactAction;

/// A fact that no longer holds.
struct Ending {
    /// The notes that stated it, and its value.
    stated_in: Vec<Rc<Holder>>,
    value: String,
    /// The note whose line ended or withdrew it, and that line as a relation's.
    holder: Rc<Holder>,
    claim: Claim,
}

impl Ending {
    fn of(period: &Period) -> Option<Self> {
        let action = period.withdrawn.or(period.end.map(|_| FactAction::End))?;
        let last = period.evidence.last()?;
        let cause = match last.claim.action {
            FactAction::Unspecified => period.superseded_by.first().unwrap_or(last),
            _ => last,
        };
        Some(Self {
            stated_in: period
                .evidence
                .iter()
                .map(|own| own.holder.clone())
                .collect(),
            value: period.evidence[0].claim.object.clone(),
            holder: cause.holder.clone(),
            claim: Claim {
                is_relation: true,
                action,
                to: period.end,
                quote: cause.claim.quote.clone(),
                extractor: cause.claim.extractor.clone(),
                line: cause.claim.line,
                ..Claim::default()
            },
        })
    }
}

/// The endings of each subject's slot, which are read once.
#[derive(Default)]
pub struct Twins(FxHashMap<(Id, String), Vec<Ending>>);

impl Twins {
    /// Adds the claims by which twin facts end a relation. `claims[start..]` state it between the
    /// ends of `edge`, either of which may be the fact's subject.
    pub fn add_endings(
        &mut self,
        reader: &mut ClaimReader,
        edge: Edge,
        relation: &str,
        claims: &mut Vec<Stated>,
        start: usize,
    ) -> Result<()> {
        let (ontology, mut added) = (reader.at.ontology, Vec::new());
        for (_, slot) in ontology.twins.iter().filter(|twin| twin.0 == relation) {
            for (subject, other) in [(edge.from, edge.to), (edge.to, edge.from)] {
                for ending in self.endings(reader, subject, slot)? {
                    if reader.means(&ending.stated_in[0], &ending.value, other)? {
                        added.extend(claims[start..].iter().filter_map(|own| ended(own, ending)));
                    }
                }
            }
        }
        for stated in added {
            let is_same = |own: &Stated| {
                let place = |s: &Stated| {
                    (
                        s.holder.id,
                        s.claim.line,
                        s.claim.from,
                        s.claim.to,
                        s.object,
                    )
                };
                place(own) == place(&stated) && own.claim.withdraws == stated.claim.withdraws
            };
            if !claims.iter().any(is_same) {
                claims.push(stated);
            }
        }
        Ok(())
    }

    fn endings(&mut self, reader: &mut ClaimReader, subject: Id, slot: &str) -> Result<&[Ending]> {
        Ok(match self.0.entry((subject, slot.into())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let singular = reader.at.ontology.slots.contains(&(slot.into(), true));
                let claims = all_claims(reader, subject, slot)?;
                let lanes = by_lane(&claims);
                let all = lanes.iter().flat_map(|lane| periods(lane, singular));
                place.insert(all.filter_map(|period| Ending::of(&period)).collect())
            }
        })
    }
}

/// What an ending does to one claim of the relation. A withdrawal takes back only what was said
/// together with the fact.
fn ended(stated: &Stated, ending: &Ending) -> Option<Stated> {
    let mut claim = Claim {
        predicate: stated.claim.predicate.clone(),
        object: stated.claim.object.clone(),
        ..ending.claim.clone()
    };
    if claim.action != FactAction::End {
        ending
            .stated_in
            .iter()
            .find(|own| own.id == stated.holder.id)?;
        claim.withdraws = Some((stated.holder.event.clone(), stated.claim.action));
        (claim.from, claim.to) = (stated.claim.from, stated.claim.to);
    }
    Some(Stated {
        holder: ending.holder.clone(),
        claim,
        key: stated.key.clone(),
        object: stated.object,
    })
}
