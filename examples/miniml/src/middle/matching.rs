//! Pattern matching: from clauses, by way of a decision tree, to terms and warnings.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::decision::{self, Arm, Bindings, Head, Origin, Place, Row, Tree, head_of};
use super::lower::{Lowering, constant, exception_value, raise, var_of};
use super::primitive::{array_element, with_layout};
use super::term::{Comparison, Element, Handler, Kind, Prim, Term, Var, terms};
use crate::source::{Complaint, Result, Span};
use crate::typing::typed::{Expr, Id, Pattern, PatternKind};
use crate::typing::types::Tag;

pub(super) struct Clause<'a> {
    pub alternatives: Vec<&'a Pattern>,
    pub guard: Option<&'a Expr>,
    pub body: Term,
}

pub(super) enum Subject {
    Var(Var),
    /// The parts of a tuple that has not been built.
    Tuple(Vec<Var>),
}

impl Subject {
    pub fn vars(&self) -> &[Var] {
        match self {
            Subject::Var(var) => std::slice::from_ref(var),
            Subject::Tuple(vars) => vars,
        }
    }
}

/// What happens when no clause applies.
#[derive(Clone, Copy)]
pub(super) enum Failure {
    NoMatch(Span),
    Reraise(Var),
    /// Another tree takes over.
    Exit(Id),
}

/// How many nodes a tree may have for each node of its patterns.
const TREE_GROWTH: usize = 40;

fn size(pattern: &Pattern) -> usize {
    1 + pattern.parts().iter().map(size).sum::<usize>()
}

impl Lowering<'_> {
    pub(super) fn matching(
        &mut self,
        subject: &Subject,
        mut clauses: Vec<Clause>,
        failure: Failure,
    ) -> Result<Term> {
        let root = match subject {
            Subject::Var(var) => Place::given(*var),
            Subject::Tuple(parts) => Place::tuple(parts),
        };
        let rows = clauses.iter().enumerate().flat_map(|(index, clause)| {
            clause
                .alternatives
                .iter()
                .map(|pattern| Row::new(index, clause.guard.is_some(), &root, pattern))
                .collect::<Vec<_>>()
        });
        let mut fuel = TREE_GROWTH
            * clauses
                .iter()
                .flat_map(|clause| &clause.alternatives)
                .map(|pattern| size(pattern))
                .sum::<usize>();
        let Some(tree) = decision::build(rows.collect(), &mut fuel) else {
            // Two smaller trees, one after the other, may repeat a test but cannot explode.
            let (label, later) = (Id::fresh(), clauses.split_off(clauses.len() / 2));
            if clauses.is_empty() {
                return Err(Complaint::new(
                    later[0].alternatives[0].span,
                    "this pattern has too many combinations of alternatives",
                ));
            }
            let warnings = self.warnings.len();
            let (first, body) = (
                self.matching(subject, clauses, Failure::Exit(label))?,
                self.matching(subject, later, failure)?,
            );
            self.warnings.truncate(warnings);
            return Ok(Term::Catch(
                Box::new(first),
                vec![Handler { label, params: Vec::new(), body }],
            ));
        };

        let mut leaves = vec![0; clauses.len()];
        tree.count_leaves(&mut leaves);
        if let Failure::NoMatch(span) = failure
            && let Some(example) = tree.missing(&root)
        {
            self.warnings.push(
                Complaint::new(span, "this match is not exhaustive")
                    .note(&format!("here is a case that is not matched: {example}")),
            );
        }
        for (clause, _) in clauses.iter().zip(&leaves).filter(|&(_, &leaves)| leaves == 0) {
            self.warnings.push(Complaint::new(clause.alternatives[0].span, "this case is unused"));
        }
        let shared = clauses.iter().map(|_| None).collect();
        let mut emitter = Emitter {
            lowering: self,
            clauses,
            leaves,
            shared,
            failure,
            loaded: FxHashSet::default(),
        };
        let term = emitter.tree(&tree)?;
        let handlers: Vec<Handler> = emitter.shared.into_iter().flatten().collect();
        Ok(if handlers.is_empty() { term } else { Term::Catch(Box::new(term), handlers) })
    }
}

struct Emitter<'l, 'c, 'a> {
    lowering: &'l mut Lowering<'c>,
    clauses: Vec<Clause<'a>>,
    /// How many leaves choose each clause.
    leaves: Vec<usize>,
    /// The bodies that several leaves exit to.
    shared: Vec<Option<Handler>>,
    failure: Failure,
    /// The places whose variables are in scope.
    loaded: FxHashSet<Id>,
}

