//! Functions that make dates, times and durations.

use jiff::tz::TimeZone;
use jiff::{Timestamp, Unit, ZonedDateTime};

use crate::error::Result;
use crate::functions::{Context, Function, function, int, text};
use crate::temporal::{self, Duration, Moment, components};
use crate::values::Value;
use crate::values::types::Types as T;

const WRITTEN: T = T::TEXT.or(T::MAP);

macro_rules! maker {
    ($name:literal, $types:expr) => {
        function($name, &[WRITTEN.or(T::MOMENT)], $types, |context, args| {
            moment(context, args.first(), $types)?.value($types)
        })
        .requiring(0)
    };
}

macro_rules! truncater {
    ($name:literal, $types:expr) => {
        function(
            $name,
            &[T::TEXT, T::MOMENT, T::MAP],
            $types,
            |context, args| {
                let (at, map) = (moment(context, args.get(1), $types)?, args.get(2));
                components::truncated(text(&args[0]), at, map.unwrap_or(&Value::Null))?
                    .value($types)
            },
        )
        .requiring(1)
    };
}

macro_rules! difference {
    ($name:literal, $unit:expr) => {
        function($name, &[T::MOMENT; 2], T::DURATION, |_, args| {
            let [from, to] = [0, 1].map(|at| Moment::of(&args[at]).unwrap_or_default());
            temporal::between(&from, &to, $unit).map(Value::duration)
        })
    };
}

pub const ALL: &[Function] = &[
    maker!("date", T::DATE),
    maker!("localtime", T::LOCAL_TIME),
    maker!("time", T::TIME),
    maker!("localdatetime", T::LOCAL_DATETIME),
    maker!("datetime", T::DATETIME),
    truncater!("date.truncate", T::DATE),
    truncater!("localtime.truncate", T::LOCAL_TIME),
    truncater!("time.truncate", T::TIME),
    truncater!("localdatetime.truncate", T::LOCAL_DATETIME),
    truncater!("datetime.truncate", T::DATETIME),
    difference!("duration.between", None),
    difference!("duration.inMonths", Some(Unit::Month)),
    difference!("duration.inDays", Some(Unit::Day)),
    difference!("duration.inSeconds", Some(Unit::Second)),
    function("duration", &[WRITTEN], T::DURATION, |_, args| {
        let amounts = args[0].entries().iter().map(|e| (&*e.0, &e.1));
        Ok(Value::duration(match args[0].as_str() {
            Some(text) => temporal::text::duration(text)?,
            None => Duration::from_units(amounts)?,
        }))
    }),
    function(
        "datetime.fromEpoch",
        &[T::INT; 2],
        T::DATETIME,
        |_, args| {
            let nanos = int(&args[1]).try_into().unwrap_or(i32::MAX);
            let instant = Timestamp::new(int(&args[0]), nanos)?;
            Ok(Value::datetime(in_utc(instant)))
        },
    ),
    function(
        "datetime.fromEpochMillis",
        &[T::INT],
        T::DATETIME,
        |_, args| {
            let instant = Timestamp::from_millisecond(int(&args[0]))?;
            Ok(Value::datetime(in_utc(instant)))
        },
    ),
    function("timestamp", &[], T::INT, |context, _| {
        Ok(Value::Int(context.now.as_millisecond()))
    }),
];

fn in_utc(instant: Timestamp) -> ZonedDateTime {
    ZonedDateTime::new(instant, TimeZone::UTC)
}

/// The moment that an argument stands for. With none, it is the present.
fn moment(context: &Context, argument: Option<&Value>, wanted: T) -> Result<Moment> {
    match argument {
        None => Ok(Moment::from(&in_utc(context.now))),
        Some(Value::Text(text)) => temporal::text::moment(text, wanted),
        Some(map @ Value::Map(_)) => components::from_map(map, wanted, context.now),
        Some(other) => Ok(Moment::of(other).unwrap_or_default()),
    }
}
