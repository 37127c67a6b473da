//! Reports on links: unresolved links, orphan notes, and the notes that link to a name.

use crate::error::Result;
use crate::graph::edges::{Adjacency, Follow};
use crate::graph::resolve::{Resolution, Resolver};
use crate::ids::{Id, id_text};
use crate::notes::messages::node;
use crate::notes::names::bucket;
use crate::notes::terms::Terms;
use crate::proto::{Node, UnresolvedLink};
use crate::read::query::Postings;
use crate::storage::footprints::{Footprint, Link, LinkAt};
use crate::storage::records::Label;
use crate::storage::sets::{MENTIONS, Reader, UNRESOLVED, from_words, words};
use crate::storage::tables::{Tables, hides};

const MAX_CANDIDATES: usize = 10;

/// Reads the unresolved links of one note after another.
pub(crate) struct Unresolved<'t> {
    tables: &'t dyn Tables,
    reader: Reader<'t, 8, 0>,
    resolver: Resolver<'t>,
}

impl<'t> Unresolved<'t> {
    /// A reader of unresolved links, with an empty cache.
    pub fn new(tables: &'t dyn Tables) -> Self {
        Self {
            tables,
            reader: UNRESOLVED.reader(tables),
            resolver: Resolver::new(tables),
        }
    }

    /// The first note from `id` on that may have any.
    fn next_note(&mut self, id: Id) -> Result<Option<Id>> {
        if self.tables.visibility().is_some() {
            return Ok(Some(id));
        }
        self.reader.seek(from_words([id, 0, 0, 0]))?;
        let found = self.reader.next_until(!0)?;
        Ok(found.map(|(key, _)| words(key)[0]))
    }

