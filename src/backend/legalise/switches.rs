//! Turns each switch into a tree of comparisons, with jump tables where its cases are dense.
//!
//! A `switch` that remains has a case for every `word` from 0 up to its last, and its operand is
//! one of them.

use super::{Editor, lower_each};
use crate::Opt;
use crate::ir::{Block, Cfg, Cond, Function, Op, Type, Value};
use std::ops::RangeInclusive;

/// Up to this many runs are tested one after another.
const LONGEST_CHAIN: usize = 3;

/// Neighbouring cases with one target.
struct Run {
    cases: RangeInclusive<i64>,
    target: Block,
}

pub(super) fn run(func: &mut Function, cfg: &mut Cfg, opt: Opt) {
    let entries_per_run = if opt == Opt::Size { 2 } else { 8 };
    let is_switch = |func: &Function, inst| matches!(func.op(inst), Op::Switch(_));
    let lowered = lower_each(func, cfg, is_switch, |b, inst| {
        let func = b.func();
        let Op::Switch(cases) = func.op(inst) else { unreachable!("only switches come here") };
        let (x, cases) = (func.args(inst)[0], &func.cases()[cases]);
        let explicit: Vec<_> = cases.entries.iter().filter(|entry| entry.1 != 0).collect();
        let runs = explicit.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1).map(|run| Run {
            cases: run[0].0..=run[run.len() - 1].0,
            target: cases.targets[run[0].1 as usize],
        });
        let (runs, default): (Vec<_>, _) = (runs.collect(), cases.targets[0]);
        Tree { b, x, default, entries_per_run }.decide(&runs);
        Ok(())
    });
    lowered.expect("switch lowering cannot fail");
    func.split_edges(cfg);
    cfg.compute(func);
}

struct Tree<'b, 'f> {
    b: &'b mut Editor<'f>,
    x: Value,
    default: Block,
    /// How many table entries one comparison is worth.
    entries_per_run: u64,
}

impl Tree<'_, '_> {
    fn decide(&mut self, runs: &[Run]) {
        if runs.len() <= LONGEST_CHAIN {
            for run in runs {
                let next = self.b.block(&[]);
                self.branch_if_within(&run.cases, run.target, next);
                self.b.switch_to(next);
            }
            return self.b.jump(self.default, &[]);
        }
        let span = *runs[0].cases.start()..=*runs[runs.len() - 1].cases.end();
        if span.end().abs_diff(*span.start()) < self.entries_per_run * runs.len() as u64 {
            return self.index_table(runs, &span);
        }
        let (lower, upper) = runs.split_at(runs.len() / 2);
        let halves = [(self.b.block(&[]), lower), (self.b.block(&[]), upper)];
        let is_lower = self.b.compare(Cond::Lt, self.x, *upper[0].cases.start());
        self.b.branch(is_lower, halves[0].0, halves[1].0);
        for (block, runs) in halves {
            self.b.switch_to(block);
            self.decide(runs);
        }
    }

    /// Returns the operand's distance from the start of the range, unless the range has one member.
    fn branch_if_within(&mut self, range: &RangeInclusive<i64>, yes: Block, no: Block) -> Value {
        let (first, last) = (*range.start(), *range.end());
        let (tested, cond, bound) = match first {
            _ if first == last => (self.x, Cond::Eq, first),
            0 => (self.x, Cond::ULe, last),
            _ => (self.b.add(self.x, first.wrapping_neg()), Cond::ULe, last - first),
        };
        let is_within = self.b.compare(cond, tested, bound);
        self.b.branch(is_within, yes, no);
        tested
    }

    fn index_table(&mut self, runs: &[Run], span: &RangeInclusive<i64>) {
        let inside = self.b.block(&[]);
        let index = self.branch_if_within(span, inside, self.default);
        self.b.switch_to(inside);
        let index = self.b.resize(Type::Word, false, index);
        let mut table: Vec<_> =
            (0..=span.end() - span.start()).map(|i| (i, self.default)).collect();
        for run in runs {
            for case in run.cases.clone() {
                table[(case - span.start()) as usize].1 = run.target;
            }
        }
        self.b.switch(index, &table, table[0].1);
    }
}
