//! Run time of the kernels on x86-64: the same IR through tamarack, Cranelift and GCC.

use crate::Bench;
use crate::cranelift::Cranelift;
use crate::kernels::{self, Kernel};
use crate::measure::Process;
use crate::report::{Row, Samples};
use anyhow::{Result, ensure};
use std::fs;
use tamarack::{Compiler, Opt, isa};

/// Every build of a kernel is linked with this.
const MAIN: &str = "#include <stdio.h>
#include <stdlib.h>
int run(int);
int main(int argc, char **argv) { printf(\"%d\", run(atoi(argv[argc - 1]))); }
";

pub fn run(bench: &mut Bench) -> Result<()> {
    let (mut beside_cranelift, mut beside_gcc) = (Vec::new(), Vec::new());
    for kernel in kernels::ALL.iter().filter(|kernel| bench.wants(kernel.name)) {
        let [ours, cranelift, gcc] = race(bench, kernel)?;
        beside_cranelift.push(Row::new(
            kernel.name,
            bench.unit(),
            &ours,
            "Cranelift speed",
            &cranelift,
        ));
        beside_gcc.push(Row::new(kernel.name, bench.unit(), &ours, "gcc -O2", &gcc));
    }
    bench.report.add_with_mean("run time", &beside_cranelift)?;
    bench.report.add_with_mean("run time", &beside_gcc)
}

fn race(bench: &Bench, kernel: &Kernel) -> Result<[Samples; 3]> {
    let target = isa::lookup(Cranelift::TRIPLE)?;
    let module = kernel.module(target.word())?;
    let expected = kernels::interpret(&module, 1)?.to_string();
    let build = |file: &str, contents: &[u8]| {
        let folder = bench.scratch.path();
        let (input, executable) =
            (folder.join(file), folder.join(file).with_extension(kernel.name));
        fs::write(folder.join("main.c"), MAIN)?;
        fs::write(&input, contents)?;
        let gcc = Process::new("gcc").arg("-O2").args(kernels::c::FLAGS).arg("main.c").arg(input);
        gcc.arg("-o").arg(&executable).within(folder).output()?;
        let found = Process::new(&executable).arg("1").output()?;
        ensure!(found == expected, "{} from {file} gives {found}, not {expected}", kernel.name);
        Ok(Process::new(executable).arg(kernel.rounds.to_string()))
    };
    let object = bench
        .configured(Compiler::new(&target, target.bare_abi())?, Opt::Speed)
        .compile(module.clone())?;
    let ours = build("tamarack.o", &object.to_elf()?)?;
    let cranelift =
        build("cranelift.o", &Cranelift::new(Opt::Speed)?.object(&module, &target)?.to_elf()?)?;
    let printed = build("printed.c", kernels::c::print(&module)?.as_bytes())?;
    let runs = bench.args.runs.get();
    let Some(idiomatic) = kernel.idiomatic else {
        return bench.race(runs, [&ours, &cranelift, &printed]);
    };
    let idiomatic = build("idiomatic.c", idiomatic.as_bytes())?;
    let [ours, cranelift, printed, idiomatic] =
        bench.race(runs, [&ours, &cranelift, &printed, &idiomatic])?;
    Ok([ours, cranelift, if printed.best() < idiomatic.best() { printed } else { idiomatic }])
}
