//! Infers the verb of an untyped link from its own sentence. A wrong edge is worse than a plain one.
//!
//! The pack supplies the cues. The words here are the grammar around a cue, mostly English: they
//! only ever take an inference away.

use std::sync::LazyLock;

use notelith_parser::{LinkForm, Note, Span};
use regex::Regex;

/// A pack's rule that gives an untyped link a verb. Every condition that is given must hold.
#[derive(Debug)]
pub struct Inference {
    pub verb: String,
    pub cue: Option<Regex>,
    pub page_type: Option<String>,
    pub target_type: Option<String>,
}

/// How far from a link its sentence is sought, which keeps the cost per link constant.
const REACH_BYTES: usize = 320;

/// The most that may stand between a cue and the link that it speaks of.
const GAP_WORDS: usize = 3;
const GAP_BYTES: usize = 48;

/// Stands for another link, whose name is no part of the sentence's grammar.
const LINK: char = '\u{fffc}';

const ABBREVIATIONS: &str = "dr mr mrs ms prof st vs e.g i.e";
/// After one of these, a link is no longer the cue's object: `works at home with [[Bob]]`.
const DETOURS: &str = "by with without and or but near after before while because since like than \
    as alongside beside behind from in on at to of for into under over about via who which that \
    where when";
/// These may still complete a cue: `adviser` `to`.
const COMPLETIONS: &str = "to of for";
const PRONOUNS: &str = "he she they it i we";
const POSSESSIVES: &str = "his her their its my our your whose";
/// What stands between a subject and its verb or role without changing either.
const FILLERS: &str = "is are am was were has have been a an the also now still then later today";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Anywhere in the sentence, these say that it is over or was never asserted.
static ENDED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u) \b(?: until | till | formerly | previously | no\ longer | no\ more | any\ ?more
            | left | quit | resigned | retired | fired | ended | allegedly | supposedly
            | untrue | false | [12]\d{3}(?:-\d\d){0,2}\ ?(?:-|(?u:[–—])|\.\.|to\ (?:\w+\ )?)\ ?[12]\d{3}
        )\b | ~~ | \? | (?u:？)",
    )
});

/// Before the cue, these deny it, doubt it, or put it in the past or the future.
static DENIED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) (?i: \b(?: not | never | no | nor | neither | nobody | cannot | without | former | ex
            | once | used\ to | past | previous | stopped | ceased | den(?:y|ies|ied) | declined
            | if | unless | whether | might | would | could | should | maybe | perhaps | almost
            | nearly | possibly | rumou?r\w* | consider\w* | plan(?:s|ned|ning) | hop(?:es?|ed|ing)
            | nicht | kein\w* | nie | ne | pas | jamais | nunca | (?u:não) | niet | non
        )\b | n(?u:['’])t\b | \bto\ (?:be(?:come)?\ (?:an?\ |the\ )?)?$ )
        | \b(?: may | will )\b | ^\ ?(?: May | Will )\ (?:be\ |$) | (?u:['’])ll\b | (?u:[不没未曾])",
    )
});

/// What is said before one of these does not carry over it: `left [[A]] and now works at [[B]]`.
static FRESH_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\bbut\b|(?:,|\band)(?: \w+){0,2} (?:now|currently|today)\b"));

/// The verbs that relation `index` may have, as pairs of verb and target type (empty for any).
pub(crate) fn infer<'r>(
    rules: &'r [Inference],
    page_type: &str,
    text: &str,
    note: &Note,
    index: usize,
) -> Vec<&'r str> {
    let mut verbs = Vec::new();
    let link = &note.relations[index];
    if matches!(
        link.form,
        LinkForm::Embed | LinkForm::MarkdownEmbed | LinkForm::Tag
    ) || link.attachment
        || link.target.is_empty()
    {
        return verbs;
    }
    let mut sentence = None;
    for rule in rules {
        if rule.page_type.as_ref().is_some_and(|t| t != page_type) {
            continue;
        }
        let sentence = sentence.get_or_insert_with(|| Sentence::around(text, note, index));
        let holds = match &rule.cue {
            Some(cue) => sentence.states(cue, note),
            None => rule.target_type.is_some() && sentence.is_asserted(sentence.before.len()),
        };
        if holds {
            verbs.extend([&rule.verb, rule.target_type.as_deref().unwrap_or("")]);
        }
    }
    verbs
}

/// A link's sentence on either side of it, on one line, without emphasis, and with each other link
/// as `LINK`.
struct Sentence {
    before: String,
    after: String,
}

