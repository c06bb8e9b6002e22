//! Reading the running program's values from Rust, between phrases, when nothing can move them.

#![allow(unsafe_code)]

use crate::middle::curry::header_length;
use crate::middle::term::{CLOSURE_TAG, FLOATS_TAG, STRING_TAG};

const WORD: usize = size_of::<usize>();

/// A mini-ML value. It is valid until mini-ML code next runs, and must not be kept longer.
///
/// Every read is checked against the block's header, so a wrong idea of the value's type panics.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Raw(usize);

impl Raw {
    /// # Safety
    ///
    /// `bits` must be an integer, or point just past the header of a block in the heap or in loaded data.
    pub unsafe fn new(bits: usize) -> Raw {
        Raw(bits)
    }

    pub fn from_int(value: i64) -> Raw {
        Raw((value as usize) << 1 | 1)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_int(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn int(self) -> i64 {
        self.0 as i64 >> 1
    }

    fn header(self) -> usize {
        assert!(!self.is_int(), "an integer has no header");
        // SAFETY: by the contract of `new`, a header comes just before.
        unsafe { std::ptr::with_exposed_provenance::<usize>(self.0 - WORD).read() }
    }

    pub fn tag(self) -> u8 {
        self.header() as u8
    }

    /// The number of fields, or of floats.
    pub fn length(self) -> usize {
        (self.header() >> 10) * WORD / if self.tag() == FLOATS_TAG { 8 } else { WORD }
    }

    fn contents(&self) -> &[u8] {
        // SAFETY: the header says how many words follow it, and nothing writes to them between phrases.
        unsafe {
            std::slice::from_raw_parts(
                std::ptr::with_exposed_provenance(self.0),
                (self.header() >> 10) * WORD,
            )
        }
    }

    fn word(self, index: usize) -> usize {
        usize::from_ne_bytes(self.contents().as_chunks().0[index])
    }

    /// The index of the first field that holds a value.
    fn first_value(self) -> usize {
        match self.tag() {
            CLOSURE_TAG => header_length(self.word(1) >> 1),
            STRING_TAG.. => self.header() >> 10,
            _ => 0,
        }
    }

    pub fn field(self, index: usize) -> Raw {
        assert!(index >= self.first_value(), "this field holds no value");
        Raw(self.word(index))
    }

    /// The values in a block.
    pub fn fields(self) -> impl Iterator<Item = Raw> {
        (self.first_value()..self.header() >> 10).map(move |index| self.field(index))
    }

    /// The words at the start of a closure, among which are its code addresses.
    pub fn code(self) -> impl Iterator<Item = usize> {
        (0..if self.tag() == CLOSURE_TAG { self.first_value() } else { 0 })
            .map(move |index| self.word(index))
    }

    pub fn float(self, index: usize) -> f64 {
        f64::from_ne_bytes(self.contents().as_chunks().0[index])
    }

    pub fn bytes(self) -> Vec<u8> {
        let Some((&padding, padded)) = self.contents().split_last() else { return Vec::new() };
        padded[..padded.len() - usize::from(padding)].to_vec()
    }
}
