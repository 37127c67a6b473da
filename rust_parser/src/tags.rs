//! What counts as a hashtag.

use crate::{Dialect, Span};

/// Ends a list item that would otherwise be a typed relation. It is never a tag.
pub(crate) const UNTYPED: &str = "#bm:links_to";

/// Reads the hashtags of a word that starts with `#` at `start`, such as `#a#b`. Gives `found` each
/// name without its `#`, and returns where the last ends.
pub(crate) fn read(
    text: &str,
    start: usize,
    dialect: Dialect,
    mut found: impl FnMut(Span),
) -> usize {
    let mut hash = start;
    loop {
        let rest = &text[hash + 1..];
        let word = &rest[..rest.find(ends_tag).unwrap_or(rest.len())];
        if let Some(name) = name_in(word, dialect) {
            found(hash + 1..hash + 1 + name.len());
        }
        let end = hash + 1 + word.len();
        hash = match &text.as_bytes()[end..] {
            _ if word.is_empty() => return end,
            [b'#', ..] => end,
            [b',', b'#', ..] => end + 1,
            _ => return end,
        };
    }
}

/// Whether the word begins with a hashtag and holds nothing but hashtags and punctuation.
pub(crate) fn is_tag_word(word: &str, dialect: Dialect) -> bool {
    if !word.starts_with('#') {
        return false;
    }
    let mut any = false;
    let end = read(word, 0, dialect, |_| any = true);
    any && matches!(&word[end..], "" | "," | ";")
}

/// The text before its last run of hashtags.
pub(crate) fn strip_trailing(mut text: &str, dialect: Dialect) -> &str {
    while let Some((before, word)) = text.rsplit_once(char::is_whitespace)
        && is_tag_word(word, dialect)
    {
        text = before.trim_end();
    }
    text
}

/// Whether the character is common punctuation outside ASCII.
pub(crate) fn is_wide_punctuation(c: char) -> bool {
    matches!(
        c,
        '¡' | '«' | '»' | '¿' | '،' | '؛' | '؟' | '।'
            | '\u{2012}'..='\u{2027}'
            | '\u{3001}'..='\u{3003}'
            | '\u{3008}'..='\u{3011}'
            | '！' | '（' | '）' | '，' | '：' | '；' | '？'
    )
}

fn ends_tag(c: char) -> bool {
    !c.is_ascii_alphanumeric()
        && (c.is_whitespace() || "#[](){}<>`\"\\,;!?*|$%".contains(c) || is_wide_punctuation(c))
}

/// `#c++` keeps its pluses.
fn is_trailing(c: char) -> bool {
    c.is_ascii_punctuation() && !matches!(c, '+' | '_')
}

/// The tag's name, which starts the word that follows a `#`.
fn name_in(word: &str, dialect: Dialect) -> Option<&str> {
    let is_tag = |name: &&str| !name.chars().all(char::is_numeric) && word != &UNTYPED[1..];
    if dialect == Dialect::Obsidian {
        let is_other = |c: char| c.is_ascii_punctuation() && !matches!(c, '_' | '-' | '/');
        let name = word.split(is_other).next()?.trim_end_matches('/');
        return Some(name).filter(is_tag);
    }
    let name = word.trim_end_matches(is_trailing);
    let is_colour = matches!(name.len(), 6 | 8) && name.bytes().all(|b| b.is_ascii_hexdigit());
    let starts_well = name.starts_with(|c: char| c == '_' || !c.is_ascii_punctuation());
    Some(name).filter(|name| starts_well && !is_colour && *name != &UNTYPED[1..] && is_tag(name))
}
