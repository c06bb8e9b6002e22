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
    drop(tamarack_ocaml::Unit::read(bytes));
});
