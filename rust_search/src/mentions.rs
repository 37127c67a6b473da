//! The notes whose names stand in a text.
//!
//! Each name is a term of its note's title: a mark, and its folded words. A text is read once, and
//! the terms are looked up only where its words start as some name does.

use std::hash::BuildHasher;
use std::ops::Range;

use notelith_graph::{Id, Result, Tables};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::documents::Field;
use crate::query::{Pattern, is_stop_word};
use crate::scope::{Part, notes_with};
use crate::segment::Segment;
use crate::words::{fold, stem, words};

const NAME: &str = "\u{2}";
const MOST_WORDS: usize = 16;
/// A name that more notes have means none of them in particular.
const MOST_NAMESAKES: usize = 12;
/// A name that stands in more notes than this is common, and says less of each.
const FEW_NOTES: f32 = 3.0;

/// The terms for a name: the whole, and without a suffix in brackets as in `Mercury (planet)`.
pub fn name_terms(name: &str) -> impl Iterator<Item = String> {
    let short = name
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once(" ("));
    let forms = [name].into_iter().chain(short.map(|(short, _)| short));
    forms.filter_map(|form| {
        let (folded, places) = spaced(form);
        // `It` and `1984` are words more often than names.
        let tells = |(_, at): &Place| {
            let word = &folded[at.clone()];
            !is_stop_word(word) && word.contains(char::is_alphabetic)
        };
        let is_name = places.len() <= MOST_WORDS && places.iter().any(tells);
        is_name.then(|| format!("{NAME}{folded}"))
    })
}

/// A word's place in a text, and in that text's `spaced` form.
type Place = (usize, Range<usize>);

/// A text's folded words with a space between each two, and their places.
fn spaced(text: &str) -> (String, Vec<Place>) {
    let (mut folded, mut places) = (String::with_capacity(text.len()), Vec::new());
    for word in words(text) {
        folded.extend((!places.is_empty()).then_some(' '));
        let start = folded.len();
        fold(&text[word.span.clone()], &mut folded);
        places.push((word.span.start, start..folded.len()));
    }
    (folded, places)
}

fn hash(start: &[u8]) -> u32 {
    FxBuildHasher.hash_one(start) as u32
}

/// The hashes of each name's first two words, or of its only one.
fn name_starts(segment: &Segment) -> &FxHashSet<u32> {
    segment.name_starts.get_or_init(|| {
        let names = segment.terms_under(NAME).map(|term| &term[NAME.len()..]);
        let start = |name: &[u8]| {
            let mut spaces = (0..name.len()).filter(|&at| name[at] == b' ');
            hash(&name[..spaces.nth(1).unwrap_or(name.len())])
        };
        names.map(start).collect()
    })
}

/// Finds the mentions in several texts of one search.
pub struct Mentions<'a> {
    tables: &'a dyn Tables,
    parts: &'a [Part<'a>],
    /// How much each name that has been met says, from 0 to 1.
    rarities: FxHashMap<String, f32>,
}

impl<'a> Mentions<'a> {
    pub fn new(tables: &'a dyn Tables, parts: &'a [Part<'a>]) -> Self {
        Self {
            tables,
            parts,
            rarities: FxHashMap::default(),
        }
    }

    /// The notes that a text names, each with how much that says, from 0 to 1. Where names overlap,
    /// the longest counts. With `heeds_case`, a name of one word must not start with a small letter,
    /// unless it is a link.
    pub fn of(&mut self, text: &str, heeds_case: bool) -> Result<Vec<(Id, f32)>> {
        let ((folded, places), mut found, mut at) = (spaced(text), Vec::new(), 0);
        while at < places.len() {
            let (before, rest) = text.split_at(places[at].0);
            let is_plain = rest.starts_with(char::is_lowercase) && !before.ends_with("[[");
            let least = 1 + usize::from(heeds_case && is_plain);
            let run = |count: usize| &folded[places[at].1.start..places[at + count - 1].1.end];
            let mut length = 1;
            for count in (least..=self.reach(&run, (places.len() - at).min(MOST_WORDS))).rev() {
                let name = Pattern::Terms(vec![format!("{NAME}{}", run(count))]);
                let notes = notes_with(self.tables, self.parts, Field::Title, &name)?;
                if !notes.is_empty() {
                    if notes.len() <= MOST_NAMESAKES {
                        let share = self.rarity(run(count), notes.len())?;
                        found.extend(notes.iter().map(|&id| (id, share)));
                    }
                    length = count;
                    break;
                }
            }
            at += length;
        }
        Ok(found)
    }

    /// The most words, up to `most`, that some name starts with. `run` gives so many of the text's.
    fn reach<'t>(&self, run: &impl Fn(usize) -> &'t str, most: usize) -> usize {
        let (one, two) = (hash(run(1).as_bytes()), hash(run(most.min(2)).as_bytes()));
        let reach = |segment: &Segment| {
            if most == 1 || !name_starts(segment).contains(&two) {
                return usize::from(name_starts(segment).contains(&one));
            }
            let starts = |&count: &usize| {
                let start = format!("{NAME}{}", run(count));
                segment.terms_under(&start).next().is_some()
            };
            (3..=most).take_while(starts).last().unwrap_or(2)
        };
        let each = self.parts.iter().map(|part| reach(&part.live.segment));
        each.max().unwrap_or(0)
    }

    fn rarity(&mut self, name: &str, namesakes: usize) -> Result<f32> {
        if !self.rarities.contains_key(name) {
            let phrase = Pattern::Terms(name.split(' ').map(stem).collect());
            let holders = notes_with(self.tables, self.parts, Field::Text, &phrase)?.len();
            let crowd = (holders as f32 / FEW_NOTES).max(1.0);
            let rarity = 1.0 / (1.0 + crowd.ln() * 0.5) / (namesakes as f32).powf(0.25);
            self.rarities.insert(name.into(), rarity);
        }
        Ok(self.rarities[name])
    }
}
