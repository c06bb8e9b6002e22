//! Allocation, polls, and the runtime's variables.

use super::{Emitter, Encode, Inst, Literal, Test};
use tamarack::abi::{Reg, Resume};
use tamarack::backend::{Label, Variable};
use tamarack::ir::{Cond, Width};

pub(super) fn reserve(e: &mut Emitter, bytes: u32, d: Option<Reg>) {
    let (heap, retry) = (e.env().heap(), e.retry_point());
    let (pointer, step) = (read_pointer(e, d), heap.step(bytes));
    e.add(pointer, pointer, step);
    if let Some((base, offset)) = address(e, &heap.pointer) {
        e.store(Width::Full, pointer, base, offset);
    }
    collect_if(e, heap.exhausted(), pointer, retry);
    d.inspect(|&d| e.add(d, pointer, -step.max(0)));
}

pub(super) fn poll(e: &mut Emitter, spare: Option<Reg>) {
    let pointer = read_pointer(e, spare);
    collect_if(e, e.env().heap().interrupted(), pointer, None);
}

/// The slow path of an allocation or poll.
pub(crate) fn collect(e: &mut Emitter, inst: Inst) {
    e.call_collector();
    if let (Inst::Reserve(_, d), Resume::Completed) = (inst, e.env().heap().resume) {
        read_pointer(e, d.map(|d| e.reg(d)));
    }
}

fn collect_if(e: &mut Emitter, cond: Cond, pointer: Reg, retry: Option<Label>) {
    let limit = read(e, e.scratch(), &e.env().heap().limit);
    let test = Test::Registers(cond, pointer, limit);
    e.take_slow_path(retry, |e, truth, label| e.jump_if(test.is(truth), label));
}

/// Selection provides `spare` if the pointer is in memory.
fn read_pointer(e: &mut Emitter, spare: Option<Reg>) -> Reg {
    read(e, spare.unwrap_or(e.scratch()), &e.env().heap().pointer)
}

/// The register that holds a variable: its own, or else `spare`.
pub(super) fn read(e: &mut Emitter, spare: Reg, variable: &Variable) -> Reg {
    if let Some((base, offset)) = address(e, variable) {
        e.load(Width::Full, spare, base, offset);
    }
    if let Variable::Register(own) = *variable { own } else { spare }
}

/// Where a variable is, if in memory.
fn address(e: &mut Emitter, variable: &Variable) -> Option<(Reg, i32)> {
    match *variable {
        Variable::Register(_) => None,
        Variable::Memory(base, offset) => Some((base, offset)),
        Variable::Symbol(ref symbol, offset) => {
            let near = offset & 0x3fc;
            e.load_literal(e.scratch(), Literal::Address(symbol.clone(), offset - near));
            Some((e.scratch(), near))
        }
    }
}
