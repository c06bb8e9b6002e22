//! Random programs that are valid, end soon, and have one right result.
//!
//! A program imports nothing. Its entry is a managed `() -> word` function that calls all its other
//! functions and returns a digest of the values they computed, the exceptions they raised, its
//! writable data and the heap graph that its roots reach. Its blocks have the reference runtime's
//! layout. It changes its own data, so it runs once.

mod body;
mod calls;
mod control;
mod heap;
mod memory;
mod numbers;
mod plan;
mod statics;

pub(crate) use statics::mix;

use crate::dice::{Dice, seeded_bytes};
use body::Body;
use plan::Plan;
use tamarack::abi::{Convention, RuntimeAbi};
use tamarack::ir::{Conv, Module, State, Symbol, WordSize};

/// The usual name of a program's entry.
pub const ENTRY: &str = "entry";

/// What a program may use.
#[derive(Clone, Debug)]
pub struct Config {
    /// The word size.
    pub word: WordSize,
    /// The name of the entry, which is the program's only exported symbol.
    pub entry: Symbol,
    /// The conventions. The first is the managed one.
    pub conventions: Vec<ConventionLimits>,
    /// Runtime variables that are the program's to use.
    pub variables: Vec<State>,
    /// The most bytes in one slot or data item.
    pub largest_object: u32,
    /// The most calls that may recurse, which bounds the stack.
    pub recursion: usize,
}

/// What a convention can do.
#[derive(Clone, Copy, Debug)]
pub struct ConventionLimits {
    /// The convention.
    pub conv: Conv,
    /// How many words of results it has registers for, if floats count too.
    pub result_words: usize,
    /// How many words of arguments a tail call may pass, or `None` if it has no tail calls.
    pub tail_words: Option<usize>,
}

impl Config {
    /// Everything that the interpreter can run.
    pub fn new(word: WordSize) -> Config {
        let unlimited =
            |conv| ConventionLimits { conv, result_words: 8, tail_words: Some(usize::MAX) };
        Config {
            word,
            entry: ENTRY.into(),
            conventions: [Conv::Managed, Conv::C, Conv::Preserving, Conv::Custom(0)]
                .map(unlimited)
                .into(),
            variables: vec![State::User(0)],
            largest_object: 1 << 17,
            recursion: 24,
        }
    }

    /// What a runtime allows. `c_tail_words` is [`ConventionLimits::tail_words`] for C.
    pub fn for_abi(word: WordSize, abi: &RuntimeAbi, c_tail_words: Option<usize>) -> Config {
        let limits = |conv, convention: &Convention| {
            let least = |ints: &[_], floats: &[_]| match floats.len() {
                0 => ints.len(),
                floats => ints.len().min(floats),
            };
            let mut args = convention.int_args.iter().chain(&convention.float_args);
            let tail_words = match convention.callee_pops {
                _ if args.any(|&reg| convention.preserved.contains(reg)) => 0,
                true => usize::MAX,
                false => least(&convention.int_args, &convention.float_args),
            };
            let result_words = least(&convention.int_results, &convention.float_results);
            ConventionLimits { conv, result_words, tail_words: Some(tail_words) }
        };
        let mut conventions = vec![
            limits(Conv::Managed, &abi.managed),
            ConventionLimits { conv: Conv::C, result_words: 2, tail_words: c_tail_words },
            limits(Conv::Preserving, &abi.preserving),
        ];
        conventions
            .extend((0..).zip(&abi.custom).map(|(n, custom)| limits(Conv::Custom(n), custom)));
        let variables = abi.state.iter().map(|&(variable, _)| variable);
        let variables = variables.filter(|variable| matches!(variable, State::User(_))).collect();
        Config { conventions, variables, ..Config::new(word) }
    }
}

/// The program that some bytes stand for.
pub fn program(config: &Config, dice: &mut Dice) -> Module {
    let mut module = Module::new(config.word);
    let mut plan = Plan::new(config, dice);
    statics::define(&mut module, &plan, dice);
    for index in 0..plan.functions.len() {
        let (function, summary) = Body::function(&plan, index, dice);
        plan.functions[index].summary = Some(summary);
        module.add_function(function).expect("names are distinct");
    }
    module
}

/// The program that a seed stands for.
pub fn seeded(config: &Config, seed: u64) -> Module {
    program(config, &mut Dice::new(&seeded_bytes(seed)))
}
