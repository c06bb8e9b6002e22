//! The compact tables that tell a collector where the roots are.
//!
//! A *number* is unsigned LEB128. A *mask* is a number of any length, in which bit `n` stands for
//! word `n` of some area. An *address* is 32 bits: the signed distance from its own place.
//!
//! [`FRAMES_SECTION`] holds one table for each function, each a multiple of four bytes long:
//!
//! | Field | Holds |
//! |---|---|
//! | address | The function |
//! | number | The size of the table, in units of four bytes |
//! | records | One for each safepoint, usually of three or four bytes |
//! | zeros | One to four |
//!
//! A record is:
//!
//! | Field | Holds |
//! |---|---|
//! | number | The distance to its return address from the one before, or from the function's start |
//! | number | The frame's size in words, shifted left by [`FLAG_BITS`], and flags |
//! | number, if [`HAS_LINK`] | How many words below the frame's end its own return address lies, if not 1 |
//! | mask, if [`HAS_REGISTERS`] | The roots in the slow path's save area |
//! | mask | The roots in the frame, from the stack pointer up |
//!
//! [`ROOTS_SECTION`] holds, for each range of static roots, its address and then its size in
//! bytes, in 32 bits.

use crate::{RegSet, Root, Safepoints};
use alloc::vec::Vec;
use core::ops::Range;

/// The section of the frame tables.
pub const FRAMES_SECTION: &str = "tamarack_frames";
/// The section of the static roots' ranges.
pub const ROOTS_SECTION: &str = "tamarack_roots";
/// The alignment of every table, of which its size is a multiple.
pub const ALIGN: u32 = 4;
/// The size of an entry in [`ROOTS_SECTION`].
pub const ROOT_ENTRY_BYTES: u32 = 8;

/// The number of flags below a record's frame size.
pub const FLAG_BITS: u32 = 2;
/// The flag of a record with roots in registers.
pub const HAS_REGISTERS: u32 = 1;
/// The flag of a record whose frame does not end with its return address.
pub const HAS_LINK: u32 = 2;

const ADDRESS_BYTES: usize = 4;
const MORE: u8 = 0x80;

/// A loaded module's tables, as the reference runtime's `tamarack_add_module` takes them.
#[derive(Debug)]
#[repr(C)]
pub struct ModuleTables {
    /// The runtime writes these while the module is registered.
    reserved: [core::cell::Cell<usize>; 3],
    frames: [usize; 2],
    roots: [usize; 2],
}

impl ModuleTables {
    /// Takes the addresses of a module's [`FRAMES_SECTION`] and [`ROOTS_SECTION`].
    pub fn new(frames: Range<usize>, roots: Range<usize>) -> ModuleTables {
        ModuleTables {
            reserved: Default::default(),
            frames: [frames.start, frames.end],
            roots: [roots.start, roots.end],
        }
    }
}

/// The table of a function, with zeros for its address. `saved` is what the slow path saves.
///
/// # Panics
///
/// If a root is in a register outside `saved`, or if the safepoints' offsets do not ascend from 1.
pub fn encode_frames(safepoints: &Safepoints, word_bytes: u32, saved: RegSet) -> Vec<u8> {
    let mut records = Vec::with_capacity(4 * safepoints.len());
    let mut previous = 0;
    for safepoint in safepoints.iter() {
        assert!(safepoint.offset > previous, "each safepoint has a return address of its own");
        push_number(&mut records, safepoint.offset - previous);
        previous = safepoint.offset;

        let registers = safepoint.roots.iter().filter_map(|root| match *root {
            Root::Register(reg) => {
                assert!(saved.contains(reg), "the slow path does not save the root in {reg:?}");
                Some(saved.rank(reg))
            }
            Root::Stack(_) => None,
        });
        let slots = safepoint.roots.iter().filter_map(|root| match *root {
            Root::Stack(offset) => Some(offset / word_bytes),
            Root::Register(_) => None,
        });
        let link = (safepoint.frame_size - safepoint.return_address) / word_bytes;
        let has_registers = registers.clone().next().is_some();
        let flags = (HAS_REGISTERS * u32::from(has_registers)) | (HAS_LINK * u32::from(link != 1));
        push_number(&mut records, (safepoint.frame_size / word_bytes) << FLAG_BITS | flags);
        if link != 1 {
            push_number(&mut records, link);
        }
        if has_registers {
            push_mask(&mut records, registers);
        }
        push_mask(&mut records, slots);
    }

    // The size counts its own bytes, so it is found by trying.
    let mut table = Vec::with_capacity(records.len() + 12);
    let mut units = records.len() as u32 / ALIGN;
    while table.len() + records.len() >= (units * ALIGN) as usize {
        units += 1;
        table.clear();
        table.resize(ADDRESS_BYTES, 0);
        push_number(&mut table, units);
    }
    table.append(&mut records);
    table.resize((units * ALIGN) as usize, 0);
    table
}

