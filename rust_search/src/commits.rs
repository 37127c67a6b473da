//! The index's files: four for each segment, and `meta.json`, which lists those of the last commit.
//!
//! All are checked against a checksum before they are used, so other code may trust their bytes.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{Error, ErrorKind, Read, Result, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memmap2::Mmap;
use notelith_graph::Id;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::FORMAT;
use crate::documents::Documents;
use crate::segment::{Bytes, Segment};

const LIST: &str = "meta.json";
const NEXT_LIST: &str = "meta.new";
/// Of the files with a segment's terms, postings, positions and documents.
const EXTENSIONS: [&str; 4] = ["term", "idx", "pos", "doc"];

fn damaged(problem: &str) -> Error {
    Error::new(ErrorKind::InvalidData, problem)
}

fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_data()
}

/// The name and the checksums of a segment's files.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Files {
    name: String,
    checksums: [u64; 4],
}

impl Files {
    /// Writes a segment under a new name.
    pub fn write(folder: &Path, segment: &Segment) -> Result<Self> {
        let documents = segment.documents.encode();
        let (terms, postings) = (&*segment.terms, &*segment.postings);
        let parts = [terms, postings, &segment.positions, &documents];
        let files = Self {
            name: format!("{:016x}", RandomState::new().hash_one(SystemTime::now())),
            checksums: parts.map(xxh3_64),
        };
        for (at, bytes) in parts.into_iter().enumerate() {
            write_durably(&files.path(folder, at), bytes)?;
        }
        Ok(files)
    }

    /// Maps the segment's files, and checks them.
    pub fn open(&self, folder: &Path) -> Result<Segment> {
        let map = |at: usize| {
            // SAFETY: a segment's files are never written again, only removed.
            let bytes = unsafe { Mmap::map(&File::open(self.path(folder, at))?)? };
            match xxh3_64(&bytes) == self.checksums[at] {
                true => Ok(Bytes::Mapped(bytes)),
                false => Err(damaged("a file's checksum is wrong")),
            }
        };
        Ok(Segment {
            terms: map(0)?,
            postings: map(1)?,
            positions: map(2)?,
            documents: Documents::decode(&map(3)?),
            name_starts: Default::default(),
            files: Some(self.clone()),
        })
    }

    fn path(&self, folder: &Path, at: usize) -> PathBuf {
        folder.join(format!("{}.{}", self.name, EXTENSIONS[at]))
    }
}

/// What a commit consists of.
#[derive(Serialize, Deserialize)]
pub struct Commit {
    pub mark: String,
    /// Each with the notes that it no longer counts.
    pub segments: Vec<(Files, Vec<Id>)>,
}

/// The start of `meta.json`, with the checksum that tells one commit from another.
pub type Stamp = [u8; 24];

/// The stamp of the folder's last commit.
pub fn latest_stamp(folder: &Path) -> Option<Stamp> {
    let mut stamp = Stamp::default();
    let read = File::open(folder.join(LIST)).and_then(|mut file| file.read_exact(&mut stamp));
    read.ok().map(|()| stamp)
}

impl Commit {
    /// The folder's last commit.
    pub fn read(folder: &Path) -> Result<(Self, Stamp)> {
        let text = fs::read(folder.join(LIST))?;
        let (checksum, commit): (u64, Self) = serde_json::from_slice(&text)?;
        match text.first_chunk() {
            Some(&stamp) if checksum == commit.checksum()? => Ok((commit, stamp)),
            _ => Err(damaged("the list of segments has the wrong checksum")),
        }
    }

    /// Makes this the folder's last commit, and removes the files that it does not need.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let text = serde_json::to_vec(&(self.checksum()?, self))?;
        write_durably(&folder.join(NEXT_LIST), &text)?;
        fs::rename(folder.join(NEXT_LIST), folder.join(LIST))?;
        File::open(folder)?.sync_all()?;
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let name = path.file_stem().unwrap_or_default();
            let is_listed = self.segments.iter().any(|(files, _)| *name == *files.name);
            if !is_listed && !path.ends_with(LIST) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    /// It depends on the format, so that the files of another format are never read.
    fn checksum(&self) -> Result<u64> {
        Ok(xxh3_64_with_seed(&serde_json::to_vec(self)?, FORMAT.into()))
    }
}
