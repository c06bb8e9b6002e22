//! Finds the natural loops of a function, and what goes on in each.

use super::{Block, Cfg, Conv, Effects, Function, Op};
use crate::entity::Table;

entity! {
    /// A natural loop. Inner loops come before the loops around them.
    pub(crate) LoopId "loop"
}

pub(crate) struct Loop {
    /// The block that dominates the others.
    pub header: Block,
    /// The block that jumps to the header from outside, if only one does.
    pub entry: Option<Block>,
    pub parent: Option<LoopId>,
    /// Whether no loop lies in it.
    pub is_innermost: bool,
    /// Whether it has a call that destroys registers and is not cold.
    pub calls: bool,
    /// Whether anything in it may change memory.
    pub writes: bool,
}

#[derive(Default)]
pub(crate) struct Loops {
    pub loops: Table<LoopId, Loop>,
    innermost: Table<Block, Option<LoopId>>,
    /// For each loop, itself or one around it: a union-find structure.
    outer: Table<LoopId, LoopId>,
    pending: Vec<Block>,
}

impl Loops {
    /// Analyses `func`, and returns whether it has a loop.
    pub fn compute(&mut self, func: &Function, cfg: &Cfg) -> bool {
        self.loops.clear();
        self.outer.clear();
        self.innermost.reset(func.block_count(), None);
        for &header in cfg.order().iter().rev().filter(|&&block| cfg.is_loop_header(block)) {
            self.gather(func, cfg, header);
        }
        !self.loops.is_empty()
    }

    /// The innermost loop that a block is in.
    pub fn innermost(&self, block: Block) -> Option<LoopId> {
        self.innermost[block]
    }

    /// Walks backwards from the edges that return to `header`, stepping over inner loops.
    fn gather(&mut self, func: &Function, cfg: &Cfg, header: Block) {
        let predecessors = cfg.predecessors(header);
        self.pending.extend(predecessors.iter().filter(|&&from| cfg.dominates(header, from)));
        if self.pending.is_empty() {
            return;
        }
        let entry = (predecessors.len() == self.pending.len() + 1).then_some(predecessors[0]);
        let id = self.loops.push(Loop {
            header,
            entry,
            parent: None,
            is_innermost: true,
            calls: false,
            writes: false,
        });
        self.outer.push(id);
        self.add(func, id, header);
        while let Some(block) = self.pending.pop() {
            match self.innermost[block].map(|inner| self.outermost(inner)) {
                None => {
                    self.add(func, id, block);
                    self.pending.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    (self.outer[inner], self.loops[inner].parent) = (id, Some(id));
                    self.loops[id].is_innermost = false;
                    self.loops[id].calls |= self.loops[inner].calls;
                    self.loops[id].writes |= self.loops[inner].writes;
                    self.pending.extend(cfg.predecessors(self.loops[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    fn add(&mut self, func: &Function, id: LoopId, block: Block) {
        self.innermost[block] = Some(id);
        let it = &mut self.loops[id];
        for &inst in func.insts(block) {
            it.writes |= func.effects(inst).any(Effects::WRITES);
            match func.op(inst) {
                Op::Call(callee) if func.signatures()[callee].conv != Conv::Preserving => {
                    it.calls |= !func.is_cold(block);
                }
                // Blocks that seem to leave the loop may raise their way back into it.
                Op::Try(_) => (it.calls, it.writes) = (true, true),
                _ => {}
            }
        }
    }

    fn outermost(&mut self, mut id: LoopId) -> LoopId {
        while self.outer[id] != id {
            self.outer[id] = self.outer[self.outer[id]];
            id = self.outer[id];
        }
        id
    }
}
