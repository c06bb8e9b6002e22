//! The optimiser and the text form keep what a program does.

use crate::{program, seeds};
use tamarack_fuzz::dice::{Dice, seeded_bytes};
use tamarack_fuzz::oracle::{self, Optimisation};

#[test]
fn passes_keep_results() {
    for seed in seeds(150) {
        let (module, bytes) = (program(seed), seeded_bytes(!seed));
        let expected = oracle::digest(&module, "entry", 0).unwrap();
        let mut dice = Dice::new(&bytes);
        for _ in 0..2 {
            let optimisation = Optimisation::choose(&module, &mut dice);
            let check = |module: &_, expected| optimisation.check(module, "entry", expected);
            if check(&module, expected).is_err() {
                let setting = format!("seed {seed}, {optimisation:?}");
                panic!("{}", oracle::shrink(module, "entry", &setting, check));
            }
        }
    }
}

#[test]
fn printed_programs_parse_back() {
    for seed in seeds(30) {
        let module = program(seed);
        let check = |module: &_, expected| oracle::check_round_trip(module, "entry", expected);
        if check(&module, oracle::digest(&module, "entry", 0).unwrap()).is_err() {
            panic!("{}", oracle::shrink(module, "entry", &format!("seed {seed}"), check));
        }
    }
}
