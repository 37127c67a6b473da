//! GetNote: a stored note with its statements, resolved links and backlinks, as the API's messages.

use notelith_parser::{Text, slug};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::graph::edges::{Adjacency, Follow, verb_name};
use crate::graph::resolve::{Resolution, Resolver};
use crate::ids::{Id, hex};
use crate::notes::draft::pack_head;
use crate::notes::messages::{node, summary};
use crate::notes::parsed_note::parsed_note;
use crate::notes::rules::{Reading, Rules};
use crate::proto::{Backlink, GetNoteResponse, Note, ParsedNote};
use crate::storage::records::{Head, Label, Version};
use crate::storage::tables::{Tables, hides};

/// Parsing this many bytes takes about as long as one read.
const BYTES_PER_READ: usize = 64;

/// The service's limit `reply_bytes`, which it can check only once a reply has been built.
const REPLY_BYTES: usize = 256 << 20;

/// Past this many characters, an observation's URL ends in a hash of its content.
const URL_CONTENT_CHARS: usize = 200;

fn with_text(id: Id, head: &Head, data: &[u8]) -> Note {
    let mut note = summary(id, head);
    note.content = Text::readable(data).into_owned();
    if note.content.as_bytes() != data {
        note.data = data.into();
    }
    note
}

/// The note as it is now, if it exists.
pub fn note(tables: &dyn Tables, id: Id, with_content: bool) -> Result<Option<Note>> {
    let describe = |head: Head| match with_content {
        true => Ok(with_text(id, &head, head.text(tables, id)?)),
        false => Ok(summary(id, &head)),
    };
    let hidden = hides(tables, id, None)?;
    let head = Head::find(tables, id)?.filter(|_| !hidden);
    head.map(describe).transpose()
}

/// The note as of `revision`, read under `rules`, if it existed then.
pub fn past_note(
    tables: &dyn Tables,
    rules: &Rules,
    id: Id,
    revision: u64,
) -> Result<Option<GetNoteResponse>> {
    let hidden = hides(tables, id, Some(revision))?;
    let Some(version) = Version::as_of(tables, id, revision)?.filter(|v| !v.deleted && !hidden)
    else {
        return Ok(None);
    };
    let data = &*version.text(tables, id)?;
    tables.spend(data.len() / BYTES_PER_READ)?;
    let reading = rules.read(version.path, data, version.stamp.written)?;
    let record = pack_head(version.source, version.path, data, version.stamp, &reading);
    let head = Head::unpack(&record).expect("just packed");
    let mut parsed = parsed_note(reading);
    allow_repeats(tables, version.path, url_bytes(&parsed))?;
    add_urls(&mut parsed, version.source);
    Ok(Some(GetNoteResponse {
        note: Some(with_text(id, &head, data)),
        parsed: Some(parsed),
        revision,
        ..GetNoteResponse::default()
    }))
}

/// A note that exists, with its statements and backlinks.
pub fn get(
    tables: &dyn Tables,
    rules: &Rules,
    id: Id,
    max_backlinks: usize,
) -> Result<GetNoteResponse> {
    let head = Head::load(tables, id)?;
    let data = head.text(tables, id)?;
    tables.spend(data.len() / BYTES_PER_READ)?;
    let reading = rules.read(head.label.path, data, head.stamp.written)?;
    let parsed = bound(tables, &mut Resolver::new(tables), &head.label, reading)?;

    let mut backlinks = Vec::new();
    let mut inbound = Adjacency::new(tables, Follow::inward_only(), None);
    let complete = inbound.each(id, |from, edge| {
        if backlinks.len() == max_backlinks {
            return Ok(false);
        }
        backlinks.push(Backlink {
            note: Some(node(from, &Label::load(tables, from)?, 0)),
            r#type: verb_name(tables, edge.verb)?.into(),
            inferred: edge.inferred(),
        });
        Ok(true)
    })?;
    Ok(GetNoteResponse {
        note: Some(with_text(id, &head, data)),
        parsed: Some(parsed),
        backlinks,
        backlinks_truncated: !complete,
        ..GetNoteResponse::default()
    })
}

