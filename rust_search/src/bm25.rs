//! BM25 over every match. For each clause a note scores its best passage, and its title.

use notelith_graph::{Id, Marks, Tables, hides};
use rustc_hash::{FxHashMap, FxHashSet};
use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::Postings;
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocId, DocSet, InvertedIndexReader, Result, TERMINATED, Term};

use crate::index::{Segment, Totals, WordIndex, add_totals};
use crate::query::{Pattern, Query};
use crate::tally::Tally;
use crate::words::UNSTEMMED;
use crate::writer::{
    FIRST_OBSERVATION, OBSERVATION, SHARED_NAME, TEXT, TITLE, category_hash, name_hash,
};

const K1: f32 = 1.2;
/// Below the usual 0.75, because passages are all short.
const B: f32 = 0.5;
const TITLE_WEIGHT: f32 = 1.5;
/// Postings that cost about as much as one read of the store.
const POSTINGS_PER_READ: usize = 128;

/// A note, or one of its observations, that matches a query, with its scores.
#[derive(Clone, Copy, Default)]
pub struct Match {
    pub id: Id,
    /// The observation, or the passage whose embedding is nearest.
    pub ordinal: u32,
    pub keyword: f32,
    pub semantic: f32,
}

impl Match {
    /// The sum of the keyword and semantic scores.
    pub fn score(&self) -> f32 {
        self.keyword + self.semantic
    }
}

/// Every match of a query, before the filter and the ranking.
pub struct Matches {
    pub(crate) query: Query,
    /// Each clause's weight times its rarity.
    pub(crate) weights: Vec<f32>,
    pub(crate) found: Vec<Match>,
    pub(crate) observations: bool,
    /// A phrase is required, so nothing may be added for its meaning.
    closed: bool,
}

/// What the searched sources hold of a segment.
struct Part<'a> {
    segment: &'a Segment,
    wanted: Vec<bool>,
    /// Likewise, whether its documents are the names of shared entities.
    shared: Vec<bool>,
    /// For a caller with only some lanes, the shared entities that it sees.
    entities: Marks,
    first_document: usize,
}

