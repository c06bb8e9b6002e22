//! The reference runtime: a generational moving collector, an entry from C and a platform layer.
//!
//! Code that is compiled with a target's reference description links against this module.
//! `docs/runtime.md` is its manual.

mod config;
mod routine;
mod tables;

pub use config::{Config, ConfigError, DEFAULT_STACK, HEAP_SIZES, STACK_SIZES, Startup, module};
pub use routine::{Hook, Routine, main};
pub(crate) use tables::add_tables;

/// Declares, in the text form, the functions that a program can call in the runtime.
pub const DECLARATIONS: &str = tamarack_runtime_abi::reference::source::DECLARATIONS.1;
