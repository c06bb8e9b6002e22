//! Calls, parameters and results.
//!
//! A function freely calls those written before it, whose cost is known. A call to any other might
//! recurse, so it burns a unit of the program's fuel, and is skipped when there is none left.

use super::body::{Body, Item};
use super::memory::{AREA_BYTES, Area, Base};
use super::plan::Planned;
use super::statics::{CODE, FUEL, SCRATCH, TABLE};
use tamarack::ir::Type::{Addr, F32, F64, I32, I64, Val, Word};
use tamarack::ir::{Access, Cond, Conv, Param, Scalar, Struct, Type, Value, Width};

/// The most statements that one call may run, apart from those that fuel pays for.
const MAX_COST: usize = 1500;

impl<'a> Body<'a, '_> {
    pub fn receive_params(&mut self) {
        let signature = &self.me.callee.signature;
        let hidden = usize::from(signature.struct_result().is_some());
        for (index, param) in signature.params.iter().enumerate() {
            let value = self.b.param(hidden + index);
            match param {
                Param::Struct(layout) => self.receive_struct(layout, value),
                Param::Value(Addr) => {
                    let contents = self.b.load(Word, value, self.b.word_bytes());
                    self.remember(contents);
                }
                _ if self.me.pointer == Some(index) => {
                    let base = Base::Pointer(value);
                    let area = Area { base, start: 0, bytes: AREA_BYTES, writable: true };
                    self.scope.push(Item::Area(area));
                }
                _ => _ = self.remember(value),
            }
        }
    }

    pub fn ret(&mut self) {
        let signature = &self.me.callee.signature;
        for &(offset, scalar) in signature.struct_result().map_or(&[][..], |it| &it.fields) {
            let (ty, access) = field_access(offset, scalar);
            let field = self.operand(ty);
            let field = self.settled(field);
            self.b.store(self.b.param(0), access, field);
        }
        let results: Vec<_> = signature.result_types().map(|ty| self.operand(ty)).collect();
        self.flush();
        self.b.ret(&results);
    }

    pub fn call_any(&mut self) {
        let Some(callee) = self.choose_callee(|_| true) else { return };
        if callee.summary.is_some() {
            self.call(callee);
        } else {
            self.burning_fuel(|body| body.call(callee));
        }
    }

    pub fn call(&mut self, callee: &Planned) {
        let mut signature = callee.callee.signature.clone();
        signature.nogc &= !(self.may_collect() && self.dice.one_in(4));
        let buffer = signature.struct_result().map(|layout| {
            let slot = self.b.slot(layout.size, layout.align);
            self.b.slot_address(slot)
        });
        let code = self.code(callee);
        let args: Vec<_> = buffer.into_iter().chain(self.arguments(callee, false)).collect();
        for result in self.b.call_indirect(&signature, code, &args) {
            self.remember(result);
            if self.dice.one_in(2) {
                self.observe(result);
            }
        }
        if let (Some(layout), Some(buffer)) = (signature.struct_result(), buffer) {
            self.receive_struct(layout, buffer);
        }
    }

    /// Ends the block with a tail call, if there is any function to call.
    pub fn tail_call(&mut self) -> bool {
        let (plan, me) = (self.plan, self.me);
        let fits = |callee: &Planned| {
            let (from, to) = (&me.callee.signature, &callee.callee.signature);
            let is_struct = |param: &Param| matches!(param, Param::Struct(_));
            (from.conv, &from.results) == (to.conv, &to.results)
                && !to.params.iter().chain(&to.results).any(is_struct)
                && me.limits.tail_words.is_some_and(|most| {
                    // Where the caller pops, as much may be passed as was received.
                    let reuses = most > 0 && from.conv != Conv::C && from.params == to.params;
                    reuses || plan.words(to.param_types()) <= most
                })
        };
        let is_allowed = self.b.current_handler().is_none();
        let Some(callee) = self.choose_callee(|callee| is_allowed && fits(callee)) else {
            return false;
        };
        let jump = |body: &mut Self| {
            body.flush();
            let (code, args) = (body.code(callee), body.arguments(callee, true));
            body.b.tail_call_indirect(&callee.callee.signature, code, &args);
        };
        if callee.summary.is_some() {
            jump(self);
        } else {
            self.burning_fuel(jump);
            self.ret();
        }
        true
    }

    fn choose_callee(&mut self, accept: impl Fn(&Planned) -> bool) -> Option<&'a Planned> {
        let callees = self.plan.callees().iter();
        let callees: Vec<_> = callees.filter(|&it| accept(it) && self.may_call(it)).collect();
        self.dice.pick_among(callees)
    }

    fn may_call(&self, callee: &Planned) -> bool {
        let signature = &callee.callee.signature;
        let cost = callee.summary.map_or(0, |summary| summary.cost * self.repeats);
        (signature.nogc || self.may_collect())
            && (signature.conv == Conv::C || self.is_managed())
            && !(self.has_large_frame && callee.summary.is_none_or(|summary| summary.recursive))
            && self.summary.cost + cost <= MAX_COST
    }

    fn burning_fuel(&mut self, call: impl Fn(&mut Self)) {
        let address = self.b.address(FUEL);
        let fuel = self.b.load(Word, address, 0);
        let has_fuel = self.b.compare(Cond::Gt, fuel, 0);
        self.fork(has_fuel, &[], |body, has_fuel| {
            if has_fuel {
                let less = body.b.sub(fuel, 1);
                body.b.store(address, 0, less);
                call(body);
            }
        });
    }

    /// The address to call: named, hidden, loaded, or a choice between two functions.
    fn code(&mut self, callee: &Planned) -> Value {
        self.account_for(callee);
        let direct = self.b.address(&callee.callee.symbol);
        match self.dice.below(8) {
            5 => self.b.opaque(direct),
            6 => {
                let index = self.plan.callees().iter().position(|it| std::ptr::eq(it, callee));
                let (table, index) = (self.b.address(CODE), index.expect("it is planned") as i32);
                self.b.load(Word, table, index * self.b.word_bytes())
            }
            7 => {
                let is_twin = |other: &Planned| {
                    (&other.callee.signature, other.pointer)
                        == (&callee.callee.signature, callee.pointer)
                        && other.summary.is_some()
                };
                let Some(twin) = self.choose_callee(is_twin) else { return direct };
                self.account_for(twin);
                let (other, condition) = (self.b.address(&twin.callee.symbol), self.condition());
                self.b.select(condition, direct, other)
            }
            _ => direct,
        }
    }

    fn account_for(&mut self, callee: &Planned) {
        self.summary.cost += callee.summary.map_or(1, |summary| summary.cost) * self.repeats;
        self.summary.recursive |= callee.summary.is_none_or(|summary| summary.recursive);
    }

    fn arguments(&mut self, callee: &Planned, tail: bool) -> Vec<Value> {
        let params = callee.callee.signature.params.iter().enumerate();
        let argument = |(index, param): (usize, &Param)| match param {
            Param::Struct(_) => self.b.symbol(Word, self.dice.pick(&[TABLE, SCRATCH]), 8),
            _ if callee.pointer == Some(index) => self.pointer_argument(param.ty(), tail),
            _ => self.operand(param.ty()),
        };
        params.map(argument).collect()
    }

    /// Never into the heap, since the callee may collect, and in a tail call never into the frame.
    fn pointer_argument(&mut self, ty: Type, tail: bool) -> Value {
        let area = self.area(|area, base| {
            let outlives_frame = matches!(area.base, Base::Symbol(_));
            area.writable && (outlives_frame || !tail) && base != Some(Val)
        });
        let start = self.start_of(area);
        if ty == Addr { self.b.offset(start, 0) } else { start }
    }

    fn receive_struct(&mut self, layout: &Struct, address: Value) {
        for &(offset, scalar) in &layout.fields {
            let (ty, access) = field_access(offset, scalar);
            let field = self.b.load(ty, address, access);
            self.remember(field);
            self.observe(field);
        }
    }
}

fn field_access(offset: u32, scalar: Scalar) -> (Type, Access) {
    let access = Access::at(offset as i32);
    match scalar {
        Scalar::I8 => (I32, access.narrow(Width::U8)),
        Scalar::I16 => (I32, access.narrow(Width::S16)),
        Scalar::I32 => (I32, access),
        Scalar::I64 => (I64, access),
        Scalar::F32 => (F32, access),
        Scalar::F64 => (F64, access),
    }
}
