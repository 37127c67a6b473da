//! Binds expressions, checks their types, and computes those that are constant.

use open_cypher::Span;
use open_cypher::ast::{
    self, ExprKind, IsPredicate, LiteralKind, MapProjectionItemKind, Name, ParameterName,
    QuantifiedPredicateKind,
};

use crate::bind::{Binder, Type, Typed, expect, fail, unsupported};
use crate::error::{Error, ErrorKind, Result, suggestion};
use crate::limits::EXPRESSION_DEPTH;
use crate::plan::expr::{Expr, Kind, Loop};
use crate::run::Machine;
use crate::values::Value;
use crate::values::compare::Comparison;
use crate::values::types::Types;

/// A constant, with its type.
pub fn constant(value: Value<'_>, span: Span) -> Typed<'_> {
    let types = Types::of(&value).into();
    (Expr::constant(value, span.range()), types)
}

/// A literal's value. The sign is given apart, since the lowest integer has no positive twin.
pub fn literal<'g>(literal: &ast::Literal, sign: i128) -> Result<Value<'g>> {
    let too_large =
        || Error::new(ErrorKind::Syntax, "the number is too large").at(literal.span.start);
    Ok(match &literal.kind {
        LiteralKind::Null => Value::Null,
        LiteralKind::Boolean(truth) => Value::Bool(*truth),
        LiteralKind::String(text) => Value::text(text.value.clone()),
        LiteralKind::Integer(number) => {
            let digits = number.text.replace('_', "");
            let (digits, radix) = match number.radix {
                ast::IntegerRadix::Hexadecimal => (&digits[2..], 16),
                ast::IntegerRadix::Octal => (digits[1..].trim_start_matches(['o', 'O']), 8),
                _ => (&*digits, 10),
            };
            let size = i128::from_str_radix(digits, radix).map_err(|_| too_large())?;
            Value::Int((size * sign).try_into().map_err(|_| too_large())?)
        }
        LiteralKind::Float(number) => {
            let digits = number.text.replace('_', "");
            let is_named = digits.starts_with(char::is_alphabetic);
            let digits = digits.trim_end_matches(|c| !is_named && "fFdD".contains(c));
            let size = digits
                .parse()
                .ok()
                .filter(|n: &f64| is_named || n.is_finite());
            Value::Float(size.ok_or_else(too_large)? * sign as f64)
        }
        _ => return unsupported(literal.span, "this literal"),
    })
}

impl<'g> Binder<'_, 'g> {
    pub(super) fn expressions<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e ast::Expr>,
    ) -> Result<Vec<Typed<'g>>> {
        exprs
            .into_iter()
            .map(|expr| self.expression(expr))
            .collect()
    }

    /// Binds an expression that must be true, false or null. Only here may it be a pattern.
    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Result<Expr<'g>> {
        match &expr.kind {
            ExprKind::Parenthesized(inner) => self.condition(inner),
            ExprKind::Pattern(pattern) => {
                self.nested(|binder| binder.pattern_test(pattern, expr.span))
            }
            _ => {
                let typed = self.expression(expr)?;
                expect(&typed, Types::BOOL, "a condition")?;
                Ok(typed.0)
            }
        }
    }

    pub(super) fn conditions(&mut self, exprs: &[&ast::Expr]) -> Result<Vec<Typed<'g>>> {
        let typed = |expr: &&ast::Expr| Ok((self.condition(expr)?, Types::BOOL.into()));
        exprs.iter().map(typed).collect()
    }

    /// An operation on its arguments, or its value if they are constant. If computing that fails,
    /// the error waits until a row needs the value.
    pub(super) fn build(
        &self,
        kind: Kind<'g>,
        args: Vec<Typed<'g>>,
        types: impl Into<Type>,
        span: Span,
    ) -> Result<Typed<'g>> {
        let expr = Expr::new(
            kind,
            args.into_iter().map(|arg| arg.0).collect(),
            span.range(),
        );
        let varies = match expr.kind {
            Kind::Call(function) => ["rand", "range"].contains(&function.name),
            Kind::Loop(..) | Kind::Reduce(..) | Kind::Let(_) => true,
            _ => false,
        };
        if varies || expr.args.iter().any(|arg| arg.as_constant().is_none()) {
            return Ok((expr, types.into()));
        }
        let computed = Machine::new(self.context, 0, false).eval(&expr);
        match computed {
            Ok(value) => Ok((Expr::constant(value, span.range()), types.into())),
            Err(error) if error.is_exhaustion() => Err(error),
            Err(_) => Ok((expr, types.into())),
        }
    }

    pub(super) fn parameter(&self, name: &str, span: Span) -> Result<Typed<'g>> {
        let given = &self.options.parameters;
        let Some((_, value)) = given.iter().find(|(own, _)| own == name) else {
            let hint = suggestion(name, given.iter().map(|own| &*own.0));
            return fail(
                ErrorKind::Undefined,
                span,
                format!("the parameter `${name}` has no value{hint}"),
            );
        };
        let value = self.context.budget.admit(value.clone())?;
        Ok((Expr::constant(value, span.range()), Types::ANY.into()))
    }

    pub(super) fn expression(&mut self, expr: &ast::Expr) -> Result<Typed<'g>> {
        if self.depth == EXPRESSION_DEPTH {
            let advice = "use a list in place of a long chain of operators";
            return Err(Error::limit("query_nesting", EXPRESSION_DEPTH, advice).at(expr.span.start));
        }
        self.depth += 1;
        let typed = self.lower(expr, expr.span);
        self.depth -= 1;
        typed
    }

    fn lower(&mut self, expr: &ast::Expr, span: Span) -> Result<Typed<'g>> {
        match &expr.kind {
            ExprKind::Literal(found) => Ok(constant(literal(found, 1)?, span)),
            ExprKind::Variable(name) => self.read(name),
            ExprKind::Parameter(parameter) => {
                let (ParameterName::Named(name) | ParameterName::Positional(name)) =
                    &parameter.name
                else {
                    return unsupported(span, "this parameter");
                };
                self.parameter(name, span)
            }
            ExprKind::Parenthesized(inner) => self.expression(inner),
            ExprKind::List(items) => {
                let args = self.expressions(items)?;
                let items = args.iter().fold(Types::NULL, |all, arg| all.or(arg.1.own));
                self.build(
                    Kind::List,
                    args,
                    Type {
                        own: Types::LIST,
                        items,
                    },
                    span,
                )
            }
            ExprKind::Map(entries) => {
                let args = self.expressions(entries.iter().map(|entry| &entry.value))?;
                let keys = entries.iter().map(|entry| entry.key.kind.text.clone());
                self.build(Kind::Map(keys.collect()), args, Types::MAP, span)
            }
            ExprKind::MapProjection(projection) => self.map_projection(projection, span),
            ExprKind::Unary { operator, operand } => self.unary(operator.kind, operand, span),
            ExprKind::Binary {
                left,
                operator,
                right,
            } => self.binary(operator.kind, left, right, span),
            ExprKind::Is {
                expression,
                negated,
                predicate,
            } => {
                let operand = self.expression(expression)?;
                let kind = match predicate {
                    IsPredicate::Null => Kind::IsNull,
                    IsPredicate::Label(labels) => {
                        expect(&operand, Types::NODE.or(Types::REL), "a label")?;
                        self.label_test(labels, operand.1.own)
                    }
                    _ => return unsupported(span, "this test (see valueType())"),
                };
                let test = self.build(kind, vec![operand], Types::BOOL, span)?;
                if *negated {
                    self.build(Kind::Not, vec![test], Types::BOOL, span)
                } else {
                    Ok(test)
                }
            }
            ExprKind::Property { expression, key } => {
                let base = self.expression(expression)?;
                self.read_property(base, key, span)
            }
            ExprKind::Index { expression, index }
            | ExprKind::DynamicProperty {
                expression,
                key: index,
            } => {
                let args = self.expressions([&**expression, index])?;
                self.build(Kind::Item, args, Types::ANY, span)
            }
            ExprKind::Slice {
                expression,
                lower,
                upper,
            } => {
                let mut args = vec![self.expression(expression)?];
                for (end, default) in [(lower, 0), (upper, i64::MAX)] {
                    let given = end.as_ref().map(|end| self.expression(end)).transpose()?;
                    args.push(given.unwrap_or(constant(Value::Int(default), span)));
                }
                self.build(Kind::Slice, args, Types::LIST, span)
            }
            ExprKind::Function(call) => self.function(call, span),
            ExprKind::Case(case) => self.case(case, span),
            ExprKind::ListComprehension(each) => {
                let parts = [each.predicate.as_deref(), each.projection.as_deref()];
                self.each_item(Loop::Collect, &each.variable, &each.list, parts, span)
            }
            ExprKind::QuantifiedPredicate(each) => {
                let kind = match each.kind.kind {
                    QuantifiedPredicateKind::All => Loop::All,
                    QuantifiedPredicateKind::Any => Loop::Any,
                    QuantifiedPredicateKind::None => Loop::None,
                    QuantifiedPredicateKind::Single => Loop::Single,
                    _ => return unsupported(span, "this quantifier"),
                };
                self.each_item(
                    kind,
                    &each.variable,
                    &each.list,
                    [Some(&each.predicate), None],
                    span,
                )
            }
            ExprKind::Reduce(fold) => {
                let mut args = self.expressions([&*fold.initial, &fold.list])?;
                self.nested(|binder| {
                    let total = binder.shadow(&fold.accumulator.kind.text, Types::ANY);
                    let item = binder.shadow(&binder.spelling(&fold.variable), args[1].1.items);
                    args.push(binder.expression(&fold.expression)?);
                    binder.build(Kind::Reduce(total, item), args, Types::ANY, span)
                })
            }
            ExprKind::PatternComprehension(each) => {
                self.nested(|b| b.pattern_comprehension(each, span))
            }
            ExprKind::Subquery(inner) => self.nested(|binder| binder.inner_query(inner, span)),
            ExprKind::Pattern(_) => {
                let message =
                    "a pattern is not a value: use EXISTS { … }, COUNT { … } or [pattern | value]";
                fail(ErrorKind::Syntax, span, message)
            }
            _ => fail(ErrorKind::Syntax, span, "a value is expected"),
        }
    }

    fn read(&self, name: &Name) -> Result<Typed<'g>> {
        let variable = self.variable(name)?;
        Ok((Expr::slot(variable.slot, name.span.range()), variable.types))
    }

    pub(super) fn read_property(
        &mut self,
        base: Typed<'g>,
        key: &Name,
        span: Span,
    ) -> Result<Typed<'g>> {
        if !Types::KEYED
            .or(Types::MOMENT)
            .or(Types::DURATION)
            .admits(base.1.own)
        {
            let message = format!(
                "a value of type {} has no property `{}`",
                base.1.own, key.kind.text
            );
            return fail(ErrorKind::Type, span, message);
        }
        let kind = self.property(key, base.1.own);
        self.build(kind, vec![base], Types::ANY, span)
    }

    fn case(&mut self, case: &ast::CaseExpression, span: Span) -> Result<Typed<'g>> {
        let operand = self.expressions(case.operand.as_deref())?.pop();
        let (slot, mut args, mut types) = (self.new_slot(), Vec::new(), Types::NULL);
        for arm in &case.alternatives {
            let mut tests = Vec::new();
            for when in &arm.when {
                tests.push(match &operand {
                    None => (self.condition(when)?, Types::BOOL.into()),
                    Some((_, own)) => {
                        let sides = vec![
                            (Expr::slot(slot, span.range()), *own),
                            self.expression(when)?,
                        ];
                        self.compare(Comparison::Equal, sides, when.span)?
                    }
                });
            }
            let result = self.expression(&arm.then)?;
            types = types.or(result.1.own);
            args.extend([self.build(Kind::Or, tests, Types::BOOL, arm.span)?, result]);
        }
        let default = self.expressions(case.else_expression.as_deref())?.pop();
        let default = default.unwrap_or(constant(Value::Null, span));
        types = types.or(default.1.own);
        args.push(default);
        let choice = self.build(Kind::Case, args, types, span)?;
        match operand {
            Some(operand) => self.build(Kind::Let(slot), vec![operand, choice], types, span),
            None => Ok(choice),
        }
    }

    fn each_item(
        &mut self,
        kind: Loop,
        variable: &Name,
        list: &ast::Expr,
        [condition, result]: [Option<&ast::Expr>; 2],
        span: Span,
    ) -> Result<Typed<'g>> {
        let list = self.expression(list)?;
        self.nested(|binder| {
            let slot = binder.shadow(&binder.spelling(variable), list.1.items);
            let condition = binder.conditions(condition.as_slice())?.pop();
            let mut args = vec![list, condition.unwrap_or(constant(Value::Bool(true), span))];
            if kind != Loop::Collect {
                return binder.build(Kind::Loop(kind, slot), args, Types::BOOL, span);
            }
            args.push(result.map_or(binder.read(variable), |result| binder.expression(result))?);
            binder.build(Kind::Loop(kind, slot), args, Types::LIST, span)
        })
    }

    fn map_projection(&mut self, projection: &ast::MapProjection, span: Span) -> Result<Typed<'g>> {
        let base = self.expression(&projection.base)?;
        expect(&base, Types::KEYED, "a map projection")?;
        let (slot, mut keys, mut values, mut all) =
            (self.new_slot(), Vec::new(), Vec::new(), false);
        let own = (Expr::slot(slot, span.range()), base.1);
        for item in &projection.items {
            let (key, value) = match &item.kind {
                MapProjectionItemKind::Property(key) => {
                    (key, self.read_property(own.clone(), key, item.span)?)
                }
                MapProjectionItemKind::Variable(name) => (name, self.read(name)?),
                MapProjectionItemKind::Entry(entry) => (&entry.key, self.expression(&entry.value)?),
                MapProjectionItemKind::AllProperties => {
                    all = true;
                    continue;
                }
                _ => return unsupported(item.span, "this item"),
            };
            keys.push(key.kind.text.clone());
            values.push(value);
        }
        let mut map = self.build(Kind::Map(keys), values, Types::MAP, span)?;
        if all {
            map = self.build(Kind::Overlay, vec![own.clone(), map], Types::MAP, span)?;
        }
        let is_null = self.build(Kind::IsNull, vec![own.clone()], Types::BOOL, span)?;
        let choice = self.build(Kind::Case, vec![is_null, own, map], Types::MAP, span)?;
        self.build(Kind::Let(slot), vec![base, choice], Types::MAP, span)
    }
}
