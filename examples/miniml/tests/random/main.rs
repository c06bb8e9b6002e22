//! Random well-typed programs must print under `miniml run` what they print under `ocaml`.
//!
//! `MINIML_RANDOM_SEEDS=100..5000` runs a longer campaign. `MINIML_RANDOM_TARGET=thumbv6m-none-eabi`
//! runs it on a cross target, with programs whose integers all fit 31 bits.

mod expression;
mod library;
mod pattern;
mod program;
mod scope;
mod types;

use std::env;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Output};

use scope::Integers;

/// The seeds take these in turn. Their number is odd, so each meets both widths of integer.
const SETTINGS: [&[&str]; 5] = [
    &["--opt", "speed"],
    &["--opt", "fast"],
    &["--opt", "size"],
    &["--opt", "speed", "--gc-stress"],
    &["--opt", "fast", "--gc-stress"],
];

fn seeds() -> Range<u64> {
    let text = env::var("MINIML_RANDOM_SEEDS").unwrap_or("0..10".into());
    let bounds = text.split_once("..").and_then(|(a, b)| Some(a.parse().ok()?..b.parse().ok()?));
    bounds.expect("MINIML_RANDOM_SEEDS is a range such as 0..100")
}

fn run(program: &str, arguments: &[&str], source: &Path) -> Output {
    let output =
        Command::new("timeout").args(["120", program]).args(arguments).arg(source).output();
    output.expect("`timeout` runs")
}

/// Says where `ours` departs from `theirs`, if it does.
fn difference(ours: &Output, theirs: &Output) -> Option<String> {
    if ours.status == theirs.status && ours.stdout == theirs.stdout {
        return None;
    }
    let [found, expected] = [ours, theirs].map(|output| String::from_utf8_lossy(&output.stdout));
    let same = found.lines().zip(expected.lines()).take_while(|(a, b)| a == b).count();
    let [found, expected] = [&found, &expected].map(|text| text.lines().nth(same).unwrap_or(""));
    // Hundreds of warnings come before whatever went wrong.
    let errors = String::from_utf8_lossy(&ours.stderr);
    let lines: Vec<_> = errors.lines().collect();
    let errors = lines[lines.len().saturating_sub(6)..].join("\n");
    Some(format!("{}\n   ocaml: {expected}\n  miniml: {found}\n{errors}", ours.status))
}

#[test]
fn random_programs_agree_with_ocaml() {
    let target = env::var("MINIML_RANDOM_TARGET").ok();
    let mut failures = Vec::new();
    for seed in seeds() {
        let wide = target.is_none() && seed % 2 == 0;
        let text = program::generate(seed, if wide { Integers::Wide } else { Integers::Narrow });
        // The file outlives a failure, so that it can be run again by hand.
        let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random_{seed}.ml"));
        fs::write(&source, text).unwrap();

        let theirs = run("ocaml", &[], &source);
        let errors = String::from_utf8_lossy(&theirs.stderr);
        assert!(theirs.status.success(), "`ocaml {}` failed: {errors}", source.display());

        let mut arguments = vec!["run"];
        arguments.extend(SETTINGS[seed as usize % SETTINGS.len()]);
        arguments.extend(target.iter().flat_map(|triple| ["--target", triple]));
        match difference(&run(env!("CARGO_BIN_EXE_miniml"), &arguments, &source), &theirs) {
            None => fs::remove_file(&source).unwrap(),
            Some(report) => {
                let command = arguments.join(" ");
                failures.push(format!("miniml {command} {}: {report}", source.display()));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
