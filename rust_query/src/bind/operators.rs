//! Binds the prefix and infix operators.

use std::rc::Rc;

use open_cypher::Span;
use open_cypher::ast::{self, BinaryOperator as Binary, ExprKind, LiteralKind, UnaryOperator};

use crate::bind::expressions::{constant, literal};
use crate::bind::{Binder, Typed, expect};
use crate::error::{Error, Result};
use crate::limits::EXPRESSION_DEPTH;
use crate::plan::expr::{Expr, Kind, Shared};
use crate::values::Value;
use crate::values::arithmetic::Operator;
use crate::values::compare::Comparison;
use crate::values::types::Types;

/// A constant list longer than this is searched by hash.
const SHORT_LIST: usize = 8;

fn comparison(operator: Binary) -> Option<Comparison> {
    Some(match operator {
        Binary::Equal => Comparison::Equal,
        Binary::NotEqual => Comparison::NotEqual,
        Binary::Less => Comparison::Less,
        Binary::LessEqual => Comparison::LessOrEqual,
        Binary::Greater => Comparison::Greater,
        Binary::GreaterEqual => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

impl<'g> Binder<'_, 'g> {
    pub(super) fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: &ast::Expr,
        span: Span,
    ) -> Result<Typed<'g>> {
        if operator == UnaryOperator::Not {
            let args = self.conditions(&[operand])?;
            return self.build(Kind::Not, args, Types::BOOL, span);
        }
        if let (UnaryOperator::Minus, ExprKind::Literal(found)) = (operator, &operand.kind)
            && matches!(found.kind, LiteralKind::Integer(_) | LiteralKind::Float(_))
        {
            return Ok(constant(literal(found, -1)?, span));
        }
        let (operand, signed) = (self.expression(operand)?, Types::NUMBER.or(Types::DURATION));
        expect(&operand, signed, "a sign")?;
        match operator {
            UnaryOperator::Minus => self.build(Kind::Negate, vec![operand], signed, span),
            _ => Ok(operand),
        }
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        args: Vec<Typed<'g>>,
        span: Span,
    ) -> Result<Typed<'g>> {
        self.check_comparable([&args[0].0, &args[1].0], false);
        self.check_comparable([&args[1].0, &args[0].0], false);
        self.build(Kind::Compare(comparison), args, Types::BOOL, span)
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Result<Typed<'g>> {
        if let Some(own) = comparison(operator) {
            return self.chain(own, left, right, span);
        }
        if let Binary::And | Binary::Or | Binary::Xor = operator {
            // A run of ANDs or ORs becomes one operation, so it may be of any length.
            let mut operands = vec![right, left];
            while let Some(ExprKind::Binary {
                left,
                operator: own,
                right,
            }) = operands.last().map(|last| &last.kind)
                && own.kind == operator
                && operator != Binary::Xor
            {
                operands.splice(operands.len() - 1.., [&**right, left]);
            }
            operands.reverse();
            let (args, kind) = (
                self.conditions(&operands)?,
                match operator {
                    Binary::And => Kind::And,
                    Binary::Or => Kind::Or,
                    _ => Kind::Xor,
                },
            );
            return self.build(kind, args, Types::BOOL, span);
        }
        let args = self.expressions([left, right])?;
        let arithmetic = match operator {
            Binary::StartsWith => return self.compare(Comparison::StartsWith, args, span),
            Binary::EndsWith => return self.compare(Comparison::EndsWith, args, span),
            Binary::Contains => return self.compare(Comparison::Contains, args, span),
            Binary::RegexMatch => return self.build(Kind::Matches, args, Types::BOOL, span),
            Binary::In => return self.membership(args, span),
            Binary::Subtract => Operator::Subtract,
            Binary::Multiply => Operator::Multiply,
            Binary::Divide => Operator::Divide,
            Binary::Remainder => Operator::Remainder,
            Binary::Power => Operator::Power,
            _ => Operator::Add,
        };
        for arg in &args {
            expect(
                arg,
                arithmetic.operands(),
                &format!("`{}`", arithmetic.symbol()),
            )?;
        }
        let is_numeric = args
            .iter()
            .all(|arg| arg.1.own.or(Types::NUMBER) == Types::NUMBER);
        let types = if is_numeric {
            Types::NUMBER
        } else {
            Types::ANY
        };
        self.build(Kind::Arithmetic(arithmetic), args, types, span)
    }

    /// A comparison. `a < b < c` is `a < b AND b < c`.
    fn chain(
        &mut self,
        last: Comparison,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Result<Typed<'g>> {
        let (mut operands, mut comparisons) = (vec![right, left], vec![last]);
        while let Some(ExprKind::Binary {
            left,
            operator,
            right,
        }) = operands.last().map(|last| &last.kind)
            && let Some(own) = comparison(operator.kind)
        {
            operands.splice(operands.len() - 1.., [&**right, left]);
            comparisons.push(own);
        }
        let mut operands = self.expressions(operands.into_iter().rev())?;
        if operands.len() == 2 {
            return self.compare(last, operands, span);
        }
        // An operand in the middle is used twice. Unless it is plain it is computed once, in a slot.
        let (mut computed, middle) = (Vec::new(), 1..operands.len() - 1);
        for (operand, _) in &mut operands[middle] {
            if operand.args.iter().any(|arg| !arg.args.is_empty()) || operand.is_random() {
                let slot = self.new_slot();
                computed.push((
                    slot,
                    std::mem::replace(operand, Expr::slot(slot, span.range())),
                ));
            }
        }
        if computed.len() > EXPRESSION_DEPTH {
            return Err(
                Error::limit("query_nesting", EXPRESSION_DEPTH, "compare fewer values")
                    .at(span.start),
            );
        }
        let pairs = operands.windows(2).zip(comparisons.into_iter().rev());
        let tests = pairs.map(|(pair, own)| self.compare(own, pair.to_vec(), span));
        let tests = tests.collect::<Result<_>>()?;
        let (all, types) = self.build(Kind::And, tests, Types::BOOL, span)?;
        let with =
            |body, (slot, value)| Expr::new(Kind::Let(slot), vec![value, body], span.range());
        Ok((computed.into_iter().fold(all, with), types))
    }

    fn membership(&mut self, args: Vec<Typed<'g>>, span: Span) -> Result<Typed<'g>> {
        expect(&args[1], Types::LIST, "IN")?;
        self.check_comparable([&args[1].0, &args[0].0], true);
        let items = args[1].0.as_constant().map_or(&[][..], Value::members);
        let is_plain = |item: &Value| Types::TEXT.or(Types::INT).overlaps(Types::of(item));
        let kind = match items.len() > SHORT_LIST && items.iter().all(is_plain) {
            true => Kind::InSet(Shared(Rc::new(items.iter().cloned().collect()))),
            false => Kind::In,
        };
        self.build(kind, args, Types::BOOL, span)
    }
}
