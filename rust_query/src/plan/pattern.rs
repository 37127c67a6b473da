//! A pattern of nodes, relationships and filters, and the steps that match it.

use std::rc::Rc;

use crate::graph::{Direction, Graph, Key, Lookup};
use crate::node_set::NodeSet;
use crate::plan::expr::{Expr, Kind, Shared, Slot};
use crate::plan::join_order::{Estimates, Order, Via};
use crate::plan::starts::{Start, seeks};
use crate::plan::step::{Allowed, Expand, Leg, Op, Paths, Repeat, Source, Step, Target, Walk, Way};
use crate::values::compare::Comparison;

/// A node of a pattern. One variable is one node, however often it is written.
pub struct PatternNode {
    pub slot: Slot,
    /// Whether an earlier clause gave it its value.
    pub bound: bool,
    pub allowed: Allowed,
    /// Its variable and labels, for EXPLAIN.
    pub text: String,
    pub offset: usize,
}

/// A relationship of a pattern.
pub struct PatternRel<'g> {
    pub slot: Slot,
    /// Its left and right nodes.
    pub ends: [usize; 2],
    /// From its left node.
    pub ways: Vec<Way>,
    pub repeat: Option<Repeat<'g>>,
    /// The slot of the variable that it must equal, if an earlier clause bound that.
    pub same_as: Option<Slot>,
    /// Its MATCH. No relationship occurs twice in one.
    pub clause: usize,
    /// What is between its brackets, for EXPLAIN.
    pub text: String,
}

/// One or more MATCH clauses, to be planned together.
#[derive(Default)]
pub struct Pattern<'g> {
    pub nodes: Vec<PatternNode>,
    pub rels: Vec<PatternRel<'g>>,
    pub paths: Vec<(Slot, Expr<'g>)>,
    pub filters: Vec<Expr<'g>>,
}

/// The first key of an ORDER BY that has a LIMIT and directly follows the pattern.
#[derive(Clone, Copy)]
pub struct Top {
    pub slot: Slot,
    pub key: Key,
    pub descending: bool,
    pub rows: usize,
}

impl PatternNode {
    /// Narrows it to the nodes of a set.
    pub fn restrict(&mut self, set: Rc<NodeSet>) {
        self.allowed = Some(match self.allowed.take() {
            Some(own) => Rc::new(Rc::unwrap_or_clone(own).intersection(&set)),
            None => set,
        });
    }
}

impl PatternRel<'_> {
    /// Its ways from its left node (0) or its right (1).
    pub fn ways_from(&self, side: usize) -> Vec<Way> {
        let turned = |way: &Way| Way {
            direction: [way.direction, way.direction.reversed()][side],
            ..*way
        };
        self.ways.iter().map(turned).collect()
    }

    fn is_shortest(&self) -> bool {
        self.repeat
            .as_ref()
            .is_some_and(|r| r.paths != Paths::Trails)
    }
}

impl<'g> Pattern<'g> {
    /// The node whose variable is in a slot.
    pub fn node_in(&self, slot: Slot) -> Option<usize> {
        self.nodes.iter().position(|node| node.slot == slot)
    }

    /// The slots that matching it sets.
    pub fn writes(&self) -> impl Iterator<Item = Slot> {
        let nodes = self.nodes.iter().filter(|n| !n.bound).map(|n| n.slot);
        let rels = self.rels.iter().map(|rel| rel.slot);
        nodes
            .chain(rels)
            .chain(self.paths.iter().map(|path| path.0))
    }

    /// Whether one relationship of the graph could match both.
    fn may_coincide(&self, a: &PatternRel, b: &PatternRel) -> bool {
        let may_be_one = |a: usize, b: usize| {
            let sets = self.nodes[a]
                .allowed
                .as_ref()
                .zip(self.nodes[b].allowed.as_ref());
            sets.is_none_or(|(a, b)| a.intersects(b))
        };
        let coincide = |x: &Way, y: &Way| {
            let turn = usize::from(x.direction != y.direction);
            x.verb.zip(y.verb).is_none_or(|(x, y)| x == y)
                && (a.repeat.is_some()
                    || b.repeat.is_some()
                    || (0..2).all(|side| may_be_one(a.ends[side], b.ends[side ^ turn])))
        };
        a.clause == b.clause
            && !(a.is_shortest() || b.is_shortest())
            && a.ways.iter().any(|x| b.ways.iter().any(|y| coincide(x, y)))
    }

    /// Moves each filter such as `n:Label` into its node, where it can be the start.
    fn absorb_labels(&mut self) {
        for filter in std::mem::take(&mut self.filters) {
            let node = filter.args.first().and_then(Expr::as_slot);
            match (&filter.kind, node.and_then(|slot| self.node_in(slot))) {
                (Kind::Is(set, _), Some(node)) => self.nodes[node].restrict(set.0.clone()),
                _ => self.filters.push(filter),
            }
        }
    }

