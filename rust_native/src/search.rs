//! Python bindings for the keyword index.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use notelith_graph::{DEFAULT_LANE, Head, Id, Tables};
use notelith_search as search;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::errors::raise;
use crate::graph::Graph;
use crate::lists::Listed;

/// Tantivy panics on some damaged files, and those too should lead to a rebuild.
fn on_files<T>(work: impl FnOnce() -> Result<T, search::IndexError>) -> PyResult<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome.map_err(|error| PyOSError::new_err(error.to_string())),
        Err(_) => Err(PyOSError::new_err("the index is damaged")),
    }
}

fn entry(tables: &dyn Tables, id: Id) -> PyResult<Option<search::Entry<'_>>> {
    let Some(head) = Head::find(tables, id).map_err(raise)? else {
        return Ok(None);
    };
    Ok(Some(search::Entry {
        source: head.label.source,
        lane: (!head.shared).then_some(match head.lane {
            "" => DEFAULT_LANE,
            lane => lane,
        }),
        path: head.label.path,
        names: head.names.iter().collect(),
        data: head.unchecked_text(tables, id).map_err(raise)?,
    }))
}

/// A note's prose, in pieces for an embedding model.
#[pyfunction]
pub fn passages(graph: &Graph, id: Id) -> PyResult<Vec<String>> {
    let tables = graph.tables();
    let Some(head) = Head::find(&tables, id).map_err(raise)? else {
        return Ok(Vec::new());
    };
    let data = head.text(&tables, id).map_err(raise)?;
    Ok(search::prose(head.label.path, data))
}

/// The keyword index's writer. It holds `None` once it is closed.
#[pyclass(module = "notelith._native")]
pub struct WordWriter(Option<search::WordWriter>);

fn closed() -> PyErr {
    PyOSError::new_err("the writer is closed")
}

#[pymethods]
impl WordWriter {
    #[new]
    fn new(folder: PathBuf, fresh: bool, notes: usize) -> PyResult<Self> {
        let writer = on_files(|| search::WordWriter::open(&folder, fresh, notes))?;
        Ok(Self(Some(writer)))
    }

    fn update(&self, graph: &Graph, ids: Vec<Id>) -> PyResult<()> {
        let (writer, tables) = (self.0.as_ref().ok_or_else(closed)?, graph.tables());
        for id in ids {
            let entry = entry(&tables, id)?;
            on_files(|| writer.update(id, entry))?;
        }
        Ok(())
    }

    fn commit(&mut self, py: Python, mark: &str, erase: bool) -> PyResult<()> {
        let writer = self.0.take().ok_or_else(closed)?;
        py.detach(|| on_files(|| writer.commit(mark, erase)))
    }

    fn close(&mut self) {
        self.0 = None;
    }
}

/// The keyword index at one commit.
#[pyclass(frozen, module = "notelith._native")]
pub struct WordIndex(search::WordIndex);

#[pymethods]
impl WordIndex {
    #[new]
    fn new(folder: PathBuf, previous: Option<&Self>) -> PyResult<Self> {
        on_files(|| search::WordIndex::open(&folder, previous.map(|index| &index.0))).map(Self)
    }

    #[getter]
    fn mark(&self) -> &str {
        &self.0.mark
    }

    fn matches(
        &self,
        graph: &Graph,
        query: &str,
        sources: Vec<String>,
        categories: Option<Vec<String>>,
    ) -> PyResult<Matches> {
        let tables = graph.tables();
        let found = on_files(|| {
            self.0
                .matches(&tables, query, &sources, categories.as_deref())
        })?;
        found.map(Matches).map_err(raise)
    }
}

/// Every match of a query, before the filter and the ranking.
#[pyclass(module = "notelith._native")]
pub struct Matches(search::Matches);

#[pymethods]
impl Matches {
    #[getter]
    fn notices(&self) -> Vec<String> {
        self.0.notices().to_vec()
    }

    fn add_likeness(&mut self, notes: Vec<(Id, u32, f32)>) {
        self.0.add_likeness(&notes);
    }

    fn rank(
        &mut self,
        graph: &Graph,
        listed: Option<Listed>,
        limit: usize,
        use_links: bool,
    ) -> PyResult<(Vec<Hit>, bool)> {
        let wanted = listed.map(|listed| listed.selection(None));
        let ranked = self
            .0
            .rank(&graph.tables(), wanted.transpose()?, limit, use_links);
        let (hits, more) = ranked.map_err(raise)?;
        let convert = |hit: search::Hit| Hit {
            id: hit.id,
            ordinal: hit.snippet.ordinal,
            label: hit.label.into(),
            permalink: hit.permalink,
            update_time: hit.update_time,
            parts: hit.parts.into(),
            snippet: hit.snippet.text,
            line: hit.snippet.line,
            neighbour: hit.neighbour,
        };
        Ok((hits.into_iter().map(convert).collect(), more))
    }
}

/// A search result.
#[pyclass(frozen, get_all, module = "notelith._native")]
pub struct Hit {
    id: Id,
    ordinal: u32,
    label: (String, String, String, String),
    permalink: String,
    update_time: i64,
    parts: (f32, f32, f32),
    snippet: String,
    line: u32,
    neighbour: Option<Id>,
}
