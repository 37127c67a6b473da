//! A subject's facts and relations, as the API's messages.

use std::cmp::Reverse;

use notelith_parser::snake;

use crate::error::Result;
use crate::graph::edges::{Adjacency, Follow, verb_name};
use crate::ids::{Id, id_text};
use crate::memory::reader::{ClaimReader, Stated};
use crate::memory::relations::add_claims;
use crate::memory::slots::{observations, places};
use crate::memory::standpoint::Standpoint;
use crate::memory::timeline::{Period, UNKNOWN, by_lane, is_settled, periods};
use crate::memory::twins::Twins;
use crate::notes::claim_index;
use crate::notes::messages::node;
use crate::notes::parsed_note::timestamp;
use crate::proto::{Confidence, Evidence, Fact, FactAction, MemoryStatus};
use crate::storage::sets::{CLAIMS, Reader};
use crate::storage::tables::Tables;

/// The latest claims that are read first. Two settle a slot, unless they agree or tie.
const FIRST_CLAIMS: usize = 2;

/// Which facts to find.
pub struct Question {
    /// Notes that stand for one subject. The first gives its name.
    pub subjects: Vec<Id>,
    /// A slot or a relation in snake case. Each of these two is empty for any.
    pub predicate: String,
    pub lane: String,
    /// Also what does not hold.
    pub all: bool,
}

/// The facts that answer a question, followed by the relations.
pub fn facts(tables: &dyn Tables, at: Standpoint, question: &Question) -> Result<Vec<Fact>> {
    let mut inquiry = Inquiry {
        reader: ClaimReader::new(tables, at),
        index: CLAIMS.reader(tables),
        question,
        facts: Vec::new(),
    };
    let wanted = |name: &String| question.predicate.is_empty() || question.predicate == *name;
    let slots: Vec<_> = at.ontology.slots.iter().filter(|s| wanted(&s.0)).collect();
    if !slots.is_empty() {
        let (runs, always) = places(
            &inquiry.reader,
            &mut inquiry.index,
            &question.subjects,
            &question.lane,
        )?;
        for (slot, singular) in slots {
            inquiry.add_slot(slot, *singular, &runs, &always)?;
        }
    }
    let relations: Vec<_> = at.ontology.relations.iter().filter(|r| wanted(r)).collect();
    if !relations.is_empty() {
        inquiry.add_relations(&relations)?;
    }
    if let Some(&first) = question.subjects.first()
        && let Some((subject, _)) = inquiry.reader.version(first)?
    {
        for fact in &mut inquiry.facts {
            fact.subject = subject.title.into();
        }
    }
    Ok(inquiry.facts)
}

struct Inquiry<'t> {
    reader: ClaimReader<'t>,
    index: Reader<'t, 16, 0>,
    question: &'t Question,
    facts: Vec<Fact>,
}

