//! Dataview's inline fields: `key:: value` on a line, `[key:: value]` and `(key:: value)`.

use memchr::memmem;

use super::statements::Marked;
use crate::lines::{self, trim};
use crate::{Dialect, InlineField, Span};

/// A longer run of words before `::` is a sentence.
const KEY_BYTES: usize = 100;

const EMPHASIS: [char; 3] = ['*', '_', '~'];

/// Adds the fields of the block's text at `span`, in order and without their line numbers.
pub(super) fn find(marked: &Marked, span: Span, found: &mut Vec<InlineField>) {
    for (start, text) in lines::split(marked.source, span.clone()) {
        if memmem::find(text.as_bytes(), b"::").is_none() {
            continue;
        }
        let line = start..start + text.len();
        // In Logseq a property's value is the rest of its line, whatever that holds.
        if marked.dialect == Dialect::Logseq
            && let Some(field) = whole_line(marked, line.clone())
        {
            found.push(field);
            continue;
        }
        let before = found.len();
        bracketed(marked, line.clone(), found);
        if found.len() == before {
            found.extend(whole_line(marked, line));
        }
    }
}

/// A field whose key starts the line.
fn whole_line(marked: &Marked, line: Span) -> Option<InlineField> {
    let text = marked.source[line.clone()].trim_start_matches([' ', '\t', '>']);
    let span = trim(marked.source, line.end - text.len()..line.end);
    let field = read(marked, span.clone(), span)?;
    // Without a blank, it could as well be `std::vector` at the start of a sentence.
    let is_spaced = marked.source[..field.value_span.start].ends_with([' ', '\t']);
    let is_word = |text: &str| {
        text.chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
    };
    let is_plain_value = is_word(&field.value)
        || field
            .value
            .starts_with(|c: char| !c.is_alphabetic() && c != ':');
    (is_spaced
        || field.value.is_empty()
        || field.value.starts_with("[[")
        || (is_word(&field.key) && is_plain_value))
        .then_some(field)
}

/// Adds the fields that stand in brackets or parentheses. Of nested ones the outermost counts.
fn bracketed(marked: &Marked, line: Span, found: &mut Vec<InlineField>) {
    let bytes = &marked.source.as_bytes()[..line.end];
    // The offsets of the `[`s and of the `(`s that are open.
    let mut open: [Vec<usize>; 2] = Default::default();
    let mut pairs: Vec<Span> = Vec::new();
    let mut at = line.start;
    while let Some(skip) = bytes
        .get(at..)
        .and_then(|rest| rest.iter().position(|b| b"[]()\\".contains(b)))
    {
        at += skip;
        let stack = &mut open[usize::from(matches!(bytes[at], b'(' | b')'))];
        if let Some(mark) = marked.mark_at(at) {
            // A Markdown link's mark starts at the `]` of its label.
            if mark.span.start == at && bytes[at] == b']' {
                stack.pop();
            }
            at = mark.span.end;
            continue;
        }
        match bytes[at] {
            b'\\' => at += 1,
            b'[' | b'(' => stack.push(at),
            _ => {
                if let Some(start) = stack.pop()
                    && key_at(marked, start + 1..at).is_some()
                    && is_set_apart(marked.source, start..at)
                {
                    while pairs.pop_if(|inner| inner.end > start).is_some() {}
                    pairs.push(start..at + 1);
                }
            }
        }
        at += 1;
    }
    found.extend(
        pairs
            .into_iter()
            .filter_map(|pair| read(marked, pair.start + 1..pair.end - 1, pair)),
    );
}

/// Whether the parentheses are a field's, and not those of `f(std::min)` or `(see Foo::bar)`.
fn is_set_apart(source: &str, pair: Span) -> bool {
    let after_separator = source[pair.clone()]
        .split_once("::")
        .map_or("", |(_, value)| value);
    source[pair].starts_with('[') || !after_separator.starts_with(char::is_alphabetic)
}

/// The key that starts the span, and where its `::` ends.
fn key_at<'a>(marked: &Marked<'a>, span: Span) -> Option<(&'a str, usize)> {
    let text = &marked.source[span.clone()];
    let len = memmem::find(&text.as_bytes()[..text.len().min(KEY_BYTES + 2)], b"::")?;
    let written = text[..len].trim();
    let is_emphasised = written.starts_with(EMPHASIS) && written.ends_with(EMPHASIS);
    let key = if is_emphasised {
        written.trim_matches(EMPHASIS).trim()
    } else {
        written
    };
    let signs = if marked.dialect == Dialect::Logseq {
        "_-/.*+!?$%&=<>"
    } else {
        "_-/ "
    };
    let is_allowed = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || signs.contains(c);
    let is_key =
        key.chars().all(is_allowed) && key.contains(|c: char| c.is_alphabetic() || !c.is_ascii());
    (is_key && marked.mark_at(span.start + len).is_none()).then_some((key, span.start + len + 2))
}

/// Reads `key:: value` at `inside`.
fn read(marked: &Marked, inside: Span, span: Span) -> Option<InlineField> {
    let (key, value_start) = key_at(marked, inside.clone())?;
    let value_span = trim(marked.source, value_start..inside.end);
    Some(InlineField {
        key: key.into(),
        value: marked.text(value_span.clone()),
        line: 0,
        span,
        value_span,
    })
}
