//! Loop-invariant code motion.
//!
//! Arithmetic moves out of loops that call nothing, where there are registers to hold it. A load or
//! a check may rely on whatever ran before it, so it moves only from the start of a loop's header,
//! where doing it once before the loop is the same as doing it in the first round.
//!
//! Changes no edge.

use super::Traits;
use crate::entity::Table;
use crate::ir::loops::{Loop, LoopId, Loops};
use crate::ir::{Block, Cfg, Conversion, Effects, Function, Mutability, Op, Type, Value};

/// The most loops that an instruction moves out of.
const MAX_LEVELS: usize = 4;

pub(super) fn run(func: &mut Function, cfg: &Cfg, loops: &mut Loops, traits: &Traits) {
    if !loops.compute(func, cfg) || loops.loops.values().iter().all(|it| it.calls) {
        return;
    }
    let loops = &*loops;
    let mut hoister = Hoister { homes: super::homes(func, cfg), func, cfg, loops, traits };
    for &block in cfg.order() {
        if let Some(id) = loops.innermost(block).filter(|&id| !loops.loops[id].calls)
            && !hoister.func.is_cold(block)
        {
            hoister.hoist_from(block, id);
        }
    }
}

struct Hoister<'a> {
    func: &'a mut Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    traits: &'a Traits,
    homes: Table<Value, Block>,
}

impl Hoister<'_> {
    fn hoist_from(&mut self, block: Block, id: LoopId) {
        let it = &self.loops.loops[id];
        let Some(entry) = it.entry else { return };
        // A check must raise to the same handler from its new place.
        let mut at_start =
            block == it.header && self.func.handler(entry) == self.func.handler(block);
        let mut insts = std::mem::take(&mut self.func.blocks[block].insts);
        insts.retain(|&inst| {
            let target = match self.func.op(inst) {
                Op::Load(_) | Op::Check(_) => {
                    (at_start && self.is_steady(inst, it) && self.is_invariant(inst, it))
                        .then_some(entry)
                }
                _ if self.is_worth_a_register(inst) => self.furthest_entry(inst, id),
                _ => None,
            };
            match target {
                Some(target) => self.place(inst, target),
                None => at_start &= !self.func.effects(inst).is_observable(),
            }
            target.is_none()
        });
        self.func.blocks[block].insts = insts;
    }

    /// Whether a load or check gives the same in each round, if its operands are the same.
    fn is_steady(&self, inst: Value, it: &Loop) -> bool {
        let Op::Load(access) = self.func.op(inst) else { return true };
        let polls = self.traits.polls && !self.func.signature().nogc;
        match access.mutability {
            Mutability::Immutable => true,
            Mutability::Mutable => !it.writes && !polls,
            Mutability::Volatile => false,
        }
    }

    fn is_worth_a_register(&self, inst: Value) -> bool {
        match self.func.op(inst) {
            // A `val` may be poison outside the test that guards it, and the collector would see it.
            _ if self.func.ty(inst) == Type::Val => false,
            _ if self.is_remade(inst) => false,
            Op::Unary(_) | Op::Binary(_) | Op::Convert(_) | Op::Select => {
                self.func.effects(inst) == Effects::PURE
            }
            _ => false,
        }
    }

    /// Whether an instruction costs nothing where it is used, so that it stays, and whatever moves
    /// out takes a copy of it along.
    fn is_remade(&self, inst: Value) -> bool {
        self.traits.folds(self.func, inst)
            || matches!(
                self.func.op(inst),
                Op::Compare(_)
                    | Op::FloatCompare(_)
                    | Op::Tag(_)
                    | Op::Offset
                    | Op::Convert(Conversion::ToInt)
            )
    }

    /// Each operand dominates its use, so it is outside the loop if it comes before the header.
    fn is_invariant(&self, inst: Value, it: &Loop) -> bool {
        let outside = |value: &Value| self.cfg.rank(self.homes[*value]) < self.cfg.rank(it.header);
        let remade =
            |&value: &Value| self.is_remade(value) && self.func.args(value).iter().all(outside);
        self.func.args(inst).iter().all(|arg| outside(arg) || remade(arg))
    }

    fn furthest_entry(&self, inst: Value, id: LoopId) -> Option<Block> {
        let nest = std::iter::successors(Some(id), |&id| self.loops.loops[id].parent);
        let nest = nest.take(MAX_LEVELS).map(|id| &self.loops.loops[id]);
        nest.take_while(|it| !it.calls && self.is_invariant(inst, it))
            .filter_map(|it| it.entry)
            .last()
    }

    fn place(&mut self, inst: Value, block: Block) {
        for index in 0..self.func.args(inst).len() {
            let arg = self.func.args(inst)[index];
            if self.cfg.rank(self.homes[arg]) > self.cfg.rank(block) {
                let copy = self.func.duplicate(arg);
                self.homes.push(block);
                self.func.insert_before_terminator(block, &[copy]);
                self.func.args_mut(inst)[index] = copy;
            }
        }
        self.homes[inst] = block;
        self.func.insert_before_terminator(block, &[inst]);
    }
}
