//! The word that was meant by one that no note has.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use notelith_graph::{Result, Tables};
use strsim::osa_distance;

use crate::documents::Field;
use crate::query::Pattern;
use crate::scope::{Part, notes_with};
use crate::words::{UNSTEMMED, fold, stem};

/// Shorter words are one slip away from too many others.
const LEAST_LETTERS: usize = 5;
const LETTERS_FOR_TWO_SLIPS: usize = 9;
const TERMS_PER_READ: usize = 16;

/// A word of the notes, and what finds its forms.
pub struct Correction {
    pub word: String,
    pub pattern: Pattern,
}

/// The nearest word that the caller's notes have, and of those the commonest. It starts with the
/// word's first or second letter: a slip seldom changes both, and that bounds the search.
pub fn correction(
    tables: &dyn Tables,
    parts: &[Part],
    field: Field,
    written: &str,
) -> Result<Option<Correction>> {
    let mut word = String::new();
    fold(written, &mut word);
    let singular = word.trim_end_matches('s');
    let letters = singular.chars().count();
    if letters < LEAST_LETTERS || !word.chars().all(char::is_alphabetic) {
        return Ok(None);
    }
    let slips = 1 + usize::from(letters >= LETTERS_FOR_TWO_SLIPS);
    let (wanted, mut near) = (
        letter_set(word.as_bytes()) | letter_set(b"s"),
        BTreeSet::new(),
    );
    let firsts = word.chars().take(2);
    for start in firsts.flat_map(|first| [first.to_string(), format!("{UNSTEMMED}{first}")]) {
        for part in parts {
            let mut count = 0;
            for term in part.live.segment.terms_under(&start) {
                count += 1;
                // Each slip adds at most one letter. That is far quicker to test than the distance.
                if (letter_set(term) & !wanted).count_ones() as usize <= slips
                    && let Ok(term) = str::from_utf8(term)
                {
                    let other = term.trim_start_matches(UNSTEMMED);
                    // The notes may have only the singular, or only the plural.
                    let singulars = osa_distance(singular, other.trim_end_matches('s'));
                    if singulars <= slips {
                        near.insert((singulars + osa_distance(&word, other), term));
                    }
                }
            }
            tables.spend(count / TERMS_PER_READ)?;
        }
    }
    let mut best = None;
    for (distance, term) in near {
        let exact = Pattern::Terms(vec![term.into()]);
        let mut notes = notes_with(tables, parts, field, &exact)?.len();
        if field == Field::Text {
            notes += notes_with(tables, parts, Field::Title, &exact)?.len();
        }
        // A bare term may be a stem that nobody writes.
        let rank = (distance, !term.starts_with(UNSTEMMED), Reverse(notes), term);
        if notes > 0 && best.is_none_or(|best| rank < best) {
            best = Some(rank);
        }
    }
    Ok(best.map(|(.., term)| {
        let (word, root) = match term.strip_prefix(UNSTEMMED) {
            Some(word) => (word, stem(word)),
            None => (term, term.into()),
        };
        Correction {
            word: word.into(),
            pattern: Pattern::Terms(vec![root]),
        }
    }))
}

/// A bit for each of a word's letters, as far as 64 bits tell them apart.
fn letter_set(word: &[u8]) -> u64 {
    let letters = word
        .iter()
        .filter(|&&byte| byte != UNSTEMMED as u8 && byte < 0xC0);
    letters.fold(0, |set, byte| set | 1 << (byte & 63))
}
