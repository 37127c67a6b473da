//! The parts of a note that are searched.

use std::ops::Range;

use notelith_parser::{Data, Note, Options, Text, Value, parse, parse_frontmatter};

/// About what a small embedding model reads at once.
const PASSAGE_BYTES: usize = 1200;

/// A note's decoded text and its parse. Neither depends on the source's pack.
pub struct NoteText<'a> {
    text: Text<'a>,
    pub note: Note,
}

impl<'a> NoteText<'a> {
    /// Parses a note. `None` if its bytes are not text.
    pub fn new(path: &str, data: &'a [u8]) -> Option<Self> {
        let text = Text::decode(data).ok()?;
        let note = parse(path, &text, &Options::default()).unwrap_or_default();
        Some(Self { text, note })
    }

    /// The same as `new`, but without the statements of the body, which take most of the time.
    pub fn without_statements(path: &str, data: &'a [u8]) -> Option<Self> {
        let text = Text::decode(data).ok()?;
        match parse_frontmatter(path, &text, &Options::default()) {
            Ok(note) => Some(Self { text, note }),
            Err(_) => Self::new(path, data),
        }
    }

    /// The decoded text.
    pub fn text(&self) -> &str {
        self.text.as_str()
    }

    /// The offset of the first byte after the frontmatter.
    pub fn body_start(&self) -> usize {
        self.note.frontmatter_span.as_ref().map_or(0, |s| s.end)
    }

    /// The body in pieces, cut between paragraphs where it can be. There is at least one.
    pub fn passages(&self) -> Vec<Range<usize>> {
        let (text, mut start, mut found) = (self.text(), self.body_start(), Vec::new());
        while text.len() - start > PASSAGE_BYTES {
            let from = text.floor_char_boundary(start + PASSAGE_BYTES / 3);
            let window = &text[from..text.floor_char_boundary(start + PASSAGE_BYTES)];
            let breaks = ["\n#", "\n\n", "\n\r\n", "\n", ". ", "。", " "];
            let cut = breaks.iter().find_map(|mark| {
                let kept = mark.chars().next().map_or(0, char::len_utf8);
                window.rfind(mark).map(|at| at + kept)
            });
            let end = from + cut.unwrap_or(window.len());
            found.push(start..end);
            start = end;
        }
        found.push(start..text.len());
        found
    }

    /// The frontmatter's values without its keys, which every note of a kind shares.
    pub fn values(&self) -> Vec<(&str, Range<usize>)> {
        let mut pending: Vec<&Value> = self.note.frontmatter.iter().map(|e| &e.value).collect();
        let mut found = Vec::new();
        while let Some(value) = pending.pop() {
            match &value.data {
                Data::Null => {}
                Data::Text(text) => found.push((text.as_str(), value.span.clone())),
                Data::List(items) => pending.extend(items),
                Data::Map(entries) => pending.extend(entries.iter().map(|e| &e.value)),
            }
        }
        found.reverse();
        found
    }
}

/// Each passage as a model should read it: under its title, without the lines that only link.
pub fn prose(path: &str, data: &[u8]) -> Vec<String> {
    let Some(reading) = NoteText::new(path, data) else {
        return Vec::new();
    };
    let (text, note) = (reading.text(), &reading.note);
    let typed = note.relations.iter().filter(|link| link.verb.is_some());
    let mut links: Vec<usize> = typed.map(|link| link.span.start).collect();
    links.sort_unstable();
    // A title such as `0042` or `t3-17` is a label, and would only blur the meaning.
    let letters = note.title.chars().filter(|c| c.is_alphabetic()).count();
    let telling = letters > 2 * note.title.chars().filter(char::is_ascii_digit).count();
    let read = |span: Range<usize>| {
        let (mut kept, mut at) = (String::new(), span.start);
        for line in text[span].split_inclusive('\n') {
            let next_link = links.get(links.partition_point(|&link| link < at));
            at += line.len();
            if next_link.is_none_or(|&link| link >= at) && !line.trim().is_empty() {
                kept.push_str(line.trim_start_matches(['#', ' ']));
            }
        }
        match kept.is_empty() || telling && !kept.starts_with(&note.title) {
            true => format!("{}\n{kept}", note.title).trim_end().into(),
            false => kept.trim_end().into(),
        }
    };
    reading.passages().into_iter().map(read).collect()
}
