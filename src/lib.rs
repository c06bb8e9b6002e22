//! A retargetable compiler back end with guaranteed tail calls, precise moving garbage collection,
//! cheap exceptions and inline allocation.
//!
//! A front end builds an [`ir::Module`], and a [`Compiler`] turns it into an [`output::Object`]:
//!
//! ```
//! use tamarack::ir::{Module, Signature, Type::I32};
//! use tamarack::{Compiler, isa};
//!
//! let target = isa::lookup("x86_64-unknown-linux-gnu")?;
//! let mut module = Module::new(target.word());
//! let mut b = module.builder("successor", Signature::c(&[I32], &[I32]));
//! let next = b.add(b.param(0), 1);
//! b.ret(&[next]);
//! module.add_function(b.finish()?)?;
//!
//! let object = Compiler::new(&target, target.bare_abi())?.compile(module)?;
//! assert!(object.to_elf()?.starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Build functions and data, or parse them from text | [`ir`] |
//! | Choose a target | [`isa`] |
//! | Have a collector, or describe one of your own | [`runtime`], [`abi`] |
//! | Write an object or image, or run code in memory | [`output`] |
//! | Add a target | [`backend`] |
//!
//! The features `x86_64`, `armv6m` and `xtensa` each add a target, and `jit` adds code in memory.
//! All are on by default. `gdb` shows code in memory to a debugger.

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
