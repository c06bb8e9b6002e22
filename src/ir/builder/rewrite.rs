//! The builder as a tool for passes: replacing instructions of a finished function by sequences.

use super::Builder;
use crate::ir::{Block, Function, Op, Value};

impl<'f> Builder<&'f mut Function> {
    pub(crate) fn edit(func: &'f mut Function) -> Self {
        Builder::at_entry(func)
    }

    /// Builds `block` afresh. `visit` sees each old instruction in turn, with its position in
    /// force, and emits whatever should stand in its place.
    pub(crate) fn rewrite<E>(
        &mut self,
        block: Block,
        mut visit: impl FnMut(&mut Self, Value) -> Result<(), E>,
    ) -> Result<(), E> {
        let insts = &mut self.func.blocks[block].insts;
        let old = std::mem::replace(insts, Vec::with_capacity(insts.len() + 8));
        self.switch_to(block);
        old.into_iter().try_for_each(|inst| {
            self.position = self.func.position(inst);
            visit(self, inst)
        })
    }

    /// Emits an old instruction as it is.
    pub(crate) fn keep(&mut self, inst: Value) {
        self.append(inst);
    }

    /// Makes an old instruction take the place of the last one emitted, which has no users yet.
    pub(crate) fn keep_last_as(&mut self, inst: Value) {
        let block = self.block.expect("the block goes on");
        let last = self.func.blocks[block].insts.pop().expect("something was emitted");
        let args = super::Values::from(self.func.args(last));
        self.keep_as(inst, self.func.op(last), &args);
    }

    /// Emits an old instruction with a new operation and operands, so that its users stay right.
    pub(crate) fn keep_as(&mut self, inst: Value, op: Op, args: &[Value]) {
        self.func.replace(inst, op, args);
        self.append(inst);
    }
}
