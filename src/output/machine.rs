//! What the object writer and the linker need to know about a target.

use super::{Atom, Board, DwarfRegisters};
use crate::ir::WordSize;
use std::ops::Range;
use tamarack_runtime_abi::Reg;
use target_lexicon::Triple;

/// The facts about a target that matter once its code is bytes. Targets are little-endian.
pub trait Machine: Send + Sync {
    /// The target's name.
    fn triple(&self) -> &Triple;

    /// The width of its addresses.
    fn word(&self) -> WordSize;

    /// How its ELF files differ from those of other targets.
    fn elf(&self) -> ElfFormat;

    /// What is added to the address of every symbol in code, such as a bit that selects an
    /// instruction set. [`This`](super::Referent::This) and [`Owner`](super::Referent::Owner)
    /// never have it.
    fn code_bit(&self) -> u64 {
        0
    }

    /// Aims a [`Call`](super::RelocationKind::Call) at `target`, which may have the
    /// [code bit](Machine::code_bit). `call` is the code from the relocation's offset on, and
    /// lies at the address `place`. Returns false, and changes nothing, if the call cannot reach.
    fn patch_call(&self, call: &mut [u8], place: u64, target: u64) -> bool;

    /// Position-independent code that jumps to `target` from anywhere, for a call that cannot
    /// reach. Its size must not depend on `target`.
    fn veneer(&self, target: u64) -> Option<Veneer>;

    /// Turns the load with a [`GotRelative32`](super::RelocationKind::GotRelative32) field at
    /// `offset` into an instruction that yields the address itself. Returns whether it did.
    fn bypass_got(&self, _code: &mut [u8], _offset: usize) -> bool {
        false
    }

    /// The routines that the IR cannot say, which any program for this target may use.
    fn system_atoms(&self) -> Vec<Atom> {
        Vec::new()
    }

    /// The systems that its executables can be linked for. The first is the default.
    fn boards(&self) -> Vec<Board>;

    /// How DWARF names its registers. Without this, debug info has no unwind table.
    fn dwarf_registers(&self) -> Option<DwarfRegisters> {
        None
    }

    /// The ELF relocation type for 32 bits that hold an offset into a section.
    fn offset_relocation(&self) -> u32 {
        self.elf().absolute
    }

    /// What listings call a register.
    fn register_name(&self, reg: Reg) -> String {
        format!("{reg:?}")
    }
}

/// A target's ELF conventions, from its processor supplement.
#[derive(Clone, Copy, Debug)]
pub struct ElfFormat {
    /// `e_machine`.
    pub machine: u16,
    /// `e_flags`.
    pub flags: u32,
    /// Whether relocations carry their addends (RELA) or leave them in their places (REL).
    pub explicit_addends: bool,
    /// Whether objects may go into position-independent executables and shared libraries.
    pub position_independent: bool,
    /// The relocation type for [`Absolute`](super::RelocationKind::Absolute).
    pub absolute: u32,
    /// The relocation type for [`Relative32`](super::RelocationKind::Relative32).
    pub relative32: u32,
    /// The relocation type for [`GotRelative32`](super::RelocationKind::GotRelative32), if any.
    pub got_relative32: Option<u32>,
    /// The relocation type for [`Call`](super::RelocationKind::Call).
    pub call: u32,
    /// What is added to a call's explicit addend.
    pub call_bias: i64,
    /// The names of the local symbols that mark where instructions and where
    /// [islands](super::CodeInfo::islands) start, if the target has such.
    pub mapping_symbols: Option<(&'static str, &'static str)>,
    /// Sections that every file has and no program loads.
    pub extra_sections: &'static [ExtraSection],
}

/// A section that tells other tools about a file.
#[derive(Clone, Copy, Debug)]
pub struct ExtraSection {
    /// Its name.
    pub name: &'static str,
    /// `sh_type`.
    pub kind: u32,
    /// Its contents.
    pub bytes: &'static [u8],
}

/// A jump that reaches any address. The linker puts it after the function that needs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Veneer {
    /// Its instructions and literal.
    pub bytes: Vec<u8>,
    /// The alignment of its start: a power of two.
    pub align: u32,
    /// The offset of its first instruction.
    pub entry: u32,
    /// The bytes that are not instructions.
    pub literal: Range<u32>,
}
