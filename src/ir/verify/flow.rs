//! The rules about edges and handlers. SSA construction relies on them, so the builder checks
//! them too.

use super::{Rule, VerifyError};
use crate::ir::{Block, Cfg, Function, Op, Type, limits, params};

pub(crate) fn check_control_flow(func: &Function, cfg: &Cfg) -> Result<(), VerifyError> {
    for &block in cfg.order() {
        let Some(&last) = func.insts(block).last().filter(|&&last| func.op(last).is_terminator())
        else {
            let position = func.insts(block).last().and_then(|&last| func.position(last));
            return Err(VerifyError::in_function(func, position, Rule::Unterminated(block)));
        };
        check_edges(func, cfg, block, func.op(last), func.args(last).len())
            .map_err(|rule| VerifyError::at(func, last, rule))?;
    }
    Ok(())
}

fn check_edges(func: &Function, cfg: &Cfg, block: Block, op: Op, args: usize) -> Result<(), Rule> {
    let sole_edge = |target: Block, handler: Option<Block>| {
        if cfg.predecessors(target).len() > 1 || target == func.entry() {
            Err(Rule::BadEdge(target))
        } else if func.handler(target) != handler {
            Err(Rule::EntersHandler(target))
        } else {
            Ok(())
        }
    };
    let plain_edge = |target: Block, handler: Option<Block>| match func.params(target).len() {
        0 => sole_edge(target, handler),
        expected => Err(Rule::OperandCount { expected, found: 0 }),
    };
    match op {
        Op::Jump(target) if target == func.entry() => return Err(Rule::BadEdge(target)),
        Op::Jump(target) => {
            let is_open = |handler| func.handlers(block).any(|open| open == handler);
            if !func.handler(target).is_none_or(is_open) {
                return Err(Rule::EntersHandler(target));
            }
        }
        Op::Try([body, handler]) => {
            sole_edge(handler, func.handler(block))?;
            plain_edge(body, Some(handler))?;
            if func.params(handler).first().is_none_or(|&param| func.ty(param) != Type::Val) {
                return Err(Rule::HandlerParam);
            }
            if func.handlers(body).nth(limits::TRY_DEPTH as usize).is_some() {
                return Err(Rule::TryTooDeep);
            }
        }
        _ => {
            let mut targets = func.successors(block).iter();
            return targets.try_for_each(|&target| plain_edge(target, func.handler(block)));
        }
    }
    match params::fed_by(func, op).len() {
        expected if expected == args => Ok(()),
        expected => Err(Rule::OperandCount { expected, found: args }),
    }
}
