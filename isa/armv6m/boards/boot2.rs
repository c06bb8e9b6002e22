//! The RP2040's second boot stage: the first 256 bytes of flash, which the boot ROM copies to RAM
//! and runs. It maps the flash with plain `03h` reads, which every serial flash chip answers, and
//! enters the vector table that follows it.

use super::super::field::{Imm, Loaded};
use super::super::registers::{R0, R1, R2};
use super::super::thumb::{Thumb, assemble};
use super::PICO_FLASH_START;
use tamarack::abi::RegSet;
use tamarack::output::{Atom, AtomKind, CodeInfo};

pub(super) const SECTION: &str = "boot2";
const BYTES: usize = 256;

const SSI: u32 = 0x1800_0000;
const VECTORS: u32 = PICO_FLASH_START as u32 + BYTES as u32;

/// Each register to write, and its value.
const WRITES: [(u32, u32); 7] = [
    (SSI + 0x08, 0),           // SSIENR: off, to be configured
    (SSI + 0x14, 4),           // BAUDR: a quarter of the system clock
    (SSI, 0x001f_0300),        // CTRLR0: 32-bit frames, in EEPROM read mode
    (SSI + 0xf4, 0x0300_0218), // SPI_CTRLR0: the 8-bit command 03h, then a 24-bit address
    (SSI + 0x04, 0),           // CTRLR1: one frame at a time
    (SSI + 0x08, 1),           // SSIENR: on
    (0xe000_ed08, VECTORS),    // VTOR
];

pub(super) fn atom() -> Atom {
    // The last write leaves the table's address in r1.
    let write = [Thumb::Ldm(Loaded(R2, RegSet::of(&[R0, R1]))), Thumb::StrImm(R1, R0, Imm::of(0))];
    let enter = [Thumb::Ldm(Loaded(R1, RegSet::of(&[R0]))), Thumb::SetMsp(R0)];
    let jump = [Thumb::LdrImm(R0, R1, Imm::of(0)), Thumb::Bx(R0)];
    let body = assemble(&[&write.repeat(WRITES.len())[..], &enter, &jump].concat());
    let table = (2 + body.len() as u32).next_multiple_of(4);

    let mut bytes = [assemble(&[Thumb::Adr(R2, Imm::of(table - 4))]), body].concat();
    bytes.resize(table as usize, 0);
    bytes.extend(WRITES.into_iter().flat_map(<[u32; 2]>::from).flat_map(u32::to_le_bytes));
    bytes.resize(BYTES - 4, 0);
    bytes.extend(checksum(&bytes).to_le_bytes());

    let islands = std::iter::once(table..BYTES as u32).collect();
    let info = Some(Box::new(CodeInfo { islands, ..CodeInfo::default() }));
    let atom = Atom::new(AtomKind::Code, 4, bytes).exported_as("tamarack_boot2");
    Atom { section: Some(SECTION.into()), info, ..atom }
}

/// CRC-32/MPEG-2, which the boot ROM checks.
fn checksum(bytes: &[u8]) -> u32 {
    let step = |crc: u32, _| crc << 1 ^ if crc >> 31 == 0 { 0 } else { 0x04c1_1db7 };
    bytes.iter().fold(u32::MAX, |crc, &byte| (0..8).fold(crc ^ u32::from(byte) << 24, step))
}
