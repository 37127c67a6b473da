//! Where records are in LMDB's map, for one committed state of a store.
//!
//! Each read through py-lmdb costs several Python calls. But LMDB never changes a page of the latest
//! state, so an address that one read transaction found holds for all with the same id, until the
//! map is replaced. Only addresses are kept: every read still decodes the store's own bytes.

use std::collections::BTreeMap;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard};

use notelith_graph::Table;
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

/// Past this many records, which take about 32 MiB, no more are remembered.
const MOST_RECORDS: usize = 800_000;

/// How many times the map has been replaced, and a transaction's id.
pub type Stamp = (u64, u64);

/// Bytes in the map.
#[derive(Clone, Copy)]
pub struct Address(pub NonNull<[u8]>);

// SAFETY: the bytes are only read, and only by a transaction for which the address holds.
unsafe impl Send for Address {}

/// A block with its key, or `None` for the end of a table.
pub type Block = Option<(Address, Address)>;

/// The addresses that are known.
#[derive(Default)]
pub struct Addresses {
    stamp: Stamp,
    records: FxHashMap<u128, Address>,
    /// For each table, by a block's key: the lowest key that is known to lead to it, and the block.
    blocks: [BTreeMap<u128, (u128, Block)>; Table::NAMES.len()],
}

/// A key of up to 16 bytes, as a number that sorts as it does among keys of its length.
fn number(key: &[u8]) -> u128 {
    let mut bytes = [0; 16];
    bytes[..key.len()].copy_from_slice(key);
    u128::from_be_bytes(bytes)
}

fn record_key(table: Table, key: &[u8]) -> Option<u128> {
    (key.len() <= 14)
        .then(|| number(key).swap_bytes() << 16 | (table as u128) << 8 | key.len() as u128)
}

impl Addresses {
    /// Where a key's value is, if that is known.
    pub fn record(&self, table: Table, key: &[u8]) -> Option<Address> {
        self.records.get(&record_key(table, key)?).copied()
    }

    /// Remembers where a key's value is.
    pub fn add_record(&mut self, table: Table, key: &[u8], value: &[u8]) {
        if let Some(key) = record_key(table, key).filter(|_| self.records.len() < MOST_RECORDS) {
            self.records.insert(key, Address(value.into()));
        }
    }

    /// What seeking a key finds, if that is known.
    pub fn block(&self, table: Table, key: &[u8]) -> Option<Block> {
        let key = number(key);
        let (_, &(floor, block)) = self.blocks[table as usize].range(key..).next()?;
        (floor <= key).then_some(block)
    }

    /// Remembers what seeking a key found. A malformed block is left for its reader to report.
    pub fn add_block(&mut self, table: Table, key: &[u8], found: Option<(&[u8], &[u8])>) {
        let (fence, floor) = match found {
            None => (u128::MAX, key),
            Some((fence, block)) if fence.len() == key.len() && block.len() >= key.len() => {
                (number(fence), key.min(&block[..key.len()]))
            }
            Some(_) => return,
        };
        let block = found.map(|(fence, block)| (Address(fence.into()), Address(block.into())));
        self.blocks[table as usize].insert(fence, (number(floor), block));
    }
}

/// The addresses in one open environment.
#[pyclass(frozen, module = "notelith._native")]
#[derive(Default)]
pub struct PageDirectory(Mutex<Addresses>);

#[pymethods]
impl PageDirectory {
    #[new]
    fn new() -> Self {
        Self::default()
    }
}

impl PageDirectory {
    /// The addresses that hold for a read transaction. `None` if another call is using them, or
    /// they are of a later state.
    pub fn lend(&self, stamp: Stamp) -> Option<MutexGuard<'_, Addresses>> {
        let mut addresses = self.0.try_lock().ok()?;
        if addresses.stamp < stamp {
            *addresses = Addresses {
                stamp,
                ..Addresses::default()
            };
        }
        (addresses.stamp == stamp).then_some(addresses)
    }
}
