//! Reads a note under its source's options and pack.

use notelith_parser::logseq::PageNaming;
use notelith_parser::{
    Data, Dialect, Entry, LinkForm, Millis, Note, Options, Origin, Relation, Text, Value, nfc,
    parse_as, snake,
};

use crate::error::{Error, Result};
use crate::notes::inference::{Inference, infer};
use crate::notes::names::fold;
use crate::notes::paths::suffixes;
use crate::notes::traits;
use crate::storage::footprints::Link;
use crate::storage::records::Strings;

const DEFAULT_TYPE: &str = "note";

/// The keys under which a map in a linking field may hold the note's name.
const NAME_KEYS: [&str; 3] = ["name", "slug", "title"];

/// The parser options of a source, and its pack's rules for types and links. Types are in snake
/// case, and each list is in order of priority.
#[derive(Debug, Default)]
pub struct Rules {
    pub source: String,
    pub options: Options,
    /// Only for the dialect of Logseq.
    pub page_naming: PageNaming,
    /// The types that mean something to the service, and so count only as a note's one type.
    pub reserved_types: Vec<String>,
    pub default_verb: String,
    /// A folded path prefix, and the type that it implies.
    pub prefixes: Vec<(String, String)>,
    /// Traits that together imply a type, where no prefix does.
    pub signs: Vec<(Vec<String>, String)>,
    pub field_links: Vec<FieldLink>,
    pub inferences: Vec<Inference>,
}

/// A frontmatter key whose values name notes.
#[derive(Debug)]
pub struct FieldLink {
    pub page_type: Option<String>,
    pub key: String,
    pub verb: String,
    pub inbound: bool,
}

/// A parsed note with the rules applied: all that its own path and bytes decide.
pub(crate) struct Reading<'a> {
    pub text: Text<'a>,
    pub note: Note,
    pub note_type: String,
    pub dialect: Dialect,
    /// One for each of `note.relations`.
    pub roles: Vec<Role<'a>>,
}

/// The verb and direction that the pack gives a relation.
#[derive(Default)]
pub(crate) struct Role<'a> {
    /// Replaces the relation's own verb.
    pub verb: Option<&'a str>,
    pub inbound: bool,
    /// The relation is a plain frontmatter value, not a wikilink.
    pub plain: bool,
    /// Pairs of verb and target type, as `Link::inferences` holds them.
    pub inferences: Vec<&'a str>,
}

impl Rules {
    /// Adds a rule that notes under this path prefix have this type.
    pub fn add_prefix(&mut self, prefix: &str, note_type: String) {
        let prefix = fold(prefix.trim_start_matches('/')).into_owned();
        self.prefixes.push((prefix, note_type));
    }

    fn type_of(&self, path: &str, note: &Note) -> &str {
        let path = fold(path);
        let starts: Vec<&str> = suffixes(&path).collect();
        let fits = |prefix: &str| starts.iter().any(|rest| rest.starts_with(prefix));
        let rule = self.prefixes.iter().find(|(prefix, _)| fits(prefix));
        let by_path = rule.map_or(DEFAULT_TYPE, |(_, note_type)| note_type);
        if by_path != DEFAULT_TYPE || self.signs.is_empty() {
            return by_path;
        }
        let own = traits::of(note);
        let has = |wanted: &String| own.binary_search(wanted).is_ok();
        let sign = self.signs.iter().find(|(all, _)| all.iter().all(has));
        sign.map_or(DEFAULT_TYPE, |(_, note_type)| note_type)
    }

    fn field_link(&self, page_type: &str, key: &str) -> Option<&FieldLink> {
        self.field_links
            .iter()
            .find(|rule| rule.key == key && rule.page_type.as_ref().is_none_or(|t| t == page_type))
    }

