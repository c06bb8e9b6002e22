//! The instruction table against LLVM's assembler.

use crate::tools::Scratch;
use object::{Object, ObjectSection};
use tamarack::isa::armv6m::Thumb;

/// Every one-halfword instruction in the table with every operand, and those of two halfwords
/// with each bit of each field set alone and clear alone.
fn instructions() -> Vec<([u16; 2], Thumb)> {
    let short = (0..0xe800).map(|first| [first, 0]);
    let patterns = (0..32).flat_map(|bit| [1u32 << bit, !(1 << bit)]).chain([0, u32::MAX]);
    let signs = patterns.flat_map(|bits| [bits, bits ^ 0x0400_0000, bits ^ 0x2800]);
    let calls = signs.map(|bits| [0xf000 | (bits >> 16) as u16 & 0x7ff, 0xd000 | bits as u16]);
    let moves = (0..13).map(|register| [0xf380 | register, 0x8808]);
    let all = short.chain(calls).chain(moves);
    all.filter_map(|halfwords| Some((halfwords, Thumb::decode(halfwords)?))).collect()
}

/// Whether the architecture leaves the instruction unpredictable, or an assembler would choose
/// another encoding for its text. tamarack emits none of these.
fn is_irregular(instruction: Thumb) -> bool {
    let (sp, pc) = (13, 15);
    match instruction {
        Thumb::CmpHigh(n, m) => matches!(n.number().max(m.number()), 0..8 | 15),
        Thumb::Add(d, m) => d == m && d.number() >= sp || (d.number(), m.number()) == (sp, pc),
        Thumb::Blx(m) => m.number() == pc,
        Thumb::Stm(n, list) => list.0.contains(n) && list.0.rank(n) > 0,
        _ => false,
    }
}

#[test]
fn decoding_and_encoding_are_inverse() {
    for (halfwords, instruction) in instructions() {
        let bytes = halfwords.map(u16::to_le_bytes).concat();
        let encoded = instruction.encode();
        assert_eq!(*encoded, bytes[..encoded.len()], "{instruction}");
    }
}

#[test]
fn llvm_assembles_every_form_to_the_same_bytes() {
    let mut forms: Vec<Thumb> = instructions().into_iter().map(|pair| pair.1).collect();
    forms.retain(|&instruction| !is_irregular(instruction));
    assert!(forms.len() > 50_000);
    let scratch = Scratch::new();
    let text: String = forms.iter().map(|instruction| format!("{instruction}\n")).collect();
    scratch.write("all.s", format!(".syntax unified\n{text}"));
    scratch
        .run("llvm-mc", &["-triple=thumbv6m-none-eabi", "-filetype=obj", "all.s", "-o", "all.o"]);
    let file = scratch.read("all.o");
    let file = object::File::parse(&*file).unwrap();
    let mut expected = file.section_by_name(".text").unwrap().data().unwrap();
    for instruction in forms {
        let ours = instruction.encode();
        assert_eq!(*ours, *expected.split_off(..ours.len()).unwrap(), "{instruction}");
    }
    assert!(expected.is_empty());
}
