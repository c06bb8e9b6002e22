//! Compile time: the same functions through tamarack and through Cranelift, on one thread.

use crate::cranelift::Cranelift;
use crate::measure::{by_turns, timed};
use crate::report::Row;
use crate::{Bench, programs};
use anyhow::Result;
use std::fs;
use std::path::Path;
use tamarack::ir::{Cfg, Function, Module, WordSize};
use tamarack::{Opt, isa};

/// Compiling is quick, so it is timed this many times as often as a program is.
pub const REPEATS: usize = 3;

/// The classes of functions that are reported apart, each with its least number of instructions.
const SIZES: [(&str, usize); 3] = [("small", 0), ("medium", 50), ("huge", 1000)];

/// Modules that are compiled one after another, for one figure.
pub struct Input {
    pub name: String,
    pub modules: Vec<Module>,
}

pub fn run(bench: &mut Bench) -> Result<()> {
    let corpus = corpus(bench)?;
    let classes = by_size(&corpus)?;
    for opt in [Opt::Speed, Opt::Fast] {
        let rows =
            corpus.iter().map(|input| race(bench, input, opt)).collect::<Result<Vec<_>>>()?;
        bench.report.add_with_mean(opt.name(), &rows)?;
        for class in &classes {
            let row = race(bench, class, opt)?;
            bench.report.add(&row)?;
        }
    }
    Ok(())
}

fn race(bench: &Bench, input: &Input, opt: Opt) -> Result<Row> {
    let target = isa::lookup(Cranelift::TRIPLE)?;
    let mut compiler = bench.compiler(&target, target.reference_abi(), opt)?;
    let mut cranelift = Cranelift::new(opt)?;
    input.modules.iter().try_for_each(|module| cranelift.verify(module))?;
    let [ours, theirs] = by_turns(REPEATS * bench.args.runs.get(), |contender| {
        let mut time = 0.0;
        for module in &input.modules {
            if contender == 0 {
                let module = module.clone();
                timed(&mut time, || compiler.compile(module))?;
            } else {
                cranelift.compile(module, &mut time)?;
            }
        }
        Ok(time)
    })?;
    Ok(Row::new(&format!("{opt}: {}", input.name), "ms", &ours, cranelift.name(), &theirs))
}

/// What the front ends make of real programs.
pub fn corpus(bench: &Bench) -> Result<Vec<Input>> {
    let mut corpus = Vec::new();
    for program in programs::MINIML.iter().filter(|program| bench.wants(program.name())) {
        corpus.push(Input {
            name: program.name().into(),
            modules: vec![miniml(&program.original(bench)?)?],
        });
    }
    let name = "mini-ML's test programs";
    if bench.wants(name) {
        let folder =
            concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/miniml/tests/programs/portable");
        let mut paths =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.extension() == Some("ml".as_ref()));
        paths.sort();
        corpus.push(Input {
            name: name.into(),
            modules: paths.iter().map(|path| miniml(path)).collect::<Result<_>>()?,
        });
    }
    Ok(corpus)
}

fn miniml(path: &Path) -> Result<Module> {
    let source = miniml::Source::new(&path.display().to_string(), fs::read(path)?);
    Ok(miniml::compile(&source, WordSize::Bits64, false)?.module)
}

/// The functions of the whole corpus, sorted into classes.
fn by_size(corpus: &[Input]) -> Result<Vec<Input>> {
    let mut classes =
        SIZES.map(|(name, _)| Input { name: format!("{name} functions"), modules: Vec::new() });
    for module in corpus.iter().flat_map(|input| &input.modules) {
        let mut parts = SIZES.map(|_| Module::new(module.word()));
        for func in module.functions() {
            let size = instructions(func);
            parts[SIZES.partition_point(|&(_, least)| least <= size) - 1]
                .add_function(func.clone())?;
        }
        for (class, part) in
            classes.iter_mut().zip(parts).filter(|(_, part)| !part.functions().is_empty())
        {
            class.modules.push(part);
        }
    }
    Ok(classes.into_iter().filter(|class| !class.modules.is_empty()).collect())
}

fn instructions(func: &Function) -> usize {
    Cfg::new(func).order().iter().map(|&block| func.insts(block).len()).sum()
}
