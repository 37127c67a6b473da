//! The body's text blocks, as CommonMark finds them.

use std::collections::HashMap;

use pulldown_cmark::{CowStr, Event, LinkType, OffsetIter, Options, Parser, Tag, TagEnd};

use crate::inline::{Hint, MarkdownLink};
use crate::lines::trim;
use crate::{Dialect, Span, links};

const ASIDE: &str = "<aside>";

/// The source of one paragraph or heading, without its markers.
pub(super) struct Block {
    pub span: Span,
    pub role: Role,
}

/// What kind of text a block is.
#[derive(Clone)]
pub(super) enum Role {
    Prose,
    Item {
        observes: bool,
        relates: bool,
        /// It starts the list item, and so may be a task.
        is_first: bool,
    },
    /// A line of Logseq that belongs to the block above it, or else to the page.
    Property {
        of_page: bool,
    },

    Heading {
        level: u8,
        lines: Span,
    },
    /// Says nothing, but may hold the end of a comment.
    Html,
}

enum Container {
    Item { after_sublist: bool, has_text: bool },
    Other,
}

/// The body's CommonMark events, with their offsets.
pub(crate) fn events(body: &str) -> OffsetIter<'_> {
    // Without footnotes, `[^1]: [[A]]` would be a link definition. Tables stay off, so that a bar in
    // a wikilink cannot split it.
    Parser::new_ext(body, Options::ENABLE_FOOTNOTES).into_offset_iter()
}

/// A body's text blocks, with what the inline scanner needs to know of CommonMark's reading.
#[derive(Default)]
pub(super) struct Structure {
    pub blocks: Vec<Block>,
    pub hints: Vec<Hint>,
    /// The blocks of indented code, which may have been meant as nested lists.
    pub indented: Vec<Span>,
    /// Each link definition by its label in lower case: its destination, and the definition's span.
    pub definitions: HashMap<String, (String, Span)>,
}

/// The structure of the text from `start` on.
pub(super) fn find(source: &str, start: usize, dialect: Dialect) -> Structure {
    let mut walk = Walk {
        source,
        start,
        dialect,
        events: events(&source[start..]),
        blocks: Vec::with_capacity(32),
        hints: Vec::new(),
        indented: Vec::new(),
        containers: Vec::new(),
        quotes: 0,
        heading: None,
        text: None,
        open_links: Vec::new(),
        definitions: HashMap::new(),
    };
    walk.run();
    let definitions = walk
        .events
        .reference_definitions()
        .iter()
        .map(|(label, found)| {
            let span = start + found.span.start..start + found.span.end;
            (label.to_lowercase(), (found.dest.to_string(), span))
        });
    Structure {
        definitions: definitions.collect(),
        blocks: walk.blocks,
        hints: walk.hints,
        indented: walk.indented,
    }
}

/// The hints for one paragraph, read as if nothing stood around it.
pub(crate) fn hints_in(source: &str, span: Span, dialect: Dialect) -> Vec<Hint> {
    let text = &source[span.clone()];
    if !(text.contains([']', '<']) && super::depth::is_shallow(text)) {
        return Vec::new();
    }
    find(&source[..span.end], span.start, dialect).hints
}

struct OpenLink<'a> {
    is_image: bool,
    link_type: LinkType,
    url: CowStr<'a>,
    id: CowStr<'a>,
}

struct Walk<'a> {
    source: &'a str,
    start: usize,
    dialect: Dialect,
    events: OffsetIter<'a>,
    blocks: Vec<Block>,
    hints: Vec<Hint>,
    indented: Vec<Span>,
    containers: Vec<Container>,
    quotes: usize,
    heading: Option<Role>,
    /// The inline events since the last block boundary. A tight list item has no paragraph event.
    text: Option<Span>,
    open_links: Vec<OpenLink<'a>>,
    /// The path's span in each link definition used so far, by the definition's offset.
    definitions: HashMap<usize, Span>,
}

