//! The Python class `Graph`: the kernel, bound to one transaction.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use notelith_graph as graph;
use notelith_graph::Surveyed;
use notelith_graph::proto::NoteOrder;
use notelith_graph::{Follow, Head, Id, Put, Rederivation, Scope, ScopedTables, Walk};
use notelith_parser::snake;
use prost::Message;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::directory::{PageDirectory, Stamp};
use crate::drafts::{Batch, Draft, Imported, Rules};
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
    pub allowance: Allowance,
    scope: Option<Scope>,
    /// Only for a transaction that reads.
    pages: Option<(Py<PageDirectory>, Stamp)>,
}

impl Graph {
    /// The tables as the caller's scope shows them.
    pub fn tables(&self) -> ScopedTables<'_, Lmdb<'_>> {
        ScopedTables::new(self.unscoped(), self.scope.as_ref())
    }

    /// The tables without the scope, as deriving needs.
    fn unscoped(&self) -> Lmdb<'_> {
        let pages = self.pages.as_ref();
        let addresses = pages.and_then(|(directory, stamp)| directory.get().lend(*stamp));
        Lmdb::new(&self.txn, &self.handles, &self.allowance, addresses)
    }
}

fn follow((outward, inward): (Verbs, Verbs)) -> Follow {
    Follow { outward, inward }
}

