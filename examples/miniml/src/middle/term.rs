//! The untyped middle language. All that is left of types is a [`Kind`] on each variable.
//!
//! Operands are evaluated right to left, as in `ocaml`.

use std::rc::Rc;

pub use tamarack::abi::layout::{
    CLOSURE_TAG, FLOAT_ARRAY_TAG as FLOATS_TAG, FLOAT_TAG, OBJECT_TAG as EXCEPTION_TAG, STRING_TAG,
};
pub use tamarack::ir::Symbol;

use crate::source::Name;
use crate::typing::typed::Id;

/// What is known of a value, and so how it may be held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An integer, a character or a constant constructor: the collector need not see it.
    Int,
    /// A float, which need not be boxed.
    Float,
    Any,
}

#[derive(Clone, Copy, Debug)]
pub struct Var {
    pub id: Id,
    pub kind: Kind,
}

impl Var {
    pub fn fresh(kind: Kind) -> Var {
        Var { id: Id::fresh(), kind }
    }
}

#[derive(Clone, Debug)]
pub enum Const {
    Int(i64),
    Float(f64),
    /// A static block.
    Block(Symbol),
    /// The address of a function.
    Code(Symbol),
}

#[derive(Clone, Debug)]
pub struct Position {
    pub file: std::sync::Arc<str>,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub enum Term {
    Var(Var),
    Const(Const),
    Prim(Prim, Vec<Term>),
    Let(Var, Box<Term>, Box<Term>),
    /// Binds a variable that only [`Prim::Read`] and [`Prim::Assign`] mention, and no closure captures.
    LetMutable(Var, Box<Term>, Box<Term>),
    /// Functions that may call each other. Closure conversion removes these.
    LetFunctions(Vec<(Var, Function)>, Box<Term>),
    Sequence(Vec<Term>),
    If(Box<[Term; 3]>),
    /// Chooses by an integer. Some arm or the default always applies.
    Switch {
        subject: Box<Term>,
        arms: Vec<(Vec<i64>, Term)>,
        default: Box<Term>,
    },
    /// Runs the body, which may leave for a handler by [`Prim::Exit`].
    Catch(Box<Term>, Vec<Handler>),
    Try(Box<Term>, Var, Box<Term>),
    While(Box<[Term; 2]>),
    /// The terms are the first value, the last value and the body.
    For {
        counter: Var,
        upward: bool,
        terms: Box<[Term; 3]>,
    },
    At(Position, Box<Term>),
}

#[derive(Debug)]
pub struct Handler {
    pub label: Id,
    pub params: Vec<Var>,
    pub body: Term,
}

#[derive(Debug)]
pub struct Function {
    /// `None` for a `fun` that no `let` names.
    pub name: Option<Name>,
    pub params: Vec<Var>,
    /// Whether the parameters are the parts of one tuple rather than curried.
    pub tupled: bool,
    pub result: Kind,
    pub body: Term,
}

#[derive(Clone, Debug)]
pub enum Prim {
    Int(IntOp),
    Float(FloatOp),
    /// On `Any`, only `Equal` and `NotEqual`, which mean identity.
    Compare(Kind, Comparison),
    IsInt,
    Tag,
    /// Allocates a block of the operands; one with [`FLOATS_TAG`] holds them unboxed.
    Block {
        tag: u8,
        mutable: bool,
    },
    /// Allocates a reference whose contents are of this kind.
    Ref(Kind),
    /// Takes a block.
    Length(Element),
    /// Takes a block and an index.
    Load {
        element: Element,
        mutable: bool,
    },
    /// Takes a block, an index and a value.
    Store(Element),
    /// Takes a block and an index, and raises `Invalid_argument` unless there is such an element.
    CheckIndex(Element),
    Raise,
    Exit(Id),
    Read(Var),
    Assign(Var),
    /// Calls a function of `support.cmm`.
    Support(&'static str),
    C(Rc<CFunction>),

    // Closure conversion removes the next four...
    String(Rc<[u8]>),
    /// A list of the operands.
    List,
    /// Takes a function and its arguments.
    Apply,
    /// Makes the operand the value of a global variable.
    Export(Id, Name),

    // ... and introduces these.
    Call(Rc<Callee>),
    /// Takes a code address and arguments of kind `Any`.
    CallCode,
    LoadGlobal(Symbol, Kind),
    StoreGlobal(Symbol, Kind),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    /// The divisor of this and of `Mod` is never zero.
    Div,
    Mod,
    And,
    Or,
    Xor,
    Lsl,
    Lsr,
    Asr,
}

#[derive(Clone, Copy, Debug)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Abs,
    Sqrt,
    OfInt,
    ToInt,
    /// Takes a float and the number of one of its four 16-bit pieces.
    Piece,
    OfPieces,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// What a block is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    /// Values; floats among them are boxed.
    Value(Kind),
    FlatFloat,
    Byte,
    /// Words that are no values: code addresses, or pieces of a string.
    Raw,
}

#[derive(Debug)]
pub struct CFunction {
    pub symbol: Symbol,
    /// `Int` is a C `long`, `Float` a `double`, and `Any` a value as it is.
    pub params: Vec<Kind>,
    pub result: Kind,
}

/// How to call a function directly.
#[derive(Debug)]
pub struct Callee {
    pub symbol: Symbol,
    pub params: Vec<Kind>,
    /// `Float` or `Any`.
    pub result: Kind,
}

/// What closure conversion makes, and code generation turns into one symbol.
#[derive(Debug)]
pub enum Definition {
    Function {
        callee: Rc<Callee>,
        params: Vec<Var>,
        body: Term,
        runs_once: bool,
    },
    /// A function that is in tamarack's IR already.
    Ready(Box<tamarack::ir::Function>),
    Data(Static),
}

#[derive(Debug)]
pub enum Static {
    Block(u8, Vec<Const>),
    String(Rc<[u8]>),
    /// A global variable whose value is computed at run time.
    Global(Kind),
}

impl Term {
    pub const UNIT: Term = Term::int(0);

