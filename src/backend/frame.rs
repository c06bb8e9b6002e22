//! The layout of a stack frame, and which blocks need one.
//!
//! ```text
//!   stack arguments received
//!   save area of register windows                   higher addresses
//!   growth: room for tail calls that pass more
//!   linkage, with the return address on top
//!   saved general-purpose registers, ascending
//!   saved float registers
//!   stack slots, large ones last                \
//!   spill slots                                  | locals
//!   handler records, innermost lowest            |
//!   stack arguments of calls                    /   the stack pointer
//! ```
//!
//! The stack pointer stays put between prologue and epilogue. A raise sets it just above a handler
//! record, so all that must survive the raise lies above the records.

use super::legalise::Legal;
use super::mach::{Mach, MachOp, from_allocator};
use super::{Environment, ReturnAddress};
use crate::Opt;
use crate::abi::{RegClass, RegSet};
use crate::ir::{Area, Conv, Function, Slot, Table};
use regalloc2::{Allocation, Edit, Inst, OperandKind, Output};

/// A function that calls nothing may use this many words of stack without checking the limit.
const UNCHECKED_WORDS: u32 = 32;

/// Waiting with the prologue is not worth more copies of it than this.
const MOST_PROLOGUES: usize = 3;

/// The sizes of a frame's parts, in bytes.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The function's convention.
    pub conv: Conv,
    /// Everything below the saved registers, padding included.
    pub locals: u32,
    /// The registers to save.
    pub saved: RegSet,
    /// The room that they take.
    pub saved_bytes: u32,
    /// What [`Architecture::linkage_bytes`](super::Architecture::linkage_bytes) asked for.
    pub linkage: u32,
    /// Room between the linkage and the stack arguments.
    pub growth: u32,
    /// Room at the top for what [register windows](super::Windows) save, if the function is entered
    /// through one.
    pub save_area: u32,
    /// Whether it goes on using its window, and so has neither linkage nor saved registers.
    pub windowed: bool,
    /// The stack arguments that the function must pop.
    pub popped: u32,
    /// Whether the prologue checks the stack limit.
    pub checks_stack: bool,
    /// What a slow path must take off the stack pointer to align it for a call.
    pub(crate) slow_call_padding: u32,
    word: u32,
    spills: u32,
    slots: Table<Slot, u32>,
}

impl Frame {
    /// The distance from the stack pointer up to a part of the frame.
    pub fn offset(&self, area: Area) -> u32 {
        let linkage = self.locals + self.saved_bytes;
        let incoming = linkage + self.linkage + self.growth + self.save_area;
        match area {
            Area::Outgoing => 0,
            Area::Handler(depth) => self.spills - (depth + 1) * 2 * self.word,
            Area::Slot(slot) => self.slots[slot],
            Area::SavedRegisters => linkage - self.saved.in_class(RegClass::Int).len() * self.word,
            Area::ReturnAddress => linkage + self.linkage - self.word,
            Area::Incoming => incoming,
            // If the caller pops, the arguments start where the old ones did.
            Area::TailArguments(_) if self.growth + self.popped == 0 => incoming,
            Area::TailArguments(bytes) => incoming + self.popped - bytes,
            Area::CallerStack => incoming + self.popped,
        }
    }

    /// What a return takes off the stack above the linkage.
    pub fn released_by_return(&self) -> u32 {
        self.growth + self.popped
    }

    pub(crate) fn spill_offset(&self, slot: usize) -> u32 {
        self.spills + slot as u32 * self.word
    }
}

/// The frames of a function: the full one, and what there is before the prologue.
#[derive(Default)]
pub(crate) struct Frames {
    pub full: Frame,
    pub bare: Frame,
    /// Whether each block runs after the prologue.
    pub framed: Vec<bool>,
    /// The registers that each block writes.
    written: Vec<RegSet>,
}

