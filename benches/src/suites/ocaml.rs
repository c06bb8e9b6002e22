//! The OCaml bridge beside ocamlopt: the same front end, the same Cmm and the same runtime.

use crate::Bench;
use crate::measure::{Process, by_turns, timed};
use crate::ocaml::{LIBRARIES, Library};
use crate::programs::{MINIML, OTHERS, Program};
use crate::report::Row;
use anyhow::Result;
use std::fs;
use std::path::Path;
use tamarack::Opt;
use tamarack_ocaml::{Runtime, Unit};

pub fn run(bench: &mut Bench) -> Result<()> {
    for library in &LIBRARIES {
        if bench.wants(library.name) {
            let row = back_end(bench, library)?;
            bench.report.add(&row)?;
        }
    }
    let programs: Vec<_> =
        MINIML.iter().chain(&OTHERS).filter(|it| bench.wants(it.name())).collect();
    if programs.is_empty() {
        return Ok(());
    }
    // Each compiler also compiles the library, where some of the programs spend their time.
    let (bridge, stock) = (Process::sibling("tamarack-ocamlopt")?, Process::new("ocamlopt"));
    let (our_library, their_library) =
        (LIBRARIES[0].bridged(bench)?, LIBRARIES[0].build(bench, &stock)?.0);
    let mut rows = Vec::new();
    for program in programs {
        let ours = build(bench, program, &bridge, &our_library, "tamarack")?;
        let theirs = build(bench, program, &stock, &their_library, "ocamlopt")?;
        let [ours, theirs] = bench.race(bench.args.runs.get(), [&ours, &theirs])?;
        let row = Row::new(program.name(), bench.unit(), &ours, "ocamlopt", &theirs);
        bench.report.add(&row)?;
        rows.push(row);
    }
    bench.report.add_mean("run time", &rows)
}

/// The time from Cmm to object files. Ours includes decoding the Cmm; ocamlopt reports its own.
fn back_end(bench: &Bench, library: &Library) -> Result<Row> {
    let (runtime, units) = (Runtime::amd64(), library.cmm(bench)?);
    let mut compiler = bench.configured(runtime.compiler()?, Opt::Speed);
    let [ours, theirs] = by_turns(bench.args.runs.get(), |contender| {
        if contender == 1 {
            return Ok(back_end_time(
                &library.build(bench, &Process::new("ocamlopt").arg("-dtimings"))?.1,
            ));
        }
        let mut time = 0.0;
        for cmm in &units {
            timed(&mut time, || {
                anyhow::Ok(runtime.compile(&mut compiler, &Unit::read(cmm)?)?.to_elf()?)
            })?;
        }
        Ok(time)
    })?;
    Ok(Row::new(
        &format!("Cmm to objects: {}", library.name),
        "ms",
        &ours,
        "ocamlopt and as",
        &theirs,
    ))
}

/// The milliseconds of the phases after Cmm, in lines such as `  0.009s assemble`.
fn back_end_time(timings: &str) -> f64 {
    let phases = timings.lines().filter_map(|line| line.trim().split_once("s "));
    let back_end = phases.filter(|(_, phase)| ["compile_phrases", "assemble"].contains(phase));
    back_end.filter_map(|(seconds, _)| seconds.parse::<f64>().ok()).sum::<f64>() * 1e3
}

fn build(
    bench: &Bench,
    program: &Program,
    compiler: &Process,
    library: &Path,
    name: &str,
) -> Result<Process> {
    let (original, source) = (program.original(bench)?, program.lengthened(bench)?);
    let mut command = compiler.clone().args(["-nostdlib", "-w", "-a", "-I"]).arg(library);
    for file in
        program.modules.iter().flat_map(|module| [format!("{module}.mli"), format!("{module}.ml")])
    {
        fs::copy(original.with_file_name(&file), source.with_file_name(&file))?;
        command = command.arg(file);
    }
    let executable = source.with_extension(name);
    command.arg(&source).arg("-o").arg(&executable).within(&source.with_file_name("")).output()?;
    Ok(Process::new(executable).args(program.args))
}
