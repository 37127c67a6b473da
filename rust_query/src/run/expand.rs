//! Follows one relationship, or two that meet, through sorted lists of hops.

use smallvec::SmallVec;

use crate::error::Result;
use crate::graph::{Graph, Hop, NodeId, RelId};
use crate::plan::expr::Slot;
use crate::plan::step::{Expand, Leg, Target, Way};
use crate::run::{Flow, Machine, Next};
use crate::values::Value;

/// Up to this length, reading a list from its start is quicker than halving it.
const SHORT: usize = 16;

pub(super) type Ids = SmallVec<[u32; 4]>;

/// The number of leading hops of which `before` is true. It is quickest when that is small.
#[inline]
fn gallop(hops: &[Hop], before: impl Fn(&Hop) -> bool) -> usize {
    if let Some(at) = hops.iter().take(SHORT).position(|hop| !before(hop)) {
        return at;
    }
    let mut end = 2 * SHORT;
    while end < hops.len() && before(&hops[end]) {
        end *= 2;
    }
    let start = (end / 2).min(hops.len());
    start + hops[start..end.min(hops.len())].partition_point(before)
}

/// The hops at a node that a way takes. Loops are among them even if it skips those.
#[inline]
pub fn hops_by<'g>(graph: &'g dyn Graph, node: NodeId, way: &Way) -> &'g [Hop] {
    let hops = graph.hops(node, way.direction);
    let Some(verb) = way.verb else { return hops };
    let hops = &hops[gallop(hops, |hop| hop.verb < verb)..];
    match hops.last() {
        Some(last) if last.verb == verb => hops,
        _ => &hops[..gallop(hops, |hop| hop.verb == verb)],
    }
}

/// The parts of a list that have one verb each, and so are sorted by node.
#[inline]
fn by_verb(mut hops: &[Hop]) -> impl Iterator<Item = &[Hop]> {
    std::iter::from_fn(move || {
        let (first, last) = (hops.first()?.verb, hops.last()?.verb);
        match first == last {
            true => Some(std::mem::take(&mut hops)),
            false => hops.split_off(..gallop(hops, |hop| hop.verb == first)),
        }
    })
}

/// Takes the hops to `node` from a list that is sorted by node, and drops those before them.
#[inline]
fn take<'h>(hops: &mut &'h [Hop], node: NodeId) -> &'h [Hop] {
    *hops = &hops[gallop(hops, |hop| hop.node < node)..];
    let count = hops.iter().take_while(|hop| hop.node == node).count();
    hops.split_off(..count).unwrap_or_default()
}

/// A leg, with what it reads from the row.
pub(super) struct Origin<'p> {
    pub node: NodeId,
    pub ways: &'p [Way],
    pub unlike: Ids,
}

impl Origin<'_> {
    #[inline]
    fn admits(&self, way: &Way, hop: &Hop) -> bool {
        !(way.skips_loops && hop.node == self.node) && self.unlike.iter().all(|r| *r != hop.rel)
    }
}

/// A target, with what it reads from the row.
pub(super) struct Goal<'p> {
    target: &'p Target,
    pub only: Option<NodeId>,
    unlike: Ids,
}

impl Goal<'_> {
    #[inline]
    pub fn admits(&self, node: NodeId) -> bool {
        let allowed = self.target.allowed.as_deref();
        allowed.is_none_or(|set| set.contains(node))
            && self.only.is_none_or(|only| only == node)
            && self.unlike.iter().all(|other| *other != node)
    }
}

