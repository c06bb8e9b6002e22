//! Bit counts and unsigned conversions, out of operations that the target is known to have.

use super::super::Editor;
use crate::ir::{Cond, Conversion, FloatCond, Type, Value};

/// Sums the bits in pairs, then nibbles, then bytes.
pub(super) fn popcount_of_each_byte(b: &mut Editor<'_>, x: Value) -> Value {
    let masked = |b: &mut Editor<'_>, x, shift: i64, mask: i64| {
        let shifted = b.ushr(x, shift);
        b.and(shifted, mask)
    };
    let odd = masked(b, x, 1, 0x5555_5555_5555_5555);
    let pairs = b.sub(x, odd);
    let high = masked(b, pairs, 2, 0x3333_3333_3333_3333);
    let low = b.and(pairs, 0x3333_3333_3333_3333);
    let nibbles = b.add(high, low);
    let neighbours = b.ushr(nibbles, 4);
    let sums = b.add(nibbles, neighbours);
    b.and(sums, 0x0f0f_0f0f_0f0f_0f0f)
}

pub(super) fn unsigned_to_float(b: &mut Editor<'_>, x: Value, to: Type) -> Value {
    let is_narrow = b.ty(x).bytes(b.func().word()) == 4;
    let x = b.resize(Type::I64, false, x);
    if is_narrow {
        return b.convert(Conversion::SignedToFloat, to, x);
    }
    // Halve a number that is too large, keeping its last bit so that it still rounds the same way.
    let is_large = b.compare(Cond::Lt, x, 0);
    let (half, odd) = (b.ushr(x, 1), b.and(x, 1));
    let sticky_half = b.or(half, odd);
    let signed = b.select(is_large, sticky_half, x);
    let float = b.convert(Conversion::SignedToFloat, to, signed);
    let doubled = b.fadd(float, float);
    b.select(is_large, doubled, float)
}

pub(super) fn float_to_unsigned(b: &mut Editor<'_>, x: Value, to: Type) -> Value {
    let bound = 2f64.powi(to.bits(b.func().word()) as i32 - 1);
    let bound = if b.ty(x) == Type::F32 { b.f32(bound as f32) } else { b.f64(bound) };
    let signed = b.convert(Conversion::FloatToSigned, to, x);
    let is_positive = b.compare(Cond::Gt, signed, 0);
    let small = b.select(is_positive, signed, 0);
    // The excess saturates at the largest signed value, which the top bit makes the largest of all.
    let excess = b.fsub(x, bound);
    let excess = b.convert(Conversion::FloatToSigned, to, excess);
    let large = b.xor(excess, 1 << (to.bits(b.func().word()) - 1));
    let is_large = b.float_compare(FloatCond::Ge, x, bound);
    b.select(is_large, large, small)
}
