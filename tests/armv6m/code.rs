//! The shapes that make Thumb code small and fast.

use crate::target;
use tamarack::ir::{WordSize, text};
use tamarack::{Compiler, Opt};

/// The instructions and labels of the first function.
fn listing(source: &str, opt: Opt, skip: &[&str]) -> Vec<String> {
    let mut compiler = Compiler::new(&target(), target().reference_abi()).unwrap();
    let options = &mut compiler.options;
    (options.opt, options.listing, options.self_check) = (opt, true, true);
    options.skip = skip.iter().map(|&pass| pass.into()).collect();
    let module = text::parse(WordSize::Bits32, "test.cmm", source).unwrap();
    let info = compiler.compile(module).unwrap().atoms.remove(0).info.unwrap();
    info.listing.into_iter().map(|line| line.text).collect()
}

fn count(lines: &[String], start: &str) -> usize {
    lines.iter().filter(|line| line.starts_with(start)).count()
}

#[test]
fn an_allocation_stores_its_header_with_stm() {
    let cons = "func cons(a: val, b: val) -> val { return alloc(2 << 10, a, b) }";
    let lines = listing(cons, Opt::Size, &[]);
    assert_eq!((count(&lines, "stm"), count(&lines, "adds")), (1, 0), "{lines:#?}");
}

#[test]
fn neighbouring_loads_merge_unless_they_are_volatile() {
    for (flags, merged) in [("", 1), (", volatile", 0)] {
        let source = format!(
            "func f(x: word, p: word) -> (word, word) {{ return word[p{flags}], word[p + 4{flags}] }}"
        );
        assert_eq!(count(&listing(&source, Opt::Size, &[]), "ldm"), merged);
    }
}

#[test]
fn wide_sums_and_comparisons_use_the_carry() {
    let source = "func f(a: i64, b: i64, p: word) { if a < b { i64[p] = a + b } }";
    let lines = listing(source, Opt::Size, &[]);
    assert_eq!(["cmp", "sbcs", "adcs"].map(|name| count(&lines, name)), [1; 3], "{lines:#?}");
}

#[test]
fn a_loop_loads_its_literals_beforehand() {
    let source =
        "func f(var x: word) -> word { loop { x = x * 0x12345 + 1\nif x < 0 { return x } } }";
    let is_loaded_first = |skip| {
        let lines = listing(source, Opt::Speed, skip);
        let position = |start| lines.iter().position(|line| line.starts_with(start));
        position("ldr") < position(".L1")
    };
    assert!(is_loaded_first(&[]) && !is_loaded_first(&["constants"]));
}
