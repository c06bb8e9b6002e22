//! Saves values in the frame around calls that keep no register.
//!
//! The allocator would find out that they must be spilled by trying every register and splitting,
//! which is slow, and tends to leave stores inside loops. Here each value is stored once, as late as
//! still covers its reloads, and reloaded where it is next used. The allocator then sees only short
//! ranges, and needs no clobbers for these calls.
//!
//! No liveness is needed. An *era* is a stretch of control flow without such a call. A new one
//! begins after each call, at a join of different eras, and at the header of a loop with a call;
//! its parent is the era before the call, or at the end of the immediate dominator. A register is
//! good in its own era only. So a use in another era reloads, and the store goes where the chain of
//! parents leaves the era of the definition, which dominates that use.

use super::layout::Layout;
use super::mach::{Mach, MachInst, MachOp, indices};
use crate::ir::loops::LoopId;
use crate::ir::{Block, Cfg, Effects, Entity};
use regalloc2::{
    Allocation, Operand, OperandConstraint, OperandKind, Output, PReg, SpillSlot, VReg,
};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The allocator's time grows with live values times blocks. Past this many for each instruction,
/// every block begins an era, so that values cross between blocks only in the frame.
const LIVE_BLOCKS_PER_INSTRUCTION: usize = 24;
const FEWEST_BLOCKS_TO_LIMIT: usize = 256;

#[derive(Default)]
pub(crate) struct Saver {
    eras: Vec<Era>,
    /// The era at the end of each block.
    final_eras: Vec<u32>,
    loop_calls: Vec<bool>,
    values: Vec<ValueState>,
    saves: Vec<Save>,
    copies: Vec<Transfer>,
    /// The operands that are frame slots, which the allocator must not see.
    hidden: Vec<Hidden>,
    slots: u32,
}

struct Era {
    /// The block in which it begins.
    block: u32,
    /// The block in which its parent is last current.
    departure: u32,
    last_child: Option<u32>,
    earlier_sibling: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct ValueState {
    era: u32,
    block: u32,
    /// The first instruction that could store it.
    defined: u32,
    /// Its latest store.
    save: Option<u32>,
    /// Its latest reload, with that one's era and block.
    reload: Option<(VReg, u32, u32)>,
}

/// One store, and the instructions over which its slot must keep it.
struct Save {
    block: u32,
    from: u32,
    until: u32,
    /// The value's store before this one, in a block that this does not dominate.
    earlier: Option<u32>,
    /// A store that was found later and dominates this one, which is then not needed.
    replacement: Option<u32>,
    slot: u32,
}

/// A store or reload, to be inserted before an instruction.
struct Transfer {
    before: u32,
    is_reload: bool,
    vreg: VReg,
    save: u32,
}

struct Hidden {
    /// Its index among all operands.
    place: u32,
    operand: Operand,
    save: u32,
}

/// What the walk reads of the function.
#[derive(Clone, Copy)]
struct Shape<'a> {
    cfg: &'a Cfg,
    layout: &'a Layout,
}

impl Shape<'_> {
    fn block(self, index: u32) -> Block {
        self.layout.order[index as usize]
    }

    fn dominates(self, above: u32, below: u32) -> bool {
        self.cfg.dominates(self.block(above), self.block(below))
    }

    fn loops_around(self, block: Block) -> impl Iterator<Item = LoopId> {
        let loops = &self.layout.loops;
        std::iter::successors(loops.innermost(block), |&inner| loops.loops[inner].parent)
    }
}

impl Saver {
    /// Rewrites `mach`. Unless `at_calls`, it does so only if the allocator would be overwhelmed.
    /// [`Saver::restore`] must follow allocation.
    pub fn run<T>(&mut self, mach: &mut Mach<T>, cfg: &Cfg, layout: &Layout, at_calls: bool) {
        self.hidden.clear();
        self.slots = 0;
        let is_crowded = mach.blocks.len() >= FEWEST_BLOCKS_TO_LIMIT && is_crowded(mach);
        if !(is_crowded || (at_calls && mach.has_sweeping_calls)) {
            return;
        }
        let shape = Shape { cfg, layout };
        self.eras.clear();
        self.final_eras.clear();
        self.saves.clear();
        self.values.clear();
        self.values.resize(mach.is_root.len(), ValueState::default());
        self.find_loops_with_calls(mach, shape);
        for block in 0..mach.blocks.len() as u32 {
            let era = self.first_era(mach, shape, block, is_crowded);
            self.visit_block(mach, shape, block, era);
        }
        self.assign_slots(layout.is_reducible);
        self.insert_copies(mach);
        mach.hides_sweeps = true;
    }

