//! A fast path for the frontmatter that most notes have: `key: value` lines and flat lists.
//!
//! It gives exactly what the YAML parser gives, spans included, or declines.

use crate::lines::{self, Lines};
use crate::yaml::is_null;
use crate::{Data, Entry, Span, Value};

/// Keeps the search for a repeated key cheap.
const MOST_KEYS: usize = 64;

/// Reads simple frontmatter. `None` if it needs the YAML parser.
pub(super) fn read(source: &str, lines: &Lines, yaml: Span) -> Option<Vec<Entry>> {
    let mut entries: Vec<Entry> = Vec::with_capacity(8);
    // Set under a key with nothing after its colon; holds the indent of its items, once there is one.
    let mut open_list: Option<Option<usize>> = None;
    for (line, (start, text)) in (lines.number(yaml.start)..).zip(lines::split(source, yaml)) {
        let text = text.trim_end_matches(' ');
        let end = start + text.len();
        if text.is_empty() {
            continue;
        }
        if text.bytes().any(|b| b < b' ') {
            return None;
        }
        let unindented = text.trim_start_matches(' ');
        if let Some(item) = unindented.strip_prefix("- ") {
            let indent = text.len() - unindented.len();
            if *open_list.as_mut()?.get_or_insert(indent) != indent {
                return None;
            }
            let item = scalar(item.trim_start_matches(' '), end, line)?;
            let entry = entries.last_mut()?;
            if let Data::List(items) = &mut entry.value.data {
                items.push(item);
            } else {
                entry.value = Value {
                    data: Data::List(vec![item]),
                    line,
                    span: start + indent..end,
                };
            }
            (entry.span.end, entry.value.span.end) = (end, end);
            continue;
        }
        let is_key = |b: &u8| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-');
        let (key, rest) = text.split_at(text.bytes().take_while(is_key).count());
        let rest = rest
            .strip_prefix(':')
            .filter(|rest| rest.is_empty() || rest.starts_with(' '))?;
        let is_new = entries.len() < MOST_KEYS && entries.iter().all(|entry| entry.key != key);
        if !is_new || !(1..=128).contains(&key.len()) || key.starts_with('-') {
            return None;
        }
        let rest = rest.trim_start_matches(' ');
        open_list = rest.is_empty().then_some(None);
        let value = match rest.as_bytes() {
            [] => Value {
                data: Data::Null,
                line,
                span: end..end,
            },
            [b'[', .., b']'] => flow_list(rest, end, line)?,
            _ => scalar(rest, end, line)?,
        };
        entries.push(Entry {
            key: key.into(),
            value,
            line,
            span: start..end,
        });
    }
    Some(entries)
}

/// Reads `text`, which ends at the offset `end`.
fn scalar(text: &str, end: usize, line: u32) -> Option<Value> {
    let data = match text.as_bytes() {
        [open @ (b'"' | b'\''), inside @ .., close] if open == close => {
            if inside.iter().any(|b| b == open || *b == b'\\') {
                return None;
            }
            Data::Text(text[1..text.len() - 1].into())
        }
        bytes @ [first, ..] if first.is_ascii_alphanumeric() || !first.is_ascii() => {
            let has_syntax = bytes.windows(2).any(|pair| matches!(pair, b": " | b" #"));
            if has_syntax || text.ends_with(':') || text.contains('\u{feff}') {
                return None;
            }
            if is_null(text) {
                Data::Null
            } else {
                Data::Text(text.into())
            }
        }
        _ => return None,
    };
    Some(Value {
        data,
        line,
        span: end - text.len()..end,
    })
}

fn flow_list(text: &str, end: usize, line: u32) -> Option<Value> {
    let span = end - text.len()..end;
    let inside = &text[1..text.len() - 1];
    let mut items = Vec::new();
    let mut start = span.start + 1;
    for padded in inside.split(',').filter(|_| !inside.is_empty()) {
        let item = padded.trim_end_matches(' ');
        let item_end = start + item.len();
        let item = item.trim_start_matches(' ');
        let is_quoted = item.starts_with(['"', '\'']);
        if !is_quoted && (item.contains(['[', ']', '{', '}', ':']) || item.ends_with('-')) {
            return None;
        }
        items.push(scalar(item, item_end, line)?);
        start += padded.len() + 1;
    }
    Some(Value {
        data: Data::List(items),
        line,
        span,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{Loader, YamlRules};

    #[test]
    fn whatever_it_accepts_it_reads_as_the_yaml_parser_does() {
        const STARTS: &[&str] = &[
            "a: ", "b: ", "c-d: ", "1: ", "null: ", "e:", "f:", "g: [", "- ", "  - ", "  - ", " ",
            "",
        ];
        const PIECES: &[&str] = &[
            "x",
            "x",
            "y z",
            "é",
            "語",
            "01",
            "null",
            "~",
            "\"q\"",
            "'r'",
            "\"[[L]]\"",
            "''",
            ", ",
            ",",
            "]",
            "]",
            "[",
            "{",
            "}",
            ":",
            ": ",
            "#",
            " #",
            " ",
            "-",
            " -",
            "?",
            " ?",
            "\"",
            "'",
            "\\",
            "&",
            "*",
            "!",
            "|",
            ">",
            "%",
            "@",
            "`",
            "\t",
            "\u{a0}",
            "\u{85}",
            "\u{7f}",
            "\u{2028}",
            "...",
        ];
        let mut state = 0x9E37_79B9_7F4A_7C15_u64;
        let mut below = |n: usize| {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            (state % n as u64) as usize
        };
        let (mut accepted, mut lists) = (0, 0);
        for _ in 0..300_000 {
            let mut yaml = String::new();
            for _ in 0..=below(3) {
                yaml += STARTS[below(STARTS.len())];
                for _ in 0..below(5) {
                    let among = if below(2) == 0 { 16 } else { PIECES.len() };
                    yaml += PIECES[below(among)];
                }
                yaml += ["\n", "\r\n"][below(2)];
            }
            let lines = Lines::new(&yaml);
            let Some(fast) = read(&yaml, &lines, 0..yaml.len()) else {
                continue;
            };
            accepted += 1;
            lists += fast
                .iter()
                .filter(|entry| matches!(entry.value.data, Data::List(_)))
                .count();
            let expected = if fast.is_empty() {
                Data::Null
            } else {
                Data::Map(fast)
            };
            let full = Loader::new(&lines, YamlRules::Frontmatter).load(&yaml, 0);
            assert_eq!(full.map(|value| value.data), Ok(expected), "{yaml:?}");
        }
        assert!(
            accepted > 10_000 && lists > 500,
            "{accepted} blocks, {lists} lists"
        );
    }
}
