//! Run time of OCaml's benchmarks, built by mini-ML.

use crate::Bench;
use crate::measure::Process;
use crate::programs::{MINIML, Program};
use crate::report::Row;
use anyhow::Result;

/// The optimisations whose gain is reported.
const PASSES: [&str; 5] = ["cse", "combine-allocations", "schedule", "inline", "hoist"];

pub fn run(bench: &mut Bench) -> Result<()> {
    let mut rows = Vec::new();
    for program in wanted(bench) {
        let source = program.lengthened(bench)?;
        let executable = source.with_extension("ocamlopt");
        Process::new("ocamlopt").arg(&source).arg("-o").arg(&executable).output()?;
        let (ours, theirs) =
            (build(bench, program, None)?, Process::new(executable).args(program.args));
        let [ours, theirs] = bench.race(bench.args.runs.get(), [&ours, &theirs])?;
        let row = Row::new(program.name(), bench.unit(), &ours, "ocamlopt", &theirs);
        bench.report.add(&row)?;
        rows.push(row);
    }
    bench.report.add_mean("run time", &rows)
}

/// Races each program against itself without one optimisation.
pub fn passes(bench: &mut Bench) -> Result<()> {
    for pass in PASSES {
        let mut rows = Vec::new();
        for program in wanted(bench) {
            let (with, without) =
                (build(bench, program, None)?, build(bench, program, Some(pass))?);
            let [with, without] = bench.race(bench.args.runs.get(), [&with, &without])?;
            rows.push(Row::new(
                program.name(),
                bench.unit(),
                &with,
                "tamarack without it",
                &without,
            ));
        }
        bench.report.add_mean(pass, &rows)?;
    }
    Ok(())
}

fn wanted(bench: &Bench) -> Vec<&'static Program> {
    MINIML.iter().filter(|program| bench.wants(program.name())).collect()
}

/// Some of the programs call the C library, so all are linked by `cc`.
fn build(bench: &Bench, program: &Program, without: Option<&str>) -> Result<Process> {
    let source = program.lengthened(bench)?;
    let [object, executable] =
        ["obj", without.unwrap_or("miniml")].map(|kind| source.with_extension(kind));
    let skipped = bench.args.skip.iter().map(String::as_str).chain(without);
    let miniml = Process::sibling("miniml")?.args(["build", "--emit", "obj"]);
    miniml
        .args(skipped.flat_map(|pass| ["--skip", pass]))
        .arg(&source)
        .arg("-o")
        .arg(&object)
        .output()?;
    Process::new("cc").arg(&object).args(["-lm", "-o"]).arg(&executable).output()?;
    Ok(Process::new(executable).args(program.args))
}
