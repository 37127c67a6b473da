//! Follows a relationship of variable length: every trail, the nodes in reach, or shortest paths.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::error::Result;
use crate::graph::{Hop, NodeId, RelId};
use crate::limits::Charge;
use crate::plan::step::{Paths, Test, Walk, Way};
use crate::run::expand::{Goal, Origin, hops_by};
use crate::run::{Flow, Machine, Next};
use crate::values::Value;

/// How a search first reached a node: at which depth, and by which hops back towards its root.
struct Arrival {
    depth: usize,
    parents: SmallVec<[Hop; 1]>,
}

/// A breadth-first search from one node.
struct Search {
    ways: Vec<Way>,
    arrivals: FxHashMap<NodeId, Arrival>,
    frontier: Vec<NodeId>,
    depth: usize,
    charge: Charge,
}

impl Search {
    fn new(root: NodeId, ways: Vec<Way>) -> Self {
        let (depth, parents) = (0, SmallVec::new());
        Self {
            ways,
            arrivals: FxHashMap::from_iter([(root, Arrival { depth, parents })]),
            frontier: vec![root],
            depth,
            charge: Charge::default(),
        }
    }

    /// Each list of relationships from `node` back to the root.
    fn paths(&self, node: NodeId) -> impl Iterator<Item = Vec<RelId>> {
        let (length, mut path) = (self.arrivals[&node].depth, Vec::new());
        let mut pending = vec![(node, None)];
        std::iter::from_fn(move || {
            loop {
                let (node, rel) = pending.pop()?;
                let Arrival { depth, parents } = &self.arrivals[&node];
                path.truncate((length - depth).saturating_sub(1));
                path.extend(rel);
                if *depth == 0 {
                    return Some(path.clone());
                }
                pending.extend(parents.iter().map(|hop| (hop.node, Some(hop.rel))));
            }
        })
    }
}

impl<'p, 'g> Machine<'p, 'g> {
    #[inline(never)]
    pub(super) fn walk(&mut self, walk: &'p Walk<'g>, next: &mut Next<'_, 'p, 'g>) -> Flow {
        let origin = self.origin(&walk.leg, walk.leg.rel)?;
        let (Some(origin), Some(goal)) = (origin, self.goal(&walk.target)?) else {
            return Ok(true);
        };
        if walk.repeat.least > walk.repeat.most {
            return Ok(true);
        }
        let is_empty_path = walk.repeat.least == 0 && goal.admits(origin.node);
        if is_empty_path && !self.emit_path(walk, origin.node, &[], next)? {
            return Ok(false);
        }
        match (walk.repeat.paths, goal.only) {
            (Paths::Trails, _) => self.trails(walk, &origin, &goal, next),
            (_, Some(end)) if end != origin.node => self.between(walk, &origin, end, next),
            (Paths::Reach, _) => self.reach(walk, &origin, &goal, next),
            (_, Some(_)) => Ok(true),
            (_, None) => self.nearest(walk, &origin, &goal, next),
        }
    }

    fn emit_path(
        &mut self,
        walk: &Walk,
        end: NodeId,
        rels: &[RelId],
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        self.row[walk.target.slot] = Value::Node(end);
        if walk.lists {
            self.context.budget.spend(rels.len())?;
            let rels = rels.iter().map(|rel| Value::Rel(*rel));
            self.row[walk.leg.rel] = if walk.backward {
                rels.rev().collect()
            } else {
                rels.collect()
            };
        }
        self.emit(next, 1)
    }

