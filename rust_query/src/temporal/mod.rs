//! Dates, times and durations, on `jiff`'s calendar. The default time zone is UTC, as in notes.

pub mod components;
mod duration;
pub mod text;

use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Unit, ZonedDateTime};

use crate::error::{Error, Result};
use crate::values::Value;
use crate::values::types::Types;
pub use duration::Duration;

/// Nanoseconds in a second and in a day.
const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

/// A time of day as nanoseconds from midnight in UTC, by which times with offsets compare.
pub fn nanos_in_utc(time: Time, offset: Offset) -> i128 {
    time.duration_since(Time::midnight()).as_nanos() - i128::from(offset.seconds()) * SECOND
}

/// A date, a time or both, taken apart. It is how one temporal type becomes another.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    pub date: Option<Date>,
    pub time: Option<Time>,
    pub zone: Option<TimeZone>,
    /// Tells the two readings of a time apart, in the hour when the zone's clocks go back.
    pub offset: Option<Offset>,
}

impl From<&ZonedDateTime> for Moment {
    fn from(at: &ZonedDateTime) -> Self {
        Self {
            date: Some(at.date()),
            time: Some(at.time()),
            zone: Some(at.time_zone().clone()),
            offset: Some(at.offset()),
        }
    }
}

impl Moment {
    /// The parts of a value, if it is a date, a time or both.
    pub fn of(value: &Value) -> Option<Self> {
        let (date, time, offset) = match *value {
            Value::Date(date) => (Some(date), None, None),
            Value::LocalTime(time) => (None, Some(time), None),
            Value::Time(time, offset) => (None, Some(time), Some(offset)),
            Value::LocalDateTime(at) => (Some(at.date()), Some(at.time()), None),
            Value::DateTime(ref at) => return Some(Self::from(&***at)),
            _ => return None,
        };
        Some(Self {
            date,
            time,
            zone: offset.map(TimeZone::fixed),
            offset,
        })
    }

    /// The instant. What is missing is 1 January 1970, midnight, or UTC.
    pub fn zoned(&self) -> Result<ZonedDateTime> {
        let date = self.date.unwrap_or(Date::constant(1970, 1, 1));
        let civil = date.to_datetime(self.time.unwrap_or_default());
        let zone = self.zone.clone().unwrap_or(TimeZone::UTC);
        if let Some(offset) = self.offset
            && let Ok(instant) = offset.to_timestamp(civil)
            && zone.to_offset(instant) == offset
        {
            return Ok(ZonedDateTime::new(instant, zone));
        }
        Ok(civil.to_zoned_datetime(zone)?)
    }

    /// The value of one temporal type that has these parts.
    pub fn value(&self, wanted: Types) -> Result<Value<'static>> {
        let missing = |part| Error::argument(format!("a {wanted} needs a {part}"));
        let date = || self.date.ok_or_else(|| missing("year"));
        let time = self.time.unwrap_or_default();
        Ok(match wanted {
            Types::DATE => Value::Date(date()?),
            Types::LOCAL_TIME => Value::LocalTime(time),
            Types::TIME => Value::Time(time, self.zoned()?.offset()),
            Types::LOCAL_DATETIME => Value::LocalDateTime(date()?.to_datetime(time)),
            _ => Value::datetime(date().and_then(|_| self.zoned())?),
        })
    }
}

fn signed(nanos: i128) -> SignedDuration {
    SignedDuration::new((nanos / SECOND) as i64, (nanos % SECOND) as i32)
}

/// A date or a time plus a duration: months first, then days, then the clock's part.
pub fn shifted<'a>(at: &Value, by: &Duration) -> Result<Value<'a>> {
    let months = || Span::new().try_months(by.months);
    let days = |extra: i128| Span::new().try_days(by.days + extra as i64);
    let clock = signed(by.nanos);
    Ok(match at {
        Value::LocalTime(time) => Value::LocalTime(time.wrapping_add(signed(by.nanos % DAY))),
        Value::Time(time, offset) => {
            Value::Time(time.wrapping_add(signed(by.nanos % DAY)), *offset)
        }
        Value::Date(date) => {
            let date = date.checked_add(months()?)?;
            Value::Date(date.checked_add(days(by.nanos / DAY)?)?)
        }
        Value::LocalDateTime(at) => {
            let at = at.checked_add(months()?)?.checked_add(days(0)?)?;
            Value::LocalDateTime(at.checked_add(clock)?)
        }
        Value::DateTime(at) => {
            let at = at.checked_add(months()?)?.checked_add(days(0)?)?;
            Value::datetime(at.checked_add(clock)?)
        }
        _ => Value::Null,
    })
}

/// The duration from one moment to another: in one unit, or with `None` in all three. A moment
/// with no date or zone borrows the other's.
pub fn between(from: &Moment, to: &Moment, only: Option<Unit>) -> Result<Duration> {
    let filled = |own: &Moment, other: &Moment| {
        let whole = Moment {
            date: own.date.or(other.date),
            zone: own.zone.clone().or(other.zone.clone()),
            ..own.clone()
        };
        whole.zoned()
    };
    let start = filled(from, to)?;
    let end = filled(to, from)?.with_time_zone(start.time_zone().clone());
    if only == Some(Unit::Second) {
        return Duration::new(0, 0, start.duration_until(&end).as_nanos());
    }
    let span = start.until((only.unwrap_or(Unit::Month), &end))?;
    let (months, days) = (span.get_months().into(), span.get_days().into());
    match only {
        Some(Unit::Month) => Duration::new(months, 0, 0),
        Some(_) => Duration::new(0, days, 0),
        None => {
            let whole_days = start.checked_add(Span::new().months(months).days(days))?;
            Duration::new(months, days, whole_days.duration_until(&end).as_nanos())
        }
    }
}
