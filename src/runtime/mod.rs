//! The reference runtime: a generational moving collector, an entry from C and a platform layer.
//!
//! Code that is compiled with a target's reference description links against this module.
//! `docs/runtime.md` is its manual.

mod routine;
mod tables;

pub use routine::{Hook, Routine, main};
pub(crate) use tables::add_tables;
