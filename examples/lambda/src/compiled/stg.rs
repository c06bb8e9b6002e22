//! Makes allocation and evaluation explicit, as the STG machine has them: every argument is an atom,
//! and every thunk and function lists its free variables.

use super::strictness::Strictness;
use crate::core::{self, Con, Primitive, Program, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

#[derive(Clone)]
pub(super) enum Atom {
    Var(Var),
    Small(u64),
    Text(Rc<str>),
    Nullary(Con),
}

pub(super) struct Body {
    pub steps: Vec<Step>,
    pub last: Last,
}

pub(super) enum Step {
    /// Objects that may refer to each other.
    Allocate(Vec<(Var, Object)>),
    Force(Var, Last),
}

/// A computation that gives an evaluated value.
pub(super) enum Last {
    Evaluate(Atom),
    Apply(Atom, Vec<Atom>),
    Primitive(Primitive, Vec<Atom>),
    Case(Box<Case>),
}

pub(super) struct Case {
    pub scrutinee: Last,
    pub ty: usize,
    pub arms: Vec<(Con, Vec<Var>, Body)>,
    pub default: Option<Body>,
    pub failure: Option<Rc<str>>,
}

pub(super) enum Object {
    Construct(Con, Vec<Atom>),
    Closure(Closure),
}

/// A function, or a thunk if it has no parameters.
pub(super) struct Closure {
    /// Its free variables, less the program's static functions.
    pub captures: Vec<Var>,
    pub params: Vec<Var>,
    /// How many atoms it has, those of inner closures included.
    pub size: usize,
    pub body: Body,
}

pub(super) struct Lowered {
    pub statics: Vec<(Var, Object)>,
    pub entries: Vec<Body>,
    /// How often each variable is used, the new ones included.
    pub uses: Vec<usize>,
}

pub(super) fn lower(program: &Program, strictness: &Strictness) -> Lowered {
    let depths = vec![None; program.names.len()];
    let mut lowerer = Lowerer {
        strictness,
        uses: vec![0; depths.len()],
        depths,
        atoms: 0,
        aliases: FxHashMap::default(),
        open: Vec::new(),
    };
    let statics =
        program.statics.iter().map(|(var, it)| (*var, lowerer.object(it, &mut Vec::new())));
    let statics = statics.collect();
    let entries = program.entries.iter().map(|entry| lowerer.body(entry)).collect();
    Lowered { statics, entries, uses: lowerer.uses }
}

struct Lowerer<'a> {
    strictness: &'a Strictness,
    /// For each variable that is not static, how many closures were open where it was bound.
    depths: Vec<Option<usize>>,
    uses: Vec<usize>,
    /// How many atoms have been met.
    atoms: usize,
    aliases: FxHashMap<Var, Atom>,
    /// The free variables so far of each open closure, outermost first.
    open: Vec<FxHashSet<Var>>,
}

