//! Records packed into one block of bytes: a column for each key, with its value index, and each
//! note's relationships in both directions. The block is the same in memory and in a file.
//!
//! It is a series of arrays, then a `Directory`, its length, and a checksum of all before it. The
//! arrays are in the machine's byte order. A file is never changed, only replaced.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};
use notelith_graph::Id;
use notelith_parser::Millis;
use notelith_query::{Direction, Hop, Key, NodeSet, RelId, Relationship, Value, order};
use prost::Message;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::encoding::{decode, is_list, members};
use crate::record::{LINKS, Links, Record, is_indexed};

// The arrays, in order. Each pair is the start of each item's part, and then the parts.
const HOPS: [usize; 2] = [0, 2];
const STATERS: usize = 4;
const RELATIONSHIPS: usize = 6;
const COLUMNS: usize = 7;
// The arrays of one column.
const HOLDERS: usize = 0;
const OFFSETS: usize = 1;
const VALUES: usize = 2;
const INDEX: usize = 3;
const MEMBER_INDEX: usize = 4;
const PER_COLUMN: usize = 5;

/// A column has an offset for every id, and not only for its holders, if one in this many holds it.
const DENSE: usize = 32;

/// An entry of a value index: a note, and the offset of a value in its column.
pub type Entry = [u32; 2];

/// What a block holds.
#[derive(Clone, PartialEq, Message)]
pub struct Directory {
    /// All that decides what is made of a note, and the state of the store. Both are the caller's.
    #[prost(string, tag = "1")]
    pub recipe: String,
    #[prost(string, tag = "2")]
    pub mark: String,
    #[prost(string, repeated, tag = "3")]
    pub keys: Vec<String>,
    #[prost(string, repeated, tag = "4")]
    pub verbs: Vec<String>,
    #[prost(uint64, repeated, tag = "5")]
    pub verb_counts: Vec<u64>,
    /// The valid times for which its facts are right.
    #[prost(int64, tag = "6")]
    pub valid_from: Millis,
    #[prost(int64, tag = "7")]
    pub valid_until: Millis,
    /// The length of each array, in bytes. Each starts at a multiple of 8.
    #[prost(uint64, repeated, tag = "8")]
    pub lengths: Vec<u64>,
}

/// A block, ready to be read.
pub struct Base {
    bytes: Mmap,
    pub directory: Directory,
    arrays: Vec<Range<usize>>,
    /// The sets that have been asked for, by key and by text.
    sets: Mutex<FxHashMap<(Key, String), Arc<NodeSet>>>,
}

fn bytes_of<T: Pod>(items: &[T]) -> Vec<u8> {
    bytemuck::cast_slice(items).to_vec()
}

/// For items sorted by their owner: where each owner's part starts, and at the end their number.
fn starts(owners: impl Iterator<Item = u32>, count: usize) -> Vec<u8> {
    let mut starts = vec![0u32; count + 1];
    owners.for_each(|owner| starts[owner as usize + 1] += 1);
    (0..count).for_each(|at| starts[at + 1] += starts[at]);
    bytes_of(&starts)
}

fn relationship_arrays(records: &[Record], bound: usize, verb_counts: &mut [u64]) -> Vec<Vec<u8>> {
    let mut stated: Vec<(Relationship, Id)> = Vec::new();
    for record in records {
        let own = Links::new(record.cell(LINKS)).relationships();
        stated.extend(own.into_iter().map(|rel| (rel, record.id)));
    }
    stated.par_sort_unstable();
    let runs = || (0..).zip(stated.chunk_by(|a, b| a.0 == b.0));
    let rels: Vec<Relationship> = runs().map(|(_, run)| run[0].0).collect();
    rels.iter()
        .for_each(|rel| verb_counts[rel.verb as usize] += 1);
    let mut arrays = Vec::new();
    for direction in [Direction::Out, Direction::In] {
        let listed = |(rel, &Relationship { from, verb, to }): (RelId, &Relationship)| {
            let (near, node) = if direction == Direction::Out {
                (from, to)
            } else {
                (to, from)
            };
            (near, Hop { verb, node, rel })
        };
        let mut hops: Vec<(Id, Hop)> = (0..).zip(&rels).map(listed).collect();
        hops.par_sort_unstable();
        arrays.push(starts(hops.iter().map(|hop| hop.0), bound));
        arrays.push(bytes_of(&Vec::from_iter(hops.iter().map(|hop| hop.1))));
    }
    arrays.push(starts(
        runs().flat_map(|(rel, run)| run.iter().map(move |_| rel)),
        rels.len(),
    ));
    arrays.push(bytes_of(&Vec::from_iter(stated.iter().map(|own| own.1))));
    arrays.push(bytes_of(&rels));
    arrays
}