    /// Puts the slots back among the operands, as if the allocator had chosen them.
    pub fn restore<T>(&self, mach: &mut Mach<T>, output: &mut Output) {
        if self.hidden.is_empty() {
            return;
        }
        let mut saves = vec![None; mach.operands.len()];
        for &Hidden { place, operand, save } in &self.hidden {
            (mach.operands[place as usize], saves[place as usize]) = (operand, Some(save));
        }
        let places = mach.insts.iter().flat_map(|inst| indices(&inst.operands));
        for (place, allocation) in places.zip(&mut output.allocs) {
            if let Some(save) = saves[place] {
                let slot = output.num_spillslots + self.saves[save as usize].slot as usize;
                *allocation = Allocation::stack(SpillSlot::new(slot));
            }
        }
        output.num_spillslots += self.slots as usize;
    }

    fn find_loops_with_calls<T>(&mut self, mach: &Mach<T>, shape: Shape<'_>) {
        self.loop_calls.clear();
        self.loop_calls.resize(shape.layout.loops.loops.len(), false);
        for block in mach.blocks.iter().filter(|block| block.has_sweeping_call) {
            for id in shape.loops_around(block.source) {
                if std::mem::replace(&mut self.loop_calls[id.index()], true) {
                    break;
                }
            }
        }
    }

    fn first_era<T>(&mut self, mach: &Mach<T>, shape: Shape<'_>, block: u32, always: bool) -> u32 {
        let mut inherited = None;
        let mut is_new = always;
        for from in mach.predecessors(block as usize) {
            if from.0 < block {
                let era = self.final_eras[from.index()];
                is_new |= *inherited.get_or_insert(era) != era;
            } else {
                let innermost = shape.layout.loops.innermost(shape.block(block));
                is_new |= !shape.dominates(block, from.0)
                    || innermost.is_some_and(|id| self.loop_calls[id.index()]);
            }
        }
        let dominator = mach.block_index[shape.cfg.immediate_dominator(shape.block(block))];
        match inherited {
            Some(era) if !is_new => era,
            Some(_) => self.new_era(Some(self.final_eras[dominator as usize]), block, dominator),
            None => self.new_era(None, block, block),
        }
    }

    fn new_era(&mut self, parent: Option<u32>, block: u32, departure: u32) -> u32 {
        let era = self.eras.len() as u32;
        let earlier_sibling = parent.and_then(|it| self.eras[it as usize].last_child.replace(era));
        self.eras.push(Era { block, departure, last_child: None, earlier_sibling });
        era
    }

    fn visit_block<T>(&mut self, mach: &mut Mach<T>, shape: Shape<'_>, block: u32, mut era: u32) {
        let data = mach.blocks[block as usize].clone();
        let born = |era, defined| ValueState { era, block, defined, save: None, reload: None };
        for param in &mach.block_values[indices(&data.params)] {
            self.values[param.vreg()] = born(era, data.insts.start);
        }
        for inst in data.insts.clone() {
            let site = Site { block, inst, era };
            if matches!(mach.insts[inst as usize].op, MachOp::Call { sweeps: true }) {
                era = self.new_era(Some(era), block, block);
            }
            for place in indices(&mach.insts[inst as usize].operands) {
                let operand = mach.operands[place];
                let (vreg, constraint) = (operand.vreg(), operand.constraint());
                if operand.kind() == OperandKind::Def {
                    self.values[vreg.vreg()] = born(era, inst + 1);
                } else if self.values[vreg.vreg()].era == site.era {
                    continue;
                } else if constraint == OperandConstraint::Any
                    && self.current_reload(shape, vreg, site).is_none()
                {
                    let save = self.save(mach, shape, vreg, site);
                    self.hide(mach, place, save);
                } else {
                    let reloaded = self.reload(mach, shape, vreg, site);
                    mach.operands[place] =
                        Operand::new(reloaded, constraint, operand.kind(), operand.pos());
                }
            }
        }
        for place in indices(&data.jump_args) {
            let (vreg, site) =
                (mach.block_values[place], Site { block, inst: data.insts.end - 1, era });
            if self.values[vreg.vreg()].era != era {
                mach.block_values[place] = self.reload(mach, shape, vreg, site);
            }
        }
        self.final_eras.push(era);
    }

