//! Compiled code does what the interpreter does, on every target at every setting.

use crate::seeds;
use tamarack::ir::{WordSize, text};
use tamarack::{Opt, abi, isa};
use tamarack_fuzz::differential::{Checker, Setup};
use tamarack_fuzz::edges;
use tamarack_fuzz::testbed::{self, Testbed};

/// Each target gets programs and variations of its own, and each program runs at one setting, so
/// that more of them fit in the time.
fn check(count: u64, setup: impl Fn(u64) -> Setup) {
    for (target, index) in isa::all().iter().zip(0..) {
        let setup = setup(index);
        let checker = Checker::new(target, setup).unwrap();
        let seeds: Vec<_> =
            seeds(count).map(|seed| seed + ((setup.variation * 8 + index) << 32)).collect();
        let batches = seeds.chunks(checker.batch().min(seeds.len().div_ceil(Opt::ALL.len())));
        for (seeds, &opt) in batches.zip(Opt::ALL.iter().cycle()) {
            let cases: Vec<_> = seeds.iter().map(|&seed| checker.seeded_case(seed)).collect();
            checker.assert_passes(&cases, opt);
        }
    }
}

#[test]
fn generated_programs_under_stress() {
    check(27, |_| Setup { variation: 0, stress: true });
}

#[test]
fn generated_programs_with_varied_descriptions() {
    check(9, |index| Setup { variation: 1 + index, stress: true });
}

#[test]
fn every_operation_at_its_edges() {
    for word in [WordSize::Bits32, WordSize::Bits64] {
        let cases = edges::cases(word);
        assert!(cases.len() > 140);
        for target in isa::all().iter().filter(|target| target.word() == word) {
            let checker = Checker::new(target, Setup { variation: 0, stress: false }).unwrap();
            cases.chunks(64).for_each(|cases| checker.assert_passes(cases, target.default_opt()));
        }
    }
}

#[test]
fn the_runtime_needs_no_pinned_register() {
    for target in isa::all() {
        let reference = target.reference_abi();
        let (managed, exception) = (reference.managed, reference.raises.unwrap().register);
        let bytes = target.word().bytes();
        let abi = abi::reference_abi(bytes, managed, reference.preserving, &[], exception);
        let program =
            "func tamarack_main() -> word { return to_int(val[opaque(alloc(1024, val(7)))]) }";
        let run = Testbed::new(&target, abi, true, program).unwrap().run([]).unwrap();
        assert_eq!(run.status, Ok(7), "{}: {run}", target.triple());
    }
}

#[test]
fn a_c_function_with_no_runtime_can_call_any_other() {
    for target in isa::all() {
        let source = "func f() -> word c { return call[() -> word c](@g) + 1 }";
        let module = text::parse(target.word(), "test.cmm", source).unwrap();
        let object = testbed::compile(&target, target.bare_abi(), module, target.default_opt());
        assert!(object.unwrap().exports().any(|symbol| symbol.as_str() == "f"));
    }
}
