//! Why a source does not compile.

use std::ops::Range;
use tamarack::ir::text::ParseError;
use tamarack::ir::{ModuleError, VerifyError};

/// A range of bytes in the source.
pub type Span = Range<usize>;

/// Why a source does not compile.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The source is at fault.
    #[error("{message}")]
    Source {
        /// The bytes at fault.
        span: Span,
        /// The cause.
        message: String,
    },
    /// A function is beyond one of the back end's limits.
    #[error(transparent)]
    Function(#[from] VerifyError),
    /// A definition is beyond one of the back end's limits.
    #[error(transparent)]
    Module(#[from] ModuleError),
    /// The generated glue is beyond one of the back end's limits.
    #[error(transparent)]
    Glue(#[from] ParseError),
    /// The system refused the stack that the compiler works on.
    #[error("cannot start the compiler's thread: {0}")]
    Thread(#[from] std::io::Error),
}

/// A fault in these bytes of the source.
pub(crate) fn fault<T>(span: &Span, message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Source { span: span.clone(), message: message.into() })
}
