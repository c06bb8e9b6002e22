//! Spells out the operations that mean whatever the runtime ABI or the frame layout says: runtime
//! variables, barriers, raises, calls through foreign-call wrappers, and frame addresses.

use super::{Editor, Neighbours, is_transition, lower_each};
use crate::abi::{Raise, Raises};
use crate::backend::{Environment, Variable};
use crate::ir::{
    Access, Area, BinaryOp, Callee, Cfg, Conv, Conversion, FrameQuery, Function, Lowered, Op,
    RaiseKind, Rule, Signature, Slot, State, Type, Value, Values, VerifyError,
};

pub(super) fn concerns(func: &Function, inst: Value) -> bool {
    match func.op(inst) {
        Op::State(_) | Op::SetState(_) | Op::StoreRef(_) | Op::Raise(_) | Op::Poll => true,
        Op::SlotAddress(_) | Op::Frame(_) => true,
        Op::Call(signature) => is_transition(func, signature),
        _ => false,
    }
}

pub(super) fn run(
    env: &Environment,
    neighbours: &Neighbours<'_>,
    func: &mut Function,
    cfg: &Cfg,
) -> Result<(), VerifyError> {
    let mut barrier = None;
    lower_each(func, cfg, concerns, |b, inst| {
        let args: Values = b.func().args(inst).into();
        match b.func().op(inst) {
            Op::State(state) => {
                read_state(env, b, state)?;
                pin_last_access(b);
                b.keep_last_as(inst);
            }
            Op::SetState(state) => {
                write_state(env, b, state, args[0])?;
                pin_last_access(b);
            }
            Op::StoreRef(offset) => store_ref(env, b, &mut barrier, args[0], offset, args[1]),
            Op::Raise(kind) => raise(env, b, inst, kind, args[0])?,
            Op::Poll if env.heap.is_none() => return Err(Rule::NoService("polls")),
            Op::SlotAddress(slot) => slot_address(env, b, inst, slot),
            Op::Frame(query) => frame_query(b, inst, query),
            Op::Call(signature) => match neighbours.wrappers.get(&b.func().signatures()[signature])
            {
                Some(wrapper) => {
                    let op = Op::Call(b.func_mut().intern_signature(&wrapper.signature));
                    let code = b.address(&wrapper.symbol);
                    b.keep_as(inst, op, &[&[code], &args[..]].concat());
                }
                None => b.keep(inst),
            },
            _ => b.keep(inst),
        }
        Ok(())
    })
}

pub(super) fn frame_address(b: &mut Editor<'_>, area: Area) -> Value {
    lowered(b, Lowered::FrameAddress(area))
}

pub(super) fn lowered(b: &mut Editor<'_>, op: Lowered) -> Value {
    b.inst(Op::Lowered(op), Type::Word, &[])
}

pub(super) fn read_state(
    env: &Environment,
    b: &mut Editor<'_>,
    state: State,
) -> Result<Value, Rule> {
    Ok(match *env.variable(state).ok_or(Rule::NoState(state))? {
        Variable::Register(reg) => lowered(b, Lowered::Register(reg)),
        ref variable => {
            let (base, offset) = locate(b, variable);
            b.load(Type::Word, base, offset)
        }
    })
}

pub(super) fn write_state(
    env: &Environment,
    b: &mut Editor<'_>,
    state: State,
    value: Value,
) -> Result<(), Rule> {
    match *env.variable(state).ok_or(Rule::NoState(state))? {
        Variable::Register(reg) => {
            b.inst(Op::Lowered(Lowered::SetRegister(reg)), Type::Void, &[value]);
        }
        ref variable => {
            let (base, offset) = locate(b, variable);
            b.store(base, offset, value);
        }
    }
    Ok(())
}