impl WordIndex {
    /// Scores the notes of `sources` for a query, or with `categories` their observations. What
    /// `tables` hide counts for nothing, even in the statistics.
    pub fn matches(
        &self,
        tables: &dyn Tables,
        text: &str,
        sources: &[String],
        categories: Option<&[String]>,
    ) -> Result<notelith_graph::Result<Matches>> {
        let mut query = Query::parse(text);
        let (parts, totals, documents) = match self.parts(tables, sources) {
            Ok(found) => found,
            Err(stop) => return Ok(Err(stop)),
        };
        let observations = categories.is_some();
        let categories: Vec<_> = categories.into_iter().flatten().collect();
        let categories: Vec<_> = categories.iter().map(|c| category_hash(c)).collect();
        let last_id = parts.iter().map(|part| part.segment.last_id).max();
        let (fields, keys): (&[_], _) = match observations {
            true => (&[(OBSERVATION, 1.0)], documents),
            false => (
                &[(TITLE, TITLE_WEIGHT), (TEXT, 1.0)],
                last_id.unwrap_or(0) as usize + 1,
            ),
        };
        let population = totals[fields[0].0.field_id() as usize].0 as f32;

        let mut tally = Tally::new(keys);
        let mut weights = Vec::new();
        for clause in &query.clauses {
            for (side, &(field, boost)) in fields.iter().enumerate() {
                let at = field.field_id() as usize;
                let mean = (totals[at].1 as f32 / totals[at].0.max(1) as f32).max(1.0);
                let damping: [f32; 256] = std::array::from_fn(|length| {
                    let length = FieldNormReader::id_to_fieldnorm(length as u8);
                    K1 * (1.0 - B + B * length as f32 / mean)
                });
                for part in &parts {
                    let (segment, lengths) = (part.segment, &part.segment.lengths[at]);
                    let work = occurrences(segment, field, &clause.pattern, |docs, counts| {
                        for (&doc, &count) in docs.iter().zip(counts) {
                            let (id, source) = segment.documents[doc as usize];
                            let is_name = part.shared[source as usize] && part.entities.has(id);
                            if part.wanted[source as usize] || is_name {
                                let key = match observations {
                                    true => part.first_document + doc as usize,
                                    false => id as usize,
                                };
                                let damping = damping[lengths.fieldnorm_id(doc) as usize];
                                let count = count as f32;
                                tally.offer(key, side, boost * (count / (count + damping)));
                            }
                        }
                    })?;
                    if let Err(stop) = tables.spend(1 + work / POSTINGS_PER_READ) {
                        return Ok(Err(stop));
                    }
                }
            }
            let having = tally.touched.len as f32;
            let weight = clause.weight * ((population - having + 0.5) / (having + 0.5)).ln_1p();
            weights.push(weight);
            tally.end_clause(weight, clause.required);
        }

        let observation = |key: usize| {
            let part = &parts[parts.partition_point(|part| part.first_document <= key) - 1];
            let (segment, doc) = (part.segment, (key - part.first_document) as DocId);
            let ordinal = (segment.places.get_val(doc) - FIRST_OBSERVATION) as u32;
            (categories.is_empty() || categories.contains(&segment.categories.get_val(doc)))
                .then_some((segment.documents[doc as usize].0, ordinal))
        };
        let having = |required: u8| {
            let mut found = Vec::with_capacity(tally.matched.len);
            for key in tally
                .matched
                .iter()
                .filter(|&key| tally.required[key] >= required)
            {
                let place = match observations {
                    true => observation(key),
                    false => Some((key as Id, 0)),
                };
                found.extend(place.map(|(id, ordinal)| Match {
                    id,
                    ordinal,
                    keyword: tally.scores[key],
                    semantic: 0.0,
                }));
            }
            found
        };
        let mut required = query.clauses.iter().filter(|c| c.required).count() as u8;
        let mut found = having(required);
        if required > 0 && query.loose && found.is_empty() {
            let notice = "nothing has all that is in quotes, so its words were sought apart";
            query.notices.push(notice.into());
            (required, found) = (0, having(0));
        }
        let best = found.iter().map(|m| m.keyword).fold(f32::MIN, f32::max);
        found.iter_mut().for_each(|m| m.keyword /= best);
        Ok(Ok(Matches {
            closed: required > 0 || query.clauses.is_empty(),
            query,
            weights,
            found,
            observations,
        }))
    }

    fn parts(
        &self,
        tables: &dyn Tables,
        sources: &[String],
    ) -> notelith_graph::Result<(Vec<Part<'_>>, Totals, usize)> {
        let hashes = |names: &[String]| FxHashSet::from_iter(names.iter().map(|n| name_hash(n)));
        let lanes = tables.visibility().map(|visible| hashes(visible.lanes()));
        let (sources, lanes) = (hashes(sources), lanes.unwrap_or_default());
        let (mut parts, mut totals, mut documents) = (Vec::new(), Totals::default(), 0);
        for segment in &self.segments {
            let (mut wanted, mut shared) = (Vec::new(), Vec::new());
            for (hashes, own) in &segment.sources {
                let lane = hashes.filter(|h| sources.contains(&h.0)).map(|h| h.1);
                let whole = lane.is_some_and(|lane| match lanes.is_empty() {
                    true => lane != SHARED_NAME,
                    false => lanes.contains(&lane),
                });
                if whole {
                    add_totals(&mut totals, own);
                }
                wanted.push(whole);
                shared.push(!lanes.is_empty() && lane == Some(SHARED_NAME));
            }
            let mut entities = Marks::default();
            if shared.contains(&true) {
                for (doc, &(id, source)) in (0..).zip(&segment.documents) {
                    if shared[source as usize] && !hides(tables, id, None)? {
                        entities.add(id);
                        add_totals(&mut totals, &segment.totals_of(doc));
                    }
                }
            }
            if wanted.contains(&true) || shared.contains(&true) {
                parts.push(Part {
                    segment,
                    wanted,
                    shared,
                    entities,
                    first_document: documents,
                });
                documents += segment.documents.len();
            }
        }
        Ok((parts, totals, documents))
    }
}

