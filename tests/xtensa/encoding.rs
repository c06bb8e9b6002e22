//! The instruction table against LLVM's assembler.

use crate::tools::Scratch;
use object::{Object, ObjectSection};
use std::collections::{HashMap, HashSet};
use std::mem::discriminant;
use tamarack::isa::xtensa::Lx;

/// The special registers that start-up uses. LLVM refuses the numbers that name none.
const SPECIAL_REGISTERS: [i32; 10] = [72, 73, 177, 209, 224, 228, 230, 231, 232, 234];

fn decode(bits: u32) -> Option<Lx> {
    let [first, second, third, _] = bits.to_le_bytes();
    Lx::decode([first, second, third])
}

/// Every row with all its field bits clear and all set, and with each or any two of them flipped
/// from there. That has the limits of each field, signed or not, and every pair of bits apart.
fn instructions() -> Vec<Lx> {
    // Every row has a form in which at most four groups of four bits are not zero.
    let nibbles = |a: u32, b: u32, c: u32| {
        (0..1 << 16)
            .map(move |n: u32| n & 15 | (n >> 4 & 15) << a | (n >> 8 & 15) << b | n >> 12 << c)
    };
    let (mut samples, mut forms) = (HashMap::new(), Vec::new());
    for bits in nibbles(4, 8, 12)
        .chain(nibbles(12, 16, 20))
        .chain(nibbles(4, 16, 20))
        .chain(nibbles(8, 16, 20))
    {
        decode(bits).map(|found| samples.entry(discriminant(&found)).or_insert(found.bits()));
    }
    for (row, (sample, width)) in samples {
        let is_same_row = |bits: &u32| decode(*bits).is_some_and(|it| discriminant(&it) == row);
        let all_bits = (0..width).map(|bit| 1 << bit);
        let free: Vec<u32> = all_bits.filter(|bit| is_same_row(&(sample ^ bit))).collect();
        let mask: u32 = free.iter().sum();
        let flips =
            free.iter().chain(&[0]).flat_map(|a| free.iter().chain(&[0]).map(move |b| a | b));
        let variants =
            flips.flat_map(|flip| [(sample & !mask) ^ flip, (sample | mask) ^ flip, sample ^ flip]);
        forms.extend(variants.filter(is_same_row));
    }
    let special = SPECIAL_REGISTERS
        .iter()
        .flat_map(|&n| [0x03_0000, 0x13_00f0].map(|op| op | (n as u32) << 8));
    let unique: HashSet<u32> = forms.into_iter().chain(special).collect();
    let mut forms: Vec<u32> = unique.into_iter().collect();
    forms.sort_unstable();
    let checked = |bits| decode(bits).inspect(|it| assert_eq!(it.bits().0, bits, "{it}"));
    forms.into_iter().filter_map(checked).collect()
}

fn assert_assembles(forms: &[Lx]) {
    let scratch = Scratch::new();
    // Each starts at a multiple of four, as the text of calls and literal loads assumes.
    let text: String = forms.iter().map(|form| format!("{form}\n.balign 4, 0\n")).collect();
    scratch.write("all.s", text);
    scratch.run(
        "llvm-mc-22",
        &["-triple=xtensa", "-mcpu=esp32", "-filetype=obj", "all.s", "-o", "all.o"],
    );
    let file = scratch.read("all.o");
    let file = object::File::parse(&*file).unwrap();
    let expected = file.section_by_name(".text").unwrap().data().unwrap();
    assert_eq!(expected.chunks(4).count(), forms.len());
    for (form, expected) in forms.iter().zip(expected.chunks(4)) {
        let ours: Vec<u8> = form.encode().collect();
        assert_eq!(ours, expected[..ours.len()], "{form}");
    }
}

#[test]
fn llvm_assembles_every_form_to_the_same_bytes() {
    let mut forms = instructions();
    let rows: HashSet<_> = forms.iter().map(discriminant).collect();
    let table = include_str!("../../isa/xtensa/table.rs");
    assert_eq!(
        rows.len(),
        table
            .lines()
            .filter(|line| line.matches('"').count() == 4 && !line.contains("Syntax"))
            .count()
    );
    forms.retain(|form| match form {
        Lx::Rsr(_, n) | Lx::Wsr(_, n) => SPECIAL_REGISTERS.contains(&n.value()),
        // The architecture leaves a field that passes the top bit undefined, and tamarack has none.
        Lx::Extui(_, _, at, width) => at.value() + width.value() <= 32,
        // LLVM has no name for it. Every run in QEMU ends by it.
        Lx::Simcall => false,
        _ => true,
    });
    assert_assembles(&forms);
}
