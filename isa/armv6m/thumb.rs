//! The ARMv6-M instructions that tamarack uses.

use super::field::{Far, Flags, Imm, List, Loaded};
use super::registers::{self, PC};
use tamarack::backend::table::Syntax;

const SYNTAX: Syntax =
    Syntax { register: |reg, f| f.write_str(registers::name(reg)), number_prefix: "#" };

tamarack::instruction_table! {
    /// An instruction. Branch distances count from 4 bytes past its start. `R` names a register:
    /// before allocation, as an operand.
    ///
    /// Its cycles are those of a Cortex-M0+ with a one-cycle multiplier and no wait states. A
    /// conditional branch takes one more when it is taken.
    Thumb in SYNTAX;
    Movs(d: R, m: R)                        "movs {d}, {m}"         "0000000000 mmm ddd"    1;
    LslsImm(d: R, m: R, i: Imm<1, 31>)      "lsls {d}, {m}, {i}"    "00000 iiiii mmm ddd"   1;
    LsrsImm(d: R, m: R, i: Imm<1, 32>)      "lsrs {d}, {m}, {i}"    "00001 iiiii mmm ddd"   1;
    AsrsImm(d: R, m: R, i: Imm<1, 32>)      "asrs {d}, {m}, {i}"    "00010 iiiii mmm ddd"   1;
    Adds(d: R, n: R, m: R)                  "adds {d}, {n}, {m}"    "0001100 mmm nnn ddd"   1;
    Subs(d: R, n: R, m: R)                  "subs {d}, {n}, {m}"    "0001101 mmm nnn ddd"   1;
    AddsSmall(d: R, n: R, i: Imm<0, 7>)     "adds {d}, {n}, {i}"    "0001110 iii nnn ddd"   1;
    SubsSmall(d: R, n: R, i: Imm<0, 7>)     "subs {d}, {n}, {i}"    "0001111 iii nnn ddd"   1;
    MovsImm(d: R, i: Imm<0, 255>)           "movs {d}, {i}"         "00100 ddd iiiiiiii"    1;
    CmpImm(n: R, i: Imm<0, 255>)            "cmp {n}, {i}"          "00101 nnn iiiiiiii"    1;
    AddsImm(d: R, i: Imm<0, 255>)           "adds {d}, {i}"         "00110 ddd iiiiiiii"    1;
    SubsImm(d: R, i: Imm<0, 255>)           "subs {d}, {i}"         "00111 ddd iiiiiiii"    1;
    Ands(d: R, m: R)                        "ands {d}, {m}"         "010000 0000 mmm ddd"   1;
    Eors(d: R, m: R)                        "eors {d}, {m}"         "010000 0001 mmm ddd"   1;
    Lsls(d: R, m: R)                        "lsls {d}, {m}"         "010000 0010 mmm ddd"   1;
    Lsrs(d: R, m: R)                        "lsrs {d}, {m}"         "010000 0011 mmm ddd"   1;
    Asrs(d: R, m: R)                        "asrs {d}, {m}"         "010000 0100 mmm ddd"   1;
    Adcs(d: R, m: R)                        "adcs {d}, {m}"         "010000 0101 mmm ddd"   1;
    Sbcs(d: R, m: R)                        "sbcs {d}, {m}"         "010000 0110 mmm ddd"   1;
    Rors(d: R, m: R)                        "rors {d}, {m}"         "010000 0111 mmm ddd"   1;
    Tst(n: R, m: R)                         "tst {n}, {m}"          "010000 1000 mmm nnn"   1;
    Negs(d: R, m: R)                        "rsbs {d}, {m}, #0"     "010000 1001 mmm ddd"   1;
    Cmp(n: R, m: R)                         "cmp {n}, {m}"          "010000 1010 mmm nnn"   1;
    Cmn(n: R, m: R)                         "cmn {n}, {m}"          "010000 1011 mmm nnn"   1;
    Orrs(d: R, m: R)                        "orrs {d}, {m}"         "010000 1100 mmm ddd"   1;
    Muls(d: R, m: R)                        "muls {d}, {m}, {d}"    "010000 1101 mmm ddd"   1;
    Bics(d: R, m: R)                        "bics {d}, {m}"         "010000 1110 mmm ddd"   1;
    Mvns(d: R, m: R)                        "mvns {d}, {m}"         "010000 1111 mmm ddd"   1;
    Add(d: R, m: R)                         "add {d}, {m}"          "01000100 d mmmm ddd"   1 + u32::from(d == PC);
    CmpHigh(n: R, m: R)                     "cmp {n}, {m}"          "01000101 n mmmm nnn"   1;
    Mov(d: R, m: R)                         "mov {d}, {m}"          "01000110 d mmmm ddd"   1 + u32::from(d == PC);
    Bx(m: R)                                "bx {m}"                "01000111 0 mmmm 000"   2;
    Blx(m: R)                               "blx {m}"               "01000111 1 mmmm 000"   2;
    LdrLiteral(t: R, i: Imm<0, 1020, 4>)    "ldr {t}, [pc, {i}]"    "01001 ttt iiiiiiii"    2;
    Str(t: R, n: R, m: R)                   "str {t}, [{n}, {m}]"   "0101000 mmm nnn ttt"   2;
    Strh(t: R, n: R, m: R)                  "strh {t}, [{n}, {m}]"  "0101001 mmm nnn ttt"   2;
    Strb(t: R, n: R, m: R)                  "strb {t}, [{n}, {m}]"  "0101010 mmm nnn ttt"   2;
    Ldrsb(t: R, n: R, m: R)                 "ldrsb {t}, [{n}, {m}]" "0101011 mmm nnn ttt"   2;
    Ldr(t: R, n: R, m: R)                   "ldr {t}, [{n}, {m}]"   "0101100 mmm nnn ttt"   2;
    Ldrh(t: R, n: R, m: R)                  "ldrh {t}, [{n}, {m}]"  "0101101 mmm nnn ttt"   2;
    Ldrb(t: R, n: R, m: R)                  "ldrb {t}, [{n}, {m}]"  "0101110 mmm nnn ttt"   2;
    Ldrsh(t: R, n: R, m: R)                 "ldrsh {t}, [{n}, {m}]" "0101111 mmm nnn ttt"   2;
    StrImm(t: R, n: R, i: Imm<0, 124, 4>)   "str {t}, [{n}, {i}]"   "01100 iiiii nnn ttt"   2;
    LdrImm(t: R, n: R, i: Imm<0, 124, 4>)   "ldr {t}, [{n}, {i}]"   "01101 iiiii nnn ttt"   2;
    StrbImm(t: R, n: R, i: Imm<0, 31>)      "strb {t}, [{n}, {i}]"  "01110 iiiii nnn ttt"   2;
    LdrbImm(t: R, n: R, i: Imm<0, 31>)      "ldrb {t}, [{n}, {i}]"  "01111 iiiii nnn ttt"   2;
    StrhImm(t: R, n: R, i: Imm<0, 62, 2>)   "strh {t}, [{n}, {i}]"  "10000 iiiii nnn ttt"   2;
    LdrhImm(t: R, n: R, i: Imm<0, 62, 2>)   "ldrh {t}, [{n}, {i}]"  "10001 iiiii nnn ttt"   2;
    StrStack(t: R, i: Imm<0, 1020, 4>)      "str {t}, [sp, {i}]"    "10010 ttt iiiiiiii"    2;
    LdrStack(t: R, i: Imm<0, 1020, 4>)      "ldr {t}, [sp, {i}]"    "10011 ttt iiiiiiii"    2;
    Adr(d: R, i: Imm<0, 1020, 4>)           "adr {d}, {i}"          "10100 ddd iiiiiiii"    1;
    AddStack(d: R, i: Imm<0, 1020, 4>)      "add {d}, sp, {i}"      "10101 ddd iiiiiiii"    1;
    RaiseSp(i: Imm<0, 508, 4>)              "add sp, {i}"           "10110000 0 iiiiiii"    1;
    LowerSp(i: Imm<0, 508, 4>)              "sub sp, {i}"           "10110000 1 iiiiiii"    1;
    Sxth(d: R, m: R)                        "sxth {d}, {m}"         "10110010 00 mmm ddd"   1;
    Sxtb(d: R, m: R)                        "sxtb {d}, {m}"         "10110010 01 mmm ddd"   1;
    Uxth(d: R, m: R)                        "uxth {d}, {m}"         "10110010 10 mmm ddd"   1;
    Uxtb(d: R, m: R)                        "uxtb {d}, {m}"         "10110010 11 mmm ddd"   1;
    Push(r: List<14>)                       "push {r}"              "1011010 rrrrrrrrr"     1 + r.0.len();
    Pop(r: List<15>)                        "pop {r}"               "1011110 rrrrrrrrr"     1 + r.0.len() + u32::from(r.0.contains(PC));
    Rev(d: R, m: R)                         "rev {d}, {m}"          "10111010 00 mmm ddd"   1;
    Bkpt(i: Imm<0, 255>)                    "bkpt {i}"              "10111110 iiiiiiii"     1;
    EnableInterrupts                        "cpsie i"               "10110110 0110 0010"    1;
    DisableInterrupts                       "cpsid i"               "10110110 0111 0010"    1;
    Wfi                                     "wfi"                   "10111111 0011 0000"    2;
    Stm(n: R, r: List)                      "stm {n}!, {r}"         "11000 nnn rrrrrrrr"    1 + r.0.len();
    Ldm(r: Loaded)                          "ldm {r}"               "11001 rrrrrrrrrrr"     1 + r.1.len();
    BranchIf(c: Flags, i: Imm<-256, 254, 2>)"b{c} {i}"              "1101 cccc iiiiiiii"    1;
    Udf(i: Imm<0, 255>)                     "udf {i}"               "11011110 iiiiiiii"     1;
    Branch(i: Imm<-2048, 2046, 2>)          "b {i}"                 "11100 iiiiiiiiiii"     2;
    Bl(i: Far)                              "bl {i}"                "11110 iiiiiiiiiii 11 i 1 iiiiiiiiiiii" 3;
    SetMsp(n: R)                            "msr msp, {n}"          "111100111000 nnnn 10001000 00001000" 3;
}

impl Thumb {
    /// The instruction that starts with these halfwords, if it is in the table.
    pub fn decode([first, second]: [u16; 2]) -> Option<Thumb> {
        let both = u32::from(first) << 16 | u32::from(second);
        Thumb::from_bits(|width| both >> (32 - width))
    }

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
