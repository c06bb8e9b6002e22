//! An ISA needs nothing but the public API: here each module is compiled a second time, as part of
//! this crate, and gives the same code as the library's copy.

#[allow(dead_code, unused_imports)]
#[path = "../../isa/armv6m/mod.rs"]
mod armv6m;
#[allow(dead_code, unused_imports)]
#[path = "../../isa/x86_64/mod.rs"]
mod x86_64;

#[allow(dead_code, unused_imports)]
#[path = "../../isa/xtensa/mod.rs"]
mod xtensa;

use crate::{checked_compiler, parse};
use tamarack::{Target, isa};

fn assert_matches_built_in(outside: Target) {
    let built_in = isa::lookup(&outside.triple().to_string()).unwrap();
    let compile = |target: &Target| {
        let module = parse(target, include_str!("cases/frames.cmm"));
        checked_compiler(target).compile(module).unwrap().atoms
    };
    assert_eq!(compile(&outside), compile(&built_in));
}

#[test]
fn x86_64_compiles_outside_the_library() {
    assert_matches_built_in(Target::new(x86_64::X86_64::default()));
}

#[test]
fn armv6m_compiles_outside_the_library() {
    assert_matches_built_in(Target::new(armv6m::Armv6m));
}

#[test]
fn xtensa_compiles_outside_the_library() {
    assert_matches_built_in(Target::new(xtensa::Xtensa::ESP32));
}
