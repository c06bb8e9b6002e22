//! Flattens every signature to the words that travel in registers.
//!
//! Structs, narrow integers and values wider than a word are cut into pieces. Pieces that travel
//! on the stack become stores before a call and loads at the entry. A tail call can therefore write
//! straight over the arguments that its function received: those were all read long before.

use super::services::{frame_address, read_state, write_state};
use super::{Editor, Legal, is_transition, lower_each, pieces};
use crate::abi::{ForeignCalls, Reg, RegClass, RegSet};
use crate::backend::Environment;
use crate::backend::placement::{self, CallLayout, Piece, Placement, Spot};
use crate::ir::{
    Area, Builder, Cfg, Conv, Function, Op, Param, Rule, SigId, Signature, Type, Value, Values,
    VerifyError,
};
use rustc_hash::FxHashMap;

/// A signature that is not flat already.
struct Plan {
    original: Signature,
    placement: Placement,
    /// The routine that makes the call, and takes the callee as a last argument.
    trampoline: Option<String>,
    /// A last argument that says how many float registers are used.
    float_count: Option<i64>,
}

/// Who looks at a signature.
#[derive(Clone, Copy)]
enum Side {
    Callee,
    Caller { leaves_managed_code: bool },
}

pub(super) fn run(
    env: &Environment,
    func: &mut Function,
    cfg: &Cfg,
    legal: &mut Legal,
) -> Result<(), VerifyError> {
    let fail = |func: &Function, rule| VerifyError::in_function(func, None, rule);
    let own;
    (legal.own, own) =
        plan(env, &mut func.signature, Side::Callee).map_err(|rule| fail(func, rule))?;
    let mut plans = FxHashMap::default();
    legal.calls.clear();
    for id in func.signatures().keys() {
        let side = Side::Caller { leaves_managed_code: is_transition(func, id) };
        let (layout, plan) =
            plan(env, func.signature_mut(id), side).map_err(|rule| fail(func, rule))?;
        legal.calls.push(layout);
        plans.extend(plan.map(|plan| (id, plan)));
    }
    let plan_of = |id: SigId| plans.get(&id).map(Box::as_ref);
    for &block in cfg.order() {
        let last = func.terminator(block);
        if let Op::TailCall(id) = func.op(last) {
            check_tail_call(env, func, last, &legal.own, &legal.calls[id], plan_of(id))
                .map_err(|cause| VerifyError::at(func, last, Rule::ImpossibleTailCall(cause)))?;
        }
    }
    if own.is_none() && plans.is_empty() {
        return Ok(());
    }

    let mut flattener = Flattener { env, replaced: Vec::new(), results: FxHashMap::default() };
    let first_param = func.params(func.entry()).first().copied();
    let concerned = |func: &Function, inst| match func.op(inst) {
        Op::Call(id) | Op::TailCall(id) => plan_of(id).is_some(),
        Op::Result(_) => {
            matches!(func.op(func.args(inst)[0]), Op::Call(id) if plan_of(id).is_some())
        }
        Op::Return => own.is_some(),
        _ => false,
    };
    lower_each(func, cfg, concerned, |b, inst| {
        match (b.func().op(inst), own.as_deref()) {
            (Op::Call(id) | Op::TailCall(id), _) => {
                flattener.call(b, inst, id, plan_of(id).expect("the call has a plan"))?;
            }
            (Op::Result(index), _) => {
                let results = &flattener.results[&b.func().args(inst)[0]];
                flattener.replaced.push((inst, results[usize::from(index)]));
            }
            (_, own) => flattener.ret(b, inst, own.expect("the function has a plan"), first_param),
        }
        Ok(())
    })?;
    if let Some(own) = &own {
        flattener.receive(func, own);
    }
    super::replace_uses(func, flattener.replaced);
    Ok(())
}

