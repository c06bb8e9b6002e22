//! From text to a syntax tree.

pub mod ast;
pub mod lexer;
mod parser;

pub use parser::{parse_phrases, parse_program};
