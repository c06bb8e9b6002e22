//! Loop rotation: a loop that tests at the top gets a copy of that test before it, so that it tests
//! at the bottom. A round then takes one branch, and the body starts the loop, where `hoist` can
//! move its loads and checks out.
//!
//! Leaves the old header after the body, for `simplify` and `blocks` to merge with it.

use crate::entity::Table;
use crate::ir::loops::{LoopId, Loops};
use crate::ir::variables::{Var, Variables};
use crate::ir::{Block, Cfg, Conversion, Effects, Function, Op, Type, Value, Values};

/// The most instructions in a header that is copied.
const MAX_HEADER: usize = 10;

/// The most loops of one function that are rotated. Repairing each may visit every block after it.
const MAX_LOOPS: usize = 64;

/// Keeps `cfg` valid. Returns whether it changed anything.
pub(super) fn run(func: &mut Function, cfg: &mut Cfg, loops: &Loops) -> bool {
    let chosen = loops
        .loops
        .iter()
        .filter(|&(id, it)| it.is_innermost && tests_at_top(func, cfg, loops, id));
    let chosen: Vec<_> =
        chosen.filter_map(|(_, it)| Some((it.entry?, it.header))).take(MAX_LOOPS).collect();
    if chosen.is_empty() {
        return false;
    }
    let mut repair = Repair { variables: Variables::default(), of: Table::default() };
    repair.of.reset(func.value_count(), None);
    for &(_, header) in &chosen {
        repair.declare(func, header);
    }
    for &(entry, header) in &chosen {
        repair.copy_header(func, entry, header);
    }
    cfg.compute(func);
    for &block in cfg.order() {
        repair.redirect_uses(func, block);
    }
    repair.variables.resolve(func, cfg, false).expect("each path passes a header or its copy");
    true
}

fn tests_at_top(func: &Function, cfg: &Cfg, loops: &Loops, id: LoopId) -> bool {
    let it = &loops.loops[id];
    let leaves = |&block: &Block| loops.innermost(block) != Some(id);
    let exits = |block| func.successors(block).iter().any(leaves);
    let tests_at_bottom = |&latch: &Block| {
        func.insts(latch).len() == 1 && matches!(*cfg.predecessors(latch), [from] if exits(from))
    };
    // What the header computes will go around the loop, and so past any poll.
    let may_go_around = |&inst: &Value| match func.op(inst) {
        Op::Check(_) | Op::Branch(_) | Op::Offset => true,
        _ => !func.effects(inst).any(Effects::WRITES | Effects::ORDERED | Effects::LOCATES),
    };
    let insts = func.insts(it.header);
    !it.calls
        && !func.is_cold(it.header)
        && it.entry.is_some_and(|entry| func.handler(entry) == func.handler(it.header))
        && insts.len() <= MAX_HEADER
        && insts.iter().all(may_go_around)
        && exits(it.header)
        && !cfg.predecessors(it.header)[1..].iter().any(tests_at_bottom)
}

/// Each value of a header becomes a variable, which the header and its copy both assign.
struct Repair {
    variables: Variables,
    of: Table<Value, Option<(Var, Block)>>,
}

impl Repair {
    fn declare(&mut self, func: &Function, header: Block) {
        let values = func.params(header).iter().chain(func.insts(header));
        for &value in values.filter(|&&value| func.ty(value) != Type::Void) {
            let var = self.variables.types.push(func.ty(value));
            self.variables.write(func, header, var, value);
            self.of[value] = Some((var, header));
        }
    }

    fn redirect_uses(&mut self, func: &mut Function, block: Block) {
        for inst in std::mem::take(&mut func.blocks[block].insts) {
            self.append(func, block, inst);
        }
    }

    /// Appends an instruction, with operands that are right in `block` whichever way it was reached.
    fn append(&mut self, func: &mut Function, block: Block, inst: Value) {
        for index in 0..func.args(inst).len() {
            let arg = func.args(inst)[index];
            let Some(&Some((var, header))) = self.of.get(arg) else { continue };
            func.args_mut(inst)[index] = match func.op(arg) {
                _ if header == block => arg,
                // The collector must see neither an `addr` nor an `immediate` that is poison.
                Op::Offset | Op::Convert(Conversion::Immediate) => {
                    let again = func.duplicate(arg);
                    self.append(func, block, again);
                    again
                }
                _ => self.variables.read(func, block, var),
            };
        }
        func.blocks[block].insts.push(inst);
    }

    fn copy_header(&mut self, func: &mut Function, entry: Block, header: Block) {
        let (jump, handler) = (func.terminator(entry), func.handler(header));
        let guard = func.add_block(handler);
        func.set_op(jump, Op::Jump(guard));
        let mut copies = Vec::new();
        for param in Values::from_slice(func.params(header)) {
            copies.push((param, func.add_param(guard, func.ty(param))));
        }
        for inst in Values::from_slice(func.insts(header)) {
            let copy = func.duplicate(inst);
            for arg in func.args_mut(copy) {
                *arg = copies.iter().find(|pair| pair.0 == *arg).map_or(*arg, |pair| pair.1);
            }
            func.blocks[guard].insts.push(copy);
            copies.push((inst, copy));
        }
        for (original, copy) in copies {
            if let Some((var, _)) = self.of[original] {
                self.variables.write(func, guard, var, copy);
            }
        }
        for block in [guard, header] {
            for arm in 0..2 {
                func.successors_mut(block)[arm] =
                    func.add_edge_block(handler, func.successors(block)[arm]);
            }
        }
    }
}
