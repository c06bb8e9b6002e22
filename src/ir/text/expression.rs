//! Expressions: operators by precedence climbing, and what they apply to.
//!
//! A `hint` is the type that the context wants. It types the literals that nothing else does.

use super::error::Parsed;
use super::literal;
use super::operand::{Literal, Operand, Term};
use super::reader::{Binding, Reader};
use super::tokens::{Infix, Kind, Span};
use crate::ir::{BinaryOp, Cond, FloatCond, Op, Type, UnaryOp, Value};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Any,
    OrElse,
    AndAlso,
    Comparison,
    Or,
    Xor,
    And,
    Shift,
    Sum,
    Product,
}

impl Infix {
    fn level(self) -> Level {
        use Infix::*;
        match self {
            Mul | Div | UDiv | Rem | URem => Level::Product,
            Add | Sub => Level::Sum,
            Shl | Shr | UShr => Level::Shift,
            And => Level::And,
            Xor => Level::Xor,
            Or => Level::Or,
            Eq | Ne | Lt | Le | Gt | Ge | ULt | ULe | UGt | UGe => Level::Comparison,
            AndAlso => Level::AndAlso,
            OrElse => Level::OrElse,
        }
    }

    /// The operation on floats or integers. If only integers have one, the verifier objects.
    fn operation(self, is_float: bool) -> Op {
        use Infix::*;
        let pick = |int, float| Op::Binary(if is_float { float } else { int });
        let compare =
            |int, float| if is_float { Op::FloatCompare(float) } else { Op::Compare(int) };
        match self {
            Add => pick(BinaryOp::Add, BinaryOp::FAdd),
            Sub => pick(BinaryOp::Sub, BinaryOp::FSub),
            Mul => pick(BinaryOp::Mul, BinaryOp::FMul),
            Div => pick(BinaryOp::SDiv, BinaryOp::FDiv),
            UDiv => Op::Binary(BinaryOp::UDiv),
            Rem => Op::Binary(BinaryOp::SRem),
            URem => Op::Binary(BinaryOp::URem),
            Shl => Op::Binary(BinaryOp::Shl),
            Shr => Op::Binary(BinaryOp::SShr),
            UShr => Op::Binary(BinaryOp::UShr),
            And | AndAlso => Op::Binary(BinaryOp::And),
            Or | OrElse => Op::Binary(BinaryOp::Or),
            Xor => Op::Binary(BinaryOp::Xor),
            Eq => compare(Cond::Eq, FloatCond::Eq),
            Ne => compare(Cond::Ne, FloatCond::Ne),
            Lt => compare(Cond::Lt, FloatCond::Lt),
            Le => compare(Cond::Le, FloatCond::Le),
            Gt => compare(Cond::Gt, FloatCond::Gt),
            Ge => compare(Cond::Ge, FloatCond::Ge),
            ULt => Op::Compare(Cond::ULt),
            ULe => Op::Compare(Cond::ULe),
            UGt => Op::Compare(Cond::UGt),
            UGe => Op::Compare(Cond::UGe),
        }
    }

    /// The exact result on two integers that have no type.
    pub fn evaluate(self, x: i128, y: i128) -> Result<i128, &'static str> {
        use Infix::*;
        let count = u32::try_from(y).ok().filter(|&count| count < i128::BITS);
        let result = match self {
            UDiv | URem | UShr | ULt | ULe | UGt | UGe if x < 0 || y < 0 => {
                return Err("a negative constant needs a type here, as in `i32(-1)`");
            }
            Div | UDiv | Rem | URem if y == 0 => return Err("this constant divides by zero"),
            Add => x.checked_add(y),
            Sub => x.checked_sub(y),
            Mul => x.checked_mul(y),
            Div | UDiv => x.checked_div(y),
            Rem | URem => x.checked_rem(y),
            Shl => count.filter(|&count| x << count >> count == x).map(|count| x << count),
            Shr | UShr => count.map(|count| x >> count),
            And | AndAlso => Some(x & y),
            Or | OrElse => Some(x | y),
            Xor => Some(x ^ y),
            Eq => Some((x == y).into()),
            Ne => Some((x != y).into()),
            Lt | ULt => Some((x < y).into()),
            Le | ULe => Some((x <= y).into()),
            Gt | UGt => Some((x > y).into()),
            Ge | UGe => Some((x >= y).into()),
        };
        result.ok_or("this constant overflows 128 bits, or shifts by a negative count")
    }
}

