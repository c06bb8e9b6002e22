//! Builds the OCaml half of the bridge on first use, against the installed compiler's libraries.

use crate::Error;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

const SOURCES: [(&str, &str); 2] = [
    ("export.ml", include_str!("../front/export.ml")),
    ("front.ml", include_str!("../front/front.ml")),
];

/// What `ocamlopt -config` must say, for Cmm and the runtime to be the ones described here.
const CONFIGURATION: [(&str, &str); 5] = [
    ("version", "4.13.1"),
    ("architecture", "amd64"),
    ("system", "linux"),
    ("flambda", "false"),
    ("with_frame_pointers", "false"),
];

const BUILD: &str = "-I +compiler-libs -w +a-4-40-41-42-44-45-70 -strict-sequence -o front \
                     ocamlcommon.cmxa ocamlbytecomp.cmxa ocamloptcomp.cmxa";

/// A command that takes ocamlopt's arguments, and runs `back_end --back-end` on each unit's Cmm.
///
/// Its executable is kept in `$XDG_CACHE_HOME/tamarack`, or `~/.cache/tamarack`.
pub fn front_end(back_end: &Path) -> Result<Command, Error> {
    let ocamlopt = find_ocamlopt(back_end)?;
    let given = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let cache = given.or_else(|| Some(env::home_dir()?.join(".cache"))).ok_or_else(|| {
        Error::Installation("there is no home directory for a cache: set XDG_CACHE_HOME".into())
    })?;
    let cache = cache.join("tamarack");
    let installed = fs::metadata(&ocamlopt).and_then(|metadata| metadata.modified()).ok();
    let key = rustc_hash::FxBuildHasher.hash_one((SOURCES, BUILD, &ocamlopt, installed));
    let executable = cache.join(format!("ocaml-front-{key:016x}"));
    if !executable.exists() {
        check_configuration(&ocamlopt)?;
        build(&ocamlopt, &cache, &executable).map_err(|cause| {
            Error::Installation(format!(
                "cannot build the front end in {}: {cause}",
                cache.display()
            ))
        })?;
    }
    let mut command = Command::new(executable);
    command.env("TAMARACK_BACK_END", back_end);
    Ok(command)
}

/// The first `ocamlopt` in the search path that is not a link to the bridge itself.
fn find_ocamlopt(bridge: &Path) -> Result<PathBuf, Error> {
    let path = env::var_os("PATH").unwrap_or_default();
    let candidates = env::split_paths(&path).map(|directory| directory.join("ocamlopt"));
    let mut found = candidates.filter_map(|candidate| fs::canonicalize(candidate).ok());
    found.find(|found| found != bridge).ok_or_else(|| {
        Error::Installation(
            "ocamlopt is missing: install OCaml 4.13.1 and its compiler-libs".into(),
        )
    })
}

/// The standard output of the stock compiler.
fn run(ocamlopt: &Path, directory: &Path, args: &[&str]) -> io::Result<String> {
    let mut command = Command::new(ocamlopt);
    // These are meant for the user's program.
    command.env_remove("OCAMLPARAM").env_remove("OCAMLLIB").env_remove("CAMLLIB");
    let output = command.args(args).current_dir(directory).output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim_end()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn check_configuration(ocamlopt: &Path) -> Result<(), Error> {
    let name = ocamlopt.display();
    let configuration = run(ocamlopt, Path::new("."), &["-config"])
        .map_err(|cause| Error::Installation(format!("cannot run {name}: {cause}")))?;
    for (key, needed) in CONFIGURATION {
        let mut settings = configuration.lines().filter_map(|line| line.split_once(": "));
        let found =
            settings.find(|setting| setting.0 == key).map_or("unknown", |setting| setting.1);
        if found != needed {
            let message = format!("{name} has {key} {found}, but tamarack-ocamlopt needs {needed}");
            return Err(Error::Installation(message));
        }
    }
    Ok(())
}

fn build(ocamlopt: &Path, cache: &Path, executable: &Path) -> io::Result<()> {
    fs::create_dir_all(cache)?;
    // Of the jobs of a parallel make, one builds and the others wait.
    let lock = File::create(cache.join("lock"))?;
    lock.lock()?;
    if executable.exists() {
        return Ok(());
    }
    let directory = tempfile::tempdir_in(cache)?;
    let mut args: Vec<_> = BUILD.split_whitespace().collect();
    for (name, text) in SOURCES {
        fs::write(directory.path().join(name), text)?;
        args.push(name);
    }
    run(ocamlopt, directory.path(), &args)?;
    fs::rename(directory.path().join("front"), executable)
}
