//! `tamarack reduce`: shrinking a program that shows a fault.

use crate::{Driver, Error};
use std::ffi::OsString;
use std::io::{self, Write};
use std::mem::discriminant;
use std::panic::{self, AssertUnwindSafe};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tamarack::ir::interpret::Fault;
use tamarack::ir::interpret::reference::{self, ProgramError, Streams};
use tamarack::ir::{self, Module};

/// How many instructions the interpreter gives the original program.
const MOST_FUEL: u64 = 1 << 30;
/// The least that it gives a smaller one.
const LEAST_FUEL: u64 = 1 << 16;
/// What starting a process or an emulator may take.
const START_UP_TIME: Duration = Duration::from_secs(5);

/// How compiling a program goes wrong.
#[derive(Debug, thiserror::Error)]
enum Symptom {
    #[error("the compiler panics")]
    Panic,
    #[error("{0}")]
    Refusal(Error),
    #[error("the compiled program's output or status is not the interpreter's")]
    Mismatch,
}

/// Shrinks a program for as long as `command`, given the path of its text, exits with 0.
pub fn reduce_by_command(module: Module, command: &[OsString]) -> Result<Module, Error> {
    let (program, arguments) = command.split_first().ok_or(Error::Refused("no command".into()))?;
    let holds = |module: &Module| {
        let mut file = tempfile::Builder::new().suffix(".cmm").tempfile()?;
        file.write_all(module.to_string().as_bytes())?;
        let mut test = Command::new(program);
        test.args(arguments).arg(file.path());
        io::Result::Ok(
            test.stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status()?
                .success(),
        )
    };
    if !holds(&module).map_err(|cause| Error::File {
        action: "run",
        path: program.into(),
        cause,
    })? {
        return Err(Error::Refused(
            "the command does not exit with 0 for the program as it is".into(),
        ));
    }
    Ok(ir::reduce(module, |candidate| holds(candidate).unwrap_or(false)))
}

/// Shrinks a program that the interpreter runs, but that the compiler fails on or gets wrong.
/// Also says which. Panics are not printed meanwhile, on any thread.
pub fn reduce_by_interpreter(module: Module, driver: &Driver) -> Result<(Module, String), Error> {
    let entry = tamarack::runtime::main().symbol;
    if module.function(entry.as_str()).is_none() {
        return Err(Error::Refused(format!("without a command, the program needs `{entry}`")));
    }
    // An edit can make an endless loop, so no candidate gets much more than the original needs.
    let mut fuel = LEAST_FUEL;
    while let Err(error) = interpret(&module, fuel, 0) {
        let needs_more = matches!(&error, ProgramError::Run(it) if it.fault == Fault::OutOfFuel);
        if fuel >= MOST_FUEL || !needs_more {
            return Err(Error::Refused(format!("the interpreter stops the program: {error}")));
        }
        fuel *= 4;
    }
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let reduced = symptom(&module, driver, fuel).map(|original| {
        let is_alike = |found: Symptom| match (&found, &original) {
            (Symptom::Refusal(found), Symptom::Refusal(original)) => {
                discriminant(found) == discriminant(original)
            }
            _ => discriminant(&found) == discriminant(&original),
        };
        let small = ir::reduce(module, |it| symptom(it, driver, fuel).is_some_and(is_alike));
        let finding = symptom(&small, driver, fuel).unwrap_or(original).to_string();
        (small, finding)
    });
    panic::set_hook(hook);
    let message = "the compiled program does what the interpreter does, or has no one right result";
    reduced.ok_or(Error::Refused(message.into()))
}

fn interpret(module: &Module, fuel: u64, seed: u8) -> Result<(Vec<u8>, u8), ProgramError> {
    let mut options = reference::options();
    // Where the stack or heap runs out differs from one target to the next.
    (options.stack_overflow, options.out_of_memory) = (None, None);
    (options.fuel, options.seed) = (Some(fuel), seed);
    let (input, mut output, errors) = (&mut io::empty(), Vec::new(), &mut io::sink());
    let streams = Streams { input, output: &mut output, errors };
    let status = reference::run(module.clone(), options, &[b"program"], streams)?;
    Ok((output, status as u8))
}

fn symptom(module: &Module, driver: &Driver, fuel: u64) -> Option<Symptom> {
    let start = Instant::now();
    let (output, status) = interpret(module, fuel, 0).ok()?;
    if interpret(module, fuel, 77).ok()? != (output.clone(), status) {
        return None;
    }
    let limit = START_UP_TIME + start.elapsed();
    match panic::catch_unwind(AssertUnwindSafe(|| driver.link(module.clone()))) {
        Err(_) => Some(Symptom::Panic),
        Ok(Err(error)) => Some(Symptom::Refusal(error)),
        Ok(Ok(image)) => {
            let run = driver.capture(&image, limit).ok()?;
            (run.output != output || run.status != Ok(status)).then_some(Symptom::Mismatch)
        }
    }
}
