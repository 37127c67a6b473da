//! Text helpers from libraries: a line diff, and the width of text in a terminal.

use std::fmt::Write;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use similar::algorithms::{Capture, Replace, diff_slices_deadline};
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, DiffableStr, group_diff_ops};
use unicode_width::UnicodeWidthStr;

const CONTEXT_LINES: usize = 3;

/// How long to search for a short diff. What is left after that is shown as replaced, so the diff
/// is still correct.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// The unified diff of two texts, or nothing if they are equal. Lines end at LF, CRLF or a lone CR.
#[pyfunction]
pub fn unified_diff(py: Python, old: &str, new: &str, old_label: &str, new_label: &str) -> String {
    py.detach(|| {
        let (old, new) = (old.tokenize_lines(), new.tokenize_lines());
        // `similar::TextDiff` would add a pass that tidies the hunks and ignores the deadline.
        let mut found = Replace::new(Capture::new());
        let deadline = Some(Instant::now() + SEARCH_TIME);
        let Ok(()) = diff_slices_deadline(Algorithm::Patience, &mut found, &old, &new, deadline);
        let mut out = String::new();
        for hunk in group_diff_ops(found.into_inner().into_ops(), CONTEXT_LINES) {
            if out.is_empty() {
                _ = writeln!(out, "--- {old_label}\n+++ {new_label}");
            }
            _ = writeln!(out, "{}", UnifiedHunkHeader::new(&hunk));
            for change in hunk.iter().flat_map(|op| op.iter_changes(&old, &new)) {
                push_line(&mut out, change.tag(), change.value());
            }
        }
        out
    })
}

/// Appends one line of a hunk. It always ends in LF, which is all that readers of diffs split at.
fn push_line(out: &mut String, tag: ChangeTag, line: &str) {
    let end = match line.as_bytes().last() {
        Some(b'\n') => "",
        Some(b'\r') => "\n",
        _ => "\n\\ No newline at end of file\n",
    };
    _ = write!(out, "{tag}{line}{end}");
}

/// How many columns of a terminal the text takes.
#[pyfunction]
pub fn display_width(text: &str) -> usize {
    text.width()
}
