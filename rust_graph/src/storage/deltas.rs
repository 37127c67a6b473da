//! Earlier versions of a large note, compressed in place in the table of texts.
//!
//! The latest text is always whole. The one before it is a keyframe: compressed alone, so that
//! damage to the present never reaches the past. Each older one is a delta against the text that
//! followed it, so dropping the oldest versions changes no other.
//!
//! A record is `MAGIC`, three big-endian 64-bit numbers as in `Packed`, and a Zstandard frame.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use sha2::{Digest, Sha256};

use crate::error::Result;
use crate::ids::Id;
use crate::storage::records::{Version, version_key};
use crate::storage::tables::{Table, Tables};

const MAGIC: &[u8; 8] = b"\0\0\0\0zstd";
/// A smaller text is left whole: it takes at most two pages.
const LEAST_BYTES: usize = 4096;
/// Reading a version applies at most this many deltas.
const LONGEST_CHAIN: u64 = 128;
const LEVEL: i32 = zstd::DEFAULT_COMPRESSION_LEVEL;
/// Beyond this size, Zstandard's ordinary search sees only the end of a base.
const FAR_BYTES: usize = 32 << 10;
/// Decompressing this many bytes takes about as long as one read.
const BYTES_PER_READ: usize = 1024;

struct Packed<'a> {
    /// The revision of the text that it is a delta against. Zero for a keyframe.
    base: u64,
    /// For a keyframe, how many deltas lead back from it.
    chain: u64,
    size: u64,
    frame: &'a [u8],
}

impl<'a> Packed<'a> {
    /// `None` if the record is a whole text.
    fn parse(record: &'a [u8]) -> Option<Self> {
        let (numbers, frame) = record.strip_prefix(MAGIC)?.split_first_chunk::<24>()?;
        let number = |at: usize| u64::from_be_bytes(numbers.as_chunks().0[at]);
        Some(Self {
            base: number(0),
            chain: number(1),
            size: number(2),
            frame,
        })
    }

    fn decode(&self, base: &[u8]) -> io::Result<Vec<u8>> {
        let size = self.size.min(notelith_parser::limits::NOTE_BYTES as u64);
        let mut text = Vec::with_capacity(size as usize);
        let decoder = zstd::Decoder::with_ref_prefix(self.frame, base)?;
        decoder.take(size).read_to_end(&mut text)?;
        Ok(text)
    }
}

/// The record of `text`, against the text of a revision or alone. `None` unless it reads back.
fn encode(text: &[u8], (revision, base): (u64, &[u8]), chain: u64) -> Option<Vec<u8>> {
    let numbers = [revision, chain, text.len() as u64].map(u64::to_be_bytes);
    let compress = || {
        let header = [MAGIC, numbers.as_flattened()].concat();
        let mut encoder = zstd::Encoder::with_ref_prefix(header, LEVEL, base)?;
        encoder.set_pledged_src_size(Some(text.len() as u64))?;
        if base.len() > FAR_BYTES {
            encoder.long_distance_matching(true)?;
            encoder.window_log((base.len() + text.len()).next_power_of_two().ilog2())?;
        }
        encoder.write_all(text)?;
        encoder.finish()
    };
    let record = compress().ok()?;
    (Packed::parse(&record)?.decode(base).ok()? == text).then_some(record)
}

/// Reads the texts of one note. Read from the latest back, each costs one step.
pub(crate) struct TextReader<'t> {
    tables: &'t dyn Tables,
    id: Id,
    /// The last that was read, with its revision.
    last: (u64, Cow<'t, [u8]>),
}

impl<'t> TextReader<'t> {
    pub fn new(tables: &'t dyn Tables, id: Id) -> Self {
        let last = Default::default();
        Self { tables, id, last }
    }

    /// The text that is stored under a revision, unverified. `None` if it cannot be decoded.
    pub fn read(&mut self, revision: u64) -> Result<Option<&[u8]>> {
        let (mut chain, mut at) = (Vec::new(), revision);
        while at != 0 && at != self.last.0 {
            let Some(record) = self.tables.get(Table::Texts, &version_key(self.id, at))? else {
                return Ok(None);
            };
            match Packed::parse(record) {
                None => self.last = (at, record.into()),
                Some(packed) if packed.base == 0 || packed.base > at => {
                    let next = packed.base;
                    chain.push((at, packed));
                    at = next;
                }
                Some(_) => return Ok(None),
            }
        }
        for (revision, packed) in chain.iter().rev() {
            let base = if packed.base == 0 {
                &[][..]
            } else {
                &self.last.1
            };
            let Ok(text) = packed.decode(base) else {
                return Ok(None);
            };
            self.tables.spend(text.len() / BYTES_PER_READ)?;
            self.last = (*revision, text.into());
        }
        Ok(Some(&self.last.1))
    }

    /// The text that was last read.
    pub fn into_text(self) -> Cow<'t, [u8]> {
        self.last.1
    }
}

/// Compresses the text that `revision` replaced, if it gave the note a new one.
///
/// Call it once the revision is complete, since until then it may go back to the earlier text.
/// Whatever fails its checksum is left as it is.
pub fn pack_replaced(tables: &mut dyn Tables, id: Id, revision: u64) -> Result<()> {
    let replaced = Version::as_of(tables, id, revision - 1)?;
    let Some(replaced) = replaced.filter(|own| own.size as usize >= LEAST_BYTES) else {
        return Ok(());
    };
    let at = replaced.stamp.text_revision;
    let has_successor = tables
        .get(Table::Texts, &version_key(id, revision))?
        .is_some();
    let text = tables.get(Table::Texts, &version_key(id, at))?;
    let is_sound = |text: &&[u8]| Sha256::digest(text)[..] == *replaced.checksum;
    let Some(text) = text.filter(|text| has_successor && is_sound(text)) else {
        return Ok(());
    };
    let older = tables.seek(Table::Texts, &version_key(id, at - 1))?;
    let older = older.filter(|(key, _)| key.starts_with(&id.to_be_bytes()));
    let delta = older.and_then(|(key, record)| {
        let keyframe =
            Packed::parse(record).filter(|own| own.base == 0 && own.chain < LONGEST_CHAIN)?;
        let delta = encode(&keyframe.decode(&[]).ok()?, (at, text), 0)?;
        // One that saves little is not worth its dependence on another.
        (delta.len() < record.len() / 2).then(|| (key.to_vec(), delta, keyframe.chain + 1))
    });
    let chain = delta.as_ref().map_or(0, |delta| delta.2);
    let Some(keyframe) = encode(text, (0, &[]), chain) else {
        return Ok(());
    };
    if let Some((key, delta, _)) = delta {
        tables.put(Table::Texts, &key, &delta)?;
    }
    tables.put(Table::Texts, &version_key(id, at), &keyframe)
}
