//! The text blocks of a Logseq page.
//!
//! Logseq's files look like Markdown lists, but are outlines: every `- ` starts a block at any
//! indent, also under a heading, where CommonMark would see code. So they are split by lines here.

use super::blocks::{Block, Role, Structure, hints_in};
use crate::lines::{self, trim};
use crate::{Dialect, Span};

/// The kinds of `#+BEGIN_…` whose content is not prose.
const VERBATIM: [&str; 5] = ["SRC", "EXAMPLE", "QUERY", "EXPORT", "COMMENT"];

/// The structure of the page from `start` on.
pub(super) fn find(source: &str, start: usize) -> Structure {
    let mut outline = Outline {
        source,
        found: Structure::default(),
        text: None,
        closer: None,
        indent: 0,
        bullets: 0,
        is_first: false,
        is_top: true,
    };
    for (at, line) in lines::split(source, start..source.len()) {
        outline.line(at, line);
    }
    outline.end_text();
    outline.found
}

struct Outline<'a> {
    source: &'a str,
    found: Structure,
    /// The paragraph so far.
    text: Option<Span>,
    /// What starts the line that ends the code or drawer that is open.
    closer: Option<&'a str>,
    /// How many blanks stand before the bullet of the present block.
    indent: usize,
    bullets: usize,
    /// The present block has had no line yet, other than the paragraph so far.
    is_first: bool,
    /// Only properties have come so far, which makes them the page's.
    is_top: bool,
}

impl<'a> Outline<'a> {
    fn line(&mut self, at: usize, line: &'a str) {
        let mut rest = line.trim_start_matches([' ', '\t']);
        let indent = line.len() - rest.len();
        let after_bullet = rest
            .strip_prefix('-')
            .filter(|text| text.is_empty() || text.starts_with([' ', '\t']));
        // Code is indented past its block's bullet, so a bullet that is not ends it.
        if let Some(closer) = self.closer
            && (after_bullet.is_none() || indent > self.indent || self.bullets == 0)
        {
            let start = rest.as_bytes().get(..closer.len());
            self.closer.take_if(|_| {
                start.is_some_and(|start| start.eq_ignore_ascii_case(closer.as_bytes()))
            });
            return;
        }
        self.closer = None;
        if let Some(text) = after_bullet {
            self.end_text();
            self.is_top &= self.bullets == 0 && self.found.blocks.is_empty();
            (self.indent, self.is_first, rest) = (indent, true, text);
            self.bullets += 1;
        }
        let span = trim(self.source, at + line.len() - rest.len()..at + line.len());
        let text = &self.source[span.clone()];
        let is_property = is_property(text);
        self.is_top &= is_property || text.is_empty();
        if is_property {
            self.end_text();
            // As in any other list, `- needs:: [[A]] (why)` is a typed relation.
            let role = match self.is_first && !self.is_top {
                true => self.item(),
                false => Role::Property {
                    of_page: self.is_top,
                },
            };
            self.push(span, role);
        } else if let Some((level, words)) = heading(text) {
            self.end_text();
            self.push(
                span.end - words.len()..span.end,
                Role::Heading { level, lines: span },
            );
        } else if let Some(closer) = closer_of(text) {
            self.end_text();
            self.closer = Some(closer);
        } else if text.is_empty() || text.starts_with("#+") {
            self.end_text();
        } else {
            // Inside a block, `+` and `*` make an ordinary list.
            let item = text.strip_prefix("+ ").or_else(|| text.strip_prefix("* "));
            if item.is_some() {
                self.end_text();
                self.is_first = true;
            }
            let start = span.end - item.map_or(text, str::trim_start).len();
            self.text = Some(self.text.take().map_or(start, |text| text.start)..span.end);
        }
    }

    fn item(&self) -> Role {
        Role::Item {
            observes: true,
            relates: true,
            is_first: self.is_first,
        }
    }

    fn end_text(&mut self) {
        if let Some(span) = self.text.take() {
            let role = if self.bullets > 0 || self.is_first {
                self.item()
            } else {
                Role::Prose
            };
            self.push(span, role);
        }
    }

    fn push(&mut self, span: Span, role: Role) {
        let text = &self.source[span.clone()];
        if text.contains("](") || text.contains('<') {
            self.found
                .hints
                .extend(hints_in(self.source, span.clone(), Dialect::Logseq));
        }
        self.found.blocks.push(Block { span, role });
        self.is_first = false;
    }
}

fn is_property(line: &str) -> bool {
    let word = line.split([' ', '\t']).next().unwrap_or_default();
    word.strip_suffix("::")
        .is_some_and(|key| !key.is_empty() && !key.contains(['`', '[', '(', ':']))
        || line.starts_with("DEADLINE: <")
        || line.starts_with("SCHEDULED: <")
}

/// A heading's level and its text.
fn heading(line: &str) -> Option<(u8, &str)> {
    let words = line.trim_start_matches('#');
    let level = line.len() - words.len();
    ((1..=6).contains(&level) && words.starts_with([' ', '\t']))
        .then(|| (level as u8, words.trim_start()))
}

/// If the line opens code or a drawer, what starts the line that closes it.
fn closer_of(line: &str) -> Option<&str> {
    for sign in ['`', '~'] {
        let rest = line.trim_start_matches(sign);
        if line.len() - rest.len() >= 3 && !rest.contains(sign) {
            return Some(&line[..line.len() - rest.len()]);
        }
    }
    if line == ":LOGBOOK:" {
        return Some(":END:");
    }
    let (start, rest) = line.split_at_checked("#+BEGIN_".len())?;
    let kind = rest
        .split(' ')
        .next()
        .filter(|_| start.eq_ignore_ascii_case("#+BEGIN_"))?;
    VERBATIM
        .iter()
        .any(|own| own.eq_ignore_ascii_case(kind))
        .then_some("#+END_")
}
