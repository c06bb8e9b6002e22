//! The typed tree. Names are resolved, and modules, annotations and declarations are gone.

use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::format::Format;
use super::types::{Constructor, Label, Type, TypeDecl};
use crate::source::{Name, Span};

/// The identity of a variable or a label. Nothing in the output depends on the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(u64);

impl Id {
    pub fn fresh() -> Id {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Id(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// What a lower-case name stands for.
pub struct Value {
    pub id: Id,
    pub name: Name,
    pub ty: Type,
    pub external: Option<External>,
}

impl Value {
    pub fn new(name: Name, ty: Type) -> Rc<Value> {
        Rc::new(Value { id: Id::fresh(), name, ty, external: None })
    }
}

pub struct External {
    /// The strings after the `=`, as written.
    pub symbols: Vec<Name>,
    /// For each parameter and then the result, whether C sees a plain `double` or `long`.
    pub unboxed: Vec<bool>,
}

#[derive(Clone, PartialEq)]
pub enum Constant {
    Int(i64),
    Char(u8),
    Float(f64),
    String(Rc<[u8]>),
}

pub struct Typed<Kind> {
    pub kind: Kind,
    pub ty: Type,
    pub span: Span,
}

pub type Expr = Typed<ExprKind>;
pub type Pattern = Typed<PatternKind>;

pub enum ExprKind {
    Constant(Constant),
    Var(Rc<Value>),
    Construct(Rc<Constructor>, Vec<Expr>),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Array(Vec<Expr>),
    /// The fields are in the order of the declaration; those that are missing come from `base`.
    Record {
        decl: Rc<TypeDecl>,
        base: Option<Box<Expr>>,
        fields: Vec<Option<Expr>>,
    },
    Field(Box<Expr>, Rc<Label>),
    SetField(Box<Expr>, Rc<Label>, Box<Expr>),
    Apply(Box<Expr>, Vec<Expr>),
    Function(Vec<Case>),
    /// `printf` or one of its kin, applied to its format.
    Format(Format),
    Let(Bindings, Box<Expr>),
    LetException(Rc<Constructor>, Box<Expr>),
    Match(Box<Expr>, Vec<Case>),
    Try(Box<Expr>, Vec<Case>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Sequence(Vec<Expr>),
    While(Box<Expr>, Box<Expr>),
    For {
        counter: Rc<Value>,
        first: Box<Expr>,
        last: Box<Expr>,
        upward: bool,
        body: Box<Expr>,
    },
    Assert(Box<Expr>),
    Lazy(Box<Expr>),
}

pub struct Case {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub enum Bindings {
    Plain(Vec<(Pattern, Expr)>),
    Recursive(Vec<(Rc<Value>, Expr)>),
}

pub enum PatternKind {
    Any,
    /// `p as x`; a variable is `_ as x`.
    Bind(Rc<Value>, Box<Pattern>),
    Constant(Constant),
    Construct(Rc<Constructor>, Vec<Pattern>),
    Tuple(Vec<Pattern>),
    /// Has a pattern for every field.
    Record(Rc<TypeDecl>, Vec<Pattern>),
    Array(Vec<Pattern>),
    Or(Vec<Pattern>),
    Lazy(Box<Pattern>),
    /// Only at the top of a `match` case, or of an alternative there.
    Exception(Box<Pattern>),
}

/// The part of a top-level item that has to be compiled.
pub enum Item {
    /// `exports` pairs each global variable with the variable in `bindings` that gives its value.
    Let {
        bindings: Bindings,
        exports: Vec<(Id, Rc<Value>)>,
    },
    Eval(Expr),
    Exception(Rc<Constructor>),
    External(Rc<Value>, Span),
}

impl Expr {
    /// Whether evaluating it can create no mutable storage, so that its type may be generalised.
    pub fn is_value(&self) -> bool {
        let cases = |cases: &[Case]| {
            cases.iter().all(|case| case.guard.iter().chain([&case.body]).all(Expr::is_value))
        };
        match &self.kind {
            ExprKind::Constant(_) | ExprKind::Var(_) | ExprKind::Function(_) => true,
            ExprKind::Construct(_, parts) | ExprKind::Tuple(parts) | ExprKind::List(parts) => {
                parts.iter().all(Expr::is_value)
            }
            ExprKind::Array(elements) => elements.is_empty(),
            ExprKind::Record { decl, base, fields } => {
                let inert = |(field, label): (&Option<Expr>, &Rc<Label>)| {
                    field.as_ref().is_none_or(|e| !label.mutable && e.is_value())
                };
                base.as_ref().is_none_or(|base| base.is_value())
                    && fields.iter().zip(decl.labels()).all(inert)
            }
            ExprKind::Field(inner, _) | ExprKind::Lazy(inner) | ExprKind::Assert(inner) => {
                inner.is_value()
            }
            ExprKind::Let(Bindings::Plain(list), body) => {
                list.iter().all(|(_, e)| e.is_value()) && body.is_value()
            }
            ExprKind::Let(Bindings::Recursive(list), body) => {
                list.iter().all(|(_, e)| e.is_value()) && body.is_value()
            }
            ExprKind::Match(scrutinee, arms) => scrutinee.is_value() && cases(arms),
            ExprKind::If(_, then, otherwise) => {
                then.is_value() && otherwise.as_ref().is_none_or(|e| e.is_value())
            }
            ExprKind::Sequence(steps) => steps.last().is_some_and(Expr::is_value),
            ExprKind::Apply(function, args) => {
                function.primitive() == Some("%raise") && args.iter().all(Expr::is_value)
            }
            _ => false,
        }
    }

    /// The `%` name or C symbol, if this names an `external`.
    pub fn primitive(&self) -> Option<&str> {
        let ExprKind::Var(value) = &self.kind else { return None };
        Some(&value.external.as_ref()?.symbols[0])
    }
}

impl Pattern {
    pub fn parts(&self) -> &[Pattern] {
        use PatternKind::*;
        match &self.kind {
            Any | Constant(_) => &[],
            Bind(_, inner) | Lazy(inner) | Exception(inner) => std::slice::from_ref(inner),
            Construct(_, parts) | Tuple(parts) | Record(_, parts) | Array(parts) | Or(parts) => {
                parts
            }
        }
    }

    /// The variable, if the pattern is nothing else.
    pub fn variable(&self) -> Option<&Rc<Value>> {
        match &self.kind {
            PatternKind::Bind(value, inner) if matches!(inner.kind, PatternKind::Any) => {
                Some(value)
            }
            _ => None,
        }
    }

    pub fn has_constructor(&self) -> bool {
        matches!(self.kind, PatternKind::Construct(..))
            || self.parts().iter().any(Pattern::has_constructor)
    }

    /// Whether matching always succeeds, and gives the same whenever it is done.
    pub fn is_inert(&self) -> bool {
        let here = match &self.kind {
            PatternKind::Any | PatternKind::Bind(..) | PatternKind::Tuple(_) => true,
            PatternKind::Construct(constructor, _) => constructor.owner.constructors().len() == 1,
            PatternKind::Record(decl, fields) => decl
                .labels()
                .iter()
                .zip(fields)
                .all(|(label, field)| !label.mutable || matches!(field.kind, PatternKind::Any)),
            _ => false,
        };
        here && self.parts().iter().all(Pattern::is_inert)
    }
}
