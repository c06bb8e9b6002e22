//! A damaged program is refused or compiled, and nothing panics.

use crate::seeds;
use tamarack::isa;
use tamarack_fuzz::dice::{Dice, seeded_bytes};
use tamarack_fuzz::mutate;

#[test]
fn mutated_programs_are_refused_or_compiled() {
    for target in isa::all() {
        let mut accepted = 0;
        for seed in seeds(60) {
            let outcome = mutate::check(&target, &mut Dice::new(&seeded_bytes(seed)));
            accepted +=
                u64::from(outcome.unwrap_or_else(|finding| panic!("seed {seed}: {finding}")));
        }
        assert!((6..seeds(54).end).contains(&accepted), "{accepted} were accepted");
    }
}
