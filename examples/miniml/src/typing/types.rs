//! Types, and the declarations that name them.
//!
//! Types are reference-counted rather than kept in an arena, so a toplevel phrase that defines nothing
//! leaves none behind.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::typed::Id;
use crate::source::Name;

/// The level of a variable that a scheme quantifies.
pub const GENERIC: u32 = u32::MAX;

#[derive(Clone)]
pub struct Type(Rc<Node>);

pub enum Node {
    Var(Variable),
    Arrow(Type, Type),
    Tuple(Vec<Type>),
    Named(Rc<TypeDecl>, Vec<Type>),
}

pub struct Variable {
    /// What the variable has been found to be.
    pub link: RefCell<Option<Type>>,
    /// How many `let`s deep its outermost occurrence is.
    pub level: Cell<u32>,
    pub name: RefCell<Option<Name>>,
}

impl Type {
    pub fn new(node: Node) -> Type {
        Type(Rc::new(node))
    }

    pub fn variable(level: u32, name: Option<Name>) -> Type {
        Type::new(Node::Var(Variable {
            link: RefCell::new(None),
            level: Cell::new(level),
            name: RefCell::new(name),
        }))
    }

    pub fn arrow(from: Type, to: Type) -> Type {
        Type::new(Node::Arrow(from, to))
    }

    pub fn node(&self) -> &Node {
        &self.0
    }

    pub fn is(&self, other: &Type) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// The type with known variables at its head replaced by what they are.
    pub fn resolved(&self) -> Type {
        let mut ty = self.clone();
        while let Some(next) =
            if let Node::Var(variable) = ty.node() { variable.link.borrow().clone() } else { None }
        {
            ty = next;
        }
        ty
    }

    /// What a resolved type stands for, if its head is an abbreviation.
    pub fn unabbreviated(&self) -> Option<Type> {
        let Node::Named(decl, args) = self.node() else { return None };
        Some(decl.substitute(decl.equals.get()?, args).resolved())
    }

    /// The type with no known variable and no abbreviation at its head.
    pub fn expanded(&self) -> Type {
        let mut ty = self.resolved();
        while let Some(next) = ty.unabbreviated() {
            ty = next;
        }
        ty
    }

    /// The declaration at the head of the expanded type.
    pub fn decl(&self) -> Option<Rc<TypeDecl>> {
        if let Node::Named(decl, _) = self.expanded().node() { Some(decl.clone()) } else { None }
    }

    pub fn builtin(&self) -> Option<Builtin> {
        self.decl()?.builtin
    }

    pub fn children(&self) -> impl Iterator<Item = &Type> {
        let (pair, many): (_, &[Type]) = match self.node() {
            Node::Var(_) => (None, &[]),
            Node::Arrow(from, to) => (Some([from, to]), &[]),
            Node::Tuple(types) | Node::Named(_, types) => (None, types),
        };
        pair.into_iter().flatten().chain(many)
    }

    /// Child `index` of the expanded type, if it has one: a parameter, a result or an element type.
    pub fn child(&self, index: usize) -> Option<Type> {
        self.expanded().children().nth(index).cloned()
    }

    /// A copy in which `replace` has chosen a type for each generic variable.
    pub fn map_generic(&self, replace: &mut impl FnMut(&Type) -> Type) -> Type {
        let ty = self.resolved();
        let mut all = |types: &[Type]| types.iter().map(|ty| ty.map_generic(replace)).collect();
        match ty.node() {
            Node::Var(variable) if variable.level.get() == GENERIC => replace(&ty),
            Node::Tuple(types) => Type::new(Node::Tuple(all(types))),
            Node::Named(decl, args) if !args.is_empty() => {
                Type::new(Node::Named(decl.clone(), all(args)))
            }
            Node::Arrow(from, to) => {
                Type::arrow(from.map_generic(replace), to.map_generic(replace))
            }
            _ => ty,
        }
    }
}

/// The predefined types that the compiler must recognise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Int,
    Char,
    Float,
    String,
    Bytes,
    Exn,
    Array,
    Lazy,
    Bool,
    Unit,
    List,
}

impl Builtin {
    /// In the order of the variants.
    pub const NAMES: [(&str, Builtin); 11] = [
        ("int", Builtin::Int),
        ("char", Builtin::Char),
        ("float", Builtin::Float),
        ("string", Builtin::String),
        ("bytes", Builtin::Bytes),
        ("exn", Builtin::Exn),
        ("array", Builtin::Array),
        ("lazy_t", Builtin::Lazy),
        ("bool", Builtin::Bool),
        ("unit", Builtin::Unit),
        ("list", Builtin::List),
    ];
}

pub struct TypeDecl {
    /// The modules that the declaration is in.
    pub modules: Vec<Name>,
    pub name: Name,
    pub params: Vec<Type>,
    /// For each parameter, whether the relaxed value restriction must leave it alone.
    pub weak: Vec<Cell<bool>>,
    /// This and `shape` are set late, because they may mention the declaration.
    pub equals: OnceCell<Type>,
    pub shape: OnceCell<Shape>,
    pub builtin: Option<Builtin>,
    /// Only the library sees its fields and constructors.
    pub private: bool,
    /// `type`, `type nonrec` or `and`.
    pub keyword: &'static str,
}

pub enum Shape {
    Variant(Vec<Rc<Constructor>>),
    /// A `flat` record has only floats, and holds them unboxed.
    Record {
        labels: Vec<Rc<Label>>,
        flat: bool,
    },
}

impl TypeDecl {
    pub fn constructors(&self) -> &[Rc<Constructor>] {
        if let Some(Shape::Variant(constructors)) = self.shape.get() { constructors } else { &[] }
    }

    pub fn labels(&self) -> &[Rc<Label>] {
        if let Some(Shape::Record { labels, .. }) = self.shape.get() { labels } else { &[] }
    }

    pub fn is_flat(&self) -> bool {
        matches!(self.shape.get(), Some(Shape::Record { flat: true, .. }))
    }

    /// A type from inside the declaration, with `args` for the parameters.
    pub fn substitute(&self, ty: &Type, args: &[Type]) -> Type {
        ty.map_generic(&mut |var| {
            self.params.iter().position(|param| param.is(var)).map_or(var, |at| &args[at]).clone()
        })
    }
}

pub struct Constructor {
    pub modules: Vec<Name>,
    pub name: Name,
    pub owner: Rc<TypeDecl>,
    pub args: Vec<Type>,
    pub tag: Tag,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tag {
    /// Has no arguments, and is this integer.
    Constant(u32),
    /// Is a block with this tag.
    Block(u8),
    /// Is told apart by the value of this variable.
    Exception(Id),
}

pub struct Label {
    pub name: Name,
    pub owner: Rc<TypeDecl>,
    pub ty: Type,
    pub index: usize,
    pub mutable: bool,
}
