//! The syntax tree. Sequences and list literals are flat, so that long ones need no deep recursion.

use std::fmt;
use std::rc::Rc;

use crate::source::{Name, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// Whether it fits depends on the target; only a literal that is not decimal may wrap around.
    Int {
        value: i128,
        decimal: bool,
    },
    Float(f64),
    Char(u8),
    String(Rc<[u8]>),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    /// `[@unboxed]` or `[@untagged]`.
    pub unboxed: bool,
    /// `[@@private]`, with which the library hides its helpers.
    pub private: bool,
    /// Any `[@@...]`: a definition has ended.
    pub ends_item: bool,
}

/// A name that modules may qualify: `x`, `List.map`.
#[derive(Clone, Debug)]
pub struct Path {
    pub modules: Vec<Name>,
    pub name: Name,
    pub span: Span,
}

impl Path {
    pub fn local(name: impl Into<Name>, span: Span) -> Path {
        Path { modules: Vec::new(), name: name.into(), span }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.modules.iter().try_for_each(|module| write!(f, "{module}."))?;
        f.write_str(&self.name)
    }
}

#[derive(Debug)]
pub struct Node<Kind> {
    pub kind: Kind,
    pub span: Span,
}

pub type Expr = Node<ExprKind>;
pub type Pattern = Node<PatternKind>;
pub type TypeExpr = Node<TypeKind>;

#[derive(Debug)]
pub enum ExprKind {
    Literal(Literal),
    Var(Path),
    /// The function behind `a.(i)` or `s.[i]`, such as `Array.get`.
    Indexer(Path),
    Construct(Path, Option<Box<Expr>>),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Array(Vec<Expr>),
    Record {
        base: Option<Box<Expr>>,
        fields: Vec<(Path, Expr)>,
    },
    Field(Box<Expr>, Path),
    SetField(Box<Expr>, Path, Box<Expr>),
    Apply(Box<Expr>, Vec<Expr>),
    /// A function of one argument; `fun x y -> e` is two of them.
    Function(Vec<Case>),
    Let(Bindings, Box<Expr>),
    LetException(ConstructorDecl, Box<Expr>),
    Open(Path, Box<Expr>),
    Match(Box<Expr>, Vec<Case>),
    Try(Box<Expr>, Vec<Case>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Sequence(Vec<Expr>),
    While(Box<Expr>, Box<Expr>),
    For {
        counter: Name,
        first: Box<Expr>,
        last: Box<Expr>,
        upward: bool,
        body: Box<Expr>,
    },
    Annotated(Box<Expr>, Rc<TypeExpr>),
    Assert(Box<Expr>),
    Lazy(Box<Expr>),
}

#[derive(Debug)]
pub struct Case {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Debug)]
pub struct Bindings {
    pub recursive: bool,
    pub list: Vec<(Pattern, Expr)>,
}

#[derive(Debug)]
pub enum PatternKind {
    Any,
    Var(Name),
    Alias(Box<Pattern>, Name),
    Literal(Literal),
    Range(u8, u8),
    Construct(Path, Option<Box<Pattern>>),
    Tuple(Vec<Pattern>),
    Array(Vec<Pattern>),
    Record(Vec<(Path, Pattern)>),
    Or(Vec<Pattern>),
    Open(Path, Box<Pattern>),
    Annotated(Box<Pattern>, Rc<TypeExpr>),
    Lazy(Box<Pattern>),
    Exception(Box<Pattern>),
}

#[derive(Debug)]
pub enum TypeKind {
    Any,
    Var(Name),
    Arrow(Box<TypeExpr>, Box<TypeExpr>),
    Tuple(Vec<TypeExpr>),
    Named(Path, Vec<TypeExpr>),
    /// `(float [@unboxed])` or `(int [@untagged])`.
    Unboxed(Box<TypeExpr>),
}

#[derive(Debug)]
pub struct TypeDecl {
    pub name: Name,
    pub span: Span,
    pub params: Vec<Name>,
    /// The `u` of `type t = u`, and of `type t = u = A | B`.
    pub equals: Option<TypeExpr>,
    pub shape: Shape,
}

#[derive(Debug)]
pub enum Shape {
    Opaque,
    Variant(Vec<ConstructorDecl>),
    Record(Vec<FieldDecl>),
}

#[derive(Debug)]
pub struct ConstructorDecl {
    pub name: Name,
    pub span: Span,
    pub args: Vec<TypeExpr>,
}

#[derive(Debug)]
pub struct FieldDecl {
    pub name: Name,
    pub span: Span,
    pub mutable: bool,
    pub ty: TypeExpr,
}

#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub span: Span,
    /// Marked `[@@private]`.
    pub private: bool,
}

#[derive(Debug)]
pub enum ItemKind {
    /// An expression, or `let _ = e`.
    Eval(Expr),
    Let(Bindings),
    Types {
        recursive: bool,
        decls: Vec<TypeDecl>,
    },
    Exception(ConstructorDecl),
    /// `exception E = F`.
    ExceptionAlias(Name, Path),
    External {
        name: Name,
        ty: TypeExpr,
        symbols: Vec<Name>,
        unboxed: bool,
    },
    Module(Name, ModuleExpr),
    Open(ModuleExpr),
    Include(ModuleExpr),
}

#[derive(Debug)]
pub enum ModuleExpr {
    Named(Path),
    Struct(Vec<Item>),
}

/// What the toplevel reads up to a `;;`.
#[derive(Debug)]
pub enum Phrase {
    Items(Vec<Item>),
    Directive { name: Name, argument: Option<Expr>, span: Span },
}
