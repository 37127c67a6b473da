//! Binds a query's clauses, one after another.

use open_cypher::Span;
use open_cypher::ast::{
    self, CallTarget, Clause, ClauseKind, ExprKind, ProjectionItemKind, Query, QueryKind,
    SingleQuery, UnionOperator,
};

use crate::bind::syntax::read_only;
use crate::bind::{Binder, Variable, fail, unsupported};
use crate::error::{ErrorKind, Result};
use crate::limits::PATTERN_SIZE;
use crate::plan::expr::Slot;
use crate::plan::pattern::{Pattern, Top};
use crate::plan::rewrite::{Demand, trim};
use crate::plan::step::{Op, Step};
use crate::values::types::Types;

/// What a query is part of.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Statement,
    /// EXISTS, COUNT or COLLECT. It needs no RETURN.
    Expression,
}

/// The steps of a query so far, and the MATCH clauses after them that are not planned yet.
#[derive(Default)]
pub struct Pipeline<'g> {
    pub steps: Vec<Step<'g>>,
    pub pattern: Pattern<'g>,
}

/// Some steps, and the columns that they return.
type Returned<'g> = (Vec<Step<'g>>, Vec<Variable>);

fn slots(columns: &[Variable]) -> Vec<Slot> {
    columns.iter().map(|column| column.slot).collect()
}

