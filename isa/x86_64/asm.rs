//! The encoder: the bytes and the text of an instruction whose registers are known.

use super::opcodes::{Cc, Form, Kind, Op, Size, Tail};
use super::registers::{self, RAX, RSP};
use std::fmt::{self, Write};
use tamarack::abi::{Reg, RegClass};
use tamarack::backend::{Assembly, Label, Reach};
use tamarack::ir::Symbol;
use tamarack::output::{Referent, RelocationKind};

/// A register or memory operand.
#[derive(Clone, Copy, Debug)]
pub enum Rm<'a> {
    Reg(Reg),
    /// `base + (index << shift) + displacement`. The index is never `rsp`.
    Mem {
        base: Option<Reg>,
        index: Option<(Reg, u8)>,
        displacement: i32,
    },
    /// A symbol plus an offset, relative to `rip`.
    Symbol(&'a Symbol, i32),
    /// The word that holds a symbol's address.
    Got(&'a Symbol),
    /// A label, which lies this far from the start of the instruction.
    Label(Label, i32),
}

impl From<Reg> for Rm<'_> {
    fn from(reg: Reg) -> Self {
        Rm::Reg(reg)
    }
}

/// `[base + displacement]`.
pub fn at(base: Reg, displacement: i32) -> Rm<'static> {
    Rm::Mem { base: Some(base), index: None, displacement }
}

/// `[rsp + offset]`.
pub fn stack(offset: u32) -> Rm<'static> {
    at(RSP, offset as i32)
}

/// One instruction. The opcode's form says which of the other fields count.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub op: Op,
    pub size: Size,
    pub cc: Cc,
    pub reg: Reg,
    pub rm: Rm<'a>,
    pub immediate: i64,
}

impl<'a> Instruction<'a> {
    #[inline]
    pub fn new(op: Op, size: Size, reg: Reg, rm: impl Into<Rm<'a>>) -> Self {
        Instruction { op, size, cc: Cc::O, reg, rm: rm.into(), immediate: 0 }
    }

    pub fn emit(&self, asm: &mut Assembly) {
        debug_assert!(self.op.sizes.contains(&self.size), "no {:?} {:?}", self.size, self.op);
        let tail = self.tail_bytes();
        asm.inst_with(|code| self.encode(code, tail), || self.to_string());
        let (kind, symbol, offset) = match self.rm {
            Rm::Symbol(symbol, offset) => (RelocationKind::Relative32, symbol, offset),
            Rm::Got(symbol) => (RelocationKind::GotRelative32, symbol, 0),
            _ => return,
        };
        // The processor measures from the end of the instruction.
        let back = 4 + tail as u32;
        asm.relocate(
            back,
            kind,
            Referent::Symbol(symbol.clone()),
            offset.wrapping_sub(back as i32),
        );
    }

    fn tail_bytes(&self) -> usize {
        match self.op.tail {
            Tail::None | Tail::Cl => 0,
            Tail::Immediate(Some(_)) if i8::try_from(self.immediate).is_ok() => 1,
            Tail::Immediate(_) => 1 << (self.size as usize).min(2),
            Tail::Exactly(size) => 1 << size as usize,
        }
    }

    fn size_of(&self, kind: Kind) -> Size {
        match kind {
            Kind::Fixed(size) | Kind::Float(size) => size,
            Kind::Int | Kind::Vector | Kind::Address => self.size,
        }
    }

    fn encode(&self, code: &mut Vec<u8>, tail: usize) {
        let (op, start) = (self.op, code.len());
        // Without a REX prefix, byte registers 4 to 7 would be ah, ch, dh and bh.
        let needs_rex = |reg: Reg, kind| {
            self.size_of(kind) == Size::Byte && reg.class() == RegClass::Int && reg.number() >= 4
        };
        let (field, reg_needs_rex, rm_kind) = match op.form {
            Form::RegRm(reg, rm) | Form::RmReg(rm, reg) => {
                (self.reg.number(), needs_rex(self.reg, reg), rm)
            }
            Form::Rm(extension, rm) => (extension, false, rm),
            Form::Reg(rm) => (0, false, rm),
            Form::Bare => (0, false, Kind::Int),
        };
        let high = |reg: Option<Reg>| reg.map_or(0, |reg| reg.number() >> 3);
        let (extends, rm_needs_rex) = match self.rm {
            Rm::Reg(reg) => (high(Some(reg)), needs_rex(reg, rm_kind)),
            Rm::Mem { base, index, .. } => {
                (high(index.map(|index| index.0)) << 1 | high(base), false)
            }
            _ => (0, false),
        };
        let rex = u8::from(self.size == Size::Qword) << 3 | field >> 3 << 2 | extends;
        let [escape, mut last] = op.code.to_be_bytes();
        match (op.tail, op.form, self.rm) {
            _ if self.size == Size::Byte => last &= !1,
            (Tail::Immediate(Some(short)), ..) if tail == 1 => last = short,
            (_, Form::Reg(_), Rm::Reg(reg)) => last += reg.number() & 7,
            _ if op.conditional => last += self.cc.0,
            _ => {}
        }
        code.reserve(16);
        let mut push_if = |wanted: bool, byte: u8| {
            if wanted {
                code.push(byte);
            }
        };
        push_if(self.size == Size::Word, 0x66);
        push_if(op.prefix != 0, op.prefix);
        push_if(rex != 0 || reg_needs_rex || rm_needs_rex, 0x40 | rex);
        push_if(escape != 0, escape);
        code.push(last);
        if !matches!(op.form, Form::Bare | Form::Reg(_)) {
            self.encode_rm(code, (field & 7) << 3, code.len() - start + 5 + tail);
        }
        code.extend_from_slice(&self.immediate.to_le_bytes()[..tail]);
    }

