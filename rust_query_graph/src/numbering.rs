//! The numbers that stand for the names of keys and verbs.

use rustc_hash::FxHashMap;

/// Names, numbered in the order in which they were met.
#[derive(Clone, Default)]
pub struct Numbering {
    pub names: Vec<String>,
    numbers: FxHashMap<String, u32>,
}

impl Numbering {
    pub fn get(&self, name: &str) -> Option<u32> {
        self.numbers.get(name).copied()
    }

    pub fn number(&mut self, name: &str) -> u32 {
        self.get(name).unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.names.len() as u32);
            self.names.push(name.into());
            self.names.len() as u32 - 1
        })
    }
}

impl<S: AsRef<str>> FromIterator<S> for Numbering {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        let mut numbering = Self::default();
        names
            .into_iter()
            .for_each(|name| _ = numbering.number(name.as_ref()));
        numbering
    }
}
