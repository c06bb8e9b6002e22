//! Compile time: the same functions through tamarack and through Cranelift, on one thread.

use crate::cranelift::Cranelift;
use crate::measure::{by_turns, timed};
use crate::report::Row;
use crate::{Bench, ocaml, programs};
use anyhow::{Result, anyhow};
use std::fs;
use std::path::Path;
use tamarack::ir::{Cfg, Function, Module, WordSize};
use tamarack::{Compiler, Opt, isa};

/// Compiling one module is quick, so it is timed this many times as often as a program is.
pub const REPEATS: usize = 3;

/// The classes of functions that are reported apart, each with its least number of instructions.
const SIZES: [(&str, usize); 3] = [("small", 0), ("medium", 50), ("huge", 1000)];

/// Modules that are compiled one after another, for one figure.
pub struct Input {
    pub name: String,
    pub modules: Vec<(Runtime, Module)>,
}

/// The runtime that a module was made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runtime {
    Reference,
    Ocaml,
}

pub fn run(bench: &mut Bench) -> Result<()> {
    let mut corpus = miniml_corpus(bench)?;
    for library in ocaml::LIBRARIES.iter().filter(|library| bench.wants(library.name)) {
        let modules = library.modules(bench)?.into_iter().map(|module| (Runtime::Ocaml, module));
        corpus.push(Input { name: library.name.into(), modules: modules.collect() });
    }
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
    let mut reference = bench.configured(Compiler::new(&target, target.reference_abi())?, opt);
    let mut ocaml = bench.configured(tamarack_ocaml::Runtime::amd64().compiler()?, opt);
    let mut cranelift = Cranelift::new(opt)?;
    input.modules.iter().try_for_each(|(_, module)| cranelift.verify(module))?;
    let repeats = if input.modules.len() == 1 { REPEATS } else { 1 };
    let [ours, theirs] = by_turns(repeats * bench.args.runs.get(), |contender| {
        let mut time = 0.0;
        for (runtime, module) in &input.modules {
            if contender == 0 {
                let compiler = if *runtime == Runtime::Ocaml { &mut ocaml } else { &mut reference };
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

/// What mini-ML makes of real programs, each with the part of its library that it needs.
pub fn miniml_corpus(bench: &Bench) -> Result<Vec<Input>> {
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
        let paths = programs::files(Path::new(folder), "ml")?;
        corpus.push(Input {
            name: name.into(),
            modules: paths.iter().map(|path| miniml(path)).collect::<Result<_>>()?,
        });
    }
    Ok(corpus)
}

fn miniml(path: &Path) -> Result<(Runtime, Module)> {
    let source = miniml::Source::new(&path.display().to_string(), fs::read(path)?);
    let program =
        miniml::compile(&source, WordSize::Bits64, false).map_err(|error| anyhow!("{error}"))?;
    Ok((Runtime::Reference, program.module))
}

/// The functions of the whole corpus, sorted into classes.
fn by_size(corpus: &[Input]) -> Result<Vec<Input>> {
    let mut classes =
        SIZES.map(|(name, _)| Input { name: format!("{name} functions"), modules: Vec::new() });
    for (runtime, module) in corpus.iter().flat_map(|input| &input.modules) {
        let mut parts = SIZES.map(|_| Module::new(module.word()));
        for func in module.functions() {
            let size = instructions(func);
            parts[SIZES.partition_point(|&(_, least)| least <= size) - 1]
                .add_function(func.clone())?;
        }
        for (class, part) in
            classes.iter_mut().zip(parts).filter(|(_, part)| !part.functions().is_empty())
        {
            class.modules.push((*runtime, part));
        }
    }
    Ok(classes.into_iter().filter(|class| !class.modules.is_empty()).collect())
}

fn instructions(func: &Function) -> usize {
    Cfg::new(func).order().iter().map(|&block| func.insts(block).len()).sum()
}
