//! What an expression yields. A literal becomes an instruction only when its user says which type
//! it needs, so it stands directly before that user.

use super::Cause;
use super::condition::Test;
use super::error::Parsed;
use super::reader::Reader;
use super::tokens::{Name, Span};
use crate::ir::{Op, Slot, Type, Value};

#[derive(Clone, Copy)]
pub(super) enum Literal {
    Integer(i128),
    Float(f32, f64),
    /// The bits of a constant whose type is stated.
    Bits(i64),
    Address(Name, i32),
    Slot(Slot),
}

#[derive(Clone, Copy)]
pub(super) enum Term {
    /// A value, or an instruction that yields none.
    Value(Value),
    /// A literal, and its type if that is stated.
    Literal(Literal, Option<Type>),
    /// A condition whose last branch is still to be made. Nothing else may be emitted before
    /// [`Reader::settle`] or a fork has taken it.
    Test(Test),
}

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub term: Term,
    pub span: Span,
}

impl Term {
    pub fn integer(number: impl Into<i128>) -> Term {
        Term::Literal(Literal::Integer(number.into()), None)
    }
}

impl Operand {
    pub fn literal(self) -> Parsed<Literal> {
        match self.term {
            Term::Literal(literal, _) => Ok(literal),
            _ => Err(self.span.malformed("this must be a constant")),
        }
    }

    /// The value of an integer that has no type yet.
    pub fn untyped_integer(self) -> Option<i128> {
        if let Term::Literal(Literal::Integer(n), None) = self.term { Some(n) } else { None }
    }

    pub fn is_untyped_float(self) -> bool {
        matches!(self.term, Term::Literal(Literal::Float(..), None))
    }
}

impl Reader<'_, '_> {
    /// The type of an operand, unless context decides it.
    #[inline]
    pub fn type_of(&self, operand: Operand) -> Option<Type> {
        match operand.term {
            Term::Value(value) => Some(self.body.builder.ty(value)),
            Term::Literal(_, ty) => ty,
            Term::Test(_) => Some(Type::Word),
        }
    }

    #[inline]
    pub fn check_type(&self, operand: Operand, expected: Type) -> Parsed {
        match self.type_of(operand) {
            Some(found) if found != expected => {
                Err(operand.span.fault(Cause::Mismatch { expected, found }))
            }
            _ => Ok(()),
        }
    }

    /// Makes a value of an operand, which must have the type `expected` if that is given.
    #[inline]
    pub fn value(&mut self, operand: Operand, expected: Option<Type>) -> Parsed<Value> {
        let own = self.type_of(operand);
        if own == Some(Type::Void) {
            return Err(operand.span.malformed("this yields no value"));
        }
        if let Some(expected) = expected {
            self.check_type(operand, expected)?;
        }
        match operand.term {
            Term::Value(value) => Ok(value),
            Term::Test(test) => Ok(self.test_value(test, operand.span)),
            Term::Literal(literal, _) => {
                let default = if operand.is_untyped_float() { Type::F64 } else { Type::Word };
                self.materialise(literal, own.or(expected).unwrap_or(default), operand.span)
            }
        }
    }

    fn materialise(&mut self, literal: Literal, ty: Type, span: Span) -> Parsed<Value> {
        let op = match literal {
            Literal::Slot(slot) => Op::SlotAddress(slot),
            Literal::Address(name, offset) if matches!(ty, Type::Word | Type::Val) => {
                let symbol = self.tokens.symbol(name);
                Op::Symbol(self.body.builder.func_mut().intern_symbol(symbol), offset)
            }
            _ => Op::Const(self.bits(literal, ty, span)?),
        };
        Ok(self.emit(op, ty, &[], span))
    }

    /// The bits of a number as a constant of type `ty`.
    pub fn bits(&self, literal: Literal, ty: Type, span: Span) -> Parsed<i64> {
        let mismatch = |found| Err(span.fault(Cause::Mismatch { expected: ty, found }));
        let bits = match (literal, ty) {
            (Literal::Bits(bits), _) => bits,
            (Literal::Float(single, _), Type::F32) => single.to_bits().into(),
            (Literal::Float(_, double), Type::F64) => double.to_bits() as i64,
            (Literal::Float(..), _) => return mismatch(Type::F64),
            (Literal::Address(..) | Literal::Slot(_), _) | (_, Type::Addr) => {
                return mismatch(Type::Word);
            }
            (Literal::Integer(number), Type::F32) => (number as f32).to_bits().into(),
            (Literal::Integer(number), Type::F64) => (number as f64).to_bits() as i64,
            (Literal::Integer(number), _) => {
                self.fit(number, ty.bits(self.word), ty.name(), span)?
            }
        };
        Ok(ty.wrap(self.word, bits))
    }

    /// Checks that a number fits in some bits, as signed or as unsigned.
    pub fn fit(&self, number: i128, bits: u32, place: &'static str, span: Span) -> Parsed<i64> {
        let fits = (-(1 << bits) / 2..1 << bits).contains(&number);
        if fits || self.body.ruled_out {
            Ok(number as i64)
        } else {
            Err(span.out_of_range(number, place))
        }
    }

    /// Reads a constant expression whose value fits `T`.
    pub fn integer<T: TryFrom<i128>>(&mut self, place: &'static str) -> Parsed<T> {
        let operand = self.expression(None)?;
        let Term::Literal(Literal::Integer(number), _) = operand.term else {
            return Err(operand.span.malformed("this must be a constant integer"));
        };
        number.try_into().map_err(|_| operand.span.out_of_range(number, place))
    }

    /// Reads an expression of this type.
    pub fn typed_value(&mut self, ty: Type) -> Parsed<Value> {
        let operand = self.expression(Some(ty))?;
        self.value(operand, Some(ty))
    }

    /// Reads an expression of any type.
    pub fn any_value(&mut self) -> Parsed<Value> {
        let operand = self.expression(None)?;
        self.value(operand, None)
    }

    /// Makes values of two operands that have one type. If both are untyped literals, that is
    /// `hint` or else the default, among the types that the operation works on.
    pub fn pair(
        &mut self,
        [x, y]: [Operand; 2],
        hint: Option<Type>,
        is_float: bool,
    ) -> Parsed<([Value; 2], Type)> {
        let ty = self.type_of(x).or(self.type_of(y)).unwrap_or_else(|| number_type(hint, is_float));
        Ok(([self.value(x, Some(ty))?, self.value(y, Some(ty))?], ty))
    }
}

/// The type for untyped operands of integer or float arithmetic.
pub(super) fn number_type(hint: Option<Type>, is_float: bool) -> Type {
    match hint {
        Some(ty) if if is_float { ty.is_float() } else { ty.is_int() } => ty,
        _ if is_float => Type::F64,
        _ => Type::Word,
    }
}
