//! ISO 8601 text for dates, times and durations.
//!
//! `jiff` reads only the profile that Temporal uses. The language also has week dates, ordinal
//! dates, dates without a day, and durations whose parts have fractions and signs of their own.

use std::fmt;
use std::sync::LazyLock;

use jiff::civil::{Date, ISOWeekDate, Time, Weekday};
use jiff::tz::{Offset, TimeZone};
use regex::{Captures, Regex};

use crate::error::{Error, Result};
use crate::temporal::{Duration, Moment};
use crate::values::Value;
use crate::values::types::Types;

const DATE: &str = r"(?<year>-00\d{4}|-?\d{4})(?:-?(?:(?<month>\d\d)(?:-?(?<day>\d\d))?|W(?<week>\d\d)(?:-?(?<weekday>\d))?|(?<ordinal>\d{3})))?";
const TIME: &str = r"(?<hour>\d\d)(?::?(?<minute>\d\d)(?::?(?<second>\d\d)(?:[.,](?<fraction>\d{1,9}))?)?)?(?<offset>Z|[+-][\d:]+)?(?:\[(?<zone>[\w/+-]+)\])?";

fn whole_text(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u)^{pattern}$")).expect("a valid pattern")
}

static DATED: LazyLock<Regex> = LazyLock::new(|| whole_text(&format!("{DATE}(?:[T ]{TIME})?")));
static TIMED: LazyLock<Regex> = LazyLock::new(|| whole_text(&format!("T?{TIME}")));
static OFFSET: LazyLock<Regex> = LazyLock::new(|| {
    whole_text(r"(?<sign>[+-])(?<hour>\d\d)(?::?(?<minute>\d\d)(?::?(?<second>\d\d))?)?")
});
static DURATIONS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let part = |name, unit| format!(r"(?:(?<{name}>[+-]?\d+(?:[.,]\d+)?){unit})?");
    let days = [
        ("years", 'Y'),
        ("months", 'M'),
        ("weeks", 'W'),
        ("days", 'D'),
    ];
    let clock = [("hours", 'H'), ("minutes", 'M'), ("seconds", 'S')];
    let days = days.map(|(name, unit)| part(name, unit)).concat();
    let clock = clock.map(|(name, unit)| part(name, unit)).concat();
    let like_a_date = r"P(?<years>\d{4})-(?<months>\d\d)-(?<days>\d\d)T(?<hours>\d\d):(?<minutes>\d\d):(?<seconds>\d\d(?:\.\d+)?)";
    [&format!("[+-]?P{days}(?:T{clock})?"), like_a_date].map(whole_text)
});

fn number<N: std::str::FromStr>(found: &Captures, name: &str) -> Option<N> {
    found.name(name)?.as_str().parse().ok()
}

fn unreadable(text: &str, wanted: Types, example: &str) -> Error {
    let text = Value::text(text).described();
    Error::argument(format!("{text} is not a {wanted} such as {example}"))
}

/// A time zone, from `Z`, an offset or a name such as `Europe/Oslo`.
pub fn zone(text: &str) -> Result<TimeZone> {
    match offset(text)? {
        Some(offset) => Ok(TimeZone::fixed(offset)),
        None => Ok(TimeZone::get(text)?),
    }
}

fn offset(text: &str) -> Result<Option<Offset>> {
    let Some(found) = OFFSET.captures(text) else {
        return Ok((text == "Z").then_some(Offset::UTC));
    };
    let part = |name| number::<i32>(&found, name).unwrap_or(0);
    let seconds = part("hour") * 3600 + part("minute") * 60 + part("second");
    let sign = if &found["sign"] == "-" { -1 } else { 1 };
    Ok(Some(Offset::from_seconds(sign * seconds)?))
}

fn date(found: &Captures, year: i16) -> Result<Date> {
    let or_first = |name| number(found, name).unwrap_or(1);
    if let Some(week) = number(found, "week") {
        let weekday = Weekday::from_monday_one_offset(or_first("weekday"))?;
        return Ok(ISOWeekDate::new(year, week, weekday)?.date());
    }
    let date = Date::new(year, or_first("month"), or_first("day"))?;
    Ok(match number(found, "ordinal") {
        Some(ordinal) => date.with().day_of_year(ordinal).build()?,
        None => date,
    })
}

fn time(found: &Captures, hour: i8) -> Result<Time> {
    let digits = found.name("fraction").map_or(0, |digits| digits.len());
    let nanos = number(found, "fraction").unwrap_or(0) * 10i32.pow(9 - digits as u32);
    let or_zero = |name| number(found, name).unwrap_or(0);
    let (minute, second) = (or_zero("minute"), or_zero("second"));
    Ok(Time::new(hour, minute, second, nanos)?)
}

/// Reads a date, a time or both. `wanted` decides what `2140` is.
pub fn moment(text: &str, wanted: Types) -> Result<Moment> {
    let (found, example) = match wanted {
        Types::TIME | Types::LOCAL_TIME => (TIMED.captures(text), "14:30"),
        Types::DATE => (None, "2026-07-20"),
        _ => (None, "2026-07-20T14:30"),
    };
    let found = found.or_else(|| DATED.captures(text));
    let found = found.ok_or_else(|| unreadable(text, wanted, example))?;
    let [stated, named] = ["offset", "zone"].map(|name| found.name(name).map(|m| m.as_str()));
    Ok(Moment {
        date: (number(&found, "year").map(|year| date(&found, year))).transpose()?,
        time: (number(&found, "hour").map(|hour| time(&found, hour))).transpose()?,
        zone: named.or(stated).map(zone).transpose()?,
        offset: stated.map(offset).transpose()?.flatten(),
    })
}

/// Reads a duration.
pub fn duration(text: &str) -> Result<Duration> {
    let refused = || unreadable(text, Types::DURATION, "P1Y2M3DT4H");
    let found = DURATIONS.iter().find_map(|form| form.captures(text));
    let (found, mut amounts) = (found.ok_or_else(refused)?, Vec::new());
    for unit in "years months weeks days hours minutes seconds".split(' ') {
        if let Some(amount) = found.name(unit).map(|m| m.as_str().replace(',', ".")) {
            let exact = amount.parse().map(Value::Int);
            let amount = exact.or_else(|_| amount.parse().map(Value::Float));
            amounts.push((unit, amount.map_err(|_| refused())?));
        }
    }
    let sum = Duration::from_units(amounts.iter().map(|(unit, amount)| (*unit, amount)))?;
    match text.starts_with('-') {
        _ if amounts.is_empty() => Err(refused()),
        true => Ok(sum.negated()),
        false => Ok(sum),
    }
}

/// Writes a time of day without the parts that are zero: `12:00`, `12:00:01.500`.
pub struct Clock(pub Time);

impl fmt::Display for Clock {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:02}:{:02}", self.0.hour(), self.0.minute())?;
        match (self.0.second(), self.0.subsec_nanosecond()) {
            (0, 0) => Ok(()),
            (second, 0) => write!(out, ":{second:02}"),
            (second, nanos) => {
                let fraction = format!("{nanos:09}");
                write!(out, ":{second:02}.{}", fraction.trim_end_matches("000"))
            }
        }
    }
}

/// Writes an offset: `Z`, `+01:00`.
pub struct Zone(pub Offset);

impl fmt::Display for Zone {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let seconds = self.0.seconds().abs();
        if seconds == 0 {
            return out.write_str("Z");
        }
        let sign = if self.0.is_negative() { '-' } else { '+' };
        write!(out, "{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60)?;
        match seconds % 60 {
            0 => Ok(()),
            rest => write!(out, ":{rest:02}"),
        }
    }
}
