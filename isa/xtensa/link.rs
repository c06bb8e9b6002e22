//! ELF conventions and relocation, as GNU binutils have them.

use super::registers;
use super::table::Lx;
use super::{Chip, Xtensa, boards};
use tamarack::abi::Reg;
use tamarack::backend::table::Imm;
use tamarack::ir::WordSize;
use tamarack::output::{Board, ElfFormat, Machine, Triple, Veneer};

const EM_XTENSA: u16 = 94;
const R_XTENSA_32: u32 = 1;
const R_XTENSA_32_PCREL: u32 = 14;
/// The linker decodes the instruction to find the field.
const R_XTENSA_SLOT0_OP: u32 = 20;

pub(super) struct Elf {
    isa: Xtensa,
    triple: Triple,
}

impl Elf {
    pub fn new(isa: Xtensa) -> Elf {
        let name = match isa.chip {
            Chip::Esp32 => "xtensa-esp32-none-elf",
            Chip::Esp8266 => "xtensa-esp8266-none-elf",
        };
        Elf { isa, triple: name.parse().expect("the triple is valid") }
    }
}

impl Machine for Elf {
    fn triple(&self) -> &Triple {
        &self.triple
    }

    fn word(&self) -> WordSize {
        WordSize::Bits32
    }

    /// Literals lie in their function's section with their loads already resolved, and nothing is
    /// marked for expansion, so a linker finds nothing to relax.
    fn elf(&self) -> ElfFormat {
        ElfFormat {
            machine: EM_XTENSA,
            flags: 0,
            explicit_addends: true,
            position_independent: false,
            absolute: R_XTENSA_32,
            relative32: R_XTENSA_32_PCREL,
            got_relative32: None,
            call: R_XTENSA_SLOT0_OP,
            call_bias: 0,
            mapping_symbols: None,
            extra_sections: &[],
        }
    }

    fn patch_call(&self, call: &mut [u8], place: u64, target: u64) -> bool {
        let Some(bytes) = call.first_chunk_mut() else { return false };
        let distance = |from: u64| target.wrapping_sub(from + 4) as i64;
        let aimed = match Lx::decode(*bytes) {
            Some(Lx::Call(n, _)) => Imm::new(distance(place & !3)).map(|i| Lx::Call(n, i)),
            Some(Lx::J(_)) => Imm::new(distance(place)).map(Lx::J),
            _ => None,
        };
        aimed.inspect(|aimed| bytes.iter_mut().zip(aimed.encode()).for_each(|(at, new)| *at = new));
        aimed.is_some()
    }

    /// Only flat calls and jumps have relocations, so the scratch register of flat code is free.
    fn veneer(&self, target: u64) -> Option<Veneer> {
        let scratch = self.isa.scratch(false);
        let code =
            [Lx::L32r(scratch, Imm::of(-4)), Lx::Jx(scratch)].into_iter().flat_map(Lx::encode);
        let bytes = (target as u32).to_le_bytes().into_iter().chain(code).collect();
        Some(Veneer { bytes, align: 4, entry: 4, literal: 0..4 })
    }

    fn boards(&self) -> Vec<Board> {
        boards::all(&self.isa)
    }

    fn register_name(&self, reg: Reg) -> String {
        registers::name(reg).into()
    }
}
