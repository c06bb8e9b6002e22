//! Removes blocks: jumps go past joins that only jump on, a branch or switch loses the arms that do
//! the same as another, and a block takes in a successor that is its alone.
//!
//! Works best once `simplify` has moved constants away and `dead_code` has removed parameters.
//! An empty block on the edge from a branch to a join stays, as the IR demands.

use crate::entity::Table;
use crate::ir::{Block, CasesId, Cfg, Function, Op, Value, Values};
use rustc_hash::FxHashMap;

/// Reusable memory for the pass.
#[derive(Default)]
pub(super) struct Merger {
    /// How many edges go to each block.
    edges: Table<Block, u32>,
}

impl Merger {
    /// Keeps `cfg` valid.
    pub fn run(&mut self, func: &mut Function, cfg: &mut Cfg) {
        if cfg.order().len() == 1 {
            return;
        }
        self.edges.reset(func.block_count(), 0);
        for &block in cfg.order() {
            self.edges[block] = cfg.predecessors(block).len() as u32;
        }
        let mut changed = false;
        // Backwards, so that whatever a block leads to is already as short as it gets.
        for &block in cfg.order().iter().rev() {
            changed |= match func.op(func.terminator(block)) {
                Op::Jump(_) => self.skip_join(func, cfg, block),
                Op::Branch(arms) => self.merge_branch(func, block, arms),
                Op::Switch(cases) => self.merge_cases(func, cases),
                _ => false,
            };
        }
        for &block in cfg.order() {
            while self.absorb_successor(func, block) {
                changed = true;
            }
        }
        if changed {
            cfg.compute(func);
        }
    }

    /// Sends a jump on to where its target jumps, if that does nothing else.
    fn skip_join(&mut self, func: &mut Function, cfg: &Cfg, block: Block) -> bool {
        let jump = func.terminator(block);
        let join = func.successors(block)[0];
        let Some((target, args)) = only_jump(func, join) else { return false };
        let params = func.params(join);
        // A block that the join dominates may use its parameters. A loop keeps its one way in.
        let leads_in = cfg.dominates(join, target) && (!params.is_empty() || self.edges[join] > 1);
        if leads_in || cfg.is_loop_header(join) || params.len().max(args.len()) > MAX_ARGUMENTS {
            return false;
        }
        let passed = |&arg: &Value| match params.iter().position(|&param| param == arg) {
            Some(index) => func.args(jump)[index],
            None => arg,
        };
        let args: Values = args.iter().map(passed).collect();
        func.replace(jump, Op::Jump(target), &args);
        func.blocks[block].cold |= func.is_cold(join) && block != func.entry();
        self.edges[target] += 1;
        self.remove_edge(func, join);
        true
    }

    fn merge_branch(&mut self, func: &mut Function, block: Block, arms: [Block; 2]) -> bool {
        let [Some(then), Some(otherwise)] = arms.map(|arm| only_jump(func, arm)) else {
            return false;
        };
        if then != otherwise {
            return false;
        }
        let (target, args) = (then.0, Values::from_slice(then.1));
        func.replace(func.terminator(block), Op::Jump(target), &args);
        self.edges[target] += 1;
        arms.into_iter().for_each(|arm| self.remove_edge(func, arm));
        true
    }

    fn merge_cases(&mut self, func: &mut Function, cases: CasesId) -> bool {
        let old = &func.cases()[cases].targets;
        let mut first_with = FxHashMap::default();
        let (mut targets, mut renumbered, mut dropped) = (Vec::new(), Vec::new(), Vec::new());
        for &arm in old {
            let next = targets.len() as u32;
            let index =
                only_jump(func, arm).map_or(next, |jump| *first_with.entry(jump).or_insert(next));
            if index == next { &mut targets } else { &mut dropped }.push(arm);
            renumbered.push(index);
        }
        dropped.iter().for_each(|&arm| self.remove_edge(func, arm));
        let cases = &mut func.cases[cases];
        cases.targets = targets;
        cases.entries.iter_mut().for_each(|(_, target)| *target = renumbered[*target as usize]);
        !dropped.is_empty()
    }

    /// Counts one edge less to a block that only jumps.
    fn remove_edge(&mut self, func: &Function, block: Block) {
        self.edges[block] -= 1;
        if self.edges[block] == 0 {
            self.edges[func.successors(block)[0]] -= 1;
        }
    }

    fn absorb_successor(&mut self, func: &mut Function, block: Block) -> bool {
        if self.edges[block] == 0 && block != func.entry() {
            return false;
        }
        let Op::Jump(next) = func.op(func.terminator(block)) else { return false };
        if self.edges[next] > 1
            || !func.params(next).is_empty()
            || func.handler(next) != func.handler(block)
        {
            return false;
        }
        self.edges[next] = 0;
        let (mut insts, cold) = (std::mem::take(&mut func.blocks[next].insts), func.is_cold(next));
        let is_entry = block == func.entry();
        let data = &mut func.blocks[block];
        data.insts.pop();
        data.cold |= cold && data.insts.is_empty() && !is_entry;
        data.insts.append(&mut insts);
        true
    }
}

/// Skipping a join copies its arguments to every jump that goes there.
const MAX_ARGUMENTS: usize = 16;

/// The target and arguments of a block that only jumps.
fn only_jump(func: &Function, block: Block) -> Option<(Block, &[Value])> {
    let &[only] = func.insts(block) else { return None };
    if let Op::Jump(target) = func.op(only) { Some((target, func.args(only))) } else { None }
}
