//! What sources compute, in the interpreter, against the same computation in Rust.

use crate::{WORDS, parse};
use tamarack::ir::interpret::{Interpreter, Options, Outcome};
use tamarack::ir::text::Parser;
use tamarack::ir::{Linkage, Module, WordSize};

fn call(module: &Module, args: &[i64]) -> i64 {
    let args: Vec<_> = args.iter().map(|&arg| arg.into()).collect();
    match Interpreter::new(module, Options::default()).unwrap().call("f", &args).unwrap() {
        Outcome::Returned(results) => results[0].bits(),
        outcome => panic!("{outcome:?}"),
    }
}

/// Runs a body with words `a`, `b` and `c`, on every choice of them from a few small numbers.
#[track_caller]
fn agrees(body: &str, expected: impl Fn(i64, i64, i64) -> i64) {
    let source = format!(
        "func f(a: word, b: word, c: word) -> word {{ {body} }}
         func note(digit: word, x: word) -> word {{ word[log] = word[log] * 10 + digit; return x }}
         func both(x: word) -> (word, word) {{ return x + 1, x - 1 }}
         func fail_if(x: word) {{ if x {{ raise 7 }} }}
         data log {{ word 0 }}"
    );
    let numbers = [0, 1, 2, -5];
    for module in WORDS.map(|word| parse(word, &source)) {
        for index in 0..64 {
            let [a, b, c] = [0, 2, 4].map(|shift| numbers[index >> shift & 3]);
            assert_eq!(call(&module, &[a, b, c]), expected(a, b, c), "{body}: {a} {b} {c}");
        }
    }
}

#[test]
fn precedence_is_rust_s() {
    agrees("return a - b - c * 3 / 2 % 4", |a, b, c| a - b - c * 3 / 2 % 4);
    agrees("return a | b ^ c & a + 1 << 2", |a, b, c| a | (b ^ (c & ((a + 1) << 2))));
    agrees("return -a * ~b >> 1 == c & 6", |a, b, c| ((-a * !b) >> 1 == c & 6).into());
    agrees("return a\n + b *\n c", |a, b, c| a + b * c);
}

#[test]
fn unsigned_operators_need_white_space() {
    agrees("return a <u b", |a, b, _| ((a as u64) < b as u64).into());
    agrees("let u = b; return (a<u) + (a <u) + (a >= u - 1)", |a, b, _| {
        2 * i64::from(a < b) + i64::from(a >= b - 1)
    });
    agrees("var x = trunc.i32(a); x >>u= 28; return sext(x /u 2 %u 5)", |a, _, _| {
        ((a as u32 >> 28) / 2 % 5).into()
    });
}

/// Every shape of condition with three parts, each a parameter or a constant, as a value and as a
/// branch. The log shows which parts ran.
#[test]
fn conditions_short_circuit() {
    let shapes = [
        "X && Y && Z",
        "X || Y && Z",
        "X && Y || Z",
        "X && (Y || Z)",
        "!(X || Y) || !Z",
        "X || !(Y || Z)",
    ];
    for (index, shape) in shapes.into_iter().enumerate() {
        for constants in
            [[None; 3], [Some(0), None, Some(3)], [Some(3), None, Some(0)], [None, Some(0), None]]
        {
            let mut condition = shape.to_owned();
            for (part, (hole, name)) in [("X", 'a'), ("Y", 'b'), ("Z", 'c')].into_iter().enumerate()
            {
                let noted = format!("note({}, {name})", part + 1);
                condition =
                    condition.replace(hole, &constants[part].map_or(noted, |n: i64| n.to_string()));
            }
            let expected = |a, b, c| {
                let mut log = 0;
                let mut p = |part: usize| {
                    0 != constants[part].unwrap_or_else(|| {
                        log = log * 10 + part as i64 + 1;
                        [a, b, c][part]
                    })
                };
                let holds = match index {
                    0 => p(0) && p(1) && p(2),
                    1 => p(0) || p(1) && p(2),
                    2 => p(0) && p(1) || p(2),
                    3 => p(0) && (p(1) || p(2)),
                    4 => !(p(0) || p(1)) || !p(2),
                    _ => p(0) || !(p(1) || p(2)),
                };
                log * 10 + i64::from(holds)
            };
            agrees(&format!("return ({condition}) + word[log] * 10"), expected);
            agrees(
                &format!(
                    "if {condition} {{ return note(1, 0) + word[log] }}\n return word[log] * 10"
                ),
                expected,
            );
        }
    }
}

#[test]
fn operands_run_left_to_right() {
    agrees(
        "word[log + note(1, 0)] += note(2, 0) * add(note(3, 0), note(4, 0)); return word[log]",
        |_, _, _| 1,
    );
    agrees("note(note(1, 4), note(2, 0) - note(3, 0)); return word[log]", |_, _, _| 1234);
}

