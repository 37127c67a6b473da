//! The text after the frontmatter, block by block.

mod attributes;
mod blocks;
mod depth;
mod fields;
mod html;
mod json;
mod mentions;
mod near_links;
mod outline;
mod period;
mod properties;
mod records;
mod shape;
mod statements;
mod tasks;

use std::collections::HashMap;

use memchr::memmem;

use self::attributes::Attributes;
use self::blocks::{Block, Role};
pub(crate) use self::blocks::{events, hints_in};
pub(crate) use self::depth::check as check_depth;
pub(crate) use self::records::markdown_link;
use self::shape::{Shape, Trailer};
use self::statements::Marked;
use crate::inline::{Fence, Hint, Kind, Scanner};
use crate::reader::Reader;
use crate::{BlockId, Dialect, Heading, Observation, Options, Refusal, Relation, Span, links};

/// Reads the body of the note at `path`, from `start` on, into the note.
pub(crate) fn read(reader: &mut Reader, start: usize, path: &str) -> Result<(), Refusal> {
    let (source, dialect) = (reader.source, reader.options.dialect);
    check_depth(source, start, reader.lines)?;
    let structure = match dialect {
        Dialect::Logseq => outline::find(source, start),
        _ => blocks::find(source, start, dialect),
    };
    if reader.wants_statements {
        near_links::warn_of_hidden(reader, &structure);
    }
    let mut body = Body {
        reader,
        path,
        blocks: &structure.blocks,
        hints: &structure.hints,
        definitions: &structure.definitions,
        scanner: Scanner::new(dialect),
        has_fields: memmem::find(&source.as_bytes()[start..], b"::").is_some(),
        owner: start..start,
        task: None,
        hidden_until: 0,
        never_closed: [false; 2],
    };
    (0..structure.blocks.len()).try_for_each(|index| body.block(index))
}

struct Body<'r, 'a> {
    reader: &'r mut Reader<'a>,
    path: &'r str,
    blocks: &'r [Block],
    hints: &'r [Hint],
    definitions: &'r HashMap<String, (String, Span)>,
    scanner: Scanner,
    /// Whether the body has any `::`. Most have none, and are spared the search for fields.
    has_fields: bool,
    /// The block that Logseq's property lines belong to, and its place among the tasks if it is one.
    owner: Span,
    task: Option<usize>,
    /// The end of a comment or of maths that an earlier block opened.
    hidden_until: usize,
    /// For each `Fence`, whether a search has found that no later block closes it.
    never_closed: [bool; 2],
}

/// What a statement's braces say.
#[derive(Default)]
struct Extras {
    subject: Option<String>,
    subject_span: Option<Span>,
    attributes: Vec<(String, String)>,
    links: Vec<Relation>,
}

impl Body<'_, '_> {
    fn block(&mut self, index: usize) -> Result<(), Refusal> {
        let Block { span, role } = &self.blocks[index];
        let hidden_until = self.hidden_until;
        if span.end <= hidden_until {
            return Ok(());
        }
        if !matches!(
            role,
            Role::Property { .. }
                | Role::Item {
                    is_first: false,
                    ..
                }
        ) {
            (self.owner, self.task) = (span.clone(), None);
        }
        match *role {
            Role::Html => {
                self.html(span.start.max(hidden_until)..span.end);
                Ok(())
            }
            Role::Item {
                observes, relates, ..
            } if span.start >= hidden_until && self.reader.wants_statements => {
                self.item(index, observes, relates)
            }
            _ => self.prose(index, span.start.max(hidden_until)),
        }
    }

    fn html(&mut self, span: Span) {
        if self.reader.wants_statements
            && let Some(at) = html::swallowed(self.reader.source, span.clone())
        {
            let opened = self.reader.lines.number(span.start);
            let message = format!(
                "links and statements are not read inside the HTML that starts on line {opened}: \
                 end it, and leave a blank line after it"
            );
            self.reader.warn(at, message);
        }
    }

    fn prose(&mut self, index: usize, start: usize) -> Result<(), Refusal> {
        let Block { span, role } = &self.blocks[index];
        self.scanner.marks.clear();
        self.scan(index, start..span.end);
        let trailer = self.trailer(index, start..span.end);
        if let Role::Heading { level, lines } = role {
            // A lone `=` or `-` in a comment or in maths underlines the lines above it.
            let is_hidden = self.hidden_until > span.end && lines.start == span.start;
            if start == span.start && !is_hidden {
                let text = self.marked().text(start..trailer.start);
                let line = self.reader.lines.number(lines.start);
                self.reader.note.headings.push(Heading {
                    level: *level,
                    text,
                    line,
                    span: lines.clone(),
                });
            }
        }
        self.record(
            index,
            start..trailer.start.max(start),
            None,
            &Extras::default(),
        )
    }

