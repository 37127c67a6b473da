//! YAML events to values: scalars as typed, anchors, merge keys, and the limits on both.

use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, StrInput};

use crate::limits::Limit;
use crate::lines::{Lines, excerpt, split, without_lone_cr};
use crate::{Data, Entry, Refusal, Span, Value};

/// Reads one YAML or JSON document. A key given twice is an error.
pub fn load_yaml(text: &str) -> Result<Value, Refusal> {
    Limit::NOTE_BYTES.check(text.len(), 0)?;
    let text = without_lone_cr(text);
    let lines = Lines::new(&text);
    let start = text.len() - text.trim_start_matches('\u{feff}').len();
    Loader::new(&lines, YamlRules::Strict).load(&text[start..], start)
}

/// Which rules a YAML document is read by.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum YamlRules {
    Strict,
    /// An unquoted `[[link]]` is text, and the last of two equal keys wins.
    Frontmatter,
}

/// Reads documents that share one allowance for aliases.
pub(crate) struct Loader<'a> {
    lines: &'a Lines,
    rules: YamlRules,
    copied: usize,
    /// The keys that a later one replaced in the last document, with their offsets.
    pub replaced: Vec<(usize, String)>,
}

impl<'a> Loader<'a> {
    /// A loader for documents inside the text that has these lines.
    pub fn new(lines: &'a Lines, rules: YamlRules) -> Self {
        Self {
            lines,
            rules,
            copied: 0,
            replaced: Vec::new(),
        }
    }

    /// Reads one document. `base` is where `yaml` starts in the text whose lines the loader has.
    pub fn load(&mut self, yaml: &str, base: usize) -> Result<Value, Refusal> {
        let mut char_starts = Vec::new();
        if !yaml.is_ascii() {
            char_starts.extend(yaml.char_indices().map(|(at, _)| at as u32));
        }
        match self.parse(yaml, base, yaml, char_starts) {
            Err(refusal) if refusal.message.contains("invalid Unicode") => {
                let (input, char_starts) = join_surrogates(yaml);
                self.parse(yaml, base, &input, char_starts)
            }
            settled => settled,
        }
    }

    fn parse(
        &mut self,
        yaml: &str,
        base: usize,
        input: &str,
        char_starts: Vec<u32>,
    ) -> Result<Value, Refusal> {
        self.replaced.clear();
        let mut document = Document {
            loader: self,
            parser: Parser::new_from_str(input),
            yaml,
            base,
            char_starts,
            anchors: HashMap::new(),
            position: base,
        };
        document.root()
    }
}