/// The entries for these ranges of bytes, with zeros for their addresses.
pub fn encode_roots(ranges: &[Range<u32>]) -> Vec<u8> {
    ranges
        .iter()
        .flat_map(|range| [0, range.end - range.start])
        .flat_map(u32::to_le_bytes)
        .collect()
}

fn push_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= MORE.into() {
        bytes.push(number as u8 | MORE);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn push_mask(bytes: &mut Vec<u8>, members: impl Iterator<Item = u32> + Clone) {
    let start = bytes.len();
    bytes.resize(start + members.clone().max().unwrap_or(0) as usize / 7, MORE);
    bytes.push(0);
    for member in members {
        bytes[start + member as usize / 7] |= 1 << (member % 7);
    }
}

/// What a table says about one safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// The return address that names it.
    pub address: u64,
    /// The distance in words from its stack pointer up to its caller's.
    pub words: u32,
    /// The distance in words from its stack pointer up to the function's own return address.
    pub link: u32,
    /// The roots among the words of the slow path's save area.
    pub registers: Mask<'a>,
    /// The roots among the words from the stack pointer up.
    pub slots: Mask<'a>,
}

/// A set of word indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mask<'a>(&'a [u8]);

impl Mask<'_> {
    /// The members, in ascending order.
    pub fn iter(self) -> impl Iterator<Item = u32> {
        (0..7 * self.0.len() as u32).filter(move |n| self.0[*n as usize / 7] >> (n % 7) & 1 != 0)
    }
}

/// Reads a linked [`FRAMES_SECTION`] that lies at `address`. It stops at anything malformed.
pub fn frames(section: &[u8], address: u64) -> impl Iterator<Item = Frame<'_>> {
    let mut start = 0;
    let tables = core::iter::from_fn(move || {
        let table = section.get(start..)?;
        let mut reader = Reader(table);
        let mut previous = reader.address(address.wrapping_add(start as u64))?;
        let size = (reader.number()? as usize).checked_mul(ALIGN as usize)?;
        let mut records = Reader(table.get(table.len() - reader.0.len()..size)?);
        start += size;
        Some(core::iter::from_fn(move || records.frame(&mut previous)))
    });
    tables.flatten()
}

