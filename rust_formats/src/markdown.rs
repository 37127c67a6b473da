//! Nodes and edges as the text of notes. No value can become a link, a tag or a second line.

use std::rc::Rc;

use notelith_graph::proto::query_value::Kind;
use notelith_parser::{permalink, snake, strip_note_extension};
use notelith_query_graph::messages::typed_text;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::columns::{Cell, Column, Node, Role};
use crate::shown;
use crate::values::{Literal, Value, write_each, write_string};

/// A built-in property would hide a field of one of these names, so they get a prefix.
const NODE_BUILT_INS: [&str; 11] = [
    "permalink",
    "id",
    "_id",
    "source",
    "path",
    "folder",
    "title",
    "type",
    "observations",
    "tasks",
    "frontmatter",
];
const EDGE_BUILT_INS: [&str; 6] = ["subject", "line", "inferred", "statements", "note", "tags"];
const YAML_WORDS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
/// File systems stop at 255 bytes.
const STEM_BYTES: usize = 120;
const LABEL_BYTES: usize = 80;

/// Whether a character means nothing in a file's name, a link or a line of prose.
fn is_harmless(c: char) -> bool {
    match c.is_ascii() {
        true => c.is_ascii_alphanumeric() || " -_.,'()+@&!=".contains(c),
        false => !c.is_whitespace() && !c.is_control() && c != '\u{feff}',
    }
}

/// A few hexadecimal digits that stand for a text.
pub fn mark(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.as_bytes()) as u32)
}

/// The name of a file or folder for an id. Two ids that differ in more than case never share one.
pub fn stem(id: &str) -> String {
    let kept = id[..id.floor_char_boundary(STEM_BYTES)].replace(|c| !is_harmless(c), "-");
    let words: Vec<&str> = kept.trim_matches([' ', '.']).split_whitespace().collect();
    match words.join(" ") {
        same if same == id => same,
        other => format!("{other} {}", mark(id)).trim_start().into(),
    }
}

/// The name by which links find the note at a path. If it is not the path, it must be its permalink.
pub fn link_name(path: &str) -> String {
    let bare = strip_note_extension(path);
    let is_spaced_oddly = bare.contains("  ") || bare.trim() != bare;
    if is_spaced_oddly || !bare.chars().all(|c| c == '/' || is_harmless(c)) {
        return format!("{}-{}", permalink(path).replace('.', "-"), mark(path));
    }
    // Otherwise `plan.pdf` would be an attachment.
    if bare.contains('.') || !path.ends_with(".md") {
        path
    } else {
        bare
    }
    .into()
}

/// A link to a note, labelled with its title if that says more and is safe there.
pub fn link(path: &str, title: &str) -> String {
    let name = link_name(path);
    let is_safe =
        title.len() <= LABEL_BYTES && title.chars().all(|c| is_harmless(c) || ":?/".contains(c));
    match title.is_empty() || !is_safe || name.rsplit('/').next() == Some(title) {
        true => format!("[[{name}]]"),
        false => format!("[[{name}|{title}]]"),
    }
}

fn yaml_text(out: &mut String, text: &str) {
    // Unquoted, `July 20 2026` would be a date.
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.ends_with(char::is_alphanumeric)
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || " _./'()+@-".contains(c))
        && !YAML_WORDS
            .iter()
            .any(|word| word.eq_ignore_ascii_case(text))
        && !would_be_typed(text);
    if is_plain {
        return out.push_str(text);
    }
    let mut quoted = String::new();
    write_string(&mut quoted, text);
    match quoted.contains('[') {
        true => out.push_str(
            &quoted
                .replace("[[", r"\u005b\u005b")
                .replace("](", r"]\u0028"),
        ),
        false => out.push_str(&quoted),
    }
}

/// Whether a note's field with this text, unquoted, would be something else than that text.
fn would_be_typed(text: &str) -> bool {
    let is_year = |run: &str| run.len() == 4;
    let may_be = text.starts_with(|c: char| c.is_ascii_digit() || "-tTfF".contains(c))
        || text.split(|c: char| !c.is_ascii_digit()).any(is_year);
    may_be
        && !matches!(
            typed_text(text, Default::default()).kind,
            Some(Kind::Text(_))
        )
}

fn yaml(out: &mut String, value: &Value) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Text(text) => yaml_text(out, text),
        Value::Literal(Literal::Boolean, text) => out.push_str(&text.to_ascii_lowercase()),
        Value::Literal(_, text) => out.push_str(text),
        Value::List(items) => write_each(out, "[]", items, yaml),
        Value::Map(entries) => write_each(out, "{}", entries, |out, (key, value)| {
            yaml_text(out, key);
            out.push_str(": ");
            yaml(out, value);
        }),
    }
}

fn entry(out: &mut String, key: &str, value: &Value) {
    yaml_text(out, key);
    out.push_str(": ");
    yaml(out, value);
    out.push('\n');
}

/// A name that no earlier field has, in snake form. `renamed` is told if it is not the column's.
fn free_name(
    name: String,
    given: &str,
    taken: &mut FxHashSet<String>,
    renamed: &mut dyn FnMut(&str, &str),
) -> String {
    let mut tried =
        std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}_{number}")));
    let free = tried
        .find(|each| taken.insert(snake(each)))
        .expect("there is no last number");
    if !given.is_empty() && free != given && snake(&free) != snake(given) {
        renamed(given, &free);
    }
    free
}

