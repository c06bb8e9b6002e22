//! Entering and leaving functions: calls, tail calls, returns and exceptions.

use super::datum::Origin;
use super::region::Region;
use super::{Datum, Fault, Frame, Interpreter, Outcome, Reply};
use crate::ir::{Conv, Narrow, Op, Param, SigId, Signature, Symbol, Type, WordSize};

/// The most values that all frames together may hold.
const MAX_VALUES: usize = 1 << 24;

/// How many more frames the function that reports a stack overflow may use.
const OVERFLOW_RESERVE: usize = 1000;

/// The outcome, if the outermost call has ended.
type Ended = Result<Option<Outcome>, Fault>;

impl<'a> Interpreter<'a> {
    /// Runs a `call` or `tail_call`, whose operands are `args`.
    pub(super) fn call_from_ir(&mut self, signature: SigId, args: &[Datum], tail: bool) -> Ended {
        let called_as = &self.frame().func.signatures()[signature];
        let index = self.callee(args[0], called_as, true)?;
        let reply = self.enter(index, called_as, &args[1..], tail)?;
        reply.map_or(Ok(None), |reply| self.transfer(reply))
    }

    /// Lets the runtime deal with a full stack or heap, if it does.
    pub(super) fn recover(&mut self, fault: Fault) -> Ended {
        let hook = match fault {
            Fault::StackOverflow => self.options.stack_overflow.clone(),
            Fault::OutOfMemory => self.options.out_of_memory.clone(),
            _ => None,
        };
        match hook {
            Some(hook) if !self.frames.is_empty() && !self.is_failing(Some(&hook)) => {
                self.fail(&hook)
            }
            _ => Err(fault),
        }
    }

    /// Runs a `return`.
    pub(super) fn return_from_ir(&mut self, results: &[Datum]) -> Ended {
        let declared = &self.frame().func.signature().results;
        let pass = |(param, result): (_, &Datum)| Ok(narrowed(param, result.copyable()?));
        let results = declared.iter().zip(results).map(pass).collect::<Result<_, _>>()?;
        let frame = self.pop_frame();
        self.restore_pinned(frame.saved);
        self.transfer(Outcome::Returned(results).into())
    }

    /// Calls a function that takes nothing and must not return.
    pub(super) fn fail(&mut self, failure: &Symbol) -> Ended {
        let code = self.memory.resolve(failure);
        let called_as =
            Signature { nogc: self.frame().func.signature().nogc, ..Signature::default() };
        self.callee(code, &called_as, false)?;
        self.frame_mut().failure = Some(failure.clone());
        self.transfer(Reply::TailCall(code, Vec::new()))
    }

    /// Carries out the end of a function that no longer has a frame, or never had one.
    pub(super) fn transfer(&mut self, mut reply: Reply) -> Ended {
        loop {
            reply = match reply {
                Reply::End(Outcome::Returned(results)) => return self.deliver(results),
                Reply::End(Outcome::Raised(exception)) => return self.unwind(exception),
                Reply::End(exited) => return Ok(Some(exited)),
                Reply::TailCall(code, args) => {
                    let (index, signature) = self.definition(code)?;
                    let signature = signature.clone();
                    let args = conform(self.word(), signature.param_types(), args)?;
                    let Some(reply) = self.enter(index, &signature, &args, false)? else {
                        return Ok(None);
                    };
                    reply
                }
            }
        }
    }

    fn definition(&self, code: Datum) -> Result<(usize, &Signature), Fault> {
        let (index, name) = self.memory.code_at(code)?;
        match (self.module.functions().get(index), self.hosts.get(&index)) {
            (Some(func), _) => Ok((index, func.signature())),
            (None, Some((host, _))) => Ok((index, &host.signature)),
            (None, None) => Err(Fault::UndefinedSymbol(name.clone())),
        }
    }

    /// The index of the function at `code`, if it may be called so.
    fn callee(&self, code: Datum, called_as: &Signature, returns: bool) -> Result<usize, Fault> {
        let (index, defined) = self.definition(code)?;
        let agrees = match called_as.fixed_params {
            Some(count) if defined.fixed_params == Some(count) => {
                let params = called_as.params[..count.into()].iter().cloned().collect();
                Signature { params, fixed_params: None, ..called_as.clone() }
                    .can_call(defined, returns)
            }
            _ => defined.fixed_params.is_none() && called_as.can_call(defined, returns),
        };
        if agrees { Ok(index) } else { Err(Fault::Signature(self.memory.code_at(code)?.1.clone())) }
    }

