//! The registers, for runtime-ABI descriptions.

use std::ops::RangeInclusive;
use tamarack::abi::{Reg, RegClass};

/// The return address.
pub const A0: Reg = a(0);
/// The stack pointer, `a1`.
pub const SP: Reg = a(1);

/// One of `a0` to `a15`.
pub const fn a(number: u8) -> Reg {
    Reg::int(number % 16)
}

/// One of `f0` to `f15`.
pub const fn f(number: u8) -> Reg {
    Reg::float(number % 16)
}

/// A list or set of the general-purpose registers with these numbers.
pub(super) fn span<C: FromIterator<Reg>>(numbers: RangeInclusive<u8>) -> C {
    numbers.map(a).collect()
}

pub(super) fn name(reg: Reg) -> &'static str {
    macro_rules! bank {
        ($letter:literal) => { bank!($letter, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15) };
        ($letter:literal, $($number:literal)*) => { [$(concat!($letter, $number)),*] };
    }
    let bank = if reg.class() == RegClass::Int { bank!("a") } else { bank!("f") };
    bank[usize::from(reg.number() % 16)]
}
