//! The ARMv6-M instructions that tamarack uses. One row yields the variant, its encoding and
//! decoding, its text and its time.

use super::field::{Far, Field, Flags, Imm, List};
use super::registers::PC;
use std::fmt;
use tamarack::abi::Reg;

/// The bits of `pattern` that show one of `letters`, and how many bits it has.
const fn marked(pattern: &str, letters: &[u8]) -> (u32, u32) {
    let (mut mask, mut width, mut rest) = (0, 0, pattern.as_bytes());
    while let [first, tail @ ..] = rest {
        if *first != b' ' {
            let is_marked = *first == letters[0] || *first == letters[letters.len() - 1];
            (mask, width) = (mask << 1 | is_marked as u32, width + 1);
        }
        rest = tail;
    }
    (mask, width)
}

/// Spreads the low bits of `value` over the ones of `mask`.
#[inline]
fn deposit(mut value: u32, mut mask: u32) -> u32 {
    let mut bits = 0;
    while mask != 0 {
        let start = mask.trailing_zeros();
        let length = (mask >> start).trailing_ones();
        let run = ((1 << length) - 1) << start;
        (bits, value, mask) = (bits | value << start & run, value >> length, mask & !run);
    }
    assert!(value == 0, "an operand does not fit its field");
    bits
}

/// Gathers the bits of `bits` under the ones of `mask`.
fn extract(bits: u32, mask: u32) -> u32 {
    (0..32).rev().filter(|at| mask >> at & 1 != 0).fold(0, |value, at| value << 1 | bits >> at & 1)
}

macro_rules! instructions {
    ($($name:ident $(($($field:ident: $ty:ty),*))? $text:literal $pattern:literal $cycles:expr;)*) => {
        /// An instruction. Branch distances count from 4 bytes past its start.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Thumb {
            $(#[doc = concat!("`", $text, "`")] $name $(($($ty),*))?,)*
        }

        impl Thumb {
            /// Its bits, first halfword highest, and their number.
            fn bits(self) -> (u32, u32) {
                match self {$(
                    Thumb::$name $(($($field),*))? => {
                        let (ones, width) = const { marked($pattern, b"1") };
                        (ones $($(| deposit($field.bits(), const { mask!($pattern, $field) }))*)?, width)
                    }
                )*}
            }

            /// The instruction that starts with these halfwords, if it is in the table.
            pub fn decode([first, second]: [u16; 2]) -> Option<Thumb> {
                let both = u32::from(first) << 16 | u32::from(second);
                $(
                    let (fixed, width) = const { marked($pattern, b"01") };
                    let bits = both >> (32 - width);
                    if bits & fixed == const { marked($pattern, b"1").0 }
                        $($(&& let Some($field) =
                            Field::from_bits(extract(bits, const { mask!($pattern, $field) })))*)?
                    {
                        return Some(Thumb::$name $(($($field),*))?);
                    }
                )*
                None
            }

            /// The cycles that it takes on a Cortex-M0+ with a one-cycle multiplier and no wait
            /// states. A conditional branch takes one more when it is taken.
            #[expect(unused_variables)]
            pub fn cycles(self) -> u32 {
                match self {
                    $(Thumb::$name $(($($field),*))? => $cycles,)*
                }
            }
        }

        impl fmt::Display for Thumb {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Thumb::$name $(($($field),*))? => write!(f, $text $($(, $field = $field.text())*)?),)*
                }
            }
        }
    };
}

macro_rules! mask {
    ($pattern:literal, $field:ident) => {
        marked($pattern, stringify!($field).as_bytes()).0
    };
}

