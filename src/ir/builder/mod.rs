//! Building functions.

mod control;
mod finish;
mod operations;
mod rewrite;

use super::variables::Variables;
use super::{
    Block, Function, Inline, Linkage, Op, Pos, Position, Rule, Signature, Slot, SlotSize, Symbol,
    Type, Value, Var, WordSize,
};
use crate::entity::Entity;
use smallvec::SmallVec;
use std::borrow::BorrowMut;

/// A short list of values: the results of a call or of a structured statement.
pub type Values = SmallVec<[Value; 4]>;

/// Builds a function, one instruction at a time.
///
/// ```
/// use tamarack::ir::{Builder, Cond, Signature, Type, WordSize};
///
/// let signature = Signature::c(&[Type::I64], &[Type::I64]);
/// let mut b = Builder::new(WordSize::Bits64, "factorial", signature);
/// let one = b.i64(1);
/// let (n, product) = (b.var(b.param(0)), b.var(one));
/// b.while_loop(
///     |b| {
///         let n = b.get(n);
///         b.compare(Cond::Gt, n, 1)
///     },
///     |b| {
///         let (factor, so_far) = (b.get(n), b.get(product));
///         let (next, smaller) = (b.mul(so_far, factor), b.sub(factor, 1));
///         b.set(product, next);
///         b.set(n, smaller);
///     },
/// );
/// let result = b.get(product);
/// b.ret(&[result]);
/// let function = b.finish()?;
/// # Ok::<(), tamarack::ir::VerifyError>(())
/// ```
///
/// No method fails. [`Builder::finish`] reports misuse of the builder, and the verifier, which
/// runs before any code is generated, reports wrong types. Code that follows a jump, return or
/// raise is unreachable and is dropped, so a front end need not keep track of it.
pub struct Builder<F = Function> {
    func: F,
    /// The block that instructions go to. After a terminator they go nowhere.
    block: Option<Block>,
    /// The handler that is open in new blocks.
    handler: Option<Block>,
    position: Option<Pos>,
    variables: Variables,
    /// The first misuse, and the position in force at the time.
    misuse: Option<(Rule, Option<Pos>)>,
}

/// A value, or an integer that becomes a constant of whatever type is needed.
pub trait Operand: Copy {
    /// The value, making a constant of type `ty` if necessary.
    fn into_value<F: BorrowMut<Function>>(self, builder: &mut Builder<F>, ty: Type) -> Value;
}

impl Operand for Value {
    fn into_value<F: BorrowMut<Function>>(self, _: &mut Builder<F>, _: Type) -> Value {
        self
    }
}

impl Operand for i64 {
    fn into_value<F: BorrowMut<Function>>(self, builder: &mut Builder<F>, ty: Type) -> Value {
        match ty {
            Type::F32 => builder.f32(self as f32),
            Type::F64 => builder.f64(self as f64),
            _ => builder.constant(ty, self),
        }
    }
}

impl Builder {
    /// Starts an exported function, in its entry block.
    pub fn new(word: WordSize, name: impl Into<Symbol>, signature: Signature) -> Builder {
        Builder::at_entry(Function::new(word, name.into(), signature))
    }
}

impl<F: BorrowMut<Function>> Builder<F> {
    fn at_entry(func: F) -> Self {
        let block = Some(func.borrow().entry());
        let variables = Variables::default();
        Builder { func, block, handler: None, position: None, variables, misuse: None }
    }

    /// The function as far as it is built.
    #[inline]
    pub fn func(&self) -> &Function {
        self.func.borrow()
    }

    #[inline]
    pub(crate) fn func_mut(&mut self) -> &mut Function {
        self.func.borrow_mut()
    }

    /// Says who can see the function.
    pub fn set_linkage(&mut self, linkage: Linkage) {
        self.func_mut().linkage = linkage;
    }

    /// Says whether callers should inline the function.
    pub fn set_inline(&mut self, inline: Inline) {
        self.func_mut().inline = inline;
    }

    /// The size of a word in bytes, as an offset.
    pub fn word_bytes(&self) -> i32 {
        self.func().word().bytes() as i32
    }

    /// The function's parameter with this index. If there is none, using the value is an error.
    pub fn param(&self, index: usize) -> Value {
        self.block_param(self.func().entry(), index)
    }

    /// A block's parameter with this index. If there is none, using the value is an error.
    pub fn block_param(&self, block: Block, index: usize) -> Value {
        self.block_params(block).get(index).copied().unwrap_or(Value::new(u32::MAX as usize))
    }

