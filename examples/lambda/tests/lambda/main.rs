//! The `lambda` command, as its users run it.

mod boards;
mod foreign;
mod language;
mod normalize;
mod refusals;

use std::io::Write;
use std::process::{Command, Output};

const STRATEGIES: [&str; 2] = ["compiled", "bubs"];

/// Runs `lambda ARGS FILE`, where the file holds `source`.
fn lambda(args: &[&str], source: &str) -> Output {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(source.as_bytes()).unwrap();
    let mut command = Command::new("timeout");
    command
        .args(["300", env!("CARGO_BIN_EXE_lambda")])
        .args(args)
        .arg(file.path())
        .output()
        .unwrap()
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Checks that both strategies print `expected`.
#[track_caller]
fn prints(args: &[&str], source: &str, expected: &str) {
    for strategy in STRATEGIES {
        let printed = succeeded(lambda(&[args, &["--strategy", strategy]].concat(), source));
        for (number, (line, expected)) in (1..).zip(printed.lines().zip(expected.lines())) {
            assert_eq!(line, expected, "line {number}, under {strategy} with {args:?}");
        }
        assert_eq!(printed, expected, "under {strategy} with {args:?}");
    }
}

/// Checks a source in which each term is followed by `--> ` and what it prints.
#[track_caller]
fn prints_as_noted(args: &[&str], source: &str) {
    let notes = source.lines().filter_map(|line| line.split_once("--> "));
    prints(args, source, &notes.map(|(_, value)| format!("{value}\n")).collect::<String>());
}
