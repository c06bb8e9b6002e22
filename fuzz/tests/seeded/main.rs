//! The fuzzer's checks, on fixed seeds.

mod c_calls;
mod compiled;
mod generator;
mod interpreter;
mod misuse;
mod mutated;
mod passes;
mod reach;
mod reducer;

use tamarack::ir::{Module, WordSize};
use tamarack_fuzz::generate::{self, Config};

/// Seeds alternate between the word sizes.
fn config(seed: u64) -> Config {
    Config::new([WordSize::Bits32, WordSize::Bits64][seed as usize % 2])
}

fn program(seed: u64) -> Module {
    generate::seeded(&config(seed), seed)
}

/// The seeds for a test that takes `count` of them by default. `TAMARACK_FUZZ_SCALE` multiplies it.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let scale = std::env::var("TAMARACK_FUZZ_SCALE").map_or(1, |scale| scale.parse().unwrap());
    0..count * scale
}
