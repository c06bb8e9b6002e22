//! Programs of our own, for what OCaml's suite leaves to chance.

use super::*;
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
