//! The records kept per note. Each is a msgpack array of its struct's fields, in their order.

use notelith_parser::Millis;

use crate::error::{Error, Result};
use crate::ids::Id;
use crate::storage::msgpack::{Packer, Unpacker};
use crate::storage::tables::{Table, Tables, hides};

/// The lane of a note whose frontmatter names none.
pub const DEFAULT_LANE: &str = "owner";

/// The revisions and times of a note's version.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub revision: u64,
    /// The revision that the bytes are stored under: a move does not store them again.
    pub text_revision: u64,
    pub written: Millis,
    pub first_written: Millis,
}

/// One version of a note. Versions and their texts are the primary data: every other table is
/// derived from them.
#[derive(Clone, Debug, Default)]
pub struct Version<'a> {
    pub source: &'a str,
    pub path: &'a str,
    /// The title and type as they were derived at the time, for lists of history.
    pub title: &'a str,
    pub note_type: &'a str,
    /// A deletion repeats the fields of the version that it ends.
    pub deleted: bool,
    pub stamp: Stamp,
    pub size: u32,
    pub checksum: &'a [u8],
    /// Zero if the note did not exist just before.
    pub previous_revision: u64,
    /// Each is empty unless this version changed it.
    pub previous_path: &'a str,
    pub previous_type: &'a str,
    /// As in `Head`.
    pub lane: &'a str,
    pub shared: bool,
}

/// A note's source, path, title and type. They lead both `Head` and `Version`, and are all that a
/// traversal reads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Label<'a> {
    pub source: &'a str,
    pub path: &'a str,
    pub title: &'a str,
    pub note_type: &'a str,
}

/// The summary of a note that exists now.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head<'a> {
    pub label: Label<'a>,
    pub permalink: &'a str,
    pub aliases: Strings<'a>,
    pub tags: Strings<'a>,
    /// Empty is the default lane.
    pub lane: &'a str,
    /// An ingested entity, which belongs to the lanes of the events that name it.
    pub shared: bool,
    pub locked: bool,
    pub created: Option<Millis>,
    pub modified: Option<Millis>,
    pub size: u32,
    pub checksum: &'a [u8],
    pub stamp: Stamp,
    /// What its dialect calls it or its blocks. They rank with the title.
    pub names: Strings<'a>,
    /// Its top heading, unless that only repeats its title. It is the name of last resort.
    pub heading: &'a str,
    /// More types that a filter finds it by.
    pub listed_types: Strings<'a>,
    /// As in Obsidian, any name of its file outranks the names that its text gives it.
    pub file_first: bool,
}

/// A list of texts, left packed until it is read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Strings<'a> {
    count: u32,
    packed: &'a [u8],
}

impl<'a> Strings<'a> {
    /// Packs texts into `buffer`.
    pub fn pack<'s>(texts: impl IntoIterator<Item = &'s str>, buffer: &'a mut Vec<u8>) -> Self {
        buffer.clear();
        let mut out = Packer(buffer);
        let count = texts.into_iter().map(|text| _ = out.text(text)).count();
        Self {
            count: count as u32,
            packed: buffer,
        }
    }

    /// The texts, in order.
    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        let mut rest = Unpacker(self.packed);
        (0..self.count).map_while(move |_| rest.text())
    }
}

/// The key of a version and of its text. Versions sort latest first within a note, so one seek
/// finds the version as of any revision.
pub fn version_key(id: Id, revision: u64) -> [u8; 12] {
    let mut key = [0; 12];
    key[..4].copy_from_slice(&id.to_be_bytes());
    key[4..].copy_from_slice(&(!revision).to_be_bytes());
    key
}

/// The error for a record that is missing or cannot be decoded.
pub(crate) fn damaged(table: Table, id: Id) -> Error {
    Error::Damaged(format!(
        "{} has no readable record of id:{id}",
        table.name()
    ))
}

pub(super) fn record(tables: &dyn Tables, table: Table, id: Id) -> Result<&[u8]> {
    let found = tables.get(table, &id.to_be_bytes())?;
    found.ok_or_else(|| damaged(table, id))
}

/// The source of a note that exists now.
pub fn source_of(tables: &dyn Tables, id: Id) -> Result<Option<&str>> {
    let hidden = hides(tables, id, None)?;
    let head = Head::find(tables, id)?.filter(|_| !hidden);
    Ok(head.map(|head| head.label.source))
}

impl<'a> Label<'a> {
    /// Reads the label of a note that must exist.
    pub fn load(tables: &'a dyn Tables, id: Id) -> Result<Self> {
        Self::unpack(record(tables, Table::Heads, id)?).ok_or_else(|| damaged(Table::Heads, id))
    }

    /// Decodes the start of a head's record. `None` if it is malformed.
    pub fn unpack(record: &'a [u8]) -> Option<Self> {
        let mut fields = Unpacker(record);
        fields.array().and_then(|_| fields.label())
    }
}

impl<'a> Version<'a> {
    /// The note's latest version at or before `revision`.
    pub fn as_of(tables: &'a dyn Tables, id: Id, revision: u64) -> Result<Option<Self>> {
        match tables.seek(Table::Versions, &version_key(id, revision))? {
            Some((key, record)) if key.starts_with(&id.to_be_bytes()) => Self::unpack(record)
                .filter(|version| key == version_key(id, version.stamp.revision))
                .map(Some)
                .ok_or_else(|| damaged(Table::Versions, id)),
            _ => Ok(None),
        }
    }

