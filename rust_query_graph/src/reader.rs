//! Makes the graph from a snapshot of the store, and brings one up to date.

use std::collections::BTreeSet;
use std::ops::Range;

use notelith_graph::{
    Error, Head, Id, NoteBinder, Question, Result, SourceRules, Standpoint, Tables, facts,
    linkers_into, visible_heads,
};
use notelith_parser::Millis;
use notelith_query::{Direction, Key, NodeSet};
use rayon::prelude::*;

use crate::base::{Base, Directory};
use crate::encoding::members;
use crate::export;
use crate::fields::Schemas;
use crate::numbering::Numbering;
use crate::packed::PackedGraph;
use crate::record::{BUILT_IN, NAMES, SUBJECTS};
use crate::sketch::Sketch;

/// Notes are parsed this many at a time, which bounds the memory that it takes.
const NOTES_AT_ONCE: usize = 2048;
/// An overlay may hold this many notes, or this share of all if that is more. Every process that
/// opens the base reads them again.
const OVERLAY_NOTES: usize = 500;
const OVERLAY_SHARE: usize = 50;

/// How one source's notes become nodes.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub reading: SourceRules<'a>,
    pub schemas: &'a Schemas,
}

/// A snapshot as one caller sees it, and the sources and times that are asked about.
pub struct Reader<'a> {
    pub tables: &'a dyn Tables,
    pub sources: &'a [Source<'a>],
    /// `None` is the present.
    pub as_of: Option<u64>,
    pub valid_at: Millis,
}

/// The number in `id:7`.
pub fn id_in(text: &str) -> Option<Id> {
    text.strip_prefix("id:")?.parse().ok()
}

fn unpacked(heads: &[(Id, Vec<u8>)]) -> Vec<(Id, Head<'_>)> {
    let heads = heads
        .iter()
        .map(|(id, head)| (*id, Head::unpack(head).expect("just packed")));
    heads.collect()
}

fn numbers(graph: &PackedGraph, id: Id, key: Key) -> Vec<u64> {
    let numbers = members(graph.cell(id, key)).filter_map(|(value, _)| value.as_int());
    numbers.map(|number| number as u64).collect()
}

