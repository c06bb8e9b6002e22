//! The selection that is the same on every target: calls, returns, jumps and changes of GC type.

use super::Selector;
use crate::abi::{Reg, RegClass, RegSet};
use crate::backend::Isa;
use crate::backend::mach::MachOp;
use crate::ir::{Block, Conv, Conversion, Lowered, Op, SigId, Type, Value};

impl<I: Isa> Selector<'_, I> {
    pub(super) fn select_inst(&mut self, block: usize, inst: Value) {
        let (func, legal) = (self.func, self.legal);
        let args = func.args(inst);
        match func.op(inst) {
            Op::Call(signature) => self.select_call(block, inst, signature),
            // Its call defines it.
            Op::Result(_) => {}
            Op::TailCall(signature) => self.select_tail_call(inst, signature),
            Op::Return => {
                self.read_all_in(args, &legal.own.results);
                self.push_op(MachOp::Return);
            }
            Op::Jump(_) => self.select_jump(block, args),
            Op::Try(_) => {
                // The frames that a raise skips do not restore what they saved.
                self.mach.needs.written |= self.env.allocatable;
                self.push_op(MachOp::Jump);
            }
            Op::Raise(_) => {
                self.read_in(args[0], self.exception_register());
                args[1..].iter().for_each(|&arg| _ = self.read(arg));
                self.push_op(if args.len() == 1 { MachOp::Raise } else { MachOp::Unwind });
            }
            // Whether such a value is a root makes no difference: the collector ignores it.
            Op::Convert(Conversion::ToInt | Conversion::Immediate) => self.alias(inst, args[0]),
            Op::Convert(Conversion::Reference)
                if func.op(args[0]) == Op::Offset && self.is_used_once(args[0]) =>
            {
                // No safepoint lies between an addr and its use, so it can be a root from the start.
                let address = &mut self.memory.values[args[0]];
                (address.needed, address.alias) = (true, Some(inst));
            }
            Op::Convert(Conversion::Reference | Conversion::Bits) | Op::Opaque => {
                self.cast(inst, args[0]);
            }
            Op::KeepAlive => {
                self.read_anywhere(args[0]);
                self.push_op(MachOp::KeepAlive);
            }
            op => {
                if let Op::Lowered(Lowered::SetRegister(reg)) = op
                    && func.signature().conv == Conv::C
                {
                    self.mach.needs.written |= RegSet::of(&[reg]);
                }
                self.isa.select(self, inst);
            }
        }
    }

    /// Defines the parameters of the entry block or of a handler.
    pub(super) fn select_entry(&mut self, block: Block) {
        let (func, legal) = (self.func, self.legal);
        let is_handler = block != func.entry();
        let exception = is_handler.then(|| [self.exception_register()]);
        let registers = exception.as_ref().map_or(&legal.own.params[..], |reg| reg);
        for (&param, &reg) in func.params(block).iter().zip(registers) {
            if self.is_needed(param) {
                self.define_in(param, reg);
            }
        }
        self.push_op(if is_handler { MachOp::Landing } else { MachOp::Arguments });
        self.mach.insts.last_mut().expect("one was just pushed").effects = Default::default();
    }

    fn exception_register(&self) -> Reg {
        self.env.abi.raises.as_ref().expect("legalisation found exceptions in the ABI").register
    }

    fn cast(&mut self, to: Value, from: Value) {
        self.define_over(to, from);
        self.push_op(MachOp::Cast);
    }

    fn read_all_in(&mut self, values: &[Value], registers: &[Reg]) {
        for (&value, &reg) in values.iter().zip(registers) {
            self.read_in(value, reg);
        }
    }

    fn select_jump(&mut self, block: usize, args: &[Value]) {
        let start = self.mach.block_values.len() as u32;
        for &arg in args {
            // An `immediate` shares the register of a word. Passing that straight to a `val` would
            // make the word a root all the way back, also on paths where it is no immediate.
            let passed = if self.func.op(arg) == Op::Convert(Conversion::Immediate) {
                let root = self.temporary(Type::Val);
                self.cast(root, arg);
                root
            } else {
                self.demand(arg)
            };
            self.mach.block_values.push(self.vreg(passed));
        }
        self.mach.blocks[block].jump_args = start..self.mach.block_values.len() as u32;
        self.push_op(MachOp::Jump);
    }

    fn select_call(&mut self, block: usize, call: Value, signature: SigId) {
        let (func, layout) = (self.func, &self.legal.calls[signature]);
        let (&callee, args) = func.args(call).split_first().expect("a call has a callee");
        if func.direct_callee(call).is_none() {
            self.read(callee);
        }
        self.read_all_in(args, &layout.params);
        let mut results: smallvec::SmallVec<[Value; 8]> = smallvec::smallvec![call];
        if layout.results.len() > 1 {
            let insts = func.insts(self.mach.blocks[block].source);
            let after = &insts[self.memory.values[call].index as usize + 1..];
            results
                .extend(after.iter().copied().take_while(|&v| matches!(func.op(v), Op::Result(_))));
        }
        let mut defined = RegSet::EMPTY;
        for result in results {
            if self.is_needed(result) {
                let index = if let Op::Result(index) = func.op(result) { index } else { 0 };
                let reg = layout.results[usize::from(index)];
                self.define_in(result, reg);
                defined = defined.with(reg);
            }
        }
        self.clobber(RegSet::ALL - layout.preserved - defined);
        if self.has_roots && !func.signatures()[signature].nogc {
            // The stack walker could not find a root that the callee had saved.
            self.pending.clobbers |= self.registers.in_class(RegClass::Int) - defined;
        }
        let needs = &mut self.mach.needs;
        (needs.calls, needs.outgoing_bytes) = (true, needs.outgoing_bytes.max(layout.stack_bytes));
        let keeps_nothing = (self.registers - self.pending.clobbers - defined).is_empty();
        let sweeps = keeps_nothing && !self.mach.blocks[block].cold;
        self.mach.blocks[block].has_sweeping_call |= sweeps;
        self.mach.has_sweeping_calls |= sweeps;
        self.push_op(MachOp::Call { sweeps });
    }

    fn select_tail_call(&mut self, call: Value, signature: SigId) {
        let (func, legal) = (self.func, self.legal);
        let (&callee, args) = func.args(call).split_first().expect("a call has a callee");
        let layout = &legal.calls[signature];
        if func.direct_callee(call).is_none() {
            // The callee's register must survive the epilogue.
            let kept = legal.own.preserved & self.env.allocatable;
            let free =
                self.env.allocatable.in_class(RegClass::Int) - kept - RegSet::of(&layout.params);
            match free.iter().next() {
                Some(reg) if !kept.is_empty() => self.read_in(callee, reg),
                _ => self.read(callee),
            };
        }
        self.read_all_in(args, &layout.params);
        self.mach.needs.tail_bytes = self.mach.needs.tail_bytes.max(layout.popped_bytes);
        self.push_op(MachOp::TailCall);
    }
}
