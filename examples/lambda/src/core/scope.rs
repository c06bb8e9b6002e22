//! What names mean.

use super::{Class, Con, Operator, Var};
use crate::error::{Error, fault};
use crate::syntax::Name;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Variable(Var),
    Constructor(Con),
    Builtin(Builtin),
    /// The foreign import with this index.
    Import(usize),
}

/// A function that is expanded where it is used.
#[derive(Clone, Copy)]
pub(super) enum Builtin {
    /// With the name of the library's function for operands that are not small.
    Arithmetic {
        operator: Operator,
        general: &'static str,
        swapped: bool,
    },
    And,
    Or,
    If,
    Seq,
    MaxSmall,
    Is(Class),
    /// `_is C x`: whether `x` has the type of the constructor `C`.
    IsLike,
    /// `_service "name" x y`.
    Service,
    /// `_fail "message"`.
    Fail,
}

const fn arithmetic(operator: Operator, general: &'static str, swapped: bool) -> Builtin {
    Builtin::Arithmetic { operator, general, swapped }
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("+", arithmetic(Operator::Add, "_add", false)),
    ("-", arithmetic(Operator::Subtract, "_subtract", false)),
    ("*", arithmetic(Operator::Multiply, "_multiply", false)),
    ("/", arithmetic(Operator::Quotient, "_quotient", false)),
    ("%", arithmetic(Operator::Remainder, "_remainder", false)),
    ("==", arithmetic(Operator::Equal, "_equal", false)),
    ("<", arithmetic(Operator::Less, "_less", false)),
    (">", arithmetic(Operator::Less, "_less", true)),
    ("<=", arithmetic(Operator::LessOrEqual, "_lessOrEqual", false)),
    (">=", arithmetic(Operator::LessOrEqual, "_lessOrEqual", true)),
    ("&&", Builtin::And),
    ("||", Builtin::Or),
    ("if", Builtin::If),
    ("seq", Builtin::Seq),
    ("_maxSmall", Builtin::MaxSmall),
    ("_isSmall", Builtin::Is(Class::Small)),
    ("_isFunction", Builtin::Is(Class::Function)),
    ("_is", Builtin::IsLike),
    ("_service", Builtin::Service),
    ("_fail", Builtin::Fail),
];

/// Where a piece of source comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The part of the library whose arithmetic is on small naturals and whose cases never fail.
    Trusted,
    Prelude,
    Program,
}

/// A program sees the library's names but for those that start with `_` or `#`. It can hide any.
pub(super) struct Scope {
    library: FxHashMap<Rc<str>, Meaning>,
    program: FxHashMap<Rc<str>, Meaning>,
    locals: FxHashMap<Rc<str>, Vec<Var>>,
}

impl Scope {
    pub fn new() -> Scope {
        let builtins = BUILTINS.iter().map(|&(name, it)| (name.into(), Meaning::Builtin(it)));
        Scope { library: builtins.collect(), program: <_>::default(), locals: <_>::default() }
    }

    pub fn define(&mut self, origin: Origin, name: &Name, meaning: Meaning) -> Result<(), Error> {
        let names = if origin == Origin::Program { &mut self.program } else { &mut self.library };
        match names.insert(name.text.clone(), meaning) {
            Some(_) => fault(&name.span, format!("`{}` is defined twice", name.text)),
            None => Ok(()),
        }
    }

    /// Gives generated code a name for something.
    pub fn alias(&mut self, name: &str, meaning: Meaning) {
        self.library.insert(name.into(), meaning);
    }

    pub fn push(&mut self, name: &Name, var: Var) {
        self.locals.entry(name.text.clone()).or_default().push(var);
    }

    pub fn pop(&mut self, name: &Name) {
        self.locals.get_mut(&name.text).and_then(Vec::pop);
    }

    pub fn local(&self, name: &str) -> Option<Var> {
        self.locals.get(name)?.last().copied()
    }

    pub fn own(&self, name: &str) -> Option<Meaning> {
        self.program.get(name).copied()
    }

    pub fn global(&self, origin: Origin, name: &str) -> Option<Meaning> {
        let library = self.library.get(name).copied();
        match origin {
            Origin::Program => self.own(name).or(library.filter(|_| !name.starts_with(['_', '#']))),
            Origin::Trusted | Origin::Prelude => library,
        }
    }

    pub fn function(&self, name: &str) -> Var {
        match self.library.get(name) {
            Some(Meaning::Variable(var)) => *var,
            _ => unreachable!("the library defines {name}"),
        }
    }

    pub fn constructor(&self, name: &str) -> Con {
        match self.library.get(name) {
            Some(Meaning::Constructor(con)) => *con,
            _ => unreachable!("the library declares {name}"),
        }
    }
}
