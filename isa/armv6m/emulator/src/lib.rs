//! Runs images for the `qemu` board in process, and counts their cycles.
//!
//! The instructions are executed by the CPU core of `rp2040-emu`, which shares nothing with
//! tamarack's encoder. Only the cycle counts come from tamarack's table. The machine is stricter
//! than QEMU: a store to flash faults, RAM starts as junk, and what lies under the stack pointer
//! is destroyed, as an interrupt would destroy it.

mod memory;
pub mod pico;
mod semihosting;

pub use memory::RAM;

use memory::Memory;
use object::read::elf::{ElfFile32, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol};
use rp2040_emu::CortexM0Plus;
use std::collections::HashMap;
use std::sync::OnceLock;
use tamarack::isa::armv6m::Thumb;

/// Why a program did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The image cannot be loaded.
    #[error("the image is not a Cortex-M0+ executable that fits the machine")]
    BadImage,
    /// The program executed `udf`.
    #[error("trap at {0:#x}")]
    Trap(u32),
    /// The program broke a rule of the CPU or of the memory map.
    #[error("hard fault at {pc:#x}, with the registers {registers:x?}")]
    Fault {
        /// The address of the instruction.
        pc: u32,
        /// The registers afterwards.
        registers: [u32; 16],
    },
    /// The program ran more instructions than [`Emulator::fuel`] allowed.
    #[error("out of fuel at {0:#x}")]
    OutOfFuel(u32),
    /// A function that was [called](Emulator::call) ended the program, with this status.
    #[error("the program exited with status {0}")]
    Exited(i32),
    /// A function that was [called](Emulator::call) did not keep this register, as C's must.
    #[error("the function did not preserve r{0}")]
    NotPreserved(usize),
}

/// A Cortex-M0+ with a program.
pub struct Emulator {
    /// How many more instructions may run.
    pub fuel: u64,
    /// The cycles so far, at zero wait states.
    pub cycles: u64,
    /// What the program has yet to read from standard input.
    pub input: Vec<u8>,
    /// What it has written to standard output.
    pub output: Vec<u8>,
    /// What it has written to standard error.
    pub errors: Vec<u8>,
    cpu: CortexM0Plus,
    memory: Memory,
    symbols: HashMap<String, u32>,
}

const SP: usize = 13;
const LR: usize = 14;
const PC: usize = 15;
/// The address that a called function returns to. Nothing is mapped there.
const RETURN: u32 = 0x1fff_fff0;

impl Emulator {
    /// Loads an ELF executable. Writable segments are also put where they run, so that functions
    /// can be called without start-up code.
    pub fn new(elf: &[u8]) -> Result<Emulator, Error> {
        let file = ElfFile32::<LittleEndian>::parse(elf).map_err(|_| Error::BadImage)?;
        let mut memory = Memory::new();
        for header in file.elf_program_headers() {
            if header.p_type(LittleEndian) == object::elf::PT_LOAD {
                let bytes = header.data(LittleEndian, elf).map_err(|()| Error::BadImage)?;
                memory.load(header.p_paddr(LittleEndian), bytes).ok_or(Error::BadImage)?;
                let mut whole = bytes.to_vec();
                whole.resize(header.p_memsz(LittleEndian) as usize, 0);
                memory.load(header.p_vaddr(LittleEndian), &whole).ok_or(Error::BadImage)?;
            }
        }
        let named = |symbol: object::read::elf::ElfSymbol32<LittleEndian>| {
            Some((symbol.name().ok()?.to_owned(), symbol.address() as u32))
        };
        Ok(Emulator {
            fuel: u64::MAX,
            cycles: 0,
            input: Vec::new(),
            output: Vec::new(),
            errors: Vec::new(),
            cpu: CortexM0Plus::new(),
            memory,
            symbols: file.symbols().filter_map(named).collect(),
        })
    }

    /// The address of a symbol.
    pub fn symbol(&self, name: &str) -> Option<u32> {
        self.symbols.get(name).copied()
    }