impl Reader<'_, '_> {
    #[inline]
    pub fn expression(&mut self, hint: Option<Type>) -> Parsed<Operand> {
        let operand = self.operators(Level::Any, hint)?;
        Ok(self.settle(operand))
    }

    /// Reads an expression whose operators all bind tighter than `floor`.
    pub fn operators(&mut self, floor: Level, hint: Option<Type>) -> Parsed<Operand> {
        self.nested(|reader| {
            let first = reader.primary(hint)?;
            match reader.tokens.kind() {
                Kind::Infix(_) => reader.more_operators(first, floor, hint),
                _ => Ok(first),
            }
        })
    }

    pub fn more_operators(
        &mut self,
        mut left: Operand,
        floor: Level,
        hint: Option<Type>,
    ) -> Parsed<Operand> {
        let mut previous = floor;
        while let Kind::Infix(operator) = self.tokens.kind()
            && operator.level() > floor
        {
            let (level, span) = (operator.level(), self.tokens.advance());
            if level == Level::Comparison && previous == level {
                return Err(span.malformed("comparisons do not chain; use `&&` or parentheses"));
            }
            previous = level;
            let term = if level < Level::Comparison {
                self.short_circuit(left, operator == Infix::OrElse, level)?
            } else {
                let hint = hint.filter(|_| level != Level::Comparison);
                left = self.settle(left);
                let right =
                    self.operators(level, right_hint(operator, self.type_of(left).or(hint)))?;
                let right = self.settle(right);
                self.apply(operator, left, right, hint)?
            };
            left = Operand { term, span: self.tokens.since(left.span) };
        }
        Ok(left)
    }

    /// Reads the right side of an assignment such as `+=`, and gives the new value.
    pub fn compound(&mut self, operator: Infix, old: Operand, ty: Type) -> Parsed<Value> {
        let right = self.expression(right_hint(operator, Some(ty)))?;
        let term = self.apply(operator, old, right, None)?;
        self.value(Operand { term, span: old.span.to(right.span) }, Some(ty))
    }

    pub fn apply(
        &mut self,
        operator: Infix,
        x: Operand,
        y: Operand,
        hint: Option<Type>,
    ) -> Parsed<Term> {
        let span = x.span.to(y.span);
        if let Some(folded) = fold(operator, x, y, span) {
            return folded
                .or_else(|fault| self.body.ruled_out.then(|| Term::integer(0)).ok_or(fault));
        }
        let ty = self.type_of(x).or(self.type_of(y));
        if matches!(self.type_of(x), Some(Type::Val | Type::Addr)) && operator.level() == Level::Sum
        {
            let pointer = self.value(x, None)?;
            let bytes = if operator == Infix::Sub { self.negate(y, None)? } else { y.term };
            let bytes = self.value(Operand { term: bytes, ..y }, Some(Type::Word))?;
            return Ok(Term::Value(self.emit(Op::Offset, Type::Addr, &[pointer, bytes], span)));
        }
        let is_float = ty.map_or(x.is_untyped_float() || y.is_untyped_float(), Type::is_float);
        let (args, ty) = self.pair([x, y], hint, is_float)?;
        let result = if operator.level() == Level::Comparison { Type::Word } else { ty };
        Ok(Term::Value(self.emit(operator.operation(is_float), result, &args, span)))
    }

    fn negate(&mut self, x: Operand, hint: Option<Type>) -> Parsed<Term> {
        match x.term {
            Term::Literal(Literal::Integer(number), None) if number != i128::MIN => {
                Ok(Term::integer(-number))
            }
            Term::Literal(Literal::Float(single, double), ty) => {
                Ok(Term::Literal(Literal::Float(-single, -double), ty))
            }
            _ if self.type_of(x).is_some_and(Type::is_float) => self.unary(UnaryOp::FNeg, x, hint),
            _ => self.unary(UnaryOp::Neg, x, hint),
        }
    }

