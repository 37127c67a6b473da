//! Binds the patterns and queries that stand inside expressions.

use std::rc::Rc;

use open_cypher::Span;
use open_cypher::ast::{self, SubqueryExpressionKind};

use crate::bind::clauses::{Pipeline, Role};
use crate::bind::{Binder, Typed, fail};
use crate::error::{ErrorKind, Result};
use crate::plan::expr::{Expr, Kind, Shared, Subquery, Yield};
use crate::plan::rewrite::{Demand, trim};
use crate::plan::step::{Op, Step, branch_reads};
use crate::values::types::Types;

impl<'g> Binder<'_, 'g> {
    pub(super) fn pattern_test(&mut self, pattern: &ast::Pattern, span: Span) -> Result<Expr<'g>> {
        let mut pipeline = Pipeline::default();
        self.pattern(pattern, None, &mut pipeline.pattern, false)?;
        self.flush(&mut pipeline, None)?;
        Ok(subquery(Yield::Exists, pipeline.steps, span).0)
    }

    pub(super) fn pattern_comprehension(
        &mut self,
        each: &ast::PatternComprehension,
        span: Span,
    ) -> Result<Typed<'g>> {
        let (mut pipeline, mut pattern) = (Pipeline::default(), each.pattern.clone());
        if let (Some(first), Some(name)) = (pattern.parts.first_mut(), &each.binding) {
            first.kind.binding = Some(name.clone());
        }
        self.pattern(
            &pattern,
            each.predicate.as_deref(),
            &mut pipeline.pattern,
            true,
        )?;
        self.flush(&mut pipeline, None)?;
        let (slot, result) = (self.new_slot(), self.expression(&each.projection)?.0);
        let detail = self.source(each.projection.span);
        pipeline
            .steps
            .push(Step::new(Op::Set(slot, result), detail));
        Ok(subquery(Yield::Collect(slot), pipeline.steps, span))
    }

    pub(super) fn inner_query(
        &mut self,
        inner: &ast::SubqueryExpression,
        span: Span,
    ) -> Result<Typed<'g>> {
        self.inherited = self.scope.len();
        let (steps, columns) = self.query(&inner.query, Role::Expression)?;
        let gives = match (inner.kind.kind, &columns[..]) {
            (SubqueryExpressionKind::Exists, _) => Yield::Exists,
            (SubqueryExpressionKind::Count, _) => Yield::Count,
            (SubqueryExpressionKind::Collect, [only]) => Yield::Collect(only.slot),
            _ => return fail(ErrorKind::Syntax, span, "COLLECT must return one column"),
        };
        Ok(subquery(gives, steps, span))
    }
}

fn subquery(gives: Yield, steps: Vec<Step<'_>>, span: Span) -> Typed<'_> {
    let (columns, demand, types) = match gives {
        Yield::Exists => (vec![], Demand::Presence, Types::BOOL),
        Yield::Count => (vec![], Demand::Counts, Types::INT),
        Yield::Collect(slot) => (vec![slot], Demand::Rows, Types::LIST),
    };
    let branch = (trim(steps, &columns, demand), columns);
    let (reads, steps) = (branch_reads(&branch), branch.0);
    let kind = Kind::Subquery(gives, Shared(Rc::new(Subquery { steps, reads })));
    (Expr::new(kind, Vec::new(), span.range()), types.into())
}
