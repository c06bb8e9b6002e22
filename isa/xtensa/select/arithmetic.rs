//! Selecting arithmetic. Each function returns the last instruction, which defines the result.

use super::super::table::{FieldWidth, LeftCount, SignBit};
use super::{Imm, Inst, Lx, Selector, Test, Three, Two};
use super::{condition, made, operand, step, sum, three, two};
use tamarack::backend::RegRef;
use tamarack::ir::BinaryOp::{self, *};
use tamarack::ir::{Cond, Op, Type, UnaryOp, Value};

pub(super) fn unary(s: &mut Selector, op: UnaryOp, d: Value, x: Value) -> Inst {
    let form: Two = match op {
        UnaryOp::Neg => Lx::Neg,
        UnaryOp::Clz => Lx::Nsau,
        UnaryOp::FNeg => Lx::NegS,
        UnaryOp::FAbs => Lx::AbsS,
        UnaryOp::ByteSwap => return Inst::ByteSwap(s.define(d), s.read(x)),
        UnaryOp::Not => {
            let ones = made(s, Type::Word, Op::Const(-1));
            return three(s, Lx::Xor, d, x, ones);
        }
        UnaryOp::Extend8 | UnaryOp::Extend16 => {
            let top = if op == UnaryOp::Extend8 { 7 } else { 15 };
            return match SignBit::new(top).filter(|_| s.isa().sign_extend) {
                Some(bit) => Inst::Plain(Lx::Sext(s.define(d), s.read(x), bit)),
                None => out_and_back(s, [Shl, SShr], d, x, 31 - top as u32),
            };
        }
        _ => unreachable!("legalisation left {op}"),
    };
    two(s, form, d, x)
}

pub(super) fn binary(s: &mut Selector, op: BinaryOp, d: Value, x: Value, y: Value) -> Inst {
    let (x, y) = s.constant_second(op, x, y);
    let form: Three = match (op, s.constant32(y)) {
        (Add, Some(addend)) => return Inst::Sum(s.define(d), sum(s, x, addend)),
        (Sub, Some(number)) => return Inst::Sum(s.define(d), sum(s, x, number.wrapping_neg())),
        // Tagging an integer, above all.
        (Or, Some(bits @ 1..128)) if shifted(s, Shl, x).is_some_and(|it| bits >> it.1 == 0) => {
            return Inst::Sum(s.define(d), sum(s, x, bits));
        }
        (Add, _) => {
            let mut orders = [(x, y), (y, x)].into_iter();
            match orders.find_map(|(x, y)| scaled(s, op, d, x, y).or_else(|| count(s, 1, d, x, y)))
            {
                Some(inst) => return inst,
                None => Lx::Add,
            }
        }
        (Sub, _) => match scaled(s, op, d, x, y).or_else(|| count(s, -1, d, x, y)) {
            Some(inst) => return inst,
            None => Lx::Sub,
        },
        (And, Some(bits)) => return mask(s, d, x, bits as u32),
        (And, _) => Lx::And,
        (Or, _) => match funnel(s, d, x, y).or_else(|| funnel(s, d, y, x)) {
            Some(inst) => return inst,
            None => Lx::Or,
        },
        (Xor, _) => Lx::Xor,
        (Mul, Some(3)) => return three(s, Lx::Addx2, d, x, x),
        (Mul, Some(5)) => return three(s, Lx::Addx4, d, x, x),
        (Mul, Some(7)) => return three(s, Lx::Subx8, d, x, x),
        (Mul, Some(9)) => return three(s, Lx::Addx8, d, x, x),
        (Mul, _) => Lx::Mull,
        (SMulHigh, _) => Lx::Mulsh,
        (UMulHigh, _) => Lx::Muluh,
        (SDiv | UDiv | SRem | URem, _) => return divide(s, op, d, x, y),
        (Shl | UShr | SShr | Rotl | Rotr, Some(count)) => {
            return shift(s, op, d, x, count as u32 % 32);
        }
        (Shl | UShr | SShr | Rotl | Rotr, None) => return shift_by_register(s, op, d, x, y),
        (FAdd, _) => Lx::AddS,
        (FSub, _) => Lx::SubS,
        (FMul, _) => Lx::MulS,
        (FDiv, _) => unreachable!("legalisation left {op}"),
    };
    three(s, form, d, x, y)
}

/// The operand and count, from 1 to 31, of `value` if it is such a shift.
pub(super) fn shifted(s: &Selector, op: BinaryOp, value: Value) -> Option<(Value, u32)> {
    let (found, &[x, count]) = s.pattern(value)? else { return None };
    let count = s.constant32(count).filter(|count| (1..32).contains(count))?;
    (found == Op::Binary(op)).then_some((x, count as u32))
}

/// `(x << 1..3) + y`, or the same less `y`.
fn scaled(s: &mut Selector, op: BinaryOp, d: Value, x: Value, y: Value) -> Option<Inst> {
    let (x, count) = shifted(s, Shl, x).filter(|_| s.sole_pattern(x).is_some())?;
    let forms: [Three; 3] = if op == Add {
        [Lx::Addx2, Lx::Addx4, Lx::Addx8]
    } else {
        [Lx::Subx2, Lx::Subx4, Lx::Subx8]
    };
    Some(three(s, *forms.get(count as usize - 1)?, d, x, y))
}

