//! The targets.

#[cfg(feature = "x86_64")]
pub mod x86_64;
