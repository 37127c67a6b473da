//! One note as its properties, and the relationships that it states.

use std::ops::Range;

use notelith_graph::Id;
use notelith_query::{Key, Relationship};

/// The first keys of every graph, in the order of their numbers. Those that begin with a NUL are
/// for the graph's own use, and no statement can name them.
pub const BUILT_IN: [&str; 20] = [
    "id",
    "source",
    "path",
    "folder",
    "title",
    "type",
    "tags",
    "aliases",
    "permalink",
    "lane",
    "created",
    "updated",
    "observations",
    "tasks",
    "frontmatter",
    "\0types",
    "\0attributes",
    "\0names",
    "\0subjects",
    "\0links",
];
pub const SOURCE: Key = 1;
pub const PATH: Key = 2;
pub const TITLE: Key = 4;
pub const TYPE: Key = 5;
pub const TAGS: Key = 6;
pub const ALIASES: Key = 7;
const OBSERVATIONS: Key = 12;
pub const FRONTMATTER: Key = 14;
/// Each of its types in snake form, after its source and a NUL.
pub const TYPES: Key = 15;
/// The attribute keys on its links.
pub const ATTRIBUTES: Key = 16;
/// Its `name_marks` and its `subjects`, as lists of integers.
pub const NAMES: Key = 17;
pub const SUBJECTS: Key = 18;
/// A count, that many `StatedLink`s in order, and the map of each.
pub const LINKS: Key = 19;

/// Whether a key has a value index.
pub fn is_indexed(key: Key) -> bool {
    !(OBSERVATIONS..=FRONTMATTER).contains(&key) && !(NAMES..=LINKS).contains(&key)
}

/// Whether statements can name a key.
pub fn is_public(key: Key) -> bool {
    !(TYPES..=LINKS).contains(&key)
}

/// A line that states a relationship, and where its map starts after the table.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct StatedLink(pub Relationship, pub u32);

/// The value of `LINKS`, as a table that can be searched.
pub struct Links<'a> {
    table: &'a [[u8; size_of::<StatedLink>()]],
    maps: &'a [u8],
}

impl<'a> Links<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (count, rest) = bytes.split_first_chunk().unwrap_or((&[0; 4], &[]));
        let (table, maps) =
            rest.split_at(u32::from_le_bytes(*count) as usize * size_of::<StatedLink>());
        Self {
            table: table.as_chunks().0,
            maps,
        }
    }

    /// The distinct relationships, in order.
    pub fn relationships(&self) -> Vec<Relationship> {
        let all = self
            .table
            .iter()
            .map(|row| bytemuck::cast::<_, StatedLink>(*row).0);
        let mut all: Vec<_> = all.collect();
        all.dedup();
        all
    }

    /// The map of each line that states a relationship.
    pub fn lines(self, wanted: Relationship) -> impl Iterator<Item = &'a [u8]> {
        let link = |row: &[u8; 16]| bytemuck::cast::<_, StatedLink>(*row);
        let rows = &self.table[self.table.partition_point(|row| link(row).0 < wanted)..];
        let same = rows.iter().map(link).take_while(move |own| own.0 == wanted);
        same.map(move |own| &self.maps[own.1 as usize..])
    }
}

/// A note's encoded values, by key.
pub struct Record {
    pub id: Id,
    /// Sorted.
    pub cells: Vec<(Key, Range<u32>)>,
    pub bytes: Vec<u8>,
}

impl Record {
    /// The bytes of a value. They are empty if the note has none.
    pub fn cell(&self, key: Key) -> &[u8] {
        let found = self.cells.binary_search_by_key(&key, |cell| cell.0);
        found.map_or(&[], |at| self.bytes_of(&self.cells[at].1))
    }

    fn bytes_of(&self, range: &Range<u32>) -> &[u8] {
        &self.bytes[range.start as usize..range.end as usize]
    }

    pub fn cells(&self) -> impl Iterator<Item = (Key, &[u8])> {
        self.cells
            .iter()
            .map(|cell| (cell.0, self.bytes_of(&cell.1)))
    }
}
