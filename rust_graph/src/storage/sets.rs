//! Sorted sets of fixed-width records: the indexes and the edges.
//!
//! In a large set, an import's records fall a few to a block, and rewriting a page for each would
//! make every batch cost as much as the set is large. So those go to a small second table, and each
//! batch merges the next slice of that into the first. A key is in one of the two, never both.

use rayon::prelude::*;

use crate::cores;
use crate::error::Result;
use crate::ids::Id;
use crate::storage::blocks::{Blocks, Cursor, Key};
use crate::storage::tables::{Table, Tables};

/// A smaller set is never staged, which spares its readers the second table.
const STAGE_FROM_BLOCKS: usize = if cfg!(test) { 50 } else { 6_000 };
/// Nor are fewer records than this, which would scatter over the second table just the same.
const STAGE_FROM_RECORDS: usize = 256;
/// This many new records are worth the rewriting of their block.
const RECORDS_PER_REWRITE: usize = 8;
/// Fewer deltas are not worth another thread to sort them.
const DELTAS_PER_THREAD: usize = 4_096;

/// Records to add (+1) and remove (-1), in any order.
pub type Deltas = Vec<(Key, i32)>;

/// A sorted set of records with `K` bytes of key and `V` bytes of value.
#[derive(Clone, Copy)]
pub struct Set<const K: usize, const V: usize> {
    main: Blocks<K, V>,
    stage: Option<Table>,
}

/// The index of names: (bucket of a name, note that has the name).
pub const NAMES: Set<12, 0> = Set::new(Table::Names, Some(Table::StagedNames));
/// The index of link targets: (bucket of a name, note, ordinal of its link that tries the name).
pub const MENTIONS: Set<16, 0> = Set::new(Table::Mentions, Some(Table::StagedMentions));
/// The links that resolve to no note: (note, ordinal of its link).
pub const UNRESOLVED: Set<8, 0> = Set::new(Table::Unresolved, None);
/// The inverted index for queries: (term, note).
pub const POSTINGS: Set<12, 0> = Set::new(Table::Postings, Some(Table::StagedPostings));
/// The index of observations by subject. See `notes::claim_index`.
pub const CLAIMS: Set<16, 0> = Set::new(Table::Claims, Some(Table::StagedClaims));

/// The key made of a hash, an id and an ordinal.
pub fn hashed(hash: u64, id: Id, ordinal: u32) -> Key {
    Key::from(hash) << 64 | Key::from(id) << 32 | Key::from(ordinal)
}

/// The key made of four 32-bit words, the most significant first.
pub fn from_words(words: [u32; 4]) -> Key {
    words.iter().fold(0, |key, &w| key << 32 | Key::from(w))
}

/// A key's four 32-bit words, the most significant first.
pub fn words(key: Key) -> [u32; 4] {
    [96, 64, 32, 0].map(|shift| (key >> shift) as u32)
}

impl<const K: usize, const V: usize> Set<K, V> {
    /// A set in the table `main`, with an optional staging table.
    pub const fn new(main: Table, stage: Option<Table>) -> Self {
        Self {
            main: Blocks(main),
            stage,
        }
    }

    /// The set's main table.
    pub fn table(self) -> Table {
        self.main.0
    }

    /// The second table, if anything is in it.
    fn staged(self, tables: &dyn Tables) -> Result<Option<Blocks<K, V>>> {
        let first = self.stage.map(|stage| tables.seek_block(stage, &[0; K]));
        Ok(first.transpose()?.flatten().and(self.stage).map(Blocks))
    }

