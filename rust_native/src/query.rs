//! Python bindings for statements, and for the packed graph that they run on.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use notelith_graph::proto::{NoteFilter, QueryNotesResponse, RunQueryRequest, TraverseResponse};
use notelith_graph::{Id, SourceRules};
use notelith_query as engine;
use notelith_query::{Error, ErrorKind, Limits, Options};
use notelith_query_graph as packed;
use notelith_query_graph::filters::{self, ChosenFields};
use notelith_query_graph::id_in;
use notelith_query_graph::procedures::{self, Found, Inquiry};
use notelith_query_graph::{Declared, FieldType, NoteGraph, PackNames, Reader, Schemas, messages};
use prost::Message;
use pyo3::prelude::*;

use crate::drafts::Rules;
use crate::errors::{notelith_error, raise};
use crate::graph::Graph;
use crate::lists::{NoteIds, decoded};
use crate::memory::FactRules;

/// How often a running statement takes the interpreter's lock, to see whether it must stop.
const CHECK_EVERY: Duration = Duration::from_millis(20);

/// Schemas by name, each with its fields: a name, a `FieldKind`, and whether it is an array.
type Declarations = HashMap<String, Vec<(String, String, bool)>>;
type Names = HashMap<String, Vec<String>>;

fn refusal(error: Error) -> PyErr {
    let place = error
        .place()
        .map(|at| [("line", at.line), ("column", at.column)]);
    let place = place
        .into_iter()
        .flatten()
        .map(|(key, at)| (key, at.to_string()));
    let mut metadata = Vec::from_iter(place);
    let reason = match error.kind() {
        ErrorKind::Limit(name) => {
            metadata.push(("limit", name.into()));
            "LIMIT_EXCEEDED"
        }
        _ => "INVALID_ARGUMENT",
    };
    notelith_error(reason, error.to_string(), metadata)
}

/// The present, as exactly as notes have their times, and as every SDK's own type can hold it.
fn now_in_milliseconds() -> engine::Timestamp {
    let now = engine::Timestamp::now();
    engine::Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
}

/// The serialised `QueryValue` that a field with this text has, where no schema declares its type.
#[pyfunction]
pub fn typed_text(text: &str) -> Vec<u8> {
    messages::typed_text(text, Default::default()).encode_to_vec()
}

/// A parsed statement.
#[pyclass(frozen, module = "notelith._native")]
pub struct Statement(engine::Statement);

#[pymethods]
impl Statement {
    #[new]
    fn new(py: Python, text: &str) -> PyResult<Self> {
        py.detach(|| engine::Statement::parse(text))
            .map(Self)
            .map_err(refusal)
    }
}

/// A source, with all that its pack and schemas decide about queries.
#[pyclass(frozen, module = "notelith._native")]
pub struct QuerySource {
    rules: Py<Rules>,
    facts: Option<Py<FactRules>>,
    schemas: Schemas,
    /// For each `TypeMatch`.
    names: Vec<PackNames>,
}

fn schemas(declarations: Declarations) -> impl Iterator<Item = (String, packed::Schema)> {
    let field = |(name, kind, many): (String, String, bool)| {
        let field_type = match &*kind {
            "string" | "enum" => FieldType::Text,
            "integer" => FieldType::Integer,
            "number" => FieldType::Number,
            "boolean" => FieldType::Boolean,
            _ => FieldType::ByText,
        };
        (name, Declared { field_type, many })
    };
    let schema =
        move |(name, fields): (String, Vec<_>)| (name, fields.into_iter().map(field).collect());
    declarations.into_iter().map(schema)
}

#[pymethods]
impl QuerySource {
    #[new]
    fn new(
        rules: Py<Rules>,
        facts: Option<Py<FactRules>>,
        by_type: Declarations,
        by_name: Declarations,
        closures: Vec<Names>,
        inverses: Names,
    ) -> Self {
        let names = |closures: Names| PackNames {
            source: rules.get().0.source.clone(),
            closures: closures.into_iter().collect(),
            inverses: inverses.clone().into_iter().collect(),
        };
        Self {
            names: closures.into_iter().map(names).collect(),
            schemas: Schemas {
                by_type: schemas(by_type).collect(),
                by_name: schemas(by_name).collect(),
            },
            rules,
            facts,
        }
    }
}

