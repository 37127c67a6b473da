//! Binds calls of functions, aggregates and procedures.

use open_cypher::Span;
use open_cypher::ast::{
    self, ExprKind, FunctionInvocation, ProjectionItemKind, QualifiedName, SetQuantifier,
    YieldClause,
};

use crate::bind::clauses::name_of;
use crate::bind::{Binder, Type, Typed, expect, fail};
use crate::error::{ErrorKind, Result, suggestion};
use crate::functions::Function;
use crate::plan::expr::{Expr, Kind};
use crate::plan::step::{Aggregate, Op};
use crate::procedures::Procedure;
use crate::run::aggregates::Aggregator;
use crate::values::types::Types;

fn check_arity(name: &str, given: usize, (least, most): (usize, usize), span: Span) -> Result<()> {
    let takes = match (least, most) {
        _ if (least..=most).contains(&given) => return Ok(()),
        (1, 1) => "1 argument".into(),
        _ if least == most => format!("{least} arguments"),
        (_, usize::MAX) => format!("{least} or more arguments"),
        _ => format!("{least} to {most} arguments"),
    };
    fail(
        ErrorKind::Argument,
        span,
        format!("{name}() takes {takes}, not {given}"),
    )
}

impl<'g> Binder<'_, 'g> {
    fn dotted(&self, name: &QualifiedName) -> String {
        let parts = name
            .parts
            .iter()
            .map(|part| self.source(part.span).trim_matches('`'));
        parts.collect::<Vec<_>>().join(".")
    }

    pub(super) fn function(&mut self, call: &FunctionInvocation, span: Span) -> Result<Typed<'g>> {
        let (name, given) = (self.dotted(&call.name), &call.arguments[..]);
        if let Some(function) = Aggregator::named(&name) {
            return self.aggregate(function, &name, call, span);
        }
        if let Some(word) = &call.quantifier {
            return fail(
                ErrorKind::Syntax,
                word.span,
                format!("{name}() is not an aggregate"),
            );
        }
        if let ("exists", [only]) = (&*name.to_lowercase(), given)
            && matches!(only.kind, ExprKind::Pattern(_))
        {
            return Ok((self.condition(only)?, Types::BOOL.into()));
        }
        let args = self.expressions(given)?;
        if name.eq_ignore_ascii_case("coalesce") {
            check_arity(&name, args.len(), (1, usize::MAX), span)?;
            let types = args.iter().fold(Types::NULL, |all, arg| all.or(arg.1.own));
            return self.build(Kind::Coalesce, args, types, span);
        }
        let Some(function) = Function::named(&name) else {
            let known = Function::all().map(|function| function.name);
            let known = known
                .chain(Aggregator::ALL.map(|own| own.1))
                .chain(["coalesce"]);
            let message = format!("there is no function `{name}`{}", suggestion(&name, known));
            return fail(ErrorKind::Undefined, span, message);
        };
        check_arity(
            &name,
            args.len(),
            (function.required, function.takes.len()),
            span,
        )?;
        for (arg, takes) in args.iter().zip(function.takes) {
            expect(arg, *takes, &format!("{name}()"))?;
        }
        let items = match function.name {
            "nodes" => Types::NODE,
            "relationships" => Types::REL,
            _ => Types::ANY,
        };
        let own = function.gives;
        self.build(Kind::Call(function), args, Type { own, items }, span)
    }

    /// An aggregate is computed by the grouping step, so the expression only reads its slot.
    fn aggregate(
        &mut self,
        function: Aggregator,
        name: &str,
        call: &FunctionInvocation,
        span: Span,
    ) -> Result<Typed<'g>> {
        if self.aggregates.is_none() {
            let message = format!(
                "{name}() cannot be used here: aggregate in WITH or RETURN, and use the result"
            );
            return fail(ErrorKind::Aggregation, span, message);
        }
        let distinct =
            (call.quantifier.as_ref()).is_some_and(|q| q.kind == SetQuantifier::Distinct);
        let args = match &call.arguments[..] {
            [all] if matches!(all.kind, ExprKind::Wildcard) && function == Aggregator::Count => {
                Vec::new()
            }
            given => {
                check_arity(
                    name,
                    given.len(),
                    (function.arity(), function.arity()),
                    span,
                )?;
                self.nested(|binder| binder.expressions(given))?
            }
        };
        let (takes, own) = function.signature();
        let items = args.first().map_or(Types::ANY, |first| first.1.own);
        if let Some(first) = args.first() {
            expect(first, takes, &format!("{name}()"))?;
        }
        let args: Vec<Expr> = args.into_iter().map(|arg| arg.0).collect();
        if args.iter().any(Expr::is_random) {
            return fail(
                ErrorKind::Aggregation,
                span,
                "rand() cannot be aggregated: name it in a WITH first",
            );
        }
        let (fresh, known) = (self.new_slot(), self.aggregates.get_or_insert_default());
        let is_same = |own: &&Aggregate<'g>| {
            (own.function, own.distinct, &own.args) == (function, distinct, &args)
        };
        let slot = known.iter().find(is_same).map_or(fresh, |own| own.slot);
        if slot == fresh {
            known.push(Aggregate {
                function,
                distinct,
                args,
                slot,
            });
        }
        let items = if function == Aggregator::Collect {
            items
        } else {
            Types::ANY
        };
        Ok((Expr::slot(slot, span.range()), Type { own, items }))
    }

    /// A procedure's arguments. A statement that is only a call may take them from the parameters.
    fn arguments(
        &mut self,
        procedure: &Procedure,
        given: Option<&[ast::Expr]>,
        span: Span,
    ) -> Result<Vec<Expr<'g>>> {
        let (name, parameters) = (&procedure.name, &procedure.parameters);
        let required = parameters.iter().filter(|own| !own.optional);
        let args = match given {
            Some(given) => self.expressions(given)?,
            None => (required.clone().map(|own| self.parameter(&own.name, span)))
                .collect::<Result<_>>()?,
        };
        check_arity(name, args.len(), (required.count(), parameters.len()), span)?;
        for (arg, parameter) in args.iter().zip(parameters) {
            let user = format!("`{}` of {name}()", parameter.name);
            expect(arg, parameter.takes(), &user).map_err(|error| {
                match parameter.takes().overlaps(Types::NODE) {
                    true => error.advising(&format!("write MATCH (n {{title: …}}) CALL {name}(n)")),
                    false => error,
                }
            })?;
        }
        Ok(args.into_iter().map(|arg| arg.0).collect())
    }

    pub(super) fn call(
        &mut self,
        name: &QualifiedName,
        given: Option<&[ast::Expr]>,
        yields: Option<&YieldClause>,
        is_alone: bool,
    ) -> Result<Op<'g>> {
        let (span, name, known) = (name.span, self.dotted(name), &self.options.procedures);
        let Some(procedure) = known
            .iter()
            .find(|own| own.name.eq_ignore_ascii_case(&name))
        else {
            let hint = suggestion(&name, known.iter().map(|own| &*own.name));
            return fail(
                ErrorKind::Undefined,
                span,
                format!("there is no procedure `{name}`{hint}"),
            );
        };
        if !is_alone && (given.is_none() || yields.is_some_and(|yields| yields.all)) {
            let message = "within a query, a call needs brackets and must name what it yields";
            return fail(ErrorKind::Syntax, span, message);
        }
        let args = self.arguments(procedure, given, span)?;
        let (offered, mut columns) = (&procedure.columns, Vec::new());
        if is_alone && yields.is_none_or(|yields| yields.all) {
            let all = offered.iter().enumerate();
            columns.extend(all.map(|(at, (name, types))| (at, self.shadow(name, *types))));
        }
        for item in yields.iter().flat_map(|yields| &yields.items) {
            let ProjectionItemKind::Expression { expression, .. } = &item.kind else {
                continue;
            };
            let wanted = self.source(expression.span).trim_matches('`');
            let at = offered.iter().position(|column| column.0 == wanted);
            let Some((at, alias)) = at.zip(name_of(&item.kind)) else {
                let names: Vec<&str> = offered.iter().map(|column| &*column.0).collect();
                let message = format!("{name}() yields {}, not `{wanted}`", names.join(", "));
                return fail(ErrorKind::Undefined, item.span, message);
            };
            columns.push((at, self.declare(alias, offered[at].1)?));
        }
        Ok(Op::Call(procedure.clone(), args, columns))
    }
}