impl Emitter<'_, '_, '_> {
    /// Loads the places that are not yet loaded, around what `body` makes. Loading late keeps few values live.
    fn with_places<'p>(
        &mut self,
        places: impl Iterator<Item = &'p Rc<Place>>,
        body: impl FnOnce(&mut Self) -> Result<Term>,
    ) -> Result<Term> {
        let mut loads = Vec::new();
        places.for_each(|place| self.load(place, &mut loads));
        let body = body(self)?;
        Ok(loads.into_iter().rfold(body, |body, (var, value)| {
            self.loaded.remove(&var.id);
            body.with(var, value)
        }))
    }

    fn load(&mut self, place: &Place, loads: &mut Vec<(Var, Term)>) {
        if matches!(place.origin, Origin::Given) || !self.loaded.insert(place.var.id) {
            return;
        }
        let value = match place.origin {
            Origin::Given => return,
            Origin::Tuple(ref parts) => {
                Term::block(0, parts.iter().map(|part| Term::Var(part.var)).collect())
            }
            Origin::Forced(ref parent) => {
                self.load(parent, loads);
                self.lowering.call("Lazy", "force", vec![Term::Var(parent.var)])
            }
            Origin::Field { ref parent, index, element, mutable } => {
                self.load(parent, loads);
                let operands = || vec![Term::Var(parent.var), Term::int(index as i64)];
                with_layout(element, parent.var, |element| {
                    Term::Prim(Prim::Load { element, mutable }, operands())
                })
            }
        };
        loads.push((place.var, value));
    }

    fn tree(&mut self, tree: &Tree) -> Result<Term> {
        match tree {
            Tree::Fail => Ok(match self.failure {
                Failure::NoMatch(span) => self.lowering.raise_at("Match_failure", span),
                Failure::Reraise(exception) => raise(Term::Var(exception)),
                Failure::Exit(label) => Term::Prim(Prim::Exit(label), Vec::new()),
            }),
            Tree::Leaf { clause, bindings, otherwise } => self
                .with_places(bindings.iter().map(|(_, place)| place), |this| {
                    this.leaf(*clause, bindings, otherwise.as_deref())
                }),
            Tree::Test { arms, default: None, .. } if arms.len() == 1 => self.arm(&arms[0]),
            Tree::Test { place, arms, default } => self.with_places([place].into_iter(), |this| {
                this.test(place.var, arms, default.as_deref())
            }),
        }
    }

    fn leaf(
        &mut self,
        clause: usize,
        bindings: &Bindings,
        otherwise: Option<&Tree>,
    ) -> Result<Term> {
        let vars: Vec<Var> = bindings.iter().map(|(value, _)| var_of(value)).collect();
        let mut body = self.clauses[clause].body.take();
        if self.leaves[clause] > 1 {
            let handler = self.shared[clause].get_or_insert_with(|| Handler {
                label: Id::fresh(),
                params: vars.clone(),
                body,
            });
            body = Term::Prim(Prim::Exit(handler.label), terms(&handler.params));
        }
        if let (Some(guard), Some(otherwise)) = (self.clauses[clause].guard, otherwise) {
            body = self.lowering.expr(guard)?.choose(body, self.tree(otherwise)?);
        }
        Ok(body.with_all(&vars, bindings.iter().map(|(_, place)| Term::Var(place.var)).collect()))
    }

    /// Mutable parts are read at once, before a guard can change them, and lazy ones are forced.
    fn arm(&mut self, arm: &Arm) -> Result<Term> {
        let is_urgent = |part: &&Rc<Place>| {
            matches!(part.origin, Origin::Field { mutable: true, .. } | Origin::Forced(_))
        };
        self.with_places(arm.parts.iter().filter(is_urgent), |this| this.tree(&arm.tree))
    }

    /// Each arm becomes a handler, and the test only chooses among exits. The back end joins them up again.
    fn test(&mut self, var: Var, arms: &[Arm], default: Option<&Tree>) -> Result<Term> {
        let mut bodies = arms.iter().map(|arm| self.arm(arm)).collect::<Result<Vec<Term>>>()?;
        bodies.extend(default.map(|tree| self.tree(tree)).transpose()?);
        let handlers: Vec<Handler> = bodies
            .into_iter()
            .map(|body| Handler { label: Id::fresh(), params: Vec::new(), body })
            .collect();
        let heads: Vec<(&Pattern, Id)> = arms
            .iter()
            .zip(&handlers)
            .flat_map(|(arm, to)| arm.heads.iter().map(|&head| (head, to.label)))
            .collect();
        let choice = self.choice(var, &heads, handlers[handlers.len() - 1].label);
        Ok(Term::Catch(Box::new(choice), handlers))
    }

    fn choice(&self, var: Var, heads: &[(&Pattern, Id)], default: Id) -> Term {
        let subject = || Term::Var(var);
        let keyed = |key: fn(Head) -> Option<i64>| {
            heads
                .iter()
                .filter_map(|&(head, label)| Some((key(head_of(head))?, label)))
                .collect::<Vec<_>>()
        };
        match (&heads[0].0.kind, head_of(heads[0].0)) {
            (_, Head::Int(_)) => switch(
                subject(),
                keyed(|head| if let Head::Int(value) = head { Some(value) } else { None }),
                None,
                default,
            ),
            (_, Head::Length(_)) => {
                let length = with_layout(array_element(&heads[0].0.ty), var, |element| {
                    Term::Prim(Prim::Length(element), vec![subject()])
                });
                switch(
                    length,
                    keyed(
                        |head| {
                            if let Head::Length(length) = head { Some(length as i64) } else { None }
                        },
                    ),
                    None,
                    default,
                )
            }
            (PatternKind::Construct(sample, _), Head::Tag(Tag::Constant(_) | Tag::Block(_))) => {
                let all = sample.owner.constructors();
                let constants =
                    all.iter().filter(|constructor| constructor.args.is_empty()).count();
                let by_value = keyed(|head| {
                    if let Head::Tag(Tag::Constant(tag)) = head { Some(tag.into()) } else { None }
                });
                let by_tag = keyed(|head| {
                    if let Head::Tag(Tag::Block(tag)) = head { Some(tag.into()) } else { None }
                });
                let constant = switch(subject(), by_value, Some(constants), default);
                let block = switch(
                    Term::Prim(Prim::Tag, vec![subject()]),
                    by_tag,
                    Some(all.len() - constants),
                    default,
                );
                match constants {
                    0 => block,
                    _ if constants == all.len() => constant,
                    _ => Term::Prim(Prim::IsInt, vec![subject()]).choose(constant, block),
                }
            }
            _ => heads.iter().rfold(exit(default), |rest, &(head, label)| {
                self.equals(var, head).choose(exit(label), rest)
            }),
        }
    }

    /// Tests for a float, a string or an exception.
    fn equals(&self, var: Var, head: &Pattern) -> Term {
        match (&head.kind, head_of(head)) {
            (PatternKind::Constant(value), Head::Float(_)) => {
                Term::Var(var).compare(Kind::Float, Comparison::Equal, constant(value))
            }
            (PatternKind::Constant(value), _) => self.lowering.call(
                "Compare",
                "equal_strings",
                vec![Term::Var(var), constant(value)],
            ),
            (_, Head::Tag(Tag::Exception(id))) => {
                // An exception without arguments has a first field too: its name, which is no constructor.
                let constructor = if head.parts().is_empty() {
                    Term::Var(var)
                } else {
                    Term::Var(var).field(0, Element::Value(Kind::Any))
                };
                constructor.compare(Kind::Any, Comparison::Equal, exception_value(id))
            }
            _ => unreachable!("other heads are told apart by a switch"),
        }
    }
}

fn exit(label: Id) -> Term {
    Term::Prim(Prim::Exit(label), Vec::new())
}

/// If the keys are all of the `possible` ones, the last arm serves as the default.
fn switch(subject: Term, keys: Vec<(i64, Id)>, possible: Option<usize>, default: Id) -> Term {
    let default =
        keys.last().filter(|_| possible == Some(keys.len())).map_or(default, |&(_, label)| label);
    let arms = keys.chunk_by(|a, b| a.1 == b.1).filter(|arm| arm[0].1 != default);
    let arms: Vec<(Vec<i64>, Term)> =
        arms.map(|arm| (arm.iter().map(|&(key, _)| key).collect(), exit(arm[0].1))).collect();
    if arms.is_empty() {
        exit(default)
    } else {
        Term::Switch { subject: Box::new(subject), arms, default: Box::new(exit(default)) }
    }
}
