//! Division by constants, against the interpreter's own division.

use crate::{WORDS, awkward, optimised, results, seeds};
use tamarack::Opt;
use tamarack::ir::{BinaryOp, Module, Signature, Type};

#[test]
fn quotients_and_remainders_are_exact_and_need_no_division() {
    let operations = [BinaryOp::SDiv, BinaryOp::SRem, BinaryOp::UDiv, BinaryOp::URem];
    for seed in seeds(600) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (word, ty) = (WORDS[seed as usize % 2], rng.choice([Type::I32, Type::Word]).unwrap());
        let divisor =
            ty.wrap(word, if seed < 200 { seed as i64 / 2 - 30 } else { awkward(&mut rng) });
        let mut module = Module::new(word);
        let mut b = module.builder("f", Signature::new(&[ty], &[ty; 4]));
        let values = operations.map(|op| b.binary(op, b.param(0), divisor));
        b.ret(&values);
        module.add_function(b.finish().unwrap()).unwrap();

        // A wrong multiplier shows first next to the largest multiples.
        let top = (ty.unsigned(word, -1) >> 1) as i64;
        let multiples = [
            top / divisor.saturating_abs().max(1),
            (ty.unsigned(word, -1) / ty.unsigned(word, divisor).max(1)) as i64,
        ];
        let edges = multiples.map(|times| times.wrapping_mul(divisor));
        let near = |x: i64| [x.wrapping_sub(1), x, x.wrapping_add(1)];
        let bases =
            edges.into_iter().chain([divisor, top]).chain((0..4).map(|_| awkward(&mut rng)));
        let inputs = bases.flat_map(near).flat_map(|x| [x, x.wrapping_neg()]);
        let inputs: Vec<_> = inputs.map(|x| [ty.wrap(word, x)]).collect();
        let expected = results(&module, &inputs);
        for opt in [Opt::Fast, Opt::Speed] {
            let module = optimised(&module, opt);
            assert_eq!(results(&module, &inputs), expected, "{ty} by {divisor}:\n{module}");
            let func = &module.functions()[0];
            let divides =
                |&inst| matches!(func.op(inst), tamarack::ir::Op::Binary(op) if op.is_division());
            assert!(
                !func.insts(func.entry()).iter().any(divides) || (-1..=1).contains(&divisor),
                "{module}"
            );
        }
    }
}
