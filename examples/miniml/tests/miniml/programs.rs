//! Our own programs print what `ocaml` prints, and end with the same status.

use std::sync::LazyLock;

use crate::{MINIML, Outcome, run, sources, text_of};

/// Each program's path, and what it does under `ocaml`.
static PROGRAMS: LazyLock<Vec<(String, Outcome)>> = LazyLock::new(|| {
    let paths = [sources("tests/programs/portable"), sources("tests/programs/host")].concat();
    assert!(paths.len() >= 40);
    paths.into_iter().map(|path| (path.clone(), run("ocaml", &[&path], ""))).collect()
});

const SETTINGS: [&[&str]; 3] = [&["--opt", "speed"], &["--opt", "size", "-g"], &["--opt", "fast"]];

/// Each program is under `--gc-stress` at one of the settings; at all, with `MINIML_STRESS_ALL` set.
fn agree_with_ocaml(setting: usize) {
    let stress_all = std::env::var_os("MINIML_STRESS_ALL").is_some();
    for (index, (path, expected)) in PROGRAMS.iter().enumerate() {
        let mut arguments = [&["run", path], SETTINGS[setting]].concat();
        // Each collection walks the whole stack, so under stress that must be small.
        if (stress_all || index % SETTINGS.len() == setting) && !path.contains("deep_recursion") {
            arguments.extend(["--gc-stress", "--stack", "256K"]);
        }
        run(MINIML, &arguments, "").assert_like(expected, &arguments.join(" "));
    }
}

#[test]
fn optimised_for_speed() {
    agree_with_ocaml(0);
}

#[test]
fn optimised_for_size() {
    agree_with_ocaml(1);
}

#[test]
fn compiled_fast() {
    agree_with_ocaml(2);
}

pub fn sample(name: &str) -> String {
    format!("{}/samples/{name}.ml", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn the_samples_that_need_no_board() {
    for name in ["hello", "derivative", "mandelbrot", "word_count"] {
        let input = "the cat and the hat\nand the bat\n";
        run(MINIML, &["run", &sample(name)], input)
            .assert_like(&run("ocaml", &[&sample(name)], input), name);
    }
}

#[test]
fn blink_prints_a_trace_on_the_host() {
    let blinked = run(MINIML, &["run", &sample("blink")], "");
    assert_eq!(
        blinked
            .output
            .matches("[board] pin 25 high\n[board] sleep 250 ms\n[board] pin 25 low\n")
            .count(),
        3
    );
}

#[test]
fn a_million_task_switches_fit_in_64_kib() {
    let threads = run(MINIML, &["run", "--heap", "64K", &sample("threads")], "");
    let last: Vec<&str> = threads.output.lines().last().unwrap().split(' ').collect();
    assert_eq!((threads.status, last[0]), (Some(0), "1000000"), "{threads:?}");
    assert!(last[3].parse::<u32>().unwrap() >= 1_000_000);
}

#[test]
fn a_hundred_million_tail_calls_with_sixteen_arguments_need_no_stack() {
    let program = "
        let rec ping n a b c d e f g h i j k l m o p =
          if n = 0 then a + 2 * b + 3 * p else pong (n - 1) b c d e f g h i j k l m o p a
        and pong n a b c d e f g h i j k l m o p = !next (n - 1) b c d e f g h i j k l m o p a
        and next = ref ping
        let () = print_int (ping 100_000_000 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)";
    // 10^8 rotations of fifteen values leave 11 first.
    assert_eq!(
        run(MINIML, &["run", "--stack", "16K", "-"], program).output,
        (11 + 2 * 12 + 3 * 10).to_string()
    );
}

#[test]
fn a_full_heap_is_an_exception() {
    let program = r#"
        let rec grow l = grow (0 :: l)
        let () = try grow [] with Out_of_memory -> print_string "full "
        let () = let l = ref [] in try while true do l := 0 :: !l done with Out_of_memory -> ()
        let () = print_int (List.length (List.init 100 succ))"#;
    assert_eq!(run(MINIML, &["run", "--heap", "64K", "-"], program).output, "full 100");
}

#[test]
fn arguments_reach_the_program_in_memory_and_in_an_executable() {
    let program =
        "let () = Array.iteri (fun i a -> if i > 0 then print_endline a) Sys.argv; exit 7";
    let directory = tempfile::tempdir().unwrap();
    let executable = text_of(directory.path().join("echo"));
    assert_eq!(run(MINIML, &["build", "-", "-o", &executable], program).status, Some(0));
    for ran in [
        run(MINIML, &["run", "-", "--", "a b", "-é"], program),
        run(&executable, &["a b", "-é"], ""),
    ] {
        assert_eq!((ran.status, &*ran.output), (Some(7), "a b\n-é\n"));
    }
}

#[test]
fn files_as_editors_save_them() {
    let clean = "(* caf\u{e9} *)\nlet () =\n\tprint_string \"a\\\n   b\nc\"\n;; assert false";
    let expected = run(MINIML, &["run", "-"], clean);
    assert_eq!((&*expected.output, expected.status), ("ab\nc", Some(2)));
    let latin1: Vec<u8> = clean.chars().map(|character| character as u8).collect();
    for variant in
        [clean.replace('\n', "\r\n").into_bytes(), format!("\u{feff}{clean}").into_bytes(), latin1]
    {
        let ran = run(MINIML, &["run", "-"], variant);
        assert_eq!((&ran.output, &ran.errors), (&expected.output, &expected.errors));
    }
}

#[test]
fn the_smallest_heap_has_room_for_output() {
    let path = sample("hello");
    run(MINIML, &["run", &path, "--heap", "8K"], "")
        .assert_like(&run("ocaml", &[&path], ""), &path);
}

#[test]
fn a_program_knows_its_file_by_the_name_that_ocaml_gives() {
    let directory = tempfile::tempdir().unwrap();
    let program =
        "try assert false with Assert_failure (file, _, _) -> print_string (file ^ __FILE__)";
    std::fs::write(directory.path().join("a.ml"), program).unwrap();
    let inside = directory.path().to_str().unwrap();
    for path in ["a.ml", "./a.ml"] {
        run("env", &["-C", inside, MINIML, "run", path], "")
            .assert_like(&run("env", &["-C", inside, "ocaml", path], ""), path);
    }
}
