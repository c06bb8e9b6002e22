//! Closure conversion. It tracks which variables are constants or known functions, and so makes
//! constant blocks and closed functions static, and calls direct.
//!
//! A function that a `let` names gets a signature of its own: ints as words, floats unboxed, a tuple
//! taken apart, no closure if it captures nothing. Its closure then points to a small adapter.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::curry::{self, closure_header, general_callee, header_length};
use super::fold::fold;
use super::term::{
    CLOSURE_TAG, Callee, Const, Definition, Element, Function, Kind, Prim, Static, Symbol, Term,
    Var, fresh_vars, terms,
};
use crate::typing::typed::Id;

/// A mutable block of constants that is longer than this is copied from static data.
const LONGEST_INLINE_BLOCK: usize = 8;

/// Definitions that no code has been generated for yet.
pub type Definitions = FxHashMap<Symbol, Definition>;

/// Where a variable's value is.
#[derive(Clone)]
pub enum Location {
    Constant(Const),
    Global(Symbol, Kind),
    Local(Var),
    Captured { closure: Var, index: usize, kind: Kind, mutable: bool },
}

#[derive(Clone)]
pub struct Known {
    pub location: Location,
    pub function: Option<Rc<KnownFunction>>,
}

pub struct KnownFunction {
    pub callee: Rc<Callee>,
    /// How many parameters the callee has, not counting its closure.
    params: usize,
    tupled: bool,
}

impl KnownFunction {
    fn arity(&self) -> usize {
        if self.tupled { 1 } else { self.params }
    }

    fn call(&self, closure: Term, mut args: Vec<Term>) -> Term {
        let tuple = Var::fresh(Kind::Any);
        let mut whole = None;
        if self.tupled {
            args = match args.remove(0) {
                Term::Prim(Prim::Block { .. }, parts) => parts,
                other => {
                    whole = Some(other);
                    self.callee.params[..self.params]
                        .iter()
                        .enumerate()
                        .map(|(at, &kind)| Term::Var(tuple).field(at, Element::Value(kind)))
                        .collect()
                }
            };
        }
        args.extend((self.callee.params.len() > self.params).then_some(closure));
        whole.into_iter().fold(Term::Prim(Prim::Call(self.callee.clone()), args), |call, whole| {
            call.with(tuple, whole)
        })
    }
}

/// What lasts from one top-level item to the next.
#[derive(Default)]
pub struct Globals {
    pub known: FxHashMap<Id, Known>,
    symbols: u64,
}

impl Globals {
    /// A new symbol, such as `List.map.12`.
    pub fn symbol(&mut self, prefix: &str, name: &str) -> Symbol {
        self.symbols += 1;
        format!("{prefix}{}{name}.{}", if prefix.is_empty() { "" } else { "." }, self.symbols)
            .into()
    }
}

pub struct Conversion<'a> {
    globals: &'a mut Globals,
    output: &'a mut Definitions,
    word_bits: u32,
    /// Starts every symbol: the library module, or nothing.
    prefix: &'a str,
    locals: FxHashMap<Id, Known>,
}

