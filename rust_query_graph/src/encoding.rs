//! A value as bytes: a tag, and then what the tag calls for. Texts are read in place.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use notelith_graph::Id;
use notelith_parser::Millis;
use notelith_query::Value;

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const SMALL_INT: u8 = 3;
const INT: u8 = 4;
const FLOAT: u8 = 5;
const LONG_TEXT: u8 = 6;
const DATE: u8 = 7;
const INSTANT: u8 = 8;
const NOTE: u8 = 9;
const LIST: u8 = 10;
const MAP: u8 = 11;
/// Closes a list or a map.
const END: u8 = 12;
/// This tag and those after it are the texts of `WORDS`.
const WORD: u8 = 16;
/// This tag and those after it are texts of 0, 1, 2… bytes.
const SHORT_TEXT: u8 = 64;

/// The keys that every observation, task and statement repeats.
const WORDS: [&str; 12] = [
    "category", "content", "value", "tags", "context", "line", "inferred", "status", "marker",
    "text", "fields", "due",
];

/// Appends values to a buffer, and lists the notes that they name.
#[derive(Clone, Default)]
pub struct Writer(pub Vec<u8>, pub Vec<Id>);

impl Writer {
    fn tagged(&mut self, tag: u8, bytes: &[u8]) {
        self.0.push(tag);
        self.0.extend_from_slice(bytes);
    }

    pub fn null(&mut self) {
        self.0.push(NULL);
    }

    pub fn bool(&mut self, truth: bool) {
        self.0.push(if truth { TRUE } else { FALSE });
    }

    pub fn int(&mut self, number: i64) {
        match i16::try_from(number) {
            Ok(small) => self.tagged(SMALL_INT, &small.to_le_bytes()),
            Err(_) => self.tagged(INT, &number.to_le_bytes()),
        }
    }

    pub fn float(&mut self, number: f64) {
        self.tagged(FLOAT, &number.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        match u8::try_from(text.len() + usize::from(SHORT_TEXT)) {
            Ok(tag) => self.0.push(tag),
            Err(_) => self.tagged(LONG_TEXT, &(text.len() as u32).to_le_bytes()),
        }
        self.0.extend_from_slice(text.as_bytes());
    }

    /// A map's key.
    pub fn key(&mut self, key: &str) -> &mut Self {
        match WORDS.iter().position(|word| *word == key) {
            Some(at) => self.0.push(WORD + at as u8),
            None => self.text(key),
        }
        self
    }

    /// The day in UTC that a time is in.
    pub fn date(&mut self, time: Millis) {
        let date = in_utc(time).date();
        let [low, high] = date.year().to_le_bytes();
        self.tagged(DATE, &[low, high, date.month() as u8, date.day() as u8]);
    }

    pub fn instant(&mut self, time: Millis) {
        self.tagged(INSTANT, &time.to_le_bytes());
    }

    pub fn note(&mut self, id: Id) {
        self.1.push(id);
        self.tagged(NOTE, &id.to_le_bytes());
    }

    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.0.push(LIST);
        items.into_iter().for_each(|item| write(self, item));
        self.0.push(END);
    }

    pub fn texts(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        self.list(texts, |out, text| out.text(text.as_ref()));
    }

    /// A map, whose keys and values `write` appends. Of two equal keys the later counts.
    pub fn map(&mut self, write: impl FnOnce(&mut Self)) {
        self.0.push(MAP);
        write(self);
        self.0.push(END);
    }
}

fn in_utc(time: Millis) -> ZonedDateTime {
    let nearest = if time < 0 {
        Timestamp::MIN
    } else {
        Timestamp::MAX
    };
    ZonedDateTime::new(
        Timestamp::from_millisecond(time).unwrap_or(nearest),
        TimeZone::UTC,
    )
}

#[inline]
fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

#[inline]
fn text<'a>(bytes: &mut &'a [u8], length: usize) -> Option<&'a str> {
    match bytes.split_off(..length)? {
        // SAFETY: ASCII is UTF-8. For short texts this test is much quicker than the full one.
        text if text.is_ascii() => Some(unsafe { str::from_utf8_unchecked(text) }),
        text => str::from_utf8(text).ok(),
    }
}

/// Takes a value off the front. `None` at the end of a list or map.
#[inline]
fn next<'a>(bytes: &mut &'a [u8]) -> Option<Value<'a>> {
    Some(match *bytes.split_off_first()? {
        tag @ SHORT_TEXT.. => Value::text(text(bytes, usize::from(tag - SHORT_TEXT))?),
        SMALL_INT => Value::Int(i16::from_le_bytes(take(bytes)?).into()),
        NULL => Value::Null,
        tag => return rarer(tag, bytes),
    })
}

fn rarer<'a>(tag: u8, bytes: &mut &'a [u8]) -> Option<Value<'a>> {
    Some(match tag {
        FALSE | TRUE => Value::Bool(tag == TRUE),
        INT => Value::Int(i64::from_le_bytes(take(bytes)?)),
        FLOAT => Value::Float(f64::from_le_bytes(take(bytes)?)),
        LONG_TEXT => {
            let length = u32::from_le_bytes(take(bytes)?);
            Value::text(text(bytes, length as usize)?)
        }
        DATE => {
            let [low, high, month, day] = take(bytes)?;
            Value::Date(Date::new(i16::from_le_bytes([low, high]), month as i8, day as i8).ok()?)
        }
        INSTANT => Value::datetime(in_utc(i64::from_le_bytes(take(bytes)?))),
        NOTE => Value::Node(Id::from_le_bytes(take(bytes)?)),
        LIST => std::iter::from_fn(|| next(bytes)).collect(),
        MAP => Value::map(std::iter::from_fn(|| match next(bytes)? {
            Value::Text(key) => Some((key, next(bytes)?)),
            _ => None,
        })),
        _ => Value::text(*WORDS.get(usize::from(tag.checked_sub(WORD)?))?),
    })
}

/// The value that the bytes begin with. No bytes are null.
#[inline]
pub fn decode(mut bytes: &[u8]) -> Value<'_> {
    next(&mut bytes).unwrap_or_default()
}

/// Whether the bytes begin with a list.
pub fn is_list(bytes: &[u8]) -> bool {
    bytes.first() == Some(&LIST)
}

/// The members of the list that the bytes begin with, or its lone value, each with its offset.
pub fn members(bytes: &[u8]) -> impl Iterator<Item = (Value<'_>, usize)> {
    let is_list = is_list(bytes);
    let mut rest = &bytes[usize::from(is_list)..];
    let items = std::iter::from_fn(move || {
        let offset = bytes.len() - rest.len();
        Some((next(&mut rest)?, offset))
    });
    items.take(if is_list { usize::MAX } else { 1 })
}
