//! The services of the reference runtime, for interpreted programs.
//!
//! The interpreter's own heap stands in for the collector, and host functions for the platform
//! layer. Of the functions for C and Rust, it has `tamarack_call` and `tamarack_raise`.

use super::{Datum, Fault, Interpreter, LoadError, Memory, Options, Outcome, Reply, RunError};
use crate::abi::layout;
use crate::ir::Type::{I32, Val, Word};
use crate::ir::{Builder, Data, DataKind, Linkage, Module, ModuleError, RaiseKind, Signature};
use crate::runtime::{self, Hook, Routine};
use std::cell::RefCell;
use std::io::{Read, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// Linux's numbers for a bad descriptor and for any other failure to read or write.
const EBADF: i64 = 9;
const EIO: i32 = 5;
/// The label of the table of command-line arguments.
const ARGUMENTS: &str = "tamarack.arguments";

/// A program's standard streams.
pub struct Streams<'a> {
    /// Descriptor 0.
    pub input: &'a mut dyn Read,
    /// Descriptor 1.
    pub output: &'a mut dyn Write,
    /// Descriptor 2.
    pub errors: &'a mut dyn Write,
}

/// Why a program did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProgramError {
    /// It defines a name that belongs to the runtime.
    #[error(transparent)]
    Module(#[from] ModuleError),
    /// It could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// It was stopped.
    #[error(transparent)]
    Run(#[from] RunError),
}

/// The options that hold a program to the reference runtime's rules.
pub fn options() -> Options {
    Options {
        is_scanned: |header| layout::header_tag(header) < layout::NO_SCAN_TAG,
        stack_overflow: Some(Hook::StackOverflow.name().into()),
        out_of_memory: Some(Hook::OutOfMemory.name().into()),
        ..Options::default()
    }
}

/// Runs the `tamarack_main` of a program, with [`options`] or a variation on them, and returns its
/// exit status. Any hook that the program defines is used. The first argument is the program's name.
pub fn run(
    mut module: Module,
    options: Options,
    arguments: &[&[u8]],
    streams: Streams,
) -> Result<i32, ProgramError> {
    add_services(&mut module, arguments)?;
    let mut interpreter = Interpreter::new(&module, options)?;
    define_heap(&mut interpreter);
    define_streams(&mut interpreter, streams);
    define_platform(&mut interpreter, arguments.len());
    let main = runtime::main().symbol;
    let outcome = match interpreter.call(main.as_str(), &[])? {
        Outcome::Raised(exception) => interpreter.call(Hook::Uncaught.name(), &[exception])?,
        outcome => outcome,
    };
    let broke = |function: &str, fault| {
        let (function, instruction, position) = (function.into(), None, None);
        Err(RunError { function, instruction, position, fault }.into())
    };
    match outcome {
        Outcome::Exited(status) => Ok(status),
        Outcome::Returned(results) => match results[..] {
            [status] => Ok(status.bits as i32),
            _ => broke(main.as_str(), Fault::Arity { expected: 1, found: results.len() }),
        },
        Outcome::Raised(_) => broke(Hook::Uncaught.name(), Fault::Host("it must not raise".into())),
    }
}

/// Adds the services that are best said in the IR itself.
fn add_services(module: &mut Module, arguments: &[&[u8]]) -> Result<(), ModuleError> {
    let mut define = |name, signature, body: fn(&mut Builder)| {
        let mut b = module.builder(name, signature);
        body(&mut b);
        module.add_function(b.finish().expect("the service is well formed"))
    };
    define("tamarack_raise", Signature::c(&[Val], &[]), |b| b.raise(RaiseKind::Raise, b.param(0)))?;
    define("tamarack_call", Signature::c(&[Word, Val, Word], &[I32]), |b| {
        let call = |b: &mut Builder| {
            let results =
                b.call_indirect(&Signature::new(&[Val], &[Val]), b.param(0), &[b.param(1)]);
            [results[0], b.i32(0)]
        };
        let ending = b.try_catch(&[Val, I32], call, |b, exception| [exception, b.i32(1)]);
        b.store(b.param(2), 0, ending[0]);
        b.ret(&[ending[1]]);
    })?;

    let mut table = Data::new(module.word(), DataKind::Writable);
    table.label(ARGUMENTS, Linkage::Local);
    let mut offset = arguments.len() * module.word().bytes() as usize;
    for argument in arguments {
        table.pointer(ARGUMENTS, offset as i32);
        offset += argument.len() + 1;
    }
    for argument in arguments {
        table.bytes(argument).bytes(&[0]);
    }
    module.add_data(table)
}

fn returned(result: impl Into<Datum>) -> Result<Reply, Fault> {
    Ok(Outcome::returned(result).into())
}

fn done() -> Result<Reply, Fault> {
    Ok(Outcome::Returned(Vec::new()).into())
}

fn unsigned(memory: &Memory, word: Datum) -> u64 {
    Word.unsigned(memory.word(), word.bits)
}

fn define_heap(interpreter: &mut Interpreter) {
    fn allocate(memory: &mut Memory, words: Datum, tag: Datum) -> Result<Datum, Fault> {
        let (word, count) = (memory.word(), unsigned(memory, words));
        if count > layout::max_words(word.bytes()) {
            return Err(Fault::OutOfMemory);
        }
        let block = memory.allocate((count + 1) * u64::from(word.bytes()))?;
        let header = layout::header(count, tag.bits as u8);
        memory.store(Word, block, -(word.bytes() as i32), header.into())?;
        Ok(block)
    }
    interpreter.define(Routine::Alloc.callee(), |memory, args| {
        let block = allocate(memory, args[0], args[1])?;
        let word_bytes = memory.word().bytes() as i32;
        (0..args[0].bits as i32)
            .try_for_each(|n| memory.store_ref(block, n * word_bytes, args[2]))?;
        returned(block)
    });
    interpreter.define(Routine::AllocRaw.callee(), |memory, args| {
        returned(allocate(memory, args[0], args[1])?)
    });
    interpreter.define(Routine::Reserve.callee(), |memory, args| {
        returned(memory.reserve(unsigned(memory, args[0]))?)
    });
    interpreter.define(Routine::Collect.callee(), |memory, args| {
        if args[0].bits != 0 {
            memory.heap.request_collection();
        }
        done()
    });
    interpreter.define(Routine::HeapUsed.callee(), |memory, _| returned(memory.heap.used() as i64));
}

fn define_streams<'a, 's: 'a>(interpreter: &mut Interpreter<'a>, streams: Streams<'s>) {
    let transferred = |result: std::io::Result<usize>| match result {
        Ok(count) => returned(count as i64),
        Err(error) => returned(-i64::from(error.raw_os_error().unwrap_or(EIO))),
    };
    let Streams { input, output, errors } = streams;
    let errors = Rc::new(RefCell::new(errors));
    let hooks = [
        (Hook::OutOfMemory, "out of memory"),
        (Hook::StackOverflow, "stack overflow"),
        (Hook::Uncaught, "uncaught exception"),
    ];
    for (hook, message) in hooks {
        let errors = Rc::clone(&errors);
        interpreter.define(hook.callee(), move |_, _| {
            // The status reports the failure even if nobody can be told.
            let _ = writeln!(errors.borrow_mut(), "Fatal error: {message}");
            Ok(Outcome::Exited(2).into())
        });
    }
    interpreter.define(Routine::Write.callee(), move |memory, args| {
        let bytes = memory.bytes(args[1], unsigned(memory, args[2]))?;
        let write = |stream: &mut dyn Write| {
            transferred(stream.write_all(bytes).and_then(|()| stream.flush()).map(|()| bytes.len()))
        };
        match args[0].bits {
            1 => write(output),
            2 => write(*errors.borrow_mut()),
            _ => returned(-EBADF),
        }
    });
    interpreter.define(Routine::Read.callee(), move |memory, args| {
        if args[0].bits != 0 {
            return returned(-EBADF);
        }
        let mut buffer = memory.bytes(args[1], unsigned(memory, args[2]))?.to_vec();
        let result = input.read(&mut buffer);
        memory.set_bytes(args[1], &buffer[..*result.as_ref().unwrap_or(&0)])?;
        transferred(result)
    });
}

