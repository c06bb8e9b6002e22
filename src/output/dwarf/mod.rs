//! DWARF 4 for the functions that were compiled with debug info: names, lines and unwind tables.

mod frames;
mod lines;

pub use frames::DwarfRegisters;

use super::link::placement::store;
use super::{Atom, CodeInfo, LinkError, Machine};
use gimli::write::{Address, EndianVec, RelocateWriter, Relocation, Sections};
use gimli::{Encoding, Format, LittleEndian, SectionId};

/// A function to describe, and where its atom starts.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    atom: &'a Atom,
    info: &'a CodeInfo,
    start: Address,
}

impl<'a> Subject<'a> {
    /// The subject for an atom, if it is a function with debug info.
    pub fn new(atom: &'a Atom, start: Address) -> Option<Subject<'a>> {
        let info = atom.info.as_deref().filter(|_| atom.has_debug_info())?;
        Some(Subject { atom, info, start })
    }

    /// The offset of its first instruction. Literals may come before that.
    fn entry(&self) -> u32 {
        self.atom.labels.first().map_or(0, |label| label.offset)
    }

    fn entry_address(&self) -> Address {
        match self.start {
            Address::Constant(start) => Address::Constant(start + u64::from(self.entry())),
            Address::Symbol { symbol, addend } => {
                Address::Symbol { symbol, addend: addend + i64::from(self.entry()) }
            }
        }
    }

    fn length(&self) -> u32 {
        self.atom.size - self.entry()
    }
}

/// The contents of one section, with zeros where relocations go.
#[derive(Clone)]
pub(super) struct Contents {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl RelocateWriter for Contents {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// The sections that describe atoms at known addresses.
pub(super) fn linked<'a>(
    machine: &dyn Machine,
    atoms: impl Iterator<Item = (&'a Atom, u64)>,
) -> Result<Vec<(&'static str, Vec<u8>)>, LinkError> {
    let subject = |(atom, address)| Subject::new(atom, Address::Constant(address));
    let subjects: Vec<_> = atoms.filter_map(subject).collect();
    let resolve = |(id, contents): (SectionId, Contents)| {
        let mut bytes = contents.bytes.into_vec();
        // All that is left to relocate is offsets into sections, which start at zero.
        for Relocation { offset, size, addend, .. } in contents.relocations {
            store(&mut bytes[offset..], addend as u64, size.into());
        }
        (id.name(), bytes)
    };
    Ok(sections(machine, &subjects, false)?.into_iter().map(resolve).collect())
}

/// The sections that describe `subjects`. With `for_exceptions`, the unwind table is the kind that
/// is loaded with the program.
pub(super) fn sections(
    machine: &dyn Machine,
    subjects: &[Subject<'_>],
    for_exceptions: bool,
) -> Result<Vec<(SectionId, Contents)>, LinkError> {
    if subjects.is_empty() {
        return Ok(Vec::new());
    }
    let address_size = machine.word().bytes() as u8;
    let encoding = Encoding { address_size, format: Format::Dwarf32, version: 4 };
    let empty = Contents { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() };
    let (mut sections, mut filled) = (Sections::new(empty.clone()), Vec::new());
    let mut write = || {
        lines::unit(encoding, subjects).write(&mut sections)?;
        if let Some(registers) = machine.dwarf_registers() {
            let table = frames::table(encoding, &registers, subjects, for_exceptions);
            if for_exceptions {
                table.write_eh_frame(&mut sections.eh_frame)?;
            } else {
                table.write_debug_frame(&mut sections.debug_frame)?;
            }
        }
        sections.for_each_mut(|id, contents| {
            if !contents.bytes.slice().is_empty() {
                filled.push((id, std::mem::replace(contents, empty.clone())));
            }
            Ok::<(), gimli::write::Error>(())
        })
    };
    write().map_err(|error| LinkError::Format(error.to_string()))?;
    Ok(filled)
}
