//! Programs of OCaml's test suite, from Debian's `ocaml-source` package.

use crate::Bench;
use crate::measure::Process;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Program {
    /// Its path in the test suite, without the extension.
    path: &'static str,
    /// Text to replace, so that it runs long enough to time.
    edits: &'static [(&'static str, &'static str)],
    pub args: &'static [&'static str],
    /// The modules beside it that it needs, in order. Each has an interface.
    pub modules: &'static [&'static str],
}

const fn program(path: &'static str, edits: &'static [(&'static str, &'static str)]) -> Program {
    Program { path, edits, args: &[], modules: &[] }
}

/// The benchmarks that lie within mini-ML.
pub static MINIML: [Program; 8] = [
    program(
        "misc/sieve",
        &[("(sieve 50000);", "(for round = 2 to 100 do ignore (sieve 50000) done; sieve 50000);")],
    ),
    program("misc-unsafe/quicksort", &[("main(); exit 0", "for round = 1 to 100 do main () done")]),
    program(
        "misc-unsafe/soli",
        &[(
            "let _ = if solve 0 then (print_string \"\\n\"; print_board board)",
            "let start = Array.map Array.copy board
             let _ = for round = 1 to 300 do
               Array.iteri (fun i row -> Array.blit row 0 board.(i) 0 (Array.length row)) start;
               counter := 0;
               if solve 0 then print_board board
             done",
        )],
    ),
    program(
        "misc-unsafe/almabench",
        &[
            ("(* Benchmark *)\n(**", ""),
            ("done\n**)", "done;\nPrintf.printf \"%.2f\\n\" position.(0)"),
        ],
    ),
    Program { args: &["24"], ..program("misc/bdd", &[]) },
    program("misc/boyer", &[("for i = 1 to 10 do", "for i = 1 to 100 do")]),
    program(
        "misc-unsafe/fft",
        &[(
            "let np = ref 16 in for i = 1 to 15 do test !np; np := !np*2 done",
            "for round = 1 to 10 do let np = ref 16 in for i = 1 to 15 do test !np; np := !np*2 done done",
        )],
    ),
    program("misc/nucleic", &[("let _ = main ()", "let _ = for round = 1 to 100 do main () done")]),
];

/// Those that need the rest of OCaml, or are too simple to say much about mini-ML.
pub static OTHERS: [Program; 5] = [
    program("misc/sorts", &[]),
    Program {
        modules: &["terms", "equations", "orderings", "kb"],
        ..program(
            "misc-kb/kbmain",
            &[(
                "kb_complete greater [] geom_rules",
                "for round = 1 to 20 do kb_complete greater [] geom_rules done",
            )],
        )
    },
    program("misc/hamming", &[("(88000, 88100)", "(880000, 880100)")]),
    program("misc/takc", &[("repeat 200", "repeat 4000")]),
    program("misc/taku", &[("repeat 200", "repeat 4000")]),
];

impl Program {
    pub fn name(&self) -> &'static str {
        self.path.rsplit_once('/').map_or(self.path, |(_, name)| name)
    }

    /// Its source, as the test suite has it.
    pub fn original(&self, bench: &Bench) -> Result<PathBuf> {
        Ok(sources(bench)?.join("testsuite/tests").join(self.path).with_extension("ml"))
    }

    /// Its source, lengthened, in a folder of its own.
    pub fn lengthened(&self, bench: &Bench) -> Result<PathBuf> {
        let mut text = fs::read_to_string(self.original(bench)?)?;
        for (old, new) in self.edits {
            ensure!(text.matches(old).count() == 1, "{}.ml does not say `{old}` once", self.path);
            text = text.replace(old, new);
        }
        let folder = bench.scratch.path().join(self.name());
        fs::create_dir_all(&folder)?;
        let path = folder.join(self.name()).with_extension("ml");
        fs::write(&path, text)?;
        Ok(path)
    }
}

/// OCaml's source tree, which is an archive inside Debian's archive.
pub fn sources(bench: &Bench) -> Result<PathBuf> {
    let folder = bench.scratch.path().join("ocaml-source");
    if !folder.exists() {
        fs::create_dir(&folder)?;
        let script = "tar -xOf /usr/src/ocaml-source-*.tar --wildcards '*.orig.tar.gz' | tar -xz --strip-components=1";
        let unpack = Process::new("sh").args(["-c", script]).within(&folder);
        unpack.output().context("cannot unpack OCaml's sources: install ocaml-source")?;
    }
    Ok(folder)
}

/// The files of a folder that have this extension, in order.
pub fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension() == Some(extension.as_ref()));
    paths.sort();
    Ok(paths)
}
