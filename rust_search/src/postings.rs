//! A term's postings in one field: its documents, how often each has it, and where.
//!
//! Each full block of documents is bit-packed behind a header, by which a reader can skip it. The
//! remaining documents, and all positions, are variable-length integers.

use bitpacking::{BitPacker, BitPacker4x};

/// The number of documents in a full block.
pub const BLOCK: usize = BitPacker4x::BLOCK_LEN;

/// A document's number within its segment and field.
pub type Doc = u32;

/// Appends a number in seven bits a byte.
#[inline(always)]
pub fn put_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// Takes what `put_number` wrote from the front of `bytes`.
#[inline(always)]
pub fn take_number(bytes: &mut &[u8]) -> u64 {
    let (mut number, mut shift) = (0, 0);
    while let Some(&byte) = bytes.split_off_first() {
        number |= u64::from(byte & 0x7f).wrapping_shl(shift);
        shift += 7;
        if byte < 0x80 {
            break;
        }
    }
    number
}

/// Writes the postings of one term after another.
pub struct PostingsWriter {
    pub documents: Vec<u8>,
    pub positions: Vec<u8>,
    packer: BitPacker4x,
}

impl PostingsWriter {
    /// A writer with nothing written.
    pub fn new() -> Self {
        Self {
            documents: Vec::new(),
            positions: Vec::new(),
            packer: BitPacker4x::new(),
        }
    }

    /// Writes a term's sorted (document, position) pairs, and returns the number of documents.
    pub fn write(&mut self, places: &[(Doc, u32)], with_positions: bool) -> usize {
        let (mut docs, mut counts) = ([0; BLOCK], [0; BLOCK]);
        let (mut total, mut floor, mut start) = (0, 0, self.positions.len());
        for run in places.chunk_by(|a, b| a.0 == b.0) {
            (docs[total % BLOCK], counts[total % BLOCK]) = (run[0].0, run.len() as u32);
            if with_positions {
                let mut previous = 0;
                for &(_, position) in run {
                    put_number(&mut self.positions, (position - previous).into());
                    previous = position;
                }
            }
            total += 1;
            if total % BLOCK == 0 {
                self.pack(floor, &docs, &counts, self.positions.len() - start);
                (floor, start) = (docs[BLOCK - 1], self.positions.len());
            }
        }
        for (&doc, &count) in docs[..total % BLOCK].iter().zip(&counts) {
            let step = u64::from(doc - floor);
            put_number(&mut self.documents, step << 1 | u64::from(count > 1));
            if count > 1 {
                put_number(&mut self.documents, count.into());
            }
            floor = doc;
        }
        total
    }

    fn pack(&mut self, floor: Doc, docs: &[Doc], counts: &[u32], position_bytes: usize) {
        let (packer, bytes) = (self.packer, &mut self.documents);
        let widths = [packer.num_bits_sorted(floor, docs), packer.num_bits(counts)];
        put_number(bytes, (docs[BLOCK - 1] - floor).into());
        put_number(bytes, position_bytes as u64);
        bytes.extend(widths);
        let (start, sizes) = (bytes.len(), widths.map(BitPacker4x::compressed_block_size));
        bytes.resize(start + sizes[0] + sizes[1], 0);
        packer.compress_sorted(floor, docs, &mut bytes[start..], widths[0]);
        packer.compress(counts, &mut bytes[start + sizes[0]..], widths[1]);
    }
}

/// A term's stored postings. The slices may go on past their end.
#[derive(Clone, Copy)]
pub struct Postings<'a> {
    pub document_count: usize,
    pub documents: &'a [u8],
    pub positions: &'a [u8],
}

/// Reads postings a block at a time.
pub struct Blocks<'a> {
    rest: Postings<'a>,
    /// The last document before `rest`.
    floor: Doc,
    packer: BitPacker4x,
    docs: [Doc; BLOCK],
    counts: [u32; BLOCK],
    len: usize,
    /// Those of the block at hand.
    positions: &'a [u8],
}

impl<'a> Blocks<'a> {
    /// A reader before the first block.
    pub fn new(postings: Postings<'a>) -> Self {
        Self {
            rest: postings,
            floor: 0,
            packer: BitPacker4x::new(),
            docs: [0; BLOCK],
            counts: [0; BLOCK],
            len: 0,
            positions: &[],
        }
    }

    /// The documents of the block at hand, and how often each has the term.
    pub fn block(&self) -> (&[Doc], &[u32]) {
        (&self.docs[..self.len], &self.counts[..self.len])
    }

    /// Moves to the next block that may hold `wanted` or a later document. False if there is none.
    pub fn advance(&mut self, wanted: Doc) -> bool {
        let rest = &mut self.rest;
        while rest.document_count >= BLOCK {
            let floor = self.floor;
            self.floor += take_number(&mut rest.documents) as Doc;
            let position_bytes = take_number(&mut rest.documents) as usize;
            let widths = [rest.documents[0], rest.documents[1]];
            let sizes = widths.map(BitPacker4x::compressed_block_size);
            let (docs, counts) = rest.documents[2..].split_at(sizes[0]);
            (self.positions, rest.positions) = rest.positions.split_at(position_bytes);
            rest.documents = &counts[sizes[1]..];
            rest.document_count -= BLOCK;
            if self.floor >= wanted {
                let packer = self.packer;
                packer.decompress_sorted(floor, docs, &mut self.docs, widths[0]);
                packer.decompress(counts, &mut self.counts, widths[1]);
                self.len = BLOCK;
                return true;
            }
        }
        (self.len, self.positions) = (std::mem::take(&mut rest.document_count), rest.positions);
        for at in 0..self.len {
            let code = take_number(&mut rest.documents);
            self.floor += (code >> 1) as Doc;
            self.docs[at] = self.floor;
            self.counts[at] = match code & 1 {
                0 => 1,
                _ => take_number(&mut rest.documents) as u32,
            };
        }
        self.len > 0
    }
}

/// Reads postings a document at a time, with positions.
pub struct Cursor<'a> {
    blocks: Blocks<'a>,
    at: usize,
    /// The first document of the block whose positions have not been passed.
    unread: usize,
}

impl<'a> Cursor<'a> {
    /// A cursor before the first document.
    pub fn new(postings: Postings<'a>) -> Self {
        Self {
            blocks: Blocks::new(postings),
            at: 0,
            unread: 0,
        }
    }

    /// Moves forward to the first document from `wanted` on, and returns it.
    pub fn seek(&mut self, wanted: Doc) -> Option<Doc> {
        loop {
            let docs = &self.blocks.block().0[self.at..];
            if let Some(step) = docs.iter().position(|&doc| doc >= wanted) {
                self.at += step;
                return Some(docs[step]);
            }
            (self.at, self.unread) = (0, 0);
            if !self.blocks.advance(wanted) {
                return None;
            }
        }
    }

    /// Replaces `into` with the positions in the document at hand. Ask only once for each.
    pub fn positions(&mut self, into: &mut Vec<u32>) {
        let (counts, bytes) = (&self.blocks.counts, &mut self.blocks.positions);
        let mut passed: u32 = counts[self.unread..self.at].iter().sum();
        while passed > 0 {
            passed -= u32::from(bytes[0] < 0x80);
            *bytes = &bytes[1..];
        }
        let mut position = 0;
        into.clear();
        into.extend((0..counts[self.at]).map(|_| {
            position += take_number(bytes) as u32;
            position
        }));
        self.unread = self.at + 1;
    }
}
