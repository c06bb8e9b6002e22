//! What a user pays for besides compiling, each beside the time that compiling at `speed` takes;
//! and what a second thread gains.

use super::compile::miniml_corpus;
use crate::measure::{by_turns, timed};
use crate::report::Row;
use crate::{Bench, ocaml};
use anyhow::{Result, ensure};
use std::num::NonZeroUsize;
use std::time::Instant;
use tamarack::ir::{Builder, Cfg, Function, Module, Op, Table, Type, Value, Values, text};
use tamarack::output::{Jit, Linker};
use tamarack::{Compiler, Opt, isa};

pub fn run(bench: &mut Bench) -> Result<()> {
    let modules: Vec<Module> = miniml_corpus(bench)?
        .into_iter()
        .flat_map(|input| input.modules)
        .map(|(_, module)| module)
        .collect();
    let target = isa::host()?;
    let mut compiler =
        bench.configured(Compiler::new(&target, target.reference_abi())?, Opt::Speed);
    let texts: Vec<String> = modules.iter().map(Module::to_string).collect();
    let objects = modules
        .iter()
        .map(|module| compiler.compile(module.clone()))
        .collect::<Result<Vec<_>, _>>()?;
    let [compiling, stages @ ..] = by_turns::<5>(bench.args.runs.get(), |stage| {
        let mut time = 0.0;
        for ((module, text), object) in modules.iter().zip(&texts).zip(&objects) {
            match stage {
                0 => {
                    let module = module.clone();
                    timed(&mut time, || compiler.compile(module))?;
                }
                1 => {
                    for func in module.functions() {
                        let cfg = Cfg::new(func);
                        timed(&mut time, || rebuild(func, &cfg))?;
                    }
                }
                2 => {
                    _ = timed(&mut time, || {
                        text::Parser::new(module.word())
                            .verify(false)
                            .source("corpus", text)
                            .parse()
                    })?
                }
                3 => _ = timed(&mut time, || object.to_elf())?,
                _ => {
                    // The code never runs, so any address will do for what it imports.
                    let mut jit = Jit::new(target.machine())?;
                    for import in Linker::new([object]).keep_exports().imports()? {
                        jit.define(import, run as *const u8)?;
                    }
                    timed(&mut time, || jit.load(object))?;
                }
            }
        }
        Ok(time)
    })?;
    for (name, stage) in
        ["building the IR", "parsing its text", "writing ELF objects", "loading into memory"]
            .iter()
            .zip(&stages)
    {
        bench.report.add(&Row::new(name, "ms", stage, "compiling it", &compiling))?;
    }
    threads(bench)
}

/// The module with the most functions among those of OCaml's compiler, on two threads and on one.
fn threads(bench: &mut Bench) -> Result<()> {
    let [_, library] = &ocaml::LIBRARIES;
    let modules = if bench.wants(library.name) { library.modules(bench)? } else { Vec::new() };
    let Some(largest) = modules.iter().max_by_key(|module| module.functions().len()) else {
        return Ok(());
    };
    let mut compiler = bench.configured(tamarack_ocaml::Runtime::amd64().compiler()?, Opt::Speed);
    let expected = compiler.compile(largest.clone())?;
    let [two, one] = by_turns(bench.args.runs.get(), |contender| {
        compiler.options.threads = NonZeroUsize::new(2 - contender);
        let (module, start) = (largest.clone(), Instant::now());
        let (object, time) = (compiler.compile(module)?, start.elapsed());
        ensure!(object.atoms == expected.atoms, "the code depends on the number of threads");
        Ok(time.as_secs_f64() * 1e3)
    })?;
    bench.report.add(&Row::new("largest module, two threads", "wall ms", &two, "one thread", &one))
}

/// Makes a function again, by the calls that a front end with a graph of its own would make.
fn rebuild(func: &Function, cfg: &Cfg) -> Result<Function> {
    let mut b = Builder::new(func.word(), &func.name, func.signature().clone());
    let mut blocks = Table::filled(func.block_count(), func.entry());
    let mut values: Table<Value, Option<Value>> = Table::filled(func.value_count(), None);
    let mut results = Values::new();
    func.slots().values().iter().for_each(|slot| _ = b.slot(slot.bytes, slot.align));
    for &old in cfg.order() {
        // A handler is made before the blocks that name it.
        let successors =
            func.successors(old).iter().rev().filter(|&&next| cfg.predecessors(next)[0] == old);
        for &next in successors {
            let types: Vec<Type> = func.params(next).iter().map(|&param| func.ty(param)).collect();
            blocks[next] = b.block_under(func.handler(next).map(|handler| blocks[handler]), &types);
            for (index, &param) in func.params(next).iter().enumerate() {
                values[param] = Some(b.block_param(blocks[next], index));
            }
        }
        b.switch_to(blocks[old]);
        for &inst in func.insts(old) {
            // The function's own parameters come first, so they keep their numbers.
            let new = |value: Value| values[value].unwrap_or(value);
            let args: Values = func.args(inst).iter().map(|&arg| new(arg)).collect();
            let ty = func.ty(inst);
            let signature = |id| &func.signatures()[id];
            match func.op(inst) {
                Op::Symbol(symbol, offset) => {
                    values[inst] = Some(b.symbol(ty, &func.symbols()[symbol], offset))
                }
                Op::Call(id) => {
                    results = b.call_indirect(signature(id), args[0], &args[1..]);
                    values[inst] = results.first().copied();
                }
                Op::Result(index) => values[inst] = Some(results[usize::from(index)]),
                Op::TailCall(id) => b.tail_call_indirect(signature(id), args[0], &args[1..]),
                Op::Check(failure) => b.check(args[0], &func.symbols()[failure]),
                Op::Update(param) => _ = b.inst(Op::Update(new(param)), ty, &args),
                Op::Jump(target) => b.jump(blocks[target], &args),
                Op::Branch([then, otherwise]) => b.branch(args[0], blocks[then], blocks[otherwise]),
                Op::Try(targets) => {
                    _ = b.inst(Op::Try(targets.map(|target| blocks[target])), ty, &args)
                }
                Op::Switch(cases) => {
                    let cases = &func.cases()[cases];
                    let target = |index: u32| blocks[cases.targets[index as usize]];
                    let entries: Vec<_> =
                        cases.entries.iter().map(|&(case, index)| (case, target(index))).collect();
                    b.switch(args[0], &entries, target(0));
                }
                op => values[inst] = Some(b.inst(op, ty, &args)),
            }
        }
    }
    Ok(b.finish()?)
}
