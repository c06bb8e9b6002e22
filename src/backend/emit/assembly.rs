//! Bytes, with the relocations and listing lines that go with them.

use crate::output::{ListingLine, Referent, Relocation, RelocationKind, UnwindRow};
use std::ops::Range;

/// What an ISA's encoder writes to. Each instruction gives its bytes and its text in one call, so a
/// listing cannot drift from the code.
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// The offset of the first byte in its function.
    pub(super) origin: u32,
    pub(super) bytes: Vec<u8>,
    /// How many of the bytes must stay as they are.
    sealed: usize,
    pub(super) relocations: Vec<Relocation>,
    pub(super) islands: Vec<Range<u32>>,
    pub(super) listing: Option<Vec<ListingLine>>,
    /// Empty unless debug info is wanted.
    pub(super) unwind: Vec<UnwindRow>,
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
        self.seal();
    }

    /// The instructions at the end that control can only enter from the first, and that nothing
    /// refers to. [`Emitter::retract`](super::Emitter::retract) can take them back.
    pub fn recent(&self) -> &[u8] {
        &self.bytes[self.sealed..]
    }

    /// Leaves all the bytes so far out of [`Assembly::recent`].
    #[inline]
    pub fn seal(&mut self) {
        self.sealed = self.bytes.len();
    }

    pub(super) fn retract(&mut self, bytes: usize) {
        assert!(bytes <= self.recent().len(), "only recent instructions can be taken back");
        self.bytes.truncate(self.bytes.len() - bytes);
        let end = self.offset();
        if let Some(listing) = &mut self.listing {
            while listing.pop_if(|line| line.bytes.end > end).is_some() {}
        }
    }

    pub(super) fn add_island(&mut self, bytes: Range<u32>) {
        self.seal();
        match self.islands.last_mut() {
            Some(last) if last.end == bytes.start => last.end = bytes.end,
            _ => self.islands.push(bytes),
        }
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.seal();
        self.relocations.clear();
        self.islands.clear();
        self.unwind.clear();
    }
}
