//! The Python class `Graph`: the kernel, bound to one transaction.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use notelith_graph as graph;
use notelith_graph::Surveyed;
use notelith_graph::proto::NoteOrder;
use notelith_graph::{Follow, Head, Id, Put, Redrafts, Scope, ScopedTables, Walk};
use notelith_parser::snake;
use prost::Message;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::drafts::{Batch, Draft, Rules};
use crate::errors::raise;
use crate::lists::{Listed, NoteIds, Types, encoded, selection};
use crate::memory::{Memory, kinds_of, standpoint};
use crate::sieve::Sieve;
use crate::tables::{Allowance, Lmdb};

type Verbs = Option<Vec<String>>;
type LinkAt = (Id, u32);

/// The kernel on one py-lmdb transaction, with the call's budget and scope.
#[pyclass(frozen, module = "notelith._native")]
pub struct Graph {
    txn: Py<PyAny>,
    handles: Py<PyTuple>,
    allowance: Allowance,
    scope: Option<Scope>,
}

impl Graph {
    /// The tables as the caller's scope shows them.
    pub fn tables<'a, 'py>(&'a self, py: Python<'py>) -> ScopedTables<'a, Lmdb<'a, 'py>> {
        ScopedTables::new(self.unscoped(py), self.scope.as_ref())
    }

    /// The tables without the scope, as deriving needs.
    fn unscoped<'a, 'py>(&'a self, py: Python<'py>) -> Lmdb<'a, 'py> {
        let (txn, handles) = (self.txn.bind(py), self.handles.bind(py));
        Lmdb::new(txn, handles, &self.allowance)
    }
}

fn follow((outward, inward): (Verbs, Verbs)) -> Follow {
    Follow { outward, inward }
}

#[pymethods]
impl Graph {
    #[new]
    #[pyo3(signature = (txn, handles, budget = None, deadline = None, scope = None))]
    fn new(
        txn: Py<PyAny>,
        handles: Py<PyTuple>,
        budget: Option<usize>,
        deadline: Option<f64>,
        scope: Option<(Vec<String>, Vec<String>, Py<PyAny>)>,
    ) -> Self {
        let allowance = Allowance {
            spent: AtomicUsize::new(0),
            budget,
            deadline,
            open_revision: AtomicU64::new(0),
        };
        Self {
            txn,
            handles,
            allowance,
            scope: scope.map(|(sources, lanes, kinds)| Scope {
                sources,
                lanes,
                entity_kinds: kinds_of(kinds),
            }),
        }
    }

    #[pyo3(signature = (id, as_of = None))]
    fn hides(&self, py: Python, id: Id, as_of: Option<u64>) -> PyResult<bool> {
        graph::hides(&self.tables(py), id, as_of).map_err(raise)
    }

    fn spend(&self, py: Python, reads: usize) -> PyResult<()> {
        graph::Tables::spend(&self.tables(py), reads).map_err(raise)
    }

    fn id_at(&self, py: Python, source: &str, path: &str) -> PyResult<Option<Id>> {
        graph::id_at(&self.tables(py), source, path).map_err(raise)
    }

    #[pyo3(signature = (source, name, linker = ""))]
    fn look_up(&self, py: Python, source: &str, name: &str, linker: &str) -> PyResult<Vec<Id>> {
        graph::look_up(&self.tables(py), source, name, linker).map_err(raise)
    }

    fn source_of(&self, py: Python, id: Id) -> PyResult<Option<String>> {
        let tables = self.tables(py);
        let source = graph::source_of(&tables, id).map_err(raise)?;
        Ok(source.map(String::from))
    }

    fn note(&self, py: Python, id: Id, with_content: bool) -> PyResult<Option<Vec<u8>>> {
        let note = graph::note(&self.tables(py), id, with_content).map_err(raise)?;
        Ok(note.map(|note| note.encode_to_vec()))
    }

