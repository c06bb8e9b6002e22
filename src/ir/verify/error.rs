//! What the builder and the verifier report.

use crate::ir::{Block, Function, Pos, Position, State, Symbol, Type, Value, Var, limits};
use std::fmt;

/// A function breaks a rule of the IR.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct VerifyError {
    /// The function.
    pub function: Symbol,
    /// The instruction and the name of its operation, unless the fault is the whole function's.
    pub instruction: Option<(Value, &'static str)>,
    /// The source position, if the front end gave one.
    pub position: Option<Box<Position>>,
    /// The rule.
    pub rule: Rule,
}

impl VerifyError {
    pub(crate) fn in_function(func: &Function, position: Option<Pos>, rule: Rule) -> VerifyError {
        let position = position.or(func.definition_position());
        VerifyError {
            function: func.name.clone(),
            instruction: None,
            position: position.map(|position| Box::new(func.positions()[position].clone())),
            rule,
        }
    }

    pub(crate) fn at(func: &Function, inst: Value, rule: Rule) -> VerifyError {
        let instruction = Some((inst, func.op(inst).name()));
        VerifyError { instruction, ..VerifyError::in_function(func, func.position(inst), rule) }
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_site(f, &self.function, self.instruction, &self.position)?;
        write!(f, ": {}", self.rule)
    }
}

/// Says where an error is.
pub(crate) fn write_site(
    f: &mut fmt::Formatter<'_>,
    function: &Symbol,
    instruction: Option<(Value, &str)>,
    position: &Option<Box<Position>>,
) -> fmt::Result {
    if let Some(position) = position {
        write!(f, "{}:{}:{}: ", position.file, position.line, position.column)?;
    }
    write!(f, "in function `{function}`")?;
    instruction.map_or(Ok(()), |(value, operation)| write!(f, ", at {value} (`{operation}`)"))
}

/// A rule of the IR. Each variant's message says what broke it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Rule {
    #[error("a value, block, variable or other handle does not belong to this function")]
    ForeignHandle,
    #[error("a variable of type {expected} is assigned a value of type {found}")]
    Assignment { expected: Type, found: Type },
    #[error("{0} is read on a path that never assigns it")]
    Unassigned(Var),
    #[error("{0} has already ended, and takes no more instructions")]
    BlockReopened(Block),
    #[error("the switch has two cases for {0}")]
    DuplicateCase(i64),
    #[error("control reaches the end of {0}, which does not jump, return or raise")]
    Unterminated(Block),
    #[error("a terminator stands in the middle of a block")]
    EarlyTerminator,
    #[error(
        "{0} is the entry or a handler, or has another predecessor, so this edge cannot go there"
    )]
    BadEdge(Block),
    #[error("{0} is under a handler that is not open here; only `try` opens one")]
    EntersHandler(Block),
    #[error("the first parameter of a handler is the exception, a val")]
    HandlerParam,
    #[error("{0} is not a parameter of an open handler, after the exception")]
    NotHandlerParam(Value),
    #[error("it takes {expected} operands, but has {found}")]
    OperandCount { expected: usize, found: usize },
    #[error("operand {} must be {expected}, but has type {found}", .index + 1)]
    OperandType { index: u32, expected: &'static str, found: Type },
    #[error("its result must be {expected}, but has type {found}")]
    ResultType { expected: &'static str, found: Type },
    #[error("it does not convert {from} to {to}")]
    Conversion { from: Type, to: Type },
    #[error("{0}")]
    Malformed(&'static str),
    #[error("it uses {0}, which is not defined on every path to here")]
    NotDominated(Value),
    #[error("the addr {0} is live across a safepoint, into a handler or around a loop")]
    AddrAcrossSafepoint(Value),
    #[error("it may collect, but the function is nogc")]
    CollectsInNogc,
    #[error("a tail call cannot be made while a handler of this function is open")]
    TailCallInTry,
    #[error("a tail call must have the convention and results of its function")]
    TailCallSignature,
    #[error("the call's signature differs from the definition of `{0}`")]
    CalleeSignature(Symbol),
    #[error("`{0}` is data, and cannot be called")]
    CallsData(Symbol),
    #[error("bad signature: {0}")]
    Signature(&'static str),
    #[error("it has more than {} instructions", limits::INSTRUCTIONS)]
    TooLarge,
    #[error("a signature has more than {} parameters", limits::PARAMS)]
    TooManyParams,
    #[error("a signature has more than {} results", limits::RESULTS)]
    TooManyResults,
    #[error("its stack slots take more than {} bytes", limits::SLOT_BYTES)]
    SlotsTooLarge,
    #[error("a slot's alignment is not a power of two up to {}", limits::ALIGNMENT)]
    SlotAlignment,
    #[error("more than {} handlers are open at once", limits::TRY_DEPTH)]
    TryTooDeep,
    #[error("the runtime ABI has no {0}")]
    NoService(&'static str),
    #[error("the runtime ABI has no place for {0:?}")]
    NoState(State),
    #[error("it allocates {bytes} bytes, but the runtime ABI allows {limit} at once")]
    AllocationTooLarge { bytes: u32, limit: u32 },
    #[error("this tail call cannot be made: {0}")]
    ImpossibleTailCall(&'static str),
    #[error("{0}")]
    Unsupported(&'static str),
}
