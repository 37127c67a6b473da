//! Line numbers, the same for every kind of line end.

use std::borrow::Cow;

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
pub(crate) fn split(text: &str, span: crate::Span) -> impl Iterator<Item = (usize, &str)> {
    let mut next = span.start;
    text[span].split_inclusive('\n').map(move |line| {
        let start = next;
        next += line.len();
        (start, line.trim_end_matches(['\n', '\r']))
    })
}

pub(crate) struct Lines {
    ends: Vec<usize>,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let mut ends = Vec::with_capacity(64);
        ends.extend(memchr::memchr_iter(b'\n', text.as_bytes()));
        Self { ends }
    }

    /// Counted from 1.
    pub fn number(&self, offset: usize) -> u32 {
        self.ends.partition_point(|&end| end < offset) as u32 + 1
    }

    /// The offset of the line after the one that holds `offset`.
    pub fn next_start(&self, offset: usize) -> Option<usize> {
        self.ends
            .get(self.number(offset) as usize - 1)
            .map(|end| end + 1)
    }
}
