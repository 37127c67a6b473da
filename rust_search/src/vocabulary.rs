//! The terms of a segment that is being built. Each word is folded and stemmed only once.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::languages::{Language, Signs, Tally, signs};
use crate::words::{UNSTEMMED, fold, pair_up, stem, words};

/// A term's number, in the order in which terms were first met.
pub type Token = u32;
/// Set in a token that has the position of the one before it.
pub const SAME_POSITION: Token = 1 << 31;
/// A position without a term, which keeps a phrase from spanning two values.
pub const GAP: Token = SAME_POSITION - 1;

/// A word's stem, and the word itself or `GAP` if that is the same; and the languages that it is a
/// sign of.
type Forms = ([Token; 2], Signs);

/// Turns text into tokens.
#[derive(Default)]
pub struct Vocabulary {
    /// The words that `short_key` has a key for, which are nearly all.
    short_words: FxHashMap<(u64, u64), Forms>,
    other_words: FxHashMap<Box<str>, Forms>,
    foreign_words: FxHashMap<Language, FxHashMap<Box<str>, Token>>,
    terms: FxHashMap<Box<str>, Token>,
    folded: String,
}

impl Vocabulary {
    /// Appends each word's stem. At the same position it adds the word itself if that differs, or
    /// in unspaced text the pair that the character starts; and its stem in `language`.
    pub fn read(
        &mut self,
        text: &str,
        language: Option<Language>,
        tokens: &mut Vec<Token>,
        tally: &mut Tally,
    ) {
        let mut previous = None;
        for word in words(text) {
            if word.unspaced {
                if let Some(previous) = previous.filter(|previous| pair_up(previous, &word)) {
                    let pair = &text[previous.span.start..word.span.end];
                    tokens.push(self.unstemmed(pair) | SAME_POSITION);
                }
                tokens.push(self.unstemmed(&text[word.span.clone()]));
                previous = Some(word);
                continue;
            }
            let ([stem, written], signs) = self.forms(text, word.span.clone());
            tally.add(signs);
            tokens.push(stem);
            if written != GAP {
                tokens.push(written | SAME_POSITION);
            }
            if let Some(language) = language {
                tokens.push(self.foreign(language, &text[word.span]) | SAME_POSITION);
            }
        }
    }

    /// The token of a term that is no word.
    pub fn token(&mut self, term: &str) -> Token {
        token(&mut self.terms, term)
    }

    fn foreign(&mut self, language: Language, word: &str) -> Token {
        let known = self.foreign_words.entry(language).or_default();
        known.get(word).copied().unwrap_or_else(|| {
            let token = token(&mut self.terms, &language.term(word));
            *known.entry(word.into()).or_insert(token)
        })
    }

    /// The terms in sorted order, each with its token.
    pub fn into_terms(self) -> Vec<(Box<str>, Token)> {
        let mut terms = Vec::from_iter(self.terms);
        terms.sort_unstable();
        terms
    }

    #[inline(always)]
    fn forms(&mut self, text: &str, span: Range<usize>) -> Forms {
        let key = short_key(text.as_bytes(), span.clone());
        let known = match &key {
            Some(key) => self.short_words.get(key),
            None => self.other_words.get(&text[span.clone()]),
        };
        match known {
            Some(&forms) => forms,
            None => self.learn(&text[span], key),
        }
    }

    #[cold]
    fn learn(&mut self, word: &str, key: Option<(u64, u64)>) -> Forms {
        let mut folded = String::new();
        fold(word, &mut folded);
        let stem = stem(&folded);
        let written = match stem == folded {
            true => GAP,
            false => token(&mut self.terms, &format!("{UNSTEMMED}{folded}")),
        };
        let forms = ([token(&mut self.terms, &stem), written], signs(&folded));
        match key {
            Some(key) => self.short_words.insert(key, forms),
            None => self.other_words.insert(word.into(), forms),
        };
        forms
    }

    fn unstemmed(&mut self, characters: &str) -> Token {
        self.folded.clear();
        fold(characters, &mut self.folded);
        token(&mut self.terms, &self.folded)
    }
}

fn token(terms: &mut FxHashMap<Box<str>, Token>, term: &str) -> Token {
    let next = terms.len() as Token;
    match terms.get(term) {
        Some(&token) => token,
        None => *terms.entry(term.into()).or_insert(next),
    }
}

/// A word of up to 16 ASCII characters, in lower case.
#[inline(always)]
fn short_key(text: &[u8], span: Range<usize>) -> Option<(u64, u64)> {
    const EACH_BYTE: u128 = u128::MAX / 0xff;
    let unused = 16_usize.checked_sub(span.len())?;
    let bytes = text[span.start..]
        .first_chunk()
        .copied()
        .unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..span.len()].copy_from_slice(&text[span]);
            padded
        });
    // The digits, `+` and `#` that a word may have already have the bit of lower case.
    let key = (u128::from_le_bytes(bytes) | (EACH_BYTE * 0x20)) & (u128::MAX >> (8 * unused));
    (key & (EACH_BYTE * 0x80) == 0).then_some((key as u64, (key >> 64) as u64))
}
