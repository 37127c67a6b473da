//! Lines and spans of the source, the same for every kind of line end.

use std::borrow::Cow;

use crate::Span;

/// Turns each lone CR into LF. Offsets do not move, and later steps need only know LF and CRLF.
pub(crate) fn without_lone_cr(text: &str) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let mut out = String::new();
    for at in memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n')) {
        out.push_str(&text[out.len()..at]);
        out.push('\n');
    }
    if out.is_empty() {
        return text.into();
    }
    out.push_str(&text[out.len()..]);
    out.into()
}

/// Each line of `text[span]` with its offset, without its line end.
pub(crate) fn split(text: &str, span: Span) -> impl Iterator<Item = (usize, &str)> {
    let mut next = span.start;
    std::iter::from_fn(move || {
        let (start, rest) = (
            next,
            text.get(next..span.end).filter(|rest| !rest.is_empty())?,
        );
        let len = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        next += len + 1;
        Some((start, rest[..len].trim_end_matches('\r')))
    })
}

/// An index from offsets to line numbers.
pub(crate) struct Lines {
    ends: Vec<usize>,
}

impl Lines {
    /// Indexes the line starts of a text.
    pub fn new(text: &str) -> Self {
        let mut ends = Vec::with_capacity(64);
        ends.extend(memchr::memchr_iter(b'\n', text.as_bytes()));
        Self { ends }
    }

    /// The number of the line that holds `offset`, counted from 1.
    pub fn number(&self, offset: usize) -> u32 {
        self.ends.partition_point(|&end| end < offset) as u32 + 1
    }
}

/// The span without the white space at its ends.
pub(crate) fn trim(text: &str, span: Span) -> Span {
    let rest = text[span.clone()].trim_start();
    let start = span.end - rest.len();
    start..start + rest.trim_end().len()
}

/// The text after its leading white space, which on a new line takes in block quote markers.
pub(crate) fn skip_blanks(text: &str) -> &str {
    let rest = text.trim_start();
    if text[..text.len() - rest.len()].contains('\n') {
        return rest.trim_start_matches([' ', '\t', '>']);
    }
    rest
}

/// Wrapped lines as one, joined by a space, without their indent or block quote markers.
pub(crate) fn unwrap(text: &str) -> String {
    if memchr::memchr(b'\n', text.as_bytes()).is_none() {
        return text.into();
    }
    let mut lines = text.lines();
    let mut out = String::with_capacity(text.len());
    out.push_str(lines.next().unwrap_or_default().trim_end());
    for line in lines {
        let line = line.trim_start_matches([' ', '\t', '>']).trim_end();
        if !line.is_empty() {
            out.push(' ');
            out.push_str(line);
        }
    }
    out
}

/// The start of a text, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> &str {
    let line = text.lines().next().unwrap_or_default();
    &line[..line.floor_char_boundary(80)]
}
