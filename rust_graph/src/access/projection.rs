//! A shared entity as a token for some lanes sees it.
//!
//! The stored note has the first spelling and the best kind that any lane gave. Such a token gets
//! a projection instead: the note that the events of its own lanes would have made. It is worked
//! out on reading, from those events' companions, so nothing that is stored depends on who reads.

use std::fmt::Write;

use elsa::FrozenMap;
use notelith_parser::{Options, Text, parse, snake, strip_note_extension};
use rustc_hash::FxHashMap;

use crate::access::scope::Scope;
use crate::error::{Error, Result};
use crate::graph::edges::{IN, OUT, verb_name};
use crate::graph::resolve::{Resolution, Resolver};
use crate::ids::Id;
use crate::notes::draft::Draft;
use crate::notes::names::fold;
use crate::notes::rules::Rules;
use crate::ontology::EntityKinds;
use crate::storage::records::{Head, Label, Stamp, Version};
use crate::storage::sets::{from_words, words};
use crate::storage::tables::Tables;
use crate::storage::texts::text;

/// Parsing this many bytes takes about as long as one read.
const BYTES_PER_READ: usize = 64;

/// What one event says of an entity.
#[derive(Default)]
struct Mention {
    /// The first link to it, and its name if the link cannot hold that.
    link: String,
    name: Option<String>,
    /// Each kind, with its sub-kind.
    kinds: Vec<(String, String)>,
}

/// An entity's projection, in the form of its records.
pub(crate) struct Projection {
    pub head: Vec<u8>,
    pub draft: Draft,
}

impl Projection {
    /// The record that stands for one of the entity's versions.
    pub fn version(&self, stored: Version) -> Vec<u8> {
        let head = self.draft.head();
        Version {
            path: head.label.path,
            title: head.label.title,
            note_type: head.label.note_type,
            size: head.size,
            checksum: head.checksum,
            stamp: self.stamp(stored.stamp),
            previous_path: "",
            previous_type: "",
            ..stored
        }
        .pack()
    }

    fn stamp(&self, stored: Stamp) -> Stamp {
        let written = self.draft.head().stamp.written;
        Stamp {
            written,
            first_written: written,
            ..stored
        }
    }
}

/// Makes projections for one scope and one state of the store. Its `tables` must be unscoped.
pub(crate) struct Projector<'s> {
    scope: &'s Scope,
    kinds: FrozenMap<String, Box<Option<EntityKinds>>>,
    /// By companion, and then by entity.
    mentions: FrozenMap<Id, Box<FxHashMap<Id, Mention>>>,
    made: FrozenMap<Id, Box<Option<Projection>>>,
}

impl<'s> Projector<'s> {
    /// A projector with an empty cache.
    pub fn new(scope: &'s Scope) -> Self {
        Self {
            scope,
            kinds: FrozenMap::new(),
            mentions: FrozenMap::new(),
            made: FrozenMap::new(),
        }
    }

    /// The source's entity kinds. `None` if its pack describes no memory.
    pub fn kinds(&self, source: &str) -> Result<Option<&EntityKinds>> {
        if let Some(known) = self.kinds.get(source) {
            return Ok(known.as_ref());
        }
        let found = Box::new((self.scope.entity_kinds)(source)?);
        Ok(self.kinds.insert(source.into(), found).as_ref())
    }

    /// The note's projection. `None` unless it is a shared entity that an event in the scope names.
    pub fn of(&self, tables: &dyn Tables, id: Id) -> Result<Option<&Projection>> {
        if let Some(known) = self.made.get(&id) {
            return Ok(known.as_ref());
        }
        let made = match Head::find(tables, id)? {
            Some(head) if head.shared => self.project(tables, id, &head)?,
            _ => None,
        };
        Ok(self.made.insert(id, Box::new(made)).as_ref())
    }

    fn project(&self, tables: &dyn Tables, id: Id, stored: &Head) -> Result<Option<Projection>> {
        let (label, kinds) = (&stored.label, self.kinds(stored.label.source)?);
        let Some((first, givers)) = self.companions(tables, id, label.source, kinds)? else {
            return Ok(None);
        };
        let (path, title) = spelling(label, self.mentions(tables, first)?.get(&id));
        let mut note = format!("---\ntitle: {}\n", scalar(title));
        if let Some(kinds) = kinds {
            let (kind, sub_kind) = self.kind(tables, id, label, kinds, &givers)?;
            _ = writeln!(note, "type: {}", scalar(kind));
            if !sub_kind.is_empty() {
                _ = writeln!(note, "sub_kind: {}", scalar(sub_kind));
            }
        }
        note.push_str("---\n");
        let rules = Rules {
            source: label.source.into(),
            ..Rules::default()
        };
        let written = Head::load(tables, first)?.stamp.first_written;
        let mut made = Projection {
            head: Vec::new(),
            draft: Draft::new(&rules, &path, note.into(), written)?,
        };
        made.head = Head {
            stamp: made.stamp(stored.stamp),
            ..made.draft.head()
        }
        .pack();
        Ok(Some(made))
    }

