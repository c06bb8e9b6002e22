//! A generated program against the interpreter. The first bytes pick the target, setup and setting.
#![no_main]

use std::cell::RefCell;
use std::collections::HashMap;
use tamarack::{Opt, isa};
use tamarack_fuzz::dice::Dice;
use tamarack_fuzz::differential::{Checker, Setup};
use tamarack_fuzz::generate::ENTRY;

/// Each needs a build of the runtime, which is kept.
const VARIATIONS: usize = 8;

thread_local! {
    static CHECKERS: RefCell<HashMap<(usize, Setup), Checker>> = RefCell::default();
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (targets, dice) = (isa::all(), &mut Dice::new(bytes));
    let (target, opt) = (dice.below(targets.len()), dice.pick(Opt::ALL));
    let setup = Setup { variation: dice.below(VARIATIONS) as u64, stress: !dice.one_in(4) };
    CHECKERS.with_borrow_mut(|checkers| {
        let build = || Checker::new(&targets[target], setup).expect("the runtime compiles");
        let checker = checkers.entry((target, setup)).or_insert_with(build);
        checker.assert_passes(&[checker.case(ENTRY.into(), dice)], opt);
    });
});
