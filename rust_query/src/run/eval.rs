//! Evaluates an expression on the row.

use smallvec::SmallVec;

use crate::error::Result;
use crate::functions::{item, properties, property, slice};
use crate::graph::Graph;
use crate::limits::Charge;
use crate::plan::expr::{Expr, Kind, Loop, Slot, Subquery, Yield};
use crate::run::Machine;
use crate::values::arithmetic::{Operator, overflow};
use crate::values::compare::is_in;
use crate::values::types::Types;
use crate::values::{Path, VALUE_BYTES, Value};

/// The path that starts at a node and takes these relationships, or lists of them.
fn path<'g>(graph: &dyn Graph, parts: &[Value]) -> Value<'g> {
    let Value::Node(mut node) = parts[0] else {
        return Value::Null;
    };
    let mut path = Path {
        nodes: vec![node],
        rels: Vec::new(),
    };
    for value in parts[1..].iter().flat_map(Value::members) {
        if let Value::Rel(rel) = *value {
            let ends = graph.relationship(rel);
            node = if ends.from == node {
                ends.to
            } else {
                ends.from
            };
            path.nodes.push(node);
            path.rels.push(rel);
        }
    }
    Value::path(path)
}

impl<'p, 'g> Machine<'p, 'g> {
    /// An expression's value. The commonest kinds are settled here, without a call.
    #[inline]
    pub fn eval(&mut self, expr: &'p Expr<'g>) -> Result<Value<'g>> {
        match &expr.kind {
            Kind::Slot(slot) => return Ok(self.row[*slot].clone()),
            Kind::Constant(value) => return Ok(value.clone()),
            Kind::Property(_, Some(key)) => {
                if let Kind::Slot(slot) = expr.args[0].kind
                    && let Value::Node(node) = self.row[slot]
                {
                    return Ok(self.context.graph.property(node, *key));
                }
            }
            _ => {}
        }
        self.compute(expr)
            .map_err(|error| error.at(expr.span.start))
    }

    /// The values of several expressions.
    pub(super) fn eval_all(
        &mut self,
        exprs: impl IntoIterator<Item = &'p Expr<'g>>,
    ) -> Result<SmallVec<[Value<'g>; 3]>> {
        let mut values = SmallVec::new();
        for expr in exprs {
            values.push(self.eval(expr)?);
        }
        Ok(values)
    }

    /// A condition's value. `None` is null.
    pub(super) fn truth(&mut self, expr: &'p Expr<'g>) -> Result<Option<bool>> {
        let args = &expr.args;
        Ok(match &expr.kind {
            Kind::Compare(comparison) => {
                let (a, b) = (self.eval(&args[0])?, self.eval(&args[1])?);
                self.context.budget.spend_on(&a)?;
                comparison.test(&a, &b)
            }
            Kind::Not => self.truth(&args[0])?.map(|truth| !truth),
            Kind::IsNull => Some(self.eval(&args[0])?.is_null()),
            Kind::And | Kind::Or => {
                let decisive = matches!(expr.kind, Kind::Or);
                let mut result = Some(!decisive);
                for arg in args {
                    match self.truth(arg)? {
                        Some(truth) if truth == decisive => return Ok(Some(decisive)),
                        Some(_) => {}
                        None => result = None,
                    }
                }
                result
            }
            Kind::Subquery(Yield::Exists, subquery) => {
                Some(self.count(&subquery.0.steps, true)? > 0)
            }
            _ => match self.eval(expr)? {
                Value::Bool(truth) => Some(truth),
                Value::Null => None,
                other => {
                    return Err(Types::BOOL
                        .refusal("a condition", &other)
                        .at(expr.span.start));
                }
            },
        })
    }

    #[inline(never)]
    fn compute(&mut self, expr: &'p Expr<'g>) -> Result<Value<'g>> {
        let (args, budget) = (&expr.args, &self.context.budget);
        Ok(match &expr.kind {
            Kind::Compare(_)
            | Kind::Not
            | Kind::IsNull
            | Kind::And
            | Kind::Or
            | Kind::Subquery(Yield::Exists, _) => self.truth(expr)?.into(),
            Kind::Xor => {
                let both = self.truth(&args[0])?.zip(self.truth(&args[1])?);
                both.map(|(a, b)| a != b).into()
            }
            Kind::Arithmetic(operator) => {
                let (a, b) = (self.eval(&args[0])?, self.eval(&args[1])?);
                operator.apply(&a, &b, budget)?
            }
            Kind::Case => {
                let (arms, default) = args.as_chunks();
                for [condition, result] in arms {
                    if self.truth(condition)? == Some(true) {
                        return self.eval(result);
                    }
                }
                self.eval(&default[0])?
            }
            Kind::Coalesce => {
                let mut values = args.iter().map(|arg| self.eval(arg));
                let first = values.find(|value| !matches!(value, Ok(Value::Null)));
                first.transpose()?.unwrap_or_default()
            }
            Kind::Let(slot) => {
                self.row[*slot] = self.eval(&args[0])?;
                self.eval(&args[1])?
            }
            Kind::Loop(kind, slot) => self.each_item(*kind, *slot, args)?,
            Kind::Reduce(total, slot) => self.reduce(*total, *slot, args)?,
            Kind::Subquery(Yield::Count, subquery) => {
                let count = self.count(&subquery.0.steps, false)?;
                Value::Int(count.try_into().map_err(|_| overflow())?)
            }
            Kind::Subquery(Yield::Collect(slot), subquery) => self.collect(&subquery.0, *slot)?,
            kind => {
                let values = self.eval_all(args)?;
                self.apply(kind, &values)?
            }
        })
    }

    /// The operations that need all of their arguments' values, and no slot.
    #[inline(never)]
    fn apply(&self, kind: &Kind<'g>, values: &[Value<'g>]) -> Result<Value<'g>> {
        let (context, graph, budget) = (self.context, self.context.graph, &self.context.budget);
        Ok(match (kind, values) {
            (Kind::Call(function), _) => function.call(context, values)?,
            (Kind::Property(name, _), [base]) => property(graph, base, name)?,
            (Kind::Item, [container, index]) => item(context, container, index)?,
            (Kind::Slice, [list, from, to]) => budget.admit(slice(list, from, to)?)?,
            (Kind::List, _) => budget.admit(Value::list(values.to_vec()))?,
            (Kind::Map(keys), _) => {
                budget.admit(Value::map(keys.iter().cloned().zip(values.iter().cloned())))?
            }
            (Kind::Overlay, [base, extra]) => {
                let base = properties(graph, base);
                let entries = base.entries().iter().chain(extra.entries());
                budget.admit(Value::map(entries.cloned()))?
            }
            (Kind::Path, _) => budget.admit(path(graph, values))?,
            (Kind::In, [item, list]) => {
                budget.spend_on(list)?;
                is_in(item, list).into()
            }
            (Kind::InSet(set), [item, list]) => match item {
                Value::Null => Value::Null,
                Value::List(_) | Value::Map(_) => {
                    return self.apply(&Kind::In, &[item.clone(), list.clone()]);
                }
                _ => Value::Bool(set.0.contains(item)),
            },
            (Kind::Matches, [Value::Text(text), Value::Text(pattern)]) => {
                budget.spend(8 + text.len())?;
                Value::Bool(context.matches(text, pattern)?)
            }
            (Kind::Matches, _) | (_, [Value::Null]) => Value::Null,
            (Kind::Is(nodes, _), [Value::Node(node)]) => Value::Bool(nodes.0.contains(*node)),
            (Kind::Is(_, verbs), [Value::Rel(rel)]) => {
                Value::Bool(verbs.contains(&graph.relationship(*rel).verb))
            }
            (Kind::Is(..), [other]) => {
                return Err(Types::NODE.or(Types::REL).refusal("a label", other));
            }
            (Kind::Negate, [Value::Duration(own)]) => Value::duration(own.negated()),
            (Kind::Negate, [other]) => Operator::Multiply.apply(&Value::Int(-1), other, budget)?,
            _ => unreachable!("the binder gives each operation its arguments"),
        })
    }

    #[inline(never)]
    fn each_item(&mut self, kind: Loop, slot: Slot, args: &'p [Expr<'g>]) -> Result<Value<'g>> {
        let (list, budget) = (self.eval(&args[0])?, &self.context.budget);
        if list.is_null() {
            return Ok(Value::Null);
        }
        let (mut items, mut charge) = (Vec::new(), Charge::default());
        let (mut found, mut unknown) = (0, false);
        for item in list.members() {
            budget.spend(1)?;
            self.row[slot] = item.clone();
            match (self.truth(&args[1])?, kind) {
                (None, _) => unknown = true,
                (Some(false), Loop::All) | (Some(true), Loop::None) => {
                    return Ok(Value::Bool(false));
                }
                (Some(true), Loop::Any) => return Ok(Value::Bool(true)),
                (Some(true), Loop::Collect) => {
                    items.push(self.eval(&args[2])?);
                    charge.set(items.capacity() * VALUE_BYTES);
                }
                (Some(truth), _) => found += usize::from(truth),
            }
        }
        drop(charge);
        Ok(match kind {
            Loop::Collect => budget.admit(Value::list(items))?,
            Loop::Single if found > 1 => Value::Bool(false),
            _ if unknown => Value::Null,
            Loop::Single => Value::Bool(found == 1),
            _ => Value::Bool(kind != Loop::Any),
        })
    }

    #[inline(never)]
    fn reduce(&mut self, total: Slot, slot: Slot, args: &'p [Expr<'g>]) -> Result<Value<'g>> {
        let (mut value, list) = (self.eval(&args[0])?, self.eval(&args[1])?);
        for item in list.members() {
            self.context.budget.spend(1)?;
            (self.row[total], self.row[slot]) = (value, item.clone());
            value = self.eval(&args[2])?;
        }
        Ok(if list.is_null() { list } else { value })
    }

    #[inline(never)]
    fn collect(&mut self, subquery: &'p Subquery<'g>, slot: Slot) -> Result<Value<'g>> {
        let (mut items, mut charge) = (Vec::new(), Charge::default());
        self.run(&subquery.steps, &mut |machine, _| {
            items.push(machine.row[slot].clone());
            charge.set(items.capacity() * VALUE_BYTES);
            Ok(true)
        })?;
        drop(charge);
        self.context.budget.admit(Value::list(items))
    }
}
