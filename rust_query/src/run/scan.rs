//! Finds a pattern's first node.

use rustc_hash::FxHashSet;

use crate::graph::{Key, Lookup};
use crate::node_set::NodeSet;
use crate::plan::expr::Slot;
use crate::plan::step::{Seek, Source};
use crate::run::{Flow, Machine, Next};
use crate::values::Value;

impl<'p, 'g> Machine<'p, 'g> {
    #[inline(never)]
    pub(super) fn scan(
        &mut self,
        slot: Slot,
        source: &'p Source<'g>,
        allowed: Option<&NodeSet>,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let allowed = allowed.unwrap_or(self.context.graph.nodes());
        self.context.budget.spend(1 + allowed.bound() / 4096)?;
        match source {
            Source::Labels => self.emit_each(slot, allowed.iter().map(Value::Node), next),
            Source::Seek(seek) => self.seek(slot, seek, allowed, next),
            Source::Ordered(key, descending) => {
                self.ordered(slot, *key, *descending, allowed, next)
            }
            Source::Ends(rel) => {
                let Value::Rel(rel) = self.row[*rel] else {
                    return Ok(true);
                };
                let rel = self.context.graph.relationship(rel);
                let ends = [rel.from]
                    .into_iter()
                    .chain(Some(rel.to).filter(|to| *to != rel.from));
                let ends = ends.filter(|end| allowed.contains(*end));
                self.emit_each(slot, ends.map(Value::Node), next)
            }
        }
    }

    fn range(
        &mut self,
        slot: Slot,
        (lookup, descending): (&Lookup, bool),
        allowed: &NodeSet,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let (context, mut flow) = (self.context, Ok(true));
        context.budget.spend(16)?;
        context.graph.seek(lookup, descending, &mut |node| {
            flow = match allowed.contains(node) {
                true => self.emit_each(slot, [Value::Node(node)].into_iter(), next),
                false => context.budget.spend(1).map(|()| true),
            };
            matches!(flow, Ok(true))
        });
        flow
    }

    fn seek(
        &mut self,
        slot: Slot,
        seek: &'p Seek<'g>,
        allowed: &NodeSet,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        let values = self.eval_all(seek.conditions.iter().map(|condition| &condition.1))?;
        if !seek.each {
            return self.range(slot, (&seek.lookup(values), false), allowed, next);
        }
        let mut seen = FxHashSet::default();
        for item in values[0].members().iter().filter(|item| seen.insert(*item)) {
            if !self.range(slot, (&seek.lookup([item.clone()]), false), allowed, next)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Null sorts after every value, so the nodes without one come last, or first if descending.
    fn ordered(
        &mut self,
        slot: Slot,
        key: Key,
        descending: bool,
        allowed: &NodeSet,
        next: &mut Next<'_, 'p, 'g>,
    ) -> Flow {
        for holders in [!descending, descending] {
            let flow = if holders {
                self.range(slot, (&Lookup::all(key), descending), allowed, next)?
            } else {
                let others = allowed.clone().difference(&self.context.graph.holders(key));
                self.emit_each(slot, others.iter().map(Value::Node), next)?
            };
            if !flow {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
