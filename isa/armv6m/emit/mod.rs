//! Encoding selected instructions.

pub(super) mod frame;
pub(super) mod heap;
mod peephole;
mod reference;

pub use reference::Reference;

use super::inst::{Constant, Inst, Test, Tested};
use super::registers::PC;
use super::{Armv6m, Far, Flags, Imm, Thumb};
use tamarack::abi::Reg;
use tamarack::backend::{Assembly, CallTarget, Label, Literal, RegRef};
use tamarack::output::{Referent, RelocationKind};

type Emitter<'a> = tamarack::backend::Emitter<'a, Armv6m>;

/// Something that takes instructions.
pub(super) trait Encode {
    fn put(&mut self, instruction: Thumb);
}

impl Encode for Assembly {
    fn put(&mut self, instruction: Thumb) {
        self.inst(&instruction.encode(), || instruction.to_string());
    }
}

impl Encode for Emitter<'_> {
    fn put(&mut self, instruction: Thumb) {
        self.asm().put(instruction);
    }
}

pub(super) fn instruction(e: &mut Emitter, inst: Inst) {
    let in_frame = |e: &Emitter, area, offset: u32| e.frame().offset(area).wrapping_add(offset);
    match inst {
        Inst::Plain(instruction) => peephole::put(e, allocated(e, instruction)),
        Inst::Volatile(instruction) => {
            put_selected(e, instruction);
            e.asm().seal();
        }
        Inst::Constant(d, constant) => {
            let d = e.reg(d);
            match constant {
                Constant::Bits(bits) => number(e, d, bits),
                Constant::Symbol(symbol, offset) => {
                    literal(e, d, Literal::Address(e.func().symbols()[symbol].clone(), offset));
                }
                Constant::Frame(area, offset) => frame::address(e, d, in_frame(e, area, offset)),
                Constant::Handler(block) => literal(e, d, Literal::Label(e.block_label(block), 1)),
            }
        }
        Inst::LoadFrame(t, area, offset) => frame::load(e, e.reg(t), in_frame(e, area, offset)),
        Inst::StoreFrame(t, area, offset) => frame::store(e, in_frame(e, area, offset), e.reg(t)),
        Inst::Carry(first, second) => {
            if !peephole::has_carry(e, allocated(e, first)) {
                put_selected(e, first);
            }
            put_selected(e, second);
        }
        Inst::Set(d, test) => set(e, e.reg(d), test),
        Inst::Unless(test, change) => {
            let holds = evaluate(e, test);
            skip_if(e, holds, |e| put_selected(e, change));
        }
        Inst::Branch(test) => {
            let holds = evaluate(e, test);
            e.branch(|e, truth, to| branch_if(e, if truth { holds } else { holds.negated() }, to));
        }
        Inst::Check(test) => {
            let (holds, failure) = (evaluate(e, test), e.failure());
            branch_if(e, holds.negated(), failure);
        }
        Inst::Switch(index, scratch) => switch(e, e.reg(index), e.reg(scratch)),
        Inst::Reserve(d, bytes, scratch) => {
            heap::reserve(e, e.reg(d), bytes, scratch.map(|scratch| e.reg(scratch)));
        }
        Inst::Poll(pointer, limit) => heap::poll(e, e.reg(pointer), e.reg(limit)),
    }
}

pub(super) fn call(e: &mut Emitter, callee: CallTarget) {
    match callee {
        CallTarget::Direct(symbol) => {
            e.asm().inst(&Thumb::Bl(Far(Imm::of(0))).encode(), || format!("bl {symbol}"));
            e.asm().relocate(4, RelocationKind::Call, Referent::Symbol(symbol.clone()), 0);
        }
        CallTarget::Indirect(code) => e.put(Thumb::Blx(code)),
    }
    e.mark_return_address();
}

fn put_selected(e: &mut Emitter, instruction: Thumb<RegRef>) {
    e.put(allocated(e, instruction));
}

