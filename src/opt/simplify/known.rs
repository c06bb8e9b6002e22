//! What is known about an integer: its signed range and its low bits.

use crate::ir::{BinaryOp, Cond, Type, Width, WordSize};

/// A set of integers, in the sign-extended form that constants have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Known {
    pub min: i64,
    pub max: i64,
    /// Which of the low eight bits are surely 0.
    pub zeros: u8,
    /// Which of them are surely 1.
    pub ones: u8,
}

impl Known {
    /// Every integer of this many bits.
    pub const fn any(bits: u32) -> Known {
        Known::between(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits))
    }

    pub const fn of_type(ty: Type, word: WordSize) -> Known {
        Known::any(if ty.bytes(word) == 4 { 32 } else { 64 })
    }

    pub const fn between(min: i64, max: i64) -> Known {
        Known { min, max, zeros: 0, ones: 0 }
    }

    pub const fn exactly(value: i64) -> Known {
        Known { min: value, max: value, zeros: !(value as u8), ones: value as u8 }
    }

    /// What a load of this width gives to a value that could otherwise be `any`.
    pub fn loaded(width: Width, any: Known) -> Known {
        let narrow = match width {
            Width::Full => any,
            Width::U8 => Known::between(0, u8::MAX.into()),
            Width::U16 => Known::between(0, u16::MAX.into()),
            Width::U32 => Known::between(0, u32::MAX.into()),
            Width::S8 => Known::any(8),
            Width::S16 => Known::any(16),
            Width::S32 => Known::any(32),
        };
        if narrow.is_within(any) { narrow } else { any }
    }

    pub fn constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn is_within(self, other: Known) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn is_boolean(self) -> bool {
        self.is_within(Known::between(0, 1))
    }

    /// Whether every bit of `mask` is surely 0.
    pub fn is_clear(self, mask: i64) -> bool {
        let high = if self.min >= 0 { !fill_below(self.max) } else { 0 };
        mask & !(high | i64::from(self.zeros)) == 0
    }

    /// The value of the lowest `count` bits, if they are known.
    pub fn low_bits(self, count: u32) -> Option<i64> {
        (count <= self.low_count()).then(|| i64::from(self.ones & low_mask(count)))
    }

    pub fn union(self, other: Known) -> Known {
        Known {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
        }
    }

    /// The results of an integer operation, for operands of `bits` bits.
    pub fn binary(op: BinaryOp, x: Known, y: Known, bits: u32) -> Known {
        let Known { min, max, .. } = Known::range(op, x, y, bits).unwrap_or(Known::any(bits));
        let carried = |result: u8| {
            let mask = low_mask(x.low_count().min(y.low_count()));
            (!result & mask, result & mask)
        };
        let (zeros, ones) = match (op, y.count(bits)) {
            (BinaryOp::Add, _) => carried(x.ones.wrapping_add(y.ones)),
            (BinaryOp::Sub, _) => carried(x.ones.wrapping_sub(y.ones)),
            (BinaryOp::Mul, _) => {
                let (zeros, ones) = carried(x.ones.wrapping_mul(y.ones));
                (zeros | low_mask(x.zeros.trailing_ones() + y.zeros.trailing_ones()), ones)
            }
            (BinaryOp::And, _) => (x.zeros | y.zeros, x.ones & y.ones),
            (BinaryOp::Or, _) => (x.zeros & y.zeros, x.ones | y.ones),
            (BinaryOp::Xor, _) => {
                (x.zeros & y.zeros | x.ones & y.ones, x.zeros & y.ones | x.ones & y.zeros)
            }
            (BinaryOp::Shl, Some(count)) => {
                (x.zeros.unbounded_shl(count) | low_mask(count), x.ones.unbounded_shl(count))
            }
            (BinaryOp::Shl, None) => (low_mask(x.zeros.trailing_ones()), 0),
            (BinaryOp::UShr | BinaryOp::SShr, Some(count)) => {
                (x.zeros.unbounded_shr(count), x.ones.unbounded_shr(count))
            }
            _ => (0, 0),
        };
        Known { min, max, zeros, ones }
    }

    /// Bounds on the results of an operation. For addition, subtraction, multiplication and left
    /// shifts there are some only if it never wraps.
    pub fn range(op: BinaryOp, x: Known, y: Known, bits: u32) -> Option<Known> {
        let natural = x.min >= 0 && y.min >= 0;
        let (min, max) = match op {
            BinaryOp::Add => (x.min.checked_add(y.min)?, x.max.checked_add(y.max)?),
            BinaryOp::Sub => (x.min.checked_sub(y.max)?, x.max.checked_sub(y.min)?),
            BinaryOp::Mul => {
                let (a, b) = (x.min.checked_mul(y.min)?, x.min.checked_mul(y.max)?);
                let (c, d) = (x.max.checked_mul(y.min)?, x.max.checked_mul(y.max)?);
                (a.min(b).min(c.min(d)), a.max(b).max(c.max(d)))
            }
            BinaryOp::Shl => {
                let count = y.count(bits)?;
                x.is_within(Known::any(bits - count)).then(|| (x.min << count, x.max << count))?
            }
            BinaryOp::SShr | BinaryOp::UShr => match y.count(bits) {
                Some(count) if op == BinaryOp::SShr || x.min >= 0 => {
                    (x.min >> count, x.max >> count)
                }
                Some(count @ 1..) => (0, Known::any(bits).max >> (count - 1)),
                _ => (x.min >= 0).then_some((0, x.max))?,
            },
            BinaryOp::And if natural => (0, x.max.min(y.max)),
            BinaryOp::And if x.min >= 0 => (0, x.max),
            BinaryOp::And if y.min >= 0 => (0, y.max),
            BinaryOp::Or | BinaryOp::Xor if natural => (0, fill_below(x.max | y.max)),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                let max = fill_below(x.max.max(!x.min).max(y.max.max(!y.min)));
                (!max, max)
            }
            BinaryOp::UDiv if natural => (0, x.max / y.min.max(1)),
            BinaryOp::SDiv if y.min > 0 => ((x.min / y.min).min(0), (x.max / y.min).max(0)),
            BinaryOp::SDiv => {
                let most = x.min.checked_abs()?.max(x.max.checked_abs()?);
                (-most, most)
            }
            BinaryOp::URem if y.min > 0 => (0, y.max - 1),
            BinaryOp::URem if x.min >= 0 => (0, x.max),
            BinaryOp::SRem if y.min > 0 => (x.min.clamp(1 - y.max, 0), x.max.clamp(0, y.max - 1)),
            BinaryOp::SRem => (x.min.min(0), x.max.max(0)),
            _ => return None,
        };
        Some(Known::between(min, max)).filter(|range| range.is_within(Known::any(bits)))
    }

    /// What is left of this set, given that it relates to `other` in one of these ways.
    pub fn given(mut self, relation: Relation, other: Known) -> Known {
        let before = self;
        let gap = i64::from(!relation.allows(Relation::EQUAL));
        if !relation.allows(Relation::of(Cond::Gt)) {
            self.max = self.max.min(other.max.saturating_sub(gap));
        }
        if !relation.allows(Relation::of(Cond::Lt)) {
            self.min = self.min.max(other.min.saturating_add(gap));
        }
        if other.min >= 0 && !relation.allows(Relation::NEGATIVE_LEFT) {
            self.min = self.min.max(0);
        }
        if let (1, Some(excluded)) = (gap, other.constant()) {
            self.min = self.min.saturating_add((self.min == excluded).into());
            self.max = self.max.saturating_sub((self.max == excluded).into());
        }
        // No execution gets to a contradiction, and the rules need not expect empty sets.
        if self.min <= self.max { self } else { before }
    }

    /// The shift count that this is, if it is a constant.
    fn count(self, bits: u32) -> Option<u32> {
        self.constant().map(|count| count as u32 & (bits - 1))
    }

    fn low_count(self) -> u32 {
        (self.zeros | self.ones).trailing_ones()
    }
}

