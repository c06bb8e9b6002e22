//! `let rec`. Besides functions it can define blocks, as in `let rec ones = 1 :: ones`, and functions that
//! take some steps to make. Each of those gets a stand-in, which is filled once every variable of the group
//! has its address.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lower::{Lowering, var_of};
use super::term::{Element, FLOATS_TAG, Function, Kind, Prim, Term, Var, fresh_vars, terms};
use crate::source::{Complaint, Result};
use crate::typing::typed::{Expr, Id, Value};

/// The variables of a `let rec`, and the local ones through which they can be reached.
struct Unfinished(FxHashSet<Id>);

impl Unfinished {
    fn is_mentioned_in(&self, term: &mut Term) -> bool {
        let mut mentioned = false;
        term.for_each_use(&mut |var| mentioned |= self.0.contains(&var.id));
        mentioned
    }

    /// Whether `term` can be evaluated while the stand-ins are still empty.
    fn is_only_stored_by(&mut self, term: &mut Term) -> bool {
        match term {
            Term::Var(_) => true,
            Term::Prim(Prim::Block { .. } | Prim::Ref(_) | Prim::List, parts)
            | Term::Sequence(parts) => parts.iter_mut().all(|part| self.is_only_stored_by(part)),
            Term::Let(var, value, body) => {
                if self.is_mentioned_in(value) {
                    self.0.insert(var.id);
                }
                self.is_only_stored_by(value) && self.is_only_stored_by(body)
            }
            Term::LetFunctions(functions, body) => {
                if functions
                    .iter_mut()
                    .any(|(_, function)| self.is_mentioned_in(&mut function.body))
                {
                    self.0.extend(functions.iter().map(|(var, _)| var.id));
                }
                self.is_only_stored_by(body)
            }
            Term::If(parts) => {
                !self.is_mentioned_in(&mut parts[0])
                    && parts[1..].iter_mut().all(|branch| self.is_only_stored_by(branch))
            }
            Term::Switch { subject, arms, default } => {
                !self.is_mentioned_in(subject)
                    && arms.iter_mut().all(|(_, arm)| self.is_only_stored_by(arm))
                    && self.is_only_stored_by(default)
            }
            Term::Catch(..) | Term::Try(..) | Term::At(..) => {
                let mut stored = true;
                term.for_each_child(|child| stored &= self.is_only_stored_by(child));
                stored
            }
            _ => !self.is_mentioned_in(term),
        }
    }
}

/// What must be known of a value to make its stand-in.
#[derive(Clone, Copy)]
enum Shape {
    Block { tag: u8, size: usize },
    Function { arity: usize },
}

fn shape_of(term: &Term, locals: &mut FxHashMap<Id, Shape>) -> Option<Shape> {
    match term {
        Term::Var(var) => locals.get(&var.id).copied(),
        Term::Prim(Prim::Block { tag, .. }, fields) if *tag != FLOATS_TAG && !fields.is_empty() => {
            Some(Shape::Block { tag: *tag, size: fields.len() })
        }
        Term::Prim(Prim::Ref(_), _) => Some(Shape::Block { tag: 0, size: 1 }),
        Term::Prim(Prim::List, elements) if !elements.is_empty() => {
            Some(Shape::Block { tag: 0, size: 2 })
        }
        Term::Let(var, value, body) => {
            if let Some(shape) = shape_of(value, locals) {
                locals.insert(var.id, shape);
            }
            shape_of(body, locals)
        }
        Term::LetFunctions(functions, body) => {
            for (var, function) in functions {
                let arity = if function.tupled { 1 } else { function.params.len() };
                locals.insert(var.id, Shape::Function { arity });
            }
            shape_of(body, locals)
        }
        Term::Sequence(steps) => shape_of(steps.last()?, locals),
        Term::At(_, inner) => shape_of(inner, locals),
        _ => None,
    }
}

impl Lowering<'_> {
    pub(super) fn let_rec(&mut self, bindings: &[(Rc<Value>, Expr)], body: Term) -> Result<Term> {
        let mut group = Unfinished(bindings.iter().map(|(value, _)| value.id).collect());
        let (mut before, mut functions, mut fills) = (Vec::new(), Vec::new(), Vec::new());
        for (value, expr) in bindings {
            if let Some(function) = self.named(value, expr)? {
                functions.push(function);
                continue;
            }
            let (var, mut term) = (var_of(value), self.expr(expr)?);
            if !group.is_mentioned_in(&mut term) {
                before.push((var, term));
                continue;
            }
            match shape_of(&term, &mut FxHashMap::default())
                .filter(|_| group.is_only_stored_by(&mut term))
            {
                Some(Shape::Block { tag, size }) => {
                    // The support routine hides the block's first contents from the optimiser, which takes
                    // the fields of an immutable block never to change.
                    let blank = vec![Term::int(tag.into()), Term::int(size as i64)];
                    before.push((var, Term::Prim(Prim::Support("make_block"), blank)));
                    let made = Var::fresh(Kind::Any);
                    let copies = (0..size).map(|index| store(var, index, load(made, index)));
                    fills.push(Term::Sequence(copies.collect()).with(made, term));
                }
                Some(Shape::Function { arity }) => {
                    let (cell, params) = (Var::fresh(Kind::Any), fresh_vars(arity));
                    before.push((cell, Term::Prim(Prim::Ref(Kind::Any), vec![Term::UNIT])));
                    let forwarder = Function {
                        name: Some(value.name.clone()),
                        body: load(cell, 0).apply(terms(&params)),
                        params,
                        tupled: false,
                        result: Kind::Any,
                    };
                    functions.push((var, forwarder));
                    fills.push(store(cell, 0, term));
                }
                None => {
                    return Err(Complaint::new(
                        expr.span,
                        "this kind of expression is not allowed on the right of `let rec`",
                    ));
                }
            }
        }
        let filled = if fills.is_empty() {
            body
        } else {
            Term::Sequence(fills.into_iter().chain([body]).collect())
        };
        let defined = Term::LetFunctions(functions, Box::new(filled));
        Ok(before.into_iter().rfold(defined, |body, (var, value)| body.with(var, value)))
    }
}

fn load(block: Var, index: usize) -> Term {
    let load = Prim::Load { element: Element::Value(Kind::Any), mutable: true };
    Term::Prim(load, vec![Term::Var(block), Term::int(index as i64)])
}

fn store(block: Var, index: usize, value: Term) -> Term {
    let operands = vec![Term::Var(block), Term::int(index as i64), value];
    Term::Prim(Prim::Store(Element::Value(Kind::Any)), operands)
}
