//! The standard procedures, on small graphs and on Graphalytics' validation graphs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use notelith_query::{MemoryGraph, Value};

use crate::fixtures::{ask, graph, library, public_data, run};

/// Two triangles with a bridge from one to the other, and a node by itself.
fn barbell() -> MemoryGraph {
    graph(
        "CREATE (a {n: 'a'})-[:r]->({n: 'b'})-[:r]->({n: 'c'})-[:r]->(a),
           (d {n: 'd'})-[:r]->({n: 'e'})-[:r]->({n: 'f'})-[:r]->(d), (a)-[:bridge]->(d), ({n: 'g'})",
    )
}

#[test]
fn groups_follow_the_shape() {
    let groups = |call: &str, column| {
        let tail = "AS own WITH own, collect(node.n) AS all RETURN join(all, '') ORDER BY own";
        ask(
            &barbell(),
            &format!("CALL graph.{call} YIELD node, {column} {tail}"),
        )
    };
    assert_eq!(groups("components()", "component"), "'abcdef'; 'g'");
    assert_eq!(
        groups("components({types: 'r'})", "component"),
        "'abc'; 'def'; 'g'"
    );
    assert_eq!(
        groups("strongComponents()", "component"),
        "'abc'; 'def'; 'g'"
    );
    assert_eq!(
        groups("strongComponents({undirected: true})", "component"),
        "'abcdef'; 'g'"
    );
    assert_eq!(groups("communities()", "community"), "'abc'; 'def'; 'g'");
}

#[test]
fn page_rank_sums_to_one_within_the_labels_asked() {
    let call =
        "CALL graph.pageRank({labels: 'person'}) YIELD node, score WITH * ORDER BY score DESC";
    let found = ask(
        &library(),
        &format!("{call} RETURN collect(node.title), round(sum(score), 6)"),
    );
    assert_eq!(found, "['Cy', 'Bo', 'Ana'] | 1.0");
    assert_eq!(ask(&MemoryGraph::default(), "CALL graph.pageRank()"), "");
}

#[test]
fn graphalytics_gives_the_published_results() {
    let Some(root) = public_data("graphalytics") else {
        return;
    };
    let rank = |rounds| format!("pageRank({{iterations: {rounds}, tolerance: 0}})");
    let labels = |rounds| format!("labelPropagation({{iterations: {rounds}}})");
    let mut cases = Vec::new();
    for (kind, short, rounds) in [("directed", "dir", 14), ("undirected", "undir", 26)] {
        for (name, own, example) in [
            ("pr", rank(rounds), rank(2)),
            ("wcc", "components()".into(), "components()".into()),
            ("cdlp", labels(5), labels(2)),
        ] {
            cases.push((
                format!("{name}/{short}-input"),
                format!("{name}/{short}-output"),
                own,
            ));
            let stem = format!("example/example-{kind}");
            cases.push((
                format!("{stem}-input"),
                format!("{stem}-{}", name.to_uppercase()),
                example,
            ));
        }
    }
    for (input, output, call) in cases {
        let numbers = |name: &str| {
            let line = |line: &str| {
                Vec::from_iter(line.split_whitespace().map(|n| n.parse::<f64>().unwrap()))
            };
            Vec::from_iter(
                fs::read_to_string(root.join(name))
                    .unwrap()
                    .lines()
                    .map(line),
            )
        };
        let (lists, mut graph) = (numbers(&input), MemoryGraph::default());
        let names = BTreeSet::from_iter(lists.iter().flatten().map(|name| *name as i64));
        let nodes = BTreeMap::from_iter(
            names
                .iter()
                .map(|name| (*name, graph.add_node(vec![], vec![]))),
        );
        for list in &lists {
            for to in &list[1..] {
                graph.add_relationship(
                    (nodes[&(list[0] as i64)], "r", nodes[&(*to as i64)]),
                    vec![],
                );
            }
        }
        let (found, wanted) = (
            run(&graph, &format!("CALL graph.{call}")).unwrap().1,
            numbers(&output),
        );
        assert_eq!(found.len(), wanted.len(), "{output}");
        let own = |line: &Vec<f64>| &found[nodes[&(line[0] as i64)] as usize][1];
        for (line, other) in wanted
            .iter()
            .flat_map(|a| wanted.iter().map(move |b| (a, b)))
        {
            match own(line) {
                // The suite's own rules: scores within 0.01%, and groups up to their names.
                Value::Float(score) => assert!((score / line[1] - 1.0).abs() < 1e-4, "{output}"),
                group => assert_eq!(group == own(other), line[1] == other[1], "{output}"),
            }
        }
    }
}
