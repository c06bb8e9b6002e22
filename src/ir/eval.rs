//! The meaning of the pure operations, for the interpreter and for constant folding.
//!
//! Values are bit patterns in the form that [`Type::wrap`] gives.

use super::{BinaryOp, Cond, Conversion, FloatCond, Op, Overflow, Type, UnaryOp, WordSize};

/// The result of arithmetic, a comparison or a conversion on operands of type `from`, or `None`
/// for any other operation.
pub fn evaluate(word: WordSize, op: Op, from: Type, to: Type, args: &[i64]) -> Option<i64> {
    let operands = Operands { word, ty: from };
    let bits = match (op, args) {
        (Op::Unary(op), &[x]) => operands.unary(op, x),
        (Op::Binary(op), &[x, y]) => operands.binary(op, x, y),
        (Op::Compare(cond), &[x, y]) => compare(cond, x, y).into(),
        (Op::FloatCompare(cond), &[x, y]) => operands.float_compare(cond, x, y).into(),
        (Op::Overflows(op), &[x, y]) => operands.overflows(op, x, y).into(),
        (Op::Convert(conversion), &[x]) => operands.convert(conversion, to, x),
        (Op::Offset, &[x, y]) => x.wrapping_add(y),
        (Op::Tag(mask), &[x]) => x & i64::from(mask),
        _ => return None,
    };
    Some(to.wrap(word, bits))
}

/// Whether two integers compare so. Sign extension keeps the unsigned order too.
pub fn compare(cond: Cond, x: i64, y: i64) -> bool {
    let (ux, uy) = (x as u64, y as u64);
    match cond {
        Cond::Eq => x == y,
        Cond::Ne => x != y,
        Cond::Lt => x < y,
        Cond::Le => x <= y,
        Cond::Gt => x > y,
        Cond::Ge => x >= y,
        Cond::ULt => ux < uy,
        Cond::ULe => ux <= uy,
        Cond::UGt => ux > uy,
        Cond::UGe => ux >= uy,
    }
}

#[derive(Clone, Copy)]
struct Operands {
    word: WordSize,
    ty: Type,
}

/// Doubles have over twice the precision of singles, so computing a single's sum, difference,
/// product, quotient or root as a double and then rounding gives the correctly rounded result.
fn float_bits(ty: Type, value: f64) -> i64 {
    if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits() as i64 }
}

impl Operands {
    fn bits(self) -> u32 {
        self.ty.bits(self.word)
    }

    fn unsigned(self, x: i64) -> u64 {
        self.ty.unsigned(self.word, x)
    }

    fn float(self, x: i64) -> f64 {
        if self.ty == Type::F32 {
            f32::from_bits(x as u32).into()
        } else {
            f64::from_bits(x as u64)
        }
    }

    fn unary(self, op: UnaryOp, x: i64) -> i64 {
        let (unsigned, unused_bits) = (self.unsigned(x), 64 - self.bits());
        let sign = 1 << (self.bits() - 1);
        match op {
            UnaryOp::Neg => x.wrapping_neg(),
            UnaryOp::Not => !x,
            UnaryOp::Clz => (unsigned.leading_zeros() - unused_bits).into(),
            UnaryOp::Ctz => unsigned.trailing_zeros().min(self.bits()).into(),
            UnaryOp::Popcount => unsigned.count_ones().into(),
            UnaryOp::ByteSwap => x.swap_bytes() >> unused_bits,
            UnaryOp::Extend8 => (x as i8).into(),
            UnaryOp::Extend16 => (x as i16).into(),
            UnaryOp::FNeg => x ^ sign,
            UnaryOp::FAbs => x & !sign,
            UnaryOp::FSqrt => float_bits(self.ty, self.float(x).sqrt()),
        }
    }

