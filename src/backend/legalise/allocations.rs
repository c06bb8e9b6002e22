//! Allocation combining: one limit check for neighbouring allocations.
//!
//! Each `alloc` becomes plain stores into space that one `reserve` has made for its whole group. A
//! group ends at anything that may collect, raise or call, so no one ever sees a block whose fields
//! are not yet written.

use super::lower_each;
use crate::abi::{AllocatedBlock, Direction};
use crate::backend::Environment;
use crate::ir::{
    Cfg, Effects, Entity, Function, Lowered, Op, Rule, Type, Value, Values, VerifyError,
};

/// More than this many blocks would not fit the count in a runtime's table.
const MOST_BLOCKS: u16 = 255;

struct Group {
    bytes: u32,
    first_block: u32,
    blocks: u16,
}

pub(super) fn run(
    env: &Environment,
    func: &mut Function,
    cfg: &Cfg,
    combine: bool,
) -> Result<(), VerifyError> {
    let mut groups = find_groups(env, func, cfg, combine)?.into_iter();
    // Without a heap there is no group either.
    let Some(heap) = &env.abi.allocation else { return Ok(()) };
    // The reserved space, its size, and how much of it has been given out.
    let mut space = None;
    let is_alloc = |func: &Function, inst| func.op(inst) == Op::Alloc;
    lower_each(func, cfg, is_alloc, |b, inst| {
        let (base, total, used) =
            space.filter(|&(_, total, used)| used < total).unwrap_or_else(|| {
                let Group { bytes, first_block, blocks } = groups.next().expect("it is in a group");
                let reserve = Op::Lowered(Lowered::Reserve { bytes, first_block, blocks });
                (b.inst(reserve, Type::Addr, &[]), bytes, 0)
            });
        let bytes = size(b.func(), inst);
        space = Some((base, total, used + bytes));
        let start = if heap.direction == Direction::Down { total - used - bytes } else { used };
        let fields: Values = b.func().args(inst).into();
        let types: smallvec::SmallVec<[Type; 16]> =
            fields.iter().map(|&field| b.ty(field)).collect();
        env.word
            .lay_out(types, |index, offset| b.store(base, (start + offset) as i32, fields[index]));
        let address = b.offset(base, i64::from(start) + i64::from(heap.value_offset));
        b.reference(address);
        b.keep_last_as(inst);
        Ok(())
    })
}

fn size(func: &Function, alloc: Value) -> u32 {
    func.word().lay_out(func.args(alloc).iter().map(|&field| func.ty(field)), |_, _| {})
}

/// Lists the groups in order, and records their blocks in the function.
fn find_groups(
    env: &Environment,
    func: &mut Function,
    cfg: &Cfg,
    combine: bool,
) -> Result<Vec<Group>, VerifyError> {
    let (mut groups, mut allocated) = (Vec::<Group>::new(), Vec::new());
    let mut is_open = false;
    for &inst in cfg.order().iter().flat_map(|&block| func.insts(block)) {
        if func.op(inst) != Op::Alloc {
            is_open &= !func.effects(inst).any(Effects::ORDERED)
                && !matches!(func.op(inst), Op::Lowered(Lowered::SetRegister(_)));
            continue;
        }
        let (bytes, fail) = (size(func, inst), |rule| Err(VerifyError::at(func, inst, rule)));
        let limit = match &env.abi.allocation {
            None => return fail(Rule::NoService("allocation")),
            Some(heap) if bytes > heap.max_bytes => {
                return fail(Rule::AllocationTooLarge { bytes, limit: heap.max_bytes });
            }
            Some(heap) => heap.max_bytes,
        };
        match groups.last_mut() {
            Some(group)
                if is_open && group.bytes + bytes <= limit && group.blocks < MOST_BLOCKS =>
            {
                group.bytes += bytes;
                group.blocks += 1;
            }
            _ => groups.push(Group { bytes, first_block: allocated.len() as u32, blocks: 1 }),
        }
        let position = func.position(inst).map(|position| position.index() as u32);
        allocated.push(AllocatedBlock { bytes, position });
        is_open = combine;
    }
    func.allocated = allocated;
    Ok(groups)
}