    fn passes(&mut self, tests: &'p [Test<'g>], value: Value<'g>) -> Result<bool> {
        for (slot, test) in tests {
            self.row[*slot] = value.clone();
            if self.truth(test)? != Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds the hops that the walk may take from a node to `found`.
    fn onward(
        &mut self,
        walk: &'p Walk<'g>,
        ways: &[Way],
        node: NodeId,
        found: &mut Vec<Hop>,
    ) -> Result<()> {
        for way in ways {
            let hops = hops_by(self.context.graph, node, way);
            self.context.budget.spend(1 + hops.len())?;
            for hop in hops
                .iter()
                .filter(|hop| !(way.skips_loops && hop.node == node))
            {
                if self.passes(&walk.repeat.rel_tests, Value::Rel(hop.rel))?
                    && self.passes(&walk.repeat.node_tests, Value::Node(hop.node))?
                {
                    found.push(*hop);
                }
            }
        }
        Ok(())
    }

    /// Depth first, with a stack of its own, because a trail can be as long as the graph.
    fn trails(
        &mut self,
        walk: &'p Walk<'g>,
        origin: &Origin,
        goal: &Goal,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let (mut path, mut pending, mut charge) = (Vec::new(), Vec::new(), Charge::default());
        let mut used: FxHashSet<RelId> = origin.unlike.iter().copied().collect();
        // For each relationship of the path, the height of `pending` below the hops that follow it.
        let mut floors: Vec<usize> = Vec::new();
        if walk.repeat.most > 0 {
            self.onward(walk, origin.ways, origin.node, &mut pending)?;
        }
        while let Some(hop) = pending.pop() {
            while floors.pop_if(|floor| *floor > pending.len()).is_some() {
                used.remove(&path.pop().expect("one for each floor"));
            }
            if used.contains(&hop.rel) {
                continue;
            }
            path.push(hop.rel);
            let ends = path.len() >= walk.repeat.least && goal.admits(hop.node);
            if ends && !self.emit_path(walk, hop.node, &path, next)? {
                return Ok(false);
            }
            if path.len() == walk.repeat.most {
                path.pop();
                continue;
            }
            used.insert(hop.rel);
            floors.push(pending.len());
            self.onward(walk, origin.ways, hop.node, &mut pending)?;
            charge.set(pending.capacity() * size_of::<Hop>() + path.len() * 32);
        }
        Ok(true)
    }

    /// Each node that some trail ends at, once.
    ///
    /// Only the start needs care. Where relationships are followed both ways, a trail returns to it
    /// only round a cycle, which shows as a relationship between two branches of the search.
    fn reach(
        &mut self,
        walk: &'p Walk<'g>,
        origin: &Origin,
        goal: &Goal,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let (start, most) = (origin.node, walk.repeat.most);
        let is_two_way = origin.ways.iter().any(|way| way.skips_loops);
        // For each node, its depth and the first relationship on the way to it.
        let mut seen = FxHashMap::<NodeId, (usize, RelId)>::default();
        let (mut queue, mut hops, mut charge) = (vec![start], Vec::new(), Charge::default());
        let (mut at, mut has_returned) = (0, walk.repeat.least == 0);
        while let Some(&node) = queue.get(at) {
            let (depth, branch) = seen
                .get(&node)
                .map_or((0, None), |own| (own.0, Some(own.1)));
            if depth == most {
                break;
            }
            at += 1;
            self.onward(walk, origin.ways, node, &mut hops)?;
            for hop in hops.drain(..) {
                let branch = branch.unwrap_or(hop.rel);
                let closes = match seen.get(&hop.node) {
                    _ if hop.node == start => !is_two_way || node == start || hop.rel != branch,
                    Some(other) => is_two_way && other.1 != branch && depth + other.0 < most,
                    None => {
                        seen.insert(hop.node, (depth + 1, branch));
                        queue.push(hop.node);
                        if goal.admits(hop.node) && !self.emit_path(walk, hop.node, &[], next)? {
                            return Ok(false);
                        }
                        false
                    }
                };
                let returns = closes && !std::mem::replace(&mut has_returned, true);
                if returns && goal.admits(start) && !self.emit_path(walk, start, &[], next)? {
                    return Ok(false);
                }
            }
            charge.set(seen.capacity() * 32);
        }
        Ok(true)
    }

    /// Takes a search one level further.
    fn deepen(&mut self, walk: &'p Walk<'g>, search: &mut Search) -> Result<()> {
        search.depth += 1;
        let (depth, mut hops) = (search.depth, Vec::new());
        for node in std::mem::take(&mut search.frontier) {
            self.onward(walk, &search.ways, node, &mut hops)?;
            for hop in hops.drain(..) {
                let arrival = search.arrivals.entry(hop.node).or_insert_with(|| {
                    search.frontier.push(hop.node);
                    let parents = SmallVec::new();
                    Arrival { depth, parents }
                });
                let wanted = arrival.parents.is_empty() || walk.repeat.paths == Paths::AllShortest;
                if arrival.depth == depth && wanted {
                    arrival.parents.push(Hop { node, ..hop });
                    search.charge.add(2 * size_of::<Arrival>());
                }
            }
        }
        Ok(())
    }

    /// The shortest paths to every node that the target allows.
    fn nearest(
        &mut self,
        walk: &'p Walk<'g>,
        origin: &Origin,
        goal: &Goal,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let mut search = Search::new(origin.node, origin.ways.to_vec());
        while search.depth < walk.repeat.most && !search.frontier.is_empty() {
            self.deepen(walk, &mut search)?;
            for &end in search.frontier.iter().filter(|end| goal.admits(**end)) {
                for mut path in search.paths(end) {
                    path.reverse();
                    if !self.emit_path(walk, end, &path, next)? {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }

    /// The shortest paths between two nodes. It searches from both, the smaller frontier first.
    fn between(
        &mut self,
        walk: &'p Walk<'g>,
        origin: &Origin,
        end: NodeId,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let turned = |way: &Way| Way {
            direction: way.direction.reversed(),
            ..*way
        };
        let mut sides = [
            Search::new(origin.node, origin.ways.to_vec()),
            Search::new(end, origin.ways.iter().map(turned).collect()),
        ];
        let mut middles = Vec::new();
        while middles.is_empty() && sides[0].depth + sides[1].depth < walk.repeat.most {
            let side = usize::from(sides[1].frontier.len() < sides[0].frontier.len());
            self.deepen(walk, &mut sides[side])?;
            if sides[side].frontier.is_empty() {
                break;
            }
            let meets = |node: &&NodeId| sides[1 - side].arrivals.contains_key(node);
            middles.extend(sides[side].frontier.iter().filter(meets).copied());
        }
        if walk.repeat.paths != Paths::AllShortest {
            middles.truncate(1);
        }
        for middle in middles {
            for first in sides[0].paths(middle) {
                for second in sides[1].paths(middle) {
                    let path: Vec<RelId> = first.iter().rev().chain(&second).copied().collect();
                    if !self.emit_path(walk, end, &path, next)? {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(true)
    }
}
