//! Allocation, polls, and the runtime's variables.

use super::super::inst::Inst;
use super::super::registers::LOW;
use super::super::{Imm, Thumb};
use super::{Emitter, Encode, branch_if, literal, number};
use tamarack::abi::{Direction, Reg, Resume};
use tamarack::backend::{Label, Literal, Variable};
use tamarack::ir::Cond;

pub(super) fn reserve(e: &mut Emitter, d: Reg, bytes: u32, scratch: Option<Reg>) {
    let (heap, retry) = (e.env().heap(), e.retry_point());
    let (is_down, step) = (heap.direction == Direction::Down, heap.step(bytes));
    let scratch = || scratch.expect("selection gave a scratch register");
    if let Some(i) = Imm::new(bytes) {
        read(e, d, &heap.pointer);
        e.put(if is_down { Thumb::SubsImm(d, i) } else { Thumb::AddsImm(d, i) });
    } else {
        number(e, d, step);
        let pointer = holder(e, &heap.pointer, scratch);
        e.put(Thumb::Add(d, pointer));
    }
    write(e, &heap.pointer, d, scratch);
    let limit = holder(e, &heap.limit, scratch);
    collect_if(e, heap.exhausted(), [d, limit], retry);
    if !is_down {
        number(e, scratch(), step);
        e.put(Thumb::Subs(d, d, scratch()));
    }
}

pub(super) fn poll(e: &mut Emitter, for_pointer: Reg, for_limit: Reg) {
    let heap = e.env().heap();
    let pointer = holder(e, &heap.pointer, || for_pointer);
    let limit = holder(e, &heap.limit, || for_limit);
    collect_if(e, heap.interrupted(), [pointer, limit], None);
}

pub(crate) fn slow_path(e: &mut Emitter, inst: Inst) {
    let heap = e.env().heap();
    e.call_collector();
    if let (Inst::Reserve(d, ..), Resume::Completed) = (inst, heap.resume) {
        read(e, e.reg(d), &heap.pointer);
    }
}

fn collect_if(e: &mut Emitter, cond: Cond, [x, y]: [Reg; 2], retry: Option<Label>) {
    e.put(if LOW.contains(x.max(y)) { Thumb::Cmp(x, y) } else { Thumb::CmpHigh(x, y) });
    e.take_slow_path(retry, |e, truth, label| {
        branch_if(e, if truth { cond } else { cond.negated() }.into(), label);
    });
}

/// The register that has a variable: its own, or else the scratch register, once it is loaded.
fn holder(e: &mut Emitter, variable: &Variable, scratch: impl Fn() -> Reg) -> Reg {
    if let &Variable::Register(reg) = variable {
        return reg;
    }
    read(e, scratch(), variable);
    scratch()
}

pub(super) fn read(e: &mut Emitter, d: Reg, variable: &Variable) {
    if let &Variable::Register(reg) = variable {
        return e.put(Thumb::Mov(d, reg));
    }
    let offset = locate(e, d, variable);
    e.put(Thumb::LdrImm(d, d, offset));
}

fn write(e: &mut Emitter, variable: &Variable, x: Reg, scratch: impl Fn() -> Reg) {
    if let &Variable::Register(reg) = variable {
        return e.put(Thumb::Mov(reg, x));
    }
    let offset = locate(e, scratch(), variable);
    e.put(Thumb::StrImm(x, scratch(), offset));
}

/// Puts in `d` an address that lies the returned offset below a variable in memory.
fn locate(e: &mut Emitter, d: Reg, variable: &Variable) -> Imm<0, 124, 4> {
    match *variable {
        Variable::Memory(base, offset) => {
            if let Some(near) = Imm::new(offset) {
                e.put(Thumb::Mov(d, base));
                return near;
            }
            number(e, d, offset);
            e.put(Thumb::Add(d, base));
        }
        Variable::Symbol(ref symbol, offset) => {
            literal(e, d, Literal::Address(symbol.clone(), offset))
        }
        Variable::Register(_) => unreachable!("a register has no address"),
    }
    Imm::of(0)
}