    fn text<'py>(&self, py: Python<'py>, id: Id, revision: u64) -> PyResult<Bound<'py, PyBytes>> {
        let tables = self.unscoped(py);
        let data = graph::text_of(&tables, id, revision).map_err(raise)?;
        Ok(PyBytes::new(py, data))
    }

    fn has_text(&self, py: Python, id: Id, data: &[u8]) -> PyResult<bool> {
        let tables = self.unscoped(py);
        let found = Head::load(&tables, id).and_then(|head| head.has_text(&tables, id, data));
        found.map_err(raise)
    }

    fn census(&self, py: Python, sources: Vec<String>, wanted: &str) -> PyResult<Vec<u8>> {
        let ids = graph::census(&self.unscoped(py), &sources, wanted).map_err(raise)?;
        Ok(ids.into_iter().flat_map(Id::to_ne_bytes).collect())
    }

    fn confirm(&self, py: Python, ids: Vec<Id>, source: Option<&str>, now: u64) -> PyResult<()> {
        graph::confirm(&self.unscoped(py), &ids, source, now).map_err(raise)
    }

    fn verify_index(&self, py: Python, now: u64) -> PyResult<()> {
        graph::verify_index(&self.unscoped(py), now).map_err(raise)
    }

    fn get(
        &self,
        py: Python,
        rules: &Rules,
        id: Id,
        max_backlinks: usize,
        revision: u64,
    ) -> PyResult<Vec<u8>> {
        let mut reply = graph::get(&self.tables(py), &rules.0, id, max_backlinks).map_err(raise)?;
        reply.revision = revision;
        Ok(reply.encode_to_vec())
    }

    fn get_past(&self, py: Python, rules: &Rules, id: Id, at: u64) -> PyResult<Option<Vec<u8>>> {
        let reply = graph::past_note(&self.tables(py), &rules.0, id, at).map_err(raise)?;
        Ok(reply.map(|reply| reply.encode_to_vec()))
    }

    fn parsed(&self, py: Python, rules: &Rules, ids: Vec<Id>) -> PyResult<Vec<Vec<u8>>> {
        let notes = graph::stored_parsed(&self.tables(py), &rules.0, &ids).map_err(raise)?;
        Ok(notes.iter().map(Message::encode_to_vec).collect())
    }

    fn survey(&self, py: Python, rules: &Rules, ids: Vec<Id>) -> PyResult<Vec<Surveyed>> {
        graph::survey(&self.tables(py), &rules.0, &ids).map_err(raise)
    }

    fn fingerprint(&self, py: Python, source: &str, note_type: &str) -> PyResult<u64> {
        graph::fingerprint(&self.tables(py), source, note_type).map_err(raise)
    }

    fn sift(&self, py: Python, rules: &Rules, sieve: &Sieve, ids: Vec<Id>) -> PyResult<Vec<Id>> {
        graph::sift(&self.tables(py), &rules.0, &sieve.0, &ids).map_err(raise)
    }

    fn linkers(&self, py: Python, source: &str, names: Vec<String>) -> PyResult<Vec<Id>> {
        graph::linkers(&self.tables(py), source, &names).map_err(raise)
    }

    fn types_of<'py>(&self, py: Python<'py>, ids: Vec<Id>) -> PyResult<Bound<'py, PyDict>> {
        let tables = self.tables(py);
        let types = graph::types_of(&tables, &ids).map_err(raise)?;
        types.into_pyobject(py)
    }

    fn listed_types<'py>(&self, py: Python<'py>, ids: Vec<Id>) -> PyResult<Bound<'py, PyAny>> {
        let tables = self.tables(py);
        let listed = graph::listed_types(&tables, &ids).map_err(raise)?;
        listed.into_pyobject(py)
    }

    #[allow(clippy::too_many_arguments)]
    #[pyo3(signature = (sources, filter, start = 0, limit = None, within = None, passing = None))]
    fn ids(
        &self,
        py: Python,
        sources: Types,
        filter: &[u8],
        start: Id,
        limit: Option<usize>,
        within: Option<Vec<Id>>,
        passing: Option<&NoteIds>,
    ) -> PyResult<Vec<Id>> {
        let selection = selection(sources, filter, passing, within)?;
        let ids = selection.ids(&self.tables(py), start, limit.unwrap_or(usize::MAX));
        ids.map_err(raise)
    }

    fn with_memory_id(&self, py: Python, source: &str, id: &str) -> PyResult<Vec<Id>> {
        graph::with_memory_id(&self.tables(py), source, id).map_err(raise)
    }

    fn query(
        &self,
        py: Python,
        listed: Listed,
        order: i32,
        start: &[u8],
        limit: usize,
    ) -> PyResult<(Vec<u8>, Option<Vec<u8>>)> {
        let order = NoteOrder::try_from(order).unwrap_or_default();
        let selection = listed.selection(None)?;
        encoded(selection.page(&self.tables(py), order, start, limit))
    }

    #[allow(clippy::too_many_arguments)]
    #[pyo3(signature = (starts, depth, verbs, types, most, as_of, memory = None))]
    fn traverse(
        &self,
        py: Python,
        starts: Vec<Id>,
        depth: u32,
        verbs: (Verbs, Verbs),
        types: Option<Types>,
        most: (usize, usize),
        as_of: Option<u64>,
        memory: Option<Memory>,
    ) -> PyResult<Vec<u8>> {
        let in_snake_form = |(source, names): (String, Vec<String>)| {
            (source, names.iter().map(|name| snake(name)).collect())
        };
        let walk = Walk {
            starts,
            depth,
            follow: follow(verbs),
            types: types.map(|types| FxHashMap::from_iter(types.into_iter().map(in_snake_form))),
            max_nodes: most.0,
            max_edges: most.1,
            as_of,
            memory: memory.as_ref().map(|memory| standpoint(memory, as_of)),
        };
        walk.traverse(&self.tables(py)).map_err(raise)
    }

    #[pyo3(signature = (start, depth, verbs, memory = None))]
    fn reach(
        &self,
        py: Python,
        start: Id,
        depth: u32,
        verbs: (Verbs, Verbs),
        memory: Option<Memory>,
    ) -> PyResult<Vec<u8>> {
        let walk = Walk {
            starts: vec![start],
            depth,
            follow: follow(verbs),
            types: None,
            max_nodes: usize::MAX,
            max_edges: 0,
            as_of: None,
            memory: memory.as_ref().map(|memory| standpoint(memory, None)),
        };
        let ids = walk.reach(&self.tables(py)).map_err(raise)?;
        Ok(ids.into_iter().flat_map(Id::to_ne_bytes).collect())
    }

    fn shortest_path(
        &self,
        py: Python,
        ends: (Id, Id),
        verbs: (Verbs, Verbs),
        max_depth: u32,
        memory: Option<Memory>,
    ) -> PyResult<Vec<u8>> {
        let memory = memory.as_ref().map(|memory| standpoint(memory, None));
        let reply = graph::shortest_path(&self.tables(py), ends, follow(verbs), max_depth, memory);
        Ok(reply.map_err(raise)?.encode_to_vec())
    }

    fn unresolved(
        &self,
        py: Python,
        source: &str,
        ambiguous_only: bool,
        start: LinkAt,
        limit: usize,
    ) -> PyResult<(Vec<Vec<u8>>, Option<LinkAt>)> {
        let page = graph::unresolved(&self.tables(py), source, ambiguous_only, start, limit);
        let (links, next) = page.map_err(raise)?;
        Ok((links.iter().map(Message::encode_to_vec).collect(), next))
    }

    fn describe_unresolved(&self, py: Python, links: Vec<LinkAt>) -> PyResult<Vec<Vec<u8>>> {
        let links = graph::describe_unresolved(&self.tables(py), &links).map_err(raise)?;
        Ok(links.iter().map(Message::encode_to_vec).collect())
    }

    fn orphans(
        &self,
        py: Python,
        source: &str,
        start: Id,
        limit: usize,
    ) -> PyResult<(Vec<Vec<u8>>, Option<Id>)> {
        let (nodes, next) =
            graph::orphans(&self.tables(py), source, start, limit).map_err(raise)?;
        Ok((nodes.iter().map(Message::encode_to_vec).collect(), next))
    }

    fn apply(
        &self,
        py: Python,
        revision: u64,
        puts: Vec<(Id, Bound<Draft>)>,
        deletes: Vec<Id>,
    ) -> PyResult<Vec<LinkAt>> {
        let puts = puts.iter().map(|(id, draft)| Put {
            id: *id,
            draft: &draft.get().0,
        });
        let puts: Vec<_> = puts.collect();
        let mut tables = self.unscoped(py);
        if let Some(scope) = &self.scope {
            let written = puts.iter().map(|put| (put.id, Some(put.draft.head())));
            for (id, new) in written.chain(deletes.iter().map(|&id| (id, None))) {
                scope.permit(&tables, id, new.as_ref()).map_err(raise)?;
            }
        }
        self.allowance.open_revision.store(revision, Relaxed);
        let broken = graph::apply(&mut tables, revision, &puts, &deletes).map_err(raise)?;
        let (tables, mut shown) = (self.tables(py), Vec::new());
        for link in broken {
            let hidden = graph::hides(&tables, link.0, None).map_err(raise)?;
            shown.extend((!hidden).then_some(link));
        }
        Ok(shown)
    }

    fn store_batch(
        &self,
        py: Python,
        batch: &Batch,
        revision: u64,
        next_id: Id,
        leave_out: Vec<String>,
    ) -> PyResult<(Vec<u8>, Vec<Id>, Id)> {
        let leave_out = FxHashSet::from_iter(leave_out);
        self.allowance.open_revision.store(revision, Relaxed);
        let stored = batch.0.store(
            &mut self.unscoped(py),
            revision,
            next_id,
            &leave_out,
            self.scope.as_ref(),
        );
        let stored = stored.map_err(raise)?;
        Ok((stored.reply.encode_to_vec(), stored.ids, stored.next_id))
    }

    #[pyo3(signature = (origin, ids, rules, revision, gone = Vec::new(), *, salvage = false))]
    #[allow(clippy::too_many_arguments)]
    fn rederive(
        &self,
        py: Python,
        origin: &Self,
        ids: Vec<Id>,
        rules: Vec<Bound<Rules>>,
        revision: u64,
        gone: Vec<Id>,
        salvage: bool,
    ) -> PyResult<usize> {
        let rules: Vec<_> = rules.iter().map(|rules| &rules.get().0).collect();
        let redraft = if salvage {
            Redrafts::salvaged
        } else {
            Redrafts::new
        };
        let redrafts = redraft(&origin.unscoped(py), &ids, &rules).map_err(raise)?;
        graph::rederive(&mut self.unscoped(py), revision, &redrafts, &gone).map_err(raise)
    }

    fn compare(&self, py: Python, rebuilt: &Self) -> PyResult<(Vec<String>, u64)> {
        graph::compare(&self.tables(py), &rebuilt.tables(py)).map_err(raise)
    }
}
