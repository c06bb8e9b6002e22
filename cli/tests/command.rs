//! The `tamarack` command, as a user runs it.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};
use tempfile::TempDir;

const HELLO: &str = r#"
func tamarack_main() -> word {
    tamarack_write(1, "hello\n", 6)
    return tamarack_argument_count()
}
"#;

/// Sums a list that outgrows the minor heap of a small fixed heap.
const LIST: &str = "
func tamarack_main() -> word {
    var list = val(1)
    var n = 0
    while n < 1000 {
        list = alloc(2 << 10, immediate(2 * n + 1), list)
        n += 1
    }
    var sum = 0
    while tag(list, 1) == 0 {
        sum += to_int(val[list]) >> 1
        list = val[list + WORD]
    }
    return sum % 251
}
";
const LIST_STATUS: i32 = 999 * 1000 / 2 % 251;

const CALLS_C: &str = r#"
extern func printf(word, ...) -> i32 c nogc
extern func cbrt(f64) -> f64 c nogc
func main() -> i32 c {
    printf("%g", cbrt(27.0))
    return 0
}
"#;

/// A directory with a source called `a.cmm`.
struct Project(TempDir);

#[derive(Debug, PartialEq)]
struct Outcome {
    status: i32,
    output: String,
    errors: String,
}

fn quiet(status: i32, output: &str) -> Outcome {
    Outcome { status, output: output.into(), errors: String::new() }
}

impl Project {
    fn new(source: impl AsRef<[u8]>) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        project.write("a.cmm", source);
        project
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.0.path().join(name)).unwrap()).into()
    }

    fn run(&self, line: &str) -> Outcome {
        let program = |word| if word == "tamarack" { env!("CARGO_BIN_EXE_tamarack") } else { word };
        let mut command = Command::new("timeout");
        command.arg("60").args(line.split(' ').map(program)).current_dir(self.0.path());
        let done = command.output().unwrap();
        let [output, errors] = [done.stdout, done.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome { status: done.status.code().unwrap_or(-1), output, errors }
    }

    fn succeed(&self, line: &str) {
        assert_eq!(self.run(line), quiet(0, ""), "{line}");
    }

    fn refusal(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert!(outcome.status > 0 && outcome.output.is_empty(), "{line}: {outcome:?}");
        outcome.errors
    }
}

#[test]
fn a_program_behaves_alike_however_it_is_run() {
    for (source, expected) in [(HELLO, quiet(3, "hello\n")), (LIST, quiet(LIST_STATUS, ""))] {
        let project = Project::new(source);
        project.succeed("tamarack check a.cmm");
        project.succeed("tamarack build a.cmm --heap 64K");
        project.succeed("tamarack build a.cmm --emit obj --opt size");
        project.succeed("cc a.o -Wl,--fatal-warnings -o linked");
        let ways = ["", " --opt fast --gc-stress --self-check", " --interpret"];
        let ways = ways.map(|options| format!("tamarack run a.cmm{options} --"));
        for way in ways.iter().map(String::as_str).chain(["./a", "./linked"]) {
            assert_eq!(project.run(&format!("{way} one -two")), expected, "{way}");
        }
    }
}

#[test]
fn links_only_what_a_program_uses() {
    let map = |source| {
        let project = Project::new(source);
        project.succeed("tamarack build a.cmm --map a.map");
        project.read("a.map")
    };
    assert!(map(LIST).contains("tamarack_make_room"));
    assert!(!map(HELLO).contains("tamarack_make_room"));
    assert!(!map("func main() -> i32 c { return 0 }").contains("tamarack"));

    let project = Project::new(HELLO);
    project.succeed("tamarack build a.cmm --emit obj");
    let symbols = project.run("nm a.o").output;
    assert!(symbols.contains("tamarack_call") && !symbols.contains("tamarack_make_room"));
}

#[test]
fn c_functions_need_a_c_library() {
    let project = Project::new(CALLS_C);
    assert_eq!(project.run("tamarack run a.cmm"), quiet(0, "3"));
    let message = project.refusal("tamarack build a.cmm");
    assert!(
        message.contains("`cbrt` is not defined") && message.contains("--emit obj"),
        "{message}"
    );

    project.write("main.c", "int app_main(void); int main(void) { return app_main() + 7; }");
    project.succeed("tamarack build a.cmm --emit obj --entry app_main");
    project.succeed("cc main.c a.o -lm");
    assert_eq!(project.run("./a.out"), quiet(7, "3"));
}