/// Places a signature and flattens it. Gives a plan too if calls must change to match.
fn plan(
    env: &Environment,
    signature: &mut Signature,
    side: Side,
) -> Result<(CallLayout, Option<Box<Plan>>), Rule> {
    let convention = match (signature.conv, side) {
        (Conv::C, Side::Caller { .. }) => env.c_call(),
        (conv, _) => env.convention(conv).ok_or(Rule::NoService("such convention"))?,
    };
    let placement = placement::place(env, signature, convention)?;
    let mut params = registers(&placement.params);
    let mut results = registers(&placement.results);
    let is_flat = |whole: &[Param], flat: &[(Reg, Type)]| {
        whole.len() == flat.len() && whole.iter().zip(flat).all(|(p, f)| *p == Param::Value(f.1))
    };
    if let Some(buffer) = placement.buffer {
        params.insert(0, (buffer, Type::Word));
        if env.facts.c.returns_buffer {
            results.push((convention.int_results[0], Type::Word));
        }
    }
    let (mut trampoline, mut float_count) = (None, None);
    if let (Some(_), Some(reg)) = (signature.fixed_params, env.facts.c.float_count) {
        float_count = Some(params.iter().filter(|p| p.0.class() == RegClass::Float).count() as i64);
        params.push((reg, Type::Word));
    }
    if let ForeignCalls::Trampoline { symbol, callee, .. } = &env.abi.foreign_calls
        && let Side::Caller { leaves_managed_code: true } = side
    {
        trampoline = Some(symbol.clone());
        params.push((*callee, Type::Word));
    }
    let used: RegSet = params.iter().map(|param| param.0).collect();
    let returned: RegSet = results.iter().map(|result| result.0).collect();
    if used.len() as usize != params.len() || !((used | returned) - env.allocatable).is_empty() {
        return Err(Rule::Unsupported("the runtime ABI takes a register that this C call needs"));
    }
    let layout = CallLayout {
        params: params.iter().map(|param| param.0).collect(),
        results: results.iter().map(|result| result.0).collect(),
        stack_bytes: placement.stack_bytes,
        popped_bytes: if convention.callee_pops { placement.stack_bytes } else { 0 },
        preserved: if trampoline.is_some() {
            RegSet::EMPTY
        } else {
            convention.preserved - returned
        },
    };
    let has_extras = placement.stack_bytes > 0 || trampoline.is_some() || float_count.is_some();
    if !has_extras && is_flat(&signature.params, &params) && is_flat(&signature.results, &results) {
        return Ok((layout, None));
    }
    let original = signature.clone();
    signature.params = params.iter().map(|param| param.1.into()).collect();
    signature.results = results.iter().map(|result| result.1.into()).collect();
    Ok((layout, Some(Box::new(Plan { original, placement, trampoline, float_count }))))
}

fn registers(pieces: &[Piece]) -> smallvec::SmallVec<[(Reg, Type); 12]> {
    let in_register = |piece: &Piece| match piece.spot {
        Spot::Register(reg) => Some((reg, piece.ty)),
        Spot::Stack(_) => None,
    };
    pieces.iter().filter_map(in_register).collect()
}

fn check_tail_call(
    env: &Environment,
    func: &Function,
    call: Value,
    own: &CallLayout,
    callee: &CallLayout,
    plan: Option<&Plan>,
) -> Result<(), &'static str> {
    let (args, kept) = (RegSet::of(&callee.params), own.preserved & env.allocatable);
    let free = env.allocatable.in_class(RegClass::Int) - args - kept;
    if func.signature().conv == Conv::C && env.facts.c.windows.is_some() {
        Err("C's convention has none, since it uses register windows")
    } else if callee.stack_bytes > 0 && func.signature().conv == Conv::C {
        Err("C's convention has none with stack arguments")
    } else if callee.stack_bytes > own.stack_bytes.max(callee.popped_bytes) {
        Err("the caller pops stack arguments, and the call has more than its function received")
    } else if plan.is_some_and(|plan| plan.original.struct_result().is_some()) {
        Err("it returns a struct")
    } else if !(args & kept).is_empty() {
        Err("its convention preserves a register that carries an argument")
    } else if func.direct_callee(call).is_none()
        && free.is_empty()
        && !env.facts.has_scratch_register
    {
        Err("its convention leaves no register free for the callee")
    } else {
        Ok(())
    }
}

struct Flattener<'a> {
    env: &'a Environment,
    /// Old parameters and results, with the values that now stand for them.
    replaced: Vec<(Value, Value)>,
    /// All the results of each old call.
    results: FxHashMap<Value, Values>,
}