instructions! { // A letter in the bit pattern names the field that fills it.
    Movs(d: Reg, m: Reg)                        "movs {d}, {m}"         "0000000000 mmm ddd"    1;
    LslsImm(d: Reg, m: Reg, i: Imm<1, 31>)      "lsls {d}, {m}, {i}"    "00000 iiiii mmm ddd"   1;
    LsrsImm(d: Reg, m: Reg, i: Imm<1, 32>)      "lsrs {d}, {m}, {i}"    "00001 iiiii mmm ddd"   1;
    AsrsImm(d: Reg, m: Reg, i: Imm<1, 32>)      "asrs {d}, {m}, {i}"    "00010 iiiii mmm ddd"   1;
    Adds(d: Reg, n: Reg, m: Reg)                "adds {d}, {n}, {m}"    "0001100 mmm nnn ddd"   1;
    Subs(d: Reg, n: Reg, m: Reg)                "subs {d}, {n}, {m}"    "0001101 mmm nnn ddd"   1;
    AddsSmall(d: Reg, n: Reg, i: Imm<0, 7>)     "adds {d}, {n}, {i}"    "0001110 iii nnn ddd"   1;
    SubsSmall(d: Reg, n: Reg, i: Imm<0, 7>)     "subs {d}, {n}, {i}"    "0001111 iii nnn ddd"   1;
    MovsImm(d: Reg, i: Imm<0, 255>)             "movs {d}, {i}"         "00100 ddd iiiiiiii"    1;
    CmpImm(n: Reg, i: Imm<0, 255>)              "cmp {n}, {i}"          "00101 nnn iiiiiiii"    1;
    AddsImm(d: Reg, i: Imm<0, 255>)             "adds {d}, {i}"         "00110 ddd iiiiiiii"    1;
    SubsImm(d: Reg, i: Imm<0, 255>)             "subs {d}, {i}"         "00111 ddd iiiiiiii"    1;
    Ands(d: Reg, m: Reg)                        "ands {d}, {m}"         "010000 0000 mmm ddd"   1;
    Eors(d: Reg, m: Reg)                        "eors {d}, {m}"         "010000 0001 mmm ddd"   1;
    Lsls(d: Reg, m: Reg)                        "lsls {d}, {m}"         "010000 0010 mmm ddd"   1;
    Lsrs(d: Reg, m: Reg)                        "lsrs {d}, {m}"         "010000 0011 mmm ddd"   1;
    Asrs(d: Reg, m: Reg)                        "asrs {d}, {m}"         "010000 0100 mmm ddd"   1;
    Adcs(d: Reg, m: Reg)                        "adcs {d}, {m}"         "010000 0101 mmm ddd"   1;
    Sbcs(d: Reg, m: Reg)                        "sbcs {d}, {m}"         "010000 0110 mmm ddd"   1;
    Rors(d: Reg, m: Reg)                        "rors {d}, {m}"         "010000 0111 mmm ddd"   1;
    Tst(n: Reg, m: Reg)                         "tst {n}, {m}"          "010000 1000 mmm nnn"   1;
    Negs(d: Reg, m: Reg)                        "rsbs {d}, {m}, #0"     "010000 1001 mmm ddd"   1;
    Cmp(n: Reg, m: Reg)                         "cmp {n}, {m}"          "010000 1010 mmm nnn"   1;
    Cmn(n: Reg, m: Reg)                         "cmn {n}, {m}"          "010000 1011 mmm nnn"   1;
    Orrs(d: Reg, m: Reg)                        "orrs {d}, {m}"         "010000 1100 mmm ddd"   1;
    Muls(d: Reg, m: Reg)                        "muls {d}, {m}, {d}"    "010000 1101 mmm ddd"   1;
    Bics(d: Reg, m: Reg)                        "bics {d}, {m}"         "010000 1110 mmm ddd"   1;
    Mvns(d: Reg, m: Reg)                        "mvns {d}, {m}"         "010000 1111 mmm ddd"   1;
    Add(d: Reg, m: Reg)                         "add {d}, {m}"          "01000100 d mmmm ddd"   1 + u32::from(d == PC);
    CmpHigh(n: Reg, m: Reg)                     "cmp {n}, {m}"          "01000101 n mmmm nnn"   1;
    Mov(d: Reg, m: Reg)                         "mov {d}, {m}"          "01000110 d mmmm ddd"   1 + u32::from(d == PC);
    Bx(m: Reg)                                  "bx {m}"                "01000111 0 mmmm 000"   2;
    Blx(m: Reg)                                 "blx {m}"               "01000111 1 mmmm 000"   2;
    LdrLiteral(t: Reg, i: Imm<0, 1020, 4>)      "ldr {t}, [pc, {i}]"    "01001 ttt iiiiiiii"    2;
    Str(t: Reg, n: Reg, m: Reg)                 "str {t}, [{n}, {m}]"   "0101000 mmm nnn ttt"   2;
    Strh(t: Reg, n: Reg, m: Reg)                "strh {t}, [{n}, {m}]"  "0101001 mmm nnn ttt"   2;
    Strb(t: Reg, n: Reg, m: Reg)                "strb {t}, [{n}, {m}]"  "0101010 mmm nnn ttt"   2;
    Ldrsb(t: Reg, n: Reg, m: Reg)               "ldrsb {t}, [{n}, {m}]" "0101011 mmm nnn ttt"   2;
    Ldr(t: Reg, n: Reg, m: Reg)                 "ldr {t}, [{n}, {m}]"   "0101100 mmm nnn ttt"   2;
    Ldrh(t: Reg, n: Reg, m: Reg)                "ldrh {t}, [{n}, {m}]"  "0101101 mmm nnn ttt"   2;
    Ldrb(t: Reg, n: Reg, m: Reg)                "ldrb {t}, [{n}, {m}]"  "0101110 mmm nnn ttt"   2;
    Ldrsh(t: Reg, n: Reg, m: Reg)               "ldrsh {t}, [{n}, {m}]" "0101111 mmm nnn ttt"   2;
    StrImm(t: Reg, n: Reg, i: Imm<0, 124, 4>)   "str {t}, [{n}, {i}]"   "01100 iiiii nnn ttt"   2;
    LdrImm(t: Reg, n: Reg, i: Imm<0, 124, 4>)   "ldr {t}, [{n}, {i}]"   "01101 iiiii nnn ttt"   2;
    StrbImm(t: Reg, n: Reg, i: Imm<0, 31>)      "strb {t}, [{n}, {i}]"  "01110 iiiii nnn ttt"   2;
    LdrbImm(t: Reg, n: Reg, i: Imm<0, 31>)      "ldrb {t}, [{n}, {i}]"  "01111 iiiii nnn ttt"   2;
    StrhImm(t: Reg, n: Reg, i: Imm<0, 62, 2>)   "strh {t}, [{n}, {i}]"  "10000 iiiii nnn ttt"   2;
    LdrhImm(t: Reg, n: Reg, i: Imm<0, 62, 2>)   "ldrh {t}, [{n}, {i}]"  "10001 iiiii nnn ttt"   2;
    StrStack(t: Reg, i: Imm<0, 1020, 4>)        "str {t}, [sp, {i}]"    "10010 ttt iiiiiiii"    2;
    LdrStack(t: Reg, i: Imm<0, 1020, 4>)        "ldr {t}, [sp, {i}]"    "10011 ttt iiiiiiii"    2;
    Adr(d: Reg, i: Imm<0, 1020, 4>)             "adr {d}, {i}"          "10100 ddd iiiiiiii"    1;
    AddStack(d: Reg, i: Imm<0, 1020, 4>)        "add {d}, sp, {i}"      "10101 ddd iiiiiiii"    1;
    RaiseSp(i: Imm<0, 508, 4>)                  "add sp, {i}"           "10110000 0 iiiiiii"    1;
    LowerSp(i: Imm<0, 508, 4>)                  "sub sp, {i}"           "10110000 1 iiiiiii"    1;
    Sxth(d: Reg, m: Reg)                        "sxth {d}, {m}"         "10110010 00 mmm ddd"   1;
    Sxtb(d: Reg, m: Reg)                        "sxtb {d}, {m}"         "10110010 01 mmm ddd"   1;
    Uxth(d: Reg, m: Reg)                        "uxth {d}, {m}"         "10110010 10 mmm ddd"   1;
    Uxtb(d: Reg, m: Reg)                        "uxtb {d}, {m}"         "10110010 11 mmm ddd"   1;
    Push(r: List<14>)                           "push {r}"              "1011010 rrrrrrrrr"     1 + r.0.len();
    Pop(r: List<15>)                            "pop {r}"               "1011110 rrrrrrrrr"     1 + r.0.len() + u32::from(r.0.contains(PC));
    Rev(d: Reg, m: Reg)                         "rev {d}, {m}"          "10111010 00 mmm ddd"   1;
    Bkpt(i: Imm<0, 255>)                        "bkpt {i}"              "10111110 iiiiiiii"     1;
    EnableInterrupts                            "cpsie i"               "10110110 0110 0010"    1;
    DisableInterrupts                           "cpsid i"               "10110110 0111 0010"    1;
    Wfi                                         "wfi"                   "10111111 0011 0000"    2;
    Stm(n: Reg, r: List)                        "stm {n}!, {r}"         "11000 nnn rrrrrrrr"    1 + r.0.len();
    Ldm(n: Reg, r: List)                        "ldm {n}!, {r}"         "11001 nnn rrrrrrrr"    1 + r.0.len();
    BranchIf(c: Flags, i: Imm<-256, 254, 2>)    "b{c} {i}"              "1101 cccc iiiiiiii"    1;
    Udf(i: Imm<0, 255>)                         "udf {i}"               "11011110 iiiiiiii"     1;
    Branch(i: Imm<-2048, 2046, 2>)              "b {i}"                 "11100 iiiiiiiiiii"     2;
    Bl(i: Far)                                  "bl {i}"                "11110 iiiiiiiiiii 11 i 1 iiiiiiiiiiii" 3;
    SetMsp(n: Reg)                              "msr msp, {n}"          "111100111000 nnnn 10001000 00001000" 3;
}

impl Thumb {
    /// Its two or four bytes.
    ///
    /// # Panics
    ///
    /// If it names a register that its field cannot hold.
    pub fn encode(self) -> Encoding {
        let (bits, width) = self.bits();
        Encoding {
            bytes: (bits << (32 - width)).rotate_left(16).to_le_bytes(),
            len: width as u8 / 8,
        }
    }
}

/// The bytes of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding {
    bytes: [u8; 4],
    len: u8,
}

impl std::ops::Deref for Encoding {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }
}

/// The bytes of a sequence.
pub(super) fn assemble(instructions: &[Thumb]) -> Vec<u8> {
    instructions.iter().flat_map(|instruction| instruction.encode().to_vec()).collect()
}
