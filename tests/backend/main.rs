//! The shared back end, seen through the public API.

mod compiler;
mod descriptions;
mod listings;
mod outside;

use tamarack::ir::{Module, text};
use tamarack::{Compiler, Target, isa};

fn x86_64() -> Target {
    isa::lookup("x86_64-unknown-linux-gnu").unwrap()
}

fn parse(target: &Target, source: &str) -> Module {
    text::parse(target.word(), "test.cmm", source).unwrap_or_else(|error| panic!("{error}"))
}

fn checked_compiler(target: &Target) -> Compiler {
    let mut compiler = Compiler::new(target, target.reference_abi()).unwrap();
    compiler.options.self_check = true;
    compiler
}
