//! The operands of instructions: what each can hold, and how it looks as bits and as text.

use std::fmt;
use tamarack::abi::{Reg, RegSet};
pub use tamarack::backend::table::Imm;
use tamarack::backend::table::{Field, Syntax};
use tamarack::ir::Cond;

/// The reach of `bl`, whose two bits below the sign are stored apart and flipped unless it is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Far(pub Imm<-0x100_0000, 0xff_fffe, 2>);

impl Field for Far {
    fn bits(self) -> u32 {
        let bits = self.0.bits();
        let (sign, flipped) = (bits >> 23, (bits >> 21 ^ if bits >> 23 == 0 { 3 } else { 0 }) & 3);
        sign << 23 | (bits >> 11 & 0x3ff) << 13 | flipped << 11 | bits & 0x7ff
    }

    fn from_bits(bits: u32) -> Option<Far> {
        let (sign, plain) = (bits >> 23, (bits >> 11 ^ if bits >> 23 == 0 { 3 } else { 0 }) & 3);
        Imm::from_bits(sign << 23 | plain << 21 | (bits >> 13 & 0x3ff) << 11 | bits & 0x7ff)
            .map(Far)
    }

    fn write(self, f: &mut fmt::Formatter<'_>, syntax: &Syntax) -> fmt::Result {
        self.0.write(f, syntax)
    }
}

/// Some low registers, and perhaps the register `EXTRA`. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct List<const EXTRA: u8 = 0>(pub RegSet);

impl<const EXTRA: u8> Field for List<EXTRA> {
    fn bits(self) -> u32 {
        assert!(!self.0.is_empty(), "a register list is never empty");
        let bit = |reg: Reg| match reg.number() {
            low @ 0..8 => 1 << low,
            high if high == EXTRA => 1 << 8,
            high => panic!("r{high} cannot be in this register list"),
        };
        self.0.iter().map(bit).sum()
    }

    fn from_bits(bits: u32) -> Option<Self> {
        let members = (0..9).filter(|bit| bits >> bit & 1 != 0);
        let registers = members.map(|bit| Reg::int(if bit == 8 { EXTRA } else { bit }));
        (bits != 0).then(|| List(registers.collect()))
    }

    fn write(self, f: &mut fmt::Formatter<'_>, _: &Syntax) -> fmt::Result {
        let names: Vec<_> = self.0.iter().map(super::registers::name).collect();
        write!(f, "{{{}}}", names.join(", "))
    }
}

/// The base and the low registers of an `ldm`, which advances the base unless it loads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loaded(pub Reg, pub RegSet);

impl Field for Loaded {
    fn bits(self) -> u32 {
        self.0.bits() << 8 | List::<0>(self.1).bits()
    }

    fn from_bits(bits: u32) -> Option<Loaded> {
        Some(Loaded(Reg::from_bits(bits >> 8)?, List::<0>::from_bits(bits & 0xff)?.0))
    }

    fn write(self, f: &mut fmt::Formatter<'_>, syntax: &Syntax) -> fmt::Result {
        self.0.write(f, syntax)?;
        f.write_str(if self.1.contains(self.0) { ", " } else { "!, " })?;
        List::<0>(self.1).write(f, syntax)
    }
}

/// A test of the flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u8);

impl Flags {
    pub(super) const EQUAL: Flags = Flags(0);
    pub(super) const NOT_EQUAL: Flags = Flags(1);
    pub(super) const CARRY: Flags = Flags(2);
    pub(super) const NO_CARRY: Flags = Flags(3);
    pub(super) const MINUS: Flags = Flags(4);
    pub(super) const OVERFLOW: Flags = Flags(6);

    const NAMES: [&str; 14] =
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

    /// The test that holds when this one does not.
    pub(super) fn negated(self) -> Flags {
        Flags(self.0 ^ 1)
    }
}

/// The test for a comparison, after `cmp`.
impl From<Cond> for Flags {
    fn from(cond: Cond) -> Flags {
        match cond {
            Cond::Eq => Flags::EQUAL,
            Cond::UGe => Flags::CARRY,
            Cond::UGt => Flags(8),
            Cond::Ge => Flags(10),
            Cond::Gt => Flags(12),
            _ => Flags::from(cond.negated()).negated(),
        }
    }
}

impl Field for Flags {
    fn bits(self) -> u32 {
        self.0.into()
    }

    fn from_bits(bits: u32) -> Option<Flags> {
        ((bits as usize) < Flags::NAMES.len()).then_some(Flags(bits as u8))
    }

    fn write(self, f: &mut fmt::Formatter<'_>, _: &Syntax) -> fmt::Result {
        f.write_str(Flags::NAMES[usize::from(self.0)])
    }
}
