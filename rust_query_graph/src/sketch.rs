//! From a parsed note to its record.

use std::collections::BTreeMap;
use std::ops::Range;

use notelith_graph::proto::Fact;
use notelith_graph::{BoundNote, DEFAULT_LANE, Id, name_marks};
use notelith_parser::{self as parser, Data, Observation, Options, Task, TaskStatus, snake};
use notelith_query::{Key, Relationship, Verb};
use rustc_hash::FxHashSet;

use crate::encoding::Writer;
use crate::fields::{Declared, FieldType, Typist};
use crate::numbering::Numbering;
use crate::reader::{Source, id_in};
use crate::record::{ATTRIBUTES, BUILT_IN, LINKS, Record, StatedLink};

/// A record whose names are not yet numbered, so that many can be made at once.
pub struct Sketch {
    pub id: Id,
    pub source: usize,
    out: Writer,
    built_in: Vec<(Key, Range<u32>)>,
    fields: BTreeMap<String, Range<u32>>,
    /// The ends and verb of each line, and where its map starts in `maps`.
    links: Vec<(Id, String, Id, u32)>,
    maps: Writer,
    attributes: Vec<String>,
}

/// One value of a field, as the note gives it.
enum Given<'n> {
    Frontmatter(&'n parser::Value),
    Observation(&'n Observation),
    Inline(&'n str),
}

fn written(out: &mut Writer, write: impl FnOnce(&mut Writer)) -> Range<u32> {
    let start = out.0.len() as u32;
    write(out);
    start..out.0.len() as u32
}

fn observation_value(out: &mut Writer, typist: &Typist, own: &Observation, field_type: FieldType) {
    // The parser takes the quotes off a value only where attributes follow it.
    match own.content.starts_with('"') && !own.content.starts_with(&own.value) {
        true => typist.scalar(out, &own.value, true, field_type),
        false => typist.inline(out, &own.value, field_type),
    }
}

fn pairs(out: &mut Writer, typist: &Typist, pairs: &[(String, String)]) {
    for (key, value) in pairs {
        typist.inline(out.key(&snake(key)), value, FieldType::ByText);
    }
}

fn observation(out: &mut Writer, typist: &Typist, own: &Observation, declared: Declared) {
    out.map(|out| {
        pairs(out, typist, &own.attributes);
        for (key, text) in [
            ("category", &own.category),
            ("context", &own.context),
            ("subject", &own.subject),
        ] {
            text.iter().for_each(|text| out.key(key).text(text));
        }
        out.key("content").text(&own.content);
        observation_value(out.key("value"), typist, own, declared.field_type);
        out.key("tags").texts(&own.tags);
        out.key("line").int(own.line.into());
    });
}

fn task(out: &mut Writer, typist: &Typist, own: &Task) {
    out.map(|out| {
        out.key("status").text(match own.status {
            TaskStatus::Open => "open",
            TaskStatus::Done => "done",
            TaskStatus::Other => "other",
        });
        out.key("marker").text(&own.marker);
        out.key("text").text(&own.text);
        out.key("tags").texts(&own.tags);
        out.key("fields").map(|out| pairs(out, typist, &own.fields));
        own.due.into_iter().for_each(|due| out.key("due").date(due));
        out.key("line").int(own.line.into());
    });
}

/// A note's fields: for each name its frontmatter, else its observations, else its inline fields.
fn given<'n>(
    bound: &'n BoundNote,
    typist: &Typist,
    source: &Source,
) -> BTreeMap<String, Vec<Given<'n>>> {
    let (note, mut fields) = (&bound.note, BTreeMap::<String, Vec<Given>>::new());
    let mut add = |name: String, value: Given<'n>| {
        let values = fields.entry(name).or_default();
        let kind = std::mem::discriminant;
        if values
            .first()
            .is_none_or(|first| kind(first) == kind(&value))
        {
            values.push(value);
        }
    };
    for entry in note
        .frontmatter
        .iter()
        .filter(|e| e.value.data != Data::Null)
    {
        add(snake(&entry.key), Given::Frontmatter(&entry.value));
    }
    let slots = source.reading.ontology.map_or(&[][..], |own| &own.slots);
    for own in note.observations.iter().filter(|own| own.subject.is_none()) {
        let name = snake(own.category.as_deref().unwrap_or_default());
        // A slot has only the values that hold, which are its facts.
        if slots.iter().all(|slot| slot.0 != name) {
            add(name, Given::Observation(own));
        }
    }
    for field in note.fields.iter().filter(|field| !field.value.is_empty()) {
        for value in typist.listed(&field.value) {
            add(snake(&field.key), Given::Inline(value));
        }
    }
    fields.retain(|name, _| !name.is_empty() && !BUILT_IN.contains(&&**name));
    fields
}

