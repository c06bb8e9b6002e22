//! Division and remainder by constants, as shifts and multiplications. The method is Granlund and
//! Montgomery's, from "Division by Invariant Integers using Multiplication" (1994).
//!
//! Needs nothing, and changes no edge.

use super::Traits;
use crate::ir::{BinaryOp, Builder, Cfg, Cond, Function, Op, UnaryOp, Value};
use crate::pipeline::Opt;
use std::convert::Infallible;

type Editor<'f> = Builder<&'f mut Function>;

/// A division that is worth replacing.
#[derive(Clone, Copy)]
struct Division {
    signed: bool,
    remainder: bool,
    divisor: i64,
    /// The divisor's absolute value: at least 2.
    magnitude: u64,
    bits: u32,
}

/// Returns whether it replaced any.
pub(super) fn run(func: &mut Function, cfg: &Cfg, traits: &Traits, opt: Opt) -> bool {
    let mut changed = false;
    for &block in cfg.order() {
        if func.insts(block).iter().all(|&inst| Division::of(func, inst, traits, opt).is_none()) {
            continue;
        }
        changed = true;
        let Ok(()) = Builder::edit(func).rewrite(block, |b, inst| {
            match Division::of(b.func(), inst, traits, opt) {
                Some(division) => division.expand(b, inst),
                None => b.keep(inst),
            }
            Ok::<(), Infallible>(())
        });
    }
    changed
}

impl Division {
    #[inline]
    fn of(func: &Function, inst: Value, traits: &Traits, opt: Opt) -> Option<Division> {
        let (signed, remainder) = match func.op(inst) {
            Op::Binary(BinaryOp::SDiv) => (true, false),
            Op::Binary(BinaryOp::SRem) => (true, true),
            Op::Binary(BinaryOp::UDiv) => (false, false),
            Op::Binary(BinaryOp::URem) => (false, true),
            _ => return None,
        };
        let (ty, word, divisor) = (func.ty(inst), func.word(), func.constant(func.args(inst)[1])?);
        let magnitude = if signed { divisor.unsigned_abs() } else { ty.unsigned(word, divisor) };
        let bits = ty.bits(word);
        let multiplies = traits.multiply_high && bits <= word.bits() && opt != Opt::Size;
        let shifts = magnitude.is_power_of_two()
            && !(signed && opt == Opt::Size && traits.divide && bits <= word.bits());
        (magnitude > 1 && (shifts || multiplies)).then_some(Division {
            signed,
            remainder,
            divisor,
            magnitude,
            bits,
        })
    }

    /// Emits the sequence, with `inst` as its last step.
    fn expand(self, b: &mut Editor<'_>, inst: Value) {
        let (x, ty) = (b.func().args(inst)[0], b.ty(inst));
        let (op, left, right) = if self.remainder && self.magnitude.is_power_of_two() {
            let low = (self.magnitude - 1) as i64;
            if self.signed {
                let rounded = self.round_towards_zero(b, x);
                (BinaryOp::Sub, x, b.and(rounded, !low))
            } else {
                (BinaryOp::And, x, b.constant(ty, low))
            }
        } else if self.signed {
            self.signed_quotient(b, x)
        } else {
            self.unsigned_quotient(b, x)
        };
        if self.remainder && !self.magnitude.is_power_of_two() {
            let quotient = b.binary(op, left, right);
            let multiple = b.mul(quotient, self.magnitude as i64);
            b.keep_as(inst, Op::Binary(BinaryOp::Sub), &[x, multiple]);
        } else if self.signed && self.divisor < 0 && !self.remainder {
            let quotient = b.binary(op, left, right);
            b.keep_as(inst, Op::Unary(UnaryOp::Neg), &[quotient]);
        } else {
            b.keep_as(inst, Op::Binary(op), &[left, right]);
        }
    }

    /// `x`, plus one less than the power of two if it is negative.
    fn round_towards_zero(self, b: &mut Editor<'_>, x: Value) -> Value {
        let (bits, count) = (i64::from(self.bits), i64::from(self.magnitude.ilog2()));
        let sign = if count == 1 { x } else { b.sshr(x, bits - 1) };
        let bias = b.ushr(sign, bits - count);
        b.add(x, bias)
    }

    /// Emits all but the last operation of `x / magnitude`, and returns that.
    fn signed_quotient(self, b: &mut Editor<'_>, x: Value) -> (BinaryOp, Value, Value) {
        let ty = b.ty(x);
        if self.magnitude.is_power_of_two() {
            let rounded = self.round_towards_zero(b, x);
            return (BinaryOp::SShr, rounded, b.constant(ty, self.magnitude.ilog2().into()));
        }
        let (multiplier, shift) = reciprocal(self.magnitude, self.bits, self.bits - 1);
        let mut high = b.binary(BinaryOp::SMulHigh, x, multiplier as i64);
        // The multiplier was taken as negative, which left out one `x`.
        if multiplier >> (self.bits - 1) != 0 {
            high = b.add(high, x);
        }
        let floor = if shift == 0 { high } else { b.sshr(high, i64::from(shift)) };
        (BinaryOp::Sub, floor, b.sshr(x, i64::from(self.bits - 1)))
    }

    /// Emits all but the last operation of `x / magnitude`, and returns that.
    fn unsigned_quotient(self, b: &mut Editor<'_>, x: Value) -> (BinaryOp, Value, Value) {
        let (ty, divisor, bits) = (b.ty(x), self.magnitude, self.bits);
        let (high, shift) = if divisor.is_power_of_two() {
            (x, divisor.ilog2())
        } else if divisor >> (bits - 1) != 0 {
            let reaches = b.compare(Cond::UGe, x, self.divisor);
            (b.resize(ty, false, reaches), 0)
        } else {
            let (multiplier, shift) = reciprocal(divisor, bits, bits);
            let even = divisor.trailing_zeros();
            if multiplier >> bits == 0 {
                (b.binary(BinaryOp::UMulHigh, x, multiplier as i64), shift)
            } else if even > 0 {
                let (multiplier, shift) = reciprocal(divisor >> even, bits, bits - even);
                let reduced = b.ushr(x, i64::from(even));
                (b.binary(BinaryOp::UMulHigh, reduced, multiplier as i64), shift)
            } else {
                // The multiplier has one bit too many: add `x` for it, halving so as not to wrap.
                let high = b.binary(BinaryOp::UMulHigh, x, multiplier as i64);
                let rest = b.sub(x, high);
                let half = b.ushr(rest, 1);
                (b.add(half, high), shift - 1)
            }
        };
        (BinaryOp::UShr, high, b.constant(ty, shift.into()))
    }
}

/// The `m` and the least `s` for which `x * m >> (bits + s)` is `x / divisor` whenever `x` has at
/// most `precision` bits. The divisor is below `1 << (bits - 1)`.
fn reciprocal(divisor: u64, bits: u32, precision: u32) -> (u128, u32) {
    let mut shift = (divisor - 1).ilog2() + 1;
    let (scale, divisor) = (1u128 << (bits + shift), u128::from(divisor));
    let (mut low, mut high) = (scale / divisor, (scale + (scale >> precision)) / divisor);
    while low / 2 < high / 2 && shift > 0 {
        (low, high, shift) = (low / 2, high / 2, shift - 1);
    }
    (high, shift)
}
