//! The optimiser: what it makes of small programs, and that its laws hold. Whole generated
//! programs go through it in the fuzzer's tests.

mod division;
mod growth;
mod laws;
mod snapshots;

use tamarack::ir::interpret::{self, Interpreter, Outcome};
use tamarack::ir::{Module, WordSize};
use tamarack::{Opt, Options, Traits};

const WORDS: [WordSize; 2] = [WordSize::Bits32, WordSize::Bits64];

/// A target that has everything, with a runtime whose references point past a header.
fn traits(word: WordSize) -> Traits {
    let value_offset = Some(word.bytes() as i32);
    Traits {
        multiply_high: true,
        divide: true,
        select: true,
        floats: true,
        scaled_index: true,
        value_offset,
        polls: false,
    }
}

fn optimised(module: &Module, opt: Opt) -> Module {
    let (mut module, mut options) = (module.clone(), Options::new(opt));
    options.self_check = true;
    let traits = traits(module.word());
    tamarack::optimise(&mut module, &traits, &options).unwrap();
    module
}

/// What the function `f` gives for each list of arguments.
fn results<const N: usize>(module: &Module, inputs: &[[i64; N]]) -> Vec<Outcome> {
    let mut interpreter = Interpreter::new(module, interpret::Options::default()).unwrap();
    inputs.iter().map(|args| interpreter.call("f", &args.map(Into::into)).unwrap()).collect()
}

/// A number that is small or near a power of two, more often than not.
fn awkward(rng: &mut fastrand::Rng) -> i64 {
    match rng.u8(..8) {
        0..4 => rng.i64(-4..9),
        4..7 => {
            let shift = [rng.u32(..64), rng.u32(29..33), rng.u32(61..64)][rng.usize(..3)];
            (rng.choice([1i64, -1]).unwrap() << shift).wrapping_add(rng.i64(-2..3))
        }
        _ => rng.i64(..),
    }
}

/// The seeds for a test that takes `count` of them by default. `TAMARACK_FUZZ_SCALE` multiplies it.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("TAMARACK_FUZZ_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
