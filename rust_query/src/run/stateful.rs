//! The steps that see all of their input: DISTINCT, grouping, sorting, SKIP and LIMIT.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::error::{Error, Result};
use crate::limits::{Budget, Charge};
use crate::plan::expr::{Expr, Slot};
use crate::plan::step::{Aggregate, Op, Sort, Step};
use crate::run::aggregates::Accumulator;
use crate::run::{Flow, Machine, Next};
use crate::values::compare::order;
use crate::values::{VALUE_BYTES, Value};

/// The rows that are sorted without a look at the budget.
const SORTED_AT_ONCE: usize = 1 << 15;

/// Distinct rows of one width, numbered in the order of their arrival.
pub(super) struct RowSet<'g> {
    width: usize,
    /// The rows, one after another. A candidate is appended, and removed again if it is known.
    cells: Vec<Value<'g>>,
    numbers: HashTable<usize>,
    charge: Charge,
}

impl<'g> RowSet<'g> {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            cells: Vec::new(),
            numbers: HashTable::new(),
            charge: Charge::default(),
        }
    }

    /// The number of the row that has just been appended to `cells`, and whether it is new.
    #[inline]
    fn settle(&mut self) -> (usize, bool) {
        let (width, count, cells) = (self.width, self.numbers.len(), &self.cells);
        let row = |number: usize| &cells[number * width..][..width];
        let hash = |number: &usize| FxBuildHasher.hash_one(row(*number));
        let own = hash(&count);
        if let Some(&known) = self.numbers.find(own, |other| row(*other) == row(count)) {
            self.cells.truncate(count * width);
            return (known, false);
        }
        self.numbers.insert_unique(own, count, hash);
        (self.charge).set(cells.capacity() * VALUE_BYTES + self.numbers.capacity() * 10);
        (count, true)
    }

    /// Adds a row, and says whether it is new.
    fn insert(
        &mut self,
        row: impl IntoIterator<Item = Value<'g>>,
        budget: &Budget,
    ) -> Result<bool> {
        for value in row {
            budget.spend_on(&value)?;
            self.cells.push(value);
        }
        Ok(self.settle().1)
    }
}

/// The numbers below `count`, stably sorted. It merges short runs so that it can be stopped.
fn sorted(
    count: usize,
    compare: impl Fn(usize, usize) -> Ordering,
    budget: &Budget,
) -> Result<Vec<usize>> {
    let mut numbers: Vec<usize> = (0..count).collect();
    let mut length = SORTED_AT_ONCE;
    loop {
        // After the first pass each chunk is two sorted runs, which the standard sort merges.
        for chunk in numbers.chunks_mut(length) {
            chunk.sort_by(|a, b| compare(*a, *b));
            budget.spend(chunk.len())?;
        }
        if length >= count {
            return Ok(numbers);
        }
        length *= 2;
    }
}

fn compare_keys(keys: &[(Expr, bool)], a: &[Value], b: &[Value]) -> Ordering {
    for ((_, descending), (a, b)) in keys.iter().zip(a.iter().zip(b)) {
        match order(a, b) {
            Ordering::Equal => {}
            ordering if *descending => return ordering.reverse(),
            ordering => return ordering,
        }
    }
    Ordering::Equal
}

