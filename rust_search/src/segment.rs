//! A segment: the terms and postings of some notes, which never change once they are built.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use memmap2::Mmap;
use notelith_graph::Id;
use rustc_hash::FxHashSet;

use crate::commits::Files;
use crate::documents::{Documents, FIELDS, Field, LENGTHS};
use crate::postings::{Doc, Postings, put_number, take_number};

/// A segment's bytes, in a file or in memory.
pub enum Bytes {
    Mapped(Mmap),
    Owned(Vec<u8>),
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(bytes) => bytes,
            Self::Owned(bytes) => bytes,
        }
    }
}

/// Where a term's postings in one field start. All zeros if it has none.
#[derive(Clone, Copy, Default)]
pub struct Location {
    pub document_count: usize,
    pub documents: usize,
    pub positions: usize,
}

/// Encodes sorted terms: their number, the offset of each one's entry, and the entries.
pub fn encode_terms<'a>(
    terms: impl ExactSizeIterator<Item = (&'a str, [Location; FIELDS])>,
) -> Vec<u8> {
    let mut bytes = vec![0; 4 * (1 + terms.len())];
    bytes[..4].copy_from_slice(&(terms.len() as u32).to_le_bytes());
    for (at, (term, locations)) in (1..).zip(terms) {
        let offset = bytes.len() as u32;
        bytes[4 * at..][..4].copy_from_slice(&offset.to_le_bytes());
        put_number(&mut bytes, term.len() as u64);
        bytes.extend(term.as_bytes());
        for location in locations {
            put_number(&mut bytes, location.document_count as u64);
            if location.document_count > 0 {
                put_number(&mut bytes, location.documents as u64);
                put_number(&mut bytes, location.positions as u64);
            }
        }
    }
    bytes
}

/// The terms and postings of some notes.
pub struct Segment {
    pub terms: Bytes,
    pub postings: Bytes,
    pub positions: Bytes,
    pub documents: Documents,
    /// The hashes of how its notes' names start, once `mentions` has needed them.
    pub name_starts: OnceLock<FxHashSet<u32>>,
    /// `None` if it is only in memory.
    pub files: Option<Files>,
}

impl Segment {
    /// The terms from `start` on, in order, each with its postings in a field if it has any.
    pub fn terms_from(
        &self,
        start: &str,
        field: Field,
    ) -> impl Iterator<Item = (&[u8], Option<Postings<'_>>)> + use<'_> {
        let (bytes, (numbers, _)) = (&*self.terms, self.terms.as_chunks());
        let offsets = &numbers[1..][..u32::from_le_bytes(numbers[0]) as usize];
        let entry = move |offset: &[u8; 4]| {
            let mut entry = &bytes[u32::from_le_bytes(*offset) as usize..];
            let length = take_number(&mut entry) as usize;
            entry.split_at(length)
        };
        let first = offsets.partition_point(|offset| entry(offset).0 < start.as_bytes());
        offsets[first..].iter().map(move |offset| {
            let (term, mut locations) = entry(offset);
            let each = std::iter::repeat_with(|| self.take_postings(&mut locations));
            (term, each.take(field as usize + 1).last().flatten())
        })
    }

    /// The terms that start with `start`.
    pub fn terms_under<'s>(&'s self, start: &str) -> impl Iterator<Item = &'s [u8]> {
        let terms = self.terms_from(start, Field::Title).map(|(term, _)| term);
        terms.take_while(move |term| term.starts_with(start.as_bytes()))
    }

    /// A term's postings in a field.
    pub fn postings(&self, term: &str, field: Field) -> Option<Postings<'_>> {
        let (found, postings) = self.terms_from(term, field).next()?;
        postings.filter(|_| found == term.as_bytes())
    }

    fn take_postings(&self, locations: &mut &[u8]) -> Option<Postings<'_>> {
        let document_count = take_number(locations) as usize;
        (document_count > 0).then(|| Postings {
            document_count,
            documents: &self.postings[take_number(locations) as usize..],
            positions: &self.positions[take_number(locations) as usize..],
        })
    }
}

/// For each field: how many documents it has, and their terms in all.
pub type Totals = [(u64, u64); FIELDS];

/// A segment without the notes that have since been changed or deleted.
#[derive(Clone)]
pub struct LiveSegment {
    pub segment: Arc<Segment>,
    /// The notes that no longer count, in the order in which they were dropped.
    pub dropped: Vec<Id>,
    /// For each field, a bit for each document, which is set if its note is dropped.
    dead: [Vec<u64>; FIELDS],
    /// For each group, of the notes that still count.
    pub totals: Vec<Totals>,
    /// The `Entry::weight` of the notes that still count, and of the others.
    pub weight: usize,
    pub dropped_weight: usize,
}

impl LiveSegment {
    /// A segment with all its notes.
    pub fn new(segment: Arc<Segment>) -> Self {
        let documents = &segment.documents;
        let mut totals = vec![Totals::default(); documents.groups.len()];
        for (field, column) in documents.columns.iter().enumerate() {
            for (&group, &length) in column.groups.iter().zip(&column.lengths) {
                let (count, terms) = &mut totals[group as usize][field];
                *count += 1;
                *terms += u64::from(LENGTHS[length as usize]);
            }
        }
        let columns = documents.columns.each_ref();
        Self {
            dropped: Vec::new(),
            dead: columns.map(|column| vec![0; column.ids.len().div_ceil(64)]),
            totals,
            weight: documents.notes.iter().map(|note| note.1 as usize).sum(),
            dropped_weight: 0,
            segment,
        }
    }

    /// Whether a document's note still counts.
    #[inline(always)]
    pub fn is_live(&self, field: Field, doc: Doc) -> bool {
        self.dead[field as usize][doc as usize / 64] >> (doc % 64) & 1 == 0
    }

    /// Whether it has the note, and that still counts.
    pub fn has(&self, id: Id) -> bool {
        let mut titles = self.segment.documents.columns[Field::Title as usize].of(id);
        titles.any(|doc| self.is_live(Field::Title, doc as Doc))
    }

    /// The notes that still count.
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        let ids = self.segment.documents.notes.iter().map(|note| note.0);
        ids.filter(|&id| self.dropped.is_empty() || self.has(id))
    }

    /// Stops counting a note that it has.
    pub fn drop_note(&mut self, id: Id) {
        let documents = &self.segment.documents;
        for (field, column) in documents.columns.iter().enumerate() {
            for doc in column.of(id) {
                self.dead[field][doc / 64] |= 1 << (doc % 64);
                let (count, terms) = &mut self.totals[column.groups[doc] as usize][field];
                *count -= 1;
                *terms -= u64::from(LENGTHS[column.lengths[doc] as usize]);
            }
        }
        let at = documents.notes.partition_point(|note| note.0 < id);
        let weight = documents.notes[at].1 as usize;
        self.weight -= weight;
        self.dropped_weight += weight;
        self.dropped.push(id);
    }
}
