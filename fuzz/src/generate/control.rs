//! Branches, loops and exceptions. Every loop counts its rounds, and every exit goes forwards.

use super::body::Body;
use super::statics::{FAILURE, SCRATCH};
use tamarack::ir::Type::{Val, Word};
use tamarack::ir::{Access, Block, Cond, RaiseKind, Type, Value};

/// The most times that one statement may run in one call.
const MAX_REPEATS: usize = 24;

impl Body<'_, '_> {
    pub fn if_else(&mut self) {
        let (condition, results) = (self.condition(), self.result_types());
        self.fork(condition, &results, |body, _| body.statements());
    }

    /// Writes both arms of a branch, which join with values of these types.
    pub fn fork(
        &mut self,
        condition: Value,
        results: &[Type],
        mut arm: impl FnMut(&mut Self, bool),
    ) {
        let (yes, no, join) = (self.new_block(), self.new_block(), self.b.block(results));
        self.b.branch(condition, yes, no);
        self.arm(yes, join, |body| arm(body, true));
        self.arm(no, join, |body| arm(body, false));
        self.enter(join);
    }

    /// Writes a switch. Each arm is told the index of its cases, and the default `None`.
    pub fn dispatch(
        &mut self,
        x: Value,
        cases: &[Vec<i64>],
        results: &[Type],
        mut arm: impl FnMut(&mut Self, Option<usize>),
    ) {
        let blocks: Vec<_> = cases.iter().map(|_| self.new_block()).collect();
        let (default, join) = (self.new_block(), self.b.block(results));
        let arms = cases.iter().zip(&blocks);
        let table: Vec<_> =
            arms.flat_map(|(cases, &to)| cases.iter().map(move |&n| (n, to))).collect();
        self.b.switch(x, &table, default);
        for (index, block) in blocks.into_iter().enumerate() {
            self.arm(block, join, |body| arm(body, Some(index)));
        }
        self.arm(default, join, |body| arm(body, None));
        self.enter(join);
    }

    /// Runs of cases that start anywhere, and a subject that falls in or just beside one of them.
    pub fn switch(&mut self) {
        let (ty, word) = (self.integer_type(), self.plan.word());
        let mut arms = vec![Vec::new(); 1 + self.dice.skewed(9)];
        let (mut seen, mut starts) = (std::collections::HashSet::new(), Vec::new());
        let length = if self.dice.one_in(16) { 300 } else { self.dice.pick(&[1, 3, 6, 14]) };
        for _ in 0..self.dice.pick(&[1, 1, 2, 5]) {
            let start = if self.dice.one_in(2) { self.dice.integer(ty.bits(word)) } else { 0 };
            starts.push(start);
            for case in (0..length).map(|step| ty.wrap(word, start.wrapping_add(step))) {
                let arm = self.dice.below(arms.len() + 1);
                if arm < arms.len() && seen.insert(case) {
                    arms[arm].push(case);
                }
            }
        }
        let mut subject = self.value(ty);
        if !self.dice.one_in(6) {
            let step = self.b.urem(subject, length + 2);
            subject = self.b.add(step, self.dice.pick(&starts).wrapping_sub(1));
            self.remember(subject);
        }
        let results = self.result_types();
        self.dispatch(subject, &arms, &results, |body, arm| {
            let mark = body.b.word(arm.map_or(-1, |arm| arm as i64));
            if !body.dice.one_in(4) {
                body.absorb(mark);
                body.statements();
            }
        });
    }

    pub fn counted_loop(&mut self) {
        let rounds = self.dice.range(1, 6);
        self.repeating(rounds, |body| {
            body.count_up(rounds as i64, |body, index| {
                body.remember(index);
                body.statements();
            });
        });
    }

    /// Runs what `round` writes with each index below `rounds`, testing first or last.
    pub fn count_up(&mut self, rounds: i64, round: impl FnOnce(&mut Self, Value)) {
        let (head, inside, done) = (self.b.block(&[]), self.new_block(), self.b.block(&[]));
        let (zero, mut limit) = (self.b.word(0), self.b.word(rounds));
        if self.dice.one_in(2) {
            limit = self.b.opaque(limit);
        }
        let counter = self.b.var(zero);
        let first = self.dice.pick(&[head, inside]);
        self.b.jump(first, &[]);
        self.b.switch_to(head);
        let index = self.b.get(counter);
        let more = self.b.compare(self.dice.pick(&[Cond::Lt, Cond::ULt, Cond::Ne]), index, limit);
        self.b.branch(more, inside, done);
        self.arm(inside, head, |body| {
            let index = body.b.get(counter);
            round(body, index);
            let next = body.b.add(index, 1);
            body.b.set(counter, next);
        });
        self.b.switch_to(done);
    }

    /// Blocks that go to each other at random: as a rule, an irreducible loop.
    pub fn tangle(&mut self) {
        let rounds = self.dice.range(2, 6);
        self.repeating(rounds, |body| {
            let blocks: Vec<_> = (0..body.dice.range(2, 4)).map(|_| body.new_block()).collect();
            let (done, start) = (body.b.block(&[]), body.b.word(rounds as i64));
            let counter = body.b.var(start);
            let condition = body.condition();
            body.b.branch(condition, blocks[0], blocks[1]);
            for &block in &blocks {
                body.b.switch_to(block);
                body.nested(Self::statements);
                let (left, onwards) = (body.b.get(counter), body.b.block(&[]));
                let left = body.b.sub(left, 1);
                body.b.set(counter, left);
                body.b.branch(left, onwards, done);
                body.b.switch_to(onwards);
                let condition = body.nested(Self::condition);
                body.b.branch(condition, body.dice.pick(&blocks), body.dice.pick(&blocks));
            }
            body.b.switch_to(done);
        });
    }

