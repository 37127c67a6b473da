//! The choice of hits among the matches: applies the filter, adds a score for links and
//! mentions, and keeps the best.

use notelith_graph::{Adjacency, Follow, Head, Id, Outline, Result, Selection, Tables, hides};
use rustc_hash::FxHashMap;

use crate::bm25::Matches;
use crate::mentions::Mentions;
use crate::passages::NoteText;
use crate::scores::{Match, Scores};
use crate::snippets::Snippet;

/// How many of the best matches pass a share of their score to linked notes.
const LENDERS: usize = 50;
/// A note gains this share of its best neighbour's score, and this share of the way up to its best
/// sibling's. Siblings link to the same note.
const SHARE: f32 = 1.0 / 3.0;
/// More links than this in one direction make an index or a hub, and say little of each note.
const MOST_LINKS: usize = 64;
/// One or two words are a look-up, whose hits should have them. Only a longer query follows mentions.
const LEAST_WORDS_TO_FOLLOW: usize = 3;
/// How many of the best hits pass a share of their score to the notes that they name.
const NAMERS: usize = 3;
/// The most that a note gains by being named.
const MENTION_SHARE: f32 = 0.7;
const BYTES_PER_READ: usize = 100;

/// A search result. `label` is its source, path, title and type.
pub struct Hit {
    pub id: Id,
    pub label: [String; 4],
    pub permalink: String,
    pub update_time: i64,
    /// From keywords, embeddings and the graph.
    pub parts: [f32; 3],
    pub snippet: Snippet,
    pub neighbour: Option<Id>,
}

#[derive(Clone, Copy)]
struct Candidate {
    own: Match,
    gain: f32,
    neighbour: Option<Id>,
}

impl Candidate {
    fn new(own: Match) -> Self {
        Self {
            own,
            gain: 0.0,
            neighbour: None,
        }
    }

    fn score(&self) -> f32 {
        self.own.score() + self.gain
    }
}

impl Matches {
    /// The best `limit` hits, and whether there are more.
    pub fn rank(
        &self,
        tables: &dyn Tables,
        selection: Option<Selection>,
        limit: usize,
        use_links: bool,
    ) -> Result<(Vec<Hit>, bool)> {
        let mut filter = Filter { tables, selection };
        let best = filter.best(&self.found, limit.max(LENDERS) + 1)?;
        let mut candidates: Vec<_> = best.iter().copied().map(Candidate::new).collect();
        if use_links && !self.observations {
            // What the filter hides may still vouch for its neighbours.
            let mut lenders = clear_leaders(&best).to_vec();
            if filter.selection.is_some() {
                lenders.extend(clear_leaders(&self.found.best(LENDERS + 1)));
            }
            lenders.sort_unstable_by_key(|lender| lender.id);
            lenders.dedup_by_key(|lender| lender.id);
            candidates = self.spread(&mut filter, &best, &lenders)?;
            if self.query.words >= LEAST_WORDS_TO_FOLLOW {
                self.follow_mentions(&mut filter, &mut candidates)?;
            }
        }
        candidates.sort_by(|a, b| b.score().total_cmp(&a.score()));
        let mut hits = Vec::new();
        let mut rest = candidates.iter();
        for candidate in rest.by_ref() {
            hits.extend(self.hit(tables, candidate)?);
            if hits.len() >= limit {
                break;
            }
        }
        let score = |hit: &Hit| hit.parts.iter().sum::<f32>();
        hits.sort_by(|a, b| score(b).total_cmp(&score(a)).then(a.label.cmp(&b.label)));
        Ok((hits, rest.next().is_some()))
    }

    /// The ids of the best `count` matches that pass the filter, by their own scores.
    pub fn best(&self, tables: &dyn Tables, selection: Selection, count: usize) -> Result<Vec<Id>> {
        let selection = Some(selection);
        let best = Filter { tables, selection }.best(&self.found, count)?;
        Ok(best.iter().map(|found| found.id).collect())
    }

