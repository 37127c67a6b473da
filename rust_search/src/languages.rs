//! Stemming for Latin-script languages other than English.
//!
//! Every Latin word is indexed by its English stem. A passage with the function words of another
//! language also has each word's stem in that language, as a term of its own kind. So a passage
//! whose language is mistaken loses nothing, and a query needs no language.

use std::sync::LazyLock;

use frostem::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::words::fold;

/// Starts the term for a stem in one of these languages. The language's letter comes next.
pub const FOREIGN: char = '\u{1}';

/// Each language with its commonest words, folded. English is first, and wins a tie.
const LANGUAGES: [(Algorithm, &str); 13] = [
    (
        Algorithm::English,
        "the and of to is that with for this are it was you in on a i my we",
    ),
    (
        Algorithm::German,
        "der die das und ist nicht mit den dem ein eine im ich sie auf fur von zu sind wir werden",
    ),
    (
        Algorithm::French,
        "le la les de des du et est un une dans pour que qui pas sur avec je nous sont au",
    ),
    (
        Algorithm::Spanish,
        "el la los las de del y es un una en para que por con se al esta son muy",
    ),
    (
        Algorithm::Portuguese,
        "o os as de do da dos das e um uma em para que por com nao na sao foi",
    ),
    (
        Algorithm::Italian,
        "il lo la gli le di del della e un una per che con non sono nel ho dei",
    ),
    (
        Algorithm::Dutch,
        "de het een en van niet dat met voor zijn op ik te ook worden er",
    ),
    (
        Algorithm::Swedish,
        "och att det som en ett ar pa for med inte jag av den till har",
    ),
    (
        Algorithm::Norwegian,
        "og det som en et er pa for med ikke jeg av den til har ble",
    ),
    (
        Algorithm::Danish,
        "og at det som en et er pa for med ikke jeg af den til har blev",
    ),
    (
        Algorithm::Finnish,
        "ja ei etta oli se han ovat mutta kun tama joka myos olen",
    ),
    (
        Algorithm::Polish,
        "w z nie sie na jest ze do jak ale po sa od oraz",
    ),
    (
        Algorithm::Turkish,
        "ve bir bu icin ile cok da de ama gibi daha olarak degil",
    ),
];
/// At least one term in this many must be a function word of the language.
const TERMS_PER_SIGN: usize = 12;

/// A set of languages: a bit for each of `LANGUAGES`.
pub type Signs = u16;

static FUNCTION_WORDS: LazyLock<FxHashMap<&str, Signs>> = LazyLock::new(|| {
    let mut found = FxHashMap::<_, Signs>::default();
    for (at, (_, words)) in LANGUAGES.iter().enumerate() {
        for word in words.split(' ') {
            *found.entry(word).or_default() |= 1 << at;
        }
    }
    found
});

/// The languages in which a folded word is a function word.
pub fn signs(folded: &str) -> Signs {
    FUNCTION_WORDS.get(folded).copied().unwrap_or_default()
}

/// A language other than English, as its place in `LANGUAGES`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Language(u8);

impl Language {
    pub fn all() -> impl Iterator<Item = Self> {
        (1..LANGUAGES.len() as u8).map(Self)
    }

    /// Whether a word has this term, which `term` made. Stemming is slow, so a plain word must first
    /// start as the stem does, which misses the few forms that change their start.
    #[inline]
    pub fn is_form(word: &str, term: &str) -> bool {
        let [_, letter, stem @ ..] = term.as_bytes() else {
            return false;
        };
        let kept = stem.len().saturating_sub(2).max(2);
        let mut start = word.bytes().zip(stem).take(kept);
        let differs = start.any(|(own, kept)| own.to_ascii_lowercase() != *kept);
        !((differs || word.len() < stem.len()) && word.is_ascii())
            && Self(letter - b'a').term(word) == term
    }

    /// What all its terms start with.
    pub fn prefix(self) -> String {
        String::from_iter([FOREIGN, char::from(b'a' + self.0)])
    }

    /// The term for a word as it is written. The stemmers need its accents.
    pub fn term(self, word: &str) -> String {
        let lower = match word.is_ascii() {
            true => word.to_ascii_lowercase(),
            false => String::from_iter(word.nfc()).to_lowercase(),
        };
        let mut term = self.prefix();
        let stemmer = Stemmer::new(LANGUAGES[usize::from(self.0)].0);
        fold(&stemmer.stem(&lower), &mut term);
        term
    }
}

/// How many function words of each language a text has.
#[derive(Default)]
pub struct Tally([usize; LANGUAGES.len()]);

impl Tally {
    /// Counts a word with these signs.
    #[inline(always)]
    pub fn add(&mut self, mut signs: Signs) {
        while signs != 0 {
            self.0[signs.trailing_zeros() as usize] += 1;
            signs &= signs - 1;
        }
    }

    /// The language of a text with this many terms, unless that is English or unknown.
    pub fn language(&self, terms: usize) -> Option<Language> {
        let (at, &count) = self.0.iter().enumerate().rev().max_by_key(|own| own.1)?;
        (at > 0 && count * TERMS_PER_SIGN >= terms).then_some(Language(at as u8))
    }
}
