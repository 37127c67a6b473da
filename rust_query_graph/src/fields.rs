//! The type of a field's text: the schema's if it declares one, and else what the text looks like.

use notelith_graph::{BoundNote, Id};
use notelith_parser::{self as parser, Data, Millis, Options, parse_date, slug, snake};
use rustc_hash::FxHashMap;

use crate::encoding::Writer;

/// The type that a schema gives a field's values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum FieldType {
    #[default]
    ByText,
    Text,
    Integer,
    Number,
    Boolean,
}

/// What a schema says of a field.
#[derive(Clone, Copy, Debug, Default)]
pub struct Declared {
    pub field_type: FieldType,
    /// It is a list even when it has one value.
    pub many: bool,
}

/// A schema's fields, by their names in snake form.
pub type Schema = FxHashMap<String, Declared>;

/// A source's schemas.
#[derive(Default)]
pub struct Schemas {
    /// By the type that they describe, in snake form.
    pub by_type: FxHashMap<String, Schema>,
    /// By what a note's `schema` key may call them: an entity in snake form, or a slug.
    pub by_name: FxHashMap<String, Schema>,
}

impl Schemas {
    /// The schema that a note names, or else that of its type.
    pub(crate) fn of(&self, bound: &BoundNote) -> Option<&Schema> {
        let entry = bound.note.frontmatter.iter().find(|e| e.key == "schema");
        let named = entry.and_then(|entry| match &entry.value.data {
            Data::Text(name) => {
                let name = name.trim_matches([' ', '[', ']']);
                (self.by_name.get(&snake(name))).or_else(|| self.by_name.get(&slug(name)))
            }
            _ => None,
        });
        named.or_else(|| self.by_type.get(&snake(bound.head.label.note_type)))
    }
}

/// The number, if the whole text is one as people write them. `01234` is a code, not a number.
fn number(text: &str, out: &mut Writer) -> Option<()> {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    if !digits.first()?.is_ascii_digit() || matches!(digits, [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    match digits.iter().all(u8::is_ascii_digit) {
        true => out.int(text.parse().ok()?),
        // Without a point, `12e34` is more likely a hash.
        false => out.float(finite(text).filter(|_| text.contains('.') && !text.ends_with('.'))?),
    }
    Some(())
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn boolean(text: &str, words: &[[&str; 2]]) -> Option<bool> {
    let place = |pair: &[&str; 2]| pair.iter().position(|word| word.eq_ignore_ascii_case(text));
    words.iter().find_map(place).map(|at| at == 1)
}

/// The time, if the whole text names one day or moment with its year. A month alone stays text,
/// and so does `yesterday`.
fn time(text: &str, options: &Options) -> Option<Millis> {
    let numbers = || {
        text.split(|c: char| !c.is_ascii_digit())
            .filter(|n| !n.is_empty())
    };
    let least = if text.contains(char::is_alphabetic) {
        2
    } else {
        3
    };
    let is_whole =
        text.len() <= 64 && numbers().count() >= least && numbers().any(|n| n.len() == 4);
    is_whole.then(|| parse_date(text, options).ok())?
}

/// Writes the values of one note.
#[derive(Default)]
pub(crate) struct Typist<'n> {
    options: Options,
    source: &'n str,
    /// For each link as it is written, its note if it binds one, and its target.
    links: FxHashMap<&'n str, (Option<Id>, &'n str)>,
}

impl<'n> Typist<'n> {
    /// One for a note, whose lone links become notes.
    pub fn of(bound: &'n BoundNote, options: Options) -> Self {
        let source = bound.text.as_str();
        let relations = bound.note.relations.iter().zip(&bound.links);
        let links = relations.filter_map(|(relation, link)| {
            let written = source
                .get(relation.span.clone())
                .filter(|text| text.starts_with('['))?;
            let names_a_note = !relation.attachment && !relation.target.is_empty();
            names_a_note.then_some((written, (link.target, &*relation.target)))
        });
        let links = links.collect();
        Self {
            options,
            source,
            links,
        }
    }

    /// One for texts that are in no note.
    pub fn plain(options: Options) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }

    /// Writes a text as its type. One that does not fit its schema's type stays text.
    pub fn scalar(&self, out: &mut Writer, text: &str, is_quoted: bool, field_type: FieldType) {
        const TRUTHS: [[&str; 2]; 3] = [["false", "true"], ["no", "yes"], ["off", "on"]];
        let link = || self.links.get(text).filter(|_| text.starts_with('['));
        let typed = match field_type {
            FieldType::Text => None,
            FieldType::Integer => text.parse().ok().map(|number| out.int(number)),
            FieldType::Number => finite(text).map(|number| out.float(number)),
            FieldType::Boolean => boolean(text, &TRUTHS).map(|truth| out.bool(truth)),
            FieldType::ByText if text.starts_with('[') => link().map(|found| match found {
                (Some(id), _) => out.note(*id),
                (None, target) => out.text(target),
            }),
            FieldType::ByText if is_quoted => None,
            FieldType::ByText => number(text, out)
                .or_else(|| boolean(text, &TRUTHS[..1]).map(|truth| out.bool(truth)))
                .or_else(|| {
                    time(text, &self.options).map(|time| match text.contains(':') {
                        true => out.instant(time),
                        false => out.date(time),
                    })
                }),
        };
        typed.unwrap_or_else(|| out.text(text));
    }

    /// Writes an inline field's value, or an attribute's. Quotes around it make it text.
    pub fn inline(&self, out: &mut Writer, text: &str, field_type: FieldType) {
        let quoted = text
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        let quoted = quoted.filter(|inner| !inner.contains('"'));
        self.scalar(out, quoted.unwrap_or(text), quoted.is_some(), field_type);
    }

    /// The links of a text that is only links with commas between them, or else the text.
    pub fn listed<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let parts: Vec<&str> = text.split(',').map(str::trim).collect();
        match parts.iter().all(|part| self.links.contains_key(part)) {
            true => parts,
            false => vec![text],
        }
    }

    /// Writes a value of the frontmatter.
    pub fn value(&self, out: &mut Writer, value: &parser::Value, field_type: FieldType) {
        match &value.data {
            Data::Null => out.null(),
            Data::Text(text) => {
                let written = self.source.get(value.span.clone()).unwrap_or_default();
                self.scalar(out, text, written.starts_with(['"', '\'']), field_type);
            }
            Data::List(items) => out.list(items, |out, item| self.value(out, item, field_type)),
            Data::Map(entries) => out.map(|out| {
                for entry in entries {
                    self.value(out.key(&entry.key), &entry.value, FieldType::ByText);
                }
            }),
        }
    }
}
