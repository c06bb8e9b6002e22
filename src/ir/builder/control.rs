//! The builder's control flow: plain blocks and jumps, and structured statements made of them.

use super::operations::callee_and_args;
use super::{Builder, Values};
use crate::ir::{Block, Callee, Cases, Function, Op, RaiseKind, Rule, Signature, Type, Value};
use rustc_hash::FxHashMap;
use std::borrow::BorrowMut;

/// Plain blocks and jumps.
impl<F: BorrowMut<Function>> Builder<F> {
    /// Makes a block with parameters of these types, in which the handlers are open that are open
    /// now. A jump to it from further in closes the others.
    pub fn block(&mut self, params: &[Type]) -> Block {
        self.block_under(self.handler, params)
    }

    /// Makes a block in which `handler` is the innermost open handler.
    pub fn block_under(&mut self, mut handler: Option<Block>, params: &[Type]) -> Block {
        if handler.take_if(|&mut handler| !self.func().blocks.contains(handler)).is_some() {
            self.report(Rule::ForeignHandle);
        }
        let block = self.func_mut().add_block(handler);
        for &ty in params {
            self.func_mut().add_param(block, ty);
        }
        block
    }

    /// Says that a block rarely runs, so that it is laid out of line and gets the spills.
    pub fn set_cold(&mut self, block: Block) {
        if self.func().blocks.contains(block) {
            self.func_mut().blocks[block].cold = true;
        } else {
            self.report(Rule::ForeignHandle);
        }
    }

    /// Sends the instructions that follow to the end of `block`.
    pub fn switch_to(&mut self, block: Block) {
        let func = self.func.borrow();
        let Some(data) = func.blocks.get(block) else { return self.report(Rule::ForeignHandle) };
        if data.insts.last().is_some_and(|&last| func.op(last).is_terminator()) {
            self.block = None;
            return self.report(Rule::BlockReopened(block));
        }
        (self.block, self.handler) = (Some(block), data.handler);
    }

    /// The block that instructions go to, unless it has just ended.
    pub fn current_block(&self) -> Option<Block> {
        self.block
    }

    /// The innermost handler that is open here.
    pub fn current_handler(&self) -> Option<Block> {
        self.handler
    }

    /// Goes to `target`, whose parameters get `args`.
    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.inst(Op::Jump(target), Type::Void, args);
    }

    /// Goes to `then` if `condition` is not zero, else to `otherwise`. Neither has parameters.
    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.inst(Op::Branch([then, otherwise]), Type::Void, &[condition]);
    }

    /// Goes to the block of the case that equals `x`, or to `default`. None has parameters.
    pub fn switch(&mut self, x: Value, cases: &[(i64, Block)], default: Block) {
        let (ty, word) = (self.ty(x), self.func().word());
        let mut entries: Vec<_> =
            cases.iter().map(|case| (ty.wrap(word, case.0), case.1)).collect();
        entries.sort_unstable();
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return self.report(Rule::DuplicateCase(pair[0].0));
        }
        let mut targets = vec![default];
        let mut indices = FxHashMap::from_iter([(default, 0)]);
        let mut index_of = |target| {
            *indices.entry(target).or_insert_with(|| {
                targets.push(target);
                targets.len() as u32 - 1
            })
        };
        let entries = entries.into_iter().map(|(case, target)| (case, index_of(target))).collect();
        if !targets.iter().all(|&target| self.func().blocks.contains(target)) {
            return self.report(Rule::ForeignHandle);
        }
        let cases = self.func_mut().cases.push(Cases { targets, entries });
        self.inst(Op::Switch(cases), Type::Void, &[x]);
    }

    /// Opens a handler and goes on in a new block under it. Returns the handler's block, whose one
    /// parameter is the exception. To close the handler, jump to a block made before this call.
    pub fn begin_try(&mut self) -> Block {
        let handler = self.block(&[Type::Val]);
        let body = self.block_under(Some(handler), &[]);
        self.inst(Op::Try([body, handler]), Type::Void, &[]);
        self.switch_to(body);
        handler
    }

    /// Returns, closing any open handlers.
    pub fn ret(&mut self, results: &[Value]) {
        self.inst(Op::Return, Type::Void, results);
    }

    /// Replaces this frame by a call to a function with the same convention and results. No
    /// handler of this function may be open.
    pub fn tail_call(&mut self, callee: &Callee, args: &[Value]) {
        let code = self.address(&callee.symbol);
        self.tail_call_indirect(&callee.signature, code, args);
    }

    /// Like [`Builder::tail_call`], for the code at a `word`.
    pub fn tail_call_indirect(&mut self, signature: &Signature, code: Value, args: &[Value]) {
        let op = Op::TailCall(self.func_mut().intern_signature(signature));
        self.inst(op, Type::Void, &callee_and_args(code, args));
    }

    /// Raises a `val`.
    pub fn raise(&mut self, kind: RaiseKind, exception: Value) {
        self.inst(Op::Raise(kind), Type::Void, &[exception]);
    }

    /// Stops the program.
    pub fn trap(&mut self) {
        self.inst(Op::Trap, Type::Void, &[]);
    }
}

