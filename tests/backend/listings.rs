//! Listings that show a pass doing its work, and refusing where it must. The assertions say what
//! matters in each; `INSTA_UPDATE=always cargo test --test backend` rewrites the snapshots.

use crate::{checked_compiler, parse, x86_64};
use tamarack::output::Object;

const CSE: &str = include_str!("cases/cse.cmm");
const ALLOCATION: &str = include_str!("cases/allocation.cmm");
const SCHEDULE: &str = include_str!("cases/schedule.cmm");
const FRAMES: &str = include_str!("cases/frames.cmm");

fn compile(source: &str, skip: &[&str]) -> Object {
    let mut compiler = checked_compiler(&x86_64());
    compiler.options.listing = true;
    compiler.options.skip = skip.iter().map(|&pass| pass.to_owned()).collect();
    compiler.compile(parse(&x86_64(), source)).unwrap()
}

/// The numbers of a function's listing lines that contain `text`.
fn lines(object: &Object, function: &str, text: &str) -> Vec<usize> {
    let atom = object.atoms.iter().find(|atom| atom.labels[0].symbol.as_str() == function).unwrap();
    let listing = atom.info.as_ref().unwrap().listing.iter().enumerate();
    listing.filter(|(_, line)| line.text.contains(text)).map(|(number, _)| number).collect()
}

#[test]
fn snapshots() {
    let cases =
        [("cse", CSE), ("allocation", ALLOCATION), ("schedule", SCHEDULE), ("frames", FRAMES)];
    for (name, source) in cases {
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, compile(source, &[]).listing());
        });
    }
}

#[test]
fn cse_shares_work_but_not_across_a_store_or_safepoint() {
    let (with, without) = (compile(CSE, &[]), compile(CSE, &["simplify"]));
    for repeated in ["imul", "+8]"] {
        assert_eq!(lines(&without, "shared", repeated).len(), 2);
        assert_eq!(lines(&with, "shared", repeated).len(), 1);
    }
    assert_eq!(lines(&with, "across_store", "rax, qword ptr").len(), 2);
    assert_eq!(lines(&with, "across_safepoint", "imul").len(), 2);
}

#[test]
fn allocations_combine_but_not_across_a_safepoint() {
    let checks = |object, function| lines(object, function, "sub r15").len();
    let (with, without) = (compile(ALLOCATION, &[]), compile(ALLOCATION, &["combine-allocations"]));
    assert_eq!((checks(&without, "neighbours"), checks(&with, "neighbours")), (3, 1));
    assert_eq!(checks(&with, "across_call"), 2);
    assert_eq!(checks(&with, "across_poll"), 2);
}

#[test]
fn scheduling_hides_a_load_but_not_across_a_store_or_safepoint() {
    let is_hoisted =
        |object, function| lines(object, function, "+16]") < lines(object, function, "sar");
    let (with, without) = (compile(SCHEDULE, &[]), compile(SCHEDULE, &["schedule"]));
    assert!(!is_hoisted(&without, "overlaps"));
    assert!(is_hoisted(&with, "overlaps"));
    assert!(!is_hoisted(&with, "across_store"));
    assert!(!is_hoisted(&with, "across_safepoint"));
}

#[test]
fn an_early_exit_makes_no_frame() {
    let object = compile(FRAMES, &[]);
    assert!(lines(&object, "fib", "ret") < lines(&object, "fib", "sub rsp"));
}
