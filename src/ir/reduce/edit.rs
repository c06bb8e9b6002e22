//! The ways to make a module smaller.

use super::tidy::instructions;
use crate::entity::Entity;
use crate::ir::params::{self, Aliases};
use crate::ir::{Block, Cfg, Function, Linkage, Module, Op, Type, Value};

#[derive(Clone, Copy)]
pub(super) enum Edit {
    /// Makes a function local, so that it goes if nothing uses it.
    Hide,
    /// Empties a function.
    Stub,
    /// Makes a branch or switch always go to its first successor, or its last.
    Decide { last: bool },
    /// Drops an instruction, with a constant for its value.
    Drop,
    /// Ends a block by returning constants.
    Return,
    /// Runs the body of a `try` with no handler.
    Unguard,
    /// Goes straight to the handler of a `try`.
    Catch,
    /// Replaces a value by its operand with this index.
    Bypass(usize),
    /// Replaces a block's parameter by a constant.
    FixParam,
    /// Appends a block to its only predecessor.
    Merge,
    /// Replaces a function's parameter by a constant, and passes it no more.
    DropParam,
    /// Forgets a function's source positions.
    DropPositions,
}

/// Where an edit applies.
pub(super) struct Site {
    function: usize,
    block: Block,
    value: Value,
}

impl Edit {
    /// The coarsest come first.
    pub const ALL: &[Edit] = &[
        Edit::Hide,
        Edit::Stub,
        Edit::DropPositions,
        Edit::Decide { last: true },
        Edit::Decide { last: false },
        Edit::Drop,
        Edit::Unguard,
        Edit::Catch,
        Edit::Return,
        Edit::Merge,
        Edit::Bypass(0),
        Edit::Bypass(1),
        Edit::FixParam,
        Edit::DropParam,
    ];

    pub fn sites(self, module: &Module) -> Vec<Site> {
        let mut sites = Vec::new();
        for (function, func) in module.functions().iter().enumerate() {
            let cfg = Cfg::new(func);
            for &block in cfg.order() {
                let values = func.params(block).iter().chain(func.insts(block));
                let values = values.filter(|&&value| self.applies(func, &cfg, block, value));
                sites.extend(values.map(|&value| Site { function, block, value }));
            }
        }
        sites
    }

    fn applies(self, func: &Function, cfg: &Cfg, block: Block, value: Value) -> bool {
        let (op, is_entry) = (func.op(value), block == func.entry());
        match (self, op) {
            (Edit::Hide | Edit::Stub | Edit::DropPositions, _) => is_entry && op.is_terminator(),
            (Edit::Decide { .. }, Op::Branch(_) | Op::Switch(_))
            | (Edit::Unguard | Edit::Catch, Op::Try(_)) => true,
            (Edit::Return, _) => op.is_terminator() && op != Op::Return,
            (Edit::FixParam, Op::Param(_)) => !is_entry,
            (Edit::DropParam, Op::Param(_)) => {
                is_entry && func.signature().struct_result().is_none()
            }
            (Edit::Merge, Op::Jump(target)) => {
                cfg.predecessors(target).len() == 1 && func.handler(target) == func.handler(block)
            }
            (Edit::Drop, Op::Param(_) | Op::Const(_)) => false,
            (Edit::Drop, _) => !op.is_terminator(),
            (Edit::Bypass(index), _) => {
                func.args(value).get(index).is_some_and(|&arg| func.ty(arg) == func.ty(value))
            }
            _ => false,
        }
    }

