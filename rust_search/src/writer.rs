//! The index's schema and writer. It has a document for each passage and each observation of a
//! note.

use std::iter::Peekable;
use std::path::Path;

use notelith_graph::Id;
use rustc_hash::FxHashMap;
use tantivy::indexer::{IndexWriterOptions, LogMergePolicy, NoMergePolicy, UserOperation};
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema};
use tantivy::schema::{TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use tantivy::{Index, IndexWriter, Result, TantivyDocument, Term};

use crate::passages::NoteText;
use crate::words::{UNSTEMMED, Word, fold, pair_up, stem, words};

// The fields, in the order of `schema`. A note's first passage also has its title and values.
/// The field of a note's title, aliases and names in its dialect.
pub const TITLE: Field = Field::from_field_id(0);
/// The field of a passage.
pub const TEXT: Field = Field::from_field_id(1);
/// The field of an observation.
pub const OBSERVATION: Field = Field::from_field_id(2);
const ID: Field = Field::from_field_id(3);
const SOURCE: Field = Field::from_field_id(4);
const PLACE: Field = Field::from_field_id(5);
const CATEGORY: Field = Field::from_field_id(6);
const LANE: Field = Field::from_field_id(7);
/// The names of the numeric fields.
pub const COLUMNS: [&str; 5] = ["id", "source", "place", "category", "lane"];

/// In place of a lane's hash, for an entity that lanes share. A token for some lanes searches only
/// its name, since another lane may have given its kind. Other callers search the whole note.
const SHARED: u64 = 0;
/// In place of a lane's hash, for the document that holds only a shared entity's name.
pub const SHARED_NAME: u64 = 1;

// A document's place. Those from `FIRST_OBSERVATION` on count the note's observations.
/// The place of a note's first passage.
pub const FIRST_PASSAGE: u64 = 0;
const LATER_PASSAGE: u64 = 1;
/// The place of a note's first observation.
pub const FIRST_OBSERVATION: u64 = 2;

const TOKENIZER: &str = "words";
const BYTES_PER_THREAD: usize = 96 << 20;
const NOTES_PER_THREAD: usize = 5_000;
const MOST_THREADS: usize = 4;
const REMEMBERED_STEMS: usize = 200_000;

/// The index's Tantivy schema.
pub fn schema() -> Schema {
    let mut schema = Schema::builder();
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(TOKENIZER)
        .set_index_option(IndexRecordOption::WithFreqsAndPositions);
    let text = TextOptions::default().set_indexing_options(indexing);
    for name in ["title", "text", "observation"] {
        schema.add_text_field(name, text.clone());
    }
    schema.add_u64_field(COLUMNS[0], FAST | INDEXED);
    for name in &COLUMNS[1..] {
        schema.add_u64_field(name, FAST);
    }
    schema.build()
}

/// The hash of a source's or lane's name. It is FNV-1a, which no release of a library can change.
pub fn name_hash(name: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

/// The hash of a category, ignoring case.
pub fn category_hash(name: &str) -> u64 {
    name_hash(&notelith_parser::nfc(name.trim()).to_lowercase())
}

/// A note to index.
pub struct Entry<'a> {
    pub source: &'a str,
    /// `None` for an entity that lanes share.
    pub lane: Option<&'a str>,
    pub path: &'a str,
    /// What its source's dialect calls it or its blocks.
    pub names: Vec<&'a str>,
    pub data: &'a [u8],
}

/// The keyword index's one writer.
pub struct WordWriter {
    writer: IndexWriter,
    fresh: bool,
}

impl WordWriter {
    /// Opens the index, or with `fresh` creates it. `notes`, about how many will be updated, sets
    /// the number of threads.
    pub fn open(folder: &Path, fresh: bool, notes: usize) -> Result<Self> {
        let index = match fresh {
            true => Index::create_in_dir(folder, schema())?,
            false => Index::open_in_dir(folder)?,
        };
        index
            .tokenizers()
            .register(TOKENIZER, WordTokenizer::default());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let options = IndexWriterOptions::builder()
            .num_worker_threads((notes / NOTES_PER_THREAD).clamp(1, cores.min(MOST_THREADS)))
            .memory_budget_per_thread(BYTES_PER_THREAD)
            .num_merge_threads(1);
        let writer = index.writer_with_options(options.build())?;
        let mut policy = LogMergePolicy::default();
        policy.set_del_docs_ratio_before_merge(0.3);
        policy.set_min_layer_size(1_000);
        writer.set_merge_policy(Box::new(policy));
        Ok(Self { writer, fresh })
    }

    /// Replaces what the index has of a note. `None` drops it.
    pub fn update(&self, id: Id, entry: Option<Entry>) -> Result<()> {
        let dropped = Term::from_field_u64(ID, id.into());
        let drop = (!self.fresh).then_some(UserOperation::Delete(dropped));
        let added = entry.and_then(|entry| documents(id, &entry));
        let added = added.into_iter().flatten().map(UserOperation::Add);
        let operations: Vec<_> = drop.into_iter().chain(added).collect();
        self.writer.run(operations).map(|_| ())
    }

    /// Commits, storing `mark` with the commit. A dropped document stays in its segment's files
    /// until that is merged, which `erase` forces.
    pub fn commit(mut self, mark: &str, erase: bool) -> Result<()> {
        if erase {
            self.writer.set_merge_policy(Box::new(NoMergePolicy));
        }
        let mut commit = self.writer.prepare_commit()?;
        commit.set_payload(mark);
        commit.commit()?;
        if erase {
            let segments = self.writer.index().searchable_segment_metas()?.into_iter();
            let ids: Vec<_> = segments
                .filter(|s| s.has_deletes())
                .map(|s| s.id())
                .collect();
            if !ids.is_empty() {
                self.writer.merge(&ids).wait()?;
            }
            self.writer.garbage_collect_files().wait()?;
        }
        self.writer.wait_merging_threads()
    }
}

fn documents(id: Id, entry: &Entry) -> Option<Vec<TantivyDocument>> {
    let reading = NoteText::new(entry.path, entry.data)?;
    let (text, note) = (reading.text(), &reading.note);
    let document = |field, text: &str, place, category, lane| {
        let mut document = TantivyDocument::with_capacity(text.len() + 64);
        document.add_text(field, text);
        document.add_u64(ID, id.into());
        document.add_u64(SOURCE, name_hash(entry.source));
        document.add_u64(LANE, lane);
        document.add_u64(PLACE, place);
        document.add_u64(CATEGORY, category);
        document
    };
    let (mut found, lane) = (Vec::new(), entry.lane.map_or(SHARED, name_hash));
    for span in reading.passages() {
        let place = [LATER_PASSAGE, FIRST_PASSAGE][usize::from(found.is_empty())];
        found.push(document(TEXT, &text[span], place, 0, lane));
    }
    for name in [&note.title].into_iter().chain(&note.aliases) {
        found[0].add_text(TITLE, name);
    }
    for name in entry.names.iter().filter(|name| !is_id(name)) {
        found[0].add_text(TITLE, name);
    }
    for (value, _) in reading.values() {
        found[0].add_text(TEXT, value);
    }
    for (place, observation) in (FIRST_OBSERVATION..).zip(&note.observations) {
        let category = category_hash(observation.category.as_deref().unwrap_or_default());
        let said = text.get(observation.span.clone()).unwrap_or_default();
        found.push(document(OBSERVATION, said, place, category, lane));
    }
    if entry.lane.is_none() {
        let mut name = document(TEXT, &note.title, FIRST_PASSAGE, 0, SHARED_NAME);
        name.add_text(TITLE, &note.title);
        found.push(name);
    }
    Some(found)
}

/// Whether a name is the UUID of a block or page. Many of those would drown a title's words.
fn is_id(name: &str) -> bool {
    matches!(name.len(), 32 | 36) && name.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
}

/// Gives each word's stem. At the same position it gives the word itself if that differs, or in
/// unspaced text the pair that the character starts.
#[derive(Clone, Default)]
struct WordTokenizer {
    stems: FxHashMap<String, String>,
    token: Token,
    second: String,
}

struct Stream<'a> {
    terms: &'a mut WordTokenizer,
    text: &'a str,
    words: Peekable<Box<dyn Iterator<Item = Word> + 'a>>,
}