    /// The earliest companion in the scope that names the entity, and those of any lane that give
    /// it a kind, the earliest first.
    fn companions(
        &self,
        tables: &dyn Tables,
        id: Id,
        source: &str,
        kinds: Option<&EntityKinds>,
    ) -> Result<Option<(Id, Vec<Id>)>> {
        let (mut first, mut givers) = (None, Vec::new());
        let mut gives_kind = FxHashMap::default();
        for set in [IN, OUT] {
            let mut edges = set.reader(tables);
            edges.seek(from_words([id, 0, 0, 0]))?;
            while let Some((key, _)) = edges.next_until(from_words([id, !0, !0, !0]))? {
                let [_, _, verb, asserter] = words(key);
                if first.is_none_or(|first| asserter < first)
                    && self.scope.has_companion(tables, asserter, source)?
                {
                    first = Some(asserter);
                }
                let gives = match gives_kind.get(&verb) {
                    Some(&known) => known,
                    None => {
                        let name = snake(verb_name(tables, verb)?);
                        let gives = kinds.is_some_and(|kinds| snake(&kinds.verb) == name);
                        *gives_kind.entry(verb).or_insert(gives)
                    }
                };
                givers.extend(gives.then_some(asserter));
            }
        }
        Ok(first.map(|first| (first, givers)))
    }

    /// The best kind that the scope's events give, with the sub-kind that first came with it.
    fn kind<'a>(
        &'a self,
        tables: &dyn Tables,
        id: Id,
        stored: &Label<'a>,
        kinds: &'a EntityKinds,
        givers: &[Id],
    ) -> Result<(&'a str, &'a str)> {
        let rank = |kind: &str| kinds.ranked.iter().position(|own| own == kind);
        if stored.note_type == kinds.unknown {
            return Ok((&kinds.unknown, ""));
        }
        let mut best = (kinds.unknown.as_str(), "");
        for &giver in givers {
            if !self.scope.has_companion(tables, giver, stored.source)? {
                continue;
            }
            let mention = self.mentions(tables, giver)?.get(&id);
            for (kind, sub_kind) in mention.iter().flat_map(|mention| &mention.kinds) {
                let worst = rank(best.0).unwrap_or(usize::MAX);
                if best.0 == kinds.unknown || rank(kind).is_some_and(|own| own < worst) {
                    best = (kind, sub_kind);
                }
            }
            // No lane gave a better one, so a hub's other companions need not be read.
            if best.0 == stored.note_type {
                break;
            }
        }
        Ok(best)
    }

    fn mentions(&self, tables: &dyn Tables, companion: Id) -> Result<&FxHashMap<Id, Mention>> {
        if let Some(known) = self.mentions.get(&companion) {
            return Ok(known);
        }
        let head = Head::load(tables, companion)?;
        let (path, data) = (head.label.path, &*text(tables, companion, &head.stamp)?);
        tables.spend(data.len() / BYTES_PER_READ)?;
        let refused = |refusal| Error::unreadable(path, refusal);
        let text = Text::decode(data).map_err(refused)?;
        let note = parse(path, &text, &Options::default()).map_err(refused)?;

        let (mut resolver, mut found) = (Resolver::new(tables), FxHashMap::default());
        let mut add = |link: &str, name: Option<String>, kind: Option<(String, String)>| {
            if let Resolution::Bound(slot) = resolver.name(&head.label, link)? {
                let new = || Mention {
                    link: link.into(),
                    ..Mention::default()
                };
                let mention = found.entry(resolver.note(slot).0).or_insert_with(new);
                mention.name = mention.name.take().or(name);
                mention.kinds.extend(kind);
            }
            Ok::<_, Error>(())
        };
        for observation in &note.observations {
            let subject = observation.subject.as_deref().unwrap_or_default();
            add(
                subject,
                value(&observation.attributes, "subject_name"),
                None,
            )?;
        }
        for relation in &note.relations {
            let of = |key| value(&relation.attributes, key);
            let subject = relation.subject.as_deref().unwrap_or_default();
            add(subject, of("subject_name"), None)?;
            let kind = of("kind").map(|kind| (kind, of("sub_kind").unwrap_or_default()));
            add(&relation.target, of("name"), kind)?;
        }
        Ok(self.mentions.insert(companion, Box::new(found)))
    }
}

fn value(attributes: &[(String, String)], key: &str) -> Option<String> {
    let found = attributes.iter().find(|(own, _)| own == key);
    found.map(|(_, value)| value.clone())
}

/// The entity's path and title as an event spelt them. They differ from the stored ones only in
/// case, so the index of names holds for both.
fn spelling<'a>(stored: &Label<'a>, mention: Option<&'a Mention>) -> (String, &'a str) {
    let Some(mention) = mention else {
        return (stored.path.into(), stored.title);
    };
    let bare = strip_note_extension(&mention.link);
    let path = Some(format!("{bare}.md")).filter(|path| fold(path) == fold(stored.path));
    let title = mention.name.as_deref().or(bare.rsplit('/').next());
    let title = title.filter(|title| fold(title) == fold(stored.title));
    (
        path.unwrap_or_else(|| stored.path.into()),
        title.unwrap_or(stored.title),
    )
}

/// A frontmatter value that reads back as this text and is never a link, as the service spells it.
fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    let is_plain = text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && !text.ends_with([' ', '@'])
        && (text.chars()).all(|c| c.is_alphanumeric() || "_ ./'()+@-".contains(c))
        && !KEYWORDS.contains(&text.to_lowercase().as_str());
    if is_plain {
        return text.into();
    }
    let (mut quoted, mut rest) = (String::from('"'), text.chars().peekable());
    while let Some(c) = rest.next() {
        let is_unprintable =
            c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c);
        if is_unprintable || (c == '[' && rest.peek() == Some(&'[')) {
            _ = write!(quoted, "\\u{:04x}", u32::from(c));
        } else {
            quoted.extend(matches!(c, '"' | '\\').then_some('\\'));
            quoted.push(c);
        }
    }
    quoted + "\""
}
