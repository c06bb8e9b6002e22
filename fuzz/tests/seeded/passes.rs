//! The optimiser and the text form keep what a program does.

use crate::{program, seeds};
use tamarack_fuzz::dice::{Dice, seeded_bytes};
use tamarack_fuzz::oracle::{self, Optimisation};

#[test]
fn passes_keep_results() {
    for seed in seeds(70) {
        let (module, bytes) = (program(seed), seeded_bytes(!seed));
        let optimisation = Optimisation::choose(module.word(), &mut Dice::new(&bytes));
        let setting = format!("seed {seed}, {optimisation:?}");
        oracle::assert_holds(&module, &setting, |it, expected| optimisation.check(it, expected));
    }
}

#[test]
fn printed_programs_parse_back() {
    for seed in seeds(10) {
        oracle::assert_holds(&program(seed), &format!("seed {seed}"), oracle::check_round_trip);
    }
}
