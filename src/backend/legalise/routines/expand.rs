//! The sequences that stand for missing operations. Each is made of simpler ones, so expansion ends.

use super::{Expander, Operation, numeric, wide};
use crate::ir::{
    Access, BinaryOp, Cond, Conversion, FloatCond, Op, Overflow, Type, UnaryOp, Value, Width,
    WordSize,
};
use BinaryOp::*;

impl Expander<'_, '_> {
    pub(super) fn expand(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        match (op, args) {
            (Op::Unary(op), &[x]) => self.expand_unary(op, x),
            (Op::Binary(op), &[x, y]) => self.expand_binary(op, x, y),
            (Op::Overflows(op), &[x, y]) => self.overflows(op, x, y),
            (Op::FloatCompare(FloatCond::Ne), _) => {
                let equal = self.emit(Op::FloatCompare(FloatCond::Eq), ty, args);
                self.b.compare(Cond::Eq, equal, 0)
            }
            (Op::FloatCompare(FloatCond::Gt), &[x, y]) => {
                self.emit(Op::FloatCompare(FloatCond::Lt), ty, &[y, x])
            }
            (Op::FloatCompare(FloatCond::Ge), &[x, y]) => {
                self.emit(Op::FloatCompare(FloatCond::Le), ty, &[y, x])
            }
            (Op::Convert(Conversion::UnsignedToFloat), &[x]) if self.has_wide_conversions() => {
                numeric::unsigned_to_float(self.b, x, ty)
            }
            (Op::Convert(Conversion::FloatToUnsigned), &[x]) if self.has_wide_conversions() => {
                numeric::float_to_unsigned(self.b, x, ty)
            }
            (Op::Load(access), &[pointer]) => self.load_bytes(ty, pointer, access),
            (Op::Store(access), &[pointer, x]) => self.store_bytes(pointer, access, x),
            _ => self.call(op, ty, args),
        }
    }

    fn expand_unary(&mut self, op: UnaryOp, x: Value) -> Value {
        let (ty, bits) = (self.b.ty(x), self.bits(x));
        match op {
            UnaryOp::FNeg | UnaryOp::FAbs => {
                let (raw, sign) = (self.reinterpret(x), 1 << (bits - 1));
                let changed = if op == UnaryOp::FNeg {
                    self.b.xor(raw, sign)
                } else {
                    self.b.and(raw, !sign)
                };
                self.b.convert(Conversion::Bitcast, ty, changed)
            }
            UnaryOp::Extend8 | UnaryOp::Extend16 if bits == 64 => {
                let low = self.b.resize(Type::I32, false, x);
                let extended = self.unary(op, low);
                self.b.resize(ty, true, extended)
            }
            UnaryOp::Extend8 | UnaryOp::Extend16 => {
                let unused = if op == UnaryOp::Extend8 { 24 } else { 16 };
                let raised = self.b.shl(x, unused);
                self.b.sshr(raised, unused)
            }
            UnaryOp::ByteSwap if bits == 64 => {
                let [low, high] = self.halves(x).map(|half| self.unary(op, half));
                self.join(ty, high, low)
            }
            UnaryOp::ByteSwap => {
                let turned = self.binary(Rotr, x, 16);
                let lowered = self.b.ushr(turned, 8);
                let [odd, even] = [lowered, turned].map(|part| self.b.and(part, 0x00ff_00ff));
                let raised = self.b.shl(even, 8);
                self.b.or(raised, odd)
            }
            UnaryOp::Popcount if bits <= self.word().bits().into() => {
                let counts = numeric::popcount_of_each_byte(self.b, x);
                let total = self.binary(Mul, counts, 0x0101_0101_0101_0101);
                self.b.ushr(total, bits - 8)
            }
            UnaryOp::Popcount => {
                let [low, high] = self.halves(x).map(|half| self.unary(op, half));
                let count = self.b.add(low, high);
                self.b.resize(ty, false, count)
            }
            UnaryOp::Clz | UnaryOp::Ctz if bits == 64 => {
                let [low, high] = self.halves(x);
                let (first, second) = if op == UnaryOp::Clz { (high, low) } else { (low, high) };
                let (half, none) = (self.b.select(first, first, second), self.b.i32(0));
                let (count, skipped) = (self.unary(op, half), self.b.select(first, none, 32));
                let count = self.b.add(count, skipped);
                self.b.resize(ty, false, count)
            }
            UnaryOp::Ctz => {
                // The trailing zeros become the only ones.
                let (inverse, less) = (self.b.unary(UnaryOp::Not, x), self.b.sub(x, 1));
                let mask = self.b.and(inverse, less);
                let (width, others) = (self.b.constant(ty, 32), self.unary(UnaryOp::Clz, mask));
                self.b.sub(width, others)
            }
            _ => self.call(Op::Unary(op), ty, &[x]),
        }
    }

