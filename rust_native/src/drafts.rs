//! Python classes for the work that needs no store: rules, and notes parsed under them.

use std::sync::{LazyLock, Mutex, PoisonError};

use bytes::Bytes;
use notelith_graph as graph;
use notelith_graph::{FieldLink, Inference};
use notelith_parser::logseq::PageNaming;
use notelith_parser::{DateOrder, Dialect, LinkOrder, Options, Span, Text, layout, snake};
use prost::Message;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::errors::raise;
use crate::sieve::Sieve;

/// Below this size, waiting to get the GIL back can cost more than the parse.
const DETACH_BYTES: usize = 32 << 10;

fn detach_if_large<T: Send>(py: Python, size: usize, work: impl FnOnce() -> T + Send) -> T {
    if size < DETACH_BYTES {
        work()
    } else {
        py.detach(work)
    }
}

/// Compiles a cue once for all the sources that have it. Its program is most of their rules' cost.
fn shared_pattern(cue: &str) -> Result<Regex, regex::Error> {
    const MOST_KEPT: usize = 4096;
    static KEPT: LazyLock<Mutex<FxHashMap<String, Regex>>> = LazyLock::new(Mutex::default);
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if !kept.contains_key(cue) {
        if kept.len() == MOST_KEPT {
            kept.clear();
        }
        kept.insert(cue.into(), Regex::new(cue)?);
    }
    Ok(kept[cue].clone())
}

type Optional = Option<String>;
type Trait = (char, String, Optional);

/// In the order of the API's enum.
const DIALECTS: [Dialect; 4] = [
    Dialect::Plain,
    Dialect::Obsidian,
    Dialect::Logseq,
    Dialect::Notion,
];

/// A source's parser options, and its pack's rules for types and links.
#[pyclass(frozen, module = "notelith._native")]
pub struct Rules(pub graph::Rules);

#[pymethods]
impl Rules {
    #[new]
    #[pyo3(signature = (
        source, *, date_order = 0, link_order = 0, dialect = 0, page_naming = None,
        reserved_types = Vec::new(), default_verb = "links_to",
        prefixes = Vec::new(), field_links = Vec::new(), inferences = Vec::new(),
        signs = Vec::new()
    ))]
    #[allow(clippy::too_many_arguments)]
    fn new(
        source: String,
        date_order: u8,
        link_order: u8,
        dialect: u8,
        page_naming: Option<(String, String, bool)>,
        reserved_types: Vec<String>,
        default_verb: &str,
        prefixes: Vec<(String, String)>,
        field_links: Vec<(Optional, String, String, bool)>,
        inferences: Vec<(String, Optional, Optional, Optional)>,
        signs: Vec<(Vec<Trait>, String)>,
    ) -> PyResult<Self> {
        let mut rules = graph::Rules {
            source,
            options: Options {
                date_order: by_number(date_order, [DateOrder::DayFirst, DateOrder::MonthFirst]),
                link_order: by_number(link_order, [LinkOrder::TargetFirst, LinkOrder::LabelFirst]),
                dialect: by_number(dialect, DIALECTS).unwrap_or_default(),
                written: 0,
            },
            page_naming: page_naming.map_or_else(PageNaming::default, |(title, file, legacy)| {
                PageNaming {
                    journal_title_format: title,
                    journal_file_format: file,
                    legacy_file_names: legacy,
                }
            }),
            reserved_types,
            default_verb: default_verb.into(),
            ..graph::Rules::default()
        };
        for (prefix, note_type) in prefixes {
            rules.add_prefix(&prefix, note_type);
        }
        for (all, note_type) in signs {
            let canonical = |(letter, name, value): &Trait| {
                graph::canonical_trait(*letter, name, value.as_deref())
            };
            rules
                .signs
                .push((all.iter().map(canonical).collect(), note_type));
        }
        for (page_type, key, verb, inbound) in field_links {
            rules.field_links.push(FieldLink {
                page_type: page_type.as_deref().map(snake),
                key,
                verb,
                inbound,
            });
        }
        for (verb, cue, page_type, target_type) in inferences {
            let cue = cue.as_deref().map(shared_pattern).transpose();
            rules.inferences.push(Inference {
                verb,
                cue: cue.map_err(|error| PyValueError::new_err(error.to_string()))?,
                page_type: page_type.as_deref().map(snake),
                target_type: target_type.as_deref().map(snake),
            });
        }
        Ok(Self(rules))
    }

    fn parse(&self, py: Python, path: &str, data: &[u8], written_ms: i64) -> PyResult<Vec<u8>> {
        let parse = || graph::parse(&self.0, path, data, written_ms).map(|n| n.encode_to_vec());
        detach_if_large(py, data.len(), parse).map_err(raise)
    }

    fn draft(&self, py: Python, path: &str, data: &[u8], written_ms: i64) -> PyResult<Draft> {
        let draft = || graph::Draft::new(&self.0, path, Bytes::copy_from_slice(data), written_ms);
        let draft = detach_if_large(py, data.len(), draft);
        draft.map(Draft).map_err(raise)
    }
}

