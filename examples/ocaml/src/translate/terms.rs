//! Cmm's values, and their conversion to the type that a use needs.
//!
//! In Cmm an integer may go wherever a value may, and a value into any arithmetic. The IR wants
//! each such step said. A word that is used as a value is a tagged integer or a static address,
//! and a value that is used as a word is a tagged integer, so both conversions are the pure ones.

use super::Translator;
use smallvec::SmallVec;
use tamarack::ir::{Op, Type, Value};

/// What one register of a Cmm value holds.
#[derive(Clone, Copy)]
pub(super) enum Term {
    Plain(Value),
    /// The sum is made anew at each use, so it is never live across a collection.
    Derived(Address),
}

pub(super) type Terms = SmallVec<[Term; 1]>;

/// `base + index + offset`, where only `base` may be a heap reference.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub base: Value,
    pub index: Option<Value>,
    pub offset: i32,
}

impl Term {
    pub fn address(self) -> Address {
        match self {
            Term::Plain(base) => Address { base, index: None, offset: 0 },
            Term::Derived(address) => address,
        }
    }
}

impl Translator<'_> {
    pub(super) fn ty(&self, term: Term) -> Type {
        match term {
            Term::Plain(value) => self.b.ty(value),
            Term::Derived(address) if self.b.ty(address.base) == Type::Word => Type::Word,
            Term::Derived(_) => Type::Addr,
        }
    }

    /// The least class that holds both.
    pub(super) fn join_types(a: Type, b: Type) -> Type {
        if a == Type::Word || b == Type::Addr { b } else { a }
    }

    pub(super) fn constant(&self, term: Term) -> Option<i64> {
        match term {
            Term::Plain(value) if self.b.ty(value) == Type::Word => self.b.func().constant(value),
            _ => None,
        }
    }

    /// The sum of a pointer and a number of bytes.
    pub(super) fn displace(&mut self, pointer: Term, bytes: Term) -> Term {
        let mut address = pointer.address();
        let small = self.constant(bytes).and_then(|bytes| i32::try_from(bytes).ok());
        if let Some(offset) = small.and_then(|bytes| bytes.checked_add(address.offset)) {
            address.offset = offset;
        } else {
            let bytes = self.coerce(bytes, Type::Word);
            address.index = Some(address.index.map_or(bytes, |index| self.b.add(index, bytes)));
        }
        Term::Derived(address)
    }

    /// An address without its offset, which an access can add.
    pub(super) fn indexed(&mut self, Address { base, index, .. }: Address) -> Value {
        index.map_or(base, |index| self.advance(base, index))
    }

    fn advance(&mut self, pointer: Value, bytes: Value) -> Value {
        match self.b.ty(pointer) {
            Type::Word => self.b.add(pointer, bytes),
            _ => self.b.offset(pointer, bytes),
        }
    }

    /// A term as a value of its own type.
    pub(super) fn value(&mut self, term: Term) -> Value {
        let address = match term {
            Term::Plain(value) => return value,
            Term::Derived(address) => address,
        };
        let (pointer, offset) = (self.indexed(address), self.b.word(address.offset.into()));
        self.advance(pointer, offset)
    }

    /// A term as a value of the type `to`. If there is no such conversion, the verifier says so.
    pub(super) fn coerce(&mut self, term: Term, to: Type) -> Value {
        let value = self.value(term);
        match (self.b.ty(value), to) {
            (Type::Word, Type::Val) => match self.b.func().op(value) {
                op @ (Op::Const(_) | Op::Symbol(..)) => self.b.inst(op, to, &[]),
                _ => self.b.immediate(value),
            },
            (Type::Val, Type::Word) => self.b.to_int(value),
            (Type::Addr, Type::Word) => self.b.bits(value),
            (Type::Addr, Type::Val) => self.b.reference(value),
            (Type::Word | Type::Val, Type::Addr) => self.b.offset(value, 0),
            _ => value,
        }
    }
}