    fn starts(&self, graph: &dyn Graph, node: usize) -> Vec<Start<'g>> {
        let own = &self.nodes[node];
        let start = |source, needs, visits: usize| Start {
            source,
            needs,
            visits: visits as f64,
            filters: Vec::new(),
        };
        let size = own.allowed.as_deref().unwrap_or(graph.nodes()).len();
        let mut starts = vec![start(Source::Labels, Vec::new(), size)];
        if !own.bound {
            starts.extend(seeks(graph, &self.filters, own.slot));
            let at_node =
                (self.rels.iter()).filter(|r| r.repeat.is_none() && r.ends.contains(&node));
            let known = at_node.filter_map(|rel| rel.same_as);
            starts.extend(known.map(|rel| start(Source::Ends(rel), vec![rel], 2)));
        }
        starts
    }

    /// The steps that match it, and whether they give rows in the order that `top` asks for.
    pub fn plan(
        mut self,
        graph: &dyn Graph,
        text: &str,
        top: Option<Top>,
    ) -> (Vec<Step<'g>>, bool) {
        self.absorb_labels();
        let nodes = 0..self.nodes.len();
        let mut starts: Vec<_> = nodes.map(|node| self.starts(graph, node)).collect();
        let ordered = top.and_then(|top| {
            let node = self.node_in(top.slot).filter(|&n| !self.nodes[n].bound)?;
            let indexed = graph.estimate(&Lookup::all(top.key))?;
            let visits = (indexed as f64).max(starts[node][0].visits);
            starts[node].push(Start {
                source: Source::Ordered(top.key, top.descending),
                needs: Vec::new(),
                visits,
                filters: Vec::new(),
            });
            Some((top.rows, (node, starts[node].len() - 1)))
        });
        let estimates = Estimates::new(graph, &self, &starts);
        let (mut order, mut is_ordered) = (estimates.best(None), false);
        if let Some((wanted, first)) = ordered {
            // In order, the work stops once enough rows have been found.
            let other = estimates.best(Some(first));
            if other.cost * (wanted as f64 / other.rows).min(1.0) < order.cost {
                (order, is_ordered) = (other, true);
            }
        }
        let mut builder = Builder {
            unbound: self.writes().collect(),
            filters: std::mem::take(&mut self.filters),
            paths: self.paths.clone(),
            placed: Vec::new(),
            steps: Vec::new(),
            pattern: &self,
            text,
        };
        builder.follow(graph, &order, &starts);
        (builder.steps, is_ordered)
    }
}

