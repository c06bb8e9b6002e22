//! Instruction selection.

mod arithmetic;
mod condition;

use super::Xtensa;
use super::inst::{Address, Inst, Memory, Test};
use super::table::Lx;
use tamarack::abi::{Direction, RegClass};
use tamarack::backend::table::Imm;
use tamarack::backend::{RegRef, Variable};
use tamarack::ir::{
    Access, BinaryOp, Conversion, FloatCond, Lowered, Mutability, Op, Type, UnaryOp, Value, Width,
};

type Selector<'a> = tamarack::backend::Selector<'a, Xtensa>;

/// An instruction with a result and one operand.
type Two = fn(RegRef, RegRef) -> Lx<RegRef>;
/// An instruction with a result and two operands.
type Three = fn(RegRef, RegRef, RegRef) -> Lx<RegRef>;

pub(super) fn instruction(s: &mut Selector, d: Value) {
    let selected = match (s.func.op(d), s.func.args(d)) {
        (Op::Load(access), &[pointer]) => return load(s, d, pointer, access),
        (Op::Store(access), &[pointer, x]) => {
            let memory = memory(s, pointer, access);
            Inst::Store(operand(s, x), memory)
        }
        (Op::Offset, &[x, y]) => arithmetic::binary(s, BinaryOp::Add, d, x, y),
        (Op::Binary(op), &[x, y]) => arithmetic::binary(s, op, d, x, y),
        (Op::Unary(op), &[x]) => arithmetic::unary(s, op, d, x),
        (Op::Tag(mask), &[x]) => arithmetic::mask(s, d, x, mask.into()),
        (Op::Convert(_), &[x]) if is_float(s, x) == is_float(s, d) => return s.alias(d, x),
        (Op::Convert(conversion), &[x]) => convert(s, conversion, d, x),
        (Op::Compare(_) | Op::FloatCompare(_) | Op::Overflows(_), _) => condition::set(s, d),
        (Op::Select, &[condition, x, y]) => condition::select(s, d, condition, x, y),
        (op @ (Op::Branch(_) | Op::Check(_)), &[condition]) => {
            let test = condition::test(s, condition).map(|x| operand(s, x));
            if let Op::Branch(_) = op { Inst::Branch(test) } else { Inst::Check(test) }
        }
        (Op::Switch(_), &[index]) => Inst::Switch(s.read(index)),
        (Op::Trap, _) => Inst::Plain(Lx::Ill),
        (Op::Poll, _) => Inst::Poll(heap_register(s, None)),
        (Op::Lowered(Lowered::Reserve { bytes, .. }), _) => {
            Inst::Reserve(bytes, heap_register(s, Some(d)))
        }
        (Op::Lowered(Lowered::Register(reg)), _) => {
            Inst::Sum(s.define(d), Address::Register(reg.into(), 0))
        }
        (Op::Lowered(Lowered::SetRegister(reg)), &[x]) => Inst::Sum(reg.into(), sum(s, x, 0)),
        (op, _) => unreachable!("legalisation left {op:?}"),
    };
    s.push(selected);
}

pub(super) fn constant(s: &mut Selector, into: Value, op: Op) {
    let d = s.define(into);
    s.push(match op {
        Op::Lowered(Lowered::FrameAddress(area)) => Inst::Sum(d, Address::Frame(area, 0)),
        _ => Inst::Constant(d, op),
    });
}

/// A temporary, which the instruction that `make` selects defines. No operand of the instruction
/// that uses it may be described yet.
fn step(s: &mut Selector, ty: Type, make: impl FnOnce(&mut Selector, Value) -> Inst) -> Value {
    let temporary = s.temporary(ty);
    let inst = make(s, temporary);
    s.push(inst);
    temporary
}

fn made(s: &mut Selector, ty: Type, op: Op) -> Value {
    step(s, ty, |s, d| Inst::Constant(s.define(d), op))
}

