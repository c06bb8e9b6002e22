//! The core language, which both strategies start from. Every variable has a number of its own.

mod case;
mod link;
mod resolve;
mod scope;
mod show;

use std::rc::Rc;

pub(crate) use link::link;
pub(crate) use resolve::{Setting, resolve};

/// The most parameters that a lambda has. Longer ones are nested.
pub(crate) const MAX_ARITY: usize = 8;

/// The service that prints the text at its first operand, and exits.
pub(crate) const FAIL: &str = "lambda_fail";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Var(pub usize);

/// A constructor: its type's index, and its own index in that type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Con {
    pub ty: usize,
    pub index: usize,
}

/// The library declares these first.
pub(crate) const FALSE: Con = Con { ty: 0, index: 0 };
pub(crate) const TRUE: Con = Con { ty: 0, index: 1 };

#[derive(Clone)]
pub(crate) enum Term {
    Var(Var),
    /// A natural that fits an immediate.
    Small(u64),
    /// The place of this text in the program's table, as a small natural.
    Text(Rc<str>),
    Lambda(Vec<Var>, Box<Term>),
    Apply(Box<Term>, Vec<Term>),
    Let(Var, Box<Term>, Box<Term>),
    LetRec(Vec<(Var, Term)>, Box<Term>),
    /// Evaluates the first, and only then the second. It orders the library's effects.
    Seq(Box<Term>, Box<Term>),
    /// It has all its fields.
    Construct(Con, Vec<Term>),
    Case(Box<Case>),
    /// It has all its operands, and evaluates them.
    Primitive(Primitive, Vec<Term>),
}

#[derive(Clone)]
pub(crate) struct Case {
    pub scrutinee: Term,
    pub ty: usize,
    pub arms: Vec<Arm>,
    /// For the type's other constructors.
    pub default: Option<Term>,
    /// The message for a value with no arm, unless the library knows that there is none.
    pub failure: Option<Rc<str>>,
}

#[derive(Clone)]
pub(crate) struct Arm {
    pub con: Con,
    pub fields: Vec<Var>,
    pub body: Term,
}

#[derive(Clone)]
pub(crate) enum Primitive {
    /// Operands that are not small, and results that would not be, go to the static function.
    /// Without one, the library knows that there are none.
    Arithmetic(Operator, Option<Var>),
    /// Whether its one operand is of this class.
    Is(Class),
    /// A function in the text form, from two small naturals to one.
    Service(Rc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    /// It stops at zero.
    Subtract,
    Multiply,
    Quotient,
    Remainder,
    Equal,
    Less,
    LessOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Small,
    Function,
    Data(usize),
}

pub(crate) struct Constructor {
    pub name: Rc<str>,
    pub arity: usize,
    /// Whether the program ever makes one. Others have no arms, and need no representation.
    pub is_live: bool,
}

pub(crate) struct Program {
    /// The name of each variable.
    pub names: Vec<Rc<str>>,
    pub types: Vec<Vec<Constructor>>,
    /// Before linking, every top-level definition. After it, the lambdas that need no top-level
    /// thunk, with callees first: the rest are bound inside the entries, so that they can be freed.
    pub statics: Vec<(Var, Term)>,
    /// What the glue evaluates: the main program, if any, and then each export.
    pub entries: Vec<Term>,
    /// The static function that takes over an application of something other than a function.
    pub apply_data: Var,
}

impl Program {
    /// The constructors of a type that the program makes.
    pub fn live(&self, ty: usize) -> impl Iterator<Item = Con> + Clone {
        let constructors = self.types[ty].iter().enumerate();
        constructors.filter(|(_, it)| it.is_live).map(move |(index, _)| Con { ty, index })
    }
}

impl Term {
    pub fn lambda(params: &[Var], body: Term) -> Term {
        let nest = |body: Term, params: &[Var]| Term::Lambda(params.to_vec(), body.into());
        params.chunks(MAX_ARITY).rev().fold(body, nest)
    }

    /// An application. The parameters of a lambda in its head become `let`s.
    pub fn apply(head: Term, mut args: Vec<Term>) -> Term {
        match head {
            _ if args.is_empty() => head,
            Term::Lambda(params, body) => {
                let count = params.len().min(args.len());
                let rest = args.split_off(count);
                let body = Term::apply(Term::lambda(&params[count..], *body), rest);
                Term::lets(params.into_iter().zip(args).collect(), body)
            }
            _ => Term::Apply(head.into(), args),
        }
    }

    pub fn lets(bindings: Vec<(Var, Term)>, body: Term) -> Term {
        bindings.into_iter().rfold(body, |body, (var, it)| Term::Let(var, it.into(), body.into()))
    }

    /// Ends the program with a message.
    pub fn fail(message: Rc<str>) -> Term {
        Term::Primitive(Primitive::Service(FAIL.into()), vec![Term::Text(message), Term::Small(0)])
    }

    /// Calls `visit` on each direct subterm.
    pub fn for_each_child(&mut self, mut visit: impl FnMut(&mut Term)) {
        match self {
            Term::Var(_) | Term::Small(_) | Term::Text(_) => {}
            Term::Lambda(_, body) => visit(body),
            Term::Apply(head, args) => args.iter_mut().chain([&mut **head]).for_each(visit),
            Term::Let(_, first, second) | Term::Seq(first, second) => {
                visit(first);
                visit(second);
            }
            Term::LetRec(bindings, body) => {
                bindings.iter_mut().map(|it| &mut it.1).chain([&mut **body]).for_each(visit);
            }
            Term::Construct(_, args) | Term::Primitive(_, args) => args.iter_mut().for_each(visit),
            Term::Case(case) => {
                let arms = case.arms.iter_mut().map(|arm| &mut arm.body);
                arms.chain(&mut case.default).chain([&mut case.scrutinee]).for_each(visit);
            }
        }
    }
}
