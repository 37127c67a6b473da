//! What a segment knows of its notes and their documents, besides their terms.

use notelith_graph::Id;

use crate::postings::{put_number, take_number};

/// A kind of document. Each has its own numbering, postings and statistics.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    /// A note's title, aliases and names in its dialect.
    Title,
    /// A passage. A note's first also has the values of its frontmatter.
    Text,
    Observation,
}

/// The number of fields.
pub const FIELDS: usize = 3;

/// The hashes of a source and a lane. Notes are searched or passed over by the group.
pub type Group = (u64, u64);

/// In place of a lane's hash, for an entity that lanes share. A token for some lanes searches only
/// its name, since another lane may have given its kind. Other callers search the whole note.
pub const SHARED: u64 = 0;
/// In place of a lane's hash, for the documents that hold only a shared entity's name.
pub const SHARED_NAME: u64 = 1;

/// The hash of a source's or lane's name. It is FNV-1a, which no release of a library can change.
pub fn name_hash(name: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

/// The hash of a category, ignoring case.
pub fn category_hash(name: &str) -> u64 {
    name_hash(&notelith_parser::nfc(name.trim()).to_lowercase())
}

/// The number of terms that each one-byte length stands for: exact up to 40, then to four bits.
pub const LENGTHS: [u32; 256] = {
    let (mut lengths, mut code) = ([0; 256], 0);
    while code < 256 {
        lengths[code as usize] = match code {
            ..32 => code,
            _ => 24 + ((code & 7 | 8) << (code / 8 - 4)),
        };
        code += 1;
    }
    lengths
};

/// The documents of one field, in the order of their notes' ids.
#[derive(Default)]
pub struct Column {
    pub ids: Vec<Id>,
    /// Places in `Documents::groups`.
    pub groups: Vec<u32>,
    /// Places in `LENGTHS`.
    pub lengths: Vec<u8>,
}

impl Column {
    /// Adds a document with this many terms.
    pub fn push(&mut self, id: Id, group: u32, terms: usize) {
        let length = LENGTHS.partition_point(|&length| length as usize <= terms) - 1;
        self.ids.push(id);
        self.groups.push(group);
        self.lengths.push(length as u8);
    }

    /// The documents of a note.
    pub fn of(&self, id: Id) -> std::ops::Range<usize> {
        let start = self.ids.partition_point(|&other| other < id);
        start..start + self.ids[start..].partition_point(|&other| other == id)
    }
}

/// A segment's notes and documents.
#[derive(Default)]
pub struct Documents {
    /// Each note's id and `Entry::weight`, in order.
    pub notes: Vec<(Id, u32)>,
    pub groups: Vec<Group>,
    pub columns: [Column; FIELDS],
    /// The hash of each observation's category.
    pub categories: Vec<u64>,
}

impl Documents {
    /// The bytes that `decode` reads.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        put_list(&mut bytes, &self.notes, |&(id, weight)| {
            (u64::from(id) << 32 | u64::from(weight)).to_le_bytes()
        });
        put_list(&mut bytes, &self.groups, |&(source, lane)| {
            (u128::from(source) << 64 | u128::from(lane)).to_le_bytes()
        });
        for column in &self.columns {
            put_list(&mut bytes, &column.ids, |id| id.to_le_bytes());
            put_list(&mut bytes, &column.groups, |group| group.to_le_bytes());
            put_list(&mut bytes, &column.lengths, |&length| [length]);
        }
        put_list(&mut bytes, &self.categories, |hash| hash.to_le_bytes());
        bytes
    }

    /// Reads what `encode` wrote.
    pub fn decode(mut bytes: &[u8]) -> Self {
        let bytes = &mut bytes;
        Self {
            notes: take_list(bytes, |both| {
                let both = u64::from_le_bytes(both);
                ((both >> 32) as Id, both as u32)
            }),
            groups: take_list(bytes, |both| {
                let both = u128::from_le_bytes(both);
                ((both >> 64) as u64, both as u64)
            }),
            columns: std::array::from_fn(|_| Column {
                ids: take_list(bytes, Id::from_le_bytes),
                groups: take_list(bytes, u32::from_le_bytes),
                lengths: take_list(bytes, u8::from_le_bytes),
            }),
            categories: take_list(bytes, u64::from_le_bytes),
        }
    }
}

fn put_list<T, const N: usize>(bytes: &mut Vec<u8>, items: &[T], encode: impl Fn(&T) -> [u8; N]) {
    put_number(bytes, items.len() as u64);
    bytes.extend(items.iter().flat_map(encode));
}

fn take_list<T, const N: usize>(bytes: &mut &[u8], decode: impl Fn([u8; N]) -> T) -> Vec<T> {
    let count = take_number(bytes) as usize;
    let (items, rest) = bytes.split_at(count * N);
    *bytes = rest;
    Vec::from_iter(items.as_chunks().0.iter().copied().map(decode))
}
