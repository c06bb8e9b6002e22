//! Keeps track of the stack pointer, for unwind tables.
//!
//! An ISA reports only how its instructions move the stack pointer. The rest follows from the frame:
//! a prologue changes no register that it saves, and a slot still holds its value after the
//! epilogue has read it, so saved registers are in their slots from the end of the prologue on.

use super::{Assembly, Emitter};
use crate::abi::RegClass;
use crate::backend::{Frame, Isa};
use crate::ir::Area;
use crate::output::{Unwind, UnwindRow};

impl Assembly {
    /// Says that the last instruction added this to the stack pointer.
    #[inline]
    pub fn stack_moved(&mut self, bytes: i32) {
        if let Some(last) = self.unwind.last() {
            self.describe_stack(
                0,
                last.depth.map(|it| it.wrapping_add_signed(-bytes)),
                last.framed,
            );
        }
    }

    /// Says that, for the rest of this instruction or prologue, no fixed distance leads from the
    /// stack pointer to the caller's frame. A backtrace ends here.
    pub fn stack_lost(&mut self) {
        if let Some(last) = self.unwind.last() {
            self.describe_stack(0, None, last.framed);
        }
    }

    /// Adds a row that holds from `back` bytes before the end.
    fn describe_stack(&mut self, back: u32, depth: Option<u32>, framed: bool) {
        let offset = self.offset() - back;
        self.unwind.pop_if(|last| last.offset >= offset);
        if self.unwind.last().is_none_or(|last| (last.depth, last.framed) != (depth, framed)) {
            self.unwind.push(UnwindRow { offset, depth, framed });
        }
    }
}

impl<I: Isa> Emitter<'_, I> {
    /// Says that the frame is complete, or not begun, with the stack pointer `raised` from its place.
    #[inline]
    pub(super) fn describe_frame(&mut self, framed: bool, raised: u32) {
        if self.input.options.debug_info {
            let frames = self.input.frames;
            let depth = if framed { &frames.full } else { &frames.bare }.offset(Area::CallerStack);
            self.asm().describe_stack(0, Some(depth - raised), framed);
        }
    }

    /// An unwinder looks up the byte before a return address, with the stack pointer that holds
    /// after the return. So that byte gets the row in which the callee has popped its arguments.
    pub(super) fn describe_popped_arguments(&mut self, popped: u32) {
        let back = self.asm().offset() - self.return_address + 1;
        if let Some(&UnwindRow { depth, framed, .. }) = self.asm().unwind.last() {
            self.asm().describe_stack(back, depth.map(|depth| depth - popped), framed);
        }
    }

    /// What the rows refer to.
    pub(super) fn unwind(&self, rows: Vec<UnwindRow>) -> Unwind {
        let (frames, word) = (self.input.frames, self.input.env.word.bytes());
        let depth = |frame: &Frame, area| frame.offset(Area::CallerStack) - frame.offset(area);
        let link = |frame: &Frame| (frame.linkage > 0).then(|| depth(frame, Area::ReturnAddress));
        let first = depth(&frames.full, Area::SavedRegisters);
        let saved = frames.full.saved.in_class(RegClass::Int).iter().zip(0..);
        Unwind {
            rows,
            saved: saved.map(|(reg, index)| (reg, first - index * word)).collect(),
            return_address: [link(&frames.bare), link(&frames.full)],
        }
    }
}
