//! The parser of search queries. It refuses nothing: any text is a query.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::words::{Word, fold, is_han, pair_up, stem, words};

const MOST_BYTES: usize = 8192;
const MOST_WORDS: usize = 128;
/// Unspaced text of this many characters is a sentence, in which one character may be a word.
const SENTENCE: usize = 4;
const LONE_CHARACTER_WEIGHT: f32 = 0.3;

const STOP_WORDS: &str = "a about after all also am an and any are as at be because been before \
    being both but by can could d did do does doing during each for from had has have having he \
    her here hers him his how i if in into is it its ll m me my of on or our re s she should so \
    some such t than that the their them then there these they this those to ve was we were what \
    when where which while who whom whose why will with would you your";

const ASKING: &str = "who whom whose what when where which why how";

/// Whether a folded word is too common to search for.
pub fn is_stop_word(folded: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    WORDS.contains(folded)
}

/// What a clause matches: a word, a phrase or a prefix.
#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    /// Terms at consecutive positions. Most have one.
    Terms(Vec<String>),
    Prefix(String),
    /// One word, by its English stem and then by its stems in other languages.
    Any(Vec<String>),
}

/// A pattern, with its weight and whether a hit must have it.
#[derive(Clone, Debug)]
pub struct Clause {
    pub pattern: Pattern,
    pub weight: f32,
    pub required: bool,
    /// The word as it is written, if the clause is one word outside quotes.
    pub word: Option<String>,
}

/// A parsed query, with notices for the user about how it was read.
#[derive(Default)]
pub struct Query {
    pub text: String,
    pub clauses: Vec<Clause>,
    pub notices: Vec<String>,
    /// Some words stand outside quotes.
    pub loose: bool,
    /// How many words it has, stop words included.
    pub words: usize,
    /// It asks something, so what is in quotes is a title or a saying, which the answer may lack.
    is_question: bool,
    /// A question's phrases.
    pub quoted: Vec<Pattern>,
    cut: bool,
    /// Stop words, which count only if there is nothing else.
    spare: Vec<String>,
}

impl Query {
    /// Splits text into clauses. Phrases in quotes are required, except in a question.
    pub fn parse(whole: &str) -> Self {
        let text = &whole[..whole.floor_char_boundary(MOST_BYTES)];
        let mut query = Self {
            text: text.into(),
            ..Self::default()
        };
        let pieces: Vec<_> = text.split(['"', '“', '”', '„']).collect();
        let mut outside = pieces.iter().step_by(2);
        let opening = pieces[0].split_whitespace().next().unwrap_or_default();
        query.is_question = outside.any(|piece| piece.contains(['?', '？']))
            || ASKING
                .split(' ')
                .any(|word| word.eq_ignore_ascii_case(opening));
        for (at, piece) in pieces.iter().enumerate() {
            let quoted = at % 2 == 1 && at + 1 < pieces.len();
            query.read(piece, quoted);
        }
        if query.clauses.is_empty() {
            let spare = std::mem::take(&mut query.spare);
            for term in &spare {
                query.add(Pattern::Terms(vec![term.clone()]), 1.0, false);
            }
            query.add(Pattern::Terms(spare), 1.0, false);
        }
        if query.cut || text.len() < whole.len() {
            let notice = format!("only the query's first {} words were used", query.words);
            query.notices.push(notice);
        } else if query.clauses.is_empty() {
            query.notices.push("the query has no words".into());
        }
        query
    }

    fn read(&mut self, text: &str, quoted: bool) {
        let mut all = words(text);
        let found: Vec<Word> = all.by_ref().take(MOST_WORDS - self.words).collect();
        self.cut |= all.next().is_some();
        self.words += found.len();
        self.loose |= !quoted && !found.is_empty();
        let folded = |from: &Word, to: &Word| {
            let mut folded = String::new();
            fold(&text[from.span.start..to.span.end], &mut folded);
            folded
        };
        let phrase =
            |run: &[Word]| Pattern::Terms(run.iter().map(|w| stem(&folded(w, w))).collect());
        let starred = |word: &Word| {
            text[word.span.end..].starts_with('*') && !text[..word.span.start].ends_with('*')
        };
        if quoted && !found.iter().any(starred) {
            self.add(phrase(&found), 1.0, !self.is_question);
            self.quoted.extend(self.is_question.then(|| phrase(&found)));
        }
        // A name such as `config.toml` counts for more where its parts stand together.
        let joined = |a: &Word, b: &Word| {
            let between = &text[a.span.end..b.span.start];
            let tied = between.chars().all(|c| "._-/:@\\".contains(c));
            pair_up(a, b) || tied && !a.unspaced && !b.unspaced
        };
        for run in found.chunk_by(joined) {
            if run.len() > 1 + usize::from(run[0].unspaced) {
                self.add(phrase(run), 1.0, false);
            }
            if run[0].unspaced && run.len() > 1 {
                for pair in run.windows(2) {
                    self.add(Pattern::Terms(vec![folded(&pair[0], &pair[1])]), 1.0, false);
                }
                let lone = |word: &&Word| text[word.span.clone()].starts_with(is_han);
                for word in run.iter().filter(lone).filter(|_| run.len() >= SENTENCE) {
                    let character = Pattern::Terms(vec![folded(word, word)]);
                    self.add(character, LONE_CHARACTER_WEIGHT, false);
                }
                continue;
            }
            for word in run {
                let (plain, written) = (folded(word, word), &text[word.span.clone()]);
                // `IT` and `WHO` are names, but `AND` and `OR` are habits from other searches.
                let acronym = written.len() > 1
                    && written.bytes().all(|byte| byte.is_ascii_uppercase())
                    && !matches!(written, "AND" | "OR");
                if starred(word) {
                    self.add(Pattern::Prefix(plain), 1.0, false);
                } else if !acronym && is_stop_word(&plain) {
                    self.spare.push(stem(&plain));
                } else {
                    let before = self.clauses.len();
                    self.add(Pattern::Terms(vec![stem(&plain)]), 1.0, false);
                    if let Some(new) = self.clauses.get_mut(before).filter(|_| !quoted) {
                        new.word = Some(written.into());
                    }
                }
            }
        }
    }

    fn add(&mut self, pattern: Pattern, weight: f32, required: bool) {
        if let Some(same) = self.clauses.iter_mut().find(|c| c.pattern == pattern) {
            same.weight = same.weight.max(weight);
            same.required |= required;
        } else if pattern != Pattern::Terms(Vec::new()) {
            self.clauses.push(Clause {
                pattern,
                weight,
                required,
                word: None,
            });
        }
    }
}
