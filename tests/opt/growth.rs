//! Input that would make a careless optimiser recurse or copy without end.

use crate::{optimised, results};
use tamarack::Opt;
use tamarack::ir::{Cond, Module, Signature, Type, WordSize, text};

#[test]
fn a_long_chain_of_branches_and_sums_needs_no_deep_stack() {
    let mut module = Module::new(WordSize::Bits64);
    let mut b = module.builder("f", Signature::new(&[Type::Word], &[Type::Word]));
    let mut sum = b.param(0);
    for step in 0..10_000 {
        let found = b.compare(Cond::Eq, sum, 3 * step);
        b.if_then(found, |b| b.ret(&[sum]));
        sum = b.add(sum, 2);
    }
    b.ret(&[sum]);
    module.add_function(b.finish().unwrap()).unwrap();
    let inputs = [[0], [9_000], [-1]];
    assert_eq!(results(&optimised(&module, Opt::Speed), &inputs), results(&module, &inputs));
}

#[test]
fn functions_that_ask_to_be_inlined_into_each_other_stay_bounded() {
    let calls = |name| format!("{name}(n - 1) + ").repeat(8);
    let define = |name, other| {
        format!(
            "func {name}(n: word) -> word inline {{ if n <= 0 {{ return 1 }} return {} 1 }}\n",
            calls(other)
        )
    };
    let module =
        text::parse(WordSize::Bits64, "twins", &(define("f", "g") + &define("g", "f"))).unwrap();
    let inlined = optimised(&module, Opt::Speed);
    assert!(inlined.functions().iter().all(|func| func.value_count() < 20_000));
    assert_eq!(results(&inlined, &[[0], [3]]), results(&module, &[[0], [3]]));
}
