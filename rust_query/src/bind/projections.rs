//! Binds WITH and RETURN: their items, grouping, order and limits.

use open_cypher::Span;
use open_cypher::ast::{
    self, ExprKind, ProjectionClause, ProjectionItemKind, SetQuantifier, SortDirection,
};

use crate::bind::clauses::{Pipeline, name_of};
use crate::bind::{Binder, Variable, fail};
use crate::error::{Error, ErrorKind, Result};
use crate::plan::expr::{Expr, Kind, Slot};
use crate::plan::pattern::Top;
use crate::plan::step::{Aggregate, Op, Sort, Step};
use crate::run::Machine;
use crate::run::aggregates::Aggregator;
use crate::values::Value;

/// A column, and the expression for it.
struct Item<'g> {
    column: Variable,
    expr: Expr<'g>,
    /// Whether it has an aggregate in it. If another item has, this one is a grouping key.
    aggregates: bool,
    /// Where it is, if it has no name that a later clause could use.
    unnamed: Option<Span>,
}

/// What ORDER BY and WHERE may read after DISTINCT or grouping has dropped the old variables.
struct Survivors<'i, 'g> {
    items: &'i [Item<'g>],
    dropped: Vec<Variable>,
}

impl<'g> Survivors<'_, 'g> {
    /// The first dropped variable that an expression reads.
    fn missing(&self, expr: &Expr) -> Option<&Variable> {
        let reads = expr.reads();
        self.dropped.iter().find(|own| reads.contains(&own.slot))
    }

    /// Makes an expression read the columns in place of computing them. Beside an aggregate, only
    /// a variable or its property counts as a grouping key.
    fn adapt(&self, expr: &mut Expr<'g>, beside_aggregate: bool, kind: ErrorKind) -> Result<()> {
        let is_plain = |expr: &Expr| matches!(expr.kind, Kind::Slot(_) | Kind::Property(..));
        let keys = self.items.iter().filter(|item| !item.aggregates);
        let keys = keys.filter(|item| !beside_aggregate || is_plain(&item.expr));
        expr.substitute(
            &keys
                .map(|item| (&item.expr, item.column.slot))
                .collect::<Vec<_>>(),
        );
        let Some(Variable { name, slot, .. }) = self.missing(expr) else {
            return Ok(());
        };
        let is_in_key = |item: &Item| !item.aggregates && item.expr.reads().contains(slot);
        let is_unclear = beside_aggregate && self.items.iter().any(is_in_key);
        let message =
            format!("`{name}` is gone once rows are grouped or made distinct: make it a column");
        Err(Error::new(
            if is_unclear {
                ErrorKind::Aggregation
            } else {
                kind
            },
            message,
        )
        .at(expr.span.start))
    }
}

fn reads_any(expr: &Expr, aggregates: &[Aggregate]) -> bool {
    let reads = expr.reads();
    aggregates.iter().any(|own| reads.contains(&own.slot))
}

