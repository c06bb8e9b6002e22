//! Allocation, polls, and the runtime's variables.

use super::super::inst::{HeapScratch, Inst};
use super::super::{Imm, Thumb};
use super::{Emitter, Encode, branch_if, literal, number, skip_if};
use tamarack::Opt;
use tamarack::abi::{Direction, Reg, Resume};
use tamarack::backend::{Heap, Label, Literal, SlowPath, Variable};
use tamarack::ir::Cond;

fn heap<'a>(e: &Emitter<'a>) -> &'a Heap {
    e.env().heap.as_ref().expect("legalisation found a heap in the ABI")
}

pub(super) fn reserve(e: &mut Emitter, d: Reg, bytes: u32, scratch: HeapScratch) {
    let (heap, (resume, entry)) = (heap(e), slow_path_labels(e));
    let retries = heap.resume == Resume::Retry;
    if retries {
        e.bind(resume);
    }
    let is_down = heap.direction == Direction::Down;
    let step = if is_down { -(bytes as i32) } else { bytes as i32 };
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
    let is_full = if is_down { Cond::ULt } else { Cond::UGt };
    match entry {
        Some(entry) => branch_if(e, is_full.into(), entry),
        None => skip_if(e, is_full.negated().into(), |e| {
            finish_reserve(e, d, bytes, scratch);
            if retries {
                e.jump(resume);
            }
        }),
    }
    if !retries {
        e.bind(resume);
    }
}

pub(super) fn poll(e: &mut Emitter, scratch: HeapScratch) {
    let heap = heap(e);
    if let Some([t, u]) = scratch {
        read(e, t, &heap.pointer);
        read(e, u, &heap.limit);
        e.put(Thumb::Cmp(t, u));
    } else if let (&Variable::Register(pointer), &Variable::Register(limit)) =
        (&heap.pointer, &heap.limit)
    {
        e.put(Thumb::CmpHigh(pointer, limit));
    }
    let is_reached = if heap.direction == Direction::Down { Cond::ULe } else { Cond::UGe };
    match slow_path_labels(e) {
        (resume, Some(entry)) => {
            branch_if(e, is_reached.into(), entry);
            e.bind(resume);
        }
        (_, None) => skip_if(e, is_reached.negated().into(), |e| e.call_collector()),
    }
}

pub(crate) fn slow_path(e: &mut Emitter, inst: Inst) {
    match inst {
        Inst::Reserve(d, bytes, scratch) => finish_reserve(e, e.reg(d), bytes, scratch),
        _ => e.call_collector(),
    }
}

/// Where a slow path goes on, and where it starts unless it lies in line. In line it costs a
/// cycle, but needs no long branch.
fn slow_path_labels(e: &mut Emitter) -> (Label, Option<Label>) {
    if e.opt() == Opt::Size {
        return (e.label(), None);
    }
    let SlowPath { entry, resume } = e.slow_path();
    (resume, Some(entry))
}

fn finish_reserve(e: &mut Emitter, d: Reg, bytes: u32, scratch: HeapScratch) {
    let heap = heap(e);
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
