//! The laws of comparisons and selects. Above all they compare what was tagged instead of its
//! tagged form, and turn a test of a tagged boolean back into the test that made it.

use super::{Known, Walk};
use crate::ir::BinaryOp::{self, Add, And, SRem, Shl, Sub, Xor};
use crate::ir::{Cond, Conversion, FloatCond, Op, Type, Value, eval};

impl Walk<'_> {
    pub(super) fn simplify_compare(&mut self, cond: Cond, x: Value, y: Value) -> Option<Value> {
        if self.func.op(x).is_constant() && !self.func.op(y).is_constant() {
            return Some(self.compare(cond.swapped(), y, x));
        }
        if let Some(holds) = self.relation(x, y).decides(cond) {
            return Some(self.constant(Type::Word, holds.into()));
        }
        if let (Op::Select, &[condition, a, b]) = (self.func.op(x), self.func.args(x))
            && let [Some(a), Some(b), Some(c)] = [a, b, y].map(|value| self.func.constant(value))
            && self.is_near(x)
        {
            return Some(match (eval::compare(cond, a, c), eval::compare(cond, b, c)) {
                (true, false) => self.compare_with(Cond::Ne, condition, 0),
                (false, true) => self.compare_with(Cond::Eq, condition, 0),
                (holds, _) => self.constant(Type::Word, holds.into()),
            });
        }
        if self.func.ty(x) == Type::Val {
            return self.simplify_identity(cond, x, y);
        }
        match self.func.constant(y) {
            Some(c) => self.simplify_bound(cond, x, c),
            None => self.simplify_pair(cond, x, y),
        }
    }

    fn simplify_identity(&mut self, cond: Cond, x: Value, y: Value) -> Option<Value> {
        let immediate = |value| {
            let converted = self.func.op(value) == Op::Convert(Conversion::Immediate);
            converted.then(|| self.func.args(value)[0])
        };
        match (immediate(x), immediate(y), self.func.constant(y)) {
            (Some(a), Some(b), _) => Some(self.compare(cond, a, b)),
            (Some(a), _, Some(c)) => Some(self.compare_with(cond, a, c)),
            // A new block is nothing that had a name before it.
            _ if self.func.op(x) == Op::Alloc && self.func.op(y).is_constant() => {
                Some(self.constant(Type::Word, (cond == Cond::Ne).into()))
            }
            _ => None,
        }
    }

    /// A comparison of `x` with a constant, which its range does not decide.
    fn simplify_bound(&mut self, cond: Cond, x: Value, c: i64) -> Option<Value> {
        let (known, equality) = (self.known(x), matches!(cond, Cond::Eq | Cond::Ne));
        if known.is_boolean() && self.func.ty(x) == Type::Word {
            if eval::compare(cond, 1, c) {
                return Some(x);
            }
            let canonical = (cond, c) == (Cond::Eq, 0);
            return self
                .negated(x)
                .or_else(|| (!canonical).then(|| self.compare_with(Cond::Eq, x, 0)));
        }
        if equality && c == 0 && !self.is_shared(x) {
            if let Some((a, b)) = self.operands(Sub, x).or_else(|| self.operands(Xor, x)) {
                return Some(self.compare(cond, a, b));
            }
            // Whether a power of two divides a number does not depend on its sign.
            if let Some((a, d)) = self.split(SRem, x).filter(|&(a, d)| self.log2(a, d).is_some()) {
                let low = self.with_constant(And, a, d.wrapping_sub(1));
                return Some(self.compare_with(cond, low, 0));
            }
        }
        if let Some((a, d)) = self.peel(Xor, x).filter(|_| equality) {
            return Some(self.compare_with(cond, a, c ^ d));
        }
        if let Some((a, d)) = self.peel(Add, x).filter(|_| equality) {
            return Some(self.compare_with(cond, a, c.wrapping_sub(d)));
        }
        if let Some((d, a)) = self.operands(Sub, x).filter(|_| equality && self.is_worth_peeling(x))
            && let Some(d) = self.func.constant(d)
        {
            return Some(self.compare_with(cond, a, d.wrapping_sub(c)));
        }
        // The rest solve for `a` over the integers, where only the signed order means anything.
        let cond = match cond {
            _ if equality || cond.is_signed() => cond,
            _ if known.min < 0 || c < 0 => return None,
            Cond::ULt => Cond::Lt,
            Cond::ULe => Cond::Le,
            Cond::UGt => Cond::Gt,
            _ => Cond::Ge,
        };
        if let Some((a, d)) = self.peel(Add, x).filter(|&(a, d)| self.is_exact(Add, a, d)) {
            let bound = Known::range(Sub, Known::exactly(c), Known::exactly(d), self.bits(x))?;
            return Some(self.compare_with(cond, a, bound.min));
        }
        let (a, k) = self.peel(Shl, x).filter(|&(a, k)| self.is_exact(Shl, a, k))?;
        let k = self.count(x, k);
        let (floor, inexact) = (c >> k, c & !(-1 << k) != 0);
        match cond {
            Cond::Eq | Cond::Ne if inexact => None,
            Cond::Lt | Cond::Ge if inexact => Some(self.compare_with(cond, a, floor + 1)),
            _ => Some(self.compare_with(cond, a, floor)),
        }
    }

    /// Both sides may lose the same step, if it keeps the signed and the unsigned order: adding
    /// where nothing carries, or shifting out nothing but copies of the sign.
    fn simplify_pair(&mut self, cond: Cond, x: Value, y: Value) -> Option<Value> {
        let Op::Binary(op @ (Add | Shl)) = self.func.op(x) else { return None };
        let ((a, c), (b, d)) = (self.peel(op, x)?, self.peel(op, y)?);
        let keeps_order = |value| match op {
            Add if matches!(cond, Cond::Eq | Cond::Ne) => true,
            Add if cond.is_signed() && self.is_exact(Add, a, c) && self.is_exact(Add, b, c) => true,
            Add => c >= 0 && self.known(value).is_clear(c),
            _ => self.is_exact(Shl, value, c),
        };
        (c == d && keeps_order(a) && keeps_order(b)).then(|| self.compare(cond, a, b))
    }

    fn peel(&self, op: BinaryOp, x: Value) -> Option<(Value, i64)> {
        self.split(op, x).filter(|_| self.is_worth_peeling(x))
    }

    /// Whether `x` goes away if it is not compared, or is a tagged boolean.
    fn is_worth_peeling(&self, x: Value) -> bool {
        let known = self.known(x);
        !self.is_shared(x) || (known.max.abs_diff(known.min) <= 2 && self.is_near(x))
    }

    /// The opposite of a comparison, if that is another.
    pub(super) fn negated(&mut self, test: Value) -> Option<Value> {
        let op = match self.func.op(test) {
            _ if !self.is_near(test) => return None,
            Op::Compare(cond) => Op::Compare(cond.negated()),
            Op::FloatCompare(FloatCond::Eq) => Op::FloatCompare(FloatCond::Ne),
            Op::FloatCompare(FloatCond::Ne) => Op::FloatCompare(FloatCond::Eq),
            _ => return None,
        };
        let args = [self.func.args(test)[0], self.func.args(test)[1]];
        Some(self.make(op, Type::Word, &args))
    }

    pub(super) fn simplify_select(
        &mut self,
        condition: Value,
        x: Value,
        y: Value,
    ) -> Option<Value> {
        let ty = self.func.ty(x);
        if let Some(holds) = self.truth(condition) {
            return Some(if holds { x } else { y });
        }
        match (self.func.constant(x), self.func.constant(y)) {
            _ if x == y => Some(x),
            // A choice of constants that differ by a power of two, such as a tagged boolean.
            (Some(a), Some(b))
                if matches!(ty, Type::Word | Type::Val)
                    && matches!(a.abs_diff(b), 1 | 2 | 4 | 8) =>
            {
                let bit = self.compare_with(if a > b { Cond::Ne } else { Cond::Eq }, condition, 0);
                let step = self.with_constant(BinaryOp::Mul, bit, a.abs_diff(b) as i64);
                let sum = self.with_constant(Add, step, a.min(b));
                let immediate = Op::Convert(Conversion::Immediate);
                Some(if ty == Type::Val { self.make(immediate, ty, &[sum]) } else { sum })
            }
            _ => match self.plain_condition(condition) {
                (plain, _) if plain == condition => None,
                (plain, true) => Some(self.make(Op::Select, ty, &[plain, x, y])),
                (plain, false) => Some(self.make(Op::Select, ty, &[plain, y, x])),
            },
        }
    }

    fn compare(&mut self, cond: Cond, x: Value, y: Value) -> Value {
        self.make(Op::Compare(cond), Type::Word, &[x, y])
    }

    fn compare_with(&mut self, cond: Cond, x: Value, constant: i64) -> Value {
        let y = self.constant(self.func.ty(x), constant);
        self.compare(cond, x, y)
    }
}
