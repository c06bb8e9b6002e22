//! The interpreter: the definition of the IR, and the oracle for everything that compiles it.
//!
//! It runs a module of either word size on any host. Whatever the IR does not define stops the
//! program with a [`RunError`], so a program that runs here to the end does the same when compiled.
//! In particular it holds a program to the rules of a moving collector as if every safepoint moved
//! every block.
//!
//! ```
//! use tamarack::ir::interpret::{Interpreter, Options, Outcome};
//! use tamarack::ir::{Callee, Module, Signature, Type, WordSize};
//!
//! let mut module = Module::new(WordSize::Bits32);
//! let twice = Callee::new("twice", Signature::c(&[Type::I32], &[Type::I32]));
//! let mut b = module.builder("main", Signature::new(&[Type::I32], &[Type::I32]));
//! let doubled = b.call(&twice, &[b.param(0)])[0];
//! let sum = b.add(doubled, 2);
//! b.ret(&[sum]);
//! module.add_function(b.finish()?)?;
//!
//! let mut interpreter = Interpreter::new(&module, Options::default())?;
//! interpreter.define(twice, |_, args| Ok(Outcome::returned(2 * args[0].bits()).into()));
//! assert_eq!(interpreter.call("main", &[20.into()])?, Outcome::returned(42));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calls;
mod datum;
mod error;
mod heap;
mod memory;
mod options;
pub mod reference;
mod region;
mod step;

pub use datum::Datum;
pub use error::{Fault, RunError};
pub use memory::Memory;
pub use options::Options;

use super::{
    Block, Callee, Cfg, Function, Module, Symbol, SymbolId, Table, Value, VerifyError, WordSize,
    verify,
};
use rustc_hash::FxHashMap;

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With these results.
    Returned(Vec<Datum>),
    /// With this exception.
    Raised(Datum),
    /// With a host function ending the program, with this status.
    Exited(i32),
}

impl Outcome {
    /// Returning one result.
    pub fn returned(result: impl Into<Datum>) -> Outcome {
        Outcome::Returned(vec![result.into()])
    }
}

/// What a host function does when it is done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// It returns, raises or exits.
    End(Outcome),
    /// It hands its caller over to the function at this address, which takes these arguments.
    TailCall(Datum, Vec<Datum>),
}

impl From<Outcome> for Reply {
    fn from(outcome: Outcome) -> Reply {
        Reply::End(outcome)
    }
}

/// Why a module cannot be interpreted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// It breaks a rule of the IR.
    #[error(transparent)]
    Verify(#[from] VerifyError),
    /// Its data does not fit in the interpreter's address space.
    #[error("the module has more data than the interpreter's 1.5 GiB")]
    TooMuchData,
}

type HostFunction<'a> = Box<dyn FnMut(&mut Memory, &[Datum]) -> Result<Reply, Fault> + 'a>;

/// A module with its memory. Data and heap blocks last from one call to the next.
pub struct Interpreter<'a> {
    module: &'a Module,
    options: Options,
    memory: Memory,
    /// By function index.
    links: Vec<Links>,
    /// By code index.
    hosts: FxHashMap<usize, (Callee, HostFunction<'a>)>,
    frames: Vec<Frame<'a>>,
    /// The values of all frames, each frame's by index.
    values: Vec<Datum>,
    steps: u64,
}

/// What is worked out once about a function.
struct Links {
    addresses: Table<SymbolId, Datum>,
    /// Present if loops poll.
    cfg: Option<Cfg>,
}

struct Frame<'a> {
    func: &'a Function,
    index: usize,
    block: Block,
    /// How many of the block's instructions have started.
    started: usize,
    first_value: usize,
    first_slot: usize,
    /// Set while it calls a function that must not return.
    failure: Option<Symbol>,
    /// The pinned variables that a C function found.
    saved: Vec<Datum>,
}

impl Frame<'_> {
    /// The instruction that is running.
    fn current(&self) -> Option<Value> {
        Some(self.func.insts(self.block)[self.started.checked_sub(1)?])
    }
}

impl<'a> Interpreter<'a> {
    /// Verifies a module and lays out its data. A symbol that nothing defines is an error only
    /// when the program calls or reads it.
    pub fn new(module: &'a Module, options: Options) -> Result<Interpreter<'a>, LoadError> {
        verify(module)?;
        let mut memory = Memory::new(module, &options).map_err(|_| LoadError::TooMuchData)?;
        let link = |func: &Function| Links {
            addresses: func.symbols().values().iter().map(|name| memory.resolve(name)).collect(),
            cfg: (options.polls_in_loops && !func.signature().nogc).then(|| Cfg::new(func)),
        };
        let links = module.functions().iter().map(link).collect();
        let (hosts, frames, values) = Default::default();
        Ok(Interpreter { module, options, memory, links, hosts, frames, values, steps: 0 })
    }

    /// Supplies a function, unless the module defines its name. The function gets a struct as the
    /// address of a copy. If it is variadic, its signature lists the fixed parameters.
    pub fn define(
        &mut self,
        callee: Callee,
        function: impl FnMut(&mut Memory, &[Datum]) -> Result<Reply, Fault> + 'a,
    ) {
        let address = self.memory.resolve(&callee.symbol);
        if let Ok((index, _)) = self.memory.code_at(address) {
            self.hosts.insert(index, (callee, Box::new(function)));
        }
    }

    /// Runs a function to its end. References in the outcome stay valid.
    pub fn call(&mut self, name: &str, args: &[Datum]) -> Result<Outcome, RunError> {
        let outcome = self.run(name, args).map_err(|fault| self.explain(name, fault));
        self.frames.clear();
        self.values.clear();
        self.memory.pop_slots(0);
        outcome
    }

    /// The program's memory.
    pub fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// How many instructions the last call ran.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    fn run(&mut self, name: &str, args: &[Datum]) -> Result<Outcome, Fault> {
        let code = self.memory.address(name).ok_or_else(|| Fault::UndefinedSymbol(name.into()))?;
        self.steps = 0;
        self.memory.advance();
        let mut ended = self.transfer(Reply::TailCall(code, args.to_vec()))?;
        let outcome = loop {
            match ended {
                Some(outcome) => break outcome,
                None if Some(self.steps) == self.options.fuel => return Err(Fault::OutOfFuel),
                None => self.steps += 1,
            }
            ended = self.step().or_else(|fault| self.recover(fault))?;
        };
        let handed_out = match &outcome {
            Outcome::Returned(results) => results,
            Outcome::Raised(exception) => std::slice::from_ref(exception),
            Outcome::Exited(_) => &[][..],
        };
        handed_out.iter().for_each(|&datum| self.memory.keep(datum));
        Ok(outcome)
    }

    fn explain(&self, entry: &str, fault: Fault) -> RunError {
        let Some(frame) = self.frames.last() else {
            return RunError { function: entry.into(), instruction: None, position: None, fault };
        };
        let (func, inst) = (frame.func, frame.current());
        let position = inst.and_then(|inst| func.position(inst)).or(func.definition_position());
        RunError {
            function: func.name.clone(),
            instruction: inst.map(|inst| (inst, func.op(inst).name())),
            position: position.map(|position| Box::new(func.positions()[position].clone())),
            fault,
        }
    }

    fn word(&self) -> WordSize {
        self.module.word()
    }

    fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("a function is running")
    }

    fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is running")
    }
}
