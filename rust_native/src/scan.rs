//! Finds and reads the note files under a folder.

mod skipping;
mod stamps;
mod tree;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::SystemTime;

use notelith_graph::{ahead, proto};
use notelith_parser::{is_note_path, limits::NOTE_BYTES};
use prost::Message;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::errors::notelith_error;
use skipping::SkipRule;
use tree::Tree;

/// Files are read this many at a time, across cores.
const FILES_PER_READ: usize = 256;

/// The note files under a folder, which it reads in batches.
#[pyclass(module = "notelith._native")]
pub struct Scan {
    tree: Tree,
    /// One for each of the tree's paths once files have been chosen, and none before.
    etags: Vec<String>,
    /// How many of the paths have been tried.
    tried: usize,
    /// Files that have been read and did not fit the last batch, the next one last.
    waiting: Vec<io::Result<proto::File>>,
}

fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).into()
}

impl Scan {
    fn read(&self, path: &str) -> io::Result<proto::File> {
        let file = File::open(self.tree.root.join(path))?;
        let metadata = file.metadata()?;
        if metadata.len() > NOTE_BYTES as u64 {
            let reason = format!("over the limit note_bytes ({NOTE_BYTES})");
            return Err(io::Error::other(reason));
        }
        let mut data = Vec::with_capacity(metadata.len() as usize + 1);
        file.take(NOTE_BYTES as u64 + 1).read_to_end(&mut data)?;
        Ok(proto::File {
            path: path.into(),
            data: data.into(),
            write_time: metadata.modified().ok().map(Into::into),
            ..proto::File::default()
        })
    }

    fn read_with_precondition(&self, at: usize) -> io::Result<proto::File> {
        let mut file = self.read(&self.tree.paths[at])?;
        if let Some(etag) = self.etags.get(at) {
            file.create_only = etag.is_empty();
            file.etag = etag.clone();
        }
        Ok(file)
    }

    fn fill(&mut self, max_bytes: usize, max_files: usize) -> Vec<proto::File> {
        let (mut files, mut size) = (Vec::new(), 0);
        let end = self.tree.paths.len().min(self.tried + max_files);
        while self.tried < end {
            if self.waiting.is_empty() {
                let next = (self.tried..end.min(self.tried + FILES_PER_READ)).into_par_iter();
                let read = next.rev().map(|at| self.read_with_precondition(at));
                self.waiting = read.collect();
            }
            if let Some(Ok(file)) = self.waiting.last() {
                size += file.data.len() + file.path.len() + file.etag.len() + 32;
                if size > max_bytes && !files.is_empty() {
                    break;
                }
            }
            let path = &self.tree.paths[self.tried];
            match self.waiting.pop() {
                Some(Err(error)) => self.tree.failed.push((path.clone(), cause(&error))),
                read => files.extend(read.and_then(Result::ok)),
            }
            self.tried += 1;
        }
        files
    }

    /// The paths that gave a value, with it. The others join `failed`.
    fn sift<T>(&mut self, paths: Vec<String>, found: Vec<io::Result<T>>) -> Vec<(String, T)> {
        let mut values = Vec::with_capacity(found.len());
        for (path, value) in paths.into_iter().zip(found) {
            match value {
                Ok(value) => values.push((path, value)),
                Err(error) => self.tree.failed.push((path, cause(&error))),
            }
        }
        values
    }
}

#[pymethods]
impl Scan {
    #[new]
    #[pyo3(signature = (root, rules = Vec::new()))]
    fn new(py: Python, root: PathBuf, rules: Vec<(String, bool, String)>) -> PyResult<Self> {
        let compile = |(pattern, ignore_case, reason): (String, bool, String)| {
            SkipRule::new(&pattern, ignore_case, reason).map_err(PyValueError::new_err)
        };
        let rules = rules.into_iter().map(compile).collect::<PyResult<_>>()?;
        let tree = py.detach(|| {
            if fs::metadata(&root)?.is_dir() {
                return Tree::walk(&root, rules);
            }
            let name = root.file_name().and_then(|name| name.to_str());
            let name = name.filter(|name| is_note_path(name) && root.is_file());
            let name = name.ok_or_else(|| io::Error::other("not a folder or a Markdown file"))?;
            Ok(Tree::of_one_file(root.with_file_name(""), name))
        });
        let tree = tree.map_err(|error| {
            let root = root.display().to_string();
            let message = format!("cannot read {root}: {}", cause(&error));
            notelith_error("FOLDER_REFUSED", message, vec![("path", root)])
        })?;
        Ok(Self {
            tree,
            etags: Vec::new(),
            tried: 0,
            waiting: Vec::new(),
        })
    }

