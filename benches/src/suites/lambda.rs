//! Lazy programs: lambda's compiled strategy beside its graph reducer, and beside GHC.

use crate::Bench;
use crate::measure::Process;
use crate::report::Row;
use anyhow::Result;
use std::path::Path;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/lambda/programs/bench");
const PROGRAMS: [&str; 5] = ["fib", "scott", "church", "sieve", "queens"];
const PEERS: [&str; 3] = ["lambda --strategy bubs", "GHC -O0", "GHC -O2"];

pub fn run(bench: &mut Bench) -> Result<()> {
    let mut rows = PEERS.map(|_| Vec::new());
    for name in PROGRAMS.into_iter().filter(|name| bench.wants(name)) {
        let (compiled, bubs) = (lambda(bench, name, "compiled")?, lambda(bench, name, "bubs")?);
        let (plain, optimised) = (ghc(bench, name, "-O0")?, ghc(bench, name, "-O2")?);
        let [ours, theirs @ ..] =
            bench.race(bench.args.runs.get(), [&compiled, &bubs, &plain, &optimised])?;
        for ((rows, peer), theirs) in rows.iter_mut().zip(PEERS).zip(&theirs) {
            rows.push(Row::new(name, bench.unit(), &ours, peer, theirs));
        }
    }
    rows.iter().try_for_each(|rows| bench.report.add_with_mean("run time", rows))
}

fn lambda(bench: &Bench, name: &str, strategy: &str) -> Result<Process> {
    let executable = bench.scratch.path().join(format!("{name}-{strategy}"));
    let source = Path::new(FOLDER).join(name).with_extension("lam");
    let build = Process::sibling("lambda")?.args(["build", "--strategy", strategy]);
    build.arg(source).arg("-o").arg(&executable).output()?;
    Ok(Process::new(executable))
}

fn ghc(bench: &Bench, name: &str, level: &str) -> Result<Process> {
    let executable = bench.scratch.path().join(format!("{name}{level}"));
    let source = Path::new(FOLDER).join(name).with_extension("hs");
    let build = Process::new("ghc").args([level, "-outputdir"]).arg(executable.with_extension("d"));
    build.arg(source).arg("-o").arg(&executable).output()?;
    Ok(Process::new(executable))
}
