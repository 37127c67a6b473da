//! A bound on how deep lists and block quotes nest, taken before CommonMark parses them.
//!
//! The CommonMark parser walks every open container for each unindented line of a paragraph, so its
//! time is linear only while the depth is bounded.

use pulldown_cmark::{Event, Tag};

use super::blocks;
use crate::Refusal;
use crate::limits::{BLOCK_DEPTH, Limit};
use crate::lines::{self, Lines};

/// Refuses a body whose lists and block quotes nest too deeply.
pub(crate) fn check(source: &str, start: usize, lines: &Lines) -> Result<(), Refusal> {
    // A tab, the densest prefix, continues two lists.
    let excess: Vec<usize> = lines::split(source, start..source.len())
        .filter(|(_, line)| line.len() > BLOCK_DEPTH / 2)
        .filter_map(|(at, line)| Some(at - start + marker_past_limit(line)?))
        .collect();
    if excess.is_empty() {
        return Ok(());
    }
    match first_outside_code(&source[start..], &excess) {
        Some(at) => Err(Limit::BLOCK_DEPTH.refusal(lines.number(start + at))),
        None => Ok(()),
    }
}

/// Whether no line of the text could nest too deeply, even outside code.
pub(super) fn is_shallow(text: &str) -> bool {
    text.len() <= BLOCK_DEPTH / 2 || text.lines().all(|line| marker_past_limit(line).is_none())
}

/// In a code or HTML block a marker opens nothing. With a letter in place of each of these markers
/// the text is safe to parse, and has the same blocks up to the first that is outside one.
fn first_outside_code(body: &str, markers: &[usize]) -> Option<usize> {
    let mut tame = body.to_owned();
    for &at in markers {
        tame.replace_range(at..=at, "x");
    }
    let mut markers = markers.iter().copied().peekable();
    for (event, span) in blocks::events(&tame) {
        if matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock)) {
            while markers.next_if(|at| span.contains(at)).is_some() {}
        }
    }
    markers.next()
}

/// The offset of the first marker that could open a container past the limit, counting a level for
/// each marker and for every two columns of indent.
fn marker_past_limit(line: &str) -> Option<usize> {
    let (mut depth, mut unread) = (0, line);
    loop {
        let rest = unread.trim_start_matches([' ', '\t']);
        let after = after_marker(rest)?;
        let indent = unread[..unread.len() - rest.len()].bytes();
        depth += 1 + indent.map(|b| if b == b' ' { 1 } else { 4 }).sum::<usize>() / 2;
        if depth > BLOCK_DEPTH {
            return Some(line.len() - rest.len());
        }
        unread = after;
    }
}

/// The text after a leading block quote, footnote or list marker.
fn after_marker(text: &str) -> Option<&str> {
    if let Some(label) = text.strip_prefix("[^") {
        return Some(label.split_once("]:")?.1);
    }
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let after_bullet = if after_number.len() < text.len() {
        after_number.strip_prefix(['.', ')'])
    } else {
        text.strip_prefix(['-', '+', '*'])
    };
    let after_bullet = after_bullet.filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t']));
    after_bullet.or_else(|| text.strip_prefix('>'))
}
