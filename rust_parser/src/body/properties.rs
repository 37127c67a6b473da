//! The properties that mean something to Logseq.

use super::mentions::tag_link;
use crate::frontmatter::unlink;
use crate::lines::trim;
use crate::reader::Reader;
use crate::{BlockId, InlineField, Relation, Span, logseq};

/// What is left to do with a property once it has been interpreted.
pub(super) enum Outcome {
    /// Keep it as a field, with its links and these others.
    Field(Vec<Relation>),
    /// Keep it as a field whose brackets are no links: it names this page, or is in quotes.
    Text,
    /// It is Logseq's own bookkeeping.
    Nothing,
}

/// Records what a property says of its page, or of the block at `owner`.
pub(super) fn interpret(
    reader: &mut Reader,
    field: &InlineField,
    of_page: bool,
    owner: Span,
) -> Outcome {
    let (source, style) = (reader.source, reader.style);
    let name = |item: &Span| unlink(source[item.clone()].trim_start_matches('#'), style);
    let note = &mut reader.note;
    match (&*field.key.to_lowercase(), of_page) {
        ("collapsed" | "heading" | "logseq.order-list-type", _) => Outcome::Nothing,
        ("id", _) if logseq::is_uuid(&field.value) => {
            note.names.push(format!("(({}))", field.value));
            let line = reader.lines.number(owner.start);
            note.blocks.push(BlockId {
                id: field.value.clone(),
                line,
                span: owner.start..field.span.end,
            });
            Outcome::Nothing
        }
        ("title", true) => {
            note.names
                .extend((!field.value.is_empty()).then(|| unlink(&field.value, style)));
            Outcome::Text
        }
        ("alias" | "aliases", true) => {
            note.aliases
                .extend(items(source, &field.value_span).iter().map(name));
            Outcome::Text
        }
        ("type", true) => {
            note.listed_types
                .extend(items(source, &field.value_span).iter().map(name));
            Outcome::Field(Vec::new())
        }
        ("tags", _) => {
            let items = items(source, &field.value_span);
            let tags = if of_page {
                &mut note.tags
            } else {
                &mut note.inline_tags
            };
            tags.extend(items.iter().map(name));
            // The others are found as the hashtags and wikilinks that they are.
            let bare = items
                .into_iter()
                .filter(|item| !source[item.clone()].contains(['#', '[']));
            Outcome::Field(
                bare.map(|item| tag_link(name(&item), item.clone(), item))
                    .collect(),
            )
        }
        _ if is_quoted(&source[field.span.clone()]) => Outcome::Text,
        _ => Outcome::Field(Vec::new()),
    }
}

/// Whether a block is one property with its value in double quotes, which turn off links and tags.
pub(super) fn is_quoted(block: &str) -> bool {
    block.ends_with('"')
        && !block.contains(['\n', '\r'])
        && block.split_once(":: ").is_some_and(|(key, value)| {
            let value = value.trim_start();
            !key.contains(' ') && value.len() > 1 && value.starts_with('"')
        })
}

/// The items of a value. Commas separate them, and so does the start of a link or a hashtag.
fn items(source: &str, value: &Span) -> Vec<Span> {
    let (mut items, mut start, mut in_link) = (Vec::new(), value.start, false);
    let text = &source[value.clone()];
    for (at, c) in text.char_indices() {
        let (before, rest) = text.split_at(at);
        if !in_link && matches!(c, ',' | '，') {
            items.push(start..value.start + at);
            start = value.start + at + c.len_utf8();
        } else if !in_link && before.ends_with(' ') && (c == '#' || rest.starts_with("[[")) {
            items.push(start..value.start + at);
            start = value.start + at;
        }
        in_link = rest.starts_with("[[") || (in_link && !rest.starts_with("]]"));
    }
    items.push(start..value.end);
    let items = items.into_iter().map(|item| trim(source, item));
    items
        .filter(|item| !source[item.clone()].trim_start_matches('#').is_empty())
        .collect()
}
