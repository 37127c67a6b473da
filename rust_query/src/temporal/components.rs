//! The components of dates and times: reading one, building from a map of them, and truncating.

use jiff::civil::{Date, ISOWeekDate, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

use crate::error::{Error, ErrorKind, Result, suggestion};
use crate::temporal::text::{self, Zone};
use crate::temporal::{Moment, SECOND, signed};
use crate::values::Value;
use crate::values::arithmetic::overflow;
use crate::values::types::Types;

const KEYS: &str = "year month day week dayOfWeek ordinalDay quarter dayOfQuarter hour minute \
    second millisecond microsecond nanosecond timezone date time datetime epochSeconds epochMillis";

fn quarter(date: Date) -> i8 {
    (date.month() - 1) / 3 + 1
}

fn quarter_start(year: i16, quarter: i8) -> Result<Date> {
    let month = quarter.saturating_sub(1).saturating_mul(3);
    Ok(Date::new(year, month.saturating_add(1), 1)?)
}

fn day_of_quarter(date: Date) -> Option<i16> {
    let start = quarter_start(date.year(), quarter(date)).ok()?;
    Some(date.day_of_year() - start.day_of_year() + 1)
}

fn number_of(at: &Moment, name: &str) -> Option<i64> {
    let instant = || at.date.and(at.offset).and(at.zoned().ok());
    Some(match name {
        "year" => at.date?.year().into(),
        "quarter" => quarter(at.date?).into(),
        "month" => at.date?.month().into(),
        "week" => at.date?.iso_week_date().week().into(),
        "weekyear" => at.date?.iso_week_date().year().into(),
        "day" => at.date?.day().into(),
        "ordinalday" | "dayofyear" => at.date?.day_of_year().into(),
        "weekday" | "dayofweek" => at.date?.weekday().to_monday_one_offset().into(),
        "dayofquarter" | "quarterday" => day_of_quarter(at.date?)?.into(),
        "hour" => at.time?.hour().into(),
        "minute" => at.time?.minute().into(),
        "second" => at.time?.second().into(),
        "millisecond" => at.time?.millisecond().into(),
        "microsecond" => (at.time?.subsec_nanosecond() / 1000).into(),
        "nanosecond" => at.time?.subsec_nanosecond().into(),
        "offsetminutes" => (at.offset?.seconds() / 60).into(),
        "offsetseconds" => at.offset?.seconds().into(),
        "epochseconds" => instant()?.timestamp().as_second(),
        "epochmillis" => instant()?.timestamp().as_millisecond(),
        _ => return None,
    })
}

/// `value.name`, for a date, a time or a duration.
pub fn component<'a>(value: &Value, name: &str) -> Result<Value<'a>> {
    let lower = name.to_ascii_lowercase();
    let at = Moment::of(value).unwrap_or_default();
    let offset = || at.offset.map(|offset| Zone(offset).to_string());
    let found = match (value, &*lower) {
        (Value::Duration(duration), _) => match duration.component(&lower) {
            Some(count) => Some(Value::Int(count.try_into().map_err(|_| overflow())?)),
            None => None,
        },
        (_, "offset") => offset().map(Value::text),
        (_, "timezone") => {
            let named = at.zone.as_ref().and_then(TimeZone::iana_name);
            named.map(String::from).or_else(offset).map(Value::text)
        }
        _ => number_of(&at, &lower).map(Value::Int),
    };
    found.ok_or_else(|| {
        let message = format!("{} has no `{name}`", value.described());
        Error::new(ErrorKind::Type, message)
    })
}

/// A map of components, whose keys are in any case.
struct Fields<'m, 'a>(&'m Value<'a>);

impl<'m, 'a> Fields<'m, 'a> {
    fn checked(map: &'m Value<'a>) -> Result<Self> {
        for (key, _) in map.entries() {
            if !KEYS.split(' ').any(|own| own.eq_ignore_ascii_case(key)) {
                let (key, hint) = (&**key, suggestion(key, KEYS.split(' ')));
                let message = format!("a date or time has no `{key}`{hint}");
                return Err(Error::argument(message));
            }
        }
        Ok(Self(map))
    }

    fn get(&self, name: &str) -> Option<&'m Value<'a>> {
        let mut entries = self.0.entries().iter();
        let found = entries.find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value)
    }

    fn has(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.get(name).is_some())
    }

    fn int<N: TryFrom<i64>>(&self, name: &str, default: N) -> Result<N> {
        match self.get(name) {
            None => Ok(default),
            Some(Value::Int(number)) => N::try_from(*number)
                .map_err(|_| Error::argument(format!("{name} cannot be {number}"))),
            Some(other) => Err(Types::INT.refusal(name, other)),
        }
    }

    fn moment(&self, name: &str) -> Result<Moment> {
        match self.get(name).or(self.get("datetime")) {
            None => Ok(Moment::default()),
            Some(value) => Moment::of(value).ok_or_else(|| Types::MOMENT.refusal(name, value)),
        }
    }

    fn zone(&self) -> Result<Option<TimeZone>> {
        let read = |value: &Value| match value.as_str() {
            Some(name) => text::zone(name),
            None => Err(Types::TEXT.refusal("timezone", value)),
        };
        self.get("timezone").map(read).transpose()
    }

    /// `base` with the components that the map gives.
    fn date(&self, base: Option<Date>) -> Result<Option<Date>> {
        if base.is_none() && !self.has("year") {
            return Ok(None);
        }
        // 1 January of the year 1 is a Monday, so every component of it is 1.
        let base = base.unwrap_or(Date::constant(1, 1, 1));
        let year = self.int("year", base.year())?;
        Ok(Some(if self.has("week dayOfWeek") {
            let base = base.iso_week_date();
            let day = self.int("dayOfWeek", base.weekday().to_monday_one_offset())?;
            let (year, week) = (
                self.int("year", base.year())?,
                self.int("week", base.week())?,
            );
            ISOWeekDate::new(year, week, Weekday::from_monday_one_offset(day)?)?.date()
        } else if self.has("ordinalDay") {
            let day = self.int("ordinalDay", 1)?;
            Date::new(year, 1, 1)?.with().day_of_year(day).build()?
        } else if self.has("quarter dayOfQuarter") {
            let start = quarter_start(year, self.int("quarter", quarter(base))?)?;
            let day = self.int("dayOfQuarter", day_of_quarter(base).unwrap_or(1))?;
            start.checked_add(Span::new().days(i32::from(day) - 1))?
        } else {
            let month = self.int("month", base.month())?;
            Date::new(year, month, self.int("day", base.day())?)?
        }))
    }

    fn time(&self, base: Option<Time>) -> Result<Time> {
        let base = base.unwrap_or_default();
        let parts = [
            ("millisecond", base.millisecond(), 1_000_000),
            ("microsecond", base.microsecond(), 1_000),
            ("nanosecond", base.nanosecond(), 1),
        ];
        let mut nanos = 0i64;
        for (name, own, size) in parts {
            let count: i32 = self.int(name, own.into())?;
            // A count of a thousand or more is the whole fraction of the second.
            nanos = if count < 1000 { nanos } else { 0 } + i64::from(count) * size;
        }
        Ok(Time::new(
            self.int("hour", base.hour())?,
            self.int("minute", base.minute())?,
            self.int("second", base.second())?,
            nanos.try_into().unwrap_or(i32::MAX),
        )?)
    }

    fn instant(&self, now: Timestamp) -> Result<Option<Timestamp>> {
        Ok(Some(if self.has("epochSeconds") {
            Timestamp::new(self.int("epochSeconds", 0)?, self.int("nanosecond", 0)?)?
        } else if self.has("epochMillis") {
            Timestamp::from_millisecond(self.int("epochMillis", 0)?)?
        } else if self.has("timezone") && self.0.entries().len() == 1 {
            now
        } else {
            return Ok(None);
        }))
    }
}

