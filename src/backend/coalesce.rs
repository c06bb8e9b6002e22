//! Removes moves between registers that the allocator left, by giving both sides one register.
//!
//! regalloc2 splits a value that meets a conflict into many pieces, and places each with little
//! regard for the others. This pass takes its result as a coloured graph. A *web* is all the writes
//! and reads of one register that are joined by its liveness. Two webs that a move connects are
//! merged if one can take the other's register, perhaps by pushing neighbours into free ones. Every
//! step keeps the colouring valid, spills nothing, and uses no register that was not used before.

use super::mach::{Mach, from_allocator, to_allocator};
use crate::abi::{Reg, RegSet};
use regalloc2::{
    Allocation, Edit, Inst, Operand, OperandConstraint, OperandKind, OperandPos, Output, ProgPoint,
};
use smallvec::SmallVec;

/// A web with more neighbours keeps its register, so that the time stays linear.
const MOST_NEIGHBOURS: usize = 200;

type WebId = u32;

struct Web {
    /// Itself, or the web that it was merged into, which alone has the other fields right.
    parent: WebId,
    reg: Reg,
    /// The registers that it may change to.
    allowed: RegSet,
    /// The webs that need another register.
    neighbours: SmallVec<[WebId; 8]>,
}

/// One step of a block: an instruction, or the edit with this index.
#[derive(Clone, Copy)]
enum Step {
    Inst(u32),
    Move(usize),
}

/// The web in each register that is live.
#[derive(Clone, Default)]
struct Live(SmallVec<[(Reg, WebId); 16]>);

impl Live {
    fn get(&self, reg: Reg) -> Option<WebId> {
        self.0.iter().find(|entry| entry.0 == reg).map(|entry| entry.1)
    }
}

#[derive(Default)]
struct Graph {
    webs: Vec<Web>,
    /// The web of each operand that is in a register, as `Output::allocs` lists them.
    operands: Vec<Option<WebId>>,
    /// The webs that each edit reads and writes.
    moves: Vec<[Option<WebId>; 2]>,
    used: RegSet,
}

pub(crate) fn run<T>(mach: &Mach<T>, output: &mut Output) {
    let is_copy = |(_, Edit::Move { from, to }): &(_, Edit)| from.is_reg() && to.is_reg();
    if !output.edits.iter().any(is_copy) {
        return;
    }
    let mut graph = Graph::build(mach, output);
    for index in (0..graph.moves.len()).rev() {
        if let [Some(from), Some(to)] = graph.moves[index] {
            graph.try_to_merge(from, to);
        }
    }
    let (operands, moves) = (std::mem::take(&mut graph.operands), std::mem::take(&mut graph.moves));
    let mut recolour = |place: &mut Allocation, web: Option<WebId>| {
        if let Some(web) = web {
            *place = Allocation::reg(to_allocator(graph.web(web).reg));
        }
    };
    output.allocs.iter_mut().zip(operands).for_each(|(place, web)| recolour(place, web));
    for ((_, Edit::Move { from, to }), [source, sink]) in output.edits.iter_mut().zip(moves) {
        recolour(from, source);
        recolour(to, sink);
    }
    output.edits.retain(|(_, Edit::Move { from, to })| from != to);
}

/// The instructions and edits of a block, last first.
fn steps_backwards<T>(mach: &Mach<T>, output: &Output, block: usize) -> impl Iterator<Item = Step> {
    let insts = mach.blocks[block].insts.clone();
    let mut edits = output.edits.partition_point(|(at, _)| at.inst().0 < insts.end);
    let mut inst = insts.end;
    std::iter::from_fn(move || {
        let start = if inst > insts.start {
            ProgPoint::after(Inst(inst - 1))
        } else {
            ProgPoint::before(Inst(inst))
        };
        if edits > 0 && output.edits[edits - 1].0 >= start {
            edits -= 1;
            Some(Step::Move(edits))
        } else {
            (inst > insts.start).then(|| {
                inst -= 1;
                Step::Inst(inst)
            })
        }
    })
}

/// The operands of an instruction that the allocator gave a register, with their indices in
/// `Output::allocs`.
fn placed<T>(mach: &Mach<T>, output: &Output, inst: u32) -> SmallVec<[(usize, Operand, Reg); 8]> {
    let first = output.inst_alloc_offsets[inst as usize] as usize;
    let operands = (first..).zip(mach.operands_of(inst as usize));
    let allocated = operands.filter(|(_, operand)| operand.as_fixed_nonallocatable().is_none());
    let in_register =
        |(at, &operand)| Some((at, operand, register(*output.allocs.get::<usize>(at)?)?));
    allocated.filter_map(in_register).collect()
}

