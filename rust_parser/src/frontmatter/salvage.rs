//! Frontmatter through the YAML parser. When the block as a whole fails, each top-level key is read
//! alone, so that a bad value costs only itself.

use std::collections::HashSet;

use crate::lines::{self, excerpt, trim};
use crate::reader::Reader;
use crate::yaml::{Loader, YamlRules, keep_last};
use crate::{Data, Entry, Refusal, Span, Value};

/// The frontmatter's entries, with what went wrong in reading them.
#[derive(Default)]
pub(super) struct Block {
    pub entries: Vec<Entry>,
    /// The offsets of the entries whose values are not YAML, and are kept as the text typed.
    pub unread: HashSet<usize>,
    /// The keys that a later one replaced, with their offsets.
    pub replaced: Vec<(usize, String)>,
}

/// `None` if the block is not a map, even in part.
pub(super) fn read(reader: &mut Reader, yaml: Span) -> Result<Option<Block>, Refusal> {
    let source = reader.source;
    let mut loader = Loader::new(reader.lines, YamlRules::Frontmatter);
    if let Ok(block) = load(&mut loader, &source[yaml.clone()], yaml.start)? {
        return Ok(Some(block));
    }
    let parts = parts(source, yaml.clone());
    let keyed = parts.iter().filter(|part| part.colon.is_some()).count();
    if keyed == 0 || keyed * 2 < parts.len() {
        return Ok(None);
    }

    let mut block = Block::default();
    let mut failures = Vec::new();
    for part in &parts {
        match load(&mut loader, &source[part.span.clone()], part.span.start)? {
            Ok(read) => {
                block.entries.extend(read.entries);
                block.replaced.extend(read.replaced);
            }
            Err(reason) => match unindented(reader, &mut loader, part)? {
                Some(entry) => block.entries.push(entry),
                None => failures.push((part, reason)),
            },
        }
    }
    // A key that uses another's anchor fails alone, so try the block again without the truly bad keys.
    let needs_anchor = |reason: &str| reason.contains("unknown anchor");
    if failures.iter().any(|(_, reason)| needs_anchor(reason)) {
        let bad = failures.iter().filter(|(_, reason)| !needs_anchor(reason));
        let rest = blank_out(source, yaml.clone(), bad.map(|(part, _)| &part.span));
        if let Ok(read) = load(&mut loader, &rest, yaml.start)? {
            block = read;
            failures.retain(|(_, reason)| !needs_anchor(reason));
        }
    }
    for (part, reason) in failures {
        keep_as_text(reader, &mut block, part, &reason);
    }
    block.entries.sort_by_key(|entry| entry.span.start);
    block.replaced.extend(keep_last(&mut block.entries));
    Ok(Some(block))
}

/// The outer error is a limit, which refuses the note; the inner one says why this is not a map.
fn load(loader: &mut Loader, yaml: &str, base: usize) -> Result<Result<Block, String>, Refusal> {
    let entries = match loader.load(yaml, base).map(|value| value.data) {
        Ok(Data::Map(entries)) => entries,
        Ok(Data::Null) => Vec::new(),
        Ok(_) => return Ok(Err("expected `key: value`".into())),
        Err(refusal) if refusal.limit.is_some() => return Err(refusal),
        Err(refusal) => return Ok(Err(refusal.message)),
    };
    let replaced = std::mem::take(&mut loader.replaced);
    Ok(Ok(Block {
        entries,
        replaced,
        ..Block::default()
    }))
}

/// Brackets or quotes that wrap on to an unindented line, which most tools accept and YAML does not.
/// With no key before it, such a value needs no indent.
fn unindented(reader: &Reader, loader: &mut Loader, part: &Part) -> Result<Option<Entry>, Refusal> {
    let Some(colon) = part.colon else {
        return Ok(None);
    };
    let span = trim(reader.source, colon + 1..part.span.end);
    let text = &reader.source[span.clone()];
    if closer(text).is_none() || !text.contains('\n') {
        return Ok(None);
    }
    match loader.load(text, span.start) {
        Ok(value) => Ok(Some(entry(reader, part.span.start..colon, value))),
        Err(refusal) if refusal.limit.is_some() => Err(refusal),
        Err(_) => Ok(None),
    }
}

