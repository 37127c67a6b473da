//! The rules by which a walk leaves out a file or a folder, and which of them outranks which.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::{Regex, RegexBuilder};

pub const GIT_FILE: &str = ".gitignore";
pub const OWN_FILE: &str = ".notelithignore";

/// The most memory that one compiled pattern may take. Patterns come from users' settings.
const PATTERN_BYTES: usize = 1 << 20;

/// Files that a dialect does not count as notes.
pub struct SkipRule {
    pattern: Regex,
    reason: String,
}

impl SkipRule {
    /// Compiles a rule, or says in one line what is wrong with its pattern.
    pub fn new(pattern: &str, ignore_case: bool, reason: String) -> Result<Self, String> {
        let pattern = RegexBuilder::new(pattern)
            .case_insensitive(ignore_case)
            .size_limit(PATTERN_BYTES)
            .build()
            .map_err(|error| {
                let text = error.to_string();
                let last = text.lines().last().unwrap_or_default();
                last.trim_start_matches("error: ").to_owned()
            })?;
        Ok(Self { pattern, reason })
    }
}

/// Reads an ignore file of the folder at `place`. Also gives the first line that is no pattern,
/// which names nothing, as in git.
pub fn read_patterns(place: &Path, file: &[u8]) -> (Option<Gitignore>, Option<String>) {
    let (mut builder, mut fault) = (GitignoreBuilder::new(place), None);
    for (line, number) in notelith_parser::Text::readable(file).lines().zip(1..) {
        if let Err(error) = builder.add_line(None, line) {
            fault.get_or_insert_with(|| format!("line {number} is no pattern: {error}"));
        }
    }
    (builder.build().ok(), fault)
}

/// The ignore files that hold in one folder, the nearest last.
#[derive(Clone, Default)]
pub struct Ignores {
    git: Vec<Arc<Gitignore>>,
    own: Vec<Arc<Gitignore>>,
    /// A `!` of ours names this folder or one above it, so no dialect's rule holds here.
    is_brought_back: bool,
}

/// Whether the nearest file that names the place ignores it.
fn verdict(files: &[Arc<Gitignore>], place: &Path, is_folder: bool) -> Option<bool> {
    let mut matches = files.iter().rev().map(|f| f.matched(place, is_folder));
    matches.find(|m| !m.is_none()).map(|m| m.is_ignore())
}

impl Ignores {
    /// The rules of the subfolder at `place`, which has these ignore files of its own.
    pub fn inside(&self, place: &Path, git: Option<Gitignore>, own: Option<Gitignore>) -> Self {
        let mut inner = self.clone();
        inner.is_brought_back |= verdict(&self.own, place, true) == Some(false);
        inner.git.extend(git.map(Arc::new));
        inner.own.extend(own.map(Arc::new));
        inner
    }

    /// Why this entry of the folder is left out, if it is. `path` is `place` from the walk's root.
    ///
    /// A dialect's rules judge files only, so a `!` can bring back one file of a folder.
    pub fn why_skipped<'a>(
        &self,
        rules: &'a [SkipRule],
        place: &Path,
        path: &str,
        is_folder: bool,
    ) -> Option<&'a str> {
        let name = path.rsplit('/').next().unwrap_or(path);
        if is_folder && name.starts_with('.') {
            return Some("hidden folder");
        }
        // macOS keeps a file's attributes in `._name`, and Emacs its lock in `.#name`.
        if name.starts_with("._") || name.starts_with(".#") {
            return Some("another program's side file");
        }
        if let Some(is_ignored) = verdict(&self.own, place, is_folder) {
            return is_ignored.then_some("named by .notelithignore");
        }
        if verdict(&self.git, place, is_folder) == Some(true) {
            return Some("named by .gitignore");
        }
        if is_folder || self.is_brought_back {
            return None;
        }
        let rule = rules.iter().find(|rule| rule.pattern.is_match(path))?;
        Some(&rule.reason)
    }
}
