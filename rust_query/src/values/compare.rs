//! The three ways to relate values: comparison, which may be unknown; equivalence, for DISTINCT
//! and grouping; and the total order of ORDER BY and of indexes.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use crate::temporal::nanos_in_utc;
use crate::values::Value;

/// An operator that tests two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    StartsWith,
    EndsWith,
    Contains,
    /// The values are of types that can be compared. No operator spells it.
    SameType,
}

impl Comparison {
    /// The result for two values. `None` is null.
    #[inline]
    pub fn test(self, a: &Value, b: &Value) -> Option<bool> {
        match self {
            Self::Equal => equals(a, b),
            Self::NotEqual => equals(a, b).map(|equal| !equal),
            Self::StartsWith => Some(a.as_str()?.starts_with(b.as_str()?)),
            Self::EndsWith => Some(a.as_str()?.ends_with(b.as_str()?)),
            Self::Contains => Some(a.as_str()?.contains(b.as_str()?)),
            Self::SameType => Some(rank(a) == rank(b)),
            _ => Some(compare(a, b)?.is_some_and(|ordering| self.holds(ordering))),
        }
    }

    /// Whether it is true of two values in this order.
    #[inline]
    pub(crate) fn holds(self, ordering: Ordering) -> bool {
        match self {
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
            Self::NotEqual => ordering.is_ne(),
            _ => ordering.is_eq(),
        }
    }

    /// The operator that says the same with its operands swapped.
    pub(crate) fn mirrored(self) -> Option<Self> {
        Some(match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Equal | Self::NotEqual | Self::SameType => self,
            Self::StartsWith | Self::EndsWith | Self::Contains => return None,
        })
    }
}

/// The place of a value's type in the total order.
#[inline]
pub(crate) fn rank(value: &Value) -> u8 {
    match value {
        Value::Map(_) => 0,
        Value::Node(_) => 1,
        Value::Rel(_) => 2,
        Value::List(_) => 3,
        Value::Path(_) => 4,
        Value::DateTime(_) => 5,
        Value::LocalDateTime(_) => 6,
        Value::Date(_) => 7,
        Value::Time(..) => 8,
        Value::LocalTime(_) => 9,
        Value::Duration(_) => 10,
        Value::Text(_) => 11,
        Value::Bool(_) => 12,
        Value::Int(_) | Value::Float(_) => 13,
        Value::Null => 14,
    }
}

fn is_nan(value: &Value) -> bool {
    matches!(value, Value::Float(number) if number.is_nan())
}

/// Orders an integer and a float exactly, though neither type holds every value of the other.
fn order_mixed(whole: i64, float: f64) -> Ordering {
    let rounded = (whole as f64).partial_cmp(&float).unwrap_or(Ordering::Less);
    rounded.then_with(|| i128::from(whole).cmp(&(float as i128)))
}

fn first_unequal(mut orderings: impl Iterator<Item = Ordering>) -> Ordering {
    orderings.find(|o| o.is_ne()).unwrap_or(Ordering::Equal)
}

/// The total order: by type, then by value. NaN is the highest number, and null is last of all.
pub fn order(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        (Value::Text(a), Value::Text(b)) => (**a).cmp(b),
        (Value::Float(a), Value::Float(b)) => {
            (a.partial_cmp(b)).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
        }
        (Value::Int(a), Value::Float(b)) => order_mixed(*a, *b),
        (Value::Float(a), Value::Int(b)) => order_mixed(*b, *a).reverse(),
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        (Value::Node(a), Value::Node(b)) | (Value::Rel(a), Value::Rel(b)) => a.cmp(b),
        (Value::Date(a), Value::Date(b)) => a.cmp(b),
        (Value::LocalTime(a), Value::LocalTime(b)) => a.cmp(b),
        (Value::LocalDateTime(a), Value::LocalDateTime(b)) => a.cmp(b),
        (Value::Time(a, at), Value::Time(b, bt)) => {
            nanos_in_utc(*a, *at).cmp(&nanos_in_utc(*b, *bt))
        }
        (Value::DateTime(a), Value::DateTime(b)) => a.timestamp().cmp(&b.timestamp()),
        (Value::Duration(a), Value::Duration(b)) => a.sort_key().cmp(&b.sort_key()),
        (Value::List(a), Value::List(b)) => {
            let items = a.iter().zip(b.iter()).map(|(a, b)| order(a, b));
            first_unequal(items).then(a.len().cmp(&b.len()))
        }
        (Value::Map(a), Value::Map(b)) => {
            let pairs = a.iter().zip(b.iter());
            let entries = pairs.map(|(a, b)| (*a.0).cmp(&b.0).then_with(|| order(&a.1, &b.1)));
            a.len().cmp(&b.len()).then_with(|| first_unequal(entries))
        }
        (Value::Path(a), Value::Path(b)) => (&a.nodes, &a.rels).cmp(&(&b.nodes, &b.rels)),
        _ => rank(a).cmp(&rank(b)),
    }
}

