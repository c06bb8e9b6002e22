//! Instruction selection.

mod arithmetic;
mod condition;
mod memory;

use super::inst::{Constant, Inst};
use super::{Armv6m, Imm, Thumb};
use tamarack::abi::Direction;
use tamarack::backend::{Heap, RegRef, Variable};
use tamarack::ir::{BinaryOp, Lowered, Op, Type, Value};

type Selector<'a> = tamarack::backend::Selector<'a, Armv6m>;

pub(super) fn instruction(s: &mut Selector, inst: Value) {
    let selected = match (s.func.op(inst), s.func.args(inst)) {
        // Every type that is left is one word in a general-purpose register.
        (Op::Convert(_), &[x]) => return s.alias(inst, x),
        (Op::Unary(op), &[x]) => return arithmetic::unary(s, op, inst, x),
        (Op::Binary(op), &[x, y]) => return arithmetic::binary(s, op, inst, x, y),
        (Op::Offset, &[x, y]) => return arithmetic::binary(s, BinaryOp::Add, inst, x, y),
        (Op::Tag(mask), &[x]) => return arithmetic::mask(s, inst, x, mask.into()),
        (op @ (Op::Compare(_) | Op::Overflows(_)), args) => {
            return condition::set(s, inst, op, args);
        }
        (Op::Load(access), &[pointer]) => return memory::load(s, inst, pointer, access),
        (Op::Store(access), &[pointer, x]) => return memory::store(s, x, pointer, access),
        (Op::Select, &[test, x, y]) => condition::select(s, inst, test, x, y),
        (Op::Branch(_), &[test]) => Inst::Branch(condition::test(s, test)),
        (Op::Check(_), &[test]) => Inst::Check(condition::test(s, test)),
        (Op::Switch(_), &[index]) => {
            let scratch = s.temporary(Type::Word);
            Inst::Switch(s.read(index), s.define(scratch))
        }
        (Op::Trap, _) => Inst::Plain(Thumb::Udf(Imm::of(0))),
        (Op::Poll, _) => poll(s),
        (Op::Lowered(Lowered::Reserve { bytes, .. }), _) => reserve(s, inst, bytes),
        (Op::Lowered(Lowered::Register(reg)), _) => {
            Inst::Plain(Thumb::Mov(s.define(inst), reg.into()))
        }
        (Op::Lowered(Lowered::SetRegister(reg)), &[x]) => {
            Inst::Plain(Thumb::Mov(reg.into(), s.read(x)))
        }
        (op, _) => unreachable!("legalisation left {op:?}"),
    };
    s.push(selected);
}

pub(super) fn constant(s: &mut Selector, into: Value, constant: Value) {
    let constant = match s.func.op(constant) {
        Op::Const(bits) => Constant::Bits(bits as i32),
        Op::Symbol(symbol, offset) => Constant::Symbol(symbol, offset),
        Op::Lowered(Lowered::FrameAddress(area)) => Constant::Frame(area, 0),
        Op::Lowered(Lowered::BlockAddress(block)) => Constant::Handler(block),
        op => unreachable!("legalisation left {op:?}"),
    };
    define_constant(s, into, constant);
}

fn define_constant(s: &mut Selector, into: Value, constant: Constant) {
    let d = s.define(into);
    s.push(Inst::Constant(d, constant));
}

/// A temporary that holds a constant. No operand of the next instruction may be described yet.
fn temporary(s: &mut Selector, constant: Constant) -> Value {
    let temporary = s.temporary(Type::Word);
    define_constant(s, temporary, constant);
    temporary
}

fn number(s: &mut Selector, bits: i32) -> Value {
    temporary(s, Constant::Bits(bits))
}

/// Adds the machine instruction that `describe` gives.
fn plain(s: &mut Selector, describe: impl FnOnce(&mut Selector) -> Thumb<RegRef>) {
    let instruction = describe(s);
    s.push(Inst::Plain(instruction));
}

fn reserve(s: &mut Selector, d: Value, bytes: u32) -> Inst {
    let heap = take_slow_path(s);
    let is_simple = matches!(
        (&heap.pointer, &heap.limit, heap.direction),
        (Variable::Register(_), Variable::Register(_), Direction::Down)
    );
    Inst::Reserve(s.define(d), bytes, (!is_simple).then(|| heap_scratch(s, heap, 0)))
}

fn poll(s: &mut Selector) -> Inst {
    let heap = take_slow_path(s);
    let mut holder = |variable: &Variable, index| match *variable {
        Variable::Register(reg) => reg.into(),
        _ => heap_scratch(s, heap, index),
    };
    Inst::Poll(holder(&heap.pointer, 1), holder(&heap.limit, 0))
}

/// Gives up the registers that the slow path destroys.
fn take_slow_path<'a>(s: &mut Selector<'a>) -> &'a Heap {
    let heap = s.env.heap();
    s.clobber(heap.clobbers);
    heap
}

/// A register that the slow path destroys anyway, if there are that many.
fn heap_scratch(s: &mut Selector, heap: &Heap, index: usize) -> RegRef {
    let lost = (s.env.allocatable & heap.clobbers).iter().nth(index);
    lost.map_or_else(|| s.scratch(Type::Word), RegRef::from)
}
