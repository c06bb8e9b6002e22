//! The `run` directives. Each becomes a function that makes the call and reports a line of bits.
//! Another reports what the directive expects, and the interpreter turns that into the right line.

use crate::directives::{Ending, File, Run};
use crate::{DECLARATIONS, parse};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use tamarack::abi::Polls;
use tamarack::ir::interpret::reference::{self, Streams};
use tamarack::ir::{Module, Type, WordSize};
use tamarack::{Opt, Target};
use tamarack_fuzz::testbed::{self, Stopped, Testbed};

static FRAME: LazyLock<String> =
    LazyLock::new(|| [DECLARATIONS, include_str!("frame.cmm")].concat());

pub fn interpret(file: &File, word: WordSize) -> Result<(), String> {
    for group in groups(file, |run| run.is_interpreted(word)) {
        let (output, ending) = run_interpreted(file, program(file, word, &group, call)?)?;
        match (&group[0].ending, ending) {
            (Ending::Traps, Err(error)) if error.ends_with("the program trapped") => {}
            (Ending::Faults(message), Err(error)) if error.contains(message) => {}
            (Ending::Traps | Ending::Faults(_), ending) => {
                return Err(format!("{}\nended with {ending:?}", group[0].origin));
            }
            (_, ending) => compare(&group, &expected(file, word, &group)?, &output, ending)?,
        }
    }
    Ok(())
}

pub fn compile_and_run(file: &File, target: &Target) -> Result<(), String> {
    let word = target.word();
    for group in groups(file, |run| run.is_compiled(target)) {
        let module = program(file, word, &group, call)?;
        let expected = expected(file, word, &group)?;
        // The other boards' emulators are slow to start.
        for &opt in if file.board.is_some() { &[Opt::Speed] } else { Opt::ALL } {
            let at = |error| format!("at `{opt}`: {error}");
            let object = with_testbed(file, target, false, |it| it.compile(module.clone(), opt))
                .map_err(at)?;
            for stress in [false, true].into_iter().filter(|&stress| file.stress || !stress) {
                let run = with_testbed(file, target, stress, |testbed| testbed.run([&object]))?;
                let ending = if run.status == Ok(0) { Ok(()) } else { Err(run.to_string()) };
                let verdict = match (group[0].is_fatal(), ending) {
                    (true, Err(_))
                        if run.output.is_empty() && run.status != Err(Stopped::TimedOut) =>
                    {
                        Ok(())
                    }
                    (true, _) => Err(format!("{}\nended with {run}", group[0].origin)),
                    (false, ending) => {
                        compare(&group, &expected, &String::from_utf8_lossy(&run.output), ending)
                    }
                };
                verdict.map_err(|error| {
                    at(if stress { format!("under stress: {error}") } else { error })
                })?;
            }
        }
    }
    Ok(())
}

