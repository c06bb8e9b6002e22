//! Calls in each convention, and both halves of the bridge between flat and windowed code.
//!
//! While flat code runs, its window is the only live one. So it can move the stack pointer freely:
//! nothing remains that an interrupt or an overflow would save relative to that.

use super::super::abi::{BASE_SAVE_AREA, FLAT_ROTATION, WIDEST_WINDOW_FRAME, WINDOWED_ROTATION};
use super::super::registers::{A0, SP, a};
use super::super::table::Rotation;
use super::{Emitter, Encode, Imm, Literal, Lx, Reference, Test, encode_to};
use tamarack::abi::Reg;
use tamarack::backend::CallTarget;
use tamarack::ir::{Cond, Conv, Symbol};
use tamarack::output::{Referent, RelocationKind};

/// The most registers that a core has.
const PHYSICAL_REGISTERS: i32 = 64;

const CALL_REACH: u64 = 512 << 10;

/// The registers that a `call4` keeps. Flat code has saved `a0`, and has no other use for them.
const HIDDEN: [Reg; 3] = [a(2), a(3), A0];

pub(crate) fn call(e: &mut Emitter, callee: CallTarget<'_>, conv: Conv) {
    if conv != Conv::C || !e.isa().windows {
        flat_transfer(e, callee, conv, true);
        return e.mark_return_address();
    }
    if e.frame().windowed {
        windowed_call(e, callee, WINDOWED_ROTATION);
        return e.mark_return_address();
    }
    let callee = match callee {
        CallTarget::Indirect(reg) if HIDDEN.contains(&reg) => {
            e.copy(a(FLAT_ROTATION), reg);
            CallTarget::Indirect(a(FLAT_ROTATION))
        }
        _ => callee,
    };
    let kept = e.env().abi.pinned().iter().zip(HIDDEN);
    kept.clone().for_each(|(pinned, hidden)| e.copy(hidden, pinned));
    windowed_call(e, callee, FLAT_ROTATION);
    e.mark_return_address();
    kept.for_each(|(pinned, hidden)| e.copy(pinned, hidden));
}

/// A call that needs a relocation goes through a literal: no veneer would find a free register for
/// every size of window, and not every GNU ld knows the windowed calls.
fn windowed_call(e: &mut Emitter, callee: CallTarget<'_>, rotation: u8) {
    let (n, link) = (Rotation::of(rotation), a(rotation));
    match callee {
        CallTarget::Direct(symbol) if *symbol == e.func().name && e.size_bound() < CALL_REACH => {
            e.refer(Reference::Call(n), e.block_label(e.func().entry()));
        }
        CallTarget::Direct(symbol) => {
            e.load_literal(link, Literal::Address(symbol.clone(), 0));
            e.put(Lx::Callx(n, link));
        }
        CallTarget::Indirect(reg) => e.put(Lx::Callx(n, reg)),
    }
}

/// Calls a flat function if `links`, and else jumps to it.
pub(super) fn flat_transfer(e: &mut Emitter, callee: CallTarget<'_>, conv: Conv, links: bool) {
    let flat = Rotation::of(0);
    let reg = match callee {
        CallTarget::Indirect(reg) => reg,
        CallTarget::Direct(symbol) if may_be_far(e, symbol, conv) => {
            e.load_literal(e.scratch(), Literal::Address(symbol.clone(), 0));
            e.scratch()
        }
        CallTarget::Direct(symbol) => {
            let direct = if links { Lx::Call(flat, Imm::of(0)) } else { Lx::J(Imm::of(0)) };
            encode_to(e.asm(), direct, symbol);
            return e.asm().relocate(3, RelocationKind::Call, Referent::Symbol(symbol.clone()), 0);
        }
    };
    e.put(if links { Lx::Callx(flat, reg) } else { Lx::Jx(reg) });
}

/// GNU ld makes no veneers, and ROM, instruction RAM and flash lie beyond each other's reach.
fn may_be_far(e: &Emitter, callee: &Symbol, conv: Conv) -> bool {
    e.isa().long_calls
        || e.func().section.is_some()
        || (conv == Conv::C && !e.is_defined_here(callee))
}

/// Starts a C function whose body is flat.
///
/// It forces the windows of all its callers onto the stack by a recursion that claims every physical
/// register. That takes no privilege, and keeps the stack pointer valid for interrupts throughout.
pub(super) fn enter_bridge(e: &mut Emitter) {
    let (deeper, spilled) = (e.label(), e.label());
    let (entry, widest) = (Lx::Entry(SP, Imm::of(WIDEST_WINDOW_FRAME)), Rotation::of(12));
    let (levels, passed_levels) = (a(2), a(2 + 12));
    e.put(entry);
    // The last level claims sixteen registers, and each before it twelve.
    e.number(passed_levels, (PHYSICAL_REGISTERS - 16) / 12);
    e.refer(Reference::Call(widest), deeper);
    e.refer(Reference::Branch { test: None, scratch: e.scratch() }, spilled);

    e.align(4);
    e.bind(deeper);
    e.put(entry);
    e.add(passed_levels, levels, -1);
    e.only_if(Test::Zero(Cond::Ne, passed_levels), |e| e.refer(Reference::Call(widest), deeper));
    e.put(Lx::Retw);

    e.bind(spilled);
    // If the caller is flat, its pinned registers are here too, under other names.
    for pinned in e.env().abi.pinned().iter() {
        e.copy(pinned, a(pinned.number() - FLAT_ROTATION));
    }
}

/// What a bridge must take off the stack pointer besides its flat frame, so that the registers of
/// its caller stay where `retw` looks for them.
pub(super) fn bridge_gap(e: &Emitter) -> u32 {
    if e.frame().save_area == 0 { 0 } else { BASE_SAVE_AREA }
}
