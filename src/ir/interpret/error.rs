//! Why the interpreter stops a program.

use crate::ir::{Position, Symbol, Type, Value};
use std::fmt;

/// A program did something that the IR does not define, trapped, or ran into a limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct RunError {
    /// The function that was running.
    pub function: Symbol,
    /// The instruction and the name of its operation, unless the function could not start.
    pub instruction: Option<(Value, &'static str)>,
    /// The source position, if the front end gave one.
    pub position: Option<Box<Position>>,
    /// What went wrong.
    pub fault: Fault,
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::ir::verify::write_site(f, &self.function, self.instruction, &self.position)?;
        write!(f, ": {}", self.fault)
    }
}

/// What stopped a program. Each variant's message says what it means.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Fault {
    #[error("the program trapped")]
    Trap,
    #[error("it uses poison, which `to_int` or `immediate` made of a heap reference")]
    Poison,
    #[error("it depends on a slot or variable that was never written, or on a frame query")]
    Undefined,
    #[error("it uses the address of a heap block from before a safepoint")]
    Stale,
    #[error("it stores a heap reference without a barrier, and not into a block just allocated")]
    MissingBarrier,
    #[error("a heap reference is kept in memory that the collector does not scan")]
    Unscanned,
    #[error("it changes memory that an immutable load has read")]
    ChangesImmutable,
    #[error("it writes to read-only data at {0:#x}")]
    ReadOnly(u64),
    #[error("the address {address:#x} is not a multiple of {align}")]
    Misaligned { address: u64, align: u32 },
    #[error("the {bytes} bytes at {address:#x} are not inside one data item, slot or heap block")]
    OutOfBounds { address: u64, bytes: u64 },
    #[error("`{0}` is not defined")]
    UndefinedSymbol(Symbol),
    #[error("`{0}` is a function or is not defined, so it cannot be read or written")]
    NotData(Symbol),
    #[error("there is no function at {0:#x}")]
    NotCode(u64),
    #[error("the call's signature differs from the definition of `{0}`")]
    Signature(Symbol),
    #[error("{found} values are given where the signature has {expected}")]
    Arity { expected: usize, found: usize },
    #[error("a heap reference is given where the signature has {0}")]
    ReferenceAs(Type),
    #[error("`{0}` returned, but must raise or exit")]
    FailureReturned(Symbol),
    #[error("an exception leaves `{0}`, a C function that is nogc")]
    RaisesThroughC(Symbol),
    #[error("calls are nested too deeply")]
    StackOverflow,
    #[error("the interpreter's memory is full")]
    OutOfMemory,
    #[error("the program ran out of fuel")]
    OutOfFuel,
    #[error("{0}")]
    Host(String),
}
