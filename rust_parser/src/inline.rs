//! One pass over a block's text that finds its links and tags, and what hides them.
//!
//! Code, comments and maths are found here and not by the CommonMark parser, because a statement's
//! JSON strings are cut out first: a backtick or `$` in one must not pair with one outside it.

use std::collections::HashMap;

use memchr::memmem;

use crate::extensions::ends_as_note;
use crate::{Dialect, Span, tags};

/// What a marked span of text is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// With its brackets, and its `!` if it is an embed.
    Wikilink,
    /// From the `]` of a Markdown link to its end; holds the index of its `Hint`.
    Destination(usize),
    /// The same, for a path with unbalanced parentheses, which CommonMark rejects or cuts short.
    /// Holds the offset of the link's `[`.
    LooseDestination(usize),
    /// Without its `#`.
    Tag,
    Comment,
    /// Code, maths or an HTML tag.
    Verbatim,
}

/// Marks are in order and never overlap.
#[derive(Clone)]
pub(crate) struct Mark {
    pub kind: Kind,
    pub span: Span,
}

/// Something that the CommonMark parser recognised. It counts only if the scan arrives at its start.
pub(crate) struct Hint {
    /// An HTML tag or autolink, or a link or image from the `]` that ends its label.
    pub span: Span,
    pub has_scheme: bool,
    pub link: Option<MarkdownLink>,
}

/// The destination of a `[label](path)` link.
pub(crate) struct MarkdownLink {
    /// Of its `[`, or of an image's `!`.
    pub start: usize,
    pub is_image: bool,
    pub url: String,
    /// Where the path is written, which for a reference is in its definition.
    pub path_span: Span,
}

/// Text that was probably meant as a link, and is none.
#[derive(Clone, Copy)]
pub(crate) enum NearLink {
    Unclosed,
    SpaceInPath,
    HtmlAnchor,
}

/// Delimiters whose content may run over several blocks.
#[derive(Clone, Copy)]
pub(crate) enum Fence {
    Comment,
    Maths,
}

impl Fence {
    /// The bytes that open and close it.
    pub fn delimiter(self) -> &'static [u8] {
        match self {
            Self::Comment => b"%%",
            Self::Maths => b"$$",
        }
    }
}

const SIGNIFICANT: [bool; 256] = {
    let mut table = [false; 256];
    let mut bytes: &[u8] = b"\\`[]<#%$";
    while let [byte, rest @ ..] = bytes {
        table[*byte as usize] = true;
        bytes = rest;
    }
    table
};

/// Finds the marks in one block after another, reusing its buffers.
#[derive(Default)]
pub(crate) struct Scanner {
    pub dialect: Dialect,
    pub marks: Vec<Mark>,
    /// Of the last scan, with their offsets.
    pub near_links: Vec<(usize, NearLink)>,
    /// Offsets of the `[`s not yet closed.
    open: Vec<usize>,
    /// Where the last run of backticks of each length starts. Filled once a search has reached the
    /// end, so that no second search does.
    last_backticks: Option<HashMap<usize, usize>>,
}