    /// Reads a note that a store holds.
    pub(crate) fn read<'a>(
        &'a self,
        path: &str,
        data: &'a [u8],
        written: Millis,
    ) -> Result<Reading<'a>> {
        self.read_as(Origin::Stored, path, data, written)
    }

    /// Parses a note, and works out its type and the verbs of its links.
    pub(crate) fn read_as<'a>(
        &'a self,
        origin: Origin,
        path: &str,
        data: &'a [u8],
        written: Millis,
    ) -> Result<Reading<'a>> {
        let refused = |refusal| Error::unreadable(path, refusal);
        let text = Text::decode(data).map_err(refused)?;
        let options = Options {
            written,
            ..self.options
        };
        let mut note = parse_as(origin, path, &text, &options).map_err(refused)?;
        if options.dialect == Dialect::Logseq {
            note.names.splice(..0, self.page_naming.names(path));
        }
        (note.listed_types).retain(|name| !self.reserved_types.contains(&snake(name)));
        let declared = note.declared_type.as_deref();
        let note_type = declared
            .unwrap_or_else(|| self.type_of(path, &note))
            .to_owned();
        let page_type = snake(&note_type);

        let mut roles: Vec<Role> = Vec::with_capacity(note.relations.len());
        for (index, relation) in note.relations.iter().enumerate() {
            roles.push(match (&relation.verb, relation.form) {
                (Some(key), form) if form.is_in_frontmatter() => self
                    .field_link(&page_type, key)
                    .map_or_else(Role::default, |rule| rule.role(false)),
                (Some(_), _) => Role::default(),
                (None, _) => Role {
                    verb: Some(&self.default_verb),
                    inferences: infer(&self.inferences, &page_type, text.as_str(), &note, index),
                    ..Role::default()
                },
            });
        }
        for entry in &note.frontmatter {
            if let Some(rule) = self.field_link(&page_type, &entry.key) {
                add_plain_links(entry, text.as_str(), &mut note.relations);
                roles.resize_with(note.relations.len(), || rule.role(true));
            }
        }
        Ok(Reading {
            text,
            note,
            note_type,
            dialect: options.dialect,
            roles,
        })
    }
}

impl FieldLink {
    fn role(&self, plain: bool) -> Role<'_> {
        Role {
            verb: Some(&self.verb),
            inbound: self.inbound,
            plain,
            inferences: Vec::new(),
        }
    }
}

/// Adds a relation for each value of `entry` that could be a note's name. The parser has already
/// made one of each wikilink.
fn add_plain_links(entry: &Entry, text: &str, relations: &mut Vec<Relation>) {
    let values = match &entry.value.data {
        Data::List(values) => &values[..],
        _ => std::slice::from_ref(&entry.value),
    };
    for (name, value) in values.iter().filter_map(name_in) {
        if name.is_empty()
            || ["[[", "](", "://", "{{", "\n"]
                .iter()
                .any(|s| name.contains(s))
        {
            continue;
        }
        // A name spelt with escapes has an empty span.
        let start = value.span.start;
        let found = text.get(value.span.clone()).and_then(|t| t.find(name));
        let span = found.map_or(start..start, |at| start + at..start + at + name.len());
        relations.push(Relation {
            target: nfc(name).into_owned(),
            form: LinkForm::Frontmatter,
            line: value.line,
            target_span: span.clone(),
            span,
            ..Relation::default()
        });
    }
}

fn name_in(value: &Value) -> Option<(&str, &Value)> {
    match &value.data {
        Data::Text(name) => Some((name.trim(), value)),
        Data::Map(entries) => NAME_KEYS.iter().find_map(|key| {
            let entry = entries.iter().find(|entry| entry.key == *key)?;
            matches!(entry.value.data, Data::Text(_)).then(|| name_in(&entry.value))?
        }),
        _ => None,
    }
}

impl Reading<'_> {
    /// Whether the relation is a Markdown link that Obsidian would follow as it does a wikilink.
    pub fn is_by_name(&self, relation: &Relation) -> bool {
        self.dialect == Dialect::Obsidian && relation.form.is_path() && !relation.optional
    }

    /// One link for each relation. `buffers` keeps what they borrow.
    pub fn links<'s>(&'s self, buffers: &'s mut Vec<Vec<u8>>) -> Vec<Link<'s>> {
        buffers.resize(self.roles.len(), Vec::new());
        let relations = self.note.relations.iter().zip(&self.roles).zip(buffers);
        relations
            .map(|((relation, role), buffer)| Link {
                target: &relation.target,
                whole_target: relation.whole_target.as_deref().unwrap_or(""),
                subject: relation.subject.as_deref().unwrap_or(""),
                verb: role.verb.or(relation.verb.as_deref()).unwrap_or(""),
                inferences: Strings::pack(role.inferences.iter().copied(), buffer),
                line: relation.line,
                defined_path: relation.defined_path.as_deref().unwrap_or(""),
                markdown: relation.form.is_path(),
                by_name: self.is_by_name(relation),
                optional: relation.attachment || relation.optional,
                inbound: role.inbound,
            })
            .collect()
    }
}