/// The statements of notes of one source, parsed across cores, with the notes that they bind to.
pub fn stored_parsed(tables: &dyn Tables, rules: &Rules, ids: &[Id]) -> Result<Vec<ParsedNote>> {
    let mut notes = Vec::with_capacity(ids.len());
    for &id in ids {
        let head = Head::load(tables, id)?;
        let data = head.text(tables, id)?;
        tables.spend(data.len() / BYTES_PER_READ)?;
        notes.push((head, data));
    }
    let readings = notes.par_iter().with_min_len(16);
    let readings =
        readings.map(|(head, data)| rules.read(head.label.path, data, head.stamp.written));
    let readings: Vec<Reading> = readings.collect::<Result<_>>()?;
    let mut resolver = Resolver::new(tables);
    let notes = notes.iter().zip(readings);
    notes
        .map(|((head, _), reading)| bound(tables, &mut resolver, &head.label, reading))
        .collect()
}

/// The reading, with each relation's notes and final verb, and each observation's URL.
fn bound(
    tables: &dyn Tables,
    resolver: &mut Resolver,
    linker: &Label,
    mut reading: Reading,
) -> Result<ParsedNote> {
    let slot = |resolution| match resolution {
        Resolution::Bound(slot) => Some(slot),
        _ => None,
    };
    let mut bindings = Vec::with_capacity(reading.roles.len());
    for link in reading.links(&mut Vec::new()) {
        let (mut target, mut whole_name) = (None, None);
        if !link.target.is_empty() {
            target = slot(resolver.target(linker, &link)?);
        }
        if target.is_some() && slot(resolver.name(linker, link.whole_target)?) == target {
            whole_name = Some(link.whole_target.to_owned());
        }
        let subject = slot(resolver.name(linker, link.subject)?);
        let (verb, inferred) = resolver.verb(&link, target);
        bindings.push((target, subject, whole_name, inferred.then(|| verb.into())));
    }
    let node_at = |slot| {
        let (id, head) = resolver.note(slot);
        node(*id, &head.label, 0)
    };
    for (relation, binding) in reading.note.relations.iter_mut().zip(&bindings) {
        if let (Some(_), Some(span)) = (&binding.2, relation.whole_target_span.take()) {
            relation.target_span = span;
        }
    }
    let mut parsed = parsed_note(reading);
    let mut repeated = url_bytes(&parsed);
    for slot in bindings.iter().flat_map(|b| [b.0, b.1]).flatten() {
        let label = &resolver.note(slot).1.label;
        repeated += label.path.len() + label.title.len() + label.note_type.len();
    }
    allow_repeats(tables, linker.path, repeated)?;
    for (relation, (target, subject, whole_name, verb)) in parsed.relations.iter_mut().zip(bindings)
    {
        relation.target_note = target.map(node_at);
        relation.subject_note = subject.map(node_at);
        if let Some(name) = whole_name {
            relation.target = name;
            relation.heading.clear();
            relation.whole_name = true;
        }
        if let Some(verb) = verb {
            relation.r#type = verb;
            relation.inferred = true;
        }
    }
    add_urls(&mut parsed, linker.source);
    Ok(parsed)
}

fn url_bytes(parsed: &ParsedNote) -> usize {
    parsed.permalink.len() * parsed.observations.len()
}

/// Each link repeats its target's label, and each observation its note's permalink, so a small
/// note can need any amount of memory. Ask before making the copies.
fn allow_repeats(tables: &dyn Tables, path: &str, bytes: usize) -> Result<()> {
    if bytes > REPLY_BYTES {
        return Err(Error::Refused {
            reason: "LIMIT_EXCEEDED",
            message: format!("{path}: over the limit reply_bytes ({REPLY_BYTES})"),
            metadata: vec![("path", path.into()), ("limit", "reply_bytes".into())],
        });
    }
    tables.spend(bytes / 1024)
}

/// Gives each observation the address that Basic Memory would. A repeat is `observations-1`.
fn add_urls(parsed: &mut ParsedNote, source: &str) {
    let mut seen = FxHashMap::<String, u32>::default();
    for observation in &mut parsed.observations {
        let content = &observation.content;
        let content = match content.char_indices().nth(URL_CONTENT_CHARS) {
            Some((cut, _)) => {
                let digest = hex(&Sha256::digest(content)[..6]);
                format!("{}-{digest}", slug(&content[..cut]))
            }
            None => slug(content),
        };
        let category = match observation.category.as_str() {
            "" => "note".into(),
            category => slug(category),
        };
        let address = ["/", &category, "/", &content].concat();
        let start = ["memory://", source, "/", &parsed.permalink, "/observations"];
        observation.url = start.concat();
        if let Some(repeats) = seen.get(&address) {
            observation.url += &format!("-{repeats}");
        }
        observation.url += &address;
        *seen.entry(address).or_default() += 1;
    }
}
