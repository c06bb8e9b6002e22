//! The fuzzer's checks, on fixed seeds.

mod generator;

/// The seeds for a test that takes `count` of them by default. `TAMARACK_FUZZ_SCALE` multiplies it.
fn seeds(count: u64) -> std::ops::Range<u64> {
    let scale = std::env::var("TAMARACK_FUZZ_SCALE").map_or(1, |scale| scale.parse().unwrap());
    0..count * scale
}
