//! What an ISA sees while it encodes.

use super::literals::LONGEST_INSTRUCTION;
use super::{Assembly, Input, Label, Literal, Memory};
use crate::Opt;
use crate::abi::{Reg, RegSet, Resume};
use crate::backend::legalise::is_routine;
use crate::backend::mach::{MachOp, Referred, from_allocator};
use crate::backend::{Environment, Frame, Isa, RegRef};
use crate::entity::Entity;
use crate::ir::{Block, Function, Op, Symbol};
use regalloc2::{Allocation, Inst};

/// The state of emission: the code so far, the frame, and where the allocator put the operands of
/// the current instruction.
pub struct Emitter<'a, I: Isa> {
    pub(super) input: Input<'a, I>,
    pub(super) memory: &'a mut Memory<I>,
    pub(super) block: usize,
    pub(super) inst: usize,
    pub(super) frame: &'a Frame,
    pub(super) allocations: &'a [Allocation],
    pub(super) next_block: Option<Label>,
    /// Whether control can reach the end of the code so far.
    pub(super) falls_through: bool,
    pub(super) return_address: u32,
    pub(super) stack_overflow: Option<Label>,
    /// The first return that others may share.
    first_return: Option<Label>,
    pub(super) least_align: u32,

    pub(super) lines: Vec<(u32, Option<u32>)>,
}

/// Where the allocator put a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// In a register.
    Register(Reg),
    /// This many bytes above the stack pointer.
    Stack(u32),
}

/// The labels of an instruction's out-of-line part.
#[derive(Clone, Copy, Debug)]
pub struct SlowPath {
    /// Where it starts. The instruction branches here.
    pub entry: Label,
    /// Where it jumps when it is done. The instruction binds this.
    pub resume: Label,
}

impl<'a, I: Isa> Emitter<'a, I> {
    pub(super) fn new(input: Input<'a, I>, memory: &'a mut Memory<I>) -> Self {
        Emitter {
            frame: &input.frames.full,
            input,
            memory,
            block: 0,
            inst: 0,
            allocations: &[],
            next_block: None,
            falls_through: false,
            return_address: 0,
            stack_overflow: None,
            first_return: None,
            least_align: 1,

            lines: Vec::new(),
        }
    }

    /// Where the encoder writes.
    #[inline]
    pub fn asm(&mut self) -> &mut Assembly {
        &mut self.memory.code.raw
    }

