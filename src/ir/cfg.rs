//! The shape of a function's control flow: order, predecessors and dominators.

use super::{Block, Function};
use crate::entity::{Entity, Table};

const UNREACHED: u32 = u32::MAX;

/// Facts about the reachable blocks of a function. They hold until an edge changes.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    order: Vec<Block>,
    nodes: Table<Block, Node>,
    predecessors: Vec<Block>,
    stack: Vec<(Block, u32)>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    /// The index in `order`.
    rank: u32,
    first_predecessor: u32,
    predecessor_count: u32,
    dominator: Block,
    /// The block dominates exactly those whose `tree_start` is among these `tree_size` numbers.
    tree_start: u32,
    tree_size: u32,
    /// How many of those numbers are given out.
    tree_used: u32,
}

impl Cfg {
    /// Analyses `func`.
    pub fn new(func: &Function) -> Cfg {
        let mut cfg = Cfg::default();
        cfg.compute(func);
        cfg
    }

    /// Analyses `func`, reusing this value's memory.
    pub fn compute(&mut self, func: &Function) {
        self.compute_edges(func);
        self.find_dominators();
    }

    /// Finds the order and the predecessors only, leaving dominators unknown.
    pub(crate) fn compute_edges(&mut self, func: &Function) {
        let blank = Node {
            rank: UNREACHED,
            first_predecessor: 0,
            predecessor_count: 0,
            dominator: func.entry(),
            tree_start: 0,
            tree_size: 1,
            tree_used: 1,
        };
        self.nodes.reset(func.block_count(), blank);
        self.search(func);
        self.list_predecessors(func);
    }

    /// The reachable blocks in reverse postorder, earlier successors first where there is a choice.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The index of a reachable block in [`Cfg::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> usize {
        self.nodes[block].rank as usize
    }

    /// Whether the entry reaches the block.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes.get(block).is_some_and(|node| node.rank != UNREACHED)
    }

    /// The reachable blocks that go to this one, in order, once for each edge.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let node = &self.nodes[block];
        &self.predecessors[node.first_predecessor as usize..][..node.predecessor_count as usize]
    }

    /// Whether an edge comes to this block from itself or a later one. Every cycle has such a block.
    #[inline]
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.predecessors(block).last().is_some_and(|&last| self.rank(last) >= self.rank(block))
    }

    /// The nearest other block on every path to this one. The entry gives itself.
    pub fn immediate_dominator(&self, block: Block) -> Block {
        self.nodes[block].dominator
    }

    /// Whether every path to `block` passes through `dominator`. Both are reachable.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let above = &self.nodes[dominator];
        self.nodes[block].tree_start.wrapping_sub(above.tree_start) < above.tree_size
    }

    /// Lists the reachable blocks so that each is followed by all that it dominates. As in
    /// [`Cfg::order`], a block comes after its predecessors of lower rank.
    pub(crate) fn list_preorder(&self, blocks: &mut Vec<Block>) {
        blocks.clone_from(&self.order);
        for &block in &self.order {
            blocks[self.nodes[block].tree_start as usize] = block;
        }
    }

    /// Whether this is the header of a cycle that control can enter without passing through it.
    pub fn is_entered_sideways(&self, block: Block) -> bool {
        let later = |from: &&Block| self.rank(**from) >= self.rank(block);
        let mut back_edges = self.predecessors(block).iter().rev().take_while(later);
        back_edges.any(|&from| !self.dominates(block, from))
    }

    fn search(&mut self, func: &Function) {
        self.order.clear();
        self.nodes[func.entry()].rank = 0;
        self.stack.push((func.entry(), 0));
        while let Some((block, visited)) = self.stack.last_mut() {
            let Some(&next) = func.successors(*block).iter().nth_back(*visited as usize) else {
                self.order.push(*block);
                self.stack.pop();
                continue;
            };
            *visited += 1;
            let node = &mut self.nodes[next];
            node.predecessor_count += 1;
            if node.rank == UNREACHED {
                node.rank = 0;
                self.stack.push((next, 0));
            }
        }
        self.order.reverse();
    }

    fn list_predecessors(&mut self, func: &Function) {
        let mut total = 0;
        for (rank, &block) in self.order.iter().enumerate() {
            let node = &mut self.nodes[block];
            (node.rank, node.first_predecessor) = (rank as u32, total);
            total += std::mem::take(&mut node.predecessor_count);
        }
        self.predecessors.resize(total as usize, Block::new(0));
        for &block in &self.order {
            for &successor in func.successors(block) {
                let node = &mut self.nodes[successor];
                self.predecessors[(node.first_predecessor + node.predecessor_count) as usize] =
                    block;
                node.predecessor_count += 1;
            }
        }
    }

    /// Cooper, Harvey and Kennedy's iteration. The first round ignores edges from later blocks, and
    /// is already exact if each of those goes to a dominator, as in all reducible graphs.
    fn find_dominators(&mut self) {
        self.refine_dominators(false);
        self.number_tree();
        if self.order.iter().any(|&block| self.is_entered_sideways(block)) {
            while self.refine_dominators(true) {}
            for &block in &self.order {
                (self.nodes[block].tree_size, self.nodes[block].tree_used) = (1, 1);
            }
            self.number_tree();
        }
    }

    fn refine_dominators(&mut self, with_back_edges: bool) -> bool {
        let mut changed = false;
        for rank in 1..self.order.len() {
            let block = self.order[rank];
            // Latest first: the candidate then only climbs, which keeps a chain of tests that all
            // exit to one block linear.
            let predecessors = self.predecessors(block).iter().rev().copied();
            let known = predecessors.filter(|&from| with_back_edges || self.rank(from) < rank);
            let dominator = known.reduce(|a, b| self.common_dominator(a, b));
            let dominator = dominator.expect("an earlier block reaches it");
            changed |= std::mem::replace(&mut self.nodes[block].dominator, dominator) != dominator;
        }
        changed
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.nodes[*later].dominator;
        }
        a
    }

    fn number_tree(&mut self) {
        for &block in self.order[1..].iter().rev() {
            let Node { dominator, tree_size, .. } = self.nodes[block];
            self.nodes[dominator].tree_size += tree_size;
        }
        for &block in &self.order[1..] {
            let Node { dominator, tree_size, .. } = self.nodes[block];
            let parent = &mut self.nodes[dominator];
            let start = parent.tree_start + parent.tree_used;
            parent.tree_used += tree_size;
            self.nodes[block].tree_start = start;
        }
    }
}