    /// Bytes of RAM.
    pub fn ram(&mut self, address: u32, count: u32) -> Option<&mut [u8]> {
        self.memory.ram(address, count)
    }

    /// Resets the chip, runs the program until it exits, and returns its status.
    pub fn run(&mut self) -> Result<i32, Error> {
        let [stack, reset] = [0, 4].map(|at| self.memory.word(at).ok_or(Error::BadImage));
        self.memory.forget_ram();
        (self.cpu.regs.r[SP], self.cpu.regs.r[PC]) = (stack?, reset? & !1);
        match self.resume() {
            Err(Error::Exited(status)) => Ok(status),
            Err(error) => Err(error),
            Ok(()) => Err(self.fault(RETURN)),
        }
    }

    /// Calls a C function on a stack at the top of RAM, and returns r0 and r1 as one number. The
    /// first four words go in registers and the rest on the stack.
    pub fn call(&mut self, function: u32, words: &[u32]) -> Result<u64, Error> {
        let (in_registers, on_stack) = words.split_at(words.len().min(4));
        let bytes: Vec<u8> = on_stack.iter().flat_map(|word| word.to_le_bytes()).collect();
        let stack = (RAM.end - bytes.len() as u32) & !7;
        self.memory.load(stack, &bytes).ok_or(Error::BadImage)?;
        let mut registers: [u32; 16] = std::array::from_fn(|index| 0xbad0_0000 + 4 * index as u32);
        registers[..in_registers.len()].copy_from_slice(in_registers);
        (registers[SP], registers[LR], registers[PC]) = (stack, RETURN | 1, function & !1);
        self.cpu.regs = rp2040_emu::core::Registers::new();
        self.cpu.regs.r = registers;
        self.cpu.wake();
        self.resume()?;
        let after = self.cpu.regs.r;
        match (4..12).chain([SP]).find(|&index| after[index] != registers[index]) {
            Some(index) => Err(Error::NotPreserved(index)),
            None => Ok(u64::from(after[1]) << 32 | u64::from(after[0])),
        }
    }

    fn resume(&mut self) -> Result<(), Error> {
        let timings = timings();
        loop {
            let (pc, stack) = (self.cpu.regs.r[PC], self.cpu.regs.r[SP]);
            let Some(halfword) = self.memory.halfword(pc) else {
                return if pc == RETURN { Ok(()) } else { Err(self.fault(pc)) };
            };
            self.fuel = self.fuel.checked_sub(1).ok_or(Error::OutOfFuel(pc))?;
            self.cycles += u64::from(timings[usize::from(halfword)]);
            match halfword {
                semihosting::BREAKPOINT => self.serve(pc)?,
                0xde00..=0xdeff => return Err(Error::Trap(pc)),
                _ => drop(self.cpu.step(&mut self.memory)),
            }
            if self.cpu.is_in_hardfault() || self.cpu.is_halted() {
                return Err(self.fault(pc));
            }
            let is_taken = halfword >> 12 == 0xd && self.cpu.regs.r[PC] != pc + 2;
            self.cycles += u64::from(is_taken);
            if self.cpu.regs.r[SP] != stack {
                self.memory.forget_under(self.cpu.regs.r[SP]);
            }
        }
    }

    fn fault(&self, pc: u32) -> Error {
        Error::Fault { pc, registers: self.cpu.regs.r }
    }
}

/// The cycles of the instruction that starts with each halfword. Those that tamarack never emits
/// take one cycle if they have one halfword, and three like `bl` if they have two.
fn timings() -> &'static [u8] {
    static TIMINGS: OnceLock<Vec<u8>> = OnceLock::new();
    let timing =
        |first| Thumb::decode([first, 0]).map_or(if first < 0xe800 { 1 } else { 3 }, Thumb::cycles);
    TIMINGS.get_or_init(|| (0..=u16::MAX).map(|first| timing(first) as u8).collect())
}
