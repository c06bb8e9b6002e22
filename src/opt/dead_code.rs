//! Removes the instructions and block parameters that nothing observable depends on. That takes in
//! unused loads, cycles of parameters, and allocations that are only ever stored into.
//!
//! Changes no edge.

use crate::entity::Table;
use crate::ir::variables::is_handler;
use crate::ir::{Cfg, Function, Mutability, Op, Value, params};

const NONE: u32 = u32::MAX;

/// Reusable memory for the pass.
#[derive(Default)]
pub(super) struct Sweeper {
    live: Table<Value, bool>,
    /// For a parameter or an allocation, the start of a list in `inputs` of what flows into it.
    first_input: Table<Value, u32>,
    inputs: Vec<(Value, u32)>,
    pending: Vec<Value>,
}

impl Sweeper {
    pub fn run(&mut self, func: &mut Function, cfg: &Cfg) {
        self.live.reset(func.value_count(), false);
        self.first_input.reset(func.value_count(), NONE);
        self.inputs.clear();
        self.find_roots(func, cfg);
        while let Some(value) = self.pending.pop() {
            func.args(value).iter().for_each(|&arg| self.mark(arg));
            let mut next = self.first_input[value];
            while let Some(&(input, rest)) = self.inputs.get(next as usize) {
                self.mark(input);
                next = rest;
            }
        }
        let (live, mut dead_params) = (&self.live, false);
        for &block in cfg.order() {
            func.blocks[block].insts.retain(|&inst| live[inst]);
            dead_params |= func.params(block).iter().any(|&param| !live[param]);
        }
        if dead_params {
            params::remove(func, cfg, |param| !live[param]);
        }
    }

    fn find_roots(&mut self, func: &Function, cfg: &Cfg) {
        func.params(func.entry()).iter().for_each(|&param| self.mark(param));
        for &block in cfg.order() {
            if let Some(&exception) = func.params(block).first()
                && is_handler(func, cfg, block)
            {
                self.mark(exception);
            }
            for &inst in func.insts(block) {
                let into_new_block = || func.op(func.args(inst)[0]) == Op::Alloc;
                match func.op(inst) {
                    op @ (Op::Jump(_) | Op::Try(_)) => {
                        self.live[inst] = true;
                        for (&param, &arg) in params::fed_by(func, op).iter().zip(func.args(inst)) {
                            self.feed(param, arg);
                        }
                    }
                    Op::Update(param) => self.feed(param, inst),
                    Op::Store(access) if access.mutability == Mutability::Volatile => {
                        self.mark(inst)
                    }
                    Op::Store(_) | Op::StoreRef(_) if into_new_block() => {
                        self.feed(func.args(inst)[0], inst);
                    }
                    Op::Alloc => {}
                    _ if func.effects(inst).is_observable() => self.mark(inst),
                    _ => {}
                }
            }
        }
    }

    /// Notes that `input` is needed if `receiver` is.
    fn feed(&mut self, receiver: Value, input: Value) {
        let rest = std::mem::replace(&mut self.first_input[receiver], self.inputs.len() as u32);
        self.inputs.push((input, rest));
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live[value], true) {
            self.pending.push(value);
        }
    }
}