    /// Calls `visit` with each unresolved link of a note, from the ordinal `first` on, until it
    /// returns false. Returns true if every link was visited.
    pub fn each(
        &mut self,
        (id, first): LinkAt,
        mut visit: impl FnMut(u32, UnresolvedLink) -> bool,
    ) -> Result<bool> {
        if self.tables.visibility().is_some() {
            return self.each_visible((id, first), visit);
        }
        self.reader.seek(from_words([id, first, 0, 0]))?;
        let mut note = None;
        while let Some((key, _)) = self.reader.next_until(from_words([id, !0, 0, 0]))? {
            let (label, footprint) = match &note {
                Some(note) => note,
                None => note.insert(load(self.tables, id)?),
            };
            let ordinal = words(key)[1];
            let link = describe(&mut self.resolver, id, label, footprint.link(id, ordinal)?)?;
            self.tables.spend(1)?;
            if !visit(ordinal, link) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A link to a hidden note must look like any other that finds nothing, and no set lists it.
    fn each_visible(
        &mut self,
        (id, first): LinkAt,
        mut visit: impl FnMut(u32, UnresolvedLink) -> bool,
    ) -> Result<bool> {
        if hides(self.tables, id, None)? {
            return Ok(true);
        }
        let (label, footprint) = load(self.tables, id)?;
        for (ordinal, link) in (0..).zip(&footprint.links).skip(first as usize) {
            self.tables.spend(1)?;
            if !link.optional
                && self.resolver.bind(id, &label, link)?.is_none()
                && !visit(ordinal, describe(&mut self.resolver, id, &label, link)?)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn load(tables: &dyn Tables, id: Id) -> Result<(Label<'_>, Footprint<'_>)> {
    Ok((Label::load(tables, id)?, Footprint::load(tables, id)?))
}

fn describe(resolver: &mut Resolver, id: Id, label: &Label, link: &Link) -> Result<UnresolvedLink> {
    let (name, resolution) = match resolver.target(label, link)? {
        Resolution::Bound(_) => (link.subject, resolver.name(label, link.subject)?),
        resolution => (link.target, resolution),
    };
    let slots = resolver.candidates(&resolution);
    let candidates = slots.iter().take(MAX_CANDIDATES).map(|&s| resolver.note(s));
    Ok(UnresolvedLink {
        id: id_text(id),
        source: label.source.into(),
        path: label.path.into(),
        line: link.line,
        r#type: resolver.verb(link, None).0.into(),
        target: name.into(),
        candidates: candidates.map(|(id, h)| node(*id, &h.label, 0)).collect(),
        candidate_count: slots.len() as u32,
        ..UnresolvedLink::default()
    })
}

/// Describes links that `apply` reported as broken.
pub fn describe_unresolved(tables: &dyn Tables, links: &[LinkAt]) -> Result<Vec<UnresolvedLink>> {
    let mut resolver = Resolver::new(tables);
    let mut described = Vec::with_capacity(links.len());
    for of_one_note in links.chunk_by(|a, b| a.0 == b.0) {
        let (label, footprint) = load(tables, of_one_note[0].0)?;
        for &(id, ordinal) in of_one_note {
            let link = footprint.link(id, ordinal)?;
            described.push(describe(&mut resolver, id, &label, link)?);
        }
    }
    Ok(described)
}

/// A page of a source's unresolved links from `start` on, and where the next page starts.
pub fn unresolved(
    tables: &dyn Tables,
    source: &str,
    ambiguous_only: bool,
    start: LinkAt,
    limit: usize,
) -> Result<(Vec<UnresolvedLink>, Option<LinkAt>)> {
    let mut reader = Unresolved::new(tables);
    let mut notes = Postings::new(tables, Terms::of(source).any_note());
    let (mut page, mut next, mut from) = (Vec::new(), None, start.0);
    while next.is_none()
        && let Some(id) = reader.next_note(from)?
        && let Some(in_source) = notes.at_least(id)?
    {
        if in_source == id {
            let first = if id == start.0 { start.1 } else { 0 };
            reader.each((id, first), |ordinal, link| {
                if ambiguous_only && link.candidate_count == 0 {
                } else if page.len() < limit {
                    page.push(link);
                } else {
                    next = Some((id, ordinal));
                }
                next.is_none()
            })?;
        }
        from = in_source.max(id + 1);
    }
    Ok((page, next))
}

/// A page of a source's orphans from the id `start` on, and where the next page starts.
pub fn orphans(
    tables: &dyn Tables,
    source: &str,
    mut start: Id,
    limit: usize,
) -> Result<(Vec<Node>, Option<Id>)> {
    let mut notes = Postings::new(tables, Terms::of(source).any_note());
    let mut adjacency = Adjacency::new(tables, Follow::default(), None);
    let mut page = Vec::new();
    while let Some(id) = notes.at_least(start)? {
        tables.spend(usize::from(id % 8 == 0))?;
        if !hides(tables, id, None)? && adjacency.each(id, |far, _| Ok(far == id))? {
            if page.len() == limit {
                return Ok((page, Some(id)));
            }
            page.push(node(id, &Label::load(tables, id)?, 0));
        }
        start = id + 1;
    }
    Ok((page, None))
}

/// The notes, in any source, with a link that tries one of these names of `source`. They are all
/// whose links could be rebound by a note that gains or loses the names.
pub fn linkers(tables: &dyn Tables, source: &str, names: &[String]) -> Result<Vec<Id>> {
    let mut buckets: Vec<u64> = names.iter().map(|name| bucket(source, name)).collect();
    buckets.sort_unstable();
    buckets.dedup();
    let (mut mentions, mut ids) = (MENTIONS.reader(tables), Vec::new());
    for bucket in buckets {
        mentions.each_under(bucket, |id, _| ids.push(id))?;
    }
    ids.sort_unstable();
    ids.dedup();
    let mut shown = Vec::with_capacity(ids.len());
    for id in ids {
        shown.extend((!hides(tables, id, None)?).then_some(id));
    }
    Ok(shown)
}
