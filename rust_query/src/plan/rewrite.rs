//! Removes work whose result nobody reads.
//!
//! It goes through a plan backwards, knowing which slots are still to be read and whether repeated
//! rows matter. Steps whose slots are never read are only counted: the row goes on once, with a
//! weight. So a star or a chain is counted in the sum of its branches' sizes, not their product.

use rustc_hash::FxHashSet;

use crate::plan::expr::Slot;
use crate::plan::step::{Count, Op, Paths, Step, Walk, outside_reads};
use crate::run::aggregates::Aggregator;

/// What the consumer of some rows needs of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Demand {
    /// Only which rows there are.
    Presence,
    /// How often each occurs, in any order.
    Counts,
    /// Each row, one at a time and in order.
    Rows,
}

type Live = FxHashSet<Slot>;

/// The steps, doing only what is needed to give `columns` as `demand` asks.
pub fn trim<'g>(steps: Vec<Step<'g>>, columns: &[Slot], demand: Demand) -> Vec<Step<'g>> {
    let mut live: Live = columns.iter().copied().collect();
    let (mut done, mut run, mut after, mut demand) = (Vec::new(), Vec::new(), live.clone(), demand);
    // `run` gathers the steps between two stateful ones, and `after` is what is read after them.
    let finish = |run: &mut Vec<Step<'g>>, after: &Live, demand| {
        let steps = run.drain(..).rev().collect();
        factorise(steps, after, demand, 0).into_iter().rev()
    };
    for mut step in steps.into_iter().rev() {
        if step.op.expressions().iter().any(|expr| expr.is_random()) && !step.op.is_stateful() {
            demand = Demand::Rows;
        }
        match &mut step.op {
            Op::Set(slot, _) if !live.contains(slot) => continue,
            Op::Sort(sort) => sort.keep = live.iter().copied().collect(),
            Op::Walk(walk) => {
                walk.lists = live.contains(&walk.leg.rel);
                if demand == Demand::Presence && only_reaches(walk) {
                    walk.repeat.paths = Paths::Reach;
                }
            }
            Op::Optional(inner, slots) => {
                slots.retain(|slot| live.contains(slot));
                *inner = trim(std::mem::take(inner), slots, demand);
            }
            _ => {}
        }
        step.op
            .writes()
            .iter()
            .for_each(|slot| _ = live.remove(slot));
        live.extend(step.op.reads());
        if step.op.is_stateful() {
            done.extend(finish(&mut run, &after, demand));
            (after, demand) = (live.clone(), demand_of(&step.op));
            done.push(step);
        } else {
            run.push(step);
        }
    }
    done.extend(finish(&mut run, &after, demand));
    done.reverse();
    done
}

/// What a stateful step needs of its input.
fn demand_of(op: &Op) -> Demand {
    match op {
        _ if op.expressions().iter().any(|expr| expr.is_random()) => Demand::Rows,
        Op::Distinct(_) => Demand::Presence,
        Op::Group(_, aggregates) => aggregates.iter().fold(Demand::Presence, |most, each| {
            let own = match each.function {
                _ if each.distinct => Demand::Presence,
                Aggregator::Min | Aggregator::Max => Demand::Presence,
                Aggregator::Count | Aggregator::Sum | Aggregator::Avg => Demand::Counts,
                _ => Demand::Rows,
            };
            most.max(own)
        }),
        _ => Demand::Rows,
    }
}

/// Whether a breadth-first search finds the same ends as listing every path would.
fn only_reaches(walk: &Walk) -> bool {
    let ways = &walk.leg.ways;
    let two_way = ways.iter().filter(|way| way.skips_loops).count();
    walk.repeat.paths == Paths::Trails
        && walk.repeat.least <= 1
        && walk.leg.unlike.is_empty()
        && !walk.lists
        && (two_way == 0 || 2 * two_way == ways.len())
}

/// Which of `steps` depend on the first, if nothing else needs their slots or gives them any.
fn unread_branch(steps: &[Step], live: &Live) -> Option<Vec<bool>> {
    let (mut own, mut others, mut inside) = (Live::default(), Live::default(), Vec::new());
    for step in steps {
        let reads = step.op.reads();
        let depends = inside.is_empty() || reads.iter().any(|slot| own.contains(slot));
        if depends && reads.iter().any(|slot| others.contains(slot)) {
            return None;
        }
        if depends { &mut own } else { &mut others }.extend(step.op.writes());
        inside.push(depends);
    }
    own.is_disjoint(live).then_some(inside)
}

/// Replaces each branch that nobody reads by its count. The first `kept` steps stay as they are.
fn factorise<'g>(
    mut steps: Vec<Step<'g>>,
    live: &Live,
    demand: Demand,
    kept: usize,
) -> Vec<Step<'g>> {
    let mut at = kept;
    while demand != Demand::Rows && at < steps.len() {
        let multiplies = !matches!(steps[at].op, Op::Filter(_) | Op::Set(..) | Op::Count(_));
        if let Some(inside) = multiplies
            .then(|| unread_branch(&steps[at..], live))
            .flatten()
        {
            let mut inside = inside.into_iter();
            let branch = steps.extract_if(at.., |_| inside.next() == Some(true));
            let branch = factorise(branch.collect(), &Live::default(), demand, 1);
            let is_one_list = matches!(&branch[..], [Step { op: Op::Expand(only), .. }]
                if only.target.allowed.is_none());
            let count = Count {
                key: match outside_reads(&branch)[..] {
                    [] => Some(None),
                    [slot] if !is_one_list => Some(Some(slot)),
                    _ => None,
                },
                any: demand == Demand::Presence,
                memo: Default::default(),
                steps: branch,
            };
            steps.insert(at, Step::new(Op::Count(count), ""));
        }
        at += 1;
    }
    steps
}
