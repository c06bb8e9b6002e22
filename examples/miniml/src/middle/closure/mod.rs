//! Closure conversion. It tracks which variables are constants or known functions, and so makes
//! constant blocks static and calls direct. `functions.rs` decides how each function is called.

mod functions;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::curry;
use super::fold::fold;
use super::term::{
    Const, Definition, Element, Function, Kind, Prim, Static, Symbol, Term, Var, fresh_vars, terms,
};
use crate::typing::typed::Id;
use functions::KnownFunction;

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

struct Conversion<'a> {
    globals: &'a mut Globals,
    output: &'a mut Definitions,
    word_bits: u32,
    /// Starts every symbol: the library module, or nothing.
    prefix: &'a str,
    locals: FxHashMap<Id, Known>,
    /// The variables that are used as more than the function of a call.
    escaping: FxHashSet<Id>,
}

/// Converts a top-level item. Its functions and data go to `output`, with `prefix` before their names.
pub fn convert(
    term: &mut Term,
    globals: &mut Globals,
    output: &mut Definitions,
    word_bits: u32,
    prefix: &str,
) {
    let mut escaping = FxHashSet::default();
    find_escaping(term, &mut escaping);
    Conversion { globals, output, word_bits, prefix, locals: FxHashMap::default(), escaping }
        .convert(term);
}

fn find_escaping(term: &mut Term, escaping: &mut FxHashSet<Id>) {
    match term {
        Term::Var(var) => _ = escaping.insert(var.id),
        Term::Prim(Prim::Apply, operands) if matches!(operands[0], Term::Var(_)) => {
            operands[1..].iter_mut().for_each(|arg| find_escaping(arg, escaping));
        }
        _ => term.for_each_child(|child| find_escaping(child, escaping)),
    }
}

impl Conversion<'_> {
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

    fn convert(&mut self, term: &mut Term) {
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
            let hidden = match &known.lifted {
                Some(vars) => vars.iter().map(|&var| self.value_of(var)).collect(),
                None => {
                    self.convert(&mut function);
                    vec![function]
                }
            };
            return known.call(args, hidden);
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
}

fn locals(vars: &[Var]) -> Vec<(Id, Known)> {
    vars.iter()
        .map(|&var| (var.id, Known { location: Location::Local(var), function: None }))
        .collect()
}