impl Reader<'_> {
    fn rules(&self) -> Vec<SourceRules<'_>> {
        self.sources.iter().map(|source| source.reading).collect()
    }

    /// Reads notes. It narrows `valid` to the times at which none of their claims starts or ends,
    /// and adds the notes that they speak of to `subjects`.
    fn sketch<'t: 'n, 'n>(
        &self,
        binder: &mut NoteBinder<'t>,
        notes: &[(Id, Head<'n>)],
        valid: &mut Range<Millis>,
        subjects: &mut NodeSet,
    ) -> Result<Vec<Sketch>> {
        let (bound, sources) = (binder.read(notes)?, self.sources);
        for note in &bound {
            note.subjects.iter().for_each(|id| _ = subjects.insert(*id));
            for &time in &note.claim_times {
                match time <= self.valid_at {
                    true => valid.start = valid.start.max(time),
                    false => valid.end = valid.end.min(time),
                }
            }
        }
        let bound = bound.into_par_iter().with_min_len(32);
        Ok(bound
            .map(|note| Sketch::new(&note, &sources[note.source]))
            .collect())
    }

    /// Under a memory pack, adds what holds of a note. `exists` says which notes are nodes.
    fn add_facts(&self, sketch: &mut Sketch, exists: impl Fn(Id) -> Result<bool>) -> Result<()> {
        let source = &self.sources[sketch.source];
        let SourceRules {
            rules,
            ontology: Some(ontology),
        } = source.reading
        else {
            return Ok(());
        };
        let (valid_at, known_at) = (self.valid_at, self.as_of);
        let question = Question {
            subjects: vec![sketch.id],
            predicate: String::new(),
            lane: String::new(),
            all: false,
        };
        let mut found = Vec::new();
        for mut fact in facts(
            self.tables,
            Standpoint {
                rules,
                ontology,
                valid_at,
                known_at,
            },
            &question,
        )? {
            let object = fact.object.as_ref().and_then(|node| id_in(&node.id));
            if object.map_or(Ok(true), &exists)? {
                fact.evidence
                    .sort_by_key(|line| (id_in(&line.note_id), line.line));
                found.push((fact, object));
            }
        }
        sketch.add_facts(&found, source);
        Ok(())
    }

    /// The graph of those of `ids` that are in the sources. `recipe` must begin with `FORMAT`.
    pub fn build(&self, mut ids: Vec<Id>, recipe: String, mark: String) -> Result<PackedGraph> {
        ids.sort_unstable();
        let (rules, mut heads) = (self.rules(), Vec::new());
        for some in ids.chunks(NOTES_AT_ONCE) {
            heads.extend(visible_heads(self.tables, &rules, some, self.as_of)?);
        }
        let notes = unpacked(&heads);
        let mut binder = NoteBinder::new(self.tables, &rules, Some(&notes));
        let (mut sketches, mut valid, mut subjects) =
            (Vec::new(), Millis::MIN..Millis::MAX, NodeSet::default());
        for some in notes.chunks(NOTES_AT_ONCE) {
            sketches.extend(self.sketch(&mut binder, some, &mut valid, &mut subjects)?);
        }
        drop(binder);
        let nodes: NodeSet = notes.iter().map(|note| note.0).collect();
        let (mut keys, mut verbs) = (Numbering::from_iter(BUILT_IN), Numbering::default());
        let mut records = Vec::with_capacity(sketches.len());
        for mut sketch in sketches {
            if subjects.contains(sketch.id) {
                self.add_facts(&mut sketch, |id| Ok(nodes.contains(id)))?;
            }
            records.push(sketch.finish(|name| keys.number(name), |name| verbs.number(name)));
        }
        let directory = Directory {
            recipe,
            mark,
            keys: keys.names,
            verbs: verbs.names,
            valid_from: valid.start,
            valid_until: valid.end,
            ..Directory::default()
        };
        let base = Base::pack(&records, directory).map_err(|error| Error::Tables(error.into()))?;
        Ok(PackedGraph::new(base))
    }

    /// Serialised `ExportGraphResponse`s for the first of `ids`, about `most_bytes` of them, and how
    /// many of `ids` they cover.
    ///
    /// The store's index of names is of the present. So for the past, `every` must be all the ids
    /// that the sources may have had.
    pub fn export(
        &self,
        ids: &[Id],
        every: &[Id],
        only: Option<&NodeSet>,
        (revision, most_bytes): (u64, usize),
    ) -> Result<(Vec<Vec<u8>>, usize)> {
        let rules = self.rules();
        let heads_of = |ids: &[Id]| visible_heads(self.tables, &rules, ids, self.as_of);
        let past = every
            .chunks(NOTES_AT_ONCE)
            .map(heads_of)
            .collect::<Result<Vec<_>>>()?
            .concat();
        let past = unpacked(&past);
        let mut binder = NoteBinder::new(self.tables, &rules, self.as_of.map(|_| &past[..]));
        let (mut replies, mut size, mut done) = (Vec::new(), 0, 0);
        for some in ids.chunks(NOTES_AT_ONCE) {
            let heads = heads_of(some)?;
            let notes = unpacked(&heads);
            let (mut valid, mut subjects) = (Millis::MIN..Millis::MAX, NodeSet::default());
            let mut sketches = self.sketch(&mut binder, &notes, &mut valid, &mut subjects)?;
            for sketch in &mut sketches {
                self.add_facts(sketch, |id| Ok(!heads_of(&[id])?.is_empty()))?;
            }
            let named = heads_of(&export::named(&sketches))?;
            let titles = unpacked(&named)
                .into_iter()
                .map(|(id, head)| (id, head.label.title.into()))
                .collect();
            let more = export::replies(&sketches, &titles, only, revision);
            size += more.iter().map(Vec::len).sum::<usize>();
            replies.extend(more);
            done += some.len();
            if size >= most_bytes {
                break;
            }
        }
        Ok((replies, done))
    }

    /// The graph once the notes `written` have been read again, with all that they affect. `None`
    /// if those are so many that it is better built anew.
    ///
    /// A note affects the links that try its old or new names, and the notes that it speaks of.
    pub fn follow(
        &self,
        old: &PackedGraph,
        written: &[Id],
        mark: String,
    ) -> Result<Option<PackedGraph>> {
        let (rules, mut graph) = (self.rules(), old.clone());
        let most = OVERLAY_NOTES.max(old.nodes.len() / OVERLAY_SHARE);
        let exists = |id| Ok(!visible_heads(self.tables, &rules, &[id], None)?.is_empty());
        let (mut done, mut due) = (
            BTreeSet::<Id>::new(),
            BTreeSet::from_iter(written.iter().copied()),
        );
        while !due.is_empty() {
            let ids = Vec::from_iter(std::mem::take(&mut due));
            if ids.len() > most {
                return Ok(None);
            }
            done.extend(&ids);
            let heads = visible_heads(self.tables, &rules, &ids, None)?;
            let mut subjects = NodeSet::default();
            let notes = unpacked(&heads);
            let mut binder = NoteBinder::new(self.tables, &rules, None);
            let sketches = self.sketch(&mut binder, &notes, &mut graph.valid, &mut subjects)?;
            let mut sketches = sketches.into_iter().peekable();
            for id in ids {
                let mut sketch = sketches.next_if(|sketch| sketch.id == id);
                match &mut sketch {
                    Some(sketch) => self.add_facts(sketch, exists)?,
                    None if !graph.nodes.contains(id) => continue,
                    None => {
                        let hops = [Direction::Out, Direction::In].map(|way| graph.hops(id, way));
                        due.extend(
                            hops.into_iter()
                                .flatten()
                                .flat_map(|hop| graph.staters(hop.rel)),
                        );
                    }
                }
                due.extend(numbers(&graph, id, SUBJECTS).into_iter().map(|id| id as Id));
                let before = numbers(&graph, id, NAMES);
                graph.replace(id, sketch);
                let after = numbers(&graph, id, NAMES);
                if before != after {
                    let buckets = [before, after]
                        .into_iter()
                        .flat_map(|marks| marks.into_iter().skip(1));
                    due.extend(linkers_into(
                        self.tables,
                        &Vec::from_iter(BTreeSet::from_iter(buckets)),
                    )?);
                }
            }
            due.extend(subjects.iter());
            due.retain(|id| !done.contains(id));
        }
        graph.mark = mark;
        Ok((graph.changed.len() <= most).then_some(graph))
    }
}
