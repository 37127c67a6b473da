//! The rows of a table.
//!
//! The cells are split here and not by the `csv` crate, which accepts any quoting: there, one stray
//! quote silently takes all the rows after it into its cell.

use std::io::BufRead;
use std::rc::Rc;

use notelith_parser::limits::NOTE_BYTES;

use super::Sink;
use super::lines::{Line, Lines};
use super::spreadsheets::{Sums, is_formatted_number, may_be_thousands};
use crate::columns::{Column, Row};
use crate::values::{Declared, Literal, Value};
use crate::write::csv::without_guard;
use crate::{Problem, Settings};

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
/// How far down the header may be, below a title and the like.
const HEADER_LINES: usize = 10;

/// How a line leaves its record.
enum Split {
    Whole,
    /// Its last cell is quoted, and goes on in the next line.
    Open,
    /// Text follows a cell's closing quote.
    Stray,
}

/// Adds a line's cells. With `is_open`, the line goes on with the last of them.
fn split(mut rest: &str, delimiter: char, mut is_open: bool, cells: &mut Vec<String>) -> Split {
    let blank = |c: char| c != delimiter && c.is_whitespace();
    loop {
        if !is_open {
            rest = rest.trim_start_matches(blank);
            let Some(quoted) = rest.strip_prefix('"') else {
                let cut = rest.split_once(delimiter);
                cells.push(cut.map_or(rest, |cut| cut.0).trim_end().into());
                match cut {
                    Some((_, after)) => rest = after,
                    None => return Split::Whole,
                }
                continue;
            };
            cells.push(String::new());
            rest = quoted;
        }
        let cell = cells.last_mut().expect("an open cell");
        let Some((text, after)) = rest.split_once('"') else {
            cell.extend([rest, "\n"]);
            return Split::Open;
        };
        cell.push_str(text);
        is_open = after.starts_with('"');
        if is_open {
            cell.push('"');
            rest = &after[1..];
            continue;
        }
        match after.trim_start_matches(blank) {
            "" => return Split::Whole,
            after if after.starts_with(delimiter) => rest = &after[delimiter.len_utf8()..],
            _ => return Split::Stray,
        }
    }
}

/// The cells of the record that begins with `first`. If its quotes are wrong, only that line is lost.
fn record<R: BufRead>(
    first: &Line,
    delimiter: char,
    lines: &mut Lines<R>,
) -> Result<Option<Vec<String>>, Problem> {
    let (mut cells, mut later, mut size) = (Vec::with_capacity(8), Vec::new(), 0);
    let mut state = split(&first.text, delimiter, false, &mut cells);
    while matches!(state, Split::Open)
        && size <= NOTE_BYTES
        && let Some(line) = lines.next()?
    {
        state = split(&line.text, delimiter, true, &mut cells);
        size += line.text.len() + 1;
        later.push(line);
    }
    if matches!(state, Split::Whole) {
        return Ok(Some(cells));
    }
    lines.put_back(later);
    Ok(None)
}

fn columns(names: &[String], settings: &Settings) -> Vec<Column> {
    let column = |name: &String| {
        let name = without_guard(name.trim());
        settings
            .renamed(name)
            .unwrap_or_else(|| Column::from_header(name))
    };
    names.iter().map(column).collect()
}

/// The delimiter that parts a line into the most cells, and those.
fn widest(line: &str, given: Option<char>) -> (char, Vec<String>) {
    let tried = given
        .as_ref()
        .map_or(&DELIMITERS[..], std::slice::from_ref)
        .iter()
        .rev()
        .map(|&delimiter| {
            let mut cells = Vec::new();
            if let Split::Stray = split(line, delimiter, false, &mut cells) {
                cells.clear();
            }
            (delimiter, cells)
        });
    tried
        .max_by_key(|(_, cells)| cells.len())
        .expect("a delimiter")
}

