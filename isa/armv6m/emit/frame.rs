//! Prologues, epilogues, and reaching into frames of any size.

use super::super::registers::{LOW, LR, PC, PINNABLE, R0, R1, R12, SP};
use super::super::{Imm, List, Thumb};
use super::{Emitter, Encode, branch_if, heap, literal, number, peephole};
use tamarack::Opt;
use tamarack::abi::{Reg, RegSet, State};
use tamarack::backend::{CallTarget, Literal, Variable};
use tamarack::ir::{Area, Cond};

const WORD: u32 = 4;
/// The most that one instruction moves the stack pointer.
const STEP: i32 = 508;
/// A frame up to this size is built before the stack is checked, in the room under the limit.
const SMALL_FRAME: u32 = 128;

pub(crate) fn load(e: &mut Emitter, t: Reg, offset: u32) {
    if let Some(near) = Imm::new(offset) {
        return match peephole::just_stored(e, near) {
            Some(stored) if stored == t => {}
            Some(stored) => e.put(Thumb::Mov(t, stored)),
            None => e.put(Thumb::LdrStack(t, near)),
        };
    }
    address(e, t, offset);
    e.put(Thumb::LdrImm(t, t, Imm::of(0)));
}

pub(crate) fn store(e: &mut Emitter, offset: u32, t: Reg) {
    if let Some(near) = Imm::new(offset) {
        return e.put(Thumb::StrStack(t, near));
    }
    let borrowed = if t == R0 { R1 } else { R0 };
    borrowing(e, borrowed, |e| {
        address(e, borrowed, offset);
        e.put(Thumb::StrImm(t, borrowed, Imm::of(0)));
    });
}

pub(super) fn address(e: &mut Emitter, d: Reg, offset: u32) {
    if let Some(near) = Imm::new(offset) {
        return e.put(Thumb::AddStack(d, near));
    }
    number(e, d, offset as i32);
    e.put(Thumb::Add(d, SP));
}

/// Frees a low register for a while, by keeping its value in r12.
fn borrowing(e: &mut Emitter, reg: Reg, body: impl FnOnce(&mut Emitter)) {
    e.put(Thumb::Mov(R12, reg));
    body(e);
    e.put(Thumb::Mov(reg, R12));
}

/// Frees some low registers for a while, by keeping their values on the stack.
fn pushing(e: &mut Emitter, regs: &[Reg], body: impl FnOnce(&mut Emitter)) {
    push(e, RegSet::of(regs));
    body(e);
    pop(e, RegSet::of(regs));
}

fn push(e: &mut Emitter, regs: RegSet) {
    if !regs.is_empty() {
        e.put(Thumb::Push(List(regs)));
        e.asm().stack_moved(-((regs.len() * WORD) as i32));
    }
}

fn pop(e: &mut Emitter, regs: RegSet) {
    if !regs.is_empty() {
        e.put(Thumb::Pop(List(regs)));
        e.asm().stack_moved((regs.len() * WORD) as i32);
    }
}

pub(crate) fn move_stack(e: &mut Emitter, bytes: i32) {
    if bytes.abs() <= 4 * STEP {
        return step_stack(e, bytes);
    }
    borrowing(e, R0, |e| {
        number(e, R0, bytes);
        e.put(Thumb::Add(SP, R0));
        e.asm().stack_moved(bytes);
    });
}

/// Moves the stack pointer without the help of r12.
fn step_stack(e: &mut Emitter, mut bytes: i32) {
    while bytes != 0 {
        let step = bytes.clamp(-STEP, STEP);
        e.put(if step > 0 {
            Thumb::RaiseSp(Imm::of(step))
        } else {
            Thumb::LowerSp(Imm::of(-step))
        });
        e.asm().stack_moved(step);
        bytes -= step;
        if bytes != 0 {
            e.keep_literals_in_reach(SMALL_FRAME);
        }
    }
}

pub(crate) fn prologue(e: &mut Emitter) {
    let frame = e.frame();
    let (low, high) = (frame.saved & LOW, frame.saved & PINNABLE);
    let link = if frame.linkage == 0 { RegSet::EMPTY } else { RegSet::of(&[LR]) };
    let bytes = frame.offset(Area::Incoming);
    let limit = e.env().variable(State::StackLimit).filter(|_| frame.checks_stack);
    let late_limit = match limit {
        Some(&Variable::Register(reg)) if bytes <= SMALL_FRAME && bytes.is_multiple_of(8) => {
            Some(reg)
        }
        Some(limit) => {
            check_ahead(e, limit, bytes);
            None
        }
        None => None,
    };

    move_stack(e, -(frame.growth as i32));
    let filler = if high.is_empty() {
        let filler = filler(e, LOW, low | link);
        push(e, filler | low | link);
        filler
    } else {
        push(e, link);
        move_stack(e, -((high.len() * WORD) as i32));
        push(e, low);
        for_each_high(e, |e, reg, slot| {
            e.put(Thumb::Mov(R0, reg));
            e.put(Thumb::StrStack(R0, slot));
        });
        RegSet::EMPTY
    };
    move_stack(e, -((frame.locals - filler.len() * WORD) as i32));

    if let Some(limit) = late_limit {
        e.put(Thumb::CmpHigh(SP, limit));
        let overflow = e.stack_overflow();
        branch_if(e, Cond::ULt.into(), overflow);
    }
}

