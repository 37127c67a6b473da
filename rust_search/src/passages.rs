//! The parts of a note that are searched.

use std::ops::Range;

use notelith_graph::Outline;
use notelith_parser::{Options, Text, parse};

/// About what a small embedding model reads at once.
const PASSAGE_BYTES: usize = 1200;

/// A note's decoded text, and the places of its parts.
pub struct NoteText<'a> {
    text: Text<'a>,
    pub outline: Outline<'a>,
}

impl<'a> NoteText<'a> {
    /// A note from its bytes and its packed outline. `None` if the bytes are not text.
    pub fn new(data: &'a [u8], outline: &'a [u8]) -> Option<Self> {
        let text = Text::decode(data).ok()?;
        let outline = Outline::unpack(outline).unwrap_or_default();
        Some(Self { text, outline })
    }

    /// The decoded text.
    pub fn text(&self) -> &str {
        self.text.as_str()
    }

    /// The offset of the first byte after the frontmatter.
    pub fn body_start(&self) -> usize {
        self.text().floor_char_boundary(self.outline.body_start)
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

    /// What each value of the frontmatter says.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.outline.values.iter().map(|(span, said)| match *said {
            "" => self.text().get(span.clone()).unwrap_or_default(),
            said => said,
        })
    }
}

/// Each passage as a model should read it: under its title, without the lines that only link.
pub fn prose(path: &str, data: &[u8]) -> Vec<String> {
    let Ok(text) = Text::decode(data) else {
        return Vec::new();
    };
    let note = parse(path, &text, &Options::default()).unwrap_or_default();
    let outline = Outline::of(text.as_str(), &note);
    let reading = NoteText { text, outline };
    let text = reading.text();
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