fn register(place: Allocation) -> Option<Reg> {
    place.as_reg().map(from_allocator)
}

/// The registers that are live at the start of each block.
fn liveness<T>(mach: &Mach<T>, output: &Output) -> Vec<RegSet> {
    let summarise = |block| {
        let (mut read, mut written) = (RegSet::EMPTY, RegSet::EMPTY);
        for step in steps_backwards(mach, output, block) {
            let [uses, defs]: [RegSet; 2] = match step {
                Step::Inst(inst) => {
                    let operands = placed(mach, output, inst);
                    let of = |kind| {
                        operands.iter().filter(|it| it.1.kind() == kind).map(|it| it.2).collect()
                    };
                    [OperandKind::Use, OperandKind::Def].map(of)
                }
                Step::Move(index) => {
                    let Edit::Move { from, to } = output.edits[index].1;
                    [from, to].map(|place| register(place).into_iter().collect())
                }
            };
            (read, written) = ((read - defs) | uses, written | defs);
        }
        (read, written)
    };
    let (mut live, written): (Vec<_>, Vec<_>) = (0..mach.blocks.len()).map(summarise).unzip();
    let mut work: Vec<usize> = (0..live.len()).collect();
    while let Some(block) = work.pop() {
        for from in mach.predecessors(block).iter().map(|from| from.index()) {
            let more = live[from] | (live[block] - written[from]);
            if std::mem::replace(&mut live[from], more) != more {
                work.push(from);
            }
        }
    }
    live
}

impl Graph {
    fn build<T>(mach: &Mach<T>, output: &Output) -> Graph {
        let (operands, moves) =
            (vec![None; output.allocs.len()], vec![[None; 2]; output.edits.len()]);
        let mut graph = Graph { operands, moves, ..Graph::default() };
        let start = |regs: RegSet| Live(regs.iter().map(|reg| (reg, graph.add(reg))).collect());
        let starts: Vec<Live> = liveness(mach, output).into_iter().map(start).collect();
        for (block, start) in starts.iter().enumerate() {
            let mut live = Live::default();
            for next in mach.successors(block) {
                graph.join(&mut live, &starts[next.index()]);
            }
            for step in steps_backwards(mach, output, block) {
                match step {
                    Step::Inst(inst) => graph.undo_inst(mach, output, inst, &mut live),
                    Step::Move(index) => graph.undo_move(output, index, &mut live),
                }
            }
            graph.join(&mut live, start);
        }
        graph
    }

    fn join(&mut self, live: &mut Live, other: &Live) {
        for &(reg, web) in &other.0 {
            match live.get(reg) {
                Some(known) => self.merge(known, web),
                None => live.0.push((reg, web)),
            }
        }
    }

    /// A copy holds the same value as its source, so it does not by itself keep them apart.
    fn undo_move(&mut self, output: &Output, index: usize, live: &mut Live) {
        let Edit::Move { from, to } = output.edits[index].1;
        let sink = register(to).map(|to| {
            let web = self.enliven(live, to);
            live.0.retain(|entry| entry.0 != to);
            let others = live.0.iter().filter(|entry| Some(entry.0) != register(from));
            others.for_each(|entry| self.separate(web, entry.1));
            web
        });
        self.moves[index] = [register(from).map(|from| self.enliven(live, from)), sink];
    }

    fn undo_inst<T>(&mut self, mach: &Mach<T>, output: &Output, inst: u32, live: &mut Live) {
        let operands = placed(mach, output, inst);
        let of_kind = |kind| operands.iter().copied().filter(move |it| it.1.kind() == kind);
        let (defs, uses) = (of_kind(OperandKind::Def), of_kind(OperandKind::Use));
        let is_reuse =
            |operand: Operand| matches!(operand.constraint(), OperandConstraint::Reuse(_));
        let mut results: SmallVec<[(Operand, WebId); 4]> = SmallVec::new();
        for (at, operand, reg) in defs.clone() {
            results.push((operand, self.enliven(live, reg)));
            self.operands[at] = live.get(reg);
        }
        let mut late = live.0.clone();
        live.0.retain(|entry| defs.clone().all(|def| def.2 != entry.0));
        for (at, operand, reg) in uses {
            let web = self.enliven(live, reg);
            self.operands[at] = Some(web);
            late.extend((operand.pos() == OperandPos::Late).then_some((reg, web)));
        }
        for (operand, web) in results {
            // Such a result may be written while the inputs are still being read.
            let is_early = operand.pos() == OperandPos::Early || is_reuse(operand);
            let own = self.web(web).reg;
            for &(reg, other) in late.iter().chain(if is_early { &live.0[..] } else { &[] }) {
                if reg == own { self.merge(web, other) } else { self.separate(web, other) }
            }
        }
        let clobbers = mach.clobber_sets[usize::from(mach.insts[inst as usize].clobbers)];
        let clobbers: RegSet = clobbers.into_iter().map(from_allocator).collect();
        late.iter().for_each(|entry| self.restrict(entry.1, RegSet::ALL - clobbers));
        for &(at, operand, reg) in &operands {
            if let (OperandConstraint::FixedReg(_), Some(web)) =
                (operand.constraint(), self.operands[at])
            {
                self.restrict(web, RegSet::of(&[reg]));
            }
        }
    }