impl Scanner {
    /// A scanner for notes of this dialect.
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            ..Self::default()
        }
    }

    /// Adds the marks of `source[span]`. `closer` is asked where a fence that is left open ends; the
    /// result is that offset, or else the span's end.
    pub fn scan(
        &mut self,
        source: &str,
        span: Span,
        hints: &[Hint],
        closer: &mut dyn FnMut(Fence) -> Option<usize>,
    ) -> usize {
        let text = &source[..span.end];
        let bytes = text.as_bytes();
        let hint_at = |at: usize| hints.binary_search_by_key(&at, |hint| hint.span.start).ok();
        let hint_end = |index: usize| hints[index].span.end.min(span.end);
        let starts_word = |at: usize| at == span.start || text[..at].ends_with(char::is_whitespace);
        self.open.clear();
        self.near_links.clear();
        self.last_backticks = None;
        let mut at = span.start;
        let mut escaped = None;
        while let Some(rest) = bytes.get(at..)
            && let Some(skip) = rest.iter().position(|&b| SIGNIFICANT[usize::from(b)])
        {
            at += skip;
            at = match bytes[at..] {
                [b'\\', next, ..] if next.is_ascii_punctuation() => {
                    escaped = Some(at + 1);
                    at + 2
                }
                [b'`', ..] => self.code(bytes, at),
                [b'[', ..] => {
                    let embed = at > span.start && bytes[at - 1] == b'!' && escaped != Some(at - 1);
                    // `[[1]](https://…)` is a citation: a Markdown link whose label is `[1]`.
                    let is_citation = |end| hint_at(end - 1).is_some_and(|i| hints[i].has_scheme);
                    match plain_wikilink_end(bytes, at) {
                        Some(end) if is_citation(end) => end - 1,
                        Some(end) => self.mark(Kind::Wikilink, at - usize::from(embed)..end),
                        None => {
                            self.open.push(at);
                            at + 1
                        }
                    }
                }
                [b']', ..] => {
                    let (open, hint) = (self.open.pop(), hint_at(at));
                    let loose = open
                        .and_then(|open| self.loose_link(text, open, at, hint.map(|i| &hints[i])));
                    match (loose, open, hint) {
                        (Some(end), ..) => end,
                        (_, Some(inner), None) => self.close_wikilink(bytes, span.start, inner, at),
                        (_, _, Some(hint)) => {
                            self.mark(Kind::Destination(hint), at..hint_end(hint))
                        }
                        (_, None, None) => at + 1,
                    }
                }
                [b'<', ..] => match hint_at(at) {
                    Some(hint) if bytes[at..].starts_with(b"<!--") => {
                        self.mark(Kind::Comment, at..hint_end(hint))
                    }
                    Some(hint) => {
                        if links_to_note(&text[at..hint_end(hint)]) {
                            self.near_links.push((at, NearLink::HtmlAnchor));
                        }
                        self.mark(Kind::Verbatim, at..hint_end(hint))
                    }
                    None => at + 1,
                },
                [b'#', ..] if starts_word(at) => tags::read(text, at, self.dialect, |span| {
                    self.marks.push(Mark {
                        kind: Kind::Tag,
                        span,
                    })
                }),
                [b'%', b'%', ..] => self.fenced(bytes, at, Fence::Comment, starts_word(at), closer),
                [b'$', b'$', ..] => {
                    let before = text[span.start..at].trim_end_matches([' ', '\t', '>']);
                    let starts_line = before.is_empty() || before.ends_with('\n');
                    self.fenced(bytes, at, Fence::Maths, starts_line, closer)
                }
                [b'$', ..] => match maths_end(bytes, at) {
                    Some(end) => self.mark(Kind::Verbatim, at..end),
                    None => at + 1,
                },
                _ => at + 1,
            };
        }
        let starts_name = |rest: &str| rest.starts_with(char::is_alphabetic);
        let is_unclosed =
            |&&open: &&usize| text[open..].strip_prefix("[[").is_some_and(starts_name);
        if let Some(&open) = self.open.iter().find(is_unclosed) {
            self.near_links.push((open, NearLink::Unclosed));
        }
        at.max(span.end)
    }

    /// Marks the path to a note that follows the `]` at `at`, if CommonMark did not read all of it.
    /// Returns where it ends.
    fn loose_link(
        &mut self,
        text: &str,
        open: usize,
        at: usize,
        hint: Option<&Hint>,
    ) -> Option<usize> {
        let rest = text[at..].strip_prefix("](")?;
        let read_to = hint.map_or(at, |hint| hint.span.end);
        // A `)` in a name ends the link early, and then the escaped rest of the name follows it.
        if hint.is_some_and(|hint| {
            hint.has_scheme || !text.get(read_to..).is_some_and(|t| t.starts_with("%20"))
        }) {
            return None;
        }
        let len = note_path_len(rest)?;
        let path = &rest[..len];
        if path.contains("://") || at + 2 + len < read_to {
            return None;
        }
        if path.contains([' ', '\t']) {
            self.near_links.push((at, NearLink::SpaceInPath));
            return None;
        }
        Some(self.mark(Kind::LooseDestination(open), at..at + 2 + len + 1))
    }

    fn mark(&mut self, kind: Kind, span: Span) -> usize {
        let end = span.end;
        self.marks.push(Mark { kind, span });
        end
    }

    /// Of nested wikilinks the outermost counts, so it takes the place of the marks inside it.
    fn close_wikilink(&mut self, bytes: &[u8], floor: usize, inner: usize, at: usize) -> usize {
        let is_pair = bytes.get(at + 1) == Some(&b']');
        let Some(outer) = self.open.pop_if(|outer| is_pair && *outer + 1 == inner) else {
            return at + 1;
        };
        while self.marks.pop_if(|mark| mark.span.start > outer).is_some() {}
        let embed = bytes[floor..outer].ends_with(b"!") && !bytes[floor..outer].ends_with(b"\\!");
        self.mark(Kind::Wikilink, outer - usize::from(embed)..at + 2)
    }

    fn code(&mut self, bytes: &[u8], start: usize) -> usize {
        let run = |at: usize| bytes[at..].iter().take_while(|&&b| b == b'`').count();
        let len = run(start);
        let mut at = start + len;
        let runs_after = |from: usize| {
            let mut at = from;
            std::iter::from_fn(move || {
                let start = at + memchr::memchr(b'`', &bytes[at..])?;
                at = start + run(start);
                Some((at - start, start))
            })
        };
        if let Some(last) = &self.last_backticks
            && last.get(&len).is_none_or(|&last| last < at)
        {
            return at;
        }
        match runs_after(at).find(|&(other, _)| other == len) {
            Some((_, close)) => at = self.mark(Kind::Verbatim, start..close + len),
            None => self.last_backticks = Some(runs_after(at).collect()),
        }
        at
    }

    fn fenced(
        &mut self,
        bytes: &[u8],
        start: usize,
        fence: Fence,
        may_leave_block: bool,
        closer: &mut dyn FnMut(Fence) -> Option<usize>,
    ) -> usize {
        let inside = start + 2;
        let end = match memmem::find(&bytes[inside..], fence.delimiter()) {
            Some(len) => Some(inside + len + 2),
            // A third `$` or `%` is a price band or a rule, not an opening.
            None if may_leave_block && bytes.get(inside) != Some(&bytes[start]) => closer(fence),
            None => None,
        };
        let Some(end) = end else { return inside };
        let kind = match fence {
            Fence::Comment => Kind::Comment,
            Fence::Maths => Kind::Verbatim,
        };
        self.mark(kind, start..end.min(bytes.len()));
        end
    }
}