/// Checks that a frame will fit, before the stack pointer moves.
fn check_ahead(e: &mut Emitter, limit: &Variable, bytes: u32) {
    pushing(e, &[R0, R1], |e| {
        heap::read(e, R0, limit);
        number(e, R1, bytes.saturating_sub(2 * WORD) as i32);
        e.put(Thumb::Adds(R0, R0, R1));
        e.put(Thumb::CmpHigh(SP, R0));
    });
    let overflow = e.stack_overflow();
    branch_if(e, Cond::ULt.into(), overflow);
}

/// Registers from `free` to push or pop along with `listed`, if they can stand for all the locals
/// and so spare an instruction. Each costs a cycle.
fn filler(e: &Emitter, free: RegSet, listed: RegSet) -> RegSet {
    let words = e.frame().locals / WORD;
    let Some(lowest) = listed.iter().next() else { return RegSet::EMPTY };
    let filler: RegSet = free.iter().filter(|&reg| reg < lowest).take(words as usize).collect();
    if filler.len() == words && (words == 1 || e.opt() == Opt::Size) {
        filler
    } else {
        RegSet::EMPTY
    }
}

/// Visits the saved high registers with their slots, which lie above the low ones at the top of the
/// stack. `push` and `pop` cannot reach them, so they travel through r0.
fn for_each_high(e: &mut Emitter, visit: impl Fn(&mut Emitter, Reg, Imm<0, 1020, 4>)) {
    let saved = e.frame().saved;
    pushing(e, &[R0], |e| {
        for reg in (saved & PINNABLE).iter() {
            visit(e, reg, Imm::of((1 + saved.rank(reg)) * WORD));
        }
    });
}

/// The low registers that an epilogue may destroy.
fn spare_registers(e: &Emitter) -> RegSet {
    let convention = e.env().convention(e.frame().conv).expect("legalisation found the convention");
    LOW - convention.preserved - e.operand_registers()
}

/// Takes down the frame as far as the linkage, and pops that too if `link` is a register.
fn restore(e: &mut Emitter, spare: RegSet, link: Option<Reg>) {
    let frame = e.frame();
    let low = frame.saved & LOW;
    let link = link.filter(|_| frame.linkage > 0);
    let joins = (frame.saved & PINNABLE).is_empty() && low.iter().all(|reg| Some(reg) < link);
    let (joined, late) = if joins { (link, None) } else { (None, link) };
    let listed = low | RegSet::of(joined.as_slice());
    let filler = if frame.saved == low { filler(e, spare, listed) } else { RegSet::EMPTY };
    move_stack(e, (frame.locals - filler.len() * WORD) as i32);
    pop_saved(e, filler | listed);
    pop(e, RegSet::of(late.as_slice()));
}

/// Pops a list that has the saved low registers, and restores the high ones. It keeps r12.
fn pop_saved(e: &mut Emitter, list: RegSet) {
    let high = e.frame().saved & PINNABLE;
    if !high.is_empty() {
        for_each_high(e, |e, reg, slot| {
            e.put(Thumb::LdrStack(R0, slot));
            e.put(Thumb::Mov(reg, R0));
        });
    }
    pop(e, list);
    step_stack(e, (high.len() * WORD) as i32);
}

pub(crate) fn ret(e: &mut Emitter) {
    let (frame, spare) = (e.frame(), spare_registers(e));
    let release = frame.released_by_return();
    let link = match spare.iter().next_back() {
        _ if frame.linkage == 0 => LR,
        _ if release == 0 => return restore(e, spare, Some(PC)),
        Some(link) => link,
        None => return leave_with_no_spare(e, None, release),
    };
    restore(e, spare, Some(link));
    move_stack(e, release as i32);
    e.put(Thumb::Bx(link));
}

/// `b` reaches only 2 KiB, and linkers give it no veneer, so the callee is always in a register.
pub(crate) fn tail_call(e: &mut Emitter, callee: CallTarget, release: u32) {
    let (frame, spare) = (e.frame(), spare_registers(e));
    let is_restored = matches!(callee, CallTarget::Indirect(code) if frame.saved.contains(code));
    let Some(temporary) = spare.iter().next_back().filter(|_| !is_restored) else {
        return leave_with_no_spare(e, Some(callee), release);
    };
    restore(e, spare, Some(temporary));
    if frame.linkage > 0 {
        e.put(Thumb::Mov(LR, temporary));
    }
    move_stack(e, release as i32);
    let code = callee_register(e, callee, temporary);
    e.put(Thumb::Bx(code));
}

fn callee_register(e: &mut Emitter, callee: CallTarget, free: Reg) -> Reg {
    match callee {
        CallTarget::Indirect(code) => code,
        CallTarget::Direct(symbol) => {
            literal(e, free, Literal::Address(symbol.clone(), 0));
            free
        }
    }
}

/// Returns, or jumps to a callee by way of r12, when every low register is in use.
fn leave_with_no_spare(e: &mut Emitter, callee: Option<CallTarget>, release: u32) {
    let frame = e.frame();
    move_stack(e, frame.locals as i32);
    if frame.linkage > 0 {
        borrowing(e, R0, |e| {
            load(e, R0, frame.saved_bytes);
            e.put(Thumb::Mov(LR, R0));
        });
    }
    if let Some(callee) = callee {
        pushing(e, &[R0], |e| {
            let code = callee_register(e, callee, R0);
            e.put(Thumb::Mov(R12, code));
        });
    }
    pop_saved(e, frame.saved & LOW);
    step_stack(e, (frame.linkage + release) as i32);
    e.put(Thumb::Bx(callee.map_or(LR, |_| R12)));
}