#[test]
fn names_are_scoped_and_none_is_reserved() {
    agrees("let x = a; { let x = b; const c = 9 }\n let x = x + c; return x", |a, _, c| a + c);
    agrees(
        "var block, at, else = a, b, c\n if a { }\n else = block\n block += at\n return block - else",
        |_, b, _| b,
    );
    agrees("var x, y = both(a); x, y = y, x; _, y = both(y); return x * 10 + y", |a, _, _| {
        (a - 1) * 10 + a
    });
    let source = "func add(x: word, y: word) -> word { return 0 }\n func exit(x: word) { }
                  func f() -> word { exit(1); return add(2, 3) + @add(4, 5) }";
    assert_eq!(call(&parse(WordSize::Bits64, source), &[]), 5);
}

#[test]
fn loops_switches_and_exits() {
    let body = "var i, sum = 0, 0
        catch out(r: word) {
            while 1 {
                i += 1
                switch i - a { case 1, 3 { continue } case 4 { if b { break } } case 9 { exit out(-sum) } }
                sum += i
            }
            exit out(sum)
        }
        return r";
    agrees(body, |a, b, _| {
        let end = if b != 0 && a + 4 > 0 { a + 4 } else { a + 9 };
        let sum: i64 = (1..end).filter(|i| !matches!(i - a, 1 | 3)).sum();
        if end == a + 4 { sum } else { -sum }
    });
}

#[test]
fn a_handler_sees_assignments_and_leaving_closes_it() {
    let body = "var x = 1
        try {
            loop { try { x = 2; fail_if(a); break } catch e { return x + to_int(e) } }
            x = 3; fail_if(b); x = 4
        } catch e { x *= 10 }
        return x";
    agrees(body, |a, b, _| {
        if a != 0 {
            9
        } else if b != 0 {
            30
        } else {
            4
        }
    });
}

#[test]
fn addresses_gather_their_constants() {
    let setup = "slot s[32] align 8; i64[s] = 0x0706050403020100; i64[s + 8] = -1; let i = a & 1";
    agrees(&format!("{setup}; return u8[s + 5 - i - 2]"), |a, _, _| 3 - (a & 1));
    agrees(&format!("{setup}; return u8[s + i + 5 & ~3]"), |_, _, _| 4);
    agrees(&format!("{setup}; u8[s + 8] -= 1; return s16[8 + s]"), |_, _, _| -2);
    agrees("return u8[\"a\\xff\" + 1] + u8[\"a\" + 1]", |_, _, _| 255);
}

#[test]
fn constants_are_exact_and_literals_round_once() {
    let value = |ty: &str, expression: &str| {
        call(&parse(WordSize::Bits32, &format!("func f() -> {ty} {{ return {expression} }}")), &[])
    };
    assert_eq!(value("i32", "(1 << 100) / (1 << 70) + 'é' - 0b11"), (1 << 30) + 0xe9 - 3);
    assert_eq!(value("i32", "shl(1, 33)"), 2);
    assert_eq!(value("i64", "0xffff_ffff"), 0xffff_ffff);
    assert_eq!(value("f32", "1.00000005960464477539062501"), 0x3f80_0001);
    assert_eq!(value("f32", "1 / 4.0"), 0.25f32.to_bits().into());
}

#[test]
fn one_source_serves_both_word_sizes() {
    let source =
        "func f() -> word { if WORD == 8 { return 1 << 40 } else { return 1 / (8 - WORD) + 3 } }";
    assert_eq!(WORDS.map(|word| call(&parse(word, source), &[])), [3, 1 << 40]);
}

#[test]
fn sources_share_declarations() {
    let module = Parser::new(WordSize::Bits64)
        .define("N", 1)
        .define("N", 4)
        .source("a.cmm", "extern func g() -> word\n func f() -> word { return g() + word[d] + M }")
        .source(
            "b.cmm",
            "const M = N * 10\n func g() -> word { return 100 }\n local data d { word N }",
        )
        .parse()
        .unwrap();
    assert_eq!(call(&module, &[]), 144);
    assert_eq!(module.data()[0].labels()[0].linkage, Linkage::Local);
}

#[test]
fn structs_are_laid_out_as_in_c() {
    let source = "type In = struct { u8, word }\n func f(s: struct { i16, In[2], f32 }) c { }";
    let signature = |word| parse(word, source).functions()[0].signature().to_string();
    let expected = [
        "(struct(24, 4) { 0: i16, 4: i8, 8: i32, 12: i8, 16: i32, 20: f32 }) c",
        "(struct(48, 8) { 0: i16, 8: i8, 16: i64, 24: i8, 32: i64, 40: f32 }) c",
    ];
    assert_eq!(WORDS.map(signature), expected);
}

#[test]
fn statements_can_record_their_own_places() {
    let source = "func f() {\n  poll(); poll()\n  at \"x.ml\":9:9\n  poll()\n  at none\n}";
    let module =
        Parser::new(WordSize::Bits64).record_positions(true).source("a.cmm", source).parse();
    let func = module.unwrap().functions()[0].clone();
    let places = func.insts(func.entry()).iter().map(|&inst| {
        let place = &func.positions()[func.position(inst).unwrap()];
        (&*place.file, place.line, place.column)
    });
    let expected = [("a.cmm", 2, 3), ("a.cmm", 2, 11), ("x.ml", 9, 9), ("a.cmm", 6, 1)];
    assert_eq!(Vec::from_iter(places), expected);
}
