//! Keeps costly constants in registers during small inner loops.
//!
//! Selection makes a constant afresh for each use, which may take a load or a long instruction.
//! An `opaque` copy before the loop is made once. It is worth a register only while that spills
//! nothing, so each loop gets as many as its own values leave free.

use crate::abi::RegClass;
use crate::backend::Environment;
use crate::ir::loops::Loops;
use crate::ir::{Block, Cfg, Effects, Function, Op, Table, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The registers to leave for values that live within one round.
const TEMPORARIES: usize = 2;

pub(super) fn run(env: &Environment, func: &mut Function, cfg: &Cfg) {
    let mut loops = Loops::default();
    if !loops.compute(func, cfg) {
        return;
    }
    let mut bodies = Table::filled(loops.loops.len(), Vec::new());
    for &block in cfg.order() {
        loops.innermost(block).into_iter().for_each(|id| bodies[id].push(block));
    }

    for (id, it) in loops.loops.iter() {
        if let (Some(entry), false) = (it.entry, it.calls || !it.is_innermost) {
            hoist(env, func, entry, it.header, &bodies[id]);
        }
    }
}

fn hoist(env: &Environment, func: &mut Function, entry: Block, header: Block, body: &[Block]) {
    let insts: Vec<Value> = body.iter().flat_map(|&block| func.insts(block)).copied().collect();
    let is_costly = |func: &Function, inst, arg| {
        func.op(arg).is_constant()
            && env.architecture.is_costly_operand(func.op(inst), func.op(arg))
    };
    if insts.iter().any(|&inst| func.effects(inst).any(Effects::COLLECTS))
        || !insts.iter().any(|&inst| func.args(inst).iter().any(|&arg| is_costly(func, inst, arg)))
    {
        return;
    }
    let params = body.iter().flat_map(|&block| func.params(block));
    let own: FxHashSet<Value> = params.chain(&insts).copied().collect();
    let operands = insts.iter().flat_map(|&inst| func.args(inst)).copied();
    let is_input = |arg: &Value| !own.contains(arg) && !func.op(*arg).is_constant();
    let inputs = operands.filter(is_input).collect::<FxHashSet<_>>().len();
    let registers = env.allocatable.in_class(RegClass::Int).len() as usize;
    let free = registers.saturating_sub(inputs + func.params(header).len() + TEMPORARIES);

    let mut copies = FxHashMap::default();
    for inst in insts {
        for index in 0..func.args(inst).len() {
            let arg = func.args(inst)[index];
            let (constant, ty) = (func.op(arg), func.ty(arg));
            if is_costly(func, inst, arg)
                && (copies.len() < free || copies.contains_key(&(constant, ty)))
            {
                func.args_mut(inst)[index] = *copies.entry((constant, ty)).or_insert_with(|| {
                    let made = func.create(constant, ty, &[], None);
                    let copy = func.create(Op::Opaque, ty, &[made], None);
                    let before = &mut func.blocks[entry].insts;
                    before.splice(before.len() - 1..before.len() - 1, [made, copy]);
                    copy
                });
            }
        }
    }
}
