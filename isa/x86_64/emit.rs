//! Expands selected instructions, once their registers are known.

use super::X86_64;
use super::asm::{Encode, Instruction, Reference, Rm, at, stack};
use super::inst::{Base, Inst, Mem, Other, Place, Plain, Test};
use super::opcodes::Size::{Dword, Qword};
use super::opcodes::{self as x, Cc, Size};
use super::registers::{RAX, RDX, RSP};
use tamarack::abi::{Direction, Reg, RegClass, Resume};
use tamarack::backend::{Assembly, Emitter, Heap, Label, Literal, Location, RegRef, Variable};

pub type E<'a> = Emitter<'a, X86_64>;

pub fn instruction(e: &mut E, inst: &Inst) {
    match *inst {
        Inst::Plain(ref inst) => plain(e, inst),
        Inst::Fresh(ref inst) => {
            if let Other::Reg(to) = inst.other {
                let to = e.reg(to);
                e.asm().two(x::XORPS, Dword, to, to);
            }
            plain(e, inst);
        }
        Inst::Sum { size, to, ref terms } => {
            let (to, terms) = (e.reg(to), memory(e, terms));
            sum(e.asm(), size, to, terms);
        }
        Inst::MultiplyBy { size, to, ref from, factor } => {
            let multiply = Instruction::new(x::IMUL_IMM, size, e.reg(to), place(e, from));
            Instruction { immediate: factor.into(), ..multiply }.emit(e.asm());
        }
        Inst::Integer { size, to, value } => {
            let to = e.reg(to);
            integer(e.asm(), to, if size == Dword { i64::from(value as u32) } else { value });
        }
        Inst::Float { size, to, bits } => float(e, size, e.reg(to), bits),
        Inst::Import { to, symbol, offset } => {
            let (to, symbol) = (e.reg(to), &e.func().symbols()[symbol]);
            e.asm().two(x::MOV, Qword, to, Rm::Got(symbol));
            sum(e.asm(), Qword, to, at(to, offset));
        }
        Inst::HandlerAddress { to, handler } => {
            e.refer(Reference::Load(x::LEA, Qword, e.reg(to)), e.block_label(handler));
        }
        Inst::Divide { size, signed, divisor, .. } => divide(e, size, signed, e.reg(divisor)),
        Inst::CountZeros { size, leading, to, from, scratch } => {
            let (to, from, scratch, bits) = (e.reg(to), e.reg(from), e.reg(scratch), size.bits());
            let asm = e.asm();
            integer(asm, scratch, if leading { 2 * bits - 1 } else { bits }.into());
            asm.two(if leading { x::BSR } else { x::BSF }, size, to, from);
            asm.conditional(x::CMOV, Cc::E, Dword, to, scratch);
            if leading {
                asm.immediate(x::XOR_IMM, Dword, to, (bits - 1).into());
            }
        }
        Inst::Truncate { size, float, to, from } => {
            let (to, from, path) = (e.reg(to), e.reg(from), e.slow_path());
            e.asm().two(if float == Dword { x::CVTTSS2SI } else { x::CVTTSD2SI }, size, to, from);
            // What does not fit gives the least integer, the only one from which taking 1 overflows.
            e.asm().immediate(x::CMP_IMM, size, to, 1);
            jump_if(e, Cc::O, path.entry);
            e.bind(path.resume);
        }
        Inst::Set { ref test, to } => set(e, test, e.reg(to)),
        Inst::Select { ref test, to, from } => select(e, test, e.reg(to), e.reg(from)),
        Inst::Branch(ref test) => {
            set_flags(e, test);
            e.branch(|e, truth, label| jump_on(e, test, truth, label));
        }
        Inst::Check(ref test) => {
            set_flags(e, test);
            let failure = e.failure();
            jump_on(e, test, false, failure);
        }
        Inst::JumpTable { index, table, target } => {
            jump_table(e, e.reg(index), e.reg(table), e.reg(target));
        }
        Inst::Reserve { bytes, result } => reserve(e, bytes, result),
        Inst::Poll { scratch } => {
            let (heap, path) = (e.env().heap(), e.slow_path());
            let pointer = load_pointer(e, heap, scratch);
            e.asm().two(x::CMP, Qword, pointer, variable(&heap.limit));
            jump_if(e, if heap.direction == Direction::Down { Cc::BE } else { Cc::AE }, path.entry);
            e.bind(path.resume);
        }
    }
}