    /// A cursor over the set, which must seek before it reads.
    pub fn reader(self, tables: &dyn Tables) -> Reader<'_, K, V> {
        Reader {
            unopened: Some((self, tables)),
            main: self.main.cursor(tables),
            staged: None,
        }
    }

    /// Sums the deltas of each key, and lets `merge` turn the key's old value and that sum into
    /// its new value. `deltas` is left sorted and summed, without the sums of zero. Returns the
    /// records that were removed.
    pub fn update(
        self,
        tables: &mut dyn Tables,
        deltas: &mut Deltas,
        merge: impl Fn(Option<&[u8; V]>, &i32) -> Option<[u8; V]> + Sync,
    ) -> Result<Vec<(Key, [u8; V])>> {
        match deltas.len() >= 2 * DELTAS_PER_THREAD && cores::are_spare() {
            false => deltas.sort_unstable_by_key(|delta| delta.0),
            true => deltas.par_sort_unstable_by_key(|delta| delta.0),
        }
        deltas.dedup_by(|next, kept| {
            kept.1 += if kept.0 == next.0 { next.1 } else { 0 };
            kept.0 == next.0
        });
        deltas.retain(|delta| delta.1 != 0);
        if deltas.is_empty() {
            return Ok(Vec::new());
        }
        // A set without values is only ever given keys that it lacks.
        let is_new = |delta: i32| V == 0 && delta > 0;

        let (mut for_stage, mut unstaged) = (Deltas::new(), Deltas::new());
        let mut for_main = &deltas[..];
        if let Some(staged) = self.staged(tables)? {
            let mut cursor = staged.cursor(tables);
            for &(key, delta) in for_main {
                let is_staged = !is_new(delta) && {
                    cursor.seek(key)?;
                    cursor.peek(key)?.is_some()
                };
                [&mut unstaged, &mut for_stage][usize::from(is_staged)].push((key, delta));
            }
            for_main = &unstaged;
        }

        let staging = self.stage.is_some()
            && deltas.len() >= STAGE_FROM_RECORDS
            && tables.count(self.table())? >= STAGE_FROM_BLOCKS;
        let already_staged = for_stage.len();
        let divert = |block: &[u8], share: &[(Key, i32)]| {
            let absent = |&(key, delta): &_| is_new(delta) || !Blocks::<K, V>::holds(block, key);
            let few = staging && share.len() < RECORDS_PER_REWRITE && share.iter().all(absent);
            for_stage.extend(if few { share } else { &[] });
            few
        };
        let mut removed = self.main.update(tables, for_main, divert, &merge)?;

        if let Some(stage) = self.stage.map(Blocks) {
            for_stage.sort_by_key(|delta| delta.0);
            removed.extend(stage.update(tables, &for_stage, |_, _| false, &merge)?);
            self.drain(tables, stage, for_stage.len() - already_staged)?;
        }
        Ok(removed)
    }

    /// Moves staged blocks into the main table, in rotation, until the staging table is down to its
    /// best size.
    ///
    /// A large staging table is costly to rewrite in each batch. A small one moves few records for
    /// each main block that it rewrites. The best size makes the sum of both costs least for a
    /// batch of `added` records.
    fn drain(self, tables: &mut dyn Tables, stage: Blocks<K, V>, added: usize) -> Result<()> {
        if added == 0 {
            return Ok(());
        }
        let added_blocks = (2 * added).div_ceil(Blocks::<K, V>::CAPACITY);
        let best_size = (tables.count(self.table())? * added_blocks / 2).isqrt();
        let excess = tables.count(stage.0)?.saturating_sub(best_size);
        let name = self.table().name().as_bytes();
        let mut from = tables
            .get(Table::Drains, name)?
            .map_or(0, Blocks::<K, V>::key);
        let mut records = Vec::<(Key, [u8; V])>::new();
        // A small batch does not pay for all that a large one left.
        for _ in 0..excess.min(2 * added_blocks) {
            let (fence, block) = match stage.find(tables, from)? {
                (_, []) => stage.find(tables, 0)?,
                found => found,
            };
            records.extend(block.chunks_exact(K + V).map(|record| {
                let value = record[K..].try_into().unwrap_or([0; V]);
                (Blocks::<K, V>::key(record), value)
            }));
            stage.store(tables, fence, &[])?;
            from = fence;
        }
        if !records.is_empty() {
            tables.put(Table::Drains, name, &from.to_be_bytes())?;
        }
        records.sort_by_key(|record| record.0);
        let keep = |_: Option<&_>, value: &[u8; V]| Some(*value);
        self.main
            .update(tables, &records, |_, _| false, keep)
            .map(drop)
    }
}

impl<const K: usize> Set<K, 0> {
    /// Adds the keys whose deltas sum above zero, and removes those below.
    pub fn toggle(self, tables: &mut dyn Tables, deltas: &mut Deltas) -> Result<()> {
        self.update(tables, deltas, |_, &delta| (delta > 0).then_some([]))
            .map(drop)
    }
}

/// A cursor over a set, which merges its main and staging tables.
pub struct Reader<'t, const K: usize, const V: usize> {
    /// Until the first seek, which looks whether anything is staged.
    unopened: Option<(Set<K, V>, &'t dyn Tables)>,
    main: Cursor<'t, K, V>,
    staged: Option<Cursor<'t, K, V>>,
}

impl<'t, const K: usize, const V: usize> Reader<'t, K, V> {
    /// Moves to the first record whose key is at least `key`.
    pub fn seek(&mut self, key: Key) -> Result<()> {
        if let Some((set, tables)) = self.unopened.take() {
            self.staged = set.staged(tables)?.map(|staged| staged.cursor(tables));
        }
        if let Some(staged) = &mut self.staged {
            staged.seek(key)?;
        }
        self.main.seek(key)
    }

    /// Prefetches what a later seek of `key` will read.
    pub fn read_ahead(&mut self, key: Key) -> Result<()> {
        self.main.read_ahead(key)
    }

    /// The next record, unless its key is above `last`.
    #[inline(always)]
    pub fn next_until(&mut self, last: Key) -> Result<Option<(Key, &'t [u8])>> {
        if let Some(staged) = &mut self.staged
            && let Some(key) = staged.peek(last)?
            && self.main.peek(key)?.is_none()
        {
            return staged.next_until(last);
        }
        self.main.next_until(last)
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
    use crate::storage::blocks::BLOCK_BYTES;
    use crate::storage::in_memory::InMemory;
    use std::collections::BTreeSet;

    #[test]
    fn a_set_agrees_with_a_sorted_model_through_splits_staging_and_emptied_blocks() {
        let mut state = 7_u64;
        let mut random = move |below: u64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            (state >> 33) % below
        };
        let mut tables = InMemory::default();
        let mut model = BTreeSet::new();
        let (mut most_staged, mut drained) = (0, false);
        for round in 0..120 {
            let mut deltas = Deltas::new();
            if round % 29 == 28 {
                let hash = random(8);
                let gone = model.range(hashed(hash, 0, 0)..hashed(hash + 3, 0, 0));
                deltas.extend(gone.map(|&key| (key, -1)));
            } else {
                let keys: BTreeSet<_> = (0..if round % 29 == 0 { 90_000 } else { random(900) })
                    .map(|_| hashed(random(8), random(200_000) as u32, 0))
                    .collect();
                let flip = |key| (key, if model.contains(&key) { -1 } else { 1 });
                deltas.extend(keys.into_iter().map(flip));
            }
            for &(key, _) in &deltas {
                let _ = model.remove(&key) || model.insert(key);
            }
            POSTINGS.toggle(&mut tables, &mut deltas).unwrap();
            most_staged = most_staged.max(tables.count(Table::StagedPostings).unwrap());
            drained |= tables.count(Table::Drains).unwrap() > 0;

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
        let main_blocks = tables.count(Table::Postings).unwrap();
        assert!(drained && (2..main_blocks / 10).contains(&most_staged));
    }
}
