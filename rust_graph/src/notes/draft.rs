//! A note made ready to store. Drafting needs no transaction, so it runs outside the write lock.

use bytes::Bytes;
use notelith_parser::{Dialect, Millis, Origin, Warning};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::ids::Id;
use crate::notes::claim_index;
use crate::notes::names::{Buckets, buckets_of, buckets_tried};
use crate::notes::outline::Outline;
use crate::notes::paths::check_path;
use crate::notes::rules::{Reading, Rules};
use crate::notes::terms::Terms;
use crate::ontology::is_shared;
use crate::storage::footprints::{Footprint, Link};
use crate::storage::records::{Head, Label, Stamp, Strings, Version};
use crate::storage::tables::Tables;
use crate::storage::texts::{checksum_error, stored};

/// A parsed note, with its head and footprint encoded.
pub struct Draft {
    pub(crate) data: Bytes,
    /// A packed `Head`. Of its stamp, only the write time is known yet.
    pub(crate) head: Vec<u8>,
    pub(crate) footprint: Vec<u8>,
    /// The buckets of its names, and each that a link tries, with the link's ordinal.
    pub(crate) named: Buckets,
    pub(crate) tried: Vec<(u64, u32)>,
    pub warnings: Vec<Warning>,
}

impl Draft {
    /// Checks the path, parses the bytes and encodes the records.
    pub fn new(rules: &Rules, path: &str, data: Bytes, written: Millis) -> Result<Self> {
        Ok(Self::inspecting(rules, path, data, written, |_| ())?.0)
    }

    /// The same, with what `inspect` makes of the parsed note.
    pub(crate) fn inspecting<T>(
        rules: &Rules,
        path: &str,
        data: Bytes,
        written: Millis,
        inspect: impl FnOnce(&Reading) -> T,
    ) -> Result<(Self, T)> {
        check_path(path)?;
        let stamp = Stamp {
            written,
            ..Stamp::default()
        };
        let reading = rules.read_as(Origin::New, path, &data, written)?;
        let found = inspect(&reading);
        let draft = Self::of_reading(rules, path, &data, stamp, reading);
        Ok((Self { data, ..draft }, found))
    }

    /// A draft of a stored note, without its bytes.
    fn of_stored(rules: &Rules, version: &Version, data: &[u8]) -> Result<Self> {
        let reading = rules.read_as(Origin::Stored, version.path, data, version.stamp.written)?;
        Ok(Self::of_reading(
            rules,
            version.path,
            data,
            version.stamp,
            reading,
        ))
    }

    /// A draft of a note whose bytes are damaged, from its version alone. The note keeps its path,
    /// title, type and lane, so it can be listed, linked to and mended, and stays as hidden as it was.
    fn placeholder(rules: &Rules, version: &Version) -> Result<Self> {
        let mut reading = rules.read(version.path, b"", version.stamp.written)?;
        reading.note.title = version.title.into();
        reading.note.lane = (!version.lane.is_empty()).then(|| version.lane.into());
        reading.note_type = version.note_type.into();
        let draft = Self::of_reading(rules, version.path, b"", version.stamp, reading);
        let head = Head {
            shared: version.shared,
            size: version.size,
            checksum: version.checksum,
            ..draft.head()
        };
        Ok(Self {
            head: head.pack(),
            ..draft
        })
    }

    fn of_reading(rules: &Rules, path: &str, data: &[u8], stamp: Stamp, reading: Reading) -> Self {
        let terms = Terms::of(&rules.source).all(path, &reading);
        let mut buffers = Vec::new();
        let mut links = reading.links(&mut buffers);
        // A link to a heading of the same note makes no edge.
        links.retain(|link| !link.target.is_empty());
        let linker = Label {
            source: &rules.source,
            path,
            ..Label::default()
        };
        let claims = claim_index::entries(&linker, &reading.note);
        let outline = Outline::of(reading.text.as_str(), &reading.note).pack();
        let head = pack_head(&rules.source, path, data, stamp, &reading);
        Self {
            data: Bytes::new(),
            named: buckets_of(&Head::unpack(&head).expect("just packed")),
            tried: tried_by(&linker, &links),
            head,
            footprint: Footprint::pack(&linker, &terms, &outline, &links, &claims),
            warnings: reading.note.warnings,
        }
    }

