//! `&&`, `||` and `!`. They become branches, and yield 0 or 1 only where a value is needed.

use super::error::Parsed;
use super::expression::Level;
use super::operand::{Operand, Term};
use super::reader::Reader;
use super::tokens::Span;
use crate::ir::{Block, Cond, Op, Type, Value};

/// A condition in the middle of its evaluation.
#[derive(Clone, Copy)]
pub(super) struct Test {
    /// The value that decides in the current block.
    last: Value,
    holds_if_zero: bool,
    /// Where earlier parts have gone on finding that the whole holds, or that it does not.
    yes: Option<Block>,
    no: Option<Block>,
}

/// The two empty blocks that a condition leads to.
pub(super) struct Fork {
    pub yes: Block,
    pub no: Block,
    pub constant: Option<bool>,
}

impl Test {
    fn negated_if(self, negate: bool) -> Test {
        let Test { last, holds_if_zero, yes, no } = self;
        if negate { Test { last, holds_if_zero: !holds_if_zero, yes: no, no: yes } } else { self }
    }
}

impl Reader<'_, '_> {
    /// Reads the condition of a statement, and ends the current block with it.
    pub fn condition(&mut self) -> Parsed<Fork> {
        let operand = self.operators(Level::Any, None)?;
        let constant = operand.untyped_integer().map(|number| number != 0);
        let [yes, no] = if let Some(holds) = constant {
            let targets = [self.new_block(&[]), self.new_block(&[])];
            self.jump(targets[usize::from(!holds)], operand.span);
            targets
        } else {
            let test = self.test(operand)?;
            self.fork(test, operand.span)
        };
        Ok(Fork { yes, no, constant })
    }

    pub fn logical_not(&mut self, operand: Operand) -> Parsed<Term> {
        match operand.untyped_integer() {
            Some(number) => Ok(Term::integer(number == 0)),
            None => Ok(Term::Test(self.test(operand)?.negated_if(true))),
        }
    }

    /// Reads the right side of `&&`, or of `||`, which is `&&` with everything negated.
    pub fn short_circuit(&mut self, left: Operand, is_or: bool, level: Level) -> Parsed<Term> {
        if let Some(number) = left.untyped_integer() {
            return self.short_circuit_constant((number != 0) == is_or, is_or, level);
        }
        let first = self.test(left)?.negated_if(is_or);
        let [undecided, decided] = self.fork(first, left.span);
        self.switch_to(undecided);
        let right = self.operators(level, None)?;
        let second = self.test(right)?.negated_if(is_or);
        if let Some(also_decided) = second.no {
            let current = self.resume_point();
            self.switch_to(also_decided);
            self.jump(decided, right.span);
            self.switch_to(current);
        }
        Ok(Term::Test(Test { no: Some(decided), ..second }.negated_if(is_or)))
    }

    fn short_circuit_constant(&mut self, decides: bool, is_or: bool, level: Level) -> Parsed<Term> {
        if !decides {
            let right = self.operators(level, None)?;
            return match right.untyped_integer() {
                Some(number) => Ok(Term::integer(number != 0)),
                None => self.test(right).map(Term::Test),
            };
        }
        let (current, unreachable) = (self.resume_point(), self.new_block(&[]));
        let outside = std::mem::replace(&mut self.body.ruled_out, true);
        self.switch_to(unreachable);
        self.operators(level, None)?;
        self.switch_to(current);
        self.body.ruled_out = outside;
        Ok(Term::integer(is_or))
    }

    fn test(&mut self, operand: Operand) -> Parsed<Test> {
        if let Term::Test(test) = operand.term {
            return Ok(test);
        }
        let last = self.value(operand, None)?;
        if !self.body.builder.ty(last).is_int() {
            return Err(operand.span.malformed("a condition must be an integer"));
        }
        Ok(Test { last, holds_if_zero: false, yes: None, no: None })
    }

    /// Makes the last branch, and gives the blocks for holding and for not holding.
    fn fork(&mut self, test: Test, span: Span) -> [Block; 2] {
        let yes = test.yes.unwrap_or_else(|| self.new_block(&[]));
        let no = test.no.unwrap_or_else(|| self.new_block(&[]));
        let targets = if test.holds_if_zero { [no, yes] } else { [yes, no] };
        self.emit(Op::Branch(targets), Type::Void, &[test.last], span);
        [yes, no]
    }

    /// Turns a pending condition into its value, so that other code can follow.
    #[inline]
    pub fn settle(&mut self, mut operand: Operand) -> Operand {
        if let Term::Test(test) = operand.term {
            operand.term = Term::Value(self.test_value(test, operand.span));
        }
        operand
    }

    pub fn test_value(&mut self, test: Test, span: Span) -> Value {
        let zero = self.emit(Op::Const(0), self.body.builder.ty(test.last), &[], span);
        let cond = if test.holds_if_zero { Cond::Eq } else { Cond::Ne };
        let last = self.emit(Op::Compare(cond), Type::Word, &[test.last, zero], span);
        if test.yes.is_none() && test.no.is_none() {
            return last;
        }
        let join = self.new_block(&[Type::Word]);
        self.emit(Op::Jump(join), Type::Void, &[last], span);
        for (block, bits) in [(test.yes, 1), (test.no, 0)] {
            let Some(block) = block else { continue };
            self.switch_to(block);
            let result = self.emit(Op::Const(bits), Type::Word, &[], span);
            self.emit(Op::Jump(join), Type::Void, &[result], span);
        }
        self.switch_to(join);
        self.body.builder.block_param(join, 0)
    }
}
