//! The registers.

use tamarack::abi::Reg;

macro_rules! registers {
    ($($constant:ident $name:literal)*) => {
        #[expect(clippy::upper_case_acronyms)]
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