    fn spread(
        &self,
        filter: &mut Filter,
        best: &[Match],
        lenders: &[Match],
    ) -> Result<Vec<Candidate>> {
        let (mut outward, mut inward) = (
            Links::new(filter.tables, true),
            Links::new(filter.tables, false),
        );
        // The best lender beside each note, and the best score among those that link to it.
        let mut beside: FxHashMap<Id, Match> = FxHashMap::default();
        let mut under: FxHashMap<Id, f32> = FxHashMap::default();
        for lender in lenders {
            let targets = outward.of(lender.id)?;
            for &id in targets {
                let score = under.entry(id).or_default();
                *score = score.max(lender.score());
            }
            for &id in targets.iter().chain(inward.of(lender.id)?) {
                let other = beside.entry(id).or_insert(*lender);
                if lender.score() > other.score() {
                    *other = *lender;
                }
            }
        }
        // Only a note that matches can gain: most links are far from what was asked.
        let mut reached = Vec::from_iter(beside.keys().filter_map(|&id| self.found.of(id)));
        filter.retain(&mut reached)?;
        reached.extend(best);
        reached.sort_unstable_by_key(|found| found.id);
        reached.dedup_by_key(|found| found.id);
        let mut candidates: Vec<_> = reached.into_iter().map(Candidate::new).collect();
        for candidate in &mut candidates {
            if let Some(lender) = beside.get(&candidate.own.id) {
                candidate.gain = SHARE * lender.score();
                candidate.neighbour = Some(lender.id);
            }
        }
        candidates.sort_by(|a, b| b.score().total_cmp(&a.score()));
        let floor = candidates.get(2 * LENDERS).map_or(0.0, Candidate::score);
        for candidate in candidates.iter_mut().filter(|c| c.score() > floor) {
            let mut sibling = candidate.own.score();
            for target in outward.of(candidate.own.id)? {
                let score = under.get(target).copied().unwrap_or_default();
                if score > sibling && !inward.of(*target)?.is_empty() {
                    sibling = score;
                }
            }
            candidate.gain += SHARE * (sibling - candidate.own.score());
        }
        Ok(candidates)
    }

    /// Raises the notes that the query names, and then those that the best hits name.
    fn follow_mentions(&self, filter: &mut Filter, candidates: &mut Vec<Candidate>) -> Result<()> {
        let tables = filter.tables;
        let (parts, _) = self.index.parts(tables, &self.sources)?;
        let mut mentions = Mentions::new(tables, &parts);
        let asked = mentions.of(&self.query.text, false)?;
        let gains = asked
            .iter()
            .map(|&(id, rarity)| (id, MENTION_SHARE * rarity, None));
        self.raise(filter, candidates, gains.collect())?;

        // What the filter hides may still name what it shows.
        let mut namers = candidates.clone();
        if filter.selection.is_some() {
            let is_new = |own: &Match| candidates.iter().all(|known| known.own.id != own.id);
            let hidden = self.found.best(NAMERS + 1).into_iter().filter(is_new);
            namers.extend(hidden.map(Candidate::new));
        }
        namers.sort_by(|a, b| b.score().total_cmp(&a.score()));
        let floor = namers.get(NAMERS).map_or(0.0, Candidate::score);
        let (highest, mut gains) = (namers.first().map_or(1.0, Candidate::score), Vec::new());
        // Ids must not decide among ties.
        for namer in namers.iter().take_while(|own| own.score() > floor) {
            let Some((_, reading)) = read(tables, namer.own.id)? else {
                continue;
            };
            let (text, passages) = (reading.text(), reading.passages());
            let best = match passages.len() {
                1 => 0,
                _ => self
                    .snippet("", &reading, &namer.own)
                    .map_or(0, |own| own.ordinal),
            };
            let share = MENTION_SHARE * (namer.score() / highest).sqrt();
            for (id, rarity) in mentions.of(&text[passages[best as usize].clone()], true)? {
                if id != namer.own.id && asked.iter().all(|own| own.0 != id) {
                    gains.push((id, share * rarity, Some(namer.own.id)));
                }
            }
        }
        self.raise(filter, candidates, gains)
    }

    /// Gives notes their best gain, unless links have given them more. A note that does not match
    /// becomes a candidate too.
    fn raise(
        &self,
        filter: &mut Filter,
        candidates: &mut Vec<Candidate>,
        gains: Vec<(Id, f32, Option<Id>)>,
    ) -> Result<()> {
        let unmatched = |id| Match {
            id,
            ..Match::default()
        };
        let own = |id| self.found.of(id).or((!self.closed).then(|| unmatched(id)));
        let mut named = Vec::from_iter(gains.iter().filter_map(|gain| own(gain.0)));
        filter.retain(&mut named)?;
        for (id, gain, namer) in gains {
            let Some(&own) = named.iter().find(|own| own.id == id) else {
                continue;
            };
            let at = candidates.iter().position(|known| known.own.id == id);
            let at = at.unwrap_or_else(|| {
                candidates.push(Candidate::new(own));
                candidates.len() - 1
            });
            let candidate = &mut candidates[at];
            if gain > candidate.gain {
                (candidate.gain, candidate.neighbour) = (gain, namer.or(candidate.neighbour));
            }
        }
        Ok(())
    }

