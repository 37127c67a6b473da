//! Finds the notes that pass a filter, by leapfrogging through sorted postings.

use std::ops::Range;
use std::sync::Arc;

use notelith_parser::{Millis, snake, strip_note_extension};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::ids::Id;
use crate::notes::messages::lane;
use crate::notes::names::fold;
use crate::notes::parsed_note::millis;
use crate::notes::terms::Terms;
use crate::proto::NoteFilter;
use crate::storage::footprints::Footprint;
use crate::storage::records::{Head, Label};
use crate::storage::sets::{POSTINGS, Reader, hashed, words};
use crate::storage::tables::{Tables, hides};

/// The ids under one term, asked for in rising order.
pub(crate) struct Postings<'t> {
    reader: Reader<'t, 12, 0>,
    term: u64,
    /// The last answer. Zero is before the first id, and `None` is past the last.
    current: Option<Id>,
}

impl<'t> Postings<'t> {
    /// A cursor before the first note that has `term`.
    pub fn new(tables: &'t dyn Tables, term: u64) -> Self {
        Self {
            reader: POSTINGS.reader(tables),
            term,
            current: Some(0),
        }
    }

    /// The first id under the term that is at least `id`.
    pub fn at_least(&mut self, id: Id) -> Result<Option<Id>> {
        if let Some(current) = self.current
            && current < id.max(1)
        {
            if current == 0 || current + 1 < id {
                self.reader.seek(hashed(self.term, id, 0))?;
            }
            let next = self.reader.next_until(hashed(self.term, !0, 0))?;
            self.current = next.map(|(key, _)| words(key)[2]);
        }
        Ok(self.current)
    }
}

enum Matcher<'t> {
    Term(Postings<'t>),
    /// The notes of some postings that have a term, in the form that the caller may see them.
    Checked(Postings<'t>, u64, &'t dyn Tables),
    /// Sorted ids.
    Listed(&'t [Id]),
    Any(Vec<Self>),
    All(Vec<Self>),
}

impl Matcher<'_> {
    fn at_least(&mut self, mut id: Id) -> Result<Option<Id>> {
        match self {
            Self::Term(postings) => postings.at_least(id),
            Self::Checked(postings, term, tables) => {
                while let Some(found) = postings.at_least(id)? {
                    if Footprint::has_term(*tables, found, *term)? {
                        return Ok(Some(found));
                    }
                    id = found + 1;
                }
                Ok(None)
            }
            Self::Listed(ids) => Ok(ids.get(ids.partition_point(|&i| i < id)).copied()),
            Self::Any(parts) => {
                let mut lowest = None;
                for part in parts {
                    lowest = lowest.into_iter().chain(part.at_least(id)?).min();
                }
                Ok(lowest)
            }
            Self::All(parts) => {
                let (mut agreed, mut turn) = (0, 0);
                while agreed < parts.len() {
                    let Some(found) = parts[turn].at_least(id)? else {
                        return Ok(None);
                    };
                    agreed = if found == id { agreed + 1 } else { 1 };
                    (id, turn) = (found, (turn + 1) % parts.len());
                }
                Ok(Some(id))
            }
        }
    }
}

/// A query: a filter, and the sources to search. Its types already include their subtypes.
#[derive(Default)]
pub struct Selection {
    /// Each source to search, with the types to find there. No types means any.
    pub sources: Vec<(String, Vec<String>)>,
    /// Its own `types` and `fields` are not read.
    pub filter: NoteFilter,
    /// The sorted ids of the notes that pass the filter's `fields`, if it has any.
    pub passing: Option<Arc<[Id]>>,
    /// Only among these sorted ids.
    pub within: Option<Vec<Id>>,
}

impl Selection {
    fn matcher<'t>(&'t self, tables: &'t dyn Tables) -> Result<Matcher<'t>> {
        let (filter, projected) = (&self.filter, projected_terms(tables, self)?);
        let posted = |term| match projected.iter().find(|p| p.0 == term) {
            Some(&(_, entities)) => {
                let checked = |under| Matcher::Checked(Postings::new(tables, under), term, tables);
                Matcher::Any(vec![checked(term), checked(entities)])
            }
            None => Matcher::Term(Postings::new(tables, term)),
        };
        let in_source = |(source, types): &(String, Vec<String>)| {
            let terms = Terms::of(source);
            let mut wanted: Vec<u64> = filter.tags.iter().map(|t| terms.tag(t)).collect();
            wanted.extend(filter.categories.iter().map(|c| terms.category(c)));
            match filter.folder.trim_matches('/') {
                "" | "." if types.is_empty() => wanted.push(terms.any_note()),
                "" | "." => {}
                folder => wanted.push(terms.folder(folder.trim_start_matches("./"))),
            }
            let mut parts: Vec<_> = wanted.into_iter().map(posted).collect();
            if !types.is_empty() {
                let types = types.iter().map(|name| posted(terms.note_type(name)));
                parts.push(Matcher::Any(types.collect()));
            }
            parts.extend(self.passing.as_deref().map(Matcher::Listed));
            parts.extend(self.within.as_deref().map(Matcher::Listed));
            Matcher::All(parts)
        };
        Ok(Matcher::Any(self.sources.iter().map(in_source).collect()))
    }

