//! Objects, linked with GCC's code by GNU ld and by lld.

use crate::tools::Scratch;
use crate::{compile, target};
use tamarack::Opt;
use tamarack::ir::{WordSize, text};
use tamarack_armv6m_emulator::Emulator;
use tamarack_cli::{CompileArgs, Driver, OutputArgs};

const CPU: [&str; 2] = ["-mcpu=cortex-m0plus", "-mthumb"];
const LINKERS: [&str; 2] = ["arm-none-eabi-ld", "ld.lld"];

const SCRIPT: &str = "ENTRY(main)
MEMORY { flash : ORIGIN = 0, LENGTH = 2M  ram : ORIGIN = 0x20000000, LENGTH = 128K }
SECTIONS {
    .text : { *(.text*) } > flash
    .rodata : { *(.rodata*) } > flash
    .data : { *(.data*) *(.in_ram) } > ram
    .bss : { *(.bss*) } > ram
}";

const C_LIBRARY: &str = "
    void *memcpy(void *to, const void *from, unsigned count) {
        while (count--) ((volatile char *)to)[count] = ((const char *)from)[count];
        return to;
    }
    void *memset(void *to, int byte, unsigned count) {
        while (count--) ((volatile char *)to)[count] = byte;
        return to;
    }";

/// Links an object with a C source, and returns what `main` does under each linker.
fn run_with_c(source: &str, object: &[u8]) -> [i32; 2] {
    let scratch = Scratch::new();
    scratch.write("theirs.c", [source, C_LIBRARY].concat());
    scratch.write("ours.o", object);
    scratch.write("script", SCRIPT);
    let gcc = |args: &[&str]| scratch.run("arm-none-eabi-gcc", &[&CPU, args].concat());
    gcc(&["-O1", "-ffreestanding", "-c", "theirs.c"]);
    let libgcc = gcc(&["-print-libgcc-file-name"]);
    LINKERS.map(|linker| {
        scratch.run(
            linker,
            &["-Tscript", "--nmagic", "--gc-sections", "theirs.o", "ours.o", libgcc.trim()],
        );
        let mut emulator = Emulator::new(&scratch.read("a.out")).unwrap();
        emulator.fuel = 100_000_000;
        let result = emulator.call(emulator.symbol("main").unwrap(), &[]);
        result.unwrap_or_else(|error| panic!("{linker}: {error}")) as i32
    })
}

#[test]
fn generated_signatures_pass_both_ways() {
    let scale = std::env::var("TAMARACK_FUZZ_SCALE").map_or(1, |scale| scale.parse().unwrap());
    for (seed, &opt) in (0..3 * scale).zip(Opt::ALL.iter().cycle()) {
        tamarack_fuzz::c_calls::check(&target(), opt, seed, |source, object| {
            run_with_c(source, object).into_iter().max().unwrap()
        });
    }
}

#[test]
fn calls_between_flash_and_ram_go_through_thumb_veneers() {
    let source = "
        extern func theirs(word) -> word c
        func ours(x: word) -> word c section \".in_ram\" { return theirs(x) * 2 }";
    let c =
        "int ours(int); int theirs(int x) { return x + 1; } int main(void) { return ours(20); }";
    assert_eq!(run_with_c(c, &compile(source, |_| {}).to_elf().unwrap()), [42; 2]);
}

/// Each operation is compared with tamarack's own routine, on operands that C leaves undefined too.
#[test]
fn the_platform_routines_give_the_same_results() {
    let mut operations = Vec::new();
    for (int, x, y) in [("i32", "trunc.i32(x)", "trunc.i32(y)"), ("i64", "x", "y")] {
        let widened = |value: String| if int == "i32" { format!("zext({value})") } else { value };
        operations
            .extend(["sdiv", "udiv", "srem", "urem"].map(|op| widened(format!("{op}({x}, {y})"))));
        for op in ["sitof", "uitof"] {
            operations.push(format!("bitcast({op}.f64({x}))"));
            operations.push(format!("bitcast(fconv.f64({op}.f32({x})))"));
        }
    }
    for (x, y) in [("a", "b"), ("fconv.f32(a)", "fconv.f32(b)")] {
        let widen = if x == "a" { "opaque" } else { "fconv.f64" };
        let arithmetic = |op| format!("ftosi({widen}({op}({x}, {y})) * 1024.0)");
        operations.extend(["fadd", "fsub", "fmul", "fdiv"].map(arithmetic));
        let tests = ["feq", "fne", "flt", "fle", "fgt", "fge"];
        operations.extend(tests.map(|op| format!("zext({op}({x} / {y}, {y}))")));
    }
    let cases: String =
        (0..).zip(&operations).map(|(n, op)| format!("case {n} {{ return {op} }}\n")).collect();
    let source = |name: &str| {
        format!(
            "func {name}(n: word, x: i64, y: i64) -> i64 c {{
                 let a, b = sitof.f64(x), sitof.f64(y)
                 switch n {{ {cases} }}
                 trap
             }}"
        )
    };
    let theirs = compile(&source("theirs"), |options| options.platform_routines = true);
    let ours = compile(&source("ours"), |_| {});
    let imports =
        |object| tamarack::output::Linker::new([object]).keep_exports().imports().unwrap();
    assert_eq!(imports(&ours), []);
    assert_eq!(
        imports(&theirs).iter().filter(|it| it.as_str().starts_with("__aeabi_")).count(),
        28
    );
    let c = format!(
        "long long ours(int, long long, long long), theirs(int, long long, long long);
         const long long edges[] = {{ 0, 1, -1, 7, -100, 1LL << 31, 1ULL << 63, 0x123456789abcdef }};
         int main(void) {{
             for (int n = 0; n < {}; n++)
                 for (int i = 0; i < 64; i++)
                     if (ours(n, edges[i / 8], edges[i % 8]) != theirs(n, edges[i / 8], edges[i % 8]))
                         return n * 100 + i;
             return -1;
         }}",
        operations.len()
    );
    let both = tamarack::output::Linker::new([&ours, &theirs]).keep_exports().relocatable();
    assert_eq!(run_with_c(&c, &both.unwrap()), [-1; 2]);
}

#[test]
fn a_program_with_its_collector_runs_inside_firmware() {
    let source = "
        extern func twice(word) -> word c
        func tamarack_main() -> word {
            var list, count = val(1), 0
            while count < 50_000 {
                list = alloc(2 << 10, immediate(twice(count) + 1), select(count & 63, list, val(1)))
                count += 1
            }
            var sum = 0
            while tag(list, 1) == 0 { sum += to_int(val[list]) >> 1; list = val[list + WORD] }
            return sum
        }";
    let scratch = Scratch::new();
    let args = CompileArgs { target: Some(target().triple().to_string()), ..<_>::default() };
    let (emit, entry, output) =
        (Some("obj".into()), Some("run".into()), Some(scratch.path("ours.o")));
    let module = text::parse(WordSize::Bits32, "program.cmm", source).unwrap();
    let output = OutputArgs { emit, entry, output, ..<_>::default() };
    Driver::new(&args).unwrap().build(module, &["program.cmm"], &output).unwrap();
    let c = "int run(void); int main(void) { return run(); } int twice(int x) { return 2 * x; }
             int putchar(int c) { return c; } void exit(int status) { __builtin_trap(); }";
    assert_eq!(run_with_c(c, &scratch.read("ours.o")), [(49_984..50_000).sum(); 2]);
}
