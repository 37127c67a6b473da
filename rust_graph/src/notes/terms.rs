//! The terms under which a note is posted, and which a query seeks.
//!
//! A term is a 64-bit hash of the source, the kind and the text, so text of any length fits a key.
//! Fields are not posted: the packed graph indexes them, when they are first asked about.

use notelith_parser::{Data, nfc, snake};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::notes::names::fold;
use crate::notes::rules::Reading;

/// How deep a nested tag is found by its ancestors. It keeps `#a/a/a/…` linear.
const TAG_DEPTH: usize = 32;
/// The frontmatter key by which a write finds a memory note that has been moved.
const MEMORY_ID: &str = "memory_id";

/// Computes the terms of one source.
#[derive(Clone, Copy)]
pub struct Terms(u64);

impl Terms {
    /// The terms of this source.
    pub fn of(source: &str) -> Self {
        Self(xxh3_64(source.as_bytes()))
    }

    fn term(self, kind: u8, text: &str) -> u64 {
        xxh3_64_with_seed(text.as_bytes(), xxh3_64_with_seed(&[kind], self.0))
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

    /// The term of the memory note that has this id.
    pub fn memory_id(self, id: &str) -> u64 {
        self.term(b'm', &nfc(id))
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
        for entry in note.frontmatter.iter().filter(|own| own.key == MEMORY_ID) {
            if let Data::Text(id) = &entry.value.data {
                terms.push(self.memory_id(id));
            }
        }
        terms.sort_unstable();
        terms.dedup();
        terms
    }
}
