//! ARMv6-M: the Cortex-M0 and M0+, and the Raspberry Pi Pico.

mod abi;
mod boards;
mod emit;
mod field;
mod inst;
mod link;
pub mod registers;
mod select;
mod thumb;

pub use field::{Far, Flags, Imm, List, Loaded};
pub use thumb::{Encoding, Thumb};

use emit::{Encode, Reference};
use inst::Inst;
use tamarack::abi::{Reg, RegClass};
use tamarack::backend::{
    Assembly, CallTarget, Emitter, Frame, Isa, Label, Location, Reach, Selector,
};
use tamarack::ir::{Conv, Value};

/// The ARMv6-M target, with the AAPCS and no floating-point unit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Armv6m;

impl Isa for Armv6m {
    type Inst = Inst;
    type Reference = Reference;

    fn select(&self, s: &mut Selector<'_, Self>, inst: Value) {
        select::instruction(s, inst);
    }

    fn select_constant(&self, s: &mut Selector<'_, Self>, into: Value, constant: Value) {
        select::constant(s, into, constant);
    }

    /// The core starts an instruction only when the one before it is done, however many
    /// [cycles](Thumb::cycles) that took. No order hides any of them.
    fn latency(&self, _: &Inst) -> u8 {
        1
    }

    fn emit(&self, e: &mut Emitter<'_, Self>, inst: &Inst) {
        emit::instruction(e, *inst);
    }

    fn emit_slow_path(&self, e: &mut Emitter<'_, Self>, inst: &Inst) {
        emit::heap::slow_path(e, *inst);
    }

    fn emit_move(&self, e: &mut Emitter<'_, Self>, _: RegClass, to: Location, from: Location) {
        match (to, from) {
            (Location::Register(to), Location::Register(from)) => e.put(Thumb::Mov(to, from)),
            (Location::Register(to), Location::Stack(from)) => emit::frame::load(e, to, from),
            (Location::Stack(to), Location::Register(from)) => emit::frame::store(e, to, from),
            (Location::Stack(_), Location::Stack(_)) => unreachable!("one side is a register"),
        }
    }

    fn emit_prologue(&self, e: &mut Emitter<'_, Self>) {
        emit::frame::prologue(e);
    }

    fn emit_return(&self, e: &mut Emitter<'_, Self>) {
        emit::frame::ret(e);
    }

    fn emit_tail_call(&self, e: &mut Emitter<'_, Self>, callee: CallTarget<'_>, release: u32) {
        emit::frame::tail_call(e, callee, release);
    }

    fn emit_call(&self, e: &mut Emitter<'_, Self>, callee: CallTarget<'_>, _: Conv) {
        emit::call(e, callee);
    }

    fn emit_stack_adjustment(&self, e: &mut Emitter<'_, Self>, bytes: i32) {
        emit::frame::move_stack(e, bytes);
    }

    fn emit_unwind(&self, e: &mut Emitter<'_, Self>, stack: Reg, code: Reg) {
        e.put(Thumb::Mov(registers::SP, stack));
        e.asm().stack_lost();
        e.put(Thumb::Bx(code));
    }

    fn jump(&self, frame: &Frame) -> Reference {
        Reference::branch(None, frame)
    }

    fn encode_reference(
        &self,
        asm: &mut Assembly,
        reference: Reference,
        form: u8,
        label: Label,
        target: u32,
    ) -> Reach {
        reference.encode(asm, form, label, target)
    }

    fn encode_padding(&self, asm: &mut Assembly, bytes: u32) {
        (0..bytes / 2).for_each(|_| asm.put(Thumb::Mov(registers::R8, registers::R8)));
    }
}
