//! Expands selected instructions, once their registers are known.

pub(super) mod calls;
pub(super) mod frame;
pub(super) mod heap;
mod reference;

pub use reference::Reference;

use super::Xtensa;
use super::inst::{Address, Inst, Memory, Test};
use super::registers::SP;
use super::table::{FieldWidth, LeftCount, Lx};
use tamarack::abi::{Reg, RegClass};
use tamarack::backend::table::Imm;
use tamarack::backend::{Assembly, Label, Literal, Location, RegRef};
use tamarack::ir::{FloatCond, Lowered, Op, Type, Width};

type Emitter<'a> = tamarack::backend::Emitter<'a, Xtensa>;

pub(super) fn instruction(e: &mut Emitter, inst: Inst) {
    match inst {
        Inst::Plain(only) => selected(e, only),
        Inst::Shift(amount, shift) => [amount, shift].into_iter().for_each(|it| selected(e, it)),
        Inst::ByteSwap(d, x) => {
            let (d, x, t) = (e.reg(d), e.reg(x), e.scratch());
            let half = FieldWidth::new(16).expect("a field can have 16 bits");
            let upper = Lx::Extui(t, x, Imm::of(16), half);
            e.put_all([upper, Lx::Ssai(Imm::of(8)), Lx::Src(t, t, x), Lx::Src(t, t, t)]);
            e.put(Lx::Src(d, x, t));
        }
        Inst::Constant(d, op) => constant(e, e.reg(d), op),
        Inst::Sum(d, address) => {
            let (base, offset) = locate(e, address);
            e.add(e.reg(d), base, offset);
        }
        Inst::Load(d, memory) => {
            let (base, offset) = fence(e, memory);
            e.load(memory.width, e.reg(d), base, offset);
        }
        Inst::Store(x, memory) => {
            let (base, offset) = fence(e, memory);
            e.store(memory.width, e.reg(x), base, offset);
        }
        Inst::Set(d, test) => {
            let (test, d) = (prepare(e, test), e.reg(d));
            e.number(d, 0);
            e.only_if(test, |e| e.number(d, 1));
        }
        Inst::When(test, then) => {
            let test = prepare(e, test);
            e.only_if(test, |e| selected(e, then));
        }
        Inst::Branch(test) => {
            let test = prepare(e, test);
            e.branch(|e, truth, label| e.jump_if(test.is(truth), label));
        }
        Inst::Check(test) => {
            let (test, failure) = (prepare(e, test), e.failure());
            e.jump_if(test.is(false), failure);
        }
        Inst::Switch(index) => switch(e, e.reg(index)),
        Inst::Reserve(bytes, d) => heap::reserve(e, bytes, d.map(|d| e.reg(d))),
        Inst::Poll(spare) => heap::poll(e, spare.map(|spare| e.reg(spare))),
    }
}

pub(super) fn transfer(e: &mut Emitter, to: Location, from: Location) {
    match (to, from) {
        (Location::Register(to), Location::Register(from)) => e.copy(to, from),
        (Location::Register(to), Location::Stack(at)) => e.load(Width::Full, to, SP, at as i32),
        (Location::Stack(at), Location::Register(from)) => {
            e.store(Width::Full, from, SP, at as i32)
        }
        _ => unreachable!("no move is from stack to stack"),
    }
}

/// Padding only ever follows a jump, so it need not be instructions.
pub(super) fn pad(asm: &mut Assembly, bytes: u32) {
    if bytes > 0 {
        asm.data(&vec![0; bytes as usize], || format!(".zero {bytes}"));
    }
}

fn encode(asm: &mut Assembly, instruction: Lx) {
    asm.inst_with(|code| code.extend(instruction.encode()), || instruction.to_string());
}

/// Encodes an instruction that ends with a distance, for which listings show `target`.
fn encode_to(asm: &mut Assembly, instruction: Lx, target: &dyn std::fmt::Display) {
    let text = || {
        let text = instruction.to_string();
        format!("{}{target}", text.split(".+").next().unwrap_or_default())
    };
    asm.inst_with(|code| code.extend(instruction.encode()), text);
}

fn selected(e: &mut Emitter, instruction: Lx<RegRef>) {
    e.put(instruction.allocated(|operand| e.reg(operand)));
}

