//! Turning what a front end built into the form that the passes expect.

use super::Builder;
use crate::ir::variables::Unassigned;
use crate::ir::{Block, Cfg, Function, Op, Rule, VerifyError, limits, verify};

impl Builder {
    /// Ends the function, putting its variables into SSA form.
    pub fn finish(self) -> Result<Function, VerifyError> {
        let mut func = self.func;
        if let Some((rule, position)) = self.misuse {
            return Err(VerifyError::in_function(&func, position, rule));
        }
        if func.value_count() > limits::INSTRUCTIONS {
            return Err(VerifyError::in_function(&func, None, Rule::TooLarge));
        }
        let mut cfg = Cfg::default();
        if func.split_edges(&mut cfg) {
            cfg.compute_edges(&func);
        }
        verify::check_control_flow(&func, &cfg)?;
        match self.variables.resolve(&mut func, &cfg, false) {
            Ok(()) => Ok(func),
            Err(Unassigned(var)) => {
                Err(VerifyError::in_function(&func, None, Rule::Unassigned(var)))
            }
        }
    }
}

/// Puts a block with a `jump` on each other edge that merges control or closes a handler.
fn split_edges(func: &mut Function, cfg: &Cfg) -> bool {
    let blocks_before = func.block_count();
    for &block in cfg.order() {
        let Some(&last) = func.insts(block).last() else { continue };
        let (edges, handler) = match func.op(last) {
            Op::Branch(_) | Op::Switch(_) => (func.successors(block).len(), func.handler(block)),
            Op::Try([_, handler]) => (1, Some(handler)),
            _ => continue,
        };
        for edge in 0..edges {
            let target = func.successors(block)[edge];
            // A switch that shares its cases with another finds its edges split already.
            let merges = !cfg.is_reachable(target) || cfg.predecessors(target).len() > 1;
            if merges || func.handler(target) != handler {
                func.successors_mut(block)[edge] = func.add_edge_block(handler, target);
            }
        }
    }
    func.block_count() > blocks_before
}

impl Function {
    /// Restores edge-split form. Returns whether that added blocks; if not, `cfg` has the edges.
    pub(crate) fn split_edges(&mut self, cfg: &mut Cfg) -> bool {
        cfg.compute_edges(self);
        split_edges(self, cfg)
    }

    /// Makes a block under `handler` that only jumps to `target`.
    pub(crate) fn add_edge_block(&mut self, handler: Option<Block>, target: Block) -> Block {
        let block = self.add_block(handler);
        self.add_jump(block, target, &[]);
        block
    }
}
