//! A note made ready to store. Drafting needs no transaction, so it runs outside the write lock.

use bytes::Bytes;
use notelith_parser::{Dialect, Millis, Origin, Warning};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::ids::Id;
use crate::notes::claim_index;
use crate::notes::paths::check_path;
use crate::notes::rules::{Reading, Rules};
use crate::notes::terms::Terms;
use crate::ontology::is_shared;
use crate::storage::records::{Footprint, Head, Label, Stamp, Strings, Version};
use crate::storage::tables::{Table, Tables};
use crate::storage::texts::stored;

/// A parsed note, with its head and footprint encoded.
pub struct Draft {
    pub(crate) data: Bytes,
    /// A packed `Head`. Of its stamp, only the write time is known yet.
    pub(crate) head: Vec<u8>,
    pub(crate) footprint: Vec<u8>,
    pub warnings: Vec<Warning>,
}

impl Draft {
    /// Checks the path, parses the bytes and encodes the records.
    pub fn new(rules: &Rules, path: &str, data: Bytes, written: Millis) -> Result<Self> {
        check_path(path)?;
        let stamp = Stamp {
            written,
            ..Stamp::default()
        };
        let draft = Self::stamped(Origin::New, rules, path, &data, stamp)?;
        Ok(Self { data, ..draft })
    }

    /// A draft without its bytes.
    fn stamped(
        origin: Origin,
        rules: &Rules,
        path: &str,
        data: &[u8],
        stamp: Stamp,
    ) -> Result<Self> {
        let reading = rules.read_as(origin, path, data, stamp.written)?;
        Ok(Self::of_reading(rules, path, data, stamp, reading))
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
        Self {
            data: Bytes::new(),
            head: pack_head(&rules.source, path, data, stamp, &reading),
            footprint: Footprint::pack(&terms, &links, &claims),
            warnings: reading.note.warnings,
        }
    }

    /// The note's summary. Its stamp has only the write time.
    pub fn head(&self) -> Head<'_> {
        Head::unpack(&self.head).expect("packed by this module")
    }

    /// The entries that the note will add to the indexes.
    pub(crate) fn footprint(&self) -> Footprint<'_> {
        Footprint::unpack(&self.footprint).expect("packed by this module")
    }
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

/// Stored notes, drafted again from their versions and bytes alone.
pub struct Redrafts(pub(crate) Vec<(Id, Draft)>);

impl Redrafts {
    /// Drafts each note of `ids` that exists and whose source has rules in `rules`.
    pub fn new(tables: &dyn Tables, ids: &[Id], rules: &[&Rules]) -> Result<Self> {
        Self::drafted(tables, ids, rules, false)
    }

    /// The same, but damage is no error: a note whose bytes are damaged gets a placeholder, and one
    /// whose version cannot be read is left out.
    pub fn salvaged(tables: &dyn Tables, ids: &[Id], rules: &[&Rules]) -> Result<Self> {
        Self::drafted(tables, ids, rules, true)
    }

    fn drafted(tables: &dyn Tables, ids: &[Id], rules: &[&Rules], salvage: bool) -> Result<Self> {
        let mut inputs = Vec::with_capacity(ids.len());
        for &id in ids {
            let version = match Version::as_of(tables, id, u64::MAX) {
                Err(Error::Damaged(_)) if salvage => None,
                found => found?.filter(|v| !v.deleted),
            };
            if let Some(version) = version
                && let Some(rules) = rules.iter().find(|rules| rules.source == version.source)
            {
                let data = stored(tables, id, &version.stamp)?;
                inputs.push((id, *rules, data.unwrap_or_default(), version));
            }
        }
        let drafts = inputs.par_iter().map(|(_, rules, data, version)| {
            Draft::stamped(Origin::Stored, rules, version.path, data, version.stamp)
        });
        let drafts: Vec<_> = drafts.collect();
        let checked = inputs
            .iter()
            .zip(drafts)
            .map(|((id, rules, _, version), draft)| {
                // Drafting has hashed the bytes across cores, so only a suspect is read again.
                if !matches!(&draft, Ok(draft) if draft.head().checksum == version.checksum) {
                    match version.text(tables, *id) {
                        Err(Error::Refused { .. }) if salvage => {
                            return Ok((*id, Draft::placeholder(rules, version)?));
                        }
                        text => _ = text?,
                    }
                }
                Ok((*id, draft?))
            });
        checked.collect::<Result<_>>().map(Self)
    }

    /// The drafts that differ from what `tables` holds.
    pub(crate) fn changed(&self, tables: &dyn Tables) -> Result<Vec<&(Id, Draft)>> {
        let mut changed = Vec::new();
        for redraft @ (id, draft) in &self.0 {
            let key = id.to_be_bytes();
            if tables.get(Table::Heads, &key)? != Some(&draft.head)
                || tables.get(Table::Footprints, &key)? != Some(&draft.footprint)
            {
                changed.push(redraft);
            }
        }
        Ok(changed)
    }
}