    fn current_reload(&self, shape: Shape<'_>, vreg: VReg, site: Site) -> Option<VReg> {
        let (reloaded, era, block) = self.values[vreg.vreg()].reload?;
        (era == site.era && shape.dominates(block, site.block)).then_some(reloaded)
    }

    fn reload<T>(&mut self, mach: &mut Mach<T>, shape: Shape<'_>, vreg: VReg, site: Site) -> VReg {
        if let Some(reloaded) = self.current_reload(shape, vreg, site) {
            return reloaded;
        }
        let is_cold = mach.blocks[site.block as usize].cold;
        let block =
            if is_cold { site.block } else { self.hoist(mach, shape, vreg, site.block, site.era) };
        let inst =
            if block == site.block { site.inst } else { mach.blocks[block as usize].insts.end - 1 };
        let save = self.save(mach, shape, vreg, Site { block, inst, ..site });
        let reloaded = VReg::new(mach.is_root.len(), vreg.class());
        mach.is_root.push(mach.is_root[vreg.vreg()]);
        self.copies.push(Transfer { before: inst, is_reload: true, vreg: reloaded, save });
        self.values[vreg.vreg()].reload = Some((reloaded, site.era, block));
        reloaded
    }

    /// The block before the outermost loop around `block` that lies within `era` and does not
    /// define `vreg`; or else `block`.
    fn hoist<T>(&self, mach: &Mach<T>, shape: Shape<'_>, vreg: VReg, block: u32, era: u32) -> u32 {
        let (home, began) = (self.values[vreg.vreg()].block, self.eras[era as usize].block);
        let header = |id| shape.layout.loops.loops[id].header;
        let headers = shape.loops_around(shape.block(block)).map(header);
        let outermost =
            headers.take_while(|&header| mach.block_index[header] > home.max(began)).last();
        outermost.map_or(block, |header| mach.block_index[shape.cfg.immediate_dominator(header)])
    }

    /// The store that a use of `vreg` at `site` reads.
    fn save<T>(&mut self, mach: &Mach<T>, shape: Shape<'_>, vreg: VReg, site: Site) -> u32 {
        let latest = self.values[vreg.vreg()].save;
        let covers = |&save: &u32| shape.dominates(self.saves[save as usize].block, site.block);
        let save = latest.filter(covers).unwrap_or_else(|| self.add_save(mach, shape, vreg, site));
        // A use in a loop that does not define the value may come round again.
        let home = self.values[vreg.vreg()].block;
        let loops = shape.loops_around(shape.block(site.block)).map(|id| &shape.layout.extents[id]);
        let outermost = loops.take_while(|blocks| blocks.start > home).last();
        let end =
            outermost.map_or(site.inst, |blocks| mach.blocks[blocks.end as usize - 1].insts.end);
        let until = &mut self.saves[save as usize].until;
        *until = end.max(*until);
        save
    }

    fn add_save<T>(&mut self, mach: &Mach<T>, shape: Shape<'_>, vreg: VReg, site: Site) -> u32 {
        let (state, save) = (self.values[vreg.vreg()], self.saves.len() as u32);
        let sibling = |&era: &u32| self.eras[era as usize].earlier_sibling;
        let children = std::iter::successors(self.eras[state.era as usize].last_child, sibling);
        let mut children = children.map(|era| &self.eras[era as usize]);
        let child = children.find(|era| shape.dominates(era.block, site.block));
        let departure = child.expect("a definition dominates its uses").departure;
        // Storing at the start of the block frees the register for the call's arguments.
        let block = self.hoist(mach, shape, vreg, departure, state.era);
        let from = state.defined.max(mach.blocks[block as usize].insts.start);
        let (mut earlier, mut until) = (state.save, from);
        while let Some(old) = earlier.map(|old| &mut self.saves[old as usize])
            && shape.dominates(block, old.block)
        {
            (old.replacement, earlier, until) = (Some(save), old.earlier, until.max(old.until));
        }
        self.saves.push(Save { block, from, until, earlier, replacement: None, slot: 0 });
        self.copies.push(Transfer { before: from, is_reload: false, vreg, save });
        self.values[vreg.vreg()].save = Some(save);
        save
    }