fn define_platform(interpreter: &mut Interpreter, argument_count: usize) {
    interpreter
        .define(Routine::Exit.callee(), |_, args| Ok(Outcome::Exited(args[0].bits as i32).into()));
    interpreter
        .define(Routine::ArgumentCount.callee(), move |_, _| returned(argument_count as i64));
    interpreter.define(Routine::Argument.callee(), move |memory, args| {
        let index = unsigned(memory, args[0]);
        if index >= argument_count as u64 {
            return Err(Fault::Host(format!("there is no argument {index}")));
        }
        let table = memory.resolve(&ARGUMENTS.into());
        returned(memory.load(Word, table, (index as u32 * memory.word().bytes()) as i32)?)
    });
    let start = Instant::now();
    interpreter.define(Routine::ClockUs.callee(), move |_, _| {
        returned(start.elapsed().as_micros() as i64)
    });
    interpreter.define(Routine::SleepUs.callee(), |memory, args| {
        std::thread::sleep(Duration::from_micros(unsigned(memory, args[0])));
        done()
    });
    interpreter.define(Routine::GpioPins.callee(), |_, _| returned(0));
    interpreter.define(Routine::GpioRead.callee(), |_, _| returned(0));
    for routine in [Routine::GpioDirection, Routine::GpioWrite] {
        interpreter.define(routine.callee(), |_, _| done());
    }
}
