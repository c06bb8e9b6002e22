//! Groups of functions: where each finds the variables that it captures, and how it is called.
//!
//! A function that a `let` names gets a signature of its own: ints as words, floats unboxed, a tuple
//! taken apart. Its closure then points to a small adapter.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Conversion, Known, Location, locals};
use crate::middle::curry::{closure_header, general_callee, header_length};
use crate::middle::term::{
    CLOSURE_TAG, Callee, Const, Definition, Element, Function, Kind, Prim, Static, Symbol, Term,
    Var, fresh_vars, terms,
};
use crate::typing::typed::Id;

/// Past this many parameters, reading captured variables from a closure costs less than passing them.
const MOST_LIFTED_PARAMS: usize = 8;

/// Where the functions of a group find what they capture.
enum Strategy {
    /// They capture nothing but each other, so their closures are constants.
    Static,
    /// They are only ever called, and each call passes these variables. There are no closures.
    Lifted(Vec<Var>),
    Allocated,
}

pub struct KnownFunction {
    pub callee: Rc<Callee>,
    /// How many parameters the source has. After them come the closure or the lifted variables, if any.
    params: usize,
    pub(super) tupled: bool,
    pub(super) lifted: Option<Vec<Var>>,
}

impl KnownFunction {
    pub(super) fn arity(&self) -> usize {
        if self.tupled { 1 } else { self.params }
    }

    /// `hidden` is the closure, which the callee may not want, or the lifted variables.
    pub(super) fn call(&self, mut args: Vec<Term>, hidden: Vec<Term>) -> Term {
        let call = |args: Vec<Term>| {
            Term::Prim(
                Prim::Call(self.callee.clone()),
                args.into_iter().chain(hidden).take(self.callee.params.len()).collect(),
            )
        };
        match args.pop_if(|_| self.tupled) {
            None => call(args),
            Some(Term::Prim(Prim::Block { .. }, parts)) => call(parts),
            Some(whole) => {
                let tuple = Var::fresh(Kind::Any);
                let parts = self.callee.params[..self.params].iter().enumerate();
                call(
                    parts
                        .map(|(at, &kind)| Term::Var(tuple).field(at, Element::Value(kind)))
                        .collect(),
                )
                .with(tuple, whole)
            }
        }
    }
}

