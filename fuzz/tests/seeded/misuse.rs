//! The rules that no text can break, and random misuse of the builder.

use crate::seeds;
use tamarack::ir::*;
use tamarack::{Opt, isa};
use tamarack_fuzz::dice::{Dice, seeded_bytes};
use tamarack_fuzz::mutate;

fn refusal(signature: Signature, build: impl FnOnce(&mut Builder)) -> Rule {
    let mut module = Module::new(WordSize::Bits64);
    let mut b = module.builder("f", signature);
    build(&mut b);
    b.ret(&[]);
    let verified = b.finish().and_then(|func| {
        module.add_function(func).unwrap();
        verify(&module)
    });
    let error = verified.unwrap_err();
    assert!(error.to_string().starts_with("in function `f`"), "{error}");
    error.rule
}

fn broken(build: impl FnOnce(&mut Builder)) -> Rule {
    refusal(Signature::default(), build)
}

#[test]
fn the_builder_reports_misuse() {
    assert_eq!(broken(|b| b.keep_alive(b.param(3))), Rule::ForeignHandle);
    assert_eq!(broken(|b| b.jump(Block::new(9), &[])), Rule::ForeignHandle);
    let wrong_type = broken(|b| {
        let (variable, float) = (b.declare(Type::I32), b.f64(1.0));
        b.set(variable, float);
    });
    assert_eq!(wrong_type, Rule::Assignment { expected: Type::I32, found: Type::F64 });
    let reopened = broken(|b| {
        b.trap();
        b.switch_to(b.func().entry());
    });
    assert_eq!(reopened, Rule::BlockReopened(Block::new(0)));
    let unterminated = broken(|b| {
        let empty = b.block(&[]);
        b.jump(empty, &[]);
    });
    assert_eq!(unterminated, Rule::Unterminated(Block::new(1)));
}

#[test]
fn the_verifier_checks_raw_instructions() {
    let raw = |op, ty| broken(|b| _ = b.inst(op, ty, &[]));
    assert_eq!(raw(Op::Select, Type::Word), Rule::OperandCount { expected: 3, found: 0 });
    assert!(matches!(raw(Op::Const(1 << 32), Type::I32), Rule::Malformed(_)));
    assert!(matches!(raw(Op::Param(Block::new(0)), Type::I32), Rule::Malformed(_)));
    let lowered = Op::Lowered(Lowered::FrameAddress(Area::Outgoing));
    assert_eq!(raw(lowered, Type::Word), Rule::Malformed("only the back end makes this"));
}

#[test]
fn limits_are_enforced() {
    assert_eq!(broken(|b| _ = b.slot(8, 3)), Rule::SlotAlignment);
    assert_eq!(broken(|b| _ = b.slot(8, 2 * limits::ALIGNMENT)), Rule::SlotAlignment);
    assert_eq!(broken(|b| (0..=limits::TRY_DEPTH).for_each(|_| open_try(b))), Rule::TryTooDeep);
    assert_eq!(broken(|b| (0..limits::INSTRUCTIONS).for_each(|_| b.poll())), Rule::TooLarge);
    let wide = Signature::new(&[Type::Word; limits::PARAMS + 1], &[]);
    assert_eq!(refusal(wide, |_| {}), Rule::TooManyParams);
}

/// Opens a handler that traps.
fn open_try(b: &mut Builder) {
    let handler = b.begin_try();
    let body = b.current_block().unwrap();
    b.switch_to(handler);
    b.trap();
    b.switch_to(body);
}

#[test]
fn any_calls_to_the_builder_are_refused_or_compiled() {
    for target in isa::all() {
        let mut accepted = 0;
        for seed in seeds(500) {
            let bytes = &seeded_bytes(seed)[..256];
            let Some(module) = mutate::scribble(target.word(), &mut Dice::new(bytes)) else {
                continue;
            };
            accepted += 1;
            let opt = Opt::ALL[seed as usize % Opt::ALL.len()];
            mutate::check_module(&target, module, opt)
                .unwrap_or_else(|it| panic!("seed {seed}: {it}"));
        }
        assert!(accepted > 15, "{accepted} were accepted");
    }
}
