//! The text form of the IR, which `docs/ir.md` defines.
//!
//! [`parse`] and [`Parser`] read it. `Display` on a [`Module`], function or data item writes it.
//!
//! ```
//! use tamarack::ir::{WordSize, text};
//!
//! let source = "func double(x: i32) -> i32 { return x + x }";
//! let module = text::parse(WordSize::Bits64, "double.cmm", source)?;
//! assert!(module.to_string().contains("add(v0, v0)"));
//! # Ok::<(), text::ParseError>(())
//! ```
//!
//! There is no syntax tree. A first pass over the tokens collects the declarations, and a second
//! feeds each body straight to a [`Builder`](super::Builder).

mod call;
mod condition;
mod control;
mod data;
mod declaration;
mod error;
mod expression;
mod function;
mod lexer;
mod literal;
mod memory;
mod operand;
mod position;
mod print;
mod reader;
mod scope;
mod signature;
mod statement;
mod tokens;

pub use error::{Cause, ParseError};

use super::{Module, State, WordSize};
use reader::Reader;

/// The runtime variables that have names. The others go by number.
const STATES: [(&str, State); 5] = [
    ("base", State::Base),
    ("alloc_pointer", State::AllocPointer),
    ("alloc_limit", State::AllocLimit),
    ("handler", State::Handler),
    ("stack_limit", State::StackLimit),
];

/// Reads and verifies a module that has one source. `file_name` is only for errors.
pub fn parse(word: WordSize, file_name: &str, source: &str) -> Result<Module, ParseError> {
    Parser::new(word).source(file_name, source).parse()
}

/// Reads any number of sources as one module, in which they share their declarations.
///
/// ```
/// use tamarack::ir::{WordSize, text::Parser};
///
/// let module = Parser::new(WordSize::Bits32)
///     .define("HEAP_WORDS", 1024)
///     .source("heap.cmm", "data heap { zeros HEAP_WORDS * WORD }")
///     .source("main.cmm", "func first() -> word { return word[heap] }")
///     .parse()?;
/// assert_eq!(module.data()[0].size(), 4096);
/// # Ok::<(), tamarack::ir::text::ParseError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Parser<'s> {
    word: WordSize,
    sources: Vec<Source<'s>>,
    constants: Vec<(&'s str, i64)>,
    record_positions: bool,
    verify: bool,
}

#[derive(Clone, Copy, Debug)]
struct Source<'s> {
    file: &'s str,
    text: &'s str,
}

impl<'s> Parser<'s> {
    /// A parser with no sources, whose only constant is `WORD`.
    pub fn new(word: WordSize) -> Self {
        let constants = vec![("WORD", word.bytes().into())];
        Parser { word, sources: Vec::new(), constants, record_positions: false, verify: true }
    }

    /// Adds a source, which sees the constants and types of those added before it.
    pub fn source(&mut self, file_name: &'s str, text: &'s str) -> &mut Self {
        self.sources.push(Source { file: file_name, text });
        self
    }

    /// Gives all sources a constant, replacing any earlier one of this name.
    pub fn define(&mut self, name: &'s str, value: i64) -> &mut Self {
        self.constants.push((name, value));
        self
    }

    /// Says whether code that no `at` covers gets its own place in the text as its source
    /// position, for debug info. At first it does not.
    pub fn record_positions(&mut self, record: bool) -> &mut Self {
        self.record_positions = record;
        self
    }

    /// Says whether to run the verifier, as it does at first. Without it, some broken rules are
    /// found only by the compiler, which cannot point into the text.
    pub fn verify(&mut self, verify: bool) -> &mut Self {
        self.verify = verify;
        self
    }

    /// Reads the sources, stopping at the first error.
    pub fn parse(&self) -> Result<Module, ParseError> {
        let mut reader = Reader::new(self, lexer::lex(&self.sources)?);
        match reader.read_module() {
            Ok(()) => Ok(reader.module),
            Err(fault) => Err(reader.tokens.locate(*fault)),
        }
    }
}