pub fn slow_path(e: &mut E, inst: &Inst) {
    match *inst {
        // The divisor is 0 or -1.
        Inst::Divide { size, remainder: false, divisor, .. } => {
            let divisor = e.reg(divisor);
            e.asm().two(x::IMUL, size, RAX, divisor);
        }
        Inst::Divide { size, remainder: true, divisor, .. } => {
            let (divisor, asm) = (e.reg(divisor), e.asm());
            asm.two(x::MOV, size, RDX, divisor);
            asm.one(x::NOT, size, RDX);
            asm.two(x::AND, size, RDX, RAX);
        }
        Inst::Truncate { size, float, to, from } => {
            let (to, from, done, single) = (e.reg(to), e.reg(from), e.label(), float == Dword);
            integer(e.asm(), to, 0);
            e.asm().two(if single { x::UCOMISS } else { x::UCOMISD }, Dword, from, from);
            jump_if(e, Cc::P, done);
            // The sign bit less one is all ones or none; flipping the top bit gives the limit.
            let asm = e.asm();
            asm.two(if single { x::MOVMSKPS } else { x::MOVMSKPD }, Dword, to, from);
            asm.immediate(x::AND_IMM, Dword, to, 1);
            asm.immediate(x::SUB_IMM, size, to, 1);
            asm.immediate(x::BTC, size, to, (size.bits() - 1).into());
            e.bind(done);
        }
        Inst::Reserve { result, .. } => {
            e.call_collector();
            if e.env().heap().resume == Resume::Completed {
                load_pointer(e, e.env().heap(), result);
            }
        }
        Inst::Poll { .. } => e.call_collector(),
        _ => unreachable!("{inst:?} has no slow path"),
    }
}

pub fn variable(variable: &Variable) -> Rm<'_> {
    match *variable {
        Variable::Register(reg) => Rm::Reg(reg),
        Variable::Memory(base, offset) => at(base, offset),
        Variable::Symbol(ref symbol, offset) => Rm::Symbol(symbol, offset),
    }
}

pub fn jump_if(e: &mut E, cc: Cc, label: Label) {
    e.refer(Reference::Jump(Some(cc)), label);
}

fn memory<'a>(e: &E<'a>, mem: &Mem) -> Rm<'a> {
    let index = mem.index.map(|(reg, shift)| (e.reg(reg), shift));
    let (base, offset) = match mem.base {
        Base::None => (None, 0),
        Base::Reg(reg) => (Some(e.reg(reg)), 0),
        Base::Frame(area) => (Some(RSP), e.frame().offset(area) as i32),
        Base::Symbol(symbol) => return Rm::Symbol(&e.func().symbols()[symbol], mem.displacement),
    };
    Rm::Mem { base, index, displacement: mem.displacement + offset }
}

fn place<'a>(e: &E<'a>, place: &Place) -> Rm<'a> {
    match place {
        Place::Mem(mem) => memory(e, mem),
        Place::Value(value) => match e.location(*value) {
            Location::Register(reg) => Rm::Reg(reg),
            Location::Stack(offset) => stack(offset),
        },
    }
}

fn plain(e: &mut E, inst: &Plain) {
    let rm = place(e, &inst.place);
    let (reg, immediate) = match inst.other {
        Other::None => (RAX, 0),
        Other::Reg(reg) => (e.reg(reg), 0),
        Other::Imm(immediate) => (RAX, immediate.into()),
    };
    Instruction { immediate, ..Instruction::new(inst.op, inst.size, reg, rm) }.emit(e.asm());
}

fn sum(asm: &mut Assembly, size: Size, to: Reg, terms: Rm<'_>) {
    let Rm::Mem { base, index, displacement } = terms else {
        return asm.two(x::LEA, size, to, terms);
    };
    match (base, index, displacement) {
        (Some(base), None, 0) if base == to => {}
        (Some(base), None, 0) => asm.two(x::MOV, size, to, base),
        (Some(base), None, _) if base == to => {
            asm.immediate(x::ADD_IMM, size, to, displacement.into())
        }
        (Some(base), Some((index, 0)), 0) if base == to => asm.two(x::ADD, size, to, index),
        (Some(base), Some((index, 0)), 0) if index == to => asm.two(x::ADD, size, to, base),
        (None, Some((index, shift)), 0) if index == to => {
            asm.immediate(x::SHL, size, to, shift.into())
        }
        (None, None, _) => integer(asm, to, displacement.into()),
        _ => asm.two(x::LEA, size, to, terms),
    }
}

/// The shortest way to load a constant. It may change the flags.
fn integer(asm: &mut Assembly, to: Reg, value: i64) {
    match value {
        0 => asm.two(x::XOR, Dword, to, to),
        1..=0xffff_ffff => asm.immediate(x::MOV_IMM32, Dword, to, value),
        -0x8000_0000..0 => asm.immediate(x::MOV_IMM, Qword, to, value),
        _ => asm.immediate(x::MOV_IMM64, Qword, to, value),
    }
}

fn float(e: &mut E, size: Size, to: Reg, bits: i64) {
    let (op, literal) = match size {
        _ if bits == 0 => return e.asm().two(x::XORPS, Dword, to, to),
        Dword => (x::MOVSS, Literal::Bits32(bits as u32)),
        _ => (x::MOVSD, Literal::Bits64(bits as u64)),
    };
    let literal = e.literal(literal);
    e.refer(Reference::Load(op, Dword, to), literal);
}

