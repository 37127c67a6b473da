//! Compares what a store has derived with a rebuild of it.

use crate::error::Result;
use crate::graph::edges::{IN, OUT};
use crate::ids::Id;
use crate::storage::blocks::Key;
use crate::storage::sets::{CLAIMS, MENTIONS, NAMES, POSTINGS, Set, UNRESOLVED, words};
use crate::storage::tables::{Table, Tables, each_entry};

const PROBLEMS_PER_TABLE: usize = 5;

/// The first few differences in each table, and the number of edges. The two must number their
/// verbs alike. Where blocks are split, and when an edge was bound, are not differences.
pub fn compare(stored: &dyn Tables, rebuilt: &dyn Tables) -> Result<(Vec<String>, u64)> {
    let mut check = Comparison {
        stored,
        rebuilt,
        problems: Vec::new(),
    };
    check.records(Table::Heads)?;
    check.records(Table::Footprints)?;
    check.records(Table::Verbs)?;
    let edges = check.set(OUT, 0, 4)?;
    check.set(IN, 0, 4)?;
    check.set(NAMES, 2, 0)?;
    check.set(MENTIONS, 2, 0)?;
    check.set(POSTINGS, 2, 0)?;
    check.set(CLAIMS, 3, 0)?;
    check.set(UNRESOLVED, 0, 0)?;
    Ok((check.problems, edges))
}

struct Comparison<'t> {
    stored: &'t dyn Tables,
    rebuilt: &'t dyn Tables,
    problems: Vec<String>,
}

fn problem(table: Table, fault: &str, id: Id) -> String {
    format!("{}: a record of id:{id} is {fault}", table.name())
}

impl Comparison<'_> {
    fn records(&mut self, table: Table) -> Result<()> {
        let mut found = Vec::new();
        for (one, other, absent) in [
            (self.rebuilt, self.stored, "missing"),
            (self.stored, self.rebuilt, "left over"),
        ] {
            each_entry(one, table, &[], |key, value| {
                let id = key.try_into().map_or(0, Id::from_be_bytes);
                match other.get(table, key)? {
                    None => found.push(problem(table, absent, id)),
                    Some(twin) if twin != value && absent == "missing" => {
                        found.push(problem(table, "wrong", id));
                    }
                    Some(_) => {}
                }
                Ok(found.len() < PROBLEMS_PER_TABLE)
            })?;
        }
        self.problems.extend(found);
        Ok(())
    }

    /// Compares keys, whose word `id_at` is a note's id, and the first `compared` bytes of values.
    /// Returns the number of records in the rebuild.
    fn set<const K: usize, const V: usize>(
        &mut self,
        set: Set<K, V>,
        id_at: usize,
        compared: usize,
    ) -> Result<u64> {
        let (mut stored, mut rebuilt) = (set.reader(self.stored), set.reader(self.rebuilt));
        stored.seek(0)?;
        rebuilt.seek(0)?;
        let (mut have, mut want) = (stored.next_until(!0)?, rebuilt.next_until(!0)?);
        let (mut count, mut faults) = (0, 0);
        while have.is_some() || want.is_some() {
            let [have_key, want_key] = [have, want].map(|r| r.map_or(Key::MAX, |r| r.0));
            let fault = match (have, want) {
                _ if have_key < want_key => Some("left over"),
                (Some((_, a)), Some((_, b))) if have_key == want_key => {
                    (a[..compared] != b[..compared]).then_some("wrong")
                }
                _ => Some("missing"),
            };
            if let Some(fault) = fault.filter(|_| faults < PROBLEMS_PER_TABLE) {
                faults += 1;
                let id = words(have_key.min(want_key))[id_at];
                self.problems.push(problem(set.table(), fault, id));
            }
            if have_key <= want_key {
                have = stored.next_until(!0)?;
            }
            if want_key <= have_key {
                count += 1;
                want = rebuilt.next_until(!0)?;
            }
        }
        Ok(count)
    }
}
