//! Reads a Markdown note into frontmatter, observations and relations.
#![allow(dead_code)]

mod dates;
pub mod limits;
mod lines;
mod names;
mod note;
mod text;
mod yaml;

pub use dates::parse_date;
pub use names::{is_note_path, nfc, permalink, slug, snake, strip_note_extension};
pub use note::*;
pub use text::{Encoding, Text};
pub use yaml::load_yaml;

pub fn parse(path: &str, _text: &Text, _options: &Options) -> Result<Note, Refusal> {
    Ok(Note {
        title: strip_note_extension(path.rsplit('/').next().unwrap_or(path)).into(),
        permalink: permalink(path),
        permalink_generated: true,
        ..Note::default()
    })
}

/// A bare CommonMark pass: the yardstick for the parser's speed.
#[doc(hidden)]
pub fn commonmark_events(text: &str) -> usize {
    pulldown_cmark::Parser::new(text).into_offset_iter().count()
}

/// The start of a text, short enough to quote in a message.
fn excerpt(text: &str) -> &str {
    let line = text.lines().next().unwrap_or_default();
    &line[..line.floor_char_boundary(80)]
}
