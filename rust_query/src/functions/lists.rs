//! Functions of lists. Where only a list makes sense, a lone value is a list of one.

use crate::error::{Error, Result};
use crate::functions::{Context, Function, function, property, text};
use crate::values::types::Types as T;
use crate::values::{VALUE_BYTES, Value};

const SIZED: T = T::LIST.or(T::TEXT);

pub const ALL: &[Function] = &[
    function("size", &[SIZED], T::INT, |_, args| {
        Ok(Value::Int(match args[0].as_str() {
            Some(text) => text.chars().count(),
            None => args[0].members().len(),
        } as i64))
    }),
    function("isEmpty", &[SIZED.or(T::MAP)], T::BOOL, |_, args| {
        Ok(Value::Bool(match &args[0] {
            Value::Text(text) => text.is_empty(),
            Value::Map(entries) => entries.is_empty(),
            list => list.members().is_empty(),
        }))
    }),
    function("head", &[T::ANY], T::ANY, |_, args| {
        Ok(args[0].members().first().cloned().unwrap_or_default())
    }),
    function("last", &[T::ANY], T::ANY, |_, args| {
        Ok(args[0].members().last().cloned().unwrap_or_default())
    }),
    function("tail", &[T::ANY], T::LIST, |_, args| {
        Ok(args[0].members().iter().skip(1).cloned().collect())
    }),
    function("toList", &[T::ANY], T::LIST, |_, args| {
        Ok(Value::list(args[0].members().to_vec()))
    })
    .taking_null(),
    function("reverse", &[SIZED], SIZED, |_, args| {
        Ok(match args[0].as_str() {
            Some(text) => Value::text(text.chars().rev().collect::<String>()),
            None => args[0].members().iter().rev().cloned().collect(),
        })
    }),
    function("range", &[T::ANY; 3], T::LIST, |context, args| {
        let steps = Steps::new(args)?;
        let count = usize::try_from(steps.count).unwrap_or(usize::MAX);
        context.budget.reserve(count.saturating_mul(VALUE_BYTES))?;
        let mut items = Vec::with_capacity(count);
        items.extend(steps.values());
        Ok(Value::list(items))
    })
    .requiring(2),
];

/// The integers of `range()`, which UNWIND takes one at a time.
pub struct Steps {
    start: i128,
    step: i128,
    count: i128,
}

impl Steps {
    /// From the function's arguments.
    pub fn new(args: &[Value]) -> Result<Self> {
        let number = |at: usize| match args.get(at) {
            None => Ok(1),
            Some(Value::Int(number)) => Ok(i128::from(*number)),
            Some(other) => Err(T::INT.refusal("range()", other)),
        };
        let (start, end, step) = (number(0)?, number(1)?, number(2)?);
        if step == 0 {
            return Err(Error::argument("the step of range() cannot be 0"));
        }
        let count = ((end - start) * step.signum()).div_euclid(step.abs()) + 1;
        let count = count.max(0);
        Ok(Self { start, step, count })
    }

    /// The integers, in order.
    pub fn values<'g>(self) -> impl Iterator<Item = Value<'g>> {
        (0..self.count).map(move |nth| Value::Int((self.start + nth * self.step) as i64))
    }
}

/// An index counted from the start. A negative one counts from the end.
fn position(index: &Value, length: usize) -> Result<i64> {
    match *index {
        Value::Int(at) if at < 0 => Ok(at + length as i64),
        Value::Int(at) => Ok(at),
        _ => Err(T::INT.refusal("a list's index", index)),
    }
}

/// `container[index]`.
pub fn item<'g>(context: &Context<'g>, container: &Value<'g>, index: &Value) -> Result<Value<'g>> {
    match container {
        _ if container.is_null() || index.is_null() => Ok(Value::Null),
        Value::List(items) => {
            let at = usize::try_from(position(index, items.len())?).ok();
            Ok(at.and_then(|at| items.get(at)).cloned().unwrap_or_default())
        }
        Value::Map(_) | Value::Node(_) | Value::Rel(_) => match index {
            Value::Text(_) => property(context.graph, container, text(index)),
            _ => Err(T::TEXT.refusal("a key", index)),
        },
        _ => Err(T::LIST.or(T::KEYED).refusal("`[…]`", container)),
    }
}

/// `list[from..to]`.
pub fn slice<'g>(list: &Value<'g>, from: &Value, to: &Value) -> Result<Value<'g>> {
    if list.is_null() || from.is_null() || to.is_null() {
        return Ok(Value::Null);
    }
    let Value::List(items) = list else {
        return Err(T::LIST.refusal("`[..]`", list));
    };
    let end = |index| position(index, items.len()).map(|at| at.clamp(0, items.len() as i64));
    let part = items.get(end(from)? as usize..end(to)? as usize);
    Ok(Value::list(part.unwrap_or_default().to_vec()))
}
