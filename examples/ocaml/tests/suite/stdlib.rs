//! OCaml's standard library, compiled from source against the installed interfaces.

use super::*;
use tempfile::TempDir;

/// The directory of the installed standard library.
pub static INSTALLED: LazyLock<PathBuf> =
    LazyLock::new(|| succeed(command(Path::new("."), STOCK).arg("-where")).trim().into());

/// The units of an installed archive, in order, as the stems of their files.
pub fn units(archive: &str) -> Vec<String> {
    let description = succeed(command(&INSTALLED, "ocamlobjinfo").arg(archive));
    let names = description.lines().filter_map(|line| line.strip_prefix("Name: "));
    names.map(|name| name[..1].to_lowercase() + &name[1..]).collect()
}

/// Compiles each unit of the library to a file with this extension, in a new directory.
pub fn compile(compiler: &str, extension: &str) -> (TempDir, Vec<String>) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path();
    copy_into(path, ["cmi", "ml", "mli"].iter().flat_map(|extension| files(&INSTALLED, extension)));
    copy_into(
        path,
        ["stdlib.ml", "expand_module_aliases.awk"].map(|it| SOURCE.join("stdlib").join(it)),
    );
    let units = units("stdlib.cmxa").into_iter().chain(["std_exit".into()]);
    let compile = |unit: String| {
        let name = unit.trim_start_matches("stdlib__");
        let (source, output) =
            (name[..1].to_lowercase() + &name[1..], format!("{unit}.{extension}"));
        // OCaml's own script gives each unit's flags, in the shell's syntax.
        let script = r#"AWK=awk; eval "\"\$0\" $(sh "$1" "$2") -nostdlib -g -w -a -c -o $2 $3.ml""#;
        let mut shell = command(path, "sh");
        shell.args(["-c", script, compiler]).arg(SOURCE.join("stdlib/Compflags"));
        succeed(shell.args([&output, &source]).env("AWK", "awk"));
        output
    };
    let outputs = units.map(compile).collect();
    (directory, outputs)
}

/// A directory that can replace the installed one, for native code.
pub fn build(compiler: &str) -> TempDir {
    let (directory, mut units) = compile(compiler, "cmx");
    units.pop_if(|unit| unit == "std_exit.cmx");
    succeed(command(directory.path(), compiler).args(["-a", "-o", "stdlib.cmxa"]).args(units));
    let runtimes = ["libasmrun.a", "libasmruni.a"];
    copy_into(directory.path(), runtimes.map(|name| INSTALLED.join(name)));
    let (headers, link) = (INSTALLED.join("caml"), directory.path().join("caml"));
    std::os::unix::fs::symlink(headers, link).unwrap();
    directory
}
