//! Jump threading: a jump that passes constants to a join that only tests them goes straight to the
//! arm that the test would choose. That undoes the booleans of `&&`, `||` and inlined predicates.
//!
//! The join's values must have no use outside it, so no new parameter is needed. It is no loop
//! header, so no loop gets a second way in. Leaves joins with one predecessor for `simplify`.

use crate::entity::Table;
use crate::ir::{Block, Cfg, Function, Op, Value, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most parameters and instructions of a join that is looked into.
const MAX_VALUES: usize = 12;

/// Keeps `cfg` valid. Returns whether it changed anything.
pub(super) fn run(func: &mut Function, cfg: &mut Cfg) -> bool {
    let mut shortcuts = Vec::new();
    for &join in cfg.order().iter().filter(|&&block| only_tests(func, cfg, block)) {
        let arm = |&from: &Block| Some((join, from, chosen_arm(func, from, join)?));
        shortcuts.extend(cfg.predecessors(join).iter().filter_map(arm));
    }
    if shortcuts.is_empty() {
        return false;
    }
    let exports = find_exporters(func, cfg);
    shortcuts.retain(|&(join, ..)| !exports[join]);
    for group in shortcuts.chunk_by(|a, b| a.0 == b.0) {
        let (join, mut edges) = (group[0].0, FxHashMap::default());
        for &(_, from, arm) in group {
            func.replace(func.terminator(from), Op::Jump(arm), &[]);
            edges.entry(arm).or_insert_with(|| func.add_edge_block(func.handler(join), arm));
        }
        for arm in func.successors_mut(join) {
            *arm = edges.get(arm).copied().unwrap_or(*arm);
        }
    }
    if !shortcuts.is_empty() {
        cfg.compute(func);
    }
    !shortcuts.is_empty()
}

fn only_tests(func: &Function, cfg: &Cfg, block: Block) -> bool {
    let (params, insts) = (func.params(block), func.insts(block));
    !params.is_empty()
        && params.len() + insts.len() <= MAX_VALUES
        && cfg.predecessors(block).len() > 1
        && !cfg.is_loop_header(block)
        && matches!(func.op(func.terminator(block)), Op::Branch(_) | Op::Switch(_))
        && insts[..insts.len() - 1].iter().all(|&inst| !func.effects(inst).is_observable())
}

/// Where `join` goes when it is reached from `from`, if the constants that it is passed decide.
fn chosen_arm(func: &Function, from: Block, join: Block) -> Option<Block> {
    let passed = func.params(join).iter().zip(func.args(func.terminator(from)));
    let mut known: SmallVec<[(Value, i64); MAX_VALUES]> =
        passed.filter_map(|(&param, &arg)| Some((param, func.constant(arg)?))).collect();
    for &inst in func.insts(join) {
        let bits = |&arg: &Value| {
            let found = known.iter().find(|(value, _)| *value == arg);
            found.map(|&(_, bits)| bits).or(func.constant(arg))
        };
        let Some(args) = func.args(inst).iter().map(bits).collect::<Option<SmallVec<[_; 3]>>>()
        else {
            continue;
        };
        match (func.op(inst), func.args(inst)) {
            (Op::Branch(arms), _) => return Some(arms[usize::from(args[0] == 0)]),
            (Op::Switch(cases), _) => return Some(func.cases()[cases].target(args[0])),
            (op, &[first, ..]) => {
                let result = eval::evaluate(func.word(), op, func.ty(first), func.ty(inst), &args);
                known.extend(result.map(|bits| (inst, bits)));
            }
            _ => {}
        }
    }
    None
}

/// Which blocks define a value that another block uses.
fn find_exporters(func: &Function, cfg: &Cfg) -> Table<Block, bool> {
    let (homes, mut exports) = (super::homes(func, cfg), Table::filled(func.block_count(), false));
    for &block in cfg.order() {
        for &arg in func.insts(block).iter().flat_map(|&inst| func.args(inst)) {
            exports[homes[arg]] |= homes[arg] != block;
        }
    }
    exports
}