fn index(mut entries: Vec<(Value, Entry)>) -> Vec<u8> {
    entries.sort_by(|a, b| order(&a.0, &b.0));
    entries.dedup_by(|a, b| a.1[0] == b.1[0] && a.0 == b.0);
    bytes_of(&Vec::from_iter(entries.iter().map(|entry| entry.1)))
}

fn column_arrays(
    key: Key,
    cells: &[(Id, &[u8])],
    bound: usize,
) -> io::Result<[Vec<u8>; PER_COLUMN]> {
    // Offset 0 stands for no value.
    let (mut values, mut entries) = (vec![0], Vec::with_capacity(cells.len()));
    for (id, bytes) in cells {
        entries.push([*id, values.len() as u32]);
        values.extend_from_slice(bytes);
    }
    u32::try_from(values.len()).map_err(|_| io::Error::other("a field's values are over 4 GiB"))?;
    let mut offsets: Vec<u32> = entries.iter().map(|entry| entry[1]).collect();
    if cells.len() * DENSE >= bound {
        offsets = vec![0; bound];
        entries
            .iter()
            .for_each(|&[id, offset]| offsets[id as usize] = offset);
    }
    let (mut whole, mut parts) = (Vec::new(), Vec::new());
    let has_lists = cells.iter().any(|cell| is_list(cell.1));
    for &[id, offset] in entries.iter().filter(|_| is_indexed(key)) {
        let bytes = &values[offset as usize..];
        whole.push((decode(bytes), [id, offset]));
        if has_lists {
            parts.extend(members(bytes).map(|(value, at)| (value, [id, offset + at as u32])));
        }
    }
    let holders = bytes_of(&Vec::from_iter(cells.iter().map(|cell| cell.0)));
    // One entry of no note marks a column whose lists are all empty, from one that has no lists.
    let (whole, mut parts) = (index(whole), index(parts));
    parts.extend(bytes_of::<Entry>(&[[0, 0]][..usize::from(has_lists)]));
    Ok([holders, bytes_of(&offsets), values, whole, parts])
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the packed graph is damaged")
}

impl Base {
    /// Packs records, which are in the order of their ids.
    pub fn pack(records: &[Record], mut directory: Directory) -> io::Result<Self> {
        let bound = records.last().map_or(0, |last| last.id as usize) + 1;
        let mut columns = vec![Vec::new(); directory.keys.len()];
        for record in records {
            record
                .cells()
                .for_each(|(key, bytes)| columns[key as usize].push((record.id, bytes)));
        }
        directory.verb_counts = vec![0; directory.verbs.len()];
        let mut arrays = relationship_arrays(records, bound, &mut directory.verb_counts);
        let packed = columns.into_par_iter().enumerate().with_max_len(1);
        let packed = packed.map(|(key, cells)| column_arrays(key as Key, &cells, bound));
        arrays.extend(
            packed
                .collect::<io::Result<Vec<_>>>()?
                .into_iter()
                .flatten(),
        );
        directory.lengths = arrays.iter().map(|array| array.len() as u64).collect();

        let mut tail = directory.encode_to_vec();
        tail.extend((tail.len() as u64).to_le_bytes());
        arrays.push(tail);
        let (ranges, mut end) = (ranges(arrays.iter().map(Vec::len)), 0);
        let mut bytes = MmapMut::map_anon(ranges.last().map_or(0, |last| last.end) + 8)?;
        for (array, range) in arrays.into_iter().zip(&ranges) {
            bytes[range.clone()].copy_from_slice(&array);
            end = range.end;
        }
        let checksum = xxh3_64(&bytes[..end]);
        bytes[end..].copy_from_slice(&checksum.to_le_bytes());
        Ok(Self::new(bytes.make_read_only()?, directory))
    }

    fn new(bytes: Mmap, directory: Directory) -> Self {
        let arrays = ranges(directory.lengths.iter().map(|length| *length as usize));
        Self {
            bytes,
            directory,
            arrays,
            sets: Mutex::default(),
        }
    }

