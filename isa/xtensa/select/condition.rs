//! Bringing conditions into the forms that branches have, and selecting what depends on them.

use super::super::table::{B4Const, B4ConstU};
use super::arithmetic::{extract, shift, shifted};
use super::{Imm, Inst, Lx, Selector, Test, Three, is_float, made, operand, step, three, two};
use tamarack::ir::{BinaryOp, Cond, FloatCond, Op, Overflow, Type, UnaryOp, Value};

/// The test that `value` is not zero. It selects whatever must come first.
pub(super) fn test(s: &mut Selector, value: Value) -> Test<Value> {
    match s.pattern(value) {
        Some((Op::Compare(cond), &[x, y])) if s.constant(x).is_some() => {
            compare(s, cond.swapped(), y, x)
        }
        Some((Op::Compare(cond), &[x, y])) => compare(s, cond, x, y),
        Some((Op::FloatCompare(cond), &[x, y])) => match cond {
            FloatCond::Ne => Test::Float(false, FloatCond::Eq, x, y),
            FloatCond::Gt => Test::Float(true, FloatCond::Lt, y, x),
            FloatCond::Ge => Test::Float(true, FloatCond::Le, y, x),
            _ => Test::Float(true, cond, x, y),
        },
        // These two are the carries of wide arithmetic. Legalisation replaces all others.
        Some((Op::Overflows(Overflow::USub), &[x, y])) => compare(s, Cond::ULt, x, y),
        Some((Op::Overflows(_), &[x, y])) => {
            let add = |s: &mut Selector, d| super::arithmetic::binary(s, BinaryOp::Add, d, x, y);
            Test::Registers(Cond::ULt, step(s, Type::Word, add), x)
        }
        _ => is_not_zero(s, value),
    }
}

fn compare(s: &mut Selector, cond: Cond, x: Value, y: Value) -> Test<Value> {
    let immediate = s.constant32(y).and_then(|bound| inclusive_below(cond, bound));
    let test = immediate.and_then(|(cond, bound)| match (cond, bound) {
        (Cond::Ne, 0) | (Cond::UGe, 1) => Some(test(s, x)),
        (Cond::Eq, 0) | (Cond::ULt, 1) => Some(test(s, x).is(false)),
        (Cond::Lt | Cond::Ge, 0) => Some(Test::Zero(cond, x)),
        (Cond::ULt | Cond::UGe, _) => Some(Test::Unsigned(cond, x, B4ConstU::new(bound)?)),
        (Cond::Eq | Cond::Ne, _)
            if bound.count_ones() == 1 && masked(s, x).is_some_and(|it| it.1 == bound as u32) =>
        {
            Some(is_not_zero(s, x).is(cond == Cond::Eq))
        }
        _ => Some(Test::Signed(cond, x, B4Const::new(bound)?)),
    });
    test.unwrap_or(Test::Registers(cond, x, y))
}

/// Turns `> n` and `<= n`, which no branch has, into `>= n + 1` and `< n + 1`, unless that wraps.
fn inclusive_below(cond: Cond, bound: i32) -> Option<(Cond, i32)> {
    let unsigned_next = || (bound as u32).checked_add(1).map(|next| next as i32);
    Some(match cond {
        Cond::Gt => (Cond::Ge, bound.checked_add(1)?),
        Cond::Le => (Cond::Lt, bound.checked_add(1)?),
        Cond::UGt => (Cond::UGe, unsigned_next()?),
        Cond::ULe => (Cond::ULt, unsigned_next()?),
        _ => (cond, bound),
    })
}

/// The operand and mask of `value`, if it is some bits of another.
fn masked(s: &Selector, value: Value) -> Option<(Value, u32)> {
    match s.pattern(value)? {
        (Op::Tag(mask), &[x]) => Some((x, mask.into())),
        (Op::Binary(BinaryOp::And), &[x, y]) => Some((x, s.constant32(y)? as u32)),
        _ => None,
    }
}

