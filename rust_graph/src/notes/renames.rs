//! Renaming a tag, a field, a verb or a type in one note's text, in every form that it takes.
//!
//! Only the parser knows which words are tags or keys, in each dialect. So every place that spells
//! the old name gets a numbered marker, the note is parsed, and the markers that turn up in a name
//! of the right kind are the places to change. The result is parsed too, and must say the same.

use std::ops::Range;

use notelith_parser::{
    Data, Encoding, Entry, Millis, Note, Options, Origin, Text, nfc, parse_as, snake,
};
use regex::{Regex, RegexBuilder};

/// A marker is its number between two of these, which every kind of name may hold.
const MARK: &str = "zqxj";
const SCHEMA_TYPE: &str = "schema";

/// What a name is the name of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NameKind {
    Tag,
    Field,
    Verb,
    Type,
}

/// One name's change into another.
pub struct Rename {
    kind: NameKind,
    /// In the form in which names of this kind are compared.
    old: String,
    new: String,
    /// Finds every spelling of the old name, and more.
    spellings: Regex,
}

/// A note after a rename.
pub struct Renamed {
    pub data: Vec<u8>,
    /// Its frontmatter now lists the new tag twice.
    pub has_repeat: bool,
}

/// The name of a field in a schema, without what follows it, as in `due?(array)`.
fn declared_name(key: &str) -> &str {
    key.split(['?', '(']).next().unwrap_or_default().trim_end()
}

fn entries_under<'n>(entries: &'n [Entry], key: &str) -> &'n [Entry] {
    match entries
        .iter()
        .find(|entry| entry.key == key)
        .map(|entry| &entry.value.data)
    {
        Some(Data::Map(inner)) => inner,
        _ => &[],
    }
}

/// All that a rename must leave alone, apart from names.
fn outline(note: &Note) -> [usize; 6] {
    let Note {
        frontmatter,
        observations,
        relations,
        tasks,
        fields,
        headings,
        ..
    } = note;
    // Where a tag is a link too, two that become one may be listed once.
    let links = relations.iter().filter(|own| !own.optional).count();
    [
        frontmatter.len(),
        observations.len(),
        links,
        tasks.len(),
        fields.len(),
        headings.len(),
    ]
}

fn encoded(text: &str, encoding: Encoding) -> Option<Vec<u8>> {
    match encoding {
        Encoding::Utf8 => Some(text.into()),
        Encoding::Utf16Le => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        Encoding::Utf16Be => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        Encoding::Windows1252 => text.chars().map(|c| u8::try_from(c).ok()).collect(),
    }
}

/// A name without its markers, and their numbers with the place of each in that name.
fn unmarked(name: &str) -> (String, Vec<(usize, usize)>) {
    let (mut plain, mut markers, mut rest) = (String::new(), Vec::new(), name);
    while let Some((before, after)) = rest.split_once(MARK) {
        plain.push_str(before);
        match after
            .split_once(MARK)
            .and_then(|(number, end)| Some((number.parse().ok()?, end)))
        {
            Some((number, end)) => {
                markers.push((number, plain.len()));
                rest = end;
            }
            None => {
                plain.push_str(MARK);
                rest = after;
            }
        }
    }
    (plain + rest, markers)
}

impl Rename {
    /// `None` if the old name has nothing to look for.
    pub fn new(kind: NameKind, old: &str, new: &str) -> Option<Self> {
        let old = Self::compared(kind, old);
        let pattern = match kind {
            NameKind::Tag => regex::escape(&old),
            _ => Vec::from_iter(old.split('_').map(regex::escape)).join(r"[ \t_.\\-]*"),
        };
        let spellings = RegexBuilder::new(&pattern)
            .case_insensitive(true)
            .build()
            .ok()?;
        (!spellings.is_match("")).then(|| Self {
            kind,
            old,
            new: new.into(),
            spellings,
        })
    }

