//! Whole notes with their links bound, now or in the past: what the graph for queries is made from.
//!
//! Links are bound afresh among the notes that the caller sees, not read from the stored edges. So
//! the result is what a store of only those notes would give, and tells nothing of any other.

use notelith_parser::{Millis, Note, Text, snake};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;
use crate::graph::resolve::{Resolution, Resolver};
use crate::ids::Id;
use crate::memory::claims::Holder;
use crate::notes::draft::pack_head;
use crate::notes::names::buckets_of;
use crate::notes::rules::{Reading, Rules};
use crate::ontology::Ontology;
use crate::storage::records::{Head, Version};
use crate::storage::sets::MENTIONS;
use crate::storage::tables::{Tables, hides};

/// Parsing this many bytes takes about as long as one read.
const BYTES_PER_READ: usize = 64;
/// Fewer notes than this are not worth handing to another core.
const NOTES_PER_TASK: usize = 32;

/// How one source's notes are read. It has an ontology if its pack describes memory.
#[derive(Clone, Copy)]
pub struct SourceRules<'a> {
    pub rules: &'a Rules,
    pub ontology: Option<&'a Ontology>,
}

/// What a relation binds to.
#[derive(Default)]
pub struct BoundLink {
    pub target: Option<Id>,
    /// The ends of its edge, unless it makes none or the edge is a claim about memory.
    pub ends: Option<(Id, Id)>,
    /// In snake form.
    pub verb: String,
    pub inferred: bool,
}

/// A parsed note, with one `BoundLink` for each of its relations.
pub struct BoundNote<'a> {
    pub id: Id,
    /// Its place among the sources that were given.
    pub source: usize,
    pub head: Head<'a>,
    pub text: Text<'a>,
    pub note: Note,
    pub links: Vec<BoundLink>,
    /// The notes that it says something of: the subjects of its claims, and for a caller limited
    /// to some lanes, the shared entities that it makes visible.
    pub subjects: Vec<Id>,
    /// The valid times at which one of its claims starts or ends.
    pub claim_times: Vec<Millis>,
}

fn source_at(sources: &[SourceRules], name: &str) -> Option<usize> {
    sources.iter().position(|own| own.rules.source == name)
}

/// The packed `Head` of each of `ids` that is visible and in the sources, now or at a revision.
pub fn visible_heads(
    tables: &dyn Tables,
    sources: &[SourceRules],
    ids: &[Id],
    as_of: Option<u64>,
) -> Result<Vec<(Id, Vec<u8>)>> {
    let (mut heads, mut past) = (Vec::new(), Vec::new());
    for &id in ids {
        if hides(tables, id, as_of)? {
            continue;
        }
        let Some(revision) = as_of else {
            let head =
                Head::find(tables, id)?.filter(|h| source_at(sources, h.label.source).is_some());
            heads.extend(head.map(|head| (id, head.pack())));
            continue;
        };
        if let Some(version) = Version::as_of(tables, id, revision)?.filter(|v| !v.deleted)
            && let Some(source) = source_at(sources, version.source)
        {
            past.push((
                id,
                sources[source].rules,
                version.text(tables, id)?,
                version,
            ));
        }
    }
    let parsed = past
        .par_iter()
        .with_min_len(NOTES_PER_TASK)
        .map(|(id, rules, data, version)| {
            let reading = rules.read(version.path, data, version.stamp.written)?;
            Ok((
                *id,
                pack_head(version.source, version.path, data, version.stamp, &reading),
            ))
        });
    heads.extend(parsed.collect::<Result<Vec<_>>>()?);
    Ok(heads)
}

/// A hash of all that links find a note by, and then the buckets that its names are filed in.
pub fn name_marks(head: &Head) -> Vec<u64> {
    let names = Head {
        tags: Default::default(),
        created: None,
        modified: None,
        size: 0,
        checksum: &[],
        stamp: Default::default(),
        ..head.clone()
    };
    [xxh3_64(&names.pack())]
        .into_iter()
        .chain(buckets_of(head))
        .collect()
}

/// The notes, visible or not, with a link that tries one of the buckets.
pub fn linkers_into(tables: &dyn Tables, buckets: &[u64]) -> Result<Vec<Id>> {
    let (mut mentions, mut ids) = (MENTIONS.reader(tables), Vec::new());
    for &bucket in buckets {
        mentions.each_under(bucket, |id, _| ids.push(id))?;
    }
    Ok(ids)
}

/// Reads notes a batch at a time, and keeps what it has learnt of names between batches.
pub struct NoteBinder<'t> {
    tables: &'t dyn Tables,
    sources: &'t [SourceRules<'t>],
    resolver: Resolver<'t>,
}

