//! Dates as people and programs write them.

use crate::lines::excerpt;
use crate::{DateOrder, Millis, Options};

const SECOND: Millis = 1000;
const MINUTE: Millis = 60 * SECOND;
const HOUR: Millis = 60 * MINUTE;
const DAY: Millis = 24 * HOUR;

/// The names of the months.
pub(crate) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// The names of the days of the week.
pub(crate) const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// The half-open stretch that a date names: a year, a month, a day or one millisecond.
#[derive(Clone, Copy)]
pub(crate) struct Date {
    pub start: Millis,
    pub end: Millis,
}

impl Date {
    fn instant(start: Millis) -> Self {
        Self {
            start,
            end: start.saturating_add(1),
        }
    }

    fn day_of(moment: Millis) -> Self {
        let start = moment.saturating_sub(moment.rem_euclid(DAY));
        Self {
            start,
            end: start.saturating_add(DAY),
        }
    }

    /// Whether the date names a whole month or year.
    pub fn is_month_or_year(self) -> bool {
        self.end - self.start > DAY
    }
}

/// Why a text is not a date.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DateError {
    Unrecognised,
    Impossible,
    Ambiguous,
}
use DateError::{Ambiguous, Impossible, Unrecognised};

impl DateError {
    /// The message that says why `text` is not a date.
    pub fn explain(self, text: &str) -> String {
        let reason = match self {
            Unrecognised => "is not a date; write one such as 2026-07-12",
            Impossible => "is not a possible date",
            Ambiguous => "is ambiguous; write it as YYYY-MM-DD, or set the source's date order",
        };
        format!("`{}` {reason}", excerpt(text))
    }
}

/// The first moment of the date, or why the text is not one.
pub fn parse_date(text: &str, options: &Options) -> Result<Millis, String> {
    read(text, options)
        .map(|date| date.start)
        .map_err(|error| error.explain(text))
}

/// Reads a date as the stretch of time that it names.
pub(crate) fn read(text: &str, options: &Options) -> Result<Date, DateError> {
    let text = text.trim();
    if text.len() > 64 {
        return Err(Unrecognised);
    }
    if text.bytes().all(|b| b.is_ascii_digit()) {
        return digits(text);
    }
    match numeric(text, options.date_order) {
        Err(Unrecognised) => worded(&text.to_ascii_lowercase(), options.written),
        settled => settled,
    }
}

/// Takes a run of `least..=most` digits off the front.
fn number(text: &mut &str, least: usize, most: usize) -> Result<i64, DateError> {
    let len = text.bytes().take_while(u8::is_ascii_digit).count();
    if len < least || len > most {
        return Err(Unrecognised);
    }
    let (digits, rest) = text.split_at(len);
    *text = rest;
    digits.parse().map_err(|_| Unrecognised)
}

fn eat(text: &mut &str, any_of: &[char]) -> bool {
    text.strip_prefix(any_of).map(|rest| *text = rest).is_some()
}

fn digits(text: &str) -> Result<Date, DateError> {
    let n: i64 = text.parse().map_err(|_| Unrecognised)?;
    let compact = |n: i64| day(n / 10_000, n / 100 % 100, n % 100);
    let stamp = |n: i64| {
        let time = clock(n / 10_000 % 100, n / 100 % 100, n % 100)?;
        Ok(Date::instant(compact(n / 1_000_000)?.start + time))
    };
    match text.len() {
        4 => Ok(months(n, 1, 12)),
        8 => compact(n),
        9 | 10 => Ok(Date::instant(n * SECOND)),
        // `202607121030` is a Zettelkasten stamp far more often than a moment in 1976.
        12 if text.starts_with("20") => stamp(n * 100),
        12 | 13 => Ok(Date::instant(n)),
        14 => stamp(n),
        _ => Err(Unrecognised),
    }
}

