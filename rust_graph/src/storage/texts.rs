//! Reads of a note's stored bytes. They are checked against their SHA-256 here, so that damage is
//! never served, parsed or stored again under a new checksum.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::ids::{Id, id_text};
use crate::storage::deltas::TextReader;
use crate::storage::records::{Head, Stamp, Version, damaged, version_key};
use crate::storage::tables::{Table, Tables};

impl<'t> Head<'t> {
    /// The note's bytes, verified.
    pub fn text(&self, tables: &'t dyn Tables, id: Id) -> Result<&'t [u8]> {
        match verified(tables, id, &self.stamp, self.checksum)? {
            Some(text) => Ok(text),
            None => Err(refusal(tables, id, self.label.path, &self.stamp)?),
        }
    }

    /// The note's bytes, unverified, for the keyword index, which shows none of them. Indexing a
    /// damaged note keeps the other notes searchable, and makes a search that finds this one fail
    /// when it reads the hit.
    pub fn unchecked_text(&self, tables: &'t dyn Tables, id: Id) -> Result<&'t [u8]> {
        Ok(stored(tables, id, &self.stamp)?.unwrap_or_default())
    }

    /// Whether the stored bytes are `data`. Equal checksums do not prove it if they are damaged.
    pub fn has_text(&self, tables: &dyn Tables, id: Id, data: &[u8]) -> Result<bool> {
        Ok(stored(tables, id, &self.stamp)? == Some(data))
    }
}

impl<'t> Version<'t> {
    /// The version's bytes, verified.
    pub fn text(&self, tables: &'t dyn Tables, id: Id) -> Result<Cow<'t, [u8]>> {
        if let Some(whole) = verified(tables, id, &self.stamp, self.checksum)? {
            return Ok(whole.into());
        }
        let mut reader = TextReader::new(tables, id);
        match reader.read(self.stamp.text_revision)? {
            Some(text) if Sha256::digest(text)[..] == *self.checksum => Ok(reader.into_text()),
            _ => Err(refusal(tables, id, self.path, &self.stamp)?),
        }
    }
}

/// The bytes of the version that `revision` made. It costs one read more than the methods above.
pub fn text_of(tables: &dyn Tables, id: Id, revision: u64) -> Result<Cow<'_, [u8]>> {
    let version = Version::as_of(tables, id, revision)?.filter(|v| v.stamp.revision == revision);
    let version = version.ok_or_else(|| damaged(Table::Versions, id))?;
    version.text(tables, id)
}

/// The verified bytes of the version with this stamp.
pub(crate) fn text<'t>(tables: &'t dyn Tables, id: Id, stamp: &Stamp) -> Result<Cow<'t, [u8]>> {
    text_of(tables, id, stamp.revision)
}

/// The revisions of a note's texts that are missing or fail their checksums.
pub fn failing_texts(tables: &dyn Tables, id: Id) -> Result<Vec<u64>> {
    let (mut reader, mut failing, mut before) = (TextReader::new(tables, id), Vec::new(), u64::MAX);
    while let Some(version) = Version::as_of(tables, id, before)? {
        let at = version.stamp.text_revision;
        let text = reader.read(at)?;
        if text.is_none_or(|text| Sha256::digest(text)[..] != *version.checksum) {
            failing.push(at);
        }
        match at.min(version.stamp.revision).checked_sub(1) {
            Some(earlier) => before = earlier,
            None => break,
        }
    }
    Ok(failing)
}

/// The record of the text with this stamp, unverified. An earlier version's may be compressed.
pub(crate) fn stored<'t>(
    tables: &'t dyn Tables,
    id: Id,
    stamp: &Stamp,
) -> Result<Option<&'t [u8]>> {
    tables.get(Table::Texts, &version_key(id, stamp.text_revision))
}

/// The stored bytes, if they are whole and have the checksum.
fn verified<'t>(
    tables: &'t dyn Tables,
    id: Id,
    stamp: &Stamp,
    checksum: &[u8],
) -> Result<Option<&'t [u8]>> {
    // Bytes that this transaction stored were hashed a moment ago, and are not yet on the disk.
    let is_new = tables.open_revision() == Some(stamp.text_revision);
    let found = stored(tables, id, stamp)?;
    Ok(found.filter(|data| is_new || Sha256::digest(data)[..] == *checksum))
}

fn refusal(tables: &dyn Tables, id: Id, path: &str, stamp: &Stamp) -> Result<Error> {
    let latest = Version::as_of(tables, id, u64::MAX)?;
    let is_current =
        latest.is_some_and(|v| !v.deleted && v.stamp.text_revision == stamp.text_revision);
    Ok(checksum_error(
        id,
        path,
        (!is_current).then_some(stamp.text_revision),
    ))
}

/// The error for a note's present bytes, or for those of an earlier revision.
pub(crate) fn checksum_error(id: Id, path: &str, earlier: Option<u64>) -> Error {
    let id = id_text(id);
    let message = match earlier {
        None => format!(
            "the stored bytes of {path} ({id}) fail their checksum: import its file or write it \
             again, restore an earlier version, or restore a backup"
        ),
        Some(revision) => format!(
            "the stored bytes of {path} ({id}) in revision {revision} fail their checksum: restore \
             a backup, or have `retention` drop that revision"
        ),
    };
    Error::Refused {
        reason: "STORE_DAMAGED",
        message,
        metadata: vec![("path", path.into()), ("id", id)],
    }
}