impl Sentence {
    fn around(text: &str, note: &Note, index: usize) -> Self {
        let link = &note.relations[index];
        let from = text.ceil_char_boundary(link.span.start.saturating_sub(REACH_BYTES));
        let until = text.floor_char_boundary(link.span.end + REACH_BYTES);
        let near = index.saturating_sub(REACH_BYTES / 4)..index + REACH_BYTES / 4;
        let others = &note.relations[near.start..near.end.min(note.relations.len())];
        let plain = |span: Span| {
            let mut out = String::with_capacity(span.len());
            let mut at = span.start;
            for other in others {
                if other.span.start < span.end && other.span.end > at {
                    push_plain(&mut out, text.get(at..other.span.start).unwrap_or(""));
                    if other.target == note.title {
                        push_plain(&mut out, &note.title);
                    } else {
                        out.push(LINK);
                    }
                    at = other.span.end;
                }
            }
            push_plain(&mut out, text.get(at..span.end).unwrap_or(""));
            out
        };
        let mut before = plain(from.max(link.block.start)..link.span.start);
        let start = sentence_ends(&before).last().unwrap_or(0);
        before.drain(..start);
        let mut after = plain(link.span.end..until.min(link.block.end));
        let end = sentence_ends(&after).next().unwrap_or(after.len());
        after.truncate(end);
        Self { before, after }
    }

    fn states(&self, cue: &Regex, note: &Note) -> bool {
        let lead = self.before_list();
        // A cue before an earlier link belongs to that link.
        let own = lead.rfind(LINK).map_or(0, |at| at + LINK.len_utf8());
        let find = |text: &str| Some(cue.find_iter(text).last()?.range()).filter(|at| at.end > own);
        let found = find(lead).or_else(|| find(&uncapitalised(lead)?));
        found.is_some_and(|found| {
            let (subject, cue) = (&lead[..found.start], &lead[found.clone()]);
            is_direct(&lead[found.end..])
                && !self.after.starts_with("'s")
                && !self.after.starts_with("’s")
                && self.is_asserted(found.start)
                && !is_past_state(subject, cue)
                && is_about(note, subject, cue)
        })
    }

    /// The text before the first link of `[[A]], [[B]] and [[C]]`, if this link is one of the others.
    fn before_list(&self) -> &str {
        let joins = |between: &str| matches!(between.trim(), "," | "and" | ", and" | "&");
        let mut lead = self.before.as_str();
        while let Some((earlier, _)) = lead.rsplit_once(LINK).filter(|(_, rest)| joins(rest)) {
            lead = earlier;
        }
        // Without a closing `and` it may be an address, and a word after it starts a new clause.
        let mut last_join = &self.before[self.before.rfind(LINK).unwrap_or(0)..];
        let mut rest = self.after.as_str();
        while let Some((join, later)) = rest.split_once(LINK).filter(|(join, _)| joins(join)) {
            (last_join, rest) = (join, later);
        }
        let next = rest.split_whitespace().next().unwrap_or("");
        let closes = !next.starts_with(char::is_alphabetic) || is_among(DETOURS, next);
        if closes && !last_join.trim_end().ends_with(',') {
            lead
        } else {
            &self.before
        }
    }

    /// Whether the sentence asserts, of the present, what starts at this offset of `before`.
    fn is_asserted(&self, cue_start: usize) -> bool {
        let fresh = FRESH_START.find_iter(&self.before[..cue_start]).last();
        let from = fresh.map_or(0, |found| found.end());
        // What follows another link is about that one, but a question mark ends the whole sentence.
        let after = self.after.split(LINK).next().unwrap_or("");
        !DENIED.is_match(&self.before[from..cue_start])
            && !ENDED.is_match(&self.before[from..])
            && !ENDED.is_match(after)
            && !self.after.contains('?')
            && !self.is_ended_list()
    }

    /// `advised [[A]] and [[B]] until 2019`.
    fn is_ended_list(&self) -> bool {
        let mut parts = self.after.split(LINK);
        let rest = parts.find(|part| !matches!(part.trim(), "," | "and" | ", and" | "&"));
        rest.is_some_and(|rest| ENDED.is_match(rest))
    }
}

/// Appends text with its white space collapsed, and without emphasis, quote marks or code.
fn push_plain(out: &mut String, text: &str) {
    let mut in_code = false;
    for c in text.chars() {
        match c {
            '`' => in_code = !in_code,
            '*' | '>' => {}
            _ if in_code => {}
            _ if !c.is_whitespace() => out.push(c),
            _ if !out.ends_with(' ') => out.push(' '),
            _ => {}
        }
    }
}

/// The offset just past each mark that ends a sentence.
fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    text.char_indices().filter_map(|(at, mark)| {
        let end = at + mark.len_utf8();
        let is_end = match mark {
            '。' | '！' | '？' | '；' | '|' => true,
            '.' | '!' | '?' | ';' => {
                let rest = text[end..].trim_start_matches(['"', '”', '’', '\'', ')', '_']);
                let word = text[..at].rsplit(' ').next().unwrap_or("");
                let is_initial = word.len() == 1 && word.starts_with(char::is_uppercase);
                rest.starts_with(' ')
                    && !(mark == '.' && (is_initial || is_among(ABBREVIATIONS, word)))
            }
            _ => false,
        };
        is_end.then_some(end)
    })
}

