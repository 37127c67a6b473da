//! Reads a Markdown note into frontmatter, observations and relations.
//!
//! `docs/note-format.md` describes the format. Time is linear in the input, and no input panics.
//!
//! ```
//! use notelith_parser::{Options, Text, parse};
//!
//! let text = Text::decode(b"- [colour] green #paint\n- part_of [[Garden]]\n").unwrap();
//! let note = parse("jobs/Shed.md", &text, &Options::default()).unwrap();
//! assert_eq!(note.permalink, "jobs/shed");
//! assert_eq!(note.observations[0].value, "green");
//! assert_eq!(note.relations[0].verb.as_deref(), Some("part_of"));
//! ```

mod body;
mod dates;
mod extensions;
mod frontmatter;
mod inline;
mod layout;
pub mod limits;
mod lines;
mod links;
pub mod logseq;
mod names;
mod note;
mod notion;
mod reader;
mod tags;
mod text;
mod yaml;

pub use dates::parse_date;
pub use extensions::{is_note_path, strip_note_extension};
pub use layout::{Layout, layout};
pub use names::{nfc, permalink, slug, snake};
pub use note::*;
pub use text::{Encoding, Text};
pub use yaml::load_yaml;

/// Reads the note at `path`, which is relative to its source and uses `/`.
///
/// Only a limit refuses a note. Whatever else cannot be read is one of its warnings.
pub fn parse(path: &str, text: &Text, options: &Options) -> Result<Note, Refusal> {
    let source = lines::without_lone_cr(text.as_str());
    let lines = lines::Lines::new(&source);
    let mut reader = reader::Reader::new(&source, &lines, options);
    if let Some((offset, message)) = text.doubt() {
        reader.warn(offset, message.into());
    }
    let body_start = frontmatter::read(&mut reader, path)?;
    body::read(&mut reader, body_start, path)?;
    if options.dialect == Dialect::Notion {
        notion::add_names(&mut reader.note, path);
    }
    Ok(reader.finish())
}

/// A bare CommonMark pass: the yardstick for the parser's speed.
#[doc(hidden)]
pub fn commonmark_events(text: &str) -> usize {
    pulldown_cmark::Parser::new(text).into_offset_iter().count()
}
