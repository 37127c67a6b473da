//! Each format's rows.

mod csv;
mod graphml;
mod json_lines;
mod lines;
mod spreadsheets;

use std::fs::File;
use std::io::BufReader;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::columns::{Column, Item};
use crate::{Format, Input, Problem, Settings};

pub const UNDIRECTED: &str = "undirected edges, each stored from its source to its target";

/// What a reader gives its rows to.
pub trait Sink {
    /// Takes the row at a line, or the reason why it cannot be read. An error stops the import.
    fn row(&mut self, line: u32, item: Result<Item, String>) -> Result<(), Problem>;
    /// Counts one more of something that the user should know of.
    fn notice(&mut self, what: &str);
}

/// Reads a file's rows. An error means that the file cannot be understood, or not to its end.
pub fn read(input: &Input, settings: &Settings, sink: &mut dyn Sink) -> Result<(), Problem> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let decoded = decoder
        .utf8_passthru(true)
        .strip_bom(true)
        .build(File::open(&input.path)?);
    let text = BufReader::with_capacity(1 << 16, decoded);
    let read_lines = match input.format {
        Format::Csv => csv::read,
        Format::JsonLines => json_lines::read,
        Format::GraphMl => return graphml::read(text, settings, sink),
    };
    let mut lines = lines::Lines::new(text);
    read_lines(&mut lines, input.is_edges, settings, sink)?;
    for _ in 0..lines.legacy_count {
        sink.notice("lines that are not UTF-8, read as Windows-1252: if that is wrong, save the file as UTF-8");
    }
    Ok(())
}

impl Settings {
    /// The column that the user has put in the place of the one with this name, if any.
    fn renamed(&self, name: &str) -> Option<Column> {
        let (old, new) = self
            .columns
            .iter()
            .find(|(old, _)| old.eq_ignore_ascii_case(name))?;
        // `zip=:string` keeps the name, and so do roles such as `person=:ID`.
        let whole = if new.starts_with(':') {
            format!("{old}{new}")
        } else {
            new.clone()
        };
        Some(Column::from_header(&whole))
    }
}
