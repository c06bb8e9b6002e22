//! What is refused, and how.

use miniml::{MAX_NESTING, Source};
use tamarack::ir::WordSize;

use crate::{MINIML, run, text_of};

/// The error, or the warnings.
fn messages_for(word: WordSize, program: &str) -> String {
    match miniml::compile(&Source::new("a.ml", program), word, false) {
        Ok(program) => program.warnings.iter().map(ToString::to_string).collect(),
        Err(error) => error.to_string(),
    }
}

fn messages(program: &str) -> String {
    messages_for(WordSize::Bits64, program)
}

#[track_caller]
fn assert_messages(cases: &[(&str, &str)]) {
    for (program, expected) in cases {
        let found = messages(program);
        assert!(found.contains(expected), "{program}\nexpected: {expected}\n   found: {found}");
    }
}

#[test]
fn an_error_has_its_place_its_line_and_both_types() {
    let checked = run(MINIML, &["run", "-"], "let () = print_string \"no\"\nlet x = 1 + \"two\"\n");
    let expected = "-:2:13: error: this expression has type string, but type int was expected
  2 | let x = 1 + \"two\"
    |             ^^^^^
";
    assert_eq!((checked.status, &*checked.output, &*checked.errors), (Some(1), "", expected));
}

#[test]
fn a_missing_c_function_is_reported_where_it_is_used() {
    let absent = "external f : float -> float = \"byte\" \"absent\" [@@unboxed]\nlet () = print_float (f 1.)";
    let errors = run(MINIML, &["run", "-"], absent).errors;
    assert!(
        errors.starts_with("-:2:23: error: the C function `absent` is not defined"),
        "{errors}"
    );
    let directory = tempfile::tempdir().unwrap();
    let output = text_of(directory.path().join("a"));
    let errors = run(MINIML, &["build", "-", "-o", &output], "print_float (sin 1.)").errors;
    assert!(
        errors.starts_with("-:1:14: error: the C function `sin` needs `--emit obj`"),
        "{errors}"
    );
}

#[test]
fn what_ocaml_refuses_is_refused() {
    let cases = [
        ("let f x = x x", "occur inside"),
        ("let r = ref [] let () = r := [1]; r := [true]", "type bool, but type int"),
        ("let f = List.map (fun x -> x) let a = f [1], f [true]", "type bool, but type int"),
        ("let f g = g 1, g true", "type bool, but type int"),
        (
            "type 'a t = { mutable v : 'a list } let r = { v = [] } let a = r.v = [1], r.v = [true]",
            "type bool",
        ),
        ("let f (x : 'a) (y : 'a) = x + 1, y ^ y", "type int, but type string"),
        ("type option = A let a : option = None", "but type option"),
        ("let x = succ 1 2", "too many arguments"),
        ("let x = 1 2", "is not a function"),
        ("let x = if true then 1", "type int, but type unit"),
        ("let x = y", "unbound value y"),
        ("let x = List.nope", "unbound value List.nope"),
        ("let x = Prim.cast", "unbound module Prim"),
        ("let x = Foo", "unbound constructor Foo"),
        ("type t = A of int * int let x = A 1", "expects 2 argument(s), but is given 1"),
        ("let x : list = []", "expects 1 argument(s), but is given 0"),
        ("type t = { a : int; b : int } let x = { a = 1 }", "missing: b"),
        ("type t = { a : int } let x = { a = 1; a = 2 }", "given twice"),
        ("type t = { a : int } let f r = r.a <- 1", "not mutable"),
        ("let f (x, x) = x", "bound several times"),
        ("let f = function Some x | None -> 0", "both sides"),
        ("let f = function exception Exit -> 0", "exception pattern"),
        ("type t = t list", "cyclic"),
        ("type t = u and u = t", "cyclic"),
        ("type t = A of 'a", "not a parameter"),
        ("type t = A | A", "two constructors"),
        ("type t = A | B type u = t = B | A", "differs"),
        ("let rec x = x + 1", "not allowed on the right"),
        ("let rec l = 1 :: List.rev l", "not allowed on the right"),
        ("let rec f = let g () = f () in g (); fun () -> ()", "not allowed on the right"),
        ("let rec l = let m = 1 :: l in 0 :: List.rev m", "not allowed on the right"),
        ("let rec l = let m = l in m", "not allowed on the right"),
        ("let rec (a, b) = (1, 2)", "only bind variables"),
        ("let x = 4611686018427387905", "63 bits"),
        ("let () = Printf.printf \"%d\" \"one\"", "type string, but type int"),
        ("let x = (1", "expected `)`"),
        ("let x = \"abc", "not closed"),
        ("(* (* *)", "not closed"),
        ("let x = '\\q'", "illegal escape"),
        ("let x = 1x", "invalid number"),
        ("let x = \u{20ac}", "illegal character"),
    ];
    assert_messages(&cases);
    let phrases: String =
        cases[..cases.len() - 6].iter().map(|(program, _)| format!("{program};;\n")).collect();
    assert_eq!(
        run("ocaml", &["-noinit"], phrases).output.matches("Error").count(),
        cases.len() - 6
    );
    assert!(messages_for(WordSize::Bits32, "let x = 1073741825").contains("31 bits"));
}

