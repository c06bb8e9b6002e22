//! The instruction table. One row gives an instruction's bytes, its text and its latency.

/// The size of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
}

impl Size {
    pub const fn of(bytes: u32) -> Size {
        match bytes {
            1 => Size::Byte,
            2 => Size::Word,
            4 => Size::Dword,
            _ => Size::Qword,
        }
    }

    pub const fn bits(self) -> u32 {
        8 << self as u32
    }
}

/// What a register or memory operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An integer of the instruction's size.
    Int,
    /// An integer of this size, whatever the instruction's.
    Fixed(Size),
    /// A float of this size, in an XMM register or in memory.
    Float(Size),
    /// An XMM register, never memory.
    Vector,
    /// An address that is not accessed.
    Address,
}

/// The operands of an instruction, in the order that they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// None.
    Bare,
    /// A register, then a register or memory.
    RegRm(Kind, Kind),
    /// A register or memory, then a register.
    RmReg(Kind, Kind),
    /// A register or memory, with this opcode extension in place of a register.
    Rm(u8, Kind),
    /// A register that is added to the opcode.
    Reg(Kind),
}

/// What follows the other operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    None,
    /// An immediate as large as the instruction's size, but at most four bytes. If there is a second
    /// opcode, it takes one sign-extended byte instead.
    Immediate(Option<u8>),
    /// An immediate of this size.
    Exactly(Size),
    /// The count in `cl`.
    Cl,
}

/// One row of the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Opcode {
    pub name: &'static str,
    /// The prefix that is part of the opcode, or 0.
    pub prefix: u8,
    /// The opcode; above 0xff it includes the escape byte.
    pub code: u16,
    /// Whether a condition is added to the opcode and to the name.
    pub conditional: bool,
    pub form: Form,
    pub tail: Tail,
    /// The sizes that it comes in. A byte-sized one has its opcode's lowest bit clear.
    pub sizes: &'static [Size],
    /// Cycles from register operands to the result, on recent cores.
    pub latency: u8,
}

impl std::fmt::Debug for Opcode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name)
    }
}

/// A row of the table.
pub type Op = &'static Opcode;

use Form::{Bare, Reg, RegRm, Rm, RmReg};
use Kind::{Address, Fixed, Float, Int, Vector};
use Size::{Byte, Dword, Qword, Word};

const ANY: &[Size] = &[Byte, Word, Dword, Qword];
const WIDE: &[Size] = &[Dword, Qword];
/// For instructions that take neither a size prefix nor REX.W, and for those that always take REX.W.
const PLAIN: &[Size] = &[Dword];
const REX_W: &[Size] = &[Qword];

const SINGLE: Kind = Float(Dword);
const DOUBLE: Kind = Float(Qword);
const NONE: Tail = Tail::None;
const IMM: Tail = Tail::Immediate(None);
const IMM8: Tail = Tail::Exactly(Byte);
const SHORT_IMM: Tail = Tail::Immediate(Some(0x83));

macro_rules! opcodes {
    ($($constant:ident $name:literal $prefix:literal $code:literal $form:expr, $tail:expr, $sizes:ident $latency:literal;)*) => {
        $(pub const $constant: Op = &Opcode {
            name: $name,
            prefix: $prefix,
            code: $code,
            conditional: matches!($code, 0x0f40 | 0x0f90),
            form: $form,
            tail: $tail,
            sizes: $sizes,
            latency: $latency,
        };)*

        #[cfg(test)]
        pub const ALL: &[Op] = &[$($constant),*];
    };
}

