//! Values as text: what `toString` gives, and how an error shows one.

use std::fmt::{self, Display, Formatter};

use crate::temporal::text::{Clock, Zone};
use crate::values::Value;
use crate::values::types::Types;

impl Display for Value<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Value::Null => out.write_str("null"),
            Value::Bool(truth) => truth.fmt(out),
            Value::Int(number) => number.fmt(out),
            Value::Float(f64::INFINITY) => out.write_str("Infinity"),
            Value::Float(f64::NEG_INFINITY) => out.write_str("-Infinity"),
            Value::Float(number) => write!(out, "{number:?}"),
            Value::Text(text) => out.write_str(text),
            Value::Node(node) => write!(out, "({node})"),
            Value::Rel(rel) => write!(out, "[{rel}]"),
            Value::Path(path) => write!(out, "<{:?} by {:?}>", path.nodes, path.rels),
            Value::Date(date) => date.fmt(out),
            Value::LocalTime(time) => Clock(*time).fmt(out),
            Value::Time(time, offset) => write!(out, "{}{}", Clock(*time), Zone(*offset)),
            Value::LocalDateTime(at) => write!(out, "{}T{}", at.date(), Clock(at.time())),
            Value::DateTime(at) => {
                let (clock, zone) = (Clock(at.time()), Zone(at.offset()));
                write!(out, "{}T{clock}{zone}", at.date())?;
                let name = at.time_zone().iana_name().filter(|name| *name != "UTC");
                name.map_or(Ok(()), |name| write!(out, "[{name}]"))
            }
            Value::Duration(duration) => duration.fmt(out),
            Value::List(items) => {
                let items: Vec<String> = items.iter().map(Value::literal).collect();
                write!(out, "[{}]", items.join(", "))
            }
            Value::Map(entries) => {
                let entries = entries.iter();
                let entries =
                    entries.map(|(key, value)| format!("{}: {}", &**key, value.literal()));
                write!(out, "{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

impl Value<'_> {
    /// The same as `to_string`, but with quotes around a text.
    pub fn literal(&self) -> String {
        match self.as_str() {
            Some(text) => format!("{text:?}"),
            None => self.to_string(),
        }
    }

    /// Its type and, if it is short, the value: `the text "n/a"`.
    pub(crate) fn described(&self) -> String {
        const SHORT: usize = 200;
        let types = Types::of(self);
        match self {
            Value::Null => "null".into(),
            Value::Node(_) | Value::Rel(_) | Value::Path(_) => format!("a {types}"),
            _ if self.weight() > SHORT => format!("a {types}"),
            _ => format!("the {types} {}", self.literal()),
        }
    }
}
