//! Python bindings for facts and relations in valid time.

use notelith_graph as graph;
use notelith_graph::{Id, Question, Standpoint};
use prost::Message;
use pyo3::prelude::*;

use crate::drafts::Rules;
use crate::errors::raise;
use crate::graph::Graph;

/// A pack's vocabulary for facts.
#[pyclass(frozen, module = "notelith._native")]
pub struct FactRules(pub graph::Ontology);

#[pymethods]
impl FactRules {
    #[new]
    fn new(
        slots: Vec<(String, bool)>,
        relations: Vec<String>,
        twins: Vec<(String, String)>,
        companion_type: String,
        typed_profile: String,
        kinds: (String, String, String),
    ) -> Self {
        let (fact_kind, relation_kind, support_kind) = kinds;
        Self(graph::Ontology {
            slots,
            relations,
            twins,
            companion_type,
            typed_profile,
            fact_kind,
            relation_kind,
            support_kind,
        })
    }
}

/// A source's rules and ontology, and the valid time.
pub type Memory<'py> = (Bound<'py, Rules>, Bound<'py, FactRules>, i64);

/// The kernel's form of `memory`, as known at a revision or now.
pub fn standpoint<'a>(memory: &'a Memory, known_at: Option<u64>) -> Standpoint<'a> {
    Standpoint {
        rules: &memory.0.get().0,
        ontology: &memory.1.get().0,
        valid_at: memory.2,
        known_at,
    }
}

/// The serialised `Fact`s about a subject.
#[pyfunction]
pub fn facts(
    graph: &Graph,
    memory: Memory,
    known_at: Option<u64>,
    asked: (Vec<Id>, String, String, bool),
) -> PyResult<Vec<Vec<u8>>> {
    let (subjects, predicate, lane, all) = asked;
    let question = Question {
        subjects,
        predicate,
        lane,
        all,
    };
    let found = graph::facts(&graph.tables(), standpoint(&memory, known_at), &question);
    let found = found.map_err(raise)?;
    Ok(found.iter().map(Message::encode_to_vec).collect())
}

/// An event, with the turns around it.
#[pyclass(frozen, get_all, module = "notelith._native")]
pub struct Turn {
    time: i64,
    speaker: String,
    profile: String,
    thread: String,
    before: Vec<Id>,
    after: Vec<Id>,
}

/// Each event with up to `reach` turns on each side.
#[pyfunction]
pub fn turns(graph: &Graph, ids: Vec<Id>, reach: usize) -> PyResult<Vec<Option<Turn>>> {
    let tables = graph.tables();
    let convert = |turn: graph::Turn| Turn {
        time: turn.time,
        speaker: turn.speaker,
        profile: turn.profile,
        thread: turn.thread,
        before: turn.before,
        after: turn.after,
    };
    let each = ids.into_iter().map(|id| graph::turn(&tables, id, reach));
    each.map(|turn| Ok(turn.map_err(raise)?.map(convert)))
        .collect()
}

/// The events of a lane, profile and thread.
#[pyfunction]
pub fn events(
    graph: &Graph,
    source: &str,
    lane: &str,
    profile: &str,
    thread: &str,
) -> PyResult<Vec<Id>> {
    graph::events(&graph.tables(), source, [lane, profile, thread]).map_err(raise)
}

/// Wraps a Python function that gives a source's entity kinds.
pub fn kinds_of(function: Py<PyAny>) -> notelith_graph::KindsOf {
    Box::new(move |source| {
        let found: Option<(String, String, String, Vec<String>)> =
            Python::attach(|py| function.bind(py).call1((source,))?.extract())
                .map_err(|error: PyErr| notelith_graph::Error::Tables(Box::new(error)))?;
        let kinds = |(folder, verb, unknown, ranked)| notelith_graph::EntityKinds {
            folder,
            verb,
            unknown,
            ranked,
        };
        Ok(found.map(kinds))
    })
}
