//! Selecting conditions, and what depends on them.

use super::super::inst::{Inst, Test, Tested};
use super::super::{Flags, Imm, Thumb};
use super::arithmetic::is_last_use;
use super::{Selector, number, plain};
use tamarack::backend::RegRef;
use tamarack::ir::{BinaryOp, Cond, Op, Overflow, Type, Value};

/// Describes the test that `value` is not zero, as the first operands of an instruction.
pub(super) fn test(s: &mut Selector, value: Value) -> Test {
    match s.pattern(value) {
        Some((op @ (Op::Compare(_) | Op::Overflows(_)), args)) => comparison(s, op, args),
        _ => ordering_of_pairs(s, value).unwrap_or_else(|| any_bit(s, value)),
    }
}

pub(super) fn set(s: &mut Selector, d: Value, op: Op, args: &[Value]) {
    let x = args[0];
    match (op, s.constant32(args[1])) {
        (Op::Compare(Cond::Lt), Some(0)) => {
            plain(s, |s| Thumb::LsrsImm(s.define(d), s.read(x), Imm::of(31)));
        }
        // Negating carries exactly if the operand is zero, and the two then cancel.
        (Op::Compare(Cond::Eq), Some(0)) => {
            let (d, x) = (s.define_early(d), s.read(x));
            s.push(Inst::Carry(Thumb::Negs(d, x), Thumb::Adcs(d, x)));
        }
        _ => set_by(s, d, |s| comparison(s, op, args)),
    }
}

/// The result may be written before the test is made.
fn set_by(s: &mut Selector, d: Value, describe: impl FnOnce(&mut Selector) -> Test) {
    let test = describe(s);
    let d = s.define_early(d);
    s.push(Inst::Set(d, test));
}

pub(super) fn select(s: &mut Selector, d: Value, condition: Value, x: Value, y: Value) -> Inst {
    if let Some(test) = ordering_of_pairs(s, d) {
        return Inst::Set(s.define_early(d), test);
    }
    let small = |s: &Selector, arm| s.constant32(arm).and_then(Imm::new);
    let is_swapped = small(s, y).is_none() && (small(s, x).is_some() || !is_last_use(s, x));
    let (kept, moved) = if is_swapped { (y, x) } else { (x, y) };
    let test = match s.pattern(condition) {
        Some((op @ (Op::Compare(_) | Op::Overflows(_)), args)) => comparison(s, op, args),
        _ => any_bit(s, condition),
    };
    let d = s.define_over(d, kept);
    let change = match small(s, moved) {
        Some(i) => Thumb::MovsImm(d, i),
        None => Thumb::Mov(d, s.read(moved)),
    };
    Inst::Unless(if is_swapped { negated(test) } else { test }, change)
}

fn negated(test: Test) -> Test {
    Test { holds: test.holds.negated(), ..test }
}

fn by(instruction: Thumb<RegRef>, holds: impl Into<Flags>) -> Test {
    Test { operands: Tested::By(instruction), holds: holds.into() }
}

fn sign(s: &mut Selector, x: Value, holds: Flags) -> Test {
    Test { operands: Tested::Sign(s.read(x)), holds }
}

fn comparison(s: &mut Selector, op: Op, args: &[Value]) -> Test {
    let (x, y) = (args[0], args[1]);
    match op {
        Op::Compare(cond) if s.constant32(x).is_some() => compare(s, cond.swapped(), y, x),
        Op::Compare(cond) => compare(s, cond, x, y),
        Op::Overflows(Overflow::SAdd) => by(Thumb::Cmn(s.read(x), s.read(y)), Flags::OVERFLOW),
        Op::Overflows(Overflow::UAdd) => by(Thumb::Cmn(s.read(x), s.read(y)), Flags::CARRY),
        Op::Overflows(Overflow::SSub) => by(Thumb::Cmp(s.read(x), s.read(y)), Flags::OVERFLOW),
        Op::Overflows(Overflow::USub) => compare(s, Cond::ULt, x, y),
        _ => unreachable!("legalisation left {op:?}"),
    }
}

