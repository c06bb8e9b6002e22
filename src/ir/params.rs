//! Removing block parameters, with the arguments and updates that feed them.

use super::{Block, Cfg, Function, Op, Value, Values};
use crate::entity::{Entity, Table};

/// Values that stand for others, until [`Aliases::apply`] rewrites their uses.
pub(crate) struct Aliases(Table<Value, Value>);

impl Aliases {
    pub fn new(func: &Function) -> Aliases {
        Aliases((0..func.value_count()).map(Value::new).collect())
    }

    /// Makes `value` stand for `original`, which must not itself stand for `value`.
    pub fn set(&mut self, value: Value, original: Value) {
        self.0[value] = original;
    }

    pub fn resolve(&mut self, mut value: Value) -> Value {
        while self.0[value] != value {
            let next = self.0[self.0[value]];
            self.0[value] = next;
            value = next;
        }
        value
    }

    pub fn apply(&mut self, func: &mut Function) {
        func.map_operands(|operand| self.resolve(operand));
    }
}

/// The parameters that the arguments of a block's `jump` or `try` go to.
pub(crate) fn fed_by(func: &Function, terminator: Op) -> &[Value] {
    match terminator {
        Op::Jump(target) => func.params(target),
        Op::Try([_, handler]) => &func.params(handler)[1..],
        _ => &[],
    }
}

/// Calls `visit` with each parameter and each value that some instruction gives it.
pub(crate) fn for_each_input(func: &Function, cfg: &Cfg, mut visit: impl FnMut(Value, Value)) {
    for &block in cfg.order() {
        let Some(&last) = func.insts(block).last() else { continue };
        for (&param, &input) in fed_by(func, func.op(last)).iter().zip(func.args(last)) {
            visit(param, input);
        }
        if func.handler(block).is_some() {
            for &inst in func.insts(block) {
                if let (Op::Update(param), &[input]) = (func.op(inst), func.args(inst)) {
                    visit(param, input);
                }
            }
        }
    }
}

/// Removes each `candidate` parameter that only ever receives one other value, and applies
/// `aliases` along with the new ones. Returns whether it removed any.
pub(crate) fn remove_redundant(
    func: &mut Function,
    cfg: &Cfg,
    mut aliases: Aliases,
    candidate: impl Fn(&Function, Value) -> bool,
) -> bool {
    let mut inputs = Vec::new();
    for_each_input(func, cfg, |param, input| {
        if candidate(func, param) {
            inputs.push((param, input));
        }
    });
    let rank = |param| if let Op::Param(block) = func.op(param) { cfg.rank(block) } else { 0 };
    inputs.sort_unstable_by_key(|&(param, _)| (rank(param), param));
    let mut open: Vec<_> = inputs.chunk_by(|a, b| a.0 == b.0).collect();
    let candidates = open.len();
    loop {
        let before = open.len();
        open.retain(|inputs| {
            let param = inputs[0].0;
            let resolved = inputs.iter().map(|&(_, input)| aliases.resolve(input));
            let mut others = resolved.filter(|&input| input != param);
            let Some(only) = others.next() else { return true };
            let needed = others.any(|input| input != only);
            if !needed {
                aliases.set(param, only);
            }
            needed
        });
        if open.len() == before {
            break;
        }
        // Redundancy spreads down a chain of joins, and up a nest of loops.
        open.reverse();
    }
    let removed = open.len() < candidates;
    if removed {
        remove(func, cfg, |param| aliases.0[param] != param);
    }
    aliases.apply(func);
    removed
}

/// Removes the `doomed` parameters. None is the function's own, or an exception.
pub(crate) fn remove(func: &mut Function, cfg: &Cfg, doomed: impl Fn(Value) -> bool) {
    for &block in cfg.order() {
        let Some(&last) = func.insts(block).last() else { continue };
        let params = fed_by(func, func.op(last));
        if params.iter().any(|&param| doomed(param)) {
            let pairs = params.iter().zip(func.args(last));
            let kept: Values = pairs.filter(|pair| !doomed(*pair.0)).map(|pair| *pair.1).collect();
            func.set_args(last, &kept);
        }
        if func.handler(block).is_some() {
            remove_updates(func, block, &doomed);
        }
    }
    for &block in cfg.order() {
        func.blocks[block].params.retain(|param| !doomed(*param));
    }
}

fn remove_updates(func: &mut Function, block: Block, doomed: impl Fn(Value) -> bool) {
    let mut insts = std::mem::take(&mut func.blocks[block].insts);
    insts.retain(|&inst| !matches!(func.op(inst), Op::Update(param) if doomed(param)));
    func.blocks[block].insts = insts;
}
