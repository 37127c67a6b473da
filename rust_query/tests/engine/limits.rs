//! Statements that would take all the memory, time or stack are stopped with the limit's name.

use std::cell::Cell;
use std::time::Duration;

use notelith_query::{Error, ErrorKind, Limits, Options, Value};

use crate::fixtures::{ask, graph, library, run, run_with};

fn within(limits: Limits, text: &str) -> ErrorKind {
    let graph = graph(
        "UNWIND range(1, 12) AS i CREATE (n {i: i}) WITH collect(n) AS ns UNWIND ns AS a UNWIND ns AS b CREATE (a)-[:r]->(b)",
    );
    let options = Options {
        limits,
        ..Options::default()
    };
    run_with(&graph, text, &options).expect_err(text).kind()
}

#[test]
fn memory_is_capped() {
    let product = "MATCH (a), (b), (c), (d), (e), (f), (g), (h)";
    let limits = Limits {
        memory_bytes: 1 << 20,
        ..Limits::default()
    };
    for text in [
        &format!("{product} RETURN * ORDER BY a.i"),
        &format!("{product} RETURN collect(h)"),
        &format!("{product} WITH DISTINCT * RETURN count(*)"),
        &format!("{product} RETURN a, b, c, d, e, f, g, h, count(*)"),
        "RETURN range(1, 9223372036854775807)",
        "RETURN reduce(s = 'x', i IN range(1, 99) | s + s)",
        "RETURN reduce(s = [1], i IN range(1, 60) | [s, s])",
        "RETURN reduce(s = 'xxxx', i IN range(1, 9) | replace(s, 'x', s))",
        "RETURN [i IN range(1, 999) | range(1, 999)]",
        "MATCH (a) RETURN [p = (a)-[*]->() | p]",
    ] {
        assert_eq!(
            within(limits, text),
            ErrorKind::Limit("query_memory_bytes"),
            "{text}"
        );
    }
}

#[test]
fn memory_that_is_freed_is_given_back() {
    let limits = Limits {
        memory_bytes: 1 << 20,
        ..Limits::default()
    };
    let text = "UNWIND range(1, 999) AS i RETURN sum(size(range(i, i + 9999)))";
    let rows = run_with(
        &library(),
        text,
        &Options {
            limits,
            ..Options::default()
        },
    )
    .unwrap()
    .1;
    assert_eq!(rows, [[Value::Int(9_990_000)]]);
}

#[test]
fn time_is_capped() {
    let limits = Limits {
        time: Duration::ZERO,
        ..Limits::default()
    };
    for text in [
        "MATCH ()-[*]->() RETURN count(*)",
        "UNWIND range(1, 9223372036854775807) AS i WITH i WHERE i < 0 RETURN i",
        "CALL graph.pageRank({iterations: 1000000, tolerance: 0})",
    ] {
        assert_eq!(
            within(limits, text),
            ErrorKind::Limit("query_seconds"),
            "{text}"
        );
    }
}

#[test]
fn the_host_can_interrupt() {
    let calls = Cell::new(0);
    let interrupt = || match calls.replace(calls.get() + 1) {
        3 => Err(Error::new(ErrorKind::Interrupted, "stopped")),
        _ => Ok(()),
    };
    let (graph, options) = (
        library(),
        Options {
            interrupt: &interrupt,
            ..Options::default()
        },
    );
    let error = run_with(
        &graph,
        "UNWIND range(1, 999999999999) AS i RETURN sum(i % 2)",
        &options,
    );
    assert_eq!(
        (error.unwrap_err().kind(), calls.get()),
        (ErrorKind::Interrupted, 4)
    );
}

#[test]
fn rows_beyond_the_limit_are_left_out_and_that_is_said() {
    let graph = library();
    for (rows, truncated) in [(5, true), (6, false)] {
        let options = Options {
            limits: Limits {
                rows,
                ..Limits::default()
            },
            ..Options::default()
        };
        let (outcome, found) = run_with(&graph, "MATCH (n) RETURN n", &options).unwrap();
        assert_eq!((found.len() as u64, outcome.truncated), (rows, truncated));
    }
}

#[test]
fn no_shape_of_statement_overflows_the_stack() {
    let repeated =
        |start: &str, part: &str, count, end: &str| format!("{start}{}{end}", part.repeat(count));
    for (text, limit) in [
        (repeated("RETURN ", "(", 20_000, "1"), "query_nesting"),
        (repeated("RETURN 1", "+1", 30_000, ""), "query_nesting"),
        (repeated("RETURN ", "NOT ", 15_000, "true"), "query_nesting"),
        (
            repeated("WITH {} AS a RETURN a", ".a", 30_000, ""),
            "query_nesting",
        ),
        (
            repeated("RETURN 1", " UNION RETURN 1", 4000, ""),
            "query_clauses",
        ),
        (
            repeated("MATCH ()", "--()", 9000, " RETURN 1"),
            "query_pattern_size",
        ),
        (repeated("RETURN '", "x", 70_000, "'"), "query_bytes"),
        (
            "RETURN reduce(s = [], i IN range(1, 99999) | [s])".into(),
            "query_nesting",
        ),
    ] {
        assert_eq!(
            run(&library(), &text).unwrap_err().kind(),
            ErrorKind::Limit(limit),
            "{}",
            &text[..30]
        );
    }
    let filters = repeated(
        "MATCH (n:book) WHERE true",
        " AND n=n",
        4000,
        " RETURN count(*)",
    );
    assert_eq!(ask(&library(), &filters), "3");
    let labels = repeated("MATCH (n:", "!", 9001, "book) RETURN count(*)");
    assert!(run(&library(), &labels).map_or(true, |table| table.1 == [[Value::Int(3)]]));
}
