//! What Logseq and Dendron take for links although it has no link's brackets.

use super::statements::Marked;
use crate::inline::Kind;
use crate::logseq::{BLOCK_REFERENCE_BYTES, is_block_reference};
use crate::{LinkForm, Relation, Span};

/// A link from a tag or a mention. `name` is where its name is written, after any sign.
pub(super) fn tag_link(target: String, span: Span, name: Span) -> Relation {
    Relation {
        target,
        form: LinkForm::Tag,
        optional: true,
        span,
        target_span: name,
        ..Relation::default()
    }
}

/// Each hashtag of the block, as a link to the page called `prefix` and its name.
fn hashtags(marked: &Marked, block: &Span, prefix: &str, found: &mut Vec<Relation>) {
    found.extend(marked.within(block, Kind::Tag).map(|name| {
        tag_link(
            [prefix, &marked.source[name.clone()]].concat(),
            name.start - 1..name.end,
            name.clone(),
        )
    }));
}

/// The block's hashtags and block references.
pub(super) fn of_logseq(marked: &Marked, block: &Span) -> Vec<Relation> {
    let mut found = Vec::new();
    hashtags(marked, block, "", &mut found);
    let text = &marked.source[block.clone()];
    for at in memchr::memchr_iter(b'(', text.as_bytes()) {
        let span = block.start + at..block.start + at + BLOCK_REFERENCE_BYTES;
        // `[label](((uuid)))` is a reference with a label.
        if let Some(reference) = text.get(at..at + BLOCK_REFERENCE_BYTES)
            && is_block_reference(reference)
            && marked
                .mark_at(span.start)
                .is_none_or(|mark| matches!(mark.kind, Kind::Destination(_)))
        {
            found.push(Relation {
                target: reference.into(),
                heading: Some(format!("^{}", &reference[2..reference.len() - 2])),
                form: LinkForm::Id,
                target_span: span.clone(),
                span,
                ..Relation::default()
            });
        }
    }
    found
}

/// The block's `#x` as links to `tags.x`, and its `@y` as links to `user.y`.
pub(super) fn of_dendron(marked: &Marked, block: &Span) -> Vec<Relation> {
    let mut found = Vec::new();
    hashtags(marked, block, "tags.", &mut found);
    let text = &marked.source[block.clone()];
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        let starts_word = at == 0 || text[..at].ends_with(|c: char| c.is_whitespace() || c == '(');
        let rest = &text[at + 1..];
        let after =
            rest.trim_start_matches(|c: char| c.is_alphanumeric() || matches!(c, '.' | '-' | '_'));
        let name = rest[..rest.len() - after.len()].trim_end_matches(['.', '-']);
        let start = block.start + at;
        // `@scope/package` is not a person.
        if starts_word
            && name.starts_with(char::is_alphabetic)
            && !after.starts_with('/')
            && marked.mark_at(start).is_none()
        {
            let end = start + 1 + name.len();
            found.push(tag_link(format!("user.{name}"), start..end, start + 1..end));
        }
    }
    found
}
