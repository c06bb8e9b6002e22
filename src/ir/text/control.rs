//! The statements that make blocks or choose between them.

use super::error::Parsed;
use super::reader::Reader;
use super::tokens::{Kind, Span};
use crate::ir::{Block, Cases, Op, Rule, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

impl Reader<'_, '_> {
    /// Reads braces, and the `cold` before them, into `block`.
    fn arm(&mut self, block: Block, ruled_out: bool) -> Parsed {
        let outside = (self.body.cold, self.body.ruled_out);
        self.switch_to(block);
        self.body.ruled_out |= ruled_out;
        if self.tokens.eat_word("cold") {
            self.make_cold();
        }
        self.scoped(Self::statements)?;
        (self.body.cold, self.body.ruled_out) = outside;
        Ok(())
    }

    /// Goes to the block after a statement, which is made when an arm first needs it.
    fn leave_arm(&mut self, join: &mut Option<Block>, span: Span) {
        if self.body.builder.current_block().is_some() {
            let join = *join.get_or_insert_with(|| self.new_block(&[]));
            self.jump(join, span);
        }
    }

    pub fn if_statement(&mut self, start: Span) -> Parsed {
        let (outside, mut join) = (self.body.ruled_out, None);
        loop {
            let fork = self.condition()?;
            self.arm(fork.yes, fork.constant == Some(false))?;
            self.leave_arm(&mut join, start);
            self.body.ruled_out |= fork.constant == Some(true);
            self.switch_to(fork.no);
            if !self.tokens.eat_word("else") {
                break;
            }
            self.record_position();
            if !self.tokens.eat_word("if") {
                self.arm(fork.no, false)?;
                break;
            }
        }
        self.body.ruled_out = outside;
        if let Some(join) = join {
            self.enter(join, &[], start);
        }
        Ok(())
    }

    pub fn loop_statement(&mut self, start: Span, has_condition: bool) -> Parsed {
        let again = self.new_block(&[]);
        self.enter(again, &[], start);
        let (inside, done, ruled_out) = if has_condition {
            let fork = self.condition()?;
            (fork.yes, fork.no, fork.constant == Some(false))
        } else {
            (again, self.new_block(&[]), false)
        };
        let outer = self.body.innermost_loop.replace((again, done));
        self.arm(inside, ruled_out)?;
        self.body.innermost_loop = outer;
        self.jump(again, start);
        self.switch_to(done);
        Ok(())
    }

    /// Does a `break` or a `continue`.
    pub fn leave_round(&mut self, start: Span, leave_loop: bool) -> Parsed {
        let blocks = self.body.innermost_loop;
        let (again, done) =
            blocks.ok_or_else(|| start.malformed("there is no loop around this"))?;
        self.jump(if leave_loop { done } else { again }, start);
        Ok(())
    }

    pub fn catch_statement(&mut self, start: Span) -> Parsed {
        let (name, _) = self.tokens.name()?;
        let (inside, exit) = (self.new_block(&[]), self.new_block(&[]));
        let params = self.block_params(exit)?;
        let (head, mark) = (self.tokens.since(start), self.targets.mark());
        self.jump(inside, head);
        self.targets.bind(name, exit);
        self.arm(inside, false)?;
        self.targets.restore(mark);
        self.enter(exit, &params, head);
        Ok(())
    }

    pub fn try_statement(&mut self, start: Span) -> Parsed {
        if self.tokens.kind() == Kind::Name && self.tokens.kind_after(1) == Kind::Name {
            return self.plain_try(start);
        }
        let (handler, join) = (self.new_block(&[Type::Val]), self.new_block(&[]));
        let inside = self.new_block(&[]);
        self.body.builder.func_mut().blocks[inside].handler = Some(handler);
        self.emit(Op::Try([inside, handler]), Type::Void, &[], start);
        self.arm(inside, false)?;
        self.jump(join, start);
        self.expect_catch()?;
        let ((name, _), mark) = (self.tokens.name()?, self.values.mark());
        self.bind_value(name, self.body.builder.block_param(handler, 0));
        self.arm(handler, false)?;
        self.values.restore(mark);
        self.enter(join, &[], start);
        Ok(())
    }

    fn expect_catch(&mut self) -> Parsed {
        if self.tokens.eat_word("catch") { Ok(()) } else { Err(self.tokens.expected("`catch`")) }
    }

    fn plain_try(&mut self, start: Span) -> Parsed {
        let inside = self.target()?;
        self.expect_catch()?;
        let handler = self.target()?;
        let args = self.block_arguments(start, handler, 1)?;
        self.emit(Op::Try([inside, handler]), Type::Void, &args, self.tokens.since(start));
        Ok(())
    }

    pub fn jump_statement(&mut self, start: Span) -> Parsed {
        let target = self.target()?;
        let args = self.block_arguments(start, target, 0)?;
        self.emit(Op::Jump(target), Type::Void, &args, self.tokens.since(start));
        Ok(())
    }

    /// Reads the values for the parameters of `block` after the first `skipped`.
    fn block_arguments(&mut self, start: Span, block: Block, skipped: usize) -> Parsed<Values> {
        let ty = |reader: &Self, index: usize| {
            let builder = &reader.body.builder;
            builder.block_params(block).get(skipped + index).map(|&param| builder.ty(param))
        };
        let has_list = self.tokens.eat(Kind::OpenParen);
        let operands = if has_list { self.arguments(true, ty)? } else { <_>::default() };
        let expected = self.body.builder.block_params(block).len().saturating_sub(skipped);
        self.tokens.since(start).check_count(expected, operands.len())?;
        let operands = operands.iter().enumerate();
        operands.map(|(index, &operand)| self.value(operand, ty(self, index))).collect()
    }

    pub fn branch_statement(&mut self, start: Span) -> Parsed {
        let condition = self.any_value()?;
        self.tokens.expect(Kind::Comma)?;
        let yes = self.target()?;
        self.tokens.expect(Kind::Comma)?;
        let targets = [yes, self.target()?];
        self.emit(Op::Branch(targets), Type::Void, &[condition], self.tokens.since(start));
        Ok(())
    }

    /// The `switch` itself is made first and given its cases last. Its successors keep the order
    /// of the text, so that a printed function is read back with the same order of blocks.
    pub fn switch_statement(&mut self, start: Span) -> Parsed {
        let x = self.any_value()?;
        let empty = Cases { targets: Vec::new(), entries: Vec::new() };
        let id = self.body.builder.func_mut().cases.push(empty);
        self.emit(Op::Switch(id), Type::Void, &[x], self.tokens.since(start));
        let (mut default, mut join) = (None, None);
        let (mut arms, mut seen) = (Vec::new(), FxHashSet::default());
        self.tokens.expect(Kind::OpenBrace)?;
        while self.tokens.has_statement() {
            if default.is_none() && self.tokens.eat_word("default") {
                default = Some(self.switch_arm(&mut join, start)?);
            } else if self.tokens.eat_word("case") {
                let constants = self.case_constants(x, &mut seen)?;
                arms.push((constants, self.switch_arm(&mut join, start)?));
            } else {
                return Err(self.tokens.expected("`case`, one `default`, or `}`"));
            }
        }
        let default = default.unwrap_or_else(|| *join.get_or_insert_with(|| self.new_block(&[])));
        self.body.builder.func_mut().cases[id] = cases(default, arms);
        if let Some(join) = join {
            self.switch_to(join);
        }
        Ok(())
    }

    fn case_constants(&mut self, x: Value, seen: &mut FxHashSet<i64>) -> Parsed<Vec<i64>> {
        let (ty, mut constants) = (self.body.builder.ty(x), Vec::new());
        // A pass may leave a successor that no constant leads to.
        if self.tokens.kind() == Kind::Colon {
            return Ok(constants);
        }
        while constants.is_empty() || self.tokens.eat(Kind::Comma) {
            let case = self.expression(Some(ty))?;
            self.check_type(case, ty)?;

            let constant = self.bits(case.literal()?, ty, case.span)?;
            if !seen.insert(constant) && !self.body.ruled_out {
                return Err(case.span.fault(Rule::DuplicateCase(constant)));
            }
            constants.push(constant);
        }
        Ok(constants)
    }

    fn switch_arm(&mut self, join: &mut Option<Block>, start: Span) -> Parsed<Block> {
        if self.tokens.eat(Kind::Colon) {
            return self.target();
        }
        let block = self.new_block(&[]);
        self.arm(block, false)?;
        self.leave_arm(join, start);
        Ok(block)
    }
}

fn cases(default: Block, arms: Vec<(Vec<i64>, Block)>) -> Cases {
    let mut cases = Cases { targets: vec![default], entries: Vec::new() };
    let mut indices = FxHashMap::from_iter([(default, 0)]);
    for (constants, target) in arms {
        let index = *indices.entry(target).or_insert(cases.targets.len() as u32);
        if index as usize == cases.targets.len() {
            cases.targets.push(target);
        }
        cases.entries.extend(constants.into_iter().map(|constant| (constant, index)));
    }
    cases.entries.sort_unstable();
    cases
}
