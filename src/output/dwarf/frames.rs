//! Unwind tables.
//!
//! A frame's canonical address is the stack pointer that its caller has once it has returned. No
//! tail call changes that, however many stack arguments it adds or drops.

use super::Subject;
use crate::abi::Reg;
use crate::output::{Unwind, UnwindRow};
use gimli::write::{
    CallFrameInstruction as Rule, CommonInformationEntry, FrameDescriptionEntry, FrameTable,
};
use gimli::{Encoding, Register, constants};

/// How a target's DWARF names its registers.
#[derive(Clone, Copy, Debug)]
pub struct DwarfRegisters {
    /// The stack pointer.
    pub stack_pointer: u16,
    /// The column of the return address.
    pub return_address: u16,
    /// Any other register.
    pub number: fn(Reg) -> u16,
}

pub(super) fn table(
    encoding: Encoding,
    registers: &DwarfRegisters,
    subjects: &[Subject<'_>],
    for_exceptions: bool,
) -> FrameTable {
    let (mut table, encoding) = (FrameTable::default(), Encoding { version: 1, ..encoding });
    let mut common =
        CommonInformationEntry::new(encoding, 1, -4, Register(registers.return_address));
    if for_exceptions {
        common.fde_address_encoding = constants::DW_EH_PE_pcrel | constants::DW_EH_PE_sdata4;
    }
    common.add_instruction(Rule::Cfa(Register(registers.stack_pointer), 0));
    let common = table.add_cie(common);
    for subject in subjects {
        let Some(unwind) = &subject.info.unwind else { continue };
        let mut entry = FrameDescriptionEntry::new(subject.entry_address(), subject.length());
        let mut previous = None;
        for row in unwind
            .rows
            .iter()
            .filter(|row| (subject.entry()..subject.atom.size).contains(&row.offset))
        {
            let add = |rule| entry.add_instruction(row.offset - subject.entry(), rule);
            describe_change(registers, unwind, previous.replace(row), row, add);
        }
        table.add_fde(common, entry);
    }
    table
}

fn describe_change(
    registers: &DwarfRegisters,
    unwind: &Unwind,
    previous: Option<&UnwindRow>,
    row: &UnwindRow,
    mut add: impl FnMut(Rule),
) {
    let link = Register(registers.return_address);
    let in_frame = |register, depth: Option<u32>| match depth {
        Some(depth) => Rule::Offset(register, -(depth as i32)),
        None => Rule::SameValue(register),
    };
    let Some(depth) = row.depth else { return add(Rule::Undefined(link)) };
    if previous.is_none_or(|previous| previous.depth != row.depth) {
        add(Rule::CfaOffset(depth as i32));
    }
    if previous.is_none_or(|previous| previous.framed != row.framed || previous.depth.is_none()) {
        add(in_frame(link, unwind.return_address[usize::from(row.framed)]));
        for &(reg, depth) in &unwind.saved {
            add(in_frame(Register((registers.number)(reg)), row.framed.then_some(depth)));
        }
    }
}
