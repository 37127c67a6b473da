//! Tasks: list items with a checkbox, and Logseq's blocks with a marker.

use super::shape::{bracketed, is_checkbox};
use super::statements::Marked;
use crate::inline::Kind;
use crate::lines::trim;
use crate::{Dialect, Millis, Options, Span, Task, TaskStatus, dates, logseq};

/// Logseq's markers. Those that it shows with an empty checkbox are open.
const MARKERS: [(&str, TaskStatus); 10] = [
    ("TODO", TaskStatus::Open),
    ("DOING", TaskStatus::Open),
    ("LATER", TaskStatus::Open),
    ("NOW", TaskStatus::Open),
    ("WAIT", TaskStatus::Open),
    ("WAITING", TaskStatus::Open),
    ("IN-PROGRESS", TaskStatus::Open),
    ("DONE", TaskStatus::Done),
    ("CANCELED", TaskStatus::Other),
    ("CANCELLED", TaskStatus::Other),
];

/// What comes before a date in the Tasks plugin, in Kanban and in a time qualifier, with the name
/// that Dataview gives the field.
const DATE_SIGNS: [(&str, &str); 11] = [
    ("📅", "due"),
    ("📆", "due"),
    ("🗓", "due"),
    ("@{", "due"),
    ("@due:", "due"),
    ("⏳", "scheduled"),
    ("⌛", "scheduled"),
    ("🛫", "start"),
    ("➕", "created"),
    ("✅", "completion"),
    ("❌", "cancelled"),
];

/// The length of `2026-03-01`.
const DATE_BYTES: usize = 10;

/// Reads the list item at `span` as a task, without its line number and its inline fields. Its text
/// ends at `end`.
pub(super) fn read(marked: &Marked, span: Span, end: usize) -> Option<Task> {
    let source = marked.source;
    let (marker_span, status, text_start) = marker(source, span.clone(), marked.dialect)?;
    let text_span = text_start..end.max(text_start);
    let text = marked.text(text_span.clone());
    let links = marked.within(&text_span, Kind::Wikilink);
    let bracketed = links
        .filter(|link| marked.dialect == Dialect::Logseq && logseq::is_bracketed_tag(source, link));
    let tags = marked
        .within(&text_span, Kind::Tag)
        .cloned()
        .chain(bracketed.map(|link| link.start + 2..link.end - 2));
    Some(Task {
        status,
        marker: source[marker_span.clone()].into(),
        tags: tags.map(|tag| source[tag].into()).collect(),
        fields: signed_dates(&text),
        text,
        span,
        marker_span,
        ..Task::default()
    })
}

/// The marker's span, its meaning, and where the text after it starts.
fn marker(source: &str, span: Span, dialect: Dialect) -> Option<(Span, TaskStatus, usize)> {
    let text = &source[span.clone()];
    if let Some((inside, after)) = bracketed(text) {
        let status = match inside.trim() {
            _ if !is_checkbox(inside) || inside.contains('\n') => return None,
            "" => TaskStatus::Open,
            "x" | "X" => TaskStatus::Done,
            _ => TaskStatus::Other,
        };
        return Some((
            span.start + 1..span.start + 1 + inside.len(),
            status,
            span.end - after.len(),
        ));
    }
    let word = text
        .split(char::is_whitespace)
        .next()
        .filter(|_| dialect == Dialect::Logseq)?;
    let (_, status) = MARKERS.into_iter().find(|(marker, _)| *marker == word)?;
    let end = span.start + word.len();
    Some((span.start..end, status, trim(source, end..span.end).start))
}

fn signed_dates(text: &str) -> Vec<(String, String)> {
    if text.is_ascii() && !text.contains('@') {
        return Vec::new();
    }
    let found = DATE_SIGNS.into_iter().filter_map(|(sign, key)| {
        let rest = text
            .split_once(sign)?
            .1
            .trim_start_matches(['\u{fe0f}', ' ', '[']);
        let date = rest.get(..DATE_BYTES)?;
        let is_date = date.bytes().enumerate().all(|(at, b)| {
            if at == 4 || at == 7 {
                b == b'-'
            } else {
                b.is_ascii_digit()
            }
        });
        is_date.then(|| (key.into(), date.into()))
    });
    found.collect()
}

/// The field that a line such as `DEADLINE: <2026-03-01 Sun>` gives a Logseq block.
pub(super) fn planned_date(line: &str) -> Option<(String, String)> {
    let (word, rest) = line.split_once(": <")?;
    let key = match word {
        "DEADLINE" => "due",
        "SCHEDULED" => "scheduled",
        _ => return None,
    };
    Some((key.into(), rest.get(..DATE_BYTES)?.into()))
}

/// The moment that a field gives, if it is a task's `due`. `Err` says why it gives none.
pub(super) fn due(
    (key, value): &(String, String),
    options: &Options,
) -> Option<Result<Millis, String>> {
    // People link the date to their daily note.
    let date = value.trim_start_matches("[[").trim_end_matches("]]");
    (key.eq_ignore_ascii_case("due") && !date.is_empty()).then(|| dates::parse_date(date, options))
}
