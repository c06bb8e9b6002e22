//! Bytes and cycles on the Cortex-M0+: the kernels beside `gcc -Os`, and the arithmetic routines
//! beside libgcc's. Both sides are linked by GNU ld and run in the same emulator.

use crate::Bench;
use crate::kernels::{self, Kernel};
use crate::measure::Process;
use crate::report::{Row, Samples};
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;
use tamarack::ir::{Module, WordSize, text};
use tamarack::{Compiler, Opt, isa};
use tamarack_armv6m_emulator::Emulator;

const GCC_FLAGS: &str = "-mcpu=cortex-m0plus -mthumb -Os -ffreestanding -nostdlib \
                         -Wl,--gc-sections,--nmagic,--entry=run,-Ttext=0,-Tdata=0x20000000";

/// The type and operands of each group of operations.
const ROUTINES: [(&str, &str, [u64; 2]); 4] = [
    ("f64", "fadd fsub fmul fdiv", [std::f64::consts::PI.to_bits(), 1234.567_f64.to_bits()]),
    ("f32", "fadd fsub fmul fdiv", [0x4049_0fdb, 0x449a_5225]),
    ("i32", "udiv", [1_000_000_007, 1234]),
    ("i64", "udiv", [1_000_000_000_000_007, 1234]),
];

/// What a program takes of flash, routines included, and of time.
#[derive(Clone, Copy, Default)]
struct Cost {
    bytes: u64,
    cycles: u64,
}

pub fn run(bench: &mut Bench) -> Result<()> {
    let mut rows: [Vec<Row>; 3] = Default::default();
    for kernel in kernels::ALL.iter().filter(|kernel| bench.wants(kernel.name)) {
        let ([size, speed], gcc) = kernel_costs(bench, kernel)?;
        let figure = |opt| format!("{} at {opt}", kernel.name);
        rows[0].push(row(&figure(Opt::Size), "bytes", size.bytes, "gcc -Os", gcc.bytes));
        rows[1].push(row(&figure(Opt::Size), "cycles", size.cycles, "gcc -Os", gcc.cycles));
        rows[2].push(row(&figure(Opt::Speed), "cycles", speed.cycles, "gcc -Os", gcc.cycles));
    }
    for (figure, rows) in ["code at size", "time at size", "time at speed"].into_iter().zip(rows) {
        bench.report.add_with_mean(figure, &rows)?;
    }
    for (ty, operations, operands) in ROUTINES {
        let name = format!("{ty} {operations}");
        if bench.wants(&name) {
            let [ours, libgcc] = routine_costs(bench, ty, operations, operands)?;
            bench.report.add(&row(&name, "bytes", ours.bytes, "libgcc", libgcc.bytes))?;
            bench.report.add(&row(&name, "cycles", ours.cycles, "libgcc", libgcc.cycles))?;
        }
    }
    Ok(())
}

pub fn row(figure: &str, unit: &'static str, ours: u64, peer: &str, theirs: u64) -> Row {
    Row::new(figure, unit, &Samples(vec![ours as f64]), peer, &Samples(vec![theirs as f64]))
}

/// Ours at `size` and `speed`, and the best of GCC's from the printed and the idiomatic C.
fn kernel_costs(bench: &Bench, kernel: &Kernel) -> Result<([Cost; 2], Cost)> {
    let module = kernel.module(WordSize::Bits32)?;
    let expected = kernels::interpret(&module, 1)? as u32;
    let cost = |file: &str, contents: &[u8]| {
        let (cost, found) = measure(bench, file, contents, &[1])?;
        ensure!(found == expected, "{} from {file} gives {found}, not {expected}", kernel.name);
        Ok(cost)
    };
    let ours = |opt| cost("tamarack.o", &compile(bench, &module, opt, false)?);
    let mut gcc = cost("printed.c", kernels::c::print(&module)?.as_bytes())?;
    if let Some(idiomatic) = kernel.idiomatic {
        let other = cost("idiomatic.c", idiomatic.as_bytes())?;
        gcc = Cost { bytes: gcc.bytes.min(other.bytes), cycles: gcc.cycles.min(other.cycles) };
    }
    Ok(([ours(Opt::Size)?, ours(Opt::Speed)?], gcc))
}

/// A function that applies each operation once, with our routines and with the platform's.
fn routine_costs(bench: &Bench, ty: &str, operations: &str, [x, y]: [u64; 2]) -> Result<[Cost; 2]> {
    let body = operations.split(' ').fold("x".to_owned(), |inner, op| format!("{op}({inner}, y)"));
    let source = format!("func run(x: {ty}, y: {ty}) -> {ty} c {{ return {body} }}");
    let module = text::parse(WordSize::Bits32, "routines.cmm", &source)?;
    let words = if ty.ends_with("64") { [x, x >> 32, y, y >> 32] } else { [x, y, 0, 0] };
    let cost = |platform_routines| {
        let object = compile(bench, &module, Opt::Size, platform_routines)?;
        measure(bench, "routines.o", &object, &words.map(|word| word as u32))
    };
    let ((ours, found), (theirs, expected)) = (cost(false)?, cost(true)?);
    ensure!(found == expected, "the routines for {ty} disagree");
    Ok([ours, theirs])
}

fn compile(bench: &Bench, module: &Module, opt: Opt, platform_routines: bool) -> Result<Vec<u8>> {
    let target = isa::lookup("thumbv6m-none-eabi")?;
    let mut compiler = bench.configured(Compiler::new(&target, target.bare_abi())?, opt);
    compiler.options.platform_routines = platform_routines;
    Ok(compiler.compile(module.clone())?.to_elf()?)
}

/// Links a source or object, and calls its `run`.
fn measure(bench: &Bench, file: &str, contents: &[u8], words: &[u32]) -> Result<(Cost, u32)> {
    let folder = bench.scratch.path();
    fs::write(folder.join(file), contents)?;
    let gcc = Process::new("arm-none-eabi-gcc").args(GCC_FLAGS.split(' ')).args(kernels::c::FLAGS);
    gcc.args([file, "-lgcc", "-o", "thumb.elf"]).within(folder).output()?;
    let bytes = text_bytes("arm-none-eabi-size", &folder.join("thumb.elf"))?;
    let mut emulator = Emulator::new(&fs::read(folder.join("thumb.elf"))?)?;
    emulator.fuel = 1 << 32;
    let result = emulator.call(emulator.symbol("run").context("no `run`")?, words)?;
    Ok((Cost { bytes, cycles: emulator.cycles }, result as u32))
}

/// The bytes of code and constants in a file, by GNU's `size` for its target.
pub fn text_bytes(size: &str, file: &Path) -> Result<u64> {
    let sizes = Process::new(size).arg(file).output()?;
    sizes.split_whitespace().find_map(|word| word.parse().ok()).context("no size")
}
