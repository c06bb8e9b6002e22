//! Turns a function's tail calls to itself into jumps, so that the frame stays, and so do the
//! arguments that do not change.

use crate::ir::{Cfg, Conv, Function, Op, Param, Type, Value, Values};

/// Keeps `cfg` valid.
pub(super) fn run(func: &mut Function, cfg: &mut Cfg) {
    let terminators = cfg.order().iter().map(|&block| func.terminator(block));
    let calls: Values = terminators.filter(|&last| calls_itself(func, last)).collect();
    // A call converts narrow integers and copies structs, and no `addr` may go around a loop.
    let is_plain = |param: &Param| matches!(param, Param::Value(ty) if *ty != Type::Addr);
    if calls.is_empty()
        || !func.signature().params.iter().all(is_plain)
        || restores_state(func, cfg)
    {
        return;
    }
    let (entry, header) = (func.entry(), func.add_block(None));
    func.blocks[header] = std::mem::take(&mut func.blocks[entry]);
    func.blocks[entry].cold = func.is_cold(header);
    let mut args = Values::new();
    for param in Values::from_slice(func.params(header)) {
        func.set_op(param, Op::Param(header));
        args.push(func.add_param(entry, func.ty(param)));
    }
    func.add_jump(entry, header, &args);
    for call in calls {
        let args = Values::from_slice(&func.args(call)[1..]);
        func.replace(call, Op::Jump(header), &args);
    }
    cfg.compute(func);
}

fn calls_itself(func: &Function, terminator: Value) -> bool {
    matches!(func.op(terminator), Op::TailCall(_))
        && func.direct_callee(terminator).is_some_and(|symbol| func.symbols()[symbol] == func.name)
}

/// Whether leaving the function undoes something: one in C's convention restores pinned registers.
pub(super) fn restores_state(func: &Function, cfg: &Cfg) -> bool {
    let mut insts = cfg.order().iter().flat_map(|&block| func.insts(block));
    func.signature().conv == Conv::C && insts.any(|&inst| matches!(func.op(inst), Op::SetState(_)))
}