    pub fn catch_exits(&mut self) {
        let results = self.result_types();
        let exit = self.b.block(&results);
        self.exits.push(exit);
        self.finish_arm(exit, |body| {
            body.statements();
            body.leave_sometimes();
            body.statements();
        });
        self.exits.pop();
        self.enter(exit);
    }

    pub fn try_catch(&mut self) {
        if !self.is_managed() {
            return;
        }
        let attempt = |body: &mut Self| {
            body.statements();
            body.dice.pick(&[Self::call_any, Self::leave_sometimes, Self::check])(body);
            body.statements();
        };
        self.guarded(attempt, Self::statements);
    }

    /// Writes `attempt` under a handler that observes the exception and goes on with `recover`.
    pub fn guarded(&mut self, attempt: impl FnOnce(&mut Self), recover: impl FnOnce(&mut Self)) {
        let results = self.result_types();
        let join = self.b.block(&results);
        let handler = self.b.begin_try();
        self.finish_arm(join, attempt);
        self.arm(handler, join, |body| {
            let exception = body.remember(body.b.block_param(handler, 0));
            recover(body);
            body.observe(exception);
        });
        self.enter(join);
    }

    /// Raises, exits, returns or makes a tail call, if a condition holds.
    pub fn leave_sometimes(&mut self) {
        let is_guarded = self.b.current_handler().is_some();
        let condition = self.seldom(if is_guarded { 2 } else { 4 });
        self.fork(condition, &[], |body, leaves| {
            if leaves {
                body.leave();
            }
        });
    }

    fn leave(&mut self) {
        match (self.dice.below(5), self.dice.pick_among(&self.exits).copied()) {
            (0 | 1, Some(exit)) => self.jump(exit),
            (1..=3, _) if self.is_managed() => {
                let exception = self.value(Val);
                self.flush();
                self.b.raise(self.dice.pick(RaiseKind::ALL), exception);
            }
            (4, _) if self.tail_call() => {}
            _ => self.ret(),
        }
    }

    pub fn check(&mut self) {
        if !self.is_managed() {
            return;
        }
        self.flush();
        if self.dice.one_in(2) {
            let (index, length) = (self.value(Word), self.value(Word));
            let (index, length) = (self.b.and(index, 7), self.b.or(length, 6));
            self.b.check_bounds(index, length, FAILURE);
        } else {
            let holds = self.condition();
            self.b.check(holds, FAILURE);
        }
    }

    /// A branch over or around code whose size is near the reach of some branch or literal load.
    pub fn far_branch(&mut self) {
        let reach = self.dice.pick(&[128, 128, 256, 256, 1024, 2048]);
        let count = reach / self.dice.range(2, 8) + self.dice.below(8);
        let has_literals = self.dice.one_in(4);
        let filler = move |body: &mut Self| {
            let address = body.b.address(SCRATCH);
            let (address, mut value) = (body.b.opaque(address), body.value(Word));
            for index in 0..count {
                if has_literals && index % 4 == 0 {
                    value = body.b.xor(value, 0x1234_5678 + index as i64);
                }
                let offset = (index % 8) as i32 * body.b.word_bytes();
                body.b.store(address, Access::at(offset).volatile(), value);
            }
            body.summary.cost += count / 8 * body.repeats;
        };
        if self.dice.one_in(3) {
            return self.repeating(2, |body| body.count_up(2, |body, _| filler(body)));
        }
        let condition = self.condition();
        self.fork(condition, &[], |body, taken| {
            if taken {
                filler(body);
            }
        });
    }

    fn repeating(&mut self, rounds: usize, write: impl FnOnce(&mut Self)) {
        if self.repeats * rounds <= MAX_REPEATS {
            self.repeats *= rounds;
            write(self);
            self.repeats /= rounds;
        }
    }

    fn result_types(&mut self) -> Vec<Type> {
        (0..self.dice.skewed(4)).map(|_| self.any_type()).collect()
    }

    fn new_block(&mut self) -> Block {
        let block = self.b.block(&[]);
        if self.dice.one_in(8) {
            self.b.set_cold(block);
        }
        block
    }

    fn arm(&mut self, start: Block, join: Block, write: impl FnOnce(&mut Self)) {
        self.b.switch_to(start);
        self.finish_arm(join, write);
    }

    fn finish_arm(&mut self, join: Block, write: impl FnOnce(&mut Self)) {
        let args = self.nested(|body| {
            write(body);
            body.arguments_for(join)
        });
        self.b.jump(join, &args);
    }

    fn jump(&mut self, target: Block) {
        let args = self.arguments_for(target);
        self.b.jump(target, &args);
    }

    fn arguments_for(&mut self, target: Block) -> Vec<Value> {
        let params = self.b.block_params(target).to_vec();
        params.into_iter().map(|param| self.operand(self.b.ty(param))).collect()
    }

    fn enter(&mut self, join: Block) {
        self.b.switch_to(join);
        for param in self.b.block_params(join).to_vec() {
            self.remember(param);
        }
    }
}