opcodes! {
    ADD        "add"       0    0x03   RegRm(Int, Int),             NONE,      ANY   1;
    ADD_TO     "add"       0    0x01   RmReg(Int, Int),             NONE,      ANY   1;
    ADD_IMM    "add"       0    0x81   Rm(0, Int),                  SHORT_IMM, ANY   1;
    OR         "or"        0    0x0b   RegRm(Int, Int),             NONE,      ANY   1;
    OR_TO      "or"        0    0x09   RmReg(Int, Int),             NONE,      ANY   1;
    OR_IMM     "or"        0    0x81   Rm(1, Int),                  SHORT_IMM, ANY   1;
    AND        "and"       0    0x23   RegRm(Int, Int),             NONE,      ANY   1;
    AND_TO     "and"       0    0x21   RmReg(Int, Int),             NONE,      ANY   1;
    AND_IMM    "and"       0    0x81   Rm(4, Int),                  SHORT_IMM, ANY   1;
    SUB        "sub"       0    0x2b   RegRm(Int, Int),             NONE,      ANY   1;
    SUB_TO     "sub"       0    0x29   RmReg(Int, Int),             NONE,      ANY   1;
    SUB_IMM    "sub"       0    0x81   Rm(5, Int),                  SHORT_IMM, ANY   1;
    XOR        "xor"       0    0x33   RegRm(Int, Int),             NONE,      ANY   1;
    XOR_TO     "xor"       0    0x31   RmReg(Int, Int),             NONE,      ANY   1;
    XOR_IMM    "xor"       0    0x81   Rm(6, Int),                  SHORT_IMM, ANY   1;
    CMP        "cmp"       0    0x3b   RegRm(Int, Int),             NONE,      ANY   1;
    CMP_TO     "cmp"       0    0x39   RmReg(Int, Int),             NONE,      ANY   1;
    CMP_IMM    "cmp"       0    0x81   Rm(7, Int),                  SHORT_IMM, ANY   1;
    TEST       "test"      0    0x85   RmReg(Int, Int),             NONE,      ANY   1;
    TEST_IMM   "test"      0    0xf7   Rm(0, Int),                  IMM,       ANY   1;
    NOT        "not"       0    0xf7   Rm(2, Int),                  NONE,      WIDE  1;
    NEG        "neg"       0    0xf7   Rm(3, Int),                  NONE,      WIDE  1;
    MUL_WIDE   "mul"       0    0xf7   Rm(4, Int),                  NONE,      WIDE  4;
    IMUL_WIDE  "imul"      0    0xf7   Rm(5, Int),                  NONE,      WIDE  4;
    DIV        "div"       0    0xf7   Rm(6, Int),                  NONE,      WIDE  14;
    IDIV       "idiv"      0    0xf7   Rm(7, Int),                  NONE,      WIDE  14;
    IMUL       "imul"      0    0x0faf RegRm(Int, Int),             NONE,      WIDE  3;
    IMUL_IMM   "imul"      0    0x69   RegRm(Int, Int),             Tail::Immediate(Some(0x6b)), WIDE 3;
    CDQ        "cdq"       0    0x99   Bare,                        NONE,      PLAIN 1;
    CQO        "cqo"       0    0x99   Bare,                        NONE,      REX_W 1;
    ROL        "rol"       0    0xc1   Rm(0, Int),                  IMM8,      WIDE  1;
    ROR        "ror"       0    0xc1   Rm(1, Int),                  IMM8,      WIDE  1;
    SHL        "shl"       0    0xc1   Rm(4, Int),                  IMM8,      WIDE  1;
    SHR        "shr"       0    0xc1   Rm(5, Int),                  IMM8,      WIDE  1;
    SAR        "sar"       0    0xc1   Rm(7, Int),                  IMM8,      WIDE  1;
    ROL_CL     "rol"       0    0xd3   Rm(0, Int),                  Tail::Cl,  WIDE  1;
    ROR_CL     "ror"       0    0xd3   Rm(1, Int),                  Tail::Cl,  WIDE  1;
    SHL_CL     "shl"       0    0xd3   Rm(4, Int),                  Tail::Cl,  WIDE  1;
    SHR_CL     "shr"       0    0xd3   Rm(5, Int),                  Tail::Cl,  WIDE  1;
    SAR_CL     "sar"       0    0xd3   Rm(7, Int),                  Tail::Cl,  WIDE  1;
    BTC        "btc"       0    0x0fba Rm(7, Int),                  IMM8,      WIDE  1;
    BSF        "bsf"       0    0x0fbc RegRm(Int, Int),             NONE,      WIDE  3;
    BSR        "bsr"       0    0x0fbd RegRm(Int, Int),             NONE,      WIDE  3;
    POPCNT     "popcnt"    0xf3 0x0fb8 RegRm(Int, Int),             NONE,      WIDE  3;
    TZCNT      "tzcnt"     0xf3 0x0fbc RegRm(Int, Int),             NONE,      WIDE  3;
    LZCNT      "lzcnt"     0xf3 0x0fbd RegRm(Int, Int),             NONE,      WIDE  3;
    BSWAP      "bswap"     0    0x0fc8 Reg(Int),                    NONE,      WIDE  1;
    CMOV       "cmov"      0    0x0f40 RegRm(Int, Int),             NONE,      WIDE  1;
    SET        "set"       0    0x0f90 Rm(0, Fixed(Byte)),          NONE,      PLAIN 1;
    LEA        "lea"       0    0x8d   RegRm(Int, Address),         NONE,      WIDE  1;
    MOV        "mov"       0    0x8b   RegRm(Int, Int),             NONE,      WIDE  1;
    MOV_TO     "mov"       0    0x89   RmReg(Int, Int),             NONE,      ANY   1;
    MOV_IMM    "mov"       0    0xc7   Rm(0, Int),                  IMM,       ANY   1;
    MOV_IMM32  "mov"       0    0xb8   Reg(Int),                    Tail::Exactly(Dword), PLAIN 1;
    MOV_IMM64  "mov"       0    0xb8   Reg(Int),                    Tail::Exactly(Qword), REX_W 1;
    MOVZX8     "movzx"     0    0x0fb6 RegRm(Int, Fixed(Byte)),     NONE,      PLAIN 1;
    MOVZX16    "movzx"     0    0x0fb7 RegRm(Int, Fixed(Word)),     NONE,      PLAIN 1;
    MOVSX8     "movsx"     0    0x0fbe RegRm(Int, Fixed(Byte)),     NONE,      WIDE  1;
    MOVSX16    "movsx"     0    0x0fbf RegRm(Int, Fixed(Word)),     NONE,      WIDE  1;
    MOVSX32    "movsxd"    0    0x63   RegRm(Int, Fixed(Dword)),    NONE,      REX_W 1;
    PUSH       "push"      0    0x50   Reg(Fixed(Qword)),           NONE,      PLAIN 1;
    POP        "pop"       0    0x58   Reg(Fixed(Qword)),           NONE,      PLAIN 1;
    PUSH_RM    "push"      0    0xff   Rm(6, Fixed(Qword)),         NONE,      PLAIN 1;
    POP_RM     "pop"       0    0x8f   Rm(0, Fixed(Qword)),         NONE,      PLAIN 1;
    CALL_RM    "call"      0    0xff   Rm(2, Fixed(Qword)),         NONE,      PLAIN 1;
    JMP_RM     "jmp"       0    0xff   Rm(4, Fixed(Qword)),         NONE,      PLAIN 1;
    RET        "ret"       0    0xc3   Bare,                        NONE,      PLAIN 1;
    RET_POP    "ret"       0    0xc2   Bare,                        Tail::Exactly(Word), PLAIN 1;
    UD2        "ud2"       0    0x0f0b Bare,                        NONE,      PLAIN 1;
    MOVAPS     "movaps"    0    0x0f28 RegRm(Vector, Vector),       NONE,      PLAIN 1;
    ANDPS      "andps"     0    0x0f54 RegRm(Vector, Vector),       NONE,      PLAIN 1;
    XORPS      "xorps"     0    0x0f57 RegRm(Vector, Vector),       NONE,      PLAIN 1;
    MOVD_IN    "movd"      0x66 0x0f6e RegRm(Vector, Int),          NONE,      PLAIN 3;
    MOVQ_IN    "movq"      0x66 0x0f6e RegRm(Vector, Int),          NONE,      REX_W 3;
    MOVD_OUT   "movd"      0x66 0x0f7e RmReg(Int, Vector),          NONE,      PLAIN 3;
    MOVQ_OUT   "movq"      0x66 0x0f7e RmReg(Int, Vector),          NONE,      REX_W 3;
    MOVMSKPS   "movmskps"  0    0x0f50 RegRm(Int, Vector),          NONE,      PLAIN 3;
    MOVMSKPD   "movmskpd"  0x66 0x0f50 RegRm(Int, Vector),          NONE,      PLAIN 3;
    MOVSS      "movss"     0xf3 0x0f10 RegRm(Vector, SINGLE),       NONE,      PLAIN 2;
    MOVSD      "movsd"     0xf2 0x0f10 RegRm(Vector, DOUBLE),       NONE,      PLAIN 2;
    MOVSS_TO   "movss"     0xf3 0x0f11 RmReg(SINGLE, Vector),       NONE,      PLAIN 1;
    MOVSD_TO   "movsd"     0xf2 0x0f11 RmReg(DOUBLE, Vector),       NONE,      PLAIN 1;
    SQRTSS     "sqrtss"    0xf3 0x0f51 RegRm(Vector, SINGLE),       NONE,      PLAIN 14;
    SQRTSD     "sqrtsd"    0xf2 0x0f51 RegRm(Vector, DOUBLE),       NONE,      PLAIN 20;
    ADDSS      "addss"     0xf3 0x0f58 RegRm(Vector, SINGLE),       NONE,      PLAIN 3;
    ADDSD      "addsd"     0xf2 0x0f58 RegRm(Vector, DOUBLE),       NONE,      PLAIN 3;
    MULSS      "mulss"     0xf3 0x0f59 RegRm(Vector, SINGLE),       NONE,      PLAIN 4;
    MULSD      "mulsd"     0xf2 0x0f59 RegRm(Vector, DOUBLE),       NONE,      PLAIN 4;
    SUBSS      "subss"     0xf3 0x0f5c RegRm(Vector, SINGLE),       NONE,      PLAIN 3;
    SUBSD      "subsd"     0xf2 0x0f5c RegRm(Vector, DOUBLE),       NONE,      PLAIN 3;
    DIVSS      "divss"     0xf3 0x0f5e RegRm(Vector, SINGLE),       NONE,      PLAIN 11;
    DIVSD      "divsd"     0xf2 0x0f5e RegRm(Vector, DOUBLE),       NONE,      PLAIN 14;
    UCOMISS    "ucomiss"   0    0x0f2e RegRm(Vector, SINGLE),       NONE,      PLAIN 3;
    UCOMISD    "ucomisd"   0x66 0x0f2e RegRm(Vector, DOUBLE),       NONE,      PLAIN 3;
    CVTSS2SD   "cvtss2sd"  0xf3 0x0f5a RegRm(Vector, SINGLE),       NONE,      PLAIN 4;
    CVTSD2SS   "cvtsd2ss"  0xf2 0x0f5a RegRm(Vector, DOUBLE),       NONE,      PLAIN 4;
    CVTSI2SS   "cvtsi2ss"  0xf3 0x0f2a RegRm(Vector, Int),          NONE,      WIDE  5;
    CVTSI2SD   "cvtsi2sd"  0xf2 0x0f2a RegRm(Vector, Int),          NONE,      WIDE  5;
    CVTTSS2SI  "cvttss2si" 0xf3 0x0f2c RegRm(Int, SINGLE),          NONE,      WIDE  6;
    CVTTSD2SI  "cvttsd2si" 0xf2 0x0f2c RegRm(Int, DOUBLE),          NONE,      WIDE  6;
}

/// A condition on the flags, by its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cc(pub u8);

impl Cc {
    pub const O: Cc = Cc(0);
    pub const B: Cc = Cc(2);
    pub const AE: Cc = Cc(3);
    pub const E: Cc = Cc(4);
    pub const NE: Cc = Cc(5);
    pub const BE: Cc = Cc(6);
    pub const A: Cc = Cc(7);
    pub const P: Cc = Cc(10);
    pub const L: Cc = Cc(12);
    pub const GE: Cc = Cc(13);
    pub const LE: Cc = Cc(14);
    pub const G: Cc = Cc(15);

    /// This condition if `truth`, else its opposite.
    pub const fn is(self, truth: bool) -> Cc {
        Cc(self.0 ^ !truth as u8)
    }

    pub const fn name(self) -> &'static str {
        ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"]
            [self.0 as usize]
    }
}
