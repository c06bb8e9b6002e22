//! Raw bytes into every parser. The file tests and mini-ML's samples make a good first corpus.
#![no_main]

use tamarack::ir::{WordSize, verify};
use tamarack::{Opt, isa};
use tamarack_fuzz::mutate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let targets = isa::all();
    let target = &targets[bytes.len() % targets.len()];
    let opt = Opt::ALL[bytes.len() / targets.len() % Opt::ALL.len()];
    if let Err(finding) = mutate::check_text(target, &String::from_utf8_lossy(bytes), opt) {
        panic!("{finding}");
    }
    let source = miniml::Source::new("input.ml", bytes);
    if let Ok(program) = miniml::compile(&source, WordSize::Bits64, true) {
        verify(&program.module).expect("mini-ML makes valid IR");
    }
    let strategy = [lambda::Strategy::Compiled, lambda::Strategy::Bubs][bytes.len() % 2];
    let options = lambda::Options { strategy, normalize: bytes.len().is_multiple_of(3) };
    match lambda::compile(&String::from_utf8_lossy(bytes), target.word(), options) {
        Ok(module) => verify(&module).expect("lambda makes valid IR"),
        Err(error) => assert!(matches!(error, lambda::Error::Source { .. }), "{error}"),
    }
    drop(tamarack_ocaml::Unit::read(bytes));
});
