//! What the parser reports.

use super::Source;
use super::tokens::Span;
use crate::ir::{ModuleError, Rule, Type, limits};
use std::ops::Range;

/// A source is not a valid module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}:{column}: {cause}")]
pub struct ParseError {
    /// The name that the source was given.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The bytes of the source that are at fault.
    pub span: Range<usize>,
    /// What is wrong with them.
    pub cause: Cause,
}

impl ParseError {
    pub(super) fn new(source: Source<'_>, span: Range<usize>, cause: Cause) -> ParseError {
        let before = source.text[..span.start].trim_start_matches('\u{feff}');
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        ParseError {
            file: source.file.to_owned(),
            line: before.matches('\n').count() as u32 + 1,
            column: before[line_start..].chars().count() as u32 + 1,
            span,
            cause,
        }
    }
}

/// Why a source is refused. Each variant's message says it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Cause {
    #[error("the character {0:?} cannot stand here")]
    Character(char),
    #[error("expected {expected}, found {found}")]
    Expected { expected: &'static str, found: String },
    #[error("{0}")]
    Malformed(&'static str),
    #[error("there is no {kind} named `{name}`")]
    Unknown { kind: &'static str, name: String },
    #[error("`{0}` is defined twice")]
    Duplicate(String),
    #[error("`{0}` is declared with two different signatures")]
    Redeclared(String),
    #[error("`{0}` cannot be assigned, because it is not declared with `var`")]
    NotVariable(String),
    #[error("`{0}` is read on a path that never assigns it")]
    Unassigned(String),
    #[error("control reaches the end of a function that has results")]
    MissingReturn,
    #[error("expected a value of type {expected}, found one of type {found}")]
    Mismatch { expected: Type, found: Type },
    #[error("expected {expected} value{}, found {found}", if *.expected == 1 { "" } else { "s" })]
    Count { expected: usize, found: usize },
    #[error("{number} does not fit in {place}")]
    OutOfRange { number: String, place: &'static str },
    #[error("the source is larger than {} bytes", limits::SOURCE_BYTES)]
    TooLong,
    #[error("braces and expressions are nested more than {} deep", limits::NESTING)]
    TooDeep,
    #[error("`{operation}`: {rule}")]
    Instruction { operation: &'static str, rule: Rule },
    #[error(transparent)]
    Rule(#[from] Rule),
    #[error(transparent)]
    Module(#[from] ModuleError),
}

/// An error whose place is still in tokens.
pub(super) struct Fault {
    pub span: Span,
    pub cause: Cause,
}

pub(super) type Parsed<T = ()> = Result<T, Box<Fault>>;

impl Span {
    #[cold]
    pub(super) fn fault(self, cause: impl Into<Cause>) -> Box<Fault> {
        Box::new(Fault { span: self, cause: cause.into() })
    }

    pub(super) fn malformed(self, message: &'static str) -> Box<Fault> {
        self.fault(Cause::Malformed(message))
    }

    #[cold]
    pub(super) fn out_of_range(self, number: i128, place: &'static str) -> Box<Fault> {
        self.fault(Cause::OutOfRange { number: number.to_string(), place })
    }

    pub(super) fn check_count(self, expected: usize, found: usize) -> Parsed {
        if expected == found { Ok(()) } else { Err(self.fault(Cause::Count { expected, found })) }
    }
}
