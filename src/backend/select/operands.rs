//! Describing the operands of a machine instruction, and adding it.

use super::Selector;
use super::facts::ValueFacts;
use crate::abi::{Reg, RegSet};
use crate::backend::mach::{MachInst, MachOp, Referred, to_allocator};
use crate::backend::{Isa, RegRef};
use crate::ir::{Effects, Entity, Type, Value};
use regalloc2::{Operand, OperandConstraint as Constraint, OperandKind, OperandPos};

impl<I: Isa> Selector<'_, I> {
    /// Reads `value` from a register, before any result is written.
    #[inline]
    pub fn read(&mut self, value: Value) -> RegRef {
        self.input(value, Constraint::Reg, OperandPos::Early)
    }

    /// Reads `value` from a register that no result or clobber shares.
    #[inline]
    pub fn read_late(&mut self, value: Value) -> RegRef {
        self.input(value, Constraint::Reg, OperandPos::Late)
    }

    /// Reads `value` from a register or its spill slot.
    #[inline]
    pub fn read_anywhere(&mut self, value: Value) -> RegRef {
        self.input(value, Constraint::Any, OperandPos::Early)
    }

    /// Reads `value` from this register.
    #[inline]
    pub fn read_in(&mut self, value: Value, reg: Reg) -> RegRef {
        self.input(value, Constraint::FixedReg(to_allocator(reg)), OperandPos::Early)
    }

    /// Writes `value` to a register, after all operands are read.
    #[inline]
    pub fn define(&mut self, value: Value) -> RegRef {
        self.operand(value, Constraint::Reg, OperandKind::Def, OperandPos::Late)
    }

    /// Writes `value` to a register that no operand shares.
    #[inline]
    pub fn define_early(&mut self, value: Value) -> RegRef {
        self.operand(value, Constraint::Reg, OperandKind::Def, OperandPos::Early)
    }

    /// Writes `value` to this register.
    #[inline]
    pub fn define_in(&mut self, value: Value, reg: Reg) -> RegRef {
        let constraint = Constraint::FixedReg(to_allocator(reg));
        self.operand(value, constraint, OperandKind::Def, OperandPos::Late)
    }

    /// Reads `input` and writes `value` in one register. An instruction may do so once.
    #[inline]
    pub fn define_over(&mut self, value: Value, input: Value) -> RegRef {
        let index = self.mach.operands.len() - self.pending.first_operand as usize;
        self.read(input);
        self.operand(value, Constraint::Reuse(index), OperandKind::Def, OperandPos::Late)
    }

    /// A register for the instruction's own use, which no operand or result shares.
    pub fn scratch(&mut self, ty: Type) -> RegRef {
        let temporary = self.temporary(ty);
        self.define_early(temporary)
    }

    /// A new value, to carry a result from one machine instruction to a later one. It has no IR
    /// instruction, so it can only be defined and read.
    pub fn temporary(&mut self, ty: Type) -> Value {
        self.memory.values.push(ValueFacts::new(ty))
    }

    /// Says that the instruction destroys these registers, none of which holds a result.
    pub fn clobber(&mut self, regs: RegSet) {
        self.mach.needs.written |= regs & self.env.allocatable;
        self.pending.clobbers |= regs & self.registers;
    }

    /// Says that the instruction reads memory or a pinned register on behalf of a folded operand.
    #[inline]
    pub fn reads_memory(&mut self) {
        self.pending.effects = self.pending.effects | Effects::READS;
    }

    /// Gives `value` the register of `original`, with no instruction. They are of one class.
    pub fn alias(&mut self, value: Value, original: Value) {
        self.memory.values[value].alias = Some(self.demand(original));
        self.make_constants();
    }

    /// Adds an instruction, with the operands described since the last.
    #[inline]
    pub fn push(&mut self, inst: I::Inst) {
        self.push_op(MachOp::Isa(inst));
    }

    #[inline]
    pub(super) fn push_op(&mut self, op: MachOp<I::Inst>) {
        let operands = self.pending.first_operand..self.mach.operands.len() as u32;
        let clobbers = std::mem::take(&mut self.pending.clobbers);
        let clobbers = if clobbers.is_empty() { 0 } else { self.intern_clobbers(clobbers) };
        let effects = std::mem::take(&mut self.pending.effects) | self.func.effects(self.current);
        self.pending.first_operand = operands.end;
        self.make_constants();
        let source = self.current;
        self.mach.insts.push(MachInst { op, effects, ends: None, clobbers, operands, source });
    }

    /// Says that `value` is read. Returns the value whose register will hold it.
    #[inline]
    pub(super) fn demand(&mut self, value: Value) -> Value {
        if value.index() < self.func.value_count() && self.func.op(value).is_constant() {
            let temporary = self.temporary(self.ty(value));
            self.pending.constants.push((temporary, value));
            return temporary;
        }
        self.memory.values[value].needed = true;
        value
    }

    #[inline]
    fn make_constants(&mut self) {
        if self.pending.constants.is_empty() {
            return;
        }
        let user = self.current;
        for (temporary, constant) in std::mem::take(&mut self.pending.constants) {
            self.current = constant;
            self.isa.select_constant(self, temporary, constant);
        }
        self.current = user;
    }

    fn intern_clobbers(&mut self, clobbers: RegSet) -> u16 {
        let known = &mut self.memory.clobber_sets;
        let index = known.iter().position(|&set| set == clobbers).unwrap_or_else(|| {
            known.push(clobbers);
            self.mach.clobber_sets.push(clobbers.iter().map(to_allocator).collect());
            known.len() - 1
        });
        index as u16
    }

    #[inline]
    fn input(&mut self, value: Value, constraint: Constraint, pos: OperandPos) -> RegRef {
        let value = self.demand(value);
        self.operand(value, constraint, OperandKind::Use, pos)
    }

    #[inline]
    fn operand(
        &mut self,
        value: Value,
        constraint: Constraint,
        kind: OperandKind,
        pos: OperandPos,
    ) -> RegRef {
        let index = self.mach.operands.len() - self.pending.first_operand as usize;
        self.mach.operands.push(Operand::new(self.vreg(value), constraint, kind, pos));
        RegRef(Referred::Operand(index as u8))
    }
}
