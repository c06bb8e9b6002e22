//! Instruction selection.

use super::X86_64;
use super::inst::{Base, Inst, Mem, Other, Place, Plain};
use super::opcodes::{self as x, Size};
use super::patterns::{
    LARGEST_OFFSET, S, Terms, access_size, address, by_float, comparison, frame, full_load,
    immediate, loaded, multiply_high, place, size_of, test,
};
use super::registers::{RAX, RCX, RDX};
use tamarack::abi::{Direction, RegClass, RegSet};
use tamarack::backend::{RegRef, Variable};
use tamarack::ir::{
    Access, BinaryOp, Conversion, Lowered, Mutability, Op, Type, UnaryOp, Value, Width,
};

pub fn instruction(isa: &X86_64, s: &mut S, inst: Value) {
    match (s.func.op(inst), s.func.args(inst)) {
        (Op::Unary(op), &[x]) => unary(isa, s, op, inst, x),
        (Op::Binary(op), &[x, y]) => binary(s, op, inst, x, y),
        (Op::Offset, &[x, y]) => binary(s, BinaryOp::Add, inst, x, y),
        (Op::Tag(mask), &[x]) => {
            update(s, x::AND_IMM, Size::Dword, inst, x, Other::Imm(mask.into()))
        }
        (Op::Convert(conversion), &[x]) => convert(s, conversion, inst, x),
        (op @ (Op::Compare(_) | Op::FloatCompare(_) | Op::Overflows(_)), args) => {
            let (test, to) = (comparison(s, op, args), s.define_early(inst));
            s.push(Inst::Set { test, to });
        }
        (Op::Select, &[condition, x, y]) => {
            let (test, from, to) = (test(s, condition), s.read(x), s.define_over(inst, y));
            s.push(Inst::Select { test, to, from });
        }
        (Op::Load(access), &[pointer]) => load(s, inst, pointer, access),
        (Op::Store(access), &[pointer, value]) => store(s, pointer, access, value),
        (Op::Check(_), &[condition]) => {
            let test = test(s, condition);
            s.push(Inst::Check(test));
        }
        (Op::Branch(_), &[condition]) => {
            let test = test(s, condition);
            s.push(Inst::Branch(test));
        }
        (Op::Switch(_), &[index]) => {
            let (index, table, target) =
                (s.read(index), s.scratch(Type::Word), s.scratch(Type::Word));
            s.push(Inst::JumpTable { index, table, target });
        }
        (Op::Trap, _) => push(s, x::UD2, Size::Dword, Place::Value(RAX.into()), Other::None),
        (Op::Poll, _) => {
            let scratch = collector_operand(s, None);
            s.push(Inst::Poll { scratch });
        }
        (Op::Lowered(Lowered::Reserve { bytes, .. }), _) => {
            let result = collector_operand(s, Some(inst));
            s.push(Inst::Reserve { bytes, result });
        }
        (Op::Lowered(Lowered::Register(reg)), _) => {
            compute(s, x::MOV, Size::Qword, inst, Place::Value(reg.into()));
        }
        (Op::Lowered(Lowered::SetRegister(reg)), &[value]) => {
            let from = place(s, value);
            push(s, x::MOV, Size::Qword, from, Other::Reg(reg.into()));
        }
        (op, _) => unreachable!("{op:?} does not reach selection"),
    }
}

pub fn constant(s: &mut S, into: Value, constant: Value) {
    let (ty, to) = (s.ty(constant), s.define(into));
    let sum = |terms| Inst::Sum { size: Size::Qword, to, terms };
    s.push(match s.func.op(constant) {
        Op::Const(bits) if ty.is_float() => Inst::Float { size: size_of(ty), to, bits },
        Op::Const(value) => Inst::Integer { size: size_of(ty), to, value },
        Op::Symbol(symbol, displacement)
            if s.is_defined_here(symbol) && i64::from(displacement).abs() < LARGEST_OFFSET =>
        {
            sum(Mem { base: Base::Symbol(symbol), index: None, displacement })
        }
        Op::Symbol(symbol, offset) => Inst::Import { to, symbol, offset },
        Op::Lowered(Lowered::FrameAddress(area)) => sum(frame(area)),
        Op::Lowered(Lowered::BlockAddress(handler)) => Inst::HandlerAddress { to, handler },
        op => unreachable!("{op:?} is no constant that reaches selection"),
    });
}