/// `2026-07`, `2026-07-12` or `12/07/2026`; a whole date may have a time after it.
fn numeric(mut text: &str, order: Option<DateOrder>) -> Result<Date, DateError> {
    const SEPARATORS: &[char] = &['-', '/', '.'];
    let text = &mut text;
    let year_first = text.bytes().take_while(u8::is_ascii_digit).count() == 4;
    let first = number(text, 1, if year_first { 4 } else { 2 })?;
    let iso_month = year_first && text.len() == 3 && text.starts_with('-');
    if !eat(text, SEPARATORS) {
        return Err(Unrecognised);
    }
    let second = number(text, 1, 2)?;
    if iso_month {
        return day(first, second, 1).map(|_| months(first, second, 1));
    }
    if !eat(text, SEPARATORS) {
        return Err(Unrecognised);
    }
    let date = if year_first {
        day(first, second, number(text, 1, 2)?)
    } else {
        let year = number(text, 4, 4)?;
        match (order, day(year, second, first), day(year, first, second)) {
            (Some(DateOrder::DayFirst), date, _) | (Some(DateOrder::MonthFirst), _, date) => date,
            (None, Ok(_), Ok(_)) if first != second => Err(Ambiguous),
            (None, day_first, month_first) => day_first.or(month_first),
        }
    };
    if text.is_empty() {
        return date;
    }
    if !eat(text, &['T', 't', ' ', ',']) {
        return Err(Unrecognised);
    }
    let time = time_of_day(text.trim_start())?;
    Ok(Date::instant(date?.start + time))
}

/// `9:30`, `9:30 pm` or `09:30:15.250+02:00`, as a distance from midnight UTC.
fn time_of_day(mut text: &str) -> Result<Millis, DateError> {
    let text = &mut text;
    let mut hour = number(text, 1, 2)?;
    if !eat(text, &[':']) {
        return Err(Unrecognised);
    }
    let minute = number(text, 2, 2)?;
    let second = if eat(text, &[':']) {
        number(text, 2, 2)?
    } else {
        0
    };
    let mut millis = 0;
    if eat(text, &['.', ',']) {
        let before = text.len();
        let fraction = number(text, 1, 12)?;
        millis = fraction * SECOND / 10_i64.pow((before - text.len()) as u32);
    }
    let mut zone = text.trim_start();
    for (half, hours) in [("am", 0), ("pm", 12)] {
        if zone
            .get(..2)
            .is_some_and(|word| word.eq_ignore_ascii_case(half))
            && hour <= 12
        {
            hour = hour % 12 + hours;
            zone = zone[2..].trim_start();
        }
    }
    let offset = zone_offset(zone)?;
    Ok(clock(hour, minute, second)? + millis - offset)
}

fn zone_offset(mut zone: &str) -> Result<Millis, DateError> {
    if ["", "z", "utc", "gmt"]
        .iter()
        .any(|utc| utc.eq_ignore_ascii_case(zone))
    {
        return Ok(0);
    }
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    let zone = &mut zone;
    if !eat(zone, &['+', '-']) {
        return Err(Unrecognised);
    }
    let (hours, minutes) = match number(zone, 4, 4) {
        Ok(both) => (both / 100, both % 100),
        Err(_) => (
            number(zone, 1, 2)?,
            if eat(zone, &[':']) {
                number(zone, 2, 2)?
            } else {
                0
            },
        ),
    };
    if !zone.is_empty() {
        return Err(Unrecognised);
    }
    Ok(sign * clock(hours, minutes, 0)?)
}

