//! Programs of our own, for what OCaml's suite leaves to chance.

use super::*;
use tamarack::ir::interpret::{Interpreter, Options, Outcome};
use tamarack::ir::{Callee, Signature, Type, WordSize};
use tamarack_ocaml::{Runtime, Unit};

fn output(name: &str, source: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join(name), source).unwrap();
    succeed(command(directory.path(), BRIDGE).args(["-self-check", "unix.cmxa", name]));
    succeed(command(directory.path(), "timeout").args(["--signal=KILL", "20", "./a.out"]))
}

#[test]
fn loops_poll() {
    assert_eq!(output("a.ml", include_str!("../programs/interrupted.ml")), "42 turned");
}

#[test]
fn string_indices_follow_their_string() {
    assert_eq!(output("a.ml", include_str!("../programs/moving_strings.ml")), "65646362 b azcdefg");
}

#[test]
fn long_and_deep_code_compiles() {
    let steps = "n := !n + Sys.opaque_identity 1;\n".repeat(1000);
    let tests: String = (0..1000).map(|n| format!("if x = {n} then f {n} else ")).collect();
    let source =
        format!("let g f x = {tests} ()\nlet () = let n = ref 0 in {steps} g print_int (!n - 1)");
    assert_eq!(output("a.ml", &source), "999");
}

#[test]
fn damaged_cmm_is_an_error() {
    let directory = tempfile::tempdir().unwrap();
    let source = "let f a x = try while a.(x) > 0. do print_int x done; `A x with Exit -> `B";
    fs::write(directory.path().join("a.ml"), source).unwrap();
    succeed(command(directory.path(), BRIDGE).args(["-c", "-save-cmm", "a.ml"]));
    let bytes = fs::read(directory.path().join("a.tcmm")).unwrap();
    let runtime = Runtime::amd64();
    let translate = |bytes: &[u8]| runtime.translate(&Unit::read(bytes)?);
    assert_eq!(translate(&bytes).unwrap().functions().len(), 2);
    for size in 0..bytes.len() {
        assert!(translate(&bytes[..size]).is_err());
    }
}

/// No 32-bit OCaml is at hand, so the unit is spelled out. It gives the two words of
/// 0x3_8000_0000 to the C function `twice`, and subtracts the result's high word from its low one.
#[test]
fn a_32_bit_unit_passes_int64_as_a_pair() {
    let list = |count: u32, items: &[u8]| [&count.to_le_bytes(), items].concat();
    let text = |text: &str| list(text.len() as u32, text.as_bytes());
    let int = |n: u64| [&b"i"[..], &n.to_le_bytes()].concat();
    let (none, pair) =
        (list(0, b""), [&b","[..], &list(2, &[int(1 << 31), int(3)].concat())].concat());
    let call = [b"oC", &text("twice")[..], &text("ii"), &text("l"), &[0], &none, &list(1, &pair)];
    let body = [b"o-", &none[..], &list(1, &call.concat())].concat();
    let function = [b"f", &text("f")[..], &none, &none, &body].concat();
    let bytes = [&b"tamarack-cmm-1\n\x04\x00"[..], &text("camlA"), &list(1, &function)].concat();

    let module = Unit::read(&bytes).unwrap().to_module(8).unwrap();
    assert_eq!(module.word(), WordSize::Bits32);
    let mut interpreter = Interpreter::new(&module, Options::default()).unwrap();
    let twice = Callee::new("twice", Signature::c(&[Type::I64], &[Type::I64]).nogc());
    interpreter.define(twice, |_, args| Ok(Outcome::returned(2 * args[0].bits()).into()));
    assert_eq!(interpreter.call("f", &[]).unwrap(), Outcome::returned(-7));
}
