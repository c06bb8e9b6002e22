//! Runs each `.cmm` file in the folders beside this one. `docs/testing.md` has the directives.

mod directives;
mod errors;
mod runs;
mod xtensa;

use directives::File;
use libtest_mimic::{Arguments, Trial};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tamarack::ir::{Module, WordSize, text};
use tamarack::{isa, runtime};

const DECLARATIONS: &str = include_str!("declarations.cmm");
const WORDS: [WordSize; 2] = [WordSize::Bits32, WordSize::Bits64];

type Check = Box<dyn FnOnce(&File) -> Result<(), String> + Send>;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/filetests")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Parses a test's text, with more text that the harness has written.
fn parse(word: WordSize, name: &str, source: &str, driver: &str) -> Result<Module, String> {
    let mut parser = text::Parser::new(word);
    parser.source("the runtime", runtime::DECLARATIONS).source("declarations.cmm", DECLARATIONS);
    parser.source(name, source).source("the driver", driver);
    parser.parse().map_err(|error| error.to_string())
}

fn trials(path: &Path) -> Vec<Trial> {
    let name = path.strip_prefix(root()).unwrap().with_extension("").display().to_string();
    let file =
        File::read(&name, path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let file = Arc::new(file);
    let mut trials = Vec::new();
    let mut add = |variant: &dyn ToString, check: Check| {
        let file = Arc::clone(&file);
        let run = move || check(&file).map_err(Into::into);
        trials.push(Trial::test(format!("{name}::{}", variant.to_string()), run));
    };
    if !file.errors.is_empty() {
        add(&"errors", Box::new(errors::check));
    }
    for word in
        WORDS.into_iter().filter(|&word| file.runs.iter().any(|run| run.is_interpreted(word)))
    {
        add(
            &format!("interpreter{}", word.bits()),
            Box::new(move |file| runs::interpret(file, word)),
        );
    }
    for target in isa::all() {
        let triple = target.triple().to_string();
        if file.runs.iter().any(|run| run.is_compiled(&target)) {
            add(&triple, Box::new(move |file| runs::compile_and_run(file, &target)));
        }
    }
    assert!(!trials.is_empty(), "{name} has no directive");
    trials.extend(xtensa::trials(&file));
    trials
}

fn main() -> std::process::ExitCode {
    let folders = entries(&root()).into_iter().filter(|path| path.is_dir());
    let files = folders.flat_map(|folder| entries(&folder));
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "cmm"));
    libtest_mimic::run(&Arguments::from_args(), files.flat_map(|path| trials(&path)).collect())
        .exit_code()
}