    fn binary(self, op: BinaryOp, x: i64, y: i64) -> i64 {
        let (ux, uy, bits) = (self.unsigned(x), self.unsigned(y), self.bits());
        let count = y as u32 % bits;
        let rotate_left = |count: u32| (ux << count | ux >> ((bits - count) % bits)) as i64;
        match op {
            BinaryOp::Add => x.wrapping_add(y),
            BinaryOp::Sub => x.wrapping_sub(y),
            BinaryOp::Mul => x.wrapping_mul(y),
            BinaryOp::SMulHigh => ((i128::from(x) * i128::from(y)) >> bits) as i64,
            BinaryOp::UMulHigh => ((u128::from(ux) * u128::from(uy)) >> bits) as i64,
            BinaryOp::SDiv | BinaryOp::UDiv if y == 0 => 0,
            BinaryOp::SRem | BinaryOp::URem if y == 0 => x,
            BinaryOp::SDiv => x.wrapping_div(y),
            BinaryOp::UDiv => (ux / uy) as i64,
            BinaryOp::SRem => x.wrapping_rem(y),
            BinaryOp::URem => (ux % uy) as i64,
            BinaryOp::And => x & y,
            BinaryOp::Or => x | y,
            BinaryOp::Xor => x ^ y,
            BinaryOp::Shl => x << count,
            BinaryOp::UShr => (ux >> count) as i64,
            BinaryOp::SShr => x >> count,
            BinaryOp::Rotl => rotate_left(count),
            BinaryOp::Rotr => rotate_left((bits - count) % bits),
            BinaryOp::FAdd => float_bits(self.ty, self.float(x) + self.float(y)),
            BinaryOp::FSub => float_bits(self.ty, self.float(x) - self.float(y)),
            BinaryOp::FMul => float_bits(self.ty, self.float(x) * self.float(y)),
            BinaryOp::FDiv => float_bits(self.ty, self.float(x) / self.float(y)),
        }
    }

    fn float_compare(self, cond: FloatCond, x: i64, y: i64) -> bool {
        let (x, y) = (self.float(x), self.float(y));
        match cond {
            FloatCond::Eq => x == y,
            FloatCond::Ne => x != y,
            FloatCond::Lt => x < y,
            FloatCond::Le => x <= y,
            FloatCond::Gt => x > y,
            FloatCond::Ge => x >= y,
        }
    }

    fn overflows(self, op: Overflow, x: i64, y: i64) -> bool {
        let wrapped = self.ty.wrap(self.word, self.binary(op.wrapping(), x, y));
        let (ux, uy) = (self.unsigned(x), self.unsigned(y));
        match op {
            Overflow::SAdd => x.checked_add(y) != Some(wrapped),
            Overflow::SSub => x.checked_sub(y) != Some(wrapped),
            Overflow::SMul => x.checked_mul(y) != Some(wrapped),
            Overflow::UAdd => ux.checked_add(uy) != Some(self.unsigned(wrapped)),
            Overflow::USub => ux < uy,
            Overflow::UMul => ux.checked_mul(uy) != Some(self.unsigned(wrapped)),
        }
    }

    fn convert(self, conversion: Conversion, to: Type, x: i64) -> i64 {
        let narrow = to.bytes(self.word) == 4;
        match conversion {
            Conversion::ZeroExtend => self.unsigned(x) as i64,
            Conversion::SignedToFloat if narrow => (x as f32).to_bits().into(),
            Conversion::SignedToFloat => (x as f64).to_bits() as i64,
            Conversion::UnsignedToFloat if narrow => (self.unsigned(x) as f32).to_bits().into(),
            Conversion::UnsignedToFloat => (self.unsigned(x) as f64).to_bits() as i64,
            Conversion::FloatToSigned if narrow => (self.float(x) as i32).into(),
            Conversion::FloatToSigned => self.float(x) as i64,
            Conversion::FloatToUnsigned if narrow => (self.float(x) as u32).into(),
            Conversion::FloatToUnsigned => self.float(x) as u64 as i64,
            Conversion::FloatResize => float_bits(to, self.float(x)),
            Conversion::SignExtend
            | Conversion::Truncate
            | Conversion::Bitcast
            | Conversion::ToInt
            | Conversion::Immediate
            | Conversion::Bits
            | Conversion::Reference => x,
        }
    }
}
