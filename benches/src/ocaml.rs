//! Large bodies of OCaml code, compiled from source against the installed interfaces.

use crate::measure::Process;
use crate::{Bench, programs};
use anyhow::Result;
use std::fs;
use std::path::PathBuf;
use tamarack::ir::Module;
use tamarack_ocaml::{Runtime, Unit};

pub struct Library {
    pub name: &'static str,
    /// Compiles it in the current folder. `$0` is OCaml's source tree, and `$@` the compiler.
    script: &'static str,
}

/// The first leaves a folder that can stand in for the installed library.
pub static LIBRARIES: [Library; 2] = [
    Library {
        name: "OCaml's library",
        script: r#"
            lib=$(ocamlopt -where); export AWK=awk
            cp "$lib"/*.cmi "$lib"/*.ml "$lib"/*.mli "$lib"/libasmrun.a .
            cp "$0"/stdlib/stdlib.ml "$0"/stdlib/expand_module_aliases.awk .
            units=$(ocamlobjinfo "$lib"/stdlib.cmxa | sed -n 's/^Name: \(.*\)/\l\1.cmx/p')
            for unit in $units std_exit.cmx; do
                source=$(echo $unit | sed 's/^stdlib__//; s/\(.*\)cmx/\l\1ml/')
                eval "\"\$@\" $(sh "$0"/stdlib/Compflags $unit) -nostdlib -w -a -c -o $unit $source"
            done
            ocamlopt -a -o stdlib.cmxa $units"#,
    },
    Library {
        name: "OCaml's compiler",
        script: r#"
            for unit in typing/typecore typing/ctype typing/env typing/typemod typing/parmatch \
                typing/printtyp typing/typeclass typing/typedecl lambda/matching lambda/translcore
            do
                cp "$0"/$unit.ml .
                "$@" -I +compiler-libs -intf-suffix .ml -w -a -c $(basename $unit).ml
            done"#,
    },
];

impl Library {
    /// Compiles it in a new folder. Returns that, and what the compiler printed.
    pub fn build(&self, bench: &Bench, compiler: &Process) -> Result<(PathBuf, String)> {
        let folder = tempfile::tempdir_in(bench.scratch.path())?.keep();
        let shell = Process::new("sh").args(["-ec", self.script]).arg(programs::sources(bench)?);
        let output = compiler.under(shell).within(&folder).output()?;
        Ok((folder, output))
    }

    /// The folder in which the bridge has compiled it. That is done once.
    pub fn bridged(&self, bench: &Bench) -> Result<PathBuf> {
        let folder = bench.scratch.path().join(self.name);
        if !folder.exists() {
            let bridge = Process::sibling("tamarack-ocamlopt")?.arg("-save-cmm");
            fs::rename(self.build(bench, &bridge)?.0, &folder)?;
        }
        Ok(folder)
    }

    /// The exported Cmm of each unit.
    pub fn cmm(&self, bench: &Bench) -> Result<Vec<Vec<u8>>> {
        programs::files(&self.bridged(bench)?, "tcmm")?
            .iter()
            .map(|path| Ok(fs::read(path)?))
            .collect()
    }

    pub fn modules(&self, bench: &Bench) -> Result<Vec<Module>> {
        let runtime = Runtime::amd64();
        self.cmm(bench)?.iter().map(|cmm| Ok(runtime.translate(&Unit::read(cmm)?)?)).collect()
    }
}
