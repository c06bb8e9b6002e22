//! A retargetable compiler back end with guaranteed tail calls, precise moving garbage collection,
//! cheap exceptions and inline allocation.

extern crate self as tamarack;

#[macro_use]
mod entity;

pub mod backend;
pub mod ir;
#[path = "../isa/mod.rs"]
pub mod isa;
mod opt;
pub mod output;
mod pipeline;
pub mod runtime;

pub use opt::{Traits, optimise};
pub use pipeline::{CompileError, Compiler, Dump, Opt, Options, Report, Target};
pub use tamarack_runtime_abi as abi;
