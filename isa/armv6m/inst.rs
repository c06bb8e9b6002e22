//! Selected instructions. The flags never outlive one, so the allocator's moves cannot harm them.

use super::field::Flags;
use super::thumb::Thumb;
use tamarack::backend::RegRef;
use tamarack::ir::{Area, Block, SymbolId};

/// A selected instruction.
#[derive(Clone, Copy, Debug)]
pub enum Inst {
    /// One machine instruction.
    Plain(Thumb<RegRef>),
    /// A load or store that must not be merged with its neighbours.
    Volatile(Thumb<RegRef>),
    /// Puts a constant in a register.
    Constant(RegRef, Constant),
    /// Loads a word from this far into a part of the frame.
    LoadFrame(RegRef, Area, u32),
    /// Stores a word this far into a part of the frame.
    StoreFrame(RegRef, Area, u32),
    /// Sets the carry by the first instruction, and adds or subtracts it by the second.
    Carry(Thumb<RegRef>, Thumb<RegRef>),
    /// Sets a register, which the test does not use, to 1 if that holds and else to 0.
    Set(RegRef, Test),
    /// Does the move unless the test holds.
    Unless(Test, Thumb<RegRef>),
    /// Goes to the first successor if the test holds.
    Branch(Test),
    /// Fails unless the test holds.
    Check(Test),
    /// Jumps through a table. It takes the index and a scratch register.
    Switch(RegRef, RegRef),
    /// Reserves this many bytes of heap, and puts their address in the register. It has a scratch
    /// register, unless the heap grows down and its variables are pinned.
    Reserve(RegRef, u32, Option<RegRef>),
    /// Calls the collector if it has asked for that. It has a register for the allocation pointer
    /// and one for the limit.
    Poll(RegRef, RegRef),
}

/// A value that needs no operand.
#[derive(Clone, Copy, Debug)]
pub enum Constant {
    /// A number.
    Bits(i32),
    /// The address of a symbol, plus an offset.
    Symbol(SymbolId, i32),
    /// The address of part of the frame, plus an offset.
    Frame(Area, u32),
    /// The address of a handler's code.
    Handler(Block),
}

/// A condition: how to set the flags, and what they then show if it holds.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub(super) operands: Tested,
    pub(super) holds: Flags,
}

/// What sets the flags for a [`Test`].
#[derive(Clone, Copy, Debug)]
pub enum Tested {
    /// One instruction.
    By(Thumb<RegRef>),
    /// Anything that shows the sign of a register, and whether it is zero.
    Sign(RegRef),
    /// The subtraction of two pairs, low halves first, by way of a scratch register.
    Pairs([RegRef; 2], [RegRef; 2], RegRef),
}