fn constant(e: &mut Emitter, d: Reg, op: Op) {
    match op {
        Op::Const(bits) if d.class() == RegClass::Float => {
            e.number(e.scratch(), bits as i32);
            e.put(Lx::Wfr(d, e.scratch()));
        }
        Op::Const(bits) => e.number(d, bits as i32),
        Op::Symbol(id, offset) => {
            e.load_literal(d, Literal::Address(e.func().symbols()[id].clone(), offset));
        }
        Op::Lowered(Lowered::BlockAddress(block)) => {
            e.load_literal(d, Literal::Label(e.block_label(block), 0));
        }
        _ => unreachable!("{op:?} is no constant"),
    }
}

fn locate(e: &Emitter, address: Address) -> (Reg, i32) {
    match address {
        Address::Register(base, offset) => (e.reg(base), offset),
        Address::Frame(area, offset) => (SP, offset.wrapping_add_unsigned(e.frame().offset(area))),
    }
}

/// Keeps a volatile access from overtaking earlier ones, and gives its address.
fn fence(e: &mut Emitter, memory: Memory) -> (Reg, i32) {
    if memory.is_volatile {
        e.put(Lx::Memw);
    }
    locate(e, memory.address)
}

/// Makes a float comparison, and gives the test with its registers.
fn prepare(e: &mut Emitter, test: Test<RegRef>) -> Test<Reg> {
    let test = test.map(|operand| e.reg(operand));
    match test {
        Test::Float(_, FloatCond::Eq, x, y) => e.put(Lx::OeqS(x, y)),
        Test::Float(_, FloatCond::Lt, x, y) => e.put(Lx::OltS(x, y)),
        Test::Float(_, _, x, y) => e.put(Lx::OleS(x, y)),
        _ => {}
    }
    test
}

/// The entries are whole words, since instruction memory allows no other load.
fn switch(e: &mut Emitter, index: Reg) {
    let (targets, table, t) = (e.jump_table(), e.label(), e.scratch());
    e.load_literal(t, Literal::Label(table, 0));
    e.put_all([Lx::Addx4(t, index, t), Lx::L32i(t, t, Imm::of(0)), Lx::Jx(t)]);
    e.align(4);
    e.bind(table);
    targets.into_iter().for_each(|target| e.refer(Reference::Word, target));
}

/// The multiple of 256 that `addmi` adds, and the rest for `addi`, if two such make `addend`.
fn split(addend: i32) -> Option<(Imm<-32768, 32512, 256>, Imm<-128, 127>)> {
    let low = i32::from(addend as i8);
    Some((Imm::new(addend.checked_sub(low)?)?, Imm::of(low)))
}

/// What the rest of emission is written in. An operand of any size is fine: the scratch register
/// takes what an instruction cannot hold.
pub(super) trait Encode {
    fn scratch(&self) -> Reg;

    /// Encodes an instruction, in 16 bits if it can.
    fn put(&mut self, instruction: Lx);

    fn put_all(&mut self, instructions: impl IntoIterator<Item = Lx>) {
        instructions.into_iter().for_each(|instruction| self.put(instruction));
    }

    fn copy(&mut self, d: Reg, x: Reg) {
        match d.class() {
            _ if d == x => {}
            RegClass::Int => self.put(Lx::Or(d, x, x)),
            RegClass::Float => self.put(Lx::MovS(d, x)),
        }
    }

    fn load_literal(&mut self, d: Reg, literal: Literal);

    fn number(&mut self, d: Reg, value: i32);

    /// If `x` is the scratch register, the addend must be within 32 KiB.
    fn add(&mut self, d: Reg, x: Reg, addend: i32);

    fn load(&mut self, width: Width, d: Reg, base: Reg, offset: i32);

    fn store(&mut self, width: Width, x: Reg, base: Reg, offset: i32);

    fn jump_if(&mut self, test: Test<Reg>, label: Label);

    fn only_if(&mut self, test: Test<Reg>, then: impl FnOnce(&mut Self));
}

