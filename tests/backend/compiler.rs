//! The driver: threads, reuse, reports and refusals.

use crate::{checked_compiler, parse, x86_64};
use std::num::NonZeroUsize;
use tamarack::ir::{Module, WordSize};
use tamarack::runtime::{self, Config};
use tamarack::{CompileError, Compiler, Opt, isa};

/// Enough functions of all kinds to keep several threads busy.
fn large_module() -> Module {
    let mut module = runtime::module(&Config::new(WordSize::Bits64)).unwrap();
    let function = |n| {
        format!(
            "func list{n}(x: val, var i: word) -> val {{
                 var list = x
                 while i < {n} {{ list = alloc(2 << 10, list{}(x, i * 3), list); i += 1 }}
                 return list
             }}\n",
            (n + 7) % 600
        )
    };
    module.append(parse(&x86_64(), &(0..600).map(function).collect::<String>())).unwrap();
    module
}

#[test]
fn bytes_depend_on_neither_threads_nor_what_was_compiled_before() {
    let (module, target) = (large_module(), x86_64());
    let mut reused = Compiler::new(&target, target.reference_abi()).unwrap();
    for &opt in Opt::ALL {
        let compile = |compiler: &mut Compiler, threads| {
            (compiler.options.opt, compiler.options.threads) = (opt, NonZeroUsize::new(threads));
            compiler.compile(module.clone()).unwrap().atoms
        };
        let mut fresh = Compiler::new(&target, target.reference_abi()).unwrap();
        assert!(compile(&mut fresh, 1) == compile(&mut reused, 3), "at {opt}");
    }
}

#[test]
fn every_stage_can_be_timed_and_dumped() {
    let mut compiler = checked_compiler(&x86_64());
    (compiler.options.time_passes, compiler.options.dump_passes) = (true, true);
    compiler.compile(parse(&x86_64(), "func f(x: val) -> val { return alloc(1024, x) }")).unwrap();
    let report = compiler.take_report();
    for pass in ["verify", "simplify", "select", "regalloc", "roots", "emit"] {
        assert!(report.timings.iter().any(|(name, _)| *name == pass), "{pass} is not timed");
    }
    let dump = |pass| &report.dumps.iter().find(|dump| dump.pass == pass).unwrap().text;
    assert!(dump("input").contains("alloc(") && dump("combine-allocations").contains("reserve"));
    assert!(compiler.take_report().dumps.is_empty());
}

#[test]
fn a_module_for_another_word_size_is_refused() {
    let error = checked_compiler(&x86_64()).compile(Module::new(WordSize::Bits32)).err();
    assert_eq!(error, Some(CompileError::WordSize { module: 32, target: 64 }));
}

#[test]
fn a_service_that_the_runtime_lacks_is_refused_by_name() {
    let cases = [
        (
            "func f(x: val) -> val { return alloc(1024, x) }",
            "(`alloc`): the runtime ABI has no allocation",
        ),
        ("func f() { poll() }", "(`poll`): the runtime ABI has no polls"),
        ("func f(x: val) { raise x }", "(`raise`): the runtime ABI has no exceptions"),
        ("func f() -> word { return state(alloc_limit) }", "has no place for AllocLimit"),
        ("func f() custom(3) { }", "the runtime ABI has no such convention"),
    ];
    for target in isa::all() {
        let mut compiler = Compiler::new(&target, target.bare_abi()).unwrap();
        for (source, cause) in cases {
            let error = compiler.compile(parse(&target, source)).err().unwrap().to_string();
            assert!(error.starts_with("in function `f`") && error.ends_with(cause), "{error}");
        }
    }
}

#[test]
fn a_tail_call_that_c_cannot_make_is_an_error_and_not_a_call() {
    let source = "extern func g(word, word, word, word, word, word, word) c
                  func f(x: word) c { tail_call g(x, x, x, x, x, x, x) }";
    for target in isa::all() {
        let error = checked_compiler(&target).compile(parse(&target, source)).err().unwrap();
        assert!(error.to_string().contains("this tail call cannot be made"), "{error}");
    }
}

#[test]
fn an_unknown_optimisation_is_refused() {
    let mut compiler = checked_compiler(&x86_64());
    compiler.options.skip = vec!["shedule".into()];
    let error = compiler.compile(Module::new(WordSize::Bits64)).err().unwrap().to_string();
    assert!(error.contains("`shedule`") && error.contains("schedule"), "{error}");
}

#[test]
fn a_long_chain_of_tests_needs_no_deep_recursion() {
    for link in [
        "a = 0 == a\n",
        "a = a != 0\n",
        "a = a + a\n",
        "a = a << 1\n",
        "a = to_int(immediate(a))\n",
    ] {
        let source = format!("func f(var a: word) -> word {{ {} return a }}", link.repeat(20_000));
        for target in isa::all() {
            let mut compiler = Compiler::new(&target, target.reference_abi()).unwrap();
            compiler.options.opt = Opt::Fast;
            assert!(compiler.compile(parse(&target, &source)).is_ok(), "{link}");
        }
    }
}

#[test]
fn an_unknown_target_is_answered_with_the_known_ones() {
    let error = isa::lookup("riscv64gc-unknown-linux-gnu").unwrap_err().to_string();
    assert!(error.contains("`riscv64gc-unknown-linux-gnu`") && error.contains("x86_64-unknown"));
}
