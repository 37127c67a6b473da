//! Walks a folder, and decides what in it is a note file.

use std::collections::VecDeque;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use notelith_parser::is_note_path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cause;

/// What a walk found. Paths are relative to `root`, and a folder's ends in a slash.
#[derive(Default)]
pub struct Tree {
    pub root: PathBuf,
    pub paths: Vec<String>,
    pub skipped: usize,
    pub failed: Vec<(String, String)>,
    /// Skipped links that lead nowhere. Each may be a folder whose disk is not mounted.
    pub broken_links: Vec<String>,
    pub folders: FxHashMap<String, Arc<Folder>>,
    entered: FxHashSet<PathBuf>,
    /// Links to folders, which wait so that a folder goes by its own name if it has one here.
    links: VecDeque<(String, Arc<Folder>)>,
}

/// A folder that was entered, with its ignore rules.
pub struct Folder {
    pub device: u64,
    parent: Option<Arc<Folder>>,
    real_path: PathBuf,
    ignores: Option<Gitignore>,
}

impl Folder {
    fn and_ancestors(&self) -> impl Iterator<Item = &Folder> {
        std::iter::successors(Some(self), |folder| folder.parent.as_deref())
    }

    fn leaves_out(&self, place: &Path, name: &str, is_folder: bool) -> bool {
        // macOS keeps a file's attributes in `._name`, and Emacs its lock in `.#name`.
        let hidden = match is_folder {
            true => name.starts_with('.'),
            false => name.starts_with("._") || name.starts_with(".#"),
        };
        let rules = self.and_ancestors().filter_map(|f| f.ignores.as_ref());
        let mut verdicts = rules.map(|rules| rules.matched(place, is_folder));
        hidden || (verdicts.find(|v| !v.is_none())).is_some_and(|v| v.is_ignore())
    }
}

impl Tree {
    /// Lists the note files under `root`. Enters each real folder once, however many links lead to
    /// it.
    pub fn walk(root: &Path) -> io::Result<Self> {
        let mut tree = Self {
            root: root.into(),
            ..Self::default()
        };
        tree.enter(String::new(), fs::canonicalize(root)?, None)?;
        while let Some((path, parent)) = tree.links.pop_front() {
            if let Err(error) = tree.follow(&path, parent) {
                tree.failed.push((path, cause(&error)));
            }
        }
        tree.paths.sort_unstable();
        tree.failed.sort_unstable();
        Ok(tree)
    }

    /// A tree that holds only this file.
    pub fn of_one_file(folder: PathBuf, name: &str) -> Self {
        Self {
            root: folder,
            paths: vec![name.into()],
            ..Self::default()
        }
    }

    /// Whether the walk would have passed over a note file at this path, which need not exist.
    pub fn skips(&self, path: &str) -> bool {
        let Some(mut folder) = self.folders.get("") else {
            return true;
        };
        let mut start = 0;
        for (slash, _) in path.match_indices('/') {
            let place = self.root.join(&path[..slash]);
            match self.folders.get(&path[..=slash]) {
                Some(inner) => folder = inner,
                None if folder.leaves_out(&place, &path[start..slash], true) => return true,
                None if place.is_symlink() => return true,
                None => {}
            }
            start = slash + 1;
        }
        folder.leaves_out(&self.root.join(path), &path[start..], false)
    }

    fn follow(&mut self, path: &str, parent: Arc<Folder>) -> io::Result<()> {
        let real_path = fs::canonicalize(self.root.join(path))?;
        if (parent.and_ancestors()).any(|folder| folder.real_path.starts_with(&real_path)) {
            return Err(io::Error::other("a symbolic link makes a loop"));
        }
        self.enter(format!("{path}/"), real_path, Some(parent))
    }

    fn enter(
        &mut self,
        prefix: String,
        real_path: PathBuf,
        parent: Option<Arc<Folder>>,
    ) -> io::Result<()> {
        if self.entered.contains(&real_path) {
            self.skipped += 1;
            return Ok(());
        }
        let place = self.root.join(&prefix);
        let mut entries = Vec::new();
        for entry in fs::read_dir(&place)? {
            let entry = entry?;
            entries.push((entry.file_name(), entry.file_type()));
        }
        // Which of two links to a folder is followed must not depend on the file system.
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        self.entered.insert(real_path.clone());
        let folder = Arc::new(Folder {
            device: device(&fs::metadata(&place)?),
            ignores: self.ignores(&place, &prefix),
            parent,
            real_path,
        });
        for (name, kind) in entries {
            let path = [&prefix, &*name.to_string_lossy()].concat();
            let visited = kind.and_then(|kind| self.visit(&folder, &place.join(name), &path, kind));
            if let Err(error) = visited {
                self.failed.push((path, cause(&error)));
            }
        }
        self.folders.insert(prefix, folder);
        Ok(())
    }

    fn ignores(&mut self, place: &Path, prefix: &str) -> Option<Gitignore> {
        let file = place.join(".gitignore");
        // Opening a pipe of that name would wait for ever.
        let rules = file.is_file().then(|| fs::read(&file))?;
        let report = |error: &_| (self.failed).push((format!("{prefix}.gitignore"), cause(error)));
        let rules = rules.inspect_err(report).ok()?;
        let mut builder = GitignoreBuilder::new(place);
        // As in git, a line that is no pattern names nothing.
        for line in notelith_parser::Text::readable(&rules).lines() {
            _ = builder.add_line(None, line);
        }
        builder.build().ok()
    }

    fn visit(
        &mut self,
        folder: &Arc<Folder>,
        place: &Path,
        path: &str,
        own_kind: fs::FileType,
    ) -> io::Result<()> {
        let kind = match own_kind.is_symlink() {
            true => fs::metadata(place).map(|target| target.file_type()),
            false => Ok(own_kind),
        };
        let is_folder = kind.as_ref().is_ok_and(fs::FileType::is_dir);
        let name = path.rsplit('/').next().unwrap_or(path);
        if folder.leaves_out(place, name, is_folder) {
            self.skipped += 1;
        } else if !is_folder && !is_note_path(path) {
            match kind {
                Ok(_) => {}
                Err(_) if name.starts_with('.') => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    self.broken_links.push(path.into());
                }
                // A link that loops, or that may not be followed, could be a folder of notes.
                Err(error) => return Err(error),
            }
            self.skipped += 1;
        } else if place.file_name().and_then(|name| name.to_str()).is_none() {
            return Err(io::Error::other("the name is not valid UTF-8"));
        } else if is_folder && own_kind.is_symlink() {
            self.links.push_back((path.into(), folder.clone()));
        } else if is_folder {
            let real_path = folder.real_path.join(name);
            self.enter(format!("{path}/"), real_path, Some(folder.clone()))?;
        } else if kind?.is_file() {
            self.paths.push(path.into());
        } else {
            return Err(io::Error::other("not a regular file"));
        }
        Ok(())
    }
}

#[cfg(unix)]
fn device(metadata: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::dev(metadata)
}

#[cfg(not(unix))]
fn device(_: &fs::Metadata) -> u64 {
    0
}