impl Lowerer<'_> {
    fn bind(&mut self, var: Var) -> Var {
        self.depths[var.0] = Some(self.open.len());
        var
    }

    fn fresh(&mut self) -> Var {
        self.uses.push(0);
        self.depths.push(Some(self.open.len()));
        Var(self.depths.len() - 1)
    }

    /// The atom that a term is, if it is one.
    fn simple(&mut self, term: &Term) -> Option<Atom> {
        let atom = match term {
            Term::Var(var) => self.aliases.get(var).cloned().unwrap_or(Atom::Var(*var)),
            Term::Small(n) => Atom::Small(*n),
            Term::Text(text) => Atom::Text(text.clone()),
            Term::Construct(con, fields) if fields.is_empty() => Atom::Nullary(*con),
            _ => return None,
        };
        self.atoms += 1;
        if let Atom::Var(var) = atom {
            self.uses[var.0] += 1;
            let depth = self.depths[var.0].unwrap_or(self.open.len());
            // If one closure has it already, so have all those around that one.
            self.open[depth..].iter_mut().rev().all(|captures| captures.insert(var));
        }
        Some(atom)
    }

    fn atom(&mut self, term: &Term, strict: bool, steps: &mut Vec<Step>) -> Atom {
        self.simple(term).unwrap_or_else(|| {
            let var = self.fresh();
            self.define(var, term, strict, steps);
            Atom::Var(var)
        })
    }

    fn atoms(&mut self, terms: &[Term], strict: bool, steps: &mut Vec<Step>) -> Vec<Atom> {
        terms.iter().map(|term| self.atom(term, strict, steps)).collect()
    }

    fn define(&mut self, var: Var, term: &Term, strict: bool, steps: &mut Vec<Step>) {
        let step = if strict && !matches!(term, Term::Lambda(..) | Term::Construct(..)) {
            Step::Force(var, self.last(term, steps))
        } else {
            Step::Allocate(vec![(var, self.object(term, steps))])
        };
        steps.push(step);
    }

    /// Adds only steps that allocate.
    fn object(&mut self, term: &Term, steps: &mut Vec<Step>) -> Object {
        let (params, body) = match term {
            Term::Construct(con, fields) => {
                return Object::Construct(*con, self.atoms(fields, false, steps));
            }
            Term::Lambda(params, body) => (&params[..], &**body),
            _ => (&[][..], term),
        };
        let (missing, before) = (self.missing_arguments(term), self.atoms);
        self.open.push(FxHashSet::default());
        let mut params: Vec<Var> = params.iter().map(|param| self.bind(*param)).collect();
        let mut body = self.body(body);
        if let Last::Apply(_, args) = &mut body.last {
            for _ in 0..missing {
                let param = self.fresh();
                params.push(param);
                args.push(Atom::Var(param));
            }
        }
        let mut captures: Vec<Var> = self.open.pop().into_iter().flatten().collect();
        captures.sort_unstable_by_key(|var| var.0);
        Object::Closure(Closure { captures, params, size: self.atoms - before, body })
    }

    /// A known function with too few arguments, all of them atoms, does no work that could be
    /// shared. So it becomes a function of the rest, and not a thunk.
    fn missing_arguments(&self, term: &Term) -> usize {
        let is_atom = |arg: &Term| match arg {
            Term::Construct(_, fields) => fields.is_empty(),
            _ => matches!(arg, Term::Var(_) | Term::Small(_)),
        };
        match term {
            Term::Apply(head, args)
                if let Term::Var(head) = **head
                    && args.iter().all(is_atom) =>
            {
                self.strictness.arity(head).saturating_sub(args.len())
            }
            _ => 0,
        }
    }

    fn body(&mut self, term: &Term) -> Body {
        let mut steps = Vec::new();
        let last = self.last(term, &mut steps);
        Body { steps, last }
    }

    fn last(&mut self, term: &Term, steps: &mut Vec<Step>) -> Last {
        match term {
            Term::Apply(head, args) => {
                let head = self.atom(head, true, steps);
                let strict = match head {
                    Atom::Var(head) => self.strictness.arguments(head, args.len()),
                    _ => vec![false; args.len()],
                };
                let args =
                    args.iter().zip(strict).map(|(arg, strict)| self.atom(arg, strict, steps));
                Last::Apply(head, args.collect())
            }
            Term::Let(var, value, body) => {
                if let Some(atom) = self.simple(value) {
                    self.aliases.insert(*var, atom);
                } else {
                    self.bind(*var);
                    self.define(*var, value, self.strictness.is_strict(*var), steps);
                }
                self.last(body, steps)
            }
            Term::LetRec(bindings, body) => {
                steps.push(self.recursive(bindings));
                self.last(body, steps)
            }
            Term::Seq(first, second) => {
                let first = self.last(first, steps);
                steps.push(Step::Force(self.fresh(), first));
                self.last(second, steps)
            }
            Term::Primitive(primitive, args) => {
                Last::Primitive(primitive.clone(), self.atoms(args, true, steps))
            }
            Term::Case(case) => Last::Case(self.case(case, steps).into()),
            _ => Last::Evaluate(self.atom(term, false, steps)),
        }
    }

    fn recursive(&mut self, bindings: &[(Var, Term)]) -> Step {
        bindings.iter().for_each(|(var, _)| _ = self.bind(*var));
        let mut steps = Vec::new();
        bindings.iter().for_each(|(var, value)| self.define(*var, value, false, &mut steps));
        let objects = steps.into_iter().flat_map(|step| match step {
            Step::Allocate(objects) => objects,
            Step::Force(..) => unreachable!("nothing here is strict"),
        });
        Step::Allocate(objects.collect())
    }

    fn case(&mut self, case: &core::Case, steps: &mut Vec<Step>) -> Case {
        let scrutinee = self.last(&case.scrutinee, steps);
        let arm = |arm: &core::Arm| {
            let fields = arm.fields.iter().map(|field| self.bind(*field)).collect();
            (arm.con, fields, self.body(&arm.body))
        };
        let arms = case.arms.iter().map(arm).collect();
        let default = case.default.as_ref().map(|body| self.body(body));
        Case { scrutinee, ty: case.ty, arms, default, failure: case.failure.clone() }
    }
}
