//! The generator keeps its promises.

use crate::{config, program, seeds};
use std::collections::BTreeSet;
use tamarack::ir::*;
use tamarack_fuzz::dice::{Dice, seeded_bytes};
use tamarack_fuzz::{generate, oracle};

#[test]
fn programs_are_valid_end_and_have_one_result() {
    let mut results = BTreeSet::new();
    for seed in seeds(16) {
        let digest = oracle::sole_digest(&program(seed), "entry");
        results.insert(digest.unwrap_or_else(|finding| panic!("seed {seed}: {finding}")));
    }
    assert!(results.len() * 100 > seeds(16).count() * 99, "digests repeat");
}

#[test]
fn any_amount_of_bytes_makes_a_program() {
    for seed in seeds(40) {
        let bytes = &seeded_bytes(seed)[..(seed * seed) as usize % 2000];
        let module = generate::program(&config(seed), &mut Dice::new(bytes));
        oracle::digest(&module, "entry", 0).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn programs_reach_every_operation_type_and_convention() {
    let mut seen = BTreeSet::new();
    for seed in 0..300 {
        let module = program(seed);
        for func in module.functions() {
            for &inst in Cfg::new(func).order().iter().flat_map(|&block| func.insts(block)) {
                let (op, operand) = (func.op(inst), func.args(inst).first());
                seen.insert(op.name().to_string());
                seen.extend(operand.map(|&x| format!("{} {}", op.name(), func.ty(x))));
                if let Op::Call(signature) | Op::TailCall(signature) = op {
                    seen.insert(format!("{} {:?}", op.name(), func.signatures()[signature].conv));
                }
            }
        }
    }
    let others = "const symbol slot select offset tag load store store_ref alloc check call result \
        poll opaque keep_alive state set_state update jump branch switch try return tail_call trap";
    let mut wanted: Vec<String> = others.split_whitespace().map(String::from).collect();
    wanted.extend(Conversion::ALL.iter().map(|op| op.to_string()));
    wanted.extend(FrameQuery::ALL.iter().map(|op| op.to_string()));
    wanted.extend(RaiseKind::ALL.iter().map(|op| op.to_string()));
    for ty in [Type::I32, Type::I64, Type::Word, Type::F32, Type::F64] {
        let unary = UnaryOp::ALL.iter().map(|op| (op.name(), op.is_float()));
        let binary = BinaryOp::ALL.iter().map(|op| (op.name(), op.is_float()));
        let ops = (unary.chain(binary))
            .chain(Cond::ALL.iter().map(|op| (op.name(), false)))
            .chain(Overflow::ALL.iter().map(|op| (op.name(), false)))
            .chain(FloatCond::ALL.iter().map(|op| (op.name(), true)));
        wanted.extend(ops.filter(|op| op.1 == ty.is_float()).map(|op| format!("{} {ty}", op.0)));
    }
    for limits in config(0).conventions {
        wanted.extend(["call", "tail_call"].map(|op| format!("{op} {:?}", limits.conv)));
    }
    wanted.retain(|name| !seen.contains(name));
    assert!(wanted.is_empty(), "never generated: {wanted:?}");
}
