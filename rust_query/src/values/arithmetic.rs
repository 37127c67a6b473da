//! The arithmetic operators, on numbers, texts, lists, times and durations.

use crate::error::{Error, ErrorKind, Result};
use crate::limits::Budget;
use crate::temporal::shifted;
use crate::values::types::Types;
use crate::values::{VALUE_BYTES, Value};

/// An operator that makes a value from two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

/// The error for an integer that does not fit.
pub fn overflow() -> Error {
    Error::argument("an integer is outside the range of 64 bits")
}

impl Operator {
    /// How it is written.
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%", "^"][self as usize]
    }

    /// The types that either operand may have.
    pub fn operands(self) -> Types {
        match self {
            Self::Add => Types::ANY,
            Self::Subtract => Types::NUMBER.or(Types::DURATION).or(Types::MOMENT),
            Self::Multiply | Self::Divide => Types::NUMBER.or(Types::DURATION),
            Self::Remainder | Self::Power => Types::NUMBER,
        }
    }

    fn on_integers(self, a: i64, b: i64) -> Result<i64> {
        let result = match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            _ if b == 0 => return Err(Error::argument("division by zero")),
            Self::Divide => a.checked_div(b),
            _ => Some(a.wrapping_rem(b)),
        };
        result.ok_or_else(overflow)
    }

    fn on_floats(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => a % b,
            Self::Power => a.powf(b),
        }
    }

    /// The result for two values.
    #[inline]
    pub fn apply<'a>(self, a: &Value<'a>, b: &Value<'a>, budget: &Budget) -> Result<Value<'a>> {
        match (a, b, a.as_float().zip(b.as_float())) {
            (Value::Int(a), Value::Int(b), _) if self != Self::Power => {
                self.on_integers(*a, *b).map(Value::Int)
            }
            (_, _, Some((a, b))) => Ok(Value::Float(self.on_floats(a, b))),
            (Value::Null, ..) | (_, Value::Null, _) => Ok(Value::Null),
            _ => budget.admit(self.on_others(a, b, budget)?),
        }
    }

    fn on_others<'a>(self, a: &Value<'a>, b: &Value<'a>, budget: &Budget) -> Result<Value<'a>> {
        let is = |types: Types, value| types.overlaps(Types::of(value));
        let factor = |value: &Value| value.as_float().unwrap_or_default();
        let printable = Types::TEXT.or(Types::NUMBER).or(Types::BOOL);
        Ok(match (self, a, b) {
            (Self::Add, Value::List(_), _) | (Self::Add, _, Value::List(_)) => {
                budget.reserve((a.members().len() + b.members().len()) * VALUE_BYTES)?;
                Value::list([a.members(), b.members()].concat())
            }
            (Self::Add, Value::Text(_), other) | (Self::Add, other, Value::Text(_))
                if is(printable, other) =>
            {
                budget.reserve(a.weight() + b.weight())?;
                Value::text(format!("{a}{b}"))
            }
            (Self::Add, Value::Duration(a), Value::Duration(b)) => Value::duration(a.plus(b)?),
            (Self::Subtract, Value::Duration(a), Value::Duration(b)) => {
                Value::duration(a.plus(&b.negated())?)
            }
            (Self::Add, Value::Duration(by), at) | (Self::Add, at, Value::Duration(by))
                if is(Types::MOMENT, at) =>
            {
                shifted(at, by)?
            }
            (Self::Subtract, at, Value::Duration(by)) if is(Types::MOMENT, at) => {
                shifted(at, &by.negated())?
            }
            (Self::Multiply, Value::Duration(own), by)
            | (Self::Multiply, by, Value::Duration(own))
                if is(Types::NUMBER, by) =>
            {
                Value::duration(own.times(factor(by))?)
            }
            (Self::Divide, Value::Duration(own), by) if is(Types::NUMBER, by) => {
                Value::duration(own.over(factor(by))?)
            }
            _ => {
                let advice = match (is(Types::MOMENT, a), is(Types::MOMENT, b)) {
                    (true, true) => "; use duration.between() or duration.inDays()",
                    (true, false) => "; use a duration, such as duration({days: 7})",
                    _ => "",
                };
                let (symbol, a, b) = (self.symbol(), a.described(), b.described());
                let message = format!("`{symbol}` cannot combine {a} and {b}{advice}");
                return Err(Error::new(ErrorKind::Type, message));
            }
        })
    }
}
