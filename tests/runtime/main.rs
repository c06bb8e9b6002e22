//! The reference runtime, on every target that can be run here.

mod config;
#[cfg(all(feature = "jit", target_arch = "x86_64", target_os = "linux"))]
mod embedded;
mod programs;
