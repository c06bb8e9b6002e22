//! A function of selected instructions over virtual registers, as regalloc2 wants to see it.

use crate::abi::{Reg, RegClass, RegSet};
use crate::ir::{Area, Block, Effects, Slot, Value};
use regalloc2::{InstRange, Operand, PReg, PRegSet, VReg};
use std::fmt::{self, Debug};
use std::ops::Range;

/// How an instruction names a register: as one of its operands, or as a pinned register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RegRef(pub(crate) Referred);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Referred {
    Operand(u8),
    Pinned(Reg),
}

impl From<Reg> for RegRef {
    /// Names a register that the allocator does not use.
    fn from(pinned: Reg) -> RegRef {
        RegRef(Referred::Pinned(pinned))
    }
}

impl Debug for RegRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Referred::Operand(index) => write!(f, "${index}"),
            Referred::Pinned(reg) => reg.fmt(f),
        }
    }
}

/// What an instruction does. All but the first are the same on every target.
#[derive(Clone, Copy, Debug)]
pub(crate) enum MachOp<T> {
    Isa(T),
    /// Defines the function's parameters.
    Arguments,
    /// Starts a handler, and defines the exception.
    Landing,
    /// Gives its operand's register to a value of another type. It has no bytes.
    Cast,
    /// Only reads its operand.
    KeepAlive,
    /// Goes to the block's first successor.
    Jump,
    /// Copies its first operand to its second. One of them is a slot.
    Copy,
    /// If the callee is indirect, it is the first operand of these two.
    Call {
        /// Whether it keeps no register and is not cold, so that values are saved around it.
        sweeps: bool,
    },
    TailCall,
    Return,
    /// Raises through the runtime's stub.
    Raise,
    /// Raises inline, given the exception, the new stack pointer and the handler's code.
    Unwind,
}

#[derive(Clone, Debug)]
pub(crate) struct MachInst<T> {
    pub op: MachOp<T>,
    pub effects: Effects,
    pub ends: Option<End>,
    /// An index into the function's distinct clobber sets, of which the first is empty.
    pub clobbers: u16,
    pub operands: Range<u32>,
    /// The IR instruction that it was selected for.
    pub source: Value,
}

/// How an instruction ends its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Branch,
    Exit,
}

#[derive(Clone, Debug)]
pub(crate) struct MachBlock {
    pub source: Block,
    pub insts: Range<u32>,
    /// Two ranges of `edges`.
    pub successors: Range<u32>,
    pub predecessors: Range<u32>,
    /// Two ranges of `block_values`.
    pub params: Range<u32>,
    pub jump_args: Range<u32>,
    pub cold: bool,
    /// Whether it starts a loop that has no other inside it and makes no call.
    pub starts_tight_loop: bool,
    /// Whether it needs a frame, whatever the allocator decides.
    pub uses_frame: bool,
    pub has_sweeping_call: bool,
}

/// What selection found that the frame must provide.
#[derive(Default)]
pub(crate) struct Needs {
    /// Whether there are calls other than from slow paths.
    pub calls: bool,
    pub slow_calls: bool,
    pub outgoing_bytes: u32,
    /// The most that a tail call passes on the stack, for the callee to pop.
    pub tail_bytes: u32,
    pub handler_depth: u32,
    pub slots: Vec<Slot>,
    pub saves_all: bool,
    /// The registers that change without the allocator's knowing.
    pub written: RegSet,
}

impl Needs {
    pub fn note(&mut self, area: Area) {
        match area {
            Area::Handler(depth) => self.handler_depth = self.handler_depth.max(depth + 1),
            Area::Slot(slot) => self.slots.push(slot),
            Area::SavedRegisters => self.saves_all = true,
            Area::ReturnAddress => self.slow_calls = true,
            Area::Outgoing | Area::Incoming | Area::TailArguments(_) | Area::CallerStack => {}
        }
    }
}

pub(crate) struct Mach<T> {
    pub insts: Vec<MachInst<T>>,
    pub operands: Vec<Operand>,
    pub blocks: Vec<MachBlock>,
    pub edges: Vec<regalloc2::Block>,
    pub block_values: Vec<VReg>,
    pub clobber_sets: Vec<PRegSet>,
    /// Whether each virtual register holds a `val`.
    pub is_root: Vec<bool>,
    /// The index in `blocks` of each IR block.
    pub block_index: crate::ir::Table<Block, u32>,
    pub needs: Needs,
    pub has_sweeping_calls: bool,
    /// Whether nothing is live across those, so that the allocator need not see their clobbers.
    pub hides_sweeps: bool,
    /// Memory for rebuilding `insts`.
    pub spare_insts: Vec<MachInst<T>>,
}