fn low_mask(count: u32) -> u8 {
    !u8::MAX.unbounded_shl(count)
}

/// Sets every bit below the highest one of a number that is not negative.
fn fill_below(value: i64) -> i64 {
    u64::MAX.unbounded_shr(value.leading_zeros()) as i64
}

/// The ways in which two integers may relate, out of five. If they differ, either has the sign of
/// the other and the signed and unsigned orders agree, or just one is negative and they disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Relation(u8);

impl Relation {
    pub const EQUAL: Relation = Relation(1);
    const LESS: Relation = Relation(2);
    const NEGATIVE_LEFT: Relation = Relation(4);
    const GREATER: Relation = Relation(8);
    const NEGATIVE_RIGHT: Relation = Relation(16);

    /// The ways in which a comparison holds.
    pub const fn of(cond: Cond) -> Relation {
        let strictly = match cond {
            Cond::Eq => 0,
            Cond::Ne => return Relation(0b11110),
            Cond::Lt | Cond::Le => Self::LESS.0 | Self::NEGATIVE_LEFT.0,
            Cond::Gt | Cond::Ge => Self::GREATER.0 | Self::NEGATIVE_RIGHT.0,
            Cond::ULt | Cond::ULe => Self::LESS.0 | Self::NEGATIVE_RIGHT.0,
            Cond::UGt | Cond::UGe => Self::GREATER.0 | Self::NEGATIVE_LEFT.0,
        };
        let strict = matches!(cond, Cond::Lt | Cond::Gt | Cond::ULt | Cond::UGt);
        Relation(if strict { strictly } else { strictly | Self::EQUAL.0 })
    }

