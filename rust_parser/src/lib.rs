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
    parse_as(Origin::New, path, text, options)
}

/// Whether a note is yet to be accepted, or a store holds it already.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    New,
    /// An earlier release may have found fewer links or observations in it. So those past a limit
    /// are left out with a warning, and do not refuse the note.
    Stored,
}

/// The same as `parse`, for a note of either origin.
pub fn parse_as(
    origin: Origin,
    path: &str,
    text: &Text,
    options: &Options,
) -> Result<Note, Refusal> {
    let attempt = |only_dashes| read(origin, only_dashes, path, text, options);
    // Where only `---` lines fence frontmatter, as in format 1, the note may be within the limits.
    attempt(false).or_else(|refusal| {
        if !frontmatter::has_other_fence(&lines::without_lone_cr(text.as_str())) {
            return Err(refusal);
        }
        let mut note = attempt(true).map_err(|_| refusal.clone())?;
        let message = format!(
            "with its `+++` or `...` fence the note is {}; the fence is read as text",
            refusal.message
        );
        note.warnings.insert(0, Warning { line: 1, message });
        Ok(note)
    })
}

/// Reads only what the frontmatter and the path say, which is much quicker than `parse`.
pub fn parse_frontmatter(path: &str, text: &Text, options: &Options) -> Result<Note, Refusal> {
    let source = lines::without_lone_cr(text.as_str());
    let lines = lines::Lines::new(&source);
    let mut reader = reader::Reader::new(&source, &lines, options);
    frontmatter::read(&mut reader, path)?;
    Ok(reader.finish())
}

fn read(
    origin: Origin,
    only_dashes: bool,
    path: &str,
    text: &Text,
    options: &Options,
) -> Result<Note, Refusal> {
    let source = lines::without_lone_cr(text.as_str());
    let lines = lines::Lines::new(&source);
    let mut reader = reader::Reader::new(&source, &lines, options);
    (reader.origin, reader.only_dashes) = (origin, only_dashes);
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