    pub fn apply(self, module: &mut Module, site: &Site) {
        let &Site { function, block, value } = site;
        let func = &mut module.functions[function];
        match (self, func.op(value)) {
            (Edit::Hide, _) => func.linkage = Linkage::Local,
            (Edit::Stub, _) => {
                func.blocks[block].insts = vec![value];
                return_constants(func, block);
            }
            (Edit::DropPositions, _) => func.forget_positions(),
            (Edit::Return, _) => return_constants(func, block),
            (Edit::Decide { last }, _) => {
                let targets = func.successors(block);
                let target = targets[if last { targets.len() - 1 } else { 0 }];
                func.replace(value, Op::Jump(target), &[]);
            }
            (Edit::Drop, _) => drop_instruction(func, block, value),
            (Edit::Unguard, Op::Try([body, handler])) => {
                let doomed = func.params(handler)[1..].to_vec();
                params::remove(func, &Cfg::new(func), |param| doomed.contains(&param));
                func.replace(value, Op::Jump(body), &[]);
                for inside in func.blocks.keys() {
                    if func.handler(inside) == Some(handler) {
                        func.blocks[inside].handler = func.handler(block);
                    }
                }
            }
            (Edit::Catch, Op::Try([_, handler])) => {
                let args = [&[new_constant(func, Type::Val)], func.args(value)].concat();
                func.replace(value, Op::Jump(handler), &args);
            }
            (Edit::Bypass(index), _) => {
                let operand = func.args(value)[index];
                substitute(func, [(value, operand)]);
                drop_instruction(func, block, value);
            }
            (Edit::FixParam, _) => {
                replace_by_constant(func, value);
                let is_exception = func.params(block)[0] == value
                    && crate::ir::variables::is_handler(func, &Cfg::new(func), block);
                params::remove(func, &Cfg::new(func), |param| param == value && !is_exception);
            }
            (Edit::Merge, Op::Jump(target)) => {
                let args = func.args(value).to_vec();
                let params = std::mem::take(&mut func.blocks[target].params);
                substitute(func, params.into_iter().zip(args));
                let tail = std::mem::take(&mut func.blocks[target].insts);
                func.blocks[block].insts.pop();
                func.blocks[block].insts.extend(tail);
            }
            (Edit::DropParam, _) => drop_param(module, function, value),
            (Edit::Unguard | Edit::Catch | Edit::Merge, _) => {
                unreachable!("sites are edited last first")
            }
        }
    }
}

/// The one constant that is safe at every type: as a `val` it is an immediate.
const FILLER: Op = Op::Const(1);

fn substitute(func: &mut Function, pairs: impl IntoIterator<Item = (Value, Value)>) {
    let mut aliases = Aliases::new(func);
    pairs.into_iter().for_each(|(value, original)| aliases.set(value, original));
    aliases.apply(func);
}

fn new_constant(func: &mut Function, ty: Type) -> Value {
    let constant = func.create(FILLER, ty, &[], None);
    func.blocks[Block::new(0)].insts.insert(0, constant);
    constant
}

fn replace_by_constant(func: &mut Function, value: Value) {
    let constant = new_constant(func, func.ty(value));
    substitute(func, [(value, constant)]);
}

fn return_constants(func: &mut Function, block: Block) {
    let types: Vec<_> = func.signature().result_types().collect();
    let results: Vec<_> = types.into_iter().map(|ty| new_constant(func, ty)).collect();
    func.replace(func.terminator(block), Op::Return, &results);
}

/// A call takes its further results with it.
fn drop_instruction(func: &mut Function, block: Block, value: Value) {
    let goes = |inst| {
        inst == value || matches!(func.op(inst), Op::Result(_) if func.args(inst) == [value])
    };
    let (gone, kept): (Vec<_>, _) = func.insts(block).iter().partition(|&&inst| goes(inst));
    func.blocks[block].insts = kept;
    for inst in gone.into_iter().filter(|&inst| func.ty(inst) != Type::Void).collect::<Vec<_>>() {
        func.replace(inst, FILLER, &[]);
        func.blocks[Block::new(0)].insts.insert(0, inst);
    }
}

/// Indirect calls are taken to be to the function if they have its signature.
fn drop_param(module: &mut Module, function: usize, param: Value) {
    let func = &mut module.functions[function];
    let (entry, old) = (func.entry(), func.callee());
    let index = func.params(entry).iter().position(|&it| it == param).expect("it is a parameter");
    replace_by_constant(func, param);
    func.blocks[entry].params.remove(index);
    func.signature.params.remove(index);
    for caller in &mut module.functions {
        for call in instructions(caller) {
            let (Op::Call(id) | Op::TailCall(id)) = caller.op(call) else { continue };
            let mut signature = caller.signatures()[id].clone();
            let is_named = |symbol| caller.symbols()[symbol] == old.symbol;
            if signature.can_call(&old.signature, true)
                && caller.direct_callee(call).is_none_or(is_named)
            {
                signature.params.remove(index);
                let id = caller.intern_signature(&signature);
                let op =
                    if caller.op(call).is_terminator() { Op::TailCall(id) } else { Op::Call(id) };
                let mut args = caller.args(call).to_vec();
                args.remove(1 + index);
                caller.replace(call, op, &args);
            }
        }
    }
}
