//! x86-64 with the System V ABI. The code is position-independent.

mod asm;
mod conventions;
mod emit;
mod frame;
mod inst;
mod link;
mod opcodes;
mod patterns;
pub mod registers;
mod select;
#[cfg(test)]
mod tests;

pub use link::Elf64;

use asm::Reference;
use inst::Inst;
use std::sync::Arc;
use tamarack::abi::{Reg, RegClass, RuntimeAbi};
use tamarack::backend::{
    Architecture, Assembly, CallTarget, Emitter, Facts, Frame, Isa, Label, Location, Operation,
    Reach, Selector,
};
use tamarack::ir::{BinaryOp, Conv, Conversion, Op, Struct, Symbol, UnaryOp, Value};
use tamarack::output::Machine;

/// The x86-64 target. The default uses nothing beyond SSE2, which every such processor has.
///
/// ```
/// use tamarack::{Target, isa::x86_64::X86_64};
///
/// let this_machine = Target::new(X86_64::native());
/// let with_popcnt = Target::new(X86_64 { popcnt: true, ..X86_64::default() });
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct X86_64 {
    /// Whether to use `popcnt`.
    pub popcnt: bool,
    /// Whether to use `lzcnt`.
    pub lzcnt: bool,
    /// Whether to use `tzcnt`, from BMI1.
    pub bmi1: bool,
}

impl X86_64 {
    /// The target with every extension that this machine has.
    #[cfg(target_arch = "x86_64")]
    pub fn native() -> X86_64 {
        X86_64 {
            popcnt: std::arch::is_x86_feature_detected!("popcnt"),
            lzcnt: std::arch::is_x86_feature_detected!("lzcnt"),
            bmi1: std::arch::is_x86_feature_detected!("bmi1"),
        }
    }
}

impl Architecture for X86_64 {
    fn machine(&self) -> Arc<dyn Machine> {
        Arc::new(Elf64::new("x86_64-unknown-linux-gnu".parse().expect("the triple is valid")))
    }

    fn facts(&self) -> Facts {
        conventions::facts()
    }

    fn reference_abi(&self) -> RuntimeAbi {
        conventions::reference_abi()
    }

    fn bare_abi(&self) -> RuntimeAbi {
        conventions::bare_abi()
    }

    fn supports(&self, operation: Operation) -> bool {
        match operation.op {
            Op::Unary(UnaryOp::Popcount) => self.popcnt,
            Op::Convert(Conversion::UnsignedToFloat | Conversion::FloatToUnsigned) => false,
            _ => true,
        }
    }

    fn is_costly_operand(&self, user: Op, constant: Op) -> bool {
        match (user, constant) {
            (Op::Offset | Op::Compare(_) | Op::Binary(BinaryOp::Add), Op::Symbol(..)) => true,
            (Op::Binary(op), _) if op.is_float() => false,
            (Op::Binary(BinaryOp::And), Op::Const(0xffff_ffff)) => false,
            (Op::Binary(_) | Op::Compare(_), Op::Const(bits)) => i32::try_from(bits).is_err(),
            _ => false,
        }
    }

    fn classify_struct(&self, layout: &Struct, _: bool) -> Option<Vec<RegClass>> {
        conventions::classify(layout)
    }

    fn linkage_bytes(&self, _: Conv, _: bool) -> u32 {
        8
    }

    fn register_name(&self, reg: Reg) -> &'static str {
        registers::name(reg, opcodes::Size::Qword)
    }
}

impl Isa for X86_64 {
    type Inst = Inst;
    type Reference = Reference;

    fn select(&self, s: &mut Selector<'_, Self>, inst: Value) {
        select::instruction(self, s, inst);
    }

    fn select_constant(&self, s: &mut Selector<'_, Self>, into: Value, constant: Value) {
        select::constant(s, into, constant);
    }

    fn latency(&self, inst: &Inst) -> u8 {
        inst.latency()
    }

    fn emit(&self, e: &mut Emitter<'_, Self>, inst: &Inst) {
        emit::instruction(e, inst);
    }

    fn emit_slow_path(&self, e: &mut Emitter<'_, Self>, inst: &Inst) {
        emit::slow_path(e, inst);
    }

    fn emit_move(&self, e: &mut Emitter<'_, Self>, class: RegClass, to: Location, from: Location) {
        frame::copy(e.asm(), class, to, from);
    }

    fn emit_prologue(&self, e: &mut Emitter<'_, Self>) {
        frame::prologue(e);
    }

    fn emit_return(&self, e: &mut Emitter<'_, Self>) {
        frame::ret(e);
    }

    fn emit_tail_call(&self, e: &mut Emitter<'_, Self>, callee: CallTarget<'_>, release: u32) {
        frame::tail_call(e, callee, release);
    }

    fn emit_call(&self, e: &mut Emitter<'_, Self>, callee: CallTarget<'_>, _: Conv) {
        frame::call(e, callee);
    }

    fn emit_stack_overflow(&self, e: &mut Emitter<'_, Self>, function: &Symbol) {
        frame::stack_overflow(e, function);
    }

    fn emit_stack_adjustment(&self, e: &mut Emitter<'_, Self>, bytes: i32) {
        frame::adjust_stack(e.asm(), bytes);
    }

    fn emit_unwind(&self, e: &mut Emitter<'_, Self>, stack: Reg, code: Reg) {
        frame::unwind(e.asm(), stack, code);
    }

    fn jump(&self, _: &Frame) -> Reference {
        Reference::Jump(None)
    }

    fn encode_reference(
        &self,
        asm: &mut Assembly,
        reference: Reference,
        form: u8,
        label: Label,
        target: u32,
    ) -> Reach {
        reference.encode(asm, form, label, target)
    }

    fn encode_padding(&self, asm: &mut Assembly, bytes: u32) {
        asm::pad(asm, bytes);
    }
}