/// English, in lowercase: `july 12, 2026`, `sun, 12 jul 2026 10:00 gmt`, `2 days ago`.
fn worded(text: &str, written: Millis) -> Result<Date, DateError> {
    let mut words: Vec<&str> = text
        .split([' ', ','])
        .filter(|word| !word.is_empty())
        .collect();
    words.retain(|word| !matches!(*word, "at" | "of") && name_in(&WEEKDAYS, word).is_none());
    let time = words
        .iter()
        .position(|word| word.contains(':'))
        .map(|at| words.split_off(at));
    let year = |mut word: &str| match number(&mut word, 4, 4) {
        Ok(year) if word.is_empty() => Ok(year),
        _ => Err(Unrecognised),
    };
    let ordinal = |mut word: &str| match number(&mut word, 1, 2) {
        Ok(day) if matches!(word, "" | "." | "st" | "nd" | "rd" | "th") => Ok(day),
        _ => Err(Unrecognised),
    };
    let month = |word: &str| name_in(&MONTHS, word).ok_or(Unrecognised);
    let date = match words[..] {
        ["now"] => Date::instant(written),
        ["today"] => ago(0, "day", written)?,
        ["yesterday"] => ago(1, "day", written)?,
        ["tomorrow"] => ago(-1, "day", written)?,
        ["last", unit] | ["a" | "an", unit, "ago"] => ago(1, unit, written)?,
        [count, unit, "ago"] => ago(
            count.parse::<u16>().map_err(|_| Unrecognised)?.into(),
            unit,
            written,
        )?,
        [m, y] => months(year(y)?, month(m)?, 1),
        [m, d, y] if month(m).is_ok() => day(year(y)?, month(m)?, ordinal(d)?)?,
        [d, m, y] => day(year(y)?, month(m)?, ordinal(d)?)?,
        _ => return Err(Unrecognised),
    };
    match time {
        Some(time) => Ok(Date::instant(
            date.start.saturating_add(time_of_day(&time.join(" "))?),
        )),
        None => Ok(date),
    }
}

/// The position, from 1, of the name that `word` spells or abbreviates.
fn name_in(names: &[&str], word: &str) -> Option<i64> {
    let word = word.trim_end_matches('.');
    (1..)
        .zip(names)
        .find_map(|(n, name)| (word.len() >= 3 && name.starts_with(word)).then_some(n))
}

/// A unit of a day or longer names a whole day, since its writer meant no hour.
fn ago(count: i64, unit: &str, written: Millis) -> Result<Date, DateError> {
    let back = |unit: Millis| written.saturating_sub(count * unit);
    let months_back = |count: i64| {
        let today = written.clamp(month_start(0, 1), month_start(10_000, 1));
        // No month is longer than 31 days or shorter than 28, so the walk starts at or before it.
        let days = today.div_euclid(DAY);
        let mut month = days.div_euclid(if days < 0 { 28 } else { 31 });
        while month_start(1970, month + 2) <= today {
            month += 1;
        }
        let then = months(1970, month + 1 - count, 1);
        Date::day_of((then.start + today - month_start(1970, month + 1)).min(then.end - 1))
    };
    Ok(match unit.strip_suffix('s').unwrap_or(unit) {
        "second" => Date::instant(back(SECOND)),
        "minute" => Date::instant(back(MINUTE)),
        "hour" => Date::instant(back(HOUR)),
        "day" => Date::day_of(back(DAY)),
        "week" => Date::day_of(back(7 * DAY)),
        "month" => months_back(count),
        "year" => months_back(12 * count),
        _ => return Err(Unrecognised),
    })
}

fn clock(hour: i64, minute: i64, second: i64) -> Result<Millis, DateError> {
    if hour > 23 || minute > 59 || second > 60 {
        return Err(Impossible);
    }
    Ok(hour * HOUR + minute * MINUTE + second * SECOND)
}

fn day(year: i64, month: i64, day: i64) -> Result<Date, DateError> {
    let whole = months(year, month, 1);
    let start = whole.start + (day - 1) * DAY;
    if !(1..=12).contains(&month) || !(whole.start..whole.end).contains(&start) {
        return Err(Impossible);
    }
    Ok(Date::day_of(start))
}

/// A day's place in `WEEKDAYS`. `None` if there is no such day.
pub(crate) fn weekday(year: i64, month: i64, day_of_month: i64) -> Option<usize> {
    // 1 January 1970 was a Thursday.
    Some((day(year, month, day_of_month).ok()?.start.div_euclid(DAY) + 3).rem_euclid(7) as usize)
}

fn months(year: i64, month: i64, count: i64) -> Date {
    Date {
        start: month_start(year, month),
        end: month_start(year, month + count),
    }
}

/// Months outside 1 to 12 carry into the year. Counting years from March puts the leap day last.
fn month_start(year: i64, month: i64) -> Millis {
    const DAYS_TO_1970: i64 = 719_468;
    let year = year + (month - 3).div_euclid(12);
    let month = (month - 3).rem_euclid(12);
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    (365 * year + leap_days + (153 * month + 2) / 5 - DAYS_TO_1970) * DAY
}
