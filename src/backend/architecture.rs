//! The facts that a target states about itself.

use super::{Operation, PlatformRoutine, Traits, Windows};
use crate::abi::{Convention, Reg, RegClass, RegSet, RuntimeAbi};
use crate::ir::{Conv, Op, Struct};
use crate::output::Machine;
use crate::{Opt, Target};
use std::sync::Arc;

/// What the shared passes ask of a target, short of its instructions.
pub trait Architecture: Send + Sync + 'static {
    /// What the object writer and the linker need.
    fn machine(&self) -> Arc<dyn Machine>;

    /// The target to compile for on one of its [boards](Machine::boards), if that lacks something.
    fn on_board(&self, _board: &str) -> Option<Target> {
        None
    }

    /// Its registers, stack and C convention.
    fn facts(&self) -> Facts;

    /// The description of the reference runtime on this target.
    fn reference_abi(&self) -> RuntimeAbi;

    /// A description with conventions and nothing else.
    fn bare_abi(&self) -> RuntimeAbi {
        let RuntimeAbi { managed, preserving, .. } = self.reference_abi();
        RuntimeAbi::bare(managed, preserving)
    }

    /// Whether selection handles an operation. Legalisation replaces any that it does not.
    fn supports(&self, operation: Operation) -> bool;

    /// The platform's routine for an operation that the target lacks, if it has a suitable one.
    /// It is used only [on request](crate::Options::platform_routines).
    fn platform_routine(&self, operation: Operation) -> Option<PlatformRoutine> {
        PlatformRoutine::libgcc(operation)
    }

    /// Whether an operation spends a load, or several instructions, on this constant operand.
    /// A loop then keeps it in a register, if one is free.
    fn is_costly_operand(&self, _user: Op, _constant: Op) -> bool {
        false
    }

    /// The class of register that C wants for each word of a struct, or `None` for memory.
    fn classify_struct(&self, layout: &Struct, is_result: bool) -> Option<Vec<RegClass>>;

    /// The bytes that a frame needs between its saved registers and its stack arguments. If the
    /// function `calls`, the topmost word of them holds its return address.
    fn linkage_bytes(&self, conv: Conv, calls: bool) -> u32;

    /// A register's name in listings.
    fn register_name(&self, reg: Reg) -> &'static str;
}

/// A target's registers, stack and C convention.
#[derive(Clone, Debug)]
pub struct Facts {
    /// The setting that suits most of its users.
    pub default_opt: Opt,
    /// What the optimiser may assume is cheap.
    pub traits: Traits,
    /// The registers that the allocator may use, unless a runtime pins them.
    pub allocatable: RegSet,
    /// The registers that a runtime may pin.
    pub pinnable: RegSet,
    /// The allocatable registers to try first, as for their shorter encodings.
    pub preferred: RegSet,
    /// Whether the ISA keeps a register of its own in which a tail call can carry its callee
    /// through the epilogue. If not, the convention must leave one free.
    pub has_scratch_register: bool,
    /// The size of a float register, or 0 if floats live in general-purpose registers.
    pub float_bytes: u32,
    /// The alignment of the stack pointer at a call.
    pub stack_align: u32,
    /// Whether a function that makes no call must keep to that too.
    pub leaves_align_stack: bool,
    /// Where a call leaves the return address.
    pub return_address: ReturnAddress,
    /// Whether the prologue keeps every allocatable register, so that it can wait for the first
    /// block that needs a frame.
    pub shrink_wraps: bool,
    /// The alignment that code needs.
    pub code_align: u32,
    /// The alignment at which functions and loops run fastest.
    pub hot_code_align: u32,
    /// Where literals lie.
    pub literal_pools: LiteralPools,
    /// The C convention.
    pub c: CAbi,
}

/// Where a call leaves the return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReturnAddress {
    /// On the stack. A slow path can then make a call from a function that has no frame.
    Stack,
    /// In a register.
    Register,
}

/// Where literals lie, relative to the instructions that load them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LiteralPools {
    /// At the end of the function, however far that is.
    Anywhere,
    /// At most this many bytes after.
    After(u32),
    /// At most this many bytes before.
    Before(u32),
}

/// A platform's C convention. On 32-bit targets, values with 8-byte alignment start at an even
/// argument register or an 8-aligned offset.
#[derive(Clone, Debug)]
pub struct CAbi {
    /// Its registers.
    pub convention: Convention,
    /// What becomes of the remaining registers when an argument does not fit in them.
    pub leftovers: Leftovers,
    /// The register in which a variadic call says how many float registers it uses.
    pub float_count: Option<Reg>,
    /// Whether a function that returns a struct through memory also returns the address.
    pub returns_buffer: bool,
    /// Its register windows, if it has such.
    pub windows: Option<Windows>,
}

/// What becomes of the remaining argument registers when an argument does not fit in them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leftovers {
    /// Later arguments may have them.
    Reused,
    /// They stay empty.
    Wasted,
    /// A struct takes them for its first words; otherwise they stay empty.
    Split,
}
