//! A damaged program is refused or compiled, and nothing panics.

use crate::seeds;
use tamarack::isa;
use tamarack_fuzz::dice::{Dice, seeded_bytes};
use tamarack_fuzz::mutate;

#[test]
fn mutated_programs_are_refused_or_compiled() {
    let mut accepted = 0;
    for (target, index) in isa::all().into_iter().zip(0..) {
        for seed in seeds(16).map(|seed| seed + (index << 32)) {
            let outcome = mutate::check(&target, &mut Dice::new(&seeded_bytes(seed)));
            accepted +=
                u64::from(outcome.unwrap_or_else(|finding| panic!("seed {seed}: {finding}")));
        }
    }
    assert!(accepted >= 4, "{accepted} were accepted");
}
