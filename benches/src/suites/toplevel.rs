//! mini-ML beside OCaml's bytecode toplevel, from source to answer, start-up included.

use crate::measure::{Process, by_turns};
use crate::report::Row;
use crate::{Bench, programs};
use anyhow::{Result, ensure};
use std::fs;

pub fn run(bench: &mut Bench) -> Result<()> {
    phrases(bench, "first answer", "1 + 2;;\n", "- : int = 3")?;
    let define =
        |n: usize| format!("let f{n} x = if x > {n} then x - 1 else f{} (x + 2);;\n", n - 1);
    let definitions: String = (1..999).map(define).collect();
    phrases(
        bench,
        "1,000 phrases",
        &format!("let f0 x = x + 0;;\n{definitions}f998 0;;\n"),
        "- : int = 665",
    )?;
    scripts(bench)
}

/// Pipes phrases into each toplevel, which must come to the last answer.
fn phrases(bench: &mut Bench, name: &str, text: &str, answer: &str) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let input = bench.scratch.path().join("phrases.ml");
    fs::write(&input, text)?;
    let toplevels =
        [Process::sibling("miniml")?, Process::new("ocaml").args(["-noprompt", "-noinit"])];
    let toplevels = toplevels.map(|toplevel| toplevel.input(&input));
    let [ours, theirs] = by_turns(bench.args.runs.get(), |index| {
        let (time, output) = toplevels[index].time()?;
        ensure!(
            output.trim_end().ends_with(answer),
            "a toplevel did not answer `{answer}`:\n{output}"
        );
        Ok(time)
    })?;
    bench.report.add(&Row::new(name, "ms", &ours, "ocaml", &theirs))
}

/// Runs the benchmarks as scripts. Bytecode takes seconds for each, so they run once.
fn scripts(bench: &mut Bench) -> Result<()> {
    let mut rows = Vec::new();
    for program in programs::MINIML.iter().filter(|program| bench.wants(program.name())) {
        let source = program.lengthened(bench)?;
        let ours = Process::sibling("miniml")?.arg("run").arg(&source).arg("--");
        let theirs = Process::new("ocaml").arg(&source);
        let [ours, theirs] =
            bench.race(1, [&ours.args(program.args), &theirs.args(program.args)])?;
        rows.push(Row::new(program.name(), bench.unit(), &ours, "ocaml", &theirs));
    }
    bench.report.add_with_mean("compile and run", &rows)
}
