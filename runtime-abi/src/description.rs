//! A runtime, as data.

use crate::{Reg, RegSet};
use alloc::{string::String, vec::Vec};

/// Everything that generated code needs to know about a runtime on one target.
///
/// Each service is optional. A program that uses one that the description lacks is refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuntimeAbi {
    /// The convention of the language's own functions.
    pub managed: Convention,
    /// The convention of rarely called helpers, which should cost their callers no registers.
    pub preserving: Convention,
    /// Further conventions, which signatures name by index.
    pub custom: Vec<Convention>,
    /// Where each runtime variable lives. A register named here is never allocated.
    pub state: Vec<(State, Place)>,
    /// Inline allocation. It needs [`State::AllocPointer`] and [`State::AllocLimit`].
    pub allocation: Option<Allocation>,
    /// Polls. They need the same variables, and go through the allocation's slow path.
    pub polls: Polls,
    /// What a barriered store does. Without a barrier it is a plain store.
    pub write_barrier: Option<WriteBarrier>,
    /// Exceptions. They need [`State::Handler`].
    pub raises: Option<Raises>,
    /// A function that managed code calls, with no arguments, when its frame would reach below
    /// [`State::StackLimit`]. It must not return or collect. Functions that are `nogc`, and small
    /// ones that call nothing, make no check: the runtime leaves room for them under the limit.
    pub stack_overflow: Option<String>,
    /// How managed code calls a C function that may collect or raise.
    pub foreign_calls: ForeignCalls,
    /// Who turns safepoints into tables.
    pub tables: Tables,
}

impl RuntimeAbi {
    /// A description with conventions and nothing else, for languages without a collector.
    pub fn bare(managed: Convention, preserving: Convention) -> RuntimeAbi {
        RuntimeAbi {
            managed,
            preserving,
            custom: Vec::new(),
            state: Vec::new(),
            allocation: None,
            polls: Polls::Explicit,
            write_barrier: None,
            raises: None,
            stack_overflow: None,
            foreign_calls: ForeignCalls::Direct,
            tables: Tables::Custom,
        }
    }

    /// Where `variable` lives, if the runtime has it.
    pub fn place(&self, variable: State) -> Option<&Place> {
        self.state.iter().find(|(name, _)| *name == variable).map(|(_, place)| place)
    }

    /// The registers that hold runtime variables or their base address.
    pub fn pinned(&self) -> RegSet {
        let register = |(_, place): &(State, Place)| match *place {
            Place::Register(reg) | Place::Memory { base: reg, .. } => Some(reg),
            Place::Symbol { .. } => None,
        };
        self.state.iter().filter_map(register).collect()
    }
}

/// A calling convention. Arguments that find no register go on the stack, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Convention {
    /// The registers for integer and reference arguments, in order.
    pub int_args: Vec<Reg>,
    /// The registers for float arguments. If there are none, floats travel as integers.
    pub float_args: Vec<Reg>,
    /// The registers for integer and reference results, in order.
    pub int_results: Vec<Reg>,
    /// The registers for float results. If there are none, floats travel as integers.
    pub float_results: Vec<Reg>,
    /// The registers that a callee keeps, less those that carry its results.
    ///
    /// A stack walker never has to look for roots in them: a function that holds references
    /// keeps nothing in a register across a call that may collect.
    pub preserved: RegSet,
    /// Whether the callee removes its stack arguments. If not, a tail call may pass only as many
    /// bytes on the stack as its function received.
    pub callee_pops: bool,
}

/// A word-sized variable of the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// The address that [`Place::Memory`] variables are relative to.
    Base,
    /// The boundary between free and allocated memory.
    AllocPointer,
    /// How far the allocation pointer may move. A signal handler may change it to stop the
    /// program at its next allocation or poll.
    AllocLimit,
    /// The address of the innermost handler record: the previous value of this variable, then the
    /// address of the handler's code.
    Handler,
    /// The lowest address that a checked frame may reach.
    StackLimit,
    /// A variable of the front end's own.
    User(u8),
}

/// Where a runtime variable lives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// In a pinned register.
    Register(Reg),
    /// In memory, relative to a pinned register.
    Memory {
        /// The pinned register.
        base: Reg,
        /// The distance in bytes.
        offset: i32,
    },
    /// In memory, relative to a symbol that the same executable or library defines.
    Symbol {
        /// The symbol.
        name: String,
        /// The distance in bytes.
        offset: i32,
    },
}

/// Bump allocation: move the pointer, and call the slow path if it has passed the limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// The way the pointer moves. The first of several combined blocks lies nearest its old value.
    pub direction: Direction,
    /// How far into its block a reference points, in bytes: past the header, usually.
    pub value_offset: i32,
    /// The most bytes that one limit check may ask for, for one block or several.
    pub max_bytes: u32,
    /// The routine that makes room. It is called with the pointer already moved.
    pub slow_path: Stub,
    /// What the code does when the slow path returns.
    pub resume: Resume,
}

/// The way an allocation pointer moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Allocation fails when the pointer is below the limit.
    Down,
    /// Allocation fails when the pointer is above the limit.
    Up,
}

/// What follows the slow path of an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// The code moves the pointer and checks the limit again.
    Retry,
    /// The runtime has moved the pointer past the blocks, whose sizes are in the safepoint.
    Completed,
}

/// A routine with no arguments that keeps nearly all registers, and updates the roots among them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stub {
    /// The routine's symbol.
    pub symbol: String,
    /// The registers that it may destroy.
    pub clobbers: RegSet,
}

/// Where code polls: it takes the slow path if the allocation pointer has reached the limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polls {
    /// Only where the program says so.
    Explicit,
    /// Also wherever a managed function could otherwise loop without allocating.
    InLoops,
}

/// A function that performs barriered stores. It takes the field's address and the new value, and
/// neither collects nor raises.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WriteBarrier {
    /// The function's symbol. It follows the `preserving` convention.
    pub symbol: String,
    /// Whether it must also see stores of known immediates, as a deletion barrier must.
    pub sees_immediates: bool,
}

/// Exceptions by handler chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Raises {
    /// The register that carries the exception to a stub or handler.
    pub register: Reg,
    /// How to raise a new exception.
    pub raise: Raise,
    /// How to pass on an exception that was caught.
    pub reraise: Raise,
    /// How to raise an exception whose backtrace nobody wants.
    pub untraced: Raise,
}

/// One way to raise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Raise {
    /// Cut the stack back to the innermost handler record, pop both its words, and jump.
    Inline,
    /// Call a routine that ends by doing the same. The call has a safepoint, for backtraces.
    Stub {
        /// The routine's symbol.
        symbol: String,
        /// A variable to set to zero first.
        clear: Option<State>,
    },
}

/// How managed code calls a C function that is not marked `nogc`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ForeignCalls {
    /// Like any other C function.
    Direct,
    /// Through a routine that takes the C arguments as they are, and the callee in a register.
    Trampoline {
        /// The routine's symbol.
        symbol: String,
        /// The register that carries the callee's address.
        callee: Reg,
        /// Variables to reload afterwards, each from the second of its pair.
        reload: Vec<(State, State)>,
    },
    /// Between calls to two managed `nogc` functions.
    Hooks {
        /// Takes the return address and stack pointer at which a stack walk starts.
        leave: String,
        /// Takes nothing, and runs when the C function has returned.
        resume: String,
    },
}

/// Who turns safepoints and static roots into tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tables {
    /// The back end, in the format that the reference runtime reads.
    Compact,
    /// The front end, from the records that come with the code.
    Custom,
}
