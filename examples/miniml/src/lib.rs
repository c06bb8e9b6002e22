//! mini-ML: a subset of OCaml, compiled by tamarack.
//!
//! ```
//! use miniml::Source;
//! use tamarack::ir::WordSize;
//!
//! let source = Source::new("hello.ml", r#"let () = print_endline "Hello""#);
//! let program = miniml::compile(&source, WordSize::Bits32, false)?;
//! assert!(program.module.function("tamarack_main").is_some());
//! # Ok::<(), tamarack_cli::Error>(())
//! ```
//!
//! The passes, in order: `syntax`, `typing`, `middle` and `codegen`. `front` strings them together,
//! for [`compile`] and for the [`toplevel`].

mod codegen;
mod front;
mod middle;
mod pretty;
mod source;
mod syntax;
pub mod toplevel;
mod typing;

use tamarack::ir::{Linkage, Module, WordSize};
use tamarack::output::{JitError, LinkError};
use tamarack::runtime::Hook;
use tamarack_cli::{Diagnostic, Error};

use front::Front;
use middle::closure::Definitions;
use middle::term::{Term, terms};
pub use source::Source;
use source::{Complaint, Span};
use typing::Typer;

/// How deep expressions, patterns, types and modules may nest.
pub const MAX_NESTING: usize = 50_000;

/// The stack that the passes need for input that deep. Only the part that they touch takes memory.
const COMPILER_STACK: usize = 2 << 30;

/// The hooks of the reference runtime that a program's module defines.
pub const HOOKS: [Hook; 3] = [Hook::OutOfMemory, Hook::StackOverflow, Hook::Uncaught];

/// A program in tamarack's IR.
pub struct Program {
    /// The program and the part of the library that it reaches, to be linked with the reference runtime.
    pub module: Module,
    /// Matches that miss a case, and cases that are never chosen.
    pub warnings: Vec<Diagnostic>,
    /// Explains a failure to link the module.
    pub externals: Externals,
}

/// Where a program first uses each `external`.
pub struct Externals(Vec<(String, Span)>);

impl Externals {
    /// If `error` is about a missing C function, points to its use in `source`. Other errors stay as they are.
    pub fn locate(&self, error: Error, source: &Source) -> Error {
        let (symbol, problem) = match &error {
            Error::NoCLibrary(LinkError::Undefined { symbol, .. }) => {
                (symbol, "needs `--emit obj` and a C linker, since an executable has no C library")
            }
            Error::Load(JitError::Link(LinkError::Undefined { symbol, .. })) => {
                (symbol, "is not defined")
            }
            _ => return error,
        };
        match self.0.iter().find(|(name, _)| name == symbol.as_str()) {
            Some(&(_, span)) => {
                Complaint::new(span, format!("the C function `{symbol}` {problem}"))
                    .report(source)
                    .into()
            }
            None => error,
        }
    }
}

/// Compiles a whole program for a word size, with source positions if `debug_info` is set.
pub fn compile(source: &Source, word: WordSize, debug_info: bool) -> Result<Program, Error> {
    on_compiler_stack(|| {
        let report = |error: Complaint| error.report(source);
        let (mut front, mut typed, mut warnings) =
            (Front::new(word, debug_info)?, Vec::new(), Vec::new());
        let mut typer = Typer::new(&front.library);
        for item in syntax::parse_program(source.text()).map_err(report)? {
            typer.item(&item, &mut typed).map_err(report)?;
        }

        let (mut calls, mut definitions) = (Vec::new(), Definitions::default());
        for item in typed {
            let term = front.lower(&item, source, &mut warnings).map_err(report)?;
            let term = front.convert(term, "", &mut definitions);
            calls.extend(front.outline(term, &mut definitions));
        }

        let (exit, uncaught) =
            (front.library_call("Program", "exit"), front.library_call("Program", "uncaught"));
        let steps = front
            .start_up
            .drain(..)
            .chain(calls)
            .chain([Term::Prim(exit, vec![Term::int(0)])])
            .collect();
        let (main, handler) = (tamarack::runtime::main(), Hook::Uncaught.callee());
        let roots =
            HOOKS.iter().map(|hook| hook.callee().symbol).chain([main.symbol.clone()]).collect();
        definitions
            .insert(main.symbol.clone(), codegen::entry(word, main, |_| Term::Sequence(steps))?);
        definitions.insert(
            handler.symbol.clone(),
            codegen::entry(word, handler, |params| Term::Prim(uncaught, terms(params)))?,
        );
        front.waiting.extend(definitions);
        Ok(Program {
            module: front.generate(Linkage::Local, roots)?,
            warnings: source::warnings(warnings, source),
            externals: Externals(
                typer.external_uses.iter().map(|(name, &span)| (name.to_string(), span)).collect(),
            ),
        })
    })
}

fn on_compiler_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(COMPILER_STACK).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            Error::Refused(format!("cannot make the compiler's stack: {error}"))
        })?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
