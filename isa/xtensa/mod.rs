//! Xtensa LX: the ESP32 and the ESP8266. `docs/xtensa.md` describes the conventions and the boards.

mod abi;
mod boards;
mod emit;
mod inst;
mod link;
pub mod registers;
mod select;
mod table;

pub use table::{B4Const, B4ConstU, FieldWidth, LeftCount, Lx, SignBit, SmallAddend};

use emit::{Encode, Reference};
use inst::Inst;
use registers::SP;
use tamarack::abi::{Reg, RegClass};
use tamarack::backend::{
    Assembly, CallTarget, Emitter, Frame, Isa, Label, Location, Reach, Selector,
};
use tamarack::ir::{Conv, Value};

/// An Xtensa target: a chip, and which options of its core the code may use. What an option that is
/// off would do is done by a longer sequence or a routine.
///
/// ```
/// use tamarack::{Target, isa::xtensa::Xtensa};
///
/// // For code that runs in interrupts, where ESP-IDF forbids the FPU.
/// let target = Target::new(Xtensa { float: false, ..Xtensa::ESP32 });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Xtensa {
    /// What names the target, and has its boards.
    pub chip: Chip,
    /// Whether C's convention is the windowed one, and not call0.
    pub windows: bool,
    /// The 16-bit instructions.
    pub density: bool,
    /// `mull`.
    pub multiply: bool,
    /// `muluh` and `mulsh`.
    pub multiply_high: bool,
    /// `quos`, `quou`, `rems` and `remu`.
    pub divide: bool,
    /// `min`, `max`, `minu` and `maxu`.
    pub min_max: bool,
    /// `sext`.
    pub sign_extend: bool,
    /// `nsau`, which counts leading zeros.
    pub nsa: bool,
    /// The single-precision floating-point unit.
    pub float: bool,
    /// `l32e` and `s32e`, for small negative offsets. They come with windows, and are privileged.
    pub l32e: bool,
    /// Whether every call goes through a literal, so that another linker may put functions at any
    /// distance. Otherwise it must keep flat code within 128 KiB of what that tail-calls, and
    /// within 512 KiB of what it calls. tamarack's own linker has no such limit.
    pub long_calls: bool,
}

/// A chip with an Xtensa core.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chip {
    /// `xtensa-esp32-none-elf`.
    Esp32,
    /// `xtensa-esp8266-none-elf`.
    Esp8266,
}

impl Xtensa {
    /// All that the ESP32's LX6 core has.
    pub const ESP32: Xtensa = Xtensa {
        chip: Chip::Esp32,
        windows: true,
        multiply_high: true,
        divide: true,
        min_max: true,
        sign_extend: true,
        float: true,
        l32e: true,
        ..Xtensa::ESP8266
    };

    /// All that the ESP8266's LX106 core has.
    pub const ESP8266: Xtensa = Xtensa {
        chip: Chip::Esp8266,
        windows: false,
        density: true,
        multiply: true,
        multiply_high: false,
        divide: false,
        min_max: false,
        sign_extend: false,
        nsa: true,
        float: false,
        l32e: false,
        long_calls: false,
    };
}

impl Isa for Xtensa {
    type Inst = Inst;
    type Reference = Reference;

    fn select(&self, s: &mut Selector<'_, Self>, inst: Value) {
        select::instruction(s, inst);
    }

    fn select_constant(&self, s: &mut Selector<'_, Self>, into: Value, constant: Value) {
        select::constant(s, into, s.func.op(constant));
    }

    fn latency(&self, inst: &Inst) -> u8 {
        // The ESP8266's pipeline is two stages shorter, and its loads a cycle quicker.
        inst.cycles().min(if self.chip == Chip::Esp8266 { 2 } else { u32::MAX }) as u8
    }

    fn emit(&self, e: &mut Emitter<'_, Self>, inst: &Inst) {
        emit::instruction(e, *inst);
    }

    fn emit_slow_path(&self, e: &mut Emitter<'_, Self>, inst: &Inst) {
        emit::heap::collect(e, *inst);
    }

    fn emit_move(&self, e: &mut Emitter<'_, Self>, _: RegClass, to: Location, from: Location) {
        emit::transfer(e, to, from);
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

    fn emit_call(&self, e: &mut Emitter<'_, Self>, callee: CallTarget<'_>, conv: Conv) {
        emit::calls::call(e, callee, conv);
    }

    fn emit_stack_adjustment(&self, e: &mut Emitter<'_, Self>, bytes: i32) {
        e.add(SP, SP, bytes);
    }

    fn emit_unwind(&self, e: &mut Emitter<'_, Self>, stack: Reg, code: Reg) {
        e.copy(SP, stack);
        e.put(Lx::Jx(code));
    }

    fn jump(&self, frame: &Frame) -> Reference {
        Reference::Branch { test: None, scratch: self.scratch(frame.windowed) }
    }

    fn encode_reference(
        &self,
        asm: &mut Assembly,
        reference: Reference,
        form: u8,
        label: Label,
        target: u32,
    ) -> Reach {
        reference.encode(self, asm, form, label, target)
    }

    fn encode_padding(&self, asm: &mut Assembly, bytes: u32) {
        emit::pad(asm, bytes);
    }
}