fn readings(sources: &[Py<QuerySource>]) -> Vec<packed::Source<'_>> {
    let sources = sources.iter().map(Py::get).map(|source| packed::Source {
        reading: SourceRules {
            rules: &source.rules.get().0,
            ontology: source.facts.as_ref().map(|facts| &facts.get().0),
        },
        schemas: &source.schemas,
    });
    sources.collect()
}

/// The next replies of `ExportGraph`, and how many of `ids` they cover.
#[pyfunction]
pub fn export_graph(
    graph: &Graph,
    source: Py<QuerySource>,
    ids: (Vec<Id>, Vec<Id>, Option<Vec<Id>>),
    times: (Option<u64>, i64),
    step: (u64, usize),
) -> PyResult<(Vec<Vec<u8>>, usize)> {
    let ((ids, every, only), (as_of, valid_at), sources) = (ids, times, [source]);
    let (tables, sources) = (&graph.tables(), &readings(&sources));
    let only = only.map(engine::NodeSet::from_iter);
    Reader {
        tables,
        sources,
        as_of,
        valid_at,
    }
    .export(&ids, &every, only.as_ref(), step)
    .map_err(raise)
}

/// The graph of some sources for one scope, at one revision.
#[pyclass(frozen, module = "notelith._native")]
pub struct PackedGraph(packed::PackedGraph);

impl PackedGraph {
    /// The graph without any pack's names, for what reads only properties.
    fn notes(&self) -> NoteGraph<'_> {
        NoteGraph::new(&self.0, Vec::new())
    }
}

/// What a running statement calls in Python, and the exception that stopped it.
struct Host<'h> {
    object: &'h Py<PyAny>,
    checked: Cell<Instant>,
    failure: RefCell<Option<PyErr>>,
}

impl Host<'_> {
    fn call<T>(&self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<T>) -> engine::Result<T> {
        Python::attach(|py| call(self.object.bind(py))).map_err(|error| {
            self.failure.replace(Some(error));
            Error::new(ErrorKind::Interrupted, "stopped")
        })
    }

    /// Running Python also runs its signal handlers, which is how a call is cancelled.
    fn check(&self) -> engine::Result<()> {
        if self.checked.get().elapsed() < CHECK_EVERY {
            return Ok(());
        }
        self.checked.set(Instant::now());
        self.call(|host| host.call_method0("check").map(drop))
    }

    fn search(&self, inquiry: Inquiry, limit: i64) -> engine::Result<Vec<Found>> {
        let hits: Vec<(Id, f64, String, u32)> = self.call(|host| {
            let hits = match inquiry {
                Inquiry::Text(text) => host.call_method1("search", (text, limit)),
                Inquiry::Like(id) => host.call_method1("similar", (id, limit)),
                Inquiry::Mentions(id) => host.call_method1("mentions", (id,)),
            };
            hits?.extract()
        })?;
        let found = |(id, score, snippet, line)| Found {
            id,
            score,
            snippet,
            line,
        };
        Ok(hits.into_iter().map(found).collect())
    }
}