fn allocated(e: &Emitter, instruction: Thumb<RegRef>) -> Thumb {
    instruction.allocated(|operand| e.reg(operand))
}

/// Two instructions take the time of a literal's load, and two bytes less.
fn number(e: &mut Emitter, d: Reg, bits: i32) {
    let zeros = bits.trailing_zeros();
    let (first, second) = match bits {
        0..=255 => (bits, None),
        256..=510 => (255, Some(Thumb::AddsImm(d, Imm::of(bits - 255)))),
        -256..0 => (!bits, Some(Thumb::Mvns(d, d))),
        _ if bits as u32 >> zeros <= 255 => {
            ((bits as u32 >> zeros) as i32, Some(Thumb::LslsImm(d, d, Imm::of(zeros))))
        }
        _ => return literal(e, d, Literal::Bits32(bits as u32)),
    };
    e.put(Thumb::MovsImm(d, Imm::of(first)));
    second.into_iter().for_each(|second| e.put(second));
}

fn literal(e: &mut Emitter, d: Reg, literal: Literal) {
    let label = e.literal(literal);
    e.refer(Reference::Literal(d), label);
}

fn evaluate(e: &mut Emitter, test: Test) -> Flags {
    match test.operands {
        Tested::Sign(x) if peephole::shows_sign(e, e.reg(x)) => {}
        Tested::Sign(x) => put_selected(e, Thumb::CmpImm(x, Imm::of(0))),
        Tested::By(instruction) => put_selected(e, instruction),
        Tested::Pairs([x_low, x_high], [y_low, y_high], scratch) => {
            put_selected(e, Thumb::Cmp(x_low, y_low));
            put_selected(e, Thumb::Mov(scratch, x_high));
            put_selected(e, Thumb::Sbcs(scratch, y_high));
        }
    }
    test.holds
}

fn set(e: &mut Emitter, d: Reg, test: Test) {
    if test.holds == Flags::NO_CARRY {
        evaluate(e, test);
        e.put(Thumb::Sbcs(d, d));
        e.put(Thumb::Negs(d, d));
        return;
    }
    e.put(Thumb::MovsImm(d, Imm::of(0)));
    match evaluate(e, test) {
        Flags::CARRY => e.put(Thumb::Adcs(d, d)),
        holds => skip_if(e, holds.negated(), |e| e.put(Thumb::MovsImm(d, Imm::of(1)))),
    }
}

fn branch_if(e: &mut Emitter, flags: Flags, target: Label) {
    e.refer(Reference::branch(Some(flags), e.frame()), target);
}

/// Branches over a few instructions.
fn skip_if(e: &mut Emitter, flags: Flags, skipped: impl FnOnce(&mut Emitter)) {
    let beyond = e.label();
    e.refer(Reference::Skip(flags), beyond);
    skipped(e);
    e.bind(beyond);
}

/// Adds an entry of a table of distances to the program counter, which reads 4 bytes ahead.
fn switch(e: &mut Emitter, index: Reg, scratch: Reg) {
    const DISPATCH_BYTES: u32 = 16;
    let targets = e.jump_table();
    let is_short = e.size_bound() <= i16::MAX as u64;
    let entry_bytes = if is_short { 2 } else { 4 };
    e.keep_literals_in_reach(DISPATCH_BYTES + entry_bytes * targets.len() as u32);
    e.put(Thumb::LslsImm(scratch, index, Imm::of(entry_bytes.ilog2())));
    e.align(entry_bytes);
    e.put(Thumb::Add(scratch, PC));
    if is_short {
        e.put(Thumb::LdrhImm(scratch, scratch, Imm::of(4)));
        e.put(Thumb::Sxth(scratch, scratch));
    } else {
        e.put(Thumb::LdrImm(scratch, scratch, Imm::of(4)));
    }
    let origin = e.label();
    e.bind(origin);
    e.put(Thumb::Add(PC, scratch));
    e.align(entry_bytes);
    for (index, target) in (0..).zip(targets) {
        e.refer(Reference::Entry { origin, index, is_short }, target);
    }
}