    /// Maps a saved block, and checks all of it.
    pub fn open(path: &Path) -> io::Result<Self> {
        // SAFETY: Notelith replaces these files by renaming, and never writes to one that has a name.
        let bytes = unsafe { Mmap::map(&File::open(path)?)? };
        let (body, checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
        let intact = xxh3_64(body) == u64::from_le_bytes(*checksum);
        let (rest, length) = body
            .split_last_chunk()
            .filter(|_| intact)
            .ok_or_else(damaged)?;
        let start = rest.len().checked_sub(u64::from_le_bytes(*length) as usize);
        let directory =
            Directory::decode(&rest[start.ok_or_else(damaged)?..]).map_err(|_| damaged())?;
        // Another release may lay its arrays out otherwise.
        match directory.recipe.split(' ').next() == Some(&crate::FORMAT.to_string()) {
            true => Ok(Self::new(bytes, directory)),
            false => Err(damaged()),
        }
    }

    /// The whole block.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    fn array<T: Pod>(&self, at: usize) -> &[T] {
        let range = self.arrays.get(at);
        range.map_or(&[], |range| {
            bytemuck::cast_slice(&self.bytes[range.clone()])
        })
    }

    /// One of a column's arrays. It is empty for a key that only the overlay has.
    #[inline]
    fn column<T: Pod>(&self, key: Key, part: usize) -> &[T] {
        self.array(COLUMNS + key as usize * PER_COLUMN + part)
    }

    #[inline]
    fn part<T: Pod>(&self, starts: usize, owner: u32) -> &[T] {
        match self
            .array::<u32>(starts)
            .get(owner as usize..owner as usize + 2)
        {
            Some(&[start, end]) => &self.array(starts + 1)[start as usize..end as usize],
            _ => &[],
        }
    }

    #[inline]
    pub fn hops(&self, node: Id, direction: Direction) -> &[Hop] {
        self.part(HOPS[direction as usize], node)
    }

    pub fn relationships(&self) -> &[Relationship] {
        self.array(RELATIONSHIPS)
    }

    /// The notes that state a relationship, in order.
    pub fn staters(&self, rel: RelId) -> &[Id] {
        self.part(STATERS, rel)
    }

    /// The notes that have a value for a key, in order.
    pub fn holders(&self, key: Key) -> &[Id] {
        self.column(key, HOLDERS)
    }

    /// Bytes that begin with a note's value. They are empty if it has none.
    #[inline]
    pub fn cell(&self, node: Id, key: Key) -> &[u8] {
        let (holders, offsets) = (self.holders(key), self.column::<u32>(key, OFFSETS));
        // No note has the id 0, so a dense column has more offsets than holders.
        let at = match offsets.len() == holders.len() {
            true => holders.binary_search(&node).ok(),
            false => Some(node as usize),
        };
        match at.and_then(|at| offsets.get(at)) {
            Some(&offset @ 1..) => &self.column(key, VALUES)[offset as usize..],
            _ => &[],
        }
    }

    /// The entries of a key's index, in the order of their values and then of their notes.
    pub fn index(&self, key: Key, members: bool) -> &[Entry] {
        match self.column(key, MEMBER_INDEX).split_last() {
            Some((_, entries)) if members => entries,
            _ => self.column(key, INDEX),
        }
    }

    /// The value of an entry of a key's index.
    #[inline]
    pub fn value(&self, key: Key, entry: &Entry) -> Value<'_> {
        decode(&self.column(key, VALUES)[entry[1] as usize..])
    }

    /// The notes that have a text among the members of their value, or with `None` any value.
    pub fn set(&self, key: Key, member: Option<&str>) -> Arc<NodeSet> {
        const MOST_KEPT: usize = 256;
        let mut sets = self
            .sets
            .lock()
            .unwrap_or_else(|poisoned| poisoned.into_inner());
        if sets.len() >= MOST_KEPT {
            sets.clear();
        }
        let find = || match member.map(Value::text) {
            None => self.holders(key).iter().copied().collect(),
            Some(text) => {
                let index = self.index(key, true);
                let rest =
                    &index[index.partition_point(|e| order(&self.value(key, e), &text).is_lt())..];
                let same = &rest[..rest.partition_point(|e| self.value(key, e) == text)];
                same.iter().map(|entry| entry[0]).collect()
            }
        };
        let name = (key, member.unwrap_or_default().to_owned());
        sets.entry(name).or_insert_with(|| Arc::new(find())).clone()
    }
}

/// Where arrays of these lengths lie.
fn ranges(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let place = |end: &mut usize, length| {
        let start = end.next_multiple_of(8);
        *end = start + length;
        Some(start..*end)
    };
    lengths.scan(0, place).collect()
}
