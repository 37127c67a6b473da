//! A scanned list item as an observation or a typed relation.

use super::shape::{self, Shape};
use crate::inline::{Kind, Mark};
use crate::lines::{skip_blanks, trim, unwrap};
use crate::{Dialect, Observation, Span, tags};

/// A block's marks, with the source that they point into.
#[derive(Clone, Copy)]
pub(super) struct Marked<'a> {
    pub source: &'a str,
    pub marks: &'a [Mark],
    pub dialect: Dialect,
}

/// `verb [[A]], [[B]] #tags (context)`
pub(super) struct Typed {
    pub verb: String,
    /// Links after this offset are in the context, and untyped.
    pub links_end: usize,
    pub tags: Vec<String>,
    pub context: Option<String>,
}

impl Marked<'_> {
    /// The marks of one kind that lie wholly in the span.
    pub fn within(&self, span: &Span, kind: Kind) -> impl Iterator<Item = &Span> + use<'_> {
        let (start, end) = (span.start, span.end);
        let from = self.marks.partition_point(|mark| mark.span.start < start);
        let inside = self.marks[from..]
            .iter()
            .take_while(move |mark| mark.span.end <= end);
        inside
            .filter(move |mark| mark.kind == kind)
            .map(|mark| &mark.span)
    }

    /// The link, tag, code or comment that holds the offset.
    pub fn mark_at(&self, at: usize) -> Option<&Mark> {
        let mark = self
            .marks
            .get(self.marks.partition_point(|mark| mark.span.end <= at))?;
        (mark.span.start <= at).then_some(mark)
    }

    /// The text on one line, without its comments.
    pub fn text(&self, span: Span) -> String {
        let mut out = String::new();
        let mut from = span.start;
        for comment in self.within(&span, Kind::Comment) {
            let before = &self.source[from..comment.start];
            let spaced = self.source[comment.end..span.end].starts_with(' ');
            out.push_str(if spaced {
                before.trim_end_matches(' ')
            } else {
                before
            });
            from = comment.end;
        }
        if from == span.start {
            return unwrap(self.source[span].trim());
        }
        out.push_str(&self.source[from..span.end]);
        unwrap(out.trim())
    }

    fn tags(&self, span: &Span, context: &Option<Span>) -> Vec<String> {
        self.within(span, Kind::Tag)
            .filter(|tag| {
                !context
                    .as_ref()
                    .is_some_and(|context| context.contains(&tag.start))
            })
            .map(|tag| self.source[tag.clone()].into())
            .collect()
    }

    /// Where the context is in a span that has only hashtags and a context.
    fn tail(&self, span: Span) -> Option<Option<Span>> {
        let context = shape::tail(&self.source[span.clone()], self.dialect)?;
        Some(context.map(|context| span.start + context.start..span.start + context.end))
    }

    /// Reads the span as a typed relation, if it is one.
    pub fn typed(&self, span: Span) -> Option<Typed> {
        let mut links = self.within(&span, Kind::Wikilink);
        let first = links.next()?;
        let verb = verb(self.source[span.start..first.start].trim_end())?;
        let mut links_end = first.end;
        for link in links {
            if skip_blanks(&self.source[links_end..link.start])
                .strip_prefix(',')
                .map(skip_blanks)
                != Some("")
            {
                break;
            }
            links_end = link.end;
        }
        let context = self.tail(links_end..span.end)?;
        Some(Typed {
            verb: unwrap(verb),
            links_end,
            tags: self.tags(&(links_end..span.end), &context),
            context: context
                .map(|inside| self.text(inside))
                .filter(|text| !text.is_empty()),
        })
    }

    /// The observation that ends at `end`, without its place or attributes.
    pub fn observation(&self, shape: &mut Shape, end: usize) -> Option<Observation> {
        let span = shape.content..end.max(shape.content);
        if shape.category.is_none() {
            let text = &self.source[span.clone()];
            let is_links = text.starts_with("[[") && text.ends_with("]]");
            if shape.is_task || is_links || self.within(&span, Kind::Tag).next().is_none() {
                return None;
            }
        }
        let (content, value, context) = if let Some(literal) = shape.literal.take() {
            let after = shape.markdown.start..end.max(shape.markdown.start);
            (literal.clone(), literal, self.tail(after).flatten())
        } else {
            let context = self.final_context(span.clone());
            let content = self.text(span.start..context.as_ref().map_or(span.end, |c| c.start - 1));
            if content.is_empty() {
                return None;
            }
            let has_tags = self.within(&span, Kind::Tag).next().is_some();
            let value = if has_tags {
                tags::strip_trailing(&content, self.dialect)
            } else {
                &content
            }
            .into();
            (content, value, context)
        };
        Some(Observation {
            category: shape
                .category
                .clone()
                .map(|name| unwrap(&self.source[name])),
            tags: self.tags(&span, &context),
            context: context.map(|inside| self.text(inside)),
            period: shape.period.take(),
            content,
            value,
            ..Observation::default()
        })
    }

    /// The inside of the balanced `(…)` that ends the span, if a blank and some text come before it.
    /// Brackets in links, code and comments do not count.
    fn final_context(&self, span: Span) -> Option<Span> {
        let bytes = &self.source.as_bytes()[span.clone()];
        if !bytes.ends_with(b")") {
            return None;
        }
        let mut marks = self.marks;
        let mut depth = 0_usize;
        for at in memchr::memchr2_iter(b'(', b')', bytes)
            .rev()
            .map(|at| span.start + at)
        {
            while let [earlier @ .., last] = marks
                && last.span.start > at
            {
                marks = earlier;
            }
            if marks.last().is_some_and(|mark| mark.span.contains(&at)) {
                if depth == 0 {
                    return None;
                }
            } else if self.source.as_bytes()[at] == b')' {
                depth += 1;
            } else if depth > 1 {
                depth -= 1;
            } else {
                let before = trim(self.source, span.start..at);
                return (!before.is_empty() && before.end < at).then_some(at + 1..span.end - 1);
            }
        }
        None
    }
}

/// One word or a quoted phrase, without the emphasis and colons that people put around it.
fn verb(label: &str) -> Option<&str> {
    let mut label = label.trim_end_matches(':');
    for emphasis in ["***", "**", "__", "*", "_"] {
        if let Some(inside) = between(label, emphasis) {
            label = inside.trim_end_matches(':');
            break;
        }
    }
    for quote in ["\"", "'"] {
        if let Some(phrase) = between(label, quote) {
            return Some(phrase.trim())
                .filter(|phrase| !phrase.is_empty() && !phrase.contains(quote));
        }
    }
    let is_letter = |c: char| match c {
        _ if c.is_ascii() => c.is_ascii_alphanumeric() || c == '_',
        // Takes in the combining marks that `is_alphanumeric` leaves out.
        _ => !c.is_whitespace() && !tags::is_wide_punctuation(c),
    };
    let is_word = label.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && label.ends_with(is_letter)
        && label
            .chars()
            .all(|c| is_letter(c) || matches!(c, '-' | '.' | ':' | '/' | '\''))
        && label.chars().any(char::is_alphabetic);
    is_word.then_some(label)
}

fn between<'t>(text: &'t str, delimiter: &str) -> Option<&'t str> {
    text.strip_prefix(delimiter)?.strip_suffix(delimiter)
}
