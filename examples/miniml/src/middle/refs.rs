//! Turns a local reference into a mutable variable, if its own function only reads and assigns it.

use rustc_hash::FxHashMap;

use super::term::{Prim, Term, Var};
use crate::typing::typed::Id;

/// For each reference that has not escaped, its variable and how many functions deep it was made.
type Cells = FxHashMap<Id, (Var, usize)>;

pub fn promote(term: &mut Term) {
    let mut cells = Cells::default();
    find(term, 0, &mut cells);
    if !cells.is_empty() {
        rewrite(term, &cells);
    }
}

/// The block that a term reads or writes, if it is a variable.
fn accessed(term: &Term) -> Option<Id> {
    match term {
        Term::Prim(Prim::Load { .. } | Prim::Store(_), operands)
            if let Term::Var(block) = operands[0] =>
        {
            Some(block.id)
        }
        _ => None,
    }
}

fn find(term: &mut Term, depth: usize, cells: &mut Cells) {
    let is_own_access =
        accessed(term).and_then(|id| cells.get(&id)).is_some_and(|&(_, made)| made == depth);
    match term {
        Term::Var(var) => drop(cells.remove(&var.id)),
        Term::Prim(_, operands) if is_own_access => {
            operands[1..].iter_mut().for_each(|operand| find(operand, depth, cells))
        }
        Term::LetFunctions(functions, body) => {
            functions
                .iter_mut()
                .for_each(|(_, function)| find(&mut function.body, depth + 1, cells));
            find(body, depth, cells);
        }
        _ => {
            if let Term::Let(var, value, _) = term
                && let Term::Prim(Prim::Ref(kind), _) = **value
            {
                cells.insert(var.id, (Var { id: var.id, kind }, depth));
            }
            term.for_each_child(|child| find(child, depth, cells));
        }
    }
}

fn rewrite(term: &mut Term, cells: &Cells) {
    term.for_each_child(|child| rewrite(child, cells));
    let id = if let Term::Let(var, ..) = term { Some(var.id) } else { accessed(term) };
    let Some(&(cell, _)) = id.and_then(|id| cells.get(&id)) else { return };
    *term = match term {
        Term::Let(_, value, body) => {
            let Term::Prim(Prim::Ref(_), initial) = &mut **value else { return };
            Term::LetMutable(cell, Box::new(initial[0].take()), Box::new(body.take()))
        }
        Term::Prim(Prim::Store(_), operands) => {
            Term::Prim(Prim::Assign(cell), vec![operands[2].take()])
        }
        _ => Term::Prim(Prim::Read(cell), Vec::new()),
    };
}
