//! Programs on the Cortex-M0+: in QEMU, and as Pico images in two models of the RP2040.

use crate::programs::sample;
use crate::{MINIML, Outcome, run, sources, text_of};
use std::fs;
use tamarack_armv6m_emulator::pico::{Pico, flash_of};

fn in_qemu(path: &str, options: &[&str], input: &str) -> Outcome {
    run(MINIML, &[&["run", "--target", "thumbv6m-none-eabi", path], options].concat(), input)
}

fn agree_with_ocaml(options: &[&str]) {
    let programs = sources("tests/programs/portable");
    assert!(programs.len() >= 30);
    for path in &programs {
        in_qemu(path, options, "").assert_like(&run("ocaml", &[path], ""), path);
    }
}

#[test]
fn optimised_for_size() {
    agree_with_ocaml(&["--opt", "size"]);
}

#[test]
fn optimised_for_speed_under_gc_stress() {
    agree_with_ocaml(&["--opt", "speed", "--gc-stress"]);
}

#[test]
fn standard_input_arrives() {
    let (path, input) = (sample("word_count"), "the cat and the hat\nand the bat\n");
    in_qemu(&path, &[], input).assert_like(&run("ocaml", &[&path], input), &path);
}

#[test]
fn a_million_task_switches_fit_in_32_kib() {
    let threads = in_qemu(&sample("threads"), &["--heap", "32K"], "");
    assert!(threads.output.lines().last().unwrap().starts_with("1000000 "), "{threads:?}");
    assert_eq!(threads.status, Some(0));
}

#[test]
fn deep_recursion_raises_and_leaves_the_heap_alone() {
    let program = "
        let kept = List.init 100 string_of_int
        let rec deep n = string_of_int n :: deep (n + 1)
        let () = for _ = 1 to 3 do try ignore (deep 0) with Stack_overflow -> print_char '!' done
        let () = print_int (List.fold_left (fun sum s -> sum + int_of_string s) 0 kept)";
    assert_eq!(in_qemu("-", &["--stack", "4K"], program).output, "!!!4950");
}

/// Builds a sample, and returns the file and what the command said.
fn uf2(name: &str, options: &[&str]) -> (Option<Vec<u8>>, String) {
    let directory = tempfile::tempdir().unwrap();
    let (source, path) = (sample(name), text_of(directory.path().join("out.uf2")));
    let arguments = ["build", "--board", "pico", "--emit", "uf2", &source, "-o", &path];
    let errors = run(MINIML, &[&arguments, options].concat(), "").errors;
    (fs::read(path).ok(), errors)
}

#[test]
fn hello_takes_under_6_kib_and_a_build_says_what_it_needs() {
    let (file, usage) = uf2("hello", &[]);
    assert!(flash_of(&file.unwrap()).unwrap().len() < 6 << 10, "{usage}");
    assert!(usage.contains("flash: ") && usage.contains("RAM: "), "{usage}");
    let (file, error) = uf2("hello", &["--memory", "flash=1K"]);
    assert!(file.is_none() && error.contains("flash"), "{error}");
}

const GREETING: &str = "Hello from mini-ML!\r\n";

#[track_caller]
fn assert_blinks(edges: &[u32]) {
    assert_eq!(edges.len(), 5, "{edges:?}");
    assert!(edges.windows(2).all(|pair| (pair[1] - pair[0]).abs_diff(250_000) < 500), "{edges:?}");
}

#[test]
fn blink_runs_in_rp2040_emu() {
    let mut pico = Pico::new(&uf2("blink", &[]).0.unwrap()).unwrap();
    assert_blinks(&pico.run(1_100_000, 25).unwrap());
    assert_eq!(pico.uart(), GREETING.as_bytes());
}

#[test]
#[ignore = "installs rp2040js with npm"]
fn blink_runs_in_rp2040js() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name| text_of(directory.path().join(name));
    let installed = run("npm", &["install", "--prefix", &path(""), "rp2040js@1.4.3"], "");
    assert_eq!(installed.status, Some(0), "{installed:?}");
    fs::write(path("flash"), flash_of(&uf2("blink", &[]).0.unwrap()).unwrap()).unwrap();
    fs::write(path("run.mjs"), include_str!("rp2040js.mjs")).unwrap();
    let ran = run("node", &[&path("run.mjs"), &path("flash")], "");
    assert_eq!((ran.status, &*ran.output), (Some(0), GREETING), "{ran:?}");
    assert_blinks(&ran.errors.lines().map(|line| line.parse().unwrap()).collect::<Vec<_>>());
}
