//! Static data.

use super::{Linkage, Symbol, WordSize};
use std::sync::Arc;

/// What a program may do with a data item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataKind {
    /// Read it. It can stay in flash.
    ReadOnly,
    /// Read and write it.
    Writable,
}

/// A name for a place in some code or data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The name.
    pub symbol: Symbol,
    /// Who can see it.
    pub linkage: Linkage,
    /// Its distance from the start, in bytes.
    pub offset: u32,
}

/// A word of data that holds an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// The word's distance from the start of the item, in bytes.
    pub offset: u32,
    /// The symbol that it points at.
    pub target: Symbol,
    /// Bytes to add to the symbol's address.
    pub addend: i32,
}

/// Bytes that stay together, with names for places in them. It is written from start to end, like
/// an assembler's input, and nothing is padded unless [`Data::pad_to`] says so.
///
/// A static heap object is a header, then a label, then the fields:
///
/// ```
/// use tamarack::ir::{Data, DataKind, Linkage, WordSize};
///
/// let mut pair = Data::new(WordSize::Bits64, DataKind::ReadOnly);
/// pair.word(2 << 10).label("pair", Linkage::Local).word(3).pointer("pair", 0);
/// assert_eq!(pair.size(), 24);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    /// What a program may do with it.
    pub kind: DataKind,
    /// The alignment of its start, in bytes: a power of two. It begins as the size of a word.
    pub align: u32,
    /// The section that it goes in, if not one of its own.
    pub section: Option<Arc<str>>,
    word: WordSize,
    /// The start of the contents. The rest, up to `size`, is zeros.
    bytes: Vec<u8>,
    size: u64,
    labels: Vec<Label>,
    pointers: Vec<Pointer>,
    roots: Vec<std::ops::Range<u32>>,
}

impl Data {
    /// An empty item.
    pub fn new(word: WordSize, kind: DataKind) -> Data {
        Data {
            kind,
            align: word.bytes(),
            section: None,
            word,
            bytes: Vec::new(),
            size: 0,
            labels: Vec::new(),
            pointers: Vec::new(),
            roots: Vec::new(),
        }
    }

    /// Names the current place.
    pub fn label(&mut self, symbol: impl Into<Symbol>, linkage: Linkage) -> &mut Data {
        self.labels.push(Label { symbol: symbol.into(), linkage, offset: self.size as u32 });
        self
    }

    /// Appends bytes.
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Data {
        // An oversized item is refused when it is added to a module; it must not fill memory first.
        if self.size <= super::limits::DATA_BYTES {
            self.bytes.resize(self.size as usize, 0);
            self.bytes.extend_from_slice(bytes);
        }
        self.zeros(bytes.len() as u64)
    }

    /// Appends zero bytes. Writable items that hold nothing else take no room in a file.
    pub fn zeros(&mut self, count: u64) -> &mut Data {
        self.size = self.size.saturating_add(count);
        self
    }

    /// Appends zero bytes up to a multiple of `align`, and aligns the item at least as much.
    pub fn pad_to(&mut self, align: u32) -> &mut Data {
        self.align = self.align.max(align);
        self.size = self.size.checked_next_multiple_of(align.max(1).into()).unwrap_or(u64::MAX);
        self
    }

    /// Appends a word.
    pub fn word(&mut self, bits: i64) -> &mut Data {
        self.bytes(&bits.to_le_bytes()[..self.word.bytes() as usize])
    }

    /// Appends a word that holds the address of `target` plus `addend`.
    pub fn pointer(&mut self, target: impl Into<Symbol>, addend: i32) -> &mut Data {
        self.pointers.push(Pointer { offset: self.size as u32, target: target.into(), addend });
        self.word(0)
    }

    /// Makes roots of the words that `contents` appends: the collector reads and updates them, so
    /// barriered stores may put heap references there. The item must be writable.
    pub fn roots(&mut self, contents: impl FnOnce(&mut Data)) -> &mut Data {
        let start = self.size as u32;
        contents(self);
        let end = self.size as u32;
        match self.roots.last_mut() {
            Some(last) if last.end == start => last.end = end,
            _ if start == end => {}
            _ => self.roots.push(start..end),
        }
        self
    }

    /// The word size that it was built for.
    pub fn word_size(&self) -> WordSize {
        self.word
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The start of its contents, with zeros for pointers. The rest is zeros.
    pub fn leading_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its names, by ascending offset.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// Its pointers, by ascending offset.
    pub fn pointers(&self) -> &[Pointer] {
        &self.pointers
    }

    /// The byte ranges that are roots.
    pub fn root_ranges(&self) -> &[std::ops::Range<u32>] {
        &self.roots
    }
}