/// JSON writes an emoji as two `\u` escapes, which the parser refuses. Gives the text with one `\U`
/// escape for each pair, and where each of its characters starts in `yaml`.
fn join_surrogates(yaml: &str) -> (String, Vec<u32>) {
    let unit = |at: usize| u16::from_str_radix(yaml.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let pair = |at: usize| {
        let joined = char::decode_utf16([unit(at)?, unit(at + 6)?])
            .next()?
            .ok()?;
        (joined.len_utf16() == 2).then_some(u32::from(joined))
    };
    let (mut input, mut char_starts) = (String::new(), Vec::new());
    let (mut at, mut escaped) = (0, false);
    while let Some(c) = yaml[at..].chars().next() {
        if !escaped && let Some(joined) = pair(at) {
            input += &format!("\\U{joined:08x}");
            char_starts.extend([at as u32; 10]);
            at += 12;
        } else {
            input.push(c);
            char_starts.push(at as u32);
            at += c.len_utf8();
            escaped = c == '\\' && !escaped;
        }
    }
    (input, char_starts)
}

/// Whether an unquoted scalar means null.
pub(crate) fn is_null(plain: &str) -> bool {
    matches!(plain, "" | "~" | "null" | "Null" | "NULL")
}

struct Document<'a, 'l> {
    loader: &'a mut Loader<'l>,
    parser: Parser<'a, StrInput<'a>>,
    yaml: &'a str,
    base: usize,
    /// The parser counts characters. Empty when each is one byte.
    char_starts: Vec<u32>,
    anchors: HashMap<usize, Value>,
    /// The end of the last value read, which is where an absent value is placed.
    position: usize,
}

impl<'a> Document<'a, '_> {
    fn root(&mut self) -> Result<Value, Refusal> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd, _) => return Ok(root.unwrap_or_default()),
                (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
                (event, span) => match (self.value(event, span, 0)?, &root) {
                    (value, None) => root = Some(value),
                    (
                        Value {
                            data: Data::Null, ..
                        },
                        _,
                    ) => {}
                    (value, _) => return Err(invalid(value.line, "more than one YAML document")),
                },
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Refusal> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                let start = self.offset(span.start.index());
                Ok((event, start..self.offset(span.end.index()).max(start)))
            }
            Some(Err(error)) => Err(self.refusal(&error)),
            None => Err(invalid(self.line(self.position), "unexpected end of YAML")),
        }
    }

    fn refusal(&self, error: &ScanError) -> Refusal {
        let line = self.line(self.offset(error.marker().index()));
        // The scanner looks ahead, so it can meet its own depth limit before ours is reached.
        if error.info().contains("recursion limit") {
            return Limit::YAML_DEPTH.refusal(line);
        }
        invalid(line, error.info())
    }

    fn offset(&self, chars: usize) -> usize {
        self.base
            + match self.char_starts.get(chars) {
                Some(&at) => at as usize,
                None if self.char_starts.is_empty() => chars.min(self.yaml.len()),
                None => self.yaml.len(),
            }
    }

    fn line(&self, offset: usize) -> u32 {
        self.loader.lines.number(offset)
    }

    fn source(&self, span: &Span) -> &'a str {
        &self.yaml[span.start - self.base..span.end - self.base]
    }

    /// `depth` counts the collections around the value; the limit on it bounds the recursion.
    fn value(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Value, Refusal> {
        let line = self.line(span.start);
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let plain = style == ScalarStyle::Plain;
                let source = self.source(&span);
                let span = if plain && (text.is_empty() || (text == "~" && source != "~")) {
                    self.position..self.position
                } else {
                    let written = scalar_span(source, style);
                    span.start + written.start..span.start + written.end
                };
                let data = if plain && is_null(&text) && tag.is_none_or(|tag| tag.suffix != "str") {
                    Data::Null
                } else {
                    Data::Text(text.into_owned())
                };
                (
                    Value {
                        data,
                        line: self.line(span.start),
                        span,
                    },
                    anchor,
                )
            }
            Event::SequenceStart(anchor, _) => (self.list(span, depth + 1)?, anchor),
            Event::MappingStart(anchor, _) => (self.map(span, depth + 1)?, anchor),
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor);
                let value = value.ok_or_else(|| invalid(line, "an alias inside its own anchor"))?;
                charge(value, depth, &mut self.loader.copied, line)?;
                self.position = span.end;
                return Ok(value.clone());
            }
            _ => return Err(invalid(line, "expected a value")),
        };
        if anchor != 0 {
            charge(&value, depth, &mut self.loader.copied, line)?;
            self.anchors.insert(anchor, value.clone());
        }
        self.position = value.span.end;
        Ok(value)
    }

    fn list(&mut self, open: Span, depth: usize) -> Result<Value, Refusal> {
        let line = self.line(open.start);
        Limit::YAML_DEPTH.check(depth, line)?;
        self.position = open.start;
        let mut items = Vec::new();
        let span = loop {
            match self.next()? {
                (Event::SequenceEnd, close) => break self.extent(&open, &close),
                (event, span) => {
                    // An empty item is placed after its dash.
                    self.position = self
                        .dash_before(span.start)
                        .map_or(self.position, |at| at + 1);
                    items.push(self.value(event, span, depth)?);
                }
            }
        };
        let source = self.source(&span);
        let inside = source
            .strip_prefix("[[")
            .and_then(|rest| rest.strip_suffix("]]"));
        let is_link = self.loader.rules == YamlRules::Frontmatter
            && inside
                .is_some_and(|name| !name.contains(['[', ']', '\n']) && !name.starts_with('"'));
        let data = if is_link {
            Data::Text(source.into())
        } else {
            Data::List(items)
        };
        Ok(Value { data, line, span })
    }

    fn map(&mut self, open: Span, depth: usize) -> Result<Value, Refusal> {
        let line = self.line(open.start);
        Limit::YAML_DEPTH.check(depth, line)?;
        self.position = open.start;
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        let span = loop {
            let (event, at) = self.next()?;
            if event == Event::MappingEnd {
                break self.extent(&open, &at);
            }
            let line = self.line(at.start);
            let merges =
                matches!(&event, Event::Scalar(key, ScalarStyle::Plain, ..) if key == "<<");
            // A key that is absent or an alias has no span of its own here.
            let start = at.start;
            self.position = start;
            let key = self.value(event, at, depth)?;
            let key = match key.data {
                Data::Text(text) => text,
                Data::Null => self.source(&key.span).into(),
                _ => return Err(invalid(line, "a key must be text, not a list or a map")),
            };
            let rest = self.source(&(self.position..self.base + self.yaml.len()));
            if let Some(after) = rest.trim_start_matches([' ', '\t']).strip_prefix(':') {
                self.position += rest.len() - after.len();
            }
            let (event, mut at) = self.next()?;
            // The parser starts a list that is not indented after its first dash.
            if let Event::SequenceStart(..) = event
                && let Some(dash) = self.dash_before(at.start)
            {
                at = dash..dash;
            }
            let value = self.value(event, at, depth)?;
            if merges {
                merge(value, &mut merged, line)?;
            } else {
                entries.push(Entry {
                    key,
                    value,
                    line,
                    span: start..self.position.max(start),
                });
            }
        };
        let replaced = keep_last(&mut entries);
        if let (Some((at, key)), YamlRules::Strict) = (replaced.first(), self.loader.rules) {
            let again = entries
                .iter()
                .find(|entry| entry.key == *key)
                .map_or(0, |entry| entry.line);
            let (key, first) = (excerpt(key), self.line(*at));
            return Err(invalid(
                again,
                &format!("duplicate key `{key}`, first on line {first}"),
            ));
        }
        self.loader.replaced.extend(replaced);
        if !merged.is_empty() {
            let mut seen: HashSet<String> = entries.iter().map(|entry| entry.key.clone()).collect();
            entries.extend(
                merged
                    .into_iter()
                    .filter(|entry| seen.insert(entry.key.clone())),
            );
        }
        Ok(Value {
            data: Data::Map(entries),
            line,
            span,
        })
    }

    /// The first list dash between the last value read and `end`.
    fn dash_before(&self, end: usize) -> Option<usize> {
        let from = self.position.min(end) - self.base;
        split(self.yaml, from..end - self.base).find_map(|(start, line)| {
            let rest = line.trim_start_matches([' ', '\t']);
            rest.starts_with('-')
                .then_some(self.base + start + line.len() - rest.len())
        })
    }

    /// A flow collection ends at its bracket; a block one, with its last value.
    fn extent(&self, open: &Span, close: &Span) -> Span {
        let is_property = |word: &&str| word.starts_with(['&', '!']);
        let mut words = self.source(open).split_whitespace().skip_while(is_property);
        let bracketed = words
            .next()
            .is_some_and(|word| word.starts_with(['[', '{']))
            && self.source(close).starts_with([']', '}']);
        let end = if bracketed {
            close.start + 1
        } else {
            self.position
        };
        open.start..end.max(open.start)
    }
}

