//! Emission: from allocated instructions to an atom.
//!
//! Hot blocks come first, then cold ones, then the slow paths of single instructions, then the
//! calls that failed checks share. A block that is only a jump is skipped.

mod assembly;
mod buffer;
mod calls;
mod emitter;
mod literals;
mod unwind;

pub use assembly::Assembly;
pub use buffer::{Label, Reach};
pub use calls::CallTarget;
pub use emitter::{Emitter, Location, SlowPath};
pub use literals::Literal;

use super::frame::Frames;
use super::legalise::{Legal, Neighbours};
use super::mach::{Mach, MachOp, from_allocator};
use super::roots::Roots;
use super::{Environment, Isa};
use crate::abi::{Root, Safepoints};
use crate::entity::Entity;
use crate::ir::{self, Area, Function, Rule, VerifyError};
use crate::output::{Atom, AtomKind, CodeInfo};
use crate::{Opt, Options};
use buffer::CodeBuffer;
use calls::Failure;
use literals::LONGEST_INSTRUCTION;
use regalloc2::{Allocation, Edit, Inst, Output, ProgPoint};
use rustc_hash::FxHashMap;

/// What emission reads.
pub(crate) struct Input<'a, I: Isa> {
    pub isa: &'a I,
    pub env: &'a Environment,
    pub neighbours: &'a Neighbours<'a>,
    pub options: &'a Options,
    pub func: &'a Function,
    pub legal: &'a Legal,
    pub mach: &'a Mach<I::Inst>,
    pub allocation: &'a Output,
    pub roots: &'a Roots,
    pub frames: &'a Frames,
}

/// Reusable memory.
pub(crate) struct Memory<I: Isa> {
    code: CodeBuffer<I::Reference>,
    /// For each block, the one that is emitted in its place: itself, unless it is only a jump.
    /// The first labels are those of the blocks.
    destinations: Vec<u32>,
    /// The index of each block's first edit, and then the number of edits.
    first_edits: Vec<u32>,
    order: Vec<u32>,
    slow_paths: Vec<(usize, usize, SlowPath)>,
    failures: Vec<(Label, usize, usize)>,
    failure_labels: FxHashMap<Failure, Label>,
    roots: Vec<Root>,
    safepoints: Safepoints,
}

impl<I: Isa> Default for Memory<I> {
    fn default() -> Self {
        Memory {
            code: CodeBuffer::default(),
            destinations: Vec::new(),
            first_edits: Vec::new(),
            order: Vec::new(),
            slow_paths: Vec::new(),
            failures: Vec::new(),
            failure_labels: FxHashMap::default(),
            roots: Vec::new(),
            safepoints: Safepoints::default(),
        }
    }
}

pub(crate) fn run<I: Isa>(
    input: Input<'_, I>,
    memory: &mut Memory<I>,
) -> Result<Atom, VerifyError> {
    let Input { isa, env, options, func, mach, .. } = input;
    memory.code.reset(options.listing);
    memory.failure_labels.clear();
    memory.safepoints.clear();
    for _ in &mach.blocks {
        memory.code.label();
    }
    memory.code.start_pools(env.facts.literal_pools);
    let mut e = Emitter::new(input, memory);
    e.plan_blocks();
    for place in 0..e.memory.order.len() {
        e.next_block = e.memory.order.get(place + 1).map(|&next| Label::new(next as usize));
        e.emit_block(e.memory.order[place] as usize);
    }
    e.emit_slow_paths();
    e.emit_failures();
    let rows = std::mem::take(&mut e.asm().unwind);
    let mut unwind = options.debug_info.then(|| e.unwind(rows));
    let Emitter { mut lines, least_align, .. } = e;

    let code = &mut memory.code;
    code.close_pool();
    let too_large = Rule::Unsupported("its code is too large for the target's branches");
    code.relax(isa).map_err(|_| VerifyError::in_function(func, None, too_large))?;
    let mut safepoints = memory.safepoints.clone();
    safepoints.relocate(|offset| code.final_offset(offset));
    lines.iter_mut().for_each(|line| line.0 = code.final_offset(line.0));
    let rows = unwind.iter_mut().flat_map(|unwind| &mut unwind.rows);
    rows.for_each(|row| row.offset = code.final_offset(row.offset));
    let Assembly { bytes, relocations, islands, listing, .. } = code.assemble(isa);
    let offset = code.label_offset(Label::new(0));
    let info = CodeInfo {
        safepoints,
        positions: func.positions().values().to_vec(),
        definition: func.definition_position().map(|position| position.index() as u32),
        lines,
        unwind,
        islands,
        listing: listing.unwrap_or_default(),
    };
    let align =
        if options.opt == Opt::Speed { env.facts.hot_code_align } else { env.facts.code_align };
    let align = align.max(least_align).max(if code.pools.are_used() { 4 } else { 1 });
    Ok(Atom {
        section: func.section.clone(),
        labels: vec![ir::Label { symbol: func.name.clone(), linkage: func.linkage, offset }],
        relocations,
        info: Some(Box::new(info)),
        ..Atom::new(AtomKind::Code, align, bytes)
    })
}