fn push(s: &mut S, op: x::Op, size: Size, place: Place, other: Other) {
    s.push(Inst::Plain(Plain { op, size, place, other }));
}

/// `op result, from`, which only writes its first operand.
fn compute(s: &mut S, op: x::Op, size: Size, result: Value, from: Place) {
    let to = s.define(result);
    push(s, op, size, from, Other::Reg(to));
}

/// `op x, other`, with the result in place of `x`.
fn update(s: &mut S, op: x::Op, size: Size, result: Value, x: Value, other: Other) {
    let to = s.define_over(result, x);
    push(s, op, size, Place::Value(to), other);
}

/// `op x, y`, with the result in place of `x`, and `y` from anywhere.
fn combine(s: &mut S, op: x::Op, size: Size, result: Value, x: Value, y: Place) {
    let to = s.define_over(result, x);
    push(s, op, size, y, Other::Reg(to));
}

/// The register that an allocation or poll needs, if any. It must outlast the slow path.
fn collector_operand(s: &mut S, result: Option<Value>) -> Option<RegRef> {
    let heap = s.env.heap();
    s.clobber(heap.clobbers);
    let is_pinned = matches!(heap.pointer, Variable::Register(_));
    match result {
        Some(result) if s.is_needed(result) || !is_pinned || heap.direction == Direction::Up => {
            Some(s.define_early(result))
        }
        _ => (!is_pinned).then(|| s.scratch(Type::Word)),
    }
}

fn unary(isa: &X86_64, s: &mut S, op: UnaryOp, result: Value, x: Value) {
    let (ty, size) = (s.ty(x), size_of(s.ty(x)));
    let op = match op {
        UnaryOp::Neg => return update(s, x::NEG, size, result, x, Other::None),
        UnaryOp::Not => return update(s, x::NOT, size, result, x, Other::None),
        UnaryOp::ByteSwap => return update(s, x::BSWAP, size, result, x, Other::None),
        UnaryOp::Extend8 => x::MOVSX8,
        UnaryOp::Extend16 => x::MOVSX16,
        UnaryOp::Popcount => x::POPCNT,
        UnaryOp::Clz if isa.lzcnt => x::LZCNT,
        UnaryOp::Ctz if isa.bmi1 => x::TZCNT,
        UnaryOp::Clz | UnaryOp::Ctz => {
            let (from, to, scratch) = (s.read(x), s.define(result), s.scratch(ty));
            return s.push(Inst::CountZeros {
                size,
                leading: op == UnaryOp::Clz,
                to,
                from,
                scratch,
            });
        }
        UnaryOp::FSqrt => {
            let to = s.define_over(result, x);
            return push(
                s,
                by_float(ty, x::SQRTSS, x::SQRTSD),
                Size::Dword,
                Place::Value(to),
                Other::Reg(to),
            );
        }
        UnaryOp::FNeg | UnaryOp::FAbs => {
            let sign = 1 << (size.bits() - 1);
            let (op, bits) = if op == UnaryOp::FNeg { (x::XORPS, sign) } else { (x::ANDPS, !sign) };
            let mask = s.temporary(ty);
            let to = s.define(mask);
            s.push(Inst::Float { size, to, bits });
            let mask = Place::Value(s.read(mask));
            return combine(s, op, Size::Dword, result, x, mask);
        }
    };
    let from = place(s, x);
    compute(s, op, size, result, from);
}

/// An operation's three forms: into a register, into a register or memory, and with an immediate.
fn arithmetic(op: BinaryOp) -> Option<[x::Op; 3]> {
    Some(match op {
        BinaryOp::Add => [x::ADD, x::ADD_TO, x::ADD_IMM],
        BinaryOp::Sub => [x::SUB, x::SUB_TO, x::SUB_IMM],
        BinaryOp::And => [x::AND, x::AND_TO, x::AND_IMM],
        BinaryOp::Or => [x::OR, x::OR_TO, x::OR_IMM],
        BinaryOp::Xor => [x::XOR, x::XOR_TO, x::XOR_IMM],
        _ => return None,
    })
}

