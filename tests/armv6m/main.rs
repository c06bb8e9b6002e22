//! The Cortex-M0+ target against assemblers, linkers, GCC and emulators.

mod encoding;
mod tools;