impl<I: Isa> Emitter<'_, I> {
    fn plan_blocks(&mut self) {
        let (mach, edits, framed) =
            (self.input.mach, &self.input.allocation.edits, &self.input.frames.framed);
        let Memory { destinations, first_edits, order, .. } = &mut *self.memory;
        first_edits.clear();
        let mut next = 0;
        for block in &mach.blocks {
            first_edits.push(next as u32);
            next +=
                edits[next..].iter().take_while(|(at, _)| at.inst().0 < block.insts.end).count();
        }
        first_edits.push(next as u32);
        destinations.clear();
        destinations.extend(0..mach.blocks.len() as u32);
        for (index, block) in mach.blocks.iter().enumerate().rev() {
            let insts = super::mach::slice(&mach.insts, &block.insts);
            let is_empty = insts.iter().all(|inst| matches!(inst.op, MachOp::Cast | MachOp::Jump))
                && first_edits[index] == first_edits[index + 1];
            // A loop header is never skipped, so a chain of skipped blocks always ends.
            let is_entered_plainly = |from: &regalloc2::Block| {
                from.index() < index && framed[from.index()] == framed[index]
            };
            if let [target] = mach.successors(index)
                && is_empty
                && framed[target.index()] == framed[index]
                && mach.predecessors(index).iter().all(is_entered_plainly)
            {
                destinations[index] = destinations[target.index()];
            }
        }
        order.clear();
        for cold in [false, true] {
            let emitted = (0..mach.blocks.len() as u32).filter(|&b| destinations[b as usize] == b);
            order.extend(emitted.filter(|&block| mach.blocks[block as usize].cold == cold));
        }
    }

    fn emit_block(&mut self, index: usize) {
        let Input { isa, env, options, mach, allocation, frames, .. } = self.input;
        let (block, predecessors) = (&mach.blocks[index], mach.predecessors(index));
        self.memory.code.keep_literals_in_reach(isa, LONGEST_INSTRUCTION, self.falls_through);
        let is_hot_loop = block.starts_tight_loop && !block.cold;
        if is_hot_loop
            && options.opt == Opt::Speed
            && env.facts.hot_code_align > env.facts.code_align
        {
            self.memory.code.align(env.facts.hot_code_align, env.facts.hot_code_align * 2 / 3);
        }
        self.bind(Label::new(index));
        self.enter(index, block.insts.start as usize);
        self.falls_through = true;
        let is_first_framed = match predecessors {
            [] => true,
            [from] => mach.successors(from.index()).len() > 1 && !frames.framed[from.index()],
            _ => false,
        };
        self.describe_frame(frames.framed[index] && !is_first_framed, 0);
        if frames.framed[index] && is_first_framed {
            self.emit_prologue();
        }
        let first_edit = self.memory.first_edits[index] as usize;
        let mut edits = &allocation.edits[first_edit..];
        for inst in block.insts.clone() {
            self.enter(index, inst as usize);
            self.emit_moves(&mut edits, ProgPoint::before(Inst(inst)));
            self.keep_literals_in_reach(LONGEST_INSTRUCTION);
            self.emit_inst();
            self.emit_moves(&mut edits, ProgPoint::after(Inst(inst)));
        }
    }

    fn emit_prologue(&mut self) {
        self.frame = &self.input.frames.full;
        self.input.isa.emit_prologue(self);
        self.describe_frame(true, 0);
    }

    #[inline]
    fn emit_moves(&mut self, edits: &mut &[(ProgPoint, Edit)], point: ProgPoint) {
        while let [(at, Edit::Move { from, to }), rest @ ..] = edits
            && *at == point
        {
            self.keep_literals_in_reach(LONGEST_INSTRUCTION);
            self.emit_move(*to, *from);
            *edits = rest;
        }
    }

    fn emit_move(&mut self, to: Allocation, from: Allocation) {
        let reg = from.as_reg().or(to.as_reg()).expect("no move is from stack to stack");
        let (to, from) = (self.locate(to), self.locate(from));
        self.input.isa.emit_move(self, from_allocator(reg).class(), to, from);
    }

    fn emit_inst(&mut self) {
        let Input { isa, env, func, mach, frames, .. } = self.input;
        let inst = &mach.insts[self.inst];
        if inst.ends.is_some() {
            self.falls_through = false;
        }
        match &inst.op {
            MachOp::Isa(inst) => isa.emit(self, inst),
            MachOp::Arguments | MachOp::Cast | MachOp::KeepAlive => {}
            MachOp::Landing => {
                let depth = func.handlers(mach.blocks[self.block].source).count() as u32;
                let above_record = self.frame().offset(Area::Handler(depth)) + 2 * env.word.bytes();
                self.describe_frame(true, above_record);
                isa.emit_stack_adjustment(self, -(above_record as i32));
            }
            MachOp::Jump => {
                if !frames.framed[self.block]
                    && frames.framed[mach.successors(self.block)[0].index()]
                {
                    self.emit_prologue();
                }
                self.go_to(self.successor(0));
            }
            MachOp::Copy => {
                let &[from, to] = self.allocations else { unreachable!("a copy has two operands") };
                self.emit_move(to, from);
            }
            MachOp::Call { .. } => self.emit_call(),
            MachOp::TailCall => self.emit_tail_call(),
            MachOp::Return => isa.emit_return(self),
            MachOp::Raise => self.emit_raise(),
            MachOp::Unwind => {
                let (stack, code) = (self.operand_register(1), self.operand_register(2));
                isa.emit_unwind(self, stack, code);
            }
        }
    }

    fn emit_slow_paths(&mut self) {
        let Input { isa, mach, .. } = self.input;
        for index in 0..self.memory.slow_paths.len() {
            let (block, inst, SlowPath { entry, resume }) = self.memory.slow_paths[index];
            let MachOp::Isa(selected) = &mach.insts[inst].op else { continue };
            self.start_out_of_line(entry, block, inst);
            isa.emit_slow_path(self, selected);
            self.jump(resume);
        }
        self.memory.slow_paths.clear();
    }

    fn start_out_of_line(&mut self, label: Label, block: usize, inst: usize) {
        self.memory.code.keep_literals_in_reach(self.input.isa, LONGEST_INSTRUCTION, false);
        self.bind(label);
        self.enter(block, inst);
        self.describe_frame(self.input.frames.framed[block], 0);
    }
}
