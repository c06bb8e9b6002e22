//! `let rec`. Besides functions it can define blocks, as in `let rec ones = 1 :: ones`: they are allocated
//! empty, and filled once every variable of the group has its address.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::lower::{Lowering, var_of};
use super::term::{Element, FLOATS_TAG, Kind, Prim, Term, Var};
use crate::source::{Complaint, Result};
use crate::typing::typed::{Expr, Id, Value};

struct Group(FxHashSet<Id>);

impl Group {
    fn is_mentioned_in(&self, term: &mut Term) -> bool {
        let mut mentioned = false;
        term.for_each_use(&mut |var| mentioned |= self.0.contains(&var.id));
        mentioned
    }

    /// Whether `term` can be evaluated while the group's blocks are still empty.
    fn is_only_stored_by(&self, term: &mut Term) -> bool {
        match term {
            Term::Var(_) => true,
            Term::Prim(Prim::Block { .. } | Prim::Ref(_) | Prim::List, fields) => {
                fields.iter_mut().all(|field| self.is_only_stored_by(field))
            }
            Term::LetFunctions(_, body) if matches!(**body, Term::Var(_)) => true,
            Term::At(_, inner) => self.is_only_stored_by(inner),
            Term::Sequence(steps) => steps.iter_mut().all(|step| self.is_only_stored_by(step)),
            _ => !self.is_mentioned_in(term),
        }
    }

    /// Moves the steps at the start of `term` that have nothing to do with the group to `before`.
    fn strip(&self, mut term: Term, before: &mut Vec<(Var, Term)>) -> Term {
        loop {
            term = match term {
                Term::At(_, inner) => *inner,
                Term::Let(var, mut value, body) => {
                    if self.is_mentioned_in(&mut value) {
                        return Term::Let(var, value, body);
                    }
                    before.push((var, *value));
                    *body
                }
                Term::Sequence(mut steps) => {
                    let last = steps.pop().unwrap_or(Term::UNIT);
                    if steps.iter_mut().any(|step| self.is_mentioned_in(step)) {
                        return Term::Sequence(steps.into_iter().chain([last]).collect());
                    }
                    before.push((Var::fresh(Kind::Any), Term::Sequence(steps)));
                    last
                }
                _ => return term,
            }
        }
    }
}

impl Lowering<'_> {
    pub(super) fn let_rec(&mut self, bindings: &[(Rc<Value>, Expr)], body: Term) -> Result<Term> {
        let group = Group(bindings.iter().map(|(value, _)| value.id).collect());
        let (mut before, mut functions, mut fills) = (Vec::new(), Vec::new(), Vec::new());
        for (value, expr) in bindings {
            if let Some(function) = self.named(value, expr)? {
                functions.push(function);
                continue;
            }
            let mut steps = Vec::new();
            let (var, mut term) = (var_of(value), group.strip(self.expr(expr)?, &mut steps));
            let only_stored = group.is_only_stored_by(&mut term);
            let independent =
                !matches!(term, Term::LetFunctions(..)) && !group.is_mentioned_in(&mut term);
            let (tag, fields) = match term {
                _ if independent => {
                    before.push((var, after(steps, term)));
                    continue;
                }
                Term::LetFunctions(mut own, result) if matches!((&own[..], &*result), ([(name, _)], Term::Var(var)) if name.id == var.id) =>
                {
                    before.append(&mut steps);
                    let (name, mut function) = own.remove(0);
                    function.body = function.body.with(name, Term::Var(var));
                    functions.push((var, function));
                    continue;
                }
                Term::Prim(Prim::Block { tag, .. }, fields) if only_stored && tag != FLOATS_TAG => {
                    (tag, fields)
                }
                Term::Prim(Prim::Ref(_), fields) if only_stored => (0, fields),
                Term::Prim(Prim::List, mut elements) if only_stored => {
                    (0, vec![elements.remove(0), Term::Prim(Prim::List, elements)])
                }
                _ => {
                    return Err(Complaint::new(
                        expr.span,
                        "this kind of expression is not allowed on the right of `let rec`",
                    ));
                }
            };
            // The support routine hides the block's first contents from the optimiser, which takes the
            // fields of an immutable block never to change.
            let blank = vec![Term::int(tag.into()), Term::int(fields.len() as i64)];
            before.push((var, Term::Prim(Prim::Support("make_block"), blank)));
            let stores = fields.into_iter().enumerate().rev().map(|(index, field)| {
                Term::Prim(
                    Prim::Store(Element::Value(Kind::Any)),
                    vec![Term::Var(var), Term::int(index as i64), field],
                )
            });
            fills.push(after(steps, Term::Sequence(stores.collect())));
        }
        let filled = if fills.is_empty() {
            body
        } else {
            Term::Sequence(fills.into_iter().chain([body]).collect())
        };
        Ok(after(before, Term::LetFunctions(functions, Box::new(filled))))
    }
}

/// Evaluates the bindings in order, and then `body`.
fn after(bindings: Vec<(Var, Term)>, body: Term) -> Term {
    bindings.into_iter().rfold(body, |body, (var, value)| body.with(var, value))
}
