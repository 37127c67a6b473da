//! BM25 over every match. For each clause a note scores its best passage, and its title.

use notelith_graph::{Id, Result, Tables};

use crate::documents::{Field, LENGTHS, category_hash};
use crate::index::WordIndex;
use crate::languages::{FOREIGN, Language};
use crate::occurrences::occurrences;
use crate::postings::BLOCK;
use crate::query::{Pattern, Query};
use crate::scope::{POSTINGS_PER_READ, Part};
use crate::scores::{Match, Scores};
use crate::segment::Totals;
use crate::typos;

const K1: f32 = 1.2;
/// Below the usual 0.75, because passages are all short.
const B: f32 = 0.5;
const TITLE_WEIGHT: f32 = 1.5;
/// A guess at a misspelt word counts for less than a word that was found as it is.
const CORRECTED_WEIGHT: f32 = 0.5;

const SOUGHT_APART: &str = "nothing has all that is in quotes, so its words were sought apart";

/// Every match of a query, before the filter and the ranking.
pub struct Matches {
    pub(crate) query: Query,
    /// Each clause's weight times its rarity.
    pub(crate) weights: Vec<f32>,
    pub(crate) found: Scores,
    pub(crate) observations: bool,
    /// A phrase is required, so nothing may be added for its meaning or its name.
    pub(crate) closed: bool,
    /// What was searched.
    pub(crate) index: WordIndex,
    pub(crate) sources: Vec<String>,
}

/// How one field's counts become shares of a clause's weight.
struct Weighting {
    field: Field,
    boost: f32,
    /// By a document's length.
    damping: [f32; 256],
}

impl Weighting {
    fn new(field: Field, boost: f32, totals: &Totals) -> Self {
        let (documents, terms) = totals[field as usize];
        let mean = (terms as f32 / documents.max(1) as f32).max(1.0);
        Self {
            field,
            boost,
            damping: LENGTHS.map(|length| K1 * (1.0 - B + B * length as f32 / mean)),
        }
    }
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
    ) -> Result<Matches> {
        let mut query = Query::parse(text);
        let (parts, totals) = self.parts(tables, sources)?;
        let observations = categories.is_some();
        let (field, counted) = match observations {
            true => (Field::Observation, Field::Observation),
            false => (Field::Text, Field::Title),
        };
        let population = totals[counted as usize].0 as f32;
        let body = Weighting::new(field, 1.0, &totals);
        let title = (!observations).then(|| Weighting::new(Field::Title, TITLE_WEIGHT, &totals));
        let keys = parts.iter().map(|part| part.keys(field)).max().unwrap_or(0);
        let mut required = query.clauses.iter().filter(|c| c.required).count() as u8;

        let (mut scores, mut weights) = (vec![0.0_f32; keys], Vec::new());
        // How many of the required clauses each key has.
        let mut met = vec![0_u8; if required > 0 { keys } else { 0 }];
        let (mut shares, mut in_titles) = (Vec::new(), Vec::new());
        let mut find = |pattern: &Pattern, shares: &mut Vec<Share>| {
            shares.clear();
            for part in &parts {
                let start = shares.len();
                let mut work = part.add_shares(&body, pattern, shares);
                if let Some(title) = &title {
                    in_titles.clear();
                    work += part.add_shares(title, pattern, &mut in_titles);
                    combine(shares, start, &in_titles);
                }
                tables.spend(1 + work / POSTINGS_PER_READ)?;
            }
            Result::Ok(())
        };
        let languages = languages_in(&parts);
        for clause in &mut query.clauses {
            if let (Some(word), Pattern::Terms(terms)) = (&clause.word, &clause.pattern)
                && !languages.is_empty()
            {
                let others = languages.iter().map(|language| language.term(word));
                clause.pattern = Pattern::Any(terms.iter().cloned().chain(others).collect());
            }
            find(&clause.pattern, &mut shares)?;
            if let Some(word) = clause.word.as_ref().filter(|_| shares.is_empty())
                && let Some(meant) = typos::correction(tables, &parts, field, word)?
            {
                let notice = format!("nothing has “{word}”, so “{}” was sought", meant.word);
                query.notices.push(notice);
                (clause.pattern, clause.weight) = (meant.pattern, CORRECTED_WEIGHT);
                find(&clause.pattern, &mut shares)?;
            }
            if shares.is_empty() && query.quoted.contains(&clause.pattern) {
                query.notices.push(SOUGHT_APART.into());
            }
            let having = shares.len() as f32;
            let weight = clause.weight * ((population - having + 0.5) / (having + 0.5)).ln_1p();
            weights.push(weight);
            for &(key, share) in &shares {
                scores[key as usize] += (weight * share).max(f32::MIN_POSITIVE);
            }
            if clause.required {
                shares.iter().for_each(|&(key, _)| met[key as usize] += 1);
            }
        }

        let collect = |scores: Vec<f32>| match categories {
            Some(categories) => Scores::of_observations(observed(&parts, &scores, categories)),
            None => Scores::of_notes(scores),
        };
        let strict = (required > 0).then(|| {
            let kept = |(&score, &met)| if met >= required { score } else { 0.0 };
            collect(scores.iter().zip(&met).map(kept).collect())
        });
        let found = match strict {
            Some(found) if !(query.loose && found.is_empty()) => found,
            Some(_) => {
                query.notices.push(SOUGHT_APART.into());
                required = 0;
                collect(scores)
            }
            None => collect(scores),
        };
        Ok(Matches {
            closed: required > 0 || query.clauses.is_empty(),
            query,
            weights,
            found,
            observations,
            index: self.clone(),
            sources: sources.into(),
        })
    }
}

