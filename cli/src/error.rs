//! Why a command fails.

use crate::Diagnostic;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use tamarack::CompileError;
use tamarack::ir::text::ParseError;
use tamarack::output::{JitError, LinkError};
use tamarack::runtime::ConfigError;

/// Why a command fails. Each variant's message says it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Source(Box<Diagnostic>),
    /// A request that cannot be met, or a front end's own failure.
    #[error("{0}")]
    Refused(String),
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Compile(#[from] CompileError),
    /// A builder was misused.
    #[error(transparent)]
    Build(#[from] tamarack::ir::VerifyError),
    /// A module refuses a definition.
    #[error(transparent)]
    Define(#[from] tamarack::ir::ModuleError),
    #[error(transparent)]
    Runtime(#[from] ConfigError),
    #[error("in the start-up code: {0}")]
    StartUp(#[from] ParseError),
    #[error(transparent)]
    Link(#[from] LinkError),
    #[error(
        "{0}; an executable has no C library, so a program that calls C needs `--emit obj` and a C linker"
    )]
    NoCLibrary(LinkError),
    #[error(transparent)]
    Load(#[from] JitError),
    #[error("the emulator {program} is missing: install the package {package}")]
    NoEmulator { program: &'static str, package: &'static str },
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::Source(diagnostic.into())
    }
}

/// Writes a line to standard error. If that fails, there is nobody to tell.
pub(crate) fn tell(message: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// The exit code for a command's result: its status, or 1 after printing the error.
pub fn finish(result: Result<u8, Error>) -> ExitCode {
    match result {
        Ok(status) => return status.into(),
        Err(Error::Source(diagnostic)) => tell(diagnostic),
        Err(error) => tell(format_args!("error: {error}")),
    }
    ExitCode::FAILURE
}