    fn item(&mut self, index: usize, observes: bool, relates: bool) -> Result<(), Refusal> {
        let span = &self.blocks[index].span;
        let mut shape = Shape::of(self.reader.source, span.clone(), self.reader.options);
        self.scanner.marks.clear();
        self.scan(index, shape.markdown.clone());
        let mut last_part = shape.markdown.clone();
        if let Some(attributes) = &shape.attributes {
            last_part = attributes.span.end..span.end;
            self.scan(index, last_part.clone());
        }
        let block_ids = self.reader.note.blocks.len();
        let trailer = self.trailer(index, last_part);
        let end = trailer.start.min(shape.markdown.end);

        let marked = self.marked();
        let end = span.start + marked.source[span.start..end].trim_end().len();
        let may_be_typed = relates && !trailer.is_untyped && shape.category.is_none();
        let typed = may_be_typed
            .then(|| marked.typed(span.start..end))
            .flatten();
        let may_observe = observes && typed.is_none();
        let observation = may_observe
            .then(|| marked.observation(&mut shape, end))
            .flatten();
        let is_statement = typed.is_some() || observation.is_some();
        if !is_statement && shape.markdown != *span {
            // Only a statement has a literal or attributes; anywhere else they are text.
            self.reader.note.blocks.truncate(block_ids);
            return self.prose(index, span.start);
        }

        let mut extras = self.extras(shape.attributes, typed.is_none());
        if let Some(observation) = observation {
            if let Some(message) = shape.period_warning {
                self.reader.warn(shape.content, message);
            }
            self.reader.add_observation(Observation {
                subject: extras.subject.take(),
                attributes: std::mem::take(&mut extras.attributes),
                line: self.reader.lines.number(span.start),
                span: span.clone(),
                ..observation
            })?;
        }
        self.record(
            index,
            shape.markdown.start..end.max(shape.markdown.start),
            typed,
            &extras,
        )?;
        extras
            .links
            .into_iter()
            .try_for_each(|link| self.reader.add_relation(link, span))
    }

    fn marked(&self) -> Marked<'_> {
        Marked {
            source: self.reader.source,
            marks: &self.scanner.marks,
            dialect: self.scanner.dialect,
        }
    }

    fn scan(&mut self, index: usize, span: Span) {
        let (source, options) = (self.reader.source, self.reader.options);
        let mut closer = |fence: Fence| {
            let never_closed = &mut self.never_closed[fence as usize];
            if *never_closed {
                return None;
            }
            let end = fence_end(source, &self.blocks[index + 1..], fence, options);
            *never_closed = end.is_none();
            end
        };
        let end = self.scanner.scan(source, span, self.hints, &mut closer);
        self.hidden_until = self.hidden_until.max(end);
    }

    /// Reads the trailer of the part of a block that was scanned last, and records its block id.
    fn trailer(&mut self, index: usize, part: Span) -> Trailer {
        let marks = &self.scanner.marks;
        let comment_start = |end: usize| {
            let mark = marks.get(marks.partition_point(|mark| mark.span.end < end))?;
            let ends_here = mark.span.start < end && part.start < end;
            (mark.kind == Kind::Comment && ends_here).then_some(mark.span.start)
        };
        let trailer = Trailer::of(self.reader.source, part.clone(), comment_start);
        if let Some(id) = &trailer.block_id
            && marks
                .last()
                .is_none_or(|mark| !mark.span.contains(&id.start))
        {
            // An id that is a paragraph of its own names the block above it.
            let Block { span, role } = &self.blocks[index];
            let is_alone = span.start + 1 == id.start && matches!(role, Role::Prose);
            let span = self.blocks[index.saturating_sub(is_alone.into())]
                .span
                .start..span.end;
            let line = self.reader.lines.number(span.start);
            let id = self.reader.source[id.clone()].into();
            self.reader.note.blocks.push(BlockId { id, line, span });
        }
        trailer
    }

    /// A typed relation's subject is one of its ends, so it is no link of its own.
    fn extras(&self, attributes: Option<Attributes>, links_subject: bool) -> Extras {
        let (source, style) = (self.reader.source, self.reader.style);
        let mut extras = Extras::default();
        for pair in attributes
            .into_iter()
            .flat_map(|attributes| attributes.pairs)
        {
            let mut link = pair
                .link
                .and_then(|span| links::wikilink(source, span, style));
            if pair.key != "subject" || extras.subject.is_some() {
                extras.attributes.push((pair.key, pair.value));
            } else if let Some(to) = &link {
                // A subject is a whole note, so a `#` is part of its name.
                extras.subject = to.whole_target.clone().or(Some(to.target.clone()));
                extras.subject_span = to
                    .whole_target_span
                    .clone()
                    .or(Some(to.target_span.clone()));
                link = link.filter(|_| links_subject);
            } else {
                extras.subject = Some(pair.value);
            }
            extras.links.extend(link);
        }
        extras
    }
}

/// The end of the first delimiter in `blocks`. One in a code block or a JSON string closes nothing.
fn fence_end(source: &str, blocks: &[Block], fence: Fence, options: &Options) -> Option<usize> {
    let finder = memmem::Finder::new(fence.delimiter());
    blocks.iter().find_map(|Block { span, role }| {
        let found = finder.find_iter(source[span.clone()].as_bytes());
        let mut found = found.map(|at| span.start + at).peekable();
        found.peek()?;
        let shape =
            matches!(role, Role::Item { .. }).then(|| Shape::of(source, span.clone(), options));
        let at = found.find(|&at| !shape.as_ref().is_some_and(|shape| shape.is_opaque(at)))?;
        Some(at + 2)
    })
}
