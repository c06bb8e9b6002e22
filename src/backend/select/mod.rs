//! Instruction selection: the walk that an ISA's patterns take part in.
//!
//! The walk goes backwards, so each instruction is seen after all its users, and is selected only
//! if one of them read it or it has an effect. Constants are made afresh before each use, which
//! keeps them out of the allocator's way.

mod common;
mod facts;
mod operands;

use super::layout::Layout;
use super::legalise::{Legal, Neighbours};
use super::mach::{End, Mach, MachBlock, MachInst, Needs, allocator_class, indices};
use super::{Environment, Isa};
use crate::Opt;
use crate::abi::RegSet;
use crate::ir::variables::is_handler;
use crate::ir::{Block, Cfg, Effects, Entity, Function, Table, Type, Value};
use facts::ValueFacts;
use regalloc2::{Operand, PRegSet, VReg};
use smallvec::SmallVec;

/// What an ISA sees of the function and says its instructions to.
///
/// To add an instruction, describe its operands with the `read` and `define` methods, put the
/// [`RegRef`](super::RegRef)s that they return in an [`Isa::Inst`], and [`push`](Selector::push) that.
pub struct Selector<'a, I: Isa> {
    isa: &'a I,
    /// The target and runtime.
    pub env: &'a Environment,
    /// The function.
    pub func: &'a Function,
    /// What the compiler aims for.
    pub opt: Opt,
    legal: &'a Legal,
    neighbours: &'a Neighbours<'a>,
    mach: &'a mut Mach<I::Inst>,
    memory: &'a mut Memory,
    /// The IR instruction being selected.
    current: Value,
    pending: Pending,
    /// The registers that any value of this function could be in.
    registers: RegSet,
    has_roots: bool,
}

/// The parts of the machine instruction being described.
#[derive(Default)]
struct Pending {
    /// The index of its first operand.
    first_operand: u32,
    clobbers: RegSet,
    effects: Effects,
    /// Temporaries that must be given a constant's value first.
    constants: SmallVec<[(Value, Value); 4]>,
}

/// Reusable memory.
#[derive(Default)]
pub(crate) struct Memory {
    values: Table<Value, ValueFacts>,
    clobber_sets: Vec<RegSet>,
}

/// What selection reads.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub env: &'a Environment,
    pub neighbours: &'a Neighbours<'a>,
    pub func: &'a Function,
    pub cfg: &'a Cfg,
    pub legal: &'a Legal,
    pub layout: &'a Layout,
    pub opt: Opt,
}

pub(crate) fn run<I: Isa>(
    isa: &I,
    input: Input<'_>,
    memory: &mut Memory,
    mach: &mut Mach<I::Inst>,
) {
    let Input { env, neighbours, func, cfg, legal, layout, opt } = input;
    start(mach, input);
    memory.clobber_sets.clear();
    memory.clobber_sets.push(RegSet::EMPTY);
    let (registers, has_roots) = facts::gather(input, &mut memory.values, mach);
    let mut s = Selector {
        isa,
        env,
        func,
        opt,
        legal,
        neighbours,
        mach,
        memory,
        current: func.terminator(func.entry()),
        pending: Pending::default(),
        registers,
        has_roots,
    };
    for (index, &block) in layout.order.iter().enumerate().rev() {
        let end = s.mach.insts.len() as u32;
        s.select_block(index, block, block == func.entry() || is_handler(func, cfg, block));
        s.mach.blocks[index].insts = end..s.mach.insts.len() as u32;
    }
    let count = s.mach.insts.len() as u32;
    s.mach.insts.reverse();
    for block in &mut s.mach.blocks {
        block.insts = count - block.insts.end..count - block.insts.start;
    }
    s.number_registers();
}

