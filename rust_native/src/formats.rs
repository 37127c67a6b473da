//! Python classes for importing and exporting graphs in other formats.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use notelith_formats as formats;
use notelith_formats::{Format, Input, Settings};
use notelith_graph::proto::ImportNotesRequest;
use prost::Message;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::errors::notelith_error;

fn format_named(name: &str) -> PyResult<Format> {
    match name {
        "csv" => Ok(Format::Csv),
        "jsonl" => Ok(Format::JsonLines),
        "graphml" => Ok(Format::GraphMl),
        _ => Err(PyValueError::new_err(format!("no format {name}"))),
    }
}

/// The failures, their number, the notices, and the number of edges.
type Report = (Vec<(u32, u32, String)>, u64, BTreeMap<String, u64>, u64);

/// Files of nodes and edges that have been read, as batches of notes. One thread may take batches
/// while another reports.
#[pyclass(frozen, module = "notelith._native")]
pub struct GraphImport(Mutex<formats::GraphImport>);

impl GraphImport {
    fn inner(&self) -> MutexGuard<'_, formats::GraphImport> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl GraphImport {
    #[new]
    #[pyo3(signature = (files, *, delimiter, columns, has_labels, overwrites, defaults))]
    fn new(
        py: Python,
        files: Vec<(PathBuf, String, bool, String)>,
        delimiter: Option<char>,
        columns: Vec<(String, String)>,
        has_labels: bool,
        overwrites: bool,
        defaults: (String, String, Vec<String>),
    ) -> PyResult<Self> {
        let input = |(path, format, is_edges, label): (_, String, _, _)| {
            Ok(Input {
                path,
                format: format_named(&format)?,
                is_edges,
                label,
            })
        };
        let inputs = files.into_iter().map(input).collect::<PyResult<Vec<_>>>()?;
        let settings = Settings {
            delimiter,
            columns,
            has_labels,
            overwrites,
            verb: defaults.0,
            category: defaults.1,
            typed_folders: defaults.2,
        };
        let read = py.detach(|| formats::GraphImport::read(&inputs, &settings));
        read.map(|import| Self(import.into()))
            .map_err(|(file, problem)| {
                let path = file
                    .map_or_else(std::env::temp_dir, |at| inputs[at].path.clone())
                    .display()
                    .to_string();
                let line = if problem.line > 0 {
                    format!(":{}", problem.line)
                } else {
                    String::new()
                };
                let message = format!("{path}{line}: {}", problem.message);
                notelith_error(
                    "UNREADABLE_NOTE",
                    message,
                    vec![("path", path), ("line", problem.line.to_string())],
                )
            })
    }

    fn __len__(&self, py: Python) -> usize {
        py.detach(|| self.inner().progress().0)
    }

    fn next_batch(
        &self,
        py: Python,
        max_bytes: usize,
        max_files: usize,
    ) -> PyResult<Option<(Vec<u8>, usize)>> {
        py.detach(|| {
            let mut import = self.inner();
            let (total, before) = import.progress();
            let request = ImportNotesRequest {
                files: import.next_batch(max_bytes, max_files)?,
                ..Default::default()
            };
            Ok((before < total).then(|| (request.encode_to_vec(), import.progress().1 - before)))
        })
    }

    fn report(&self) -> Report {
        let report = &self.inner().report;
        (
            report.failures.clone(),
            report.failure_count,
            report.notices.clone(),
            report.edge_count,
        )
    }

    fn places(&self, paths: FxHashSet<String>) -> FxHashMap<String, (u32, u32)> {
        self.inner().places(&paths)
    }
}

/// The replies of `ExportGraph`, on their way to files.
#[pyclass(module = "notelith._native")]
pub struct GraphExport(formats::GraphExport);

#[pymethods]
impl GraphExport {
    #[new]
    fn new(only: Option<FxHashSet<(String, String, String)>>) -> PyResult<Self> {
        Ok(Self(formats::GraphExport::new(only)?))
    }

    fn add(&mut self, py: Python, replies: Vec<Vec<u8>>) -> PyResult<()> {
        Ok(py.detach(|| self.0.add(&replies))?)
    }

    fn write(&mut self, py: Python, format: &str, paths: Vec<PathBuf>) -> PyResult<(u64, u64)> {
        let format = format_named(format)?;
        Ok(py.detach(|| self.0.write(format, &paths))?)
    }
}
