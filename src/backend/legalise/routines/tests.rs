//! Both 32-bit passes against the interpreter, on a target that lacks all it may.

use super::{Capabilities, library, run, wide};
use crate::ir::interpret::{Interpreter, Options, Outcome};
use crate::ir::{Cfg, Function, Module, Op, WordSize, text};

#[rustfmt::skip]
const EDGES: &[i64] = &[
    0, 1, -1, 7, 31, 32, 33, 63, 64, 0x8080, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 1 << 32,
    -(1 << 32), -(1 << 31), i64::MAX, i64::MIN, 0x1234_5678_9abc_def0,
];

fn lower(func: &mut Function) {
    run(func, &Cfg::new(func), Capabilities { supports: &|_| false, platform: &|_| None });
}

/// What `test` returns for each pair of edge values.
fn results(module: &Module) -> Vec<Outcome> {
    let mut interpreter = Interpreter::new(module, Options::default()).unwrap();
    let pairs = EDGES.iter().flat_map(|&x| EDGES.iter().map(move |&y| [x.into(), y.into()]));
    pairs.map(|args| interpreter.call("test", &args).unwrap()).collect()
}

fn check(routines: &Module, body: &str) {
    let source = format!(
        "data {{ x: i64 0; y: i64 0, 0; z: i64 0 }}
         func f() {{ {body} }}
         func test(a: i64, b: i64) -> i64 {{
             i64[x] = a; i64[y] = b; i64[z] = 0; f(); return i64[z]
         }}"
    );
    let mut module = text::parse(WordSize::Bits32, "test", &source).unwrap();
    let expected = results(&module);
    lower(&mut module.functions[0]);
    module.append(routines.clone()).unwrap();
    assert!(results(&module) == expected, "replacing operations broke `{body}`");

    // The back end flattens calls before it splits.
    let func = &mut module.functions[0];
    let mut cfg = Cfg::new(func);
    let insts = |func: &Function, cfg: &Cfg| -> Vec<_> {
        cfg.order().iter().flat_map(|&block| func.insts(block)).copied().collect()
    };
    let is_wide_call =
        |&inst: &_| matches!(func.op(inst), Op::Call(_)) && wide::is_wide(func.ty(inst));
    if !insts(func, &cfg).iter().any(is_wide_call) {
        wide::run(func, &mut cfg);
        assert!(!insts(func, &cfg).iter().any(|&inst| wide::is_wide(func.ty(inst))));
        assert!(results(&module) == expected, "splitting broke `{body}`");
    }
}

fn check_all(bodies: impl IntoIterator<Item = String>) {
    let mut routines = library(WordSize::Bits32);
    routines.functions.iter_mut().for_each(lower);
    bodies.into_iter().for_each(|body| check(&routines, &body));
}

#[test]
fn integer_operations_keep_their_results() {
    let unary = "neg not clz ctz popcount bswap sext8 sext16";
    let binary = "add sub mul smulh umulh sdiv udiv srem urem and or xor shl ushr sshr rotl rotr";
    let tests = "eq ne lt le gt ge ult ule ugt uge sadd_overflows uadd_overflows ssub_overflows \
                 usub_overflows smul_overflows umul_overflows";
    let mut bodies = Vec::new();
    for ty in ["word", "i64"] {
        bodies.extend(unary.split(' ').map(|op| format!("{ty}[z] = {op}({ty}[x])")));
        for (result, ops) in [(ty, binary), ("word", tests)] {
            let body = |op| format!("{result}[z] = {op}({ty}[x], {ty}[y])");
            bodies.extend(ops.split(' ').map(body));
        }
    }
    check_all(bodies);
}

#[test]
fn constant_operands_keep_their_results() {
    let shifts = "shl ushr sshr rotl rotr add sub and".split(' ').map(|op| ("i64", op));
    let tests = "lt le ugt uge".split(' ').map(|op| ("word", op));
    check_all(shifts.chain(tests).flat_map(|(result, op)| {
        let constants = [0, 1, 31, 32, 33, 63, 64, -1, 0xffff_ffff, 1i64 << 32];
        constants.map(|constant| format!("{result}[z] = {op}(i64[x], {constant})"))
    }));
}

#[test]
fn accesses_and_control_flow_keep_their_results() {
    let bodies = [
        "i64[z] = i64[x + 3, unaligned]",
        "f64[z] = fabs(fneg(f64[x + 1, unaligned]))",
        "f32[z + 1, unaligned] = fneg(f32[x + 5, unaligned])",
        "i64[z] = i64.s16[x + 1, unaligned] + i64.u32[y + 1, unaligned] + i64.s32[y] + i64.u8[x]",
        "u16[z + 1, unaligned] = i64[x]; u32[z + 4] = i64[y]",
        "i64[y + 5, unaligned] = i64[x]; i64[z] = i64[y] ^ i64[y + 8]",
        "i64[z] = select(i64[x], opaque(i64[y]), sext.i64(trunc.i32(i64[y])))",
        "var n = i64[x]; var sum: i64 = 0; while n { sum += n; n >>u= 9 }; i64[z] = sum",
        "var n = i64[x]; try { n += i64[y]; raise val(1) } catch e { i64[z] = n }",
        "i64[z] = i64[alloc(1, i64[x], f64[y]) + 8]",
        "switch i64[x] {
             case 0, -1, 0x1_0000_0000 { i64[z] = 1 }
             case 7, 0xffff_ffff { i64[z] = 2 }
             default { i64[z] = 3 }
         }",
    ];
    check_all(bodies.map(String::from));
}