/// Empties `mach`, and gives it the blocks and edges of the function.
fn start<T>(mach: &mut Mach<T>, Input { func, cfg, layout, .. }: Input<'_>) {
    mach.insts.clear();
    mach.operands.clear();
    mach.blocks.clear();
    mach.edges.clear();
    mach.block_values.clear();
    mach.is_root.clear();
    mach.clobber_sets.clear();
    mach.clobber_sets.push(PRegSet::empty());
    (mach.needs, mach.has_sweeping_calls, mach.hides_sweeps) = (Needs::default(), false, false);
    mach.block_index.reset(func.block_count(), 0);
    for (index, &block) in layout.order.iter().enumerate() {
        mach.block_index[block] = index as u32;
    }
    for &block in &layout.order {
        let mut add_edges = |blocks: &[Block]| {
            let start = mach.edges.len() as u32;
            mach.edges
                .extend(blocks.iter().map(|&block| regalloc2::Block(mach.block_index[block])));
            start..mach.edges.len() as u32
        };
        let successors = add_edges(func.successors(block));
        let predecessors = add_edges(cfg.predecessors(block));
        mach.blocks.push(MachBlock {
            source: block,
            insts: 0..0,
            successors,
            predecessors,
            params: 0..0,
            jump_args: 0..0,
            cold: layout.cold[block],
            starts_tight_loop: false,
            uses_frame: false,
            has_sweeping_call: false,
        });
    }
    // Outer loops first, so that an inner one has the last word.
    let loops = &layout.loops.loops;
    for it in loops.values().iter().rev() {
        mach.blocks[mach.block_index[it.header] as usize].starts_tight_loop = !it.calls;
        if let Some(parent) = it.parent {
            mach.blocks[mach.block_index[loops[parent].header] as usize].starts_tight_loop = false;
        }
    }
}

impl<I: Isa> Selector<'_, I> {
    /// Appends the block's instructions in reverse. `is_entered` says that its parameters come from
    /// outside the function, in fixed registers.
    fn select_block(&mut self, index: usize, block: Block, is_entered: bool) {
        let func = self.func;
        let last = self.mach.insts.len();
        for &inst in func.insts(block).iter().rev() {
            if self.is_needed(inst) || func.effects(inst).is_observable() {
                let first = self.mach.insts.len();
                self.current = inst;
                self.select_inst(index, inst);
                self.mach.insts[first..].reverse();
            }
        }
        let leaves = func.successors(block).is_empty();
        self.mach.insts[last].ends = Some(if leaves { End::Exit } else { End::Branch });
        if is_entered {
            self.current = func.insts(block)[0];
            self.select_entry(block);
        } else {
            let start = self.mach.block_values.len() as u32;
            for &param in func.params(block) {
                self.mach.block_values.push(self.vreg(param));
            }
            self.mach.blocks[index].params = start..self.mach.block_values.len() as u32;
        }
    }

    /// Until they are numbered, virtual registers have their values' indices.
    #[inline]
    fn vreg(&self, value: Value) -> VReg {
        VReg::new(value.index(), allocator_class(self.env.class(self.ty(value))))
    }

    /// Resolves aliases, and numbers virtual registers densely in program order, which the
    /// allocator needs to stay linear.
    fn number_registers(&mut self) {
        let (values, is_root) = (&mut self.memory.values, &mut self.mach.is_root);
        let mut numbered = |vreg: VReg| {
            let mut value = Value::new(vreg.vreg());
            while let Some(original) = values[value].alias {
                values[value].alias = values[original].alias.or(Some(original));
                value = original;
            }
            let facts = &mut values[value];
            let number = *facts.number.get_or_insert_with(|| {
                is_root.push(facts.ty == Type::Val);
                is_root.len() as u32 - 1
            });
            VReg::new(number as usize, vreg.class())
        };
        for block in &self.mach.blocks {
            for vreg in &mut self.mach.block_values[indices(&block.params)] {
                *vreg = numbered(*vreg);
            }
            for MachInst { operands, .. } in &self.mach.insts[indices(&block.insts)] {
                for op in &mut self.mach.operands[indices(operands)] {
                    *op = Operand::new(numbered(op.vreg()), op.constraint(), op.kind(), op.pos());
                }
            }
            for vreg in &mut self.mach.block_values[indices(&block.jump_args)] {
                *vreg = numbered(*vreg);
            }
        }
    }
}
