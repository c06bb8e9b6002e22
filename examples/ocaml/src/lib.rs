//! OCaml's Cmm through tamarack, to objects that link with OCaml's own runtime and library.
//!
//! `tamarack-ocamlopt -c -save-cmm file.ml` leaves `file.tcmm`, and then:
//!
//! ```no_run
//! use tamarack_ocaml::{Runtime, Unit};
//!
//! let runtime = Runtime::amd64();
//! let mut compiler = runtime.compiler()?;
//! let unit = Unit::read(&std::fs::read("file.tcmm")?)?;
//! std::fs::write("file.o", runtime.compile(&mut compiler, &unit)?.to_elf()?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod amd64;
mod cmm;
mod frametable;
mod front;
mod read;
mod translate;

pub use cmm::Unit;
pub use front::front_end;

use tamarack::abi::{Reg, RuntimeAbi};
use tamarack::ir::{Module, ModuleError, Symbol, VerifyError};
use tamarack::output::{Atom, AtomKind, Object};
use tamarack::{CompileError, Compiler, isa};

/// A unit's functions lie together, because the runtime knows its code by two bounds.
const CODE_SECTION: &str = ".text";

/// How deep expressions may nest, and a stack that is enough for that in any build.
const MAX_DEPTH: usize = 30_000;
const STACK_BYTES: usize = MAX_DEPTH * (8 << 10);

/// Why a unit cannot be compiled. Each variant's message says it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("this is not exported Cmm: {0}")]
    Malformed(&'static str),
    #[error("expressions are nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("the frame of `{0}` is too large for OCaml's runtime, whose limit is 64 KiB")]
    Frame(Symbol),
    #[error("the unit has more than the 64 MiB of debug info that OCaml's runtime can read")]
    DebugInfo,
    #[error("cannot start a thread: {0}")]
    Thread(std::io::Error),
    /// OCaml is missing, or is not the right one.
    #[error("{0}")]
    Installation(String),
    #[error(transparent)]
    Target(#[from] isa::LookupError),
    #[error(transparent)]
    Verify(#[from] VerifyError),
    #[error(transparent)]
    Module(#[from] ModuleError),
    #[error(transparent)]
    Compile(#[from] CompileError),
}

/// OCaml's runtime on one target.
#[derive(Clone, Debug)]
pub struct Runtime {
    triple: &'static str,
    abi: RuntimeAbi,
    /// The registers that can hold roots, in the order of their numbers in a frame table.
    root_registers: &'static [Reg],
}

impl Runtime {
    /// A compiler for this runtime.
    pub fn compiler(&self) -> Result<Compiler, Error> {
        Ok(Compiler::new(&isa::lookup(self.triple)?, self.abi.clone())?)
    }

    /// A unit as IR.
    pub fn translate(&self, unit: &Unit) -> Result<Module, Error> {
        unit.to_module(self.abi.managed.int_args.len())
    }

    /// A unit as an object, with its frame table and the symbols that start-up code looks for.
    /// `compiler` must come from [`Runtime::compiler`].
    pub fn compile(&self, compiler: &mut Compiler, unit: &Unit) -> Result<Object, Error> {
        compiler.options.debug_info = unit.debug;
        let mut object = compiler.compile(self.translate(unit)?)?;
        let table = frametable::encode(&object, self.root_registers)?;
        let bound = |part| {
            let empty = Atom::new(AtomKind::Code, 1, Vec::new()).exported_as(unit.mark(part));
            Atom { section: Some(CODE_SECTION.into()), ..empty }
        };
        // With `Tables::Custom` no atom has an owner, so none depends on the others' indices.
        object.atoms.insert(0, bound("code_begin"));
        object.atoms.extend([bound("code_end"), table.exported_as(unit.mark("frametable"))]);
        Ok(object)
    }
}

/// Runs something that recurses once for each level of an expression.
fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread
            .map_err(Error::Thread)?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
