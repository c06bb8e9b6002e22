//! The limits of branches, literals and frames, from both sides.

use crate::{CHIPS, EMULATED_ESP32, check, instructions, parse, uses};
use std::collections::BTreeSet;
use tamarack::Opt;
use tamarack::isa::xtensa::Lx;
use tamarack::output::Object;

/// Statements that change `x` in exactly this many bytes, which are at least two.
fn filler(bytes: usize) -> String {
    let odd = bytes % 2;
    "x = opaque(x + 100)\n".repeat(odd) + &"x = opaque(x + 1)\n".repeat((bytes - 3 * odd) / 2)
}

fn decoded(object: &Object) -> impl Iterator<Item = Lx> {
    object.atoms.iter().flat_map(|atom| {
        let lines = atom.info.iter().flat_map(|info| &info.listing);
        lines.filter(|line| !line.text.starts_with('.')).map(|line| {
            let byte = |index| *atom.bytes.get(line.bytes.start as usize + index).unwrap_or(&0);
            Lx::decode([0, 1, 2].map(byte)).unwrap()
        })
    })
}

#[test]
fn each_form_of_branch_goes_exactly_as_far_as_it_can() {
    let shapes: [(i32, &str); 5] = [
        (63, "if n { BODY }"),
        (127, "if n == 2 { BODY }"),
        (-128, "loop { BODY n -= 1; if n == -1 { break } }"),
        (2047, "if n { BODY }"),
        (-2048, "loop { BODY n -= 1; if n < 0 { break } }"),
    ];
    for (limit, shape) in shapes {
        let (mut source, mut calls) = (String::new(), String::new());
        let middle = limit.unsigned_abs() as usize - if limit < 0 { 6 } else { 0 };
        for bytes in middle - 1..middle + 4 {
            let body = shape.replace("BODY", &filler(bytes));
            source += &format!(
                "func over{bytes}(var x: word, var n: word) -> word noinline {{ {body}\nreturn opaque(x) * 3 }}\n"
            );
            calls += &format!("d = over{bytes}(over{bytes}(d, 0), 2)\n");
        }
        source += &format!("func entry() -> word {{ var d = 0\n{calls} return d }}");
        let object = check(EMULATED_ESP32, &parse(&source), Opt::Size);
        let distance = |instruction| match instruction {
            Lx::BeqzN(_, i) => Some(i.value()),
            Lx::Beqz(_, i) | Lx::Bgez(_, i) => Some(i.value()),
            Lx::Bnei(_, _, i) => Some(i.value()),
            _ => None,
        };
        let distances: BTreeSet<_> = decoded(&object).filter_map(distance).collect();
        assert!(distances.contains(&limit), "{limit}: {distances:?}");
        assert!(
            distances.last() > Some(&limit) && limit > 0 || uses(&object, "j"),
            "{limit}: {distances:?}"
        );
    }
}

/// A byte swap is 15 bytes of code.
#[test]
fn a_function_beyond_the_reach_of_jumps_and_literals() {
    let exits: String =
        (1..5).map(|n| format!("if n == {n} {{ break }}\nx = opaque(x + 100)\n")).collect();
    let swaps = "x = bswap(x)\n".repeat(9001);
    for convention in ["", "c nogc"] {
        let source = format!(
            "func f(var x: word, var n: word) -> word {convention} {{
                 loop {{ {exits} x ^= 0x12345678\n{swaps} x += 0x12345678\n{swaps} n -= 1 }}
                 return x ^ 0x12345678
             }}
             func entry() -> word {{ return f(f(f(f(7, 1), 2), 3), 6) }}"
        );
        let object = check(EMULATED_ESP32, &parse(&source), Opt::Fast);
        assert!(object.atoms[0].size > 1 << 18);
        assert!(instructions(&object).iter().filter(|text| text.starts_with("jx")).count() >= 5);
        let listing = &object.atoms[0].info.as_ref().unwrap().listing;
        assert!(listing.iter().filter(|line| line.text == ".long 0x12345678").count() > 1);
    }
}

/// The recursion leaves the callers of the large frame on the stack, so `movsp` takes its exception.
#[test]
fn frames_of_every_size_in_every_kind_of_function() {
    for bytes in [240, 260, 1012, 1040, 32720, 32744, 34000] {
        let source = format!(
            "func deep(n: word) -> word c nogc noinline {{
                 if n == 0 {{ return 1 }}
                 return opaque(deep(n - 1)) * 3 + n
             }}
             func flat(n: word) -> word nogc noinline {{ return n + 1 }}
             func outer(n: word) -> word c nogc noinline {{ return deep(n) + windowed(n) + bridge(n) + n }}
             func entry() -> word {{ return outer(20) + windowed(3) * 5 + managed(20) }}
             {}",
            [("windowed", "c nogc", "deep"), ("bridge", "c nogc", "flat"), ("managed", "", "deep")]
                .map(|(name, convention, callee)| format!(
                    "func {name}(n: word) -> word {convention} noinline {{
                         slot room[{bytes}]
                         word[room, volatile] = n
                         word[room + {bytes} - 4, volatile] = n * 7
                         let inner = {callee}(n)
                         return inner + word[room, volatile] + word[room + {bytes} - 4, volatile]
                     }}"
                ))
                .join("\n")
        );
        for isa in CHIPS {
            let object = check(isa, &parse(&source), Opt::Size);
            assert_eq!(uses(&object, "movsp"), isa.windows && bytes > 32720, "{bytes}");
        }
    }
}
