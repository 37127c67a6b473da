//! Runs a plan.
//!
//! There is one row, of slots. A step sets its slots and calls the steps after it, once for each
//! result, so nothing is copied or allocated between steps. A row has a weight: the number of
//! times that it stands for. A stateful step runs the steps before it and keeps its state on the
//! stack, so a subquery starts afresh each time.

pub mod aggregates;
mod eval;
pub mod expand;
mod scan;
mod stateful;
mod walks;

use std::time::Instant;

use crate::error::{Error, Result};
use crate::functions::{Context, Steps};
use crate::graph::NodeId;
use crate::limits::Charge;
use crate::plan::expr::{Expr, Kind, Slot};
use crate::plan::step::{Branch, Count, Op, Source, Step, Tally};
use crate::procedures::Procedure;
use crate::values::arithmetic::overflow;
use crate::values::types::Types;
use crate::values::{VALUE_BYTES, Value};
use stateful::RowSet;

/// How many times a `Count` runs before remembering is worth an array.
const MEMO_AFTER: usize = 32;

/// Whether more rows are wanted.
pub type Flow = Result<bool>;

/// Where the rows of some steps go, each with its weight.
pub type Sink<'s, 'p, 'g> = dyn FnMut(&mut Machine<'p, 'g>, u64) -> Flow + 's;

/// A running step, those after it, the weight of its input, and where their rows go.
struct Next<'n, 'p, 'g> {
    step: &'p Step<'g>,
    rest: &'p [Step<'g>],
    weight: u64,
    sink: &'n mut Sink<'n, 'p, 'g>,
}

/// The state of a running statement.
pub struct Machine<'p, 'g> {
    context: &'p Context<'g>,
    pub row: Vec<Value<'g>>,
    /// With PROFILE: the step that is running, and since when.
    clock: Option<(Option<&'p Tally>, Instant)>,
}

impl<'p, 'g> Machine<'p, 'g> {
    /// A machine with a row of nulls.
    pub fn new(context: &'p Context<'g>, slots: usize, profile: bool) -> Self {
        Self {
            context,
            row: vec![Value::Null; slots],
            clock: profile.then(|| (None, Instant::now())),
        }
    }

    /// With PROFILE, charges the time so far to the running step, and makes another the running one.
    #[inline]
    fn switch(&mut self, to: Option<&'p Tally>) -> Option<&'p Tally> {
        let (running, since) = self.clock.as_mut()?;
        let now = Instant::now();
        if let Some(tally) = running {
            tally.time.set(tally.time.get() + (now - *since));
        }
        *since = now;
        std::mem::replace(running, to)
    }

    /// Runs steps on the present row.
    pub fn run(&mut self, steps: &'p [Step<'g>], sink: &mut Sink<'_, 'p, 'g>) -> Flow {
        let Some(at) = steps.iter().rposition(|step| step.op.is_stateful()) else {
            return self.push(steps, 1, sink);
        };
        let (step, rest, weight) = (&steps[at], &steps[at + 1..], 1);
        let outer = self.switch(Some(&step.tally));
        let flow = self.stateful(
            &steps[..at],
            &mut Next {
                step,
                rest,
                weight,
                sink,
            },
        );
        self.switch(outer);
        flow
    }

    /// Passes the row from a step to those after it, standing for `times` rows.
    #[inline]
    fn emit(&mut self, next: &mut Next<'_, 'p, 'g>, times: u64) -> Flow {
        self.context.budget.spend(1)?;
        let weight = next.weight.checked_mul(times).ok_or_else(overflow)?;
        let rows = &next.step.tally.rows;
        rows.set(rows.get().saturating_add(times));
        self.push(next.rest, weight, next.sink)
    }

    /// Runs steps that are not stateful.
    #[inline]
    fn push(&mut self, steps: &'p [Step<'g>], weight: u64, sink: &mut Sink<'_, 'p, 'g>) -> Flow {
        let Some((step, rest)) = steps.split_first() else {
            return sink(self, weight);
        };
        let next = &mut Next {
            step,
            rest,
            weight,
            sink,
        };
        if self.clock.is_none() {
            return self.step(next);
        }
        let outer = self.switch(Some(&step.tally));
        let flow = self.step(next);
        self.switch(outer);
        flow
    }

    fn step(&mut self, next: &mut Next<'_, 'p, 'g>) -> Flow {
        match &next.step.op {
            Op::Scan(slot, source, allowed) => self.scan(*slot, source, allowed.as_deref(), next),
            Op::Expand(expand) => self.expand(expand, next),
            Op::Walk(walk) => self.walk(walk, next),
            Op::Filter(condition) => match self.truth(condition)? {
                Some(true) => self.emit(next, 1),
                _ => Ok(true),
            },
            Op::Set(slot, expr) => {
                self.row[*slot] = self.eval(expr)?;
                self.emit(next, 1)
            }
            Op::Count(count) => match self.remembered(count)? {
                0 => Ok(true),
                times => self.emit(next, times),
            },
            Op::Unwind(slot, list) => self.unwind(*slot, list, next),
            Op::Optional(steps, slots) => self.optional(steps, slots, next),
            Op::Call(procedure, args, columns) => self.call(procedure, args, columns, next),
            Op::Union(branches, slots, distinct) => self.union(branches, slots, *distinct, next),
            _ => unreachable!("`run` takes the stateful steps"),
        }
    }

