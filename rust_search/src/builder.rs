//! Builds a segment from notes: reads them into tokens, then sorts the tokens by term.

use notelith_graph::{DEFAULT_LANE, Head, Id, Outline, Result, Tables};
use rustc_hash::FxHashMap;

use crate::documents::{Documents, FIELDS, Field, Group, SHARED, SHARED_NAME};
use crate::documents::{category_hash, name_hash};
use crate::languages::{Language, Tally};
use crate::mentions::name_terms;
use crate::passages::NoteText;
use crate::postings::{Doc, PostingsWriter};
use crate::segment::{Bytes, Location, Segment, encode_terms};
use crate::vocabulary::{GAP, SAME_POSITION, Token, Vocabulary};
use crate::words::is_in_phrases;

/// What any note costs to index, in bytes of text that cost as much.
pub const BYTES_PER_NOTE: usize = 256;

/// A note to index.
pub struct Entry<'t> {
    id: Id,
    group: Group,
    /// Its title, then its aliases and what its source's dialect calls it or its blocks.
    names: Vec<&'t str>,
    heading: &'t str,
    data: &'t [u8],
    outline: &'t [u8],
}

impl<'t> Entry<'t> {
    /// The note as it is now. `None` if it is gone.
    pub fn find(tables: &'t dyn Tables, id: Id) -> Result<Option<Self>> {
        let Some(head) = Head::find(tables, id)? else {
            return Ok(None);
        };
        let lane = match head.lane {
            _ if head.shared => SHARED,
            "" => name_hash(DEFAULT_LANE),
            lane => name_hash(lane),
        };
        Ok(Some(Self {
            id,
            group: (name_hash(head.label.source), lane),
            names: (std::iter::once(head.label.title).chain(head.aliases.iter()))
                .chain(head.names.iter().filter(|name| !is_id(name)))
                .collect(),
            heading: head.heading,
            data: head.unchecked_text(tables, id)?,
            outline: Outline::packed(tables, id)?,
        }))
    }

    /// What it costs to index, in bytes of text.
    pub fn weight(&self) -> usize {
        BYTES_PER_NOTE + self.data.len()
    }
}

/// Whether a name is the UUID of a block or page. Many of those would drown a title's words.
fn is_id(name: &str) -> bool {
    matches!(name.len(), 32 | 36) && name.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
}

/// Builds a segment in memory. The entries must be in the order of their ids.
pub fn build(entries: &[Entry]) -> Segment {
    let mut builder = Builder::default();
    entries.iter().for_each(|entry| builder.add_note(entry));
    builder.finish()
}

/// The tokens of one field's documents, one document after another.
#[derive(Default)]
struct Stream {
    tokens: Vec<Token>,
    ends: Vec<usize>,
}

#[derive(Default)]
struct Builder {
    vocabulary: Vocabulary,
    streams: [Stream; FIELDS],
    documents: Documents,
    groups: FxHashMap<Group, u32>,
}

impl Builder {
    fn add_note(&mut self, entry: &Entry) {
        let Some(reading) = NoteText::new(entry.data, entry.outline) else {
            return;
        };
        let (text, id, group) = (reading.text(), entry.id, self.number(entry.group));
        self.documents.notes.push((id, entry.weight() as u32));
        let (mut values, mut language) = (Vec::from_iter(reading.values()), None);
        for span in reading.passages() {
            values.insert(0, &text[span]);
            language = self.add_passage(id, group, &values).or(language);
            values.clear();
        }
        self.add(Field::Title, id, group, language, &entry.names);
        self.add_names(entry.names.iter().chain([&entry.heading]));
        for (span, category) in &reading.outline.observations {
            self.documents.categories.push(category_hash(category));
            let said = text.get(span.clone()).unwrap_or_default();
            self.add(Field::Observation, id, group, language, &[said]);
        }
        if let (source, SHARED) = entry.group {
            let group = self.number((source, SHARED_NAME));
            self.add(Field::Title, id, group, None, &entry.names[..1]);
            self.add_names(&entry.names[..1]);
            self.add(Field::Text, id, group, None, &entry.names[..1]);
        }
    }

