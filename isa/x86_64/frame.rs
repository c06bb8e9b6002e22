//! Prologues, epilogues, calls and moves. None of them needs a free register.

use super::asm::{self, Encode, Rm, at, stack};
use super::emit::{E, jump_if, variable};
use super::opcodes::Size::{Dword, Qword};
use super::opcodes::{self as x, Cc};
use super::registers::{R11, RAX, RSP};
use tamarack::abi::{Reg, RegClass, State};
use tamarack::backend::{Assembly, CallTarget, Frame, Location};
use tamarack::ir::Symbol;

/// A frame this large could step over the guard page of a stack, so each page of it is touched.
const PAGE: u32 = 4096;

/// A frame up to this size is made before the stack is checked, in the room under the limit.
const LARGEST_UNCHECKED: u32 = 256;

pub fn copy(asm: &mut Assembly, class: RegClass, to: Location, from: Location) {
    use Location::{Register, Stack};
    match (class, to, from) {
        (RegClass::Int, Register(to), Register(from)) => asm.two(x::MOV, Qword, to, from),
        (RegClass::Int, Register(to), Stack(from)) => asm.two(x::MOV, Qword, to, stack(from)),
        (RegClass::Int, Stack(to), Register(from)) => asm.two(x::MOV_TO, Qword, from, stack(to)),
        (RegClass::Float, Register(to), Register(from)) => asm.two(x::MOVAPS, Dword, to, from),
        (RegClass::Float, Register(to), Stack(from)) => asm.two(x::MOVSD, Dword, to, stack(from)),
        (RegClass::Float, Stack(to), Register(from)) => {
            asm.two(x::MOVSD_TO, Dword, from, stack(to))
        }
        (_, Stack(_), Stack(_)) => unreachable!("no move is from stack to stack"),
    }
}

pub fn adjust_stack(asm: &mut Assembly, bytes: i32) {
    if bytes != 0 {
        let op = if bytes > 0 { x::ADD_IMM } else { x::SUB_IMM };
        asm.immediate(op, Qword, RSP, bytes.abs().into());
        asm.stack_moved(bytes);
    }
}

fn push<'a>(asm: &mut Assembly, from: impl Into<Rm<'a>>) {
    let from = from.into();
    asm.one(if matches!(from, Rm::Reg(_)) { x::PUSH } else { x::PUSH_RM }, Dword, from);
    asm.stack_moved(-8);
}

fn pop<'a>(asm: &mut Assembly, to: impl Into<Rm<'a>>) {
    let to = to.into();
    asm.one(if matches!(to, Rm::Reg(_)) { x::POP } else { x::POP_RM }, Dword, to);
    asm.stack_moved(8);
}

/// The saved float registers with their offsets, and the size of all below the pushed registers.
fn unpushed(frame: &Frame) -> (impl Iterator<Item = (Reg, u32)>, u32) {
    let floats = frame.saved.in_class(RegClass::Float);
    (floats.iter().zip((frame.locals..).step_by(8)), frame.locals + 8 * floats.len())
}

pub fn prologue(e: &mut E) {
    let frame = e.frame();
    let (floats, rest) = unpushed(frame);
    let is_large = frame.growth + rest > LARGEST_UNCHECKED;
    let size = frame.growth + frame.saved_bytes + frame.locals;
    if is_large && frame.checks_stack {
        push(e.asm(), R11);
        e.asm().two(x::LEA, Qword, R11, at(RSP, 8 - size as i32));
        check_stack(e, R11);
        pop(e.asm(), R11);
    }
    if size >= PAGE {
        probe(e, size);
    }
    if frame.growth > 0 {
        // Move the return address down, to make room for more arguments than came in.
        adjust_stack(e.asm(), 8 - frame.growth as i32);
        push(e.asm(), stack(frame.growth - 8));
    }
    for reg in frame.saved.in_class(RegClass::Int).iter().rev() {
        push(e.asm(), reg);
    }
    adjust_stack(e.asm(), -(rest as i32));
    if !is_large {
        check_stack(e, RSP);
    }
    for (reg, offset) in floats {
        copy(e.asm(), RegClass::Float, Location::Stack(offset), Location::Register(reg));
    }
}

fn check_stack(e: &mut E, lowest: Reg) {
    if let (true, Some(limit)) = (e.frame().checks_stack, e.env().variable(State::StackLimit)) {
        e.asm().two(x::CMP, Qword, lowest, variable(limit));
        let overflow = e.stack_overflow();
        jump_if(e, Cc::B, overflow);
    }
}

/// Touches each page of the next `bytes` of stack, in order, and leaves everything as it was. The
/// stack pointer goes along, since an access far below it is not taken for stack growth.
fn probe(e: &mut E, bytes: u32) {
    let (span, next_page) = ((bytes / PAGE * PAGE) as i32, e.label());
    push(e.asm(), R11);
    e.asm().two(x::LEA, Qword, R11, at(RSP, -span));
    e.asm().stack_lost();
    e.bind(next_page);
    adjust_stack(e.asm(), -(PAGE as i32));
    e.asm().two(x::TEST, Dword, RAX, stack(0));
    e.asm().two(x::CMP, Qword, RSP, R11);
    jump_if(e, Cc::NE, next_page);
    adjust_stack(e.asm(), span);
    pop(e.asm(), R11);
}

fn epilogue(e: &mut E) {
    let (frame, asm) = (e.frame(), e.asm());
    let (floats, rest) = unpushed(frame);
    for (reg, offset) in floats {
        copy(asm, RegClass::Float, Location::Register(reg), Location::Stack(offset));
    }
    adjust_stack(asm, rest as i32);
    for reg in frame.saved.in_class(RegClass::Int).iter() {
        pop(asm, reg);
    }
}

pub fn ret(e: &mut E) {
    epilogue(e);
    match e.frame().released_by_return() {
        0 => e.asm().bare(x::RET),
        bytes => e.asm().immediate(x::RET_POP, Dword, RAX, bytes.into()),
    }
}

pub fn tail_call(e: &mut E, callee: CallTarget<'_>, release: u32) {
    epilogue(e);
    if release > 0 {
        // `pop` computes its address after it has moved the stack pointer.
        pop(e.asm(), stack(release - 8));
        adjust_stack(e.asm(), release as i32 - 8);
    }
    match callee {
        CallTarget::Direct(symbol) => asm::transfer(e.asm(), false, symbol),
        CallTarget::Indirect(reg) => e.asm().one(x::JMP_RM, Dword, reg),
    }
}

pub fn call(e: &mut E, callee: CallTarget<'_>) {
    match callee {
        CallTarget::Direct(symbol) => asm::transfer(e.asm(), true, symbol),
        CallTarget::Indirect(reg) => e.asm().one(x::CALL_RM, Dword, reg),
    }
    e.mark_return_address();
}

/// The check may have failed before or after the frame was made.
pub fn stack_overflow(e: &mut E, function: &Symbol) {
    e.asm().immediate(x::AND_IMM, Qword, RSP, -16);
    call(e, CallTarget::Direct(function));
}

pub fn unwind(asm: &mut Assembly, stack: Reg, code: Reg) {
    asm.two(x::MOV, Qword, RSP, stack);
    asm.stack_lost();
    asm.one(x::JMP_RM, Dword, code);
}