/// Turns an order of nodes into steps, and puts each filter as early as it can go.
struct Builder<'p, 'g> {
    pattern: &'p Pattern<'g>,
    text: &'p str,
    unbound: Vec<Slot>,
    filters: Vec<Expr<'g>>,
    paths: Vec<(Slot, Expr<'g>)>,
    placed: Vec<usize>,
    steps: Vec<Step<'g>>,
}

impl<'g> Builder<'_, 'g> {
    fn follow(&mut self, graph: &dyn Graph, order: &Order, starts: &[Vec<Start<'g>>]) {
        let pattern = self.pattern;
        for (at, node) in pattern.nodes.iter().enumerate().filter(|n| n.1.bound) {
            // Following a relationship from it would also find that it is null, or not a node.
            if node.allowed.is_some() || !pattern.rels.iter().any(|r| r.ends.contains(&at)) {
                let all = || Rc::new(graph.nodes().clone());
                let is = Kind::Is(Shared(node.allowed.clone().unwrap_or_else(all)), Vec::new());
                let span = node.offset..node.offset;
                let test = Expr::new(is, vec![Expr::slot(node.slot, span.clone())], span);
                self.push(Op::Filter(test), format!("({})", node.text));
            }
        }
        self.close_cycles();
        for step in &order.moves {
            let node = &pattern.nodes[step.node];
            match step.via {
                Via::Rel(rel) => self.traverse(rel, step.node),
                Via::Start(start) => {
                    let source = &starts[step.node][start].source;
                    let detail = match source {
                        Source::Seek(seek) => {
                            format!("({}) by {}", node.text, graph.key_name(seek.key))
                        }
                        Source::Ordered(key, _) => {
                            format!("({}) by {}", node.text, graph.key_name(*key))
                        }
                        _ => format!("({})", node.text),
                    };
                    self.push(
                        Op::Scan(node.slot, source.clone(), node.allowed.clone()),
                        detail,
                    );
                }
            }
            self.close_cycles();
            self.steps.last_mut().expect("just added").estimate = Some(step.rows);
        }
        for filter in std::mem::take(&mut self.filters) {
            self.filter(filter);
        }
    }

    fn push(&mut self, op: Op<'g>, detail: String) {
        let written = op.writes();
        self.unbound.retain(|slot| !written.contains(slot));
        self.steps.push(Step::new(op, detail));
    }

    fn filter(&mut self, filter: Expr<'g>) {
        let detail = self.text[filter.span.clone()].into();
        self.push(Op::Filter(filter), detail);
    }

    fn is_ready(&self, expr: &Expr) -> bool {
        !expr.reads().iter().any(|slot| self.unbound.contains(slot)) && !expr.is_random()
    }

    fn place_filters(&mut self) {
        while let Some(at) = self.paths.iter().position(|path| self.is_ready(&path.1)) {
            let (slot, path) = self.paths.remove(at);
            let detail = self.text[path.span.clone()].into();
            self.push(Op::Set(slot, path), detail);
        }
        let filters = std::mem::take(&mut self.filters).into_iter();
        let (mut ready, waiting): (Vec<_>, _) = filters.partition(|f| self.is_ready(f));
        self.filters = waiting;
        ready.sort_by_key(|filter| {
            let mut subqueries = 0;
            filter.walk(&mut |e| subqueries += usize::from(matches!(e.kind, Kind::Subquery(..))));
            subqueries
        });
        ready.into_iter().for_each(|filter| self.filter(filter));
    }

    fn is_bound(&self, node: usize) -> bool {
        !self.unbound.contains(&self.pattern.nodes[node].slot)
    }

    fn unplaced(&self, mut test: impl FnMut(&PatternRel) -> bool) -> Option<usize> {
        let rels = &self.pattern.rels;
        (0..rels.len()).find(|at| !self.placed.contains(at) && test(&rels[*at]))
    }

    /// Adds the filters that are ready, and the relationships whose ends are both bound.
    fn close_cycles(&mut self) {
        self.place_filters();
        while let Some(rel) = self.unplaced(|rel| rel.ends.iter().all(|&end| self.is_bound(end))) {
            // From the node that changes less often, whose list stays in the cache.
            let written = |end: usize| {
                let slot = self.pattern.nodes[end].slot;
                self.steps
                    .iter()
                    .position(|s| s.op.writes().contains(&slot))
            };
            let ends = self.pattern.rels[rel].ends;
            self.traverse(rel, ends[usize::from(written(ends[0]) <= written(ends[1]))]);
            self.place_filters();
        }
    }

    /// The leg that follows a relationship to the node `to`, and how EXPLAIN shows it.
    fn leg(&mut self, at: usize, to: usize) -> (Leg, String) {
        let (pattern, rel) = (self.pattern, &self.pattern.rels[at]);
        let side = usize::from(rel.ends[1] != to);
        let earlier = self.placed.iter().map(|&other| &pattern.rels[other]);
        let unlike = earlier.filter(|other| pattern.may_coincide(rel, other));
        let from = &pattern.nodes[rel.ends[side]];
        let leg = Leg {
            from: from.slot,
            ways: rel.ways_from(side),
            rel: rel.slot,
            unlike: unlike.map(|other| other.slot).collect(),
        };
        self.placed.push(at);
        let only = |direction| leg.ways.iter().all(|way| way.direction == direction);
        let (tail, head) = match (only(Direction::Out), only(Direction::In)) {
            (true, false) => ("", ">"),
            (false, true) => ("<", ""),
            _ => ("", ""),
        };
        let (from, between, to) = (&from.text, &rel.text, &pattern.nodes[to].text);
        (leg, format!("({from}){tail}-[{between}]-{head}({to})"))
    }

    /// Takes the filters such as `a <> b` that the step which binds `slot` can test by itself.
    fn take_inequalities(&mut self, slot: Slot) -> Vec<Slot> {
        let mut others = Vec::new();
        for filter in std::mem::take(&mut self.filters) {
            let slots: Vec<Slot> = filter.args.iter().filter_map(Expr::as_slot).collect();
            let other = match (&filter.kind, &slots[..]) {
                (Kind::Compare(Comparison::NotEqual), &[a, b]) if a == slot => Some(b),
                (Kind::Compare(Comparison::NotEqual), &[a, b]) if b == slot => Some(a),
                _ => None,
            };
            let is_known = |slot: &Slot| {
                self.pattern
                    .node_in(*slot)
                    .is_some_and(|n| self.is_bound(n))
            };
            match other.filter(is_known) {
                Some(other) => others.push(other),
                None => self.filters.push(filter),
            }
        }
        others
    }

    fn traverse(&mut self, at: usize, to: usize) {
        let (rel, node, bound) = (
            &self.pattern.rels[at],
            &self.pattern.nodes[to],
            self.is_bound(to),
        );
        let (leg, mut detail) = self.leg(at, to);
        let target = Target {
            slot: node.slot,
            bound,
            allowed: node.allowed.clone().filter(|_| !bound),
            unlike: if bound {
                Vec::new()
            } else {
                self.take_inequalities(node.slot)
            },
        };
        if let Some(repeat) = rel.repeat.clone() {
            let backward = rel.ends[1] != to;
            return self.push(
                Op::Walk(Walk {
                    leg,
                    target,
                    repeat,
                    backward,
                    lists: true,
                }),
                detail,
            );
        }
        let closes = |other: &PatternRel| {
            let joins = |side: usize| other.ends[1 - side] == to && self.is_bound(other.ends[side]);
            !bound && other.repeat.is_none() && (joins(0) || joins(1))
        };
        let meet = self.unplaced(closes).map(|other| {
            let (meet, text) = self.leg(other, to);
            detail = format!("{detail}, {text}");
            meet
        });
        self.push(Op::Expand(Expand { leg, meet, target }), detail);
    }
}
