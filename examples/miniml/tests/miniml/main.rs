//! The `miniml` command, judged by `ocaml`.

mod benchmarks;
mod code;
mod cortex_m;
mod errors;
mod library;
mod programs;
mod terminal;
mod toplevel;
mod xtensa;

use std::ffi::OsStr;
use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

const MINIML: &str = env!("CARGO_BIN_EXE_miniml");

#[derive(Debug)]
struct Outcome {
    status: Option<i32>,
    output: String,
    errors: String,
}

/// Runs a command to its end, with `input` as its standard input.
fn run(program: impl AsRef<OsStr>, arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
    let ended = Command::new("timeout")
        .arg("120")
        .arg(&program)
        .args(arguments)
        .stdin(file)
        .output()
        .unwrap();
    assert_ne!(ended.status.code(), Some(127), "{:?} is not installed", program.as_ref());
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Outcome {
        status: ended.status.code(),
        output: text(&ended.stdout),
        errors: text(&ended.stderr),
    }
}

impl Outcome {
    /// Requires the same standard output and status.
    #[track_caller]
    fn assert_like(&self, expected: &Outcome, what: &str) {
        let mut lines = self.output.lines().zip(expected.output.lines());
        if let Some((found, expected)) = lines.find(|(found, expected)| found != expected) {
            panic!("{what}\nexpected: {expected}\n   found: {found}\n{}", self.errors);
        }
        assert_eq!(self.status, expected.status, "{what}\n{}", self.errors);
        assert_eq!(self.output, expected.output, "{what}");
    }
}

/// The paths of the `.ml` files in one of this package's directories.
fn sources(directory: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(directory)).unwrap();
    let paths = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("ml".as_ref()));
    let mut paths: Vec<String> = paths.map(text_of).collect();
    paths.sort();
    paths
}

fn text_of(path: PathBuf) -> String {
    path.into_os_string().into_string().unwrap()
}