impl Flattener<'_> {
    fn call(
        &mut self,
        b: &mut Editor<'_>,
        inst: Value,
        id: SigId,
        plan: &Plan,
    ) -> Result<(), Rule> {
        let Plan { original, placement, .. } = plan;
        let old: Values = b.func().args(inst).into();
        let (leading, args) = old.split_at(old.len() - original.params.len());
        let (callee, buffer) = (leading[0], leading.get(1).copied());
        let is_tail = b.func().op(inst).is_terminator();
        let area =
            if is_tail { Area::TailArguments(placement.stack_bytes) } else { Area::Outgoing };

        let mut flat = vec![plan.trampoline.as_deref().map_or(callee, |symbol| b.address(symbol))];
        flat.extend(placement.buffer.and(buffer));
        for piece in &placement.params {
            let value =
                pieces::cut(self.env, b, &original.params[piece.owner], args[piece.owner], piece);
            match piece.spot {
                Spot::Register(_) => flat.push(value),
                Spot::Stack(offset) => {
                    let stack = frame_address(b, area);
                    b.store(stack, offset as i32, value);
                }
            }
        }
        flat.extend(plan.float_count.map(|count| b.word(count)));
        flat.extend(plan.trampoline.as_ref().map(|_| callee));
        if is_tail {
            b.keep_as(inst, Op::TailCall(id), &flat);
            return Ok(());
        }

        let carriers = b.call_with(id, &flat);
        if let (Some(_), ForeignCalls::Trampoline { reload, .. }) =
            (&plan.trampoline, &self.env.abi.foreign_calls)
        {
            for &(to, from) in reload {
                let value = read_state(self.env, b, from)?;
                write_state(self.env, b, to, value)?;
            }
        }
        if let (Some(layout), Some(buffer)) = (original.struct_result(), buffer) {
            for (piece, &carrier) in placement.results.iter().zip(&carriers) {
                pieces::store_piece(self.env, b, layout, buffer, piece, carrier);
            }
            return Ok(());
        }
        let (mut results, mut rest) = (Values::new(), &carriers[..]);
        for group in placement.results.chunk_by(|a, b| a.owner == b.owner) {
            let carriers = rest.split_off(..group.len()).expect("each piece has a carrier");
            results.push(pieces::join(b, &original.results[group[0].owner], carriers));
        }
        self.replaced.extend(results.first().map(|&first| (inst, first)));
        self.results.insert(inst, results);
        Ok(())
    }

    fn ret(&self, b: &mut Editor<'_>, inst: Value, plan: &Plan, first_param: Option<Value>) {
        let buffer = plan.original.struct_result().and(first_param);
        let values: Values =
            buffer.into_iter().chain(b.func().args(inst).iter().copied()).collect();
        let cut = |piece: &Piece| {
            pieces::cut(
                self.env,
                b,
                &plan.original.results[piece.owner],
                values[piece.owner],
                piece,
            )
        };
        let mut flat: Values = plan.placement.results.iter().map(cut).collect();
        if plan.placement.buffer.is_some() && self.env.facts.c.returns_buffer {
            flat.extend(buffer);
        }
        b.keep_as(inst, Op::Return, &flat);
    }

    /// Gives the entry block flat parameters, and starts it by rebuilding the old ones.
    fn receive(&mut self, func: &mut Function, plan: &Plan) {
        let entry = func.entry();
        let old = std::mem::take(&mut func.blocks[entry].params);
        let body = std::mem::take(&mut func.blocks[entry].insts);
        let b = &mut Builder::edit(func);
        let mut new = Values::new();
        if let Some(layout) = plan.original.struct_result() {
            new.push(match plan.placement.buffer {
                Some(_) => b.func_mut().add_param(entry, Type::Word),
                None => struct_slot(b, layout.size, layout.align),
            });
        }
        for group in plan.placement.params.chunk_by(|a, b| a.owner == b.owner) {
            new.push(self.receive_param(b, &plan.original.params[group[0].owner], group));
        }
        func.blocks[entry].insts.extend(body);
        self.replaced.extend(old.into_iter().zip(new));
    }

    fn receive_param(&self, b: &mut Editor<'_>, param: &Param, group: &[Piece]) -> Value {
        if let (Param::Struct(_), Spot::Stack(offset)) = (param, group[0].spot) {
            let stack = frame_address(b, Area::Incoming);
            return b.add(stack, i64::from(offset));
        }
        let receive = |piece: &Piece| match piece.spot {
            Spot::Register(_) => {
                let entry = b.func().entry();
                b.func_mut().add_param(entry, piece.ty)
            }
            Spot::Stack(offset) => {
                let stack = frame_address(b, Area::Incoming);
                b.load(piece.ty, stack, offset as i32)
            }
        };
        let carriers: Values = group.iter().map(receive).collect();
        let Param::Struct(layout) = param else { return pieces::join(b, param, &carriers) };
        let copy = struct_slot(b, layout.size, layout.align);
        for (piece, carrier) in group.iter().zip(carriers) {
            b.store(copy, piece.offset as i32, carrier);
        }
        copy
    }
}

/// Room for a struct in whole words.
fn struct_slot(b: &mut Editor<'_>, size: u32, align: u32) -> Value {
    let word = b.func().word().bytes();
    let slot = b.slot(size.next_multiple_of(word), align.max(word));
    frame_address(b, Area::Slot(slot))
}
