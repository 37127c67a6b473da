//! The aggregating functions.

use crate::error::{Error, Result};
use crate::limits::{Budget, Charge};
use crate::values::arithmetic::{Operator, overflow};
use crate::values::compare::order;
use crate::values::types::Types;
use crate::values::{VALUE_BYTES, Value};

/// A function of many rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aggregator {
    Count,
    Sum,
    Avg,
    Min,
    Max,
    Collect,
    StDev,
    StDevP,
    PercentileCont,
    PercentileDisc,
}

impl Aggregator {
    /// Each, with its name, in the order of the variants.
    pub const ALL: [(Self, &str); 10] = [
        (Self::Count, "count"),
        (Self::Sum, "sum"),
        (Self::Avg, "avg"),
        (Self::Min, "min"),
        (Self::Max, "max"),
        (Self::Collect, "collect"),
        (Self::StDev, "stDev"),
        (Self::StDevP, "stDevP"),
        (Self::PercentileCont, "percentileCont"),
        (Self::PercentileDisc, "percentileDisc"),
    ];

    /// The one with this name, in any case.
    pub fn named(name: &str) -> Option<Self> {
        let found = Self::ALL
            .iter()
            .find(|own| own.1.eq_ignore_ascii_case(name));
        found.map(|own| own.0)
    }

    /// How many arguments it takes.
    pub fn arity(self) -> usize {
        1 + usize::from(matches!(self, Self::PercentileCont | Self::PercentileDisc))
    }

    /// The types of its first argument, and of its result.
    pub fn signature(self) -> (Types, Types) {
        let additive = Types::NUMBER.or(Types::DURATION);
        match self {
            Self::Count => (Types::ANY, Types::INT),
            Self::Sum | Self::Avg => (additive, additive),
            Self::Min | Self::Max => (Types::ANY, Types::ANY),
            Self::Collect => (Types::ANY, Types::LIST),
            _ => (Types::NUMBER, Types::NUMBER),
        }
    }
}

/// The state of one aggregate for one group.
pub struct Accumulator<'g> {
    function: Aggregator,
    rows: u64,
    /// The sum, the extreme or the percentile.
    value: Value<'g>,
    items: Vec<Value<'g>>,
}

impl<'g> Accumulator<'g> {
    /// The state before any row.
    pub fn new(function: Aggregator) -> Self {
        Self {
            function,
            rows: 0,
            value: Value::Null,
            items: Vec::new(),
        }
    }

    /// Counts rows.
    #[inline]
    pub fn count(&mut self, rows: u64) -> Result<()> {
        let sum = self
            .rows
            .checked_add(rows)
            .filter(|sum| *sum <= i64::MAX as u64);
        self.rows = sum.ok_or_else(overflow)?;
        Ok(())
    }

    /// Takes the second argument of a percentile.
    pub fn set_percentile(&mut self, share: &Value<'g>) -> Result<()> {
        if !share.as_float().is_some_and(|s| (0.0..=1.0).contains(&s)) {
            let message = format!("a percentile is from 0 to 1, not {}", share.described());
            return Err(Error::argument(message));
        }
        self.value = share.clone();
        Ok(())
    }

    /// Takes a value that is not null. Only counts, sums and means are given a weight above one.
    #[inline]
    pub fn add(
        &mut self,
        value: Value<'g>,
        weight: u64,
        budget: &Budget,
        charge: &mut Charge,
    ) -> Result<()> {
        let takes = self.function.signature().0;
        if !takes.admits(Types::of(&value)) {
            let name = Aggregator::ALL[self.function as usize].1;
            return Err(takes.refusal(&format!("{name}()"), &value));
        }
        self.count(weight)?;
        match self.function {
            Aggregator::Count => {}
            Aggregator::Sum | Aggregator::Avg => {
                let mut value = match (self.function, value) {
                    (Aggregator::Avg, Value::Int(number)) => Value::Float(number as f64),
                    (_, value) => value,
                };
                if weight > 1 {
                    value = Operator::Multiply.apply(&value, &Value::Int(weight as i64), budget)?;
                }
                self.value = match self.value.is_null() {
                    true => value,
                    false => Operator::Add.apply(&self.value, &value, budget)?,
                };
            }
            Aggregator::Min | Aggregator::Max => {
                budget.spend_on(&value)?;
                let is_less = order(&value, &self.value).is_lt();
                if self.value.is_null() || is_less == (self.function == Aggregator::Min) {
                    self.value = value;
                }
            }
            _ => {
                let before = self.items.capacity();
                self.items.push(value);
                charge.add((self.items.capacity() - before) * VALUE_BYTES);
            }
        }
        Ok(())
    }

    /// The result. It gives back what `add` charged, since a list has a charge of its own.
    pub fn result(mut self, charge: &mut Charge) -> Result<Value<'g>> {
        charge.subtract(self.items.capacity() * VALUE_BYTES);
        let count = self.rows as f64;
        let number = |value: &Value| value.as_float().unwrap_or_default();
        Ok(match self.function {
            Aggregator::Count => Value::Int(self.rows as i64),
            Aggregator::Sum if self.rows == 0 => Value::Int(0),
            Aggregator::Sum | Aggregator::Min | Aggregator::Max => self.value,
            Aggregator::Collect => Value::list(self.items),
            Aggregator::StDev | Aggregator::StDevP if self.rows < 2 => Value::Float(0.0),
            _ if self.rows == 0 => Value::Null,
            Aggregator::Avg => match &self.value {
                Value::Duration(sum) => Value::duration(sum.over(count)?),
                sum => Value::Float(number(sum) / count),
            },
            Aggregator::StDev | Aggregator::StDevP => {
                let mean = self.items.iter().map(number).sum::<f64>() / count;
                let squares: f64 = self.items.iter().map(|v| (number(v) - mean).powi(2)).sum();
                let freedom = count - f64::from(self.function == Aggregator::StDev);
                Value::Float((squares / freedom).sqrt())
            }
            Aggregator::PercentileDisc => {
                let at = ((number(&self.value) * count).ceil() as usize).saturating_sub(1);
                self.items.select_nth_unstable_by(at, order).1.clone()
            }
            Aggregator::PercentileCont => {
                let place = number(&self.value) * (count - 1.0);
                let mut nth =
                    |at: f64| number(self.items.select_nth_unstable_by(at as usize, order).1);
                let (low, high) = (nth(place.floor()), nth(place.ceil()));
                Value::Float(low + (high - low) * place.fract())
            }
        })
    }
}
