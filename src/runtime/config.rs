//! The choices that make one build of the reference runtime.

use super::Hook;
use crate::ir::text::{ParseError, Parser};
use crate::ir::{Module, State, Symbol, WordSize};
use std::ops::RangeInclusive;
use tamarack_runtime_abi::reference::{STATE_WORDS, source};
use tamarack_runtime_abi::{layout, tables};

/// The size of the stack on Linux, unless [`Config::stack`] gives another.
pub const DEFAULT_STACK: u64 = 32 << 20;
/// The sizes that a fixed heap may have.
pub const HEAP_SIZES: RangeInclusive<u64> = 8 << 10..=1 << 44;
/// The sizes that a stack may have on Linux.
pub const STACK_SIZES: RangeInclusive<u64> = 1 << 10..=1 << 44;

/// How the runtime starts, and where it finds its tables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Startup {
    /// A linked program on Linux. The C function of this name is like C's `main`: it makes the
    /// heap and a stack, and runs [`main`](super::main).
    Program(Symbol),
    /// The same in memory, where each module is registered with `tamarack_add_module`.
    Loaded(Symbol),
    /// Part of a host program on Linux, which registers each module, calls `tamarack_init` and
    /// then uses `tamarack_call`.
    Embedded,
    /// A linked program on a board, whose start-up code calls `tamarack_start`.
    Board,
}

/// One build of the reference runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// The target's word size.
    pub word: WordSize,
    /// How it starts.
    pub startup: Startup,
    /// The size of a fixed heap in bytes, or `None` for one that grows. A board passes its own to
    /// `tamarack_start` instead.
    pub heap: Option<u64>,
    /// The bytes of stack that managed code may use, or `None` for [`DEFAULT_STACK`]. A board
    /// passes its own to `tamarack_start` instead.
    pub stack: Option<u64>,
    /// Whether every allocation collects, poisons old copies and looks for missed barriers.
    pub stress: bool,
    /// The hooks that the program defines.
    pub hooks: Vec<Hook>,
    /// For [`Startup::Board`], the platform layer in the text form, unless another module has it.
    pub board: String,
}

/// Why there is no runtime for a configuration.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// The heap or the stack is too small or too large.
    #[error("a {what} of {bytes} bytes is not possible: it must have {} to {}", .allowed.start(), .allowed.end())]
    Size {
        /// "heap" or "stack".
        what: &'static str,
        /// The size that was asked for.
        bytes: u64,
        /// The sizes that are possible.
        allowed: RangeInclusive<u64>,
    },
    /// Linux was asked for with 32-bit words.
    #[error("on a 32-bit target, the reference runtime needs a board")]
    NeedsBoard,
    /// The board's source or the entry's name is at fault.
    #[error(transparent)]
    Source(#[from] ParseError),
}

impl Config {
    /// A linked Linux program that starts at `main`, with a heap that grows and default hooks.
    pub fn new(word: WordSize) -> Config {
        Config {
            word,
            startup: Startup::Program("main".into()),
            heap: None,
            stack: None,
            stress: false,
            hooks: Vec::new(),
            board: String::new(),
        }
    }

    fn check(&self) -> Result<(), ConfigError> {
        if self.startup != Startup::Board && self.word == WordSize::Bits32 {
            return Err(ConfigError::NeedsBoard);
        }
        let sizes = [("heap", self.heap, HEAP_SIZES), ("stack", self.stack, STACK_SIZES)];
        sizes.into_iter().try_for_each(|(what, bytes, allowed)| match bytes {
            Some(bytes) if !allowed.contains(&bytes) => {
                Err(ConfigError::Size { what, bytes, allowed })
            }
            _ => Ok(()),
        })
    }
}

/// The reference runtime. Compile it as a module of its own, with the reference description.
pub fn module(config: &Config) -> Result<Module, ConfigError> {
    config.check()?;
    let hosted = config.startup != Startup::Board;
    let interrupts = hosted || config.hooks.contains(&Hook::Interrupted);

    let entry;
    let mut sources = source::CORE.to_vec();
    match &config.startup {
        Startup::Program(name) | Startup::Loaded(name) => {
            entry = format!(
                "func @{:?}(argc: i32, argv: word) -> i32 c {{ return start_process(argc, argv) }}",
                name.as_str()
            );
            sources.extend([source::LINUX, source::PROCESS, &[("the entry", &entry)]].concat());
        }
        Startup::Embedded => sources.extend([source::LINUX, source::EMBEDDED].concat()),
        Startup::Board => sources.extend([source::BOARD, &[("the board", &config.board)]].concat()),
    }
    sources.extend(config.stress.then_some(source::STRESS));
    let defaults = Hook::ALL.iter().filter(|hook| !config.hooks.contains(hook));
    sources.extend(defaults.map(|hook| match hook {
        Hook::OutOfMemory => source::OUT_OF_MEMORY,
        Hook::StackOverflow => source::STACK_OVERFLOW,
        Hook::Interrupted => source::INTERRUPTED,
        Hook::Uncaught => source::UNCAUGHT,
    }));

    let mut parser = Parser::new(config.word);
    for (name, text) in sources {
        parser.source(name, text);
    }
    define_formats(&mut parser, config.word);
    parser
        .define("HOSTED", hosted.into())
        .define("LINKED", matches!(config.startup, Startup::Program(_)).into())
        .define("STRESS", config.stress.into())
        .define("INTERRUPTS", interrupts.into())
        .define("HEAP_BYTES", config.heap.unwrap_or(0).cast_signed())
        .define("STACK_BYTES", config.stack.unwrap_or(DEFAULT_STACK).cast_signed());
    Ok(parser.parse()?)
}

/// Defines the facts that the sources share with `tamarack::abi`.
fn define_formats(parser: &mut Parser<'_>, word: WordSize) {
    let offset = |variable| {
        STATE_WORDS.iter().take_while(|&&other| other != variable).count() as u32 * word.bytes()
    };
    let constants = [
        ("ALLOC_LIMIT", offset(State::AllocLimit)),
        ("ALLOC_POINTER", offset(State::AllocPointer)),
        ("HANDLER", offset(State::Handler)),
        ("INFIX_TAG", layout::INFIX_TAG.into()),
        ("FORWARD_TAG", layout::FORWARD_TAG.into()),
        ("NO_SCAN_TAG", layout::NO_SCAN_TAG.into()),
        ("SIZE_SHIFT", layout::SIZE_SHIFT),
        ("MAX_INLINE_WORDS", layout::MAX_INLINE_WORDS),
        ("FLAG_BITS", tables::FLAG_BITS),
        ("HAS_REGISTERS", tables::HAS_REGISTERS),
        ("HAS_LINK", tables::HAS_LINK),
        ("ROOT_ENTRY_BYTES", tables::ROOT_ENTRY_BYTES),
    ];
    for (name, value) in constants {
        parser.define(name, value.into());
    }
}