    /// The ways in which members of two sets can relate.
    pub fn between(x: Known, y: Known) -> Relation {
        let less = |x: Known, y: Known| {
            let natural = x.max >= 0 && x.min.max(0) < y.max;
            let negative = y.min < 0 && x.min < y.max.min(-1);
            Relation(
                (u8::from(natural || negative) * Self::LESS.0)
                    | (u8::from(x.min < 0 && y.max >= 0) * Self::NEGATIVE_LEFT.0),
            )
        };
        let equal = x.min <= y.max && y.min <= x.max && x.zeros & y.ones | x.ones & y.zeros == 0;
        Relation(u8::from(equal) | less(x, y).0 | less(y, x).swapped().0)
    }

    pub const fn swapped(self) -> Relation {
        Relation(self.0 & 1 | (self.0 & 0b110) << 2 | (self.0 & 0b11000) >> 2)
    }

    pub const fn and(self, other: Relation) -> Relation {
        Relation(self.0 & other.0)
    }

    const fn allows(self, other: Relation) -> bool {
        self.0 & other.0 != 0
    }

    /// The result of a comparison, if it is the same in all these ways.
    pub fn decides(self, cond: Cond) -> Option<bool> {
        let holds = self.and(Relation::of(cond));
        if holds.0 == 0 { Some(false) } else { (holds == self).then_some(true) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Op, eval};

    /// Pairs of awkward `i32`s, each with the smallest set that holds both.
    fn samples() -> Vec<([i64; 2], Known)> {
        let (min, max) = (i64::from(i32::MIN), i64::from(i32::MAX));
        let points = [min, min + 1, -70000, -8, -1, 0, 1, 2, 7, 31, 32, 260, 1 << 30, max];
        let pairs =
            points.iter().enumerate().flat_map(|(i, &a)| points[i..].iter().map(move |&b| [a, b]));
        pairs.map(|[a, b]| ([a, b], Known::exactly(a).union(Known::exactly(b)))).collect()
    }

    fn holds(set: Known, value: i64) -> bool {
        Relation::between(set, Known::exactly(value)).allows(Relation::EQUAL)
    }

    #[test]
    fn every_result_lies_in_the_set_that_is_predicted() {
        let samples = samples();
        for (&(xs, x), &(ys, y)) in samples.iter().flat_map(|x| samples.iter().map(move |y| (x, y)))
        {
            for args in [[xs[0], ys[0]], [xs[0], ys[1]], [xs[1], ys[0]], [xs[1], ys[1]]] {
                for &op in BinaryOp::ALL.iter().filter(|op| !op.is_float()) {
                    let result = eval::evaluate(
                        WordSize::Bits64,
                        Op::Binary(op),
                        Type::I32,
                        Type::I32,
                        &args,
                    );
                    assert!(holds(Known::binary(op, x, y, 32), result.unwrap()), "{op} {args:?}");
                }
                for &cond in Cond::ALL.iter().filter(|&&c| eval::compare(c, args[0], args[1])) {
                    let relation = Relation::between(x, y);
                    assert_ne!(relation.decides(cond), Some(false), "{cond} {args:?}");
                    let narrowed = x.given(relation.and(Relation::of(cond)), y);
                    assert!(holds(narrowed, args[0]), "{cond} {args:?}");
                }
            }
        }
    }
}
