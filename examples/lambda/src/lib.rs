//! A lazy, untyped lambda calculus with constructors, naturals and a typed foreign interface.
//! `docs/lambda.md` is its manual.
//!
//! ```
//! use tamarack::ir::WordSize;
//!
//! let module = lambda::compile("2 ^ 200", WordSize::Bits32, lambda::Options::default())?;
//! assert!(module.function("tamarack_main").is_some());
//! # Ok::<(), lambda::Error>(())
//! ```

mod bubs;
mod compiled;
mod core;
mod error;
mod foreign;
mod output;
mod syntax;
pub mod zenc;

pub use error::{Error, Span};
pub use syntax::MAX_DEPTH;

use tamarack::ir::{Module, WordSize};

/// How a program is evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Strategy {
    /// Call-by-need native code.
    #[default]
    Compiled,
    /// Scott encoding and bottom-up beta reduction.
    Bubs,
}

/// How to compile a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// How it is evaluated.
    pub strategy: Strategy,
    /// Whether its terms are printed in full normal form, under lambdas.
    pub normalize: bool,
}

/// Compiles a source into a module, to be linked with the reference runtime. The module defines
/// `tamarack_main`, unless the source has nothing but exports to run.
pub fn compile(source: &str, word: WordSize, options: Options) -> Result<Module, Error> {
    with_deep_stack(source, || {
        let file = syntax::parse(source)?;
        let setting = core::Setting {
            max_small: (1 << (word.bits() - 2)) - 1,
            normalise: options.normalize || file.is_pure,
            open: options.normalize && file.is_pure,
        };
        let (mut program, interface) = core::resolve(file, setting)?;
        core::link(&mut program);
        let mut output = output::Output::new(word);
        match options.strategy {
            Strategy::Compiled => compiled::compile(&program, &mut output)?,
            Strategy::Bubs => bubs::compile(&program, &mut output)?,
        }
        output.finish(&interface)
    })
}

/// The C header that declares a source's imports and exports.
pub fn header(source: &str) -> Result<String, Error> {
    with_deep_stack(source, || {
        syntax::parse(source).map(|file| foreign::header(&file.imports, &file.exports))
    })
}

/// Every pass recurses, as deep as the source is long and [`MAX_DEPTH`] allows. The stack takes
/// memory only as it is used.
fn with_deep_stack<T: Send>(
    source: &str,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    const BYTES_PER_LEVEL: usize = 16 << 10;
    const LIBRARY_LEVELS: usize = 1000;
    let levels = LIBRARY_LEVELS + source.len().min(3 * MAX_DEPTH);
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(levels * BYTES_PER_LEVEL);
        thread
            .spawn_scoped(scope, work)?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