/// `a < b` and its kin. The outer `None` is null; the inner is NaN, of which all are false.
#[inline]
fn compare(a: &Value, b: &Value) -> Option<Option<Ordering>> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(Some(a.cmp(b))),
        (Value::List(a), Value::List(b)) => compare_lists(a, b),
        (Value::Null | Value::Map(_) | Value::Path(_) | Value::Duration(_), _) => None,
        _ if rank(a) != rank(b) => None,
        _ if is_nan(a) || is_nan(b) => Some(None),
        _ => Some(Some(order(a, b))),
    }
}

fn compare_lists(a: &[Value], b: &[Value]) -> Option<Option<Ordering>> {
    let mut items = a.iter().zip(b).map(|(a, b)| compare(a, b));
    let decisive = items.find(|item| *item != Some(Some(Ordering::Equal)));
    decisive.unwrap_or(Some(Some(a.len().cmp(&b.len()))))
}

/// AND in three-valued logic.
fn all(truths: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(true);
    for truth in truths {
        match truth {
            Some(false) => return truth,
            None => result = None,
            Some(true) => {}
        }
    }
    result
}

/// `a = b`. `None` is null.
pub(crate) fn equals(a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) => Some(**a == **b),
        (Value::Null, _) | (_, Value::Null) => None,
        (Value::List(a), Value::List(b)) if a.len() == b.len() => {
            all(a.iter().zip(b.iter()).map(|(a, b)| equals(a, b)))
        }
        (Value::Map(a), Value::Map(b)) if a.len() == b.len() => {
            all(a.iter().zip(b.iter()).map(|(a, b)| match *a.0 == *b.0 {
                true => equals(&a.1, &b.1),
                false => Some(false),
            }))
        }
        _ => Some(!is_nan(a) && order(a, b).is_eq()),
    }
}

/// `item IN list`, where a lone value is a list of one.
pub(crate) fn is_in(item: &Value, list: &Value) -> Option<bool> {
    let differs = |member| equals(item, member).map(|equal| !equal);
    let absent = all(list.members().iter().map(differs));
    absent.filter(|_| !list.is_null()).map(|absent| !absent)
}

impl PartialEq for Value<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Value::Text(a), Value::Text(b)) => std::ptr::eq(&**a, &**b) || **a == **b,
            (Value::Node(a), Value::Node(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            _ => order(self, other).is_eq(),
        }
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Value::Null => state.write_u8(2),
            Value::Bool(truth) => truth.hash(state),
            Value::Int(number) => number.hash(state),
            Value::Float(number) if number.is_nan() => state.write_u8(3),
            Value::Float(number) if number.fract() == 0.0 => (*number as i64).hash(state),
            Value::Float(number) => number.to_bits().hash(state),
            Value::Node(id) | Value::Rel(id) => id.hash(state),
            Value::Text(text) => state.write(text.as_bytes()),
            Value::List(items) => items.hash(state),
            Value::Map(entries) => entries.iter().for_each(|e| (&*e.0, &e.1).hash(state)),
            Value::Path(path) => path.hash(state),
            Value::Date(date) => date.hash(state),
            Value::LocalTime(time) => time.hash(state),
            Value::Time(time, offset) => nanos_in_utc(*time, *offset).hash(state),
            Value::LocalDateTime(at) => at.hash(state),
            Value::DateTime(at) => at.timestamp().hash(state),
            Value::Duration(duration) => duration.hash(state),
        }
    }
}