/// Reads up to the header, and gives it with its delimiter. It is the first line that has a column
/// we know, or else the first that has anything.
fn header<R: BufRead>(
    lines: &mut Lines<R>,
    settings: &Settings,
    sink: &mut dyn Sink,
) -> Result<Option<(Line, char)>, Problem> {
    let (mut delimiter, mut seen) = (settings.delimiter, Vec::new());
    while seen.len() < HEADER_LINES
        && let Some(line) = lines.next()?
    {
        // Excel's way to name the delimiter.
        let named = line.text.trim_matches('"').strip_prefix("sep=");
        if let Some(named) = named.and_then(|rest| rest.chars().next()) {
            delimiter = delimiter.or(Some(named));
            continue;
        }
        let (found, cells) = widest(&line.text, delimiter);
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        if columns(&cells, settings).iter().any(Column::is_known) {
            seen.iter()
                .for_each(|_| sink.notice("lines above a header, left out"));
            return Ok(Some((line, found)));
        }
        seen.extend((filled > 0 && !line.is_fence()).then_some((line, found, filled)));
    }
    // It is only for the message, which lists the columns that there are.
    let likeliest = seen.into_iter().rev().max_by_key(|each| each.2);
    Ok(likeliest.map(|(line, delimiter, _)| (line, delimiter)))
}

fn value(column: &Column, cell: &str) -> Result<Value, String> {
    let parse = |text| {
        Value::parse(text, column.declared).map_err(|why| format!("in `{}`, {why}", column.name))
    };
    match without_guard(cell) {
        "" => Ok(Value::Null),
        text if column.is_array => text
            .split(';')
            .map(parse)
            .collect::<Result<_, _>>()
            .map(Value::List),
        text => parse(text),
    }
}

/// Says so if an untyped cell may not be read as it was meant.
fn check_number(column: &Column, value: &Value, delimiter: char, sink: &mut dyn Sink) {
    match value {
        _ if column.declared != Declared::ByText || column.role.is_some() => {}
        Value::Literal(Literal::Float, text) if delimiter == ';' && may_be_thousands(text) => {
            sink.notice("cells such as 1.234, read as fractions, though with semicolons the point may mark thousands");
        }
        Value::Text(text) if is_formatted_number(text) => sink.notice(&format!(
            "cells of `{}` that look like formatted numbers, kept as text: a number is written 1234.5",
            column.name
        )),
        _ => {}
    }
}

pub fn read<R: BufRead>(
    lines: &mut Lines<R>,
    is_edges: bool,
    settings: &Settings,
    sink: &mut dyn Sink,
) -> Result<(), Problem> {
    let Some((first, delimiter)) = header(lines, settings, sink)? else {
        return Err(Problem::at(0, "it is empty"));
    };
    let names = record(&first, delimiter, lines)?;
    let names =
        names.ok_or_else(|| Problem::at(first.number, "a quote in the header is not closed"))?;
    let mut columns = columns(&names, settings);
    for (at, column) in columns.iter_mut().enumerate() {
        if column.key.is_empty() && column.role.is_none() {
            *column = Column::named(&format!("column_{}", at + 1));
        }
    }
    let columns: Vec<Rc<Column>> = columns.into_iter().map(Rc::new).collect();
    let blank = Row(columns
        .iter()
        .map(|column| (column.clone(), Value::Null))
        .collect());
    blank
        .check_header(is_edges)
        .map_err(|why| Problem::at(first.number, why))?;
    let width = names
        .iter()
        .rposition(|name| !name.is_empty())
        .map_or(0, |last| last + 1);

    let mut sums = Sums::default();
    while let Some(line) = lines.next()? {
        let Some(cells) = record(&line, delimiter, lines)? else {
            let why = "a cell begins with a quote, and does not end with one";
            sink.row(line.number, Err(why.into()))?;
            continue;
        };
        let filled = cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1);
        // Files that were joined repeat their header.
        if filled == 0 || cells == names || line.is_fence() {
            continue;
        }
        match sums.are_in(&cells) {
            Some(true) => {
                sink.notice("rows of totals, left out");
                continue;
            }
            Some(false) => sink.notice("rows named like a total that sum no column, imported"),
            None => {}
        }
        if cells.len() < width {
            sink.notice("rows with fewer cells than their header, read as if the last were empty");
        }
        let mut row = || {
            if filled > columns.len() {
                let most = columns.len();
                return Err(format!("it has {filled} cells, and the header has {most}"));
            }
            let mut row = Vec::with_capacity(columns.len());
            for (at, column) in columns.iter().enumerate() {
                let value = value(column, cells.get(at).map_or("", |text| text))?;
                check_number(column, &value, delimiter, sink);
                row.push((column.clone(), value));
            }
            sums.add(row.iter().map(|cell| &cell.1));
            Row(row).item(is_edges)
        };
        let item = row();
        sink.row(line.number, item)?;
    }
    Ok(())
}
