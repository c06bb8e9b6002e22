//! Bytes, with the relocations and listing lines that go with them.

use crate::output::{ListingLine, Referent, Relocation, RelocationKind};
use std::ops::Range;

/// What an ISA's encoder writes to. Each instruction gives its bytes and its text in one call, so a
/// listing cannot drift from the code.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// The offset of the first byte in its function.
    pub(super) origin: u32,
    pub(super) bytes: Vec<u8>,
    pub(super) relocations: Vec<Relocation>,
    pub(super) islands: Vec<Range<u32>>,
    pub(super) listing: Option<Vec<ListingLine>>,
}

impl Assembly {
    /// An empty assembly, which keeps a listing if asked.
    pub fn new(listing: bool) -> Assembly {
        Assembly { listing: listing.then(Vec::new), ..Assembly::default() }
    }

    /// The offset of the next byte. It is final only in [`Isa::encode_reference`].
    ///
    /// [`Isa::encode_reference`]: crate::backend::Isa::encode_reference
    #[inline]
    pub fn offset(&self) -> u32 {
        self.origin + self.bytes.len() as u32
    }

    /// The bytes so far.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The listing so far.
    pub fn listing(&self) -> &[ListingLine] {
        self.listing.as_deref().unwrap_or_default()
    }

    /// Appends an instruction. `text` is called only for a listing.
    #[inline]
    pub fn inst(&mut self, bytes: &[u8], text: impl FnOnce() -> String) {
        self.inst_with(|code| code.extend_from_slice(bytes), text);
    }

    /// Appends the instruction that `encode` pushes.
    #[inline]
    pub fn inst_with(&mut self, encode: impl FnOnce(&mut Vec<u8>), text: impl FnOnce() -> String) {
        let start = self.offset();
        encode(&mut self.bytes);
        let end = self.offset();
        if let Some(listing) = &mut self.listing {
            listing.push(ListingLine { bytes: start..end, text: text() });
        }
    }

    /// Appends bytes that are not instructions.
    pub fn data(&mut self, bytes: &[u8], text: impl FnOnce() -> String) {
        let start = self.offset();
        self.inst(bytes, text);
        self.add_island(start..self.offset());
    }

    /// Adds a relocation for the place that lies `back` bytes before the end.
    #[inline]
    pub fn relocate(&mut self, back: u32, kind: RelocationKind, referent: Referent, addend: i32) {
        self.relocations.push(Relocation { offset: self.offset() - back, kind, referent, addend });
    }

    pub(super) fn add_island(&mut self, bytes: Range<u32>) {
        match self.islands.last_mut() {
            Some(last) if last.end == bytes.start => last.end = bytes.end,
            _ => self.islands.push(bytes),
        }
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.relocations.clear();
        self.islands.clear();
    }
}
