//! Notion's Markdown export: the ids in its names and links, and the properties of a database row.

use crate::extensions::ends_as_note;
use crate::inline::MarkdownLink;
use crate::lines::{self, trim, unwrap};
use crate::{InlineField, Note, Span, links, strip_note_extension};

const ID_BYTES: usize = 32;

/// Text before a colon that is longer than this is a sentence, and no property's name.
const KEY_BYTES: usize = 80;

/// The id that ends a page's file name, its path or its web address.
pub(crate) fn id_in(name: &str) -> Option<&str> {
    let name = strip_note_extension(name);
    let id = name.get(name.len().checked_sub(ID_BYTES)?..)?;
    id.bytes().all(|b| b.is_ascii_hexdigit()).then_some(id)
}

/// The id of the page that a web address names, if it is one of Notion's.
pub(crate) fn linked_id(url: &str) -> Option<&str> {
    let (host, path) = url.strip_prefix("https://")?.split_once('/')?;
    let is_notion = ["notion.so", "notion.site", "notion.com"]
        .iter()
        .any(|own| {
            host.strip_suffix(own)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        });
    id_in(path.split(['?', '#']).next().filter(|_| is_notion)?)
}

/// Names the page by its file without the id, by the id, and by its heading, since Notion cuts long
/// file names short.
pub(crate) fn add_names(note: &mut Note, path: &str) {
    let stem = strip_note_extension(path.rsplit('/').next().unwrap_or(path));
    let Some(id) = id_in(stem) else { return };
    let name = stem[..stem.len() - ID_BYTES].trim_end();
    let heading = note.top_heading().filter(|heading| *heading != name);
    let names = [heading.unwrap_or(name), name, id]
        .into_iter()
        .filter(|name| !name.is_empty());
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    names.dedup();
    note.names.extend(names);
}

/// The `Name: value` lines of the paragraph under a page's heading, without their line numbers.
///
/// A row is always in its database's folder. Elsewhere one such line alone is more likely prose.
pub(crate) fn properties(source: &str, paragraph: Span, path: &str) -> Vec<InlineField> {
    let mut found: Vec<InlineField> = Vec::new();
    for (start, line) in lines::split(source, paragraph) {
        let end = start + line.trim_end().len();
        let is_key = |key: &&str| {
            (1..=KEY_BYTES).contains(&key.len())
                && !key.contains(['[', '*', '`'])
                && !key.contains(". ")
        };
        if let Some(key) = line
            .split_once(": ")
            .map(|(key, _)| key.trim_start())
            .filter(is_key)
        {
            let after_key = line
                .find(": ")
                .map_or(end, |colon| (start + colon + 1).min(end));
            found.push(InlineField {
                key: key.into(),
                span: start..end,
                value_span: trim(source, after_key..end),
                ..InlineField::default()
            });
        } else if let Some(last) = found.last_mut() {
            // A text property may have several lines.
            (last.span.end, last.value_span.end) = (end, end);
        } else {
            break;
        }
    }
    if found.len() < 2 && !path.contains('/') {
        return Vec::new();
    }
    for field in &mut found {
        field.value = unwrap(source[field.value_span.clone()].trim());
    }
    found
}

/// The pages in a relation property, which is written `Name (path), Other name (address)`.
///
/// Each comes as a Markdown link without a label, and the span from its path to the closing parenthesis.
pub(crate) fn related_pages(source: &str, value: &Span) -> Vec<(MarkdownLink, Span)> {
    let mut found = Vec::new();
    let mut start = value.start;
    for word in source[value.clone()].split([' ', '\r', '\n']) {
        let url = word
            .trim_end_matches(',')
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'));
        if let Some(url) = url.filter(|url| ends_as_note(url) || linked_id(url).is_some()) {
            let path_span = links::path_of(source, start + 1..start + 1 + url.len());
            let link = MarkdownLink {
                start,
                is_image: false,
                url: url.into(),
                path_span,
            };
            found.push((link, start + 1..start + url.len() + 2));
        }
        start += word.len() + 1;
    }
    found
}
