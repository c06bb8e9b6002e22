//! The builder's instructions that do not end a block.

use super::{Builder, Operand, Values};
use crate::ir::{
    Access, BinaryOp, Callee, Cond, Conversion, FloatCond, FrameQuery, Function, Op, Overflow,
    SigId, Signature, Slot, State, Symbol, Type, UnaryOp, Value,
};
use smallvec::SmallVec;
use std::borrow::BorrowMut;

macro_rules! binary_shorthands {
    ($($method:ident $op:ident,)*) => {$(
        #[doc = concat!("[`BinaryOp::", stringify!($op), "`].")]
        pub fn $method(&mut self, x: Value, y: impl Operand) -> Value {
            self.binary(BinaryOp::$op, x, y)
        }
    )*};
}

macro_rules! conversion_shorthands {
    ($($method:ident $conversion:ident $to:ident,)*) => {$(
        #[doc = concat!("[`Conversion::", stringify!($conversion), "`].")]
        pub fn $method(&mut self, x: Value) -> Value {
            self.convert(Conversion::$conversion, Type::$to, x)
        }
    )*};
}

impl<F: BorrowMut<Function>> Builder<F> {
    /// The constant of type `ty` with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.inst(Op::Const(ty.wrap(self.func().word(), bits)), ty, &[])
    }

    /// A `word` constant.
    pub fn word(&mut self, value: i64) -> Value {
        self.constant(Type::Word, value)
    }

    /// A `val` constant: a tagged immediate, given with its tag.
    pub fn val(&mut self, bits: i64) -> Value {
        self.constant(Type::Val, bits)
    }

    /// An `i32` constant.
    pub fn i32(&mut self, value: i32) -> Value {
        self.constant(Type::I32, value.into())
    }

    /// An `i64` constant.
    pub fn i64(&mut self, value: i64) -> Value {
        self.constant(Type::I64, value)
    }

    /// An `f32` constant.
    pub fn f32(&mut self, value: f32) -> Value {
        self.constant(Type::F32, value.to_bits().into())
    }

    /// An `f64` constant.
    pub fn f64(&mut self, value: f64) -> Value {
        self.constant(Type::F64, value.to_bits() as i64)
    }

    /// The address of a symbol plus `offset` bytes, as a `word` or a `val`.
    pub fn symbol(&mut self, ty: Type, symbol: impl Into<Symbol>, offset: i32) -> Value {
        let symbol = self.func_mut().intern_symbol(&symbol.into());
        self.inst(Op::Symbol(symbol, offset), ty, &[])
    }

    /// The address of a function or datum, as a `word`.
    pub fn address(&mut self, symbol: impl Into<Symbol>) -> Value {
        self.symbol(Type::Word, symbol, 0)
    }

    /// A static heap object, as a `val`.
    pub fn object(&mut self, symbol: impl Into<Symbol>) -> Value {
        self.symbol(Type::Val, symbol, 0)
    }

    /// The address of a stack slot.
    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.inst(Op::SlotAddress(slot), Type::Word, &[])
    }

    /// Arithmetic on one operand.
    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.inst(Op::Unary(op), self.ty(x), &[x])
    }

    /// Arithmetic on two operands of one type.
    pub fn binary(&mut self, op: BinaryOp, x: Value, y: impl Operand) -> Value {
        self.pair(Op::Binary(op), self.ty(x), x, y)
    }

    binary_shorthands! {
        add Add, sub Sub, mul Mul, sdiv SDiv, udiv UDiv, srem SRem, urem URem,
        and And, or Or, xor Xor, shl Shl, ushr UShr, sshr SShr,
        fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv,
    }

    /// Compares integers, or tests two `val`s for identity. The result is the `word` 0 or 1.
    pub fn compare(&mut self, cond: Cond, x: Value, y: impl Operand) -> Value {
        self.pair(Op::Compare(cond), Type::Word, x, y)
    }

    /// Compares floats. The result is the `word` 0 or 1.
    pub fn float_compare(&mut self, cond: FloatCond, x: Value, y: impl Operand) -> Value {
        self.pair(Op::FloatCompare(cond), Type::Word, x, y)
    }

    /// Whether an operation overflows, as the `word` 0 or 1.
    pub fn overflows(&mut self, op: Overflow, x: Value, y: impl Operand) -> Value {
        self.pair(Op::Overflows(op), Type::Word, x, y)
    }

    /// The wrapped result of an operation, and whether it overflowed.
    pub fn checked(&mut self, op: Overflow, x: Value, y: impl Operand) -> (Value, Value) {
        let y = y.into_value(self, self.ty(x));
        (self.binary(op.wrapping(), x, y), self.overflows(op, x, y))
    }

    /// Converts `x` to type `to`.
    pub fn convert(&mut self, conversion: Conversion, to: Type, x: Value) -> Value {
        self.inst(Op::Convert(conversion), to, &[x])
    }

    conversion_shorthands! {
        to_int ToInt Word, immediate Immediate Val, bits Bits Word, reference Reference Val,
    }

    /// Converts an integer to any integer type, extending it as `signed` says.
    pub fn resize(&mut self, to: Type, signed: bool, x: Value) -> Value {
        match (self.ty(x), to) {
            (from, _) if from == to => x,
            (Type::I64, _) | (_, Type::I32) => self.convert(Conversion::Truncate, to, x),
            _ if signed => self.convert(Conversion::SignExtend, to, x),
            _ => self.convert(Conversion::ZeroExtend, to, x),
        }
    }

    /// `x` if `condition` is not zero, else `y`.
    pub fn select(&mut self, condition: Value, x: Value, y: impl Operand) -> Value {
        let ty = self.ty(x);
        let y = y.into_value(self, ty);
        self.inst(Op::Select, ty, &[condition, x, y])
    }

    /// The `addr` that lies `bytes` past `pointer`.
    pub fn offset(&mut self, pointer: Value, bytes: impl Operand) -> Value {
        let bytes = bytes.into_value(self, Type::Word);
        self.inst(Op::Offset, Type::Addr, &[pointer, bytes])
    }

    /// The low bits of a `val` under `mask`, as a `word`.
    pub fn tag(&mut self, x: Value, mask: u8) -> Value {
        self.inst(Op::Tag(mask), Type::Word, &[x])
    }

    /// Reads memory. `access` is a byte offset, or an [`Access`] that says more.
    pub fn load(&mut self, ty: Type, pointer: Value, access: impl Into<Access>) -> Value {
        self.inst(Op::Load(access.into()), ty, &[pointer])
    }

    /// Writes memory, with no barrier.
    pub fn store(&mut self, pointer: Value, access: impl Into<Access>, x: Value) {
        self.inst(Op::Store(access.into()), Type::Void, &[pointer, x]);
    }

    /// Writes a `val` into an object or a static root, through the runtime's write barrier.
    pub fn store_ref(&mut self, pointer: Value, offset: i32, x: Value) {
        self.inst(Op::StoreRef(offset), Type::Void, &[pointer, x]);
    }

    /// Allocates a block that holds `fields`, of which the first is usually a header.
    pub fn alloc(&mut self, fields: &[Value]) -> Value {
        self.inst(Op::Alloc, Type::Val, fields)
    }

    /// Calls `failure` unless `condition` is non-zero. That managed function takes nothing, and
    /// raises or exits.
    pub fn check(&mut self, condition: Value, failure: impl Into<Symbol>) {
        let failure = self.func_mut().intern_symbol(&failure.into());
        self.inst(Op::Check(failure), Type::Void, &[condition]);
    }

    /// Calls `failure` unless `index` is below `length`, both taken as unsigned.
    pub fn check_bounds(&mut self, index: Value, length: impl Operand, failure: impl Into<Symbol>) {
        let inside = self.compare(Cond::ULt, index, length);
        self.check(inside, failure);
    }

    /// Calls a function by name, and returns its results.
    pub fn call(&mut self, callee: &Callee, args: &[Value]) -> Values {
        let code = self.address(&callee.symbol);
        self.call_indirect(&callee.signature, code, args)
    }

    /// Calls the code at a `word`, and returns its results.
    pub fn call_indirect(&mut self, signature: &Signature, code: Value, args: &[Value]) -> Values {
        let signature = self.func_mut().intern_signature(signature);
        self.call_with(signature, &callee_and_args(code, args))
    }

    pub(crate) fn call_with(&mut self, signature: SigId, callee_and_args: &[Value]) -> Values {
        let types: SmallVec<[Type; 8]> =
            self.func().signatures()[signature].result_types().collect();
        let first = types.first().copied();
        let call = self.inst(Op::Call(signature), first.unwrap_or(Type::Void), callee_and_args);
        let later = (1..=u8::MAX).zip(types.iter().skip(1));
        let later = later.map(|(index, &ty)| self.inst(Op::Result(index), ty, &[call]));
        first.map(|_| call).into_iter().chain(later).collect()
    }

    /// Lets the runtime interrupt here.
    pub fn poll(&mut self) {
        self.inst(Op::Poll, Type::Void, &[]);
    }

    /// `x`, hidden from the optimiser.
    pub fn opaque(&mut self, x: Value) -> Value {
        self.inst(Op::Opaque, self.ty(x), &[x])
    }

    /// Keeps a `val` alive up to here.
    pub fn keep_alive(&mut self, x: Value) {
        self.inst(Op::KeepAlive, Type::Void, &[x]);
    }

    /// Reads a runtime variable.
    pub fn state(&mut self, variable: State) -> Value {
        self.inst(Op::State(variable), Type::Word, &[])
    }

    /// Writes a runtime variable.
    pub fn set_state(&mut self, variable: State, x: impl Operand) {
        let x = x.into_value(self, Type::Word);
        self.inst(Op::SetState(variable), Type::Void, &[x]);
    }

    /// Asks about the current frame.
    pub fn frame(&mut self, query: FrameQuery) -> Value {
        self.inst(Op::Frame(query), Type::Word, &[])
    }

    fn pair(&mut self, op: Op, ty: Type, x: Value, y: impl Operand) -> Value {
        let y = y.into_value(self, self.ty(x));
        self.inst(op, ty, &[x, y])
    }
}

pub(super) fn callee_and_args(code: Value, args: &[Value]) -> SmallVec<[Value; 8]> {
    std::iter::once(code).chain(args.iter().copied()).collect()
}
