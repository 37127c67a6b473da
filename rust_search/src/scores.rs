//! The scores of all that matches a query, and the best of them.
//!
//! A common word is in most notes, and only a few of those are ever looked at. So the scores stay
//! in an array by id, with the highest of each run of ids to show where the best are.

use notelith_graph::Id;
use rustc_hash::FxHashMap;

const RUN: usize = 64;
const LANES: usize = 8;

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

/// Matches, with keyword scores that are scaled so that the best has 1.
#[derive(Default)]
pub struct Scores {
    /// By id, before scaling. Zero if the note does not match, or is in `listed`.
    by_id: Vec<f32>,
    /// The highest in each `RUN` of `by_id`.
    peaks: Vec<f32>,
    highest: f32,
    /// Observations, or in the order of their ids the notes that have a semantic score.
    listed: Vec<Match>,
}

fn highest(scores: &[f32]) -> f32 {
    // In lanes, and without the care for NaN that `max` takes, so that it compiles to SIMD.
    let higher = |a: f32, b: f32| if a > b { a } else { b };
    let ((rows, rest), mut lanes) = (scores.as_chunks::<LANES>(), [0.0; LANES]);
    for row in rows {
        lanes = std::array::from_fn(|at| higher(lanes[at], row[at]));
    }
    lanes.iter().chain(rest).copied().fold(0.0, higher)
}

impl Scores {
    /// The notes whose score in `by_id` is above zero.
    pub fn of_notes(by_id: Vec<f32>) -> Self {
        let peaks = Vec::from_iter(by_id.chunks(RUN).map(highest));
        Self {
            highest: highest(&peaks),
            by_id,
            peaks,
            listed: Vec::new(),
        }
    }

    /// These observations.
    pub fn of_observations(mut listed: Vec<Match>) -> Self {
        let highest = listed.iter().map(|m| m.keyword).fold(0.0, f32::max);
        listed.iter_mut().for_each(|m| m.keyword /= highest);
        Self {
            listed,
            highest,
            ..Self::default()
        }
    }

    /// Whether no word matched.
    pub fn is_empty(&self) -> bool {
        self.highest == 0.0
    }

    /// A note's match. Not for observations.
    pub fn of(&self, id: Id) -> Option<Match> {
        let listed = self.listed.binary_search_by_key(&id, |found| found.id);
        let listed = listed.ok().map(|at| self.listed[at]);
        listed.or_else(|| self.by_keyword(id))
    }

    fn by_keyword(&self, id: Id) -> Option<Match> {
        let score = self.by_id.get(id as usize).filter(|&&score| score > 0.0)?;
        Some(Match {
            id,
            keyword: score / self.highest,
            ..Match::default()
        })
    }

    /// The best `count` matches, in order.
    pub fn best(&self, count: usize) -> Vec<Match> {
        // At least `count` notes reach the bar. It is lowered a little, since scaling can make a
        // score just under it equal to it.
        let mut bar = f32::MIN_POSITIVE;
        if count < self.peaks.len() {
            let mut peaks = self.peaks.clone();
            let peak = peaks.select_nth_unstable_by(count, |a, b| b.total_cmp(a)).1;
            bar = bar.max(*peak * (1.0 - 4.0 * f32::EPSILON));
        }
        let mut found = self.listed.clone();
        for (run, _) in self.peaks.iter().enumerate().filter(|run| *run.1 >= bar) {
            let scores = ((run * RUN) as Id..).zip(self.by_id[run * RUN..].iter().take(RUN));
            let reaching = scores.filter(|&(_, &score)| score >= bar);
            found.extend(reaching.filter_map(|(id, _)| self.by_keyword(id)));
        }
        let order = |a: &Match, b: &Match| {
            let place = || (a.id, a.ordinal).cmp(&(b.id, b.ordinal));
            b.score().total_cmp(&a.score()).then_with(place)
        };
        if count < found.len() {
            found.select_nth_unstable_by(count, order);
            found.truncate(count);
        }
        found.sort_unstable_by(order);
        found
    }

    /// Gives notes semantic scores, as (note, passage, score). With `open`, also those that no word
    /// matched.
    pub fn add_to_notes(&mut self, notes: &[(Id, u32, f32)], open: bool) {
        for &(id, ordinal, semantic) in notes {
            let keyword = self.by_keyword(id).map(|found| found.keyword);
            if keyword.is_some() {
                let run = id as usize / RUN;
                self.by_id[id as usize] = 0.0;
                let end = self.by_id.len().min((run + 1) * RUN);
                self.peaks[run] = highest(&self.by_id[run * RUN..end]);
            }
            let keyword = keyword.or(open.then_some(0.0));
            self.listed.extend(keyword.map(|keyword| Match {
                id,
                ordinal,
                keyword,
                semantic,
            }));
        }
        self.listed.sort_unstable_by_key(|found| found.id);
    }

    /// Gives each observation the semantic score of its note.
    pub fn add_to_observations(&mut self, notes: &[(Id, u32, f32)]) {
        let alike: FxHashMap<_, _> = notes.iter().map(|note| (note.0, note.2)).collect();
        for found in &mut self.listed {
            found.semantic = alike.get(&found.id).copied().unwrap_or_default();
        }
    }
}
