//! The API's `FieldFilter`, and its chosen fields, on the values and indexes of statements.
//!
//! A filter's value is text with no declared type, so it is compared as each of the field's values
//! is typed: `7` finds the number, and also the text `"7"`.

use std::cmp::Ordering;

use notelith_graph::proto::{FieldFilter, FieldOperator, QueryValue};
use notelith_graph::{Id, Result, Tables, look_up};
use notelith_parser::{Options, nfc, snake};
use notelith_query::{Comparison, Graph, Key, Lookup, NodeSet, Value, Vocabulary};
use notelith_query::{order, suggestion};

use crate::encoding::{Writer, decode};
use crate::fields::{FieldType, Typist};
use crate::messages::message;
use crate::reader::Source;
use crate::record::{BUILT_IN, FRONTMATTER, TITLE};
use crate::view::NoteGraph;

/// Built-in properties that a filter does not read, because notes often have a key of that name
/// which means something else.
const ONLY_FRONTMATTER: [&str; 2] = ["id", "source"];
/// This many values are tested in the time of one read of the store.
const VALUES_PER_READ: usize = 16;

fn typed(text: &str, field_type: FieldType, options: Options) -> Value<'static> {
    let mut out = Writer::default();
    Typist::plain(options).scalar(&mut out, text, false, field_type);
    decode(&out.0).detached()
}

/// What a link names, or else the whole text.
fn link_target(text: &str) -> &str {
    let wikilink = text.strip_prefix("[[").and_then(|t| t.strip_suffix("]]"));
    let markdown = || text.strip_prefix('[')?.strip_suffix(')')?.split_once("](");
    let inner = wikilink.or_else(|| markdown().map(|parts| parts.1));
    (inner.and_then(|inner| inner.split(['|', '#']).next())).map_or(text, str::trim)
}

/// A filter's value, in each of the forms that a field's value may have.
struct Operand {
    text: String,
    /// As a field with this text would be typed.
    typed: Value<'static>,
    /// As a schema's `boolean` and `number` would type it.
    truth: Value<'static>,
    number: Value<'static>,
    /// The notes that it names.
    notes: Vec<Id>,
    options: Options,
}

impl Operand {
    fn new(text: &str, tables: &dyn Tables, sources: &[Source]) -> Result<Self> {
        let rules = || sources.iter().map(|source| source.reading.rules);
        let options = rules().next().map(|own| own.options).unwrap_or_default();
        let mut notes = Vec::new();
        for own in rules().filter(|_| !text.is_empty()) {
            notes.extend(look_up(tables, &own.source, link_target(text), "")?);
        }
        Ok(Self {
            text: nfc(text).into(),
            typed: typed(text, FieldType::ByText, options),
            truth: typed(text, FieldType::Boolean, options),
            number: typed(text, FieldType::Number, options),
            notes,
            options,
        })
    }

    fn equals(&self, value: &Value) -> bool {
        match value {
            Value::Text(text) => [&*self.text, link_target(&self.text)].contains(&&*nfc(text)),
            Value::Node(id) => self.notes.contains(id),
            Value::Bool(_) => *value == self.truth,
            _ => *value == self.typed || order_days(value, &self.typed) == Some(Ordering::Equal),
        }
    }

    /// Every value that it equals, or `None` if they cannot be listed.
    fn equal_values(&self) -> Option<Vec<Value<'_>>> {
        let texts = [&*self.text, link_target(&self.text)].map(Value::text);
        let notes = self.notes.iter().map(|id| Value::Node(*id));
        let typed = [self.typed.clone(), self.truth.clone()];
        let is_time = order_days(&self.typed, &self.typed).is_some();
        let all = texts.into_iter().chain(notes).chain(typed);
        (self.text.is_ascii() && !is_time).then(|| all.collect())
    }

    /// How `value` is ordered against it, if they are alike.
    fn place_of(&self, graph: &NoteGraph, value: &Value) -> Option<Ordering> {
        let is_number = self.number.as_float().is_some();
        match value {
            Value::Int(_) | Value::Float(_) => is_number.then(|| order(value, &self.number)),
            Value::Node(id) => self.place_of(graph, &graph.property(*id, TITLE)),
            Value::Text(text) if is_number => {
                let number = typed(text, FieldType::Number, self.options);
                number.as_float().map(|_| order(&number, &self.number))
            }
            Value::Text(text) if self.typed.as_str().is_some() => Some((**text).cmp(&self.text)),
            Value::Text(text) => {
                order_days(&typed(text, FieldType::ByText, self.options), &self.typed)
            }
            Value::Date(_) | Value::DateTime(_) => order_days(value, &self.typed).or_else(|| {
                // A year or a month: `2026`, `2026-07`.
                let year = self.text.get(..4)?;
                let is_period = year.bytes().all(|byte| byte.is_ascii_digit());
                is_period.then(|| value.to_string().cmp(&self.text))
            }),
            _ => None,
        }
    }
}

