//! A generated program keeps its result through the optimiser's passes, and through its text.
#![no_main]

use tamarack::ir::WordSize;
use tamarack_fuzz::dice::Dice;
use tamarack_fuzz::generate::{self, Config};
use tamarack_fuzz::oracle::{self, Optimisation};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let dice = &mut Dice::new(bytes);
    let word = dice.pick(&[WordSize::Bits64, WordSize::Bits32]);
    let optimisation = Optimisation::choose(word, dice);
    let module = generate::program(&Config::new(word), dice);
    oracle::assert_holds(&module, &format!("{optimisation:?}"), |module, expected| {
        optimisation.check(module, expected)?;
        oracle::check_round_trip(module, expected)
    });
});
