//! Which instructions are selected, and that each option can be done without.

use crate::{CHIPS, EMULATED_ESP32, check, compile, compile_for, instructions, parse, uses};
use tamarack::ir::{Cond, WordSize};
use tamarack::isa::xtensa::Xtensa;
use tamarack::{Compiler, Opt, Target};
use tamarack_fuzz::generate::{self, Config};

/// The instructions of a source at `size`, with `_` for each label.
fn code(isa: Xtensa, source: &str) -> String {
    let object = compile(isa, parse(source), Opt::Size);
    let unlabelled =
        |text: &str| text.split_once(".L").map_or(text.into(), |it| format!("{}_", it.0));
    instructions(&object).into_iter().map(unlabelled).collect::<Vec<_>>().join("; ")
}

#[test]
fn a_header_is_read_by_l32e_where_the_chip_has_it() {
    let source = "func header(x: val) -> word { return word[x - WORD] }";
    assert_eq!(code(Xtensa::ESP32, source), "l32e a2, a2, -4; ret.n");
    assert_eq!(code(Xtensa::ESP8266, source), "addi a8, a2, -4; l32i.n a2, a8, 0; ret.n");
}

#[test]
fn patterns_take_one_instruction() {
    for (expression, instruction) in [
        ("x * 4 + y", "addx4 a2, a2, a3"),
        ("(x << 3) - y", "subx8 a2, a2, a3"),
        ("x >>u 10 & 0x3f", "extui a2, a2, 10, 6"),
        ("x + 0x7f00", "addmi a2, a2, 32512"),
        ("x - 1", "addi.n a2, a2, -1"),
        ("select(x <u y, x, y)", "minu a2, a2, a3"),
        ("select(x < 0, -x, x)", "abs a2, a2"),
        ("select(z == 0, y, x)", "moveqz a2, a3, a4"),
        ("umulh(x, y)", "muluh a2, a2, a3"),
        ("sext16(x)", "sext a2, a2, 15"),
    ] {
        let source = format!("func f(x: word, y: word, z: word) -> word {{ return {expression} }}");
        assert_eq!(code(Xtensa::ESP32, &source), format!("{instruction}; ret.n"));
    }
}

#[test]
fn conditions_take_one_branch() {
    for (condition, branch) in [
        ("x > 7", "bgei a2, 8"),
        ("x <=u 32767", "bltui a2, 32768"),
        ("x > -1", "bgez a2"),
        ("x <u 1", "beqz.n a2"),
        ("x > y", "blt a3, a2"),
        ("x & 0x400", "bbsi a2, 10"),
        ("x & y == 0", "bnone a2, a3"),
    ] {
        let source = format!("func f(x: word, y: word) {{ if {condition} cold {{ trap }} }}");
        assert_eq!(code(Xtensa::ESP32, &source), format!("{branch}, _; ret.n; ill.n"));
    }
}

#[test]
fn a_volatile_access_of_any_width_follows_a_memw() {
    let source = "func f(p: word) { u8[p, volatile] = u16[p + 2, volatile] }";
    let code = code(Xtensa::ESP32, source);
    assert!(code.starts_with("memw; l16ui ") && code.contains("; memw; s8i "), "{code}");
}

#[test]
fn a_c_function_is_windowed_unless_it_needs_flat_code() {
    let source = "extern func g(word) -> word CONVENTION nogc
                  func f(x: word) -> word c { return g(x) + x }";
    let windowed = code(Xtensa::ESP32, &source.replace("CONVENTION", "c"));
    assert_eq!(
        windowed,
        "entry a1, 32; mov.n a10, a2; l32r a8, _; callx8 a8; add.n a2, a10, a2; retw.n"
    );
    let bridge = code(Xtensa::ESP32, &source.replace("CONVENTION", "managed"));
    assert!(bridge.contains("call12") && bridge.contains("call0 g"), "{bridge}");
}

#[test]
fn only_a_bridge_has_safepoints() {
    for (ty, is_bridge) in [("word", false), ("val", true)] {
        let module =
            parse(&format!("extern func g() c\nfunc f(x: {ty}) -> {ty} c {{ g(); return x }}"));
        let object = compile_for(Xtensa::ESP32, Target::bare_abi, module, Opt::Size);
        let has_safepoints = !object.atoms[0].info.as_ref().unwrap().safepoints.is_empty();
        assert_eq!((uses(&object, "call12"), has_safepoints), (is_bridge, is_bridge));
    }
}

#[test]
fn a_tail_call_from_a_window_is_refused() {
    let target = Target::new(Xtensa::ESP32);
    let module = parse("extern func g() c\nfunc f() c { tail_call g() }");
    let error = Compiler::new(&target, target.bare_abi()).unwrap().compile(module).err().unwrap();
    assert!(error.to_string().ends_with("since it uses register windows"), "{error}");
}

#[test]
fn every_comparison_with_every_table_constant_and_its_neighbours() {
    let tables = [-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 32, 64, 128, 256, 32768, 65536];
    let around = |n: i32| [n.wrapping_sub(1), n, n.wrapping_add(1)];
    let mut numbers: Vec<i32> =
        tables.into_iter().chain([i32::MIN, i32::MAX]).flat_map(around).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let list = numbers.iter().map(i32::to_string).collect::<Vec<_>>().join(", ");
    let (mut source, mut calls) =
        (format!("local readonly data numbers {{ word {list} }}\n"), String::new());
    for cond in Cond::ALL {
        let step = |n| format!("d = d * 3; if {cond}(x, {n}) {{ d = opaque(d + 1) }}\n");
        let steps: String = numbers.iter().map(step).collect();
        source += &format!(
            "func by_{cond}(x: word, var d: word) -> word noinline {{ {steps} return d }}\n"
        );
        calls += &format!("d = by_{cond}(word[numbers + 4 * i], d)\n");
    }
    source += &format!(
        "func entry() -> word {{
             var d = 0; var i = 0
             while i < {} {{ {calls} i += 1 }}
             return d
         }}",
        numbers.len()
    );
    // At `fast`, no optimiser has folded the comparisons that always or never hold.
    for (isa, opt) in CHIPS.into_iter().zip([Opt::Fast, Opt::Size]) {
        let object = check(isa, &parse(&source), opt);
        for branch in ["beqi", "bnei", "blti", "bgei", "bltui", "bgeui", "bltz", "bgez"] {
            assert!(uses(&object, branch), "{branch}");
        }
    }
}

#[test]
fn generated_programs_run_with_every_option_off() {
    let least =
        Xtensa { density: false, multiply: false, nsa: false, long_calls: true, ..Xtensa::ESP8266 };
    // The FPU stays, since it changes the conventions that the runtime was compiled with.
    let windowed = Xtensa { chip: EMULATED_ESP32.chip, windows: true, float: true, ..least };
    for (seed, isa) in (0..8).zip([least, windowed].into_iter().cycle()) {
        let mut config = Config::for_abi(WordSize::Bits32, &Target::new(isa).reference_abi(), None);
        config.largest_object = 256;
        let object = check(isa, &generate::seeded(&config, seed), Opt::Size);
        assert!(
            uses(&object, "ret") && !instructions(&object).iter().any(|text| text.contains(".n "))
        );
        for option in ["mull", "muluh", "quos", "remu", "nsau", "sext", "minu", "l32e", "call0"] {
            assert!(!uses(&object, option), "{option}");
        }
    }
}
