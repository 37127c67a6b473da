//! One flat object a line.

use super::{Fields, Writer};
use crate::values::write_string;

pub struct JsonLines;

fn object(out: &mut String, ids: &[(&str, &str)], fields: &Fields) {
    for (at, (key, id)) in ids.iter().enumerate() {
        out.extend([if at > 0 { ", \"" } else { "{\"" }, key, "\": "]);
        write_string(out, id);
    }
    for (name, value) in fields {
        out.push_str(", ");
        write_string(out, name);
        out.push_str(": ");
        value.write_json(out);
    }
    out.push_str("}\n");
}

impl Writer for JsonLines {
    fn begin(&self, _: &mut String, _: bool) {}

    fn node(&self, out: &mut String, id: &str, fields: &Fields) {
        object(out, &[("id", id)], fields);
    }

    fn edge(&self, out: &mut String, [from, to]: [&str; 2], fields: &Fields) {
        object(out, &[("source", from), ("target", to)], fields);
    }
}