/// How far the text runs before a `)` that follows a note's extension, or that and a `#fragment`.
/// It stops at a bracket or the line's end, so the searches of one block never overlap.
pub(crate) fn note_path_len(text: &str) -> Option<usize> {
    let run = &text[..memchr::memchr3(b'[', b']', b'\n', text.as_bytes()).unwrap_or(text.len())];
    let end =
        memchr::memchr2_iter(b')', b'#', run.as_bytes()).find(|&at| ends_as_note(&run[..at]))?;
    Some(end + run[end..].find(')')?)
}

/// Whether HTML has an `href` whose value is the path of a note.
pub(crate) fn links_to_note(html: &str) -> bool {
    html.split("href=").skip(1).any(|rest| {
        let value = rest.trim_start_matches(['"', '\'']);
        let path = value
            .split(['"', '\'', '#', '>'])
            .next()
            .unwrap_or_default();
        ends_as_note(path) && !path.contains("//")
    })
}

/// The end of a wikilink with no bracket or backtick in it. In such a name `$`, `%` and `<` are
/// ordinary characters.
fn plain_wikilink_end(bytes: &[u8], start: usize) -> Option<usize> {
    let inside = bytes[start..].strip_prefix(b"[[")?;
    let len = memchr::memchr3(b'[', b']', b'`', inside)?;
    let closed = inside[len..].starts_with(b"]]") && !inside[..len].ends_with(b"\\");
    closed.then_some(start + len + 4)
}

/// `$x$` has no blank just inside either `$` and no word just after, unlike two prices in a sentence.
fn maths_end(bytes: &[u8], start: usize) -> Option<usize> {
    let rest = &bytes[start + 1..];
    let len = memchr::memchr3(b'$', b'`', b'\n', rest)?;
    let (first, last) = (rest[..len].first()?, rest[..len].last()?);
    let is_maths = rest[len] == b'$'
        && !first.is_ascii_whitespace()
        && !last.is_ascii_whitespace()
        && *last != b'\\'
        && !rest.get(len + 1).is_some_and(u8::is_ascii_alphanumeric);
    is_maths.then_some(start + len + 2)
}