    /// The note's summary. Its stamp has only the write time.
    pub fn head(&self) -> Head<'_> {
        Head::unpack(&self.head).expect("packed by this module")
    }

    /// The start of `head`, which is quicker to read.
    pub(crate) fn label(&self) -> Label<'_> {
        Label::unpack(&self.head).expect("packed by this module")
    }

    /// The entries that the note will add to the indexes.
    pub(crate) fn footprint(&self) -> Footprint<'_> {
        Footprint::unpack(&self.footprint).expect("packed by this module")
    }
}

/// Each bucket that one of a note's links tries, with that link's ordinal.
pub(crate) fn tried_by(linker: &Label, links: &[Link]) -> Vec<(u64, u32)> {
    let mut tried = Vec::with_capacity(links.len());
    for (ordinal, link) in (0..).zip(links) {
        tried.extend(
            buckets_tried(linker, link)
                .iter()
                .map(|&own| (own, ordinal)),
        );
    }
    tried
}

/// Encodes the `Head` of a parsed note.
pub(crate) fn pack_head(
    source: &str,
    path: &str,
    data: &[u8],
    stamp: Stamp,
    reading: &Reading,
) -> Vec<u8> {
    let note = &reading.note;
    let [mut aliases, mut tags, mut names, mut types] = Default::default();
    Head {
        label: Label {
            source,
            path,
            title: &note.title,
            note_type: &reading.note_type,
        },
        permalink: &note.permalink,
        aliases: Strings::pack(note.aliases.iter().map(String::as_str), &mut aliases),
        tags: Strings::pack(note.tags.iter().map(String::as_str), &mut tags),
        lane: note.lane.as_deref().unwrap_or(""),
        shared: is_shared(path, data),
        locked: note.locked,
        created: note.created,
        modified: note.modified,
        size: data.len() as u32,
        checksum: &Sha256::digest(data),
        stamp,
        names: Strings::pack(note.names.iter().map(String::as_str), &mut names),
        heading: (note.top_heading())
            .filter(|heading| *heading != note.title)
            .unwrap_or(""),
        listed_types: Strings::pack(note.listed_types.iter().map(String::as_str), &mut types),
        file_first: reading.dialect == Dialect::Obsidian,
    }
    .pack()
}

/// Copies of stored notes, to be drafted again from their versions and bytes alone. They borrow
/// nothing of the tables, so those can be written while these are drafted.
pub(crate) struct Originals<'r> {
    /// Each note's rules, packed version and bytes.
    notes: Vec<(Id, &'r Rules, Vec<u8>, Vec<u8>)>,
    /// Damage is no error: a note whose bytes are damaged gets a placeholder, and one whose version
    /// cannot be read is left out.
    salvage: bool,
}

impl<'r> Originals<'r> {
    /// Copies each note of `ids` that exists and whose source has rules in `rules`.
    pub fn read(
        tables: &dyn Tables,
        ids: &[Id],
        rules: &[&'r Rules],
        salvage: bool,
    ) -> Result<Self> {
        let mut notes = Vec::with_capacity(ids.len());
        for &id in ids {
            let version = match Version::as_of(tables, id, u64::MAX) {
                Err(Error::Damaged(_)) if salvage => None,
                found => found?.filter(|v| !v.deleted),
            };
            if let Some(version) = version
                && let Some(rules) = rules.iter().find(|rules| rules.source == version.source)
            {
                let data = stored(tables, id, &version.stamp)?.unwrap_or_default();
                notes.push((id, *rules, version.pack(), data.into()));
            }
        }
        Ok(Self { notes, salvage })
    }

    /// Parses them across cores.
    pub fn draft(&self) -> Result<Vec<(Id, Draft)>> {
        let drafts = self.notes.par_iter().map(|(id, rules, version, data)| {
            let version = Version::unpack(version).expect("just packed");
            let draft = Draft::of_stored(rules, &version, data);
            // Drafting has hashed the bytes, so only a suspect is hashed again.
            let is_sound = matches!(&draft, Ok(draft) if draft.head().checksum == version.checksum)
                || Sha256::digest(data)[..] == *version.checksum;
            match (is_sound, self.salvage) {
                (true, _) => Ok((*id, draft?)),
                (false, true) => Ok((*id, Draft::placeholder(rules, &version)?)),
                (false, false) => Err(checksum_error(*id, version.path, None)),
            }
        });
        drafts.collect::<Vec<_>>().into_iter().collect()
    }
}