    /// `length` is that of the whole instruction, if it is relative to `rip`.
    fn encode_rm(&self, code: &mut Vec<u8>, field: u8, length: usize) {
        const SIB: u8 = 4;
        const NO_BASE: u8 = 5;
        let low = |reg: Reg| reg.number() & 7;
        let displacement = match self.rm {
            Rm::Reg(reg) => return code.push(0xc0 | field | low(reg)),
            Rm::Mem { base, index, displacement } => {
                let mode = match base {
                    None => 0,
                    Some(base) if displacement == 0 && low(base) != NO_BASE => 0,
                    Some(_) if i8::try_from(displacement).is_ok() => 0x40,
                    Some(_) => 0x80,
                };
                match (base, index) {
                    (Some(base), None) if low(base) != SIB => code.push(mode | field | low(base)),
                    _ => {
                        let scaled =
                            index.map_or(SIB << 3, |(reg, shift)| shift << 6 | low(reg) << 3);
                        code.extend([mode | field | SIB, scaled | base.map_or(NO_BASE, low)]);
                    }
                }
                match (base, mode) {
                    (Some(_), 0) => return,
                    (_, 0x40) => return code.push(displacement as u8),
                    _ => displacement,
                }
            }
            Rm::Symbol(..) | Rm::Got(_) | Rm::Label(..) => {
                code.push(field | NO_BASE);
                if let Rm::Label(_, distance) = self.rm { distance - length as i32 } else { 0 }
            }
        };
        code.extend(displacement.to_le_bytes());
    }

    fn show(&self, rm: Rm<'_>, kind: Kind) -> Result<String, fmt::Error> {
        let (size, mut text) = (self.size_of(kind), String::new());
        let full = |reg| registers::name(reg, Size::Qword);
        let offset = match rm {
            Rm::Reg(reg) => return Ok(registers::name(reg, size).to_owned()),
            Rm::Mem { base, index, displacement } => {
                text += base.map_or("", full);
                if let Some((reg, shift)) = index {
                    write!(text, "{}{}", if base.is_some() { "+" } else { "" }, full(reg))?;
                    if shift > 0 {
                        write!(text, "*{}", 1 << shift)?;
                    }
                }
                displacement
            }
            Rm::Symbol(symbol, offset) => write!(text, "rip+{symbol}").map(|()| offset)?,
            Rm::Got(symbol) => write!(text, "rip+{symbol}@GOTPCREL").map(|()| 0)?,
            Rm::Label(label, _) => write!(text, "rip+{label}").map(|()| 0)?,
        };
        if offset != 0 {
            write!(text, "{offset:+}")?;
        }
        let size = ["byte ptr ", "word ptr ", "dword ptr ", "qword ptr "][size as usize];
        Ok(format!("{}[{text}]", if kind == Kind::Address { "" } else { size }))
    }
}

/// Intel syntax.
impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reg = Rm::Reg(self.reg);
        let mut operands = match self.op.form {
            Form::Bare => vec![],
            Form::RegRm(first, second) => vec![self.show(reg, first)?, self.show(self.rm, second)?],
            Form::RmReg(first, second) => vec![self.show(self.rm, first)?, self.show(reg, second)?],
            Form::Rm(_, kind) | Form::Reg(kind) => vec![self.show(self.rm, kind)?],
        };
        match self.op.tail {
            Tail::None => {}
            Tail::Cl => operands.push("cl".into()),
            Tail::Immediate(_) | Tail::Exactly(_) => operands.push(self.immediate.to_string()),
        }
        let cc = if self.op.conditional { self.cc.name() } else { "" };
        let space = if operands.is_empty() { "" } else { " " };
        write!(f, "{}{cc}{space}{}", self.op.name, operands.join(", "))
    }
}

