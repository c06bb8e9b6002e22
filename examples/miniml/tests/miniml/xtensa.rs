//! Programs on the ESP32 and the ESP8266, in QEMU.

use crate::programs::sample;
use crate::{MINIML, run, sources};

const ESP32: &str = "xtensa-esp32-none-elf";
const ESP8266: &str = "xtensa-esp8266-none-elf";

const SETTINGS: [&[&str]; 4] = [
    &["--opt", "size"],
    &["--opt", "speed", "--gc-stress"],
    &["--opt", "speed"],
    &["--opt", "size", "--gc-stress"],
];

/// Runs each program on each chip, at the settings that `choose` picks by a number.
fn agree_with_ocaml(choose: fn(usize) -> &'static [&'static [&'static str]]) {
    let programs = sources("tests/programs/portable");
    assert!(programs.len() >= 30);
    for (index, path) in programs.iter().enumerate() {
        let expected = run("ocaml", &[path], "");
        for (chip, target) in [ESP32, ESP8266].into_iter().enumerate() {
            for &setting in choose(2 * index + chip) {
                let arguments = [&["run", "--target", target, path], setting].concat();
                run(MINIML, &arguments, "").assert_like(&expected, &arguments.join(" "));
            }
        }
    }
}

#[test]
fn each_program_on_one_chip_at_one_setting() {
    agree_with_ocaml(|turn| {
        if turn % 4 == 0 || turn % 4 == 3 { &SETTINGS[turn / 4 % 4..][..1] } else { &[] }
    });
}

#[test]
#[ignore = "takes several minutes"]
fn each_program_on_both_chips_at_every_setting() {
    agree_with_ocaml(|_| &SETTINGS);
}

#[test]
fn a_million_task_switches_fit_in_32_kib() {
    let threads = run(MINIML, &["run", "--target", ESP32, "--heap", "32K", &sample("threads")], "");
    let last = threads.output.lines().last();
    assert!(threads.status == Some(0) && last.unwrap().starts_with("1000000 "), "{threads:?}");
}
