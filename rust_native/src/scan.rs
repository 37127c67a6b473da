//! Finds and reads the note files under a folder.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use notelith_graph::proto;
use notelith_parser::{is_note_path, limits::NOTE_BYTES};
use prost::Message;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rayon::prelude::*;

use crate::errors::notelith_error;

/// Files are read this many at a time, across cores.
const FILES_PER_READ: usize = 256;

#[pyclass(module = "notelith._native")]
#[derive(Default)]
pub struct Scan {
    root: PathBuf,
    paths: Vec<String>,
    #[pyo3(get)]
    skipped: usize,
    #[pyo3(get)]
    failed: Vec<(String, String)>,
    /// How many of `paths` have been tried.
    tried: usize,
    /// Files that have been read and did not fit the last batch, the next one last.
    waiting: Vec<io::Result<proto::File>>,
}

/// The folders that the walk is inside, outermost first.
#[derive(Default)]
struct Ancestors {
    real_paths: Vec<PathBuf>,
    ignores: Vec<Gitignore>,
}

fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).into()
}

impl Scan {
    fn walk(&mut self, folder: &Path, prefix: &str, ancestors: &mut Ancestors) -> io::Result<()> {
        let real_path = fs::canonicalize(folder)?;
        if ancestors
            .real_paths
            .iter()
            .any(|p| p.starts_with(&real_path))
        {
            return Err(io::Error::other("a symbolic link makes a loop"));
        }
        let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        let depth = ancestors.ignores.len();
        if let Ok(rules) = fs::read(folder.join(".gitignore")) {
            let mut builder = GitignoreBuilder::new(folder);
            // As in git, a line that is no pattern names nothing.
            for line in notelith_parser::Text::readable(&rules).lines() {
                _ = builder.add_line(None, line);
            }
            ancestors.ignores.extend(builder.build());
        }
        ancestors.real_paths.push(real_path);
        for entry in entries {
            let name = entry.file_name();
            let path = [prefix, &name.to_string_lossy()].concat();
            if let Err(error) = self.visit(&entry, &path, name.to_str(), ancestors) {
                self.failed.push((path, cause(&error)));
            }
        }
        ancestors.real_paths.pop();
        ancestors.ignores.truncate(depth);
        Ok(())
    }

    fn visit(
        &mut self,
        entry: &fs::DirEntry,
        path: &str,
        name: Option<&str>,
        ancestors: &mut Ancestors,
    ) -> io::Result<()> {
        let kind = match entry.file_type()? {
            link if link.is_symlink() => fs::metadata(entry.path()).map(|m| m.file_type()),
            kind => Ok(kind),
        };
        let is_folder = kind.as_ref().is_ok_and(fs::FileType::is_dir);
        let verdicts = ancestors.ignores.iter().rev();
        let mut verdicts = verdicts.map(|rules| rules.matched(entry.path(), is_folder));
        let ignored = verdicts
            .find(|v| !v.is_none())
            .is_some_and(|v| v.is_ignore());
        let own_name = path.rsplit('/').next().unwrap_or(path);
        // macOS keeps a file's attributes in `._name`, and Emacs its lock in `.#name`.
        let hidden = match is_folder {
            true => own_name.starts_with('.'),
            false => own_name.starts_with("._") || own_name.starts_with(".#"),
        };
        let looping = kind.is_err() && kind.as_ref().is_err_and(is_loop);
        if ignored || hidden || !(is_folder || looping || is_note_path(path)) {
            self.skipped += 1;
        } else if name.is_none() {
            return Err(io::Error::other("the name is not valid UTF-8"));
        } else if is_folder {
            self.walk(&entry.path(), &format!("{path}/"), ancestors)?;
        } else if kind?.is_file() {
            self.paths.push(path.into());
        } else {
            return Err(io::Error::other("not a regular file"));
        }
        Ok(())
    }

    fn read(&self, path: &str) -> io::Result<proto::File> {
        let file = File::open(self.root.join(path))?;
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

    fn fill(&mut self, max_bytes: usize, max_files: usize) -> Vec<proto::File> {
        let (mut files, mut size) = (Vec::new(), 0);
        let end = self.paths.len().min(self.tried + max_files);
        while self.tried < end {
            if self.waiting.is_empty() {
                let paths = &self.paths[self.tried..end.min(self.tried + FILES_PER_READ)];
                self.waiting = paths.par_iter().rev().map(|path| self.read(path)).collect();
            }
            if let Some(Ok(file)) = self.waiting.last() {
                size += file.data.len() + file.path.len() + 32;
                if size > max_bytes && !files.is_empty() {
                    break;
                }
            }
            let path = &self.paths[self.tried];
            match self.waiting.pop() {
                Some(Err(error)) => self.failed.push((path.clone(), cause(&error))),
                read => files.extend(read.and_then(Result::ok)),
            }
            self.tried += 1;
        }
        files
    }
}

fn is_loop(error: &io::Error) -> bool {
    format!("{:?}", error.kind()) == "FilesystemLoop"
}

fn stat(path: &str, metadata: &Metadata) -> (String, u64, i128, i128, u64) {
    let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
    let modified = match modified.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    };
    #[cfg(unix)]
    let (changed, inode) = {
        use std::os::unix::fs::MetadataExt;
        let seconds = i128::from(metadata.ctime()) * 1_000_000_000;
        (seconds + i128::from(metadata.ctime_nsec()), metadata.ino())
    };
    #[cfg(not(unix))]
    let (changed, inode) = (modified, 0);
    (path.into(), metadata.len(), modified, changed, inode)
}

#[pymethods]
impl Scan {
    #[new]
    fn new(py: Python, root: PathBuf) -> PyResult<Self> {
        let mut scan = Self::default();
        let found = py.detach(|| {
            if fs::metadata(&root)?.is_dir() {
                scan.root = root.clone();
                return scan.walk(&root, "", &mut Ancestors::default());
            }
            let name = root.file_name().and_then(|name| name.to_str());
            let name = name.filter(|name| is_note_path(name) && root.is_file());
            let name = name.ok_or_else(|| io::Error::other("not a folder or a Markdown file"))?;
            scan.paths.push(name.into());
            scan.root = root.with_file_name("");
            Ok(())
        });
        found.map_err(|error| {
            let root = root.display().to_string();
            let message = format!("cannot read {root}: {}", cause(&error));
            notelith_error("FOLDER_REFUSED", message, vec![("path", root)])
        })?;
        scan.paths.sort_unstable();
        scan.failed.sort_unstable();
        Ok(scan)
    }

    fn __len__(&self) -> usize {
        self.paths.len()
    }

    fn stats(&mut self, py: Python) -> Vec<(String, u64, i128, i128, u64)> {
        py.detach(|| {
            let read = |path: &String| fs::metadata(self.root.join(path));
            let found: Vec<_> = self.paths.par_iter().map(read).collect();
            let mut stats = Vec::with_capacity(found.len());
            for (path, metadata) in self.paths.iter().zip(found) {
                match metadata {
                    Ok(metadata) => stats.push(stat(path, &metadata)),
                    Err(error) => self.failed.push((path.clone(), cause(&error))),
                }
            }
            stats
        })
    }

    fn next_batch<'py>(
        &mut self,
        py: Python<'py>,
        max_bytes: usize,
        max_files: usize,
    ) -> PyResult<Option<(Bound<'py, PyBytes>, usize)>> {
        let before = self.tried;
        if before == self.paths.len() {
            return Ok(None);
        }
        let request = proto::ImportNotesRequest {
            files: py.detach(|| self.fill(max_bytes, max_files.max(1))),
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
