//! A typed value, and the type that a cell's text has.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;

use crate::shown;

/// A type other than text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Integer,
    Float,
    Boolean,
    /// With or without a time.
    Date,
}

/// The value of a field or an attribute.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Text(String),
    /// It keeps its spelling, which an id or a title needs.
    Literal(Literal, String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
}

/// The type that a file declares for a column.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Declared {
    #[default]
    ByText,
    Text,
    Literal(Literal),
    Json,
}

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"[T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?(Z|[+-][0-9]{2}:?[0-9]{2})?";
    Regex::new(&format!(r"^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}({time})?$")).expect("valid")
});

fn is_date(text: &str) -> bool {
    text.as_bytes().get(4) == Some(&b'-')
        && DATE.is_match(text)
        && notelith_parser::parse_date(text, &Default::default()).is_ok()
}

/// The type of a text that is wholly a number, a boolean or an ISO date. `01234` is a code.
pub fn literal_in(text: &str) -> Option<Literal> {
    if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
        return Some(Literal::Boolean);
    }
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    if !digits.first()?.is_ascii_digit() {
        return None;
    }
    if is_date(text) {
        return Some(Literal::Date);
    }
    if matches!(digits, [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    if digits.iter().all(u8::is_ascii_digit) {
        return text.parse::<i64>().ok().map(|_| Literal::Integer);
    }
    let is_float = text.contains('.') && !text.ends_with('.');
    (is_float && text.parse().is_ok_and(f64::is_finite)).then_some(Literal::Float)
}

impl Value {
    /// A float, spelt with the point that makes it one in a note. It is text if it is not finite.
    pub fn float(number: f64) -> Self {
        let text = format!("{number:?}");
        match (number.is_finite(), text.contains('.')) {
            (false, _) => Self::Text(text),
            (true, true) => Self::Literal(Literal::Float, text),
            (true, false) => Self::Literal(Literal::Float, text.replace('e', ".0e")),
        }
    }

    /// A string of a format that has numbers and booleans of its own, but no dates.
    pub fn string(text: String) -> Self {
        match is_date(&text) {
            true => Self::Literal(Literal::Date, text),
            false => Self::Text(text),
        }
    }

    /// Reads a text as its declared type, or says why it is none.
    pub fn parse(text: &str, declared: Declared) -> Result<Self, String> {
        let (word, literal) = (text.trim(), |kind, text| Some(Self::Literal(kind, text)));
        let (value, wanted) = match declared {
            Declared::Text => return Ok(Self::Text(text.into())),
            _ if word.is_empty() => return Ok(Self::Null),
            Declared::ByText => {
                let typed = literal_in(text).map(|kind| Self::Literal(kind, text.into()));
                return Ok(typed.unwrap_or_else(|| Self::Text(text.into())));
            }
            Declared::Json => (serde_json::from_str(word).ok().map(Self::from_json), "JSON"),
            Declared::Literal(kind @ Literal::Integer) => {
                let number = word.parse::<i64>().ok();
                (
                    number.and_then(|n| literal(kind, n.to_string())),
                    "an integer",
                )
            }
            Declared::Literal(Literal::Float) => (word.parse().ok().map(Self::float), "a number"),
            Declared::Literal(kind @ Literal::Boolean) => match &*word.to_ascii_lowercase() {
                "true" | "1" => (literal(kind, "true".into()), ""),
                "false" | "0" => (literal(kind, "false".into()), ""),
                _ => (None, "true or false"),
            },
            // Neo4j has forms that notes lack, such as a zone's name. Those stay text.
            Declared::Literal(Literal::Date) => return Ok(Self::string(word.into())),
        };
        value.ok_or_else(|| format!("{} is not {wanted}", shown(text)))
    }

    /// A JSON value. A whole number that is too large for an integer stays text.
    pub fn from_json(json: Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(truth) => Self::Literal(Literal::Boolean, truth.to_string()),
            Json::Number(number) => {
                let text = number.as_str();
                match (literal_in(text), number.as_f64()) {
                    (Some(kind), _) => Self::Literal(kind, text.into()),
                    (None, Some(real)) if text.contains(['e', 'E']) => Self::float(real),
                    _ => Self::Text(text.into()),
                }
            }
            Json::String(text) => Self::string(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from_json).collect()),
            Json::Object(entries) => {
                let entry = |(key, value)| (key, Self::from_json(value));
                Self::Map(entries.into_iter().map(entry).collect())
            }
        }
    }

    /// Appends the value as JSON, in which a date is a string.
    pub fn write_json(&self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Text(text) | Self::Literal(Literal::Date, text) => write_string(out, text),
            Self::Literal(_, text) => out.push_str(&text.to_ascii_lowercase()),
            Self::List(items) => write_each(out, "[]", items, |out, item| item.write_json(out)),
            Self::Map(entries) => write_each(out, "{}", entries, |out, (key, value)| {
                write_string(out, key);
                out.push_str(": ");
                value.write_json(out);
            }),
        }
    }

    /// The value as JSON.
    pub fn json(&self) -> String {
        let mut out = String::new();
        self.write_json(&mut out);
        out
    }

    /// The spelling of a value that is no list or map, unless it is blank.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Literal(_, text) => {
                Some(text.trim()).filter(|t| !t.is_empty())
            }
            _ => None,
        }
    }

    /// The items of a list, or the value alone.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            one => std::slice::from_ref(one),
        }
    }
}

/// Appends items with commas between them, inside a pair of brackets.
pub fn write_each<T>(
    out: &mut String,
    brackets: &str,
    items: &[T],
    write: impl Fn(&mut String, &T),
) {
    out.push_str(&brackets[..1]);
    for (at, item) in items.iter().enumerate() {
        out.push_str(if at > 0 { ", " } else { "" });
        write(out, item);
    }
    out.push_str(&brackets[1..]);
}

/// Appends a string that JSON, YAML and XML can all hold, on one line.
pub fn write_string(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\0'..' '
            | '\x7f'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                out.push_str(&format!("\\u{:04x}", u32::from(c)));
            }
            _ => out.push(c),
        }
    }
    out.push('"');
}
