//! Functions of text. Positions and lengths count characters.

use crate::error::{Error, Result};
use crate::functions::{Context, Function, function, int, text};
use crate::values::types::Types as T;
use crate::values::{Text, Value};

/// About the bytes that a short text takes in a list.
const PIECE_BYTES: usize = 96;
const PRINTABLE: T = (T::TEXT.or(T::NUMBER).or(T::BOOL)).or(T::MOMENT.or(T::DURATION));

pub const ALL: &[Function] = &[
    function("toLower", &[T::TEXT], T::TEXT, lower),
    function("lower", &[T::TEXT], T::TEXT, lower),
    function("toUpper", &[T::TEXT], T::TEXT, upper),
    function("upper", &[T::TEXT], T::TEXT, upper),
    function("trim", &[T::TEXT], T::TEXT, |_, args| {
        Ok(part(&args[0], str::trim))
    }),
    function("ltrim", &[T::TEXT], T::TEXT, |_, args| {
        Ok(part(&args[0], str::trim_start))
    }),
    function("rtrim", &[T::TEXT], T::TEXT, |_, args| {
        Ok(part(&args[0], str::trim_end))
    }),
    function("left", &[T::TEXT, T::INT], T::TEXT, |_, args| {
        let length = count(&args[1])?;
        Ok(part(&args[0], |text| cut(text, length).0))
    }),
    function("right", &[T::TEXT, T::INT], T::TEXT, |_, args| {
        let start = (text(&args[0]).chars().count()).saturating_sub(count(&args[1])?);
        Ok(part(&args[0], |text| cut(text, start).1))
    }),
    function(
        "substring",
        &[T::TEXT, T::INT, T::INT],
        T::TEXT,
        |_, args| {
            let (start, length) = (count(&args[1])?, args.get(2).map_or(Ok(usize::MAX), count)?);
            Ok(part(&args[0], |text| cut(cut(text, start).1, length).0))
        },
    )
    .requiring(2),
    function("replace", &[T::TEXT; 3], T::TEXT, |context, args| {
        let [whole, old, new] = [0, 1, 2].map(|at| text(&args[at]));
        let added = whole.matches(old).count().saturating_mul(new.len());
        context.budget.reserve(added.saturating_add(whole.len()))?;
        Ok(Value::text(whole.replace(old, new)))
    }),
    function("split", &[T::TEXT; 2], T::LIST, |context, args| {
        let (whole, mark) = (text(&args[0]), text(&args[1]));
        let pieces = || (whole.split(mark)).filter(|piece| !(mark.is_empty() && piece.is_empty()));
        context.budget.reserve(pieces().count() * PIECE_BYTES)?;
        Ok(pieces().map(|p| Value::text(p.to_owned())).collect())
    }),
    function("join", &[T::ANY, T::TEXT], T::TEXT, |context, args| {
        let (items, mark) = (args[0].members(), text(&args[1]));
        let marks = items.len().saturating_mul(mark.len() + PIECE_BYTES);
        (context.budget).reserve(marks.saturating_add(args[0].weight()))?;
        if let Some(other) = items.iter().find(|item| !PRINTABLE.admits(T::of(item))) {
            return Err(PRINTABLE.refusal("join()", other));
        }
        let pieces = items.iter().filter(|item| !item.is_null());
        let pieces: Vec<String> = pieces.map(Value::to_string).collect();
        Ok(Value::text(pieces.join(mark)))
    }),
    function("toString", &[PRINTABLE], T::TEXT, to_string),
    function("toStringOrNull", &[T::ANY], T::TEXT, to_string),
];

fn lower<'g>(_: &Context<'g>, args: &[Value<'g>]) -> Result<Value<'g>> {
    Ok(Value::text(text(&args[0]).to_lowercase()))
}

fn upper<'g>(_: &Context<'g>, args: &[Value<'g>]) -> Result<Value<'g>> {
    Ok(Value::text(text(&args[0]).to_uppercase()))
}

fn to_string<'g>(_: &Context<'g>, args: &[Value<'g>]) -> Result<Value<'g>> {
    Ok(match &args[0] {
        Value::Text(_) => args[0].clone(),
        other if PRINTABLE.admits(T::of(other)) => Value::text(other.to_string()),
        _ => Value::Null,
    })
}

/// A part of a text, which stays borrowed if the text is.
fn part<'g>(value: &Value<'g>, choose: impl Fn(&str) -> &str) -> Value<'g> {
    match value {
        Value::Text(Text::Borrowed(whole)) => Value::text(choose(whole)),
        _ => Value::text(choose(text(value)).to_owned()),
    }
}

fn cut(text: &str, characters: usize) -> (&str, &str) {
    let found = text.char_indices().nth(characters);
    text.split_at(found.map_or(text.len(), |(at, _)| at))
}

fn count(value: &Value) -> Result<usize> {
    let refused = |_| Error::argument(format!("a position or length cannot be {value}"));
    usize::try_from(int(value)).map_err(refused)
}
