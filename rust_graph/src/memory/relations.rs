//! The claims behind edges, and whether an edge holds.

use notelith_parser::snake;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::graph::edges::{Adjacency, Edge, Follow, verb_name};
use crate::ids::Id;
use crate::memory::claims::Claim;
use crate::memory::reader::{ClaimReader, Stated};
use crate::memory::standpoint::Standpoint;
use crate::memory::timeline::{by_lane, periods};
use crate::memory::twins::Twins;
use crate::storage::tables::Tables;

/// Adds the lines that state an edge. Says whether the note that asserts it is in the source.
pub fn add_claims(
    reader: &mut ClaimReader,
    edge: Edge,
    verb: &str,
    found: &mut Vec<Stated>,
) -> Result<bool> {
    let Some(holder) = reader.holder(edge.asserter)? else {
        return Ok(false);
    };
    reader.tables.spend(holder.claims.len() / 8)?;
    let (mut lines, mut other) = (Vec::new(), None);
    let far = [edge.to, edge.from][usize::from(edge.asserter == edge.to)];
    for claim in holder.claims.iter().filter(|claim| claim.is_relation) {
        if claim.predicate == verb
            && reader.means(&holder, &claim.object, edge.to)?
            && reader.means(&holder, &claim.subject, edge.from)?
        {
            lines.push(claim.clone());
        } else if other.is_none() && reader.means(&holder, &claim.object, far)? {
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

/// A filter for walks: it admits a memory relation only while that holds, and by only one of its
/// edges.
pub struct ValidityFilter<'t> {
    reader: ClaimReader<'t>,
    adjacency: Adjacency<'t>,
    twins: Twins,
    /// By a verb's number, its name if it is one of the pack's relations.
    relations: FxHashMap<u32, Option<&'t str>>,
    /// The edge that stands for a relation between two notes, if that holds.
    chosen: FxHashMap<(Id, Id, &'t str), Option<Edge>>,
}

impl<'t> ValidityFilter<'t> {
    /// A filter for the relations that hold at this standpoint.
    pub fn new(tables: &'t dyn Tables, at: Standpoint<'t>) -> Self {
        Self {
            reader: ClaimReader::new(tables, at),
            adjacency: Adjacency::new(tables, Follow::outward_only(), at.known_at),
            twins: Twins::default(),
            relations: FxHashMap::default(),
            chosen: FxHashMap::default(),
        }
    }

    fn relation(&mut self, verb: u32) -> Result<Option<&'t str>> {
        if let Some(&known) = self.relations.get(&verb) {
            return Ok(known);
        }
        let name = snake(verb_name(self.reader.tables, verb)?);
        let mut relations = self.reader.at.ontology.relations.iter();
        let found = relations.find(|own| **own == name).map(String::as_str);
        Ok(*self.relations.entry(verb).or_insert(found))
    }

    /// Whether a walk may cross the edge. It may cross any that is not a memory relation.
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
                if !add_claims(&mut self.reader, edge, relation, &mut claims)? {
                    return Ok(Some(edge));
                }
                edges.push(edge);
            }
        }
        self.twins
            .add_endings(&mut self.reader, ends, relation, &mut claims, 0)?;
        let (lanes, time) = (by_lane(&claims), self.reader.at.valid_at);
        let mut all = lanes.iter().flat_map(|lane| periods(lane, false));
        let asserter = all.find(|p| p.holds(time)).map(|p| p.evidence[0].holder.id);
        Ok(edges.into_iter().find(|e| Some(e.asserter) == asserter))
    }
}