impl Inquiry<'_> {
    fn add_slot(&mut self, slot: &str, singular: bool, runs: &[u64], always: &[Id]) -> Result<()> {
        let at = self.reader.at;
        let only_latest = singular && !self.question.all && at.known_at.is_none();
        let mut most = [usize::MAX, FIRST_CLAIMS][usize::from(only_latest)];
        loop {
            let (mut ids, mut horizons) = (always.to_vec(), Vec::new());
            for &run in runs.iter().filter(|&&run| claim_index::has_slot(run, slot)) {
                let horizon = claim_index::add_latest(&mut self.index, run, most, &mut ids)?;
                horizons.extend(horizon.map(|horizon| (run, horizon)));
            }
            let claims = observations(&mut self.reader, &self.question.subjects, slot, ids)?;
            // A lane's claims are all here only from its latest horizon on.
            let settled = horizons.iter().all(|&(run, horizon)| {
                let recent = |stated: &&Stated| {
                    let time = claim_index::coarse(stated.claim.from.or(stated.claim.to));
                    time > horizon && claim_index::has_lane(run, &stated.holder.lane)
                };
                is_settled(&Vec::from_iter(claims.iter().filter(recent)), at.valid_at)
            });
            if settled {
                return self.add_facts(&claims, singular);
            }
            most = most.saturating_mul(4);
        }
    }

    fn add_relations(&mut self, relations: &[&String]) -> Result<()> {
        let (tables, mut edges) = (self.reader.tables, Vec::new());
        let follow = Follow {
            outward: Some(relations.iter().map(|&name| name.clone()).collect()),
            inward: Some(Vec::new()),
        };
        let mut adjacency = Adjacency::new(tables, follow, self.reader.at.known_at);
        for &id in &self.question.subjects {
            adjacency.each(id, |_, edge| {
                edges.push((snake(verb_name(tables, edge.verb)?), edge));
                Ok(true)
            })?;
        }
        let mut twins = Twins::default();
        for &relation in relations {
            let mut claims = Vec::new();
            for (_, edge) in edges.iter().filter(|(verb, _)| verb == relation) {
                let start = claims.len();
                add_claims(&mut self.reader, *edge, relation, &mut claims)?;
                twins.add_endings(&mut self.reader, *edge, relation, &mut claims, start)?;
            }
            self.add_facts(&claims, false)?;
        }
        Ok(())
    }

    fn add_facts(&mut self, claims: &[Stated], singular: bool) -> Result<()> {
        let (question, time) = (self.question, self.reader.at.valid_at);
        let mut lanes = by_lane(claims);
        lanes.retain(|lane| question.lane.is_empty() || lane[0].holder.lane == question.lane);
        for lane in lanes {
            let periods = periods(&lane, singular);
            let contested = singular && periods.iter().filter(|p| p.holds(time)).count() > 1;
            let mut facts = Vec::new();
            for period in periods.iter().filter(|p| question.all || p.holds(time)) {
                let status = match period.withdrawn {
                    Some(FactAction::Archive) => MemoryStatus::Archived,
                    _ if !period.holds(time.max(period.start)) => MemoryStatus::Superseded,
                    _ if [contested, period.tied][usize::from(time < period.start)] => {
                        MemoryStatus::Contradicted
                    }
                    _ => MemoryStatus::Current,
                };
                facts.push((Reverse(period.start), self.describe(period, status)?));
            }
            facts.sort_by(|a, b| (a.0, &a.1.value).cmp(&(b.0, &b.1.value)));
            self.facts.extend(facts.into_iter().map(|(_, fact)| fact));
        }
        Ok(())
    }

    fn describe(&self, period: &Period, status: MemoryStatus) -> Result<Fact> {
        let (ontology, first) = (self.reader.at.ontology, period.evidence[0]);
        let (claim, all) = (&first.claim, || period.evidence.iter().map(|s| &s.claim));
        let mut stating = all().filter(|c| c.action == FactAction::Unspecified);
        let grounded = stating.any(|c| !c.quote.is_empty() && !c.unsupported);
        let values = |linked: &[&Stated], named: Vec<&String>| {
            let linked = linked.iter().map(|stated| &stated.claim.object);
            let mut values: Vec<_> = linked.chain(named).filter(|v| !v.is_empty()).collect();
            values.sort_unstable();
            values.dedup();
            values.into_iter().cloned().collect()
        };
        let mut fact = Fact {
            lane: first.holder.lane.clone(),
            status: status.into(),
            confidence: match status {
                MemoryStatus::Superseded => Confidence::Superseded,
                MemoryStatus::Contradicted => Confidence::Contradicted,
                _ if grounded => Confidence::Grounded,
                _ => Confidence::Provisional,
            }
            .into(),
            profile: first.holder.profile.clone(),
            quote: claim.quote.clone(),
            event: first.holder.event.clone(),
            sub_kind: claim.sub_kind.clone(),
            valid_from: (period.start != UNKNOWN).then(|| timestamp(period.start)),
            valid_to: period.end.map(timestamp),
            holds: period.holds(self.reader.at.valid_at),
            supersedes: values(&period.supersedes, all().map(|c| &c.replaces).collect()),
            superseded_by: values(&period.superseded_by, all().map(|c| &c.by).collect()),
            ..Fact::default()
        };
        if let Some(id) = first.object {
            let label = self.reader.version(id)?.unwrap_or_default().0;
            (fact.kind, fact.relation) = (ontology.relation_kind.clone(), claim.predicate.clone());
            (fact.value, fact.object) = (label.title.into(), Some(node(id, &label, 0)));
        } else {
            (fact.kind, fact.slot) = (ontology.fact_kind.clone(), claim.predicate.clone());
            fact.value = claim.object.clone();
        }
        let kinds = std::iter::once(&fact.kind).chain(std::iter::repeat(&ontology.support_kind));
        let evidence = period.evidence.iter().zip(kinds);
        fact.evidence = evidence.map(|(s, kind)| evidence_of(s, kind)).collect();
        Ok(fact)
    }
}

fn evidence_of(Stated { holder, claim, .. }: &Stated, kind: &str) -> Evidence {
    Evidence {
        kind: kind.into(),
        action: claim.action.into(),
        event: holder.event.clone(),
        quote: claim.quote.clone(),
        profile: holder.profile.clone(),
        extractor: claim.extractor.clone(),
        sub_kind: claim.sub_kind.clone(),
        valid_from: claim.from.map(timestamp),
        valid_to: claim.to.map(timestamp),
        note_id: id_text(holder.id),
        path: holder.path.clone(),
        line: claim.line,
        revision: holder.stamp.revision,
        record_time: Some(timestamp(holder.stamp.written)),
    }
}
