//! Each limit of a branch, literal or offset, from both sides.

use crate::{call, call_in, compile, target};
use std::collections::BTreeSet;
use tamarack::Opt;
use tamarack::isa::armv6m::Thumb;
use tamarack::output::{Contents, Layout, Object, Region};

/// Statements that add `count` to `x`, in as many two-byte instructions.
fn filler(count: u32) -> String {
    "x = opaque(x + 1)\n".repeat(count as usize)
}

/// The instructions of `f`.
fn instructions(object: &Object) -> Vec<Thumb> {
    let atom = &object.atoms[0];
    let islands = &atom.info.as_ref().unwrap().islands;
    let halfword =
        |at: usize| atom.bytes.get(at..at + 2).map_or(0, |b| b[0] as u16 | (b[1] as u16) << 8);
    let (mut at, mut found) = (0, Vec::new());
    while at < atom.bytes.len() {
        if let Some(island) = islands.iter().find(|island| island.start as usize == at) {
            at = island.end as usize;
        } else {
            found.push(Thumb::decode([halfword(at), halfword(at + 2)]).unwrap());
            at += found[found.len() - 1].encode().len();
        }
    }
    found
}

/// Runs a function that branches over each number of instructions around `limit` bytes, with and
/// without a frame. Requires that a short branch goes exactly that far, and a longer form further.
fn cross(
    limit: i32,
    shape: fn(&str) -> String,
    result: fn(u32, u32) -> u32,
    short: fn(Thumb) -> Option<i32>,
) {
    let middle = limit.unsigned_abs() / 2;
    for call_first in ["", "x = g(x)"] {
        let (mut distances, mut sizes) = (BTreeSet::new(), Vec::new());
        for count in middle - 9..middle + 3 {
            let source = format!(
                "func f(var x: word, var n: word) -> word c {{ {call_first}\n{}\nreturn opaque(x) * 3 }}
                 local func g(x: word) -> word c noinline {{ return x }}",
                shape(&filler(count))
            );
            let object = compile(&source, |_| {});
            for n in [0, 2] {
                assert_eq!(call(&object, &[5, n]), (5 + result(count, n)) * 3, "{count} steps");
            }
            distances.extend(instructions(&object).into_iter().filter_map(short));
            sizes.push(object.atoms[0].size);
        }
        assert!(distances.contains(&limit), "{distances:?}");
        assert!(sizes.windows(2).any(|pair| pair[1] > pair[0] + 2), "{sizes:?}");
    }
}

fn skipping(body: &str) -> String {
    format!("if n {{ {body} }}")
}

fn repeating(body: &str) -> String {
    format!("loop {{ {body}\nif n == 0 {{ break }}\nn -= 1 }}")
}

fn repeating_by_test(body: &str) -> String {
    format!("loop {{ {body}\nn -= 1\nif n < 0 {{ break }} }}")
}

fn conditional(instruction: Thumb) -> Option<i32> {
    if let Thumb::BranchIf(_, distance) = instruction { Some(distance.value()) } else { None }
}

fn unconditional(instruction: Thumb) -> Option<i32> {
    if let Thumb::Branch(distance) = instruction { Some(distance.value()) } else { None }
}

#[test]
fn conditional_branches() {
    cross(254, skipping, |count, n| count * n.min(1), conditional);
    cross(-256, repeating_by_test, |count, n| count * (n + 1), conditional);
}

#[test]
fn jumps_become_calls_or_keep_the_link_register() {
    cross(2046, skipping, |count, n| count * n.min(1), unconditional);
    cross(-2048, repeating, |count, n| count * (n + 1), unconditional);
}

#[test]
fn calls_reach_16_mib_each_way() {
    let place = 0x1000_0000_u64;
    let reaches = |distance: i64| {
        target().machine().patch_call(
            &mut [0; 4],
            place,
            (place + 4).wrapping_add_signed(distance) | 1,
        )
    };
    assert!(reaches(-0x100_0000) && reaches(0xff_fffe));
    assert!(!reaches(-0x100_0002) && !reaches(0x100_0000));
}

#[test]
fn literals_move_to_an_island_before_they_are_out_of_reach() {
    let mut islands = BTreeSet::new();
    for count in 420..=520 {
        let source = format!(
            "func f(var x: word) -> word c {{ x ^= 0x12345678\n{}return x ^ 0x12345678 }}",
            filler(count)
        );
        let object = compile(&source, |_| {});
        assert_eq!(call(&object, &[0]), (0x1234_5678 + count) ^ 0x1234_5678);
        islands.insert(object.atoms[0].info.as_ref().unwrap().islands.len());
    }
    assert_eq!(islands, [1, 2].into());
}

#[test]
fn a_function_can_have_any_number_of_literals() {
    let numbers = (0..1500u32).map(|index| index.wrapping_mul(0x9e37_79b9) | 0x1000_0001);
    let body: String = numbers
        .clone()
        .map(|n| format!("if n {{ x = opaque(x + {n}) }}\nn = opaque(n)\n"))
        .collect();
    let object = compile(
        &format!("func f(var x: word, var n: word) -> word c {{ {body} return x }}"),
        |_| {},
    );
    assert_eq!(call(&object, &[0, 1]), numbers.fold(0, u32::wrapping_add));
}

