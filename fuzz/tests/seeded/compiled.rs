//! Compiled code does what the interpreter does, on every target at every setting.

use crate::seeds;
use tamarack::{Opt, isa};
use tamarack_fuzz::differential::{Checker, Setup};
use tamarack_fuzz::edges;

/// Each program runs at one setting, so that more of them fit in the time.
fn check(setup: Setup, first_seed: u64, count: u64) {
    for target in isa::all() {
        let checker = Checker::new(&target, setup).unwrap();
        let seeds: Vec<_> = seeds(count).map(|seed| first_seed + seed).collect();
        let batches = seeds.chunks(checker.batch().min(seeds.len().div_ceil(Opt::ALL.len())));
        for (seeds, &opt) in batches.zip(Opt::ALL.iter().cycle()) {
            let cases: Vec<_> = seeds.iter().map(|&seed| checker.seeded_case(seed)).collect();
            checker.assert_passes(&cases, opt);
        }
    }
}

#[test]
fn generated_programs_under_stress() {
    check(Setup { variation: 0, stress: true }, 0, 96);
}

#[test]
fn generated_programs_with_varied_descriptions() {
    for variation in 1..=4 {
        check(Setup { variation, stress: variation != 4 }, variation << 32, 12);
    }
}

#[test]
fn every_operation_at_its_edges() {
    for target in isa::all() {
        let checker = Checker::new(&target, Setup { variation: 0, stress: false }).unwrap();
        let cases = edges::cases(target.word());
        assert!(cases.len() > 140);
        for opt in [Opt::Fast, target.default_opt()] {
            cases.chunks(32).for_each(|cases| checker.assert_passes(cases, opt));
        }
    }
}