impl<'p, 'g> Machine<'p, 'g> {
    #[inline]
    pub(super) fn origin(&self, leg: &'p Leg, except: Slot) -> Result<Option<Origin<'p>>> {
        let Some(node) = self.node_in(leg.from)? else {
            return Ok(None);
        };
        let (ways, mut unlike) = (&leg.ways[..], Ids::new());
        for &slot in leg.unlike.iter().filter(|slot| **slot != except) {
            for value in self.row[slot].members() {
                if let Value::Rel(rel) = value {
                    unlike.push(*rel);
                }
            }
        }
        Ok(Some(Origin { node, ways, unlike }))
    }

    #[inline]
    pub(super) fn goal(&self, target: &'p Target) -> Result<Option<Goal<'p>>> {
        let (mut only, mut unlike) = (None, Ids::new());
        if target.bound {
            only = self.node_in(target.slot)?;
            if only.is_none() {
                return Ok(None);
            }
        }
        for &slot in &target.unlike {
            let Some(node) = self.node_in(slot)? else {
                return Ok(None);
            };
            unlike.push(node);
        }
        Ok(Some(Goal {
            target,
            only,
            unlike,
        }))
    }

    /// Calls `visit` with the node and the one or two relationships of each match.
    #[inline(always)]
    fn each_match(
        &mut self,
        Expand { leg, meet, target }: &'p Expand,
        mut visit: impl FnMut(&mut Self, NodeId, [RelId; 2]) -> Flow,
    ) -> Flow {
        let (Some(origin), Some(goal)) = (self.origin(leg, leg.rel)?, self.goal(target)?) else {
            return Ok(true);
        };
        if let Some(meet) = meet {
            let distinct = meet.unlike.contains(&leg.rel);
            return match self.origin(meet, leg.rel)? {
                Some(other) => self.intersect([&origin, &other], &goal, distinct, &mut visit),
                None => Ok(true),
            };
        }
        for way in origin.ways {
            let mut hops = hops_by(self.context.graph, origin.node, way);
            let mut lists = by_verb(hops);
            loop {
                if let Some(node) = goal.only {
                    let Some(mut list) = lists.next() else { break };
                    hops = take(&mut list, node);
                }
                self.context.budget.spend(1 + hops.len() / 8)?;
                for hop in hops {
                    if goal.admits(hop.node)
                        && origin.admits(way, hop)
                        && !visit(self, hop.node, [hop.rel; 2])?
                    {
                        return Ok(false);
                    }
                }
                if goal.only.is_none() {
                    break;
                }
            }
        }
        Ok(true)
    }

    /// Leapfrogs through each pair of sorted lists, so a hub's list is never read through.
    #[inline(never)]
    fn intersect(
        &mut self,
        origins: [&Origin<'p>; 2],
        goal: &Goal,
        distinct: bool,
        visit: &mut dyn FnMut(&mut Self, NodeId, [RelId; 2]) -> Flow,
    ) -> Flow {
        let graph = self.context.graph;
        let mut lists = [(); 2].map(|()| SmallVec::<[(&Way, &[Hop]); 4]>::new());
        for (origin, lists) in origins.iter().zip(&mut lists) {
            for way in origin.ways {
                by_verb(hops_by(graph, origin.node, way)).for_each(|list| lists.push((way, list)));
            }
        }
        for &(first_way, first) in &lists[0] {
            for &(second_way, mut second) in &lists[1] {
                let mut first = first;
                (self.context.budget).spend(1 + first.len().min(second.len()) / 4)?;
                while let (Some(a), Some(b)) = (first.first(), second.first()) {
                    if a.node < b.node {
                        first = &first[gallop(first, |hop| hop.node < b.node)..];
                        continue;
                    } else if b.node < a.node {
                        second = &second[gallop(second, |hop| hop.node < a.node)..];
                        continue;
                    }
                    let (firsts, seconds) = (take(&mut first, a.node), take(&mut second, a.node));
                    for a in firsts.iter().filter(|hop| goal.admits(hop.node)) {
                        for b in seconds.iter().filter(|b| !(distinct && b.rel == a.rel)) {
                            if origins[0].admits(first_way, a)
                                && origins[1].admits(second_way, b)
                                && !visit(self, a.node, [a.rel, b.rel])?
                            {
                                return Ok(false);
                            }
                        }
                    }
                }
            }
        }
        Ok(true)
    }

    #[inline(never)]
    pub(super) fn expand(&mut self, expand: &'p Expand, next: &mut Next<'_, 'p, 'g>) -> Flow {
        self.each_match(expand, |machine, node, rels| {
            machine.row[expand.target.slot] = Value::Node(node);
            machine.row[expand.leg.rel] = Value::Rel(rels[0]);
            if let Some(meet) = &expand.meet {
                machine.row[meet.rel] = Value::Rel(rels[1]);
            }
            machine.emit(next, 1)
        })
    }

    /// The number of matches, without setting a slot. With `any`, it may stop at one.
    pub(super) fn count_matches(&mut self, expand: &'p Expand, any: bool) -> Result<u64> {
        let Expand { leg, meet, target } = expand;
        let is_free = !target.bound && target.allowed.is_none() && target.unlike.is_empty();
        if let (true, None, [], [way]) = (is_free, meet, &leg.unlike[..], &leg.ways[..]) {
            let degree = |node| hops_by(self.context.graph, node, way).len() as u64;
            return Ok(self.node_in(leg.from)?.map_or(0, degree));
        }
        let mut total = 0;
        self.each_match(expand, |_, _, _| {
            total += 1;
            Ok(!any)
        })?;
        Ok(total)
    }
}
