//! The registers, for runtime-ABI descriptions.

use super::opcodes::Size;
use tamarack::abi::{Reg, RegClass};

macro_rules! general_registers {
    ($($constant:ident $number:literal $byte:ident $word:ident $dword:ident $qword:ident,)*) => {
        $(
            #[doc = concat!("`", stringify!($qword), "`.")]
            pub const $constant: Reg = Reg::int($number);
        )*

        const NAMES: [[&str; 4]; 16] =
            [$([stringify!($byte), stringify!($word), stringify!($dword), stringify!($qword)]),*];
    };
}

general_registers! {
    RAX 0 al ax eax rax,
    RCX 1 cl cx ecx rcx,
    RDX 2 dl dx edx rdx,
    RBX 3 bl bx ebx rbx,
    RSP 4 spl sp esp rsp,
    RBP 5 bpl bp ebp rbp,
    RSI 6 sil si esi rsi,
    RDI 7 dil di edi rdi,
    R8 8 r8b r8w r8d r8,
    R9 9 r9b r9w r9d r9,
    R10 10 r10b r10w r10d r10,
    R11 11 r11b r11w r11d r11,
    R12 12 r12b r12w r12d r12,
    R13 13 r13b r13w r13d r13,
    R14 14 r14b r14w r14d r14,
    R15 15 r15b r15w r15d r15,
}

const FLOAT_NAMES: [&str; 16] = [
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
    "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
];

/// The first `count` of `xmm0` to `xmm15`.
pub fn xmm(count: u8) -> impl Iterator<Item = Reg> {
    (0..count.min(16)).map(Reg::float)
}

pub(super) fn name(reg: Reg, size: Size) -> &'static str {
    let number = usize::from(reg.number() % 16);
    match reg.class() {
        RegClass::Int => NAMES[number][size as usize],
        RegClass::Float => FLOAT_NAMES[number],
    }
}
