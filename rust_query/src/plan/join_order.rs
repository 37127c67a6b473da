//! Chooses the order in which a pattern's nodes are bound, by estimated cost.
//!
//! The search adds one node at a time and keeps the cheapest order for each set of nodes. For a
//! small pattern that is exhaustive. For a large one it keeps only the best few sets.

use crate::graph::Graph;
use crate::node_set::NodeSet;
use crate::plan::expr::Slot;
use crate::plan::pattern::{Pattern, PatternRel};
use crate::plan::starts::Start;
use crate::plan::step::{Paths, Source};
use crate::run::expand::hops_by;

/// The sets of nodes that are kept, divided by the pattern's size.
const BEAM: usize = 512;
/// The nodes whose relationships are counted to estimate those of their label.
const SAMPLE: usize = 48;
/// A pattern with a start this small is not worth sampling for.
const FEW: f64 = 32.0;
/// The cost of finding a node's list or a place in an index, where reading one entry costs 1.
const PROBE: f64 = 6.0;
/// The cost of passing a row on.
const ROW: f64 = 3.0;

/// How a node is bound.
#[derive(Clone, Copy)]
pub enum Via {
    /// By this one of its starts.
    Start(usize),
    /// Along this relationship of the pattern.
    Rel(usize),
}

/// One node of an order, with the estimated rows once it is bound.
#[derive(Clone, Copy)]
pub struct Move {
    pub node: usize,
    pub via: Via,
    pub rows: f64,
}

/// An order of some of the nodes.
#[derive(Clone)]
pub struct Order {
    bound: u64,
    pub moves: Vec<Move>,
    pub rows: f64,
    pub cost: f64,
}

/// What is known of one relationship of a pattern.
struct RelStatistics {
    /// The chance that it joins two nodes with the right labels.
    density: f64,
    /// The entries read in following it from its left node, and from its right.
    reads: [f64; 2],
}

/// The estimates for one pattern.
pub struct Estimates<'p, 'g> {
    pattern: &'p Pattern<'g>,
    starts: &'p [Vec<Start<'g>>],
    /// For each node, how many have its labels and pass its own filters.
    sizes: Vec<f64>,
    rels: Vec<RelStatistics>,
}

fn allowed<'s>(graph: &'s dyn Graph, pattern: &'s Pattern, node: usize) -> &'s NodeSet {
    let allowed = pattern.nodes[node].allowed.as_deref();
    allowed.unwrap_or(graph.nodes())
}

/// The mean entries of a sample of `near` for a relationship, and how many of them are in `far`.
fn sampled(
    graph: &dyn Graph,
    rel: &PatternRel,
    side: usize,
    [near, far]: [&NodeSet; 2],
) -> [f64; 2] {
    let (sample, ways, mut sums) = (near.sample(SAMPLE), rel.ways_from(side), [0.0; 2]);
    for (node, way) in sample
        .iter()
        .flat_map(|n| ways.iter().map(move |w| (*n, w)))
    {
        let hops = hops_by(graph, node, way);
        let some = hops.iter().step_by(hops.len().div_ceil(SAMPLE).max(1));
        let (seen, kept) = (some.len(), some.filter(|h| far.contains(h.node)).count());
        sums[0] += hops.len() as f64;
        sums[1] += (hops.len() * kept) as f64 / seen.max(1) as f64;
    }
    sums.map(|sum| sum / sample.len().max(1) as f64)
}

fn statistics(
    graph: &dyn Graph,
    pattern: &Pattern,
    rel: &PatternRel,
    sample: bool,
) -> RelStatistics {
    let sets = rel.ends.map(|node| allowed(graph, pattern, node));
    let sizes = sets.map(|set| set.len().max(1) as f64);
    let counts = rel
        .ways
        .iter()
        .map(|way| graph.relationship_count(way.verb));
    let (total, nodes) = (
        counts.sum::<usize>() as f64,
        graph.nodes().len().max(1) as f64,
    );
    if let Some(repeat) = &rel.repeat {
        let fan = (total / nodes).max(1.2);
        let paths: f64 = (1..=repeat.most.min(6)).map(|n| fan.powi(n as i32)).sum();
        let shortest = matches!(repeat.paths, Paths::Shortest | Paths::AllShortest);
        let reads = if shortest { paths.min(nodes) } else { paths } * PROBE;
        return RelStatistics {
            density: (paths / nodes).min(if shortest { 1.0 } else { f64::MAX }),
            reads: [reads; 2],
        };
    }
    let (mut reads, mut edges) = (sizes.map(|size| total / size), total);
    if sample {
        let left = sampled(graph, rel, 0, sets);
        let right = sampled(graph, rel, 1, [sets[1], sets[0]]);
        edges = (left[1] * sizes[0])
            .max(right[1] * sizes[1])
            .clamp(total / 1e3, total);
        reads = [
            left[0].max(edges / sizes[0]),
            right[0].max(edges / sizes[1]),
        ];
    }
    let density = edges / (sizes[0] * sizes[1]);
    RelStatistics { density, reads }
}

