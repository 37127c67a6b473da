//! The steps of a plan, and the slots that each reads and writes.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use crate::graph::{Direction, Key, Verb};
use crate::node_set::NodeSet;
use crate::plan::expr::{Expr, Slot};
use crate::procedures::Procedure;
use crate::run::aggregates::Aggregator;
use crate::values::compare::Comparison;

/// The nodes that a pattern's labels allow. `None` is all of them.
pub type Allowed = Option<Rc<NodeSet>>;

/// One list of relationships at a node: a direction, and a verb or all of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Way {
    pub direction: Direction,
    pub verb: Option<Verb>,
    /// Set when the opposite way is also taken, so that a loop is not matched twice.
    pub skips_loops: bool,
}

/// A relationship of a pattern, followed from a node that is bound.
pub struct Leg {
    pub from: Slot,
    pub ways: Vec<Way>,
    pub rel: Slot,
    /// The slots of the relationships, or lists of them, that it must not repeat.
    pub unlike: Vec<Slot>,
}

/// The node that a leg leads to.
pub struct Target {
    pub slot: Slot,
    /// Whether it is already known, so that the step only looks for relationships to it.
    pub bound: bool,
    pub allowed: Allowed,
    /// The slots of the nodes that it must differ from.
    pub unlike: Vec<Slot>,
}

/// One relationship, or two from different nodes to the same one.
pub struct Expand {
    pub leg: Leg,
    /// With it, the targets are the intersection of two sorted lists.
    pub meet: Option<Leg>,
    pub target: Target,
}

/// Which paths a relationship of variable length matches.
#[derive(Clone, Copy, PartialEq)]
pub enum Paths {
    /// Every one that repeats no relationship.
    Trails,
    /// None: each node that one reaches, once.
    Reach,
    Shortest,
    AllShortest,
}

/// A condition on each relationship or node of a path, which it reads from the slot.
pub type Test<'g> = (Slot, Expr<'g>);

/// How a relationship of variable length repeats.
#[derive(Clone)]
pub struct Repeat<'g> {
    pub least: usize,
    pub most: usize,
    pub paths: Paths,
    pub rel_tests: Vec<Test<'g>>,
    pub node_tests: Vec<Test<'g>>,
}

/// A relationship of variable length.
pub struct Walk<'g> {
    pub leg: Leg,
    pub target: Target,
    pub repeat: Repeat<'g>,
    /// Whether it runs from the pattern's right to its left.
    pub backward: bool,
    /// Whether anything reads the list of its relationships.
    pub lists: bool,
}

/// A range of a value index.
#[derive(Clone)]
pub struct Seek<'g> {
    pub key: Key,
    pub members: bool,
    pub conditions: Vec<(Comparison, Expr<'g>)>,
    /// Whether its one condition has a list, each of whose items is looked up.
    pub each: bool,
}

/// Where a pattern's first node comes from.
#[derive(Clone)]
pub enum Source<'g> {
    Labels,
    Seek(Seek<'g>),
    /// Every node, in the order of a property, and descending if the flag is set.
    Ordered(Key, bool),
    /// The ends of the relationship in a slot.
    Ends(Slot),
}

/// Steps whose rows matter only by their number.
pub struct Count<'g> {
    pub steps: Vec<Step<'g>>,
    /// Whether one row is as good as many.
    pub any: bool,
    /// If the number depends on nothing, or on one slot alone, it is remembered.
    pub key: Option<Option<Slot>>,
    pub memo: RefCell<Memo>,
}

/// The numbers that a `Count` has found, by node, each plus one.
#[derive(Default)]
pub struct Memo {
    pub calls: usize,
    pub known: Vec<u64>,
    pub charge: crate::limits::Charge,
}

/// One aggregate of a projection.
pub struct Aggregate<'g> {
    pub function: Aggregator,
    pub distinct: bool,
    /// Empty for `count(*)`.
    pub args: Vec<Expr<'g>>,
    pub slot: Slot,
}

/// An ORDER BY.
pub struct Sort<'g> {
    /// Each with whether it is descending.
    pub keys: Vec<(Expr<'g>, bool)>,
    /// How many of the first rows are wanted.
    pub top: Option<usize>,
    /// Whether rows arrive in the order of the first key, so that it can stop early.
    pub presorted: bool,
    /// The slots that are read afterwards.
    pub keep: Vec<Slot>,
}

/// One side of a UNION: its steps, and the slots of its columns.
pub type Branch<'g> = (Vec<Step<'g>>, Vec<Slot>);

