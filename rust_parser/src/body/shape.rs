//! The parts of a list item that are read from its two ends, before anything in it is a link or tag.
//!
//! ```text
//! [category] @time ="literal" #tags (context) {attributes} ^block-id
//! ```

use super::attributes::{self, Attributes};
use super::{json, period};
use crate::lines::{skip_blanks, trim};
use crate::{Dialect, Options, Period, Span, tags};

/// Where the parts of a list item are.
#[derive(Default)]
pub(super) struct Shape {
    pub is_task: bool,
    pub category: Option<Span>,
    pub period: Option<Period>,
    /// Why what looks like a time qualifier is not one.
    pub period_warning: Option<String>,
    pub literal: Option<String>,
    /// Where the content starts, or the literal.
    pub content: usize,
    /// The part that is Markdown: after the literal, before the attributes.
    pub markdown: Span,
    pub attributes: Option<Attributes>,
}

impl Shape {
    /// Splits the list item at `span` into its parts.
    pub fn of(source: &str, span: Span, options: &Options) -> Self {
        let text = &source[span.clone()];
        let mut shape = Self {
            markdown: span.clone(),
            ..Self::default()
        };
        let mut rest = text;
        if let Some((inside, after)) = bracketed(text) {
            shape.is_task = is_checkbox(inside);
            if inside.is_empty() {
                rest = after;
            } else if !shape.is_task && !after.is_empty() && is_category(inside.trim()) {
                shape.category = Some(trim(source, span.start + 1..span.start + 1 + inside.len()));
                rest = after;
            }
        }
        match period::read(rest, options) {
            Ok((period, after)) => (shape.period, rest) = (Some(period), after),
            Err(warning) => shape.period_warning = warning,
        }
        shape.content = span.end - rest.len();
        let literal = rest.strip_prefix('=').filter(|_| shape.category.is_some());
        if let Some((value, len)) = literal.and_then(json::string) {
            let after = shape.content + 1 + len..span.end;
            let (end, attributes) = ending(source, after.clone());
            if tail(&source[after.start..end], options.dialect).is_some() {
                let end = attributes
                    .as_ref()
                    .map_or(span.end, |found| found.span.start);
                return Self {
                    literal: Some(value),
                    markdown: after.start..end,
                    attributes,
                    ..shape
                };
            }
        }
        shape.attributes = ending(source, shape.content..span.end).1;
        if let Some(attributes) = &shape.attributes {
            shape.markdown.end = attributes.span.start;
        }
        shape
    }

    /// Whether the offset is in the literal or the attributes.
    pub fn is_opaque(&self, at: usize) -> bool {
        at < self.markdown.start
            || self
                .attributes
                .as_ref()
                .is_some_and(|a| a.span.contains(&at))
    }
}

/// Where the statement's text ends, and the attributes after it.
fn ending(source: &str, span: Span) -> (usize, Option<Attributes>) {
    let comment_start = |end: usize| {
        let text = &source[span.start..end];
        let open = match text.strip_suffix("-->") {
            Some(inside) => inside.rfind("<!--"),
            None => text.strip_suffix("%%")?.rfind("%%"),
        };
        open.map(|at| span.start + at)
    };
    let end = Trailer::of(source, span.clone(), comment_start).start;
    let attributes = attributes::at_end(source, span.start..end);
    (
        attributes.as_ref().map_or(end, |found| found.span.start),
        attributes,
    )
}

/// What ends a block without being part of what it says: comments, a block id and `#bm:links_to`.
pub(super) struct Trailer {
    pub start: usize,
    pub block_id: Option<Span>,
    pub is_untyped: bool,
}

impl Trailer {
    /// Finds the trailer of the block at `span`. `comment_start` gives the start of the comment
    /// that ends at an offset.
    pub fn of(source: &str, span: Span, comment_start: impl Fn(usize) -> Option<usize>) -> Self {
        let mut trailer = Self {
            start: span.end,
            block_id: None,
            is_untyped: false,
        };
        loop {
            let text = source[span.start..trailer.start].trim_end();
            let end = span.start + text.len();
            let is_id = |b: &u8| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'_');
            let id_len = text.bytes().rev().take_while(is_id).count();
            trailer.start = if let Some(start) = comment_start(end) {
                start.max(span.start)
            } else if let Some(before) = text[..text.len() - id_len].strip_suffix('^')
                && (before.is_empty() || before.ends_with(char::is_whitespace))
                && id_len > 0
                && trailer.block_id.is_none()
            {
                trailer.block_id = Some(end - id_len..end);
                span.start + before.len()
            } else if let Some(before) = text.strip_suffix(tags::UNTYPED)
                && before.ends_with(char::is_whitespace)
            {
                trailer.is_untyped = true;
                span.start + before.len()
            } else {
                return Self {
                    start: end,
                    ..trailer
                };
            };
        }
    }
}

/// Reads text made only of hashtags and at most one balanced `(context)`, and gives where the
/// context's inside is.
pub(super) fn tail(text: &str, dialect: Dialect) -> Option<Option<Span>> {
    let mut context = None;
    let mut rest = skip_blanks(text);
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let len = if rest.starts_with('(') && context.is_none() {
            let mut depth = 0_usize;
            let close = rest.bytes().position(|b| {
                depth = depth + usize::from(b == b'(') - usize::from(b == b')');
                depth == 0
            })?;
            context = Some(start + 1..start + close);
            close + 1
        } else {
            let word = rest.split(char::is_whitespace).next()?;
            let starts_word = text[..start].ends_with(char::is_whitespace);
            (starts_word && tags::is_tag_word(word, dialect)).then_some(word.len())?
        };
        rest = skip_blanks(&rest[len..]);
    }
    Some(context)
}

/// The inside of a leading `[…]` that is a word of its own, and the text after it.
pub(super) fn bracketed(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix('[')?;
    let (inside, after) = rest.split_at(rest.bytes().position(|b| matches!(b, b'[' | b']'))?);
    let after = after.strip_prefix(']')?;
    (after.is_empty() || after.starts_with(char::is_whitespace))
        .then(|| (inside, after.trim_start()))
}

/// Whether this is what stands between the brackets of a task.
pub(super) fn is_checkbox(inside: &str) -> bool {
    let mut chars = inside.trim().chars();
    match (chars.next(), chars.next()) {
        (None, _) => !inside.is_empty(),
        (Some(c), None) => matches!(c, 'x' | 'X') || !c.is_alphanumeric(),
        _ => false,
    }
}

/// Footnotes, callouts, inline fields and a transcript's timecodes are not categories.
fn is_category(name: &str) -> bool {
    let is_timecode = || {
        name.starts_with(|c: char| c.is_ascii_digit())
            && match name.split_once(" - ") {
                Some((from, to)) => is_clock(from.trim()) && is_clock(to.trim()),
                None => is_clock(name),
            }
    };
    !(name.starts_with(['^', '!'])
        || name.contains(['(', ')'])
        || name.contains("::")
        || is_timecode())
}

fn is_clock(text: &str) -> bool {
    let digits = |part: &str, least, most| {
        (least..=most).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit())
    };
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let Some((first, rest)) = whole.split_once(':') else {
        return false;
    };
    digits(first, 1, 3)
        && digits(fraction, 1, 3)
        && rest.splitn(2, ':').all(|part| digits(part, 2, 2))
}
