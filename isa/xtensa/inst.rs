//! Selected instructions. The shift amount register, `b0` and the scratch register never outlive one.

use super::registers::A0;
use super::table::{B4Const, B4ConstU, LOAD, Lx};
use tamarack::backend::RegRef;
use tamarack::ir::{Area, Cond, FloatCond, Op, Width};

/// A selected instruction.
#[derive(Clone, Copy, Debug)]
pub enum Inst {
    /// One machine instruction.
    Plain(Lx<RegRef>),
    /// Sets the shift amount by the first instruction, for the second.
    Shift(Lx<RegRef>, Lx<RegRef>),
    /// Reverses the bytes of the second register into the first.
    ByteSwap(RegRef, RegRef),
    /// Puts a number, or the address of a symbol or handler, in a register.
    Constant(RegRef, Op),
    /// Puts a sum in a register.
    Sum(RegRef, Address),
    /// Reads memory. A byte is never sign-extended.
    Load(RegRef, Memory),
    /// Writes memory.
    Store(RegRef, Memory),
    /// Sets a register, which the test does not use, to 1 if that holds and else to 0.
    Set(RegRef, Test<RegRef>),
    /// Does the instruction if the test holds.
    When(Test<RegRef>, Lx<RegRef>),
    /// Goes to the first successor if the test holds.
    Branch(Test<RegRef>),
    /// Fails unless the test holds.
    Check(Test<RegRef>),
    /// Jumps through a table.
    Switch(RegRef),
    /// Reserves this many bytes of heap. The register, if any, gets their address.
    Reserve(u32, Option<RegRef>),
    /// Calls the collector if it has asked for that. There is a register if the allocation pointer
    /// has none.
    Poll(Option<RegRef>),
}

/// A base and an offset of any size.
#[derive(Clone, Copy, Debug)]
pub enum Address {
    /// From a register.
    Register(RegRef, i32),
    /// From a part of the frame.
    Frame(Area, i32),
}

/// What a load or store accesses.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub(super) address: Address,
    pub(super) width: Width,
    pub(super) is_volatile: bool,
}

/// A condition that one branch can test. `R` is a value, then an operand, and at last a register.
#[derive(Clone, Copy, Debug)]
pub enum Test<R> {
    /// `eq`, `ne`, `lt` or `ge` with zero.
    Zero(Cond, R),
    /// `eq`, `ne`, `lt` or `ge` with a constant.
    Signed(Cond, R, B4Const),
    /// `ult` or `uge` with a constant.
    Unsigned(Cond, R, B4ConstU),
    /// Any comparison.
    Registers(Cond, R, R),
    /// Whether this bit is set, or whether it is clear.
    Bit(bool, R, u32),
    /// Whether two registers have a bit in common, or whether they have none.
    Overlap(bool, R, R),
    /// Whether a comparison holds, or whether it does not. It is made before the branch.
    Float(bool, FloatCond, R, R),
}

impl<R: Copy> Test<R> {
    pub(super) fn map<T>(self, mut f: impl FnMut(R) -> T) -> Test<T> {
        match self {
            Test::Zero(cond, x) => Test::Zero(cond, f(x)),
            Test::Signed(cond, x, k) => Test::Signed(cond, f(x), k),
            Test::Unsigned(cond, x, k) => Test::Unsigned(cond, f(x), k),
            Test::Registers(cond, x, y) => Test::Registers(cond, f(x), f(y)),
            Test::Bit(truth, x, bit) => Test::Bit(truth, f(x), bit),
            Test::Overlap(truth, x, y) => Test::Overlap(truth, f(x), f(y)),
            Test::Float(truth, cond, x, y) => Test::Float(truth, cond, f(x), f(y)),
        }
    }

    /// The test that this one has the given truth.
    pub(super) fn is(mut self, wanted: bool) -> Test<R> {
        match &mut self {
            _ if wanted => {}
            Test::Zero(cond, _)
            | Test::Signed(cond, ..)
            | Test::Unsigned(cond, ..)
            | Test::Registers(cond, ..) => *cond = cond.negated(),
            Test::Bit(truth, ..) | Test::Overlap(truth, ..) | Test::Float(truth, ..) => {
                *truth = !*truth;
            }
        }
        self
    }
}

impl Inst {
    pub(super) fn cycles(&self) -> u32 {
        match *self {
            Inst::Plain(last) | Inst::Shift(_, last) | Inst::When(_, last) => {
                last.allocated(|_| A0).cycles()
            }
            Inst::Constant(_, Op::Const(-2048..2048)) => 1,
            Inst::Load(..) | Inst::Constant(..) => LOAD,
            _ => 1,
        }
    }
}
