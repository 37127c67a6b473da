//! Infers the verb of an untyped link from its own sentence. A wrong edge is worse than a plain one.

use std::sync::LazyLock;

use notelith_parser::{LinkForm, Note};
use regex::Regex;

use crate::Inference;

/// How far from a link its sentence is sought, which keeps the cost per link constant.
const REACH_BYTES: usize = 240;

/// The most words between a cue and the link that it speaks of.
const GAP_WORDS: usize = 2;

static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    let words = "not|never|no|nor|neither|formerly|former|previously|once|used to|until|left|quit\
        |ex|if|whether|might|may|would|could|should|will";
    Regex::new(&format!(r"(?i)\b(?:{words})\b|n['’]t\b|\?|~~")).expect("a valid pattern")
});

/// The verbs that relation `index` may have, as pairs of verb and target type (empty for any).
pub(crate) fn infer<'r>(
    rules: &'r [Inference],
    page_type: &str,
    text: &str,
    note: &Note,
    index: usize,
) -> Vec<&'r str> {
    let mut verbs = Vec::new();
    let link = &note.relations[index];
    if rules.is_empty() || link.form == LinkForm::Embed || link.attachment {
        return verbs;
    }
    let from = text.ceil_char_boundary(link.span.start.saturating_sub(REACH_BYTES));
    let before = text.get(from.max(link.block.start)..link.span.start);
    let before = sentences(before.unwrap_or("")).last().unwrap_or("");
    // A cue before an earlier link belongs to that link.
    let lead = before.rsplit("]]").next().unwrap_or(before);
    for rule in rules {
        let on_this_page = rule.page_type.as_ref().is_none_or(|t| t == page_type);
        let fits = on_this_page
            && match &rule.cue {
                Some(cue) => cue.find_iter(lead).last().is_some_and(|found| {
                    lead[found.end()..].split_whitespace().count() <= GAP_WORDS
                }),
                None => rule.target_type.is_some(),
            };
        if fits {
            verbs.extend([&rule.verb, rule.target_type.as_deref().unwrap_or("")]);
        }
    }
    if !verbs.is_empty() {
        let until = text.floor_char_boundary(link.span.end + REACH_BYTES);
        let after = text.get(link.span.end..until.min(link.block.end));
        let after = sentences(after.unwrap_or("")).next().unwrap_or("");
        if DOUBT.is_match(before) || DOUBT.is_match(after) {
            verbs.clear();
        }
    }
    verbs
}

/// Each piece keeps the mark that ends it; the last has none, and may be empty.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let ends = (1..bytes.len()).filter(|&at| {
        matches!(bytes[at - 1], b'.' | b'!' | b'?' | b';') && bytes[at].is_ascii_whitespace()
    });
    let mut start = 0;
    ends.chain([bytes.len()])
        .map(move |end| &text[std::mem::replace(&mut start, end)..end])
}
