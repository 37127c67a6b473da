//! The terms under which a note is posted, and which a query seeks.
//!
//! A term is a 64-bit hash of the source, the kind and the text, so text of any length fits a key.
//!
//! Frontmatter values are often unique, and a posting for each would scatter an import's writes
//! over the whole table. So the values of one key share 256 postings, and a query checks each
//! candidate against the exact terms in its footprint.

use notelith_parser::{Data, Entry, Value, nfc, snake};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::notes::names::fold;
use crate::notes::rules::Reading;

/// How deep a nested tag is found by its ancestors. It keeps `#a/a/a/…` linear.
const TAG_DEPTH: usize = 32;

/// Set in the term of a value, and in no other.
const VALUE_BIT: u64 = 1;
/// The bits of a value's term that come from its key, and those that its posting keeps.
const KEY_BITS: u64 = !0 << 48;
const POSTED_BITS: u64 = !0 << 40 | VALUE_BIT;

/// The term under which notes that have `term` are posted.
pub fn posting(term: u64) -> u64 {
    match term & VALUE_BIT {
        0 => term,
        _ => term & POSTED_BITS,
    }
}

/// The distinct postings of sorted terms.
pub fn postings_of(terms: impl Iterator<Item = u64>) -> impl Iterator<Item = u64> {
    let mut last_value = None;
    let postings = terms.map(posting);
    postings.filter(move |&p| p & VALUE_BIT == 0 || last_value.replace(p) != Some(p))
}

/// Computes the terms of one source.
#[derive(Clone, Copy)]
pub struct Terms(u64);

impl Terms {
    /// The terms of this source.
    pub fn of(source: &str) -> Self {
        Self(xxh3_64(source.as_bytes()))
    }

    fn term(self, kind: u8, text: &str) -> u64 {
        xxh3_64_with_seed(text.as_bytes(), xxh3_64_with_seed(&[kind], self.0)) & !VALUE_BIT
    }

    /// The term that every note of the source has.
    pub fn any_note(self) -> u64 {
        self.term(b's', "")
    }

    /// The term of a type, compared in snake case.
    pub fn note_type(self, name: &str) -> u64 {
        self.term(b't', &snake(name))
    }

    /// The term of a tag, ignoring case and a leading `#`.
    pub fn tag(self, tag: &str) -> u64 {
        self.term(b'#', &fold(tag.trim_start_matches('#')))
    }

    /// The term of an observation's category, ignoring case.
    pub fn category(self, category: &str) -> u64 {
        self.term(b'c', &fold(category))
    }

    /// The term of a folder, which the notes at any depth under it have.
    pub fn folder(self, folder: &str) -> u64 {
        self.term(b'/', &nfc(folder))
    }

    /// The term of a frontmatter key that has a value. A dot and a level of nesting are the same.
    pub fn key(self, key: &str) -> u64 {
        nested(self.term(b'k', ""), key)
    }

    /// The term of one value under the key whose term is `key`.
    pub fn value(key: u64, value: &str) -> u64 {
        key & KEY_BITS | xxh3_64_with_seed(nfc(value).as_bytes(), key) & !KEY_BITS | VALUE_BIT
    }

    /// Every term of a note, sorted and distinct.
    pub(crate) fn all(self, path: &str, reading: &Reading) -> Vec<u64> {
        let note = &reading.note;
        let mut terms = Vec::with_capacity(32);
        terms.extend([self.any_note(), self.note_type(&reading.note_type)]);
        terms.extend(note.listed_types.iter().map(|name| self.note_type(name)));
        let folders = path.match_indices('/');
        terms.extend(folders.map(|(at, _)| self.folder(&path[..at])));
        for tag in note.tags.iter().chain(&note.inline_tags) {
            let ends = tag.match_indices('/').map(|(at, _)| at).take(TAG_DEPTH);
            terms.extend(ends.chain([tag.len()]).map(|end| self.tag(&tag[..end])));
        }
        let categories = note.observations.iter().flat_map(|o| &o.category);
        terms.extend(categories.map(|category| self.category(category)));
        add_entries(&mut terms, self.term(b'k', ""), &note.frontmatter);
        terms.sort_unstable();
        terms.dedup();
        terms
    }
}

fn nested(parent: u64, key: &str) -> u64 {
    let step = |parent, part: &str| xxh3_64_with_seed(part.as_bytes(), parent) & !VALUE_BIT;
    nfc(key).split('.').fold(parent, step)
}

fn add_entries(terms: &mut Vec<u64>, parent: u64, entries: &[Entry]) {
    for entry in entries {
        add_value(terms, nested(parent, &entry.key), &entry.value);
    }
}

fn add_value(terms: &mut Vec<u64>, key: u64, value: &Value) {
    match &value.data {
        Data::Null => return,
        Data::Text(text) => terms.push(Terms::value(key, text)),
        Data::List(values) => values.iter().for_each(|item| add_value(terms, key, item)),
        Data::Map(entries) => add_entries(terms, key, entries),
    }
    terms.push(key);
}
