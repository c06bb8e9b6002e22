//! The contract between code that tamarack generates and a language runtime.
//!
//! A front end describes its runtime as a [`RuntimeAbi`], and the back end obeys it. In return
//! the back end reports every place where the runtime may look at the stack as a [`Safepoint`].
#![no_std]

extern crate alloc;

pub mod boards;
mod description;
pub mod layout;
pub mod reference;
mod register;
pub mod routines;
mod safepoint;
pub mod tables;

pub use description::{
    Allocation, Convention, Direction, ForeignCalls, Place, Polls, Raise, Raises, Resume,
    RuntimeAbi, State, Stub, Tables, WriteBarrier,
};
pub use reference::reference_abi;
pub use register::{Reg, RegClass, RegSet};
pub use safepoint::{AllocatedBlock, Root, Safepoint, SafepointKind, Safepoints};
