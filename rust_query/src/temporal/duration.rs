//! A duration: months, days and clock time, kept apart because none is a fixed number of another.

use std::fmt;

use crate::error::{Error, Result, suggestion};
use crate::temporal::{DAY, SECOND};
use crate::values::Value;
use crate::values::types::Types;

/// The days in an average Gregorian month, for a fraction of one.
const MONTH_DAYS: f64 = 30.436_875;
const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;

/// Each unit, with its months, days and nanoseconds.
const UNITS: [(&str, [i128; 3]); 11] = [
    ("years", [12, 0, 0]),
    ("quarters", [3, 0, 0]),
    ("months", [1, 0, 0]),
    ("weeks", [0, 7, 0]),
    ("days", [0, 1, 0]),
    ("hours", [0, 0, HOUR]),
    ("minutes", [0, 0, MINUTE]),
    ("seconds", [0, 0, SECOND]),
    ("milliseconds", [0, 0, 1_000_000]),
    ("microseconds", [0, 0, 1_000]),
    ("nanoseconds", [0, 0, 1]),
];

/// An amount of time. Its three parts may differ in sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Duration {
    pub months: i64,
    pub days: i64,
    pub nanos: i128,
}

fn too_long() -> Error {
    Error::argument("the duration is too long, or not a number")
}

impl Duration {
    /// A duration, if each part is small enough that no sum of two can overflow.
    pub fn new(months: i64, days: i64, nanos: i128) -> Result<Self> {
        const MOST: u64 = 1 << 56;
        let fits = months.unsigned_abs().max(days.unsigned_abs()) < MOST
            && nanos.unsigned_abs() / (SECOND as u128) < MOST.into();
        let duration = Self {
            months,
            days,
            nanos,
        };
        fits.then_some(duration).ok_or_else(too_long)
    }

    /// A fraction of a month becomes days, and a fraction of a day clock time.
    fn from_fractions(months: f64, days: f64, nanos: f64) -> Result<Self> {
        if !(months + days + nanos).is_finite() {
            return Err(too_long());
        }
        let days = days + months.fract() * MONTH_DAYS;
        let carried = Self::new(
            0,
            0,
            (days.fract() * DAY as f64 / 1e3).round() as i128 * 1000,
        )?;
        Self::new(months as i64, days as i64, nanos as i128)?.plus(&carried)
    }

    /// The sum of amounts of named units, such as `("days", 1.5)`.
    pub(crate) fn from_units<'v, 'a: 'v>(
        amounts: impl IntoIterator<Item = (&'v str, &'v Value<'a>)>,
    ) -> Result<Self> {
        let (mut whole, mut fractions) = (Self::default(), [0.0; 3]);
        for (name, amount) in amounts {
            let Some((_, sizes)) = UNITS.iter().find(|unit| unit.0.eq_ignore_ascii_case(name))
            else {
                let hint = suggestion(name, UNITS.map(|unit| unit.0));
                return Err(Error::argument(format!("a duration has no `{name}`{hint}")));
            };
            let (count, fraction) = match *amount {
                Value::Int(count) => (count, 0.0),
                Value::Float(count) => (count as i64, count.fract()),
                _ => return Err(Types::NUMBER.refusal(name, amount)),
            };
            let [months, days, nanos] = sizes.map(|size| size * i128::from(count));
            let narrow = |part: i128| i64::try_from(part).map_err(|_| too_long());
            whole = whole.plus(&Self::new(narrow(months)?, narrow(days)?, nanos)?)?;
            for (sum, size) in fractions.iter_mut().zip(sizes) {
                *sum += fraction * *size as f64;
            }
        }
        let [months, days, nanos] = fractions;
        whole.plus(&Self::from_fractions(months, days, nanos.round())?)
    }

    /// The sum, part by part.
    pub(crate) fn plus(&self, other: &Self) -> Result<Self> {
        let nanos = self.nanos + other.nanos;
        Self::new(self.months + other.months, self.days + other.days, nanos)
    }

    /// The same amount, backwards.
    pub(crate) fn negated(&self) -> Self {
        Self {
            months: -self.months,
            days: -self.days,
            nanos: -self.nanos,
        }
    }

    fn scaled(&self, scale: impl Fn(f64) -> f64) -> Result<Self> {
        let parts = [self.months as f64, self.days as f64, self.nanos as f64].map(scale);
        Self::from_fractions(parts[0], parts[1], parts[2])
    }

    /// The product with a number.
    pub(crate) fn times(&self, factor: f64) -> Result<Self> {
        self.scaled(|part| part * factor)
    }

    /// The quotient by a number.
    pub(crate) fn over(&self, divisor: f64) -> Result<Self> {
        self.scaled(|part| part / divisor)
    }

    /// What durations sort by: their length with average months, and then their parts.
    pub(crate) fn sort_key(&self) -> (i128, i64, i64) {
        const MONTH: i128 = 2_629_746 * SECOND;
        let length = i128::from(self.months) * MONTH + i128::from(self.days) * DAY + self.nanos;
        (length, self.months, self.days)
    }

    /// A component, by its name in lower case.
    pub(crate) fn component(&self, name: &str) -> Option<i128> {
        let (months, days) = (i128::from(self.months), i128::from(self.days));
        let (seconds, nanos) = (self.nanos.div_euclid(SECOND), self.nanos.rem_euclid(SECOND));
        Some(match name {
            "years" => months / 12,
            "quarters" => months / 3,
            "months" => months,
            "weeks" => days / 7,
            "days" => days,
            "hours" => seconds / 3600,
            "minutes" => seconds / 60,
            "seconds" => seconds,
            "milliseconds" => self.nanos.div_euclid(1_000_000),
            "microseconds" => self.nanos.div_euclid(1_000),
            "nanoseconds" => self.nanos,
            "quartersofyear" => months / 3 % 4,
            "monthsofquarter" => months % 3,
            "monthsofyear" => months % 12,
            "daysofweek" => days % 7,
            "minutesofhour" => seconds / 60 % 60,
            "secondsofminute" => seconds % 60,
            "millisecondsofsecond" => nanos / 1_000_000,
            "microsecondsofsecond" => nanos / 1_000,
            "nanosecondsofsecond" => nanos,
            _ => return None,
        })
    }
}

impl fmt::Display for Duration {
    /// ISO 8601, with a sign on each part: `P1Y2M-3DT4H0.5S`.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let part = |out: &mut fmt::Formatter, count: i128, unit| match count {
            0 => Ok(()),
            _ => write!(out, "{count}{unit}"),
        };
        if *self == Self::default() {
            return out.write_str("PT0S");
        }
        out.write_str("P")?;
        part(out, (self.months / 12).into(), 'Y')?;
        part(out, (self.months % 12).into(), 'M')?;
        part(out, self.days.into(), 'D')?;
        if self.nanos != 0 {
            out.write_str("T")?;
        }
        part(out, self.nanos / HOUR, 'H')?;
        part(out, self.nanos % HOUR / MINUTE, 'M')?;
        let rest = (self.nanos % MINUTE).abs();
        if rest == 0 {
            return Ok(());
        }
        let seconds = format!("{}.{:09}", rest / SECOND, rest % SECOND);
        let seconds = seconds.trim_end_matches('0').trim_end_matches('.');
        write!(out, "{}{seconds}S", if self.nanos < 0 { "-" } else { "" })
    }
}