#[pymethods]
impl Graph {
    #[new]
    #[pyo3(signature = (txn, handles, budget = None, deadline = None, scope = None, pages = None))]
    fn new(
        txn: Py<PyAny>,
        handles: Py<PyTuple>,
        budget: Option<usize>,
        deadline: Option<f64>,
        scope: Option<(Vec<String>, Vec<String>, Py<PyAny>)>,
        pages: Option<(Py<PageDirectory>, Stamp)>,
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
            pages,
            scope: scope.map(|(sources, lanes, kinds)| Scope {
                sources,
                lanes,
                entity_kinds: kinds_of(kinds),
            }),
        }
    }

    #[pyo3(signature = (id, as_of = None))]
    fn hides(&self, id: Id, as_of: Option<u64>) -> PyResult<bool> {
        graph::hides(&self.tables(), id, as_of).map_err(raise)
    }

    fn spend(&self, reads: usize) -> PyResult<()> {
        graph::Tables::spend(&self.tables(), reads).map_err(raise)
    }

    fn id_at(&self, source: &str, path: &str) -> PyResult<Option<Id>> {
        graph::id_at(&self.tables(), source, path).map_err(raise)
    }

    #[pyo3(signature = (source, name, linker = ""))]
    fn look_up(&self, source: &str, name: &str, linker: &str) -> PyResult<Vec<Id>> {
        graph::look_up(&self.tables(), source, name, linker).map_err(raise)
    }

    fn namesakes(&self, source: &str, name: &str) -> PyResult<Vec<Id>> {
        graph::namesakes(&self.tables(), source, name).map_err(raise)
    }

    fn source_of(&self, id: Id) -> PyResult<Option<String>> {
        let tables = self.tables();
        let source = graph::source_of(&tables, id).map_err(raise)?;
        Ok(source.map(String::from))
    }

    fn note(&self, id: Id, with_content: bool) -> PyResult<Option<Vec<u8>>> {
        let note = graph::note(&self.tables(), id, with_content).map_err(raise)?;
        Ok(note.map(|note| note.encode_to_vec()))
    }

    fn text<'py>(&self, py: Python<'py>, id: Id, revision: u64) -> PyResult<Bound<'py, PyBytes>> {
        let tables = self.unscoped();
        let data = graph::text_of(&tables, id, revision).map_err(raise)?;
        Ok(PyBytes::new(py, &data))
    }

    fn failing_texts(&self, id: Id) -> PyResult<Vec<u64>> {
        graph::failing_texts(&self.unscoped(), id).map_err(raise)
    }

    fn pack_replaced(&self, ids: Vec<Id>, revision: u64) -> PyResult<()> {
        let mut tables = self.unscoped();
        let pack = |id| graph::pack_replaced(&mut tables, id, revision);
        ids.into_iter().try_for_each(pack).map_err(raise)
    }

    fn has_text(&self, id: Id, data: &[u8]) -> PyResult<bool> {
        let tables = self.unscoped();
        let found = Head::load(&tables, id).and_then(|head| head.has_text(&tables, id, data));
        found.map_err(raise)
    }

    fn census(&self, sources: Vec<String>, wanted: &str) -> PyResult<Vec<u8>> {
        let ids = graph::census(&self.unscoped(), &sources, wanted).map_err(raise)?;
        Ok(ids.into_iter().flat_map(Id::to_ne_bytes).collect())
    }

    fn confirm(&self, ids: Vec<Id>, source: Option<&str>, now: u64) -> PyResult<()> {
        graph::confirm(&self.unscoped(), &ids, source, now).map_err(raise)
    }

    fn verify_index(&self, now: u64) -> PyResult<()> {
        graph::verify_index(&self.unscoped(), now).map_err(raise)
    }

    fn get(&self, rules: &Rules, id: Id, max_backlinks: usize, revision: u64) -> PyResult<Vec<u8>> {
        let mut reply = graph::get(&self.tables(), &rules.0, id, max_backlinks).map_err(raise)?;
        reply.revision = revision;
        Ok(reply.encode_to_vec())
    }

    fn get_past(&self, rules: &Rules, id: Id, at: u64) -> PyResult<Option<Vec<u8>>> {
        let reply = graph::past_note(&self.tables(), &rules.0, id, at).map_err(raise)?;
        Ok(reply.map(|reply| reply.encode_to_vec()))
    }

    fn parsed(&self, rules: &Rules, ids: Vec<Id>) -> PyResult<Vec<Vec<u8>>> {
        let notes = graph::stored_parsed(&self.tables(), &rules.0, &ids).map_err(raise)?;
        Ok(notes.iter().map(Message::encode_to_vec).collect())
    }

    fn survey(&self, rules: &Rules, ids: Vec<Id>) -> PyResult<Vec<Surveyed>> {
        graph::survey(&self.tables(), &rules.0, &ids).map_err(raise)
    }

    fn fingerprint(&self, source: &str, note_type: &str) -> PyResult<u64> {
        graph::fingerprint(&self.tables(), source, note_type).map_err(raise)
    }

    fn sift(&self, rules: &Rules, sieve: &Sieve, ids: Vec<Id>) -> PyResult<Vec<Id>> {
        graph::sift(&self.tables(), &rules.0, &sieve.0, &ids).map_err(raise)
    }

    fn linkers(&self, source: &str, names: Vec<String>) -> PyResult<Vec<Id>> {
        graph::linkers(&self.tables(), source, &names).map_err(raise)
    }

    fn types_of<'py>(&self, py: Python<'py>, ids: Vec<Id>) -> PyResult<Bound<'py, PyDict>> {
        let tables = self.tables();
        let types = graph::types_of(&tables, &ids).map_err(raise)?;
        types.into_pyobject(py)
    }

    fn listed_types<'py>(&self, py: Python<'py>, ids: Vec<Id>) -> PyResult<Bound<'py, PyAny>> {
        let tables = self.tables();
        let listed = graph::listed_types(&tables, &ids).map_err(raise)?;
        listed.into_pyobject(py)
    }

    #[allow(clippy::too_many_arguments)]
    #[pyo3(signature = (sources, filter, start = 0, limit = None, within = None, passing = None))]
    fn ids(
        &self,
        sources: Types,
        filter: &[u8],
        start: Id,
        limit: Option<usize>,
        within: Option<Vec<Id>>,
        passing: Option<&NoteIds>,
    ) -> PyResult<Vec<Id>> {
        let selection = selection(sources, filter, passing, within)?;
        let ids = selection.ids(&self.tables(), start, limit.unwrap_or(usize::MAX));
        ids.map_err(raise)
    }

    fn with_memory_id(&self, source: &str, id: &str) -> PyResult<Vec<Id>> {
        graph::with_memory_id(&self.tables(), source, id).map_err(raise)
    }

    fn query(
        &self,
        listed: Listed,
        order: i32,
        start: &[u8],
        limit: usize,
    ) -> PyResult<(Vec<u8>, Option<Vec<u8>>)> {
        let order = NoteOrder::try_from(order).unwrap_or_default();
        let selection = listed.selection(None)?;
        encoded(selection.page(&self.tables(), order, start, limit))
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
        py.detach(|| walk.traverse(&self.tables())).map_err(raise)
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
        let ids = py.detach(|| walk.reach(&self.tables())).map_err(raise)?;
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
        let verbs = follow(verbs);
        let reply =
            py.detach(|| graph::shortest_path(&self.tables(), ends, verbs, max_depth, memory));
        Ok(reply.map_err(raise)?.encode_to_vec())
    }

    fn unresolved(
        &self,
        source: &str,
        ambiguous_only: bool,
        start: LinkAt,
        limit: usize,
    ) -> PyResult<(Vec<Vec<u8>>, Option<LinkAt>)> {
        let page = graph::unresolved(&self.tables(), source, ambiguous_only, start, limit);
        let (links, next) = page.map_err(raise)?;
        Ok((links.iter().map(Message::encode_to_vec).collect(), next))
    }

    fn describe_unresolved(&self, links: Vec<LinkAt>) -> PyResult<Vec<Vec<u8>>> {
        let links = graph::describe_unresolved(&self.tables(), &links).map_err(raise)?;
        Ok(links.iter().map(Message::encode_to_vec).collect())
    }

    fn orphans(
        &self,
        source: &str,
        start: Id,
        limit: usize,
    ) -> PyResult<(Vec<Vec<u8>>, Option<Id>)> {
        let (nodes, next) = graph::orphans(&self.tables(), source, start, limit).map_err(raise)?;
        Ok((nodes.iter().map(Message::encode_to_vec).collect(), next))
    }

    fn apply(
        &self,
        revision: u64,
        puts: Vec<(Id, Bound<Draft>)>,
        deletes: Vec<Id>,
    ) -> PyResult<Vec<LinkAt>> {
        let puts = puts.iter().map(|(id, draft)| Put {
            id: *id,
            draft: &draft.get().0,
            is_new: false,
        });
        let puts: Vec<_> = puts.collect();
        let mut tables = self.unscoped();
        if let Some(scope) = &self.scope {
            let written = puts.iter().map(|put| (put.id, Some(put.draft.head())));
            for (id, new) in written.chain(deletes.iter().map(|&id| (id, None))) {
                scope.permit(&tables, id, new.as_ref()).map_err(raise)?;
            }
        }
        self.allowance.open_revision.store(revision, Relaxed);
        let broken = graph::apply(&mut tables, revision, &puts, &deletes).map_err(raise)?;
        let (tables, mut shown) = (self.tables(), Vec::new());
        for link in broken {
            let hidden = graph::hides(&tables, link.0, None).map_err(raise)?;
            shown.extend((!hidden).then_some(link));
        }
        Ok(shown)
    }

    fn store_batch(
        &self,
        batch: &Batch,
        revision: u64,
        next_id: Id,
        leave_out: Vec<String>,
    ) -> PyResult<Imported> {
        let leave_out = FxHashSet::from_iter(leave_out);
        self.allowance.open_revision.store(revision, Relaxed);
        let stored = batch.0.store(
            &mut self.unscoped(),
            revision,
            next_id,
            &leave_out,
            self.scope.as_ref(),
        );
        stored.map(Imported::from).map_err(raise)
    }

    #[pyo3(signature = (origin, ids, rules, revision, gone = Vec::new(), *, salvage = false))]
    #[allow(clippy::too_many_arguments)]
    fn rederive(
        &self,
        origin: &Self,
        ids: Vec<Id>,
        rules: Vec<Bound<Rules>>,
        revision: u64,
        gone: Vec<Id>,
        salvage: bool,
    ) -> PyResult<usize> {
        let rules: Vec<_> = rules.iter().map(|rules| &rules.get().0).collect();
        let asked = Rederivation {
            ids: &ids,
            rules: &rules,
            gone: &gone,
            salvage,
        };
        let origin = (!std::ptr::eq(origin, self)).then(|| origin.unscoped());
        let origin = origin.as_ref().map(|own| own as &dyn graph::Tables);
        asked
            .run(&mut self.unscoped(), origin, revision)
            .map_err(raise)
    }

    fn compare(&self, rebuilt: &Self) -> PyResult<(Vec<String>, u64)> {
        graph::compare(&self.tables(), &rebuilt.tables()).map_err(raise)
    }
}
