//! A bound on how deep lists and block quotes nest, taken before CommonMark parses them.
//!
//! The CommonMark parser walks every open container for each unindented line of a paragraph, so its
//! time is linear only while the depth is bounded.

use crate::Refusal;
use crate::limits::{BLOCK_DEPTH, Limit};
use crate::lines::{self, Lines};

pub(super) fn check(source: &str, start: usize, lines: &Lines) -> Result<(), Refusal> {
    // A tab, the densest prefix, continues two lists.
    lines::split(source, start..source.len())
        .filter(|(_, line)| line.len() > BLOCK_DEPTH / 2)
        .try_for_each(|(at, line)| Limit::BLOCK_DEPTH.check(deepest(line), lines.number(at)))
}

/// The most containers that can be around one that this line opens: a level for each marker and for
/// every two columns of indent before the last.
fn deepest(mut line: &str) -> usize {
    let mut depth = 0;
    loop {
        let rest = line.trim_start_matches([' ', '\t']);
        let Some(after) = after_marker(rest) else {
            return depth;
        };
        let indent = line[..line.len() - rest.len()].bytes();
        depth += 1 + indent.map(|b| if b == b' ' { 1 } else { 4 }).sum::<usize>() / 2;
        line = after;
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