#[test]
fn the_rest_of_ocaml_is_refused_by_name() {
    assert_messages(&[
        ("module F (X : S) = struct end", "functors are not supported"),
        ("module M = Map.Make (String)", "functors are not supported"),
        ("module type S = sig end", "signatures are not supported"),
        ("module M : sig end = struct end", "signatures are not supported"),
        ("let o = object end", "objects and classes are not supported"),
        ("let f o = o#m", "objects and classes are not supported"),
        ("let f ~x = x", "labelled and optional arguments are not supported"),
        ("let y = f ?x 1", "labelled and optional arguments are not supported"),
        ("let f : x:int -> int = succ", "labelled and optional arguments are not supported"),
        ("let x = `A", "polymorphic variants are not supported"),
        ("type _ t = I : int t", "GADTs are not supported"),
        ("type t = A of { x : int }", "inline records are not supported"),
        ("type t = ..", "extensible variants are not supported"),
        ("let x = 1L", "int32, int64 and nativeint are not supported"),
        ("let m = (module List : S)", "first-class modules are not supported"),
        ("let ( let* ) = Option.bind", "binding operators are not supported"),
        ("let ( let* ) x f = f x", "binding operators are not supported"),
        ("let ( and+ ) a b = a, b", "binding operators are not supported"),
        ("let x = ( let| )", "binding operators are not supported"),
        ("let x = let* y = z in y", "binding operators are not supported"),
        ("let ( .%() ) a i = a.(i)", "indexing operators are not supported"),
        ("let x = a.%{0}", "indexing operators are not supported"),
        ("let ( #+ ) = max", "operators that start with `#` are not supported"),
        ("# 3 \"f.ml\"\nlet x = 1", "line number directives are not supported"),
        ("type t = |", "variants without constructors are not supported"),
        ("let log format = Printf.printf format", "formats other than a literal"),
        ("let () = Printf.printf \"%a\"", "%a is not supported"),
        ("external f : int -> int = \"%nothing\"", "no primitive %nothing"),
    ]);
}

#[test]
fn a_warning_names_a_case_that_is_not_matched() {
    assert_messages(&[
        ("let f = function Some x -> x", "not matched: None"),
        ("let f = function [] -> 0 | [_] -> 1", "not matched: _ :: (_ :: _)"),
        ("let f = function true, _ -> 0 | _, true -> 1", "not matched: (false, false)"),
        ("let f = function 0 | 1 -> 0", "not matched: 2"),
        ("let f = function 'a' .. 'y' -> 0", "not matched: 'z'"),
        ("let f = function \"\" -> 0", "not matched: \"*\""),
        ("let f = function [||] -> 0", "not matched: [|_|]"),
        (
            "type t = { a : bool; b : int } let f { a = true } = 0",
            "not matched: {a = false; b = _}",
        ),
        ("let f = function x when x > 0 -> 0", "not matched: _"),
        ("let f = function _ -> 0 | 1 -> 1", "this case is unused"),
    ]);
    assert_eq!(
        messages("let f = function '\\000' .. '\\255', (None | Some _) -> try 0 with Exit -> 1"),
        ""
    );
}

#[test]
fn deep_input_is_compiled_up_to_the_limit_and_refused_past_it() {
    let shapes: [fn(usize) -> String; 5] = [
        |depth| format!("let x = {}1{}", "(".repeat(depth / 2), ")".repeat(depth / 2)),
        |depth| format!("let f x = x{}", " + x".repeat(depth)),
        |depth| format!("let f x = {}x", "let x = x + 1 in ".repeat(depth)),
        |depth| format!("let f x = {}0", "if x = 1 then 1 else ".repeat(depth)),
        |depth| format!("{}{}", "module M = struct ".repeat(depth), "end ".repeat(depth)),
    ];
    // A long sum is a deep tree in every pass.
    assert_eq!(messages(&(shapes[1](MAX_NESTING - 20) + " let kept = ref f")), "");
    for shape in shapes {
        assert!(messages(&shape(MAX_NESTING + 20)).contains("levels deep"));
    }
}

#[test]
fn types_that_double_in_size_are_refused() {
    let program = format!("let f x = (x, x) {}", "let f x = f (f x) ".repeat(30));
    assert!(messages(&program).contains("more than"));
}

#[test]
fn a_match_whose_tree_would_explode_still_works() {
    let width = 48;
    let row = |index: usize| {
        (0..width)
            .map(|at| if at % (width / 2) == index { "true" } else { "_" })
            .collect::<Vec<_>>()
            .join(", ")
    };
    let cases: String =
        (0..width / 2).map(|index| format!("| {} -> {index}\n", row(index))).collect();
    let value = |index| row(index).replace('_', "false");
    let program = format!(
        "let f = function {cases} | _ -> 99 ;; List.iter (fun v -> print_int (f v)) [{}; {}; {}]",
        value(3),
        value(23),
        value(24)
    );
    assert_eq!(run(MINIML, &["run", "-"], program).output, "32399");
}
