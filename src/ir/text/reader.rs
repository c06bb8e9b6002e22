//! The state of a parse. The other files each add one part of the grammar to it.

use super::declaration::Declared;
use super::error::Parsed;
use super::function::Body;
use super::operand::{Literal, Term};
use super::position::Lines;
use super::scope::{Meanings, Scope};
use super::signature::NamedType;
use super::tokens::{Name, Span, Tokens};
use super::{Cause, Parser};
use crate::ir::{Block, Module, Op, Pos, Signature, Type, Value, Var, WordSize, limits};
use rustc_hash::FxHashMap;

/// What a name stands for in an expression.
#[derive(Clone, Copy)]
pub(super) enum Binding {
    Fixed(Term),
    Variable(Var, Type),
}

pub(super) struct Reader<'p, 's> {
    pub options: &'p Parser<'s>,
    pub word: WordSize,
    pub tokens: Tokens<'s>,
    pub module: Module,
    pub symbols: Meanings<Declared>,
    pub types: Meanings<NamedType>,
    pub values: Scope<Binding>,
    pub targets: Scope<Block>,
    pub positions: Scope<Pos>,
    /// The label of each string literal so far.
    pub strings: FxHashMap<Vec<u8>, Name>,
    /// The declaration being read, after which strings are named.
    pub owner: Option<Name>,
    /// The lines of each source, if positions are recorded.
    pub lines: Vec<Lines>,
    /// The function being read. Outside functions, it takes the code of expressions that turn out
    /// not to be constant.
    pub body: Body,
    /// Where each instruction of each function came from.
    pub origins: Vec<(Value, Span)>,
    depth: u32,
}

impl<'p, 's> Reader<'p, 's> {
    pub fn new(options: &'p Parser<'s>, mut tokens: Tokens<'s>) -> Self {
        let (word, mut values) = (options.word, Scope::default());
        for &(name, value) in &options.constants {
            let term = Term::Literal(Literal::Integer(value.into()), None);
            values.bind(tokens.intern(name.into()), Binding::Fixed(term));
        }
        let recorded = options.sources.iter().filter(|_| options.record_positions);
        Reader {
            options,
            word,
            tokens,
            module: Module::new(word),
            symbols: Meanings::default(),
            types: Meanings::default(),
            values,
            targets: Scope::default(),
            positions: Scope::default(),
            strings: FxHashMap::default(),
            owner: None,
            lines: recorded.map(|&source| Lines::new(source)).collect(),
            body: Body::new(word, "constant".into(), Signature::default()),
            origins: Vec::new(),
            depth: 0,
        }
    }

    /// Runs a step that may recurse.
    #[inline]
    pub fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == limits::NESTING {
            return Err(self.tokens.here().fault(Cause::TooDeep));
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// Runs a step whose names end with it.
    pub fn scoped<T>(&mut self, step: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let marks = (self.values.mark(), self.targets.mark(), self.positions.mark());
        let result = self.nested(step);
        self.values.restore(marks.0);
        self.targets.restore(marks.1);
        self.positions.restore(marks.2);
        result
    }

    pub fn bind_value(&mut self, name: Name, value: Value) {
        self.values.bind(name, Binding::Fixed(Term::Value(value)));
    }

    /// Appends an instruction, for which errors will point at `span`.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value], span: Span) -> Value {
        let value = self.body.builder.inst(op, ty, args);
        self.origins.push((value, span));
        value
    }

    /// Goes to a block, unless the current one has ended.
    pub fn jump(&mut self, target: Block, span: Span) {
        if self.body.builder.current_block().is_some() {
            self.emit(Op::Jump(target), Type::Void, &[], span);
        }
    }

    /// Makes a block, which is cold if it is part of a cold arm.
    pub fn new_block(&mut self, params: &[Type]) -> Block {
        let block = self.body.builder.block(params);
        if self.body.cold {
            self.body.builder.set_cold(block);
        }
        block
    }

    pub fn switch_to(&mut self, block: Block) {
        self.body.builder.switch_to(block);
    }

    /// The current block, to come back to. If it has ended, an unreachable one.
    pub fn resume_point(&mut self) -> Block {
        self.body.builder.current_block().unwrap_or_else(|| self.new_block(&[]))
    }
}