    /// Gives the last title the terms by which other text mentions it. They add nothing to its length.
    fn add_names<'a>(&mut self, names: impl IntoIterator<Item = &'a &'a str>) {
        let Stream { tokens, ends } = &mut self.streams[Field::Title as usize];
        for term in names.into_iter().flat_map(|name| name_terms(name)) {
            tokens.push(self.vocabulary.token(&term) | SAME_POSITION);
        }
        ends.pop();
        ends.push(tokens.len());
    }

    fn number(&mut self, group: Group) -> u32 {
        *self.groups.entry(group).or_insert_with(|| {
            self.documents.groups.push(group);
            self.documents.groups.len() as u32 - 1
        })
    }

    /// Adds a passage, and returns its language. Only reading it tells that, so one that is not in
    /// English is read twice.
    fn add_passage(&mut self, id: Id, group: u32, texts: &[&str]) -> Option<Language> {
        let start = self.streams[Field::Text as usize].tokens.len();
        let (terms, tally) = self.read(Field::Text, None, texts);
        let language = tally.language(terms);
        if language.is_some() {
            self.streams[Field::Text as usize].tokens.truncate(start);
            self.read(Field::Text, language, texts);
        }
        self.close(Field::Text, id, group, terms);
        language
    }

    /// Adds a document that is made of these texts.
    fn add(
        &mut self,
        field: Field,
        id: Id,
        group: u32,
        language: Option<Language>,
        texts: &[&str],
    ) {
        let (terms, _) = self.read(field, language, texts);
        self.close(field, id, group, terms);
    }

    fn read(&mut self, field: Field, language: Option<Language>, texts: &[&str]) -> (usize, Tally) {
        let (tokens, mut tally) = (&mut self.streams[field as usize].tokens, Tally::default());
        let mut terms = 0;
        for (at, text) in texts.iter().enumerate() {
            tokens.extend((at > 0).then_some(GAP));
            let start = tokens.len();
            self.vocabulary.read(text, language, tokens, &mut tally);
            terms += tokens.len() - start;
        }
        (terms, tally)
    }

    fn close(&mut self, field: Field, id: Id, group: u32, terms: usize) {
        let stream = &mut self.streams[field as usize];
        stream.ends.push(stream.tokens.len());
        self.documents.columns[field as usize].push(id, group, terms);
    }

    fn finish(self) -> Segment {
        let terms = self.vocabulary.into_terms();
        let mut locations = vec![[Location::default(); FIELDS]; terms.len()];
        let (mut writer, mut places) = (PostingsWriter::new(), Vec::new());
        for (field, stream) in self.streams.into_iter().enumerate() {
            let bounds = stream.sort_into(&mut places, terms.len());
            for ((term, token), locations) in terms.iter().zip(&mut locations) {
                let places = &places[bounds[*token as usize]..bounds[*token as usize + 1]];
                if !places.is_empty() {
                    locations[field] = Location {
                        documents: writer.documents.len(),
                        positions: writer.positions.len(),
                        document_count: writer.write(places, is_in_phrases(term)),
                    };
                }
            }
        }
        let terms = terms.iter().map(|(term, _)| &**term).zip(locations);
        Segment {
            terms: Bytes::Owned(encode_terms(terms)),
            postings: Bytes::Owned(writer.documents),
            positions: Bytes::Owned(writer.positions),
            documents: self.documents,
            name_starts: Default::default(),
            files: None,
        }
    }
}

impl Stream {
    /// Fills `places` with the document and position of each token, by a counting sort. Those of
    /// the token `n` lie between the returned numbers `n` and `n + 1`.
    fn sort_into(self, places: &mut Vec<(Doc, u32)>, terms: usize) -> Vec<usize> {
        let mut bounds = vec![0; terms + 2];
        for &token in self.tokens.iter().filter(|&&token| token != GAP) {
            bounds[(token & !SAME_POSITION) as usize + 2] += 1;
        }
        for at in 1..bounds.len() {
            bounds[at] += bounds[at - 1];
        }
        places.resize(places.len().max(self.tokens.len()), (0, 0));
        let mut start = 0;
        for (doc, end) in (0..).zip(self.ends) {
            let mut position = 0;
            for &token in &self.tokens[start..end] {
                position += u32::from(token & SAME_POSITION == 0);
                if token != GAP {
                    let next = &mut bounds[(token & !SAME_POSITION) as usize + 1];
                    places[*next] = (doc, position);
                    *next += 1;
                }
            }
            start = end;
        }
        bounds
    }
}
