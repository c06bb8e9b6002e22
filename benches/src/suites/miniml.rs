//! Run time of OCaml's benchmarks, built by mini-ML and by ocamlopt.

use crate::measure::Process;
use crate::report::Row;
use crate::{Bench, programs};
use anyhow::Result;

pub fn run(bench: &mut Bench) -> Result<()> {
    let mut rows = Vec::new();
    for program in &programs::MINIML {
        if !bench.wants(program.name()) {
            continue;
        }
        let source = program.lengthened(bench)?;
        let [object, ours, theirs] =
            ["obj", "miniml", "ocamlopt"].map(|kind| source.with_extension(kind));
        let build =
            Process::sibling("miniml")?.args(["build", "--emit", "obj"]).args(bench.skip_options());
        build.arg(&source).arg("-o").arg(&object).output()?;
        Process::new("cc").arg(&object).args(["-lm", "-o"]).arg(&ours).output()?;
        Process::new("ocamlopt").arg(&source).arg("-o").arg(&theirs).output()?;

        let [ours, theirs] = [ours, theirs].map(|path| Process::new(path).args(program.args));
        let [ours, theirs] = bench.race(bench.args.runs.get(), [&ours, &theirs])?;
        let row = Row::new(program.name(), bench.unit(), &ours, "ocamlopt", &theirs);
        bench.report.add(&row)?;
        rows.push(row);
    }
    bench.report.add_mean("run time", &rows)
}