    /// Starts a function of the module, or runs one of the host's and gives its reply. On an error
    /// the caller's frame is still there, to be named.
    fn enter(
        &mut self,
        index: usize,
        signature: &Signature,
        args: &[Datum],
        tail: bool,
    ) -> Result<Option<Reply>, Fault> {
        let mut args = args.iter().map(|arg| arg.copyable()).collect::<Result<Vec<_>, _>>()?;
        let hidden = usize::from(signature.struct_result().is_some());
        let mut structs = Vec::new();
        for (position, param) in (hidden..).zip(&signature.params) {
            args[position] = narrowed(param, args[position]);
            if let Param::Struct(layout) = param {
                let copy = self.memory.copy_struct(args[position], layout.size)?;
                structs.push((position, copy, layout.align));
            }
        }
        let Some(func) = self.module.functions().get(index) else {
            return self.call_host(index, args, structs, tail).map(Some);
        };
        let is_full = self.frames.len() >= self.options.max_depth || self.values.len() > MAX_VALUES;
        if is_full && !tail && !self.is_failing(self.options.stack_overflow.as_ref()) {
            return Err(Fault::StackOverflow);
        }
        let saved = match func.signature().conv {
            Conv::C => self.options.pinned.iter().map(|&state| self.memory.state(state)).collect(),
            _ => Vec::new(),
        };
        let first_slot = if tail { self.frame().first_slot } else { self.memory.slot_count() };
        self.memory.pop_slots(first_slot);
        for slot in func.slots().values() {
            self.memory.push_slot(slot.bytes, slot.align).inspect_err(|_| {
                self.memory.pop_slots(first_slot);
            })?;
        }
        self.place_structs(&mut args, structs)?;
        let saved = if tail { self.pop_values().saved } else { saved };
        let (block, first_value) = (func.entry(), self.values.len());
        self.values.resize(first_value + func.value_count(), Datum::UNDEFINED);
        let (started, failure) = (0, None);
        self.frames.push(Frame {
            func,
            index,
            block,
            started,
            first_value,
            first_slot,
            failure,
            saved,
        });
        self.assign(func.params(block), &args);
        Ok(None)
    }

    fn call_host(
        &mut self,
        index: usize,
        mut args: Vec<Datum>,
        structs: Vec<(usize, Region, u32)>,
        tail: bool,
    ) -> Result<Reply, Fault> {
        args.iter().try_for_each(|arg| arg.known().map(drop))?;
        let (word, slots) = (self.word(), self.memory.slot_count());
        self.place_structs(&mut args, structs)?;
        self.values.extend(&args);
        let collected = self.memory.collect_if_due(&self.values);
        self.values.truncate(self.values.len() - args.len());
        let (host, function) = self.hosts.get_mut(&index).expect("the callee was looked up");
        if !host.signature.nogc {
            collected?;
        }
        let reply = match function(&mut self.memory, &args)? {
            Reply::End(Outcome::Returned(results)) => {
                let results = conform(word, host.signature.result_types(), results)?;
                let results = host.signature.results.iter().zip(results);
                Outcome::Returned(results.map(|(param, x)| narrowed(param, x)).collect()).into()
            }
            reply => reply,
        };
        self.memory.pop_slots(slots);
        if tail {
            let frame = self.pop_frame();
            self.restore_pinned(frame.saved);
        }
        Ok(reply)
    }

    fn place_structs(
        &mut self,
        args: &mut [Datum],
        structs: Vec<(usize, Region, u32)>,
    ) -> Result<(), Fault> {
        for (position, copy, align) in structs {
            args[position] = self.memory.push_struct(copy, align)?;
        }
        Ok(())
    }