    /// `None` if the index is at another revision than `tables`, and they lack the match.
    fn hit(&self, tables: &dyn Tables, candidate: &Candidate) -> Result<Option<Hit>> {
        let own = candidate.own;
        let Some((head, reading)) = read(tables, own.id)? else {
            return Ok(None);
        };
        let label = &head.label;
        let snippet = self.snippet(label.title, &reading, &own);
        Ok(snippet.map(|snippet| Hit {
            id: own.id,
            label: [label.source, label.path, label.title, label.note_type].map(String::from),
            permalink: head.permalink.into(),
            update_time: head.update_time(),
            parts: [own.keyword, own.semantic, candidate.gain],
            snippet,
            neighbour: candidate.neighbour,
        }))
    }
}

/// A note's head and text. `None` if it is gone or hidden, or is not text.
fn read(tables: &dyn Tables, id: Id) -> Result<Option<(Head<'_>, NoteText<'_>)>> {
    let hidden = hides(tables, id, None)?;
    let Some(head) = Head::find(tables, id)?.filter(|_| !hidden) else {
        return Ok(None);
    };
    let data = head.text(tables, id)?;
    tables.spend(data.len() / BYTES_PER_READ)?;
    Ok(NoteText::new(data, Outline::packed(tables, id)?).map(|reading| (head, reading)))
}

/// The first `LENDERS`, without those that tie with the next: ids must not decide who lends.
fn clear_leaders(best: &[Match]) -> &[Match] {
    let floor = best.get(LENDERS).map_or(0.0, Match::score);
    &best[..best.partition_point(|found| found.score() > floor)]
}

struct Filter<'t> {
    tables: &'t dyn Tables,
    selection: Option<Selection>,
}

impl Filter<'_> {
    fn retain(&mut self, found: &mut Vec<Match>) -> Result<()> {
        if let Some(selection) = &mut self.selection {
            let mut ids: Vec<_> = found.iter().map(|found| found.id).collect();
            ids.sort_unstable();
            ids.dedup();
            selection.within = Some(ids);
            let passing = selection.ids(self.tables, 0, usize::MAX)?;
            found.retain(|found| passing.binary_search(&found.id).is_ok());
        }
        Ok(())
    }

    /// The best `count` that pass. It asks about ever more matches until it has them.
    fn best(&mut self, found: &Scores, count: usize) -> Result<Vec<Match>> {
        let (mut best, mut asked, mut step) = (Vec::new(), 0, count);
        while best.len() < count {
            let mut next = found.best(asked + step).split_off(asked);
            let are_all = next.len() < step;
            (asked, step) = (asked + step, step * 8);
            if !next.is_empty() {
                self.retain(&mut next)?;
            }
            best.extend(next);
            if are_all {
                break;
            }
        }
        best.truncate(count);
        Ok(best)
    }
}

/// The notes one edge away in one direction, or none if there are too many.
struct Links<'t> {
    adjacency: Adjacency<'t>,
    known: FxHashMap<Id, Vec<Id>>,
}

impl<'t> Links<'t> {
    fn new(tables: &'t dyn Tables, outward: bool) -> Self {
        let follow = Follow {
            outward: (!outward).then(Vec::new),
            inward: outward.then(Vec::new),
        };
        Self {
            adjacency: Adjacency::new(tables, follow, None),
            known: FxHashMap::default(),
        }
    }

    fn of(&mut self, id: Id) -> Result<&[Id]> {
        if !self.known.contains_key(&id) {
            let mut ends = Vec::new();
            let few = self.adjacency.each(id, |end, _| {
                if end != id && ends.last() != Some(&end) {
                    ends.push(end);
                }
                Ok(ends.len() <= MOST_LINKS)
            })?;
            self.known.insert(id, if few { ends } else { Vec::new() });
        }
        Ok(&self.known[&id])
    }
}
