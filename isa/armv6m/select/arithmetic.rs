//! Selecting integer arithmetic.

use super::super::inst::{Constant, Inst};
use super::{Imm, Selector, Thumb, define_constant, number, plain};
use tamarack::backend::RegRef;
use tamarack::ir::{BinaryOp, Lowered, Op, Overflow, Type, UnaryOp, Value};

/// An instruction whose result replaces its first operand, or that has only one.
type TwoRegisters = fn(RegRef, RegRef) -> Thumb<RegRef>;

pub(super) fn unary(s: &mut Selector, op: UnaryOp, d: Value, x: Value) {
    let instruction: TwoRegisters = match op {
        UnaryOp::Neg => Thumb::Negs,
        UnaryOp::Not => Thumb::Mvns,
        UnaryOp::ByteSwap => Thumb::Rev,
        UnaryOp::Extend8 => Thumb::Sxtb,
        UnaryOp::Extend16 => Thumb::Sxth,
        _ => unreachable!("legalisation left {op}"),
    };
    plain(s, |s| instruction(s.define(d), s.read(x)));
}

pub(super) fn binary(s: &mut Selector, op: BinaryOp, d: Value, x: Value, y: Value) {
    let (x, y) = s.constant_second(op, x, y);
    match (op, s.constant32(y)) {
        (BinaryOp::Add, Some(addend)) => add_number(s, d, x, addend),
        (BinaryOp::Sub, Some(subtrahend)) => add_number(s, d, x, subtrahend.wrapping_neg()),
        (BinaryOp::Add, None) if carry(s, Overflow::UAdd, d, x, y) => {}
        (BinaryOp::Add, None) if carry(s, Overflow::UAdd, d, y, x) => {}
        (BinaryOp::Sub, None) if carry(s, Overflow::USub, d, x, y) => {}
        (BinaryOp::Add, None) => plain(s, |s| Thumb::Adds(s.define(d), s.read(x), s.read(y))),
        (BinaryOp::Sub, None) => plain(s, |s| Thumb::Subs(s.define(d), s.read(x), s.read(y))),
        (BinaryOp::And, Some(bits)) => mask(s, d, x, bits as u32),
        (BinaryOp::And, None) => match [y, x].map(|operand| s.sole_pattern(operand)) {
            [Some((Op::Unary(UnaryOp::Not), &[cleared])), _] => over(s, Thumb::Bics, d, x, cleared),
            [_, Some((Op::Unary(UnaryOp::Not), &[cleared]))] => over(s, Thumb::Bics, d, y, cleared),
            _ => commuting(s, Thumb::Ands, d, x, y),
        },
        (BinaryOp::Or, _) => commuting(s, Thumb::Orrs, d, x, y),
        (BinaryOp::Xor, _) => commuting(s, Thumb::Eors, d, x, y),
        (BinaryOp::Mul, _) => commuting(s, Thumb::Muls, d, x, y),
        (BinaryOp::Rotr, _) => over(s, Thumb::Rors, d, x, y),
        (_, Some(count)) => shift(s, op, d, x, count as u32 % 32),
        (_, None) => shift_by_register(s, op, d, x, y),
    }
}

fn over(s: &mut Selector, instruction: TwoRegisters, d: Value, x: Value, y: Value) {
    plain(s, |s| instruction(s.define_over(d, x), s.read(y)));
}

/// Overwrites an operand that nothing reads later, if there is one, to spare a copy.
fn commuting(s: &mut Selector, instruction: TwoRegisters, d: Value, x: Value, y: Value) {
    let (x, y) = if is_last_use(s, x) || !is_last_use(s, y) { (x, y) } else { (y, x) };
    over(s, instruction, d, x, y);
}

/// Whether the value probably dies here. A constant is made afresh for each use.
pub(super) fn is_last_use(s: &Selector, value: Value) -> bool {
    !s.is_needed(value) && !s.is_needed(s.underlying(value))
}

