//! The claims behind edges, and whether an edge holds.

use notelith_parser::snake;
use rustc_hash::FxHashMap;

use super::Standpoint;
use super::claims::Claim;
use super::gathering::{Gatherer, Stated};
use super::timeline::periods;
use crate::edges::{Adjacency, Edge, verb_name};
use crate::{Follow, Id, Result, Tables};

/// Adds the lines that state an edge. Says whether the note that asserts it is in the source.
pub fn add_claims(
    gatherer: &mut Gatherer,
    edge: Edge,
    verb: &str,
    found: &mut Vec<Stated>,
) -> Result<bool> {
    let Some(holder) = gatherer.holder(edge.asserter)? else {
        return Ok(false);
    };
    gatherer.tables.spend(holder.claims.len() / 8)?;
    let (mut lines, mut other) = (Vec::new(), None);
    let far = [edge.to, edge.from][usize::from(edge.asserter == edge.to)];
    for claim in holder.claims.iter().filter(|claim| claim.is_relation) {
        if claim.predicate == verb
            && gatherer.means(&holder, &claim.object, edge.to)?
            && gatherer.means(&holder, &claim.subject, edge.from)?
        {
            lines.push(claim.clone());
        } else if other.is_none() && gatherer.means(&holder, &claim.object, far)? {
            other = Some(claim);
        }
    }
    if lines.is_empty() {
        // The pack mapped or inferred the verb, so no line gives the edge a period.
        lines.push(Claim {
            is_relation: true,
            predicate: verb.into(),
            quote: other.map(|link| link.quote.clone()).unwrap_or_default(),
            line: other.map_or(0, |link| link.line),
            ..Claim::default()
        });
    } else if edge.inferred() {
        // The typed lines have an edge of their own.
        lines.clear();
    }
    found.extend(lines.into_iter().map(|claim| Stated {
        holder: holder.clone(),
        claim,
        key: edge.to.to_string(),
        object: Some(edge.to),
    }));
    Ok(true)
}

/// The claims of each lane, in the order of the lanes' names.
pub fn by_lane(claims: &[Stated]) -> Vec<Vec<&Stated>> {
    let mut sorted: Vec<_> = claims.iter().collect();
    sorted.sort_by_key(|stated| &stated.holder.lane);
    let lanes = sorted.chunk_by(|a, b| a.holder.lane == b.holder.lane);
    lanes.map(<[_]>::to_vec).collect()
}

/// Lets a walk cross a memory relation only while it holds, and by only one of its edges.
pub struct Judge<'t> {
    gatherer: Gatherer<'t>,
    adjacency: Adjacency<'t>,
    /// By a verb's number, its name if it is one of the pack's relations.
    relations: FxHashMap<u32, Option<&'t str>>,
    /// The edge that stands for a relation between two notes, if that holds.
    chosen: FxHashMap<(Id, Id, &'t str), Option<Edge>>,
}

impl<'t> Judge<'t> {
    pub fn new(tables: &'t dyn Tables, at: Standpoint<'t>) -> Self {
        Self {
            gatherer: Gatherer::new(tables, at),
            adjacency: Adjacency::new(tables, Follow::outward_only(), at.known_at),
            relations: FxHashMap::default(),
            chosen: FxHashMap::default(),
        }
    }

    fn relation(&mut self, verb: u32) -> Result<Option<&'t str>> {
        if let Some(&known) = self.relations.get(&verb) {
            return Ok(known);
        }
        let name = snake(verb_name(self.gatherer.tables, verb)?);
        let mut relations = self.gatherer.at.ontology.relations.iter();
        let found = relations.find(|own| **own == name).map(String::as_str);
        Ok(*self.relations.entry(verb).or_insert(found))
    }

    pub fn admits(&mut self, edge: Edge) -> Result<bool> {
        let Some(relation) = self.relation(edge.verb)? else {
            return Ok(true);
        };
        let key = (edge.from, edge.to, relation);
        if !self.chosen.contains_key(&key) {
            let chosen = self.choose(edge, relation)?;
            self.chosen.insert(key, chosen);
        }
        Ok(self.chosen[&key] == Some(edge))
    }

    fn choose(&mut self, ends: Edge, relation: &str) -> Result<Option<Edge>> {
        let (mut between, mut edges, mut claims) = (Vec::new(), Vec::new(), Vec::new());
        self.adjacency.each_to(ends.from, ends.to, |_, edge| {
            between.push(edge);
            Ok(true)
        })?;
        for edge in between {
            if self.relation(edge.verb)? == Some(relation) {
                // Another source's statements are not this memory's to judge.
                if !add_claims(&mut self.gatherer, edge, relation, &mut claims)? {
                    return Ok(Some(edge));
                }
                edges.push(edge);
            }
        }
        let (lanes, time) = (by_lane(&claims), self.gatherer.at.valid_at);
        let mut all = lanes.iter().flat_map(|lane| periods(lane, false));
        let asserter = all.find(|p| p.holds(time)).map(|p| p.evidence[0].holder.id);
        Ok(edges.into_iter().find(|e| Some(e.asserter) == asserter))
    }
}