    /// Calls `visit` with each match from the id `start` on, until it returns false.
    pub(crate) fn each(
        &self,
        tables: &dyn Tables,
        mut start: Id,
        mut visit: impl FnMut(Id) -> Result<bool>,
    ) -> Result<()> {
        let mut matcher = self.matcher(tables)?;
        let residue = Residue::new(&self.filter);
        while let Some(id) = matcher.at_least(start)? {
            let passes = match &residue {
                Some(residue) => residue.passes(&Head::load(tables, id)?),
                None => true,
            };
            if passes && !hides(tables, id, None)? && !visit(id)? {
                break;
            }
            start = id + 1;
        }
        Ok(())
    }

    /// The first `limit` matches from the id `start` on.
    pub fn ids(&self, tables: &dyn Tables, start: Id, limit: usize) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        self.each(tables, start, |id| {
            ids.push(id);
            Ok(ids.len() < limit)
        })?;
        tables.spend(ids.len() / 32)?;
        Ok(ids)
    }
}

/// The notes of a source whose frontmatter has this `memory_id`, with those that the caller may
/// not see.
pub fn with_memory_id(tables: &dyn Tables, source: &str, id: &str) -> Result<Vec<Id>> {
    let mut postings = Postings::new(tables, Terms::of(source).memory_id(id));
    let mut found = Vec::new();
    while let Some(next) = postings.at_least(found.last().map_or(0, |last| last + 1))? {
        found.push(next);
    }
    Ok(found)
}

/// The parts of a filter that have no postings, and are checked on each note's head.
struct Residue<'f> {
    created: Range<Millis>,
    updated: Range<Millis>,
    lane: &'f str,
    /// The folded text between the stars.
    pattern: Option<Vec<String>>,
}

impl<'f> Residue<'f> {
    fn new(filter: &'f NoteFilter) -> Option<Self> {
        let period = |from: &Option<_>, until: &Option<_>| {
            from.as_ref().map_or(Millis::MIN, millis)..until.as_ref().map_or(Millis::MAX, millis)
        };
        let pattern = fold(&filter.pattern);
        let residue = Self {
            created: period(&filter.created_after, &filter.created_before),
            updated: period(&filter.updated_after, &filter.updated_before),
            lane: &filter.lane,
            pattern: (!pattern.is_empty()).then(|| pattern.split('*').map(Into::into).collect()),
        };
        let always = Millis::MIN..Millis::MAX;
        let any_time = residue.created == always && residue.updated == always;
        (!any_time || !residue.lane.is_empty() || residue.pattern.is_some()).then_some(residue)
    }

    fn passes(&self, head: &Head) -> bool {
        let path = head.label.path;
        let names = [path, strip_note_extension(path), head.permalink];
        self.created.contains(&head.create_time())
            && self.updated.contains(&head.update_time())
            && (self.lane.is_empty() || self.lane == lane(head))
            && (self.pattern.as_ref()).is_none_or(|p| names.iter().any(|n| matches(p, &fold(n))))
    }
}

fn matches(pieces: &[String], name: &str) -> bool {
    let [first, middle @ .., last] = pieces else {
        return pieces[0] == name;
    };
    let mut rest = name.strip_prefix(first.as_str());
    for piece in middle {
        rest = rest.and_then(|rest| Some(rest.split_once(piece.as_str())?.1));
    }
    rest.is_some_and(|rest| rest.ends_with(last.as_str()))
}

/// Groups the notes of `ids`, which must exist, by their types as written.
pub fn types_of<'t>(tables: &'t dyn Tables, ids: &[Id]) -> Result<FxHashMap<&'t str, Vec<Id>>> {
    let mut types = FxHashMap::<_, Vec<_>>::default();
    for &id in ids {
        let note_type = Label::load(tables, id)?.note_type;
        types.entry(note_type).or_default().push(id);
    }
    Ok(types)
}

/// The types that each of these notes lists, for those that list any.
pub fn listed_types<'t>(tables: &'t dyn Tables, ids: &[Id]) -> Result<Vec<(Id, Vec<&'t str>)>> {
    let mut found = Vec::new();
    for &id in ids {
        let types: Vec<_> = Head::load(tables, id)?.listed_types.iter().collect();
        found.extend((!types.is_empty()).then_some((id, types)));
    }
    Ok(found)
}

/// The terms of a selection in which an entity's projection may differ from its postings, each
/// with the term of the folder that holds such entities.
fn projected_terms(tables: &dyn Tables, asked: &Selection) -> Result<Vec<(u64, u64)>> {
    let mut found = Vec::new();
    let Some(visibility) = tables.visibility().filter(|s| !s.lanes().is_empty()) else {
        return Ok(found);
    };
    for (source, types) in asked.sources.iter().filter(|own| !own.1.is_empty()) {
        let (terms, kinds) = (Terms::of(source), visibility.entity_kinds(source)?);
        let Some(kinds) = kinds else { continue };
        let is_kind = |name: &&String| {
            let mut known = kinds.ranked.iter().chain([&kinds.unknown]);
            let name = snake(name);
            known.any(|own| *own == name)
        };
        let by_type = types.iter().filter(is_kind).map(|t| terms.note_type(t));
        let folder = terms.folder(&kinds.folder);
        found.extend(by_type.map(|term| (term, folder)));
    }
    Ok(found)
}
