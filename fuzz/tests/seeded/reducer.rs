//! The reducer finds the little that matters in a large program.

use crate::program;
use tamarack::ir::{Module, reduce, text};
use tamarack_fuzz::oracle;

#[test]
fn a_program_shrinks_to_the_operation_that_matters() {
    for (seed, needle) in [(1, "alloc("), (2, "fmul("), (3, "try "), (4, "switch ")] {
        let holds = |module: &Module| module.to_string().contains(needle);
        let module = (seed..).step_by(4).map(program).find(holds).unwrap();
        assert!(module.to_string().lines().count() > 500);
        let word = module.word();
        let small = reduce(module, |it| holds(it) && oracle::digest(it, "entry", 0).is_ok());
        let printed = small.to_string();
        assert!(printed.contains(needle) && printed.lines().count() <= 64, "{printed}");
        text::parse(word, "small.cmm", &printed).unwrap();
    }
}