impl<'g> Binder<'_, 'g> {
    /// Plans the waiting pattern. Says whether its rows will come in the order that `top` asks for.
    pub(super) fn flush(&self, pipeline: &mut Pipeline<'g>, top: Option<Top>) -> Result<bool> {
        let pattern = std::mem::take(&mut pipeline.pattern);
        if pattern.nodes.is_empty() {
            return Ok(false);
        }
        self.context.budget.spend(pattern.nodes.len().pow(2) * 16)?;
        let top = top.filter(|_| pipeline.steps.is_empty());
        let (steps, is_ordered) = pattern.plan(self.context.graph, self.text, top);
        pipeline.steps.extend(steps);
        Ok(is_ordered)
    }

    fn add(&self, pipeline: &mut Pipeline<'g>, op: Op<'g>, detail: Span) -> Result<()> {
        self.flush(pipeline, None)?;
        pipeline.steps.push(Step::new(op, self.source(detail)));
        Ok(())
    }

    pub(super) fn query(&mut self, query: &Query, role: Role) -> Result<Returned<'g>> {
        let QueryKind::Regular(query) = &query.kind else {
            return fail(ErrorKind::Syntax, query.span, "this is not a query");
        };
        let (steps, mut columns) = self.nested(|binder| binder.single(&query.head, role))?;
        let Some(first) = query.unions.first() else {
            return Ok((steps, columns));
        };
        let distinct = first.operator.kind != UnionOperator::All;
        let mut branches = vec![(trim(steps, &slots(&columns), Demand::Rows), slots(&columns))];
        for branch in &query.unions {
            let at = branch.operator.span;
            if distinct != (branch.operator.kind != UnionOperator::All) {
                return fail(ErrorKind::Syntax, at, "UNION and UNION ALL cannot be mixed");
            }
            let (steps, own) = self.nested(|binder| binder.single(&branch.query, role))?;
            let mut matched = Vec::new();
            for column in &mut columns {
                if let Some(same) = own.iter().find(|own| own.name == column.name) {
                    column.types = column.types.own.or(same.types.own).into();
                    matched.push(same.slot);
                }
            }
            if matched.len() != columns.len() || own.len() != columns.len() {
                let message = "each side of a UNION must return the same columns";
                return fail(ErrorKind::Syntax, at, message);
            }
            branches.push((trim(steps, &matched, Demand::Rows), matched));
        }
        columns
            .iter_mut()
            .for_each(|column| column.slot = self.new_slot());
        let union = Op::Union(branches, slots(&columns), distinct);
        Ok((vec![Step::new(union, "")], columns))
    }

    fn single(&mut self, query: &SingleQuery, role: Role) -> Result<Returned<'g>> {
        let (clauses, mut pipeline) = (&query.kind.clauses, Pipeline::default());
        let mut columns = None;
        for clause in clauses {
            let is_alone = role == Role::Statement && clauses.len() == 1;
            columns = self.clause(clause, &mut pipeline, is_alone)?;
        }
        self.flush(&mut pipeline, None)?;
        match columns {
            None if role != Role::Expression => {
                let end = Span::empty(query.span.end);
                fail(ErrorKind::Syntax, end, "a query must end with RETURN")
            }
            columns => Ok((pipeline.steps, columns.unwrap_or_default())),
        }
    }

    /// Adds a clause. Gives the columns, if a query can end with it.
    fn clause(
        &mut self,
        clause: &Clause,
        pipeline: &mut Pipeline<'g>,
        is_alone: bool,
    ) -> Result<Option<Vec<Variable>>> {
        let mut words = self.source(clause.span).split(|c: char| !c.is_alphabetic());
        let word = words.next().unwrap_or_default();
        match &clause.kind {
            ClauseKind::Match(found) => self.matching(found, pipeline)?,
            ClauseKind::Unwind(unwind) => {
                let (list, types) = self.expression(&unwind.expression)?;
                let items = if types.own == Types::LIST {
                    types.items
                } else {
                    Types::ANY
                };
                let slot = self.declare(&unwind.variable, items)?;
                self.add(pipeline, Op::Unwind(slot, list), unwind.expression.span)?;
            }
            ClauseKind::With(with) => {
                let filter = with.where_clause.as_ref();
                self.projection(&with.projection, filter, pipeline, true)?;
            }
            ClauseKind::Return(found) => {
                let columns = self.projection(&found.projection, None, pipeline, false)?;
                if columns.is_empty() {
                    return fail(
                        ErrorKind::Undefined,
                        clause.span,
                        "there is no variable to return",
                    );
                }
                return Ok(Some(columns));
            }
            ClauseKind::Call(call) => {
                let CallTarget::Procedure { name, arguments } = &call.target else {
                    return unsupported(clause.span, "this call");
                };
                let yields = call.yield_clause.as_ref();
                let op = self.call(name, arguments.as_deref(), yields, is_alone)?;
                self.add(pipeline, op, name.span)?;
                if let Some(filter) = yields.and_then(|yields| yields.where_clause.as_ref()) {
                    let op = Op::Filter(self.condition(filter)?);
                    self.add(pipeline, op, filter.span)?;
                }
                return Ok(is_alone.then(|| self.scope.clone()));
            }
            ClauseKind::Create(_)
            | ClauseKind::Insert(_)
            | ClauseKind::Merge(_)
            | ClauseKind::Delete(_)
            | ClauseKind::Set(_)
            | ClauseKind::Remove(_)
            | ClauseKind::Foreach(_) => return Err(read_only(word).at(clause.span.start)),
            _ => return unsupported(clause.span, &word.to_uppercase()),
        }
        Ok(None)
    }

    /// MATCH clauses in a row are planned as one pattern, so that any of them can be the start.
    fn matching(&mut self, clause: &ast::MatchClause, pipeline: &mut Pipeline<'g>) -> Result<()> {
        if let Some(mode) = clause
            .mode
            .as_ref()
            .filter(|m| m.kind != ast::PathMode::Trail)
        {
            return unsupported(mode.span, self.source(mode.span));
        }
        let factors = clause
            .pattern
            .parts
            .iter()
            .map(|p| p.kind.path.kind.factors.len());
        let size =
            pipeline.pattern.nodes.len() + pipeline.pattern.rels.len() + factors.sum::<usize>();
        if clause.optional || size > PATTERN_SIZE {
            self.flush(pipeline, None)?;
        }
        let filter = clause.where_clause.as_ref();
        if !clause.optional {
            return self.pattern(&clause.pattern, filter, &mut pipeline.pattern, true);
        }
        let (known, mut inner) = (self.scope.len(), Pipeline::default());
        self.pattern(&clause.pattern, filter, &mut inner.pattern, true)?;
        self.flush(&mut inner, None)?;
        let op = Op::Optional(inner.steps, slots(&self.scope[known..]));
        pipeline.steps.push(Step::new(op, ""));
        Ok(())
    }
}

/// The name that an item of a projection or of YIELD gives its value, if it gives one.
pub fn name_of(item: &ProjectionItemKind) -> Option<&ast::Name> {
    match item {
        ProjectionItemKind::Expression { expression, alias } => match &expression.kind {
            ExprKind::Variable(name) => alias.as_ref().or(Some(name)),
            _ => alias.as_ref(),
        },
        _ => None,
    }
}
