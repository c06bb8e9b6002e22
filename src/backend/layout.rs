//! The order of blocks.
//!
//! The allocator needs every block after its dominators, and guesses loop depths from the order,
//! so each loop is contiguous. Cold blocks keep their place until emission moves them to the end.

use crate::ir::loops::{LoopId, Loops};
use crate::ir::{Block, Cfg, Function, Op, Table};
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Layout {
    pub order: Vec<Block>,
    pub cold: Table<Block, bool>,
    pub loops: Loops,
    /// The part of `order` that each loop takes.
    pub extents: Table<LoopId, Range<u32>>,
    /// Whether every cycle is one of `loops`.
    pub is_reducible: bool,
}

impl Layout {
    pub fn compute(&mut self, func: &Function, cfg: &Cfg) {
        self.order.clear();
        if self.loops.compute(func, cfg) {
            self.order_by_loops(func, cfg);
        } else {
            self.order.extend_from_slice(cfg.order());
        }
        self.is_reducible = !cfg.order().iter().any(|&block| cfg.is_entered_sideways(block));
        self.find_cold_blocks(func, cfg);
    }

    /// A topological sort of the forward edges that finishes each loop before it leaves it.
    fn order_by_loops(&mut self, func: &Function, cfg: &Cfg) {
        let is_forward = |from: Block, to: Block| cfg.rank(from) < cfg.rank(to);
        let mut waiting_for = Table::filled(func.block_count(), 0);
        for &block in cfg.order() {
            let predecessors = cfg.predecessors(block).iter();
            waiting_for[block] = predecessors.filter(|&&from| is_forward(from, block)).count();
        }
        let Loops { loops, .. } = &self.loops;
        let loop_headed_by =
            |block| self.loops.innermost(block).filter(|&id| loops[id].header == block);
        let loop_around = |block| {
            loop_headed_by(block).map_or(self.loops.innermost(block), |id| loops[id].parent)
        };
        // For each open loop, the blocks of it that can come next.
        let mut open = vec![(None, vec![func.entry()])];
        self.extents.reset(loops.len(), 0..0);
        while let Some((id, ready)) = open.last_mut() {
            let Some(block) = ready.pop() else {
                id.inspect(|&id| self.extents[id].end = self.order.len() as u32);
                open.pop();
                continue;
            };
            self.order.push(block);
            if let Some(id) = loop_headed_by(block) {
                self.extents[id].start = self.order.len() as u32 - 1;
                open.push((Some(id), Vec::new()));
            }
            for &next in func.successors(block).iter().rev().filter(|&&to| is_forward(block, to)) {
                waiting_for[next] -= 1;
                if waiting_for[next] == 0 {
                    let home = open.iter_mut().rfind(|(id, _)| *id == loop_around(next));
                    home.expect("a loop is open until all its blocks are placed").1.push(next);
                }
            }
        }
    }

    /// A block is cold if it is marked so, follows only cold blocks, or leads only to them or to a
    /// raise or trap.
    fn find_cold_blocks(&mut self, func: &Function, cfg: &Cfg) {
        self.cold.reset(func.block_count(), false);
        for &block in &self.order[1..] {
            let earlier = |from: &&Block| cfg.rank(**from) < cfg.rank(block);
            let mut predecessors = cfg.predecessors(block).iter().filter(earlier);
            self.cold[block] = func.is_cold(block) || predecessors.all(|&from| self.cold[from]);
        }
        for &block in self.order[1..].iter().rev() {
            self.cold[block] |= match func.successors(block) {
                [] => matches!(func.op(func.terminator(block)), Op::Raise(_) | Op::Trap),
                successors => successors.iter().all(|&next| self.cold[next]),
            };
        }
    }
}