impl Part<'_> {
    /// Appends each key that has the pattern in a field, in order, with its best document's share.
    /// Returns the work done.
    fn add_shares(&self, by: &Weighting, pattern: &Pattern, shares: &mut Vec<Share>) -> usize {
        let (column, start) = (self.column(by.field), shares.len());
        let (mut kept_docs, mut kept_counts) = ([0; BLOCK], [0; BLOCK]);
        let (mut keys, mut parts) = ([0; BLOCK], [0.0; BLOCK]);
        let mut best = [(0, 0.0); BLOCK + 1];
        // Each step is a loop of its own without a branch, since none could be predicted.
        occurrences(&self.live.segment, by.field, pattern, |docs, counts| {
            let (mut docs, mut counts) = (docs, counts);
            if !self.is_whole {
                let mut kept = 0;
                for (&doc, &count) in docs.iter().zip(counts) {
                    (kept_docs[kept], kept_counts[kept]) = (doc, count);
                    kept += usize::from(self.searches(by.field, doc));
                }
                (docs, counts) = (&kept_docs[..kept], &kept_counts[..kept]);
            }
            for ((&doc, key), part) in docs.iter().zip(&mut keys).zip(&mut parts) {
                *key = column.ids[doc as usize];
                *part = by.damping[column.lengths[doc as usize] as usize];
            }
            for (part, &count) in parts.iter_mut().zip(counts) {
                let count = count as i32 as f32;
                *part = by.boost * (count / (count + *part));
            }
            if by.field == Field::Observation {
                let keys = docs.iter().map(|doc| self.first_key as u32 + doc);
                return shares.extend(keys.zip(parts));
            }
            // A note's passages may go on from the block before. Positive floats order as their
            // bits do.
            let open = if shares.len() > start {
                shares.pop()
            } else {
                None
            };
            let (mut last, mut most) = open.map_or((Id::MAX, 0), |(id, s)| (id, s.to_bits()));
            let mut at = 0;
            best[0] = (last, f32::from_bits(most));
            for (&key, part) in keys[..docs.len()].iter().zip(&parts) {
                let is_new = key != last;
                at += usize::from(is_new);
                most = part.to_bits().max(most & u32::from(is_new).wrapping_sub(1));
                (best[at], last) = ((key, f32::from_bits(most)), key);
            }
            shares.extend_from_slice(&best[usize::from(open.is_none())..=at]);
        })
    }
}

/// The languages other than English that any of the segments has.
fn languages_in(parts: &[Part]) -> Vec<Language> {
    let under = |part: &Part, start: &str| part.live.segment.terms_under(start).next().is_some();
    let foreign = Vec::from_iter(
        parts
            .iter()
            .filter(|part| under(part, &FOREIGN.to_string())),
    );
    let is_there = |own: &Language| foreign.iter().any(|part| under(part, &own.prefix()));
    Language::all().filter(is_there).collect()
}

/// A key, and its share of a clause's weight.
type Share = (u32, f32);

/// Adds `more` to the shares from `start` on, appending those of other keys. Both are in order.
fn combine(shares: &mut Vec<Share>, mut start: usize, more: &[Share]) {
    const STRIDE: usize = 32;
    let end = shares.len();
    for &(key, share) in more {
        while start + STRIDE < end && shares[start + STRIDE].0 <= key {
            start += STRIDE;
        }
        while start < end && shares[start].0 < key {
            start += 1;
        }
        match shares[start..end].first_mut() {
            Some(same) if same.0 == key => same.1 += share,
            _ => shares.push((key, share)),
        }
    }
}

/// The observations that have a score, and one of the categories if there are any.
fn observed(parts: &[Part], scores: &[f32], categories: &[String]) -> Vec<Match> {
    let categories = Vec::from_iter(categories.iter().map(|name| category_hash(name)));
    let mut found = Vec::new();
    for part in parts {
        let ids = &part.column(Field::Observation).ids;
        let hashes = &part.live.segment.documents.categories;
        for (doc, &keyword) in scores[part.first_key..][..ids.len()].iter().enumerate() {
            if keyword > 0.0 && (categories.is_empty() || categories.contains(&hashes[doc])) {
                // A note's observations are neighbours, so the search for its first starts nearby.
                let mut reach = 8;
                while reach < doc && ids[doc - reach] == ids[doc] {
                    reach *= 8;
                }
                let before = &ids[doc.saturating_sub(reach)..doc];
                found.push(Match {
                    id: ids[doc],
                    ordinal: (before.len() - before.partition_point(|&id| id < ids[doc])) as u32,
                    keyword,
                    semantic: 0.0,
                });
            }
        }
    }
    found
}

impl Matches {
    /// Messages for the user about how the query was read.
    pub fn notices(&self) -> &[String] {
        &self.query.notices
    }

    /// A note's score, which is zero if it does not match. Not for observations.
    pub fn score(&self, id: Id) -> f32 {
        self.found.of(id).map_or(0.0, |found| found.score())
    }

    /// Adds semantic scores, given as (note, passage, score). Observations that match share their
    /// note's score.
    pub fn add_likeness(&mut self, notes: &[(Id, u32, f32)]) {
        match self.observations {
            true => self.found.add_to_observations(notes),
            false => self.found.add_to_notes(notes, !self.closed),
        }
    }
}
