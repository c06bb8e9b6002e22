//! Dropping what an edit has left unused, and measuring what remains.

use crate::entity::Table;
use crate::ir::params::Aliases;
use crate::ir::{Cfg, Definition, Function, Linkage, Module, Op, Slot, Value};
use rustc_hash::FxHashMap;

/// The reachable instructions, in order.
pub(super) fn instructions(func: &Function) -> Vec<Value> {
    Cfg::new(func).order().iter().flat_map(|&block| func.insts(block)).copied().collect()
}

/// A measure that every edit lowers, so that reduction ends.
pub(super) fn size(module: &Module) -> usize {
    let of_function = |func: &Function| {
        let weight = |inst| match func.op(inst) {
            Op::Const(_) => 0,
            Op::Return => 1,
            Op::Branch(_) | Op::Switch(_) | Op::Try(_) => 3,
            _ => 2,
        };
        let is_used_param = |arg: &&Value| matches!(func.op(**arg), Op::Param(_));
        let used_params = |inst| func.args(inst).iter().filter(is_used_param).count();
        let cfg = Cfg::new(func);
        let params: usize = cfg.order().iter().map(|&block| func.params(block).len()).sum();
        let insts = instructions(func).into_iter();
        insts.map(|inst| 8 * weight(inst) + used_params(inst).min(1)).sum::<usize>()
            + 8 * (params + func.positions().len() + usize::from(func.linkage == Linkage::Export))
    };
    module.functions().iter().map(of_function).sum::<usize>() + module.data().len()
}

/// Drops unused or repeated constants, and slots, and local definitions that no exported one reaches. Other
/// dead code may be what shows the fault, so it is left to the edits.
pub(super) fn drop_unused(module: &mut Module) {
    module.functions.iter_mut().for_each(drop_unused_constants);
    let functions = module.functions().iter().map(|func| (&func.name, func.linkage));
    let labels = module.data().iter().flat_map(|data| data.labels());
    let names = functions.chain(labels.map(|label| (&label.symbol, label.linkage)));
    let mut pending: Vec<_> =
        names.filter(|name| name.1 == Linkage::Export).map(|it| it.0).collect();
    let mut functions = vec![false; module.functions().len()];
    let mut data = vec![false; module.data().len()];
    while let Some(name) = pending.pop() {
        match module.definition(name.as_str()) {
            Some(Definition::Function(index)) if !functions[index] => {
                functions[index] = true;
                let func = &module.functions()[index];
                pending.extend(instructions(func).into_iter().filter_map(
                    |inst| match func.op(inst) {
                        Op::Symbol(symbol, _) | Op::Check(symbol) => Some(&func.symbols()[symbol]),
                        _ => None,
                    },
                ));
            }
            Some(Definition::Data { item, .. }) if !data[item] => {
                data[item] = true;
                pending.extend(module.data()[item].pointers().iter().map(|it| &it.target));
            }
            _ => {}
        }
    }
    let old = std::mem::replace(module, Module::new(module.word()));
    for (func, _) in old.functions.into_iter().zip(functions).filter(|pair| pair.1) {
        module.add_function(func).expect("it was in a module");
    }
    for (item, _) in old.data.into_iter().zip(data).filter(|pair| pair.1) {
        module.add_data(item).expect("it was in a module");
    }
}

fn drop_unused_constants(func: &mut Function) {
    let (mut aliases, mut first) = (Aliases::new(func), FxHashMap::default());
    for &inst in func.insts(func.entry()).iter().filter(|&&inst| func.constant(inst).is_some()) {
        aliases.set(inst, *first.entry((func.op(inst), func.ty(inst))).or_insert(inst));
    }
    aliases.apply(func);
    let insts = instructions(func);
    let mut is_needed = Table::filled(func.value_count(), false);
    for &inst in &insts {
        is_needed[inst] |= !func.op(inst).is_constant();
        func.args(inst).iter().for_each(|&arg| is_needed[arg] = true);
    }
    for block in func.blocks.keys() {
        func.blocks[block].insts.retain(|&inst| is_needed[inst]);
    }
    let slots = std::mem::take(&mut func.slots);
    let mut renumbered: Table<Slot, Option<Slot>> = Table::filled(slots.len(), None);
    for inst in insts.into_iter().filter(|&inst| is_needed[inst]) {
        if let Op::SlotAddress(old) = func.op(inst) {
            let new = *renumbered[old].get_or_insert_with(|| func.slots.push(slots[old]));
            func.set_op(inst, Op::SlotAddress(new));
        }
    }
}
