//! The semihosting calls that the `qemu` board makes.

use crate::{Emulator, Error, PC};

/// `bkpt 0xab`.
pub(crate) const BREAKPOINT: u16 = 0xbeab;

const OPEN: u32 = 0x01;
const WRITE: u32 = 0x05;
const READ: u32 = 0x06;
const EXIT_EXTENDED: u32 = 0x20;
const ELAPSED: u32 = 0x30;

/// The handles of the console, which is opened for reading, writing or appending.
const INPUT: u32 = 1;
const OUTPUT: u32 = 2;
const ERRORS: u32 = 3;

/// The Pico runs at 125 MHz.
const NANOSECONDS_PER_CYCLE: u64 = 8;

impl Emulator {
    pub(crate) fn serve(&mut self, pc: u32) -> Result<(), Error> {
        let [operation, block, ..] = self.cpu.regs.r;
        // A short block may end where RAM does.
        let args = [0, 4, 8].map(|at| self.memory.word(block.wrapping_add(at)).unwrap_or(0));
        if operation == EXIT_EXTENDED {
            return Err(Error::Exited(args[1] as i32));
        }
        self.cpu.regs.r[0] = self.answer(operation, block, args).ok_or_else(|| self.fault(pc))?;
        self.cpu.regs.r[PC] += 2;
        Ok(())
    }

    fn answer(&mut self, operation: u32, block: u32, args: [u32; 3]) -> Option<u32> {
        match (operation, args) {
            (OPEN, [name, mode, length]) if self.memory.bytes(name, length)? == b":tt" => {
                return Some(INPUT + mode / 4);
            }
            (WRITE, [OUTPUT, start, count]) => self.output.extend(self.memory.bytes(start, count)?),
            (WRITE, [ERRORS, start, count]) => self.errors.extend(self.memory.bytes(start, count)?),
            (READ, [INPUT, start, count]) => {
                let available = self.input.len().min(count as usize);
                self.memory.load(start, self.input.drain(..available).as_slice())?;
                return Some(count - available as u32);
            }
            (ELAPSED, _) => {
                self.memory.load(block, &(self.cycles * NANOSECONDS_PER_CYCLE).to_le_bytes())?;
            }
            _ => return None,
        }
        Some(0)
    }
}
