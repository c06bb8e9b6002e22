//! Unification, and generalisation by levels (Rémy's method).

use std::rc::Rc;

use super::types::{GENERIC, Node, Type, Variable};

/// Types can double in size with each `let`; this many nodes are far past any that a person wrote.
pub const MAX_TYPE_SIZE: usize = 20_000;

pub enum Mismatch {
    Different,
    /// A variable would have to contain itself.
    Circular,
    TooLarge,
}

#[derive(Default)]
pub struct Unifier {
    /// How many `let`s deep inference is. Variables that stay at level 0 are the weak ones.
    pub level: u32,
    /// The weak variables that have been linked since the last commit.
    trail: Vec<Type>,
}

impl Unifier {
    pub fn fresh(&self) -> Type {
        Type::variable(self.level, None)
    }

    pub fn instantiate(&self, scheme: &Type) -> Type {
        let mut copies: Vec<(Type, Type)> = Vec::new();
        scheme.map_generic(&mut |generic| {
            let known = copies.iter().position(|(original, _)| original.is(generic));
            let at = known.unwrap_or_else(|| {
                copies.push((generic.clone(), self.fresh()));
                copies.len() - 1
            });
            copies[at].1.clone()
        })
    }

    pub fn unify(&mut self, a: &Type, b: &Type) -> Result<(), Mismatch> {
        let (a, b) = (a.resolved(), b.resolved());
        match (a.node(), b.node()) {
            _ if a.is(&b) => return Ok(()),
            // Of two variables, the one with a name lives on.
            (Node::Var(x), Node::Var(y)) if x.name.borrow().is_some() => {
                return self.link(&b, y, &a);
            }
            (Node::Var(x), _) => return self.link(&a, x, &b),
            (_, Node::Var(y)) => return self.link(&b, y, &a),
            (Node::Named(x, args), Node::Named(y, _)) if args.is_empty() && Rc::ptr_eq(x, y) => {
                return Ok(());
            }
            _ => {}
        }
        if let Some(a) = a.unabbreviated() {
            return self.unify(&a, &b);
        }
        if let Some(b) = b.unabbreviated() {
            return self.unify(&a, &b);
        }
        match (a.node(), b.node()) {
            (Node::Arrow(..), Node::Arrow(..)) => {}
            (Node::Tuple(x), Node::Tuple(y)) if x.len() == y.len() => {}
            (Node::Named(x, _), Node::Named(y, _)) if Rc::ptr_eq(x, y) => {}
            _ => return Err(Mismatch::Different),
        }
        a.children().zip(b.children()).try_for_each(|(a, b)| self.unify(a, b))
    }

    fn link(&mut self, var: &Type, variable: &Variable, target: &Type) -> Result<(), Mismatch> {
        let level = variable.level.get();
        let linked = for_each_variable(target, &mut { MAX_TYPE_SIZE }, &mut |inner, state| {
            state.level.set(state.level.get().min(level));
            if inner.is(var) { Err(Mismatch::Circular) } else { Ok(()) }
        });
        if let Err(mismatch) = linked {
            // The occurrence may vanish with an abbreviation, as in `type 'a id = 'a`.
            return target.unabbreviated().map_or(Err(mismatch), |target| self.unify(var, &target));
        }
        if level == 0 {
            self.trail.push(var.clone());
        }
        variable.link.replace(Some(target.clone()));
        Ok(())
    }

    /// Quantifies the variables of `ty` that no enclosing binding mentions.
    pub fn generalize(&self, ty: &Type) -> Result<(), Mismatch> {
        for_each_variable(ty, &mut { MAX_TYPE_SIZE }, &mut |_, variable| {
            if variable.level.get() > self.level {
                variable.level.set(GENERIC);
            }
            Ok(())
        })
    }

    /// The relaxed value restriction: keeps from generalisation every variable of `ty` that might be the
    /// type of something stored.
    pub fn restrict(&self, ty: &Type) {
        for_each_weak_variable(ty, false, &mut |_, variable| {
            variable.level.set(variable.level.get().min(self.level))
        });
    }

    pub fn commit(&mut self) {
        self.trail.clear();
    }

    /// Forgets what a phrase that failed had found out about weak variables.
    pub fn roll_back(&mut self) {
        self.level = 0;
        for var in self.trail.drain(..) {
            if let Node::Var(variable) = var.node() {
                variable.link.take();
            }
        }
    }
}

fn for_each_variable(
    ty: &Type,
    fuel: &mut usize,
    visit: &mut impl FnMut(&Type, &Variable) -> Result<(), Mismatch>,
) -> Result<(), Mismatch> {
    *fuel = fuel.checked_sub(1).ok_or(Mismatch::TooLarge)?;
    let ty = ty.resolved();
    match ty.node() {
        Node::Var(variable) => visit(&ty, variable),
        _ => ty.children().try_for_each(|child| for_each_variable(child, fuel, visit)),
    }
}

/// Visits the variables to the left of an arrow or in a weak parameter; all of them, if `weak` is set.
pub fn for_each_weak_variable(ty: &Type, weak: bool, visit: &mut impl FnMut(&Type, &Variable)) {
    let ty = ty.resolved();
    if let (Node::Var(variable), true) = (ty.node(), weak) {
        visit(&ty, variable);
    }
    for (index, child) in ty.children().enumerate() {
        let weak_here = match ty.node() {
            Node::Arrow(..) => index == 0,
            Node::Named(decl, _) => decl.weak[index].get(),
            _ => false,
        };
        for_each_weak_variable(child, weak || weak_here, visit);
    }
}
