//! The frontmatter keys that mean something to every note.

use super::salvage::{Block, is_template};
use crate::dates::{self, DateError};
use crate::lines::excerpt;
use crate::links::LinkStyle;
use crate::reader::Reader;
use crate::{Data, Dialect, Entry, LinkOrder, Millis, Value, links, load_yaml, names};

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
        reader.style.order = LinkOrder::LabelFirst;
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

    let any_case = |keys: [&str; 2]| {
        let is_meant = |key: &&Entry| keys.iter().any(|own| own.eq_ignore_ascii_case(&key.key));
        let mut meant = block.entries.iter().filter(is_meant).filter(is_read);
        let first = meant.clone().next();
        let exact = keys.into_iter().find_map(entry);
        exact
            .or_else(|| meant.find(|entry| entry.value.data != Data::Null))
            .or(first)
    };
    let (style, source) = (reader.style, reader.source);
    let note = &mut reader.note;
    // `title: Plan: phase two` is not YAML, but is plainly a title.
    let title = find("title").and_then(|entry| {
        let title = joined(&entry.value, str::to_owned)?;
        let is_damaged = !is_read(&entry) && (is_template(&title) || title.contains('\n'));
        (!is_damaged && title != "None").then_some(title)
    });
    let file_name = path.rsplit('/').next().unwrap_or(path);
    note.title = title.unwrap_or_else(|| crate::strip_note_extension(file_name).into());
    note.declared_type = value("type").and_then(|value| joined(value, |name| unlink(name, style)));
    if let Some(types) = value("type").filter(|value| items(value).nth(1).is_some()) {
        note.listed_types = items(types).map(|name| unlink(name, style)).collect();
    }
    let other_key = if style.dialect == Dialect::Obsidian {
        "tag"
    } else {
        "tags"
    };
    // Zola keeps them in a table.
    let in_taxonomies = || match &value("taxonomies").filter(|_| note.is_toml)?.data {
        Data::Map(entries) => entries.iter().find(|entry| entry.key == "tags"),
        _ => None,
    };
    if let Some(entry) = any_case(["tags", other_key]).or_else(in_taxonomies) {
        note.tags = match entry.value.data {
            Data::Null => commented_tags(&source[entry.span.end..]),
            _ => tags(&entry.value, style.dialect),
        };
    }
    note.aliases = any_case(["aliases", "alias"])
        .map(|entry| aliases(&entry.value))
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
pub(crate) fn unlink(text: &str, style: LinkStyle) -> String {
    let inside = text
        .strip_prefix("[[")
        .and_then(|rest| rest.strip_suffix("]]"));
    let is_link = inside.is_some_and(|inside| !inside.contains("]]"));
    let link = is_link
        .then(|| links::wikilink(text, 0..text.len(), style))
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

/// The tags of `tags: #a #b`, which YAML takes for a comment. `rest` follows the key.
fn commented_tags(rest: &str) -> Vec<String> {
    let line = rest
        .lines()
        .next()
        .unwrap_or_default()
        .trim_start_matches(':');
    let words = line.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let names = words.map(|word| {
        word.strip_prefix('#')
            .filter(|name| name.starts_with(char::is_alphanumeric))
    });
    names
        .map(|name| name.map(str::to_owned))
        .collect::<Option<_>>()
        .unwrap_or_default()
}

/// A string is split at commas and before each `#`. In Obsidian a tag has no blank, so there too.
fn tags(value: &Value, dialect: Dialect) -> Vec<String> {
    let is_array = |text: &&str| text.starts_with('[') && !text.starts_with("[[");
    let array = scalar(value)
        .filter(is_array)
        .and_then(|json| load_yaml(json).ok());
    let splits_at_blanks =
        dialect == Dialect::Obsidian && array.is_none() && scalar(value).is_some();
    items(array.as_ref().unwrap_or(value))
        .flat_map(|item| item.split(','))
        .flat_map(|item| item.split(" #"))
        .flat_map(|item| item.split(move |c| c == ' ' && splits_at_blanks && !item.contains("[[")))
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
    let text = unlink(items(&entry.value).next()?, reader.style);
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