    /// The web that is live in a register, or else a new one that is from now on.
    fn enliven(&mut self, live: &mut Live, reg: Reg) -> WebId {
        live.get(reg).unwrap_or_else(|| {
            live.0.push((reg, self.add(reg)));
            self.webs.len() as WebId - 1
        })
    }

    fn add(&mut self, reg: Reg) -> WebId {
        let (parent, allowed) = (self.webs.len() as WebId, RegSet::ALL.in_class(reg.class()));
        self.webs.push(Web { parent, reg, allowed, neighbours: SmallVec::new() });
        self.used = self.used.with(reg);
        parent
    }

    fn find(&mut self, mut id: WebId) -> WebId {
        while self.webs[id as usize].parent != id {
            let above = self.webs[self.webs[id as usize].parent as usize].parent;
            (self.webs[id as usize].parent, id) = (above, above);
        }
        id
    }

    fn web(&mut self, id: WebId) -> &mut Web {
        let id = self.find(id);
        &mut self.webs[id as usize]
    }

    fn restrict(&mut self, id: WebId, regs: RegSet) {
        let web = self.web(id);
        web.allowed = web.allowed & regs;
    }

    fn separate(&mut self, a: WebId, b: WebId) {
        self.web(a).neighbours.push(b);
        self.web(b).neighbours.push(a);
    }

    /// Merges two webs that have the same register.
    fn merge(&mut self, a: WebId, b: WebId) {
        let mut pair = [self.find(a), self.find(b)];
        pair.sort_by_key(|&id| self.webs[id as usize].neighbours.len());
        let [smaller, larger] = pair;
        if smaller != larger {
            let web = &mut self.webs[smaller as usize];
            let (allowed, neighbours) = (web.allowed, std::mem::take(&mut web.neighbours));
            web.parent = larger;
            self.restrict(larger, allowed);
            self.web(larger).neighbours.extend(neighbours);
        }
    }

    fn try_to_merge(&mut self, a: WebId, b: WebId) {
        let (a, b) = (self.find(a), self.find(b));
        let (first, second) = (self.web(a).reg, self.web(b).reg);
        if first == second || self.try_to_move(a, second, b) || self.try_to_move(b, first, a) {
            self.merge(a, b);
        }
    }

    /// Gives a web the register that `partner` has, if each other neighbour there can leave it.
    fn try_to_move(&mut self, id: WebId, to: Reg, partner: WebId) -> bool {
        let web = self.web(id);
        if !web.allowed.contains(to) || web.neighbours.len() > MOST_NEIGHBOURS {
            return false;
        }
        let neighbours = web.neighbours.clone();
        let mut changes: SmallVec<[(WebId, Reg); 8]> = SmallVec::new();
        changes.push((id, std::mem::replace(&mut web.reg, to)));
        for neighbour in neighbours {
            if self.web(neighbour).reg != to {
                continue;
            }
            let can_leave = self.find(neighbour) != partner;
            let Some(free) = self.free_register(neighbour).filter(|_| can_leave) else {
                changes.into_iter().rev().for_each(|(id, reg)| self.web(id).reg = reg);
                return false;
            };
            changes.push((neighbour, std::mem::replace(&mut self.web(neighbour).reg, free)));
        }
        true
    }

    fn free_register(&mut self, id: WebId) -> Option<Reg> {
        let web = self.web(id);
        let (allowed, count) = (web.allowed, web.neighbours.len());
        if count > MOST_NEIGHBOURS {
            return None;
        }
        let register_of = |index: usize| {
            let neighbour = self.web(id).neighbours[index];
            self.web(neighbour).reg
        };
        let taken: RegSet = (0..count).map(register_of).collect();
        ((allowed & self.used) - taken).iter().next()
    }
}
