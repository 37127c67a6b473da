//! Snippets: the line of a note that shows best why it was found.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::bm25::Matches;
use crate::languages::Language;
use crate::passages::NoteText;
use crate::query::Pattern;
use crate::scores::Match;
use crate::words::{Word, fold, pair_up, stem, words};

const SNIPPET_BYTES: usize = 300;
/// How much is shown before the first match in a line that has to be cut.
const LEAD_BYTES: usize = 80;

/// An excerpt of a hit, and its place in the note.
pub struct Snippet {
    pub text: String,
    pub line: u32,
    /// The observation, or the passage that holds the line.
    pub ordinal: u32,
}

impl Matches {
    /// The excerpt for a match. `None` if the note no longer has the observation.
    pub(crate) fn snippet(
        &self,
        title: &str,
        reading: &NoteText,
        found: &Match,
    ) -> Option<Snippet> {
        let (text, mut ordinal) = (reading.text(), found.ordinal as usize);
        let span = if self.observations {
            let span = reading.outline.observations.get(ordinal)?.0.clone();
            text.get(span.clone())?;
            let best = self.best_line(text, lines(text, span.clone()));
            best.unwrap_or_else(|| around(text, span.clone(), span.start))
        } else {
            let passages = reading.passages();
            let body = match found.keyword > 0.0 {
                true => reading.body_start()..text.len(),
                false => passages.get(ordinal).unwrap_or(&passages[0]).clone(),
            };
            let values =
                || (reading.outline.values.iter()).flat_map(|(s, _)| lines(text, s.clone()));
            let first = |span| {
                lines(text, span)
                    .next()
                    .map(|l| around(text, l.clone(), l.start))
            };
            let is_prose = |line: &Range<usize>| has_prose(&text[line.clone()]);
            let prose = || lines(text, body.clone()).filter(is_prose);
            let span = self
                .best_line(text, prose())
                .or_else(|| self.best_line(text, values().filter(is_prose)))
                .or_else(|| first(prose().next()?))
                .or_else(|| self.best_line(text, lines(text, body.clone()).chain(values())))
                .or_else(|| first(body.clone()))
                .unwrap_or(0..0);
            ordinal = passages.partition_point(|passage| passage.end <= span.start);
            ordinal = ordinal.min(passages.len() - 1);
            span
        };
        let before = &text[..span.start];
        let ends = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        Some(Snippet {
            text: match text[span].trim() {
                "" => title.into(),
                shown => shown.into(),
            },
            line: ends as u32 + 1,
            ordinal: ordinal as u32,
        })
    }

    /// The first line with the most weight of clauses, cut around the weightiest. Matches in
    /// images and addresses only break ties.
    fn best_line(
        &self,
        text: &str,
        lines: impl Iterator<Item = Range<usize>>,
    ) -> Option<Range<usize>> {
        let (mut best, mut most) = (None, (0.0, 0.0));
        let (mut found, mut folded) = (Vec::new(), String::new());
        for line in lines {
            let said = &text[line.clone()];
            found.clear();
            found.extend(words(said));
            let (mut sum, mut top, mut anchor) = ((0.0, 0.0), (false, 0.0), 0);
            let mut hidden = None;
            for (clause, &weight) in self.query.clauses.iter().zip(&self.weights) {
                let fits = |&at: &usize| starts(&clause.pattern, said, &found[at..], &mut folded);
                let mut places = (0..found.len()).filter(fits).map(|at| found[at].span.start);
                let Some(first) = places.next() else { continue };
                let hidden = hidden.get_or_insert_with(|| markup(said));
                let mut places = std::iter::once(first).chain(places);
                let in_prose = places.find(|&at| !is_within(hidden, at));
                sum.0 += in_prose.map_or(0.0, |_| weight);
                sum.1 += weight;
                if (in_prose.is_some(), weight) > top {
                    (top, anchor) = ((in_prose.is_some(), weight), in_prose.unwrap_or(first));
                }
            }
            if sum > most {
                (best, most) = (Some(around(text, line.clone(), line.start + anchor)), sum);
            }
        }
        best
    }
}

