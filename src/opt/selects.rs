//! If-conversion: a branch whose arms only compute a little and meet again becomes `select`s.
//!
//! Both arms then always run, so they must be pure, and neither may be cold: a branch that is
//! predictable costs less than waiting for its condition. Leaves joins for `simplify` to remove.

use crate::ir::{BinaryOp, Block, Cfg, Conversion, Function, Op, Type, UnaryOp, Value, Values};

/// The most instructions, `select`s included, that may stand for a branch.
const BUDGET: usize = 4;

/// Keeps `cfg` valid. Returns whether it changed anything.
pub(super) fn run(func: &mut Function, cfg: &mut Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order() {
        if let Op::Branch(arms) = func.op(func.terminator(block))
            && cost(func, arms).is_some_and(|cost| cost <= BUDGET)
        {
            convert(func, block, arms);
            changed = true;
        }
    }
    if changed {
        cfg.compute(func);
    }
    changed
}

/// How many instructions it takes to run both arms and choose, if that is possible.
fn cost(func: &Function, arms: [Block; 2]) -> Option<usize> {
    let [then, otherwise] = arms.map(|arm| func.terminator(arm));
    if !matches!(func.op(then), Op::Jump(_))
        || func.op(then) != func.op(otherwise)
        || arms.iter().any(|&arm| func.is_cold(arm))
    {
        return None;
    }
    let fits = |ty: Type| !ty.is_float() && ty.bytes(func.word()) <= func.word().bytes();
    let differing = func.args(then).iter().zip(func.args(otherwise)).filter(|(x, y)| x != y);
    let selects = differing.map(|(&x, _)| fits(func.ty(x)).then_some(1));
    let insts = arms.iter().flat_map(|&arm| body(func, arm)).map(|&inst| match func.op(inst) {
        _ if !fits(func.ty(inst)) => None,
        Op::Convert(Conversion::ToInt | Conversion::Immediate) => Some(0),
        Op::Binary(op) if op.is_division() => None,
        Op::Binary(BinaryOp::Mul | BinaryOp::SMulHigh | BinaryOp::UMulHigh) => Some(3),
        Op::Binary(_) | Op::Unary(UnaryOp::Neg | UnaryOp::Not) | Op::Offset => Some(1),
        _ => None,
    });
    insts.chain(selects).sum()
}

fn convert(func: &mut Function, block: Block, arms: [Block; 2]) {
    let branch = func.terminator(block);
    let (condition, position) = (func.args(branch)[0], func.position(branch));
    let mut insts = [body(func, arms[0]), body(func, arms[1])].concat();
    let [then, otherwise] = arms.map(|arm| func.terminator(arm));
    let mut args = Values::from_slice(func.args(then));
    for (index, arg) in args.iter_mut().enumerate() {
        let other = func.args(otherwise)[index];
        if *arg != other {
            *arg = func.create(Op::Select, func.ty(other), &[condition, *arg, other], position);
            insts.push(*arg);
        }
    }
    func.replace(branch, func.op(then), &args);
    func.insert_before_terminator(block, &insts);
}

/// The instructions of a block but its last.
fn body(func: &Function, block: Block) -> &[Value] {
    func.insts(block).split_last().map_or(&[], |(_, body)| body)
}
