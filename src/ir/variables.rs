//! SSA construction: turns reads and writes of mutable variables into values and block parameters.
//!
//! A read that its own block cannot answer gets a placeholder. Once all edges are known, each
//! placeholder is traced backwards, and every join on the way gets a parameter; those that turn
//! out to receive only one value are removed again.

use super::params::{self, Aliases};
use super::{Block, Cfg, Function, Op, Type, Value};
use crate::entity::{Entity, Table};
use rustc_hash::FxHashMap;

entity! {
    /// A mutable variable of a function under construction.
    pub Var "var"
}

#[derive(Default)]
pub(crate) struct Variables {
    pub types: Table<Var, Type>,
    /// The value of a variable at the end of a block, as far as the block is built.
    latest: FxHashMap<(Block, Var), Value>,
    placeholders: Vec<(Block, Var, Value)>,
    /// The writes in blocks where a handler is open, which may have to hear of them.
    guarded_writes: Vec<Write>,
}

struct Write {
    block: Block,
    /// How many of the block's instructions come before it.
    index: usize,
    var: Var,
    value: Value,
}

/// Some path reaches a read of this variable without writing it.
#[derive(Debug)]
pub(crate) struct Unassigned(pub Var);

impl Variables {
    /// Writes `var` after the instructions that `block` has so far.
    pub fn write(&mut self, func: &Function, block: Block, var: Var, value: Value) {
        self.latest.insert((block, var), value);
        if func.handler(block).is_some() {
            self.guarded_writes.push(Write { block, index: func.insts(block).len(), var, value });
        }
    }

    /// Reads `var` after the writes that `block` has so far.
    pub fn read(&mut self, func: &mut Function, block: Block, var: Var) -> Value {
        *self.latest.entry((block, var)).or_insert_with(|| {
            let placeholder = func.create(Op::Param(block), self.types[var], &[], None);
            self.placeholders.push((block, var, placeholder));
            placeholder
        })
    }

    /// Replaces all placeholders. With `capture`, a variable that is live into a handler stays a
    /// parameter of it even if it has only one value.
    pub fn resolve(self, func: &mut Function, cfg: &Cfg, capture: bool) -> Result<(), Unassigned> {
        if self.placeholders.is_empty() {
            return Ok(());
        }
        let first_param = func.value_count();
        let mut tracer = Tracer { func, cfg, vars: &self, at_start: <_>::default(), new: vec![] };
        let mut found = Vec::with_capacity(self.placeholders.len());
        for &(block, var, placeholder) in &self.placeholders {
            if cfg.is_reachable(block) {
                found.push((placeholder, tracer.value_at_start(block, var)?));
            }
        }
        tracer.pass_arguments()?;
        tracer.update_handlers();
        let mut aliases = Aliases::new(func);
        for (placeholder, value) in found {
            aliases.set(placeholder, value);
        }
        params::remove_redundant(func, cfg, aliases, |func, param| {
            let captured =
                matches!(func.op(param), Op::Param(block) if is_handler(func, cfg, block));
            param.index() >= first_param && !(capture && captured)
        });
        Ok(())
    }
}

/// Whether a reachable block is the handler of a `try`.
pub(crate) fn is_handler(func: &Function, cfg: &Cfg, block: Block) -> bool {
    matches!(*cfg.predecessors(block), [from]
        if matches!(func.op(func.terminator(from)), Op::Try([_, handler]) if handler == block))
}

struct Tracer<'a> {
    func: &'a mut Function,
    cfg: &'a Cfg,
    vars: &'a Variables,
    at_start: FxHashMap<(Block, Var), Value>,
    /// The parameters made so far, in the order that each block has them.
    new: Vec<(Block, Var)>,
}

impl Tracer<'_> {
    fn value_at_start(&mut self, start: Block, var: Var) -> Result<Value, Unassigned> {
        let mut block = start;
        let value = loop {
            if let Some(&value) = self.at_start.get(&(block, var)) {
                break value;
            }
            match *self.cfg.predecessors(block) {
                _ if block == self.func.entry() => return Err(Unassigned(var)),
                [from] if !is_handler(self.func, self.cfg, block) => {
                    match self.vars.latest.get(&(from, var)) {
                        Some(&value) => break value,
                        None => block = from,
                    }
                }
                _ => {
                    self.new.push((block, var));
                    break self.func.add_param(block, self.vars.types[var]);
                }
            }
        };
        let mut passed = start;
        self.at_start.insert((passed, var), value);
        while passed != block {
            passed = self.cfg.predecessors(passed)[0];
            self.at_start.insert((passed, var), value);
        }
        Ok(value)
    }

    fn pass_arguments(&mut self) -> Result<(), Unassigned> {
        let mut arguments = Vec::new();
        let mut next = 0;
        while let Some(&(block, var)) = self.new.get(next) {
            next += 1;
            for &from in self.cfg.predecessors(block) {
                let value = match self.vars.latest.get(&(from, var)) {
                    Some(&value) => value,
                    None => self.value_at_start(from, var)?,
                };
                arguments.push((self.func.terminator(from), value));
            }
        }
        arguments.sort_by_key(|&(terminator, _)| terminator);
        for group in arguments.chunk_by(|a, b| a.0 == b.0) {
            let old = self.func.args(group[0].0).iter().copied();
            let all: Vec<_> = old.chain(group.iter().map(|&(_, value)| value)).collect();
            self.func.set_args(group[0].0, &all);
        }
        Ok(())
    }

    /// Follows each write with an `update` of every open handler that reads the variable.
    fn update_handlers(&mut self) {
        let mut updates = Vec::new();
        for write in self.vars.guarded_writes.iter().filter(|w| self.cfg.is_reachable(w.block)) {
            let handlers = self.func.handlers(write.block);
            let params = handlers.filter_map(|handler| self.at_start.get(&(handler, write.var)));
            updates.extend(params.map(|&param| (write, param)));
        }
        updates.sort_by_key(|(write, _)| write.block);
        for group in updates.chunk_by(|a, b| a.0.block == b.0.block) {
            let block = group[0].0.block;
            let old = std::mem::take(&mut self.func.blocks[block].insts);
            let (mut insts, mut copied) = (Vec::with_capacity(old.len() + group.len()), 0);
            for &(write, param) in group {
                insts.extend_from_slice(&old[copied..write.index]);
                copied = write.index;
                insts.push(self.func.create(Op::Update(param), Type::Void, &[write.value], None));
            }
            insts.extend_from_slice(&old[copied..]);
            self.func.blocks[block].insts = insts;
        }
    }
}
