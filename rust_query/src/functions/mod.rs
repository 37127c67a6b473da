//! The functions that a statement can call, each with the types that it takes and gives.

mod elements;
mod lists;
mod numbers;
mod texts;
mod times;

use std::cell::{Cell, RefCell};

use jiff::Timestamp;
use regex::{Regex, RegexBuilder};

use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::limits::Budget;
use crate::values::Value;
use crate::values::types::Types;
pub(crate) use elements::{properties, property};
pub(crate) use lists::{Steps, item, slice};

/// The most bytes that a compiled regular expression may take, and how many are kept.
const REGEX_BYTES: usize = 1 << 20;
const REGEXES_KEPT: usize = 8;

/// What a function or a procedure can reach while a statement runs.
pub struct Context<'g> {
    pub graph: &'g dyn Graph,
    pub budget: Budget<'g>,
    /// What `date()` and its kin take as the present.
    pub now: Timestamp,
    random: Cell<u64>,
    regexes: RefCell<Vec<(String, Regex)>>,
}

impl<'g> Context<'g> {
    pub(crate) fn new(graph: &'g dyn Graph, budget: Budget<'g>, now: Timestamp) -> Self {
        Self {
            graph,
            budget,
            now,
            random: Cell::new(Timestamp::now().as_nanosecond() as u64),
            regexes: RefCell::default(),
        }
    }

    /// Whether the whole text matches. The time is linear in its length.
    pub(crate) fn matches(&self, text: &str, pattern: &str) -> Result<bool> {
        let mut kept = self.regexes.borrow_mut();
        if let Some((_, regex)) = kept.iter().find(|(own, _)| own == pattern) {
            return Ok(regex.is_match(text));
        }
        self.budget.spend(10_000)?;
        let compile = |pattern: &str| {
            let built = RegexBuilder::new(pattern).size_limit(REGEX_BYTES).build();
            built.map_err(|error| Error::argument(format!("bad regular expression: {error}")))
        };
        // Alone first, or `a)|(b` would escape the anchors.
        compile(pattern)?;
        let regex = compile(&format!(r"\A(?:{pattern})\z"))?;
        kept.truncate(REGEXES_KEPT - 1);
        kept.insert(0, (pattern.into(), regex));
        Ok(kept[0].1.is_match(text))
    }
}

type Body = for<'g> fn(&Context<'g>, &[Value<'g>]) -> Result<Value<'g>>;

/// A function of one row. Its body is called only with arguments of the types that it takes.
pub(crate) struct Function {
    pub name: &'static str,
    pub takes: &'static [Types],
    /// How many arguments must be given.
    pub required: usize,
    pub gives: Types,
    /// Whether a null argument makes the result null without a call.
    strict: bool,
    body: Body,
}

const fn function(
    name: &'static str,
    takes: &'static [Types],
    gives: Types,
    body: Body,
) -> Function {
    Function {
        name,
        takes,
        required: takes.len(),
        gives,
        strict: true,
        body,
    }
}

impl Function {
    const fn requiring(self, required: usize) -> Self {
        Self { required, ..self }
    }

    const fn taking_null(self) -> Self {
        Self {
            strict: false,
            ..self
        }
    }

    /// Every function.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        [
            elements::ALL,
            texts::ALL,
            lists::ALL,
            numbers::ALL,
            times::ALL,
        ]
        .into_iter()
        .flatten()
    }

    /// The function with this name, in any case. The three clocks of the language, such as
    /// `date.statement`, are all the statement's.
    pub fn named(name: &str) -> Option<&'static Self> {
        let name = match name.split_once('.') {
            Some((own, "statement" | "transaction" | "realtime")) => own,
            _ => name,
        };
        Self::all().find(|function| function.name.eq_ignore_ascii_case(name))
    }

    /// The result for these arguments.
    pub fn call<'g>(&self, context: &Context<'g>, arguments: &[Value<'g>]) -> Result<Value<'g>> {
        for (argument, types) in arguments.iter().zip(self.takes) {
            if self.strict && argument.is_null() {
                return Ok(Value::Null);
            }
            if !types.admits(Types::of(argument)) {
                return Err(types.refusal(&format!("{}()", self.name), argument));
            }
            context.budget.spend_on(argument)?;
        }
        context.budget.admit((self.body)(context, arguments)?)
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

// Arguments whose types have been checked.
fn text<'v>(value: &'v Value) -> &'v str {
    value.as_str().unwrap_or_default()
}

fn int(value: &Value) -> i64 {
    value.as_int().unwrap_or_default()
}

fn float(value: &Value) -> f64 {
    value.as_float().unwrap_or_default()
}
