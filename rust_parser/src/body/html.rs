//! An HTML block runs to the next blank line, so a tag can swallow lines that were meant as Markdown.

use crate::inline::{links_to_note, note_path_len};
use crate::{Span, lines};

/// Elements whose content is never meant as Markdown.
const VERBATIM: [&str; 5] = ["<code", "<pre", "<script", "<style", "<textarea"];

/// The offset of the first line in the block that looks like a statement or links to a note, outside
/// any comment that is closed.
pub(super) fn swallowed(source: &str, block: Span) -> Option<usize> {
    let text = &source[block.clone()];
    let opening = text.trim_start().as_bytes();
    let opens_with = |tag: &&str| {
        let start = opening.get(..tag.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()))
    };
    if VERBATIM.iter().any(opens_with) {
        return None;
    }
    let mut from = 0;
    loop {
        let comment = text[from..].find("<!--").and_then(|len| {
            let start = from + len;
            Some(start..start + 2 + text[start + 2..].find("-->")? + 3)
        });
        let until = comment.as_ref().map_or(text.len(), |comment| comment.start);
        if let Some((at, _)) =
            lines::split(text, from..until).find(|(_, line)| says_something(line))
        {
            return Some(block.start + at);
        }
        from = comment?.end;
    }
}

fn says_something(line: &str) -> bool {
    let category = line
        .trim_start()
        .strip_prefix(['-', '*', '+'])
        .and_then(|item| item.strip_prefix(" [")?.split_once("] "));
    // One character in the brackets is a task's state.
    category.is_some_and(|(name, _)| name.chars().nth(1).is_some())
        || links_to_note(line)
        || line
            .split("](")
            .skip(1)
            .any(|rest| note_path_len(rest).is_some() && !rest.contains("://"))
        || line.split_once("[[").is_some_and(|(before, after)| {
            after.contains("]]")
                && !before.contains("<code")
                && before.rfind('<') <= before.rfind('>')
        })
}
