//! The time qualifier that may start an observation: `@2026-06-10`, `@due:2026-06`, `@[2024,2026)`.

use crate::dates::{self, Date, DateError};
use crate::lines::excerpt;
use crate::{Options, Period};

const KINDS: [&str; 5] = ["valid", "effective", "occurred", "due", "mentioned"];

/// A qualifier that is not read stays in the content. The error is a warning, if it looked like a date.
type Reading<T> = Result<T, Option<String>>;

/// Reads the qualifier that `text` starts with, and gives the text after it.
pub(super) fn read<'t>(text: &'t str, options: &Options) -> Reading<(Period, &'t str)> {
    let bare = text.strip_prefix('@').ok_or(None)?;
    let named = KINDS.into_iter().find_map(|kind| {
        let rest = bare.strip_prefix(kind)?;
        let rest = rest
            .strip_prefix(':')
            .or(rest.starts_with(['[', '(']).then_some(rest))?;
        Some((kind, rest))
    });
    let (kind, rest) = named.unwrap_or((KINDS[0], bare));
    let len = match rest.as_bytes().first() {
        Some(b'[' | b'(') => rest.find([']', ')']).map(|at| at + 1),
        Some(b'"') => rest[1..].find('"').map(|at| at + 2),
        _ => rest.find(char::is_whitespace),
    };
    let (when, after) = rest.split_at(len.ok_or(None)?);
    if !after.starts_with(char::is_whitespace) {
        return Err(None);
    }
    // Alone, a number is more often a quantity or a handle than a time.
    let is_number = when.bytes().all(|b| b.is_ascii_digit());
    if named.is_none() && is_number && !matches!(when.parse(), Ok(1900..=2099)) {
        return Err(None);
    }
    let period = if when.starts_with(['[', '(']) {
        interval(kind, when, options)?
    } else {
        let date = date(when, options)?;
        Period {
            kind,
            from: Some(date.start),
            until: date.is_month_or_year().then_some(date.end),
        }
    };
    Ok((period, after.trim_start()))
}

fn date(text: &str, options: &Options) -> Reading<Date> {
    let text = text.trim_matches('"');
    dates::read(text, options)
        .map_err(|error| (error != DateError::Unrecognised).then(|| error.explain(text)))
}

/// A square bracket takes in the whole of its day, month or year; a round one leaves it out.
fn interval(kind: &'static str, text: &str, options: &Options) -> Reading<Period> {
    let inside = &text[1..text.len() - 1];
    let first_len = inside
        .strip_prefix('"')
        .and_then(|rest| rest.find('"'))
        .unwrap_or(0);
    let comma = first_len
        + inside.as_bytes()[first_len..]
            .iter()
            .position(|&b| b == b',')
            .ok_or(None)?;
    let bound = |text: &str| match text.trim() {
        "" => Ok(None),
        text => date(text, options).map(Some),
    };
    let from = bound(&inside[..comma])?;
    let until = bound(&inside[comma + 1..])?;
    let from = from.map(|date| {
        if text.starts_with('[') {
            date.start
        } else {
            date.end
        }
    });
    let until = until.map(|date| {
        if text.ends_with(']') {
            date.end
        } else {
            date.start
        }
    });
    match (from, until) {
        (Some(from), Some(until)) if until <= from => Err(Some(format!(
            "the period `{}` does not end after it starts",
            excerpt(text)
        ))),
        _ => Ok(Period { kind, from, until }),
    }
}
