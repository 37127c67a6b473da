//! A plan as the lines that EXPLAIN and PROFILE give.

use std::time::Duration;

use crate::plan::expr::Kind;
use crate::plan::step::{Op, Paths, Source, Step};

/// One step of a plan. Lines are in the order in which a row passes them.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanLine {
    /// A step's own steps, and those of its subqueries, follow it one level deeper.
    pub depth: u32,
    pub operator: &'static str,
    pub detail: String,
    /// The rows expected once a node of a pattern is bound, for one row before the pattern.
    pub estimate: Option<f64>,
    /// With PROFILE: the rows that it gave, and its own time, without that of other steps.
    pub rows: u64,
    pub time: Duration,
}

fn operator(op: &Op) -> &'static str {
    match op {
        Op::Scan(_, Source::Labels, None) => "ScanAll",
        Op::Scan(_, Source::Labels, _) => "ScanLabel",
        Op::Scan(_, Source::Seek(_), _) => "SeekIndex",
        Op::Scan(_, Source::Ordered(..), _) => "ScanIndexInOrder",
        Op::Scan(_, Source::Ends(_), _) => "Ends",
        Op::Expand(expand) if expand.meet.is_some() => "Intersect",
        Op::Expand(expand) if expand.target.bound => "ExpandInto",
        Op::Expand(_) => "Expand",
        Op::Walk(walk) => match walk.repeat.paths {
            Paths::Trails => "Paths",
            Paths::Reach => "Reach",
            Paths::Shortest | Paths::AllShortest => "ShortestPaths",
        },
        Op::Filter(_) => "Filter",
        Op::Set(..) => "Compute",
        Op::Unwind(..) => "Unwind",
        Op::Optional(..) => "Optional",
        Op::Count(count) if count.any => "Exists",
        Op::Count(_) => "Count",
        Op::Call(..) => "Call",
        Op::Union(..) => "Union",
        Op::Distinct(_) => "Distinct",
        Op::Group(..) => "Group",
        Op::Sort(sort) if sort.top.is_some() => "Top",
        Op::Sort(_) => "Sort",
        Op::Slice(..) => "Limit",
    }
}

/// Adds a line for each step, and for the steps within it.
pub(crate) fn describe(steps: &[Step], depth: u32, lines: &mut Vec<PlanLine>) {
    for step in steps {
        lines.push(PlanLine {
            depth,
            operator: operator(&step.op),
            detail: step.detail.split_whitespace().collect::<Vec<_>>().join(" "),
            estimate: step.estimate,
            rows: step.tally.rows.get(),
            time: step.tally.time.get(),
        });
        let mut within = |steps: &[Step]| describe(steps, depth + 1, lines);
        match &step.op {
            Op::Optional(steps, _) => within(steps),
            Op::Count(count) => within(&count.steps),
            Op::Union(branches, ..) => branches.iter().for_each(|branch| within(&branch.0)),
            _ => {}
        }
        for expr in step.op.expressions() {
            expr.walk(&mut |part| {
                if let Kind::Subquery(_, subquery) = &part.kind {
                    within(&subquery.0.steps);
                }
            });
        }
    }
}
