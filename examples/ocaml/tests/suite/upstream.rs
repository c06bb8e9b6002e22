//! The programs of OCaml's own test suite.

use super::*;
use std::sync::atomic::{AtomicUsize, Ordering};
use tempfile::TempDir;

const BENCHMARKS: [&str; 9] = [
    "misc-unsafe/almabench",
    "misc/bdd",
    "misc/boyer",
    "misc-unsafe/fft",
    "misc/nucleic",
    "misc-unsafe/quicksort",
    "misc/sieve",
    "misc-unsafe/soli",
    "misc/sorts",
];

/// One of each area that leans on the back end.
const SAMPLE: [&str; 12] = [
    "basic/tailcalls",
    "basic/boxedints",
    "basic/patmatch",
    "basic-float/tfloat_record",
    "basic-manyargs/manyargs",
    "callback/tcallback",
    "lib-bigarray/change_layout",
    "letrec-compilation/mixing_value_closures_1",
    "prim-bigstring/string_access",
    "prim-bswap/bswap",
    "runtime-errors/stackoverflow",
    "statmemprof/comballoc",
];

const BACKTRACES: [&str; 6] =
    ["backtrace2", "backtrace3", "inline_test", "methods", "names", "raw_backtrace"];

/// The default minor heap, and one of 4k words.
const HEAPS: [&str; 2] = ["", "s=4k"];

struct Program {
    path: PathBuf,
    /// The `name = "value"` lines of the comment that tells OCaml's test driver what to do.
    header: String,
}

impl Program {
    fn named(name: &str) -> Program {
        Program::at(SOURCE.join(format!("testsuite/tests/{name}.ml"))).unwrap()
    }

    fn at(path: PathBuf) -> Option<Program> {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        let header = text.rsplit_once("(* TEST")?.1.split_once("*)")?.0.to_owned();
        Some(Program { path, header })
    }

    fn setting(&self, name: &str) -> impl Iterator<Item = &str> {
        let assignments = self.header.lines().filter_map(|line| line.split_once('='));
        let mut values = assignments.filter(|(key, _)| key.trim_matches([' ', '+']) == name);
        values.next().map_or("", |(_, value)| value.trim().trim_matches('"')).split_whitespace()
    }

    /// Whether it is meant to be compiled, by any back end.
    fn is_native(&self) -> bool {
        !["* expect", "* toplevel", "-save-ir-after"].iter().any(|it| self.header.contains(it))
    }

    /// Elsewhere, programs that use Unix are about files, processes and sockets.
    fn gets_unix(&self) -> bool {
        self.path.parent().unwrap().ends_with("callback")
    }

    fn reference(&self) -> Option<String> {
        let bytes = fs::read(self.path.with_extension("reference")).ok()?;
        Some(String::from_utf8_lossy(&bytes).into())
    }

    /// Builds `a.out` in a new directory. `compiler` is a command and its first arguments.
    fn build(&self, compiler: &[&str]) -> Result<TempDir, String> {
        let directory = tempfile::tempdir().unwrap();
        let mut sources = Vec::new();
        if self.header.contains("include testing") {
            sources.push(SOURCE.join("testsuite/lib/testing.ml"));
        }
        sources.extend(self.setting("modules").map(|name| self.path.with_file_name(name)));
        sources.push(self.path.clone());
        sources.retain(|source| source.exists());
        let names = sources.iter().map(|source| source.file_name().unwrap());
        let mut build = command(directory.path(), compiler[0]);
        build.args(&compiler[1..]).args(["-w", "-a", "-alert", "-all"]);
        if self.gets_unix() {
            build.arg("unix.cmxa");
        }
        build.args(self.setting("flags")).args(self.setting("ocamlopt_flags")).args(names);
        copy_into(directory.path(), sources);
        match outcome(&mut build) {
            Outcome { status: Some(0), .. } => Ok(directory),
            failure => Err(format!("{}: {compiler:?}: {}", self.path.display(), failure.text)),
        }
    }

    fn run(&self, built: &TempDir, parameters: &str) -> Outcome {
        let given = self.setting("ocamlrunparam").chain([parameters]).collect::<Vec<_>>().join(",");
        let mut run = command(built.path(), "prlimit");
        run.args(["--stack=8388608", "--core=0", "./a.out"]);
        outcome(run.args(self.setting("arguments")).env("OCAMLRUNPARAM", given))
    }