/// The start of a node's note, to which its relations are added.
pub fn note(
    node: &Node,
    path: &str,
    category: &str,
    renamed: &mut dyn FnMut(&str, &str),
) -> String {
    let (mut out, mut body) = (String::from("---\n"), String::new());
    let title = node
        .title
        .as_ref()
        .or((node.key.id != path).then_some(&node.key.id));
    title
        .into_iter()
        .for_each(|title| entry(&mut out, "title", &Value::Text(title.clone())));
    let mut labels: Vec<Value> = node.labels.iter().cloned().map(Value::Text).collect();
    match labels.len() {
        0 => {}
        1 => entry(&mut out, "type", &labels.remove(0)),
        _ => entry(&mut out, "type", &Value::List(labels)),
    }
    let (mut taken, name) = (FxHashSet::default(), link_name(path));
    if name != path && name != strip_note_extension(path) {
        taken.insert("permalink".into());
        entry(&mut out, "permalink", &Value::Text(name));
    }
    for (column, value) in &node.fields {
        let is_id = column.role == Some(Role::Id) || column.key.trim_start_matches('_') == "id";
        if is_id && value.as_str() == Some(path) {
            continue;
        }
        if let ("observations", Value::List(items)) = (&*column.key, value)
            && items
                .iter()
                .all(|item| matches!(item, Value::Text(_) | Value::Literal(..)))
        {
            items
                .iter()
                .filter_map(Value::as_str)
                .for_each(|text| observation(&mut body, category, text));
            continue;
        }
        let name = match &*column.key {
            "" if is_id => "node_id".into(),
            "" => "unnamed".into(),
            // A note would read anything else there as a time too, or drop it.
            key @ ("created" | "updated") if !matches!(value, Value::Literal(Literal::Date, _)) => {
                format!("node_{key}")
            }
            key if NODE_BUILT_INS.contains(&key) => format!("node_{}", key.trim_start_matches('_')),
            _ => column.name.clone(),
        };
        entry(
            &mut out,
            &free_name(name, &column.name, &mut taken, renamed),
            value,
        );
    }
    out + "---\n" + &body
}

fn observation(out: &mut String, category: &str, text: &str) {
    let is_prose = text.starts_with(char::is_alphanumeric)
        && !text.ends_with(')')
        && !text.contains("::")
        && !text.contains("  ")
        && text.chars().all(|c| is_harmless(c) || ":;?/\"".contains(c));
    out.extend(["- [", category, "] "]);
    if is_prose {
        out.push_str(text);
    } else {
        out.push('=');
        write_string(out, text);
    }
    out.push('\n');
}

/// A verb as a relation's line has it, or why it cannot be one.
pub fn verb(given: &str) -> Result<String, String> {
    let verb = snake(given);
    let is_word = verb.starts_with(char::is_alphanumeric)
        && verb.ends_with(char::is_alphanumeric)
        && verb.contains(char::is_alphabetic)
        && !verb.contains("::")
        && verb
            .chars()
            .all(|c| c.is_alphanumeric() || "_:/".contains(c));
    match is_word {
        true => Ok(verb),
        false
            if verb.chars().all(|c| is_harmless(c) || "/?#".contains(c))
                && !verb.contains("_#")
                && !verb.starts_with('#') =>
        {
            Ok(format!("\"{verb}\""))
        }
        false => Err(format!(
            "its type {} has signs that a verb cannot have",
            shown(given)
        )),
    }
}

fn is_hashtag(value: &Value) -> bool {
    matches!(value, Value::Text(tag) if tag.starts_with(char::is_alphabetic)
        && tag.ends_with(char::is_alphanumeric)
        && tag.chars().all(|c| c.is_alphanumeric() || "_-/".contains(c))
        && !(matches!(tag.len(), 6 | 8) && tag.chars().all(|c| c.is_ascii_hexdigit())))
}

fn is_hashtags((column, value): &Cell) -> bool {
    column.key == "tags" && value.items().iter().all(is_hashtag)
}

/// Writes what follows a relation's link: its hashtags and its attributes.
#[derive(Default)]
pub struct Endings {
    /// The last edge's columns with their attributes' names. Most edges have the same.
    names: Vec<(Rc<Column>, String)>,
    text: String,
}

impl Endings {
    pub fn of(&mut self, attributes: &[Cell], renamed: &mut dyn FnMut(&str, &str)) -> &str {
        let pairs = || attributes.iter().filter(|cell| !is_hashtags(cell));
        let known = self.names.iter().map(|own| Rc::as_ptr(&own.0));
        if !known.eq(pairs().map(|cell| Rc::as_ptr(&cell.0))) {
            let mut taken = FxHashSet::default();
            let named = |(column, _): &Cell| {
                let name = match &*column.key {
                    "" => "unnamed".into(),
                    key if EDGE_BUILT_INS.contains(&key) => format!("edge_{key}"),
                    key => key.replace(|c: char| !c.is_alphanumeric() && c != ':', "_"),
                };
                let name = free_name(name, &column.name, &mut taken, renamed);
                (column.clone(), name)
            };
            self.names = pairs().map(named).collect();
        }
        let out = &mut self.text;
        out.clear();
        for (_, tags) in attributes.iter().filter(|cell| is_hashtags(cell)) {
            let tags = tags.items().iter().filter_map(Value::as_str);
            tags.for_each(|tag| out.extend([" #", tag]));
        }
        for (at, ((_, name), (_, value))) in self.names.iter().zip(pairs()).enumerate() {
            out.extend([if at == 0 { " {" } else { " " }, name, "="]);
            match value {
                Value::Literal(_, text) if !text.contains(' ') => out.push_str(text),
                Value::Literal(_, text) => write_string(out, text),
                // An attribute is typed by its text even in quotes, so this needs a second pair.
                Value::Text(text) if would_be_typed(text) => {
                    write_string(out, &format!("\"{text}\""))
                }
                Value::Text(text) => write_string(out, text),
                other => write_string(out, &other.json()),
            }
        }
        out.push_str(if self.names.is_empty() { "" } else { "}" });
        out
    }
}
