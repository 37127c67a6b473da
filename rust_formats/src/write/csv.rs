//! RFC 4180, in which no cell is a spreadsheet's formula. A header names a type only if it must.

use super::{Columns, Fields, Shape, Shapes, Writer};
use crate::values::Value;

/// Whether a spreadsheet would run the text, once it has dropped the apostrophes before it. It may
/// skip blanks before the sign, and in East Asian locales takes the full-width signs too.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c < ' ' || c == '\u{feff}');
    text.starts_with(['\t', '\r', '\n'])
        || start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// A cell without the apostrophe that keeps it from being a formula.
pub fn without_guard(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|rest| is_formula(rest))
        .unwrap_or(cell)
}

fn cell(out: &mut String, text: &str, is_text: bool) {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'.' | b'_');
    if text.bytes().all(is_plain) {
        return out.push_str(text);
    }
    let guard = if is_text && is_formula(text) { "'" } else { "" };
    // A spreadsheet may split at the other signs too, and then the next part could be a formula.
    match text.contains(['"', ',', ';', '|', '\t', '\r', '\n']) || text.trim() != text {
        true => out.extend(["\"", guard, &text.replace('"', "\"\""), "\""]),
        false => out.extend([guard, text]),
    }
}

/// What follows a column's name in the header.
fn suffix(name: &str, shapes: Shapes) -> &'static str {
    let texts = [Shape::Text, Shape::Lookalike, Shape::Unprintable];
    let is_scalar = !shapes.has(Shape::Texts) && !shapes.has(Shape::Structure);
    if is_scalar && !shapes.has(Shape::Lookalike) && !name.contains(':') {
        ""
    } else if shapes.has_only(&texts) {
        ":string"
    } else if shapes.has_only(&[Shape::Texts]) {
        ":string[]"
    } else {
        ":json"
    }
}

pub struct Csv<'c>(pub &'c [Columns; 2]);

fn row(out: &mut String, ids: &[&str], columns: &Columns, fields: &Fields) {
    let mut values = vec![None; columns.all.len()];
    fields
        .iter()
        .for_each(|(name, value)| values[columns.places[name]] = Some(value));
    for (at, id) in ids.iter().enumerate() {
        out.push_str(if at > 0 { "," } else { "" });
        cell(out, id, true);
    }
    for ((name, shapes), value) in columns.all.iter().zip(values) {
        out.push(',');
        match (value, suffix(name, *shapes)) {
            (None, _) => {}
            (Some(value), ":json") => cell(out, &value.json(), false),
            (Some(Value::Text(text)), _) => cell(out, text, true),
            (Some(Value::Literal(_, text)), _) => cell(out, text, false),
            (Some(list), _) => cell(
                out,
                &Vec::from_iter(list.items().iter().filter_map(Value::as_str)).join(";"),
                true,
            ),
        }
    }
    out.push_str("\r\n");
}

impl Writer for Csv<'_> {
    fn begin(&self, out: &mut String, is_edges: bool) {
        out.push_str(if is_edges { "source,target" } else { "id" });
        for (name, shapes) in &self.0[usize::from(is_edges)].all {
            out.push(',');
            cell(out, &format!("{name}{}", suffix(name, *shapes)), true);
        }
        out.push_str("\r\n");
    }

    fn node(&self, out: &mut String, id: &str, fields: &Fields) {
        row(out, &[id], &self.0[0], fields);
    }

    fn edge(&self, out: &mut String, ends: [&str; 2], fields: &Fields) {
        row(out, &ends, &self.0[1], fields);
    }
}