impl<'a> Conversion<'a> {
    pub fn new(
        globals: &'a mut Globals,
        output: &'a mut Definitions,
        word_bits: u32,
        prefix: &'a str,
    ) -> Conversion<'a> {
        Conversion { globals, output, word_bits, prefix, locals: FxHashMap::default() }
    }

    fn define(&mut self, name: &str, contents: Static) -> Symbol {
        let symbol = self.globals.symbol(self.prefix, name);
        self.output.insert(symbol.clone(), Definition::Data(contents));
        symbol
    }

    fn known(&self, var: Var) -> Option<&Known> {
        self.locals.get(&var.id).or_else(|| self.globals.known.get(&var.id))
    }

    fn value_of(&self, var: Var) -> Term {
        match self.known(var).map_or(Location::Local(var), |known| known.location.clone()) {
            Location::Constant(constant) => Term::Const(constant),
            Location::Global(symbol, kind) => {
                Term::Prim(Prim::LoadGlobal(symbol, kind), Vec::new())
            }
            Location::Local(var) => Term::Var(var),
            Location::Captured { closure, index, kind, mutable } => Term::Prim(
                Prim::Load { element: Element::Value(kind), mutable },
                vec![Term::Var(closure), Term::int(index as i64)],
            ),
        }
    }

    /// Converts `body` with some variables bound, and then restores what they meant before.
    fn scoped(&mut self, bound: Vec<(Id, Known)>, body: &mut Term) {
        let hidden: Vec<(Id, Option<Known>)> =
            bound.into_iter().map(|(id, known)| (id, self.locals.insert(id, known))).collect();
        self.convert(body);
        for (id, known) in hidden.into_iter().rev() {
            match known {
                Some(known) => self.locals.insert(id, known),
                None => self.locals.remove(&id),
            };
        }
    }

    pub fn convert(&mut self, term: &mut Term) {
        match term {
            Term::Var(var) => *term = self.value_of(*var),
            Term::Let(var, value, body) => *term = self.binding(*var, value.take(), body.take()),
            Term::LetFunctions(functions, body) => {
                *term = self.functions(std::mem::take(functions), body.take())
            }
            Term::Prim(Prim::Apply, operands) => {
                *term = self.apply(operands.remove(0), std::mem::take(operands))
            }
            Term::Prim(Prim::Export(id, name), operands) => {
                *term = self.export(*id, &name.clone(), operands.remove(0))
            }
            Term::Prim(prim, operands) => {
                operands.iter_mut().for_each(|operand| self.convert(operand));
                *term = self.primitive(prim.clone(), std::mem::take(operands));
            }
            Term::If(terms) => {
                self.convert(&mut terms[0]);
                if let Term::Const(Const::Int(condition)) = terms[0] {
                    *term = terms[if condition == 0 { 2 } else { 1 }].take();
                    return self.convert(term);
                }
                terms[1..].iter_mut().for_each(|branch| self.convert(branch));
            }
            Term::Sequence(steps) => {
                steps.iter_mut().for_each(|step| self.convert(step));
                let last = steps.pop().unwrap_or(Term::UNIT);
                steps.retain(|step| !matches!(step, Term::Const(_)));
                if steps.is_empty() { *term = last } else { steps.push(last) }
            }
            Term::Catch(body, handlers) => {
                self.convert(body);
                handlers
                    .iter_mut()
                    .for_each(|handler| self.scoped(locals(&handler.params), &mut handler.body));
            }
            Term::Try(body, exception, handler) => {
                self.convert(body);
                self.scoped(locals(&[*exception]), handler);
            }
            Term::For { counter, terms, .. } => {
                terms[..2].iter_mut().for_each(|bound| self.convert(bound));
                self.scoped(locals(&[*counter]), &mut terms[2]);
            }
            _ => term.for_each_child(|child| self.convert(child)),
        }
    }

    fn binding(&mut self, var: Var, mut value: Term, mut body: Term) -> Term {
        if let Term::LetFunctions(functions, result) = value {
            // `var` is to be known as the function that the result names.
            return self.functions(functions, body.with(var, *result));
        }
        if let Term::Var(other) = value
            && let Some(known) = self.known(other).cloned()
        {
            self.scoped(vec![(var.id, known)], &mut body);
            return body;
        }
        self.convert(&mut value);
        if let Term::Const(constant) = value {
            self.scoped(
                vec![(var.id, Known { location: Location::Constant(constant), function: None })],
                &mut body,
            );
            return body;
        }
        self.scoped(locals(&[var]), &mut body);
        body.with(var, value)
    }

    fn export(&mut self, id: Id, name: &str, mut value: Term) -> Term {
        let (kind, function) = match value {
            Term::Var(var) => (var.kind, self.known(var).and_then(|known| known.function.clone())),
            _ => (Kind::Any, None),
        };
        self.convert(&mut value);
        let (location, store) = match value {
            Term::Const(constant) => (Location::Constant(constant), Term::UNIT),
            value => {
                let symbol = self.define(name, Static::Global(kind));
                (
                    Location::Global(symbol.clone(), kind),
                    Term::Prim(Prim::StoreGlobal(symbol, kind), vec![value]),
                )
            }
        };
        self.globals.known.insert(id, Known { location, function });
        store
    }

    fn primitive(&mut self, prim: Prim, mut operands: Vec<Term>) -> Term {
        let constant = |operand: &Term| {
            if let Term::Const(constant) = operand { Some(constant.clone()) } else { None }
        };
        match prim {
            Prim::String(bytes) => {
                Term::Const(Const::Block(self.define("string", Static::String(bytes))))
            }
            Prim::Ref(_) => Term::Prim(Prim::Block { tag: 0, mutable: true }, operands),
            Prim::Block { tag, mutable } if !mutable || operands.len() > LONGEST_INLINE_BLOCK => {
                let Some(fields) = operands.iter().map(constant).collect() else {
                    return Term::Prim(prim, operands);
                };
                let block =
                    Term::Const(Const::Block(self.define("block", Static::Block(tag, fields))));
                if mutable { Term::Prim(Prim::Support("copy_block"), vec![block]) } else { block }
            }
            Prim::List => {
                let mut list = Term::int(0);
                while let Some(element) = operands.pop_if(|element| constant(element).is_some()) {
                    list =
                        self.primitive(Prim::Block { tag: 0, mutable: false }, vec![element, list]);
                }
                // A variable holds the tail, so that a long list is a flat sequence and not a deep tree.
                let tail = Var::fresh(Kind::Any);
                let read = || Term::Prim(Prim::Read(tail), Vec::new());
                let steps = operands.into_iter().rev().map(|element| {
                    Term::Prim(Prim::Assign(tail), vec![Term::block(0, vec![element, read()])])
                });
                let steps: Vec<Term> = steps.chain([read()]).collect();
                if steps.len() == 1 {
                    list
                } else {
                    Term::LetMutable(tail, Box::new(list), Box::new(Term::Sequence(steps)))
                }
            }
            _ => {
                fold(&prim, &operands, self.word_bits).map_or(Term::Prim(prim, operands), Term::int)
            }
        }
    }

    fn apply(&mut self, mut function: Term, mut args: Vec<Term>) -> Term {
        let known = if let Term::Var(var) = function {
            self.known(var).and_then(|known| known.function.clone())
        } else {
            None
        };
        let Some(known) = known else {
            std::iter::once(&mut function)
                .chain(&mut args)
                .for_each(|operand| self.convert(operand));
            return curry::apply(function, args);
        };
        if args.len() == known.arity() {
            // The parts of a tuple are converted, not the tuple, which would become static if it is constant.
            match &mut args[0] {
                Term::Prim(Prim::Block { .. }, parts) if known.tupled => {
                    parts.iter_mut().for_each(|part| self.convert(part))
                }
                _ => args.iter_mut().for_each(|arg| self.convert(arg)),
            }
            self.convert(&mut function);
            return known.call(function, args);
        }
        let vars = fresh_vars(args.len().max(known.arity()));
        let call = function.apply(terms(&vars[..known.arity()]));
        let rest = match &vars[args.len()..] {
            [] => call.apply(terms(&vars[known.arity()..])),
            missing => Term::function(Function {
                name: None,
                params: missing.to_vec(),
                tupled: false,
                result: Kind::Any,
                body: call,
            }),
        };
        let mut term = rest.with_all(&vars, args);
        self.convert(&mut term);
        term
    }

    /// The variables of enclosing functions, and the other members of the group, that a function uses.
    fn captures(&self, own: Var, function: &mut Function, group: &FxHashSet<Id>) -> Vec<Var> {
        let (mut captured, mut seen) = (Vec::new(), FxHashSet::from_iter([own.id]));
        function.body.for_each_use(&mut |var| {
            let location = self.locals.get(&var.id).map(|known| &known.location);
            let is_outer = matches!(location, Some(Location::Local(_) | Location::Captured { .. }));
            if (is_outer || group.contains(&var.id)) && seen.insert(var.id) {
                captured.push(var);
            }
        });
        captured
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
        closed: bool,
        unbox_result: bool,
    ) -> KnownFunction {
        let symbol = self.globals.symbol(self.prefix, function.name.as_deref().unwrap_or("fun"));
        let result =
            if unbox_result && function.result == Kind::Float { Kind::Float } else { Kind::Any };
        let mut params: Vec<Kind> = function.params.iter().map(|param| param.kind).collect();
        let gains = closed || result == Kind::Float || params.contains(&Kind::Float);
        let callee = if function.name.is_some() && gains {
            params.extend((!closed).then_some(Kind::Any));
            Rc::new(Callee { symbol, params, result })
        } else {
            general_callee(symbol, params.len() + 1)
        };
        KnownFunction { callee, params: function.params.len(), tupled: function.tupled }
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
        let body = known.call(Term::Var(params[known.arity()]), terms(&params[..known.arity()]));
        let callee = general_callee(format!("{}.adapter", symbol.as_str()).into(), params.len());
        let header = closure_header(&callee.symbol, known.arity());
        self.output.insert(
            callee.symbol.clone(),
            Definition::Function { callee, params, body, runs_once: false },
        );
        header
    }

    fn functions(&mut self, mut functions: Vec<(Var, Function)>, mut body: Term) -> Term {
        let group: FxHashSet<Id> = functions.iter().map(|(var, _)| var.id).collect();
        let mut captures: Vec<Vec<Var>> = functions
            .iter_mut()
            .map(|(var, function)| self.captures(*var, function, &group))
            .collect();
        let closed = captures.iter().flatten().all(|var| group.contains(&var.id));
        let unbox_results = self.can_unbox_results(&functions);

        let (mut members, mut headers) = (Vec::new(), Vec::new());
        for (var, function) in &functions {
            let known = self.signature(function, closed, unbox_results);
            let header = self.header(&known);
            let location = if closed {
                let symbol: Symbol = format!("{}.closure", known.callee.symbol.as_str()).into();
                self.output
                    .insert(symbol.clone(), Definition::Data(Static::Block(CLOSURE_TAG, header)));
                Location::Constant(Const::Block(symbol))
            } else {
                headers.push(header);
                Location::Local(*var)
            };
            self.locals.insert(var.id, Known { location, function: Some(Rc::new(known)) });
            members.push(*var);
        }
        if closed {
            captures.iter_mut().for_each(Vec::clear);
        }
        for ((var, function), captured) in functions.into_iter().zip(&captures) {
            self.function(var, function, captured, &group);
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
        self.scoped(bound, &mut body);
        params.extend((known.callee.params.len() > params.len()).then_some(own));
        let callee = known.callee.clone();
        self.output.insert(
            callee.symbol.clone(),
            Definition::Function { callee, params, body, runs_once: false },
        );
    }
}

fn locals(vars: &[Var]) -> Vec<(Id, Known)> {
    vars.iter()
        .map(|&var| (var.id, Known { location: Location::Local(var), function: None }))
        .collect()
}