/// What closes the bracket or quote that the value starts with.
fn closer(value: &str) -> Option<char> {
    match value.chars().next()? {
        '[' => Some(']'),
        '{' => Some('}'),
        quote @ ('"' | '\'') => Some(quote),
        _ => None,
    }
}

fn entry(reader: &Reader, key: Span, value: Value) -> Entry {
    Entry {
        line: reader.lines.number(key.start),
        span: key.start..value.span.end,
        key: reader.source[key]
            .trim_end()
            .trim_matches(['"', '\''])
            .into(),
        value,
    }
}

/// A top-level key with the lines that belong to it, or a stray line.
struct Part {
    span: Span,
    colon: Option<usize>,
}

fn parts(source: &str, yaml: Span) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let mut is_open = false;
    for (start, line) in lines::split(source, yaml) {
        if line.trim_ascii().is_empty() || line.starts_with('#') {
            continue;
        }
        let is_nested = line.starts_with([' ', '\t']) || line.starts_with("- ") || line == "-";
        let colon = if is_nested { None } else { key_colon(line) };
        match parts.last_mut() {
            Some(part) if is_nested || (is_open && colon.is_none()) => {
                part.span.end = start + line.len();
            }
            _ => {
                let value = colon.map_or("", |colon| line[colon + 1..].trim());
                is_open = closer(value).is_some_and(|closer| !value[1..].contains(closer));
                parts.push(Part {
                    span: start..start + line.len(),
                    colon: colon.map(|at| start + at),
                });
            }
        }
    }
    parts
}

/// The offset of the colon that ends a line's key, if it has one.
pub(super) fn key_colon(line: &str) -> Option<usize> {
    let ends_key = |at: &usize| matches!(line.as_bytes().get(at + 1), None | Some(b' ' | b'\t'));
    let is_markup = line.starts_with([':', '[', '{', '<', '>', '*', '|', '`']);
    memchr::memchr_iter(b':', line.as_bytes())
        .find(ends_key)
        .filter(|_| !is_markup)
}

/// The YAML with spaces in place of the given spans, so that no offset moves.
fn blank_out<'s>(source: &str, yaml: Span, spans: impl Iterator<Item = &'s Span>) -> String {
    let mut out = String::with_capacity(yaml.len());
    for span in spans {
        out.push_str(&source[yaml.start + out.len()..span.start]);
        out.extend(
            source[span.clone()]
                .bytes()
                .map(|b| if b == b'\n' { '\n' } else { ' ' }),
        );
    }
    out.push_str(&source[yaml.start + out.len()..yaml.end]);
    out
}

fn keep_as_text(reader: &mut Reader, block: &mut Block, part: &Part, reason: &str) {
    let (source, start) = (reader.source, part.span.start);
    let Some(colon) = part.colon else {
        let line = excerpt(source[part.span.clone()].trim());
        return reader.warn(
            start,
            format!("`{line}` is not `key: value`, and is ignored"),
        );
    };
    let span = trim(source, colon + 1..part.span.end);
    let text = source[span.clone()].replace("\r\n", "\n");
    let is_faithful = is_link_list(&text);
    let reason = if is_template(&text) {
        "it is a template's placeholder"
    } else {
        reason
    };
    let value = Value {
        data: Data::Text(text),
        line: reader.lines.number(span.start),
        span,
    };
    let entry = entry(reader, start..colon, value);
    if !is_faithful {
        let key = excerpt(&entry.key);
        reader.warn(
            start,
            format!("the value of `{key}` is not YAML, and is kept as text: {reason}"),
        );
        block.unread.insert(start);
    }
    block.entries.push(entry);
}

/// Whether the text looks like a template's placeholder.
pub(super) fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("<%")
}

/// `[[A]], [[B]]` is not YAML, but loses nothing as text.
fn is_link_list(text: &str) -> bool {
    text.ends_with("]]")
        && text
            .split_terminator("]]")
            .all(|link| link.trim_start_matches([',', ' ']).starts_with("[["))
}
