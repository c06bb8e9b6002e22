//! What the back end knows about each place where a runtime may inspect the stack.

use crate::Reg;
use alloc::vec::Vec;

/// A place that holds a reference or a tagged immediate. Several may hold the same reference, and
/// a moving collector must update them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    /// A word this many bytes above the safepoint's stack pointer.
    Stack(u32),
    /// A register. Only allocations and polls have these.
    Register(Reg),
}

/// Why control leaves the function at a safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SafepointKind {
    /// A call that may collect.
    Call,
    /// The slow path of an allocation, or of a poll, which has no blocks.
    Allocation,
    /// A raise through a stub.
    Raise,
    /// A failed check. Control does not come back, so only open handlers have roots.
    Failure,
}

/// One of the blocks that an allocation reserves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AllocatedBlock {
    /// Its size, header included.
    pub bytes: u32,
    /// The index of its source position in the function's list.
    pub position: Option<u32>,
}

/// The state of a frame during one call. Its stack pointer is the one that holds when the callee
/// has returned, which a tail call by the callee does not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Safepoint<'a> {
    /// The return address of the call, as an offset into the function's code.
    pub offset: u32,
    /// Why the call is made.
    pub kind: SafepointKind,
    /// The distance from this stack pointer up to that of the caller's safepoint.
    pub frame_size: u32,
    /// The distance from this stack pointer up to the function's own return address.
    pub return_address: u32,
    /// The live references, in ascending order.
    pub roots: &'a [Root],
    /// The blocks being allocated, in program order.
    pub blocks: &'a [AllocatedBlock],
    /// The index of the call's source position in the function's list.
    pub position: Option<u32>,
}

/// The safepoints of one function, by ascending offset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Safepoints {
    /// Each with empty lists, and with the ends of its own in the two vectors below.
    records: Vec<(Safepoint<'static>, u32, u32)>,
    roots: Vec<Root>,
    blocks: Vec<AllocatedBlock>,
}

impl Safepoints {
    /// Appends a safepoint.
    pub fn push(&mut self, safepoint: Safepoint<'_>) {
        self.roots.extend_from_slice(safepoint.roots);
        self.blocks.extend_from_slice(safepoint.blocks);
        let bare = Safepoint { roots: &[], blocks: &[], ..safepoint };
        self.records.push((bare, self.roots.len() as u32, self.blocks.len() as u32));
    }

    /// Removes all safepoints, keeping their memory.
    pub fn clear(&mut self) {
        self.records.clear();
        self.roots.clear();
        self.blocks.clear();
    }

    /// Replaces each offset by what `moved` makes of it.
    pub fn relocate(&mut self, mut moved: impl FnMut(u32) -> u32) {
        for (safepoint, ..) in &mut self.records {
            safepoint.offset = moved(safepoint.offset);
        }
    }

    /// The number of safepoints.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// The safepoints, in order.
    pub fn iter(&self) -> impl Iterator<Item = Safepoint<'_>> {
        self.records.iter().scan((0, 0), |starts, &(bare, roots_end, blocks_end)| {
            let ends = (roots_end as usize, blocks_end as usize);
            let (roots, blocks) = core::mem::replace(starts, ends);
            let (roots, blocks) = (&self.roots[roots..ends.0], &self.blocks[blocks..ends.1]);
            Some(Safepoint { roots, blocks, ..bare })
        })
    }
}