fn binary(s: &mut S, op: BinaryOp, result: Value, mut x: Value, mut y: Value) {
    let (ty, size) = (s.ty(result), size_of(s.ty(result)));
    // The first operand is overwritten, so it should be one that nothing else wants.
    let suits_second = |value| s.constant(value).is_some() || full_load(s, value).is_some();
    let spares_first = s.is_used_once(y) && !s.is_used_once(x) && op != BinaryOp::Add;
    if op.is_commutative() && !suits_second(y) && (suits_second(x) || spares_first) {
        (x, y) = (y, x);
    }
    let float = |single, double| (by_float(ty, single, double), Size::Dword);
    let (op, size) = match (op, immediate(s, y)) {
        (BinaryOp::Add, _) | (BinaryOp::Shl, Some(1..=3))
            if full_load(s, y).is_none()
                && let Some(terms) = Terms::of_operation(s, Op::Binary(op), &[x, y]) =>
        {
            return sum(s, size, result, terms);
        }
        (BinaryOp::Mul, Some(factor @ (3 | 5 | 9))) => {
            return sum(s, size, result, Terms::multiple(x, factor.ilog2() as u8));
        }
        (BinaryOp::Mul, Some(factor)) => {
            let (from, to) = (place(s, x), s.define(result));
            return s.push(Inst::MultiplyBy { size, to, from, factor });
        }
        (BinaryOp::And, _) if let Some(op) = s.constant(y).and_then(zero_extension) => {
            let from = place(s, x);
            return compute(s, op, Size::Dword, result, from);
        }
        (
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor,
            constant,
        ) => {
            let [into_register, _, with_immediate] = arithmetic(op).expect("it is one of these");
            match constant {
                Some(y) => return update(s, with_immediate, size, result, x, Other::Imm(y)),
                None => (into_register, size),
            }
        }
        (BinaryOp::Mul, None) => (x::IMUL, size),
        (BinaryOp::SMulHigh, _) => return multiply_high(s, x::IMUL_WIDE, result, x, y),
        (BinaryOp::UMulHigh, _) => return multiply_high(s, x::MUL_WIDE, result, x, y),
        (BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem, _) => {
            return divide(s, op, result, x, y);
        }
        (BinaryOp::Shl, _) => return shift(s, x::SHL, x::SHL_CL, result, x, y),
        (BinaryOp::UShr, _) => return shift(s, x::SHR, x::SHR_CL, result, x, y),
        (BinaryOp::SShr, _) => return shift(s, x::SAR, x::SAR_CL, result, x, y),
        (BinaryOp::Rotl, _) => return shift(s, x::ROL, x::ROL_CL, result, x, y),
        (BinaryOp::Rotr, _) => return shift(s, x::ROR, x::ROR_CL, result, x, y),
        (BinaryOp::FAdd, _) => float(x::ADDSS, x::ADDSD),
        (BinaryOp::FSub, _) => float(x::SUBSS, x::SUBSD),
        (BinaryOp::FMul, _) => float(x::MULSS, x::MULSD),
        (BinaryOp::FDiv, _) => float(x::DIVSS, x::DIVSD),
    };
    let y = place(s, y);
    combine(s, op, size, result, x, y);
}

fn zero_extension(mask: i64) -> Option<x::Op> {
    match mask {
        0xff => Some(x::MOVZX8),
        0xffff => Some(x::MOVZX16),
        0xffff_ffff => Some(x::MOV),
        _ => None,
    }
}

fn sum(s: &mut S, size: Size, result: Value, terms: Terms) {
    let (terms, to) = (terms.read(s), s.define(result));
    s.push(Inst::Sum { size, to, terms });
}

/// The processor takes counts modulo the width, as the IR does.
fn shift(s: &mut S, by_constant: x::Op, by_cl: x::Op, result: Value, x: Value, count: Value) {
    let size = size_of(s.ty(x));
    if let Some(count) = s.constant(count) {
        let count = count as u32 % size.bits();
        return update(s, by_constant, size, result, x, Other::Imm(count as i32));
    }
    s.read_in(count, RCX);
    update(s, by_cl, size, result, x, Other::None);
}

fn divide(s: &mut S, op: BinaryOp, result: Value, x: Value, y: Value) {
    let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
    let remainder = matches!(op, BinaryOp::SRem | BinaryOp::URem);
    let (wanted, other) = if remainder { (RDX, RAX) } else { (RAX, RDX) };
    s.read_in(x, RAX);
    let divisor = s.read_late(y);
    s.define_in(result, wanted);
    s.clobber(RegSet::of(&[other]));
    s.push(Inst::Divide { size: size_of(s.ty(x)), signed, remainder, divisor });
}

