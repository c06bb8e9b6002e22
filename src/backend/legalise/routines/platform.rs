//! Operations that a target may lack, and the routines that its C toolchain has for them.

use crate::ir::{BinaryOp, Cond, Conversion, FloatCond, Op, Type, WordSize};

/// An operation with its types, in which `word` appears as the `i32` or `i64` of its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    /// Arithmetic, a float comparison, a conversion, or an unaligned load or store.
    pub op: Op,
    /// The type of the operands, or of the value that is loaded or stored.
    pub from: Type,
    /// The type of the result.
    pub to: Type,
}

impl Operation {
    pub(crate) fn new(word: WordSize, op: Op, from: Type, to: Type) -> Operation {
        let sized = |ty| match (ty, word) {
            (Type::Word, WordSize::Bits32) => Type::I32,
            (Type::Word, WordSize::Bits64) => Type::I64,
            _ => ty,
        };
        Operation { op, from: sized(from), to: sized(to) }
    }
}

/// A C function of the platform's that computes an [`Operation`].
///
/// A division is never given the divisor 0 or -1. Any other routine must have the IR's result for
/// every operand, which rules out C's shifts, bit counts and conversions from float to integer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlatformRoutine {
    /// Its name.
    pub symbol: String,
    /// For a comparison: how its result compares with zero if the comparison holds.
    pub holds: Cond,
}

impl PlatformRoutine {
    /// A routine whose result is the operation's, or for a comparison is not zero if that holds.
    pub fn new(symbol: String) -> PlatformRoutine {
        PlatformRoutine { symbol, holds: Cond::Ne }
    }

    /// The routine under the name that libgcc and compiler-rt give it.
    pub fn libgcc(operation: Operation) -> Option<PlatformRoutine> {
        let mode = |ty| match ty {
            Type::I32 => "si",
            Type::I64 => "di",
            Type::F32 => "sf",
            _ => "df",
        };
        let (from, to) = (mode(operation.from), mode(operation.to));
        let test = |name, holds| PlatformRoutine { symbol: format!("__{name}{from}2"), holds };
        let symbol = match operation.op {
            Op::Binary(BinaryOp::FAdd) => format!("__add{from}3"),
            Op::Binary(BinaryOp::FSub) => format!("__sub{from}3"),
            Op::Binary(BinaryOp::FMul) => format!("__mul{from}3"),
            Op::Binary(BinaryOp::FDiv | BinaryOp::SDiv) => format!("__div{from}3"),
            Op::Binary(BinaryOp::UDiv) => format!("__udiv{from}3"),
            Op::Convert(Conversion::SignedToFloat) => format!("__float{from}{to}"),
            Op::Convert(Conversion::UnsignedToFloat) => format!("__floatun{from}{to}"),
            Op::Convert(Conversion::FloatResize) if to == "df" => "__extendsfdf2".into(),
            Op::Convert(Conversion::FloatResize) => "__truncdfsf2".into(),
            Op::FloatCompare(FloatCond::Eq) => return Some(test("eq", Cond::Eq)),
            Op::FloatCompare(FloatCond::Lt) => return Some(test("lt", Cond::Lt)),
            Op::FloatCompare(FloatCond::Le) => return Some(test("le", Cond::Le)),
            _ => return None,
        };
        Some(PlatformRoutine::new(symbol))
    }
}
