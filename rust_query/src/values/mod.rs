//! The values of the language.

pub mod arithmetic;
pub mod compare;
mod display;
pub mod types;

use std::ops::Deref;
use std::rc::Rc;

use jiff::ZonedDateTime;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use crate::error::Result;
use crate::graph::{NodeId, RelId};
use crate::limits::Charge;
use crate::temporal::{self, Duration};
use types::Types;

/// The bytes that one value takes in a list or a row.
pub(crate) const VALUE_BYTES: usize = size_of::<Value>();

/// The part of a value that is on the heap, charged to the statement for as long as it lives.
#[derive(Debug)]
pub struct Held<T> {
    content: T,
    /// Its bytes and those of all that it holds, and how deep it nests. They are kept so that
    /// checking a limit never has to walk a value.
    weight: usize,
    depth: usize,
    _charge: Charge,
}

impl<T> Held<T> {
    fn new(content: T, heap_bytes: usize, (inner_weight, depth): (usize, usize)) -> Rc<Self> {
        let bytes = size_of::<Self>() + heap_bytes;
        Rc::new(Self {
            content,
            weight: bytes.saturating_add(inner_weight),
            depth,
            _charge: Charge::new(bytes),
        })
    }
}

impl<T> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.content
    }
}

/// Text that is borrowed from the graph, or was made by the statement.
#[derive(Clone, Debug)]
pub enum Text<'a> {
    Borrowed(&'a str),
    Made(Rc<Held<String>>),
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Made(text) => text,
        }
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self::Borrowed(text)
    }
}

impl From<String> for Text<'_> {
    fn from(text: String) -> Self {
        let bytes = text.capacity();
        Self::Made(Held::new(text, bytes, (0, 0)))
    }
}

/// Nodes, and the relationships between each and the next.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path {
    pub nodes: Vec<NodeId>,
    pub rels: Vec<RelId>,
}

/// A value. Cloning one never allocates.
///
/// `==` and `Hash` are the language's equivalence, as DISTINCT uses it: null is null, and 1 is 1.0.
#[derive(Clone, Debug, Default)]
pub enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Node(NodeId),
    Rel(RelId),
    Date(Date),
    LocalTime(Time),
    Time(Time, Offset),
    LocalDateTime(DateTime),
    Text(Text<'a>),
    List(Rc<Held<Vec<Value<'a>>>>),
    /// Sorted by key.
    Map(Rc<Held<Vec<(Text<'a>, Value<'a>)>>>),
    Path(Rc<Held<Path>>),
    DateTime(Rc<Held<ZonedDateTime>>),
    Duration(Rc<Held<Duration>>),
}

/// The weight of some values, and the depth of what holds them.
fn measure<'v, 'a: 'v>(values: impl Iterator<Item = &'v Value<'a>>) -> (usize, usize) {
    values.fold((0, 1), |(weight, depth), value| {
        let weight = weight.saturating_add(value.weight());
        (weight, depth.max(value.depth() + 1))
    })
}

impl<'a> Value<'a> {
    /// A text.
    pub fn text(text: impl Into<Text<'a>>) -> Self {
        Self::Text(text.into())
    }

    /// A list.
    pub fn list(items: Vec<Self>) -> Self {
        let (bytes, inner) = (items.capacity() * VALUE_BYTES, measure(items.iter()));
        Self::List(Held::new(items, bytes, inner))
    }

    /// A map. Of two entries with one key, the later stays.
    pub fn map<K: Into<Text<'a>>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value));
        let mut entries: Vec<(Text, Self)> = entries.collect();
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| *a.0 == *b.0);
        let (weight, depth) = measure(entries.iter().map(|(_, value)| value));
        let keys: usize = entries.iter().map(|(key, _)| key.len()).sum();
        let bytes = entries.capacity() * size_of::<(Text, Self)>();
        let inner = (weight.saturating_add(keys), depth);
        Self::Map(Held::new(entries, bytes, inner))
    }

    /// A path.
    pub fn path(path: Path) -> Self {
        let bytes = (path.nodes.capacity() + path.rels.capacity()) * size_of::<u32>();
        Self::Path(Held::new(path, bytes, (0, 0)))
    }

    /// An instant in a time zone.
    pub fn datetime(moment: ZonedDateTime) -> Self {
        Self::DateTime(Held::new(moment, 0, (0, 0)))
    }

    /// A duration.
    pub fn duration(duration: Duration) -> Self {
        Self::Duration(Held::new(duration, 0, (0, 0)))
    }

    /// Reads a date, a time or a duration of one type from ISO 8601.
    pub fn temporal(text: &str, wanted: Types) -> Result<Self> {
        match wanted {
            Types::DURATION => temporal::text::duration(text).map(Self::duration),
            _ => temporal::text::moment(text, wanted)?.value(wanted),
        }
    }

    /// A copy that borrows nothing.
    pub fn detached(&self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Bool(truth) => Value::Bool(*truth),
            Self::Int(number) => Value::Int(*number),
            Self::Float(number) => Value::Float(*number),
            Self::Node(node) => Value::Node(*node),
            Self::Rel(rel) => Value::Rel(*rel),
            Self::Date(date) => Value::Date(*date),
            Self::LocalTime(time) => Value::LocalTime(*time),
            Self::Time(time, offset) => Value::Time(*time, *offset),
            Self::LocalDateTime(at) => Value::LocalDateTime(*at),
            Self::Text(text) => Value::text(text.to_string()),
            Self::List(items) => items.iter().map(Self::detached).collect(),
            Self::Map(map) => Value::map(map.iter().map(|e| (e.0.to_string(), e.1.detached()))),
            Self::Path(path) => Value::Path(path.clone()),
            Self::DateTime(at) => Value::DateTime(at.clone()),
            Self::Duration(duration) => Value::Duration(duration.clone()),
        }
    }

    /// Whether it is null.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The text, if it is one.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The integer, if it is one.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(*number),
            _ => None,
        }
    }

    /// The number as a float, if it is one of either kind.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// A list's items. Null has none, and any other value is a list of one, because a field is a
    /// scalar in a note that gives it once.
    #[inline]
    pub fn members(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            Self::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// A map's entries. Any other value has none.
    pub fn entries(&self) -> &[(Text<'a>, Self)] {
        match self {
            Self::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A map's value for a key.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let entries = self.entries();
        let found = entries.binary_search_by(|(own, _)| (**own).cmp(key));
        found.ok().map(|at| &entries[at].1)
    }

    /// The bytes that reading all of it takes, beyond the value itself.
    #[inline]
    pub fn weight(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::List(held) => held.weight,
            Self::Map(held) => held.weight,
            Self::Path(held) => held.weight,
            _ => 0,
        }
    }

    /// How many lists and maps deep it is.
    pub fn depth(&self) -> usize {
        match self {
            Self::List(held) => held.depth,
            Self::Map(held) => held.depth,
            _ => 0,
        }
    }
}

impl From<Option<bool>> for Value<'_> {
    #[inline]
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Null, Self::Bool)
    }
}

impl<'a> FromIterator<Value<'a>> for Value<'a> {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::list(items.into_iter().collect())
    }
}
