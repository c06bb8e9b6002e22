//! Small programs that need no runtime. Each defines `run(rounds: i32) -> i32` in C's convention,
//! for either word size. One round suits a microcontroller.

pub mod c;

use anyhow::{Result, bail};
use tamarack::ir::interpret::{Interpreter, Options, Outcome};
use tamarack::ir::{Module, WordSize, text};

pub struct Kernel {
    pub name: &'static str,
    source: &'static str,
    /// The same as a C programmer would write it.
    pub idiomatic: Option<&'static str>,
    /// How many rounds are long enough to time on the host.
    pub rounds: u32,
}

macro_rules! kernel {
    ($name:ident, $rounds:literal) => {
        Kernel {
            name: stringify!($name),
            source: include_str!(concat!("../../kernels/", stringify!($name), ".cmm")),
            idiomatic: None,
            rounds: $rounds,
        }
    };
    ($name:ident, $rounds:literal, idiomatic) => {
        Kernel {
            idiomatic: Some(include_str!(concat!("../../kernels/", stringify!($name), ".c"))),
            ..kernel!($name, $rounds)
        }
    };
}

pub const ALL: [Kernel; 14] = [
    kernel!(fib, 4000, idiomatic),
    kernel!(sieve, 6000, idiomatic),
    kernel!(crc32, 4000, idiomatic),
    kernel!(insertion_sort, 10000, idiomatic),
    kernel!(heap_sort, 5000),
    kernel!(binary_search, 8000),
    kernel!(edit_distance, 20000),
    kernel!(queens, 6000),
    kernel!(bytecode, 8000),
    kernel!(chacha, 30000),
    kernel!(digits, 20000),
    kernel!(collatz, 10000),
    kernel!(matrix, 40000),
    kernel!(mandelbrot, 10000),
];

impl Kernel {
    pub fn module(&self, word: WordSize) -> Result<Module> {
        Ok(text::parse(word, self.name, self.source)?)
    }
}

/// The right result of a kernel.
pub fn interpret(module: &Module, rounds: i64) -> Result<i64> {
    match Interpreter::new(module, Options::default())?.call("run", &[rounds.into()])? {
        Outcome::Returned(results) => Ok(results[0].bits()),
        outcome => bail!("the kernel ended with {outcome:?}"),
    }
}
