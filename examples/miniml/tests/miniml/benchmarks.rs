//! Programs of OCaml's own test suite, from Debian's `ocaml-source` package, print their references.

use std::fs;

use tempfile::TempDir;

use crate::{MINIML, Outcome, run, text_of};

const PROGRAMS: [&str; 8] = [
    "misc/sieve",
    "misc-unsafe/quicksort",
    "misc-unsafe/soli",
    "misc/bdd",
    "misc/boyer",
    "misc/nucleic",
    "misc-unsafe/almabench",
    "misc-unsafe/fft",
];

/// Unpacks the suite's `misc` and `misc-unsafe` from the archive inside Debian's archive.
fn unpack() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let script = "tar -xOf /usr/src/ocaml-source-*.tar --wildcards '*.orig.tar.gz' |
        tar -xzC \"$0\" --strip-components=3 --wildcards '*/testsuite/tests/misc*'";
    let unpacked = run("sh", &["-c", script, directory.path().to_str().unwrap()], "");
    assert_eq!(unpacked.status, Some(0), "install ocaml-source: {}", unpacked.errors);
    directory
}

#[test]
fn they_match_their_references() {
    let directory = unpack();
    for (index, name) in PROGRAMS.into_iter().enumerate() {
        let [source, reference, object, executable] = ["ml", "reference", "o", "exe"]
            .map(|kind| text_of(directory.path().join(name).with_extension(kind)));
        let expected = Outcome {
            status: Some(0),
            output: fs::read_to_string(reference).unwrap(),
            errors: String::new(),
        };
        for opt in ["speed", "fast"] {
            run(MINIML, &["run", "--opt", opt, &source], "")
                .assert_like(&expected, &format!("{name} at {opt}"));
        }

        assert_eq!(run(MINIML, &["build", "--emit", "obj", "-o", &object, &source], "").errors, "");
        assert_eq!(run("cc", &[&object, "-lm", "-o", &executable], "").errors, "");
        run(&executable, &[], "").assert_like(&expected, &format!("{name} linked by cc"));

        // The last three call `sin`, which a static executable has no C library for.
        let built = run(MINIML, &["build", "-o", &executable, &source], "");
        if index < 5 {
            assert_eq!(built.errors, "");
            run(&executable, &[], "")
                .assert_like(&expected, &format!("{name} as a static executable"));
        } else {
            assert!(built.errors.contains("--emit obj"), "{built:?}");
        }
    }
}