    pub const fn int(value: i64) -> Term {
        Term::Const(Const::Int(value))
    }

    pub fn string(bytes: &[u8]) -> Term {
        Term::Prim(Prim::String(bytes.into()), Vec::new())
    }

    pub fn block(tag: u8, fields: Vec<Term>) -> Term {
        Term::Prim(Prim::Block { tag, mutable: false }, fields)
    }

    /// Loads an immutable field.
    pub fn field(self, index: usize, element: Element) -> Term {
        Term::Prim(Prim::Load { element, mutable: false }, vec![self, Term::int(index as i64)])
    }

    pub fn compare(self, kind: Kind, comparison: Comparison, other: Term) -> Term {
        Term::Prim(Prim::Compare(kind, comparison), vec![self, other])
    }

    pub fn choose(self, then: Term, otherwise: Term) -> Term {
        Term::If(Box::new([self, then, otherwise]))
    }

    pub fn apply(self, args: Vec<Term>) -> Term {
        Term::Prim(Prim::Apply, std::iter::once(self).chain(args).collect())
    }

    pub fn function(function: Function) -> Term {
        let var = Var::fresh(Kind::Any);
        Term::LetFunctions(vec![(var, function)], Box::new(Term::Var(var)))
    }

    /// `let var = value in self`.
    pub fn with(self, var: Var, value: Term) -> Term {
        Term::Let(var, Box::new(value), Box::new(self))
    }

    /// Evaluates `values` right to left into `vars`, and then `self`.
    pub fn with_all(self, vars: &[Var], values: Vec<Term>) -> Term {
        vars.iter().zip(values).fold(self, |body, (&var, value)| body.with(var, value))
    }

    pub fn for_each_child(&mut self, mut visit: impl FnMut(&mut Term)) {
        match self {
            Term::Var(_) | Term::Const(_) => {}
            Term::Prim(_, terms) | Term::Sequence(terms) => terms.iter_mut().for_each(visit),
            Term::If(terms) | Term::For { terms, .. } => terms.iter_mut().for_each(visit),
            Term::While(terms) => terms.iter_mut().for_each(visit),
            Term::At(_, inner) => visit(inner),
            Term::Let(_, first, second)
            | Term::LetMutable(_, first, second)
            | Term::Try(first, _, second) => {
                visit(first);
                visit(second);
            }
            Term::LetFunctions(functions, body) => {
                functions.iter_mut().for_each(|(_, function)| visit(&mut function.body));
                visit(body);
            }
            Term::Switch { subject, arms, default } => {
                visit(subject);
                arms.iter_mut().for_each(|(_, arm)| visit(arm));
                visit(default);
            }
            Term::Catch(body, handlers) => {
                visit(body);
                handlers.iter_mut().for_each(|handler| visit(&mut handler.body));
            }
        }
    }

    /// Visits every use of a variable.
    pub fn for_each_use(&mut self, visit: &mut impl FnMut(Var)) {
        match self {
            Term::Var(var) => visit(*var),
            _ => self.for_each_child(|child| child.for_each_use(visit)),
        }
    }

    /// Whether `test` holds for one of the terms that may give this one its value.
    pub fn any_tail(&self, test: &mut impl FnMut(&Term) -> bool) -> bool {
        match self {
            Term::Let(.., body)
            | Term::LetMutable(.., body)
            | Term::LetFunctions(_, body)
            | Term::At(_, body) => body.any_tail(test),
            Term::Sequence(steps) => steps.last().is_some_and(|last| last.any_tail(test)),
            Term::If(terms) => terms[1..].iter().any(|term| term.any_tail(test)),
            Term::Switch { arms, default, .. } => {
                arms.iter().any(|(_, arm)| arm.any_tail(test)) || default.any_tail(test)
            }
            Term::Catch(body, handlers) => {
                body.any_tail(test) || handlers.iter().any(|handler| handler.body.any_tail(test))
            }
            Term::Try(body, _, handler) => body.any_tail(test) || handler.any_tail(test),
            _ => test(self),
        }
    }

    pub fn take(&mut self) -> Term {
        std::mem::replace(self, Term::UNIT)
    }
}

pub fn terms(vars: &[Var]) -> Vec<Term> {
    vars.iter().copied().map(Term::Var).collect()
}

pub fn fresh_vars(count: usize) -> Vec<Var> {
    (0..count).map(|_| Var::fresh(Kind::Any)).collect()
}
