//! Seeded random patterns on random graphs, against matching by brute force.
//!
//! The graphs have loops and parallel relationships, where shortcuts in a plan go wrong first.

use std::collections::{BTreeMap, BTreeSet};

use notelith_query::{MemoryGraph, Value};

use crate::fixtures::run;

const NODES: usize = 6;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

/// Each node's label and value, and each relationship's start, verb and end.
struct Model {
    nodes: Vec<(usize, Option<i64>)>,
    rels: Vec<[usize; 3]>,
}

/// A relationship of a pattern. Verb 2 is any.
struct Link {
    ends: [usize; 2],
    verb: usize,
    directed: bool,
    lengths: Option<(usize, usize)>,
}

fn model(random: &mut Random) -> (Model, MemoryGraph) {
    let node = |random: &mut Random| {
        (
            random.below(2),
            Some(random.below(5) as i64).filter(|v| *v > 0),
        )
    };
    let nodes = Vec::from_iter((0..NODES).map(|_| node(random)));
    let rels = Vec::from_iter(
        (0..4 + random.below(7)).map(|_| [NODES, 2, NODES].map(|n| random.below(n))),
    );
    let mut graph = MemoryGraph::default();
    for (label, value) in &nodes {
        graph.add_node(
            vec![format!("L{label}")],
            vec![("v".into(), value.map_or(Value::Null, Value::Int))],
        );
    }
    for &[from, verb, to] in &rels {
        graph.add_relationship((from as u32, &format!("T{verb}"), to as u32), Vec::new());
    }
    (Model { nodes, rels }, graph)
}

/// The number of ways to match `links` with these nodes, part-way along the first at `at`.
fn matches(
    model: &Model,
    nodes: &[usize],
    links: &[Link],
    (at, taken): (Option<usize>, usize),
    used: u32,
) -> i64 {
    let Some((link, rest)) = links.split_first() else {
        return 1;
    };
    let (at, (least, most)) = (
        at.unwrap_or(nodes[link.ends[0]]),
        link.lengths.unwrap_or((1, 1)),
    );
    let ends = taken >= least && at == nodes[link.ends[1]];
    let mut count = if ends {
        matches(model, nodes, rest, (None, 0), used)
    } else {
        0
    };
    for (id, &[from, verb, to]) in model.rels.iter().enumerate() {
        let next = (from == at)
            .then_some(to)
            .or((to == at && !link.directed).then_some(from));
        if next.is_some() && taken < most && used >> id & 1 == 0 && [2, verb].contains(&link.verb) {
            count += matches(model, nodes, links, (next, taken + 1), used | 1 << id);
        }
    }
    count
}

fn numbers(graph: &MemoryGraph, text: &str) -> Vec<Vec<i64>> {
    let rows = run(graph, text)
        .unwrap_or_else(|error| panic!("{text}: {error}"))
        .1;
    Vec::from_iter(
        rows.iter()
            .map(|row| Vec::from_iter(row.iter().map(|v| v.as_int().unwrap_or(9)))),
    )
}