    #[staticmethod]
    fn pattern_fault(pattern: &str, ignore_case: bool) -> Option<String> {
        SkipRule::new(pattern, ignore_case, String::new()).err()
    }

    fn __len__(&self) -> usize {
        self.tree.paths.len()
    }

    #[getter]
    fn skipped(&self) -> usize {
        self.tree.skipped
    }

    #[getter]
    fn left_out(&self) -> Vec<(String, String)> {
        self.tree.left_out.clone()
    }

    #[getter]
    fn has_broken_ignore_file(&self) -> bool {
        self.tree.has_broken_ignore_file
    }

    #[getter]
    fn paths(&self) -> Vec<&str> {
        self.tree.paths.iter().map(String::as_str).collect()
    }

    #[getter]
    fn failed(&self) -> Vec<(String, String)> {
        self.tree.failed.clone()
    }

    #[getter]
    fn broken_links(&self) -> Vec<String> {
        self.tree.broken_links.clone()
    }

    #[getter]
    fn folders(&self) -> FxHashMap<&str, u64> {
        let folders = self.tree.folders.iter();
        folders.map(|(path, f)| (path.as_str(), f.device)).collect()
    }

    fn skips(&self, path: &str) -> bool {
        self.tree.why_skipped(path).is_some()
    }

    fn why_skipped(&self, path: &str) -> Option<&str> {
        self.tree.why_skipped(path)
    }

    fn stamps(&mut self, py: Python) -> Vec<(String, (u64, u64))> {
        py.detach(|| {
            let now = SystemTime::now();
            let stamp = |path: &String| {
                let status = fs::metadata(self.tree.root.join(path))?;
                Ok((stamps::signature(&status, now), stamps::identity(&status)))
            };
            let found = self.tree.paths.par_iter().map(stamp).collect();
            self.sift(self.tree.paths.clone(), found)
        })
    }

    fn checksums(&mut self, py: Python, paths: Vec<String>) -> Vec<(String, String)> {
        py.detach(|| {
            let checksum =
                |path: &String| Ok(notelith_graph::hex(&Sha256::digest(self.read(path)?.data)));
            let found = paths.par_iter().map(checksum).collect();
            self.sift(paths, found)
        })
    }

    fn narrow(&mut self, place: &str) {
        let is_inside = |path: &str| {
            let rest = path.strip_prefix(place);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.tree.paths.retain(|path| is_inside(path));
        self.tree.failed.retain(|(path, _)| is_inside(path));
        self.tree.left_out.retain(|(path, _)| is_inside(path));
        self.tree.skipped = self.tree.left_out.len();
    }

    fn choose(&mut self, files: Vec<(String, String)>) {
        (self.tree.paths, self.etags) = files.into_iter().unzip();
        self.tried = 0;
        self.waiting.clear();
    }

    fn next_batch<'py>(
        &mut self,
        py: Python<'py>,
        max_bytes: usize,
        max_files: usize,
    ) -> PyResult<Option<(Bound<'py, PyBytes>, usize)>> {
        let before = self.tried;
        if before == self.tree.paths.len() {
            return Ok(None);
        }
        let request = proto::ImportNotesRequest {
            files: py.detach(|| ahead(|| self.fill(max_bytes, max_files.max(1)))),
            ..proto::ImportNotesRequest::default()
        };
        // Nothing else can see the new bytes yet, so they are filled without the GIL.
        let bytes = PyBytes::new_with(py, request.encoded_len(), |mut buffer| {
            py.detach(move || request.encode_raw(&mut buffer));
            Ok(())
        })?;
        Ok(Some((bytes, self.tried - before)))
    }
}