impl Tokenizer for WordTokenizer {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        self.token.reset();
        self.second.clear();
        if self.stems.len() > REMEMBERED_STEMS {
            self.stems.clear();
        }
        let words: Box<dyn Iterator<Item = Word>> = Box::new(words(text));
        Stream {
            terms: self,
            text,
            words: words.peekable(),
        }
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        let WordTokenizer {
            stems,
            token,
            second,
        } = &mut *self.terms;
        token.text.clear();
        if !second.is_empty() {
            std::mem::swap(&mut token.text, second);
            return true;
        }
        let Some(word) = self.words.next() else {
            return false;
        };
        token.position = token.position.wrapping_add(1);
        fold(&self.text[word.span.clone()], &mut token.text);
        if word.unspaced {
            if let Some(next) = self.words.peek().filter(|next| pair_up(&word, next)) {
                fold(&self.text[word.span.start..next.span.end], second);
            }
            return true;
        }
        let stem = match stems.get(&token.text) {
            Some(stem) => stem,
            None => &*stems.entry(token.text.clone()).or_insert(stem(&token.text)),
        };
        if *stem != token.text {
            second.push(UNSTEMMED);
            second.push_str(&token.text);
            token.text.clone_from(stem);
        }
        true
    }

    fn token(&self) -> &Token {
        &self.terms.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.terms.token
    }
}
