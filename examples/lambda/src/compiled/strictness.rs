//! Finds the `let`s, and the parameters of named functions, that are sure to be evaluated.
//!
//! Every parameter starts out strict, and passes over the program take that back until none changes.

use crate::core::{Program, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};

type Demand = FxHashSet<Var>;

pub(super) struct Strictness {
    strict: Vec<bool>,
    params: FxHashMap<Var, Vec<Var>>,
    /// Whether this pass has taken back something that a call may have relied on.
    changed: bool,
}

pub(super) fn analyse(program: &Program) -> Strictness {
    let strict = vec![false; program.names.len()];
    let mut strictness = Strictness { strict, params: FxHashMap::default(), changed: true };
    while std::mem::take(&mut strictness.changed) {
        strictness.recursive(&program.statics);
        program.entries.iter().for_each(|entry| _ = strictness.demand(entry));
    }
    strictness
}

impl Strictness {
    pub fn is_strict(&self, var: Var) -> bool {
        self.strict.get(var.0).is_some_and(|strict| *strict)
    }

    /// The number of parameters of the lambda that a variable is bound to, or 0.
    pub fn arity(&self, var: Var) -> usize {
        self.params.get(&var).map_or(0, Vec::len)
    }

    /// For each of `count` arguments, whether a call to `head` is sure to evaluate it.
    pub fn arguments(&self, head: Var, count: usize) -> Vec<bool> {
        let params = self.params.get(&head).filter(|params| params.len() <= count);
        let param = |index: usize| params?.get(index).copied();
        (0..count).map(|index| param(index).is_some_and(|param| self.is_strict(param))).collect()
    }

    fn declare(&mut self, var: Var, value: &Term) {
        if let Term::Lambda(params, _) = value
            && self.params.insert(var, params.clone()).is_none()
        {
            params.iter().for_each(|param| self.strict[param.0] = true);
        }
    }

    fn recursive(&mut self, bindings: &[(Var, Term)]) {
        bindings.iter().for_each(|(var, value)| self.declare(*var, value));
        bindings.iter().for_each(|(_, value)| _ = self.demand(value));
    }

    /// The variables that evaluating the term is sure to evaluate, if it ends at all.
    fn demand(&mut self, term: &Term) -> Demand {
        match term {
            Term::Var(var) => Demand::from_iter([*var]),
            Term::Small(_) | Term::Text(_) => Demand::default(),
            Term::Lambda(params, body) => {
                let demand = self.demand(body);
                for param in params.iter().filter(|param| !demand.contains(param)) {
                    self.changed |= std::mem::take(&mut self.strict[param.0]);
                }
                Demand::default()
            }
            Term::Apply(head, args) => {
                let strict = match **head {
                    Term::Var(head) => self.arguments(head, args.len()),
                    _ => vec![false; args.len()],
                };
                let demand = self.demand(head);
                args.iter()
                    .zip(strict)
                    .fold(demand, |all, (arg, strict)| self.add(all, arg, strict))
            }
            Term::Let(var, value, body) => {
                self.declare(*var, value);
                let of_value = self.demand(value);
                let mut demand = self.demand(body);
                self.strict[var.0] = demand.remove(var);
                if self.is_strict(*var) { union(demand, of_value) } else { demand }
            }
            Term::LetRec(bindings, body) => {
                self.recursive(bindings);
                self.demand(body)
            }
            // Nothing that the second evaluates may come before the first.
            Term::Seq(first, second) => {
                let demand = self.demand(first);
                self.add(demand, second, false)
            }
            Term::Construct(_, args) | Term::Primitive(_, args) => {
                let strict = matches!(term, Term::Primitive(..));
                args.iter().fold(Demand::default(), |all, arg| self.add(all, arg, strict))
            }
            Term::Case(case) => {
                let bodies = case.arms.iter().map(|arm| &arm.body).chain(&case.default);
                let common = bodies.map(|body| self.demand(body)).reduce(|x, y| &x & &y);
                self.add(common.unwrap_or_default(), &case.scrutinee, true)
            }
        }
    }

    /// Analyses a term, and adds its demand if it is `strict`.
    fn add(&mut self, demand: Demand, term: &Term, strict: bool) -> Demand {
        let more = self.demand(term);
        if strict { union(demand, more) } else { demand }
    }
}

fn union(x: Demand, y: Demand) -> Demand {
    let (mut larger, smaller) = if x.len() < y.len() { (y, x) } else { (x, y) };
    larger.extend(smaller);
    larger
}