    /// Gives results to the instruction that is waiting for them.
    fn deliver(&mut self, mut results: Vec<Datum>) -> Ended {
        let Some(frame) = self.frames.last() else {
            results.iter().try_for_each(|result| result.known().map(drop))?;
            return Ok(Some(Outcome::Returned(results)));
        };
        if let Some(failure) = &frame.failure {
            return Err(Fault::FailureReturned(failure.clone()));
        }
        let (func, rest) = (frame.func, &frame.func.insts(frame.block)[frame.started - 1..]);
        let Op::Call(signature) = func.op(rest[0]) else { unreachable!("only calls return") };
        let signature = &func.signatures()[signature];
        // A host function may have handed over to any function at all.
        results = conform(self.word(), signature.result_types(), results)?;
        if !signature.nogc {
            // The safepoint lies inside the callee: what it computed last is not stale.
            let before = self.memory.epoch;
            self.memory.advance();
            for result in &mut results {
                if let Origin::Located(_, epoch) = &mut result.origin
                    && *epoch == before
                {
                    *epoch = self.memory.epoch;
                }
            }
        }
        self.assign(&rest[..1], &results);
        for &inst in &rest[1..] {
            let Op::Result(index) = func.op(inst) else { break };
            self.assign(&[inst], &results[index.into()..]);
        }
        Ok(None)
    }

    fn unwind(&mut self, exception: Datum) -> Ended {
        let catches = |frame: &Frame| frame.func.handler(frame.block).is_some();
        let catcher = self.frames.iter().rposition(catches);
        let remaining = catcher.map_or(0, |index| index + 1);
        let mut left = self.frames[remaining..].iter().map(|frame| frame.func);
        if let Some(func) = left.find(|f| f.signature().conv == Conv::C && f.signature().nogc) {
            return Err(Fault::RaisesThroughC(func.name.clone()));
        }
        while self.frames.len() > remaining {
            self.pop_frame();
        }
        let Some(frame) = self.frames.last_mut() else {
            return Ok(Some(Outcome::Raised(exception)));
        };
        let func = frame.func;
        let handler = func.handler(frame.block).expect("this frame catches");
        frame.failure = None;
        if !func.signature().nogc {
            self.memory.advance();
        }
        self.assign(func.params(handler), &[exception]);
        self.go_to(handler);
        Ok(None)
    }

    fn pop_frame(&mut self) -> Frame<'a> {
        self.memory.pop_slots(self.frame().first_slot);
        self.pop_values()
    }

    fn pop_values(&mut self) -> Frame<'a> {
        let frame = self.frames.pop().expect("a function is running");
        self.values.truncate(frame.first_value);
        frame
    }

    fn restore_pinned(&mut self, saved: Vec<Datum>) {
        for (&variable, datum) in self.options.pinned.iter().zip(saved) {
            self.memory.set_state(variable, datum);
        }
    }

    /// Whether one of the last few frames is calling `hook` to report a failure.
    fn is_failing(&self, hook: Option<&Symbol>) -> bool {
        let mut recent = self.frames.iter().rev().take(OVERFLOW_RESERVE);
        hook.is_some() && recent.any(|frame| frame.failure.as_ref() == hook)
    }
}

/// What passing does to a narrow C integer.
fn narrowed(param: &Param, datum: Datum) -> Datum {
    let bits = match param {
        Param::Narrow(Narrow::I8) => (datum.bits as i8).into(),
        Param::Narrow(Narrow::U8) => (datum.bits as u8).into(),
        Param::Narrow(Narrow::I16) => (datum.bits as i16).into(),
        Param::Narrow(Narrow::U16) => (datum.bits as u16).into(),
        Param::Value(_) | Param::Struct(_) => datum.bits,
    };
    Datum { bits, ..datum }
}

/// Checks values that come from the host against their types, and cuts them to size.
fn conform(
    word: WordSize,
    types: impl Iterator<Item = Type> + Clone,
    mut values: Vec<Datum>,
) -> Result<Vec<Datum>, Fault> {
    let (expected, found) = (types.clone().count(), values.len());
    if expected != found {
        return Err(Fault::Arity { expected, found });
    }
    for (ty, datum) in types.zip(&mut values) {
        if datum.is_reference() && ty != Type::Val {
            return Err(Fault::ReferenceAs(ty));
        }
        datum.bits = ty.wrap(word, datum.bits);
    }
    Ok(values)
}