fn is_not_zero(s: &Selector, value: Value) -> Test<Value> {
    match (masked(s, value), s.sole_pattern(value)) {
        (Some((x, 1)), _) if let Some((x, bit)) = shifted(s, BinaryOp::UShr, x) => {
            Test::Bit(true, x, bit)
        }
        (Some((x, mask)), _) if mask.is_power_of_two() => Test::Bit(true, x, mask.ilog2()),
        // `extui` and a comparison with zero need no register for the mask, and reach further.
        (Some((_, mask @ ..=0xffff)), _) if (mask + 1).is_power_of_two() => {
            Test::Zero(Cond::Ne, value)
        }
        (_, Some((Op::Binary(BinaryOp::And), &[x, y]))) => Test::Overlap(true, x, y),
        _ => Test::Zero(Cond::Ne, value),
    }
}

/// Selects a comparison whose result is wanted as a number.
pub(super) fn set(s: &mut Selector, d: Value) -> Inst {
    match test(s, d) {
        Test::Zero(Cond::Lt, x) => extract(s, d, x, 31, 1),
        Test::Bit(true, x, bit) => extract(s, d, x, bit, 1),
        Test::Zero(Cond::Eq, x) if s.isa().nsa => {
            let zeros = step(s, Type::Word, |s, zeros| two(s, Lx::Nsau, zeros, x));
            shift(s, BinaryOp::UShr, d, zeros, 5)
        }
        Test::Zero(Cond::Ne, x) if s.isa().min_max => {
            let one = made(s, Type::Word, Op::Const(1));
            three(s, Lx::Minu, d, x, one)
        }
        test => {
            let test = test.map(|x| operand(s, x));
            Inst::Set(s.define_early(d), test)
        }
    }
}

pub(super) fn select(s: &mut Selector, d: Value, condition: Value, x: Value, y: Value) -> Inst {
    if let Some(inst) = without_test(s, d, condition, x, y) {
        return inst;
    }
    let is_float = is_float(s, d);
    let small = |s: &Selector, arm| s.constant32(arm).and_then(Imm::new).filter(|_| !is_float);
    // The arm that is not moved shares the result's register, so it should be one that dies here.
    let moves_x = small(s, x).is_some() || (small(s, y).is_none() && !s.is_needed(y));
    let (moved, kept) = if moves_x { (x, y) } else { (y, x) };
    let test = test(s, condition).is(moves_x).map(|x| s.read(x));
    let d = s.define_over(d, kept);
    if let Some(number) = small(s, moved) {
        return Inst::When(test, Lx::Movi(d, number));
    }
    let moved = s.read(moved);
    match test {
        _ if is_float => Inst::When(test, Lx::MovS(d, moved)),
        Test::Zero(Cond::Eq, x) => Inst::Plain(Lx::Moveqz(d, moved, x)),
        Test::Zero(Cond::Ne, x) => Inst::Plain(Lx::Movnez(d, moved, x)),
        Test::Zero(Cond::Lt, x) => Inst::Plain(Lx::Movltz(d, moved, x)),
        Test::Zero(_, x) => Inst::Plain(Lx::Movgez(d, moved, x)),
        _ => Inst::When(test, Lx::Or(d, moved, moved)),
    }
}

/// A choice that is a minimum, a maximum or an absolute value.
fn without_test(s: &mut Selector, d: Value, condition: Value, x: Value, y: Value) -> Option<Inst> {
    let (Op::Compare(cond), &[left, right]) = s.pattern(condition)? else { return None };
    let same = |a, b| s.underlying(a) == s.underlying(b);
    let negates =
        |arm| matches!(s.pattern(arm), Some((Op::Unary(UnaryOp::Neg), &[z])) if z == left);
    let is_absolute = match (cond, s.constant(right)) {
        (Cond::Lt | Cond::Le, Some(0)) => negates(x) && same(y, left),
        (Cond::Gt | Cond::Ge, Some(0)) => negates(y) && same(x, left),
        _ => false,
    };
    if is_absolute {
        return Some(two(s, Lx::Abs, d, left));
    }
    let cond = match (same(x, left) && same(y, right), same(x, right) && same(y, left)) {
        (true, _) => cond,
        (_, true) => cond.swapped(),
        _ => return None,
    };
    let form: Three = match cond {
        Cond::Lt | Cond::Le => Lx::Min,
        Cond::Gt | Cond::Ge => Lx::Max,
        Cond::ULt | Cond::ULe => Lx::Minu,
        Cond::UGt | Cond::UGe => Lx::Maxu,
        Cond::Eq | Cond::Ne => return None,
    };
    s.isa().min_max.then(|| three(s, form, d, x, y))
}
