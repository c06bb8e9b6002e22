//! The `error` directives: the source after each is refused, by the parser, the verifier or every
//! target's compiler, with its message.

use crate::directives::File;
use crate::parse;
use tamarack::isa;
use tamarack_fuzz::{oracle, testbed};

pub fn check(file: &File) -> Result<(), String> {
    let mut failures = Vec::new();
    for target in isa::all() {
        for (message, source) in &file.errors {
            let compile =
                |module| testbed::compile(&target, target.bare_abi(), module, target.default_opt());
            match parse(target.word(), &file.name, source, "").and_then(compile) {
                Err(error) if error.contains(message) && !error.starts_with(oracle::PANIC) => {}
                Err(error) => failures.push(format!("expected: {message}\n   found: {error}")),
                Ok(_) => failures.push(format!("expected: {message}\n   found no error")),
            }
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}
