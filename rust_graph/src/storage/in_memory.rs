//! An in-memory implementation of `Tables`, for tests.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::storage::tables::{Table, Tables};

/// One sorted map for each table. It has no budget.
#[derive(Clone, Default)]
pub struct InMemory(pub [BTreeMap<Vec<u8>, Vec<u8>>; Table::NAMES.len()]);

impl Tables for InMemory {
    fn get(&self, table: Table, key: &[u8]) -> Result<Option<&[u8]>> {
        Ok(self.0[table as usize].get(key).map(Vec::as_slice))
    }

    fn seek(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
        let found = self.0[table as usize].range(key.to_vec()..).next();
        Ok(found.map(|(key, value)| (key.as_slice(), value.as_slice())))
    }

    fn count(&self, table: Table) -> Result<usize> {
        Ok(self.0[table as usize].len())
    }

    fn put(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()> {
        self.0[table as usize].insert(key.into(), value.into());
        Ok(())
    }

    fn append(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()> {
        self.put(table, key, value)
    }

    fn delete(&mut self, table: Table, key: &[u8]) -> Result<()> {
        self.0[table as usize].remove(key);
        Ok(())
    }

    fn spend(&self, _reads: usize) -> Result<()> {
        Ok(())
    }
}
