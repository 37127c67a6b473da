//! Walks a folder, and decides what in it is a note file.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;
use notelith_parser::is_note_path;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cause;
use super::skipping::{GIT_FILE, Ignores, OWN_FILE, SkipRule, read_patterns};

const SECOND_NAME: &str = "a link to a folder that is read under another name";

/// What a walk found. Paths are relative to `root`, and a folder's ends in a slash.
#[derive(Default)]
pub struct Tree {
    pub root: PathBuf,
    pub paths: Vec<String>,
    pub skipped: usize,
    /// The folders and note files among the skipped, each with the reason.
    pub left_out: Vec<(String, String)>,
    /// An ignore file is in `failed`, so a file may be skipped that it would have brought back.
    pub has_broken_ignore_file: bool,
    pub failed: Vec<(String, String)>,
    /// Skipped links that lead nowhere. Each may be a folder whose disk is not mounted.
    pub broken_links: Vec<String>,
    pub folders: FxHashMap<String, Arc<Folder>>,
    rules: Vec<SkipRule>,
    entered: FxHashSet<PathBuf>,
    /// Links to folders, which wait so that a folder goes by its own name if it has one here.
    links: VecDeque<(String, Arc<Folder>)>,
}

/// A folder that was entered, with its ignore rules.
pub struct Folder {
    pub device: u64,
    parent: Option<Arc<Folder>>,
    real_path: PathBuf,
    ignores: Ignores,
}

impl Folder {
    fn and_ancestors(&self) -> impl Iterator<Item = &Folder> {
        std::iter::successors(Some(self), |folder| folder.parent.as_deref())
    }
}

impl Tree {
    /// Lists the note files under `root`. Enters each real folder once, however many links lead to
    /// it.
    pub fn walk(root: &Path, rules: Vec<SkipRule>) -> io::Result<Self> {
        let mut tree = Self {
            root: root.into(),
            rules,
            ..Self::default()
        };
        tree.enter(String::new(), fs::canonicalize(root)?, None)?;
        while let Some((path, parent)) = tree.links.pop_front() {
            if let Err(error) = tree.follow(&path, parent) {
                tree.failed.push((path, cause(&error)));
            }
        }
        tree.paths.sort_unstable();
        tree.left_out.sort_unstable();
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

    /// Why the walk would have passed over a note file at this path, which need not exist.
    pub fn why_skipped(&self, path: &str) -> Option<&str> {
        let Some(root) = self.folders.get("") else {
            return Some("not the file that was named");
        };
        let mut ignores = Cow::Borrowed(&root.ignores);
        for (slash, _) in path.match_indices('/') {
            if let Some(entered) = self.folders.get(&path[..=slash]) {
                ignores = Cow::Borrowed(&entered.ignores);
                continue;
            }
            let place = self.root.join(&path[..slash]);
            let why = ignores.why_skipped(&self.rules, &place, &path[..slash], true);
            if why.is_some() || place.is_symlink() {
                return why.or(Some(SECOND_NAME));
            }
            ignores = Cow::Owned(ignores.inside(&place, None, None));
        }
        ignores.why_skipped(&self.rules, &self.root.join(path), path, false)
    }

    fn leave_out(&mut self, path: String, why: String) {
        self.skipped += 1;
        self.left_out.push((path, why));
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
            self.leave_out(prefix, SECOND_NAME.into());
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
        let [git, own] = [GIT_FILE, OWN_FILE].map(|name| {
            let is_listed = entries.iter().any(|entry| entry.0 == name);
            is_listed.then(|| self.ignore_file(&place, &prefix, name))?
        });
        let none = Ignores::default();
        let outer = parent.as_ref().map_or(&none, |parent| &parent.ignores);
        let folder = Arc::new(Folder {
            device: device(&fs::metadata(&place)?),
            ignores: outer.inside(&self.root.join(prefix.trim_end_matches('/')), git, own),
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

    fn ignore_file(&mut self, place: &Path, prefix: &str, name: &str) -> Option<Gitignore> {
        let file = place.join(name);
        // Opening a pipe of that name would wait for ever.
        let (patterns, fault) = match file.is_file().then(|| fs::read(&file))? {
            Ok(bytes) => {
                let (patterns, fault) = read_patterns(place, &bytes);
                // Git passes over a bad line in silence, and its file is not ours to fault.
                (patterns, fault.filter(|_| name == OWN_FILE))
            }
            Err(error) => (None, Some(cause(&error))),
        };
        if let Some(fault) = fault {
            self.has_broken_ignore_file = true;
            self.failed.push((format!("{prefix}{name}"), fault));
        }
        patterns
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
        if let Some(why) = (folder.ignores).why_skipped(&self.rules, place, path, is_folder) {
            match is_folder {
                true => self.leave_out(format!("{path}/"), why.into()),
                false if is_note_path(path) => self.leave_out(path.into(), why.into()),
                false => self.skipped += 1,
            }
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
