//! Finds the roots at each safepoint, by liveness over registers and spill slots.
//!
//! A location is a root if what it holds is later read as a `val`, there or after being moved. The
//! allocator guarantees that each use reads its value along some chain of moves, and this walk
//! follows the same chain backwards. So it finds every copy that matters and no stale one, at no
//! cost to the allocator.

use super::mach::{Mach, MachOp};
use crate::ir::Effects;
use regalloc2::{Allocation, Edit, Inst, OperandKind, Output, PReg, ProgPoint};
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Roots {
    /// Each safepoint's instruction with its range of `roots`, by descending instruction.
    safepoints: Vec<(u32, Range<u32>)>,
    roots: Vec<Allocation>,
    /// Each block's range of `live_in_lists`.
    live_in: Vec<Range<usize>>,
    live_in_lists: Vec<Allocation>,
    live: LocationSet,
}

impl Roots {
    /// The roots at an instruction, in no order.
    pub fn at(&self, inst: usize) -> &[Allocation] {
        let found = self.safepoints.binary_search_by(|(other, _)| (inst as u32).cmp(other));
        found.map_or(&[], |index| super::mach::slice(&self.roots, &self.safepoints[index].1))
    }

    pub fn compute<T>(&mut self, mach: &Mach<T>, output: &Output) {
        self.safepoints.clear();
        if !(mach.needs.calls || mach.needs.slow_calls) || !mach.is_root.contains(&true) {
            return;
        }
        self.live_in.clear();
        self.live_in.resize(mach.blocks.len(), 0..0);
        self.live_in_lists.clear();
        self.live.reset(output.num_spillslots);
        while self.sweep(mach, output) {}
        assert!(self.live_in[0].is_empty(), "a root is read before it is written");
    }

    /// Walks the whole function backwards. Returns whether a loop needs another round.
    fn sweep<T>(&mut self, mach: &Mach<T>, output: &Output) -> bool {
        self.safepoints.clear();
        self.roots.clear();
        let mut edits = &output.edits[..];
        let mut again = false;
        for (index, block) in mach.blocks.iter().enumerate().rev() {
            self.live.clear();
            for next in mach.successors(index) {
                for &location in &self.live_in_lists[self.live_in[next.index()].clone()] {
                    self.live.insert(location);
                }
            }
            for inst in block.insts.clone().rev() {
                self.undo_moves(&mut edits, ProgPoint::after(Inst(inst)));
                self.undo_inst(mach, output, inst);
                self.undo_moves(&mut edits, ProgPoint::before(Inst(inst)));
            }
            // The sets only grow from round to round, so their sizes tell whether they changed.
            if self.live.members.len() != self.live_in[index].len() {
                let start = self.live_in_lists.len();
                self.live_in_lists.extend_from_slice(&self.live.members);
                self.live_in[index] = start..self.live_in_lists.len();
                again |= mach.predecessors(index).iter().any(|from| from.index() >= index);
            }
        }
        again
    }

    #[inline]
    fn undo_moves(&mut self, edits: &mut &[(ProgPoint, Edit)], point: ProgPoint) {
        while let [earlier @ .., (at, Edit::Move { from, to })] = edits
            && *at == point
        {
            if self.live.remove(*to) {
                self.live.insert(*from);
            }
            *edits = earlier;
        }
    }

    #[inline]
    fn undo_inst<T>(&mut self, mach: &Mach<T>, output: &Output, inst: u32) {
        let operands = mach.operands_of(inst as usize).iter().zip(output.inst_allocs(Inst(inst)));
        for (_, &location) in operands.clone().filter(|(op, _)| op.kind() == OperandKind::Def) {
            self.live.remove(location);
        }
        let selected = &mach.insts[inst as usize];
        if selected.effects.any(Effects::COLLECTS) {
            let is_call = matches!(selected.op, MachOp::Call { .. });
            let is_lost = |root: &Allocation| is_call && root.is_reg();
            assert!(
                !self.live.members.iter().any(is_lost),
                "a root is in a register across a call"
            );
            let start = self.roots.len() as u32;
            self.roots.extend_from_slice(&self.live.members);
            self.safepoints.push((inst, start..self.roots.len() as u32));
        }
        for (operand, &location) in operands {
            if operand.kind() == OperandKind::Use && mach.is_root[operand.vreg().vreg()] {
                self.live.insert(location);
            }
        }
    }
}

/// A set of registers and slots whose operations do not slow down as the frame grows.
#[derive(Default)]
struct LocationSet {
    members: Vec<Allocation>,
    /// Where in `members` each location would be. Entries for other locations are stale.
    places: Vec<u32>,
}

impl LocationSet {
    fn reset(&mut self, slots: usize) {
        self.places.resize(self.places.len().max(PReg::NUM_INDEX + slots), 0);
    }

    fn clear(&mut self) {
        self.members.clear();
    }

    #[inline]
    fn key(location: Allocation) -> usize {
        location.index() + if location.is_stack() { PReg::NUM_INDEX } else { 0 }
    }

    #[inline]
    fn find(&self, location: Allocation) -> Option<usize> {
        let place = self.places[Self::key(location)] as usize;
        (self.members.get(place) == Some(&location)).then_some(place)
    }

    #[inline]
    fn insert(&mut self, location: Allocation) {
        if self.find(location).is_none() {
            self.places[Self::key(location)] = self.members.len() as u32;
            self.members.push(location);
        }
    }

    #[inline]
    fn remove(&mut self, location: Allocation) -> bool {
        let Some(place) = self.find(location) else { return false };
        self.members.swap_remove(place);
        if let Some(&moved) = self.members.get(place) {
            self.places[Self::key(moved)] = place as u32;
        }
        true
    }
}