impl Sketch {
    /// All that a note's own text decides.
    pub fn new(bound: &BoundNote, source: &Source) -> Self {
        let options = Options {
            written: bound.head.stamp.written,
            ..source.reading.rules.options
        };
        let (typist, schema) = (Typist::of(bound, options), source.schemas.of(bound));
        let declared = |name: &str| {
            schema
                .and_then(|own| own.get(name))
                .copied()
                .unwrap_or_default()
        };
        let mut sketch = Self {
            id: bound.id,
            source: bound.source,
            out: Writer(Vec::with_capacity(512), Vec::new()),
            built_in: Vec::with_capacity(BUILT_IN.len()),
            fields: BTreeMap::new(),
            links: Vec::new(),
            maps: Writer::default(),
            attributes: Vec::new(),
        };
        sketch.add_built_in(bound, &typist, &declared);
        for (name, values) in given(bound, &typist, source) {
            let Declared { field_type, many } = declared(&name);
            let write = |out: &mut Writer, value: &Given| match value {
                Given::Frontmatter(value) => typist.value(out, value, field_type),
                Given::Observation(own) => observation_value(out, &typist, own, field_type),
                Given::Inline(text) => typist.inline(out, text, field_type),
            };
            let range = written(&mut sketch.out, |out| match &values[..] {
                [only @ Given::Frontmatter(value)] if matches!(value.data, Data::List(_)) => {
                    write(out, only)
                }
                [only] if !many => write(out, only),
                _ => out.list(&values, write),
            });
            sketch.fields.insert(name, range);
        }
        for (relation, link) in bound.note.relations.iter().zip(&bound.links) {
            let Some((from, to)) = link.ends else {
                continue;
            };
            sketch
                .links
                .push((from, link.verb.clone(), to, sketch.maps.0.len() as u32));
            sketch
                .attributes
                .extend(relation.attributes.iter().map(|pair| snake(&pair.0)));
            sketch.maps.map(|out| {
                pairs(out, &typist, &relation.attributes);
                relation
                    .context
                    .iter()
                    .for_each(|text| out.key("context").text(text));
                out.key("tags").texts(&relation.tags);
                out.key("inferred").bool(link.inferred);
                out.key("line").int(relation.line.into());
            });
        }
        sketch
    }

    fn add_built_in(
        &mut self,
        bound: &BoundNote,
        typist: &Typist,
        declared: &dyn Fn(&str) -> Declared,
    ) {
        let (head, label, note) = (&bound.head, bound.head.label, &bound.note);
        let mut tags: Vec<&String> = note.tags.iter().collect();
        let own = FxHashSet::from_iter(&note.tags);
        tags.extend(note.inline_tags.iter().filter(|tag| !own.contains(tag)));
        // The type of a note that lists several is only their joined text.
        let lone = note.listed_types.is_empty().then_some(label.note_type);
        let types = note.listed_types.iter().map(|name| &**name).chain(lone);
        let types: Numbering = types
            .map(|name| format!("{}\0{}", label.source, snake(name)))
            .collect();
        // A dialect's names for the page, without those of its blocks.
        let names = note
            .names
            .iter()
            .filter(|name| !name.starts_with("((") && *name != label.title);
        let mut aliases: Vec<&String> = note.aliases.iter().collect();
        for name in names {
            if !aliases.contains(&name) {
                aliases.push(name);
            }
        }
        for (key, name) in (0..).zip(BUILT_IN) {
            let range = written(&mut self.out, |out| match name {
                "id" => out.text(&format!("id:{}", bound.id)),
                "source" => out.text(label.source),
                "path" => out.text(label.path),
                "folder" => out.text(label.path.rsplit_once('/').map_or("", |split| split.0)),
                "title" => out.text(label.title),
                "type" => out.text(label.note_type),
                "tags" => out.texts(&tags),
                "aliases" => out.texts(&aliases),
                "permalink" => out.text(&note.permalink),
                "lane" => out.text(if head.lane.is_empty() {
                    DEFAULT_LANE
                } else {
                    head.lane
                }),
                "created" => out.instant(head.create_time()),
                "updated" => out.instant(head.update_time()),
                "observations" => out.list(&note.observations, |out, own| {
                    let name = snake(own.category.as_deref().unwrap_or_default());
                    observation(out, typist, own, declared(&name));
                }),
                "tasks" => out.list(&note.tasks, |out, own| task(out, typist, own)),
                "frontmatter" => out.map(|out| {
                    for entry in &note.frontmatter {
                        let field_type = declared(&snake(&entry.key)).field_type;
                        typist.value(out.key(&entry.key), &entry.value, field_type);
                    }
                }),
                "\0types" => out.texts(&types.names),
                "\0names" => out.list(name_marks(head), |out, mark| out.int(mark as i64)),
                "\0subjects" if !bound.subjects.is_empty() => {
                    out.list(&bound.subjects, |out, id| out.int((*id).into()));
                }
                _ => {}
            });
            self.built_in
                .extend((!range.is_empty()).then_some((key, range)));
        }
    }

