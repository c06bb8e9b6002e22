//! Instruction selection.

mod arithmetic;
mod condition;
mod memory;

use super::inst::{Constant, HeapScratch, Inst};
use super::registers::LOW;
use super::{Armv6m, Imm, Thumb};
use tamarack::abi::{Direction, RegSet};
use tamarack::backend::{RegRef, Variable};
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
        (Op::Poll, _) => Inst::Poll(heap_scratch(s)),
        (Op::Lowered(Lowered::Reserve { bytes, .. }), _) => {
            Inst::Reserve(s.define(inst), bytes, heap_scratch(s))
        }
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

/// Gives up the registers that the slow path destroys, and two more if need be.
fn heap_scratch(s: &mut Selector) -> HeapScratch {
    let heap = s.env.heap();
    s.clobber(heap.clobbers);
    if let (Variable::Register(_), Variable::Register(_), Direction::Down) =
        (&heap.pointer, &heap.limit, heap.direction)
    {
        return None;
    }
    let mut cheapest = (LOW & heap.clobbers).iter().chain((LOW - heap.clobbers).iter());
    let scratch = [(); 2].map(|()| cheapest.next().expect("there are eight low registers"));
    s.clobber(RegSet::of(&scratch));
    Some(scratch)
}
