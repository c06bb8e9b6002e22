//! Loop-invariant code motion.
//!
//! Arithmetic moves out of loops that call nothing, where there are registers to hold it. A load or
//! a check may rely on whatever ran before it, so it moves only from the start of a loop's header,
//! where doing it once before the loop is the same as doing it in the first round.
//!
//! Selection makes a constant at each use. One that takes an instruction to make is put behind an
//! `opaque` before a small innermost loop, so that it stays in a register.
//!
//! Changes no edge.

use super::Traits;
use crate::entity::Table;
use crate::ir::loops::{Loop, LoopId, Loops};
use crate::ir::{BinaryOp, Block, Cfg, Conversion, Effects, Function, Mutability, Op, Type, Value};
use smallvec::SmallVec;

/// The most loops that an instruction moves out of.
const MAX_LEVELS: usize = 4;

/// The most constants that are held for a loop, and the most instructions in such a loop.
const MAX_HELD: usize = 2;
const MAX_HOLDING_LOOP: usize = 40;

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
    hoister.hold_constants();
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

    fn hold_constants(&mut self) {
        let (cfg, loops) = (self.cfg, self.loops);
        let warm = |&block: &Block| {
            Some((block, loops.innermost(block).filter(|_| !self.func.is_cold(block))?))
        };
        let members: Vec<(Block, LoopId)> = cfg.order().iter().filter_map(warm).collect();
        let mut sizes = Table::filled(loops.loops.len(), 0);
        for &(block, id) in &members {
            sizes[id] += self.func.insts(block).len();
        }
        let mut held = Table::filled(loops.loops.len(), SmallVec::<[_; MAX_HELD]>::new());
        for (block, id) in members {
            let it = &loops.loops[id];
            let suits = it.is_innermost && !it.calls && sizes[id] <= MAX_HOLDING_LOOP;
            let Some(entry) = it.entry.filter(|_| suits) else { continue };
            for position in 0..self.func.insts(block).len() {
                let inst = self.func.insts(block)[position];
                let Some(index) = self.costly_constant(inst) else { continue };
                let (constant, held) = (self.func.args(inst)[index], &mut held[id]);
                if held.len() < MAX_HELD && held.iter().all(|&(other, _)| other != constant) {
                    let copy =
                        self.func.create(Op::Opaque, self.func.ty(constant), &[constant], None);
                    self.func.insert_before_terminator(entry, &[copy]);
                    held.push((constant, copy));
                }
                if let Some(&(_, copy)) = held.iter().find(|&&(other, _)| other == constant) {
                    self.func.args_mut(inst)[index] = copy;
                }
            }
        }
    }

    /// Which operand of an instruction is a constant that must first be put in a register.
    fn costly_constant(&self, inst: Value) -> Option<usize> {
        use BinaryOp::{Add, Mul, SMulHigh, UMulHigh, Xor};
        let func = &*self.func;
        if !matches!(
            func.op(inst),
            Op::Offset | Op::Compare(_) | Op::Binary(Add | Mul | SMulHigh | UMulHigh | Xor)
        ) {
            return None;
        }
        func.args(inst).iter().position(|&arg| {
            let is_costly = match func.op(arg) {
                Op::Symbol(..) => true,
                Op::Const(bits) => {
                    !matches!(bits >> (self.traits.immediate_bits.clamp(9, 64) - 1), 0 | -1)
                }
                _ => false,
            };
            let ty = func.ty(arg);
            is_costly
                && ty.is_int()
                && ty.bytes(func.word()) <= func.word().bytes()
                && self.homes[arg] == func.entry()
        })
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