fn convert(s: &mut S, conversion: Conversion, result: Value, x: Value) {
    let (from, to) = (s.ty(x), s.ty(result));
    let fresh = |s: &mut S, op, size| {
        let (place, to) = (place(s, x), s.define_early(result));
        s.push(Inst::Fresh(Plain { op, size, place, other: Other::Reg(to) }));
    };
    let (op, size) = match (conversion, from) {
        (Conversion::SignExtend, Type::I32) => (x::MOVSX32, Size::Qword),
        (Conversion::ZeroExtend, Type::I32) => (x::MOV, Size::Dword),
        (Conversion::SignExtend | Conversion::ZeroExtend | Conversion::Truncate, _) => {
            return s.alias(result, x);
        }
        (Conversion::SignedToFloat, _) => {
            return fresh(s, by_float(to, x::CVTSI2SS, x::CVTSI2SD), size_of(from));
        }
        (Conversion::FloatResize, _) => {
            return fresh(s, by_float(from, x::CVTSS2SD, x::CVTSD2SS), Size::Dword);
        }
        (Conversion::FloatToSigned, _) => {
            let (size, float) = (size_of(to), size_of(from));
            let (from, to) = (s.read(x), s.define(result));
            return s.push(Inst::Truncate { size, float, to, from });
        }
        (Conversion::Bitcast, Type::F32 | Type::F64) => {
            let (float, int) = (s.read(x), s.define(result));
            let op = by_float(from, x::MOVD_OUT, x::MOVQ_OUT);
            return push(s, op, size_of(from), Place::Value(int), Other::Reg(float));
        }
        (Conversion::Bitcast, _) => (by_float(to, x::MOVD_IN, x::MOVQ_IN), size_of(from)),
        _ => unreachable!("{conversion:?} does not reach selection"),
    };
    let from = place(s, x);
    compute(s, op, size, result, from);
}

fn load(s: &mut S, result: Value, pointer: Value, access: Access) {
    let (ty, size) = (s.ty(result), size_of(s.ty(result)));
    let (op, size) = match access.width {
        _ if ty.is_float() => (by_float(ty, x::MOVSS, x::MOVSD), Size::Dword),
        Width::U8 => (x::MOVZX8, Size::Dword),
        Width::U16 => (x::MOVZX16, Size::Dword),
        Width::S8 => (x::MOVSX8, size),
        Width::S16 => (x::MOVSX16, size),
        Width::S32 if size == Size::Qword => (x::MOVSX32, size),
        Width::S32 | Width::U32 => (x::MOV, Size::Dword),
        Width::Full => (x::MOV, size),
    };
    let from = loaded(s, (pointer, access));
    compute(s, op, size, result, from);
}

fn store(s: &mut S, pointer: Value, access: Access, value: Value) {
    let (ty, size) = (s.ty(value), access_size(access, s.ty(value)));
    let (ops, value) = match s.sole_pattern(value) {
        Some((Op::Binary(op), &[old, operand]))
            if let Some([_, into_memory, with_immediate]) = arithmetic(op)
                && access.mutability == Mutability::Mutable
                && s.foldable_load(old).is_some_and(|(from, loaded)| {
                    (from, loaded.offset, access_size(loaded, ty)) == (pointer, access.offset, size)
                }) =>
        {
            s.reads_memory();
            ([into_memory, with_immediate], operand)
        }
        _ => ([x::MOV_TO, x::MOV_IMM], value),
    };
    let to = Place::Mem(address(s, pointer, access.offset));
    let unused_bits = 64 - size.bits();
    match s.constant(value).and_then(|bits| i32::try_from(bits << unused_bits >> unused_bits).ok())
    {
        Some(bits) => push(s, ops[1], size, to, Other::Imm(bits)),
        None => {
            let from = Other::Reg(s.read(value));
            match s.env.class(ty) {
                RegClass::Int => push(s, ops[0], size, to, from),
                RegClass::Float => {
                    push(s, by_float(ty, x::MOVSS_TO, x::MOVSD_TO), Size::Dword, to, from)
                }
            }
        }
    }
}
