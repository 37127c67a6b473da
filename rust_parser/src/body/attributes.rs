//! The ` {key=value k2="text" subject=[[Note]]}` that may end a statement.

use super::json;
use crate::Span;
use crate::lines::unwrap;

/// The attributes in a statement's braces.
pub(super) struct Attributes {
    /// With the braces.
    pub span: Span,
    pub pairs: Vec<Attribute>,
}

/// One `key=value` pair.
pub(super) struct Attribute {
    pub key: String,
    pub value: String,
    /// Where the value is, if it is a wikilink.
    pub link: Option<Span>,
}

/// The attributes that end `source[span]`.
///
/// A brace outside a string ends an attempt, so attempts overlap only where one starts inside
/// another's string, and the search stays linear.
pub(super) fn at_end(source: &str, span: Span) -> Option<Attributes> {
    let text = &source[span.clone()];
    if !text.ends_with('}') {
        return None;
    }
    memchr::memchr_iter(b'{', text.as_bytes())
        .filter(|&at| text[..at].ends_with(char::is_whitespace))
        .find_map(|at| read(source, span.start + at..span.end))
}

fn read(source: &str, span: Span) -> Option<Attributes> {
    let mut rest = source[span.start + 1..span.end].trim_start();
    let mut pairs = Vec::new();
    loop {
        let is_key = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | ':');
        let (key, after) = rest.split_at(rest.find(|c| !is_key(c)).filter(|&len| len > 0)?);
        rest = after.strip_prefix('=')?;
        let start = span.end - rest.len();
        let (value, len, link) = if rest.starts_with('"') {
            let (value, len) = json::string(rest)?;
            (value, len, None)
        } else if let Some(inside) = rest.strip_prefix("[[") {
            let len = link_len(inside)?;
            (unwrap(&rest[..len]), len, Some(start..start + len))
        } else {
            let ends = |c: char| c.is_whitespace() || matches!(c, '"' | '{' | '}' | '[' | ']');
            let len = rest.find(ends).filter(|&len| len > 0)?;
            (rest[..len].into(), len, None)
        };
        pairs.push(Attribute {
            key: key.into(),
            value,
            link,
        });
        let after = &rest[len..];
        rest = after.trim_start();
        if rest == "}" {
            return Some(Attributes { span, pairs });
        }
        if rest.len() == after.len() {
            return None;
        }
    }
}

/// The length, with its brackets, of the link whose inside starts the text. A name may hold single
/// pairs of brackets, as in `[[Plan [v2]]]`.
fn link_len(inside: &str) -> Option<usize> {
    let mut in_pair = false;
    for at in memchr::memchr2_iter(b'[', b']', inside.as_bytes()) {
        match (&inside.as_bytes()[at..], in_pair) {
            ([b'[', ..], false) | ([b']', ..], true) => in_pair = !in_pair,
            ([b']', b']', ..], false) if !inside[..at].trim().is_empty() => return Some(at + 4),
            _ => return None,
        }
    }
    None
}
