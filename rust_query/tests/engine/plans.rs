//! What the planner chooses, as EXPLAIN and PROFILE show it.

use notelith_query::MemoryGraph;

use crate::fixtures::{ask, graph, run};

/// 300 tasks, each with one of 10 owners.
fn tasks() -> MemoryGraph {
    graph(
        "UNWIND range(0, 9) AS p CREATE (o:person {name: 'p' + p}) WITH o, p
         UNWIND range(0, 29) AS t CREATE (:task {n: p * 30 + t, open: t > 0})-[:owner]->(o)",
    )
}

#[test]
fn each_shape_gets_its_plan() {
    let graph = tasks();
    for (text, operators) in [
        (
            "MATCH (t:task {open: true, n: 7}) RETURN t",
            "SeekIndex Filter Filter",
        ),
        (
            "MATCH (t:task)-->(p {name: 'p1'}) RETURN t",
            "SeekIndex Filter Expand",
        ),
        (
            "MATCH (t:task) RETURN t ORDER BY t.n DESC LIMIT 3",
            "ScanIndexInOrder Top Limit",
        ),
        ("MATCH (t:task) RETURN count(t)", "Count ScanLabel Group"),
        (
            "MATCH (p:person)<--(t) RETURN p, count(*)",
            "ScanLabel Count Expand Group",
        ),
        (
            "MATCH (a)-->(b)-->(c), (a)-->(c) RETURN a, b, c",
            "ScanAll Expand Intersect",
        ),
        (
            "MATCH (p:person) WHERE NOT (p)<--() RETURN p",
            "ScanLabel Filter Exists Expand",
        ),
        (
            "MATCH ({n: 1})-[*]-(x) RETURN DISTINCT x",
            "SeekIndex Filter Reach Distinct",
        ),
    ] {
        let (outcome, rows) = run(&graph, &format!("EXPLAIN {text}")).unwrap();
        let found = Vec::from_iter(outcome.plan.iter().map(|line| line.operator));
        assert_eq!((&*found.join(" "), rows.len()), (operators, 0), "{text}");
    }
}

#[test]
fn only_the_rows_that_are_needed_are_read() {
    let graph = tasks();
    for (text, read) in [
        (
            "MATCH (t:task) WHERE t.open = true AND t.n >= 10 AND t.n < 15 RETURN t",
            5,
        ),
        ("MATCH (t:task) WHERE t.n IN [1, 2, 2, 999] RETURN t", 2),
        ("MATCH (t:task) RETURN t LIMIT 4", 4),
        ("MATCH (t:task) RETURN t ORDER BY t.n SKIP 1 LIMIT 3", 4),
    ] {
        assert_eq!(
            run(&graph, &format!("PROFILE {text}")).unwrap().0.plan[0].rows,
            read,
            "{text}"
        );
    }
}

#[test]
fn a_product_is_counted_without_its_rows() {
    let count = ask(
        &tasks(),
        "MATCH (a:task), (b:task), (c:task), (d:task), (e:task), (f:task) RETURN count(*)",
    );
    assert_eq!(count, 300u64.pow(6).to_string());
}
