//! Where a note's searchable parts lie in its text.
//!
//! It is kept in the footprint, so the keyword index and its snippets use the parse that the note
//! had when it was written, and need no other.

use std::ops::Range;

use notelith_parser::{Data, Note, Value};

use crate::error::Result;
use crate::ids::Id;
use crate::storage::footprints::Footprint;
use crate::storage::msgpack::{Packer, Unpacker};
use crate::storage::records::damaged;
use crate::storage::tables::{Table, Tables};

/// The places of a note's body, frontmatter values and observations, in its decoded text.
#[derive(Debug, Default, PartialEq)]
pub struct Outline<'a> {
    pub body_start: usize,
    /// Each value's place, and what it says if that is not the text there, as with escapes. Keys are
    /// left out, since every note of a kind shares them.
    pub values: Vec<(Range<usize>, &'a str)>,
    /// Each observation's place and category.
    pub observations: Vec<(Range<usize>, &'a str)>,
}

impl<'a> Outline<'a> {
    /// The outline of a note that was parsed from `text`.
    pub fn of(text: &str, note: &'a Note) -> Self {
        let mut pending: Vec<&Value> = note.frontmatter.iter().map(|e| &e.value).collect();
        let mut values = Vec::with_capacity(pending.len());
        while let Some(value) = pending.pop() {
            match &value.data {
                Data::Null => {}
                Data::Text(said) => {
                    let written = text.get(value.span.clone()).unwrap_or_default();
                    let is_literal = written == said || written.trim_matches(['"', '\'']) == said;
                    values.push((value.span.clone(), if is_literal { "" } else { &**said }));
                }
                Data::List(items) => pending.extend(items),
                Data::Map(entries) => pending.extend(entries.iter().map(|e| &e.value)),
            }
        }
        values.reverse();
        let observations = note.observations.iter();
        Self {
            body_start: note.frontmatter_span.as_ref().map_or(0, |span| span.end),
            values,
            observations: observations
                .map(|own| (own.span.clone(), own.category.as_deref().unwrap_or("")))
                .collect(),
        }
    }

    /// The packed outline of a note that must exist.
    pub fn packed(tables: &dyn Tables, id: Id) -> Result<&[u8]> {
        let record = tables.get(Table::Footprints, &id.to_be_bytes())?;
        (record.and_then(Footprint::outline)).ok_or_else(|| damaged(Table::Footprints, id))
    }

    pub(crate) fn pack(&self) -> Vec<u8> {
        let mut record = Vec::with_capacity(16 * (self.values.len() + self.observations.len()) + 8);
        let mut out = Packer(&mut record);
        out.int(self.body_start as i64);
        for parts in [&self.values, &self.observations] {
            out.array(parts.len() as u32);
            for (span, text) in parts {
                out.int(span.start as i64).int(span.len() as i64).text(text);
            }
        }
        record
    }

    /// Decodes what `packed` returns. `None` if it is malformed.
    pub fn unpack(record: &'a [u8]) -> Option<Self> {
        let mut fields = Unpacker(record);
        let body_start = fields.int()? as usize;
        let mut parts = || {
            let parts = (0..fields.array()?).map(|_| {
                let (start, length) = (fields.int()? as usize, fields.int()? as usize);
                Some((start..start.checked_add(length)?, fields.text()?))
            });
            parts.collect::<Option<Vec<_>>>()
        };
        Some(Self {
            body_start,
            values: parts()?,
            observations: parts()?,
        })
    }
}