impl<T> Default for Mach<T> {
    fn default() -> Self {
        Mach {
            insts: Vec::new(),
            operands: Vec::new(),
            blocks: Vec::new(),
            edges: Vec::new(),
            block_values: Vec::new(),
            clobber_sets: Vec::new(),
            is_root: Vec::new(),
            block_index: Default::default(),
            needs: Needs::default(),
            has_sweeping_calls: false,
            hides_sweeps: false,
            spare_insts: Vec::new(),
        }
    }
}

#[inline]
pub(crate) fn slice<'a, T>(items: &'a [T], range: &Range<u32>) -> &'a [T] {
    &items[indices(range)]
}

#[inline]
pub(crate) fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl<T> Mach<T> {
    #[inline]
    pub fn operands_of(&self, inst: usize) -> &[Operand] {
        slice(&self.operands, &self.insts[inst].operands)
    }

    #[inline]
    pub fn successors(&self, block: usize) -> &[regalloc2::Block] {
        slice(&self.edges, &self.blocks[block].successors)
    }

    #[inline]
    pub fn predecessors(&self, block: usize) -> &[regalloc2::Block] {
        slice(&self.edges, &self.blocks[block].predecessors)
    }
}

#[inline]
pub(crate) fn allocator_class(class: RegClass) -> regalloc2::RegClass {
    match class {
        RegClass::Int => regalloc2::RegClass::Int,
        RegClass::Float => regalloc2::RegClass::Float,
    }
}

#[inline]
pub(crate) fn to_allocator(reg: Reg) -> PReg {
    PReg::new(reg.number().into(), allocator_class(reg.class()))
}

#[inline]
pub(crate) fn from_allocator(reg: PReg) -> Reg {
    match reg.class() {
        regalloc2::RegClass::Int => Reg::int(reg.hw_enc() as u8),
        _ => Reg::float(reg.hw_enc() as u8),
    }
}

impl<T> regalloc2::Function for Mach<T> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> regalloc2::Block {
        regalloc2::Block(0)
    }

    fn block_insns(&self, block: regalloc2::Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst(insts.start), regalloc2::Inst(insts.end))
    }

    fn block_succs(&self, block: regalloc2::Block) -> &[regalloc2::Block] {
        self.successors(block.index())
    }

    fn block_preds(&self, block: regalloc2::Block) -> &[regalloc2::Block] {
        self.predecessors(block.index())
    }

    fn block_params(&self, block: regalloc2::Block) -> &[VReg] {
        slice(&self.block_values, &self.blocks[block.index()].params)
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].ends == Some(End::Exit)
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].ends == Some(End::Branch)
    }

    fn branch_blockparams(&self, block: regalloc2::Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        slice(&self.block_values, &self.blocks[block.index()].jump_args)
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        self.operands_of(inst.index())
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        let inst = &self.insts[inst.index()];
        let is_hidden = self.hides_sweeps && matches!(inst.op, MachOp::Call { sweeps: true });
        self.clobber_sets[if is_hidden { 0 } else { inst.clobbers.into() }]
    }

    fn num_vregs(&self) -> usize {
        self.is_root.len()
    }

    fn spillslot_size(&self, _: regalloc2::RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: regalloc2::Block) -> bool {
        self.blocks[block.index()].cold
    }
}

impl<T: Debug> fmt::Display for Mach<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, block) in self.blocks.iter().enumerate() {
            let cold = if block.cold { " cold" } else { "" };
            writeln!(f, "block{index}{:?}{cold}:", slice(&self.block_values, &block.params))?;
            for inst in slice(&self.insts, &block.insts) {
                match &inst.op {
                    MachOp::Isa(op) => write!(f, "    {op:?}")?,
                    op => write!(f, "    {op:?}")?,
                }
                writeln!(f, " {:?}", slice(&self.operands, &inst.operands))?;
            }
            for next in self.successors(index) {
                let args = slice(&self.block_values, &block.jump_args);
                writeln!(f, "    -> block{}{args:?}", next.index())?;
            }
        }
        Ok(())
    }
}
