//! What an import has to say of its files.

use std::collections::BTreeMap;

/// Further failures are only counted.
const MOST_FAILURES: usize = 10_000;

/// A file, by its place among the inputs, and a line of it.
pub type Place = (u32, u32);

/// What did not go in as it was given.
#[derive(Default)]
pub struct Report {
    /// The input's place, the line and the cause.
    pub failures: Vec<(u32, u32, String)>,
    pub failure_count: u64,
    /// Each with how often it applies, or with zero if that says nothing.
    pub notices: BTreeMap<String, u64>,
    pub edge_count: u64,
}

impl Report {
    /// Records why a row was not imported.
    pub(crate) fn fail(&mut self, (file, line): Place, why: String) {
        self.failure_count += 1;
        self.failures
            .extend((self.failures.len() < MOST_FAILURES).then_some((file, line, why)));
    }

    /// Counts more of something that the user should know of.
    pub(crate) fn notice(&mut self, what: &str, count: u64) {
        match self.notices.get_mut(what) {
            Some(sum) => *sum += count,
            None => _ = self.notices.insert(what.into(), count),
        }
    }

    /// A function that records that a column is stored under another name.
    pub(crate) fn renamer(&mut self) -> impl FnMut(&str, &str) {
        let mut last = String::new();
        move |old, new| {
            if last != new && self.notices.len() < MOST_FAILURES {
                last = new.into();
                self.notices
                    .entry(format!("`{old}` is stored as `{new}`"))
                    .or_default();
            }
        }
    }
}
