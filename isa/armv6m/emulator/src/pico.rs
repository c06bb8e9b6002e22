//! Runs UF2 files on `rp2040-emu`'s model of the whole chip.

use crate::Error;
use rp2040_emu::{Config, EmulatorBuilder};

const FLASH_START: u32 = 0x1000_0000;
const RESET_CLEAR: u32 = 0x4000_f000;
const TIMERAWL: u32 = 0x4005_4028;
/// The cycles between two looks at the pins.
const QUANTUM: u32 = 4096;

/// The contents of flash, if the boot ROM would take every block of the file.
pub fn flash_of(uf2: &[u8]) -> Option<Vec<u8>> {
    let (blocks, []) = uf2.as_chunks::<512>() else { return None };
    let mut flash = Vec::new();
    for (block, index) in blocks.iter().zip(0..) {
        let words: Vec<u32> = block.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let (address, count) = (FLASH_START + 256 * index, blocks.len() as u32);
        let header = [0x0a32_4655, 0x9e5d_5157, 0x2000, address, 256, index, count, 0xe48b_ff56];
        if words[..8] != header || words[127] != 0x0ab1_6f30 {
            return None;
        }
        flash.extend(&block[32..][..256]);
    }
    Some(flash)
}

/// A Raspberry Pi Pico with a program.
pub struct Pico(rp2040_emu::Emulator);

impl Pico {
    /// A chip that is about to run the file's second boot stage.
    pub fn new(uf2: &[u8]) -> Result<Pico, Error> {
        let builder = EmulatorBuilder::new(Config::default()).step_quantum(QUANTUM);
        let mut chip = builder.build().expect("the default model is valid");
        chip.reset();
        // The model gives the watchdog a reset bit, which on the chip is the USB controller's.
        chip.mmio_write32(RESET_CLEAR, 1 << 24);
        chip.load_flash(&flash_of(uf2).ok_or(Error::BadImage)?);
        chip.core_mut(0).regs.set_pc(FLASH_START);
        Ok(Pico(chip))
    }

    /// Runs until the chip's timer shows so many microseconds, or for as long as that takes at full
    /// speed. Returns the times at which a pin changed.
    pub fn run(&mut self, microseconds: u32, pin: u8) -> Result<Vec<u32>, Error> {
        let (mut edges, mut level) = (Vec::new(), self.0.gpio_read(pin));
        for _ in 0..u64::from(microseconds) * 250 / u64::from(QUANTUM) {
            let has_stepped = self.0.step().is_ok();
            let (now, core) = (self.register(TIMERAWL), self.0.core(0));
            if !has_stepped || core.is_in_hardfault() {
                return Err(Error::Fault { pc: core.regs.pc(), registers: core.regs.r });
            }
            if self.0.gpio_read(pin) != level {
                level = !level;
                edges.push(now);
            }
            if now >= microseconds {
                break;
            }
        }
        Ok(edges)
    }

    /// What UART0 has sent since the last call.
    pub fn uart(&mut self) -> Vec<u8> {
        self.0.drain_uart0_tx_log()
    }

    /// The value of a peripheral's register.
    pub fn register(&mut self, address: u32) -> u32 {
        self.0.mmio_read32(address)
    }

    /// The frequency of the CPU.
    pub fn system_clock_hz(&self) -> u32 {
        self.0.bus.sys_clk_hz()
    }
}