/// Reads a value or temporary, straight from a pinned register if one holds it.
fn operand(s: &mut Selector, x: Value) -> RegRef {
    match s.pinned(x) {
        Some(reg) => {
            s.reads_memory();
            reg.into()
        }
        None => s.read(x),
    }
}

fn two(s: &mut Selector, form: Two, d: Value, x: Value) -> Inst {
    Inst::Plain(form(s.define(d), operand(s, x)))
}

fn three(s: &mut Selector, form: Three, d: Value, x: Value, y: Value) -> Inst {
    Inst::Plain(form(s.define(d), operand(s, x), operand(s, y)))
}

fn is_float(s: &Selector, x: Value) -> bool {
    s.env.class(s.ty(x)) == RegClass::Float
}

/// Reads `base`, to be added to `offset`.
fn sum(s: &mut Selector, base: Value, offset: i32) -> Address {
    match s.func.op(base) {
        Op::Lowered(Lowered::FrameAddress(area)) => Address::Frame(area, offset),
        _ => Address::Register(operand(s, base), offset),
    }
}

fn memory(s: &mut Selector, pointer: Value, access: Access) -> Memory {
    let size = access.width.bytes(Type::Word, s.env.word) as i32;
    let fits = |offset: i32| offset % size == 0 && (0..256 * size).contains(&offset);
    let (base, offset) = s.displaced(pointer, access.offset, fits);
    let address = match s.within_symbol(base, offset, fits) {
        Some((symbol, addend, near)) => {
            let start = made(s, Type::Word, Op::Symbol(symbol, addend));
            Address::Register(s.read(start), near)
        }
        None => sum(s, base, offset),
    };
    Memory { address, width: access.width, is_volatile: access.mutability == Mutability::Volatile }
}

fn load(s: &mut Selector, d: Value, pointer: Value, access: Access) {
    let into = |s: &mut Selector, d| {
        let memory = memory(s, pointer, access);
        Inst::Load(s.define(d), memory)
    };
    let last = if access.width == Width::S8 {
        let byte = step(s, Type::Word, into);
        arithmetic::unary(s, UnaryOp::Extend8, d, byte)
    } else {
        into(s, d)
    };
    s.push(last);
}

/// A conversion between the two banks of registers.
fn convert(s: &mut Selector, conversion: Conversion, d: Value, x: Value) -> Inst {
    // These saturate, but the IR wants 0 for NaN, and for negative numbers if unsigned.
    let (truncate, is_in_range): (Two, _) = match conversion {
        Conversion::SignedToFloat => return two(s, Lx::FloatS, d, x),
        Conversion::UnsignedToFloat => return two(s, Lx::UfloatS, d, x),
        Conversion::FloatToSigned => (Lx::TruncS, Test::Float(true, FloatCond::Eq, x, x)),
        Conversion::FloatToUnsigned => {
            let zero = made(s, Type::F32, Op::Const(0));
            (Lx::UtruncS, Test::Float(true, FloatCond::Le, zero, x))
        }
        _ => return two(s, if is_float(s, d) { Lx::Wfr } else { Lx::Rfr }, d, x),
    };
    let truncated = step(s, Type::Word, |s, d| two(s, truncate, d, x));
    let test = is_in_range.is(false).map(|x| s.read(x));
    Inst::When(test, Lx::Movi(s.define_over(d, truncated), Imm::of(0)))
}

/// The register that an allocation or poll needs besides the scratch register, if any.
fn heap_register(s: &mut Selector, result: Option<Value>) -> Option<RegRef> {
    let heap = s.env.heap();
    s.clobber(heap.clobbers);
    let is_pinned = matches!(heap.pointer, Variable::Register(_));
    let is_wanted = |&result: &Value| s.is_needed(result) || heap.direction == Direction::Up;
    let value = result.filter(is_wanted).or_else(|| (!is_pinned).then(|| s.temporary(Type::Word)));
    value.map(|value| s.define(value))
}
