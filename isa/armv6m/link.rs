//! ELF conventions and relocation, after Arm's AAELF32.

use super::field::{Far, Imm, List};
use super::registers::{self, LR, PC, R0, R1, R4, SP};
use super::thumb::{Thumb, assemble};
use tamarack::abi::{Reg, RegSet};
use tamarack::ir::WordSize;
use tamarack::output::{
    Atom, AtomKind, Board, DwarfRegisters, ElfFormat, ExtraSection, Machine, Triple, Veneer,
};

/// The Arm EABI's view of Thumb code.
#[derive(Clone, Debug)]
pub(super) struct Eabi {
    pub triple: Triple,
}

const EM_ARM: u16 = 40;
/// Version 5 of the ABI. GNU ld refuses objects that state none.
const EF_ARM_ABI_VERSION: u32 = 0x0500_0000;
const SHT_ARM_ATTRIBUTES: u32 = 0x7000_0003;
const R_ARM_ABS32: u32 = 2;
const R_ARM_REL32: u32 = 3;
const R_ARM_THM_CALL: u32 = 10;

/// Without these, linkers write veneers in the Arm instruction set, which the chip lacks.
#[rustfmt::skip]
const ATTRIBUTES: &[u8] = &[
    b'A',                                            // the format's version
    25, 0, 0, 0, b'a', b'e', b'a', b'b', b'i', 0,    // the size and owner of a subsection
    1, 15, 0, 0, 0,                                  // Tag_File and its size
    6, 12,                                           // Tag_CPU_arch: v6S-M
    7, b'M',                                         // Tag_CPU_arch_profile
    9, 1,                                            // Tag_THUMB_ISA_use: Thumb-1
    24, 1,                                           // Tag_ABI_align_needed: 8 bytes
    25, 1,                                           // Tag_ABI_align_preserved: 8 bytes
];

impl Machine for Eabi {
    fn triple(&self) -> &Triple {
        &self.triple
    }

    fn word(&self) -> WordSize {
        WordSize::Bits32
    }

    fn elf(&self) -> ElfFormat {
        ElfFormat {
            machine: EM_ARM,
            flags: EF_ARM_ABI_VERSION,
            explicit_addends: false,
            position_independent: false,
            absolute: R_ARM_ABS32,
            relative32: R_ARM_REL32,
            got_relative32: None,
            call: R_ARM_THM_CALL,
            call_bias: 0,
            mapping_symbols: Some(("$t", "$d")),
            extra_sections: &[ExtraSection {
                name: ".ARM.attributes",
                kind: SHT_ARM_ATTRIBUTES,
                bytes: ATTRIBUTES,
            }],
        }
    }

    fn code_bit(&self) -> u64 {
        1
    }

    fn patch_call(&self, call: &mut [u8], place: u64, target: u64) -> bool {
        let distance = Imm::new((target & !1).wrapping_sub(place + 4) as i64);
        let (Some(call), Some(distance)) = (call.get_mut(..4), distance) else { return false };
        call.copy_from_slice(&Thumb::Bl(Far(distance)).encode());
        true
    }

    fn veneer(&self, target: u64) -> Option<Veneer> {
        // It keeps every register, and borrows two words of stack, as the ABI allows.
        let mut bytes = assemble(&[
            Thumb::Push(List(RegSet::of(&[R0, R1]))),
            Thumb::LdrLiteral(R0, Imm::of(4)),
            Thumb::StrStack(R0, Imm::of(4)),
            Thumb::Pop(List(RegSet::of(&[R0, PC]))),
        ]);
        bytes.extend((target as u32 | 1).to_le_bytes());
        Some(Veneer { bytes, align: 4, entry: 0, literal: 8..12 })
    }

    fn system_atoms(&self) -> Vec<Atom> {
        // `tamarack_on_stack(function, top)`, which calls the function on another stack.
        let on_stack = [
            Thumb::Push(List(RegSet::of(&[R4, LR]))),
            Thumb::Mov(R4, SP),
            Thumb::Mov(SP, R1),
            Thumb::Blx(R0),
            Thumb::Mov(SP, R4),
            Thumb::Pop(List(RegSet::of(&[R4, PC]))),
        ];
        vec![routine("tamarack_on_stack", &on_stack)]
    }

    fn dwarf_registers(&self) -> Option<DwarfRegisters> {
        Some(DwarfRegisters {
            stack_pointer: 13,
            return_address: 14,
            number: |reg| reg.number().into(),
        })
    }

    fn boards(&self) -> Vec<Board> {
        super::boards::all()
    }

    fn register_name(&self, reg: Reg) -> String {
        registers::name(reg).into()
    }
}

/// An exported function that the IR cannot say.
pub(super) fn routine(name: &str, instructions: &[Thumb]) -> Atom {
    Atom::new(AtomKind::Code, 2, assemble(instructions)).exported_as(name)
}