/// What a step does. The last four see all of their input, and not one row at a time.
pub enum Op<'g> {
    Scan(Slot, Source<'g>, Allowed),
    Expand(Expand),
    Walk(Walk<'g>),
    Filter(Expr<'g>),
    Set(Slot, Expr<'g>),
    Unwind(Slot, Expr<'g>),
    /// Steps, and the slots that are null if they give no row.
    Optional(Vec<Step<'g>>, Vec<Slot>),
    Count(Count<'g>),
    /// The arguments, and each column that is wanted with its slot.
    Call(Rc<Procedure<'g>>, Vec<Expr<'g>>, Vec<(usize, Slot)>),
    /// The branches, the slots of the result, and whether repeats are dropped.
    Union(Vec<Branch<'g>>, Vec<Slot>, bool),
    Distinct(Vec<Slot>),
    Group(Vec<(Slot, Expr<'g>)>, Vec<Aggregate<'g>>),
    Sort(Sort<'g>),
    /// SKIP and LIMIT.
    Slice(u64, u64),
}

/// What PROFILE measures of a step.
#[derive(Default)]
pub struct Tally {
    pub rows: Cell<u64>,
    pub time: Cell<Duration>,
}

/// An operation, with what EXPLAIN and PROFILE say of it.
pub struct Step<'g> {
    pub op: Op<'g>,
    pub detail: String,
    pub estimate: Option<f64>,
    pub tally: Tally,
}

impl<'g> Step<'g> {
    /// A step with no estimate.
    pub fn new(op: Op<'g>, detail: impl Into<String>) -> Self {
        Self {
            op,
            detail: detail.into(),
            estimate: None,
            tally: Tally::default(),
        }
    }
}

/// The slots that steps read before they write them.
pub fn outside_reads<'s, 'g: 's>(steps: impl IntoIterator<Item = &'s Step<'g>>) -> Vec<Slot> {
    let (mut reads, mut written) = (Vec::new(), Vec::new());
    for step in steps {
        reads.extend((step.op.reads().into_iter()).filter(|slot| !written.contains(slot)));
        written.extend(step.op.writes());
    }
    reads.sort_unstable();
    reads.dedup();
    reads
}

/// The slots that steps and the reading of their columns need from outside.
pub fn branch_reads((steps, columns): &Branch) -> Vec<Slot> {
    let written: Vec<Slot> = steps.iter().flat_map(|step| step.op.writes()).collect();
    let mut reads = outside_reads(steps);
    reads.extend(columns.iter().filter(|slot| !written.contains(slot)));
    reads
}

impl Leg {
    fn reads(&self) -> impl Iterator<Item = Slot> {
        self.unlike.iter().copied().chain([self.from])
    }
}

impl Target {
    fn reads(&self) -> impl Iterator<Item = Slot> {
        (self.unlike.iter().copied()).chain(self.bound.then_some(self.slot))
    }

    fn writes(&self) -> Option<Slot> {
        (!self.bound).then_some(self.slot)
    }
}

impl<'g> Op<'g> {
    /// Whether it keeps something from one row of its input to the next.
    pub fn is_stateful(&self) -> bool {
        matches!(
            self,
            Op::Distinct(_) | Op::Group(..) | Op::Sort(_) | Op::Slice(..)
        )
    }

    /// The expressions that it evaluates on its input.
    pub fn expressions(&self) -> Vec<&Expr<'g>> {
        match self {
            Op::Scan(_, Source::Seek(seek), _) => seek.conditions.iter().map(|c| &c.1).collect(),
            Op::Filter(expr) | Op::Set(_, expr) | Op::Unwind(_, expr) => vec![expr],
            Op::Call(_, args, _) => args.iter().collect(),
            Op::Group(keys, aggregates) => {
                let args = aggregates.iter().flat_map(|aggregate| &aggregate.args);
                keys.iter().map(|key| &key.1).chain(args).collect()
            }
            Op::Sort(sort) => sort.keys.iter().map(|key| &key.0).collect(),
            _ => Vec::new(),
        }
    }

    /// The slots of its input that it reads.
    pub fn reads(&self) -> Vec<Slot> {
        let mut reads: Vec<Slot> = self.expressions().iter().flat_map(|e| e.reads()).collect();
        match self {
            Op::Scan(_, Source::Ends(rel), _) => reads.push(*rel),
            Op::Expand(Expand { leg, meet, target }) => {
                reads.extend(leg.reads().chain(target.reads()));
                let meets = meet.iter().flat_map(Leg::reads);
                reads.extend(meets.filter(|slot| *slot != leg.rel));
            }
            Op::Walk(walk) => {
                reads.extend(walk.leg.reads().chain(walk.target.reads()));
                for (own, test) in walk.repeat.rel_tests.iter().chain(&walk.repeat.node_tests) {
                    reads.extend(test.reads().into_iter().filter(|slot| slot != own));
                }
            }
            Op::Optional(steps, _) | Op::Count(Count { steps, .. }) => {
                reads.extend(outside_reads(steps));
            }
            Op::Union(branches, ..) => reads.extend(branches.iter().flat_map(branch_reads)),
            Op::Distinct(slots) => reads.extend(slots),
            _ => {}
        }
        reads
    }

    /// The slots that it sets for the steps after it.
    pub fn writes(&self) -> Vec<Slot> {
        match self {
            Op::Scan(slot, ..) | Op::Set(slot, _) | Op::Unwind(slot, _) => vec![*slot],
            Op::Expand(Expand { leg, meet, target }) => {
                let rels = meet.iter().chain([leg]).map(|leg| leg.rel);
                rels.chain(target.writes()).collect()
            }
            Op::Walk(walk) => [walk.leg.rel]
                .into_iter()
                .chain(walk.target.writes())
                .collect(),
            Op::Optional(_, slots) | Op::Union(_, slots, _) => slots.clone(),
            Op::Call(_, _, columns) => columns.iter().map(|column| column.1).collect(),
            Op::Group(keys, aggregates) => {
                let results = aggregates.iter().map(|aggregate| aggregate.slot);
                keys.iter().map(|key| key.0).chain(results).collect()
            }
            _ => Vec::new(),
        }
    }
}