    /// Adds the facts that hold of the note: a slot's are a field, and a relation's a relationship.
    pub fn add_facts(&mut self, facts: &[(Fact, Option<Id>)], source: &Source) {
        let typist = Typist::plain(source.reading.rules.options);
        let mut slots = BTreeMap::<&str, Numbering>::new();
        for (fact, object) in facts {
            let Some(object) = *object else {
                slots.entry(&fact.slot).or_default().number(&fact.value);
                continue;
            };
            let times = [("valid_from", fact.valid_from), ("valid_to", fact.valid_to)];
            for line in &fact.evidence {
                self.links.push((
                    self.id,
                    fact.relation.clone(),
                    object,
                    self.maps.0.len() as u32,
                ));
                self.maps.map(|out| {
                    let texts = [
                        ("quote", &line.quote),
                        ("event", &line.event),
                        ("sub_kind", &line.sub_kind),
                        ("lane", &fact.lane),
                    ];
                    for (key, text) in texts.into_iter().filter(|pair| !pair.1.is_empty()) {
                        out.key(key).text(text);
                        self.attributes.push(key.into());
                    }
                    for (key, time) in times
                        .iter()
                        .filter_map(|(key, time)| Some((*key, (*time)?)))
                    {
                        out.key(key)
                            .instant(time.seconds * 1000 + i64::from(time.nanos / 1_000_000));
                        self.attributes.push(key.into());
                    }
                    out.key("tags").texts([""; 0]);
                    out.key("inferred").bool(false);
                    out.key("line").int(line.line.into());
                    id_in(&line.note_id)
                        .into_iter()
                        .for_each(|id| out.key("note").note(id));
                });
            }
        }
        for (slot, values) in slots.into_iter().filter(|slot| !BUILT_IN.contains(&slot.0)) {
            let write = |out: &mut Writer, text: &String| {
                typist.scalar(out, text, false, FieldType::ByText)
            };
            let range = written(&mut self.out, |out| match &values.names[..] {
                [only] => write(out, only),
                several => out.list(several, write),
            });
            self.fields.insert(slot.into(), range);
        }
    }

    /// The encoded value of each built-in property that it has.
    pub fn built_in(&self) -> impl Iterator<Item = (Key, &[u8])> {
        self.built_in
            .iter()
            .map(|(key, at)| (*key, &self.out.0[at.start as usize..]))
    }

    /// The encoded value of each field.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.fields
            .iter()
            .map(|(name, at)| (&**name, &self.out.0[at.start as usize..]))
    }

    /// The ends and verb of each line that states a relationship, and its encoded map.
    pub fn links(&self) -> impl Iterator<Item = (Id, &str, Id, &[u8])> {
        self.links
            .iter()
            .map(|(from, verb, to, at)| (*from, &**verb, *to, &self.maps.0[*at as usize..]))
    }

    /// The notes that its values name.
    pub fn named(&self) -> impl Iterator<Item = Id> {
        self.out.1.iter().chain(&self.maps.1).copied()
    }

    /// The record, with its fields and verbs numbered.
    pub fn finish(
        mut self,
        mut key: impl FnMut(&str) -> Key,
        mut verb: impl FnMut(&str) -> Verb,
    ) -> Record {
        let mut cells = self.built_in;
        if !self.attributes.is_empty() {
            self.attributes.sort_unstable();
            self.attributes.dedup();
            cells.push((
                ATTRIBUTES,
                written(&mut self.out, |out| out.texts(&self.attributes)),
            ));
        }
        if !self.links.is_empty() {
            let link = |(from, name, to, at): (Id, String, Id, u32)| {
                StatedLink(
                    Relationship {
                        from,
                        verb: verb(&name),
                        to,
                    },
                    at,
                )
            };
            let mut table: Vec<StatedLink> = self.links.into_iter().map(link).collect();
            table.sort_by_key(|link| link.0);
            let parts = [
                &(table.len() as u32).to_le_bytes(),
                bytemuck::cast_slice(&table),
                &self.maps.0[..],
            ];
            cells.push((
                LINKS,
                written(&mut self.out, |out| out.0.extend(parts.concat())),
            ));
        }
        cells.extend(
            self.fields
                .into_iter()
                .map(|(name, range)| (key(&name), range)),
        );
        cells.sort_unstable_by_key(|cell| cell.0);
        Record {
            id: self.id,
            cells,
            bytes: self.out.0,
        }
    }
}
