//! TOML frontmatter, as Hugo, Zola and Quartz write it, read into the values that YAML gives.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::limits::YAML_DEPTH;
use crate::reader::Reader;
use crate::{Data, Entry, Span, Value};

/// The entries of the TOML at `inside`. `None`, with a warning, if it cannot be read.
pub(super) fn read(reader: &mut Reader, inside: Span) -> Option<Vec<Entry>> {
    let (at, problem) = match DeTable::parse(&reader.source[inside.clone()]) {
        Ok(table) => match (Converter {
            reader,
            base: inside.start,
        })
        .entries(table.get_ref(), 1)
        {
            Some(entries) => return Some(entries),
            None => (0, format!("it is nested more than {YAML_DEPTH} deep")),
        },
        Err(error) => (
            error.span().map_or(0, |span| span.start),
            error.message().to_owned(),
        ),
    };
    let message = format!("the block between `+++` lines is not TOML ({problem}); read as text");
    reader.warn(inside.start + at, message);
    None
}

/// Its methods give `None` for values that are nested too deeply.
struct Converter<'r, 'a> {
    reader: &'r Reader<'a>,
    /// Where the TOML starts in the note.
    base: usize,
}

impl Converter<'_, '_> {
    fn entries(&self, table: &DeTable, depth: usize) -> Option<Vec<Entry>> {
        let mut entries = Vec::with_capacity(table.len());
        for (key, value) in table {
            let (start, value) = (self.base + key.span().start, self.value(value, depth)?);
            entries.push(Entry {
                key: key.get_ref().to_string(),
                line: self.reader.lines.number(start),
                span: start..value.span.end.max(self.base + key.span().end),
                value,
            });
        }
        entries.sort_by_key(|entry| entry.span.start);
        Some(entries)
    }

    fn value(&self, value: &Spanned<DeValue>, depth: usize) -> Option<Value> {
        let mut span = self.base + value.span().start..self.base + value.span().end;
        // The span of a `[table]` or a `[[list]]` is only its first header.
        let mut take_in = |inner: &Span| span.end = span.end.max(inner.end);
        let data = match value.get_ref() {
            DeValue::Array(_) | DeValue::Table(_) if depth >= YAML_DEPTH => return None,
            DeValue::Array(items) => {
                let items = items.iter().map(|item| self.value(item, depth + 1));
                let items: Vec<_> = items.collect::<Option<_>>()?;
                items.iter().for_each(|item| take_in(&item.span));
                Data::List(items)
            }
            DeValue::Table(table) => {
                let entries = self.entries(table, depth + 1)?;
                entries.iter().for_each(|entry| take_in(&entry.span));
                Data::Map(entries)
            }
            DeValue::String(text) => Data::Text(text.replace("\r\n", "\n")),
            _ => Data::Text(self.reader.source[span.clone()].into()),
        };
        Some(Value {
            data,
            line: self.reader.lines.number(span.start),
            span,
        })
    }
}
