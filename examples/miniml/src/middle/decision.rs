//! Decision trees for pattern matching: no part of the value is tested twice.
//!
//! A tree also answers the questions behind the warnings. A match is exhaustive if no leaf fails, and
//! the tests on the way to a failing leaf spell a value that it misses.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::lower::{field_element, kind_of};
use super::primitive::array_element;
use super::term::{Element, Kind, Var};
use crate::typing::typed::{Constant, Id, Pattern, PatternKind, Value};
use crate::typing::types::Tag;

/// A part of the matched value.
pub struct Place {
    pub var: Var,
    pub origin: Origin,
}

pub enum Origin {
    /// The variable already holds it.
    Given,
    /// A tuple that is built only if a pattern names it.
    Tuple(Vec<Rc<Place>>),
    /// With no `element`, of an array whose layout is known only at run time.
    Field {
        parent: Rc<Place>,
        index: usize,
        element: Option<Element>,
        mutable: bool,
    },
    Forced(Rc<Place>),
}

pub type Bindings<'a> = Vec<(&'a Rc<Value>, Rc<Place>)>;

pub enum Tree<'a> {
    Fail,
    /// `otherwise` is for when the clause's guard is false.
    Leaf {
        clause: usize,
        bindings: Bindings<'a>,
        otherwise: Option<Box<Tree<'a>>>,
    },
    /// With no `default`, the arms cover every value.
    Test {
        place: Rc<Place>,
        arms: Vec<Arm<'a>>,
        default: Option<Box<Tree<'a>>>,
    },
}

pub struct Arm<'a> {
    /// Patterns, of which only the outermost constructor or constant counts.
    pub heads: Vec<&'a Pattern>,
    pub parts: Vec<Rc<Place>>,
    pub tree: Tree<'a>,
}

/// What tells the heads in one test apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Head {
    /// Tuples, records and lazy values have one shape.
    Only,
    Tag(Tag),
    Int(i64),
    Float(u64),
    String(Rc<[u8]>),
    Length(usize),
}

pub fn head_of(pattern: &Pattern) -> Head {
    match pattern.kind {
        PatternKind::Construct(ref constructor, _) => Head::Tag(constructor.tag),
        PatternKind::Constant(Constant::Int(value)) => Head::Int(value),
        PatternKind::Constant(Constant::Char(byte)) => Head::Int(byte.into()),
        // Adding zero makes -0. and 0., which are equal, the same.
        PatternKind::Constant(Constant::Float(value)) => Head::Float((value + 0.0).to_bits()),
        PatternKind::Constant(Constant::String(ref bytes)) => Head::String(bytes.clone()),
        PatternKind::Array(ref elements) => Head::Length(elements.len()),
        _ => Head::Only,
    }
}

/// A clause, with the tests that it has still to pass.
#[derive(Clone)]
pub struct Row<'a> {
    clause: usize,
    guarded: bool,
    /// The next one is last.
    tests: Vec<(Rc<Place>, &'a Pattern)>,
    bindings: Bindings<'a>,
}

impl<'a> Row<'a> {
    pub fn new(
        clause: usize,
        guarded: bool,
        place: &Rc<Place>,
        pattern: &'a Pattern,
    ) -> Rc<Row<'a>> {
        Row::extended(
            &Rc::new(Row { clause, guarded, tests: Vec::new(), bindings: Vec::new() }),
            std::slice::from_ref(place),
            std::slice::from_ref(pattern),
        )
    }

    /// The row with more to match. It stays the same row if that is nothing, so that arms can be shared.
    fn extended(row: &Rc<Row<'a>>, places: &[Rc<Place>], patterns: &'a [Pattern]) -> Rc<Row<'a>> {
        let mut row = row.clone();
        for (place, mut pattern) in places.iter().zip(patterns).rev() {
            while let PatternKind::Bind(value, inner) = &pattern.kind {
                Rc::make_mut(&mut row).bindings.push((value, place.clone()));
                pattern = inner;
            }
            if !matches!(pattern.kind, PatternKind::Any) {
                Rc::make_mut(&mut row).tests.push((place.clone(), pattern));
            }
        }
        row
    }
}

/// Lists the alternatives that `pattern` has at `place`, each with its row; `None` matches anything.
fn split<'a>(
    row: &Rc<Row<'a>>,
    place: &Rc<Place>,
    pattern: &'a Pattern,
    out: &mut Vec<(Option<&'a Pattern>, Rc<Row<'a>>)>,
) {
    match &pattern.kind {
        PatternKind::Any => out.push((None, row.clone())),
        PatternKind::Or(alternatives) => {
            alternatives.iter().for_each(|alternative| split(row, place, alternative, out))
        }
        PatternKind::Bind(value, inner) => {
            let mut row = row.clone();
            Rc::make_mut(&mut row).bindings.push((value, place.clone()));
            split(&row, place, inner, out);
        }
        _ => out.push((Some(pattern), row.clone())),
    }
}