#[test]
fn a_library_needs_no_entry() {
    let project = Project::new("func twice(x: i32) -> i32 c { return add_up(x, x) }");
    project.write("b.cmm", "local func add_up(a: i32, b: i32) -> i32 noinline { return a + b }");
    project.write("main.c", "int twice(int); int main(void) { return twice(21); }");
    project.succeed("tamarack build a.cmm b.cmm --emit obj");
    project.succeed("cc main.c a.o");
    assert_eq!(project.run("./a.out"), quiet(42, ""));
    assert!(project.refusal("tamarack run a.cmm b.cmm").contains("no entry"));
}

#[test]
fn errors_show_the_source_line() {
    let project = Project::new("\u{feff}func f() -> word {\r\n\treturn missing\r\n}");
    let message = project.refusal("tamarack check a.cmm");
    assert!(message.starts_with("a.cmm:2:9: error: "), "{message}");
    assert!(message.ends_with("  2 |     return missing\n    |            ^^^^^^^\n"), "{message}");

    project.write("a.cmm", b"// caf\xe9");
    assert!(
        project.refusal("tamarack check a.cmm").starts_with("a.cmm:1:7: error: the file is not")
    );
    project.write("a.cmm", "func tamarack_main() -> word {\n    trap\n}");
    let message = project.refusal("tamarack run --interpret a.cmm");
    assert!(message.starts_with("a.cmm:2:5: error: in `tamarack_main`: the program trapped"));
    project.write("a.cmm", format!("func f() {{ {0} ? {0} }}", " ".repeat(100_000)));
    assert!(project.refusal("tamarack check a.cmm").len() < 600);
}

#[test]
fn refuses_what_it_cannot_do() {
    let project = Project::new(HELLO);
    for (options, cause) in [
        ("run gone.cmm", "cannot read gone.cmm"),
        ("run a.cmm --target z80", "there is no target `z80`"),
        ("run a.cmm --heap 12Q", "expected a size"),
        ("run a.cmm --heap 1K", "a heap of 1024 bytes is not possible"),
        ("run a.cmm --dump=other", "no function \"other\""),
        ("build a.cmm -o ./a.cmm", "would overwrite ./a.cmm"),
        ("build a.cmm -o gone/a", "cannot write gone/a"),
        ("build a.cmm --entry start", "needs `--emit obj`"),
        ("build a.cmm --memory memory=1K", "does not fit in memory by"),
    ] {
        let message = project.refusal(&format!("tamarack {options}"));
        assert!(message.contains(cause), "{options}: {message}");
    }
    for (source, cause) in [
        ("func main() -> i32 c { tamarack_exit(1); return 0 }", "`main` needs the runtime"),
        ("func main() -> word { return 0 }", "`main` must be"),
        ("func tamarack_main(x: val) { }", "`tamarack_main` must be"),
    ] {
        let message = Project::new(source).refusal("tamarack run a.cmm");
        assert!(message.contains(cause), "{source}: {message}");
    }
}

#[test]
fn a_failed_build_leaves_the_output_alone() {
    let project = Project::new(CALLS_C);
    project.write("a", "earlier");
    project.refusal("tamarack build a.cmm");
    assert_eq!(project.read("a"), "earlier");
    assert_eq!(fs::read_dir(project.0.path()).unwrap().count(), 2);
}

#[test]
fn shows_the_compiler_at_work() {
    let project = Project::new(LIST);
    let listing = project.run("tamarack build a.cmm --emit asm -g").output;
    for part in ["tamarack_main:", "; a.cmm:6:", "; safepoint: allocation", "ret"] {
        assert!(listing.contains(part), "{part}:\n{listing}");
    }
    let report = project.run("tamarack build a.cmm --emit asm --time-passes --dump=tamarack_main");
    assert!(report.errors.contains("// tamarack_main after simplify"), "{}", report.errors);
    assert!(report.errors.ends_with("100.0%  total\n"), "{}", report.errors);

    project.succeed("tamarack build a.cmm --emit ir -o b.cmm");
    assert_eq!(project.run("tamarack run --interpret b.cmm"), quiet(LIST_STATUS, ""));
}