    /// The parameters of a block.
    pub fn block_params(&self, block: Block) -> &[Value] {
        self.func().blocks.get(block).map_or(&[], |block| &block.params)
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        if self.owns(value) { self.func().ty(value) } else { Type::Void }
    }

    /// Appends any instruction. The other methods do so with less to say.
    #[inline]
    pub fn inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if !args.iter().all(|&arg| self.owns(arg)) || !self.owns_parts(op) {
            self.report(Rule::ForeignHandle);
            return self.func_mut().create(Op::Const(0), ty, &[], None);
        }
        let position = self.position;
        let value = self.func_mut().create(op, ty, args, position);
        self.append(value);
        value
    }

    /// Adds a stack slot, which the collector does not scan.
    pub fn slot(&mut self, bytes: u32, align: u32) -> Slot {
        self.func_mut().slots.push(SlotSize { bytes, align })
    }

    /// Registers a source position.
    pub fn add_position(&mut self, position: Position) -> Pos {
        if position.inlined_at.is_some_and(|call| !self.func().positions.contains(call)) {
            self.report(Rule::ForeignHandle);
        }
        self.func_mut().positions.push(position)
    }

    /// Gives the instructions that follow a position, or none. Returns the previous one.
    pub fn set_position(&mut self, position: Option<Pos>) -> Option<Pos> {
        let position = self.checked_position(position);
        std::mem::replace(&mut self.position, position)
    }

    /// Says where the function is defined.
    pub fn set_definition_position(&mut self, position: Pos) {
        self.func_mut().position = self.checked_position(Some(position));
    }

    /// Declares a mutable variable with its first value, whose type it keeps.
    pub fn var(&mut self, value: Value) -> Var {
        let var = self.declare(self.ty(value));
        self.set(var, value);
        var
    }

    /// Declares a mutable variable that every path must set before it gets it.
    pub fn declare(&mut self, ty: Type) -> Var {
        self.variables.types.push(ty)
    }

    /// The current value of a variable.
    pub fn get(&mut self, var: Var) -> Value {
        let Some(&ty) = self.variables.types.get(var) else {
            self.report(Rule::ForeignHandle);
            return self.word(0);
        };
        match self.block {
            Some(block) => self.variables.read(self.func.borrow_mut(), block, var),
            None => self.constant(ty, 0),
        }
    }

    /// Assigns to a variable. A handler sees the value that it had when the exception was raised.
    pub fn set(&mut self, var: Var, value: impl Operand) {
        let Some(&expected) = self.variables.types.get(var) else {
            return self.report(Rule::ForeignHandle);
        };
        let value = value.into_value(self, expected);
        let (found, Some(block)) = (self.ty(value), self.block) else { return };
        if !self.owns(value) {
            self.report(Rule::ForeignHandle);
        } else if found != expected {
            self.report(Rule::Assignment { expected, found });
        } else {
            self.variables.write(self.func.borrow(), block, var, value);
        }
    }

    #[inline]
    fn append(&mut self, value: Value) {
        let Some(block) = self.block else { return };
        let func = self.func.borrow_mut();
        func.blocks[block].insts.push(value);
        if func.op(value).is_terminator() {
            self.block = None;
        }
    }

    #[inline]
    fn owns(&self, value: Value) -> bool {
        value.index() < self.func().value_count()
    }

    /// Whether the handles in `op` are in range, so that nothing later has to check.
    #[inline]
    fn owns_parts(&self, op: Op) -> bool {
        let func = self.func();
        match op {
            Op::Symbol(symbol, _) | Op::Check(symbol) => func.symbols().contains(symbol),
            Op::SlotAddress(slot) => func.slots.contains(slot),
            Op::Call(signature) | Op::TailCall(signature) => func.signatures().contains(signature),
            Op::Update(param) => self.owns(param),
            Op::Param(block) | Op::Jump(block) => func.blocks.contains(block),
            Op::Branch(targets) | Op::Try(targets) => {
                targets.iter().all(|&target| func.blocks.contains(target))
            }
            Op::Switch(cases) => func.cases.contains(cases),
            _ => true,
        }
    }

    fn checked_position(&mut self, position: Option<Pos>) -> Option<Pos> {
        if position.is_some_and(|position| !self.func().positions.contains(position)) {
            self.report(Rule::ForeignHandle);
            return None;
        }
        position
    }

    fn report(&mut self, rule: Rule) {
        self.misuse.get_or_insert((rule, self.position));
    }
}