/// The moment that a map describes. A map with only a time zone is the present there.
pub fn from_map(map: &Value, wanted: Types, now: Timestamp) -> Result<Moment> {
    let fields = Fields::checked(map)?;
    let zone = fields.zone()?;
    if let Some(instant) = fields.instant(now)? {
        let at = ZonedDateTime::new(instant, zone.unwrap_or(TimeZone::UTC));
        return Ok(Moment::from(&at));
    }
    let mut base = fields.moment("time")?;
    if wanted == Types::TIME {
        base.zone = base.offset.map(TimeZone::fixed);
    }
    let mut at = Moment {
        date: fields.date(fields.moment("date")?.date)?,
        time: Some(fields.time(base.time)?),
        ..base
    };
    match zone {
        Some(zone) if at.zone.is_some() => at = Moment::from(&at.zoned()?.with_time_zone(zone)),
        Some(zone) => at.zone = Some(zone),
        None => {}
    }
    Ok(at)
}

fn truncated_date(date: Date, unit: &str) -> Result<Option<Date>> {
    let years = |count: i16| Date::new(date.year() - date.year().rem_euclid(count), 1, 1);
    let week = date.iso_week_date();
    Ok(Some(match unit {
        "millennium" => years(1000)?,
        "century" => years(100)?,
        "decade" => years(10)?,
        "year" => years(1)?,
        "weekyear" => ISOWeekDate::new(week.year(), 1, Weekday::Monday)?.date(),
        "quarter" => quarter_start(date.year(), quarter(date))?,
        "month" => date.first_of_month(),
        "week" => ISOWeekDate::new(week.year(), week.week(), Weekday::Monday)?.date(),
        "day" => date,
        _ => return Ok(None),
    }))
}

/// The start of the unit that `at` is in, with the components that `map` gives.
pub fn truncated(unit: &str, mut at: Moment, map: &Value) -> Result<Moment> {
    let size = match &*unit.to_ascii_lowercase() {
        "hour" => 3600 * SECOND,
        "minute" => 60 * SECOND,
        "second" => SECOND,
        "millisecond" => 1_000_000,
        "microsecond" => 1_000,
        lower => {
            let start = truncated_date(at.date.unwrap_or_default(), lower)?;
            let unknown = || Error::argument(format!("`{unit}` is not a unit such as month"));
            at.date = at.date.and(Some(start.ok_or_else(unknown)?));
            86_400 * SECOND
        }
    };
    let time = at.time.unwrap_or_default();
    let excess = time.duration_since(Time::midnight()).as_nanos() % size;
    let fields = Fields::checked(map)?;
    Ok(Moment {
        date: fields.date(at.date)?,
        time: Some(fields.time(Some(time.wrapping_sub(signed(excess))))?),
        zone: fields.zone()?.or(at.zone),
        offset: at.offset,
    })
}
