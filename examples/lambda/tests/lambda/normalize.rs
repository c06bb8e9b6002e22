//! Normal forms, against a plain substitution evaluator.

use crate::{prints, prints_as_noted};

/// A term with de Bruijn indices.
#[derive(Clone)]
enum Term {
    Var(usize),
    Lambda(Box<Term>),
    Apply(Box<Term>, Box<Term>),
}

use Term::{Apply, Lambda, Var};

impl Term {
    fn random(random: &mut fastrand::Rng, depth: usize, size: usize) -> Term {
        match random.usize(..3) {
            _ if size <= 1 && depth > 0 => Var(random.usize(..depth)),
            1 | 2 if size > 1 => {
                let left = random.usize(1..size);
                Apply(
                    Term::random(random, depth, left).into(),
                    Term::random(random, depth, size - left).into(),
                )
            }
            _ => Lambda(Term::random(random, depth + 1, size.saturating_sub(1)).into()),
        }
    }

    /// Replaces each variable by what `replace` makes of it and the number of lambdas around it.
    fn map(&self, depth: usize, replace: &impl Fn(usize, usize) -> Term) -> Term {
        match self {
            Var(index) => replace(*index, depth),
            Lambda(body) => Lambda(body.map(depth + 1, replace).into()),
            Apply(f, x) => Apply(f.map(depth, replace).into(), x.map(depth, replace).into()),
        }
    }

    /// One step in normal order, if there is any.
    fn step(&self) -> Option<Term> {
        match self {
            Var(_) => None,
            Lambda(body) => Some(Lambda(body.step()?.into())),
            Apply(f, x) => Some(match &**f {
                Lambda(body) => body.map(0, &|index, depth| match index.cmp(&depth) {
                    std::cmp::Ordering::Equal => {
                        x.map(0, &|i, d| Var(if i < d { i } else { i + depth }))
                    }
                    order => Var(index - usize::from(order.is_gt())),
                }),
                _ => match f.step() {
                    Some(f) => Apply(f.into(), x.clone()),
                    None => Apply(f.clone(), x.step()?.into()),
                },
            }),
        }
    }

    fn size(&self) -> usize {
        match self {
            Var(_) => 1,
            Lambda(body) => 1 + body.size(),
            Apply(f, x) => f.size() + x.size(),
        }
    }

    /// `place` is 1 in the head of an application, and 2 in an argument.
    fn show(&self, depth: usize, place: u8) -> String {
        let (text, bracketed) = match self {
            Var(index) => (format!("x{}", depth - 1 - index), false),
            Lambda(body) => (format!("\\x{depth}.{}", body.show(depth + 1, 0)), place > 0),
            Apply(f, x) => (format!("{} {}", f.show(depth, 1), x.show(depth, 2)), place > 1),
        };
        if bracketed { format!("({text})") } else { text }
    }
}

#[test]
fn random_terms_agree_with_substitution() {
    let mut random = fastrand::Rng::with_seed(3);
    let (mut source, mut expected, mut count) = (String::new(), String::new(), 0);
    while count < 120 {
        let term = Term::random(&mut random, 0, 40);
        let next = |term: &Term| term.step().filter(|_| term.size() < 1000);
        let steps: Vec<Term> = std::iter::successors(Some(term.clone()), next).take(200).collect();
        if let [_, _, _, _, _, .., last] = &steps[..]
            && last.step().is_none()
        {
            source += &(term.show(0, 0) + "\n");
            expected += &(last.show(0, 0) + "\n");
            count += 1;
        }
    }
    prints(&["normalize", "--opt", "fast"], &source, &expected);
}

#[test]
fn pure_terms_reserve_no_names() {
    let source = r"
(\x.\y.y) ((\x.x x) (\x.x x))        --> \x_0.x_0
(\x.\x0.x x0) x0                      --> \x_0.x0 x_0
(\case.\data.data case) True if       --> if True
let False = \f.\t.f;
    True = \f.\t.t;
    if = \b.\t.\f.b f t;
    rec = \x.let x = x x in x
in  if False
    True rec                          --> \x_0.x_0 x_0";
    prints_as_noted(&["normalize", "--opt", "fast"], source);
}

#[test]
fn cases_and_arithmetic_on_unknowns_are_read_back() {
    let source = r"
\n. (n + 2 * 3) * n                   --> \x0.(x0 + 6) * x0
\p. Just (fst p)                      --> \x0.Just (case x0 { Pair x1 x2 -> x1 })
\f b. case b { True -> f 1; _ -> 0 }  --> \x0.\x1.case x1 { True -> x0 1; _ -> 0 }";
    prints_as_noted(&["normalize", "--opt", "fast"], source);
}