/// Adds `amount` to `x` if the comparison `flag` holds, as for the carry of a wide sum.
fn count(s: &mut Selector, amount: i32, d: Value, x: Value, flag: Value) -> Option<Inst> {
    s.sole_pattern(flag).filter(|(op, _)| matches!(op, Op::Compare(_) | Op::Overflows(_)))?;
    let test = condition::test(s, flag).map(|x| s.read(x));
    let d = s.define_over(d, x);
    Some(Inst::When(test, Lx::Addi(d, d, Imm::of(amount))))
}

/// `high << n | low >> 32 - n`, which is half of a wide shift.
fn funnel(s: &mut Selector, d: Value, high: Value, low: Value) -> Option<Inst> {
    s.sole_pattern(high).and(s.sole_pattern(low))?;
    let ((high, left), (low, right)) = (shifted(s, Shl, high)?, shifted(s, UShr, low)?);
    (left + right == 32).then(|| {
        Inst::Shift(Lx::Ssai(Imm::of(right)), Lx::Src(s.define(d), s.read(high), s.read(low)))
    })
}

/// The instructions trap on a divisor of zero, where the IR's quotient is the divisor and its
/// remainder the dividend.
fn divide(s: &mut Selector, op: BinaryOp, d: Value, x: Value, y: Value) -> Inst {
    let form: Three = match op {
        SDiv => Lx::Quos,
        UDiv => Lx::Quou,
        SRem => Lx::Rems,
        _ => Lx::Remu,
    };
    if s.constant32(y).is_some_and(|divisor| divisor != 0) {
        return three(s, form, d, x, y);
    }
    let (d, x, y) = if let SDiv | UDiv = op {
        let d = s.define_over(d, y);
        (d, s.read(x), d)
    } else {
        let d = s.define_over(d, x);
        (d, d, s.read(y))
    };
    Inst::When(Test::Zero(Cond::Ne, y), form(d, x, y))
}

pub(super) fn mask(s: &mut Selector, d: Value, x: Value, bits: u32) -> Inst {
    let width = bits.trailing_ones();
    if width + bits.leading_zeros() == 32 && (1..=16).contains(&width) {
        let source = shifted(s, UShr, x).or_else(|| shifted(s, SShr, x));
        let source = source.filter(|&(_, at)| at + width <= 32 && s.sole_pattern(x).is_some());
        let (x, at) = source.unwrap_or((x, 0));
        return extract(s, d, x, at, width);
    }
    // Two shifts are shorter than a literal and an `and`.
    match (bits.leading_zeros(), bits.trailing_zeros()) {
        (above @ 1..16, 0) if above + width == 32 => out_and_back(s, [Shl, UShr], d, x, above),
        (0, below @ 12..32) if below + bits.leading_ones() == 32 => {
            out_and_back(s, [UShr, Shl], d, x, below)
        }
        _ => {
            let kept = made(s, Type::Word, Op::Const((bits as i32).into()));
            three(s, Lx::And, d, x, kept)
        }
    }
}

pub(super) fn extract(s: &mut Selector, d: Value, x: Value, at: u32, width: u32) -> Inst {
    let width = FieldWidth::new(width as i32).expect("a field has 1 to 16 bits");
    Inst::Plain(Lx::Extui(s.define(d), s.read(x), Imm::of(at), width))
}

fn out_and_back(s: &mut Selector, [out, back]: [BinaryOp; 2], d: Value, x: Value, n: u32) -> Inst {
    let moved = step(s, Type::Word, |s, moved| shift(s, out, moved, x, n));
    shift(s, back, d, moved, n)
}

pub(super) fn shift(s: &mut Selector, op: BinaryOp, d: Value, x: Value, count: u32) -> Inst {
    if op == UShr && count >= 16 {
        return extract(s, d, x, count, 32 - count);
    }
    let (d, x) = (s.define(d), s.read(x));
    Inst::Plain(match (op, LeftCount::new(count as i32)) {
        (_, None) => Lx::Or(d, x, x),
        (Shl, _) if count == 1 => Lx::Add(d, x, x),
        (Shl, Some(count)) => Lx::Slli(d, x, count),
        (UShr, _) => Lx::Srli(d, x, Imm::of(count)),
        (SShr, _) => Lx::Srai(d, x, Imm::of(count)),
        _ => {
            let right = if op == Rotr { count } else { 32 - count };
            return Inst::Shift(Lx::Ssai(Imm::of(right)), Lx::Src(d, x, x));
        }
    })
}

/// The chip takes a count modulo 32, as the IR does.
fn shift_by_register(s: &mut Selector, op: BinaryOp, d: Value, x: Value, count: Value) -> Inst {
    let prepare: fn(RegRef) -> _ = if let Shl | Rotl = op { Lx::Ssl } else { Lx::Ssr };
    let (count, x, d) = (operand(s, count), operand(s, x), s.define(d));
    let shift = match op {
        Shl => Lx::Sll(d, x),
        UShr => Lx::Srl(d, x),
        SShr => Lx::Sra(d, x),
        _ => Lx::Src(d, x, x),
    };
    Inst::Shift(prepare(count), shift)
}