fn compare(s: &mut Selector, cond: Cond, x: Value, y: Value) -> Test {
    match (cond, s.constant32(y)) {
        (Cond::Ne, Some(0)) => any_bit(s, x),
        (Cond::Eq, Some(0)) => negated(any_bit(s, x)),
        (Cond::Lt, Some(0)) => sign(s, x, Flags::MINUS),
        (Cond::Ge, Some(0)) => sign(s, x, Flags::MINUS.negated()),
        (_, Some(bound @ 0..=255)) => by(Thumb::CmpImm(s.read(x), Imm::of(bound)), cond),
        (_, Some(bound @ -7..0)) => {
            by(Thumb::AddsSmall(s.scratch(Type::Word), s.read(x), Imm::of(-bound)), cond)
        }
        _ => by(Thumb::Cmp(s.read(x), s.read(y)), cond),
    }
}

/// Tests that a value is not zero. Where it is masked, the mask is only tested.
fn any_bit(s: &mut Selector, value: Value) -> Test {
    let (x, mask) = match s.sole_pattern(value) {
        Some((Op::Tag(mask), &[x])) => (x, mask.into()),
        Some((Op::Binary(BinaryOp::And), &[x, y])) => match s.constant32(y) {
            Some(mask) => (x, mask as u32),
            None => return by(Thumb::Tst(s.read(x), s.read(y)), Flags::NOT_EQUAL),
        },
        _ => (value, u32::MAX),
    };
    let (above, below) = (mask.leading_zeros(), mask.trailing_zeros());
    let is_one_run = above + mask.count_ones() + below == 32;
    let mut raise =
        |holds| by(Thumb::LslsImm(s.scratch(Type::Word), s.read(x), Imm::of(above)), holds);
    match (above, below) {
        (0, 0) if is_one_run => sign(s, x, Flags::NOT_EQUAL),
        (1.., 0) if is_one_run => raise(Flags::NOT_EQUAL),
        (1.., _) if mask.is_power_of_two() => raise(Flags::MINUS),
        (0, 1..) if is_one_run => {
            by(Thumb::LsrsImm(s.scratch(Type::Word), s.read(x), Imm::of(below)), Flags::NOT_EQUAL)
        }
        _ => {
            let mask = number(s, mask as i32);
            by(Thumb::Tst(s.read(x), s.read(mask)), Flags::NOT_EQUAL)
        }
    }
}

/// Recognises how 64-bit values are ordered once they are split: by the low halves, unsigned, if
/// the high halves are equal, and else by those.
fn ordering_of_pairs(s: &mut Selector, value: Value) -> Option<Test> {
    let (Op::Select, &[tie, by_low, by_high]) = s.pattern(value)? else { return None };
    let compared = |value| match s.pattern(value)? {
        (Op::Compare(cond), &[x, y]) => Some((cond, x, y)),
        _ => None,
    };
    // `x < y` or `x >= y`, which are what a subtraction's flags can show.
    let normal = |(cond, x, y): (Cond, Value, Value)| match cond {
        Cond::Lt | Cond::Ge | Cond::ULt | Cond::UGe => (cond, x, y),
        _ => (cond.swapped(), y, x),
    };
    let ((Cond::Eq, a, b), low, high) = (compared(tie)?, compared(by_low)?, compared(by_high)?)
    else {
        return None;
    };
    let ((low_cond, x_low, y_low), (cond, x_high, y_high)) = (normal(low), normal(high));
    let agree = matches!(
        (low_cond, cond),
        (Cond::ULt, Cond::Lt | Cond::ULt) | (Cond::UGe, Cond::Ge | Cond::UGe)
    );
    (agree && [(a, b), (b, a)].contains(&(x_high, y_high))).then(|| {
        let [x, y] = [[x_low, x_high], [y_low, y_high]].map(|pair| pair.map(|half| s.read(half)));
        Test { operands: Tested::Pairs(x, y, s.scratch(Type::Word)), holds: cond.into() }
    })
}
