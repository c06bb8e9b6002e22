//! Exceptions by handler chain.
//!
//! A raise arrives with nothing in registers but the exception. So every value that is live into a
//! handler first becomes one of its parameters, and each of those then gets a frame slot: `try` and
//! `update` store to it, and the handler starts by loading it. The `val` ones are roots for as long
//! as the handler is open.
//!
//! `try` also links a record in the frame into the chain, and leaving its body unlinks it.

use super::services::{frame_address, lowered, read_state, write_state};
use super::{Editor, Legal};
use crate::backend::Environment;
use crate::ir::variables::{Variables, is_handler};
use crate::ir::{
    Access, Area, Block, Builder, Cfg, Conversion, Function, Lowered, Op, Rule, Slot, SlotSize,
    State, Table, Type, Value, Values, Var, VerifyError,
};
use rustc_hash::FxHashMap;

pub(super) fn run(
    env: &Environment,
    func: &mut Function,
    cfg: &Cfg,
    legal: &mut Legal,
) -> Result<(), VerifyError> {
    capture(func, cfg);
    let mut slots = FxHashMap::default();
    let handlers: Vec<_> = cfg.order().iter().filter(|&&b| is_handler(func, cfg, b)).collect();
    for &&handler in &handlers {
        for index in 1..func.params(handler).len() {
            let param = func.params(handler)[index];
            let bytes = func.ty(param).bytes(env.word);
            let slot = func.slots.push(SlotSize { bytes, align: bytes });
            slots.insert(param, slot);
            if func.ty(param) == Type::Val {
                legal.handler_roots.entry(handler).or_default().push(slot);
            }
        }
    }
    let b = &mut Builder::edit(func);
    for &block in cfg.order() {
        if b.func().handler(block).is_some() || opens_handler(b.func(), block) {
            b.rewrite(block, |b, inst| {
                lower(env, b, &slots, block, inst)
                    .map_err(|rule| VerifyError::at(b.func(), inst, rule))
            })?;
        }
    }
    for &handler in handlers {
        let data = &mut b.func_mut().blocks[handler];
        let (params, body): (Values, _) =
            (data.params.drain(1..).collect(), data.insts.split_off(0));
        b.switch_to(handler);
        for param in params {
            let slot = frame_address(b, Area::Slot(slots[&param]));
            b.keep_as(param, Op::Load(Access::at(0)), &[slot]);
        }
        b.func_mut().blocks[handler].insts.extend(body);
    }
    Ok(())
}

fn opens_handler(func: &Function, block: Block) -> bool {
    matches!(func.op(func.terminator(block)), Op::Try(_))
}

fn lower(
    env: &Environment,
    b: &mut Editor<'_>,
    slots: &FxHashMap<Value, Slot>,
    block: Block,
    inst: Value,
) -> Result<(), Rule> {
    let depth = |b: &Editor<'_>, block| b.func().handlers(block).count() as u32;
    let store = |b: &mut Editor<'_>, param: Value, index: usize| {
        let slot = frame_address(b, Area::Slot(slots[&param]));
        b.store(slot, 0, b.func().args(inst)[index]);
    };
    let remaining = match b.func().op(inst) {
        Op::Update(param) => {
            store(b, param, 0);
            return Ok(());
        }
        op @ Op::Try([_, handler]) => {
            if env.abi.raises.is_none() {
                return Err(Rule::NoService("exceptions"));
            }
            for index in 0..b.func().args(inst).len() {
                store(b, b.func().params(handler)[index + 1], index);
            }
            let record = frame_address(b, Area::Handler(depth(b, block)));
            let outer = read_state(env, b, State::Handler)?;
            b.store(record, 0, outer);
            let code = lowered(b, Lowered::BlockAddress(handler));
            b.store(record, b.word_bytes(), code);
            write_state(env, b, State::Handler, record)?;
            b.keep_as(inst, op, &[]);
            return Ok(());
        }
        Op::Return => Some(0),
        Op::Jump(target) if b.func().handler(target) != b.func().handler(block) => {
            Some(depth(b, target))
        }
        _ => None,
    };
    if let Some(remaining) = remaining {
        let outermost_closed = frame_address(b, Area::Handler(remaining));
        let outer = b.load(Type::Word, outermost_closed, 0);
        write_state(env, b, State::Handler, outer)?;
    }
    b.keep(inst);
    Ok(())
}

/// Repeats each `immediate` just before its users in `block`, so that its word is captured in its
/// place. It may be poison until some test, and a slot that is a root must never hold that.
fn remake_immediates(func: &mut Function, block: Block) {
    const IMMEDIATE: Op = Op::Convert(Conversion::Immediate);
    let mut insts = Vec::with_capacity(func.insts(block).len());
    for inst in std::mem::take(&mut func.blocks[block].insts) {
        for index in 0..func.args(inst).len() {
            let arg = func.args(inst)[index];
            if func.op(arg) == IMMEDIATE {
                let copy = func.create(IMMEDIATE, Type::Val, &[func.args(arg)[0]], None);
                func.args_mut(inst)[index] = copy;
                insts.push(copy);
            }
        }
        insts.push(inst);
    }
    func.blocks[block].insts = insts;
}

/// Makes each value that is live into a handler a parameter of it. Any value that is used in
/// another block after a handler may have run is treated as a variable, and SSA construction finds
/// out the rest. Constants need nothing, since selection makes them again at each use.
fn capture(func: &mut Function, cfg: &Cfg) {
    let mut follows_handler = Table::filled(func.block_count(), false);
    let mut work: Vec<_> =
        cfg.order().iter().copied().filter(|&b| is_handler(func, cfg, b)).collect();
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut follows_handler[block], true) {
            work.extend(func.successors(block));
        }
    }
    for &block in cfg.order().iter().filter(|&&block| follows_handler[block]) {
        remake_immediates(func, block);
    }
    let mut homes = Table::filled(func.value_count(), func.entry());
    for &block in cfg.order() {
        for &value in func.params(block).iter().chain(func.insts(block)) {
            homes[value] = block;
        }
    }
    let (mut variables, mut names) = (Variables::default(), FxHashMap::<Value, Var>::default());
    for &block in cfg.order().iter().filter(|&&block| follows_handler[block]) {
        for inst_index in 0..func.insts(block).len() {
            let inst = func.insts(block)[inst_index];
            for index in 0..func.args(inst).len() {
                let arg = func.args(inst)[index];
                if homes[arg] != block && !func.op(arg).is_constant() {
                    let var = *names.entry(arg).or_insert_with(|| {
                        let var = variables.types.push(func.ty(arg));
                        variables.write(func, homes[arg], var, arg);
                        var
                    });
                    func.args_mut(inst)[index] = variables.read(func, block, var);
                }
            }
        }
    }
    variables.resolve(func, cfg, true).expect("a definition dominates its uses");
}
