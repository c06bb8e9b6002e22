//! What the interpreter needs to know about the runtime, and its limits.

use crate::ir::{State, Symbol, Type, WordSize};
use tamarack_runtime_abi::{Place, Polls, RuntimeAbi};

/// How to interpret. The defaults describe a generational collector whose references point just
/// past a header of one word.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How far into its block a reference points, in bytes; or `None` for one word.
    pub value_offset: Option<i32>,
    /// Whether the collector scans a block, given its first word.
    pub is_scanned: fn(u64) -> bool,
    /// Whether a heap reference needs `store_ref`, unless it goes into a block that was allocated
    /// since the last safepoint.
    pub write_barrier: bool,
    /// Whether each round of a loop is a safepoint.
    pub polls_in_loops: bool,
    /// The runtime variables that live in registers, which a C function restores when it returns.
    pub pinned: Vec<State>,
    /// The function to call when calls nest too deeply. Without one, that is an error.
    pub stack_overflow: Option<Symbol>,
    /// The function to call when the heap is full. Without one, that is an error.
    pub out_of_memory: Option<Symbol>,
    /// How deep calls may nest. Large frames reach the limit sooner.
    pub max_depth: usize,
    /// Roughly how many bytes of the heap may be live. More than 1 GiB never fit.
    pub heap_bytes: u64,
    /// The most instructions that one [`call`](super::Interpreter::call) may run.
    pub fuel: Option<u64>,
    /// Picks what the IR leaves open: addresses, and the sign and payload of NaN results. A
    /// program whose result changes with the seed has no one right result.
    pub seed: u8,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            value_offset: None,
            is_scanned: |_| true,
            write_barrier: true,
            polls_in_loops: false,
            pinned: Vec::new(),
            stack_overflow: None,
            out_of_memory: None,
            max_depth: 500_000,
            heap_bytes: 256 << 20,
            fuel: None,
            seed: 0,
        }
    }
}

impl Options {
    /// The options that hold a program to the rules of this runtime.
    pub fn for_abi(abi: &RuntimeAbi) -> Options {
        let pinned = abi.state.iter().filter(|(_, place)| matches!(place, Place::Register(_)));
        Options {
            value_offset: abi.allocation.as_ref().map(|allocation| allocation.value_offset),
            write_barrier: abi.write_barrier.is_some(),
            polls_in_loops: abi.polls == Polls::InLoops,
            pinned: pinned.map(|&(variable, _)| variable).collect(),
            stack_overflow: abi.stack_overflow.as_deref().map(Symbol::from),
            ..Options::default()
        }
    }

    pub(super) fn value_offset(&self, word: WordSize) -> i32 {
        self.value_offset.unwrap_or(word.bytes() as i32)
    }

    pub(super) fn address_shift(&self) -> u64 {
        u64::from(self.seed) * 0x1_2340
    }

    /// `bits`, unless they are a NaN: then the quiet NaN that the seed picks.
    pub(super) fn arithmetic_result(&self, ty: Type, bits: i64) -> i64 {
        let (payload, sign) = (i64::from(self.seed), -i64::from(self.seed & 1));
        match ty {
            Type::F32 if f32::from_bits(bits as u32).is_nan() => sign << 31 | 0x1ff << 22 | payload,
            Type::F64 if f64::from_bits(bits as u64).is_nan() => sign << 63 | 0xfff << 51 | payload,
            _ => bits,
        }
    }
}
