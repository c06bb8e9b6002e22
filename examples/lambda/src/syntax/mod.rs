//! The source language, as it is written.

mod item;
mod lexer;
mod parser;

use crate::error::Span;
use crate::foreign::Declaration;
use std::rc::Rc;

pub(crate) use item::parse;
pub(crate) use lexer::spell;

/// How deep terms may nest, and how many items a file may have.
pub const MAX_DEPTH: usize = 50_000;

#[derive(Default)]
pub(crate) struct File {
    pub types: Vec<Vec<Constructor>>,
    pub imports: Vec<Declaration>,
    pub exports: Vec<Declaration>,
    pub definitions: Vec<Binding>,
    /// The terms that stand alone, to be printed.
    pub terms: Vec<Expr>,
    /// Whether it has nothing but terms of variables, lambdas, applications and plain `let`s.
    pub is_pure: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: Rc<str>,
    pub span: Span,
}

pub(crate) struct Constructor {
    pub name: Name,
    pub arity: usize,
}

pub(crate) struct Binding {
    pub name: Name,
    pub value: Expr,
}

pub(crate) struct Expr {
    pub kind: ExprKind,
    /// Where it starts.
    pub span: Span,
    /// A bound on how deep any later pass recurses in it.
    pub height: usize,
}

pub(crate) enum ExprKind {
    Name(Rc<str>),
    Literal(Literal),
    List(Vec<Expr>),
    Lambda(Vec<Name>, Box<Expr>),
    Apply(Box<Expr>, Vec<Expr>),
    /// Each binding sees those before it.
    Let(Vec<Binding>, Box<Expr>),
    LetRec(Vec<Binding>, Box<Expr>),
    Case(Box<Expr>, Vec<Arm>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Literal {
    /// In decimal.
    Natural(Rc<str>),
    Float(f64),
    Char(char),
    Text(Rc<str>),
}

pub(crate) struct Arm {
    pub pattern: Pattern,
    pub body: Expr,
}

pub(crate) enum Pattern {
    /// A constructor and its fields, or a variable and none.
    Named(Name, Vec<Name>),
    Literal(Literal, Span),
}