    fn expand_binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        let (ty, bits) = (self.b.ty(x), self.bits(x));
        match op {
            Mul if bits == 64 => {
                let ([x0, x1], [y0, y1]) = (self.halves(x), self.halves(y));
                let (carried, low) = (self.binary(UMulHigh, x0, y0), self.binary(Mul, x0, y0));
                let (left, right) = (self.binary(Mul, x0, y1), self.binary(Mul, x1, y0));
                let crossed = self.b.add(left, right);
                let high = self.b.add(carried, crossed);
                self.join(ty, low, high)
            }
            SMulHigh => {
                // Read as unsigned, a negative factor adds the other to the high half.
                let unsigned = self.binary(UMulHigh, x, y);
                [(x, y), (y, x)].into_iter().fold(unsigned, |high, (factor, other)| {
                    let sign = self.b.sshr(factor, bits - 1);
                    let excess = self.b.and(sign, other);
                    self.b.sub(high, excess)
                })
            }
            SRem | URem => {
                let quotient = self.binary(if op == SRem { SDiv } else { UDiv }, x, y);
                let product = self.binary(Mul, quotient, y);
                self.b.sub(x, product)
            }
            Rotl | Rotr => {
                let back = match self.b.func().constant(y) {
                    Some(count) => self.b.constant(ty, count.wrapping_neg() & (bits - 1)),
                    None => self.b.unary(UnaryOp::Neg, y),
                };
                let (left, right) = if op == Rotl { (y, back) } else { (back, y) };
                if self.target.handles(self.b.func(), Op::Binary(Rotr), ty, &[x, right]) {
                    return self.b.binary(Rotr, x, right);
                }
                let (upper, lower) = (self.binary(Shl, x, left), self.binary(UShr, x, right));
                self.b.or(upper, lower)
            }
            _ => self.call(Op::Binary(op), ty, &[x, y]),
        }
    }

    fn overflows(&mut self, op: Overflow, x: Value, y: Value) -> Value {
        let wrapped = |this: &mut Self| this.binary(op.wrapping(), x, y);
        match op {
            Overflow::USub => self.b.compare(Cond::ULt, x, y),
            Overflow::UAdd => {
                let sum = wrapped(self);
                self.b.compare(Cond::ULt, sum, x)
            }
            Overflow::SAdd | Overflow::SSub => {
                // In `sum = a + b`, overflow leaves the sum with a sign that neither term has.
                let result = wrapped(self);
                let (sum, a) = if op == Overflow::SAdd { (result, x) } else { (x, result) };
                let (first, second) = (self.b.xor(sum, a), self.b.xor(sum, y));
                let both = self.b.and(first, second);
                self.b.compare(Cond::Lt, both, 0)
            }
            Overflow::UMul => {
                let high = self.binary(UMulHigh, x, y);
                self.b.compare(Cond::Ne, high, 0)
            }
            Overflow::SMul => {
                let (high, low) = (self.binary(SMulHigh, x, y), wrapped(self));
                let sign = self.b.sshr(low, self.bits(x) - 1);
                self.b.compare(Cond::Ne, high, sign)
            }
        }
    }

    fn load_bytes(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        let (int, count) = (integer_for(ty), self.bytes(access, ty));
        if count == 8 {
            let [low, high] =
                [0, 4].map(|at| self.load_bytes(Type::I32, pointer, moved(access, at)));
            let raw = self.join(int, low, high);
            return if ty.is_float() { self.reinterpret(raw) } else { raw };
        }
        let is_signed = access.width.is_signed();
        let top = byte(access, count - 1, if is_signed { Width::S8 } else { Width::U8 });
        let mut raw = self.b.load(Type::I32, pointer, top);
        for index in (0..count - 1).rev() {
            let raised = self.b.shl(raw, 8);
            let next = self.b.load(Type::I32, pointer, byte(access, index, Width::U8));
            raw = self.b.or(raised, next);
        }
        if ty.is_float() { self.reinterpret(raw) } else { self.b.resize(ty, is_signed, raw) }
    }

    /// Returns the last store.
    fn store_bytes(&mut self, pointer: Value, access: Access, x: Value) -> Value {
        let count = self.bytes(access, self.b.ty(x));
        let raw = if self.b.ty(x).is_float() { self.reinterpret(x) } else { x };
        if count == 8 {
            let [low, high] = self.halves(raw);
            self.store_bytes(pointer, access, low);
            return self.store_bytes(pointer, moved(access, 4), high);
        }
        let mut rest = self.b.resize(Type::I32, false, raw);
        for index in 0..count - 1 {
            self.b.store(pointer, byte(access, index, Width::U8), rest);
            rest = self.b.ushr(rest, 8);
        }
        self.b.inst(Op::Store(byte(access, count - 1, Width::U8)), Type::Void, &[pointer, rest])
    }

    /// Whether instructions convert between floats and signed 64-bit integers.
    fn has_wide_conversions(&self) -> bool {
        let op = Op::Convert(Conversion::SignedToFloat);
        self.word() == WordSize::Bits64
            && (self.target.supports)(Operation { op, from: Type::I64, to: Type::F64 })
    }

    fn word(&self) -> WordSize {
        self.b.func().word()
    }

    fn bits(&self, x: Value) -> i64 {
        self.b.ty(x).bits(self.word()).into()
    }

    fn bytes(&self, access: Access, ty: Type) -> i32 {
        access.width.bytes(ty, self.word()) as i32
    }

    /// The bits of a float, or the float with an integer's bits.
    fn reinterpret(&mut self, x: Value) -> Value {
        let to = match self.b.ty(x) {
            Type::I32 => Type::F32,
            Type::I64 => Type::F64,
            float => integer_for(float),
        };
        self.b.convert(Conversion::Bitcast, to, x)
    }

    /// The low and high `i32` of a 64-bit integer.
    fn halves(&mut self, x: Value) -> [Value; 2] {
        [x, self.b.ushr(x, 32)].map(|part| self.b.resize(Type::I32, false, part))
    }

    fn join(&mut self, ty: Type, low: Value, high: Value) -> Value {
        let [low, high] = [low, high].map(|half| self.b.resize(ty, false, half));
        let raised = self.b.shl(high, 32);
        self.b.or(raised, low)
    }
}

/// The integer type as wide as `ty`.
fn integer_for(ty: Type) -> Type {
    match ty {
        _ if ty.is_int() => ty,
        _ if wide::is_wide(ty) => Type::I64,
        _ => Type::I32,
    }
}

fn moved(access: Access, bytes: i32) -> Access {
    Access { offset: access.offset.wrapping_add(bytes), ..access }
}

fn byte(access: Access, index: i32, width: Width) -> Access {
    Access { width, unaligned: false, ..moved(access, index) }
}
