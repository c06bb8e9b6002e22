//! Objects, linked with GCC's code by GNU ld, in both of C's conventions.

use crate::tools::Scratch;
use crate::{CHIPS, EMULATED_ESP32, compile_for, parse};
use std::process::Command;
use tamarack::isa::xtensa::Xtensa;
use tamarack::output::{Emulator, Object};
use tamarack::{Opt, Target};
use tamarack_cli::{CompileArgs, Driver, OutputArgs};

/// The sections are those that ESP-IDF maps, and the start-up code's own.
const SECTIONS: &str = "ENTRY(tamarack_boot) SECTIONS {
    .text CODE : { KEEP(*(vectors)) *(.literal .literal.* .text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .iram CODE + 0x180000 : { *(.iram1.*) }
    .data DATA : { *(.data .data.*) }
    .bss : { *(.bss .bss.* COMMON) . = ALIGN(16) + 16K; __stop_stack = .; }
    /DISCARD/ : { *(stack .comment .xtensa.info .xt.* .note.*) }
}";

/// Links an object with C and the `qemu` board's start-up atoms, and gives the status of `main`.
fn run_with_c(isa: Xtensa, source: &str, object: &[u8], timer: bool, relax: &str) -> i32 {
    let (scratch, machine) = (Scratch::new(), Target::new(isa).machine().clone());
    let board = machine.boards().swap_remove(0);
    let start = |index: usize| format!("{:#x}", board.layout.regions[index].start);
    scratch.write("script", SECTIONS.replace("CODE", &start(0)).replace("DATA", &start(1)));
    scratch.write("start.o", Object { machine, atoms: board.atoms }.to_elf().unwrap());
    scratch.write("ours.o", object);
    scratch.write("theirs.c", source);
    scratch.write("support.c", include_str!("support.c"));
    scratch.write("timer.s", include_str!("timer.s"));
    scratch.write("windowed.s", include_str!("windowed.s"));

    let abi = if isa.windows { "-mabi=windowed" } else { "-mabi=call0" };
    let gcc = [abi, "-O1", "-ffreestanding", if timer { "-DTIMER" } else { "-UTIMER" }, "-S"];
    scratch.run("xtensa-lx106-elf-gcc", &[&gcc[..], &["theirs.c", "support.c"]].concat());
    let mut inputs = vec!["ours.o", "start.o"];
    let units = [("theirs.s", "theirs.o"), ("support.s", "support.o"), ("timer.s", "timer.o")];
    for &(text, object) in &units[..2 + usize::from(timer)] {
        scratch.run("xtensa-lx106-elf-as", &["--longcalls", "windowed.s", text, "-o", object]);
        inputs.push(object);
    }
    let options = ["-Tscript", "--gc-sections", "--orphan-handling=error", relax];
    scratch.run("xtensa-lx106-elf-ld", &[&options, &inputs[..]].concat());

    let Emulator { program, arguments, .. } = board.emulator.unwrap();
    let mut qemu = Command::new("timeout");
    qemu.args(["--signal=KILL", "120", program]).current_dir(scratch.path(""));
    qemu.args(arguments.iter().map(|it| it.replace(Emulator::EXECUTABLE, "a.out")));
    // Time is then a count of instructions, so the interrupts fall the same way on every run.
    qemu.args(["-icount", "shift=10,sleep=off"].iter().filter(|_| timer));
    qemu.status().unwrap().code().unwrap_or(-1)
}

#[test]
fn generated_signatures_pass_both_ways() {
    for isa in CHIPS {
        for (seed, (opt, relax)) in (0..).zip([(Opt::Size, "--relax"), (Opt::Fast, "--no-relax")]) {
            tamarack_fuzz::c_calls::check(&Target::new(isa), opt, seed, |source, object| {
                run_with_c(isa, source, object, false, relax)
            });
        }
    }
}

/// The object that the command makes for ESP-IDF.
fn bridge_program(isa: Xtensa, opt: Opt) -> Vec<u8> {
    let target = Some(Target::new(isa).triple().to_string());
    let (heap, stack) = (Some(8 << 10), Some(8 << 10));
    let args = CompileArgs { target, opt: Some(opt), heap, stack, ..<_>::default() };
    let scratch = Scratch::new();
    let (emit, entry) = (Some("obj".into()), Some("app_main".into()));
    let output = OutputArgs { emit, entry, output: Some(scratch.path("ours.o")), ..<_>::default() };
    let module = parse(include_str!("bridge.cmm"));
    Driver::new(&args).unwrap().build(module, &["bridge.cmm"], &output).unwrap();
    scratch.read("ours.o")
}

#[test]
fn callbacks_collections_and_raises_cross_c_frames() {
    for isa in CHIPS {
        let program = bridge_program(isa, Opt::Size);
        for relax in ["--relax", "--no-relax"] {
            assert_eq!(run_with_c(isa, include_str!("bridge.c"), &program, false, relax), 42);
        }
    }
}

#[test]
fn the_bridge_survives_interrupts_that_spill_windows() {
    let program = bridge_program(EMULATED_ESP32, Opt::Speed);
    assert_eq!(run_with_c(EMULATED_ESP32, include_str!("bridge.c"), &program, true, "--relax"), 42);
}

#[test]
fn code_in_instruction_ram_calls_code_in_flash() {
    let source = r#"
        extern func theirs(word) -> word c nogc
        local func in_flash(x: word) -> word nogc noinline { return theirs(x) * 2 }
        func ours(x: word) -> word c section ".iram1.ours" { return in_flash(x) + 2 }"#;
    let c =
        "int ours(int); int theirs(int x) { return x + 1; } int main(void) { return ours(19); }";
    for isa in CHIPS {
        let object = compile_for(isa, Target::bare_abi, parse(source), Opt::Size);
        assert_eq!(run_with_c(isa, c, &object.to_elf().unwrap(), false, "--relax"), 42);
    }
}
