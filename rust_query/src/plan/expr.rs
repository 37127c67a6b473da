//! A checked expression, with its names resolved to slots, keys and sets of nodes.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::functions::Function;
use crate::graph::{Key, Verb};
use crate::node_set::NodeSet;
use crate::plan::step::Step;
use crate::values::Value;
use crate::values::arithmetic::Operator;
use crate::values::compare::Comparison;

/// A variable's place in the row. Each variable of a statement has its own.
pub type Slot = usize;

/// Something large that is shared, and equal only to itself.
pub struct Shared<T>(pub Rc<T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// What a loop over a list gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Loop {
    All,
    Any,
    None,
    Single,
    Collect,
}

/// What a subquery in an expression gives.
#[derive(Clone, Copy, PartialEq)]
pub enum Yield {
    Exists,
    Count,
    Collect(Slot),
}

/// The steps of a subquery, and the slots from outside that they read.
pub struct Subquery<'g> {
    pub steps: Vec<Step<'g>>,
    pub reads: Vec<Slot>,
}

/// An operation. Where the order of its arguments is not plain, it is given.
#[derive(Clone, PartialEq)]
pub enum Kind<'g> {
    Constant(Value<'g>),
    Slot(Slot),
    /// The name, and its number among the properties of nodes.
    Property(Rc<str>, Option<Key>),
    Item,
    Slice,
    List,
    Map(Vec<String>),
    /// The properties of the first argument, overlaid with the map that is the second.
    Overlay,
    /// A node, and then each relationship or list of them.
    Path,
    Not,
    And,
    Or,
    Xor,
    IsNull,
    /// A label expression: the nodes, and the verbs of the relationships, that satisfy it.
    Is(Shared<NodeSet>, Vec<Verb>),
    Compare(Comparison),
    In,
    /// IN, with a long constant list that has no null or NaN at any depth.
    InSet(Shared<FxHashSet<Value<'g>>>),
    Matches,
    Negate,
    Arithmetic(Operator),
    /// Pairs of condition and result, and then the default.
    Case,
    Coalesce,
    Call(&'static Function),
    /// The list, the condition, and for `Collect` the result.
    Loop(Loop, Slot),
    /// The accumulator's and the item's slots. The first value, the list, and the next value.
    Reduce(Slot, Slot),
    /// The slot's value, and an expression that reads the slot.
    Let(Slot),
    Subquery(Yield, Shared<Subquery<'g>>),
}

/// An operation with its arguments. Two are equal if they compute the same, wherever they stand.
#[derive(Clone)]
pub struct Expr<'g> {
    pub kind: Kind<'g>,
    pub args: Vec<Expr<'g>>,
    /// Its bytes in the statement.
    pub span: Range<usize>,
}

impl PartialEq for Expr<'_> {
    fn eq(&self, other: &Self) -> bool {
        let same_types = match (&self.kind, &other.kind) {
            (Kind::Constant(a), Kind::Constant(b)) => a == b && a.literal() == b.literal(),
            _ => true,
        };
        same_types && self.kind == other.kind && self.args == other.args
    }
}

impl<'g> Expr<'g> {
    /// An expression.
    pub fn new(kind: Kind<'g>, args: Vec<Self>, span: Range<usize>) -> Self {
        Self { kind, args, span }
    }

    /// The value of a slot.
    pub fn slot(slot: Slot, span: Range<usize>) -> Self {
        Self::new(Kind::Slot(slot), Vec::new(), span)
    }

    /// A constant.
    pub fn constant(value: Value<'g>, span: Range<usize>) -> Self {
        Self::new(Kind::Constant(value), Vec::new(), span)
    }

    /// The slot, if it only reads one.
    pub fn as_slot(&self) -> Option<Slot> {
        match self.kind {
            Kind::Slot(slot) => Some(slot),
            _ => None,
        }
    }

    /// The value, if it is a constant.
    pub fn as_constant(&self) -> Option<&Value<'g>> {
        match &self.kind {
            Kind::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The slot and key, if it is a property that nodes have, of a variable.
    pub fn as_property(&self) -> Option<(Slot, Key)> {
        match self.kind {
            Kind::Property(_, key) => self.args[0].as_slot().zip(key),
            _ => None,
        }
    }

    /// Calls `visit` with it and with every expression in it, but not those of subqueries.
    pub fn walk<'e>(&'e self, visit: &mut impl FnMut(&'e Self)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }

    /// The slots that it reads and does not set itself.
    pub fn reads(&self) -> Vec<Slot> {
        let (mut reads, mut own) = (Vec::new(), Vec::new());
        self.walk(&mut |expr| match &expr.kind {
            Kind::Slot(slot) => reads.push(*slot),
            Kind::Subquery(_, subquery) => reads.extend(&subquery.0.reads),
            Kind::Loop(_, slot) | Kind::Let(slot) => own.push(*slot),
            Kind::Reduce(total, item) => own.extend([*total, *item]),
            _ => {}
        });
        reads.retain(|slot| !own.contains(slot));
        reads
    }

    /// Whether two evaluations on one row may differ.
    pub fn is_random(&self) -> bool {
        matches!(self.kind, Kind::Call(function) if function.name == "rand")
            || self.args.iter().any(Self::is_random)
    }

    /// Adds the operands of its outermost ANDs to `conjuncts`.
    pub fn split_into(self, conjuncts: &mut Vec<Self>) {
        match self.kind {
            Kind::And => self.args.into_iter().for_each(|a| a.split_into(conjuncts)),
            _ => conjuncts.push(self),
        }
    }

    /// Replaces each outermost part that equals one of `known` by its slot.
    pub fn substitute(&mut self, known: &[(&Self, Slot)]) {
        match known.iter().find(|(expr, _)| *expr == self) {
            Some(&(_, slot)) => *self = Self::slot(slot, self.span.clone()),
            None => self.args.iter_mut().for_each(|arg| arg.substitute(known)),
        }
    }
}
