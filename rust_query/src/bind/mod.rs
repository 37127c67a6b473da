//! Checks a parsed statement and lowers it to a plan.
//!
//! Names become slots, keys and sets of nodes. Parameters become constants, and what is constant
//! is computed, so the planner can ask the indexes how many nodes a condition leaves.

mod calls;
mod clauses;
mod expressions;
mod names;
mod operators;
mod patterns;
mod projections;
mod subqueries;
pub mod syntax;

use open_cypher::Span;
use open_cypher::ast::{Name, Query};

use crate::error::{Error, ErrorKind, Notice, Place, Result, suggestion};
use crate::functions::Context;
use crate::plan::expr::{Expr, Slot};
use crate::plan::rewrite::{Demand, trim};
use crate::plan::step::{Aggregate, Step};
use crate::statement::Options;
use crate::values::types::Types;

/// The most notices for one statement.
const NOTICES: usize = 20;

/// What is known of a value before the statement runs.
#[derive(Clone, Copy)]
struct Type {
    own: Types,
    /// The types of its items, if it is a list.
    items: Types,
}

impl From<Types> for Type {
    fn from(own: Types) -> Self {
        let items = Types::ANY;
        Self { own, items }
    }
}

/// A name that is in scope, or a column of a result.
#[derive(Clone)]
struct Variable {
    name: String,
    slot: Slot,
    types: Type,
}

/// A checked expression, and its type.
type Typed<'g> = (Expr<'g>, Type);

/// A statement that is ready to run.
pub struct Bound<'g> {
    pub steps: Vec<Step<'g>>,
    pub columns: Vec<(String, Slot)>,
    pub slots: usize,
    pub notices: Vec<Notice>,
}

struct Binder<'b, 'g> {
    context: &'b Context<'g>,
    options: &'b Options<'g>,
    text: &'b str,
    /// Of two variables with one name, the later is meant.
    scope: Vec<Variable>,
    /// How many of the first variables come from around a subquery, and so outlast a WITH.
    inherited: usize,
    slots: usize,
    /// Where aggregates are allowed: those met so far.
    aggregates: Option<Vec<Aggregate<'g>>>,
    /// How deep in expressions it is, and how many MATCH clauses it has met.
    depth: usize,
    matches: usize,
    notices: Vec<Notice>,
}

/// Checks and plans a statement.
pub fn bind<'g>(
    query: &Query,
    text: &str,
    context: &Context<'g>,
    options: &Options<'g>,
) -> Result<Bound<'g>> {
    let mut binder = Binder {
        context,
        options,
        text,
        scope: Vec::new(),
        inherited: 0,
        slots: 0,
        aggregates: None,
        depth: 0,
        matches: 0,
        notices: Vec::new(),
    };
    let (steps, columns) = binder.query(query, clauses::Role::Statement)?;
    let slots: Vec<Slot> = columns.iter().map(|column| column.slot).collect();
    Ok(Bound {
        steps: trim(steps, &slots, Demand::Rows),
        columns: columns.into_iter().map(|c| (c.name, c.slot)).collect(),
        slots: binder.slots,
        notices: binder.notices,
    })
}

fn fail<T>(kind: ErrorKind, span: Span, message: impl Into<String>) -> Result<T> {
    Err(Error::new(kind, message).at(span.start))
}

fn unsupported<T>(span: Span, what: &str) -> Result<T> {
    fail(
        ErrorKind::Unsupported,
        span,
        format!("{what} is not supported"),
    )
}

/// Fails unless an expression could be of the types that `user` takes.
fn expect((expr, found): &Typed, takes: Types, user: &str) -> Result<()> {
    if takes.admits(found.own) {
        return Ok(());
    }
    let message = format!("{user} takes {takes}, not {}", found.own);
    Err(Error::new(ErrorKind::Type, message).at(expr.span.start))
}

impl<'b> Binder<'b, '_> {
    fn source(&self, span: Span) -> &'b str {
        self.text.get(span.range()).unwrap_or_default()
    }

    fn new_slot(&mut self) -> Slot {
        self.slots += 1;
        self.slots - 1
    }

    fn find(&self, name: &str) -> Option<&Variable> {
        self.scope.iter().rfind(|variable| variable.name == name)
    }

    /// A variable's name. The parser may have been shown another: see `syntax::is_variable`.
    fn spelling(&self, name: &Name) -> String {
        match name.kind.escaped {
            true => name.kind.text.clone(),
            false => self.source(name.span).into(),
        }
    }

    fn variable(&self, name: &Name) -> Result<&Variable> {
        let text = &self.spelling(name);
        self.find(text).ok_or_else(|| {
            let hint = suggestion(text, self.scope.iter().map(|variable| &*variable.name));
            let message = format!("the variable `{text}` is not defined here{hint}");
            Error::new(ErrorKind::Undefined, message).at(name.span.start)
        })
    }

    /// Brings a variable into scope, hiding any other of its name.
    fn shadow(&mut self, name: &str, types: impl Into<Type>) -> Slot {
        let (name, slot, types) = (name.into(), self.new_slot(), types.into());
        self.scope.push(Variable { name, slot, types });
        slot
    }

    /// Brings a variable into scope, whose name must be free.
    fn declare(&mut self, name: &Name, types: impl Into<Type>) -> Result<Slot> {
        let text = &self.spelling(name);
        match self.find(text) {
            Some(_) => fail(
                ErrorKind::Conflict,
                name.span,
                format!("`{text}` is already defined"),
            ),
            None => Ok(self.shadow(text, types)),
        }
    }

    /// Runs `bind` where aggregates are not allowed, and ends the variables that it declares.
    fn nested<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (scope, inherited, aggregates) =
            (self.scope.clone(), self.inherited, self.aggregates.take());
        let bound = bind(self);
        (self.scope, self.inherited, self.aggregates) = (scope, inherited, aggregates);
        bound
    }

    fn notice(&mut self, offset: usize, message: impl FnOnce(&Self) -> String) {
        if self.notices.len() == NOTICES {
            return;
        }
        let (message, place) = (message(self), Place::of(self.text, offset));
        if !self.notices.iter().any(|own| own.message == message) {
            self.notices.push(Notice { message, place });
        }
    }
}
