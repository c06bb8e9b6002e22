//! Allocation, polls, and the runtime's variables.

use super::super::inst::{HeapScratch, Inst};
use super::super::{Imm, Thumb};
use super::{Emitter, Encode, branch_if, literal, number};
use tamarack::abi::{Direction, Reg, Resume};
use tamarack::backend::{Label, Literal, Variable};
use tamarack::ir::Cond;

pub(super) fn reserve(e: &mut Emitter, d: Reg, bytes: u32, scratch: HeapScratch) {
    let (heap, retry) = (e.env().heap(), e.retry_point());
    let (is_down, step) = (heap.direction == Direction::Down, heap.step(bytes));
    match (scratch, &heap.pointer, &heap.limit) {
        (None, &Variable::Register(pointer), &Variable::Register(limit)) => {
            if let Some(i) = Imm::new(bytes) {
                e.put(Thumb::Mov(d, pointer));
                e.put(Thumb::SubsImm(d, i));
            } else {
                number(e, d, step);
                e.put(Thumb::Add(d, pointer));
            }
            e.put(Thumb::Mov(pointer, d));
            e.put(Thumb::CmpHigh(d, limit));
        }
        _ => {
            let [t, u] = scratch.expect("selection gave up two registers");
            let moved = if is_down { d } else { t };
            read(e, d, &heap.pointer);
            number(e, t, step);
            e.put(Thumb::Adds(moved, d, t));
            write(e, &heap.pointer, moved, u);
            read(e, u, &heap.limit);
            e.put(Thumb::Cmp(moved, u));
        }
    }
    collect_if(e, heap.exhausted(), retry);
}

pub(super) fn poll(e: &mut Emitter, scratch: HeapScratch) {
    let heap = e.env().heap();
    if let Some([t, u]) = scratch {
        read(e, t, &heap.pointer);
        read(e, u, &heap.limit);
        e.put(Thumb::Cmp(t, u));
    } else if let (&Variable::Register(pointer), &Variable::Register(limit)) =
        (&heap.pointer, &heap.limit)
    {
        e.put(Thumb::CmpHigh(pointer, limit));
    }
    collect_if(e, heap.interrupted(), None);
}

pub(crate) fn slow_path(e: &mut Emitter, inst: Inst) {
    match inst {
        Inst::Reserve(d, bytes, scratch) => finish_reserve(e, e.reg(d), bytes, scratch),
        _ => e.call_collector(),
    }
}

fn collect_if(e: &mut Emitter, cond: Cond, retry: Option<Label>) {
    e.take_slow_path(retry, |e, truth, label| {
        branch_if(e, if truth { cond } else { cond.negated() }.into(), label);
    });
}

fn finish_reserve(e: &mut Emitter, d: Reg, bytes: u32, scratch: HeapScratch) {
    let heap = e.env().heap();
    e.call_collector();
    if heap.resume == Resume::Completed {
        read(e, d, &heap.pointer);
        if let (Direction::Up, Some([t, _])) = (heap.direction, scratch) {
            number(e, t, bytes as i32);
            e.put(Thumb::Subs(d, d, t));
        }
    }
}

pub(super) fn read(e: &mut Emitter, d: Reg, variable: &Variable) {
    if let &Variable::Register(reg) = variable {
        return e.put(Thumb::Mov(d, reg));
    }
    let offset = locate(e, d, variable);
    e.put(Thumb::LdrImm(d, d, offset));
}

fn write(e: &mut Emitter, variable: &Variable, x: Reg, scratch: Reg) {
    if let &Variable::Register(reg) = variable {
        return e.put(Thumb::Mov(reg, x));
    }
    let offset = locate(e, scratch, variable);
    e.put(Thumb::StrImm(x, scratch, offset));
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
