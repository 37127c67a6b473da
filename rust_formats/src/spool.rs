//! Temporary files, which the system removes however the process ends.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::os::unix::fs::FileExt;

/// Bytes that wait in memory for each bin.
const PAGE_BYTES: usize = 8 << 10;
/// About the most bytes of records that are read at once.
const TAKEN_BYTES: usize = 16 << 20;

/// Records that are written in order, and then read in that order.
pub struct Queue(BufWriter<File>);

/// The records of a `Queue`.
pub struct Records(BufReader<File>, Vec<u8>);

impl Queue {
    pub fn new() -> io::Result<Self> {
        Ok(Self(BufWriter::with_capacity(
            1 << 16,
            tempfile::tempfile()?,
        )))
    }

    pub fn push(&mut self, record: &[u8]) -> io::Result<()> {
        self.0.write_all(&(record.len() as u32).to_le_bytes())?;
        self.0.write_all(record)
    }

    /// Ends the writing, and starts at the first record.
    pub fn records(&mut self) -> io::Result<Records> {
        self.0.rewind()?;
        let file = self.0.get_ref().try_clone()?;
        Ok(Records(BufReader::with_capacity(1 << 16, file), Vec::new()))
    }
}

impl Records {
    /// The next records: at most `count`, and none at the end.
    pub fn take(&mut self, count: usize) -> io::Result<Vec<&[u8]>> {
        let (mut ends, mut size) = (vec![0], [0; 4]);
        self.1.clear();
        while ends.len() <= count && self.1.len() < TAKEN_BYTES && !self.0.fill_buf()?.is_empty() {
            self.0.read_exact(&mut size)?;
            let start = self.1.len();
            self.1.resize(start + u32::from_le_bytes(size) as usize, 0);
            self.0.read_exact(&mut self.1[start..])?;
            ends.push(self.1.len());
        }
        Ok(ends.windows(2).map(|at| &self.1[at[0]..at[1]]).collect())
    }
}

/// Bytes that are added to numbered bins in any order, and read back a bin at a time.
pub struct Bins {
    file: File,
    size: u64,
    bins: Vec<Bin>,
}

#[derive(Default)]
struct Bin {
    /// The start and the length of each part that is in the file.
    pages: Vec<(u64, usize)>,
    waiting: Vec<u8>,
}

impl Bins {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            file: tempfile::tempfile()?,
            size: 0,
            bins: Vec::new(),
        })
    }

    pub fn add(&mut self, number: usize, bytes: &[u8]) -> io::Result<()> {
        self.bins
            .resize_with(self.bins.len().max(number + 1), Bin::default);
        let bin = &mut self.bins[number];
        bin.waiting.extend(bytes);
        if bin.waiting.len() >= PAGE_BYTES {
            let page = std::mem::take(&mut bin.waiting);
            self.file.write_all_at(&page, self.size)?;
            bin.pages.push((self.size, page.len()));
            self.size += page.len() as u64;
        }
        Ok(())
    }

    /// Empties a bin, and gives all that was added to it, in order.
    pub fn take(&mut self, number: usize) -> io::Result<Vec<u8>> {
        let bin = self
            .bins
            .get_mut(number)
            .map(std::mem::take)
            .unwrap_or_default();
        let mut all = Vec::new();
        for (start, length) in bin.pages {
            let at = all.len();
            all.resize(at + length, 0);
            self.file.read_exact_at(&mut all[at..], start)?;
        }
        all.extend(bin.waiting);
        Ok(all)
    }
}