/// Structured statements. An arm yields values of the types in `results`, unless it ends by
/// jumping, returning or raising; then what it yields is ignored.
impl<F: BorrowMut<Function>> Builder<F> {
    /// Runs `then` if `condition` is not zero.
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let then = |b: &mut Self| {
            then(b);
            []
        };
        self.if_else(condition, &[], then, |_| []);
    }

    /// Runs `then` if `condition` is not zero, else `otherwise`.
    pub fn if_else<T: AsRef<[Value]>, E: AsRef<[Value]>>(
        &mut self,
        condition: Value,
        results: &[Type],
        then: impl FnOnce(&mut Self) -> T,
        otherwise: impl FnOnce(&mut Self) -> E,
    ) -> Values {
        let (yes, no) = (self.block(&[]), self.block(&[]));
        self.catch(results, |b, join| {
            b.branch(condition, yes, no);
            b.arm(yes, join, then);
            b.switch_to(no);
            otherwise(b)
        })
    }

    /// Runs `arm` with the case that equals `x`, or with `None` if there is none.
    pub fn switch_on<A: AsRef<[Value]>>(
        &mut self,
        x: Value,
        cases: &[i64],
        results: &[Type],
        mut arm: impl FnMut(&mut Self, Option<i64>) -> A,
    ) -> Values {
        let cases: Vec<_> = cases.iter().map(|&case| (case, self.block(&[]))).collect();
        let default = self.block(&[]);
        self.catch(results, |b, join| {
            b.switch(x, &cases, default);
            for (case, block) in cases {
                b.arm(block, join, |b| arm(b, Some(case)));
            }
            b.switch_to(default);
            arm(b, None)
        })
    }

    /// Cmm's catch and exit: runs `body`, which may leave early by jumping, with results, to the
    /// block that it is given.
    pub fn catch<A: AsRef<[Value]>>(
        &mut self,
        results: &[Type],
        body: impl FnOnce(&mut Self, Block) -> A,
    ) -> Values {
        let exit = self.block(results);
        let values = body(self, exit);
        self.jump(exit, values.as_ref());
        self.switch_to(exit);
        self.block_params(exit).into()
    }

    /// Runs `body` again and again. It is given the block that starts the next round, and the
    /// block after the loop.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self, Block, Block)) {
        let (again, done) = (self.block(&[]), self.block(&[]));
        self.jump(again, &[]);
        self.switch_to(again);
        body(self, again, done);
        self.jump(again, &[]);
        self.switch_to(done);
    }

    /// Runs `body` as long as `condition` gives a value that is not zero.
    pub fn while_loop(
        &mut self,
        condition: impl FnOnce(&mut Self) -> Value,
        body: impl FnOnce(&mut Self),
    ) {
        self.repeat(|b, _, done| {
            let (holds, inside) = (condition(b), b.block(&[]));
            b.branch(holds, inside, done);
            b.switch_to(inside);
            body(b);
        });
    }

    /// Runs `body`; if that raises, runs `handler` with the exception.
    pub fn try_catch<B: AsRef<[Value]>, H: AsRef<[Value]>>(
        &mut self,
        results: &[Type],
        body: impl FnOnce(&mut Self) -> B,
        handler: impl FnOnce(&mut Self, Value) -> H,
    ) -> Values {
        self.catch(results, |b, join| {
            let landing = b.begin_try();
            let values = body(b);
            b.jump(join, values.as_ref());
            b.switch_to(landing);
            handler(b, b.block_param(landing, 0))
        })
    }

    fn arm<A: AsRef<[Value]>>(
        &mut self,
        start: Block,
        join: Block,
        f: impl FnOnce(&mut Self) -> A,
    ) {
        self.switch_to(start);
        let values = f(self);
        self.jump(join, values.as_ref());
    }
}
