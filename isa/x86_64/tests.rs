//! Every form of every instruction, checked against iced-x86's decoder.

use super::asm::{self, Instruction, Reference, Rm};
use super::opcodes::{self, Cc, Form, Kind, Op, Size, Tail};
use super::registers::{RAX, RSP, xmm};
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions, NumberBase};
use tamarack::abi::Reg;
use tamarack::backend::{Assembly, Label, Reach};
use tamarack::ir::Entity;

/// The one instruction in `bytes`.
fn decode(bytes: &[u8], address: u64) -> iced_x86::Instruction {
    let decoded = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).decode();
    assert!(!decoded.is_invalid(), "{bytes:02x?} is no instruction");
    assert_eq!(decoded.len(), bytes.len(), "{bytes:02x?} is not one instruction");
    decoded
}

fn show(decoded: &iced_x86::Instruction) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_number_base(NumberBase::Decimal);
    options.set_signed_immediate_operands(true);
    options.set_space_after_operand_separator(true);
    options.set_memory_size_options(MemorySizeOptions::Always);
    let mut text = String::new();
    formatter.format(decoded, &mut text);
    // It writes `imul r, r, n` as `imul r, n`.
    if formatter.operand_count(decoded) < decoded.op_count() {
        let register = text.split([' ', ',']).nth(1).unwrap().to_owned();
        text = text.replacen(',', &format!(", {register},"), 1);
    }
    // It shows the scale of an index that has no base, even if that is 1.
    text.replace("*1", "")
}

fn registers(kind: Kind) -> Vec<Reg> {
    match kind {
        Kind::Int | Kind::Fixed(_) => (0..16).map(Reg::int).collect(),
        Kind::Float(_) | Kind::Vector => xmm(16).collect(),
        Kind::Address => vec![],
    }
}

/// Every base and every index, with the displacements at which the encoding changes.
fn addresses() -> Vec<Rm<'static>> {
    let displacements = [0, 1, 127, 128, -128, -129, i32::MAX, i32::MIN];
    let mut all = Vec::new();
    for base in (0..16).map(Reg::int).map(Some).chain([None]) {
        let indices = (0..16).map(Reg::int).filter(|&index| index != RSP);
        let scaled = indices.zip((0..4).cycle()).zip(displacements.iter().cycle());
        all.extend(scaled.map(|(index, &displacement)| Rm::Mem {
            base,
            index: Some(index),
            displacement,
        }));
        if base.is_some() {
            all.extend(displacements.map(|displacement| Rm::Mem {
                base,
                index: None,
                displacement,
            }));
        }
    }
    all
}

fn immediates(op: Op, size: Size) -> Vec<i64> {
    let within = |bits: u32| {
        let edges =
            [0, 1, -1, 127, 128, -128, -129, i64::MAX >> (64 - bits), i64::MIN >> (64 - bits)];
        edges.into_iter().filter(|&edge| edge << (64 - bits) >> (64 - bits) == edge).collect()
    };
    match op.tail {
        Tail::None | Tail::Cl => vec![0],
        Tail::Immediate(_) => within(size.bits().min(32)),
        Tail::Exactly(Size::Byte) => vec![0, 2, 31, 63],
        Tail::Exactly(Size::Word) => vec![8, 0x7ff0],
        Tail::Exactly(size) => within(size.bits()),
    }
}

fn forms(op: Op, size: Size) -> Vec<Instruction<'static>> {
    let (regs, rm_kind) = match op.form {
        Form::RegRm(reg, rm) | Form::RmReg(rm, reg) => (registers(reg), rm),
        Form::Rm(_, rm) | Form::Reg(rm) => (vec![RAX], rm),
        Form::Bare => (vec![RAX], Kind::Int),
    };
    let mut operands: Vec<(Reg, Rm)> = Vec::new();
    for &reg in &regs {
        operands.extend(registers(rm_kind).into_iter().map(|rm| (reg, Rm::Reg(rm))));
    }
    if !matches!(op.form, Form::Reg(_) | Form::Bare) && rm_kind != Kind::Vector {
        operands.extend(regs.iter().copied().cycle().zip(addresses()));
    }
    let conditions = (0..if op.conditional { 16 } else { 1 }).map(Cc).cycle();
    let immediates = immediates(op, size);
    let varied = operands.into_iter().zip(conditions).zip(immediates.iter().cycle());
    varied
        .map(|(((reg, rm), cc), &immediate)| Instruction { op, size, cc, reg, rm, immediate })
        .collect()
}

#[test]
fn every_form_decodes_as_its_text() {
    for &op in opcodes::ALL {
        for inst in op.sizes.iter().flat_map(|&size| forms(op, size)) {
            let mut asm = Assembly::new(true);
            inst.emit(&mut asm);
            let decoded = show(&decode(asm.bytes(), 0));
            assert_eq!(asm.listing()[0].text, decoded, "{:02x?}", asm.bytes());
        }
    }
}

#[test]
fn references_reach_their_targets() {
    const START: u32 = 300;
    let jumps = (0..16).map(|cc| Some(Cc(cc))).chain([None]).map(Reference::Jump);
    let load = Reference::Load(opcodes::MOVSD, Size::Dword, Reg::float(9));
    for reference in jumps.chain([load, Reference::Load(opcodes::LEA, Size::Qword, RAX)]) {
        for target in [0, START - 127, START - 126, START, START + 129, START + 130, 1 << 20] {
            let encode = |form| {
                let mut asm = Assembly::new(true);
                asm::pad(&mut asm, START);
                let reach = reference.encode(&mut asm, form, Label::new(0), target);
                (reach == Reach::Fits).then_some(asm)
            };
            let asm = (0..2).find_map(encode).expect("the near form reaches");
            let decoded = decode(&asm.bytes()[START as usize..], START.into());
            let name = |text: &str| text.split(' ').next().map(str::to_owned);
            assert_eq!(name(&show(&decoded)), name(&asm.listing().last().unwrap().text));
            if let Reference::Jump(_) = reference {
                assert_eq!(decoded.near_branch_target(), u64::from(target));
                assert_eq!(decoded.len() == 2, (START - 126..=START + 129).contains(&target));
            } else {
                assert_eq!(decoded.ip_rel_memory_address(), u64::from(target));
            }
        }
    }
}

#[test]
fn padding_is_no_ops() {
    for bytes in 1..=8 {
        let mut asm = Assembly::new(false);
        asm::pad(&mut asm, bytes);
        assert_eq!(asm.bytes().len(), bytes as usize);
        assert_eq!(decode(asm.bytes(), 0).mnemonic(), iced_x86::Mnemonic::Nop);
    }
}
