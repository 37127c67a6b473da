//! Any text is answered or refused: never a panic, a stack overflow, a hang or unbounded memory.

#![no_main]

use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use notelith_query::{Limits, MemoryGraph, Options, Statement, Value};

/// A ring with a loop and a parallel relationship, and properties of unlike types.
fn graph() -> MemoryGraph {
    let mut graph = MemoryGraph::default();
    let list = Value::list(vec![Value::Int(1), Value::text("a")]);
    let values = [
        Value::Int(1),
        Value::Float(2.5),
        Value::text("a"),
        list,
        Value::Null,
    ];
    for (at, value) in values.into_iter().enumerate() {
        graph.add_node(
            vec![["A", "B"][at % 2].into()],
            vec![("name".into(), value)],
        );
    }
    for (from, to) in [(0, 1), (0, 1), (1, 2), (2, 2), (2, 3), (3, 0)] {
        let properties = vec![("num".into(), Value::Int(to.into()))];
        graph.add_relationship((from, ["T", "R"][to as usize % 2], to), properties);
    }
    graph
}

fuzz_target!(|text: &str| {
    let Ok(statement) = Statement::parse(text) else {
        return;
    };
    let limits = Limits {
        rows: 1000,
        memory_bytes: 4 << 20,
        time: Duration::from_millis(50),
    };
    let (graph, options) = (
        graph(),
        Options {
            limits,
            ..Options::default()
        },
    );
    _ = statement.run(&graph, &options, |row, _| {
        row.iter().for_each(|value| drop(value.to_string()));
        Ok(())
    });
});