/// Where a scalar is in the parser's span for it, which can start at an anchor or a tag, and run on
/// over blanks and a comment.
fn scalar_span(source: &str, style: ScalarStyle) -> Span {
    let (quote, escape) = match style {
        ScalarStyle::SingleQuoted => (b'\'', b'\''),
        ScalarStyle::DoubleQuoted => (b'"', b'\\'),
        _ => return 0..source.trim_end_matches([' ', '\t', '\r', '\n']).len(),
    };
    let start = source.bytes().position(|b| b == quote).unwrap_or(0);
    let mut at = start + 1;
    loop {
        match source.as_bytes().get(at..).unwrap_or_default() {
            [] => return start..source.len(),
            [a, b, ..] if *a == escape && (*b == quote || *b == escape) => at += 2,
            [a, ..] if *a == quote => return start..at + 1,
            _ => at += 1,
        }
    }
}

/// Counts a copy of `value`, placed `depth` collections deep, before it is made.
fn charge(value: &Value, depth: usize, copied: &mut usize, line: u32) -> Result<(), Refusal> {
    *copied += size_of::<Value>();
    match &value.data {
        Data::Null => {}
        // The source counts too, because each copy's source is searched for links.
        Data::Text(text) => *copied += text.len().max(value.span.len()),
        Data::List(items) => {
            Limit::YAML_DEPTH.check(depth + 1, line)?;
            items
                .iter()
                .try_for_each(|item| charge(item, depth + 1, copied, line))?;
        }
        Data::Map(entries) => {
            Limit::YAML_DEPTH.check(depth + 1, line)?;
            for entry in entries {
                *copied += entry.key.len();
                charge(&entry.value, depth + 1, copied, line)?;
            }
        }
    }
    Limit::YAML_ALIAS_EXPANSION.check(*copied, line)
}

fn merge(value: Value, into: &mut Vec<Entry>, line: u32) -> Result<(), Refusal> {
    match value.data {
        Data::Map(entries) => into.extend(entries),
        Data::List(maps) => maps
            .into_iter()
            .try_for_each(|map| merge(map, into, line))?,
        _ => return Err(invalid(line, "`<<` merges a map or a list of maps")),
    }
    Ok(())
}

/// Removes each entry whose key comes again later, and gives back its offset and key.
pub(crate) fn keep_last(entries: &mut Vec<Entry>) -> Vec<(usize, String)> {
    let repeats = |at: usize| {
        entries[..at]
            .iter()
            .any(|earlier| earlier.key == entries[at].key)
    };
    if entries.len() <= 16 && !(0..entries.len()).any(repeats) {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    let mut is_last: Vec<bool> = entries
        .iter()
        .rev()
        .map(|entry| seen.insert(&entry.key))
        .collect();
    let replaced = entries.extract_if(.., |_| is_last.pop() == Some(false));
    replaced
        .map(|entry| (entry.span.start, entry.key))
        .collect()
}

fn invalid(line: u32, message: &str) -> Refusal {
    Refusal {
        limit: None,
        line,
        message: message.into(),
    }
}
