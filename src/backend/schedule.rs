//! A list scheduler that hides latencies.
//!
//! It works on short windows of one block, between calls, safepoints and instructions with fixed
//! registers. Instructions issue in their old order until one would stall. The gap is then filled
//! by whichever ready instruction heads the longest chain of latencies. Each result that is made
//! early holds a register for longer, so only a few may be outstanding at once.

use super::Isa;
use super::mach::{Mach, MachInst, MachOp, slice};
use crate::ir::Effects;
use regalloc2::{Operand, OperandConstraint, OperandKind};

/// A set of the instructions in a window.
type Set = u32;
const WINDOW: usize = Set::BITS as usize;

#[derive(Default)]
pub(crate) struct Scheduler {
    /// For each virtual register, what the last window that mentions it does with it.
    touches: Vec<Touch>,
    /// Whether each virtual register is passed to a block.
    carried: Vec<bool>,
    nodes: Vec<Node>,
    window: u32,
}

#[derive(Clone, Copy, Default)]
struct Touch {
    window: u32,
    definition: Set,
    readers: Set,
}

#[derive(Clone, Copy)]
struct Node {
    /// The instructions whose results it reads.
    inputs: Set,
    /// Those, and the others that must come before it.
    after: Set,
    latency: u16,
    /// The cycles from its start to the end of the longest chain that depends on it.
    height: u16,
    /// The cycle at which its result is ready, once it has issued.
    done: u16,
    defines: bool,
}

fn members(set: Set) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

impl Scheduler {
    /// Schedules `mach`, with at most `spare_registers` results made ahead of their time.
    pub fn run<I: Isa>(&mut self, isa: &I, mach: &mut Mach<I::Inst>, spare_registers: u32) {
        self.touches.clear();
        self.touches.resize(mach.is_root.len(), Touch::default());
        self.window = 0;
        self.carried.clear();
        self.carried.resize(mach.is_root.len(), false);
        for arg in mach.blocks.iter().flat_map(|block| slice(&mach.block_values, &block.jump_args))
        {
            self.carried[arg.vreg()] = true;
        }
        let operands = &mach.operands;
        for block in mach.blocks.iter().filter(|block| !block.cold) {
            let insts = &mut mach.insts[block.insts.start as usize..block.insts.end as usize];
            let regions = insts.split_mut(|inst| !is_movable(inst, operands));
            for window in regions.flat_map(|region| region.chunks_mut(WINDOW)) {
                if window.len() > 2 && self.analyse(isa, window, operands) {
                    let order = self.issue(spare_registers);
                    permute(window, order);
                }
            }
        }
    }

    /// Builds the dependence graph. Returns whether any instruction waits for a slow result.
    fn analyse<I: Isa>(&mut self, isa: &I, window: &[MachInst<I::Inst>], all: &[Operand]) -> bool {
        self.window += 1;
        self.nodes.clear();
        let (mut slow, mut waited_for, mut with_effects): (Set, Set, Set) = (0, 0, 0);
        for (index, inst) in window.iter().enumerate() {
            let latency =
                if let MachOp::Isa(inst) = &inst.op { isa.latency(inst).into() } else { 0 };
            let mut node =
                Node { inputs: 0, after: 0, latency, height: latency, done: 0, defines: false };
            let operands = slice(all, &inst.operands);
            for operand in operands {
                // Overwriting a register before its other readers would cost a copy. A value for
                // the next round of a loop usually wants the register of one of its inputs.
                let overwritten = match operand.constraint() {
                    OperandConstraint::Reuse(input) => &operands[input..=input],
                    _ if operand.kind() == OperandKind::Def
                        && self.carried[operand.vreg().vreg()] =>
                    {
                        operands
                    }
                    _ => &[],
                };
                for &input in overwritten {
                    node.after |= self.touch(input).readers & !(1 << index);
                }
                let touch = self.touch(*operand);
                if operand.kind() == OperandKind::Def {
                    (touch.definition, node.defines) = (1 << index, true);
                } else {
                    node.inputs |= touch.definition;
                    touch.readers |= 1 << index;
                }
            }
            if inst.effects != Effects::PURE {
                let conflicts =
                    |&earlier: &usize| window[earlier].effects.conflicts_with(inst.effects);
                node.after |=
                    members(with_effects).filter(conflicts).fold(0, |set, i| set | 1 << i);
                with_effects |= 1 << index;
            }
            node.after |= node.inputs;
            waited_for |= node.inputs;
            slow |= Set::from(latency > 1) << index;
            self.nodes.push(node);
        }
        slow & waited_for != 0
    }

    fn touch(&mut self, operand: Operand) -> &mut Touch {
        let touch = &mut self.touches[operand.vreg().vreg()];
        if touch.window != self.window {
            *touch = Touch { window: self.window, definition: 0, readers: 0 };
        }
        touch
    }

    /// Returns the old index of each instruction, in the new order.
    fn issue(&mut self, spare_registers: u32) -> [u8; WINDOW] {
        let nodes = &mut self.nodes[..];
        for index in (0..nodes.len()).rev() {
            for input in members(nodes[index].inputs) {
                nodes[input].height =
                    nodes[input].height.max(nodes[input].latency + nodes[index].height);
            }
        }
        let mut order = [0; WINDOW];
        let mut left: Set = Set::MAX >> (WINDOW - nodes.len());
        let (mut cycle, mut early_results): (u16, Set) = (0, 0);
        for place in &mut order[..nodes.len()] {
            let oldest = left.trailing_zeros() as usize;
            early_results &= Set::MAX << oldest;
            let ready_at = |index: usize| {
                members(nodes[index].inputs).map(|input| nodes[input].done).max().unwrap_or(0)
            };
            let may_fill = |&index: &usize| {
                let fits = !nodes[index].defines || early_results.count_ones() < spare_registers;
                nodes[index].after & left == 0 && fits && ready_at(index) <= cycle
            };
            let filler =
                || members(left).filter(may_fill).min_by_key(|&index| !nodes[index].height);
            let chosen = if ready_at(oldest) > cycle { filler().unwrap_or(oldest) } else { oldest };
            cycle = cycle.max(ready_at(chosen));
            let node = &mut nodes[chosen];
            node.done = cycle + node.latency;
            cycle += node.latency.min(1);
            early_results |= Set::from(node.defines && chosen != oldest) << chosen;
            left &= !(1 << chosen);
            *place = chosen as u8;
        }
        order
    }
}

fn is_movable<T>(inst: &MachInst<T>, operands: &[Operand]) -> bool {
    let is_fixed = |op: &Operand| matches!(op.constraint(), OperandConstraint::FixedReg(_));
    matches!(inst.op, MachOp::Isa(_) | MachOp::Cast)
        && inst.ends.is_none()
        && inst.clobbers == 0
        && !inst.effects.any(Effects::COLLECTS)
        && !slice(operands, &inst.operands).iter().any(is_fixed)
}

/// Puts the item that is at `order[i]` at `i`, by following each cycle of the permutation.
fn permute<T>(items: &mut [T], mut order: [u8; WINDOW]) {
    for start in 0..items.len() {
        let mut place = start;
        loop {
            let from = usize::from(std::mem::replace(&mut order[place], place as u8));
            if from == start || from == place {
                break;
            }
            items.swap(place, from);
            place = from;
        }
    }
}
