//! The forms in which paths, titles and type names are compared.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::strip_note_extension;

/// The text in Unicode Normalization Form C.
pub fn nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// The name in snake case: `WorkItem`, `Work Item` and `work-item` are all `work_item`.
pub fn snake(name: &str) -> String {
    let is_kept = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    if name.bytes().all(is_kept) && !name.as_bytes().windows(2).any(|pair| pair == b"__") {
        return name.into();
    }
    let mut out = String::with_capacity(name.len() + 2);
    let mut previous = ' ';
    for c in nfc(name.trim()).chars() {
        if c.is_whitespace() || matches!(c, '-' | '.' | '\\' | '_') {
            if !out.ends_with('_') {
                out.push('_');
            }
        } else {
            if c.is_uppercase() && (previous.is_lowercase() || previous.is_ascii_digit()) {
                out.push('_');
            }
            out.extend(c.to_lowercase());
        }
        previous = c;
    }
    out
}

/// Lowercase ASCII words joined by hyphens, keeping `/`, `.` and Chinese characters, without a
/// note's extension. Empty for a name of only emoji or punctuation.
pub fn slug(name: &str) -> String {
    let name = nfc(strip_note_extension(name));
    let mut slug = Slug {
        out: String::with_capacity(name.len() + 4),
        previous: '/',
        gap: false,
    };
    for c in name.chars() {
        if c.is_ascii() || is_kept(c) {
            slug.push(c);
        } else if !vanishes(c) {
            let ascii = transliterate(c);
            // The table capitalises the syllables of scripts that have no case.
            let caseless = c.is_alphabetic() && !c.is_uppercase();
            for a in ascii.chars() {
                slug.push(if caseless { a.to_ascii_lowercase() } else { a });
            }
        }
    }
    slug.out
}

/// The path's slug. A folder or file name that has none is spelt as its code points in hex.
pub fn permalink(path: &str) -> String {
    let whole = slug(path);
    if !whole.split('/').any(str::is_empty) {
        return whole;
    }
    let spell = |name: &str| match slug(name) {
        slug if slug.is_empty() => {
            let points = name.nfc().map(|c| format!("{:x}", u32::from(c)));
            points.collect::<Vec<_>>().join("-")
        }
        slug => slug,
    };
    let names = strip_note_extension(path)
        .split('/')
        .filter(|name| !name.is_empty());
    match names.map(spell).collect::<Vec<_>>().join("/") {
        spelt if spelt.is_empty() => "note".into(),
        spelt => spelt,
    }
}

struct Slug {
    out: String,
    /// The last character written, before it was lowercased.
    previous: char,
    /// A separator has been passed, and becomes a hyphen if a word follows in this segment.
    gap: bool,
}

impl Slug {
    fn push(&mut self, c: char) {
        if c == '\'' {
            return;
        }
        if !(c.is_ascii_alphanumeric() || c == '.' || c == '/' || is_kept(c)) {
            self.gap = true;
            return;
        }
        let previous = self.previous;
        let new_word = self.gap
            || (c.is_ascii_uppercase() && matches!(previous, 'a'..='z' | '0'..='9'))
            || (is_kept(c) && previous.is_ascii_alphanumeric())
            || (is_kept(previous) && c.is_ascii_alphanumeric());
        if new_word && c != '/' && previous != '/' {
            self.out.push('-');
        }
        self.out.push(c.to_ascii_lowercase());
        self.previous = c;
        self.gap = false;
    }
}

/// The table's spelling, but Hepburn's for kana. These are the common letters on which it parts from
/// the permalinks that Basic Memory generates.
fn transliterate(c: char) -> &'static str {
    match c {
        'し' | 'シ' => "shi",
        'ち' | 'チ' => "chi",
        'つ' | 'っ' | 'ツ' | 'ッ' => "tsu",
        'ー' => "-",
        'Є' => "Ie",
        'ℹ' => "i",
        _ => deunicode::deunicode_char(c).unwrap_or(""),
    }
}

/// Han characters and their punctuation, which transliteration would make collide.
fn is_kept(c: char) -> bool {
    matches!(c, '\u{4E00}'..='\u{9FFF}' | '\u{3400}'..='\u{4DBF}' | '\u{3000}'..='\u{303F}')
}

/// Emoji, which the table would spell out, and full-width forms.
fn vanishes(c: char) -> bool {
    matches!(
        c,
        '\u{2300}'..='\u{23FF}'
            | '\u{25FB}'..='\u{27BF}'
            | '\u{2B00}'..='\u{2BFF}'
            | '\u{FF00}'..='\u{FFEF}'
            | '\u{1F000}'..='\u{1FAFF}'
            | '\u{E0000}'..='\u{E007F}'
    )
}