/// Reads a linked [`ROOTS_SECTION`] that lies at `address`, as ranges of addresses.
pub fn roots(section: &[u8], address: u64) -> impl Iterator<Item = Range<u64>> {
    let entries = section.chunks_exact(ROOT_ENTRY_BYTES as usize).zip(0u64..);
    entries.filter_map(move |(entry, index)| {
        let mut reader = Reader(entry);
        let start = reader.address(address.wrapping_add(index * u64::from(ROOT_ENTRY_BYTES)))?;
        Some(start..start.wrapping_add(reader.fixed()?.into()))
    })
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn fixed(&mut self) -> Option<u32> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u32::from_le_bytes(*bytes))
    }

    fn address(&mut self, place: u64) -> Option<u64> {
        Some(place.wrapping_add_signed(self.fixed()?.cast_signed().into()))
    }

    fn mask(&mut self) -> Option<Mask<'a>> {
        let last = self.0.iter().position(|byte| byte & MORE == 0)?;
        self.0.split_off(..=last).map(Mask)
    }

    fn number(&mut self) -> Option<u32> {
        let mut digits = self.mask()?.0.iter().rev();
        digits.try_fold(0u32, |high, byte| Some(high.checked_mul(128)? | u32::from(byte & !MORE)))
    }

    fn frame(&mut self, previous: &mut u64) -> Option<Frame<'a>> {
        let distance = self.number().filter(|&distance| distance != 0)?;
        *previous = previous.wrapping_add(distance.into());
        let shape = self.number()?;
        let words = shape >> FLAG_BITS;
        let link = words.checked_sub(if shape & HAS_LINK != 0 { self.number()? } else { 1 })?;
        let registers = if shape & HAS_REGISTERS != 0 { self.mask()? } else { Mask::default() };
        Some(Frame { address: *previous, words, link, registers, slots: self.mask()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Reg, Safepoint, SafepointKind};

    const SAVED: RegSet = RegSet::of(&[Reg::int(0), Reg::int(3), Reg::int(9)]);

    fn table(records: &[(u32, u32, u32, &[Root])]) -> Vec<u8> {
        let mut safepoints = Safepoints::default();
        for &(offset, frame_size, return_address, roots) in records {
            safepoints.push(Safepoint {
                offset,
                kind: SafepointKind::Allocation,
                frame_size,
                return_address,
                roots,
                blocks: &[],
                position: None,
            });
        }
        encode_frames(&safepoints, 4, SAVED)
    }

    #[test]
    fn a_usual_record_takes_three_or_four_bytes() {
        let roots = [Root::Stack(8), Root::Register(Reg::int(9))];
        let bytes = table(&[(10, 16, 12, &roots[..1]), (30, 16, 12, &roots)]);
        assert_eq!(bytes, [0, 0, 0, 0, 4, 10, 16, 4, 20, 17, 4, 4, 0, 0, 0, 0]);
    }

    #[test]
    fn tables_of_every_length_read_back() {
        let roots =
            [Root::Stack(0), Root::Stack(28), Root::Stack(400), Root::Register(Reg::int(3))];
        for count in 1..400 {
            let record = |n: u32| (n * n, 404 + 4 * n, 404, &roots[..n as usize % 5]);
            let mut section = table(&(1..=count).map(record).collect::<Vec<_>>());
            let second = section.len() as u64;
            section.extend(table(&[(7, 8, 4, &[])]));
            section[..4].copy_from_slice(&(-1000i32).to_le_bytes());

            let read: Vec<Frame<'_>> = frames(&section, 5000).collect();
            assert_eq!(read.len(), count as usize + 1);
            assert_eq!(read[count as usize].address, 5000 + second + 7);
            for (frame, n) in read.iter().zip(1..=count) {
                let expected = (4000 + u64::from(n * n), 101 + n, 101);
                assert_eq!((frame.address, frame.words, frame.link), expected);
                assert!(frame.slots.iter().eq([0, 7, 100].into_iter().take(n as usize % 5)));
                assert!(frame.registers.iter().eq((n % 5 == 4).then_some(1)));
            }
        }
    }

    #[test]
    fn a_table_that_is_cut_short_reads_as_nothing() {
        let section = table(&[(300, 800, 4, &[Root::Stack(700)])]);
        for length in 0..section.len() {
            assert_eq!(frames(&section[..length], 0).count(), 0);
        }
    }

    #[test]
    fn root_ranges_read_back() {
        let mut section = encode_roots(&[0..8, 16..40]);
        section[8..12].copy_from_slice(&(-4i32).to_le_bytes());
        assert!(roots(&section, 100).eq([100..108, 104..128]));
    }
}
