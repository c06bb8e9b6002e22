//! Branches, switches and checks: what they tell about the code that they dominate, and deciding
//! them from that.

use super::{Known, Relation, Walk};
use crate::ir::{Block, CasesId, Cond, Conversion, Op, Value};

impl Walk<'_> {
    pub(super) fn branch(&mut self, inst: Value, [then, otherwise]: [Block; 2]) {
        let (condition, same) = self.plain_condition(self.func.args(inst)[0]);
        let targets = if same { [then, otherwise] } else { [otherwise, then] };
        self.edges_changed |= !same;
        match self.truth(condition) {
            Some(holds) => self.decide(inst, targets[usize::from(!holds)]),
            None => self.func.replace(inst, Op::Branch(targets), &[condition]),
        }
    }

    pub(super) fn switch(&mut self, inst: Value, cases: CasesId) {
        let (known, cases) = (self.known(self.func.args(inst)[0]), &self.func.cases()[cases]);
        let mut entries = cases.entries.iter();
        if let Some(value) = known.constant() {
            self.decide(inst, cases.target(value));
        } else if entries.all(|&(case, target)| target == 0 || case < known.min || case > known.max)
        {
            self.decide(inst, cases.targets[0]);
        }
    }

    pub(super) fn check(&mut self, inst: Value) {
        let condition = self.func.args(inst)[0];
        if self.truth(condition) != Some(true) {
            if let (plain, true) = self.plain_condition(condition) {
                self.func.args_mut(inst)[0] = plain;
            }
            self.tables.kept.push(inst);
            self.learn(condition, true);
        }
    }

    fn decide(&mut self, terminator: Value, target: Block) {
        self.func.replace(terminator, Op::Jump(target), &[]);
        self.edges_changed = true;
    }

    /// A simpler condition, and whether it holds when this one does, or else when it does not.
    pub(super) fn plain_condition(&self, condition: Value) -> (Value, bool) {
        let is_test =
            |x| matches!(self.func.op(x), Op::Compare(_) | Op::FloatCompare(_) | Op::Overflows(_));
        match (self.func.op(condition), self.func.args(condition)) {
            (Op::Compare(Cond::Eq), &[x, y]) if is_test(x) && self.func.constant(y) == Some(0) => {
                (x, false)
            }
            (
                Op::Convert(Conversion::Truncate | Conversion::ZeroExtend | Conversion::SignExtend),
                &[x],
            ) if is_test(x) => (x, true),
            _ => (condition, true),
        }
    }

    /// Whether a condition is not zero, if that is known.
    pub(super) fn truth(&mut self, condition: Value) -> Option<bool> {
        let known = self.known(condition);
        if known.is_boolean() {
            // A comparison may be older than what is known of its operands.
            return known.constant().map(|bit| bit == 1).or_else(|| {
                let (Op::Compare(cond), &[x, y]) =
                    (self.func.op(condition), self.func.args(condition))
                else {
                    return None;
                };
                let just_made = self.tables.kept.last() == Some(&condition);
                if just_made { None } else { self.relation(x, y).decides(cond) }
            });
        }
        let zero = self.constant(self.func.ty(condition), 0);
        self.relation(condition, zero).decides(Cond::Ne)
    }

    /// The ways in which two integers or `val`s can relate here.
    pub(super) fn relation(&mut self, x: Value, y: Value) -> Relation {
        let (a, b) = (self.number(x), self.number(y));
        if a == b {
            return Relation::EQUAL;
        }
        let possible = Relation::between(self.known(a), self.known(b));
        match self.tables.relations.get(&[a.min(b), a.max(b)], self.cfg, self.block) {
            Some(learnt) => possible.and(if a < b { learnt } else { learnt.swapped() }),
            None => possible,
        }
    }

    /// Learns from the branch that leads to the current block, if one does.
    pub(super) fn learn_from_edge(&mut self) {
        let &[from] = self.cfg.predecessors(self.block) else { return };
        let last = self.func.terminator(from);
        if let Op::Branch([then, _]) = self.func.op(last) {
            self.learn(self.func.args(last)[0], then == self.block);
        }
    }

    /// Forgets what was learnt in blocks that do not dominate the current one.
    pub(super) fn forget_conditions(&mut self) {
        let (tables, cfg) = (&mut *self.tables, self.cfg);
        while let Some((_, number, before)) =
            tables.narrowed.pop_if(|(block, ..)| !cfg.dominates(*block, self.block))
        {
            tables.notes[number].known = before;
        }
    }

    fn learn(&mut self, condition: Value, holds: bool) {
        if let (Op::Compare(cond), &[x, y]) = (self.func.op(condition), self.func.args(condition)) {
            self.learn_relation(if holds { cond } else { cond.negated() }, x, y);
        }
        if !holds || self.known(condition).is_boolean() {
            self.narrow(condition, Known::exactly(holds.into()));
        } else {
            let zero = self.constant(self.func.ty(condition), 0);
            self.learn_relation(Cond::Ne, condition, zero);
        }
    }

    fn learn_relation(&mut self, cond: Cond, x: Value, y: Value) {
        let (a, b) = (self.number(x), self.number(y));
        let (left, right) = (self.known(a), self.known(b));
        let relation = Relation::between(left, right).and(Relation::of(cond));
        self.narrow(a, left.given(relation, right));
        self.narrow(b, right.given(relation.swapped(), left));
        if Relation::between(self.known(a), self.known(b)).decides(cond).is_none() {
            let relation = if a < b { relation } else { relation.swapped() };
            self.tables.relations.update([a.min(b), a.max(b)], self.cfg, self.block, |earlier| {
                Some(earlier.map_or(relation, |earlier| earlier.and(relation)))
            });
        }
    }

    fn narrow(&mut self, value: Value, known: Known) {
        let number = self.number(value);
        let before = self.tables.notes[number].known;
        if known != before && before.constant().is_none() {
            self.tables.notes[number].known = known;
            self.tables.narrowed.push((self.block, number, before));
        }
    }
}
