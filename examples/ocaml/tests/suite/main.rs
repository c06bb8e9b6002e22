//! The bridge on real OCaml, judged by the stock `ocamlopt` and by OCaml's own expected outputs.

mod command;
mod compiler;
mod programs;
mod stdlib;
mod upstream;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};

const STOCK: &str = "ocamlopt";
const BRIDGE: &str = env!("CARGO_BIN_EXE_tamarack-ocamlopt");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

/// OCaml's source tree, unpacked from Debian's ocaml-source package.
static SOURCE: LazyLock<PathBuf> = LazyLock::new(|| {
    let (scratch, name) = (Path::new(SCRATCH), "ocaml-4.13.1");
    let lock = File::create(scratch.join("ocaml.lock")).unwrap();
    lock.lock().unwrap();
    if !scratch.join(name).exists() {
        let unpacking = tempfile::tempdir_in(scratch).unwrap();
        let inner = "ocaml-4.13.1/ocaml_4.13.1.orig.tar.gz";
        let outer = ["xf", "/usr/src/ocaml-source-4.13.1.tar", "--strip-components=1", inner];
        succeed(command(unpacking.path(), "tar").args(outer));
        let inner = ["xf", "ocaml_4.13.1.orig.tar.gz", "--exclude=afl-instrumentation"];
        succeed(command(unpacking.path(), "tar").args(inner));
        fs::rename(unpacking.path().join(name), scratch.join(name)).unwrap();
    }
    scratch.join(name)
});

#[derive(Clone, Debug, PartialEq)]
struct Outcome {
    status: Option<i32>,
    /// Standard output and standard error, as they were interleaved.
    text: String,
}

fn command(directory: &Path, program: &str) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", "600", program]).current_dir(directory).stdin(Stdio::null());
    command.env("XDG_CACHE_HOME", SCRATCH).env_remove("OCAMLRUNPARAM").env_remove("OCAMLPARAM");
    // Debug info in bytecode would otherwise name the directory that it was compiled in.
    command.env("BUILD_PATH_PREFIX_MAP", format!(".={}", directory.display()));
    command
}

fn outcome(command: &mut Command) -> Outcome {
    let log = tempfile::NamedTempFile::new().unwrap();
    let stream = || log.as_file().try_clone().unwrap();
    let status = command.stdout(stream()).stderr(stream()).status().unwrap().code();
    Outcome { status, text: String::from_utf8_lossy(&fs::read(log.path()).unwrap()).into() }
}

fn succeed(command: &mut Command) -> String {
    let Outcome { status, text } = outcome(command);
    assert_eq!(status, Some(0), "{command:?}\n{text}");
    text
}

/// The entries of a directory with this extension, or with none, in order.
fn files(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let wanted = |path: &PathBuf| path.extension().unwrap_or_default() == extension;
    let mut files: Vec<_> = entries.filter(wanted).collect();
    files.sort();
    files
}

fn copy_into(directory: &Path, files: impl IntoIterator<Item = PathBuf>) {
    for file in files {
        fs::copy(&file, directory.join(file.file_name().unwrap())).unwrap();
    }
}

/// Checks items on every core, and fails with all their complaints.
fn check_all<T: Send>(
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    check: impl Fn(T) -> Result<(), String> + Sync,
) {
    let (queue, failures) = (Mutex::new(items.into_iter()), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            let items = std::iter::from_fn(|| queue.lock().unwrap().next());
            let failed = items.filter_map(|item| check(item).err());
            scope.spawn(|| failed.for_each(|failure| failures.lock().unwrap().push(failure)));
        }
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}
