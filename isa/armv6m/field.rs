//! The operands of instructions: what each can hold, and how it looks as bits and as text.

use std::fmt::{self, Display};
use tamarack::abi::{Reg, RegSet};
use tamarack::backend::RegRef;
use tamarack::ir::Cond;

/// An operand of an instruction.
pub(super) trait Field: Copy {
    /// The bits that stand for it, from the lowest up.
    fn bits(self) -> u32;

    /// The operand that `bits` stand for, if there is one.
    fn from_bits(bits: u32) -> Option<Self>;

    fn write(self, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    fn text(self) -> impl Display {
        fmt::from_fn(move |f| self.write(f))
    }
}

/// An operand before register allocation.
pub(super) trait Allocate {
    type Field;

    fn allocated(self, register: impl Fn(RegRef) -> Reg) -> Self::Field;
}

impl Allocate for RegRef {
    type Field = Reg;

    fn allocated(self, register: impl Fn(RegRef) -> Reg) -> Reg {
        register(self)
    }
}

impl<F: Field> Allocate for F {
    type Field = F;

    fn allocated(self, _: impl Fn(RegRef) -> Reg) -> F {
        self
    }
}

impl Field for Reg {
    fn bits(self) -> u32 {
        self.number().into()
    }

    fn from_bits(bits: u32) -> Option<Reg> {
        Some(Reg::int(bits as u8))
    }

    fn write(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(super::registers::name(self))
    }
}

/// A multiple of `STEP` from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Imm<const MIN: i32, const MAX: i32, const STEP: i32 = 1>(i32);

impl<const MIN: i32, const MAX: i32, const STEP: i32> Imm<MIN, MAX, STEP> {
    /// The greatest value.
    pub const MAX: i32 = MAX;

    /// The operand for `value`, if it can hold that.
    pub fn new(value: impl Into<i64>) -> Option<Self> {
        let value = i32::try_from(value.into()).ok()?;
        ((MIN..=MAX).contains(&value) && value % STEP == 0).then_some(Imm(value))
    }

    /// The operand for a value that is known to fit.
    #[track_caller]
    pub(super) fn of(value: impl Into<i64>) -> Self {
        Self::new(value).expect("the value fits its field")
    }

    /// The number.
    pub fn value(self) -> i32 {
        self.0
    }

    /// How many numbers the field's bits can tell apart.
    const SPAN: i32 = (((MAX - MIN) / STEP + 1) as u32).next_power_of_two() as i32;
}

/// Numbers are held modulo the field's size, so negative ones and a count of 32 need no more.
impl<const MIN: i32, const MAX: i32, const STEP: i32> Field for Imm<MIN, MAX, STEP> {
    fn bits(self) -> u32 {
        (self.0 / STEP).rem_euclid(Self::SPAN) as u32
    }

    fn from_bits(bits: u32) -> Option<Self> {
        Self::new(MIN + (bits as i32 - MIN / STEP).rem_euclid(Self::SPAN) * STEP)
    }

    fn write(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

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

    fn write(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.write(f)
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

    fn write(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.iter().map(super::registers::name).collect();
        write!(f, "{{{}}}", names.join(", "))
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

    fn write(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Flags::NAMES[usize::from(self.0)])
    }
}
