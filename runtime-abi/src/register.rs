//! Machine registers, by class and hardware number.

use core::fmt;
use core::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// The bank that a register belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegClass {
    /// General-purpose registers.
    Int,
    /// Floating-point registers.
    Float,
}

/// A machine register. Each ISA module has named constants for its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u8);

impl Reg {
    const PER_CLASS: u8 = 32;

    /// The general-purpose register with this hardware number, modulo 32.
    pub const fn int(number: u8) -> Reg {
        Reg(number % Self::PER_CLASS)
    }

    /// The floating-point register with this hardware number, modulo 32.
    pub const fn float(number: u8) -> Reg {
        Reg(Self::PER_CLASS + number % Self::PER_CLASS)
    }

    /// The number that instructions encode.
    pub const fn number(self) -> u8 {
        self.0 % Self::PER_CLASS
    }

    /// The bank of this register.
    pub const fn class(self) -> RegClass {
        if self.0 < Self::PER_CLASS { RegClass::Int } else { RegClass::Float }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class() {
            RegClass::Int => write!(f, "r{}", self.number()),
            RegClass::Float => write!(f, "f{}", self.number()),
        }
    }
}

/// A set of registers. It iterates by ascending number, general-purpose registers first.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegSet(u64);

impl RegSet {
    /// No register.
    pub const EMPTY: RegSet = RegSet(0);
    /// Every register of both classes.
    pub const ALL: RegSet = RegSet(u64::MAX);

    /// The set of the given registers.
    pub const fn of(regs: &[Reg]) -> RegSet {
        let (mut set, mut rest) = (Self::EMPTY, regs);
        while let [first, tail @ ..] = rest {
            (set, rest) = (set.with(*first), tail);
        }
        set
    }

    /// This set and `reg`.
    #[must_use]
    pub const fn with(self, reg: Reg) -> RegSet {
        RegSet(self.0 | 1 << reg.0)
    }

    /// This set less `reg`.
    #[must_use]
    pub const fn without(self, reg: Reg) -> RegSet {
        RegSet(self.0 & !(1 << reg.0))
    }

    /// The members of one class.
    #[must_use]
    pub const fn in_class(self, class: RegClass) -> RegSet {
        match class {
            RegClass::Int => RegSet(self.0 & u32::MAX as u64),
            RegClass::Float => RegSet(self.0 & !(u32::MAX as u64)),
        }
    }

    /// Whether `reg` is a member.
    pub const fn contains(self, reg: Reg) -> bool {
        self.0 >> reg.0 & 1 != 0
    }

    /// The number of members.
    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// Whether there is no member.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// How many members come before `reg`.
    pub const fn rank(self, reg: Reg) -> u32 {
        (self.0 & ((1 << reg.0) - 1)).count_ones()
    }

    /// The members, in order.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Reg> + Clone {
        Members(self.0)
    }
}

#[derive(Clone)]
struct Members(u64);

impl Members {
    fn take_bit(&mut self, bit: u32) -> Reg {
        self.0 &= !(1 << bit);
        Reg(bit as u8)
    }
}

impl Iterator for Members {
    type Item = Reg;

    fn next(&mut self) -> Option<Reg> {
        (self.0 != 0).then(|| self.take_bit(self.0.trailing_zeros()))
    }
}

impl DoubleEndedIterator for Members {
    fn next_back(&mut self) -> Option<Reg> {
        self.0.checked_ilog2().map(|bit| self.take_bit(bit))
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<T: IntoIterator<Item = Reg>>(regs: T) -> RegSet {
        regs.into_iter().fold(RegSet::EMPTY, RegSet::with)
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
