//! ELF conventions, relocation and start-up for x86-64 Linux.

use super::opcodes::Size;
use super::registers;
use tamarack::abi::Reg;
use tamarack::ir::WordSize;
use tamarack::output::{
    Atom, AtomKind, Board, DwarfRegisters, ElfFormat, ExtraSection, Layout, Machine,
    RelocationKind, Triple, Veneer,
};

/// The System V x86-64 ABI's view of code.
#[derive(Clone, Debug)]
pub struct Elf64 {
    triple: Triple,
}

impl Elf64 {
    /// The machine with this name.
    pub fn new(triple: Triple) -> Elf64 {
        Elf64 { triple }
    }
}

const EM_X86_64: u16 = 62;
const SHT_PROGBITS: u32 = 1;
const R_X86_64_64: u32 = 1;
const R_X86_64_PC32: u32 = 2;
const R_X86_64_PLT32: u32 = 4;
const R_X86_64_REX_GOTPCRELX: u32 = 42;

/// The bytes of a displacement, which counts from its own end.
const REL32: u64 = 4;
const MOV_LOAD: u8 = 0x8b;
const LEA: u8 = 0x8d;

impl Machine for Elf64 {
    fn triple(&self) -> &Triple {
        &self.triple
    }

    fn word(&self) -> WordSize {
        WordSize::Bits64
    }

    fn elf(&self) -> ElfFormat {
        ElfFormat {
            machine: EM_X86_64,
            flags: 0,
            explicit_addends: true,
            position_independent: true,
            absolute: R_X86_64_64,
            relative32: R_X86_64_PC32,
            got_relative32: Some(R_X86_64_REX_GOTPCRELX),
            call: R_X86_64_PLT32,
            call_bias: -(REL32 as i64),
            mapping_symbols: None,
            // Without this, linkers make the stack executable.
            extra_sections: &[ExtraSection {
                name: ".note.GNU-stack",
                kind: SHT_PROGBITS,
                bytes: &[],
            }],
        }
    }

    fn patch_call(&self, call: &mut [u8], place: u64, target: u64) -> bool {
        let distance = i32::try_from(target.wrapping_sub(place + REL32) as i64);
        let (Some(field), Ok(distance)) = (call.first_chunk_mut(), distance) else { return false };
        *field = distance.to_le_bytes();
        true
    }

    fn veneer(&self, target: u64) -> Option<Veneer> {
        let jump = [0xff, 0x25, 2, 0, 0, 0, 0x0f, 0x0b]; // jmp [rip+2]; ud2
        let bytes = [jump, target.to_le_bytes()].concat();
        Some(Veneer { bytes, align: 8, entry: 0, literal: 8..16 })
    }

    fn bypass_got(&self, code: &mut [u8], offset: usize) -> bool {
        let [.., opcode @ MOV_LOAD, _modrm] = &mut code[..offset] else { return false };
        *opcode = LEA;
        true
    }

    fn system_atoms(&self) -> Vec<Atom> {
        // `tamarack_syscall(number, a, b, c, d, e, f)`, which returns what the kernel does.
        let syscall: [&[u8]; _] = [
            &[0x48, 0x89, 0xf8],             // mov rax, rdi
            &[0x48, 0x89, 0xf7],             // mov rdi, rsi
            &[0x48, 0x89, 0xd6],             // mov rsi, rdx
            &[0x48, 0x89, 0xca],             // mov rdx, rcx
            &[0x4d, 0x89, 0xc2],             // mov r10, r8
            &[0x4d, 0x89, 0xc8],             // mov r8, r9
            &[0x4c, 0x8b, 0x4c, 0x24, 0x08], // mov r9, [rsp+8]
            &[0x0f, 0x05],                   // syscall
            &[0xc3],                         // ret
        ];
        // `tamarack_on_stack(function, top)`, which calls the function on another stack.
        let on_stack: [&[u8]; _] = [
            &[0x55],             // push rbp
            &[0x48, 0x89, 0xe5], // mov rbp, rsp
            &[0x48, 0x89, 0xf4], // mov rsp, rsi
            &[0xff, 0xd7],       // call rdi
            &[0xc9],             // leave
            &[0xc3],             // ret
        ];
        vec![routine("tamarack_syscall", &syscall), routine("tamarack_on_stack", &on_stack)]
    }

    fn dwarf_registers(&self) -> Option<DwarfRegisters> {
        // System V numbers the first eight in another order than the encodings do.
        let number = |reg: Reg| match usize::from(reg.number()) {
            low @ 0..8 => [0, 2, 1, 3, 7, 6, 4, 5][low],
            high => high as u16,
        };
        Some(DwarfRegisters { stack_pointer: 7, return_address: 16, number })
    }

    fn offset_relocation(&self) -> u32 {
        const R_X86_64_32: u32 = 10;
        R_X86_64_32
    }

    fn boards(&self) -> Vec<Board> {
        // The kernel leaves the stack aligned, with `argc` on top and the arguments after it.
        let start: [&[u8]; _] = [
            &[0x31, 0xed],                   // xor ebp, ebp
            &[0x8b, 0x3c, 0x24],             // mov edi, [rsp]
            &[0x48, 0x8d, 0x74, 0x24, 0x08], // lea rsi, [rsp+8]
            &[0x48, 0x8d, 0x54, 0xfe, 0x08], // lea rdx, [rsi+8*rdi+8]
            &[0xe8, 0, 0, 0, 0],             // call main
            &[0x89, 0xc7],                   // mov edi, eax
            &[0xb8, 0xe7, 0, 0, 0],          // mov eax, SYS_exit_group
            &[0x0f, 0x05],                   // syscall
        ];
        let base = 0x40_0000;
        vec![Board {
            name: "linux",
            layout: Layout { page: 4096, ..Layout::contiguous(base, (1 << 31) - base) },
            entry: "_start",
            atoms: vec![routine("_start", &start).referring_to("main", RelocationKind::Call, 16)],
            sources: Vec::new(),
            platform: None,
            formats: Vec::new(),
            emulator: None,
        }]
    }

    fn register_name(&self, reg: Reg) -> String {
        registers::name(reg, Size::Qword).into()
    }
}

fn routine(name: &str, instructions: &[&[u8]]) -> Atom {
    Atom::new(AtomKind::Code, 16, instructions.concat()).exported_as(name)
}