impl<'p, 'g> Machine<'p, 'g> {
    /// Runs `input`, and a stateful step on its rows.
    pub(super) fn stateful(&mut self, input: &'p [Step<'g>], next: &mut Next<'_, 'p, 'g>) -> Flow {
        match &next.step.op {
            Op::Group(keys, aggregates) => self.group(input, keys, aggregates, next),
            Op::Sort(sort) => self.sort(input, sort, next),
            Op::Distinct(slots) => {
                let mut seen = RowSet::new(slots.len());
                self.run(
                    input,
                    &mut |machine, _| match machine.is_new(&mut seen, slots)? {
                        true => machine.emit(next, 1),
                        false => Ok(true),
                    },
                )
            }
            Op::Slice(_, 0) => Ok(true),
            Op::Slice(skip, limit) => {
                let (mut seen, mut wanted) = (0, true);
                self.run(input, &mut |machine, _| {
                    seen += 1;
                    wanted = seen <= *skip || machine.emit(next, 1)?;
                    Ok(wanted && seen < skip.saturating_add(*limit))
                })?;
                Ok(wanted)
            }
            _ => unreachable!("only stateful steps come here"),
        }
    }

    /// Adds some slots of the row to a set, and says whether they are new to it.
    pub(super) fn is_new(&self, seen: &mut RowSet<'g>, slots: &[Slot]) -> Result<bool> {
        let values = slots.iter().map(|slot| self.row[*slot].clone());
        seen.insert(values, &self.context.budget)
    }

    fn group(
        &mut self,
        input: &'p [Step<'g>],
        keys: &'p [(Slot, Expr<'g>)],
        aggregates: &'p [Aggregate<'g>],
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let (budget, tally) = (&self.context.budget, &next.step.tally);
        let (mut groups, mut charge) = (RowSet::new(keys.len()), Charge::default());
        // For each aggregate, the pairs of group and value that DISTINCT has seen.
        let mut seen: Vec<RowSet> = aggregates.iter().map(|_| RowSet::new(2)).collect();
        let fresh = || {
            aggregates
                .iter()
                .map(|each| Accumulator::new(each.function))
        };
        let mut states: Vec<Accumulator> = fresh().filter(|_| keys.is_empty()).collect();
        self.run(input, &mut |machine, weight| {
            let outer = machine.switch(Some(tally));
            let mut group = 0;
            if !keys.is_empty() {
                for (_, key) in keys {
                    let value = machine.eval(key)?;
                    budget.spend_on(&value)?;
                    groups.cells.push(value);
                }
                let is_new;
                (group, is_new) = groups.settle();
                if is_new {
                    states.extend(fresh());
                    charge.add(2 * aggregates.len() * size_of::<Accumulator>());
                }
            }
            for (at, aggregate) in aggregates.iter().enumerate() {
                let state = &mut states[group * aggregates.len() + at];
                let Some(first) = aggregate.args.first() else {
                    state.count(weight)?;
                    continue;
                };
                let value = machine.eval(first)?;
                let pair = || [Value::Int(group as i64), value.clone()];
                if value.is_null() || aggregate.distinct && !seen[at].insert(pair(), budget)? {
                    continue;
                }
                let placed = |error: Error| error.at(first.span.start);
                if let Some(second) = aggregate.args.get(1) {
                    state
                        .set_percentile(&machine.eval(second)?)
                        .map_err(placed)?;
                }
                let weight = if aggregate.distinct { 1 } else { weight };
                (state.add(value, weight, budget, &mut charge)).map_err(placed)?;
            }
            machine.switch(outer);
            Ok(true)
        })?;
        drop(seen);
        let count = groups.numbers.len().max(keys.is_empty().into());
        let (mut cells, mut states) = (groups.cells.into_iter(), states.into_iter());
        for _ in 0..count {
            for ((slot, _), value) in keys.iter().zip(&mut cells) {
                self.row[*slot] = value;
            }
            for (aggregate, state) in aggregates.iter().zip(&mut states) {
                self.row[aggregate.slot] = budget.admit(state.result(&mut charge)?)?;
            }
            if !self.emit(next, 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// With a limit, it keeps at most twice that many rows, and drops those that cannot be wanted.
    fn sort(
        &mut self,
        input: &'p [Step<'g>],
        sort: &'p Sort<'g>,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let (budget, tally) = (&self.context.budget, &next.step.tally);
        let (width, top) = (
            sort.keys.len() + sort.keep.len(),
            sort.top.unwrap_or(usize::MAX),
        );
        let best = |cells: &[Value]| {
            let row = |number: usize| &cells[number * width..];
            let compare = |a, b| compare_keys(&sort.keys, row(a), row(b));
            let mut numbers = sorted(cells.len() / width, compare, budget)?;
            numbers.truncate(top);
            Ok::<_, Error>(numbers)
        };
        let (mut cells, mut charge) = (Vec::<Value>::new(), Charge::default());
        // Once set, the first `top` rows are sorted, and the last of them is the one to beat.
        let mut is_full = false;
        let mut add = |machine: &mut Self| {
            let start = cells.len();
            for (key, _) in &sort.keys {
                let value = machine.eval(key)?;
                budget.spend_on(&value)?;
                cells.push(value);
            }
            let (last, own) = (top.saturating_sub(1).saturating_mul(width), &cells[start..]);
            if is_full && compare_keys(&sort.keys, own, &cells[last..]).is_ge() {
                let may_tie = sort.keys.len() > 1 && own[0] == cells[last];
                cells.truncate(start);
                return Ok(!sort.presorted || may_tie);
            }
            cells.extend(sort.keep.iter().map(|slot| machine.row[*slot].clone()));
            charge.set(cells.capacity() * VALUE_BYTES + cells.len() / width * 16);
            if cells.len() / width >= top.saturating_mul(if is_full { 2 } else { 1 }) {
                let rows = best(&cells)?.into_iter();
                cells = rows
                    .flat_map(|at| &cells[at * width..][..width])
                    .cloned()
                    .collect();
                is_full = true;
                return Ok(!sort.presorted || sort.keys.len() > 1);
            }
            Ok(true)
        };
        self.run(input, &mut |machine, _| {
            let outer = machine.switch(Some(tally));
            let flow = add(machine);
            machine.switch(outer);
            flow
        })?;
        for number in best(&cells)? {
            let kept = &mut cells[number * width + sort.keys.len()..];
            for (slot, value) in sort.keep.iter().zip(kept) {
                self.row[*slot] = std::mem::take(value);
            }
            if !self.emit(next, 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