#[test]
fn an_object_with_no_entry_embeds_the_runtime_for_c() {
    let project = Project::new(
        "func second(x: val) -> val {
            let pair = alloc(2 << 10, val(1), x)
            tamarack_collect(1)
            return val[pair + WORD]
        }",
    );
    project.write(
        "main.c",
        "extern char __start_tamarack_frames[], __stop_tamarack_frames[], second[];
        int tamarack_init(int, char **), tamarack_add_module(void *), tamarack_call(void *, long, long *);
        void *tables[7] = { [3] = __start_tamarack_frames, __stop_tamarack_frames };
        int main(int argc, char **argv) {
            long result;
            int failed = tamarack_add_module(tables) || tamarack_init(argc, argv);
            return failed || tamarack_call(second, 85, &result) ? 1 : result;
        }",
    );
    project.succeed("tamarack build a.cmm --emit obj --stack 1M");
    project.succeed("cc main.c a.o");
    assert_eq!(project.run("./a.out"), quiet(85, ""));
}

const CROSS: &str = "--target thumbv6m-none-eabi";

#[test]
fn runs_another_target_in_its_emulator() {
    let project = Project::new(LIST);
    let line = format!("tamarack run a.cmm {CROSS} --heap 32K --stack 4K");
    assert_eq!(project.run(&line), quiet(LIST_STATUS, ""));
    let message = project.refusal(&format!("env PATH=. {line}"));
    assert!(message.contains("install the package qemu-system-arm"), "{message}");
}

#[test]
fn the_emulator_dies_with_the_command() {
    let project =
        Project::new(r#"func tamarack_main() -> word { tamarack_write(1, "!", 1); loop {} }"#);
    let mut command = Command::new(env!("CARGO_BIN_EXE_tamarack"));
    command.args(["run", "a.cmm"]).args(CROSS.split(' ')).current_dir(project.0.path());
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = child.stdout.take().unwrap();
    output.read_exact(&mut [0]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    // The pipe ends when the emulator, its last writer, has gone.
    let mut reader = Command::new("timeout");
    assert!(reader.args(["30", "cat"]).stdin(output).status().unwrap().success());
}

#[test]
fn a_board_implies_its_target_and_formats() {
    let project = Project::new(HELLO);
    let built = project.run("tamarack build a.cmm --board pico --emit uf2 --memory flash=16M");
    assert!(
        built.errors.contains("of 16777216 bytes") && built.errors.contains("RAM: "),
        "{built:?}"
    );
    assert!(project.read("a.uf2").starts_with("UF2\n"));
    for (options, cause) in [
        ("build a.cmm --emit uf2", "needs `--board` pico"),
        ("build a.cmm --board pico --heap 1M", "does not fit in RAM by"),
        ("build a.cmm --board pico --memory rom=1K", "it has flash, RAM"),
        ("build a.cmm --board pico --target x86_64-unknown-linux-gnu", "no such board"),
        ("run a.cmm --board pico", "pico has no emulator"),
    ] {
        let message = project.refusal(&format!("tamarack {options}"));
        assert!(message.contains(cause), "{options}: {message}");
    }
}

#[test]
fn reduce_keeps_what_a_command_looks_for() {
    let project = Project::new(LIST);
    let reduced = project.run("tamarack reduce a.cmm -- grep -q srem");
    assert_eq!(reduced.status, 0, "{reduced:?}");
    assert!(reduced.output.contains("srem") && reduced.output.lines().count() < 8, "{reduced:?}");
    assert!(project.refusal("tamarack reduce a.cmm -- false").contains("does not exit with 0"));
    assert!(project.refusal("tamarack reduce a.cmm -o a.cmm -- true").contains("would overwrite"));
}

#[test]
fn reduce_compares_with_the_interpreter() {
    assert!(
        Project::new(HELLO)
            .refusal("tamarack reduce a.cmm")
            .contains("does what the interpreter does")
    );
    let too_large = format!("opaque(alloc(300 << 10{}))\n    return sum", ", list".repeat(300));
    let reduced = Project::new(LIST.replace("1000", "3").replace("return sum", &too_large))
        .run("tamarack reduce a.cmm");
    assert!(reduced.output.contains("it allocates 2408 bytes"), "{reduced:?}");
    assert!(reduced.output.lines().count() < 12, "{reduced:?}");
}