/// Shorthands for the usual shapes of instruction.
pub trait Encode {
    /// An instruction with a register and a register or memory, in whichever order it has them.
    fn two<'a>(&mut self, op: Op, size: Size, reg: Reg, rm: impl Into<Rm<'a>>);

    /// An instruction with one register or memory operand, and the immediate if it takes one.
    fn immediate<'a>(&mut self, op: Op, size: Size, rm: impl Into<Rm<'a>>, immediate: i64);

    /// A `cmov` or `set`.
    fn conditional<'a>(&mut self, op: Op, cc: Cc, size: Size, reg: Reg, rm: impl Into<Rm<'a>>);

    /// An instruction with one register or memory operand.
    fn one<'a>(&mut self, op: Op, size: Size, rm: impl Into<Rm<'a>>) {
        self.immediate(op, size, rm, 0);
    }

    /// An instruction with no operand.
    fn bare(&mut self, op: Op) {
        self.one(op, op.sizes[0], RAX);
    }
}

impl Encode for Assembly {
    #[inline]
    fn two<'a>(&mut self, op: Op, size: Size, reg: Reg, rm: impl Into<Rm<'a>>) {
        Instruction::new(op, size, reg, rm).emit(self);
    }

    #[inline]
    fn immediate<'a>(&mut self, op: Op, size: Size, rm: impl Into<Rm<'a>>, immediate: i64) {
        Instruction { immediate, ..Instruction::new(op, size, RAX, rm) }.emit(self);
    }

    fn conditional<'a>(&mut self, op: Op, cc: Cc, size: Size, reg: Reg, rm: impl Into<Rm<'a>>) {
        Instruction { cc, ..Instruction::new(op, size, reg, rm) }.emit(self);
    }
}

/// A call or jump to a symbol.
pub fn transfer(asm: &mut Assembly, is_call: bool, symbol: &Symbol) {
    let (opcode, name) = if is_call { (0xe8, "call") } else { (0xe9, "jmp") };
    asm.inst(&[opcode, 0, 0, 0, 0], || format!("{name} {symbol}"));
    asm.relocate(4, RelocationKind::Call, Referent::Symbol(symbol.clone()), 0);
}

/// The no-ops that Intel and AMD recommend, by length.
pub fn pad(asm: &mut Assembly, mut bytes: u32) {
    const NOPS: [&[u8]; 8] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while bytes > 0 {
        let nop = NOPS[bytes.min(8) as usize - 1];
        asm.inst(nop, || "nop".into());
        bytes -= nop.len() as u32;
    }
}

/// Something that refers to a label.
#[derive(Clone, Copy, Debug)]
pub enum Reference {
    /// A jump, perhaps conditional: short, then near.
    Jump(Option<Cc>),
    /// An instruction whose memory operand is the label.
    Load(Op, Size, Reg),
    /// The entry with this index in a jump table: the label's distance from the table.
    Entry(u32),
}

impl Reference {
    pub fn encode(self, asm: &mut Assembly, form: u8, label: Label, target: u32) -> Reach {
        let distance = target.wrapping_sub(asm.offset()) as i32;
        match self {
            Reference::Jump(cc) => {
                let text = || format!("j{} {label}", cc.map_or("mp", Cc::name));
                let near = |length: i32| (distance - length).to_le_bytes();
                match (form, cc, near(5), near(6)) {
                    (0, ..) => {
                        asm.inst(&[cc.map_or(0xeb, |cc| 0x70 + cc.0), (distance - 2) as u8], text);
                        if i8::try_from(distance - 2).is_err() {
                            return Reach::TryLonger;
                        }
                    }
                    (_, None, [a, b, c, d], _) => asm.inst(&[0xe9, a, b, c, d], text),
                    (_, Some(cc), _, [a, b, c, d]) => {
                        asm.inst(&[0x0f, 0x80 + cc.0, a, b, c, d], text)
                    }
                }
            }
            Reference::Load(op, size, reg) => asm.two(op, size, reg, Rm::Label(label, distance)),
            Reference::Entry(index) => {
                let entry = distance + 4 * index as i32;
                asm.data(&entry.to_le_bytes(), || format!(".long {label}-.+{}", 4 * index));
            }
        }
        Reach::Fits
    }
}
