//! Selected instructions. Flags never outlive one, and the upper half of a register that holds an
//! `i32` may be anything.

use super::opcodes::{Cc, Op, Size};
use tamarack::backend::RegRef;
use tamarack::ir::{Area, Block, SymbolId};

const LOAD_LATENCY: u8 = 4;

/// What an address starts from.
#[derive(Clone, Copy, Debug)]
pub enum Base {
    None,
    Reg(RegRef),
    Frame(Area),
    /// A symbol of this module. Such an address has no index.
    Symbol(SymbolId),
}

#[derive(Clone, Copy, Debug)]
pub struct Mem {
    pub base: Base,
    /// A register, and how far it is shifted left.
    pub index: Option<(RegRef, u8)>,
    pub displacement: i32,
}

/// A register, a value that the allocator may leave in its slot, or memory.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Value(RegRef),
    Mem(Mem),
}

/// The register or immediate that goes with a [`Place`].
#[derive(Clone, Copy, Debug)]
pub enum Other {
    None,
    Reg(RegRef),
    Imm(i32),
}

/// One instruction of the table, with its operands.
#[derive(Clone, Copy, Debug)]
pub struct Plain {
    pub op: Op,
    pub size: Size,
    pub place: Place,
    pub other: Other,
}

/// Sets the flags, and says which mean true.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    /// A copy to make first, for arithmetic that is done only for its flags.
    pub copy: Option<(RegRef, RegRef)>,
    pub flags: Plain,
    pub cc: Cc,
    /// For float equality, which takes two flags: what an unordered comparison gives.
    pub if_unordered: Option<bool>,
}

#[derive(Clone, Copy, Debug)]
pub enum Inst {
    Plain(Plain),
    /// A float instruction that writes only part of its result's register. Clearing that first
    /// keeps it from waiting for the old contents.
    Fresh(Plain),
    /// An `lea`, or whatever shorter instruction does the same with the registers it gets.
    Sum {
        size: Size,
        to: RegRef,
        terms: Mem,
    },
    MultiplyBy {
        size: Size,
        to: RegRef,
        from: Place,
        factor: i32,
    },
    Integer {
        size: Size,
        to: RegRef,
        value: i64,
    },
    Float {
        size: Size,
        to: RegRef,
        bits: i64,
    },
    /// The address of a symbol that another module may define.
    Import {
        to: RegRef,
        symbol: SymbolId,
        offset: i32,
    },
    HandlerAddress {
        to: RegRef,
        handler: Block,
    },
    /// Divides `rax`, leaving the quotient there or the remainder in `rdx`.
    Divide {
        size: Size,
        signed: bool,
        remainder: bool,
        divisor: RegRef,
    },
    /// Counts leading or trailing zeros by `bsr` or `bsf`, which fail on zero.
    CountZeros {
        size: Size,
        leading: bool,
        to: RegRef,
        from: RegRef,
        scratch: RegRef,
    },
    /// Converts a float of size `float` to an integer, saturating.
    Truncate {
        size: Size,
        float: Size,
        to: RegRef,
        from: RegRef,
    },
    /// Makes 0 or 1, in a register that no operand shares.
    Set {
        test: Test,
        to: RegRef,
    },
    /// Replaces `to` if the test holds.
    Select {
        test: Test,
        to: RegRef,
        from: RegRef,
    },
    Branch(Test),
    Check(Test),
    JumpTable {
        index: RegRef,
        table: RegRef,
        target: RegRef,
    },
    /// `result` gets the lowest address, unless its users take that from the pinned pointer.
    Reserve {
        bytes: u32,
        result: Option<RegRef>,
    },
    /// `scratch` is there if the allocation pointer is in memory.
    Poll {
        scratch: Option<RegRef>,
    },
}

impl Inst {
    pub fn latency(&self) -> u8 {
        let load = |place: &Place| if matches!(place, Place::Mem(_)) { LOAD_LATENCY } else { 0 };
        match self {
            Inst::Plain(plain) | Inst::Fresh(plain) => plain.op.latency + load(&plain.place),
            Inst::MultiplyBy { from, .. } => 3 + load(from),
            Inst::Float { .. } | Inst::Import { .. } => 1 + LOAD_LATENCY,
            Inst::CountZeros { .. } | Inst::Truncate { .. } => 6,
            Inst::Set { test, .. } | Inst::Select { test, .. } => 2 + load(&test.flags.place),
            _ => 1,
        }
    }
}
