//! Debug info, judged by GDB and by LLVM's verifier.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Frames of several shapes: saved registers, a late prologue, stack arguments that the callee pops,
/// and tail calls that pass more of them and fewer.
const PROGRAM: &str = "\
func main() -> i32 c {
    let first = descend(opaque(2))
    return trunc(first + grow(first)) & 0
}

func descend(n: word) -> word noinline {
    if n == 0 { return 1 }
    return descend(n - 1) * n + wide(n, n, n, n, n, n, n, n, n, n, n, n)
}

func grow(x: word) -> word noinline {
    tail_call wide(x, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
}

func wide(a: word, b: word, c: word, d: word, e: word, f: word,
          g: word, h: word, i: word, j: word, k: word, l: word) -> word noinline {
    tail_call leaf(a + b + c + d + e + f + g + h + i + j + k + l)
}

func leaf(x: word) -> word noinline {
    slot buffer[600]
    word[buffer + 8, volatile] = x
    return word[buffer + 8, volatile]
}
";

/// Shows the stack from a source line, and then from every instruction until `main` returns.
const SESSION: &str = "
set breakpoint pending on
break a.cmm:22
continue
echo [at line]\\n
backtrace
delete
break a.cmm:3
continue
delete
set $steps = 0
while ($_caller_is(\"main\", 0) || $_caller_is(\"main\", 1)) && $steps < 500
    echo [step]\\n
    backtrace
    stepi
    set $steps = $steps + 1
end
kill
";

fn run(directory: &Path, program: &str, arguments: &[&str]) -> String {
    let mut command = Command::new("timeout");
    let ended =
        command.args(["120", program]).args(arguments).current_dir(directory).output().unwrap();
    let text = String::from_utf8_lossy(&[ended.stdout, ended.stderr].concat()).into_owned();
    assert!(ended.status.success(), "{program} {arguments:?}: {}\n{text}", ended.status);
    text
}

fn build(directory: &Path, arguments: &[&str]) {
    fs::write(directory.join("a.cmm"), PROGRAM).unwrap();
    run(
        directory,
        env!("CARGO_BIN_EXE_tamarack"),
        &[&["build", "-g", "a.cmm"], arguments].concat(),
    );
}

/// Each frame of a backtrace, as its function and line.
fn frames(backtrace: &str) -> Vec<String> {
    let frame = |line: &str| {
        let name = line.split(" (").next().unwrap().rsplit(' ').next().unwrap();
        format!("{name}:{}", line.rsplit(':').next().unwrap())
    };
    let mut frames: Vec<_> =
        backtrace.lines().filter(|it| it.starts_with('#')).map(frame).collect();
    // In memory, the command's own frames lie beyond the program's `main`.
    frames
        .truncate(frames.iter().position(|it| it.starts_with("main:")).map_or(0, |main| main + 1));
    frames
}

/// Debugs `program`, once `start` has left it stopped at its first instruction.
fn assert_backtraces(directory: &Path, program: &str, start: &str) {
    fs::write(directory.join("session"), format!("{start}\n{SESSION}")).unwrap();
    let output = run(directory, "gdb-multiarch", &["-nx", "-batch", "-x", "session", program]);
    let mut parts = output.split("[at line]").nth(1).unwrap().split("[step]");
    assert_eq!(
        frames(parts.next().unwrap()),
        ["leaf:22", "descend:8", "descend:8", "main:2"],
        "{output}"
    );
    let steps: Vec<_> = parts.map(frames).collect();
    for step in &steps {
        assert!(step.len() <= 2 && step.last().unwrap().starts_with("main:"), "{step:?}\n{output}");
    }
    for function in ["grow", "wide", "leaf"] {
        assert!(steps.iter().any(|step| step[0].starts_with(function)), "{function}\n{output}");
    }
    assert_eq!(steps.last().unwrap().len(), 1, "the stack was lost on the way\n{output}");
}

#[test]
fn gdb_finds_lines_and_callers_in_an_object() {
    let directory = tempfile::tempdir().unwrap();
    build(directory.path(), &["--emit", "obj", "-o", "a.o"]);
    assert_eq!(run(directory.path(), "cc", &["a.o", "-o", "program"]), "");
    assert_backtraces(directory.path(), "program", "starti");
}

#[test]
fn gdb_finds_lines_and_callers_in_a_static_executable() {
    let directory = tempfile::tempdir().unwrap();
    build(directory.path(), &["-o", "program"]);
    assert_backtraces(directory.path(), "program", "starti");
}

#[test]
fn gdb_finds_lines_and_callers_in_memory() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.cmm"), PROGRAM).unwrap();
    assert_backtraces(directory.path(), env!("CARGO_BIN_EXE_tamarack"), "starti run -g a.cmm");
}

#[test]
fn gdb_finds_lines_and_callers_on_the_cortex_m0() {
    let directory = tempfile::tempdir().unwrap();
    build(directory.path(), &["--target", "thumbv6m-none-eabi", "-o", "program"]);
    let qemu = "qemu-system-arm -M microbit -global nrf51-soc.sram-size=270336 -display none \
                -monitor none -serial none -semihosting-config enable=on,target=native \
                -kernel program -S -gdb stdio";
    assert_backtraces(
        directory.path(),
        "program",
        &format!("target remote | exec timeout 120 {qemu}"),
    );
}

#[test]
fn llvm_verifies_the_debug_info_of_every_target() {
    let directory = tempfile::tempdir().unwrap();
    for target in tamarack::isa::all() {
        let triple = target.triple().to_string();
        // LLVM cannot apply Xtensa's relocations, so it is shown those only once they are linked.
        for emit in
            ["exe", "obj"].into_iter().take(if triple.starts_with("xtensa") { 1 } else { 2 })
        {
            build(directory.path(), &["--target", &triple, "--emit", emit, "-o", "program"]);
            let verdict = run(directory.path(), "llvm-dwarfdump", &["--verify", "program"]);
            assert!(verdict.contains("No errors."), "{triple} {emit}: {verdict}");
            let dump = run(directory.path(), "llvm-dwarfdump", &["--debug-info", "program"]);
            assert!(dump.contains("(\"descend\")"), "{triple} {emit}: {dump}");
        }
    }
}