    fn hide<T>(&mut self, mach: &mut Mach<T>, place: usize, save: u32) {
        let operand = mach.operands[place];
        mach.operands[place] =
            Operand::fixed_nonallocatable(PReg::new(PReg::MAX - 1, operand.class()));
        self.hidden.push(Hidden { place: place as u32, operand, save });
    }

    /// Lets stores whose stretches do not overlap share a slot. In a cycle that is no natural loop,
    /// stretches say nothing.
    fn assign_slots(&mut self, is_reducible: bool) {
        let mut order: Vec<_> =
            self.saves.iter_mut().filter(|it| it.replacement.is_none()).collect();
        order.sort_by_key(|save| save.from);
        let mut taken = BinaryHeap::new();
        for save in order {
            save.slot = match taken.peek() {
                Some(&Reverse((until, slot))) if is_reducible && until < save.from => {
                    taken.pop();
                    slot
                }
                _ => taken.len() as u32,
            };
            taken.push(Reverse((save.until, save.slot)));
        }
        self.slots = taken.len() as u32;
        for index in (0..self.saves.len()).rev() {
            if let Some(later) = self.saves[index].replacement {
                self.saves[index].slot = self.saves[later as usize].slot;
            }
        }
        self.copies.retain(|it| it.is_reload || self.saves[it.save as usize].replacement.is_none());
    }

    fn insert_copies<T>(&mut self, mach: &mut Mach<T>) {
        if self.copies.is_empty() {
            return;
        }
        let mut copies = std::mem::take(&mut self.copies);
        copies.sort_by_key(|copy| (copy.before, copy.is_reload));
        let mut old = std::mem::take(&mut mach.spare_insts);
        std::mem::swap(&mut old, &mut mach.insts);
        let (mut insts, mut pending) = (old.drain(..), copies.drain(..).peekable());
        for block in 0..mach.blocks.len() {
            let start = mach.insts.len() as u32;
            for (index, inst) in mach.blocks[block].insts.clone().zip(&mut insts) {
                while let Some(Transfer { is_reload, vreg, save, .. }) =
                    pending.next_if(|it| it.before == index)
                {
                    let first = mach.operands.len();
                    mach.operands.extend([Operand::reg_use(vreg), Operand::reg_def(vreg)]);
                    self.hide(mach, first + usize::from(!is_reload), save);
                    let (operands, effects) = (first as u32..first as u32 + 2, Effects::PURE);
                    let (op, source) = (MachOp::Copy, inst.source);
                    mach.insts.push(MachInst {
                        op,
                        effects,
                        ends: None,
                        clobbers: 0,
                        operands,
                        source,
                    });
                }
                mach.insts.push(inst);
            }
            mach.blocks[block].insts = start..mach.insts.len() as u32;
        }
        drop((insts, pending));
        (mach.spare_insts, self.copies) = (old, copies);
    }
}

/// Where a value is used.
#[derive(Clone, Copy)]
struct Site {
    block: u32,
    inst: u32,
    era: u32,
}

/// Whether the blocks from each value's definition to its last use add up to too many.
fn is_crowded<T>(mach: &Mach<T>) -> bool {
    let mut last_seen = vec![None; mach.is_root.len()];
    let mut total = 0;
    for (index, block) in mach.blocks.iter().enumerate() {
        let operands =
            indices(&block.insts).flat_map(|inst| mach.operands_of(inst)).map(|it| it.vreg());
        let passed =
            [&block.params, &block.jump_args].map(|range| &mach.block_values[indices(range)]);
        for vreg in operands.chain(passed.into_iter().flatten().copied()) {
            total += last_seen[vreg.vreg()].replace(index).map_or(0, |earlier| index - earlier);
        }
    }
    total > LIVE_BLOCKS_PER_INSTRUCTION * mach.insts.len()
}
