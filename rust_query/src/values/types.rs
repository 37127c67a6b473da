//! Sets of types, for checking a statement before it runs and arguments while it does.

use std::fmt;

use crate::error::{Error, ErrorKind};
use crate::values::Value;

/// A set of types. Null belongs to every set, so the empty set is the type of null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Types(u16);

const NAMES: [&str; 15] = [
    "boolean",
    "integer",
    "float",
    "text",
    "list",
    "map",
    "node",
    "relationship",
    "path",
    "date",
    "local time",
    "time",
    "local datetime",
    "datetime",
    "duration",
];

impl Types {
    pub const NULL: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const INT: Self = Self(1 << 1);
    pub const FLOAT: Self = Self(1 << 2);
    pub const TEXT: Self = Self(1 << 3);
    pub const LIST: Self = Self(1 << 4);
    pub const MAP: Self = Self(1 << 5);
    pub const NODE: Self = Self(1 << 6);
    pub const REL: Self = Self(1 << 7);
    pub const PATH: Self = Self(1 << 8);
    pub const DATE: Self = Self(1 << 9);
    pub const LOCAL_TIME: Self = Self(1 << 10);
    pub const TIME: Self = Self(1 << 11);
    pub const LOCAL_DATETIME: Self = Self(1 << 12);
    pub const DATETIME: Self = Self(1 << 13);
    pub const DURATION: Self = Self(1 << 14);
    pub const ANY: Self = Self((1 << 15) - 1);
    pub const NUMBER: Self = Self::INT.or(Self::FLOAT);
    /// A date, a time or both.
    pub const MOMENT: Self = Self(0b11111 << 9);
    /// A map, a node or a relationship.
    pub const KEYED: Self = Self::MAP.or(Self::NODE).or(Self::REL);

    /// The types of either set.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the sets share a type.
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether something of the types `found` could be one of these.
    #[inline]
    pub fn admits(self, found: Self) -> bool {
        found == Self::NULL || self.overlaps(found)
    }

    /// The type of a value.
    #[inline]
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOL,
            Value::Int(_) => Self::INT,
            Value::Float(_) => Self::FLOAT,
            Value::Text(_) => Self::TEXT,
            Value::List(_) => Self::LIST,
            Value::Map(_) => Self::MAP,
            Value::Node(_) => Self::NODE,
            Value::Rel(_) => Self::REL,
            Value::Path(_) => Self::PATH,
            Value::Date(_) => Self::DATE,
            Value::LocalTime(_) => Self::LOCAL_TIME,
            Value::Time(..) => Self::TIME,
            Value::LocalDateTime(_) => Self::LOCAL_DATETIME,
            Value::DateTime(_) => Self::DATETIME,
            Value::Duration(_) => Self::DURATION,
        }
    }

    /// The name of each type in the set.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let bits = (0..NAMES.len()).filter(move |bit| self.0 >> bit & 1 == 1);
        bits.map(|bit| NAMES[bit])
    }

    /// The error for giving `user` a value that is not of these types.
    pub fn refusal(self, user: &str, value: &Value) -> Error {
        let message = format!("{user} takes {self}, not {}", value.described());
        Error::new(ErrorKind::Type, message)
    }
}

impl fmt::Display for Types {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.names().collect::<Vec<_>>()[..] {
            [] => out.write_str("null"),
            [only] => out.write_str(only),
            _ if *self == Self::ANY => out.write_str("anything"),
            [ref first @ .., last] => write!(out, "{} or {last}", first.join(", ")),
        }
    }
}