impl<'t> NoteBinder<'t> {
    /// Binds links among `notes` if they are given, and else by the store's index of names.
    pub fn new(
        tables: &'t dyn Tables,
        sources: &'t [SourceRules<'t>],
        notes: Option<&[(Id, Head<'t>)]>,
    ) -> Self {
        let resolver = match notes {
            Some(notes) => Resolver::among(tables, notes),
            None => Resolver::new(tables),
        };
        Self {
            tables,
            sources,
            resolver,
        }
    }

    /// Parses notes across cores, and binds them. Their heads are from `visible_heads`.
    pub fn read<'n>(&mut self, notes: &[(Id, Head<'n>)]) -> Result<Vec<BoundNote<'n>>>
    where
        't: 'n,
    {
        let (sources, mut texts) = (self.sources, Vec::with_capacity(notes.len()));
        for (id, head) in notes {
            let data = head.text(self.tables, *id)?;
            self.tables.spend(data.len() / BYTES_PER_READ)?;
            texts.push(data);
        }
        let parsed = notes
            .par_iter()
            .zip(texts)
            .with_min_len(NOTES_PER_TASK)
            .map(|((id, head), data)| {
                let source = source_at(sources, head.label.source).expect("a visible head");
                let SourceRules { rules, ontology } = sources[source];
                let read = || rules.read(head.label.path, data, head.stamp.written);
                let mut times = Vec::new();
                if let Some(ontology) = ontology {
                    let holder = Holder::new(
                        *id,
                        (head.label, head.stamp),
                        read()?,
                        ontology,
                        rules.options,
                    );
                    times.extend(holder.claims.iter().flat_map(|c| [c.from, c.to]).flatten());
                }
                Ok((source, read()?, times))
            });
        let parsed = parsed.collect::<Result<Vec<_>>>()?;
        let links = parsed.iter().map(|own| own.1.note.relations.len()).sum();
        let visibility = self.tables.visibility();
        let is_limited = visibility.is_some_and(|own| !own.lanes().is_empty());
        let all: Vec<_> = notes.iter().zip(&parsed).collect();
        let bound = self
            .resolver
            .each(&all, links, |resolver, (note, parsed)| {
                let binding = NoteBinding {
                    resolver,
                    sources,
                    is_limited,
                    note,
                    subjects: Vec::new(),
                };
                binding.bind(sources[parsed.0].ontology, &parsed.1)
            })?;
        let each = notes.iter().cloned().zip(parsed).zip(bound);
        let whole = |(((id, head), (source, reading, claim_times)), (links, subjects))| {
            let Reading { text, note, .. } = reading;
            BoundNote {
                id,
                source,
                head,
                text,
                note,
                links,
                subjects,
                claim_times,
            }
        };
        Ok(each.map(whole).collect())
    }
}

/// The binding of one note's links.
struct NoteBinding<'a, 't> {
    resolver: &'a mut Resolver<'t>,
    sources: &'a [SourceRules<'a>],
    /// The caller sees only some lanes.
    is_limited: bool,
    note: &'a (Id, Head<'a>),
    subjects: Vec<Id>,
}

impl NoteBinding<'_, '_> {
    /// The slot and id of a bound note, if it is in the sources.
    fn found(&mut self, resolution: Resolution) -> Option<(usize, Id)> {
        let Resolution::Bound(slot) = resolution else {
            return None;
        };
        let (id, head) = self.resolver.note(slot);
        self.subjects
            .extend((head.shared && self.is_limited).then_some(*id));
        source_at(self.sources, head.label.source).map(|_| (slot, *id))
    }

    fn subject(&mut self, name: &str) -> Result<Option<Id>> {
        let (id, head) = self.note;
        if name.is_empty() {
            return Ok(Some(*id));
        }
        let resolution = self.resolver.name(&head.label, name)?;
        Ok(self.found(resolution).map(|found| found.1))
    }

    /// A `BoundNote`'s links and subjects.
    fn bind(
        mut self,
        ontology: Option<&Ontology>,
        reading: &Reading,
    ) -> Result<(Vec<BoundLink>, Vec<Id>)> {
        let mut links = Vec::with_capacity(reading.note.relations.len());
        for link in reading.links(&mut Vec::new()) {
            let resolution = match link.target {
                "" => Resolution::Missing,
                _ => self.resolver.target(&self.note.1.label, &link)?,
            };
            let subject = self.subject(link.subject)?;
            let Some((slot, target)) = self.found(resolution) else {
                links.push(BoundLink::default());
                continue;
            };
            let (verb, inferred) = self.resolver.verb(&link, Some(slot));
            let verb = snake(verb);
            let mut ends = subject.map(|s| {
                if link.inbound {
                    (target, s)
                } else {
                    (s, target)
                }
            });
            if ontology.is_some_and(|ontology| ontology.relations.contains(&verb)) {
                self.subjects.extend(ends.take().map(|(from, _)| from));
            }
            links.push(BoundLink {
                target: Some(target),
                ends,
                verb,
                inferred,
            });
        }
        let observations = reading.note.observations.iter();
        for observation in observations.filter(|_| ontology.is_some()) {
            let subject = self.subject(observation.subject.as_deref().unwrap_or_default())?;
            self.subjects.extend(subject);
        }
        self.subjects.sort_unstable();
        self.subjects.dedup();
        Ok((links, self.subjects))
    }
}