#[pymethods]
impl PackedGraph {
    #[staticmethod]
    fn build(
        graph: &Graph,
        sources: Vec<Py<QuerySource>>,
        ids: Vec<Id>,
        times: (Option<u64>, i64),
        recipe: String,
        mark: String,
    ) -> PyResult<Self> {
        let (tables, sources) = (&graph.tables(), &readings(&sources));
        let (as_of, valid_at) = times;
        let reader = Reader {
            tables,
            sources,
            as_of,
            valid_at,
        };
        reader.build(ids, recipe, mark).map(Self).map_err(raise)
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> PyResult<Self> {
        Ok(Self(py.detach(|| packed::PackedGraph::open(&path))?))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        Ok(py.detach(|| std::fs::write(path, self.0.base_bytes()))?)
    }

    #[getter]
    fn recipe(&self) -> &str {
        self.0.recipe()
    }

    #[getter]
    fn mark(&self) -> &str {
        &self.0.mark
    }

    fn holds_at(&self, valid_at: i64) -> bool {
        self.0.valid.contains(&valid_at)
    }

    fn follow(
        &self,
        graph: &Graph,
        sources: Vec<Py<QuerySource>>,
        ids: Vec<Id>,
        valid_at: i64,
        mark: String,
    ) -> PyResult<Option<Self>> {
        let (tables, sources) = (&graph.tables(), &readings(&sources));
        let reader = Reader {
            tables,
            sources,
            as_of: None,
            valid_at,
        };
        Ok(reader.follow(&self.0, &ids, mark).map_err(raise)?.map(Self))
    }

    fn passing(
        &self,
        graph: &Graph,
        sources: Vec<Py<QuerySource>>,
        filter: &[u8],
    ) -> PyResult<(NoteIds, Vec<String>)> {
        let (filter, notes) = (decoded::<NoteFilter>(filter)?, self.notes());
        let found = filters::passing(&notes, &filter.fields, &graph.tables(), &readings(&sources));
        let (ids, notices) = found.map_err(raise)?;
        Ok((NoteIds(ids.into()), notices))
    }

    fn add_to_list(&self, reply: &[u8], names: Vec<String>) -> PyResult<Vec<u8>> {
        let (mut reply, notes) = (decoded::<QueryNotesResponse>(reply)?, self.notes());
        let chosen = ChosenFields::new(&notes, &names);
        for note in &mut reply.notes {
            note.fields.extend(chosen.of(id_in(&note.id).unwrap_or(0)));
        }
        reply.notices.extend(chosen.notices());
        Ok(reply.encode_to_vec())
    }

    fn add_to_walk(&self, reply: &[u8], names: Vec<String>) -> PyResult<Vec<u8>> {
        let (mut reply, notes) = (decoded::<TraverseResponse>(reply)?, self.notes());
        let chosen = ChosenFields::new(&notes, &names);
        for node in reply.starts.iter_mut().chain(&mut reply.nodes) {
            node.fields.extend(chosen.of(id_in(&node.id).unwrap_or(0)));
        }
        reply.notices.extend(chosen.notices());
        Ok(reply.encode_to_vec())
    }

    fn run(
        &self,
        py: Python,
        statement: &Statement,
        request: &[u8],
        sources: Vec<Py<QuerySource>>,
        limits: (u64, usize, f64),
        host: Py<PyAny>,
    ) -> PyResult<Vec<Vec<u8>>> {
        let request: RunQueryRequest = decoded(request)?;
        let (rows, memory_bytes, seconds) = limits;
        let outcome = py.detach(|| {
            let host = Host {
                object: &host,
                checked: Cell::new(Instant::now()),
                failure: RefCell::default(),
            };
            let packs = sources
                .iter()
                .map(|own| &own.get().names[request.type_match as usize]);
            let graph = NoteGraph::new(&self.0, packs.collect());
            let (check, search) = (
                || host.check(),
                |own: Inquiry, limit| host.search(own, limit),
            );
            let run = || {
                let parameters = request.parameters.iter();
                let parameters =
                    parameters.map(|(name, own)| Ok((name.clone(), messages::parameter(own)?)));
                let time = Duration::from_secs_f64(seconds);
                let options = Options {
                    parameters: parameters.collect::<engine::Result<_>>()?,
                    limits: Limits {
                        rows,
                        memory_bytes,
                        time,
                    },
                    procedures: procedures::all(&graph, &search),
                    interrupt: &check,
                    now: now_in_milliseconds(),
                };
                messages::replies(&statement.0, &graph, &options)
            };
            run().map_err(|error| (error, host.failure.take()))
        });
        outcome.map_err(|(error, failure)| failure.unwrap_or_else(|| refusal(error)))
    }
}
