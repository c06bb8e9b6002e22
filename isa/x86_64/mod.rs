//! x86-64.

mod link;

pub use link::Elf64;
