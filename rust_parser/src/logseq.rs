//! The names that Logseq gives a page for its file, and its block references.

use crate::dates::{MONTHS, WEEKDAYS, weekday};
use crate::links::percent_decode;
use crate::{Span, strip_note_extension};

const UUID_BYTES: usize = 36;
/// The length of `((uuid))`.
pub(crate) const BLOCK_REFERENCE_BYTES: usize = UUID_BYTES + 4;

const DEFAULT_FILE_FORMAT: &str = "yyyy_MM_dd";
/// Logseq takes these for a journal's title whatever the graph's own format is.
const TITLE_FORMATS: [&str; 2] = ["MMM do, yyyy", "yyyy-MM-dd"];

/// The settings of a graph's `config.edn` that decide what its pages are called.
#[derive(Clone, Debug, Default)]
pub struct PageNaming {
    /// `:journal/page-title-format`. Empty is the default.
    pub journal_title_format: String,
    /// `:journal/file-name-format`. Empty is the default.
    pub journal_file_format: String,
    /// The graph lacks `:file/name-format :triple-lowbar`, so a dot in a file name may be a slash.
    pub legacy_file_names: bool,
}

impl PageNaming {
    /// The names of the page at `path`, other than its file's stem.
    pub fn names(&self, path: &str) -> Vec<String> {
        let stem = strip_note_extension(path.rsplit('/').next().unwrap_or(path));
        let mut names = vec![percent_decode(&stem.replace("___", "/"))];
        if self.legacy_file_names {
            names.push(percent_decode(&stem.replace('.', "/")));
        }
        let file_formats = [&*self.journal_file_format, DEFAULT_FILE_FORMAT];
        if let Some(day) = file_formats
            .into_iter()
            .find_map(|format| Day::read(stem, format))
        {
            let formats = [&*self.journal_title_format]
                .into_iter()
                .chain(TITLE_FORMATS);
            names.extend(formats.map(|format| day.spelt(format)));
        }
        names.retain(|name| !name.is_empty() && name != stem);
        names.dedup();
        names
    }
}

/// Whether the text is a UUID in its usual spelling.
pub(crate) fn is_uuid(text: &str) -> bool {
    let fits = |(at, b): (usize, u8)| {
        if matches!(at, 8 | 13 | 18 | 23) {
            b == b'-'
        } else {
            b.is_ascii_hexdigit()
        }
    };
    text.len() == UUID_BYTES && text.bytes().enumerate().all(fits)
}

/// Whether the text is `((uuid))`.
pub(crate) fn is_block_reference(text: &str) -> bool {
    text.strip_prefix("((")
        .and_then(|rest| rest.strip_suffix("))"))
        .is_some_and(is_uuid)
}

/// Whether the wikilink is Logseq's `#[[tag with spaces]]`.
pub(crate) fn is_bracketed_tag(source: &str, link: &Span) -> bool {
    source[..link.start].ends_with('#') && source[link.clone()].starts_with("[[") && link.len() > 4
}

#[derive(Clone, Copy, Default)]
struct Day {
    year: i64,
    month: i64,
    day: i64,
}

/// A date pattern's parts: each run of one character, and `do`.
fn tokens(format: &str) -> impl Iterator<Item = &str> {
    let mut rest = format;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let len = if rest.starts_with("do") {
            2
        } else {
            rest.len() - rest.trim_start_matches(first).len()
        };
        let token;
        (token, rest) = rest.split_at(len);
        Some(token)
    })
}

impl Day {
    /// Reads a file name that a numeric pattern gave.
    fn read(mut text: &str, format: &str) -> Option<Self> {
        let mut found = Self::default();
        for token in tokens(format) {
            let part;
            (part, text) = text.split_at_checked(token.len())?;
            match token {
                "yyyy" => found.year = part.parse().ok()?,
                "MM" => found.month = part.parse().ok()?,
                "dd" => found.day = part.parse().ok()?,
                _ => (part == token).then_some(())?,
            }
        }
        (text.is_empty() && weekday(found.year, found.month, found.day).is_some()).then_some(found)
    }

    fn spelt(self, format: &str) -> String {
        let Self { year, month, day } = self;
        let word =
            |word: &str, len: usize| word[..1].to_uppercase() + &word[1..len.min(word.len())];
        let weekday = WEEKDAYS[weekday(year, month, day).unwrap_or(0)];
        let spell = |token: &str| match token {
            "yyyy" | "YYYY" => format!("{year:04}"),
            "yy" => format!("{:02}", year % 100),
            "MMMM" => word(MONTHS[month as usize - 1], usize::MAX),
            "MMM" => word(MONTHS[month as usize - 1], 3),
            "MM" => format!("{month:02}"),
            "M" => month.to_string(),
            "dd" => format!("{day:02}"),
            "d" => day.to_string(),
            "do" => match day {
                1 | 21 | 31 => format!("{day}st"),
                2 | 22 => format!("{day}nd"),
                3 | 23 => format!("{day}rd"),
                _ => format!("{day}th"),
            },
            "EEEE" => word(weekday, usize::MAX),
            "E" | "EE" | "EEE" => word(weekday, 3),
            _ => token.into(),
        };
        tokens(format).map(spell).collect()
    }
}