impl<'p, 'g> Estimates<'p, 'g> {
    /// Gathers statistics. Each node's first start is the scan of its labels.
    pub fn new(graph: &dyn Graph, pattern: &'p Pattern<'g>, starts: &'p [Vec<Start<'g>>]) -> Self {
        let reads: Vec<Vec<Slot>> = pattern.filters.iter().map(|f| f.reads()).collect();
        let size = |(node, starts): (usize, &Vec<Start>)| {
            let whole = starts[0].visits.max(1.0);
            let fixed = || starts[1..].iter().filter(|start| start.needs.is_empty());
            let shares = fixed().map(|start| (start.visits / whole).min(1.0));
            let is_own = |read: &&Vec<Slot>| read.iter().all(|s| *s == pattern.nodes[node].slot);
            let indexed: usize = fixed().map(|start| start.filters.len()).sum();
            let others = reads.iter().filter(is_own).count().saturating_sub(indexed);
            (whole * shares.product::<f64>() * 0.5f64.powi(others.min(4) as i32)).max(0.5)
        };
        let sizes: Vec<f64> = starts.iter().enumerate().map(size).collect();
        let sample = sizes.iter().all(|size| *size > FEW) && pattern.nodes.iter().all(|n| !n.bound)
            || pattern.rels.len() > 3;
        let rels = pattern.rels.iter();
        Self {
            rels: rels
                .map(|r| statistics(graph, pattern, r, sample))
                .collect(),
            pattern,
            starts,
            sizes,
        }
    }

    fn is_ready(&self, start: &Start, bound: u64) -> bool {
        let waits = |slot: &Slot| match self.pattern.node_in(*slot) {
            Some(node) => bound >> node & 1 == 0,
            None => self.pattern.writes().any(|own| own == *slot),
        };
        !start.needs.iter().any(waits)
    }

    /// `order`, and then `node` by the cheapest way, or by the start `forced`.
    fn extended(&self, order: &Order, node: usize, forced: Option<usize>) -> Order {
        let starts = &self.starts[node];
        let ready = (starts.iter().enumerate()).filter(|(at, start)| match forced {
            Some(only) => *at == only,
            None => {
                self.is_ready(start, order.bound) && !matches!(start.source, Source::Ordered(..))
            }
        });
        let mut fan = self.sizes[node];
        let mut ways = Vec::new();
        for (at, start) in ready {
            ways.push((start.visits + PROBE * ROW, Via::Start(at)));
            if !start.needs.is_empty() {
                fan = fan.min(start.visits);
            }
        }
        let (found, scans) = (fan, ways.len());
        let mut checks = 0.0;
        for (at, (rel, own)) in self.pattern.rels.iter().zip(&self.rels).enumerate() {
            let joins = |side: &usize| {
                rel.ends[1 - side] == node && order.bound >> rel.ends[*side] & 1 == 1
            };
            if let Some(side) = (0..2).find(joins) {
                fan *= own.density;
                ways.push((own.reads[side] + PROBE, Via::Rel(at)));
                checks += match rel.repeat.as_ref().map(|repeat| repeat.paths) {
                    None => PROBE,
                    Some(Paths::Trails) => own.reads[side],
                    Some(_) => own.reads[side].sqrt(),
                };
            }
        }
        // A node that is found by itself must then be checked against each relationship.
        ways[..scans].iter_mut().for_each(|w| w.0 += found * checks);
        let cheapest = ways.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        let (work, via) = cheapest.expect("a node can always be scanned");
        let rows = (order.rows * fan).clamp(1e-3, 1e100);
        let mut moves = order.moves.clone();
        moves.push(Move { node, via, rows });
        Order {
            bound: order.bound | 1 << node,
            cost: order.cost + order.rows * work + rows * ROW,
            moves,
            rows,
        }
    }

    /// The cheapest order found. With `first`, it begins with that node and start.
    pub fn best(&self, first: Option<(usize, usize)>) -> Order {
        let nodes = &self.pattern.nodes;
        let known = (0..nodes.len()).filter(|&node| nodes[node].bound);
        let mut orders = vec![Order {
            bound: known.fold(0, |bound, node| bound | 1 << node),
            moves: Vec::new(),
            rows: 1.0,
            cost: 0.0,
        }];
        if let Some((node, start)) = first {
            orders[0] = self.extended(&orders[0], node, Some(start));
        }
        while (orders[0].bound.count_ones() as usize) < nodes.len() {
            let mut longer = Vec::new();
            for order in &orders {
                let free = (0..nodes.len()).filter(|node| order.bound >> node & 1 == 0);
                longer.extend(free.map(|node| self.extended(order, node, None)));
            }
            longer.sort_by(|a, b| a.bound.cmp(&b.bound).then(a.cost.total_cmp(&b.cost)));
            longer.dedup_by_key(|order| order.bound);
            longer.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            longer.truncate(BEAM / nodes.len());
            orders = longer;
        }
        orders.swap_remove(0)
    }
}
