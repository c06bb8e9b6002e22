//! A damaged program, or one built at random, is refused or compiled.
#![no_main]

use tamarack::{Opt, isa};
use tamarack_fuzz::dice::Dice;
use tamarack_fuzz::mutate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (targets, dice) = (isa::all(), &mut Dice::new(bytes));
    let (target, opt) = (&targets[dice.below(targets.len())], dice.pick(Opt::ALL));
    let verdict = if dice.one_in(2) {
        mutate::check(target, dice).map(drop)
    } else {
        mutate::scribble(target.word(), dice)
            .map_or(Ok(()), |it| mutate::check_module(target, it, opt))
    };
    verdict.unwrap_or_else(|finding| panic!("{finding}"));
});
