//! Resolves `case`.

use super::resolve::Resolver;
use super::scope::{Meaning, Origin};
use super::{Arm, Case, Class, Con, FALSE, Operator, Primitive, TRUE, Term, Var};
use crate::error::{Error, Span, fault};
use crate::foreign::drivers;
use crate::syntax::{self, Expr, Literal, Name, Pattern};
use std::rc::Rc;

impl Resolver {
    pub fn case(&mut self, head: &Expr, arms: &[syntax::Arm], span: &Span) -> Result<Term, Error> {
        let (mut scrutinee, var) = (self.term(head)?, self.fresh("_"));
        let (mut constructors, mut literals) = (Vec::<Arm>::new(), Vec::new());
        let (mut default, mut is_named) = (None, false);
        for syntax::Arm { pattern, body } in arms {
            let (Pattern::Named(Name { span, .. }, _) | Pattern::Literal(_, span)) = pattern;
            if default.is_some() {
                return fault(span, "no value reaches this arm");
            }
            match pattern {
                Pattern::Literal(literal @ (Literal::Natural(_) | Literal::Char(_)), _) => {
                    literals.push((self.literal(literal), self.term(body)?));
                }
                Pattern::Literal(..) => return fault(span, "a string or float is not a pattern"),
                Pattern::Named(name, fields) => match self.pattern_constructor(name, fields)? {
                    Some(con) if constructors.iter().any(|arm| arm.con == con) => {
                        return fault(span, "no value reaches this arm");
                    }
                    Some(con) => {
                        let (fields, body) = self.under(fields, body)?;
                        constructors.push(Arm { con, fields, body });
                    }
                    None => {
                        is_named = &*name.text != "_";
                        is_named.then(|| self.scope.push(name, var));
                        default = Some(self.term(body)?);
                        is_named.then(|| self.scope.pop(name));
                    }
                },
            }
            if let [first, ..] = &constructors[..]
                && (!literals.is_empty()
                    || constructors.last().is_some_and(|it| it.con.ty != first.con.ty))
            {
                return fault(span, "this pattern is of another type than the first");
            }
        }

        let mut bindings = Vec::new();
        if is_named || constructors.is_empty() {
            bindings.push((var, std::mem::replace(&mut scrutinee, Term::Var(var))));
        }
        let body = match default {
            _ if !constructors.is_empty() => self.switch(scrutinee, constructors, default),
            _ if !literals.is_empty() => self.comparisons(var, literals, default),
            Some(body) => Term::Seq(scrutinee.into(), body.into()),
            None => return fault(span, "a `case` needs an arm"),
        };
        Ok(Term::lets(bindings, body))
    }

    /// The constructor that a pattern names, unless it is a variable.
    fn pattern_constructor(&self, name: &Name, fields: &[Name]) -> Result<Option<Con>, Error> {
        let meaning = match self.scope.global(self.origin, &name.text) {
            Some(Meaning::Import(index)) => {
                self.scope.global(Origin::Trusted, &drivers::import_alias(index))
            }
            other => other,
        };
        let Name { text, span } = name;
        match meaning {
            Some(Meaning::Constructor(con)) => match self.types[con.ty][con.index].arity {
                arity if arity == fields.len() => Ok(Some(con)),
                arity => fault(span, format!("`{text}` has {arity} fields, not {}", fields.len())),
            },
            // A misspelt constructor must not match everything.
            _ if fields.is_empty() && !text.starts_with(char::is_uppercase) => Ok(None),
            _ => fault(span, format!("`{text}` is not a constructor")),
        }
    }

    fn comparisons(&mut self, var: Var, arms: Vec<(Term, Term)>, default: Option<Term>) -> Term {
        let general = (self.origin != Origin::Trusted).then(|| self.scope.function("_equal"));
        let last = default.unwrap_or_else(|| Term::fail(self.failure()));
        arms.into_iter().rfold(last, |rest, (literal, body)| {
            let equal = Primitive::Arithmetic(Operator::Equal, general);
            self.branch(Term::Primitive(equal, vec![Term::Var(var), literal]), body, rest)
        })
    }

    fn failure(&self) -> Rc<str> {
        match &self.owner {
            Some(owner) => format!("a case in `{owner}` has no arm for its value").into(),
            None => "a case has no arm for its value".into(),
        }
    }

    pub fn branch(&mut self, test: Term, yes: Term, no: Term) -> Term {
        self.switch(test, boolean_arms(yes, no), None)
    }

    fn switch(&mut self, scrutinee: Term, arms: Vec<Arm>, default: Option<Term>) -> Term {
        let is_checked = self.origin != Origin::Trusted;
        let failure = is_checked.then(|| self.failure());
        let case = Case { scrutinee, ty: arms[0].con.ty, arms, default, failure };
        if is_checked && self.setting.normalise {
            self.or_stuck(case)
        } else {
            Term::Case(case.into())
        }
    }

    /// A case that yields a `_Match`, for the printer to go into, if its scrutinee is unknown.
    /// Both ways need the arms, so those become functions.
    fn or_stuck(&mut self, mut case: Case) -> Term {
        let var = self.fresh("_");
        let mut bindings = vec![(var, std::mem::replace(&mut case.scrutinee, Term::Var(var)))];
        let mut shown = Vec::new();
        let arms = case.arms.iter_mut().map(|arm| (Some(arm.con), &mut arm.fields, &mut arm.body));
        let mut no_fields = Vec::new();
        let default = case.default.as_mut().map(|body| (None, &mut no_fields, body));
        for (con, fields, body) in arms.chain(default) {
            let function = self.fresh("arm");
            let fresh: Vec<Var> = fields.iter().map(|_| self.fresh("_")).collect();
            let call =
                Term::apply(Term::Var(function), fresh.iter().copied().map(Term::Var).collect());
            let params = std::mem::replace(fields, fresh);
            bindings.push((function, Term::lambda(&params, std::mem::replace(body, call))));

            let name =
                con.map_or("_".into(), |con| syntax::spell(&self.types[con.ty][con.index].name));
            let parts = vec![
                self.string(name.into()),
                Term::Small(params.len() as u64),
                Term::Var(function),
            ];
            shown.push(self.construct("_Arm", parts));
        }
        let unknown = Class::Data(self.scope.constructor("_Match").ty);
        let stuck = self.construct("_Match", vec![Term::Var(var), self.list(shown)]);
        let test = Case {
            scrutinee: Term::Primitive(Primitive::Is(unknown), vec![Term::Var(var)]),
            ty: TRUE.ty,
            arms: boolean_arms(stuck, Term::Case(case.into())),
            default: None,
            failure: None,
        };
        Term::lets(bindings, Term::Case(test.into()))
    }
}

fn boolean_arms(yes: Term, no: Term) -> Vec<Arm> {
    [(TRUE, yes), (FALSE, no)].map(|(con, body)| Arm { con, fields: Vec::new(), body }).into()
}
