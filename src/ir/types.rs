//! The types of values.

named_enum! {
    /// The type of a value.
    Type {
        /// The type of an instruction that yields nothing. No operand has it.
        Void = "void",
        /// A 32-bit integer.
        I32 = "i32",
        /// A 64-bit integer.
        I64 = "i64",
        /// An IEEE 754 single-precision float.
        F32 = "f32",
        /// An IEEE 754 double-precision float.
        F64 = "f64",
        /// An integer as wide as an address, which the collector does not see.
        Word = "word",
        /// A heap reference, static reference or tagged immediate, which the collector sees.
        Val = "val",
        /// An address derived from a `val`. It is never live across a safepoint.
        Addr = "addr",
    }
}

impl Type {
    /// Whether integer arithmetic applies.
    pub const fn is_int(self) -> bool {
        matches!(self, Type::I32 | Type::I64 | Type::Word)
    }

    /// Whether float arithmetic applies.
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// Whether a load or store can use it as an address.
    pub const fn is_pointer(self) -> bool {
        matches!(self, Type::Word | Type::Val | Type::Addr)
    }

    /// The size in bytes.
    pub const fn bytes(self, word: WordSize) -> u32 {
        match self {
            Type::Void => 0,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::F64 => 8,
            Type::Word | Type::Val | Type::Addr => word.bytes(),
        }
    }

    /// The size in bits.
    pub const fn bits(self, word: WordSize) -> u32 {
        self.bytes(word) * 8
    }

    /// The form in which constants of this type are held: the low bits of `bits`, sign-extended.
    pub const fn wrap(self, word: WordSize, bits: i64) -> i64 {
        if self.bytes(word) == 4 { bits as i32 as i64 } else { bits }
    }

    /// The low bits of `bits`, zero-extended.
    pub const fn unsigned(self, word: WordSize, bits: i64) -> u64 {
        if self.bytes(word) == 4 { bits as u32 as u64 } else { bits as u64 }
    }
}

/// The width of an address on a target. Every target is little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WordSize {
    /// Four bytes.
    Bits32,
    /// Eight bytes.
    Bits64,
}

impl WordSize {
    /// The width in bytes.
    pub const fn bytes(self) -> u32 {
        match self {
            WordSize::Bits32 => 4,
            WordSize::Bits64 => 8,
        }
    }

    /// The width in bits.
    pub const fn bits(self) -> u32 {
        self.bytes() * 8
    }

    /// Lays out the fields of an `alloc`. Each is aligned to its size or a word, whichever is
    /// less. Calls `place` with each field's index and offset, and returns the size in whole words,
    /// as bytes.
    pub fn lay_out(
        self,
        fields: impl IntoIterator<Item = Type>,
        mut place: impl FnMut(usize, u32),
    ) -> u32 {
        let mut end = 0u32;
        for (index, ty) in fields.into_iter().enumerate() {
            let offset = end.next_multiple_of(ty.bytes(self).clamp(1, self.bytes()));
            place(index, offset);
            end = offset + ty.bytes(self);
        }
        end.next_multiple_of(self.bytes())
    }
}
