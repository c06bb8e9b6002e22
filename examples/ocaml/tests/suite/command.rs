//! `tamarack-ocamlopt` in the place of `ocamlopt`.

use super::*;
use std::os::unix::fs::{PermissionsExt, symlink};
use tempfile::TempDir;

fn project() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("my lib")).unwrap();
    for (name, text) in [
        ("my lib/base.mli", "val ( +! ) : int array -> int -> int"),
        ("my lib/base.ml", "let[@inline never] ( +! ) a i = a.(i) + 1"),
        ("main.ml", "let () = print_int Base.([| 41 |] +! 0)"),
        ("wrong.ml", "let x = 1 + \"one\""),
    ] {
        fs::write(directory.path().join(name), text).unwrap();
    }
    directory
}

/// Arguments are separated by commas.
fn call(directory: &TempDir, program: &str, arguments: &str) -> Outcome {
    outcome(command(directory.path(), program).args(arguments.split_terminator(',')))
}

fn printed(text: &str) -> Outcome {
    Outcome { status: Some(0), text: text.into() }
}

#[test]
fn mixes_with_the_stock_compiler() {
    for (library, program) in [(BRIDGE, STOCK), (STOCK, BRIDGE)] {
        let it = project();
        let archive =
            "-a,-unsafe,-inline,200,-I,my lib,my lib/base.mli,my lib/base.ml,-o,base.cmxa";
        assert_eq!(call(&it, library, archive), printed(""));
        assert_eq!(call(&it, program, "-c,-I,my lib,main.ml"), printed(""));
        assert_eq!(call(&it, program, "base.cmxa,main.cmx,-o,main"), printed(""));
        assert_eq!(call(&it, "./main", ""), printed("42"));
    }
}

#[test]
fn writes_the_same_cmx_and_needs_no_assembler() {
    let cmx = |compiler, path: Option<&Path>| {
        let it = project();
        let mut compile = Command::new(compiler);
        compile.current_dir(it.path().join("my lib")).env("XDG_CACHE_HOME", SCRATCH);
        compile.envs(path.map(|path| ("PATH", path)));
        succeed(compile.args(["-c", "-S", "base.mli", "base.ml"]));
        let listing = fs::read_to_string(it.path().join("my lib/base.s")).unwrap();
        (fs::read(it.path().join("my lib/base.cmx")).unwrap(), listing.contains("; safepoint"))
    };
    let (stock, _) = cmx(STOCK, None);
    // The first use builds the front end, which does need the assembler.
    assert_eq!(cmx(BRIDGE, None), (stock.clone(), true));
    let tools = tempfile::tempdir().unwrap();
    let ocamlopt = succeed(command(tools.path(), "sh").args(["-c", "command -v ocamlopt"]));
    symlink(ocamlopt.trim(), tools.path().join(STOCK)).unwrap();
    assert_eq!(cmx(BRIDGE, Some(tools.path())), (stock, true));
}

#[test]
fn plug_ins_load() {
    let it = project();
    fs::write(it.path().join("host.ml"), "let () = Dynlink.loadfile \"./main.cmxs\"").unwrap();
    let plug_in = "-shared,-I,my lib,my lib/base.mli,my lib/base.ml,main.ml,-o,main.cmxs";
    assert_eq!(call(&it, BRIDGE, plug_in), printed(""));
    assert_eq!(call(&it, BRIDGE, "dynlink.cmxa,host.ml"), printed(""));
    assert_eq!(call(&it, "./a.out", ""), printed("42"));
}

#[test]
fn fails_as_the_stock_compiler_does() {
    let it = project();
    for arguments in ["wrong.ml", "gone.ml", "main.cmx"] {
        assert_eq!(call(&it, BRIDGE, arguments), call(&it, STOCK, arguments));
    }
    let message = "tamarack-ocamlopt: -dlinear needs ocamlopt's own back end.\n";
    let refusal = Outcome { status: Some(2), text: message.into() };
    assert_eq!(call(&it, BRIDGE, "-dlinear,main.ml"), refusal);
}

#[test]
fn needs_the_right_ocaml() {
    let tools = tempfile::tempdir().unwrap();
    let message = || outcome(Command::new(BRIDGE).env("PATH", tools.path()).arg("a.ml")).text;
    assert!(message().contains("ocamlopt is missing"));
    // Made by another process, so that no child of this one has it open for writing.
    succeed(
        command(tools.path(), "sh")
            .args(["-c", "printf '#!/bin/sh\necho version: 5.2.0' > ocamlopt"]),
    );
    fs::set_permissions(tools.path().join(STOCK), PermissionsExt::from_mode(0o755)).unwrap();
    assert!(message().contains("has version 5.2.0, but tamarack-ocamlopt needs 4.13.1"));
}
