//! Calls to and from GCC's code, through the generated header.

use crate::{STRATEGIES, lambda, succeeded};
use std::process::Command;

#[test]
fn c_calls_exports_that_call_c() {
    let source = include_str!("library.lam");
    let directory = tempfile::tempdir().unwrap();
    let path = |name: &str| directory.path().join(name).to_str().unwrap().to_owned();
    std::fs::write(path("library.h"), succeeded(lambda(&["header"], source))).unwrap();
    std::fs::write(path("caller.c"), include_str!("caller.c")).unwrap();
    for strategy in STRATEGIES {
        let object = path("library.o");
        let args = [
            "build",
            "--emit",
            "obj",
            "--opt",
            "fast",
            "--gc-stress",
            "--strategy",
            strategy,
            "-o",
            &object,
        ];
        succeeded(lambda(&args, source));
        let cc = ["-Wall", "-Werror", &path("caller.c"), &object, "-o", &path("caller")];
        succeeded(Command::new("cc").args(cc).output().unwrap());

        let output = Command::new("timeout").args(["60", &path("caller")]).output().unwrap();
        let expected =
            "12200160415121876738 9223372036854775807 1.5\nhere 111 -7 55\nnull 112 -7 55\n-1\n";
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "error: `fib` must return u64\n");
        assert_eq!(output.status.code(), Some(2));
    }
}