/// The capital that starts a sentence does not keep a cue from matching. Offsets stay the same.
fn uncapitalised(sentence: &str) -> Option<String> {
    let (at, first) = sentence.char_indices().find(|(_, c)| c.is_alphabetic())?;
    let (end, lower) = (at + first.len_utf8(), first.to_lowercase().to_string());
    let fits = first.is_uppercase() && lower.len() == first.len_utf8();
    fits.then(|| [&sentence[..at], &lower, &sentence[end..]].concat())
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|each| each.eq_ignore_ascii_case(word))
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric() && c != LINK)
}

/// Whether a link is the object of the cue that this gap follows.
fn is_direct(gap: &str) -> bool {
    let words = || gap.split(' ').map(bare).filter(|word| !word.is_empty());
    gap.len() <= GAP_BYTES
        && !gap.contains([',', '，', '(', '—', '–'])
        && words().count() <= GAP_WORDS
        && words()
            .enumerate()
            .all(|(at, word)| !is_among(DETOURS, word) || (at == 0 && is_among(COMPLETIONS, word)))
}

/// `was CEO of` is over, while `was counted by` reports something that stays true.
fn is_past_state(subject: &str, cue: &str) -> bool {
    let verb = cue.split_whitespace().next().unwrap_or("");
    let is_participle = verb.ends_with("ed") || verb.ends_with("en") || cue.ends_with(" by");
    let recent = subject.split_whitespace().rev().map(bare);
    let mut clause = recent
        .take(6)
        .take_while(|word| !is_among("is are now", word));
    !is_participle && clause.any(|word| is_among("was were had", word))
}

/// An edge leaves the page, so the cue's subject must be the page, or go unsaid.
fn is_about(note: &Note, subject: &str, cue: &str) -> bool {
    // An observation's category is not part of its sentence.
    let subject = subject.rsplit_once("] ").map_or(subject, |(_, rest)| rest);
    let mut words: Vec<&str> = subject.split(' ').filter(|w| !bare(w).is_empty()).collect();
    // A cue may start with its own auxiliary: `is employed by`.
    let helper = match cue.split(' ').next() {
        Some(first) if is_among(FILLERS, first) => first,
        _ => words.last().map_or("", |word| bare(word)),
    };
    // `Terns were counted by`: the page is the occasion, whatever the subject is.
    if is_among("was were", helper) || (cue.ends_with(" by") && helper != "is") {
        return true;
    }
    let is_filler =
        |word: &str| is_among(FILLERS, word) || (word.ends_with("ly") && word.len() > 5);
    let mut has_article = false;
    while let Some(word) = words.pop_if(|word| is_filler(bare(word))) {
        has_article |= is_among("a an the", bare(word));
    }
    let (Some(&first), Some(&last)) = (words.first(), words.last()) else {
        return true;
    };
    let is_title = |word: &str| {
        let word = bare(word).to_lowercase();
        let names = std::iter::once(&note.title).chain(&note.aliases);
        let mut parts = names.flat_map(|name| name.split([' ', '-', '_', ',']));
        parts.any(|part| matches!(word.strip_prefix(&part.to_lowercase()), Some("" | "s")))
    };
    let is_page = |word: &str| is_title(word) || is_among(PRONOUNS, bare(word));
    let is_other = |(at, word): (usize, &&str)| {
        let owns = is_among(POSSESSIVES, bare(word)) || word.contains("'s") || word.contains("’s");
        // Any word has a capital at the start of a sentence, so there it must stand as a name does.
        let as_name = at > 0 || words.get(1).is_none_or(|next| is_title(next));
        let is_plain = is_page(word) || is_filler(word) || is_among(ABBREVIATIONS, bare(word));
        let is_name = bare(word).starts_with(char::is_uppercase) && as_name && !is_plain;
        owns || word.contains(LINK) || is_name
    };
    let mut others = words.iter().enumerate().filter(|&each| is_other(each));
    if is_title(last) {
        // `Bob Marr` is not `Ines Marr`, and neither is `a friend of Ines`.
        let before_name = words.iter().rev().find(|word| !is_title(word));
        return !before_name.is_some_and(|word| is_among("of with to for by from", word))
            && !others.any(|(at, word)| at + 2 == words.len() && !word.ends_with(','));
    }
    if is_page(last) {
        return !others.any(|(_, word)| word.contains(LINK) || is_page(first));
    }
    let has_new_clause = words.iter().any(|word| is_among("who which that", word));
    let goes_on = last == "and" || (last.ends_with(',') && first.ends_with(','));
    if is_page(first) && goes_on && !has_new_clause {
        return true;
    }
    let predicate: Vec<&str> = words.iter().copied().skip_while(|w| is_page(w)).collect();
    let is_known_form = match predicate[..] {
        // `Founder and CEO of`, `Ecologist, works at`
        _ if last == "and" || last.ends_with([',', ':']) => !has_new_clause,
        ["who" | "which"] | ["serves" | "works", "as"] => true,
        // `is an ecologist who works at`, `is a senior adviser to`
        ["is" | "am" | "are", ref role @ .., _] => {
            !has_article && !role.iter().any(|word| is_among(DETOURS, word))
        }
        // `This service depends on`
        _ => !has_article && words.len() <= 3 && is_among("this the these", first),
    };
    is_known_form && others.next().is_none()
}
