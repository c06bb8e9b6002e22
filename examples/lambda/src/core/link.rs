//! Keeps what a program can reach, and binds its top-level thunks inside its entries.
//!
//! An arm is reachable only if its constructor is made somewhere, so a program pays only for the
//! commands, printers and conversions that it uses. A top-level thunk, and any function that needs
//! one, becomes an ordinary `let`: it is freed as soon as nothing that is left to run refers to it.

use super::{Arm, Case, Class, Con, FALSE, Primitive, Program, TRUE, Term, Var};
use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) fn link(program: &mut Program) {
    let (reached, live) = reach(program);
    live.iter().for_each(|con| program.types[con.ty][con.index].is_live = true);
    let mut definitions = std::mem::take(&mut program.statics);
    definitions.retain(|(var, _)| reached.contains(var));

    // The graph has a node for each definition, and then one for each entry.
    let nodes: FxHashMap<Var, usize> = definitions.iter().map(|it| it.0).zip(0..).collect();
    let mut graph = DiGraph::<(), ()>::default();
    (0..definitions.len() + program.entries.len()).for_each(|_| _ = graph.add_node(()));
    let live = Live::from(live);
    let terms = definitions.iter_mut().map(|it| &mut it.1).chain(&mut program.entries);
    for (user, term) in terms.enumerate() {
        prune(term, &live, &mut |var| {
            if let Some(&used) = nodes.get(&var) {
                graph.add_edge(NodeIndex::new(user), NodeIndex::new(used), ());
            }
        });
    }

    let mut is_static = vec![false; definitions.len()];
    let mut groups = Vec::new();
    for group in tarjan_scc(&graph).into_iter().filter(|it| it[0].index() < definitions.len()) {
        let members = || group.iter().map(|node| &definitions[node.index()]);
        group.iter().for_each(|node| is_static[node.index()] = true);
        let mut used = group.iter().flat_map(|node| graph.neighbors(*node));
        if members().all(|it| matches!(it.1, Term::Lambda(..)))
            && used.all(|it| is_static[it.index()])
        {
            program.statics.extend(members().cloned());
        } else {
            group.iter().for_each(|node| is_static[node.index()] = false);
            groups.push(group);
        }
    }

    for (index, entry) in program.entries.iter_mut().enumerate() {
        let mut search = Dfs::new(&graph, NodeIndex::new(definitions.len() + index));
        let needed: FxHashSet<_> = std::iter::from_fn(|| search.next(&graph)).collect();
        for group in groups.iter().rev().filter(|group| needed.contains(&group[0])) {
            let bindings = group.iter().map(|node| definitions[node.index()].clone()).collect();
            let body = std::mem::replace(entry, Term::Small(0));
            *entry = if group.len() > 1 || graph.contains_edge(group[0], group[0]) {
                Term::LetRec(bindings, body.into())
            } else {
                Term::lets(bindings, body)
            };
        }
    }
}

/// The constructors that are made, and their types.
#[derive(Default)]
struct Live {
    constructors: FxHashSet<Con>,
    types: FxHashSet<usize>,
}

impl Live {
    fn from(constructors: FxHashSet<Con>) -> Live {
        Live { types: constructors.iter().map(|con| con.ty).collect(), constructors }
    }

    /// The type that must get another live constructor before this arm can be taken, if any.
    fn awaited(&self, scrutinee: &Term, arm: &Arm) -> Option<usize> {
        match scrutinee {
            Term::Primitive(Primitive::Is(Class::Data(ty)), _) if arm.con == TRUE => {
                (!self.types.contains(ty)).then_some(*ty)
            }
            _ => (!self.constructors.contains(&arm.con)).then_some(arm.con.ty),
        }
    }
}

/// The variables that the entries can reach, and the constructors that they can make.
fn reach(program: &Program) -> (FxHashSet<Var>, FxHashSet<Con>) {
    let definitions: FxHashMap<Var, &Term> =
        program.statics.iter().map(|it| (it.0, &it.1)).collect();
    let (mut reached, mut live) =
        (FxHashSet::default(), Live::from([FALSE, TRUE].into_iter().collect()));
    let mut waiting: FxHashMap<usize, Vec<(&Case, &Arm)>> = FxHashMap::default();
    let apply_data = Term::Var(program.apply_data);
    let mut terms: Vec<&Term> = program.entries.iter().chain([&apply_data]).collect();
    while let Some(term) = terms.pop() {
        let mut arms = Vec::new();
        match term {
            Term::Var(var) | Term::Primitive(Primitive::Arithmetic(_, Some(var)), _) => {
                terms.extend(definitions.get(var).filter(|_| reached.insert(*var)));
            }
            Term::Construct(con, _) if live.constructors.insert(*con) => {
                live.types.insert(con.ty);
                arms = waiting.remove(&con.ty).unwrap_or_default();
            }
            _ => {}
        }
        match term {
            Term::Var(_) | Term::Small(_) | Term::Text(_) => {}
            Term::Lambda(_, body) => terms.push(body),
            Term::Apply(head, args) => terms.extend(args.iter().chain([&**head])),
            Term::Let(_, first, second) | Term::Seq(first, second) => {
                terms.extend([&**first, second])
            }
            Term::LetRec(bindings, body) => {
                terms.extend(bindings.iter().map(|it| &it.1).chain([&**body]))
            }
            Term::Construct(_, args) | Term::Primitive(_, args) => terms.extend(args),
            Term::Case(case) => {
                terms.extend(case.default.iter().chain([&case.scrutinee]));
                arms.extend(case.arms.iter().map(|arm| (&**case, arm)));
            }
        }
        for (case, arm) in arms {
            match live.awaited(&case.scrutinee, arm) {
                Some(ty) => waiting.entry(ty).or_default().push((case, arm)),
                None => terms.push(&arm.body),
            }
        }
    }
    (reached, live.constructors)
}

/// Drops the arms that are never taken, and reports each variable that is still used.
fn prune(term: &mut Term, live: &Live, used: &mut impl FnMut(Var)) {
    if let Term::Case(case) = term {
        let Case { scrutinee, arms, .. } = &mut **case;
        arms.retain(|arm| live.awaited(scrutinee, arm).is_none());
        // A test for a type that has no values leaves only the arm for `False`.
        if let Term::Primitive(Primitive::Is(Class::Data(ty)), tested) = scrutinee
            && !live.types.contains(ty)
            && let Some(arm) = arms.pop()
        {
            *term = Term::Seq(tested.remove(0).into(), arm.body.into());
        }
    }
    if let Term::Var(var) | Term::Primitive(Primitive::Arithmetic(_, Some(var)), _) = term {
        used(*var);
    }
    term.for_each_child(|child| prune(child, live, used));
}