impl Encode for Emitter<'_> {
    fn scratch(&self) -> Reg {
        self.isa().scratch(self.frame().windowed)
    }

    fn put(&mut self, instruction: Lx) {
        let narrow = instruction.narrow().filter(|_| self.isa().density);
        encode(self.asm(), narrow.unwrap_or(instruction));
    }

    fn load_literal(&mut self, d: Reg, literal: Literal) {
        let label = self.literal(literal);
        self.refer(Reference::Literal(d), label);
    }

    /// Two instructions are used where they take less room than a load and its literal.
    fn number(&mut self, d: Reg, value: i32) {
        let zeros = value.trailing_zeros() as i32;
        if let Some(i) = Imm::new(value) {
            self.put(Lx::Movi(d, i));
        } else if let Some((high, low)) = split(value) {
            self.put_all([Lx::Movi(d, Imm::of(low.value())), Lx::Addmi(d, d, high)]);
        } else if let (Some(i), Some(count)) = (Imm::new(value >> zeros), LeftCount::new(zeros)) {
            self.put_all([Lx::Movi(d, i), Lx::Slli(d, d, count)]);
        } else {
            self.load_literal(d, Literal::Bits32(value as u32));
        }
    }

    fn add(&mut self, d: Reg, x: Reg, addend: i32) {
        match split(addend) {
            _ if addend == 0 => self.copy(d, x),
            Some((high, low)) if high.value() == 0 => self.put(Lx::Addi(d, x, low)),
            Some((high, low)) if low.value() == 0 => self.put(Lx::Addmi(d, x, high)),
            // The lesser step comes first, since an interrupt may use all below the stack pointer.
            Some((high, low)) if high.value() < low.value() => {
                self.put_all([Lx::Addmi(d, x, high), Lx::Addi(d, d, low)]);
            }
            Some((high, low)) => self.put_all([Lx::Addi(d, x, low), Lx::Addmi(d, d, high)]),
            None => {
                self.number(self.scratch(), addend);
                self.put(Lx::Add(d, x, self.scratch()));
            }
        }
    }

    fn load(&mut self, width: Width, d: Reg, base: Reg, offset: i32) {
        let (base, offset) = within_reach(self, width, d, base, offset);
        self.put(match width {
            Width::U8 | Width::S8 => Lx::L8ui(d, base, Imm::of(offset)),
            Width::U16 => Lx::L16ui(d, base, Imm::of(offset)),
            Width::S16 => Lx::L16si(d, base, Imm::of(offset)),
            _ if d.class() == RegClass::Float => Lx::Lsi(d, base, Imm::of(offset)),
            _ if offset < 0 => Lx::L32e(d, base, Imm::of(offset)),
            _ => Lx::L32i(d, base, Imm::of(offset)),
        });
    }

    fn store(&mut self, width: Width, x: Reg, base: Reg, offset: i32) {
        let (base, offset) = within_reach(self, width, x, base, offset);
        self.put(match width {
            Width::U8 | Width::S8 => Lx::S8i(x, base, Imm::of(offset)),
            Width::U16 | Width::S16 => Lx::S16i(x, base, Imm::of(offset)),
            _ if x.class() == RegClass::Float => Lx::Ssi(x, base, Imm::of(offset)),
            _ if offset < 0 => Lx::S32e(x, base, Imm::of(offset)),
            _ => Lx::S32i(x, base, Imm::of(offset)),
        });
    }

    fn jump_if(&mut self, test: Test<Reg>, label: Label) {
        self.refer(Reference::Branch { test: Some(test), scratch: self.scratch() }, label);
    }

    fn only_if(&mut self, test: Test<Reg>, then: impl FnOnce(&mut Self)) {
        let beyond = self.label();
        self.jump_if(test.is(false), beyond);
        then(self);
        self.bind(beyond);
    }
}

/// A base and an offset that an access to `data` can hold, for the same address.
fn within_reach(e: &mut Emitter, width: Width, data: Reg, base: Reg, offset: i32) -> (Reg, i32) {
    let size = width.bytes(Type::Word, e.env().word) as i32;
    let has_l32e = e.isa().l32e && size == 4 && data.class() == RegClass::Int;
    let lowest = if has_l32e { -64 } else { 0 };
    if offset % size == 0 && (lowest..256 * size).contains(&offset) {
        return (base, offset);
    }
    let is_one_add = i8::try_from(offset).is_ok();
    let near = if offset % size == 0 && !is_one_add { offset & 0xff } else { 0 };
    e.add(e.scratch(), base, offset - near);
    (e.scratch(), near)
}
