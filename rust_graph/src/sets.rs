//! Sorted sets of fixed-width records, packed into blocks of one page.
//!
//! A block is stored under its fence: the highest key that it may hold. So one seek finds the
//! block for any key, and a change rewrites one page however many records share a prefix. That is
//! what makes one more link to a hub cost the same as any other.

use crate::{Id, Result, Table, Tables};

/// A 4,096-byte LMDB overflow page, less its header.
const BLOCK_BYTES: usize = 4080;

/// A record's key, big-endian and aligned to the left, so that it sorts as its bytes do.
pub type Key = u128;

/// Records to add (+1) and remove (-1), in any order.
pub type Deltas = Vec<(Key, i32)>;

/// `K` bytes of key and `V` bytes of value per record.
#[derive(Clone, Copy)]
pub struct Set<const K: usize, const V: usize>(pub Table);

/// (bucket of a name, note that has the name)
pub const NAMES: Set<12, 0> = Set(Table::Names);
/// (bucket of a name, note, ordinal of its link that tries the name)
pub const MENTIONS: Set<16, 0> = Set(Table::Mentions);
/// (note, ordinal of its link)
pub const UNRESOLVED: Set<8, 0> = Set(Table::Unresolved);
/// (term, note)
pub const POSTINGS: Set<12, 0> = Set(Table::Postings);

pub fn hashed(hash: u64, id: Id, ordinal: u32) -> Key {
    Key::from(hash) << 64 | Key::from(id) << 32 | Key::from(ordinal)
}

pub fn from_words(words: [u32; 4]) -> Key {
    words.iter().fold(0, |key, &w| key << 32 | Key::from(w))
}

pub fn words(key: Key) -> [u32; 4] {
    [96, 64, 32, 0].map(|shift| (key >> shift) as u32)
}

impl<const K: usize, const V: usize> Set<K, V> {
    const WIDTH: usize = K + V;
    const CAPACITY: usize = BLOCK_BYTES / Self::WIDTH;
    const LAST_FENCE: Key = Key::MAX << (128 - 8 * K);

    fn key(record: &[u8]) -> Key {
        let mut bytes = [0; 16];
        bytes[..K].copy_from_slice(&record[..K]);
        Key::from_be_bytes(bytes)
    }

    /// The offset of the first record whose key is at least `key`.
    fn position(block: &[u8], key: Key) -> usize {
        let (mut low, mut high) = (0, block.len() / Self::WIDTH);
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

    fn block(self, tables: &dyn Tables, key: Key) -> Result<(Key, &[u8])> {
        Ok(match tables.seek(self.0, &key.to_be_bytes()[..K])? {
            Some((fence, block)) => (Self::key(fence), block),
            None => (Self::LAST_FENCE, &[]),
        })
    }

    pub fn reader(self, tables: &dyn Tables) -> Reader<'_, K, V> {
        Reader {
            set: self,
            tables,
            floor: 1,
            fence: 0,
            block: &[],
            at: 0,
        }
    }

    /// Sums the deltas of each key, and lets `merge` turn the key's old value and that sum into
    /// its new value. `deltas` is left sorted and summed, without the sums of zero.
    pub fn update(
        self,
        tables: &mut dyn Tables,
        deltas: &mut Deltas,
        mut merge: impl FnMut(Key, Option<&[u8; V]>, i32) -> Option<[u8; V]>,
    ) -> Result<()> {
        deltas.sort_unstable_by_key(|delta| delta.0);
        deltas.dedup_by(|next, kept| {
            kept.1 += if kept.0 == next.0 { next.1 } else { 0 };
            kept.0 == next.0
        });
        deltas.retain(|delta| delta.1 != 0);

        let mut merged = Vec::new();
        let mut rest = &deltas[..];
        while let Some(&(first, _)) = rest.first() {
            let (fence, mut block) = self.block(tables, first)?;
            let count = rest.iter().take_while(|delta| delta.0 <= fence).count();
            merged.clear();
            for &(key, delta) in &rest[..count] {
                let (before, from_key) = block.split_at(Self::position(block, key));
                merged.extend_from_slice(before);
                block = from_key;
                let mut old = None;
                if !block.is_empty() && Self::key(block) == key {
                    old = block[K..].first_chunk();
                    block = &block[Self::WIDTH..];
                }
                if let Some(value) = merge(key, old, delta) {
                    merged.extend_from_slice(&key.to_be_bytes()[..K]);
                    merged.extend_from_slice(&value);
                }
            }
            merged.extend_from_slice(block);
            rest = &rest[count..];
            self.store(tables, fence, &merged)?;
        }
        Ok(())
    }