    /// The version's source, path, title and type.
    pub fn label(&self) -> Label<'a> {
        Label {
            source: self.source,
            path: self.path,
            title: self.title,
            note_type: self.note_type,
        }
    }

    /// Decodes a record. `None` if it is malformed.
    pub fn unpack(record: &'a [u8]) -> Option<Self> {
        let mut fields = Unpacker(record);
        fields.array()?;
        Some(Self {
            source: fields.text()?,
            path: fields.text()?,
            title: fields.text()?,
            note_type: fields.text()?,
            deleted: fields.flag()?,
            stamp: fields.stamp()?,
            size: fields.int()? as u32,
            checksum: fields.bytes()?,
            previous_revision: fields.int()? as u64,
            previous_path: fields.text()?,
            previous_type: fields.text()?,
            lane: fields.text()?,
            shared: fields.flag()?,
        })
    }

    /// Encodes the record.
    pub fn pack(&self) -> Vec<u8> {
        let mut record = Vec::with_capacity(192);
        Packer(&mut record)
            .array(16)
            .label(&self.label())
            .flag(self.deleted)
            .stamp(&self.stamp)
            .int(self.size.into())
            .bytes(self.checksum)
            .int(self.previous_revision as i64)
            .text(self.previous_path)
            .text(self.previous_type)
            .text(self.lane)
            .flag(self.shared);
        record
    }
}

impl<'a> Head<'a> {
    /// Reads the head of a note that must exist.
    pub fn load(tables: &'a dyn Tables, id: Id) -> Result<Self> {
        Self::find(tables, id)?.ok_or_else(|| damaged(Table::Heads, id))
    }

    /// Reads the head of a note, if it exists.
    pub fn find(tables: &'a dyn Tables, id: Id) -> Result<Option<Self>> {
        let unpack = |record| Self::unpack(record).ok_or_else(|| damaged(Table::Heads, id));
        let found = tables.get(Table::Heads, &id.to_be_bytes())?;
        found.map(unpack).transpose()
    }

    /// The frontmatter's creation time, or else the time of the first write.
    pub fn create_time(&self) -> Millis {
        self.created.unwrap_or(self.stamp.first_written)
    }

    /// The frontmatter's modification time, or else the time of the last write.
    pub fn update_time(&self) -> Millis {
        self.modified.unwrap_or(self.stamp.written)
    }

    /// Decodes a record. `None` if it is malformed.
    pub fn unpack(record: &'a [u8]) -> Option<Self> {
        let mut fields = Unpacker(record);
        fields.array()?;
        Some(Self {
            label: fields.label()?,
            permalink: fields.text()?,
            aliases: fields.strings()?,
            tags: fields.strings()?,
            lane: fields.text()?,
            shared: fields.flag()?,
            locked: fields.flag()?,
            created: fields.optional_int()?,
            modified: fields.optional_int()?,
            size: fields.int()? as u32,
            checksum: fields.bytes()?,
            stamp: fields.stamp()?,
            names: fields.strings()?,
            heading: fields.text()?,
            listed_types: fields.strings()?,
            file_first: fields.flag()?,
        })
    }

    /// Encodes the record.
    pub fn pack(&self) -> Vec<u8> {
        let mut record = Vec::with_capacity(256);
        Packer(&mut record)
            .array(22)
            .label(&self.label)
            .text(self.permalink)
            .strings(self.aliases)
            .strings(self.tags)
            .text(self.lane)
            .flag(self.shared)
            .flag(self.locked)
            .optional_int(self.created)
            .optional_int(self.modified)
            .int(self.size.into())
            .bytes(self.checksum)
            .stamp(&self.stamp)
            .strings(self.names)
            .text(self.heading)
            .strings(self.listed_types)
            .flag(self.file_first);
        record
    }
}

impl Packer<'_> {
    pub(super) fn strings(&mut self, strings: Strings) -> &mut Self {
        self.array(strings.count).0.extend(strings.packed);
        self
    }

    fn label(&mut self, label: &Label) -> &mut Self {
        self.text(label.source)
            .text(label.path)
            .text(label.title)
            .text(label.note_type)
    }

    fn stamp(&mut self, stamp: &Stamp) -> &mut Self {
        self.int(stamp.revision as i64)
            .int(stamp.text_revision as i64)
            .int(stamp.written)
            .int(stamp.first_written)
    }
}

impl<'a> Unpacker<'a> {
    pub(super) fn strings(&mut self) -> Option<Strings<'a>> {
        let count = self.array()?;
        let from = self.0;
        for _ in 0..count {
            self.raw_text()?;
        }
        let packed = &from[..from.len() - self.0.len()];
        Some(Strings { count, packed })
    }

    fn label(&mut self) -> Option<Label<'a>> {
        Some(Label {
            source: self.text()?,
            path: self.text()?,
            title: self.text()?,
            note_type: self.text()?,
        })
    }

    fn stamp(&mut self) -> Option<Stamp> {
        Some(Stamp {
            revision: self.int()? as u64,
            text_revision: self.int()? as u64,
            written: self.int()?,
            first_written: self.int()?,
        })
    }
}
