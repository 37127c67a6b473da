//! The places where matching a pattern can start: a label's nodes, or a range of a value index.
//!
//! A start may give more nodes than its conditions allow, because they are tested again.

use crate::graph::{Graph, Key, Lookup};
use crate::plan::expr::{Expr, Kind, Slot};
use crate::plan::step::{Seek, Source};
use crate::values::Value;
use crate::values::compare::Comparison;

/// How many items of a list are looked up to estimate the rest.
const ITEMS_ESTIMATED: usize = 8;

/// One way to find a node of a pattern without following a relationship.
pub struct Start<'g> {
    pub source: Source<'g>,
    /// The slots that must be bound first.
    pub needs: Vec<Slot>,
    /// About how many nodes it visits.
    pub visits: f64,
    /// The filters that it stands for.
    pub filters: Vec<usize>,
}

/// A filter that an index can answer for the node in `slot`.
fn seek_for<'g>(filter: &Expr<'g>, slot: Slot) -> Option<Seek<'g>> {
    let key_of = |expr: &Expr| expr.as_property().filter(|p| p.0 == slot).map(|p| p.1);
    let seek = |key: Key, comparison, other: &Expr<'g>| {
        (!other.reads().contains(&slot) && !other.is_random()).then(|| Seek {
            key,
            members: false,
            conditions: vec![(comparison, other.clone())],
            each: false,
        })
    };
    match (&filter.kind, &filter.args[..]) {
        (Kind::Compare(Comparison::NotEqual | Comparison::EndsWith | Comparison::Contains), _) => {
            None
        }
        (Kind::Compare(comparison), [left, right]) => match key_of(left) {
            Some(key) => seek(key, *comparison, right),
            None => seek(key_of(right)?, comparison.mirrored()?, left),
        },
        (Kind::In | Kind::InSet(_), [left, right]) => match key_of(left) {
            Some(key) => seek(key, Comparison::Equal, right).map(|s| Seek { each: true, ..s }),
            None => seek(key_of(right)?, Comparison::Equal, left).map(|seek| Seek {
                members: true,
                ..seek
            }),
        },
        (Kind::Not, [test]) if test.kind == Kind::IsNull => Some(Seek {
            key: key_of(&test.args[0])?,
            members: false,
            conditions: Vec::new(),
            each: false,
        }),
        _ => None,
    }
}

impl<'g> Seek<'g> {
    /// The range, given a value for each condition.
    pub fn lookup(&self, values: impl IntoIterator<Item = Value<'g>>) -> Lookup<'g> {
        let comparisons = self.conditions.iter().map(|condition| condition.0);
        Lookup {
            key: self.key,
            members: self.members,
            conditions: comparisons.zip(values).collect(),
        }
    }

    fn constants(&self) -> Option<Vec<Value<'g>>> {
        let conditions = self.conditions.iter();
        conditions.map(|c| c.1.as_constant().cloned()).collect()
    }

    /// Whether the two are bounds of one range.
    fn joins(&self, other: &Self) -> bool {
        let is_plain = |seek: &Self| !seek.members && !seek.each && seek.constants().is_some();
        self.key == other.key && is_plain(self) && is_plain(other)
    }

    fn visits(&self, graph: &dyn Graph) -> Option<f64> {
        let count = |values: Vec<Value<'g>>| graph.estimate(&self.lookup(values)).map(|n| n as f64);
        match self.constants() {
            Some(list) if self.each => {
                let items = list[0].members();
                let some = &items[..items.len().min(ITEMS_ESTIMATED)];
                let counts = some.iter().map(|item| count(vec![item.clone()]));
                Some(counts.sum::<Option<f64>>()? * items.len() as f64 / some.len().max(1) as f64)
            }
            Some(values) => count(values),
            // The value is not known yet. Guess that an equality is selective and a range is not.
            None if self.conditions[0].0 == Comparison::Equal => Some(count(vec![])?.powf(0.3)),
            None => Some(count(vec![])? / 3.0),
        }
    }
}

/// The starts that the filters offer for the node in `slot`.
pub fn seeks<'g>(graph: &dyn Graph, filters: &[Expr<'g>], slot: Slot) -> Vec<Start<'g>> {
    let mut found: Vec<(Seek, Vec<usize>)> = Vec::new();
    for (at, filter) in filters.iter().enumerate() {
        let Some(seek) = seek_for(filter, slot) else {
            continue;
        };
        match found.iter_mut().find(|(own, _)| own.joins(&seek)) {
            Some((own, filters)) => {
                own.conditions.extend(seek.conditions);
                filters.push(at);
            }
            None => found.push((seek, vec![at])),
        }
    }
    let start = |(seek, filters): (Seek<'g>, Vec<usize>)| {
        Some(Start {
            needs: seek.conditions.iter().flat_map(|c| c.1.reads()).collect(),
            visits: seek.visits(graph)?,
            source: Source::Seek(seek),
            filters,
        })
    };
    found.into_iter().filter_map(start).collect()
}