    /// Stores records under `fence`, split evenly if they do not fit one block.
    fn store(self, tables: &mut dyn Tables, fence: Key, mut records: &[u8]) -> Result<()> {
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

impl<const K: usize> Set<K, 0> {
    /// Adds the keys whose deltas sum above zero, and removes those below.
    pub fn toggle(self, tables: &mut dyn Tables, deltas: &mut Deltas) -> Result<()> {
        self.update(tables, deltas, |_, _, delta| (delta > 0).then_some([]))
    }
}

/// A position in a set. Seeking within the block that it holds reads nothing.
pub struct Reader<'t, const K: usize, const V: usize> {
    set: Set<K, V>,
    tables: &'t dyn Tables,
    /// `block` holds every record from `floor` to `fence`.
    floor: Key,
    fence: Key,
    block: &'t [u8],
    at: usize,
}

impl<'t, const K: usize, const V: usize> Reader<'t, K, V> {
    pub fn seek(&mut self, key: Key) -> Result<()> {
        if !(self.floor..=self.fence).contains(&key) {
            (self.fence, self.block) = self.set.block(self.tables, key)?;
            self.floor = key;
        }
        self.at = Set::<K, V>::position(self.block, key);
        Ok(())
    }

    /// The next record, unless its key is above `last`.
    #[inline]
    pub fn next_until(&mut self, last: Key) -> Result<Option<(Key, &'t [u8])>> {
        while self.at + K + V > self.block.len() {
            if self.fence >= last.min(Set::<K, V>::LAST_FENCE) {
                return Ok(None);
            }
            self.seek(self.fence + (1 << (128 - 8 * K)))?;
        }
        let record = &self.block[self.at..][..K + V];
        let key = Set::<K, V>::key(record);
        if key > last {
            return Ok(None);
        }
        self.at += K + V;
        Ok(Some((key, &record[K..])))
    }

    /// Calls `visit` with the id and ordinal of each record under `hash`.
    pub fn each_under(&mut self, hash: u64, mut visit: impl FnMut(Id, u32)) -> Result<()> {
        self.seek(hashed(hash, 0, 0))?;
        while let Some((key, _)) = self.next_until(hashed(hash, Id::MAX, u32::MAX))? {
            let [_, _, id, ordinal] = words(key);
            visit(id, ordinal);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tables::memory::Memory;
    use std::collections::BTreeSet;

    #[test]
    fn a_set_agrees_with_a_sorted_model_through_splits_and_emptied_blocks() {
        let mut state = 7_u64;
        let mut random = move |below: u64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            (state >> 33) % below
        };
        let mut tables = Memory::default();
        let mut model = BTreeSet::new();
        for round in 0..60 {
            let mut deltas = Deltas::new();
            if round % 7 == 6 {
                let hash = random(8);
                let gone = model.range(hashed(hash, 0, 0)..hashed(hash + 3, 0, 0));
                deltas.extend(gone.map(|&key| (key, -1)));
            } else {
                let keys: BTreeSet<_> = (0..random(900))
                    .map(|_| hashed(random(8), random(2000) as u32, 0))
                    .collect();
                let flip = |key| (key, if model.contains(&key) { -1 } else { 1 });
                deltas.extend(keys.into_iter().map(flip));
            }
            for &(key, _) in &deltas {
                let _ = model.remove(&key) || model.insert(key);
            }
            POSTINGS.toggle(&mut tables, &mut deltas).unwrap();

            let mut reader = POSTINGS.reader(&tables);
            for hash in [3, 0, 7, 8, 1, 2, 6, 5, 4] {
                let mut found = Vec::new();
                let keep = |id, _| found.push(hashed(hash, id, 0));
                reader.each_under(hash, keep).unwrap();
                let wanted = model.range(hashed(hash, 0, 0)..hashed(hash + 1, 0, 0));
                assert!(found.iter().eq(wanted), "round {round}, hash {hash}");
            }
            let mut blocks = tables.0[Table::Postings as usize].values();
            assert!(blocks.all(|block| (1..=BLOCK_BYTES).contains(&block.len())));
        }
    }
}
