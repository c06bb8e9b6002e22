//! The IR that the back end is given.

use miniml::Source;
use tamarack::ir::{DataKind, Module, WordSize};

fn compile(program: &str) -> Module {
    miniml::compile(&Source::new("test.ml", program), WordSize::Bits32, false).unwrap().module
}

/// The text of `f`, which the program defines.
fn function(program: &str) -> String {
    let module = compile(&format!("{program}\nlet kept = ref f"));
    let is_f =
        |name: &str| name.strip_prefix("f.").is_some_and(|number| number.parse::<u32>().is_ok());
    module.functions().iter().find(|function| is_f(function.name.as_str())).unwrap().to_string()
}

#[track_caller]
fn assert_counts(program: &str, expected: &[(&str, usize)]) {
    let text = function(program);
    for &(operation, count) in expected {
        assert_eq!(text.matches(operation).count(), count, "{operation} in\n{text}");
    }
}

#[test]
fn local_references_and_floats_are_not_allocated() {
    let sum =
        "let f a = let s = ref 0. in for i = 0 to Array.length a - 1 do s := !s +. a.(i) done; !s";
    assert_counts(sum, &[("alloc", 0), ("call", 0), ("-> f64", 1)]);
}

#[test]
fn a_reference_that_a_closure_captures_is() {
    assert_counts("let f () = let r = ref 0 in fun () -> incr r", &[("alloc", 2)]);
}

#[test]
fn a_local_function_that_is_only_called_has_no_closure() {
    assert_counts(
        "let f x l = let rec has = function [] -> false | y :: l -> x = y + 1 || has l in has l",
        &[("alloc", 0)],
    );
}

#[test]
fn only_stores_that_may_be_references_have_a_barrier() {
    let record = "type t = { mutable n : int; mutable l : int list }";
    assert_counts(
        &format!("{record} let f r n = r.n <- n; r.l <- []; r.l <- [1]"),
        &[("store_ref", 0)],
    );
    assert_counts(&format!("{record} let f r l = r.l <- l"), &[("store_ref", 1)]);
}

#[test]
fn comparisons_at_known_types_call_nothing() {
    assert_counts("let f (a : int) (x : float) o = a < 1 && x >= 2. && o <> None", &[("call", 0)]);
    assert_counts("let f a b = a < b", &[("Compare.less", 1)]);
}

#[test]
fn a_match_builds_no_tuple_and_tests_each_part_once() {
    let merge = "let f a b = match a, b with [], l | l, [] -> l | _ :: l, _ :: _ -> l";
    assert_counts(merge, &[("alloc", 0), ("tag(", 2)]);
    assert_counts("let g (a, b) = a + b let f x = g (x, x)", &[("alloc", 0), ("tail_call", 1)]);
}

#[test]
fn constants_are_read_only_data() {
    let program =
        r#"let table = [ (1, "one", 1.); (2, "two", 2.) ] let f () = (table, List.length)"#;
    assert_counts(program, &[("alloc", 0)]);
    let module = compile(program);
    let writable = module.data().iter().filter(|data| data.kind == DataKind::Writable);
    assert!(
        writable
            .flat_map(|data| data.labels())
            .all(|label| !label.symbol.as_str().starts_with("table"))
    );
}

#[test]
fn a_program_gets_only_the_library_that_it_reaches() {
    let reaches = |program: &str, prefix: &str| {
        compile(program)
            .functions()
            .iter()
            .any(|function| function.name.as_str().starts_with(prefix))
    };
    assert!(reaches(r#"Printf.printf "%f" 1."#, "Float_text."));
    assert!(!reaches(r#"Printf.printf "%d" (List.length [])"#, "Float_text."));
    assert!(!reaches(r#"Printf.printf "%d" (List.length [])"#, "List.sort"));
}