/// The divisors that would trap go to the slow path.
fn divide(e: &mut E, size: Size, signed: bool, divisor: Reg) {
    let path = e.slow_path();
    if signed {
        e.asm().two(x::LEA, size, RDX, at(divisor, 1));
        e.asm().immediate(x::CMP_IMM, size, RDX, 1);
        jump_if(e, Cc::BE, path.entry);
        e.asm().bare(if size == Dword { x::CDQ } else { x::CQO });
    } else {
        e.asm().two(x::TEST, size, divisor, divisor);
        jump_if(e, Cc::E, path.entry);
        integer(e.asm(), RDX, 0);
    }
    e.asm().one(if signed { x::IDIV } else { x::DIV }, size, divisor);
    e.bind(path.resume);
}

fn set_flags(e: &mut E, test: &Test) {
    if let Some((to, from)) = test.copy {
        let (to, from) = (e.reg(to), e.reg(from));
        e.asm().two(x::MOV, Qword, to, from);
    }
    plain(e, &test.flags);
}

/// Jumps if the flags say that the test has this truth.
fn jump_on(e: &mut E, test: &Test, truth: bool, label: Label) {
    let past = test.if_unordered.filter(|&result| result != truth).map(|_| e.label());
    if test.if_unordered.is_some() {
        jump_if(e, Cc::P, past.unwrap_or(label));
    }
    jump_if(e, test.cc.is(truth), label);
    past.inspect(|&past| e.bind(past));
}

fn set(e: &mut E, test: &Test, to: Reg) {
    integer(e.asm(), to, test.if_unordered.map_or(0, i64::from));
    set_flags(e, test);
    let unordered = test.if_unordered.map(|_| e.label());
    unordered.inspect(|&unordered| jump_if(e, Cc::P, unordered));
    e.asm().conditional(x::SET, test.cc, Dword, RAX, to);
    unordered.inspect(|&unordered| e.bind(unordered));
}

fn select(e: &mut E, test: &Test, to: Reg, from: Reg) {
    set_flags(e, test);
    if to.class() == RegClass::Int && test.if_unordered.is_none() {
        return e.asm().conditional(x::CMOV, test.cc, Qword, to, from);
    }
    let kept = e.label();
    jump_on(e, test, false, kept);
    super::frame::copy(e.asm(), to.class(), Location::Register(to), Location::Register(from));
    e.bind(kept);
}

fn jump_table(e: &mut E, index: Reg, table: Reg, target: Reg) {
    let start = e.label();
    e.refer(Reference::Load(x::LEA, Qword, table), start);
    let entry = Rm::Mem { base: Some(table), index: Some((index, 2)), displacement: 0 };
    e.asm().two(x::MOVSX32, Qword, target, entry);
    e.asm().two(x::ADD, Qword, target, table);
    e.asm().one(x::JMP_RM, Dword, target);
    // The processor's first guess at an indirect jump is the next byte, which must not be the table.
    e.asm().bare(x::UD2);
    e.align(4);
    e.bind(start);
    for (label, index) in e.jump_table().into_iter().zip(0..) {
        e.refer(Reference::Entry(index), label);
    }
}

/// The register that holds the allocation pointer: its own, or else `scratch`.
fn load_pointer(e: &mut E, heap: &Heap, scratch: Option<RegRef>) -> Reg {
    if let Variable::Register(pinned) = heap.pointer {
        return pinned;
    }
    let scratch = e.reg(scratch.expect("a pointer in memory comes with a register"));
    e.asm().two(x::MOV, Qword, scratch, variable(&heap.pointer));
    scratch
}

fn reserve(e: &mut E, bytes: u32, result: Option<RegRef>) {
    let (heap, path) = (e.env().heap(), e.slow_path());
    let (step, passed, lowest) = match heap.direction {
        Direction::Down => (x::SUB_IMM, Cc::B, 0),
        Direction::Up => (x::ADD_IMM, Cc::A, -(bytes as i32)),
    };
    if heap.resume == Resume::Retry {
        e.bind(path.resume);
    }
    let pointer = load_pointer(e, heap, result);
    e.asm().immediate(step, Qword, pointer, bytes.into());
    if !matches!(heap.pointer, Variable::Register(_)) {
        e.asm().two(x::MOV_TO, Qword, pointer, variable(&heap.pointer));
    }
    e.asm().two(x::CMP, Qword, pointer, variable(&heap.limit));
    jump_if(e, passed, path.entry);
    if heap.resume == Resume::Completed {
        e.bind(path.resume);
    }
    if let Some(result) = result.map(|result| e.reg(result)) {
        sum(e.asm(), Qword, result, at(pointer, lowest));
    }
}