impl<'a> Walk<'a> {
    fn run(&mut self) {
        let mut in_code = false;
        // How far the inline events have been read; where a link ends, that is the end of its label.
        let mut read_to = 0;
        while let Some((event, span)) = self.events.next() {
            let span = self.start + span.start..self.start + span.end;
            let next_read_to = if matches!(event, Event::Start(_)) {
                span.start
            } else {
                span.end
            };
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    self.end_block();
                    if kind.is_indented() {
                        self.indented.push(span);
                    }
                    in_code = true;
                }
                Event::End(TagEnd::CodeBlock) => in_code = false,
                _ if in_code => {}
                Event::Start(Tag::Link {
                    link_type,
                    dest_url: url,
                    id,
                    ..
                }) => {
                    self.open_links.push(OpenLink {
                        is_image: false,
                        link_type,
                        url,
                        id,
                    });
                    self.extend(span);
                }
                Event::Start(Tag::Image {
                    link_type,
                    dest_url: url,
                    id,
                    ..
                }) => {
                    self.open_links.push(OpenLink {
                        is_image: true,
                        link_type,
                        url,
                        id,
                    });
                    self.extend(span);
                }
                Event::End(TagEnd::Link | TagEnd::Image) => self.end_link(span, read_to),
                Event::Start(Tag::Emphasis | Tag::Strong) => self.extend(span),
                Event::End(TagEnd::Emphasis | TagEnd::Strong) | Event::Html(_) => {}
                Event::Start(tag) => self.enter(tag, span),
                Event::End(tag) => self.leave(tag),
                Event::Rule => self.end_block(),
                Event::InlineHtml(_) => {
                    self.hints.push(Hint {
                        span: span.clone(),
                        has_scheme: false,
                        link: None,
                    });
                    self.extend(span);
                }
                _ => self.extend(span),
            }
            read_to = next_read_to;
        }
    }

    fn extend(&mut self, span: Span) {
        match &mut self.text {
            Some(text) => text.end = text.end.max(span.end),
            None => {
                // The event for an escaped character starts after its backslash.
                let escape = self.source[self.start..span.start].ends_with('\\');
                self.text = Some(span.start - usize::from(escape)..span.end);
            }
        }
    }

    fn enter(&mut self, tag: Tag, span: Span) {
        self.end_block();
        match tag {
            Tag::Item => self.containers.push(Container::Item {
                after_sublist: false,
                has_text: false,
            }),
            Tag::FootnoteDefinition(_) => self.containers.push(Container::Other),
            Tag::BlockQuote(_) => {
                self.containers.push(Container::Other);
                self.quotes += 1;
            }
            // Notion writes a callout as Markdown inside this tag.
            Tag::HtmlBlock
                if self.dialect == Dialect::Notion
                    && self.source[span.clone()].starts_with(ASIDE) =>
            {
                let text = trim(self.source, span.start + ASIDE.len()..span.end);
                self.hints
                    .extend(hints_in(self.source, text.clone(), Dialect::Plain));
                self.blocks.push(Block {
                    span: text,
                    role: Role::Prose,
                });
            }
            Tag::HtmlBlock => self.blocks.push(Block {
                span,
                role: Role::Html,
            }),
            Tag::Heading { level, .. } => {
                let lines = trim(self.source, span);
                // An empty bullet under a list item underlines it. The item is still a statement.
                let underlined_by_bullet = self.source[lines.clone()].ends_with(" -")
                    && self.source[lines.clone()].contains('\n')
                    && matches!(self.containers.last(), Some(Container::Item { .. }));
                if !underlined_by_bullet {
                    self.heading = Some(Role::Heading {
                        level: level as u8,
                        lines,
                    });
                }
            }
            _ => {}
        }
    }

    fn leave(&mut self, tag: TagEnd) {
        if let (Some(Role::Heading { lines, .. }), None) = (&self.heading, &self.text) {
            self.text = Some(lines.end..lines.end);
        }
        self.end_block();
        match tag {
            TagEnd::Item | TagEnd::FootnoteDefinition => drop(self.containers.pop()),
            TagEnd::BlockQuote(_) => {
                self.containers.pop();
                self.quotes -= 1;
            }
            TagEnd::List(_) => {
                if let Some(Container::Item { after_sublist, .. }) = self.containers.last_mut() {
                    *after_sublist = true;
                }
            }
            _ => {}
        }
    }

    fn end_block(&mut self) {
        let Some(text) = self.text.take() else { return };
        let role = self
            .heading
            .take()
            .unwrap_or(match self.containers.last_mut() {
                Some(Container::Item {
                    after_sublist,
                    has_text,
                }) => Role::Item {
                    observes: self.quotes == 0,
                    relates: !*after_sublist,
                    is_first: !std::mem::replace(has_text, true) && !*after_sublist,
                },
                _ => Role::Prose,
            });
        self.blocks.push(Block {
            span: trim(self.source, text),
            role,
        });
    }

    fn end_link(&mut self, span: Span, label_end: usize) {
        let Some(open) = self.open_links.pop() else {
            return;
        };
        if matches!(open.link_type, LinkType::Autolink | LinkType::Email) {
            self.hints.push(Hint {
                span,
                has_scheme: true,
                link: None,
            });
            return;
        }
        // Logseq's `[label]([[A]])` is left to be found as the wikilink that it holds.
        if open.link_type == LinkType::Inline
            && open.url.starts_with("[[")
            && open.url.ends_with("]]")
        {
            return;
        }
        let rest = self.source.get(label_end..span.end);
        let Some(bracket) = rest.and_then(|rest| rest.find(']')) else {
            return;
        };
        let tail = label_end + bracket..span.end;
        let has_scheme = links::has_scheme(&open.url) && !open.url.starts_with("memory://");
        let path_span = match open.link_type {
            _ if has_scheme && self.dialect != Dialect::Notion => None,
            LinkType::Inline => Some(links::path_span(self.source, tail.start + 2..tail.end)),
            _ => self.defined_path(&open.id),
        };
        let link = path_span.map(|path_span| MarkdownLink {
            start: span.start,
            is_image: open.is_image,
            url: open.url.into_string(),
            path_span,
        });
        self.hints.push(Hint {
            span: tail,
            has_scheme,
            link,
        });
    }

    fn defined_path(&mut self, id: &str) -> Option<Span> {
        let span = &self.events.reference_definitions().get(id)?.span;
        let span = self.start + span.start..self.start + span.end;
        let path = self
            .definitions
            .entry(span.start)
            .or_insert_with(|| links::defined_path_span(self.source, span));
        Some(path.clone())
    }
}
