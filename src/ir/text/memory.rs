//! Loads and stores.

use super::error::Parsed;
use super::expression::Level;
use super::operand::{Operand, Term};
use super::reader::Reader;
use super::signature::value_type;
use super::tokens::{Infix, Kind, Span};
use crate::ir::{Access, Mutability, Op, Type, Value, Width};

/// Some memory, as in `i32.u8[p + 4, volatile]`.
struct Place {
    pointer: Operand,
    access: Access,
    /// The type of the value, if it is stated.
    ty: Option<Type>,
}

fn narrow_width(name: &str) -> Option<Width> {
    Width::from_name(name).filter(|&width| width != Width::Full)
}

impl Reader<'_, '_> {
    /// Whether a place in memory is next.
    pub fn at_access(&self) -> bool {
        let tokens = &self.tokens;
        match tokens.kind_after(1) {
            Kind::OpenBracket => !tokens.at_word("call"),
            Kind::Dot => tokens.kind_after(3) == Kind::OpenBracket,
            _ => false,
        }
    }

    pub fn load(&mut self) -> Parsed<Term> {
        let start = self.tokens.here();
        let place = self.place_in_memory()?;
        let pointer = self.value(place.pointer, None)?;
        Ok(self.emit_load(pointer, &place, start))
    }

    /// Reads a statement that starts with a place in memory.
    pub fn store_statement(&mut self) -> Parsed {
        let start = self.tokens.here();
        let place = self.place_in_memory()?;
        let args = if let Kind::Compound(operator) = self.tokens.kind() {
            let pointer = self.value(place.pointer, None)?;
            let term = self.emit_load(pointer, &place, start);
            let old = Operand { term, span: self.tokens.since(start) };
            self.tokens.advance();
            [pointer, self.compound(operator, old, place.ty.unwrap_or(Type::Word))?]
        } else {
            self.tokens.expect(Kind::Equals)?;
            self.stored(place.pointer, place.ty)?
        };
        self.emit(Op::Store(place.access), Type::Void, &args, self.tokens.since(start));
        Ok(())
    }

    /// Reads the operand of `load` in call style.
    pub fn load_operands(&mut self) -> Parsed<(Op, Value)> {
        let (pointer, offset) = self.address()?;
        Ok((Op::Load(Access::at(offset)), self.value(pointer, None)?))
    }

    /// Reads the operands of `store` or `store_ref` in call style.
    pub fn store_operands(&mut self, is_barriered: bool) -> Parsed<(Op, [Value; 2])> {
        let (pointer, offset) = self.address()?;
        self.tokens.expect(Kind::Comma)?;
        let op = if is_barriered { Op::StoreRef(offset) } else { Op::Store(Access::at(offset)) };
        Ok((op, self.stored(pointer, is_barriered.then_some(Type::Val))?))
    }

    fn stored(&mut self, pointer: Operand, ty: Option<Type>) -> Parsed<[Value; 2]> {
        let x = self.expression(ty)?;
        Ok([self.value(pointer, None)?, self.value(x, ty)?])
    }

    fn emit_load(&mut self, pointer: Value, place: &Place, start: Span) -> Term {
        let (ty, span) = (place.ty.unwrap_or(Type::Word), self.tokens.since(start));
        Term::Value(self.emit(Op::Load(place.access), ty, &[pointer], span))
    }

    fn place_in_memory(&mut self) -> Parsed<Place> {
        let ty = self.tokens.eat_known(value_type);
        let mut width = Width::Full;
        if ty.is_none() || self.tokens.eat(Kind::Dot) {
            let expected = if ty.is_none() { "a type or a width" } else { "a width, such as `u8`" };
            width = self
                .tokens
                .eat_known(narrow_width)
                .ok_or_else(|| self.tokens.expected(expected))?;
        }
        self.tokens.expect(Kind::OpenBracket)?;
        let (pointer, offset) = self.address()?;
        let mut access = Access::at(offset).narrow(width);
        while self.tokens.has_item(Kind::CloseBracket, false)? {
            let span = self.tokens.here();
            if let Some(mutability) = self.tokens.eat_known(Mutability::from_name) {
                if std::mem::replace(&mut access.mutability, mutability) != Mutability::Mutable {
                    return Err(span.malformed("an access is only one of immutable and volatile"));
                }
            } else if self.tokens.eat_known(|name| (name == "unaligned").then_some(())).is_some() {
                access.unaligned = true;
            } else {
                return Err(self.tokens.expected("`immutable`, `volatile` or `unaligned`"));
            }
        }
        Ok(Place { pointer, access, ty })
    }

    /// Reads an expression, and gathers the constant terms of its outermost sum into an offset.
    fn address(&mut self) -> Parsed<(Operand, i32)> {
        let first = self.operators(Level::Sum, Some(Type::Word))?;
        let (mut pointer, mut offset) = (first, 0i32);
        while let Kind::Infix(operator @ (Infix::Add | Infix::Sub)) = self.tokens.kind() {
            self.tokens.advance();
            pointer = self.settle(pointer);
            let right = self.operators(Level::Sum, Some(Type::Word))?;
            let right = self.settle(right);
            let moved = right
                .untyped_integer()
                .and_then(|bytes| operator.evaluate(offset.into(), bytes).ok()?.try_into().ok());
            match moved {
                Some(moved) => offset = moved,
                None => pointer.term = self.apply(operator, pointer, right, None)?,
            }
            pointer.span = first.span.to(right.span);
        }
        if let Kind::Infix(_) = self.tokens.kind() {
            if offset != 0 {
                let bytes = Operand { term: Term::integer(std::mem::take(&mut offset)), ..pointer };
                pointer.term = self.apply(Infix::Add, pointer, bytes, None)?;
            }
            pointer = self.more_operators(pointer, Level::Any, None)?;
        }
        Ok((self.settle(pointer), offset))
    }
}
