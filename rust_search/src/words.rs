//! The tokenizer: splits text in any script into words, then folds and stems them.

use std::ops::Range;

use frostem::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words are cut to this many bytes, in notes and queries alike.
const LONGEST_WORD: usize = 64;
/// Starts the term for a word as written, which prefixes need where the stem is shorter.
pub const UNSTEMMED: char = '=';

/// Whether a phrase can hold the term. The others start with a mark, and need no positions.
pub fn is_in_phrases(term: &str) -> bool {
    !term.starts_with(|c: char| c == UNSTEMMED || c.is_ascii_control())
}

/// A word, or one character of a script that puts no spaces between words.
#[derive(Clone, Debug)]
pub struct Word {
    pub span: Range<usize>,
    pub unspaced: bool,
}

/// Whether the character is a Chinese ideograph.
pub fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Korean has spaces, but joins particles to its words.
fn is_unspaced(c: char) -> bool {
    is_han(c)
        || matches!(c,
            '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1100}'..='\u{11ff}'
            | '\u{1780}'..='\u{17ff}' | '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{30ff}'
            | '\u{ac00}'..='\u{d7af}' | '\u{ff66}'..='\u{ff9f}')
}

fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}'
    )
}

/// Marks, the vowels and finals of decomposed Korean, and half-width voicing signs.
fn extends(c: char) -> bool {
    !c.is_ascii()
        && (is_combining_mark(c)
            || is_invisible(c)
            || matches!(c, '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}'))
}

/// A letter or digit. The apostrophes that Unicode counts as letters part words, as the others do.
fn is_letter(c: char) -> bool {
    c.is_alphanumeric() && !matches!(c, '\u{2b9}'..='\u{2bc}')
}

fn is_emoji(c: char) -> bool {
    matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')
}

/// The words of a text, in order.
pub fn words(text: &str) -> impl Iterator<Item = Word> {
    let mut at = 0;
    let run = move |from: usize, goes_on: fn(char) -> bool| {
        let rest = &text[from..];
        from + rest.find(|c| !goes_on(c)).unwrap_or(rest.len())
    };
    std::iter::from_fn(move || {
        let bytes = text.as_bytes();
        let skip = |byte: &&u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
        at += bytes[at..].iter().take_while(skip).count();
        let starts = |(_, c): &(usize, char)| is_letter(*c) || is_emoji(*c);
        let (offset, first) = text[at..].char_indices().find(starts)?;
        let (start, unspaced) = (at + offset, is_unspaced(first));
        at = start + first.len_utf8();
        if unspaced {
            at = run(at, extends);
        } else if !is_emoji(first) {
            let plain = |byte: &&u8| byte.is_ascii_alphanumeric();
            at += bytes[at..].iter().take_while(plain).count();
            if bytes.get(at).is_some_and(|byte| !byte.is_ascii()) {
                at = run(at, |c| is_letter(c) && !is_unspaced(c) || extends(c));
            }
            // `C++` and `F#` are names of their own.
            match bytes[at..] {
                [b'+', b'+', ..] if at - start == 1 => at += 2,
                [b'#', ..] if at - start == 1 && first.is_alphabetic() => at += 1,
                _ => {}
            }
        }
        let span = start..at;
        Some(Word { span, unspaced })
    })
}

/// Appends the word without case or accents. Marks that spell vowels, as in Hindi, are kept.
pub fn fold(word: &str, into: &mut String) {
    let start = into.len();
    if word.is_ascii() {
        into.push_str(&word[..word.len().min(LONGEST_WORD)]);
        return into[start..].make_ascii_lowercase();
    }
    let mut plain = String::new();
    for c in word.nfkd().flat_map(char::to_lowercase) {
        match c {
            // The Russian stemmer needs its й.
            '\u{306}' if plain.ends_with('и') => plain.push(c),
            '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{640}' => {}
            _ if is_invisible(c) => {}
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'đ' => plain.push('d'),
            'ı' => plain.push('i'),
            'ς' => plain.push('σ'),
            // Arabic and Persian keyboards have different kafs, yehs and digits.
            'ک' => plain.push('ك'),
            'ی' | 'ى' => plain.push('ي'),
            '۰'..='۹' | '٠'..='٩' => plain.push(char::from(b'0' + (c as u32 & 15) as u8)),
            _ => plain.push(c),
        }
    }
    into.extend(plain.nfc());
    into.truncate(into.floor_char_boundary(start + LONGEST_WORD));
}

/// The stem of a folded word. The script chooses the stemmer, so all Latin text is stemmed as
/// English: see `languages` for the others.
pub fn stem(folded: &str) -> String {
    // The Arabic stemmer takes other endings off a noun with its article than off one without.
    let bare = ["ال", "وال", "بال", "كال", "فال", "لل"].map(|article| folded.strip_prefix(article));
    let bare = bare
        .into_iter()
        .flatten()
        .find(|rest| rest.chars().count() > 1);
    let folded = bare.unwrap_or(folded);
    let algorithm = match folded.chars().next() {
        Some('a'..='z') => Algorithm::English,
        Some('\u{370}'..='\u{3ff}') => Algorithm::Greek,
        Some('\u{400}'..='\u{4ff}') => Algorithm::Russian,
        Some('\u{600}'..='\u{6ff}') => Algorithm::Arabic,
        Some('\u{900}'..='\u{97f}') => Algorithm::Hindi,
        Some('\u{b80}'..='\u{bff}') => Algorithm::Tamil,
        _ => return folded.into(),
    };
    match Stemmer::new(algorithm).stem(folded) {
        stem if stem.is_empty() => folded.into(),
        stem => stem.into_owned(),
    }
}

/// Whether two words are neighbouring characters of unspaced text, and so make a term together.
pub fn pair_up(first: &Word, second: &Word) -> bool {
    first.unspaced && second.unspaced && first.span.end == second.span.start
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<String> {
        let term = |word: Word| {
            let mut folded = String::new();
            fold(&text[word.span], &mut folded);
            stem(&folded)
        };
        words(text).map(term).collect()
    }

    #[test]
    fn splits_folds_and_stems() {
        assert_eq!(terms("Painting the CAFÉ"), ["paint", "the", "cafe"]);
        assert_eq!(terms("C++, C# or C"), ["c++", "c#", "or", "c"]);
        assert_eq!(terms("用Rust写。"), ["用", "rust", "写"]);
    }

    #[test]
    fn equivalent_spellings_agree() {
        for (one, other) in [
            ("서버", "\u{1109}\u{1165}버"),
            ("ガ", "ｶﾞ"),
            ("Straße", "STRASSE"),
            ("کوزه ۱۲", "كوزه 12"),
            ("البيوت", "بيوت"),
            ("мʼята", "м’ята"),
            ("мʼята", "м'ята"),
        ] {
            assert_eq!(terms(one), terms(other));
        }
    }
}