    fn compared(kind: NameKind, name: &str) -> String {
        match kind {
            NameKind::Tag => nfc(name).to_lowercase(),
            _ => snake(name),
        }
    }

    /// Whether this is the old name, or for a tag one nested under it.
    fn is_old(&self, name: &str) -> bool {
        let is_rest =
            |rest: &str| rest.is_empty() || (self.kind == NameKind::Tag && rest.starts_with('/'));
        Self::compared(self.kind, name)
            .strip_prefix(&self.old)
            .is_some_and(is_rest)
    }

    /// Whether a spelling could be a whole name. A marker in any other might unmake a key such as
    /// `tags`, and hide the names under it.
    fn may_be_name(&self, source: &str, place: &Range<usize>) -> bool {
        let (before, after) = (&source[..place.start], &source[place.end..]);
        let is_key = || {
            let padding = [' ', '\t', '"', '\''];
            let (start, end) = (
                before.trim_end_matches(padding),
                after.trim_start_matches(padding),
            );
            start.ends_with(['\n', '\r', '{']) && end.starts_with([':', '='])
        };
        let is_value = matches!(self.kind, NameKind::Tag | NameKind::Type);
        let is_part =
            before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
        !(is_part || (is_value && is_key()))
    }

    /// The note's names of our kind. A schema note's declarations count as uses.
    fn names<'n>(&self, note: &'n Note, is_schema: bool) -> Vec<&'n str> {
        let keys = |entries: &'n [Entry]| entries.iter().map(|entry| declared_name(&entry.key));
        let fields = entries_under(&note.frontmatter, SCHEMA_TYPE);
        let settings = entries_under(entries_under(&note.frontmatter, "settings"), "frontmatter");
        let text = |entry: &'n Entry| match &entry.value.data {
            Data::Text(text) => Some(text.split(',').next()?.trim()),
            _ => None,
        };
        match self.kind {
            NameKind::Tag => note
                .tags
                .iter()
                .chain(&note.inline_tags)
                .map(|tag| &**tag)
                .collect(),
            NameKind::Field | NameKind::Verb if is_schema => {
                keys(fields).chain(keys(settings)).collect()
            }
            NameKind::Field => (note.frontmatter.iter().map(|entry| &*entry.key))
                .chain(
                    note.observations
                        .iter()
                        .filter_map(|own| own.category.as_deref()),
                )
                .chain(note.fields.iter().map(|field| &*field.key))
                .collect(),
            NameKind::Verb => note
                .relations
                .iter()
                .filter_map(|own| own.verb.as_deref())
                .collect(),
            NameKind::Type if is_schema => {
                let entity = note
                    .frontmatter
                    .iter()
                    .filter(|entry| entry.key == "entity");
                entity.chain(fields).filter_map(text).collect()
            }
            NameKind::Type if note.listed_types.is_empty() => {
                note.declared_type.as_deref().into_iter().collect()
            }
            NameKind::Type => note.listed_types.iter().map(|name| &**name).collect(),
        }
    }

    /// The note with the new name, or `None` if it lacks the old one. An error says why it cannot
    /// have the new one.
    pub fn apply(
        &self,
        path: &str,
        data: &[u8],
        options: Options,
        written: Millis,
    ) -> Result<Option<Renamed>, String> {
        let read = |data: &[u8]| {
            let text = Text::decode(data).map_err(|refusal| refusal.message)?;
            parse_as(Origin::Stored, path, &text, &Options { written, ..options })
                .map_err(|refusal| refusal.message)
        };
        let text = Text::decode(data).map_err(|refusal| refusal.message)?;
        let source = text.as_str();
        let found: Vec<Range<usize>> = self
            .spellings
            .find_iter(source)
            .map(|own| own.range())
            .filter(|place| self.may_be_name(source, place))
            .collect();
        if found.is_empty() {
            return Ok(None);
        }
        let (mut marked, mut done) = (String::with_capacity(source.len() + 16 * found.len()), 0);
        for (number, place) in found.iter().enumerate() {
            marked.extend([&source[done..place.end], MARK, &number.to_string(), MARK]);
            done = place.end;
        }
        let probe = read((marked + &source[done..]).as_bytes())?;
        // A marker makes a tag of `#2026` and of a colour, and unmakes a word that the parser knows.
        let is_delicate = self.kind == NameKind::Field
            || self.old.chars().all(|c| c.is_ascii_hexdigit())
            || source.contains(MARK);
        let before = if is_delicate { &read(data)? } else { &probe };
        let is_schema = before
            .declared_type
            .as_deref()
            .is_some_and(|own| snake(&unmarked(own).0) == SCHEMA_TYPE);

        let (mut places, mut wanted) = (Vec::new(), Vec::new());
        for name in self.names(&probe, is_schema) {
            let (plain, markers) = unmarked(name);
            let is_real = !is_delicate || self.names(before, is_schema).contains(&&*plain);
            match markers.first().filter(|_| is_real && self.is_old(&plain)) {
                Some(&(number, end)) if number < found.len() => {
                    places.push(found[number].clone());
                    wanted.push(Self::compared(
                        self.kind,
                        &format!("{}{}", self.new, &plain[end..]),
                    ));
                }
                _ => wanted.extend(is_real.then(|| Self::compared(self.kind, &plain))),
            }
        }
        if places.is_empty() {
            return Ok(None);
        }
        places.sort_unstable_by_key(|place| place.start);
        places.dedup();
        let (mut out, mut done) = (Vec::with_capacity(data.len() + 64), 0);
        for place in places {
            // In a schema, a capital letter makes a type's name a link to such a note.
            let is_link = is_schema
                && self.kind == NameKind::Type
                && source[place.clone()].starts_with(char::is_uppercase);
            let (first, rest) = self
                .new
                .split_at(self.new.ceil_char_boundary(usize::from(is_link)));
            let new = encoded(&(first.to_uppercase() + rest), text.encoding());
            out.extend(&data[done..text.byte_offset(place.start)]);
            out.extend(new.ok_or("its encoding, Windows-1252, cannot hold the new name")?);
            done = text.byte_offset(place.end);
        }
        out.extend(&data[done..]);
        if out == data {
            return Ok(None);
        }
        self.checked(before, &read(&out)?, is_schema, wanted)
            .map(|has_repeat| {
                Some(Renamed {
                    data: out,
                    has_repeat,
                })
            })
    }

    /// Refuses a result that does not have just the names wanted. Says if a listed tag repeats.
    fn checked(
        &self,
        before: &Note,
        after: &Note,
        is_schema: bool,
        mut wanted: Vec<String>,
    ) -> Result<bool, String> {
        let new = Self::compared(self.kind, &self.new);
        let keyed = |note: &Note| {
            note.frontmatter
                .iter()
                .filter(|own| snake(&unmarked(&own.key).0) == new)
                .count()
        };
        if new != self.old
            && keyed(before) > 0
            && (keyed(after) > keyed(before) || after.frontmatter.len() < before.frontmatter.len())
        {
            return Err(format!(
                "its frontmatter already has the key `{}`",
                self.new
            ));
        }
        let mut now: Vec<String> = self
            .names(after, is_schema)
            .into_iter()
            .map(|own| Self::compared(self.kind, own))
            .collect();
        for names in [&mut now, &mut wanted] {
            names.sort_unstable();
            names.dedup();
        }
        if now != wanted || outline(before) != outline(after) {
            return Err(format!(
                "there, `{}` would not be read as the old name is",
                self.new
            ));
        }
        let is_repeat = |(at, tag): (usize, &String)| {
            after.tags[..at].contains(tag) && tag.starts_with(&self.new)
        };
        Ok(self.kind == NameKind::Tag && after.tags.iter().enumerate().any(is_repeat))
    }
}