    /// Checks what a build prints under each of the runtime's parameters.
    fn check(&self, compiler: &[&str], runs: &[(&str, Outcome)]) -> Result<(), String> {
        let built = self.build(compiler)?;
        for (parameters, expected) in runs {
            let found = self.run(&built, parameters);
            if found != *expected {
                let mut lines = found.text.lines().zip(expected.text.lines());
                let difference = lines.find(|(found, expected)| found != expected);
                let (name, status) = (self.path.display(), found.status);
                return Err(format!(
                    "{name}: {compiler:?} {parameters}: {status:?} {difference:?}"
                ));
            }
        }
        Ok(())
    }

    /// What the stock compiler's build prints under each of the runtime's parameters.
    fn stock<'a>(
        &self,
        flags: &[&str],
        all: &[&'a str],
    ) -> Result<Vec<(&'a str, Outcome)>, String> {
        let built = self.build(&[&[STOCK], flags].concat())?;
        Ok(all.iter().map(|&parameters| (parameters, self.run(&built, parameters))).collect())
    }
}

/// The `.ml` files in a directory and those below it.
fn sources(directory: &Path) -> Vec<PathBuf> {
    let below = files(directory, "").into_iter().filter(|path| path.is_dir());
    files(directory, "ml").into_iter().chain(below.flat_map(|path| sources(&path))).collect()
}

#[test]
fn benchmarks_match_their_references() {
    check_all(BENCHMARKS.map(Program::named), |program| {
        let expected = Outcome { status: Some(0), text: program.reference().unwrap() };
        program.check(&[BRIDGE], &HEAPS.map(|heap| (heap, expected.clone())))
    });
}

#[test]
fn a_sample_behaves_as_ocamlopts_build_does() {
    let settings = ["-linscan", "-compact", "-g"].into_iter().cycle();
    check_all(SAMPLE.map(Program::named).into_iter().zip(settings), |(program, setting)| {
        program.check(&[BRIDGE, "-self-check", setting], &program.stock(&[setting], &HEAPS)?)
    });
}

#[test]
fn backtraces_equal_ocamlopts() {
    check_all(BACKTRACES.map(|name| Program::named(&format!("backtrace/{name}"))), |program| {
        let runs = program.stock(&["-g"], &["b"])?;
        assert!(runs[0].1.text.contains("line"), "{runs:?}");
        program.check(&[BRIDGE, "-g"], &runs)
    });
}

/// Every program that the stock compiler builds from its header alone, and whose build succeeds
/// with the expected output, or with no output if none is recorded. `TAMARACK_OCAML_FILTER`
/// keeps only the paths that contain one of its comma-separated parts.
#[test]
#[ignore = "takes about five minutes"]
fn every_program_that_ocamlopt_passes() {
    let library = stdlib::build(BRIDGE);
    // The installed directory must not come after it, or its `Bigarray` would hide the library's.
    let library = ["-nostdlib", "-I", library.path().to_str().unwrap()];
    let filter = std::env::var("TAMARACK_OCAML_FILTER").unwrap_or_default();
    let wanted = |path: &PathBuf| filter.split(',').any(|it| path.to_string_lossy().contains(it));
    let paths = sources(&SOURCE.join("testsuite/tests")).into_iter().filter(wanted);
    let programs: Vec<_> = paths.filter_map(Program::at).filter(Program::is_native).collect();

    let (tried, passed) = (programs.len(), AtomicUsize::new(0));
    check_all(programs, |program| {
        let expected = Outcome { status: Some(0), text: program.reference().unwrap_or_default() };
        let mut runs = program.stock(&[], &HEAPS).unwrap_or_default();
        runs.retain(|(_, outcome)| *outcome == expected);
        if !runs.is_empty() {
            program.check(&[BRIDGE, "-self-check"], &runs)?;
            // The installed Unix is tied to the installed standard library.
            let library = if program.gets_unix() { &[] } else { &library[..] };
            program.check(&[&[BRIDGE, "-linscan"], library].concat(), &runs)?;
            println!("{}", program.path.strip_prefix(&*SOURCE).unwrap().display());
            passed.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    });
    let passed = passed.into_inner();
    println!("{passed} of {tried} programs pass with ocamlopt, and all of those with tamarack");
    assert!(passed > 0);
}