#[test]
fn every_plan_finds_what_brute_force_finds() {
    let mut with_rows = 0;
    for seed in 0..1500 {
        let random = &mut Random(seed);
        let ((model, graph), width) = (model(random), 2 + random.below(3));
        let links = Vec::from_iter((0..1 + random.below(3)).map(|_| Link {
            ends: [width; 2].map(|n| random.below(n)),
            verb: random.below(3),
            directed: random.below(2) == 0,
            lengths: (random.below(4) == 0).then(|| (random.below(3), 1 + random.below(4))),
        }));
        let labels = Vec::from_iter((0..width).map(|_| random.below(6)));
        let (floor, differ, absent) = (
            random.below(8) as i64,
            random.below(3) == 0,
            random.below(4) == 0,
        );
        let node = |(at, label): (usize, &usize)| {
            format!("(n{at}{})", [":L0", ":L1"].get(*label).unwrap_or(&""))
        };
        let parts = labels
            .iter()
            .enumerate()
            .map(node)
            .chain(links.iter().map(|link| {
                let lengths = link
                    .lengths
                    .map_or(String::new(), |(a, b)| format!("*{a}..{b}"));
                let (verb, head) = (
                    [":T0", ":T1", ""][link.verb],
                    ["", ">"][usize::from(link.directed)],
                );
                format!(
                    "(n{})-[{verb}{lengths}]-{head}(n{})",
                    link.ends[0], link.ends[1]
                )
            }));
        let mut text = format!("MATCH {} WHERE true", Vec::from_iter(parts).join(", "));
        text.extend((floor < 4).then(|| format!(" AND n1.v > {floor}")));
        text.extend(differ.then_some(" AND n0 <> n1"));
        text.extend(absent.then_some(" AND NOT (n1)-[:T0]->(n0)"));

        let mut counts = BTreeMap::<usize, i64>::new();
        for code in 0..NODES.pow(width as u32) {
            let own = Vec::from_iter((0..width as u32).map(|at| code / NODES.pow(at) % NODES));
            if own
                .iter()
                .zip(&labels)
                .all(|(node, label)| *label > 1 || model.nodes[*node].0 == *label)
                && (floor >= 4 || model.nodes[own[1]].1 > Some(floor))
                && !(differ && own[0] == own[1])
                && !(absent && model.rels.contains(&[own[1], 0, own[0]]))
            {
                *counts.entry(own[0]).or_default() += matches(&model, &own, &links, (None, 0), 0);
            }
        }
        counts.retain(|_, count| *count > 0);
        with_rows += usize::from(!counts.is_empty());

        let repeated = |value: &dyn Fn(usize) -> i64| {
            Vec::from_iter(
                counts
                    .iter()
                    .flat_map(|(node, count)| vec![vec![value(*node)]; *count as usize]),
            )
        };
        let mut values = repeated(&|node| model.nodes[node].1.unwrap_or(9));
        values.sort_by(|a, b| b.cmp(a));
        values.truncate(3);
        for (tail, wanted) in [
            ("id(n0) AS n ORDER BY n", repeated(&|node| node as i64)),
            ("count(*)", vec![vec![counts.values().sum()]]),
            (
                "id(n0) AS n, count(n1) ORDER BY n",
                counts.iter().map(|c| vec![*c.0 as i64, *c.1]).collect(),
            ),
            (
                "DISTINCT id(n0) AS n ORDER BY n",
                counts.keys().map(|node| vec![*node as i64]).collect(),
            ),
            ("n0.v ORDER BY n0.v DESC, id(n1) LIMIT 3", values),
        ] {
            assert_eq!(
                numbers(&graph, &format!("{text} RETURN {tail}")),
                wanted,
                "{seed}: {text} RETURN {tail}"
            );
        }
    }
    assert!(with_rows > 500, "only {with_rows} patterns matched");
}

#[test]
fn reach_and_shortest_paths_agree_with_every_trail() {
    for seed in 0..300 {
        let random = &mut Random(seed);
        let (graph, most) = (model(random).1, 1 + random.below(5));
        let rel = format!(
            "-[{}*..{most}]-{}",
            ["", ":T0"][random.below(2)],
            ["", ">"][random.below(2)]
        );
        let set = |text: &str| BTreeSet::from_iter(numbers(&graph, text));
        for start in ["", "MATCH (a), (b) WITH a, b SKIP 0 "] {
            let trails = format!("{start}MATCH p = (a){rel}(b)");
            let ends = "id(a), id(b)";
            assert_eq!(
                set(&format!("{trails} RETURN DISTINCT {ends}")),
                set(&format!("{trails} RETURN {ends}")),
                "{seed}"
            );
            let least = format!(
                "{trails} WHERE a <> b WITH a, b, min(length(p)) AS n, collect(length(p)) AS lengths"
            );
            for (function, count) in [
                ("shortestPath", "1"),
                ("allShortestPaths", "size([m IN lengths WHERE m = n])"),
            ] {
                let found = format!(
                    "{start}MATCH p = {function}((a){rel}(b)) WHERE last(nodes(p)) = b RETURN {ends}, length(p), count(*)"
                );
                assert_eq!(
                    set(&found),
                    set(&format!("{least} RETURN {ends}, n, {count}")),
                    "{seed}: {found}"
                );
            }
        }
    }
}
