//! ARMv6-M: the Cortex-M0 and M0+, and the Raspberry Pi Pico.

mod boards;
mod field;
mod link;
pub mod registers;
mod thumb;

pub use field::{Far, Flags, Imm, List};
pub use thumb::{Encoding, Thumb};
