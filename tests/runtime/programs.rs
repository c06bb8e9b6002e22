//! Whole programs, linked for each target's first board. `programs/` says what each checks.

use std::process::Command;
use tamarack::ir::text::Parser;
use tamarack::output::Emulator;
use tamarack::{Opt, isa, runtime};
use tamarack_cli::{CompileArgs, Driver, write_output};

const SMALL_HEAP: u64 = 32 << 10;

macro_rules! program {
    ($name:literal) => {
        include_str!(concat!("programs/", $name, ".cmm"))
    };
}

/// The exit status and standard error of a program, whose loops run `scale` times their least.
fn run(source: &str, args: &CompileArgs, scale: i64) -> (Option<i32>, String) {
    let driver = Driver::new(args).unwrap();
    let mut parser = Parser::new(driver.target().word());
    parser.define("SCALE", scale).define("HEAP", args.heap.unwrap_or(0).cast_signed());
    parser.source("declarations", runtime::DECLARATIONS).source("common", program!("common"));
    let module = parser.source("program", source).parse().unwrap_or_else(|e| panic!("{e}"));
    let executable = driver.link(module).unwrap().to_elf().unwrap();

    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("program");
    write_output(&path, &executable, true).unwrap();
    let mut command = Command::new("timeout");
    command.arg("60");
    match &driver.board().emulator {
        Some(Emulator { program, arguments, .. }) => {
            let place = |it: &String| it.replace(Emulator::EXECUTABLE, path.to_str().unwrap());
            command.arg(program).args(arguments.iter().map(place))
        }
        // A shell can start a file that another test's child still has open for writing.
        None => command.args(["sh", "-c", r#"cp "$0" "$0.copy" && exec "$0.copy""#]).arg(&path),
    };
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

fn targets() -> impl Iterator<Item = CompileArgs> {
    isa::all().into_iter().map(|target| CompileArgs {
        target: Some(target.triple().to_string()),
        heap: Some(SMALL_HEAP),
        ..CompileArgs::default()
    })
}

#[track_caller]
fn passes(source: &str, args: &CompileArgs, scale: i64) {
    let CompileArgs { target, opt, heap, gc_stress, .. } = args;
    let setting = format!("{target:?}, {opt:?}, heap {heap:?}, stress {gc_stress}");
    assert_eq!(run(source, args, scale), (Some(0), String::new()), "{setting}");
}

fn passes_everywhere(source: &str) {
    for args in targets() {
        passes(source, &args, 20);
        passes(source, &CompileArgs { gc_stress: true, ..args }, 1);
    }
    passes(source, &CompileArgs::default(), 200);
    passes(source, &CompileArgs { gc_stress: true, opt: Some(Opt::Fast), ..<_>::default() }, 1);
}

#[test]
fn a_random_graph_matches_its_model() {
    passes_everywhere(program!("graph"));
}

#[test]
fn frames_and_registers_are_roots() {
    passes_everywhere(program!("frames"));
}

#[test]
fn the_remembered_set_may_overflow() {
    passes_everywhere(program!("remembered"));
}

#[test]
fn indirections_vanish() {
    passes_everywhere(program!("indirections"));
}

#[test]
fn c_calls_back_and_raises() {
    passes_everywhere(program!("callbacks"));
}

#[test]
fn overflows_and_interrupts_can_be_caught() {
    passes_everywhere(program!("recovery"));
}

#[test]
fn reserved_memory_stays_put() {
    passes_everywhere(program!("reserve"));
}

#[test]
fn live_data_can_fill_most_of_a_fixed_heap() {
    for args in targets() {
        passes(program!("occupancy"), &args, 100);
        passes(program!("occupancy"), &CompileArgs { gc_stress: true, ..args }, 1);
    }
    for heap in [50_001, 1 << 20, 20 << 20] {
        passes(program!("occupancy"), &CompileArgs { heap: Some(heap), ..<_>::default() }, 1000);
    }
}

#[test]
fn the_hosts_heap_grows() {
    passes(program!("growth"), &CompileArgs::default(), 1);
}

#[test]
fn failures_have_a_message_and_a_status() {
    let cases = [
        ("raise iota(3)", 2, "Fatal error: uncaught exception"),
        ("return length(iota(1_000_000))", 2, "Fatal error: out of memory"),
        ("return 1 + tamarack_main()", 2, "Fatal error: stack overflow"),
        ("try { tamarack_exit(7) } catch _e {}; return 0", 7, ""),
    ];
    for args in targets() {
        for (body, status, message) in cases {
            let source = format!(
                "func length(list: val) -> word {{ return is_iota(list, 1) }}
                 func tamarack_main() -> word noinline {{ {body} }}"
            );
            let (code, errors) = run(&source, &args, 1);
            assert_eq!((code, errors.trim()), (Some(status), message), "{:?}", args.target);
        }
    }
}

#[test]
fn stress_mode_finds_a_missing_barrier_and_a_missing_root() {
    let cases = [
        (
            "let old = iota(1); churn(1); val[old] = iota(1); churn(1); keep_alive(old)",
            "no barrier recorded",
        ),
        (
            "word[hidden] = bits(iota(1)); churn(1); let stale = val[hidden]; churn(1); keep_alive(stale)",
            "stale",
        ),
    ];
    for args in targets() {
        for (body, message) in cases {
            let source = format!(
                "data hidden {{ word 0 }}\nfunc tamarack_main() -> word {{ {body}; return 0 }}"
            );
            let (code, errors) = run(&source, &CompileArgs { gc_stress: true, ..args.clone() }, 1);
            assert!(code == Some(70) && errors.contains(message), "{code:?} {errors}");
        }
    }
}