fn starts(pattern: &Pattern, text: &str, words: &[Word], folded: &mut String) -> bool {
    let mut fits = |at: usize, term: &str, prefix: bool| {
        let word = &words[at];
        // Folding and stemming are slow, and leave the first letter of a plain word as it is.
        let first = text.as_bytes()[word.span.start].to_ascii_lowercase();
        if first.is_ascii() && term.as_bytes().first() != Some(&first) {
            return false;
        }
        folded.clear();
        fold(&text[word.span.clone()], folded);
        if folded == term || prefix {
            return folded.starts_with(term);
        }
        if let Some(next) = words.get(at + 1).filter(|next| pair_up(word, next)) {
            fold(&text[next.span.clone()], folded);
            return folded == term;
        }
        // An English stem keeps all but the last two of its letters.
        let kept = &term.as_bytes()[..term.len().saturating_sub(2)];
        (!first.is_ascii() || folded.as_bytes().starts_with(kept)) && stem(folded) == term
    };
    match pattern {
        Pattern::Prefix(prefix) => fits(0, prefix, true),
        Pattern::Any(terms) => {
            let word = &text[words[0].span.clone()];
            let first = word.as_bytes()[0].to_ascii_lowercase();
            let is_form = |term: &String| Language::is_form(word, term);
            (!first.is_ascii() || terms[0].as_bytes()[0] == first)
                && (fits(0, &terms[0], false) || terms[1..].iter().any(is_form))
        }
        Pattern::Terms(terms) => {
            let mut each = terms.iter().enumerate();
            terms.len() <= words.len() && each.all(|(at, term)| fits(at, term, false))
        }
    }
}

/// An image, a link's destination, a link definition, an HTML tag or a web address.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        !\[[^\[\]]*\] (?: \([^()]*\) | \[[^\[\]]*\] )
        | !\[\[ [^\[\]]*\. (?i-u: png|jpe?g|gif|svg|webp|avif|bmp ) (?: \|[^\[\]]* )? \]\]
        | \]\([^()]*\)
        | ^\[[^\[\]^]+\]:\ +[^\ ]+$
        | </?[a-zA-Z][a-zA-Z0-9]* (?: \ [^<>]* | / )? >
        | https?://[^\ <>]+";
    Regex::new(pattern).expect("a valid pattern")
});

/// The parts of a line that are not prose, in order.
fn markup(line: &str) -> Vec<Range<usize>> {
    // Most lines have none, and a search that meets only those never compiles the pattern.
    if !["![", "](", "]:", "<", "://"]
        .iter()
        .any(|mark| line.contains(mark))
    {
        return Vec::new();
    }
    MARKUP.find_iter(line).map(|found| found.range()).collect()
}

fn is_within(ranges: &[Range<usize>], at: usize) -> bool {
    let next = ranges.partition_point(|range| range.end <= at);
    ranges.get(next).is_some_and(|range| range.contains(&at))
}

/// Whether a line has a word outside its images and addresses.
fn has_prose(line: &str) -> bool {
    let hidden = markup(line);
    words(line).any(|word| !is_within(&hidden, word.span.start))
}

/// The ranges of the lines in `span` that are not blank.
fn lines(text: &str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut at = span.start;
    let all = text.get(span).unwrap_or_default().split(['\n', '\r']);
    all.filter_map(move |line| {
        let start = at;
        at += line.len() + 1;
        (!line.trim().is_empty()).then_some(start..start + line.len())
    })
}

/// As much of the line as a snippet holds, cut at spaces where there are any.
fn around(text: &str, line: Range<usize>, anchor: usize) -> Range<usize> {
    if line.len() <= SNIPPET_BYTES {
        return line;
    }
    let wanted = anchor
        .saturating_sub(LEAD_BYTES)
        .min(line.end - SNIPPET_BYTES);
    let mut start = text.ceil_char_boundary(wanted.max(line.start));
    let mut end = text.floor_char_boundary((start + SNIPPET_BYTES).min(line.end));
    if start > line.start {
        start += text[start..anchor].find(' ').unwrap_or(0);
    }
    if end < line.end {
        end = text[anchor..end].rfind(' ').map_or(end, |at| anchor + at);
    }
    start..end
}
