//! A shortest path, searched from both ends.

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::graph::edges::{Adjacency, Edge, Follow};
use crate::ids::Id;
use crate::memory::relations::ValidityFilter;
use crate::memory::standpoint::Standpoint;
use crate::notes::messages::node;
use crate::proto::{self, FindPathResponse};
use crate::read::walk::Verbs;
use crate::storage::records::Label;
use crate::storage::tables::Tables;

struct Search<'t> {
    adjacency: Adjacency<'t>,
    /// For each note reached, the note and edge that it was reached by.
    parents: FxHashMap<Id, Option<(Id, Edge)>>,
    frontier: Vec<Id>,
}

impl<'t> Search<'t> {
    fn new(tables: &'t dyn Tables, follow: Follow, start: Id) -> Self {
        Self {
            adjacency: Adjacency::new(tables, follow, None),
            parents: FxHashMap::from_iter([(start, None)]),
            frontier: vec![start],
        }
    }

    /// Goes one hop further, and returns the first note that `other` has reached too. No shorter
    /// path exists, or the searches would have met a hop earlier.
    fn advance(
        &mut self,
        other: &Self,
        validity: &mut Option<ValidityFilter>,
    ) -> Result<Option<Id>> {
        let mut frontier = std::mem::take(&mut self.frontier);
        frontier.sort_unstable();
        let mut meeting = None;
        for id in frontier {
            self.adjacency.each(id, |far, edge| {
                if let Some(validity) = validity
                    && !validity.admits(edge)?
                {
                    return Ok(true);
                }
                self.parents.entry(far).or_insert_with(|| {
                    self.frontier.push(far);
                    Some((id, edge))
                });
                meeting = other.parents.contains_key(&far).then_some(far);
                Ok(meeting.is_none())
            })?;
            if meeting.is_some() {
                break;
            }
        }
        Ok(meeting)
    }

    /// The steps from `id` back to the start.
    fn steps(&self, id: Id) -> impl Iterator<Item = (Id, Edge)> {
        std::iter::successors(self.parents[&id], |(id, _)| self.parents[id])
    }
}

/// Finds a shortest path of at most `max_depth` edges. The caller sets the reply's revision.
pub fn shortest_path(
    tables: &dyn Tables,
    (from, to): (Id, Id),
    follow: Follow,
    max_depth: u32,
    memory: Option<Standpoint>,
) -> Result<FindPathResponse> {
    let mut validity = memory.map(|at| ValidityFilter::new(tables, at));
    let mut backward = Search::new(tables, follow.reversed(), to);
    let mut forward = Search::new(tables, follow, from);
    let mut reply = FindPathResponse::default();
    let mut meeting = (from == to).then_some(from);
    for hops in 0.. {
        if meeting.is_some() || forward.frontier.is_empty() || backward.frontier.is_empty() {
            break;
        }
        if hops == max_depth {
            reply.truncated = true;
            break;
        }
        tables.spend((forward.frontier.len() + backward.frontier.len()) / 8)?;
        meeting = match forward.frontier.len() <= backward.frontier.len() {
            true => forward.advance(&backward, &mut validity)?,
            false => backward.advance(&forward, &mut validity)?,
        };
    }
    let Some(meeting) = meeting else {
        return Ok(reply);
    };
    let (mut ids, mut edges): (Vec<Id>, Vec<Edge>) = forward.steps(meeting).unzip();
    ids.reverse();
    edges.reverse();
    ids.push(meeting);
    for (id, edge) in backward.steps(meeting) {
        ids.push(id);
        edges.push(edge);
    }
    reply.found = true;
    for (depth, id) in (0..).zip(ids) {
        reply.nodes.push(node(id, &Label::load(tables, id)?, depth));
    }
    let mut verbs = Verbs::new(tables);
    for edge in edges {
        let mut message = proto::Edge::default();
        verbs.set_edge(&mut message, edge)?;
        reply.edges.push(message);
    }
    Ok(reply)
}
