//! Emitting calls of every kind, with the safepoints that describe them.

use super::literals::LONGEST_INSTRUCTION;
use super::{Emitter, Input, Label, Location};
use crate::abi::{Raise, Reg, Root, Safepoint, SafepointKind};
use crate::backend::Isa;
use crate::backend::legalise::raise_manner;
use crate::ir::{Area, Block, Conv, Lowered, Op, Symbol, SymbolId};

/// Where a call goes.
#[derive(Clone, Copy, Debug)]
pub enum CallTarget<'a> {
    /// To a symbol.
    Direct(&'a Symbol),
    /// To the address in a register.
    Indirect(Reg),
}

/// What failed checks must agree in to share a call.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Failure {
    function: SymbolId,
    handler: Option<Block>,
    framed: bool,
    position: Option<u32>,
}

impl<'a, I: Isa> Emitter<'a, I> {
    /// Says that the call just emitted returns to here.
    pub fn mark_return_address(&mut self) {
        self.return_address = self.asm().offset();
        self.asm().seal();
    }

    /// Calls the runtime's slow path for the current allocation or poll.
    pub fn call_collector(&mut self) {
        let heap = self.input.env.heap();
        self.emit_slow_call(&heap.slow_path, Conv::Preserving, SafepointKind::Allocation);
        self.adjust_stack(self.frame.slow_call_padding as i32);
    }

    /// Where the current `check` goes if it fails.
    pub fn failure(&mut self) -> Label {
        let Input { func, mach, frames, options, .. } = self.input;
        let Op::Check(function) = func.op(mach.insts[self.inst].source) else {
            panic!("only a check can fail");
        };
        let failure = Failure {
            function,
            handler: func.handler(mach.blocks[self.block].source),
            framed: frames.framed[self.block],
            position: self.position().filter(|_| options.debug_info),
        };
        *self.memory.failure_labels.entry(failure).or_insert_with(|| {
            let label = self.memory.code.label();
            self.memory.failures.push((label, self.block, self.inst));
            label
        })
    }

    /// Where the prologue goes if the stack check fails.
    pub fn stack_overflow(&mut self) -> Label {
        *self.stack_overflow.get_or_insert_with(|| self.memory.code.label())
    }

    pub(super) fn emit_call(&mut self) {
        let Input { isa, func, legal, mach, .. } = self.input;
        let Op::Call(id) = func.op(mach.insts[self.inst].source) else { unreachable!() };
        let (signature, popped) = (&func.signatures()[id], legal.calls[id].popped_bytes as i32);
        isa.emit_call(self, self.callee(), signature.conv);
        // No walk can pass a window, and a windowed function has no roots.
        if !signature.nogc && !self.frame.windowed {
            self.record_safepoint(SafepointKind::Call, -popped);
        }
        if popped > 0 {
            self.describe_popped_arguments(popped as u32);
        }
        self.adjust_stack(-popped);
    }

    pub(super) fn emit_tail_call(&mut self) {
        let Input { isa, func, legal, mach, .. } = self.input;
        let Op::TailCall(id) = func.op(mach.insts[self.inst].source) else { unreachable!() };
        let release = self.frame.released_by_return() - legal.calls[id].popped_bytes;
        isa.emit_tail_call(self, self.callee(), release);
    }

    pub(super) fn emit_raise(&mut self) {
        let Input { env, func, mach, .. } = self.input;
        if let Op::Raise(kind) = func.op(mach.insts[self.inst].source)
            && let Some(raises) = &env.abi.raises
            && let Raise::Stub { symbol, .. } = raise_manner(raises, kind)
        {
            self.emit_slow_call(&symbol.as_str().into(), Conv::Managed, SafepointKind::Raise);
        }
    }

    pub(super) fn emit_failures(&mut self) {
        let Input { isa, env, func, mach, .. } = self.input;
        for index in 0..self.memory.failures.len() {
            let (label, block, inst) = self.memory.failures[index];
            let Op::Check(function) = func.op(mach.insts[inst].source) else { unreachable!() };
            self.start_out_of_line(label, block, inst);
            self.emit_slow_call(&func.symbols()[function], Conv::Managed, SafepointKind::Failure);
        }
        self.memory.failures.clear();
        if let (Some(label), Some(function)) = (self.stack_overflow, &env.abi.stack_overflow) {
            self.memory.code.keep_literals_in_reach(isa, LONGEST_INSTRUCTION, false);
            self.bind(label);
            // The check may have failed at any point of the prologue.
            self.asm().stack_lost();
            isa.emit_stack_overflow(self, &function.as_str().into());
        }
    }

    fn callee(&self) -> CallTarget<'a> {
        let func = self.input.func;
        match func.direct_callee(self.input.mach.insts[self.inst].source) {
            Some(symbol) => CallTarget::Direct(&func.symbols()[symbol]),
            None => CallTarget::Indirect(self.operand_register(0)),
        }
    }

    fn adjust_stack(&mut self, bytes: i32) {
        if bytes != 0 {
            self.input.isa.emit_stack_adjustment(self, bytes);
        }
    }

    /// Aligns the stack, if the frame leaves that to its slow paths, and calls.
    fn emit_slow_call(&mut self, function: &Symbol, conv: Conv, kind: SafepointKind) {
        let padding = self.frame.slow_call_padding as i32;
        self.adjust_stack(-padding);
        self.input.isa.emit_call(self, CallTarget::Direct(function), conv);
        self.record_safepoint(kind, padding);
    }

    /// Records the call just emitted, after which the stack pointer is `lowered` from its usual place.
    fn record_safepoint(&mut self, kind: SafepointKind, lowered: i32) {
        let Input { func, legal, mach, roots, .. } = self.input;
        let (frame, shifted) = (self.frame, |offset: u32| offset.wrapping_add_signed(lowered));
        let mut found = std::mem::take(&mut self.memory.roots);
        found.clear();
        found.extend(roots.at(self.inst).iter().map(|&root| match self.locate(root) {
            Location::Register(reg) => Root::Register(reg),
            Location::Stack(offset) => Root::Stack(shifted(offset)),
        }));
        let open = func.handlers(mach.blocks[self.block].source);
        let slots = open.filter_map(|handler| legal.handler_roots.get(&handler)).flatten();
        found.extend(slots.map(|&slot| Root::Stack(shifted(frame.offset(Area::Slot(slot))))));
        found.sort_unstable();
        let blocks = match func.op(mach.insts[self.inst].source) {
            Op::Lowered(Lowered::Reserve { first_block, blocks, .. }) => {
                &func.allocated[first_block as usize..][..blocks.into()]
            }
            _ => &[],
        };
        let position = self.position();
        self.memory.safepoints.push(Safepoint {
            offset: self.return_address,
            kind,
            frame_size: shifted(frame.offset(Area::CallerStack)),
            return_address: shifted(frame.offset(Area::ReturnAddress)),
            roots: &found,
            blocks,
            position,
        });
        self.memory.roots = found;
    }
}
