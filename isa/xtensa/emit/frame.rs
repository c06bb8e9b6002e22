//! Prologues and epilogues, windowed and flat.

use super::super::registers::{A0, SP};
use super::calls::{self, bridge_gap};
use super::{Emitter, Encode, Imm, Lx, Test, heap};
use tamarack::Opt;
use tamarack::abi::{Reg, State};
use tamarack::backend::{CallTarget, Frame};
use tamarack::ir::{Area, Cond, Conv, Width};

/// Locals up to this size are made at once with the rest of the frame, and before the stack is
/// checked, in the room under the limit.
const SMALL_LOCALS: u32 = 256;

pub(crate) fn prologue(e: &mut Emitter) {
    let frame = e.frame();
    if frame.windowed {
        return enter_window(e, frame);
    }
    if frame.save_area > 0 {
        calls::enter_bridge(e);
    }
    let late = late_locals(frame);
    let size = frame.locals + frame.saved_bytes + frame.linkage + frame.growth + bridge_gap(e);
    e.add(SP, SP, -((size - late) as i32));
    saved(frame).for_each(|(reg, at)| e.store(Width::Full, reg, SP, at));
    if frame.checks_stack {
        check_stack(e, late);
    }
    e.add(SP, SP, -(late as i32));
}

fn enter_window(e: &mut Emitter, frame: &Frame) {
    let size = frame.save_area + frame.locals;
    match Imm::new(size) {
        Some(size) => e.put(Lx::Entry(SP, size)),
        None => {
            // `movsp` takes the caller's saved registers along.
            e.put(Lx::Entry(SP, Imm::of(frame.save_area)));
            e.add(e.scratch(), SP, -(frame.locals as i32));
            e.put(Lx::Movsp(SP, e.scratch()));
        }
    }
}

/// The part of a flat frame that is made after the registers are saved.
fn late_locals(frame: &Frame) -> u32 {
    if frame.locals > SMALL_LOCALS { frame.locals & !15 } else { 0 }
}

/// The registers to save, the return address last, with their offsets until the late locals are made.
fn saved(frame: &Frame) -> impl Iterator<Item = (Reg, i32)> {
    let (ints, floats): (Vec<_>, Vec<_>) =
        frame.saved.iter().partition(|reg| reg.class() == A0.class());
    let link = (frame.linkage > 0).then_some(A0);
    let offsets = ((frame.locals - late_locals(frame)) as i32..).step_by(4);
    floats.into_iter().chain(ints).chain(link).zip(offsets)
}

/// Checks that there is room for `wanted` more bytes. The return address is saved, so `a0` is free.
fn check_stack(e: &mut Emitter, wanted: u32) {
    let env = e.env();
    let (Some(limit), Some(handler)) = (env.variable(State::StackLimit), &env.abi.stack_overflow)
    else {
        return;
    };
    e.add(if wanted == 0 { SP } else { A0 }, SP, -(wanted as i32));
    let limit = heap::read(e, e.scratch(), limit);
    let overflows = Test::Registers(Cond::ULt, if wanted == 0 { SP } else { A0 }, limit);
    if wanted > 0 {
        // The subtraction wraps if the frame is larger than the address of the stack.
        let overflow = e.stack_overflow();
        e.jump_if(overflows, overflow);
        e.jump_if(Test::Registers(Cond::ULt, SP, A0), overflow);
    } else if e.opt() == Opt::Size {
        let handler = handler.as_str().into();
        e.only_if(overflows, |e| calls::call(e, CallTarget::Direct(&handler), Conv::Managed));
    } else {
        let overflow = e.stack_overflow();
        e.jump_if(overflows, overflow);
    }
}

/// Takes down a flat frame, and releases this many bytes above its linkage. `callee` is a register
/// to keep: the result is where its value is afterwards.
fn epilogue(e: &mut Emitter, release: u32, callee: Option<Reg>) -> Option<Reg> {
    let frame = e.frame();
    let late = late_locals(frame);
    e.add(SP, SP, late as i32);
    let kept = callee.map(|callee| {
        let home = if frame.saved.contains(callee) { e.scratch() } else { callee };
        e.copy(home, callee);
        home
    });
    saved(frame).for_each(|(reg, at)| e.load(Width::Full, reg, SP, at));
    e.add(SP, SP, (frame.locals - late + frame.saved_bytes + frame.linkage + release) as i32);
    kept
}

pub(crate) fn ret(e: &mut Emitter) {
    let frame = e.frame();
    let leave = if frame.save_area > 0 { Lx::Retw } else { Lx::Ret };
    if frame.windowed || frame.offset(Area::CallerStack) == 0 {
        return e.put(leave);
    }
    e.share_return(|e| {
        epilogue(e, frame.released_by_return() + bridge_gap(e), None);
        e.put(leave);
    });
}

pub(crate) fn tail_call(e: &mut Emitter, callee: CallTarget<'_>, release: u32) {
    let register = if let CallTarget::Indirect(reg) = callee { Some(reg) } else { None };
    let callee = epilogue(e, release, register).map_or(callee, CallTarget::Indirect);
    calls::flat_transfer(e, callee, e.frame().conv, false);
}
