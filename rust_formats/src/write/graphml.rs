//! GraphML as NetworkX writes it: a field whose values have several types has a key for each.

use std::fmt::Write;

use super::{Columns, Fields, Shape, Writer};
use crate::values::Value;

/// Each kind of key: its letter in ids, its type, and the shapes that it is for. The last holds
/// what GraphML cannot, as JSON.
const KINDS: [(char, &str, &[Shape]); 5] = [
    ('i', "long", &[Shape::Integer]),
    ('f', "double", &[Shape::Float]),
    ('b', "boolean", &[Shape::Boolean]),
    ('s', "string", &[Shape::Text, Shape::Lookalike, Shape::Date]),
    (
        'j',
        "string",
        &[Shape::Unprintable, Shape::Texts, Shape::Structure],
    ),
];
const SIDES: [&str; 2] = ["node", "edge"];

/// Whether XML 1.0 can hold a character.
pub fn is_allowed(c: char) -> bool {
    !matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}

fn escape(out: &mut String, text: &str) {
    for c in text.chars() {
        match c {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '"' => out.push_str("&quot;"),
            // A reader would change these, were they written plainly.
            '\t' | '\n' | '\r' => _ = write!(out, "&#{};", u32::from(c)),
            _ if is_allowed(c) => out.push(c),
            // Only in a name or an id.
            _ => out.extend(c.escape_unicode()),
        }
    }
}

pub struct GraphMl<'c>(pub &'c [Columns; 2]);

impl GraphMl<'_> {
    fn element(&self, out: &mut String, side: usize, ids: &[(&str, &str)], fields: &Fields) {
        out.extend(["<", SIDES[side]]);
        for (name, id) in ids {
            out.extend([" ", name, "=\""]);
            escape(out, id);
            out.push('"');
        }
        out.push('>');
        for (name, value) in fields {
            let shape = Shape::of(value);
            let (letter, ..) = KINDS
                .iter()
                .find(|kind| kind.2.contains(&shape))
                .expect("every shape");
            _ = write!(
                out,
                "<data key=\"{}{}{letter}\">",
                &SIDES[side][..1],
                self.0[side].places[name]
            );
            match value {
                Value::Text(text) | Value::Literal(_, text) if *letter != 'j' => escape(out, text),
                other => escape(out, &other.json()),
            }
            out.push_str("</data>");
        }
        out.extend(["</", SIDES[side], ">\n"]);
    }
}

impl Writer for GraphMl<'_> {
    fn begin(&self, out: &mut String, is_edges: bool) {
        if is_edges {
            return;
        }
        out.push_str("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        out.push_str("<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n");
        for (side, columns) in SIDES.iter().zip(self.0) {
            for (at, (name, shapes)) in columns.all.iter().enumerate() {
                for (letter, kind, _) in KINDS
                    .iter()
                    .filter(|kind| kind.2.iter().any(|own| shapes.has(*own)))
                {
                    _ = write!(
                        out,
                        "<key id=\"{}{at}{letter}\" for=\"{side}\" attr.name=\"",
                        &side[..1]
                    );
                    escape(out, name);
                    let end = if *letter == 'j' {
                        "><desc>json</desc></key>"
                    } else {
                        "/>"
                    };
                    _ = writeln!(out, "\" attr.type=\"{kind}\"{end}");
                }
            }
        }
        out.push_str("<graph edgedefault=\"directed\">\n");
    }

    fn node(&self, out: &mut String, id: &str, fields: &Fields) {
        self.element(out, 0, &[("id", id)], fields);
    }

    fn edge(&self, out: &mut String, [from, to]: [&str; 2], fields: &Fields) {
        self.element(out, 1, &[("source", from), ("target", to)], fields);
    }

    fn ending(&self) -> &'static str {
        "</graph>\n</graphml>\n"
    }
}
