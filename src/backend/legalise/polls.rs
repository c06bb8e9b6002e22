//! Puts a poll in every cycle that might otherwise run for ever without allocating.
//!
//! A back edge needs one unless an allocation or poll inside its loop dominates it. If all a loop's
//! back edges do, one poll at its header serves them, and the loop can still end in a branch. A cycle
//! of tail calls must contain one that is not to an earlier function of the same module, so a
//! function that makes such a call without polling first gets one at its entry.

use super::Neighbours;
use crate::abi::Polls;
use crate::backend::Environment;
use crate::ir::{Block, Cfg, Conv, Definition, Function, Op, Table, Type, Value};

pub(super) fn are_wanted(env: &Environment, func: &Function) -> bool {
    let signature = func.signature();
    let is_managed = matches!(signature.conv, Conv::Managed | Conv::Custom(_));
    env.abi.polls == Polls::InLoops && is_managed && !signature.nogc
}

pub(super) fn run(neighbours: &Neighbours<'_>, func: &mut Function, cfg: &Cfg) {
    // The nearest dominator of each block that polls, counting the block itself.
    let mut polled_in: Table<Block, Option<Block>> = Table::filled(func.block_count(), None);
    let (mut needs_entry_poll, mut back_edges) = (false, Vec::new());
    for &block in cfg.order() {
        let polls = |&inst: &Value| matches!(func.op(inst), Op::Alloc | Op::Poll);
        let own = func.insts(block).iter().any(polls).then_some(block);
        polled_in[block] = own.or(polled_in[cfg.immediate_dominator(block)]);
        let last = func.terminator(block);
        match func.op(last) {
            Op::Jump(header) if cfg.rank(header) <= cfg.rank(block) => {
                let is_polled =
                    polled_in[block].is_some_and(|inside| cfg.dominates(header, inside));
                back_edges.extend((!is_polled).then_some((header, block)));
            }
            Op::TailCall(signature) if polled_in[block].is_none() => {
                needs_entry_poll |=
                    !func.signatures()[signature].nogc && !calls_earlier(neighbours, func, last);
            }
            _ => {}
        }
    }
    back_edges.sort_unstable();
    for edges in back_edges.chunk_by(|a, b| a.0 == b.0) {
        let header = edges[0].0;
        let all =
            cfg.predecessors(header).iter().filter(|&&from| cfg.rank(from) >= cfg.rank(header));
        if all.count() == edges.len() {
            insert_poll(func, header, 0);
        } else {
            edges.iter().for_each(|&(_, from)| insert_poll(func, from, func.insts(from).len() - 1));
        }
    }
    // An addr that comes in as a parameter could not survive the poll.
    let entry = func.entry();
    if needs_entry_poll && func.params(entry).iter().all(|&param| func.ty(param) != Type::Addr) {
        insert_poll(func, entry, 0);
    }
}

fn calls_earlier(neighbours: &Neighbours<'_>, func: &Function, call: Value) -> bool {
    let index = |name| match neighbours.definitions.get(name) {
        Some(&Definition::Function(index)) => Some(index),
        _ => None,
    };
    let callee = func.direct_callee(call).and_then(|callee| index(&func.symbols()[callee]));
    callee.is_some_and(|callee| Some(callee) < index(&func.name))
}

fn insert_poll(func: &mut Function, block: Block, index: usize) {
    let position = func.position(func.insts(block)[index]);
    let poll = func.create(Op::Poll, Type::Void, &[], position);
    func.blocks[block].insts.insert(index, poll);
}
