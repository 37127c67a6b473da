//! The places in a note that edits and moves need, and that the graph does not.
//!
//! This is a pass of its own, so that imports and reads do not pay for it.

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};

use crate::lines::{self, Lines, trim};
use crate::reader::Reader;
use crate::{Data, Options, Origin, Refusal, Span, Text, Value, body, frontmatter, links};

/// The spans in a note that edits and moves need. Each list is in the order of the text.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// Footnote and link definitions, each with its label. A footnote's label starts with `^`.
    /// Of link definitions that share a label, only the first has an effect and is listed.
    pub definitions: Vec<(String, Span)>,
    /// The path of each inline link, image and link definition, and whether it is an image's.
    pub destinations: Vec<(bool, Span)>,
    /// HTML blocks and inline tags.
    pub html: Vec<Span>,
    /// Code blocks and code spans.
    pub code: Vec<Span>,
    /// The frontmatter's text values, with their quotes.
    pub scalars: Vec<Span>,
}

/// Finds a note's layout. It refuses only what `parse` refuses.
pub fn layout(text: &Text) -> Result<Layout, Refusal> {
    let source = lines::without_lone_cr(text.as_str());
    let (lines, options) = (Lines::new(&source), Options::default());
    let attempt = |only_dashes| -> Result<_, Refusal> {
        let mut reader = Reader::new(&source, &lines, &options);
        (reader.origin, reader.only_dashes) = (Origin::Stored, only_dashes);
        let start = frontmatter::read(&mut reader, "")?;
        body::check_depth(&source, start, &lines)?;
        Ok((reader, start))
    };
    let (reader, start) = attempt(false).or_else(|refusal| attempt(true).map_err(|_| refusal))?;

    let mut layout = Layout::default();
    for entry in &reader.note.frontmatter {
        layout.add_scalars(&entry.value);
    }
    layout.add_body(&source, start);
    layout.definitions.sort_by_key(|(_, span)| span.start);
    layout.destinations.sort_by_key(|(_, span)| span.start);
    // An alias repeats the spans of its anchor.
    layout.scalars.sort_by_key(|span| span.start);
    layout.scalars.dedup();
    Ok(layout)
}

impl Layout {
    fn add_scalars(&mut self, value: &Value) {
        match &value.data {
            Data::Null => {}
            Data::Text(_) => self.scalars.push(value.span.clone()),
            Data::List(items) => items.iter().for_each(|item| self.add_scalars(item)),
            Data::Map(entries) => entries.iter().for_each(|e| self.add_scalars(&e.value)),
        }
    }

    fn add_body(&mut self, source: &str, start: usize) {
        let in_source = |span: &Span| start + span.start..start + span.end;
        let events = body::events(&source[start..]);
        for (label, definition) in events.reference_definitions().iter() {
            let span = in_source(&definition.span);
            let path = links::defined_path_span(source, span.clone());
            self.destinations.push((false, path));
            self.definitions.push((label.into(), trim(source, span)));
        }
        let mut open_links = Vec::new();
        // Where a link ends, this is the end of its label.
        let mut read_to = start;
        for (event, span) in events {
            let span = in_source(&span);
            let label_end = read_to;
            read_to = match event {
                Event::Start(_) => span.start,
                _ => span.end,
            };
            match event {
                Event::Start(Tag::FootnoteDefinition(label)) => {
                    let span = trim(source, span);
                    self.definitions.push((format!("^{label}"), span));
                }
                Event::Start(Tag::CodeBlock(_)) | Event::Code(_) => self.code.push(span),
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => self.html.push(span),
                Event::Start(Tag::Link { link_type, .. } | Tag::Image { link_type, .. }) => {
                    open_links.push(link_type);
                }
                Event::End(end @ (TagEnd::Link | TagEnd::Image)) => {
                    let tail = source.get(label_end..span.end);
                    if open_links.pop() == Some(LinkType::Inline)
                        && let Some(at) = tail.and_then(|tail| tail.find("]("))
                    {
                        let path = links::path_span(source, label_end + at + 2..span.end);
                        self.destinations.push((end == TagEnd::Image, path));
                    }
                }
                _ => {}
            }
        }
    }
}