/// The choice that a proto enum's number stands for. Zero is unspecified.
fn by_number<T: Copy, const N: usize>(number: u8, choices: [T; N]) -> Option<T> {
    choices.get(usize::from(number).checked_sub(1)?).copied()
}

/// A parsed note that is ready to store.
#[pyclass(frozen, module = "notelith._native")]
pub struct Draft(pub graph::Draft);

#[pymethods]
impl Draft {
    #[getter]
    fn warnings(&self) -> Vec<(u32, &str)> {
        let warnings = self.0.warnings.iter();
        warnings.map(|w| (w.line, w.message.as_str())).collect()
    }
}

type Bounds = (usize, usize);

/// The byte ranges in a note that edits and moves need.
#[pyclass(frozen, get_all, module = "notelith._native")]
pub struct Layout {
    definitions: Vec<(String, Bounds)>,
    destinations: Vec<(bool, Bounds)>,
    html: Vec<Bounds>,
    code: Vec<Bounds>,
    scalars: Vec<Bounds>,
}

#[pymethods]
impl Layout {
    #[new]
    fn new(py: Python, path: &str, data: &[u8]) -> PyResult<Self> {
        let read = || {
            let text = Text::decode(data)?;
            let found = layout(&text)?;
            let bounds = |span: Span| (text.byte_offset(span.start), text.byte_offset(span.end));
            let definitions = found.definitions.into_iter();
            let destinations = found.destinations.into_iter();
            Ok(Self {
                definitions: definitions.map(|(label, at)| (label, bounds(at))).collect(),
                destinations: destinations
                    .map(|(image, at)| (image, bounds(at)))
                    .collect(),
                html: found.html.into_iter().map(bounds).collect(),
                code: found.code.into_iter().map(bounds).collect(),
                scalars: found.scalars.into_iter().map(bounds).collect(),
            })
        };
        detach_if_large(py, data.len(), read)
            .map_err(|refusal| raise(graph::Error::unreadable(path, refusal)))
    }
}

/// One batch of an import.
#[pyclass(module = "notelith._native")]
pub struct Batch(pub graph::Batch);

#[pymethods]
impl Batch {
    #[new]
    fn new(py: Python, request: PyBackedBytes) -> PyResult<Self> {
        let size = request.len();
        let decode = || graph::Batch::decode(Bytes::from_owner(request));
        detach_if_large(py, size, decode).map(Self).map_err(raise)
    }

    fn __len__(&self) -> usize {
        self.0.request.files.len()
    }

    #[getter]
    fn source(&self) -> &str {
        &self.0.request.source
    }

    #[getter]
    fn strict(&self) -> bool {
        self.0.request.strict
    }

    #[getter]
    fn folder(&self) -> &str {
        &self.0.request.folder
    }

    #[getter]
    fn marks(&self) -> Option<Vec<u8>> {
        self.0.request.marks.as_ref().map(Message::encode_to_vec)
    }

    fn paths(&self) -> Vec<&str> {
        let files = self.0.request.files.iter();
        files.map(|file| file.path.as_str()).collect()
    }

    fn protect(&mut self, paths: FxHashSet<String>) {
        self.0.protected = paths;
    }

    fn revive(&mut self, ids: FxHashMap<String, graph::Id>) {
        self.0.revived = ids;
    }

    #[pyo3(signature = (rules, now_ms, sieves = None))]
    fn draft(&mut self, py: Python, rules: &Rules, now_ms: i64, sieves: Option<SievesByType>) {
        fn inner(sieve: &Option<Py<Sieve>>) -> Option<&graph::Sieve> {
            sieve.as_ref().map(|sieve| &sieve.get().0)
        }
        let (by_type, for_others) = &sieves.unwrap_or_default();
        let sieves = graph::Sieves {
            by_type: by_type
                .iter()
                .map(|(name, own)| (name.clone(), inner(own)))
                .collect(),
            for_others: inner(for_others),
        };
        py.detach(|| self.0.draft(&rules.0, &sieves, now_ms));
    }
}

/// The sieve of each type that is named, and that of any other.
type SievesByType = (FxHashMap<String, Option<Py<Sieve>>>, Option<Py<Sieve>>);

/// What storing a batch did.
#[pyclass(frozen, get_all, module = "notelith._native")]
pub struct Imported {
    reply: Vec<u8>,
    ids: Vec<graph::Id>,
    suspects: Vec<graph::Id>,
    valid_types: FxHashMap<String, u32>,
    next_id: graph::Id,
}

impl From<graph::Imported> for Imported {
    fn from(stored: graph::Imported) -> Self {
        Self {
            reply: stored.reply.encode_to_vec(),
            ids: stored.ids,
            suspects: stored.suspects,
            valid_types: stored.valid_types,
            next_id: stored.next_id,
        }
    }
}
