//! The documents that one search may see: those of its sources, and of its caller's lanes.

use notelith_graph::{Id, Marks, Result, Tables, hides};
use rustc_hash::FxHashSet;

use crate::documents::{Column, Field, LENGTHS, SHARED_NAME, name_hash};
use crate::index::WordIndex;
use crate::occurrences::occurrences;
use crate::postings::Doc;
use crate::query::Pattern;
use crate::segment::{LiveSegment, Totals};

/// Postings that cost about as much as one read of the store.
pub const POSTINGS_PER_READ: usize = 128;

/// What the searched sources hold of a segment.
pub struct Part<'a> {
    pub live: &'a LiveSegment,
    /// For each group, whether it is searched.
    wanted: Vec<bool>,
    /// Likewise, whether its documents are the names of shared entities.
    shared: Vec<bool>,
    /// For a caller with only some lanes, the shared entities that it sees.
    entities: Marks,
    /// Every document is searched.
    pub is_whole: bool,
    /// The key of its first observation. A note's key is its id.
    pub first_key: usize,
}

/// The notes that have a pattern in a field, in order.
pub fn notes_with(
    tables: &dyn Tables,
    parts: &[Part],
    field: Field,
    pattern: &Pattern,
) -> Result<Vec<Id>> {
    let mut found = Vec::new();
    for part in parts {
        let work = occurrences(&part.live.segment, field, pattern, |docs, _| {
            let seen = docs.iter().filter(|&&doc| part.searches(field, doc));
            found.extend(seen.map(|&doc| part.column(field).ids[doc as usize]));
        });
        tables.spend(work / POSTINGS_PER_READ)?;
    }
    found.sort_unstable();
    found.dedup();
    Ok(found)
}

impl WordIndex {
    /// The segments that hold any of `sources`, and the totals of what the caller sees in them.
    pub(crate) fn parts(
        &self,
        tables: &dyn Tables,
        sources: &[String],
    ) -> Result<(Vec<Part<'_>>, Totals)> {
        let hashes = |names: &[String]| FxHashSet::from_iter(names.iter().map(|n| name_hash(n)));
        let lanes = tables.visibility().map(|visible| hashes(visible.lanes()));
        let (sources, lanes) = (hashes(sources), lanes.unwrap_or_default());
        let (mut parts, mut totals, mut first_key) = (Vec::new(), Totals::default(), 0);
        for live in &self.segments {
            let (mut wanted, mut shared) = (Vec::new(), Vec::new());
            for (&(source, lane), own) in live.segment.documents.groups.iter().zip(&live.totals) {
                let lane = sources.contains(&source).then_some(lane);
                let whole = lane.is_some_and(|lane| match lanes.is_empty() {
                    true => lane != SHARED_NAME,
                    false => lanes.contains(&lane),
                });
                for (sum, own) in totals.iter_mut().zip(own).filter(|_| whole) {
                    *sum = (sum.0 + own.0, sum.1 + own.1);
                }
                wanted.push(whole);
                shared.push(!lanes.is_empty() && lane == Some(SHARED_NAME));
            }
            if wanted.contains(&true) || shared.contains(&true) {
                let mut part = Part {
                    is_whole: live.dropped.is_empty() && !wanted.contains(&false),
                    live,
                    wanted,
                    shared,
                    entities: Marks::default(),
                    first_key,
                };
                if part.shared.contains(&true) {
                    part.add_entities(tables, &mut totals)?;
                }
                first_key = part.keys(Field::Observation);
                parts.push(part);
            }
        }
        Ok((parts, totals))
    }
}

impl Part<'_> {
    pub fn column(&self, field: Field) -> &Column {
        &self.live.segment.documents.columns[field as usize]
    }

    /// One more than the highest key of its documents in a field.
    pub fn keys(&self, field: Field) -> usize {
        let ids = &self.column(field).ids;
        match field {
            Field::Observation => self.first_key + ids.len(),
            _ => ids.last().map_or(0, |&id| id as usize + 1),
        }
    }

    /// Finds the shared entities that the caller sees, and adds their names to `totals`.
    fn add_entities(&mut self, tables: &dyn Tables, totals: &mut Totals) -> Result<()> {
        for field in [Field::Title, Field::Text] {
            let column = &self.live.segment.documents.columns[field as usize];
            for (doc, (&id, &group)) in (0..).zip(column.ids.iter().zip(&column.groups)) {
                if !(self.shared[group as usize] && self.live.is_live(field, doc)) {
                    continue;
                }
                if field == Field::Title && !hides(tables, id, None)? {
                    self.entities.add(id);
                }
                if self.entities.has(id) {
                    let (count, terms) = &mut totals[field as usize];
                    *count += 1;
                    *terms += u64::from(LENGTHS[column.lengths[doc as usize] as usize]);
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn searches(&self, field: Field, doc: Doc) -> bool {
        let column = self.column(field);
        let group = column.groups[doc as usize] as usize;
        let is_name = self.shared[group] && self.entities.has(column.ids[doc as usize]);
        (self.wanted[group] | is_name) & self.live.is_live(field, doc)
    }
}