/// Orders two dates or datetimes, by their days unless both have a time.
fn order_days(a: &Value, b: &Value) -> Option<Ordering> {
    let day = |value: &Value| match value {
        Value::Date(date) => Some(*date),
        Value::DateTime(moment) => Some(moment.date()),
        _ => None,
    };
    match (a, b) {
        (Value::DateTime(_), Value::DateTime(_)) => Some(order(a, b)),
        _ => Some(day(a)?.cmp(&day(b)?)),
    }
}

/// Adds what `path` names inside a value, with lists flattened. A dot in the path is a level of
/// nesting, or part of a key. Returns whether it names anything, even an empty list.
fn gather<'v>(value: &Value<'v>, path: Option<&str>, found: &mut Vec<Value<'v>>) -> bool {
    match (value, path) {
        (Value::Null, _) => false,
        (Value::List(items), _) => {
            let each = items.iter().map(|item| gather(item, path, found));
            each.fold(path.is_none(), |any, own| any | own)
        }
        (_, None) => {
            found.push(value.clone());
            true
        }
        (_, Some(path)) => value.entries().iter().fold(false, |any, (key, inner)| {
            any | match path.strip_prefix(&*nfc(key)) {
                Some("") => gather(inner, None, found),
                rest => (rest.and_then(|rest| rest.strip_prefix('.')))
                    .is_some_and(|rest| gather(inner, Some(rest), found)),
            }
        }),
    }
}

/// Where the values of a filter's key are.
struct Place {
    property: Option<Key>,
    /// The key, if it is nested or has the name of a built-in property.
    in_frontmatter: Option<String>,
}

impl Place {
    fn new(graph: &NoteGraph, name: &str, has_operand: bool) -> Self {
        let plain = snake(name);
        let is_built_in = BUILT_IN.contains(&&*plain);
        let reads_property = !is_built_in || has_operand && !ONLY_FRONTMATTER.contains(&&*plain);
        let is_hidden = is_built_in || plain.is_empty() || name.contains('.');
        Self {
            property: graph.key(name).filter(|_| reads_property),
            in_frontmatter: is_hidden.then(|| nfc(name).into()),
        }
    }

    /// Replaces `found` with a note's values, and returns whether it has the key.
    fn read<'g>(&self, graph: &'g NoteGraph, id: Id, found: &mut Vec<Value<'g>>) -> bool {
        found.clear();
        let nested = (self.in_frontmatter.as_deref())
            .is_some_and(|path| gather(&graph.property(id, FRONTMATTER), Some(path), found));
        nested | (self.property).is_some_and(|key| gather(&graph.property(id, key), None, found))
    }

    /// The notes that may have one of these values, or with `None` any value.
    fn candidates(&self, graph: &NoteGraph, values: Option<Vec<Value>>) -> NodeSet {
        let (key, values) = match (self.property, values) {
            _ if self.in_frontmatter.is_some() => return graph.nodes().clone(),
            (None, _) => return NodeSet::default(),
            (Some(key), None) => return graph.holders(key),
            (Some(key), Some(values)) => (key, values),
        };
        let equal = values.into_iter().map(|value| (Comparison::Equal, value));
        let nested_lists = (Comparison::SameType, Value::list(Vec::new()));
        let mut found = NodeSet::default();
        for condition in equal.chain([nested_lists]) {
            let mut lookup = Lookup::all(key);
            lookup.members = true;
            lookup.conditions.push(condition);
            graph.seek(&lookup, false, &mut |id| found.insert(id) | true);
        }
        found
    }
}

fn unknown_field(graph: &NoteGraph, name: &str) -> String {
    let hint = match graph.verbs(name).is_empty() {
        true => suggestion(name, graph.names(Vocabulary::NodeKeys)),
        false => "; it is a verb, which a statement or a walk can follow".into(),
    };
    format!("no note has the field `{name}`{hint}")
}

