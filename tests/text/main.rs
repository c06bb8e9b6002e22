//! The text form: what it means, what it refuses, and that printing and parsing undo each other.

mod errors;
mod meaning;
mod round_trip;

use tamarack::ir::{Module, WordSize, text};

const WORDS: [WordSize; 2] = [WordSize::Bits32, WordSize::Bits64];

/// Every construct of the language, in one module.
const TOUR: &str = include_str!("tour.cmm");

/// Parses a source, and checks on the way that its printed form is a fixed point.
#[track_caller]
fn parse(word: WordSize, source: &str) -> Module {
    let module = text::parse(word, "test.cmm", source).unwrap_or_else(|error| panic!("{error}"));
    reparse(&module);
    module
}

#[track_caller]
fn reparse(module: &Module) -> Module {
    let printed = module.to_string();
    let again = text::parse(module.word(), "printed.cmm", &printed);
    let again = again.unwrap_or_else(|error| panic!("{error}\n{printed}"));
    assert_eq!(again.to_string(), printed);
    again
}