    fn primary(&mut self, hint: Option<Type>) -> Parsed<Operand> {
        let start = self.tokens.here();
        let term = match self.tokens.kind() {
            Kind::Name | Kind::Symbol if self.at_call() => {
                if self.at_access() {
                    self.load()?
                } else {
                    self.call(hint)?
                }
            }
            Kind::Name => self.named()?,
            Kind::OpenParen => {
                self.tokens.advance();
                let inner = self.operators(Level::Any, hint)?;
                self.tokens.expect(Kind::CloseParen)?;
                inner.term
            }
            Kind::Infix(Infix::Sub) | Kind::Tilde | Kind::Bang => self.prefixed(hint)?,
            _ => Term::Literal(self.literal()?, None),
        };
        Ok(Operand { term, span: self.tokens.since(start) })
    }

    fn prefixed(&mut self, hint: Option<Type>) -> Parsed<Term> {
        let (prefix, start) = (self.tokens.kind(), self.tokens.advance());
        let x = self.operators(Level::Product, hint.filter(|_| prefix != Kind::Bang))?;
        let x = Operand { span: start.to(x.span), ..x };
        match (prefix, x.untyped_integer()) {
            (Kind::Bang, _) => self.logical_not(x),
            (Kind::Tilde, Some(number)) => Ok(Term::integer(!number)),
            (Kind::Tilde, None) => self.unary(UnaryOp::Not, x, hint),
            _ => self.negate(x, hint),
        }
    }

    fn literal(&mut self) -> Parsed<Literal> {
        Ok(match self.tokens.kind() {
            kind @ Kind::Integer => Literal::Integer(self.tokens.literal(kind, literal::integer)?),
            kind @ Kind::Character => {
                Literal::Integer(self.tokens.literal(kind, literal::character)?)
            }
            kind @ Kind::Float => {
                let (single, double) = self.tokens.literal(kind, literal::float)?;
                Literal::Float(single, double)
            }
            Kind::String => Literal::Address(self.string()?, 0),
            Kind::Symbol => Literal::Address(self.tokens.symbol_name()?.0, 0),
            _ => return Err(self.tokens.expected("an expression")),
        })
    }

    #[inline]
    fn named(&mut self) -> Parsed<Term> {
        let (name, span) = self.tokens.name()?;
        let literal = match self.values.get(name) {
            Some(Binding::Fixed(term)) => return Ok(term),
            Some(Binding::Variable(var, _)) => return Ok(Term::Value(self.body.builder.get(var))),
            None => match self.tokens.spelling(name) {
                "inf" => Literal::Float(f32::INFINITY, f64::INFINITY),
                "nan" => Literal::Float(f32::from_bits(0x7fc << 20), f64::from_bits(0x7ff8 << 48)),
                _ if self.symbols.get(name).is_some() => Literal::Address(name, 0),
                _ => return Err(self.tokens.unknown(span, "value")),
            },
        };
        Ok(Term::Literal(literal, None))
    }
}

/// The type that an operator wants on its right, given the one on its left.
fn right_hint(operator: Infix, left: Option<Type>) -> Option<Type> {
    left.map(|ty| if ty.is_pointer() && operator.level() == Level::Sum { Type::Word } else { ty })
}

/// The result of an operator on untyped integers, or of moving an address by one.
#[inline]
fn fold(operator: Infix, x: Operand, y: Operand, span: Span) -> Option<Parsed<Term>> {
    let (Term::Literal(left, None), Some(right)) = (x.term, y.untyped_integer()) else {
        return None;
    };
    let evaluate = |left| operator.evaluate(left, right).map_err(|cause| span.malformed(cause));
    match left {
        Literal::Integer(left) => Some(evaluate(left).map(Term::integer)),
        Literal::Address(name, offset) if operator.level() == Level::Sum => {
            let offset = evaluate(offset.into()).ok()?.try_into().ok()?;
            Some(Ok(Term::Literal(Literal::Address(name, offset), None)))
        }
        _ => None,
    }
}
