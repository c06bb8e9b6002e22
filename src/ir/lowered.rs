//! The operations that legalisation makes, and that only instruction selection sees.

use super::{Block, Slot};
use tamarack_runtime_abi::Reg;

/// An operation below the level of the runtime ABI. Programs cannot contain these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lowered {
    /// The address of part of the frame, as a `word`.
    FrameAddress(Area),
    /// The address of a handler's code, as a `word`.
    BlockAddress(Block),
    /// Reads a pinned register.
    Register(Reg),
    /// `x`: writes a pinned register.
    SetRegister(Reg),
    /// Makes room for some neighbouring allocations, and gives its lowest address as an `addr`.
    /// A safepoint.
    Reserve {
        /// The total size.
        bytes: u32,
        /// The index of the first block in the function's list of allocated blocks.
        first_block: u32,
        /// The number of blocks.
        blocks: u16,
    },
}

impl Lowered {
    /// The operation's name in dumps.
    pub const fn name(self) -> &'static str {
        match self {
            Lowered::FrameAddress(_) => "frame_address",
            Lowered::BlockAddress(_) => "block_address",
            Lowered::Register(_) => "register",
            Lowered::SetRegister(_) => "set_register",
            Lowered::Reserve { .. } => "reserve",
        }
    }
}

/// A part of a stack frame, whose offset is known only after register allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    /// The stack arguments of the next call.
    Outgoing,
    /// The record of the handler that has this many others open around it.
    Handler(u32),
    /// A stack slot.
    Slot(Slot),
    /// The saved general-purpose registers.
    SavedRegisters,
    /// The word that holds the return address.
    ReturnAddress,
    /// The stack arguments that the function received.
    Incoming,
    /// The stack arguments of a tail call that passes this many bytes.
    TailArguments(u32),
    /// Where the stack pointer is when the function has returned.
    CallerStack,
}
