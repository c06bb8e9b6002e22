//! OCaml's bytecode compiler, compiled from source.

use super::*;
use stdlib::INSTALLED;
use tempfile::TempDir;

const DIRECTORIES: [&str; 7] =
    ["utils", "parsing", "typing", "lambda", "file_formats", "bytecomp", "driver"];

/// Makes the sources that OCaml's build generates, with the installed tools.
const GENERATE: &str = "./configure --quiet
    make -s utils/config.ml utils/domainstate.ml lambda/runtimedef.ml
    cp boot/menhir/menhirLib.ml parsing/camlinternalMenhirLib.ml
    sed s/MenhirLib/CamlinternalMenhirLib/g boot/menhir/parser.ml > parsing/parser.ml
    ocamllex -q parsing/lexer.mll
    ocamllex -q tools/make_opcodes.mll
    ocaml tools/make_opcodes.ml -opcodes < runtime/caml/instruct.h > bytecomp/opcodes.ml";

/// Builds `ocamlc`, and the library that it runs on, in a new directory.
fn build(compiler: &str, tree: &Path) -> TempDir {
    let directory = stdlib::build(compiler);
    let path = directory.path();
    copy_into(path, files(&INSTALLED.join("compiler-libs"), "cmi"));
    let sources =
        |extension| DIRECTORIES.iter().flat_map(move |it| files(&tree.join(it), extension));
    copy_into(path, sources("ml").chain(sources("mli")));
    let archives = ["compiler-libs/ocamlcommon.cmxa", "compiler-libs/ocamlbytecomp.cmxa"];
    let units = archives.into_iter().flat_map(stdlib::units).chain(["main".into()]);
    let mut build = command(path, compiler);
    // Each source then seems to have an interface, and so is checked against the installed one.
    build.args(["-nostdlib", "-g", "-w", "-a", "-intf-suffix", ".ml", "-o", "ocamlc"]);
    succeed(build.args(units.flat_map(|unit| ["-impl".into(), format!("{unit}.ml")])));
    directory
}

#[test]
#[ignore = "takes a few minutes"]
fn ocamlc_compiles_the_library_to_the_same_bytes() {
    let tree = tempfile::tempdir().unwrap();
    succeed(command(&SOURCE, "cp").args(["-r", "."]).arg(tree.path()));
    succeed(command(tree.path(), "sh").args(["-ec", GENERATE]));
    let [ours, stock] = [BRIDGE, STOCK].map(|compiler| {
        let built = build(compiler, tree.path());
        let (library, units) =
            stdlib::compile(built.path().join("ocamlc").to_str().unwrap(), "cmo");
        units
            .into_iter()
            .map(|unit| (fs::read(library.path().join(&unit)).unwrap(), unit))
            .collect()
    });
    let (ours, stock): (Vec<_>, Vec<_>) = (ours, stock);
    assert!(ours.len() > 60 && ours.len() == stock.len());
    for ((ours, unit), (stock, _)) in ours.iter().zip(&stock) {
        assert!(ours == stock, "{unit} differs");
    }
}
