//! The sieve: a fast pre-check that spares schema validation the notes that are plainly valid.
//!
//! The service makes the findings. The sieve only picks the notes for it to check, so it may pick a
//! valid note and must never skip an invalid one.

use std::sync::Arc;

use memchr::memmem;
use notelith_parser::{Data, Value, snake};
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::error::Result;
use crate::graph::resolve::{Resolution, Resolver};
use crate::ids::Id;
use crate::notes::rules::{Reading, Rules};
use crate::read::query::Selection;
use crate::storage::footprints::Link;
use crate::storage::records::{Head, Label};
use crate::storage::tables::Tables;

/// A schema's constraint on the observations in one category, the relations of one verb, or one
/// frontmatter key.
pub struct Demand {
    pub name: String,
    pub required: bool,
    pub many: bool,
    /// The values that pass. For a verb, the types of its targets, in snake case.
    pub among: Option<Arc<FxHashSet<String>>>,
    pub pattern: Option<Regex>,
}

/// The constraints that a note of one type must meet to skip full validation.
pub struct Sieve {
    pub observations: Vec<Demand>,
    pub relations: Vec<Demand>,
    pub frontmatter: Vec<Demand>,
    /// A note with this frontmatter key, or this ASCII text, is always held back.
    pub key: String,
    pub mark: String,
}

/// The sieve of each type. `None` means that each note needs full validation.
#[derive(Default)]
pub struct Sieves<'s> {
    /// In snake case.
    pub by_type: FxHashMap<String, Option<&'s Sieve>>,
    pub for_others: Option<&'s Sieve>,
}

impl Sieves<'_> {
    /// What the note's own text decides.
    pub(crate) fn verdict(&self, reading: &Reading) -> Verdict {
        let own = self.by_type.get(&snake(&reading.note_type));
        let sieve = own.copied().unwrap_or(self.for_others);
        sieve
            .filter(|_| reading.note.listed_types.is_empty())?
            .pass(reading)
    }
}

/// If a note's own text passes, the links on which the rest depends.
pub(crate) type Verdict = Option<Vec<Target>>;

/// Whether the note with this label and verdict is plainly valid.
pub(crate) fn is_valid(resolver: &mut Resolver, label: &Label, verdict: &Verdict) -> Result<bool> {
    for target in verdict.iter().flatten() {
        let link = Link {
            target: &target.name,
            whole_target: &target.whole_name,
            markdown: target.markdown,
            ..Link::default()
        };
        if let Resolution::Bound(slot) = resolver.target(label, &link)?
            && !target
                .types
                .contains(&snake(resolver.note(slot).1.label.note_type))
        {
            return Ok(false);
        }
    }
    Ok(verdict.is_some())
}

/// A hash of the paths and bytes of a source's notes of one type. Zero when it has none.
pub fn fingerprint(tables: &dyn Tables, source: &str, note_type: &str) -> Result<u64> {
    let selection = Selection {
        sources: vec![(source.into(), vec![note_type.into()])],
        ..Selection::default()
    };
    let mut hash = 0;
    for id in selection.ids(tables, 0, usize::MAX)? {
        let head = Head::load(tables, id)?;
        hash = xxh3_64_with_seed(head.label.path.as_bytes(), hash);
        hash = xxh3_64_with_seed(head.checksum, hash);
    }
    Ok(hash)
}

/// The notes, all of one source, that need full validation.
pub fn sift(tables: &dyn Tables, rules: &Rules, sieve: &Sieve, ids: &[Id]) -> Result<Vec<Id>> {
    let demands = sieve.observations.len() + sieve.relations.len() + sieve.frontmatter.len();
    let words = [&sieve.key, &sieve.mark].map(memmem::Finder::new);
    let mut notes = Vec::new();
    for &id in ids {
        let head = Head::load(tables, id)?;
        let data = head.text(tables, id)?;
        // NULs are ignored, so they may split a word, as they do all through UTF-16.
        let may_be_marked = || words.iter().any(|w| w.find(data).is_some()) || data.contains(&0);
        if demands > 0 || may_be_marked() {
            notes.push((id, head, data));
        }
    }
    let read = |(_, head, data): &(Id, Head, &[u8])| {
        let reading = rules.read(head.label.path, data, head.stamp.written)?;
        Ok(sieve.pass(&reading))
    };
    let passes: Result<Vec<_>> = notes.par_iter().with_min_len(16).map(read).collect();

    let mut resolver = Resolver::new(tables);
    let mut held = Vec::new();
    for ((id, head, _), pass) in notes.iter().zip(passes?) {
        if !is_valid(&mut resolver, &head.label, &pass)? {
            held.push(*id);
        }
    }
    Ok(held)
}

/// A link that must bind to nothing, or to a note of one of `types`.
pub(crate) struct Target {
    name: String,
    whole_name: String,
    markdown: bool,
    types: Arc<FxHashSet<String>>,
}

impl Sieve {
    fn pass(&self, reading: &Reading) -> Verdict {
        let note = &reading.note;
        if note.frontmatter.iter().any(|entry| entry.key == self.key)
            || reading.text.as_str().contains(&self.mark)
        {
            return None;
        }
        for demand in &self.observations {
            let found = note.observations.iter().filter(|observation| {
                observation.category.as_ref() == Some(&demand.name)
                    && observation.subject.as_ref().is_none_or(String::is_empty)
            });
            demand.takes(found.map(|each| Some(each.value.as_str())))?;
        }
        for demand in &self.frontmatter {
            let entry = note.frontmatter.iter().find(|e| e.key == demand.name);
            let values = match entry.map(|entry| &entry.value) {
                None
                | Some(Value {
                    data: Data::Null, ..
                }) => &[][..],
                Some(Value {
                    data: Data::List(items),
                    ..
                }) => items,
                Some(value) => std::slice::from_ref(value),
            };
            demand.takes(values.iter().map(|value| match &value.data {
                Data::Text(text) => Some(text.as_str()),
                _ => None,
            }))?;
        }
        let mut targets = Vec::new();
        for demand in &self.relations {
            let mut count = 0;
            for (link, role) in note.relations.iter().zip(&reading.roles) {
                let is_named = role.verb.or(link.verb.as_deref()) == Some(&demand.name);
                if !is_named && !role.inferences.contains(&demand.name.as_str()) {
                    continue;
                }
                let is_plain =
                    role.inferences.is_empty() && !role.inbound && link.subject.is_none();
                let needs_more = link.defined_path.is_some() || reading.is_by_name(link);
                (is_plain && !needs_more && !link.target.is_empty()).then_some(())?;
                count += 1;
                targets.extend(demand.among.clone().map(|types| Target {
                    name: link.target.clone(),
                    whole_name: link.whole_target.clone().unwrap_or_default(),
                    markdown: link.form.is_path(),
                    types,
                }));
            }
            demand.counts(count)?;
        }
        Some(targets)
    }
}

impl Demand {
    /// `None` among the values is one that is not text.
    fn takes<'v>(&self, values: impl Iterator<Item = Option<&'v str>>) -> Option<()> {
        let mut count = 0;
        for value in values {
            let value = value?;
            let is_listed = self.among.as_ref().is_none_or(|all| all.contains(value));
            (is_listed && self.pattern.as_ref().is_none_or(|p| p.is_match(value))).then_some(())?;
            count += 1;
        }
        self.counts(count)
    }

    fn counts(&self, count: usize) -> Option<()> {
        ((count > 0 || !self.required) && (count < 2 || self.many)).then_some(())
    }
}
