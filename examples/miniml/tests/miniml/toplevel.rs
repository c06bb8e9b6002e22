//! The toplevel on a pipe.

use std::fs;

use crate::{MINIML, run, sources, text_of};

#[test]
fn it_answers_as_ocaml_does() {
    for path in sources("tests/sessions") {
        let phrases = fs::read(&path).unwrap();
        let mut expected =
            run("ocaml", &["-noinit", "-no-version", "-noprompt", "-w", "-a"], &phrases);
        // `ocaml` answers the end of the input with a blank line.
        expected.output.pop();
        for options in [&[][..], &["--opt", "speed", "--gc-stress"]] {
            run(MINIML, options, &phrases).assert_like(&expected, &path);
        }
    }
}

#[test]
fn a_phrase_that_fails_changes_nothing() {
    let session = run(
        MINIML,
        &[],
        r#"let x = 1 let r = ref [];;
        let x = 2 let y = x + "";;
        r := [1]; 1 + "";;
        let x = (;;
        external absent : int -> int = "no_such_function" let x = absent (List.length !r);;
        let x = 3 let y = failwith "no";;
        r := ["a"]; x + List.length !r;;"#,
    );
    assert!(session.output.ends_with("Exception: Failure \"no\".\n- : int = 2\n"), "{session:?}");
    assert_eq!(
        session.errors.lines().filter(|line| line.contains("error:")).count(),
        4,
        "{session:?}"
    );
}

#[test]
fn it_survives_a_full_heap() {
    let session = run(
        MINIML,
        &["--heap", "256K"],
        "let l = [ref 1];; let rec f l = f (0 :: l) in f [];; l;;",
    );
    assert!(
        session
            .output
            .ends_with("Out of memory during evaluation.\n- : int ref list = [{contents = 1}]\n")
    );
}

#[test]
fn use_runs_a_file_as_far_as_its_first_failure() {
    let directory = tempfile::tempdir().unwrap();
    let [file, circle] = ["a b.ml", "circle.ml"].map(|name| text_of(directory.path().join(name)));
    fs::write(&file, "let a = 1\nlet b = a + 1\nlet c = d\nlet e = 5").unwrap();
    fs::write(&circle, format!("#use {circle:?}")).unwrap();
    let session = run(
        MINIML,
        &[],
        format!("#use {file:?};; #use {circle:?};; #use \"absent.ml\";; b;; #quit;; a;;"),
    );
    assert_eq!(
        (session.status, &*session.output),
        (Some(0), "val a : int = 1\nval b : int = 2\n- : int = 2\n")
    );
    for expected in
        ["a b.ml:3:9: error: unbound value d", "use each other", "cannot read absent.ml"]
    {
        assert!(session.errors.contains(expected), "{}", session.errors);
    }
}

#[test]
fn directives_show_the_ir_and_the_machine_code() {
    let shown =
        |directives: &str| run(MINIML, &[], format!("{directives} let half x = x /. 2.;;")).output;
    assert!(shown("#ir true;;").contains("(v0: f64) -> f64"));
    assert!(shown("#asm true;;").contains("divsd"));
    assert_eq!(shown("#ir true;; #ir false;;"), "val half : float -> float = <fun>\n");
}

/// Hundreds of phrases are freed around the few whose closures and constants are stored.
#[test]
fn code_that_a_value_points_into_is_kept() {
    let mut phrases = "let kept = ref [];; let floats = ref [];;".to_owned();
    for round in 0..600 {
        phrases += &match round % 100 {
            0 => format!(
                "kept := (fun () -> \"{round}\") :: !kept; floats := {round}.5 :: !floats;;"
            ),
            1 => format!(
                "let s = string_of_int {round} let () = kept := (fun () -> s) :: !kept; raise Exit;;"
            ),
            _ => format!("ignore (List.map (fun x -> x +. {round}.25) [1.]);;"),
        };
    }
    let session = run(
        MINIML,
        &[],
        phrases
            + "String.concat \" \" (List.map (fun f -> f ()) !kept), List.fold_left (+.) 0. !floats;;",
    );
    assert!(
        session.output.ends_with("(\"501 500 401 400 301 300 201 200 101 100 1 0\", 1503.)\n"),
        "{}",
        session.errors
    );
}

/// The peak of the toplevel's resident memory, in KiB, after so many phrases.
fn memory_after(count: usize) -> usize {
    let phrases: String = (0..count)
        .map(|n| format!("List.map (fun x{n} -> x{n}, \"{n}\", {n}.5) [{n}];;\n"))
        .collect();
    let timed = run("time", &["-f", "%M", MINIML], phrases);
    assert_eq!(timed.output.lines().count(), count);
    timed.errors.trim().parse().unwrap()
}

#[test]
fn phrases_that_define_nothing_take_no_memory() {
    let (few, many) = (memory_after(300), memory_after(3300));
    assert!(many < few + 1024, "{few} KiB, then {many} KiB");
}