/// The notes that pass one filter, with a notice if it looks like a mistake.
fn passing_one(
    graph: &NoteGraph,
    filter: &FieldFilter,
    tables: &dyn Tables,
    sources: &[Source],
) -> Result<(NodeSet, Option<String>)> {
    use FieldOperator::*;
    let texts = filter.value.iter().chain(&filter.values);
    let operands = texts.map(|text| Operand::new(text, tables, sources));
    let (operands, operator) = (operands.collect::<Result<Vec<_>>>()?, filter.operator());
    let place = Place::new(graph, &filter.key, !operands.is_empty());
    let is_equality = matches!(operator, Unspecified | In) && !operands.is_empty();
    let listed: Option<Vec<_>> = operands.iter().map(Operand::equal_values).collect();
    let listed = listed.filter(|_| is_equality).map(|each| each.concat());
    let candidates = place.candidates(graph, listed);
    tables.spend(candidates.len() / VALUES_PER_READ)?;

    let (mut values, mut passing) = (Vec::new(), NodeSet::default());
    let (mut is_known, mut is_comparable) = (place.property.is_some(), false);
    for id in candidates.iter() {
        let has_key = place.read(graph, id, &mut values);
        is_known |= has_key;
        let equals = |value: &Value| operands.iter().any(|own| own.equals(value));
        let mut within = |tests: &[fn(Ordering) -> bool]| {
            values.iter().any(|value| {
                operands.iter().zip(tests).all(|(own, test)| {
                    let ordering = own.place_of(graph, value);
                    is_comparable |= ordering.is_some();
                    ordering.is_some_and(test)
                })
            })
        };
        let passes = match operator {
            Unspecified | In if is_equality => values.iter().any(equals),
            Unspecified | In => has_key,
            Absent => !values.is_empty(),
            NotEqual => !values.is_empty() && !values.iter().any(equals),
            Less => within(&[Ordering::is_lt]),
            LessOrEqual => within(&[Ordering::is_le]),
            Greater => within(&[Ordering::is_gt]),
            GreaterOrEqual => within(&[Ordering::is_ge]),
            Between => within(&[Ordering::is_ge, Ordering::is_le]),
        };
        if passes {
            passing.insert(id);
        }
    }
    let orders = !matches!(operator, Unspecified | In | Absent | NotEqual);
    let notice = match operands.first() {
        _ if !is_known => Some(unknown_field(graph, &filter.key)),
        Some(Operand { text, .. }) if orders && !is_comparable => Some(format!(
            "no value of `{}` can be compared with `{text}`",
            filter.key
        )),
        Some(Operand { text, .. }) if is_equality && passing.is_empty() => {
            match text.chars().next() {
                Some(sign @ ('<' | '>')) => Some(format!(
                    "no `{}` is the text `{text}`; did you mean `{sign}=`?",
                    filter.key
                )),
                _ => (place.property).and_then(|key| graph.advice(key, link_target(text))),
            }
        }
        _ => None,
    };
    if operator == Absent {
        passing = graph.nodes().clone().difference(&passing);
    }
    Ok((passing, notice))
}

/// The notes that pass every filter, and notices of what is probably a mistake.
pub fn passing(
    graph: &NoteGraph,
    filters: &[FieldFilter],
    tables: &dyn Tables,
    sources: &[Source],
) -> Result<(Vec<Id>, Vec<String>)> {
    let (mut all, mut notices) = (None::<NodeSet>, Vec::new());
    for filter in filters {
        let (own, notice) = passing_one(graph, filter, tables, sources)?;
        notices.extend(notice.filter(|notice| !notices.contains(notice)));
        all = Some(match all {
            Some(earlier) => own.intersection(&earlier),
            None => own,
        });
    }
    let all = all.as_ref().unwrap_or(graph.nodes());
    Ok((all.iter().collect(), notices))
}

/// Reads the fields that a list or a walk is asked for.
pub struct ChosenFields<'g, 'a> {
    graph: &'g NoteGraph<'a>,
    places: Vec<(&'g str, Place)>,
}

impl<'g, 'a> ChosenFields<'g, 'a> {
    /// For properties named as in a statement, or for keys inside keys: `a.b`.
    pub fn new(graph: &'g NoteGraph<'a>, names: &'g [String]) -> Self {
        let place = |name: &str| Place {
            property: graph.key(name),
            in_frontmatter: name.contains('.').then(|| nfc(name).into()),
        };
        let places = names.iter().map(|name| (&**name, place(name))).collect();
        Self { graph, places }
    }

    /// One for each name that no note has.
    pub fn notices(&self) -> Vec<String> {
        let is_unknown = |place: &Place| place.property.is_none() && place.in_frontmatter.is_none();
        let unknown = self.places.iter().filter(|own| is_unknown(&own.1));
        let notices = unknown.map(|own| unknown_field(self.graph, own.0));
        notices.collect()
    }

    /// Those that a note has.
    pub fn of(&self, id: Id) -> impl Iterator<Item = (String, QueryValue)> {
        let graph = self.graph;
        let places = self.places.iter();
        let places = places.filter(move |_| graph.nodes().contains(id));
        places.filter_map(move |(name, place)| {
            let mut value = (place.property).map_or(Value::Null, |key| graph.property(id, key));
            let mut nested = Vec::new();
            if value.is_null() && place.read(graph, id, &mut nested) {
                value = match <[_; 1]>::try_from(nested) {
                    Ok([only]) => only,
                    Err(several) => Value::list(several),
                };
            }
            (!value.is_null()).then(|| ((*name).into(), message(graph, &value)))
        })
    }
}