impl<'g> Binder<'_, 'g> {
    fn items(&mut self, clause: &ProjectionClause) -> Result<Vec<Item<'g>>> {
        let mut items: Vec<Item> = Vec::new();
        for item in &clause.items {
            let ProjectionItemKind::Expression { expression, .. } = &item.kind else {
                let mut all = self.scope.clone();
                all.reverse();
                all.sort_by(|a, b| a.name.cmp(&b.name));
                all.dedup_by(|a, b| a.name == b.name);
                items.extend(all.into_iter().map(|column| Item {
                    expr: Expr::slot(column.slot, item.span.range()),
                    column,
                    aggregates: false,
                    unnamed: None,
                }));
                continue;
            };
            let (expr, types) = self.expression(expression)?;
            let given = name_of(&item.kind).map(|name| self.spelling(name));
            let name = String::from(given.as_deref().unwrap_or(self.source(expression.span)));
            if items.iter().any(|other| other.column.name == name) {
                return fail(
                    ErrorKind::Conflict,
                    item.span,
                    format!("two columns are named `{name}`"),
                );
            }
            // A variable that is passed on, and a bare aggregate, keep their slots.
            let slot = expr.as_slot().unwrap_or_else(|| self.new_slot());
            items.push(Item {
                column: Variable { name, slot, types },
                aggregates: reads_any(&expr, self.aggregates.as_deref().unwrap_or_default()),
                unnamed: given.is_none().then_some(item.span),
                expr,
            });
        }
        Ok(items)
    }

    /// The number after SKIP or LIMIT.
    fn amount(&mut self, written: Option<&ast::Expr>, word: &str) -> Result<Option<u64>> {
        let Some(written) = written else {
            return Ok(None);
        };
        let (expr, _) = self.nested(|binder| binder.expression(written))?;
        if !expr.reads().is_empty() {
            return fail(
                ErrorKind::Argument,
                written.span,
                format!("{word} cannot depend on a variable"),
            );
        }
        let computed = Machine::new(self.context, self.slots, false).eval(&expr)?;
        let (kind, value) = match computed {
            Value::Int(count @ 0..) => return Ok(Some(count as u64)),
            Value::Int(_) => (ErrorKind::Argument, computed),
            other => (ErrorKind::Type, other),
        };
        let message = format!(
            "{word} takes an integer from 0 up, not {}",
            value.described()
        );
        let error = Error::new(kind, message).at(written.span.start);
        Err(if matches!(written.kind, ExprKind::Parameter(_)) {
            error.of_data()
        } else {
            error
        })
    }

    /// Adds a projection, and makes its columns the scope.
    pub(super) fn projection(
        &mut self,
        clause: &ProjectionClause,
        filter: Option<&ast::Expr>,
        pipeline: &mut Pipeline<'g>,
        needs_names: bool,
    ) -> Result<Vec<Variable>> {
        self.aggregates = Some(Vec::new());
        let mut items = self.items(clause)?;
        self.aggregates.take_if(|found| found.is_empty());
        let own_aggregates = self.aggregates.as_ref().map_or(0, Vec::len);
        let distinct =
            (clause.quantifier.as_ref()).is_some_and(|q| q.kind == SetQuantifier::Distinct);
        let skip = self.amount(clause.skip.as_ref().or(clause.offset.as_ref()), "SKIP")?;
        let limit = self.amount(clause.limit.as_ref(), "LIMIT")?;

        // ORDER BY and WHERE see the columns, and behind them the variables from before.
        let columns: Vec<Variable> = items.iter().map(|item| item.column.clone()).collect();
        let mut dropped = self.scope[self.inherited..].to_vec();
        dropped.retain(|old| columns.iter().all(|column| column.slot != old.slot));
        self.scope.extend(columns.iter().cloned());
        let mut keys = Vec::new();
        for key in clause.order_by.iter().flat_map(|order| &order.items) {
            let descending =
                (key.direction.as_ref()).is_some_and(|d| d.kind == SortDirection::Descending);
            // The text of a column is that column, even if an alias has hidden a variable in it.
            let text = self.source(key.expression.span);
            let same = (items.iter())
                .find(|item| item.aggregates && self.text[item.expr.span.clone()] == *text);
            let expr = match same {
                Some(item) => Expr::slot(item.column.slot, key.span.range()),
                None => self.expression(&key.expression)?.0,
            };
            keys.push((expr, descending));
        }
        let mut aggregates = self.aggregates.take().unwrap_or_default();
        let mut filter = filter.map(|filter| self.condition(filter)).transpose()?;
        self.scope.truncate(self.inherited);
        self.scope.extend(columns.iter().cloned());

        if distinct || own_aggregates > 0 {
            let survivors = Survivors {
                items: &items,
                dropped,
            };
            for arg in aggregates[own_aggregates..]
                .iter()
                .flat_map(|own| &own.args)
            {
                let is_new = |item: &Item| item.expr.as_slot().is_none() || item.aggregates;
                let mut new = items
                    .iter()
                    .filter(|item| is_new(item))
                    .map(|item| item.column.slot);
                if survivors.missing(arg).is_some() || new.any(|slot| arg.reads().contains(&slot)) {
                    let message = "an aggregate in ORDER BY must also be a column";
                    return Err(Error::new(ErrorKind::Undefined, message).at(arg.span.start));
                }
            }
            for expr in keys.iter_mut().map(|key| &mut key.0).chain(&mut filter) {
                survivors.adapt(expr, reads_any(expr, &aggregates), ErrorKind::Undefined)?;
            }
            let mut exprs: Vec<Expr> = items.iter().map(|item| item.expr.clone()).collect();
            for (expr, _) in exprs
                .iter_mut()
                .zip(&items)
                .filter(|pair| pair.1.aggregates)
            {
                survivors.adapt(expr, true, ErrorKind::Aggregation)?;
            }
            items
                .iter_mut()
                .zip(exprs)
                .for_each(|(item, expr)| item.expr = expr);
        }
        if let Some(span) = items
            .iter()
            .find_map(|item| item.unnamed)
            .filter(|_| needs_names)
        {
            return fail(
                ErrorKind::Syntax,
                span,
                "this expression needs a name: add AS and one",
            );
        }
        count_rows(&mut aggregates, pipeline);

        let wanted = limit.map(|limit| limit.saturating_add(skip.unwrap_or(0)) as usize);
        let top = (keys.first().zip(wanted)).filter(|_| !distinct && aggregates.is_empty());
        let top = top.and_then(|((key, descending), rows)| {
            let column = items
                .iter()
                .find(|item| Some(item.column.slot) == key.as_slot());
            let (slot, key) = column.map_or(key, |item| &item.expr).as_property()?;
            Some(Top {
                slot,
                key,
                descending: *descending,
                rows,
            })
        });
        let presorted = self.flush(pipeline, top)?;
        let steps = &mut pipeline.steps;
        let mut computed: Vec<(Slot, Expr)> = Vec::new();
        if aggregates.is_empty() {
            computed.extend(items.into_iter().map(|item| (item.column.slot, item.expr)));
        } else {
            let (later, keys): (Vec<_>, Vec<_>) =
                items.into_iter().partition(|item| item.aggregates);
            computed.extend(later.into_iter().map(|item| (item.column.slot, item.expr)));
            let detail: Vec<&str> = keys.iter().map(|key| &*key.column.name).collect();
            let detail = detail.join(", ");
            let keys = keys.into_iter().map(|item| (item.column.slot, item.expr));
            steps.push(Step::new(Op::Group(keys.collect(), aggregates), detail));
        }
        computed.retain(|(slot, expr)| expr.as_slot() != Some(*slot));
        // A column that neither DISTINCT nor the order needs is computed only for the rows kept.
        let sorted_by: Vec<Slot> = keys.iter().flat_map(|key| key.0.reads()).collect();
        let is_early =
            |own: &(Slot, Expr)| distinct || limit.is_none() || sorted_by.contains(&own.0);
        let (early, late): (Vec<_>, Vec<_>) = computed.into_iter().partition(is_early);
        let set = |(slot, expr): (Slot, Expr<'g>)| {
            let detail = &self.text[expr.span.clone()];
            Step::new(Op::Set(slot, expr), detail)
        };
        steps.extend(early.into_iter().map(set));
        if distinct {
            steps.push(Step::new(
                Op::Distinct(columns.iter().map(|c| c.slot).collect()),
                "",
            ));
        }
        if let Some(order) = &clause.order_by {
            let sort = Sort {
                keys,
                top: wanted,
                presorted,
                keep: Vec::new(),
            };
            steps.push(Step::new(Op::Sort(sort), self.source(order.span)));
        }
        if skip.or(limit).is_some() {
            let detail = [
                skip.map(|n| format!("skip {n}")),
                limit.map(|n| n.to_string()),
            ];
            let detail = detail.into_iter().flatten().collect::<Vec<_>>().join(", ");
            steps.push(Step::new(
                Op::Slice(skip.unwrap_or(0), limit.unwrap_or(u64::MAX)),
                detail,
            ));
        }
        steps.extend(late.into_iter().map(set));
        if let Some(filter) = filter {
            let detail = &self.text[filter.span.clone()];
            steps.push(Step::new(Op::Filter(filter), detail));
        }
        Ok(columns)
    }
}

/// Turns `count(x)` into `count(*)` where the waiting pattern binds `x`, which is then never null.
fn count_rows(aggregates: &mut [Aggregate], pipeline: &Pipeline) {
    for aggregate in aggregates {
        let slot = aggregate.args.first().and_then(Expr::as_slot);
        if (aggregate.function, aggregate.distinct) == (Aggregator::Count, false)
            && pipeline.pattern.writes().any(|own| Some(own) == slot)
        {
            aggregate.args.clear();
        }
    }
}