#[test]
fn jump_tables_reach_any_distance() {
    for count in [1, 40, 3000] {
        let arms: String = (0..8)
            .map(|case| format!("case {case} {{ {} return x }}\n", filler(count + case)))
            .collect();
        let source =
            format!("func f(var x: word, n: word) -> word c {{ switch n {{ {arms} }}\nreturn 0 }}");
        let object = compile(&source, |_| {});
        assert!(instructions(&object).iter().any(|it| it.to_string().starts_with("add pc")));
        for case in 0..9 {
            assert_eq!(call(&object, &[0, case]), if case < 8 { count + case } else { 0 });
        }
    }
}

#[test]
fn offsets_into_memory() {
    for (ty, size, limit) in
        [("u8", 1, 31), ("s8", 1, 0), ("u16", 2, 62), ("s16", 2, 0), ("word", 4, 124)]
    {
        for offset in [-256 - size, -256, -256 + size, -8, -size, 0, limit, limit + size, 256] {
            let source = format!(
                "func f(p: word, x: word) -> word c {{
                     {ty}[p + {offset}] = x
                     let exact = opaque(p + {offset})
                     {ty}[exact] += 1
                     return {ty}[opaque(p) + {offset}]
                 }}"
            );
            assert_eq!(call(&compile(&source, |_| {}), &[0x2000_1000, 41]), 42, "{ty} at {offset}");
        }
    }
}

/// `sub sp` takes 508 bytes at most, four of them give way to a register, and offsets end at 1020.
#[test]
fn frames_of_any_size() {
    let around = |bytes: u32| (bytes - 12..=bytes + 12).step_by(4);
    for bytes in [20, 508, 1020, 2032, 100_000].into_iter().flat_map(around) {
        let source = format!(
            "func f(a: word, b: word, c: word, d: word, e: word) -> word c {{
                 slot buffer[{bytes}]
                 word[buffer] = a
                 word[buffer + {bytes} - 4] = e
                 let p = opaque(buffer + {bytes} - 4)
                 word[p] += b
                 return word[buffer] + word[buffer + {bytes} - 4] * c + d
             }}"
        );
        assert_eq!(call(&compile(&source, |_| {}), &[1, 2, 3, 4, 5]), 26, "{bytes} bytes");
    }
}

#[test]
fn spill_slots_out_of_reach() {
    let loads: String =
        (0..300).map(|index| format!("let v{index} = opaque(x + {index})\n")).collect();
    let sums: String = (0..300).map(|index| format!("x = opaque(x * 3 + v{index})\n")).collect();
    let object =
        compile(&format!("func f(var x: word) -> word c {{ {loads}{sums} return x }}"), |_| {});
    let expected = (0..300).fold(7u32, |x, index| x.wrapping_mul(3).wrapping_add(7 + index));
    assert_eq!(call(&object, &[7]), expected);
}

#[test]
fn immediates() {
    let edges = [0, 7, 255, 510, 0xff00, 0x7fff_ffff].map(|edge: i32| [edge, edge.wrapping_add(1)]);
    for k in edges.as_flattened().iter().flat_map(|&k| [k, k.wrapping_neg(), !k]) {
        let source = format!(
            "func f(x: word) -> word c {{
                 return (opaque(x + {k}) * 3 + opaque(x & {k})) * 8 + (x < {k}) * 4 + (x <u {k}) * 2
                     + select(x & {k}, 1, 0)
             }}"
        );
        let object = compile(&source, |_| {});
        for x in [k.wrapping_sub(1), k, k.wrapping_add(1), 0x5a5a_a5a5] {
            let flags =
                i32::from(x < k) * 4 + i32::from((x as u32) < k as u32) * 2 + i32::from(x & k != 0);
            let expected =
                x.wrapping_add(k).wrapping_mul(3).wrapping_add(x & k).wrapping_mul(8) + flags;
            assert_eq!(call(&object, &[x as u32]), expected as u32, "{x} with {k}");
        }
    }
}

#[test]
fn the_linker_adds_veneers_that_keep_every_argument() {
    let object = compile(
        r#"func f(a: word, b: word) -> word c { return far(a, b) + 1 }
           func far(a: word, b: word) -> word c noinline section "far" { return near(b, a) * 2 }
           func near(a: word, b: word) -> word c noinline { return a - b }"#,
        |_| {},
    );
    let layout = Layout::new([
        Region::new("flash", 0, 1 << 20, [Contents::Code]),
        Region::new("RAM", 0x2000_0000, 1 << 10, [Contents::Section("far".into())]),
    ]);
    assert_eq!(call_in(&layout, &object, &[3, 10]), 15);
}

#[test]
fn epilogues_with_every_low_register_in_use() {
    let source = "
        func f(a: word, b: word, c: word, d: word) -> word c {
            let w, x, y, z = wide(a, b, c, d, 5, 6, 7, 8)
            tail_call direct(trunc(w >>u 32), trunc(x), trunc(y >>u 32), trunc(z) + a)
        }
        func wide(a: word, b: word, c: word, d: word, e: word, f: word, g: word, h: word)
            -> (i64, i64, i64, i64) noinline {
            let sum = zext.i64(last(e, f, g, h))
            return zext.i64(a) << 32, zext(b), zext.i64(c) << 32, sum + zext.i64(d)
        }
        func direct(a: word, b: word, c: word, d: word) -> word c noinline {
            tail_call[(word, word, word, word) -> word c](opaque(last), a, b, last(0, 0, 0, c), d)
        }
        func last(a: word, b: word, c: word, d: word) -> word c noinline {
            return ((a * 10 + b) * 10 + c) * 10 + d
        }";
    for &opt in Opt::ALL {
        let object = compile(source, |options| options.opt = opt);
        assert_eq!(call(&object, &[1, 2, 3, 4]), 1230 + 5678 + 4 + 1, "{opt}");
    }
}
