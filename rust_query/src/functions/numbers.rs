//! Functions of numbers, and conversions to numbers and booleans.

use std::f64::consts::{E, PI};

use crate::error::Result;
use crate::functions::{Context, Function, float, function, int};
use crate::values::Value;
use crate::values::arithmetic::overflow;
use crate::values::types::Types as T;

macro_rules! of_a_float {
    ($name:literal, $method:ident) => {
        function($name, &[T::NUMBER], T::FLOAT, |_, args| {
            Ok(Value::Float(float(&args[0]).$method()))
        })
    };
}

const NUMERIC: T = T::NUMBER.or(T::TEXT);
const LOGICAL: T = T::BOOL.or(T::INT).or(T::TEXT);

pub const ALL: &[Function] = &[
    function("toInteger", &[NUMERIC.or(T::BOOL)], T::INT, to_integer),
    function("toIntegerOrNull", &[T::ANY], T::INT, to_integer),
    function("toFloat", &[NUMERIC], T::FLOAT, to_float),
    function("toFloatOrNull", &[T::ANY], T::FLOAT, to_float),
    function("toBoolean", &[LOGICAL], T::BOOL, to_boolean),
    function("toBooleanOrNull", &[T::ANY], T::BOOL, to_boolean),
    function("abs", &[T::NUMBER], T::NUMBER, |_, args| match args[0] {
        Value::Int(number) => number.checked_abs().map(Value::Int).ok_or_else(overflow),
        _ => Ok(Value::Float(float(&args[0]).abs())),
    }),
    function("sign", &[T::NUMBER], T::INT, |_, args| {
        let number = float(&args[0]);
        Ok(Value::Int(
            i64::from(number > 0.0) - i64::from(number < 0.0),
        ))
    }),
    function("round", &[T::NUMBER, T::INT], T::FLOAT, |_, args| {
        let scale = 10f64.powi(args.get(1).map_or(0, int).clamp(-15, 15) as i32);
        Ok(Value::Float((float(&args[0]) * scale).round() / scale))
    })
    .requiring(1),
    function("isNaN", &[T::NUMBER], T::BOOL, |_, args| {
        Ok(Value::Bool(float(&args[0]).is_nan()))
    }),
    function("atan2", &[T::NUMBER; 2], T::FLOAT, |_, args| {
        Ok(Value::Float(float(&args[0]).atan2(float(&args[1]))))
    }),
    function("pi", &[], T::FLOAT, |_, _| Ok(Value::Float(PI))),
    function("e", &[], T::FLOAT, |_, _| Ok(Value::Float(E))),
    // SplitMix64. It is for sampling, not for secrets.
    function("rand", &[], T::FLOAT, |context, _| {
        let mut bits = context.random.get().wrapping_add(0x9E37_79B9_7F4A_7C15);
        context.random.set(bits);
        bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        Ok(Value::Float((bits >> 11) as f64 / (1u64 << 53) as f64))
    }),
    of_a_float!("ceil", ceil),
    of_a_float!("floor", floor),
    of_a_float!("sqrt", sqrt),
    of_a_float!("exp", exp),
    of_a_float!("log", ln),
    of_a_float!("log10", log10),
    of_a_float!("sin", sin),
    of_a_float!("cos", cos),
    of_a_float!("tan", tan),
    of_a_float!("asin", asin),
    of_a_float!("acos", acos),
    of_a_float!("atan", atan),
    of_a_float!("degrees", to_degrees),
    of_a_float!("radians", to_radians),
];

fn number_in(value: &Value) -> Option<f64> {
    let written = || value.as_str()?.trim().parse().ok();
    (value.as_float()).or_else(|| written().filter(|number: &f64| number.is_finite()))
}

fn to_integer<'g>(_: &Context<'g>, args: &[Value<'g>]) -> Result<Value<'g>> {
    let exact = match &args[0] {
        Value::Bool(truth) => Some(i64::from(*truth)),
        Value::Text(text) => text.trim().parse().ok(),
        other => other.as_int(),
    };
    let fits = |number: &f64| number.abs() < i64::MAX as f64;
    let whole = exact.or_else(|| number_in(&args[0]).filter(fits).map(|n| n as i64));
    Ok(whole.map_or(Value::Null, Value::Int))
}

fn to_float<'g>(_: &Context<'g>, args: &[Value<'g>]) -> Result<Value<'g>> {
    Ok(number_in(&args[0]).map_or(Value::Null, Value::Float))
}

fn to_boolean<'g>(_: &Context<'g>, args: &[Value<'g>]) -> Result<Value<'g>> {
    Ok(Value::from(match &args[0] {
        Value::Bool(truth) => Some(*truth),
        Value::Int(number) => Some(*number != 0),
        Value::Text(text) => text.trim().to_ascii_lowercase().parse().ok(),
        _ => None,
    }))
}