impl Frames {
    pub fn compute<T>(
        &mut self,
        env: &Environment,
        func: &Function,
        legal: &Legal,
        mach: &Mach<T>,
        output: &Output,
        opt: Opt,
    ) {
        let (needs, facts, word) = (&mach.needs, &env.facts, env.word.bytes());
        let (signature, preserved) = (func.signature(), legal.own.preserved);
        self.scan_blocks(mach, output, preserved);
        let mut written = self.written.iter().fold(needs.written, |all, &some| all | some);
        if needs.saves_all {
            written |= env.allocatable.in_class(RegClass::Int);
        }
        let (conv, popped) = (signature.conv, legal.own.popped_bytes);
        let windowed = env.windowed;
        let linkage =
            |calls| if windowed { 0 } else { env.architecture.linkage_bytes(conv, calls) };
        self.bare =
            Frame { conv, linkage: linkage(false), popped, word, windowed, ..Frame::default() };
        self.bare.slow_call_padding = padding(self.bare.linkage, facts.stack_align);

        let frame = &mut self.full;
        *frame = Frame { slots: std::mem::take(&mut frame.slots), ..self.bare.clone() };
        frame.saved = written & preserved;
        frame.saved_bytes = frame.saved.in_class(RegClass::Int).len() * word
            + frame.saved.in_class(RegClass::Float).len() * facts.float_bytes;
        frame.growth = needs.tail_bytes.saturating_sub(popped);
        if let (Conv::C, Some(windows)) = (conv, &facts.c.windows) {
            frame.save_area = match (windowed, needs.calls) {
                (false, _) => windows.bridge_save_area,
                (true, false) => windows.leaf_save_area,
                (true, true) => windows.save_area,
            };
        }
        frame.spills = needs.outgoing_bytes + needs.handler_depth * 2 * word;
        frame.locals = frame.spill_offset(output.num_spillslots);
        let slot_align = frame.place_slots(func, &needs.slots, facts.stack_align);
        let is_deep = frame.locals + frame.growth > UNCHECKED_WORDS * word;
        frame.checks_stack = env.abi.stack_overflow.is_some()
            && matches!(conv, Conv::Managed | Conv::Custom(_))
            && !signature.nogc
            && (needs.calls || is_deep);
        frame.linkage = linkage(needs.calls || needs.slow_calls || frame.checks_stack);
        let misalignment = padding(frame.offset(Area::Incoming), facts.stack_align);
        let pads_late = !needs.slow_calls || facts.return_address == ReturnAddress::Stack;
        if needs.calls || slot_align > word || !pads_late || facts.leaves_align_stack {
            (frame.locals, frame.slow_call_padding) = (frame.locals + misalignment, 0);
        } else {
            frame.slow_call_padding = misalignment;
        }

        // A function without floats hides a slow path's float clobbers from the scan above.
        let hidden_writes = needs.slow_calls && env.heap.is_some() && !frame.saved.is_empty();
        let may_wait = facts.shrink_wraps && frame.save_area == 0;
        if !(may_wait && opt == Opt::Speed && !hidden_writes && self.shrink_wrap(mach)) {
            self.framed.fill(true);
        }
    }

    /// Finds the registers that each block writes, and marks the blocks that need a frame themselves.
    fn scan_blocks<T>(&mut self, mach: &Mach<T>, output: &Output, preserved: RegSet) {
        self.framed.clear();
        self.written.clear();
        let mut edits = output.edits.iter().peekable();
        for block in &mach.blocks {
            let (mut written, mut uses_stack) = (RegSet::EMPTY, false);
            let mut note = |location: Allocation, is_written: bool| match location.as_reg() {
                Some(reg) if is_written => written = written.with(from_allocator(reg)),
                Some(_) => {}
                None => uses_stack = true,
            };
            for inst in block.insts.clone() {
                let selected = &mach.insts[inst as usize];
                let is_entry = inst == 0;
                let operands = mach.operands_of(inst as usize).iter();
                for (operand, &location) in operands.zip(output.inst_allocs(Inst(inst))) {
                    note(location, operand.kind() == OperandKind::Def && !is_entry);
                }
                if selected.clobbers != 0 && !matches!(selected.op, MachOp::Call { .. }) {
                    let clobbers = mach.clobber_sets[usize::from(selected.clobbers)];
                    clobbers.into_iter().for_each(|reg| note(Allocation::reg(reg), true));
                }
            }
            while let Some((_, Edit::Move { from, to })) =
                edits.next_if(|(at, _)| at.inst().0 < block.insts.end)
            {
                note(*from, false);
                note(*to, true);
            }
            self.framed.push(block.uses_frame || uses_stack || !(written & preserved).is_empty());
            self.written.push(written);
        }
    }

    /// Extends the frame from the blocks that need it to all that follow them. Returns whether few
    /// enough edges lead from outside it to inside.
    fn shrink_wrap<T>(&mut self, mach: &Mach<T>) -> bool {
        if self.framed[0] {
            return false;
        }
        let mut work: smallvec::SmallVec<[usize; 16]> =
            (0..self.framed.len()).filter(|&block| self.framed[block]).collect();
        while let Some(block) = work.pop() {
            for next in mach.successors(block) {
                if !std::mem::replace(&mut self.framed[next.index()], true) {
                    work.push(next.index());
                }
            }
        }
        let outside = (0..self.framed.len()).filter(|&block| !self.framed[block]);
        let edges = outside.flat_map(|block| mach.successors(block));
        edges.filter(|next| self.framed[next.index()]).count() <= MOST_PROLOGUES
    }
}

impl Frame {
    /// Places the slots that are used, small ones nearest the stack pointer, where short offsets
    /// reach them. Returns the greatest alignment among them.
    fn place_slots(&mut self, func: &Function, used: &[Slot], stack_align: u32) -> u32 {
        let mut used = used.to_vec();
        used.sort_unstable_by_key(|&slot| (func.slots()[slot].bytes, slot));
        used.dedup();
        self.slots.reset(func.slots().len(), 0);
        let mut greatest = 1;
        for slot in used {
            let size = func.slots()[slot];
            let align = size.align.clamp(self.word, stack_align);
            let slack = size.align.saturating_sub(stack_align);
            self.slots[slot] = self.locals.next_multiple_of(align);
            self.locals = (self.slots[slot] + size.bytes + slack).next_multiple_of(self.word);
            greatest = greatest.max(align);
        }
        greatest
    }
}

fn padding(bytes: u32, align: u32) -> u32 {
    bytes.next_multiple_of(align) - bytes
}
