//! The targets.

#[cfg(feature = "armv6m")]
pub mod armv6m;
#[cfg(feature = "x86_64")]
pub mod x86_64;
