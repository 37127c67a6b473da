//! Python bindings for filters, and for sorted lists of the notes that pass them.

use std::sync::Arc;

use notelith_graph::proto::{NoteFilter, NoteOrder, QueryNotesResponse};
use notelith_graph::{self as graph, Id, Page, Selection};
use prost::Message;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::errors::raise;
use crate::graph::Graph;

/// Sources, each with type names.
pub type Types = Vec<(String, Vec<String>)>;

/// The sorted ids of the notes that pass a filter's fields.
#[pyclass(frozen, module = "notelith._native")]
pub struct NoteIds(pub Arc<[Id]>);

/// A message from its bytes.
pub fn decoded<M: Message + Default>(bytes: &[u8]) -> PyResult<M> {
    M::decode(bytes).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// A query from sources, a serialised `NoteFilter`, the notes that pass its fields, and optionally
/// the ids to look among.
pub fn selection(
    sources: Types,
    filter: &[u8],
    passing: Option<&NoteIds>,
    mut within: Option<Vec<Id>>,
) -> PyResult<Selection> {
    let filter: NoteFilter = decoded(filter)?;
    if passing.is_none() && !filter.fields.is_empty() {
        return Err(PyValueError::new_err("a filter on fields needs `passing`"));
    }
    within.iter_mut().for_each(|ids| ids.sort_unstable());
    Ok(Selection {
        sources,
        filter,
        passing: passing.map(|ids| ids.0.clone()),
        within,
    })
}

/// Python's `filters.Selection`.
#[derive(FromPyObject)]
pub struct Listed {
    sources: Types,
    filter: PyBackedBytes,
    passing: Option<Py<NoteIds>>,
}

impl Listed {
    /// The kernel's form, optionally among some ids.
    pub fn selection(self, within: Option<Vec<Id>>) -> PyResult<Selection> {
        let passing = self.passing.as_ref().map(Py::get);
        selection(self.sources, &self.filter, passing, within)
    }
}

/// A page as a `QueryNotesResponse` with only its notes, and the position of the next.
pub fn encoded(page: graph::Result<Page>) -> PyResult<(Vec<u8>, Option<Vec<u8>>)> {
    let (notes, next) = page.map_err(raise)?;
    let reply = QueryNotesResponse {
        notes,
        ..Default::default()
    };
    Ok((reply.encode_to_vec(), next))
}

/// Every match of a filter, in a sorted order.
#[pyclass(module = "notelith._native")]
pub struct SortedMatches(graph::SortedMatches, NoteOrder);

#[pymethods]
impl SortedMatches {
    #[new]
    fn new(order: i32) -> Self {
        let order = NoteOrder::try_from(order).unwrap_or_default();
        Self(graph::SortedMatches::default(), order)
    }

    fn read(&mut self, graph: &Graph, listed: Listed, changed: Option<Vec<Id>>) -> PyResult<()> {
        let selection = listed.selection(changed)?;
        (self.0.read(&graph.tables(), &selection, self.1)).map_err(raise)
    }

    fn page(
        &self,
        graph: &Graph,
        start: &[u8],
        limit: usize,
    ) -> PyResult<(Vec<u8>, Option<Vec<u8>>)> {
        encoded(self.0.page(&graph.tables(), start, limit))
    }
}
