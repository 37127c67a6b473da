//! Python bindings for the keyword index.

use std::path::PathBuf;

use notelith_graph::{Head, Id};
use notelith_search as search;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::errors::raise;
use crate::graph::Graph;
use crate::lists::Listed;

fn failure(error: search::IndexError) -> PyErr {
    match error {
        search::IndexError::Files(error) => PyOSError::new_err(error.to_string()),
        search::IndexError::Store(error) => raise(error),
    }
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

/// The keyword index at one revision.
#[pyclass(frozen, module = "notelith._native")]
pub struct WordIndex(search::WordIndex);

#[pymethods]
impl WordIndex {
    #[new]
    fn new(folder: PathBuf, previous: Option<&Self>) -> PyResult<Self> {
        let opened = search::WordIndex::open(&folder, previous.map(|index| &index.0));
        opened.map(Self).map_err(|error| failure(error.into()))
    }

    #[staticmethod]
    fn empty() -> Self {
        Self(search::WordIndex::default())
    }

    #[getter]
    fn mark(&self) -> &str {
        &self.0.mark
    }

    fn is_from_latest_commit(&self, folder: PathBuf) -> bool {
        self.0.is_from_latest_commit(&folder)
    }

    fn with_changes(&self, graph: &Graph, ids: Vec<Id>, mark: &str) -> PyResult<Option<Self>> {
        let changed = self.0.with_changes(&graph.tables(), &ids, mark);
        Ok(changed.map_err(raise)?.map(Self))
    }

    fn commit(
        &self,
        py: Python,
        folder: PathBuf,
        graph: &Graph,
        ids: Vec<Id>,
        mark: &str,
        erase: bool,
    ) -> PyResult<()> {
        let commit = || self.0.commit(&folder, &graph.tables(), &ids, mark, erase);
        py.detach(|| commit().map_err(failure))
    }

    fn matches(
        &self,
        graph: &Graph,
        query: &str,
        sources: Vec<String>,
        categories: Option<Vec<String>>,
    ) -> PyResult<Matches> {
        let (tables, categories) = (graph.tables(), categories.as_deref());
        let found = self.0.matches(&tables, query, &sources, categories);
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

    fn best(&self, graph: &Graph, listed: Listed, count: usize) -> PyResult<Vec<Id>> {
        let found = self.0.best(&graph.tables(), listed.selection(None)?, count);
        found.map_err(raise)
    }

    fn scores(&self, ids: Vec<Id>) -> Vec<f32> {
        ids.into_iter().map(|id| self.0.score(id)).collect()
    }

    fn add_likeness(&mut self, notes: Vec<(Id, u32, f32)>) {
        self.0.add_likeness(&notes);
    }

    fn rank(
        &self,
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
