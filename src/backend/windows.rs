//! Register windows: a C convention whose calls rename the registers.
//!
//! Only C's convention uses them. All others are *flat*, since a window cannot be left by a tail
//! call or a raise, and hides roots. A C function that needs nothing of the runtime is *windowed*,
//! as a C compiler would make it. Any other is a *bridge*: its prologue empties the windows of its
//! callers, and the rest of it is flat.

use super::Environment;
use crate::abi::{Convention, RegSet};
use crate::ir::{Cfg, Conv, Function, Op, Type};

/// What differs if C's convention has register windows. [`CAbi::convention`](super::CAbi) is then
/// what a callee sees, and the [`Facts`](super::Facts) describe flat code.
#[derive(Clone, Debug)]
pub struct Windows {
    /// The registers that the allocator may use in a windowed function. None is pinned there.
    pub allocatable: RegSet,
    /// The convention as a windowed caller sees it.
    pub from_windowed: Convention,
    /// The convention as a flat caller sees it. The ISA's call keeps the pinned registers.
    pub from_flat: Convention,
    /// The [save area](super::Frame::save_area) of a windowed function that makes no call.
    pub leaf_save_area: u32,
    /// That of any other windowed function.
    pub save_area: u32,
    /// That of a bridge.
    pub bridge_save_area: u32,
}

/// Whether a function can be windowed.
pub(super) fn suit(env: &Environment, func: &Function, cfg: &Cfg) -> bool {
    if func.signature().conv != Conv::C {
        return false;
    }
    let values =
        || cfg.order().iter().flat_map(|&block| func.params(block).iter().chain(func.insts(block)));
    // Only a flat caller passes on the pinned registers, which its callee's callbacks may need, and
    // only its roots and return address are where a stack walk can find them.
    let must_not_collect = !env.abi.pinned().is_empty()
        || env.heap.is_some()
        || values().any(|&value| func.ty(value) == Type::Val);
    let is_flat = |op| match op {
        Op::Call(id) => {
            let callee = &func.signatures()[id];
            callee.conv != Conv::C || (must_not_collect && !callee.nogc)
        }
        Op::Alloc | Op::Poll | Op::StoreRef(_) | Op::Check(_) | Op::Try(_) | Op::Raise(_) => true,
        Op::State(_) | Op::SetState(_) | Op::Frame(_) => true,
        _ => false,
    };
    !values().any(|&value| is_flat(func.op(value)))
}