fn parts_of(place: &Rc<Place>, head: &Pattern) -> Vec<Rc<Place>> {
    if let Origin::Tuple(parts) = &place.origin {
        return parts.clone();
    }
    let part = |(index, part): (usize, &Pattern)| {
        let (kind, parent) = (kind_of(&part.ty), place.clone());
        let (index, element, mutable) = match &head.kind {
            PatternKind::Lazy(_) => {
                return Rc::new(Place { var: Var::fresh(kind), origin: Origin::Forced(parent) });
            }
            PatternKind::Array(_) => (index, array_element(&head.ty), true),
            PatternKind::Record(decl, _) => (
                index,
                Some(field_element(&decl.labels()[index], &part.ty)),
                decl.labels()[index].mutable,
            ),
            _ => (
                index + usize::from(matches!(head_of(head), Head::Tag(Tag::Exception(_)))),
                Some(Element::Value(kind)),
                false,
            ),
        };
        Rc::new(Place {
            var: Var::fresh(kind),
            origin: Origin::Field { parent, index, element, mutable },
        })
    };
    head.parts().iter().enumerate().map(part).collect()
}

/// Builds a tree, or gives `None` once it has spent its `fuel`: a tree can be exponentially large.
pub fn build<'a>(mut rows: Vec<Rc<Row<'a>>>, fuel: &mut usize) -> Option<Tree<'a>> {
    *fuel = fuel.checked_sub(1)?;
    let Some(first) = rows.first().cloned() else { return Some(Tree::Fail) };
    let Some((place, _)) = first.tests.last() else {
        // A guard runs once, even if several alternatives of its clause match.
        rows.retain(|row| row.clause != first.clause);
        let otherwise = if first.guarded { Some(Box::new(build(rows, fuel)?)) } else { None };
        return Some(Tree::Leaf {
            clause: first.clause,
            bindings: first.bindings.clone(),
            otherwise,
        });
    };

    let mut alternatives = Vec::new();
    for mut row in rows {
        match row.tests.iter().rposition(|(tested, _)| Rc::ptr_eq(tested, place)) {
            Some(at) => {
                let (_, pattern) = Rc::make_mut(&mut row).tests.remove(at);
                split(&row, place, pattern, &mut alternatives);
            }
            None => alternatives.push((None, row)),
        }
    }
    let (mut groups, mut by_head, mut default) = (Vec::new(), FxHashMap::default(), Vec::new());
    for (pattern, row) in alternatives {
        if let Some(pattern) = pattern {
            let at = *by_head.entry(head_of(pattern)).or_insert(groups.len());
            if at == groups.len() {
                groups.push((pattern, parts_of(place, pattern), default.clone()));
            }
            let (_, parts, rows) = &mut groups[at];
            rows.push(Row::extended(&row, parts, pattern.parts()));
        } else {
            groups.iter_mut().for_each(|(_, _, rows)| rows.push(row.clone()));
            default.push(row);
        }
    }
    let Some(&(sample, ..)) = groups.first() else { return build(default, fuel) };

    // Heads that leave the same rows, as those of a character range do, share an arm.
    let (mut arms, mut by_rows): (Vec<Arm>, _) = (Vec::new(), FxHashMap::default());
    for (head, parts, rows) in &groups {
        let at =
            *by_rows.entry(rows.iter().map(Rc::as_ptr).collect::<Vec<_>>()).or_insert(arms.len());
        if at == arms.len() {
            arms.push(Arm {
                heads: Vec::new(),
                parts: parts.clone(),
                tree: build(rows.clone(), fuel)?,
            });
        }
        arms[at].heads.push(head);
    }
    let complete = match &sample.kind {
        PatternKind::Construct(constructor, _) => {
            constructor.owner.constructors().len() == groups.len()
        }
        PatternKind::Constant(Constant::Char(_)) => groups.len() == 256,
        _ => head_of(sample) == Head::Only,
    };
    let default = if complete { None } else { Some(Box::new(build(default, fuel)?)) };
    Some(Tree::Test { place: place.clone(), arms, default })
}

impl Place {
    pub fn given(var: Var) -> Rc<Place> {
        Rc::new(Place { var, origin: Origin::Given })
    }

    pub fn tuple(parts: &[Var]) -> Rc<Place> {
        Rc::new(Place {
            var: Var::fresh(Kind::Any),
            origin: Origin::Tuple(parts.iter().copied().map(Place::given).collect()),
        })
    }
}

/// What the tests on a path have found at a place.
enum Finding<'t, 'a> {
    Matches(&'t Arm<'a>),
    NoneOf(&'t [Arm<'a>]),
}

type Findings<'t, 'a> = FxHashMap<Id, Finding<'t, 'a>>;

