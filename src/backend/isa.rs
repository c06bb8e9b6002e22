//! A target's instructions: how to select them, and how to encode them.

use super::{Architecture, Assembly, CallTarget, Emitter, Frame, Label, Location, Reach, Selector};
use crate::abi::{Reg, RegClass};
use crate::ir::{Conv, Symbol, Value};
use std::fmt::Debug;

/// The instructions of a target.
///
/// The allocator may put moves between any two instructions, and the scheduler may swap them. So a
/// sequence that passes something in flags or a scratch register must be one [`Isa::Inst`].
pub trait Isa: Architecture + Sized {
    /// A selected instruction, which names its registers by [`RegRef`](super::RegRef).
    type Inst: Copy + Debug + Send;

    /// An instruction or table entry whose bytes depend on where a label ends up.
    type Reference: Copy + Send;

    /// Selects instructions for one IR instruction. Blocks are walked backwards, so an operand that
    /// is folded into its user, and never read, is never selected.
    ///
    /// It sees arithmetic, comparisons and conversions that it [supports](Architecture::supports),
    /// `select`, `offset`, `tag`, `load`, `store`, `check`, `poll`, `branch`, `trap`, `switch` on an
    /// index that is known to have a case, and the lowered `reserve`, `register` and
    /// `set_register`.
    fn select(&self, s: &mut Selector<'_, Self>, inst: Value);

    /// Selects instructions that put a [constant](crate::ir::Op::is_constant) in `into`.
    fn select_constant(&self, s: &mut Selector<'_, Self>, into: Value, constant: Value);

    /// The cycles from an instruction's start until its result can be used.
    fn latency(&self, inst: &Self::Inst) -> u8;

    /// Encodes a selected instruction.
    fn emit(&self, e: &mut Emitter<'_, Self>, inst: &Self::Inst);

    /// Encodes the out-of-line part of an instruction that asked for a [`Emitter::slow_path`].
    fn emit_slow_path(&self, e: &mut Emitter<'_, Self>, inst: &Self::Inst);

    /// Copies a whole register of this class. At most one side is on the stack.
    fn emit_move(&self, e: &mut Emitter<'_, Self>, class: RegClass, to: Location, from: Location);

    /// Builds the [frame](Emitter::frame), and checks the stack if that asks for it.
    fn emit_prologue(&self, e: &mut Emitter<'_, Self>);

    /// Takes down the frame and returns.
    fn emit_return(&self, e: &mut Emitter<'_, Self>);

    /// Takes down the frame, releases this many bytes of stack arguments, and jumps to a function.
    fn emit_tail_call(&self, e: &mut Emitter<'_, Self>, callee: CallTarget<'_>, release: u32);

    /// Calls a function, and calls [`Emitter::mark_return_address`] at the address that it returns to.
    fn emit_call(&self, e: &mut Emitter<'_, Self>, callee: CallTarget<'_>, conv: Conv);

    /// Calls the runtime's stack-overflow function from a failed check in the prologue.
    fn emit_stack_overflow(&self, e: &mut Emitter<'_, Self>, function: &Symbol) {
        self.emit_call(e, CallTarget::Direct(function), Conv::Managed);
    }

    /// Adds to the stack pointer, keeping every allocatable register.
    fn emit_stack_adjustment(&self, e: &mut Emitter<'_, Self>, bytes: i32);

    /// Sets the stack pointer and jumps to a handler's code.
    fn emit_unwind(&self, e: &mut Emitter<'_, Self>, stack: Reg, code: Reg);

    /// The unconditional jump, from code that has this frame.
    fn jump(&self, frame: &Frame) -> Self::Reference;

    /// Encodes a reference to `label`, which lies at offset `target`, at the end of `asm`. Forms
    /// count from 0, shortest first. A form that does not reach must still emit its bytes, since
    /// sizes are measured here.
    fn encode_reference(
        &self,
        asm: &mut Assembly,
        reference: Self::Reference,
        form: u8,
        label: Label,
        target: u32,
    ) -> Reach;

    /// Encodes this many bytes of instructions that do nothing.
    fn encode_padding(&self, asm: &mut Assembly, bytes: u32);
}