pub(super) fn add_number(s: &mut Selector, d: Value, x: Value, addend: i32) {
    let negated = addend.wrapping_neg();
    if addend == 0 && s.ty(d) == s.ty(x) {
        s.alias(d, x);
    } else if let (Op::Lowered(Lowered::FrameAddress(area)), 0..) = (s.func.op(x), addend) {
        define_constant(s, d, Constant::Frame(area, addend as u32));
    } else if addend == 4 && matches!(s.func.op(x), Op::Lowered(Lowered::Reserve { .. })) {
        // In place, this step over the last block's header can become part of its first store.
        let reference = s.define_over(d, x);
        s.push(Inst::Plain(Thumb::AddsSmall(reference, reference, Imm::of(addend))));
    } else if let Some(i) = Imm::new(addend) {
        plain(s, |s| Thumb::AddsSmall(s.define(d), s.read(x), i));
    } else if let Some(i) = Imm::new(negated) {
        plain(s, |s| Thumb::SubsSmall(s.define(d), s.read(x), i));
    } else if let Some(i) = Imm::new(addend) {
        plain(s, |s| Thumb::AddsImm(s.define_over(d, x), i));
    } else if let Some(i) = Imm::new(negated) {
        plain(s, |s| Thumb::SubsImm(s.define_over(d, x), i));
    } else if addend > 0 {
        let y = number(s, addend);
        plain(s, |s| Thumb::Adds(s.define(d), s.read(x), s.read(y)));
    } else {
        let y = number(s, negated);
        plain(s, |s| Thumb::Subs(s.define(d), s.read(x), s.read(y)));
    }
}

/// Selects the high half of a wide sum or difference, if `flag` is the carry of the low half.
fn carry(s: &mut Selector, test: Overflow, d: Value, rest: Value, flag: Value) -> bool {
    let (a, b) = match s.pattern(flag) {
        Some((op, &[a, b])) if op == Op::Overflows(test) => (a, b),
        _ => return false,
    };
    let (x, y) = match s.sole_pattern(rest) {
        Some((op, &[x, y])) if op == Op::Binary(test.wrapping()) => (x, y),
        Some((Op::Unary(UnaryOp::Neg), &[y])) if test == Overflow::USub => (number(s, 0), y),
        _ => (rest, number(s, 0)),
    };
    let (set, take): (TwoRegisters, TwoRegisters) =
        if test == Overflow::UAdd { (Thumb::Cmn, Thumb::Adcs) } else { (Thumb::Cmp, Thumb::Sbcs) };
    let inst = Inst::Carry(set(s.read(a), s.read(b)), take(s.define_over(d, x), s.read(y)));
    s.push(inst);
    true
}

pub(super) fn mask(s: &mut Selector, d: Value, x: Value, mask: u32) {
    let (above, below) = (mask.leading_zeros(), mask.trailing_zeros());
    let is_one_run = mask > 0xff && above + mask.count_ones() + below == 32;
    if mask == 0xff {
        plain(s, |s| Thumb::Uxtb(s.define(d), s.read(x)));
    } else if mask == 0xffff {
        plain(s, |s| Thumb::Uxth(s.define(d), s.read(x)));
    } else if is_one_run && below == 0 {
        two_shifts(s, [BinaryOp::Shl, BinaryOp::UShr], d, x, above);
    } else if is_one_run && above == 0 {
        two_shifts(s, [BinaryOp::UShr, BinaryOp::Shl], d, x, below);
    } else if !mask <= 0xff {
        let cleared = number(s, !mask as i32);
        over(s, Thumb::Bics, d, x, cleared);
    } else {
        let kept = number(s, mask as i32);
        over(s, Thumb::Ands, d, kept, x);
    }
}

fn two_shifts(s: &mut Selector, [out, back]: [BinaryOp; 2], d: Value, x: Value, count: u32) {
    let shifted = s.temporary(Type::Word);
    shift(s, out, shifted, x, count);
    shift(s, back, d, shifted, count);
}

fn shift(s: &mut Selector, op: BinaryOp, d: Value, x: Value, count: u32) {
    let (d, x) = (s.define(d), s.read(x));
    s.push(Inst::Plain(match op {
        _ if count == 0 => Thumb::Movs(d, x),
        BinaryOp::Shl => Thumb::LslsImm(d, x, Imm::of(count)),
        BinaryOp::UShr => Thumb::LsrsImm(d, x, Imm::of(count)),
        BinaryOp::SShr => Thumb::AsrsImm(d, x, Imm::of(count)),
        _ => unreachable!("legalisation left {op}"),
    }));
}

/// The chip takes a count modulo 256, and the IR modulo 32.
fn shift_by_register(s: &mut Selector, op: BinaryOp, d: Value, x: Value, mut count: Value) {
    let is_small = matches!(s.pattern(count), Some((Op::Binary(BinaryOp::And), &[_, mask]))
        if matches!(s.constant32(mask), Some(0..32)));
    if !is_small {
        let masked = s.temporary(Type::Word);
        mask(s, masked, count, 31);
        count = masked;
    }
    let instruction: TwoRegisters = match op {
        BinaryOp::Shl => Thumb::Lsls,
        BinaryOp::UShr => Thumb::Lsrs,
        BinaryOp::SShr => Thumb::Asrs,
        _ => unreachable!("legalisation left {op}"),
    };
    over(s, instruction, d, x, count);
}
