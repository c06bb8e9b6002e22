//! The laws of arithmetic. Integers wrap, so the ring laws hold as they are. Any other law says
//! what it must know. In the comments `c`, `d`, `j` and `k` are constants.
//!
//! A sum is kept as `x + c`, with the constant outermost, where it can meet the next one: that is
//! what cancels most of the tags in tagged arithmetic.

use super::{Known, Walk};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Op, Type, UnaryOp, Value};

impl Walk<'_> {
    pub(super) fn simplify_unary(&mut self, op: UnaryOp, x: Value) -> Option<Value> {
        match op {
            UnaryOp::Neg | UnaryOp::Not | UnaryOp::FNeg | UnaryOp::ByteSwap
                if self.func.op(x) == Op::Unary(op) =>
            {
                Some(self.func.args(x)[0])
            }
            UnaryOp::Extend8 => self.known(x).is_within(Known::any(8)).then_some(x),
            UnaryOp::Extend16 => self.known(x).is_within(Known::any(16)).then_some(x),
            _ => None,
        }
    }

    pub(super) fn simplify_binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
        let (left, right) = (self.func.constant(x), self.func.constant(y));
        if left.is_some() && right.is_none() && op.is_commutative() {
            return Some(self.binary(op, y, x));
        }
        if matches!(op, SDiv | SRem) && self.known(x).min >= 0 && self.known(y).min >= 0 {
            return Some(self.binary(if op == SDiv { UDiv } else { URem }, x, y));
        }
        let Some(c) = right else { return self.simplify_variables(op, x, y) };
        match op {
            Add => self.simplify_sum(x, c),
            Sub => Some(self.with_constant(Add, x, c.wrapping_neg())),
            Mul => self.simplify_product(x, c),
            And | Or | Xor => self.simplify_mask(op, x, c),
            Shl | UShr | SShr | Rotl | Rotr => match c & i64::from(self.bits(x) - 1) {
                0 => Some(x),
                count if count != c => Some(self.with_constant(op, x, count)),
                _ if op == Shl => self.simplify_left_shift(x, c),
                _ if op == UShr || op == SShr => self.simplify_right_shift(op, x, c),
                _ => None,
            },
            SDiv | UDiv | SRem | URem => self.simplify_division(op, x, c),
            FMul | FDiv => self.simplify_scaling(op, x, c),
            SMulHigh | UMulHigh | FAdd | FSub => None,
        }
    }

    /// An operation whose right operand is not a constant.
    fn simplify_variables(&mut self, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
        let same = self.number(x) == self.number(y);
        match op {
            Sub | Xor if same => Some(self.constant(self.func.ty(x), 0)),
            And | Or if same => Some(x),
            Add | Sub => {
                // (a + c) ± y = (a ± y) + c, and x ± (b + c) = (x ± b) ± c
                if let Some((a, c)) = self.dissolve(Add, x) {
                    let inner = self.binary(op, a, y);
                    return Some(self.with_constant(Add, inner, c));
                }
                if let Some((b, c)) = self.dissolve(Add, y) {
                    let inner = self.binary(op, x, b);
                    return Some(self.with_constant(op, inner, c));
                }
                // (a - y) + y = a, and (a + y) - y = a
                let inverse = if op == Add { Sub } else { Add };
                if let Some((a, b)) = self.operands(inverse, x).filter(|_| self.is_near(x))
                    && self.number(b) == self.number(y)
                {
                    return Some(a);
                }
                if self.func.op(y) == Op::Unary(UnaryOp::Neg) && !self.is_shared(y) {
                    return Some(self.binary(inverse, x, self.func.args(y)[0]));
                }
                (op == Sub && self.func.constant(x) == Some(0))
                    .then(|| self.make(Op::Unary(UnaryOp::Neg), self.func.ty(y), &[y]))
            }
            // The count is taken modulo the width anyway.
            Shl | UShr | SShr | Rotl | Rotr => {
                let (count, mask) = self.dissolve(And, y)?;
                (!mask & i64::from(self.bits(x) - 1) == 0).then(|| self.binary(op, x, count))
            }
            _ => None,
        }
    }

    fn simplify_sum(&mut self, x: Value, c: i64) -> Option<Value> {
        let ty = self.func.ty(x);
        if c == 0 {
            return Some(x);
        }
        if let Some((a, d)) = self.split(Add, x) {
            return Some(self.with_constant(Add, a, c.wrapping_add(d)));
        }
        // (a & !c) + c = a | c: untagging, then tagging.
        if let Some((a, _)) = self.split(And, x).filter(|&(_, mask)| mask == !c) {
            return Some(self.with_constant(Or, a, c));
        }
        match (self.func.op(x), self.func.args(x)) {
            // (d - a) + c = (c + d) - a
            (Op::Binary(Sub), &[d, a]) if !self.is_shared(x) => {
                let sum = self.constant(ty, self.func.constant(d)?.wrapping_add(c));
                Some(self.binary(Sub, sum, a))
            }
            // Relocations reach only so far, and may use bit 0 to mark code.
            (Op::Symbol(symbol, offset), _) if c % 2 == 0 => {
                let offset = super::memory::displaced(offset, c)?;
                Some(self.pooled(Op::Symbol(symbol, offset), ty, None))
            }
            _ => None,
        }
    }

    fn simplify_product(&mut self, x: Value, c: i64) -> Option<Value> {
        if let Some(count) = self.log2(x, c) {
            return Some(self.with_constant(Shl, x, count));
        }
        if c == -1 {
            return Some(self.make(Op::Unary(UnaryOp::Neg), self.func.ty(x), &[x]));
        }
        // (a + d) * c = a * c + d * c
        if let Some((a, d)) = self.dissolve(Add, x) {
            let product = self.with_constant(Mul, a, c);
            return Some(self.with_constant(Add, product, d.wrapping_mul(c)));
        }
        let (a, d) = self.factor(x)?;
        Some(self.with_constant(Mul, a, c.wrapping_mul(d)))
    }

    /// `x` as a multiple, if nothing else needs it.
    fn factor(&self, x: Value) -> Option<(Value, i64)> {
        let shifted = || self.dissolve(Shl, x).map(|(a, k)| (a, 1 << self.count(x, k)));
        self.dissolve(Mul, x).or_else(shifted)
    }

    fn simplify_mask(&mut self, op: BinaryOp, x: Value, c: i64) -> Option<Value> {
        let known = self.known(x);
        match op {
            And if known.is_clear(!c) => return Some(x),
            And if known.is_clear(c) => return Some(self.constant(self.func.ty(x), 0)),
            Or if c & !i64::from(known.ones) == 0 => return Some(x),
            Or if c == -1 => return Some(self.constant(self.func.ty(x), -1)),
            Xor if c == 0 => return Some(x),
            Xor if c == -1 => {
                return Some(self.make(Op::Unary(UnaryOp::Not), self.func.ty(x), &[x]));
            }
            Xor if c == 1 && matches!(self.func.op(x), Op::Compare(_)) => return self.negated(x),
            // Setting low bits that are clear is adding them.
            Or | Xor if c & !i64::from(known.zeros) == 0 => {
                return Some(self.with_constant(Add, x, c));
            }
            _ => {}
        }
        if let Some((a, d)) = self.split(op, x) {
            let both = match op {
                And => c & d,
                Or => c | d,
                _ => c ^ d,
            };
            return Some(self.with_constant(op, a, both));
        }
        // An inner mask is idle if it changes only bits that this one decides.
        let (a, _) = match op {
            And => self.split(Or, x).filter(|&(_, d)| d & c == 0)?,
            Or => self.split(And, x).filter(|&(_, d)| d | c == -1)?,
            _ => return None,
        };
        Some(self.with_constant(op, a, c))
    }

    fn simplify_left_shift(&mut self, x: Value, k: i64) -> Option<Value> {
        // (a + c) << k = (a << k) + (c << k)
        if let Some((a, c)) = self.dissolve(Add, x) {
            let shifted = self.with_constant(Shl, a, k);
            return Some(self.with_constant(Add, shifted, c << k));
        }
        if let Some((a, c)) = self.factor(x) {
            return Some(self.with_constant(Mul, a, c << k));
        }
        // (a >> j) << k = (a without its low j bits) << (k - j)
        let (a, j) = self.split(SShr, x).or_else(|| self.split(UShr, x))?;
        let j = self.count(x, j);
        let cleared = match self.known(a).low_bits(j as u32) {
            Some(low) if j <= k => self.with_constant(Sub, a, low),
            _ if j == k && j < 8 => self.with_constant(And, a, -1 << j),
            _ => return None,
        };
        Some(self.with_constant(Shl, cleared, k - j))
    }

    fn simplify_right_shift(&mut self, op: BinaryOp, x: Value, k: i64) -> Option<Value> {
        let (top, lost) = (i64::from(self.bits(x)) - 1, !(-1 << k));
        // Shifting a number that is not negative is the same either way.
        let inner = self.split(op, x).map(|found| (op, found)).or_else(|| {
            self.split(UShr, x).filter(|_| self.known(x).min >= 0).map(|found| (UShr, found))
        });
        if let Some((op, (a, j))) = inner {
            return Some(match self.count(x, j) + k {
                total if total <= top || op == SShr => self.with_constant(op, a, total.min(top)),
                _ => self.constant(self.func.ty(x), 0),
            });
        }
        // Untagging: bits that are shifted out need not be set, or added where they cannot carry.
        let added = self.split(Add, x).filter(|&(a, c)| self.known(a).is_clear(c));
        if let Some((a, _)) = added.or_else(|| self.split(Or, x)).filter(|&(_, c)| c & !lost == 0) {
            return Some(self.with_constant(op, a, k));
        }
        // The rest are laws of the integers, which hold if nothing wraps.
        let signed =
            |walk: &Self, a| op == SShr || (walk.known(a).min >= 0 && walk.known(x).min >= 0);
        if let Some((a, c)) = self.dissolve(Add, x)
            && self.known(a).is_clear(lost)
            && self.is_exact(Add, a, c)
            && signed(self, a)
        {
            let shifted = self.with_constant(op, a, k);
            return Some(self.with_constant(Add, shifted, c >> k));
        }
        let (a, j) =
            self.split(Shl, x).filter(|&(a, j)| self.is_exact(Shl, a, j) && signed(self, a))?;
        let j = self.count(x, j);
        Some(if j >= k {
            self.with_constant(Shl, a, j - k)
        } else {
            self.with_constant(op, a, k - j)
        })
    }

    /// Only what takes one instruction or none. The `divide` pass does the rest.
    fn simplify_division(&mut self, op: BinaryOp, x: Value, c: i64) -> Option<Value> {
        let ty = self.func.ty(x);
        match (op, c) {
            (SDiv | UDiv, 0) | (SRem | URem, 1) | (SRem, -1) => Some(self.constant(ty, 0)),
            (SRem | URem, 0) | (SDiv, 1) => Some(x),
            (SDiv, -1) => Some(self.make(Op::Unary(UnaryOp::Neg), ty, &[x])),
            (URem, 1..) if self.known(x).is_within(Known::between(0, c - 1)) => Some(x),
            (UDiv, _) => self.log2(x, c).map(|count| self.with_constant(UShr, x, count)),
            (URem, _) => self.log2(x, c).map(|_| self.with_constant(And, x, c.wrapping_sub(1))),
            _ => None,
        }
    }

    /// `x * 1` is `x`, and dividing by a power of two is multiplying by its exact reciprocal.
    fn simplify_scaling(&mut self, op: BinaryOp, x: Value, c: i64) -> Option<Value> {
        let ty = self.func.ty(x);
        let (fraction_bits, bias) = if ty == Type::F32 { (23, 127) } else { (52, 1023) };
        let exponent = c >> fraction_bits;
        if exponent << fraction_bits != c || !(1..2 * bias).contains(&exponent) {
            None
        } else if exponent == bias {
            Some(x)
        } else {
            (op == FDiv)
                .then(|| self.with_constant(FMul, x, (2 * bias - exponent) << fraction_bits))
        }
    }

    /// The `k` for which `c` is `1 << k` in the type of `x`.
    pub(super) fn log2(&self, x: Value, c: i64) -> Option<i64> {
        let unsigned = self.func.ty(x).unsigned(self.func.word(), c);
        unsigned.is_power_of_two().then(|| unsigned.trailing_zeros().into())
    }

    /// The count that `k` means in a shift of `x`.
    pub(super) fn count(&self, x: Value, k: i64) -> i64 {
        k & i64::from(self.bits(x) - 1)
    }
}