/// Each runtime is compiled once, for all the files.
fn with_testbed<T>(
    file: &File,
    target: &Target,
    stress: bool,
    action: impl FnOnce(&Testbed) -> Result<T, String>,
) -> Result<T, String> {
    type Key = (String, Option<&'static str>, bool, bool);
    type Shared = Arc<OnceLock<Result<Testbed, String>>>;
    static TESTBEDS: LazyLock<Mutex<HashMap<Key, Shared>>> = LazyLock::new(<_>::default);
    let key = (target.triple().to_string(), file.board, stress, file.polls_in_loops);
    let shared = Arc::clone(TESTBEDS.lock().unwrap().entry(key).or_default());
    let testbed = shared.get_or_init(|| {
        let mut abi = target.reference_abi();
        if file.polls_in_loops {
            abi.polls = Polls::InLoops;
        }
        // For shrunk programs, whose convention 0 was a variation on the managed one.
        abi.custom.push(abi.managed.clone());
        Testbed::on_board(target, file.board, abi, stress, &FRAME)
    });
    action(testbed.as_ref()?)
}

/// The runs that share a program, in order: all that go on, then each that is fatal.
fn groups(file: &File, wanted: impl Fn(&Run) -> bool) -> Vec<Vec<&Run>> {
    let (fatal, others): (Vec<_>, Vec<_>) =
        file.runs.iter().filter(|run| wanted(run)).partition(|run| run.is_fatal());
    let groups = [others].into_iter().chain(fatal.into_iter().map(|run| vec![run]));
    groups.filter(|group| !group.is_empty()).collect()
}

fn compare(
    runs: &[&Run],
    expected: &str,
    output: &str,
    ending: Result<(), String>,
) -> Result<(), String> {
    let mut lines = output.lines();
    let mut errors = Vec::new();
    for (run, expected) in runs.iter().zip(expected.lines()) {
        match lines.next() {
            Some(found) if found == expected => {}
            Some(found) => {
                errors.push(format!("{}\n  expected {expected}\n  found    {found}", run.origin))
            }
            None => {
                errors.push(format!("{}\n  did not finish", run.origin));
                break;
            }
        }
    }
    errors.extend(ending.err());
    if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
}

fn run_interpreted(
    file: &File,
    mut module: Module,
) -> Result<(String, Result<(), String>), String> {
    module
        .append(testbed::frame_module(module.word(), &FRAME)?)
        .map_err(|error| error.to_string())?;
    let mut options = reference::options();
    (options.max_depth, options.heap_bytes, options.fuel) = (2000, 128 << 10, Some(2_000_000));
    options.polls_in_loops = file.polls_in_loops;
    let (input, mut output, errors) = (&mut std::io::empty(), Vec::new(), &mut std::io::stderr());
    let ending = match reference::run(
        module,
        options,
        &[],
        Streams { input, output: &mut output, errors },
    ) {
        Ok(0) => Ok(()),
        Ok(status) => Err(format!("exit status {status}")),
        Err(error) => Err(error.to_string()),
    };
    Ok((String::from_utf8_lossy(&output).into(), ending))
}

fn expected(file: &File, word: WordSize, runs: &[&Run]) -> Result<String, String> {
    let (output, ending) = run_interpreted(file, program(file, word, runs, expectation)?)?;
    ending.map(|()| output)
}

/// The file, with a driver whose statements for each run come from `body`.
fn program(
    file: &File,
    word: WordSize,
    runs: &[&Run],
    body: fn(&Run, &Module) -> Result<String, String>,
) -> Result<Module, String> {
    let alone = parse(word, &file.name, &file.source, "")?;
    let (mut driver, mut calls) = (String::new(), String::new());
    for (index, run) in runs.iter().enumerate() {
        let body = body(run, &alone).map_err(|error| format!("{}: {error}", run.origin))?;
        let handler = format!("report_byte('!'); {}", report(Type::Val, "exception"));
        driver += &format!(
            "local func run_{index}() noinline {{ try {{ {body} }} catch exception {{ {handler} }} }}\n"
        );
        calls += &format!("run_{index}(); report_end(); ");
    }
    driver += &format!("func run_all() {{ {calls} }}");
    parse(word, &file.name, &file.source, &driver).map_err(|error| {
        let line = error
            .strip_prefix("the driver:")
            .and_then(|rest| rest.split(':').next()?.parse::<usize>().ok());
        line.and_then(|line| runs.get(line - 1))
            .map_or(error.clone(), |run| format!("{}\n{error}", run.origin))
    })
}

/// The optimiser sees neither the callee nor the arguments.
fn call(run: &Run, module: &Module) -> Result<String, String> {
    let signature = module.function(&run.function).ok_or("there is no such function")?.signature();
    let args = typed(signature.param_types(), &run.args)?;
    let args: String = args.iter().map(|(_, arg)| format!(", opaque({arg})")).collect();
    let names: Vec<_> =
        (0..signature.result_types().count()).map(|n| format!("result{n}")).collect();
    let binding =
        if names.is_empty() { String::new() } else { format!("let {} = ", names.join(", ")) };
    let reports: String =
        signature.result_types().zip(&names).map(|(ty, name)| report(ty, name)).collect();
    Ok(format!("{binding}call[{signature}](opaque(@{}){args}); {reports}", run.function))
}

fn expectation(run: &Run, module: &Module) -> Result<String, String> {
    let signature = module.function(&run.function).ok_or("there is no such function")?.signature();
    Ok(match &run.ending {
        Ending::Returns(results) => typed(signature.result_types(), results)?
            .iter()
            .map(|(ty, it)| report(*ty, it))
            .collect(),
        Ending::Raises(exception) => format!("raise val({exception})"),
        Ending::Traps | Ending::Faults(_) => String::new(),
    })
}

fn typed(
    types: impl Iterator<Item = Type> + Clone,
    items: &[String],
) -> Result<Vec<(Type, String)>, String> {
    match types.clone().count() {
        count if count == items.len() => {
            Ok(types.zip(items).map(|(ty, it)| (ty, format!("{ty}({it})"))).collect())
        }
        count => Err(format!("{count} values are needed")),
    }
}

/// All NaNs look the same, and a `val` must not be a heap reference.
fn report(ty: Type, x: &str) -> String {
    let bits = match ty {
        Type::I64 => x.into(),
        Type::Val => format!("zext.i64(to_int({x}))"),
        Type::F32 => format!("select({x} != {x}, i64(-1), zext.i64(bitcast.i32({x})))"),
        Type::F64 => format!("select({x} != {x}, i64(-1), bitcast.i64({x}))"),
        _ => format!("zext.i64({x})"),
    };
    format!("report_bits({bits}); ")
}