    /// Emits a row for each value, in a slot.
    #[inline]
    fn emit_each(
        &mut self,
        slot: Slot,
        values: impl Iterator<Item = Value<'g>>,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        for value in values {
            self.row[slot] = value;
            if !self.emit(next, 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline(never)]
    fn unwind(&mut self, slot: Slot, list: &'p Expr<'g>, next: &mut Next<'_, 'p, 'g>) -> Flow {
        if !matches!(list.kind, Kind::Call(function) if function.name == "range") {
            let list = self.eval(list)?;
            return self.emit_each(slot, list.members().iter().cloned(), next);
        }
        let args = self.eval_all(&list.args)?;
        if args.iter().any(Value::is_null) {
            return Ok(true);
        }
        let steps = Steps::new(&args).map_err(|error| error.at(list.span.start))?;
        self.emit_each(slot, steps.values(), next)
    }

    #[inline(never)]
    fn optional(
        &mut self,
        steps: &'p [Step<'g>],
        slots: &[Slot],
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let mut matched = false;
        let flow = self.run(steps, &mut |machine, times| {
            matched = true;
            machine.emit(next, times)
        })?;
        if matched {
            return Ok(flow);
        }
        slots.iter().for_each(|slot| self.row[*slot] = Value::Null);
        self.emit(next, 1)
    }

    #[inline(never)]
    fn call(
        &mut self,
        procedure: &Procedure<'g>,
        args: &'p [Expr<'g>],
        columns: &[(usize, Slot)],
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let cells = procedure.call(self.context, &self.eval_all(args)?)?;
        let _charge = Charge::new(cells.len() * VALUE_BYTES);
        if procedure.columns.is_empty() {
            return self.emit(next, 1);
        }
        for row in cells.chunks_exact(procedure.columns.len()) {
            (columns.iter()).for_each(|&(column, slot)| self.row[slot] = row[column].clone());
            if !self.emit(next, 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline(never)]
    fn union(
        &mut self,
        branches: &'p [Branch<'g>],
        slots: &[Slot],
        distinct: bool,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let mut seen = RowSet::new(slots.len());
        for (steps, columns) in branches {
            let flow = self.run(steps, &mut |machine, times| {
                for (from, to) in columns.iter().zip(slots) {
                    machine.row[*to] = machine.row[*from].clone();
                }
                match distinct && !machine.is_new(&mut seen, slots)? {
                    true => Ok(true),
                    false => machine.emit(next, times),
                }
            })?;
            if !flow {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The number of rows that steps give. With `any`, it stops at one.
    fn count(&mut self, steps: &'p [Step<'g>], any: bool) -> Result<u64> {
        let direct = match steps {
            [only] => match &only.op {
                Op::Expand(expand) => Some(self.count_matches(expand, any)?),
                Op::Count(count) => Some(self.remembered(count)?),
                Op::Scan(_, Source::Labels, allowed) => Some(
                    allowed
                        .as_deref()
                        .unwrap_or(self.context.graph.nodes())
                        .len() as u64,
                ),
                _ => None,
            },
            _ => None,
        };
        let mut total = direct.unwrap_or(0);
        if direct.is_some() {
            let rows = &steps[0].tally.rows;
            rows.set(rows.get().saturating_add(total));
        } else {
            self.run(steps, &mut |_, times| {
                total = total.checked_add(times).ok_or_else(overflow)?;
                Ok(!any)
            })?;
        }
        Ok(if any { total.min(1) } else { total })
    }

    fn remembered(&mut self, count: &'p Count<'g>) -> Result<u64> {
        let (at, size) = match count.key.map(|key| key.map(|slot| &self.row[slot])) {
            Some(None) => (0, 1),
            Some(Some(&Value::Node(node))) => (node as usize, self.context.graph.nodes().bound()),
            _ => return self.count(&count.steps, count.any),
        };
        // Its own steps cannot reach it, so it is borrowed only here.
        let mut memo = count.memo.borrow_mut();
        if let Some(&known @ 1..) = memo.known.get(at) {
            return Ok(known - 1);
        }
        memo.calls += 1;
        if memo.known.is_empty() && (size == 1 || memo.calls > MEMO_AFTER) {
            memo.charge.set(size * size_of::<u64>());
            memo.known = vec![0; size];
        }
        let total = self.count(&count.steps, count.any)?;
        if let Some(known) = memo.known.get_mut(at) {
            *known = total.wrapping_add(1);
        }
        Ok(total)
    }

    /// The node in a slot of a pattern. `None` if the slot is null, which matches nothing.
    #[inline]
    fn node_in(&self, slot: Slot) -> Result<Option<NodeId>> {
        match &self.row[slot] {
            Value::Node(node) => Ok(Some(*node)),
            Value::Null => Ok(None),
            other => Err(not_a_node(other)),
        }
    }
}

#[cold]
fn not_a_node(value: &Value) -> Error {
    Types::NODE.refusal("a pattern", value)
}
