//! Sorted fixed-width records in one table, packed into blocks of one page.
//!
//! A block is stored under its fence: the highest key that it may hold. So one seek finds the
//! block for any key, and a change rewrites one page however many records share a prefix. That is
//! what makes one more link to a hub cost the same as any other.

use std::collections::VecDeque;

use rayon::prelude::*;

use crate::cores;
use crate::error::Result;
use crate::storage::tables::{Table, Tables, malformed};

/// The most bytes in a block: a 4,096-byte LMDB overflow page, less its header.
pub const BLOCK_BYTES: usize = 4080;

/// Blocks are merged this many at a time, so that they are still in the cache when they are stored.
const BLOCKS_AT_ONCE: usize = 512;
/// Fewer blocks are not worth waking another thread for.
const BLOCKS_PER_THREAD: usize = 32;

/// A record's key, big-endian and aligned to the left, so that it sorts as its bytes do.
pub type Key = u128;

/// A table of blocks, whose records have `K` bytes of key and `V` bytes of value.
#[derive(Clone, Copy)]
pub struct Blocks<const K: usize, const V: usize>(pub Table);

impl<const K: usize, const V: usize> Blocks<K, V> {
    const WIDTH: usize = K + V;
    /// The most records in a block.
    pub const CAPACITY: usize = BLOCK_BYTES / Self::WIDTH;
    const LAST_FENCE: Key = Key::MAX << (128 - 8 * K);

    /// The key that a record starts with.
    pub fn key(record: &[u8]) -> Key {
        let mut bytes = [0; 16];
        bytes[..K].copy_from_slice(&record[..K]);
        Key::from_be_bytes(bytes)
    }

    /// The offset of the first record whose key is at least `key`.
    fn position(block: &[u8], key: Key) -> usize {
        Self::bisect(block, key, 0, block.len() / Self::WIDTH)
    }

    /// The same for a block that is not in the processor's cache, where each probe is a wait.
    /// Ids and hashes are spread evenly, so it starts where `key` should be, and widens from there.
    fn position_by_guess(block: &[u8], fence: Key, key: Key) -> usize {
        let count = block.len() / Self::WIDTH;
        let key_at = |at: usize| Self::key(&block[at * Self::WIDTH..]);
        if count == 0 || key <= key_at(0) {
            return 0;
        }
        let guess = Self::guess(block, fence, key);
        let (mut low, mut high, mut step) = (guess, guess + 1, 2);
        while key_at(low) >= key {
            (low, high, step) = (low.saturating_sub(step), low, step * 2);
        }
        while high < count && key_at(high) < key {
            (low, high, step) = (high, (high + step).min(count), step * 2);
        }
        Self::bisect(block, key, low + 1, high)
    }

    /// The record of a block that is not empty at which `key` would be, were keys evenly spread.
    fn guess(block: &[u8], fence: Key, key: Key) -> usize {
        let first = Self::key(block).min(key);
        let (offset, range) = (key - first, (fence.max(key) - first).max(1));
        let shift = range.ilog2().saturating_sub(31);
        let count = (block.len() / Self::WIDTH) as u64;
        ((offset >> shift) as u64 * count / ((range >> shift) as u64 + 1)) as usize
    }

    fn bisect(block: &[u8], key: Key, mut low: usize, mut high: usize) -> usize {
        while low < high {
            let middle = (low + high) / 2;
            if Self::key(&block[middle * Self::WIDTH..]) < key {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low * Self::WIDTH
    }

    /// Whether the block has a record with this key.
    pub fn holds(block: &[u8], key: Key) -> bool {
        let rest = &block[Self::position(block, key)..];
        !rest.is_empty() && Self::key(rest) == key
    }

    /// The block that holds `key` or would, with its fence.
    pub fn find(self, tables: &dyn Tables, key: Key) -> Result<(Key, &[u8])> {
        let Some((fence, block)) = tables.seek_block(self.0, &key.to_be_bytes()[..K])? else {
            return Ok((Self::LAST_FENCE, &[]));
        };
        // Otherwise a damaged page would make a reader panic, or seek the same block for ever.
        if fence.len() != K
            || Self::key(fence) < key & Self::LAST_FENCE
            || !block.len().is_multiple_of(Self::WIDTH)
        {
            return Err(malformed(self.0));
        }
        Ok((Self::key(fence), block))
    }

    /// A cursor over the table, which must seek before it reads.
    pub fn cursor(self, tables: &dyn Tables) -> Cursor<'_, K, V> {
        Cursor {
            blocks: self,
            tables,
            floor: 1,
            fence: 0,
            block: &[],
            at: 0,
            ahead: VecDeque::new(),
        }
    }

    /// Applies sorted, distinct changes. `merge` turns each change, with its key's old value, into
    /// the new value, or into none. `divert` first sees the changes for each block, and skips the
    /// block by returning true. Returns the records that were removed.
    ///
    /// Only this thread may use `tables`. It finds a run of blocks, has them merged across cores, and
    /// stores them.
    pub fn update<C: Sync>(
        self,
        tables: &mut dyn Tables,
        mut changes: &[(Key, C)],
        mut divert: impl FnMut(&[u8], &[(Key, C)]) -> bool,
        merge: impl Fn(Option<&[u8; V]>, &C) -> Option<[u8; V]> + Sync,
    ) -> Result<Vec<(Key, [u8; V])>> {
        let mut removed = Vec::new();
        while !changes.is_empty() {
            let mut run = Vec::new();
            while let Some(&(first, _)) = changes.first().filter(|_| run.len() < BLOCKS_AT_ONCE) {
                let (fence, block) = self.find(tables, first)?;
                let count = changes.iter().take_while(|own| own.0 <= fence).count();
                let share;
                (share, changes) = changes.split_at(count);
                if !divert(block, share) {
                    run.push((fence, block, share));
                }
            }
            let merge = |&(fence, block, share): &_| (fence, Self::merged(block, share, &merge));
            let merged: Vec<_> = match run.len() >= 2 * BLOCKS_PER_THREAD && cores::are_spare() {
                false => run.iter().map(merge).collect(),
                true => (run.par_iter().with_min_len(BLOCKS_PER_THREAD).map(merge)).collect(),
            };
            for (fence, (records, gone)) in merged {
                self.store(tables, fence, &records)?;
                removed.extend(gone);
            }
        }
        Ok(removed)
    }

    /// A block's records after its share of the changes, and those that were removed.
    fn merged<C>(
        mut block: &[u8],
        share: &[(Key, C)],
        merge: impl Fn(Option<&[u8; V]>, &C) -> Option<[u8; V]>,
    ) -> (Vec<u8>, Vec<(Key, [u8; V])>) {
        let mut records = Vec::with_capacity(block.len() + share.len() * Self::WIDTH);
        let mut removed = Vec::new();
        for (key, change) in share {
            let (before, from_key) = block.split_at(Self::position(block, *key));
            records.extend_from_slice(before);
            block = from_key;
            let mut old = None;
            if !block.is_empty() && Self::key(block) == *key {
                old = block[K..].first_chunk();
                block = &block[Self::WIDTH..];
            }
            if let Some(value) = merge(old, change) {
                records.extend_from_slice(&key.to_be_bytes()[..K]);
                records.extend_from_slice(&value);
            } else {
                removed.extend(old.map(|old| (*key, *old)));
            }
        }
        records.extend_from_slice(block);
        (records, removed)
    }

    /// Stores records under `fence`, split evenly if they do not fit one block.
    pub fn store(self, tables: &mut dyn Tables, fence: Key, mut records: &[u8]) -> Result<()> {
        let fence = &fence.to_be_bytes()[..K];
        let count = records.len() / Self::WIDTH;
        if count == 0 {
            return tables.delete(self.0, fence);
        }
        let share = count.div_ceil(count.div_ceil(Self::CAPACITY)) * Self::WIDTH;
        while records.len() > share {
            let (block, rest) = records.split_at(share);
            tables.put(self.0, &block[share - Self::WIDTH..][..K], block)?;
            records = rest;
        }
        tables.put(self.0, fence, records)
    }
}

fn prefetch(_byte: &u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, and every x86-64 processor has the instruction.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_byte).cast());
    }
}