impl<'a> Tree<'a> {
    /// Adds one to a clause's count for each leaf that chooses it.
    pub fn count_leaves(&self, counts: &mut [usize]) {
        let rest = match self {
            Tree::Fail => &None,
            Tree::Leaf { clause, otherwise, .. } => {
                counts[*clause] += 1;
                otherwise
            }
            Tree::Test { arms, default, .. } => {
                arms.iter().for_each(|arm| arm.tree.count_leaves(counts));
                default
            }
        };
        rest.iter().for_each(|tree| tree.count_leaves(counts));
    }

    /// A pattern for values of `root` that no clause is sure to match.
    pub fn missing(&self, root: &Place) -> Option<String> {
        let mut findings = Findings::default();
        self.find_failure(&mut findings).then(|| describe(root, &findings, false))
    }

    fn find_failure<'t>(&'t self, findings: &mut Findings<'t, 'a>) -> bool {
        match self {
            Tree::Fail => true,
            Tree::Leaf { otherwise, .. } => {
                otherwise.as_ref().is_some_and(|tree| tree.find_failure(findings))
            }
            Tree::Test { place, arms, default } => {
                let matching = arms.iter().map(|arm| (Finding::Matches(arm), &arm.tree));
                let mut ways =
                    default.iter().map(|tree| (Finding::NoneOf(arms), &**tree)).chain(matching);
                let found = ways.any(|(finding, tree)| {
                    findings.insert(place.var.id, finding);
                    tree.find_failure(findings)
                });
                if !found {
                    findings.remove(&place.var.id);
                }
                found
            }
        }
    }
}

fn describe(place: &Place, findings: &Findings, nested: bool) -> String {
    let bracket = |text: String| if nested { format!("({text})") } else { text };
    let constructor = |name: &str, parts: &[String]| match parts {
        [] => name.to_owned(),
        [head, tail] if name == "::" => bracket(format!("{head} :: {tail}")),
        [part] => bracket(format!("{name} {part}")),
        _ => bracket(format!("{name} ({})", parts.join(", "))),
    };
    match findings.get(&place.var.id) {
        None => "_".into(),
        Some(Finding::Matches(Arm { heads, parts, .. })) => {
            let nested = matches!(heads[0].kind, PatternKind::Construct(..) | PatternKind::Lazy(_));
            let parts: Vec<String> =
                parts.iter().map(|part| describe(part, findings, nested)).collect();
            match &heads[0].kind {
                PatternKind::Construct(found, _) => constructor(&found.name, &parts),
                PatternKind::Lazy(_) => constructor("lazy", &parts),
                PatternKind::Array(_) => format!("[|{}|]", parts.join("; ")),
                PatternKind::Record(decl, _) => {
                    let fields: Vec<String> = decl
                        .labels()
                        .iter()
                        .zip(&parts)
                        .map(|(label, part)| format!("{} = {part}", label.name))
                        .collect();
                    format!("{{{}}}", fields.join("; "))
                }
                PatternKind::Constant(Constant::Int(value)) => value.to_string(),
                PatternKind::Constant(Constant::Char(byte)) => format!("'{}'", byte.escape_ascii()),
                PatternKind::Constant(Constant::Float(value)) => format!("{value:?}"),
                PatternKind::Constant(Constant::String(bytes)) => {
                    format!("\"{}\"", bytes.escape_ascii())
                }
                _ => format!("({})", parts.join(", ")),
            }
        }
        Some(Finding::NoneOf(arms)) => {
            let taken: rustc_hash::FxHashSet<Head> =
                arms.iter().flat_map(|arm| &arm.heads).map(|head| head_of(head)).collect();
            let free = |head: &dyn Fn(usize) -> Head| {
                (0..).find(|&n| !taken.contains(&head(n))).unwrap_or_default()
            };
            let letter = |n: usize| b'a'.wrapping_add(n as u8);
            match &arms[0].heads[0].kind {
                PatternKind::Construct(sample, _) => {
                    let other = sample
                        .owner
                        .constructors()
                        .iter()
                        .find(|other| !taken.contains(&Head::Tag(other.tag)));
                    other.map_or("_".into(), |other| {
                        constructor(&other.name, &vec!["_".into(); other.args.len()])
                    })
                }
                PatternKind::Constant(Constant::Int(_)) => {
                    free(&|n| Head::Int(n as i64)).to_string()
                }
                PatternKind::Constant(Constant::Char(_)) => {
                    format!("'{}'", letter(free(&|n| Head::Int(letter(n).into()))).escape_ascii())
                }
                PatternKind::Constant(Constant::Float(_)) => {
                    format!("{}.", free(&|n| Head::Float((n as f64).to_bits())))
                }
                PatternKind::Constant(_) => {
                    format!("\"{}\"", "*".repeat(free(&|n| Head::String(vec![b'*'; n].into()))))
                }
                _ => format!("[|{}|]", vec!["_"; free(&Head::Length)].join("; ")),
            }
        }
    }
}
