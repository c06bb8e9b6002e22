//! How the reference runtime lays out values. It is OCaml's layout, on both word sizes.
//!
//! A word with its low bit set is an immediate. Any other points just past a header, which holds
//! a tag and the number of words that follow it.

/// The greatest tag with no special meaning.
pub const MAX_PLAIN_TAG: u8 = 245;
/// A suspended computation. The collector treats it like any other block.
pub const LAZY_TAG: u8 = 246;
/// A closure. Its code pointers lie outside the heap, so the collector passes over them.
pub const CLOSURE_TAG: u8 = 247;
/// A block with an identity, such as an exception constructor.
pub const OBJECT_TAG: u8 = 248;
/// A header inside a closure. Its size is the distance in words back to the closure's first field.
pub const INFIX_TAG: u8 = 249;
/// An indirection: the collector replaces references to it by its first field.
pub const FORWARD_TAG: u8 = 250;
/// Blocks with this tag or a greater one hold raw bytes.
pub const NO_SCAN_TAG: u8 = 251;
/// A string.
pub const STRING_TAG: u8 = 252;
/// A boxed `f64`.
pub const FLOAT_TAG: u8 = 253;
/// A flat array of `f64`.
pub const FLOAT_ARRAY_TAG: u8 = 254;

/// The lowest bit of the size in a header. The two bits below it belong to the collector.
pub const SIZE_SHIFT: u32 = 10;
/// The most words, after the header, that an inline allocation can have.
pub const MAX_INLINE_WORDS: u32 = 256;

/// The header of a block with this many words after it.
pub const fn header(words: u64, tag: u8) -> i64 {
    (words << SIZE_SHIFT | tag as u64) as i64
}

/// The number of words that follow a header.
pub const fn header_words(header: u64) -> u64 {
    header >> SIZE_SHIFT
}

/// The tag in a header.
pub const fn header_tag(header: u64) -> u8 {
    header as u8
}

/// The most words that a block can have after its header.
pub const fn max_words(word_bytes: u32) -> u64 {
    (1 << (8 * word_bytes - SIZE_SHIFT)) - 1
}

/// The immediate that stands for an integer, less its top bit.
pub const fn immediate(integer: i64) -> i64 {
    integer << 1 | 1
}
