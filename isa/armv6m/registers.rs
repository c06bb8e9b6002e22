//! The registers.
//!
//! Most instructions reach only r0 to r7, so only those are allocated. A runtime may pin r8 to r11.
//! r12 is scratch within one selected instruction, since a linker's veneer may destroy it.

use tamarack::abi::{Reg, RegSet};

macro_rules! registers {
    ($($constant:ident $name:literal)*) => {
        enum Number { $($constant),* }

        $(
            #[doc = concat!("`", $name, "`.")]
            pub const $constant: Reg = Reg::int(Number::$constant as u8);
        )*

        pub(super) fn name(reg: Reg) -> &'static str {
            [$($name),*][usize::from(reg.number())]
        }
    };
}

registers! {
    R0 "r0" R1 "r1" R2 "r2" R3 "r3" R4 "r4" R5 "r5" R6 "r6" R7 "r7"
    R8 "r8" R9 "r9" R10 "r10" R11 "r11" R12 "r12" SP "sp" LR "lr" PC "pc"
}

pub(super) const LOW: RegSet = RegSet::of(&[R0, R1, R2, R3, R4, R5, R6, R7]);
pub(super) const PINNABLE: RegSet = RegSet::of(&[R8, R9, R10, R11]);
