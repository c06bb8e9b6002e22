//! OCaml's Cmm, as `front/export.ml` hands it over.

use tamarack::ir::{
    BinaryOp, Cond, FloatCond, Position, RaiseKind, Symbol, Type, UnaryOp, Width, WordSize,
};

/// The Cmm of one `.ml` file.
#[derive(Clone, Debug)]
pub struct Unit {
    pub(crate) word: WordSize,
    /// Whether it was compiled with `-g`.
    pub(crate) debug: bool,
    /// The start of the unit's symbols, such as `camlStdlib__List`.
    pub(crate) prefix: Symbol,
    pub(crate) functions: Vec<Function>,
    pub(crate) data: Vec<Vec<DataItem>>,
    pub(crate) expressions: Vec<Expr>,
    /// Each chain of inlined calls, outermost first.
    pub(crate) positions: Vec<Vec<Position>>,
}

impl Unit {
    /// The symbol by which OCaml's start-up code finds a part of the unit.
    pub(crate) fn mark(&self, part: &str) -> Symbol {
        format!("{}__{part}", self.prefix.as_str()).into()
    }
}

/// Indices into a unit's `expressions` and `positions`.
pub(crate) type ExprId = usize;
pub(crate) type PositionId = usize;
/// The numbers of binders within a function.
pub(crate) type Variable = usize;
pub(crate) type ExitLabel = usize;

/// The GC class of each register that a value takes: none for `unit`, two for an `int64` on a
/// 32-bit target.
pub(crate) type MachType = smallvec::SmallVec<[Type; 2]>;

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub name: Symbol,
    pub position: Option<PositionId>,
    pub params: Vec<(Variable, MachType)>,
    pub body: ExprId,
    pub variables: usize,
    pub labels: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Int(i64),
    Float(f64),
    Symbol(Symbol),
    Variable(Variable),
    /// A run of `let`s and sequences, which can be far longer than anything may be deep.
    Block(Vec<Statement>, ExprId),
    Assign(Variable, ExprId),
    Tuple(Vec<ExprId>),
    Operation(Operation, Vec<ExprId>, Option<PositionId>),
    If([ExprId; 3]),
    /// `table` has the index of the arm for each value of `x`, which is always in range.
    Switch {
        x: ExprId,
        table: Vec<usize>,
        arms: Vec<ExprId>,
    },
    Catch(Vec<Handler>, ExprId),
    Exit(ExitLabel, Vec<ExprId>),
    Try {
        body: ExprId,
        exception: Variable,
        handler: ExprId,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Let(Variable, ExprId),
    LetMutable(Variable, MachType, ExprId),
    Discard(ExprId),
}

#[derive(Clone, Debug)]
pub(crate) struct Handler {
    pub label: ExitLabel,
    pub params: Vec<(Variable, MachType)>,
    pub body: ExprId,
}

#[derive(Clone, Debug)]
pub(crate) enum Operation {
    Apply,
    External(Box<External>),
    Load {
        chunk: Chunk,
        mutable: bool,
    },
    Store(Chunk),
    Alloc,
    Binary(BinaryOp),
    Unary(UnaryOp),
    /// An addition that yields a value: a pointer to a closure inside another.
    AddValue,
    /// An addition that yields a pointer into a block.
    AddAddress,
    Compare(Cond),
    FloatCompare {
        cond: FloatCond,
        negated: bool,
    },
    FloatOfInt,
    IntOfFloat,
    Raise(RaiseKind),
    CheckBound,
    Opaque,
}

/// A C function.
#[derive(Clone, Debug)]
pub(crate) struct External {
    pub name: Symbol,
    pub result: MachType,
    /// The C type of each argument. If there are none, all arguments are words.
    pub params: Vec<Type>,
    pub allocates: bool,
}

/// What a load or store moves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk {
    pub ty: Type,
    pub width: Width,
}

#[derive(Clone, Debug)]
pub(crate) enum DataItem {
    Label(Symbol),
    Export(Symbol),
    Bytes(Vec<u8>),
    Pointer(Symbol),
    Zeros(u32),
    Align(u32),
}