/// Makes the load or store just emitted volatile. `try` and `alloc` change runtime variables too, but
/// become stores only later, so until then nothing would keep a program's own access in its place.
fn pin_last_access(b: &mut Editor<'_>) {
    let last = b.func().terminator(b.current_block().expect("the block goes on"));
    match b.func().op(last) {
        Op::Load(access) => b.func_mut().set_op(last, Op::Load(access.volatile())),
        Op::Store(access) => b.func_mut().set_op(last, Op::Store(access.volatile())),
        _ => {}
    }
}

fn locate(b: &mut Editor<'_>, variable: &Variable) -> (Value, i32) {
    match *variable {
        Variable::Memory(base, offset) => (lowered(b, Lowered::Register(base)), offset),
        Variable::Symbol(ref symbol, offset) => (b.address(symbol), offset),
        Variable::Register(_) => unreachable!("a register has no address"),
    }
}

fn store_ref(
    env: &Environment,
    b: &mut Editor<'_>,
    callee: &mut Option<Callee>,
    pointer: Value,
    offset: i32,
    value: Value,
) {
    let never_moves = matches!(
        b.func().op(value),
        Op::Const(_) | Op::Symbol(..) | Op::Convert(Conversion::Immediate)
    );
    match &env.abi.write_barrier {
        Some(barrier) if barrier.sees_immediates || !never_moves => {
            let callee = callee.get_or_insert_with(|| {
                let signature = Signature::new(&[Type::Addr, Type::Val], &[]);
                Callee::new(barrier.symbol.as_str(), signature.with_conv(Conv::Preserving).nogc())
            });
            let is_exact = offset == 0 && b.ty(pointer) == Type::Addr;
            let field = if is_exact { pointer } else { b.offset(pointer, i64::from(offset)) };
            b.call(callee, &[field, value]);
        }
        _ => b.store(pointer, offset, value),
    }
}

pub(crate) fn raise_manner(raises: &Raises, kind: RaiseKind) -> &Raise {
    match kind {
        RaiseKind::Raise => &raises.raise,
        RaiseKind::Reraise => &raises.reraise,
        RaiseKind::Untraced => &raises.untraced,
    }
}

/// A raise that is done inline gains two operands: the new stack pointer and the handler's code.
fn raise(
    env: &Environment,
    b: &mut Editor<'_>,
    inst: Value,
    kind: RaiseKind,
    exception: Value,
) -> Result<(), Rule> {
    match raise_manner(env.abi.raises.as_ref().ok_or(Rule::NoService("exceptions"))?, kind) {
        Raise::Inline => {
            let (record, word) = (read_state(env, b, State::Handler)?, b.word_bytes());
            let outer = b.load(Type::Word, record, 0);
            write_state(env, b, State::Handler, outer)?;
            let code = b.load(Type::Word, record, word);
            let stack = b.add(record, i64::from(2 * word));
            b.keep_as(inst, Op::Raise(kind), &[exception, stack, code]);
        }
        Raise::Stub { clear, .. } => {
            if let Some(state) = *clear {
                let zero = b.word(0);
                write_state(env, b, state, zero)?;
            }
            b.keep(inst);
        }
    }
    Ok(())
}

/// A slot that needs more alignment than the stack has is given slack, and its address rounded up.
fn slot_address(env: &Environment, b: &mut Editor<'_>, inst: Value, slot: Slot) {
    let (start, align) = (frame_address(b, Area::Slot(slot)), b.func().slots()[slot].align);
    if align > env.facts.stack_align {
        let bumped = b.add(start, i64::from(align - 1));
        b.binary(BinaryOp::And, bumped, -i64::from(align));
    }
    b.keep_last_as(inst);
}

fn frame_query(b: &mut Editor<'_>, inst: Value, query: FrameQuery) {
    let area = match query {
        FrameQuery::ReturnAddress => Area::ReturnAddress,
        FrameQuery::CallerStack => Area::CallerStack,
        FrameQuery::SavedRegisters => Area::SavedRegisters,
    };
    let address = frame_address(b, area);
    if query == FrameQuery::ReturnAddress {
        b.load(Type::Word, address, Access::at(0));
    }
    b.keep_last_as(inst);
}
