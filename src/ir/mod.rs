//! The intermediate representation: Cmm's ideas on an SSA graph held in flat arrays.
//!
//! A [`Module`] holds [`Function`]s and [`Data`], which name each other by [`Symbol`]. A function
//! comes from a [`Builder`] and is checked by [`verify`].

mod builder;
mod cfg;
mod data;
mod effects;
pub mod eval;
mod function;
pub mod interpret;
pub mod limits;
pub(crate) mod loops;
mod lowered;
mod module;
mod op;
pub(crate) mod params;
mod reduce;
mod signature;
mod symbol;
pub mod text;
mod types;
pub(crate) mod variables;
mod verify;

pub use crate::entity::{Entity, Table};
pub use builder::{Builder, Operand, Values};
pub use cfg::Cfg;
pub use data::{Data, DataKind, Label, Pointer};
pub use effects::Effects;
pub use function::{
    Block, Cases, CasesId, Function, Inline, Pos, Position, SigId, Slot, SlotSize, SymbolId, Value,
};
pub use lowered::{Area, Lowered};
pub use module::{Definition, Module, ModuleError};
pub use op::{
    Access, BinaryOp, Cond, Conversion, FloatCond, FrameQuery, Mutability, Op, Overflow, RaiseKind,
    UnaryOp, Width,
};
pub use reduce::reduce;
pub use signature::{Callee, Conv, Narrow, Param, Scalar, Signature, Struct};
pub use symbol::{Linkage, Symbol};
pub use tamarack_runtime_abi::State;
pub use types::{Type, WordSize};
pub use variables::Var;
pub use verify::{Rule, VerifyError, verify};
pub(crate) use verify::{Stage, Verifier};