/// A position among the records. Seeking within the block that it holds reads nothing.
pub struct Cursor<'t, const K: usize, const V: usize> {
    blocks: Blocks<K, V>,
    tables: &'t dyn Tables,
    /// `block` holds every record from `floor` to `fence`.
    floor: Key,
    fence: Key,
    block: &'t [u8],
    at: usize,
    /// The floor, fence and records of the blocks that have been read ahead, in order.
    ahead: VecDeque<(Key, Key, &'t [u8])>,
}

impl<'t, const K: usize, const V: usize> Cursor<'t, K, V> {
    fn fetch(&self, key: Key) -> Result<(Key, Key, &'t [u8])> {
        let (fence, block) = self.blocks.find(self.tables, key)?;
        Ok((key, fence, block))
    }

    /// Starts bringing into the processor's cache what a later seek of `key` will read.
    pub fn read_ahead(&mut self, key: Key) -> Result<()> {
        let held = (self.floor, self.fence, self.block);
        let (floor, mut fence, mut block) = self.ahead.back().copied().unwrap_or(held);
        if !(floor..=fence).contains(&key) {
            if key < floor {
                self.ahead.clear();
            }
            let fetched = self.fetch(key)?;
            self.ahead.push_back(fetched);
            (_, fence, block) = fetched;
        }
        if !block.is_empty() {
            let guess = Blocks::<K, V>::guess(block, fence, key) * (K + V);
            let near = &block[guess.saturating_sub(128)..block.len().min(guess + 256)];
            near.iter().step_by(64).for_each(prefetch);
        }
        Ok(())
    }

    /// Moves to the first record whose key is at least `key`.
    pub fn seek(&mut self, key: Key) -> Result<()> {
        if !(self.floor..=self.fence).contains(&key) {
            while self.ahead.front().is_some_and(|block| block.1 < key) {
                self.ahead.pop_front();
            }
            (self.floor, self.fence, self.block) = match self.ahead.front() {
                Some(&block) if block.0 <= key => block,
                _ => self.fetch(key)?,
            };
        }
        self.at = Blocks::<K, V>::position_by_guess(self.block, self.fence, key);
        Ok(())
    }

    /// The next record's key, unless it is above `last`.
    #[inline(always)]
    pub fn peek(&mut self, last: Key) -> Result<Option<Key>> {
        if self.at + K + V > self.block.len() && !self.enter_next_block(last)? {
            return Ok(None);
        }
        let key = Blocks::<K, V>::key(&self.block[self.at..]);
        Ok((key <= last).then_some(key))
    }

    #[cold]
    fn enter_next_block(&mut self, last: Key) -> Result<bool> {
        while self.at + K + V > self.block.len() {
            if self.fence >= last.min(Blocks::<K, V>::LAST_FENCE) {
                return Ok(false);
            }
            self.seek(self.fence + (1 << (128 - 8 * K)))?;
        }
        Ok(true)
    }

    /// Returns the next record and moves past it, unless its key is above `last`.
    #[inline(always)]
    pub fn next_until(&mut self, last: Key) -> Result<Option<(Key, &'t [u8])>> {
        Ok(self.peek(last)?.map(|key| {
            self.at += K + V;
            (key, &self.block[self.at - V..self.at])
        }))
    }
}
