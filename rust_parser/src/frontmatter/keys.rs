//! The frontmatter keys that mean something to every note.

use super::salvage::{Block, is_template};
use crate::dates::{self, DateError};
use crate::lines::excerpt;
use crate::reader::Reader;
use crate::{Data, Entry, LinkOrder, Millis, Value, links, load_yaml, names};

/// Fills in the note's title, type, tags and other fields from its frontmatter and path.
pub(super) fn interpret(reader: &mut Reader, block: &Block, path: &str) {
    let is_read = |entry: &&Entry| !block.unread.contains(&entry.span.start);
    let find = |key: &str| block.entries.iter().find(|entry| entry.key == key);
    let entry =
        |key: &str| find(key).filter(|entry| is_read(entry) && entry.value.data != Data::Null);
    let value = |key: &str| entry(key).map(|entry| &entry.value);
    let text = |key: &str| value(key).and_then(scalar);

    // Dendron gives every note an id, and times in epoch milliseconds.
    let is_epoch =
        |key| text(key).is_some_and(|text| text.len() >= 10 && text.parse::<u64>().is_ok());
    if reader.options.link_order.is_none()
        && text("id").is_some()
        && (is_epoch("created") || is_epoch("updated") || find("desc").is_some())
    {
        reader.link_order = LinkOrder::LabelFirst;
    }
    reader.wants_statements = text("bm_parse_semantics").and_then(switch) != Some(false);
    reader.note.created = entry("created").and_then(|entry| time(reader, entry));
    let modified = entry("modified").or_else(|| entry("updated"));
    reader.note.modified = modified.and_then(|entry| time(reader, entry));
    for other in block.entries.iter().filter(is_read) {
        if other.key != "created" && modified.is_none_or(|modified| modified.key != other.key) {
            check_date(reader, other);
        }
    }

    let order = reader.link_order;
    let note = &mut reader.note;
    // `title: Plan: phase two` is not YAML, but is plainly a title.
    let title = find("title").and_then(|entry| {
        let title = joined(&entry.value, str::to_owned)?;
        let is_damaged = !is_read(&entry) && (is_template(&title) || title.contains('\n'));
        (!is_damaged && title != "None").then_some(title)
    });
    let file_name = path.rsplit('/').next().unwrap_or(path);
    note.title = title.unwrap_or_else(|| names::strip_note_extension(file_name).into());
    note.declared_type = value("type").and_then(|value| joined(value, |name| unlink(name, order)));
    note.tags = value("tags").map(tags).unwrap_or_default();
    note.aliases = value("aliases")
        .or_else(|| value("alias"))
        .map(aliases)
        .unwrap_or_default();
    let permalink = text("permalink").or_else(|| text("slug"));
    note.permalink_generated = permalink.is_none();
    note.permalink = permalink.map_or_else(|| names::permalink(path), str::to_owned);
    note.lane = text("lane").map(str::to_owned);
    note.locked = text("locked").and_then(switch) == Some(true);
}

fn scalar(value: &Value) -> Option<&str> {
    match &value.data {
        Data::Text(text) => Some(text.trim()).filter(|text| !text.is_empty()),
        _ => None,
    }
}

/// The texts of a list, or the one text of a scalar.
fn items(value: &Value) -> impl Iterator<Item = &str> {
    match &value.data {
        Data::List(items) => items.as_slice(),
        _ => std::slice::from_ref(value),
    }
    .iter()
    .filter_map(scalar)
}

fn joined(value: &Value, each: impl Fn(&str) -> String) -> Option<String> {
    items(value)
        .map(each)
        .reduce(|all, next| all + ", " + &next)
}

/// Obsidian users write a type as a link to the note about it.
fn unlink(text: &str, order: LinkOrder) -> String {
    let inside = text
        .strip_prefix("[[")
        .and_then(|rest| rest.strip_suffix("]]"));
    let is_link = inside.is_some_and(|inside| !inside.contains("]]"));
    let link = is_link
        .then(|| links::wikilink(text, 0..text.len(), order))
        .flatten();
    link.map_or_else(
        || text.into(),
        |link| link.whole_target.unwrap_or(link.target),
    )
}

fn switch(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    is_any(["true", "yes", "on"])
        .then_some(true)
        .or(is_any(["false", "no", "off"]).then_some(false))
}

fn tags(value: &Value) -> Vec<String> {
    let is_array = |text: &&str| text.starts_with('[') && !text.starts_with("[[");
    let array = scalar(value)
        .filter(is_array)
        .and_then(|json| load_yaml(json).ok());
    items(array.as_ref().unwrap_or(value))
        .flat_map(|item| item.split(','))
        .map(|tag| tag.trim().trim_start_matches('#').trim_start())
        .filter(|tag| !tag.is_empty())
        .map(str::to_owned)
        .collect()
}

/// An alias in a list may hold a comma; one string is split at them.
fn aliases(value: &Value) -> Vec<String> {
    let is_list = matches!(value.data, Data::List(_));
    items(value)
        .flat_map(|item| item.split(move |c| c == ',' && !is_list))
        .map(str::trim)
        .filter(|alias| !alias.is_empty())
        .map(str::to_owned)
        .collect()
}

fn time(reader: &mut Reader, entry: &Entry) -> Option<Millis> {
    let text = unlink(items(&entry.value).next()?, reader.link_order);
    dates::parse_date(&text, reader.options)
        .map_err(|reason| reader.warn(entry.span.start, format!("`{}`: {reason}", entry.key)))
        .ok()
}

/// Under any key, a value shaped like `2025-13-45` was meant as a date.
fn check_date(reader: &mut Reader, entry: &Entry) {
    if let Some(text) = scalar(&entry.value)
        && matches!(
            text.as_bytes(),
            [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _]
        )
        && let Err(error @ DateError::Impossible) = dates::read(text, reader.options)
    {
        reader.warn(
            entry.span.start,
            format!("`{}`: {}", excerpt(&entry.key), error.explain(text)),
        );
    }
}
