//! The Python class `ReadBatch`: a batch of reads that stays in Rust, but for those that the
//! kernel leaves to the service.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use notelith_graph::proto::read_result::Outcome;
use notelith_graph::proto::{Read, ReadResult, ReadStreamRequest, ReadStreamResponse};
use notelith_graph::{Defaults, ReadSource, SmallRead};
use prost::Message;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::drafts::Rules;
use crate::errors::notelith_error;
use crate::graph::Graph;
use crate::memory::{Memory, standpoint};

/// One step ends once its reply is this large, or it has spent this many times a read's budget.
const REPLY_BYTES: usize = 1 << 20;
const BUDGETS_PER_STEP: usize = 4;

/// A read's id, method, request and timeout.
type Left = (u64, String, Vec<u8>, u32);

/// A decoded `ReadStreamRequest`.
#[pyclass(module = "notelith._native")]
pub struct ReadBatch {
    reads: VecDeque<(Read, Option<SmallRead>)>,
    #[pyo3(get)]
    consistency: String,
    #[pyo3(get)]
    cancelled_ids: Vec<u64>,
}

/// What one step did.
#[pyclass(frozen, get_all, module = "notelith._native")]
#[derive(Default)]
pub struct ReadStep {
    reply: Vec<u8>,
    gets: u32,
    walks: u32,
    left: Vec<Left>,
}

fn left(read: Read) -> Left {
    (read.id, read.method, read.request.into(), read.timeout_ms)
}

#[pymethods]
impl ReadBatch {
    #[new]
    fn new(request: PyBackedBytes, most: usize) -> PyResult<Self> {
        let refusal = |reason, message| notelith_error(reason, message, Vec::new());
        let request = ReadStreamRequest::decode(Bytes::copy_from_slice(&request));
        let request = request.map_err(|error| {
            refusal(
                "INVALID_ARGUMENT",
                format!("request cannot be decoded: {error}"),
            )
        })?;
        // The caller refuses a batch of more, so they are not worth decoding.
        let is_allowed = request.reads.len() <= most;
        let decoded = |read: Read| {
            let small = is_allowed.then(|| SmallRead::decode(&read.method, &read.request));
            (read, small.flatten())
        };
        Ok(Self {
            reads: request.reads.into_iter().map(decoded).collect(),
            consistency: request.consistency,
            cancelled_ids: request.cancelled_ids,
        })
    }

    fn __len__(&self) -> usize {
        self.reads.len()
    }

    fn sources(&self) -> Vec<&str> {
        let small = self.reads.iter().filter_map(|read| read.1.as_ref());
        let mut names: Vec<_> = small.map(SmallRead::source).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn take_all(&mut self) -> Vec<Left> {
        self.reads.drain(..).map(|read| left(read.0)).collect()
    }

    fn step(
        &mut self,
        py: Python,
        graph: &Graph,
        sources: HashMap<String, (Bound<Rules>, Option<Memory>)>,
        defaults: (usize, usize, usize, usize),
        revision: u64,
        waited_ms: u32,
    ) -> ReadStep {
        let sources = sources.iter().map(|(name, (rules, memory))| {
            let memory = memory.as_ref().map(|memory| standpoint(memory, None));
            let rules = &rules.get().0;
            (name.as_str(), ReadSource { rules, memory })
        });
        let sources: HashMap<_, _> = sources.collect();
        let (backlinks, depth, nodes, edges_per_node) = defaults;
        let defaults = Defaults {
            backlinks,
            depth,
            nodes,
            edges_per_node,
        };
        let allowance = &graph.allowance;
        let most = allowance
            .budget
            .map_or(usize::MAX, |own| own * BUDGETS_PER_STEP);
        py.detach(|| {
            let (tables, mut step, mut spent) = (graph.tables(), ReadStep::default(), 0);
            // Serialised messages merge when joined, so each result is encoded as a whole reply.
            let mut one = ReadStreamResponse {
                results: vec![ReadResult::default()],
            };
            while step.reply.len() < REPLY_BYTES
                && spent < most
                && let Some((read, small)) = self.reads.pop_front()
            {
                let is_late = (1..=waited_ms).contains(&read.timeout_ms);
                let answer = small.as_ref().filter(|_| !is_late).and_then(|small| {
                    let source = sources.get(small.source())?;
                    small.answer(&tables, source, defaults, revision).ok()?
                });
                spent += allowance.spent.swap(0, Relaxed);
                let Some(answer) = answer else {
                    step.left.push(left(read));
                    continue;
                };
                match small {
                    Some(SmallRead::Get(_)) => step.gets += 1,
                    _ => step.walks += 1,
                }
                one.results[0].id = read.id;
                one.results[0].outcome = Some(Outcome::Response(answer));
                one.encode_raw(&mut step.reply);
            }
            step
        })
    }
}