impl Matches {
    /// Messages for the user about how the query was read.
    pub fn notices(&self) -> &[String] {
        &self.query.notices
    }

    /// Adds semantic scores, given as (note, passage, score). Observations that match share their
    /// note's score.
    pub fn add_likeness(&mut self, notes: &[(Id, u32, f32)]) {
        let mut alike: FxHashMap<_, _> = notes.iter().map(|note| (note.0, *note)).collect();
        for found in &mut self.found {
            if let Some(&(_, passage, score)) = alike.get(&found.id) {
                found.semantic = score;
                if !self.observations {
                    found.ordinal = passage;
                    alike.remove(&found.id);
                }
            }
        }
        if !self.observations && !self.closed {
            let new = alike.into_values().map(|(id, ordinal, semantic)| Match {
                id,
                ordinal,
                keyword: 0.0,
                semantic,
            });
            self.found.extend(new);
        }
    }
}

/// Calls `visit` with the documents that have the pattern, and how often. Returns the work done.
fn occurrences(
    segment: &Segment,
    field: Field,
    pattern: &Pattern,
    mut visit: impl FnMut(&[DocId], &[u32]),
) -> Result<usize> {
    let index = segment.reader.inverted_index(field)?;
    let terms = match pattern {
        Pattern::Terms(terms) if terms.len() > 1 => return phrase(&index, field, terms, visit),
        Pattern::Terms(terms) => Vec::from_iter(index.terms().get(&terms[0])?),
        Pattern::Prefix(prefix) => {
            let mut found = Vec::new();
            for start in [prefix.clone(), format!("{UNSTEMMED}{prefix}")] {
                let mut stream = index.terms().range().ge(&start).into_stream()?;
                while stream.advance() && stream.key().starts_with(start.as_bytes()) {
                    found.push(stream.value().clone());
                }
            }
            found
        }
    };
    let mut work = 0;
    for term in terms {
        let mut block =
            index.read_block_postings_from_terminfo(&term, IndexRecordOption::WithFreqs)?;
        while !block.docs().is_empty() {
            visit(block.docs(), block.freqs());
            block.advance();
        }
        work += term.doc_freq as usize + POSTINGS_PER_READ;
    }
    Ok(work)
}

fn phrase(
    index: &InvertedIndexReader,
    field: Field,
    terms: &[String],
    mut visit: impl FnMut(&[DocId], &[u32]),
) -> Result<usize> {
    let mut lists = Vec::new();
    for term in terms.iter().map(|text| Term::from_field_text(field, text)) {
        match index.read_postings(&term, IndexRecordOption::WithFreqsAndPositions)? {
            Some(list) => lists.push(list),
            None => return Ok(0),
        }
    }
    let (mut doc, mut work) = (0, 0);
    let (mut starts, mut positions) = (Vec::new(), Vec::new());
    'documents: while doc != TERMINATED {
        for list in &mut lists {
            work += 4;
            if list.doc() > doc || list.seek(doc) > doc {
                doc = list.doc();
                continue 'documents;
            }
        }
        lists[0].positions(&mut starts);
        for (offset, list) in (1..).zip(&mut lists[1..]) {
            list.positions(&mut positions);
            starts.retain(|start| positions.binary_search(&(start + offset)).is_ok());
        }
        if !starts.is_empty() {
            visit(&[doc], &[starts.len() as u32]);
        }
        doc += 1;
    }
    Ok(work)
}