    /// The ISA.
    pub fn isa(&self) -> &'a I {
        self.input.isa
    }

    /// Whether a function will be in the same object.
    pub fn is_defined_here(&self, function: &Symbol) -> bool {
        self.input.neighbours.definitions.contains_key(function) || is_routine(function.as_str())
    }

    /// The target and runtime.
    pub fn env(&self) -> &'a Environment {
        self.input.env
    }

    /// The function.
    pub fn func(&self) -> &'a Function {
        self.input.func
    }

    /// What the compiler aims for.
    pub fn opt(&self) -> Opt {
        self.input.options.opt
    }

    /// The frame at this point. Before a late prologue, it is empty.
    pub fn frame(&self) -> &'a Frame {
        self.frame
    }

    /// The register of an operand that is in one.
    #[inline]
    pub fn reg(&self, operand: RegRef) -> Reg {
        match operand.0 {
            Referred::Operand(index) => self.operand_register(index.into()),
            Referred::Pinned(reg) => reg,
        }
    }

    /// Where an operand is that may be on the stack.
    #[inline]
    pub fn location(&self, operand: RegRef) -> Location {
        match operand.0 {
            Referred::Operand(index) => self.locate(self.allocations[usize::from(index)]),
            Referred::Pinned(reg) => Location::Register(reg),
        }
    }

    /// The registers of all the current instruction's operands: for a return or tail call, those
    /// that its epilogue must keep.
    pub fn operand_registers(&self) -> RegSet {
        self.allocations.iter().filter_map(|place| place.as_reg()).map(from_allocator).collect()
    }

    /// A size in bytes that the function will not exceed, if its jump tables have four-byte entries.
    pub fn size_bound(&self) -> u64 {
        let Input { func, mach, allocation, .. } = self.input;
        let entries: usize = func.cases().values().iter().map(|cases| cases.entries.len()).sum();
        let instructions = mach.insts.len() + allocation.edits.len() + mach.blocks.len();
        instructions as u64 * u64::from(LONGEST_INSTRUCTION) + entries as u64 * 4
    }

    /// A label that is not bound yet.
    pub fn label(&mut self) -> Label {
        self.memory.code.label()
    }

    /// Puts a label here.
    pub fn bind(&mut self, label: Label) {
        self.memory.code.bind(label);
    }

    /// Appends an instruction or table entry that refers to a label.
    pub fn refer(&mut self, reference: I::Reference, label: Label) {
        self.memory.code.refer(self.input.isa, reference, label);
    }

    /// Takes back this many [recent](Assembly::recent) bytes, to put something better there.
    pub fn retract(&mut self, bytes: usize) {
        self.asm().retract(bytes);
        let end = self.asm().offset();
        while self.lines.pop_if(|line| line.0 > end).is_some() {}
    }

    /// Jumps to a label.
    pub fn jump(&mut self, label: Label) {
        self.refer(self.input.isa.jump(self.frame), label);
    }

    /// Pads to a multiple of `bytes`, a power of two.
    pub fn align(&mut self, bytes: u32) {
        self.least_align = self.least_align.max(bytes);
        self.memory.code.align(bytes, bytes - 1);
    }

    /// The label of a literal within reach of the next instruction.
    pub fn literal(&mut self, literal: Literal) -> Label {
        self.memory.code.literal(literal)
    }

    /// Makes an island of literals here, if emitting `bytes` more would put one out of reach. An
    /// instruction of over 96 bytes, such as a jump table, calls this first.
    #[inline]
    pub fn keep_literals_in_reach(&mut self, bytes: u32) {
        if self.memory.code.pools.have_short_reach() {
            self.memory.code.keep_literals_in_reach(self.input.isa, bytes, true);
        }
    }

    /// The label of a block.
    pub fn block_label(&self, block: Block) -> Label {
        Label::new(self.memory.destinations[self.input.mach.block_index[block] as usize] as usize)
    }

    /// The label of each entry in the table of the current `switch`.
    pub fn jump_table(&self) -> Vec<Label> {
        let func = self.input.func;
        let Op::Switch(cases) = func.op(self.input.mach.insts[self.inst].source) else {
            panic!("only a switch has a jump table");
        };
        let cases = &func.cases()[cases];
        cases
            .entries
            .iter()
            .map(|entry| self.block_label(cases.targets[entry.1 as usize]))
            .collect()
    }

    /// Ends the current `branch`. `jump_if` emits a jump to the label, to be taken if the condition
    /// has the given truth; the other successor is reached by falling through, or by another jump.
    pub fn branch(&mut self, jump_if: impl FnOnce(&mut Self, bool, Label)) {
        let (then, otherwise) = (self.successor(0), self.successor(1));
        let is_cold = |label: Label| self.input.mach.blocks[label.index()].cold;
        // Where neither follows, the likelier one gets the first jump.
        let prefers_otherwise = is_cold(then) && Some(otherwise) != self.next_block;
        if Some(then) == self.next_block || prefers_otherwise {
            jump_if(self, false, otherwise);
            self.go_to(then);
        } else {
            jump_if(self, true, then);
            self.go_to(otherwise);
        }
    }

    /// Asks for [`Isa::emit_slow_path`] to be called for this instruction, after all the blocks.
    pub fn slow_path(&mut self) -> SlowPath {
        let path = SlowPath { entry: self.label(), resume: self.label() };
        self.memory.slow_paths.push((self.block, self.inst, path));
        path
    }

    /// Returns by `epilogue`, which is longer than a jump. For size, only the first return has it.
    pub fn share_return(&mut self, epilogue: impl FnOnce(&mut Self)) {
        if let Some(first) = self.first_return {
            return self.jump(first);
        }
        // At this setting no prologue is late, so every return has the same frame.
        if self.opt() == Opt::Size {
            let first = self.label();
            self.bind(first);
            self.first_return = Some(first);
        }
        epilogue(self);
    }

    /// Marks the start of an allocation, if its slow path comes back there.
    pub fn retry_point(&mut self) -> Option<Label> {
        let retry = (self.env().heap().resume == Resume::Retry).then(|| self.label());
        retry.inspect(|&retry| self.bind(retry))
    }

    /// Takes the current instruction's [slow path](Isa::emit_slow_path) on a condition, and then
    /// goes on at `retry`, or else here. `jump_if` is as for [`Emitter::branch`]. For size, the path
    /// lies in line, where it costs a taken branch but needs no long one.
    pub fn take_slow_path(
        &mut self,
        retry: Option<Label>,
        jump_if: impl FnOnce(&mut Self, bool, Label),
    ) {
        let Input { isa, mach, .. } = self.input;
        let beyond = self.label();
        if let (Opt::Size, MachOp::Isa(inst)) = (self.opt(), &mach.insts[self.inst].op) {
            jump_if(self, false, beyond);
            isa.emit_slow_path(self, inst);
            retry.inspect(|&retry| self.jump(retry));
        } else {
            let path = SlowPath { entry: self.label(), resume: retry.unwrap_or(beyond) };
            self.memory.slow_paths.push((self.block, self.inst, path));
            jump_if(self, true, path.entry);
        }
        self.bind(beyond);
    }

    pub(super) fn successor(&self, index: usize) -> Label {
        let block = self.input.mach.successors(self.block)[index].index();
        Label::new(self.memory.destinations[block] as usize)
    }

    pub(super) fn go_to(&mut self, block: Label) {
        self.falls_through = Some(block) == self.next_block;
        if !self.falls_through {
            self.jump(block);
        }
    }

    #[inline]
    pub(super) fn operand_register(&self, index: usize) -> Reg {
        from_allocator(self.allocations[index].as_reg().expect("the operand is in a register"))
    }

    #[inline]
    pub(super) fn locate(&self, allocation: Allocation) -> Location {
        match allocation.as_reg() {
            Some(reg) => Location::Register(from_allocator(reg)),
            None => Location::Stack(self.frame.spill_offset(allocation.index())),
        }
    }

    /// Makes an instruction the current one.
    #[inline]
    pub(super) fn enter(&mut self, block: usize, inst: usize) {
        let Input { frames, allocation, options, .. } = self.input;
        (self.block, self.inst) = (block, inst);
        self.frame = if frames.framed[block] { &frames.full } else { &frames.bare };
        self.allocations = allocation.inst_allocs(Inst(inst as u32));
        if options.debug_info {
            self.note_position();
        }
    }

    /// The source position of the current instruction.
    pub(super) fn position(&self) -> Option<u32> {
        let source = self.input.mach.insts[self.inst].source;
        self.input.func.position(source).map(|position| position.index() as u32)
    }

    fn note_position(&mut self) {
        let (offset, Some(position)) = (self.asm().offset(), self.position()) else { return };
        self.lines.pop_if(|line| line.0 == offset);
        if self.lines.last().is_none_or(|line| line.1 != Some(position)) {
            self.lines.push((offset, Some(position)));
        }
    }
}
