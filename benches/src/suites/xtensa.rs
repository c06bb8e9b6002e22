//! Bytes of code on Xtensa: the kernels beside `gcc -Os` for the ESP8266, the one chip that Debian's
//! GCC knows. Both sides leave what they can to libgcc, which is not counted.

use super::cortex_m::{row, text_bytes};
use crate::measure::Process;
use crate::{Bench, kernels};
use anyhow::Result;
use std::fs;
use tamarack::ir::WordSize;
use tamarack::isa::xtensa::Xtensa;
use tamarack::{Compiler, Opt, Target};

const GCC_FLAGS: [&str; 4] = ["-Os", "-ffreestanding", "-mlongcalls", "-c"];

pub fn run(bench: &mut Bench) -> Result<()> {
    let (target, mut rows) = (Target::new(Xtensa::ESP8266), Vec::new());
    let folder = bench.scratch.path();
    let bytes = || text_bytes("xtensa-lx106-elf-size", &folder.join("xtensa.o"));
    for kernel in kernels::ALL.iter().filter(|kernel| bench.wants(kernel.name)) {
        let module = kernel.module(WordSize::Bits32)?;
        let mut theirs = u64::MAX;
        for source in kernel.idiomatic.into_iter().chain([&*kernels::c::print(&module)?]) {
            fs::write(folder.join("xtensa.c"), source)?;
            let gcc = Process::new("xtensa-lx106-elf-gcc").args(GCC_FLAGS).args(kernels::c::FLAGS);
            gcc.arg("xtensa.c").within(folder).output()?;
            theirs = theirs.min(bytes()?);
        }
        let mut compiler = bench.configured(Compiler::new(&target, target.bare_abi())?, Opt::Size);
        compiler.options.platform_routines = true;
        fs::write(folder.join("xtensa.o"), compiler.compile(module)?.to_elf()?)?;
        rows.push(row(kernel.name, "bytes", bytes()?, "gcc -Os", theirs));
    }
    bench.report.add_with_mean("code at size", &rows)
}