impl Conversion<'_> {
    pub(super) fn functions(
        &mut self,
        mut functions: Vec<(Var, Function)>,
        mut body: Term,
    ) -> Term {
        let members: Vec<Var> = functions.iter().map(|&(var, _)| var).collect();
        let group: FxHashSet<Id> = members.iter().map(|var| var.id).collect();
        let captures: Vec<Vec<Var>> = functions
            .iter_mut()
            .map(|(var, function)| self.captures(*var, function, &group))
            .collect();
        let strategy = self.strategy(&functions, &captures, &group);
        let unbox_results = self.can_unbox_results(&functions);

        let mut headers = Vec::new();
        for (var, function) in &functions {
            let known = self.signature(function, &strategy, unbox_results);
            let location = match strategy {
                Strategy::Static => {
                    let symbol: Symbol = format!("{}.closure", known.callee.symbol.as_str()).into();
                    let closure = Static::Block(CLOSURE_TAG, self.header(&known));
                    self.output.insert(symbol.clone(), Definition::Data(closure));
                    Location::Constant(Const::Block(symbol))
                }
                // Nothing asks for its value.
                Strategy::Lifted(_) => Location::Constant(Const::Int(0)),
                Strategy::Allocated => {
                    headers.push(self.header(&known));
                    Location::Local(*var)
                }
            };
            self.locals.insert(var.id, Known { location, function: Some(Rc::new(known)) });
        }
        for ((var, function), captured) in functions.into_iter().zip(&captures) {
            self.function(var, function, if headers.is_empty() { &[] } else { captured }, &group);
        }

        // A closure gets the members that are allocated after it by assignment.
        let (mut unallocated, mut closures, mut patches) = (group, Vec::new(), Vec::new());
        for ((&var, header), captured) in members.iter().zip(headers).zip(&captures) {
            unallocated.remove(&var.id);
            let mut fields: Vec<Term> = header.into_iter().map(Term::Const).collect();
            for &other in captured {
                if unallocated.contains(&other.id) {
                    let operands =
                        vec![Term::Var(var), Term::int(fields.len() as i64), Term::Var(other)];
                    patches.push(Term::Prim(Prim::Store(Element::Value(Kind::Any)), operands));
                }
                fields.push(if unallocated.contains(&other.id) {
                    Term::UNIT
                } else {
                    self.value_of(other)
                });
            }
            closures
                .push((var, Term::Prim(Prim::Block { tag: CLOSURE_TAG, mutable: true }, fields)));
        }
        self.convert(&mut body);
        members.iter().for_each(|var| drop(self.locals.remove(&var.id)));
        let body = if patches.is_empty() {
            body
        } else {
            Term::Sequence(patches.into_iter().chain([body]).collect())
        };
        closures.into_iter().rfold(body, |body, (var, closure)| body.with(var, closure))
    }

    /// The variables of enclosing functions, and the other members of the group, that a function needs.
    fn captures(&self, own: Var, function: &mut Function, group: &FxHashSet<Id>) -> Vec<Var> {
        let (mut captured, mut seen) = (Vec::new(), FxHashSet::from_iter([own.id]));
        function.body.for_each_use(&mut |var| {
            let needed = match self.locals.get(&var.id) {
                Some(Known {
                    location: Location::Local(_) | Location::Captured { .. }, ..
                }) => &[var][..],
                Some(Known { function: Some(known), .. }) => {
                    known.lifted.as_deref().unwrap_or_default()
                }
                _ if group.contains(&var.id) => &[var],
                _ => &[],
            };
            captured.extend(needed.iter().filter(|var| seen.insert(var.id)));
        });
        captured
    }

    fn strategy(
        &self,
        functions: &[(Var, Function)],
        captures: &[Vec<Var>],
        group: &FxHashSet<Id>,
    ) -> Strategy {
        let mut seen = group.clone();
        let outer: Vec<Var> =
            captures.iter().flatten().copied().filter(|var| seen.insert(var.id)).collect();
        let can_lift = |(var, function): &(Var, Function)| {
            !self.escaping.contains(&var.id)
                && function.name.is_some()
                && function.params.len() + outer.len() <= MOST_LIFTED_PARAMS
        };
        if outer.is_empty() {
            Strategy::Static
        } else if functions.iter().all(can_lift) {
            Strategy::Lifted(outer)
        } else {
            Strategy::Allocated
        }
    }

    /// A float result can be unboxed only if every tail call returns it unboxed too, or it would no longer
    /// be a tail call. The group's members that return floats stand or fall together.
    fn can_unbox_results(&self, functions: &[(Var, Function)]) -> bool {
        let floats = || functions.iter().filter(|(_, function)| function.result == Kind::Float);
        let arity = |function: &Function| if function.tupled { 1 } else { function.params.len() };
        let members: FxHashMap<Id, usize> =
            floats().map(|(var, function)| (var.id, arity(function))).collect();
        let mut returns_boxed = |term: &Term| {
            let Term::Prim(Prim::Apply, operands) = term else { return false };
            let Term::Var(var) = operands[0] else { return true };
            let known = self
                .known(var)
                .and_then(|known| known.function.as_ref())
                .filter(|known| known.callee.result == Kind::Float);
            known.map(|known| known.arity()).or(members.get(&var.id).copied())
                != Some(operands.len() - 1)
        };
        floats().all(|(_, function)| {
            function.name.is_some() && !function.body.any_tail(&mut returns_boxed)
        })
    }

    fn signature(
        &mut self,
        function: &Function,
        strategy: &Strategy,
        unbox_result: bool,
    ) -> KnownFunction {
        let symbol = self.globals.symbol(self.prefix, function.name.as_deref().unwrap_or("fun"));
        let result =
            if unbox_result && function.result == Kind::Float { Kind::Float } else { Kind::Any };
        let mut params: Vec<Kind> = function.params.iter().map(|param| param.kind).collect();
        let (mut lifted, mut gains) = (None, function.name.is_some());
        match strategy {
            Strategy::Static => {}
            Strategy::Lifted(vars) => {
                params.extend(lifted.insert(vars.clone()).iter().map(|var| var.kind))
            }
            Strategy::Allocated => {
                gains &= result == Kind::Float || params.contains(&Kind::Float);
                params.push(Kind::Any);
            }
        }
        let callee = if gains {
            Rc::new(Callee { symbol, params, result })
        } else {
            general_callee(symbol, function.params.len() + 1)
        };
        KnownFunction { callee, params: function.params.len(), tupled: function.tupled, lifted }
    }

    /// The fields that start the function's closure.
    fn header(&mut self, known: &KnownFunction) -> Vec<Const> {
        let Callee { symbol, params, result } = &*known.callee;
        if !known.tupled
            && params.len() > known.params
            && params.iter().chain([result]).all(|&kind| kind == Kind::Any)
        {
            return closure_header(symbol, known.arity());
        }
        let params = fresh_vars(known.arity() + 1);
        let body = known.call(terms(&params[..known.arity()]), terms(&params[known.arity()..]));
        let callee = general_callee(format!("{}.adapter", symbol.as_str()).into(), params.len());
        let header = closure_header(&callee.symbol, known.arity());
        self.output.insert(
            callee.symbol.clone(),
            Definition::Function { callee, params, body, runs_once: false },
        );
        header
    }

    /// Converts the body of the function called `own`, in which that variable is its closure.
    fn function(
        &mut self,
        own: Var,
        Function { mut params, mut body, .. }: Function,
        captured: &[Var],
        group: &FxHashSet<Id>,
    ) {
        let Some(known) = self.locals[&own.id].function.clone() else {
            unreachable!("the group's members are known")
        };
        let mut bound = locals(&params);
        for (at, var) in captured.iter().enumerate() {
            let (index, mutable) = (header_length(known.arity()) + at, group.contains(&var.id));
            let location = Location::Captured { closure: own, index, kind: var.kind, mutable };
            bound.push((
                var.id,
                Known { location, function: self.locals[&var.id].function.clone() },
            ));
        }
        for &var in known.lifted.iter().flatten() {
            bound.push((
                var.id,
                Known { location: Location::Local(var), ..self.locals[&var.id].clone() },
            ));
            params.push(var);
        }
        self.scoped(bound, &mut body);
        params.extend((known.callee.params.len() > params.len()).then_some(own));
        let callee = known.callee.clone();
        self.output.insert(
            callee.symbol.clone(),
            Definition::Function { callee, params, body, runs_once: false },
        );
    }
}
