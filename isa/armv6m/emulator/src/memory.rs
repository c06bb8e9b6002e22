//! The memory map: flash at 0, and the Pico's RAM.

use rp2040_emu::bus::ppb::Ppb;
use rp2040_emu::core::{CoreBus, Nvic};
use std::ops::Range;

/// The addresses of RAM.
pub const RAM: Range<u32> = 0x2000_0000..0x2004_2000;
const FLASH_BYTES: usize = 16 << 20;
/// What an interrupt pushes.
const EXCEPTION_FRAME_BYTES: u32 = 32;
/// Memory that is not initialised. Words of it are even, so a collector would follow them.
const JUNK: u8 = 0xdc;

pub(crate) struct Memory {
    flash: Vec<u8>,
    ram: Vec<u8>,
    fault: Option<u32>,
    ppb: Ppb,
    nvic: Nvic,
}

impl Memory {
    pub fn new() -> Memory {
        let ram = vec![JUNK; RAM.len()];
        Memory { flash: Vec::new(), ram, fault: None, ppb: Ppb::default(), nvic: Nvic::default() }
    }

    pub fn load(&mut self, address: u32, bytes: &[u8]) -> Option<()> {
        let range = address as usize..address as usize + bytes.len();
        if range.end <= FLASH_BYTES {
            self.flash.resize(self.flash.len().max(range.end), 0xff);
            self.flash[range].copy_from_slice(bytes);
        } else {
            self.ram(address, bytes.len() as u32)?.copy_from_slice(bytes);
        }
        Some(())
    }

    pub fn forget_ram(&mut self) {
        self.ram.fill(JUNK);
    }

    pub fn forget_under(&mut self, stack: u32) {
        let start = stack.wrapping_sub(EXCEPTION_FRAME_BYTES);
        if let Some(frame) = self.ram(start, EXCEPTION_FRAME_BYTES) {
            frame.fill(JUNK);
        }
    }

    pub fn ram(&mut self, address: u32, count: u32) -> Option<&mut [u8]> {
        let start = address.checked_sub(RAM.start)? as usize;
        self.ram.get_mut(start..start + count as usize)
    }

    pub fn bytes(&self, address: u32, count: u32) -> Option<&[u8]> {
        let (bank, start) = match address.checked_sub(RAM.start) {
            Some(offset) => (&self.ram, offset as usize),
            None => (&self.flash, address as usize),
        };
        bank.get(start..start + count as usize)
    }

    pub fn halfword(&self, address: u32) -> Option<u16> {
        self.array(address).map(u16::from_le_bytes)
    }

    pub fn word(&self, address: u32) -> Option<u32> {
        self.array(address).map(u32::from_le_bytes)
    }

    fn array<const N: usize>(&self, address: u32) -> Option<[u8; N]> {
        self.bytes(address, N as u32)?.first_chunk().copied()
    }

    fn read<const N: usize>(&mut self, address: u32) -> [u8; N] {
        self.array(address).unwrap_or_else(|| {
            self.fault = Some(address);
            [0; N]
        })
    }

    fn write<const N: usize>(&mut self, address: u32, bytes: [u8; N]) {
        match self.ram(address, N as u32) {
            Some(place) => place.copy_from_slice(&bytes),
            None => self.fault = Some(address),
        }
    }
}

impl CoreBus for Memory {
    fn read8(&mut self, address: u32) -> u8 {
        u8::from_le_bytes(self.read(address))
    }

    fn read16(&mut self, address: u32) -> u16 {
        u16::from_le_bytes(self.read(address))
    }

    fn read32(&mut self, address: u32) -> u32 {
        u32::from_le_bytes(self.read(address))
    }

    fn write8(&mut self, address: u32, value: u8) {
        self.write(address, value.to_le_bytes());
    }

    fn write16(&mut self, address: u32, value: u16) {
        self.write(address, value.to_le_bytes());
    }

    fn write32(&mut self, address: u32, value: u32) {
        self.write(address, value.to_le_bytes());
    }

    fn bus_fault(&self) -> bool {
        self.fault.is_some()
    }

    fn bus_fault_addr(&self) -> u32 {
        self.fault.unwrap_or(0)
    }

    fn clear_bus_fault(&mut self) {
        self.fault = None;
    }

    fn ppb(&self, _: usize) -> &Ppb {
        &self.ppb
    }

    fn ppb_mut(&mut self, _: usize) -> &mut Ppb {
        &mut self.ppb
    }

    fn nvic(&self, _: usize) -> &Nvic {
        &self.nvic
    }

    fn nvic_mut(&mut self, _: usize) -> &mut Nvic {
        &mut self.nvic
    }

    // The machine has one core, and nothing that could wake it.

    fn active_core(&self) -> usize {
        0
    }

    fn event_flag(&self, _: usize) -> bool {
        false
    }

    fn consume_event_flag(&mut self, _: usize) -> bool {
        false
    }

    fn set_active_pc(&mut self, _: u32) {}

    fn set_wfe_waiting(&mut self, _: usize, _: bool) {}

    fn signal_sev(&mut self) {}
}
