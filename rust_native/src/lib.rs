//! `notelith._native`: the only code that knows Python. `_native.pyi` documents it.

mod crashes;
mod directory;
mod drafts;
mod errors;
mod files;
mod formats;
mod graph;
mod lists;
mod memory;
mod query;
mod reads;
mod renames;
mod scan;
mod search;
mod sieve;
mod tables;
mod text;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
mod _native {
    use std::collections::HashMap;

    use notelith_graph::{Error, Table};
    use notelith_parser as parser;
    use prost::Message;
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;

    use crate::errors::raise;

    #[pymodule_export]
    use crate::{
        crashes::set_crash_report,
        directory::PageDirectory,
        drafts::{Batch, Draft, Imported, Layout, Rules},
        files::{exchange_files, file_system_type, rename_to_new},
        formats::{GraphExport, GraphImport},
        graph::Graph,
        lists::{NoteIds, SortedMatches},
        memory::{FactRules, Turn, events, facts, turns},
        query::{PackedGraph, QuerySource, Statement, export_graph, typed_text},
        reads::{ReadBatch, ReadStep},
        renames::Renaming,
        scan::Scan,
        search::{Hit, Matches, WordIndex, passages},
        sieve::Sieve,
        text::{display_width, unified_diff},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const BUILD_PROFILE: &str = if cfg!(debug_assertions) {
        "debug"
    } else {
        "release"
    };

    #[pymodule_export]
    const INDEX_FORMAT: u32 = notelith_search::FORMAT;

    #[pymodule_export]
    const PACKED_FORMAT: u32 = notelith_query_graph::FORMAT;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let limits = parser::limits::ALL.iter().chain(&notelith_graph::LIMITS);
        let limits = limits.chain(&notelith_query::FIXED_LIMITS);
        module.add("LIMITS", limits.copied().collect::<HashMap<_, _>>())?;
        module.add("TABLES", Table::NAMES)
    }

    #[pyfunction]
    fn snake(name: &str) -> String {
        parser::snake(name)
    }

    #[pyfunction]
    fn slug(name: &str) -> String {
        parser::slug(name)
    }

    #[pyfunction]
    fn permalink(path: &str) -> String {
        parser::permalink(path)
    }

    #[pyfunction]
    fn etag(id: u32, revision: u64) -> String {
        notelith_graph::etag(id, revision)
    }

    #[pyfunction]
    fn is_note_path(path: &str) -> bool {
        parser::is_note_path(path)
    }

    #[pyfunction]
    fn check_path(path: &str) -> PyResult<()> {
        notelith_graph::check_path(path).map_err(raise)
    }

    #[pyfunction]
    fn readable(data: &[u8]) -> std::borrow::Cow<'_, str> {
        parser::Text::readable(data)
    }

    #[pyfunction]
    fn load_yaml(text: &str) -> PyResult<Vec<u8>> {
        let value = parser::load_yaml(text).map_err(|r| raise(Error::unreadable("", r)))?;
        Ok(notelith_graph::value(value).encode_to_vec())
    }

    #[pyfunction]
    fn parse_date(text: &str, now_ms: i64) -> PyResult<i64> {
        let options = parser::Options {
            written: now_ms,
            ..parser::Options::default()
        };
        parser::parse_date(text, &options).map_err(PyValueError::new_err)
    }

    #[pyfunction]
    fn time_parsers(notes: Vec<(String, Vec<u8>)>, bare: bool) -> PyResult<(f64, usize)> {
        let start = std::time::Instant::now();
        let mut found = 0;
        for (path, data) in &notes {
            let refused = |refusal| raise(Error::unreadable(path, refusal));
            found += if bare {
                parser::commonmark_events(str::from_utf8(data).unwrap_or_default())
            } else {
                let text = parser::Text::decode(data).map_err(refused)?;
                let note = parser::parse(path, &text, &Default::default()).map_err(refused)?;
                note.observations.len() + note.relations.len()
            };
        }
        Ok((start.elapsed().as_secs_f64(), found))
    }
}
