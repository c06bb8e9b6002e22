//! One data item, slot or heap block: its bytes, and what is known about each.

use super::datum::{Datum, Origin};
use super::{Fault, WordSize};
use std::ops::Range;

/// A byte has never been written.
const UNDEFINED: u8 = 1;
/// An immutable load has read a byte.
const FROZEN: u8 = 2;

/// What unwritten bytes hold, for accesses that also cover written ones.
const FILLER: u8 = 0xa5;

#[derive(Clone, Debug)]
pub(super) struct Region {
    pub start: u64,
    word_bytes: usize,
    bytes: Vec<u8>,
    flags: Vec<u8>,
    /// The origin of each aligned word. Those past the end are plain.
    origins: Vec<Origin>,
}

impl Region {
    pub fn zeroed(word: WordSize, start: u64, size: usize) -> Region {
        let (bytes, flags) = (vec![0; size], vec![0; size]);
        Region { start, word_bytes: word.bytes() as usize, bytes, flags, origins: Vec::new() }
    }

    pub fn undefined(word: WordSize, start: u64, size: usize) -> Region {
        let (bytes, flags) = (vec![FILLER; size], vec![UNDEFINED; size]);
        Region { bytes, flags, ..Region::zeroed(word, start, 0) }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn end(&self) -> u64 {
        self.start + self.size() as u64
    }

    /// The offsets of `bytes` bytes at `address`.
    pub fn range(&self, address: u64, bytes: u64) -> Result<Range<usize>, Fault> {
        match address.checked_add(bytes) {
            Some(end) if address >= self.start && end <= self.end() => {
                Ok((address - self.start) as usize..(end - self.start) as usize)
            }
            _ => Err(Fault::OutOfBounds { address, bytes }),
        }
    }

    pub fn bytes(&self, range: Range<usize>) -> &[u8] {
        &self.bytes[range]
    }

    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    /// Reads up to eight bytes, zero-extended. The result is undefined only if all of them are,
    /// so that a struct can be copied by words, padding and all.
    pub fn read(&self, range: Range<usize>) -> Datum {
        if self.flags[range.clone()].iter().all(|flags| flags & UNDEFINED != 0) {
            return Datum::UNDEFINED;
        }
        let mut bytes = [0; 8];
        bytes[..range.len()].copy_from_slice(&self.bytes[range.clone()]);
        let origin = self.whole_word(&range).and_then(|index| self.origins.get(index));
        Datum { bits: i64::from_le_bytes(bytes), origin: origin.copied().unwrap_or(Origin::Plain) }
    }

    /// Writes the low bytes of `datum`.
    pub fn write(&mut self, range: Range<usize>, datum: Datum) -> Result<(), Fault> {
        self.write_bytes(range.start, &datum.bits.to_le_bytes()[..range.len()])?;
        match (datum.origin, self.whole_word(&range)) {
            (Origin::Undefined, _) => self.set_flag(range, UNDEFINED),
            (Origin::Plain, _) | (_, None) => {}
            (origin, Some(index)) => {
                if self.origins.len() <= index {
                    self.origins.resize(index + 1, Origin::Plain);
                }
                self.origins[index] = origin;
            }
        }
        Ok(())
    }

    pub fn write_bytes(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Fault> {
        for (offset, &byte) in (offset..).zip(bytes) {
            if self.flags[offset] & FROZEN != 0 && self.bytes[offset] != byte {
                return Err(Fault::ChangesImmutable);
            }
            self.bytes[offset] = byte;
            self.flags[offset] &= !UNDEFINED;
            if let Some(origin) = self.origins.get_mut(offset / self.word_bytes) {
                *origin = Origin::Plain;
            }
        }
        Ok(())
    }

    /// Forbids changing these bytes from now on.
    pub fn freeze(&mut self, range: Range<usize>) {
        self.set_flag(range, FROZEN);
    }

    /// A copy of some bytes, which may be changed even if the originals may not.
    pub fn copy(&self, range: Range<usize>) -> Region {
        let flags = self.flags[range.clone()].iter().map(|flags| flags & !FROZEN).collect();
        let bytes = self.bytes[range].to_vec();
        Region { start: 0, word_bytes: self.word_bytes, bytes, flags, origins: Vec::new() }
    }

    fn set_flag(&mut self, range: Range<usize>, flag: u8) {
        self.flags[range].iter_mut().for_each(|flags| *flags |= flag);
    }

    fn whole_word(&self, range: &Range<usize>) -> Option<usize> {
        let whole = range.len() == self.word_bytes && range.start.is_multiple_of(self.word_bytes);
        whole.then_some(range.start / self.word_bytes)
    }
}
