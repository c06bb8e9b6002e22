//! Compiled code and data: the one result from which objects, images and code in memory are made.

use super::Machine;
use crate::ir::{Data, DataKind, Label, Linkage, Position, Symbol};
use std::ops::Range;
use std::sync::Arc;
use tamarack_runtime_abi::{Reg, Safepoints};

/// A compiled module.
#[derive(Clone)]
pub struct Object {
    /// The target.
    pub machine: Arc<dyn Machine>,
    /// Its functions in order, then the routines that they need, then its data in order, then its tables.
    pub atoms: Vec<Atom>,
}

/// Bytes that the linker keeps or drops as a whole: one function, data item or table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Atom {
    /// What a program may do with it.
    pub kind: AtomKind,
    /// Atoms that name the same section lie together, in order. Any other gets its own.
    pub section: Option<Arc<str>>,
    /// The alignment of its start, in bytes: a power of two.
    pub align: u32,
    /// The start of its contents. The rest, up to `size`, is zeros.
    pub bytes: Vec<u8>,
    /// Its size in bytes.
    pub size: u32,
    /// The symbols that it defines, by ascending offset.
    pub labels: Vec<Label>,
    /// The places that depend on addresses, by ascending offset.
    pub relocations: Vec<Relocation>,
    /// When the linker keeps it.
    pub retention: Retention,
    /// The byte ranges that are roots for the collector.
    pub roots: Vec<Range<u32>>,
    /// What is known about a compiled function.
    pub info: Option<Box<CodeInfo>>,
}

/// What a program may do with an atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomKind {
    /// Run it.
    Code,
    /// Read it.
    ReadOnly,
    /// Read and write it.
    Writable,
}

/// When the linker keeps an atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retention {
    /// If the program can reach it.
    IfReached,
    /// If it keeps the atom of the same object with this index: the owner that this one describes.
    With(usize),
    /// Always.
    Always,
}

/// A place in an atom that depends on an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where it is in the atom.
    pub offset: u32,
    /// What goes there.
    pub kind: RelocationKind,
    /// Whose address it is.
    pub referent: Referent,
    /// Bytes to add. Except in a call, the place itself holds zeros.
    pub addend: i32,
}

/// What a relocation puts in its place `P`, for a referent at `S` and an addend `A`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelocationKind {
    /// The word `S + A`.
    Absolute,
    /// The 32 bits `S + A - P`.
    Relative32,
    /// The 32 bits `G + A - P`, where `G` is the address of a word that holds `S`.
    GotRelative32,
    /// The ISA's direct call or jump to `S`, which may go through a veneer.
    Call,
}

/// What a relocation refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    /// A symbol: of the same object if that defines it, else of another or of the host.
    Symbol(Symbol),
    /// The start of the atom itself.
    This,
    /// The start of the atom that this one is kept [with](Retention::With).
    Owner,
}

/// What is known about a compiled function besides its bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CodeInfo {
    /// The places where a runtime may inspect its frame.
    pub safepoints: Safepoints,
    /// The source positions that the other fields index.
    pub positions: Vec<Position>,
    /// The position of its definition.
    pub definition: Option<u32>,
    /// With debug info: each offset at which the position changes, and the new position.
    pub lines: Vec<(u32, Option<u32>)>,
    /// With debug info: how to find the caller's frame.
    pub unwind: Option<Unwind>,
    /// The byte ranges that hold literals and tables, and not instructions.
    pub islands: Vec<Range<u32>>,
    /// If a listing was asked for: its lines, by ascending offset.
    pub listing: Vec<ListingLine>,
}

/// How to find the caller's frame from any instruction of a function. A *depth* is a distance down
/// from the stack pointer that the caller has once the function has returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unwind {
    /// The states of the stack, by ascending offset. Each holds until the next.
    pub rows: Vec<UnwindRow>,
    /// The general-purpose registers that the prologue saves, with the depths of their slots.
    pub saved: Vec<(Reg, u32)>,
    /// The depth of the return address before and after the prologue, unless it is in a register.
    pub return_address: [Option<u32>; 2],
}

/// The state of the stack over some of a function's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnwindRow {
    /// Where it starts to hold.
    pub offset: u32,
    /// The depth of the stack pointer, if that is known.
    pub depth: Option<u32>,
    /// Whether the prologue has run.
    pub framed: bool,
}

/// One line of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListingLine {
    /// The bytes that it describes. A label has none.
    pub bytes: Range<u32>,
    /// The instruction, directive or label, in the target's assembly language.
    pub text: String,
}

impl Atom {
    /// Whether it is a function that was compiled with debug info.
    pub(crate) fn has_debug_info(&self) -> bool {
        self.info.as_ref().is_some_and(|info| info.unwind.is_some())
    }

    /// An atom with these contents and no symbols or relocations.
    pub fn new(kind: AtomKind, align: u32, bytes: Vec<u8>) -> Atom {
        Atom {
            kind,
            section: None,
            align,
            size: bytes.len() as u32,
            bytes,
            labels: Vec::new(),
            relocations: Vec::new(),
            retention: Retention::IfReached,
            roots: Vec::new(),
            info: None,
        }
    }

    /// This atom, with an exported symbol at its start.
    #[must_use]
    pub fn exported_as(mut self, symbol: impl Into<Symbol>) -> Atom {
        self.labels.insert(0, Label { symbol: symbol.into(), linkage: Linkage::Export, offset: 0 });
        self
    }

    /// This atom, with one more relocation, which refers to a symbol.
    #[must_use]
    pub fn referring_to(
        mut self,
        symbol: impl Into<Symbol>,
        kind: RelocationKind,
        offset: u32,
    ) -> Atom {
        let referent = Referent::Symbol(symbol.into());
        self.relocations.push(Relocation { offset, kind, referent, addend: 0 });
        self
    }

    /// What messages call it.
    pub(super) fn name(&self) -> Symbol {
        match self.labels.first() {
            Some(label) => label.symbol.clone(),
            None => self.section.as_deref().unwrap_or("unnamed").into(),
        }
    }

    /// Whether it is writable zeros that need no room in a file.
    pub(super) fn is_blank(&self) -> bool {
        self.kind == AtomKind::Writable
            && self.section.is_none()
            && self.relocations.is_empty()
            && self.bytes.iter().all(|&byte| byte == 0)
    }

    /// Each label, with the number of bytes up to the next one or the end.
    pub(super) fn sized_labels(&self) -> impl Iterator<Item = (&Label, u32)> {
        self.labels.iter().map(|label| {
            let next = self.labels.partition_point(|other| other.offset <= label.offset);
            let end = self.labels.get(next).map_or(self.size, |next| next.offset);
            (label, end - label.offset)
        })
    }

    /// The byte ranges of its code that are not instructions.
    pub(super) fn islands(&self) -> &[Range<u32>] {
        self.info.as_ref().map_or(&[], |info| &info.islands)
    }
}

impl Object {
    /// Gives a symbol another name, both where it is defined and where it is used.
    pub fn rename(&mut self, old: &str, new: impl Into<Symbol>) {
        let new = new.into();
        for atom in &mut self.atoms {
            let defined = atom.labels.iter_mut().map(|label| &mut label.symbol);
            let used = atom.relocations.iter_mut().filter_map(|at| match &mut at.referent {
                Referent::Symbol(symbol) => Some(symbol),
                Referent::This | Referent::Owner => None,
            });
            for symbol in defined.chain(used).filter(|symbol| symbol.as_str() == old) {
                *symbol = new.clone();
            }
        }
    }

    /// The symbols that it defines for other objects.
    pub fn exports(&self) -> impl Iterator<Item = &Symbol> {
        let labels = self.atoms.iter().flat_map(|atom| &atom.labels);
        labels.filter(|label| label.linkage == Linkage::Export).map(|label| &label.symbol)
    }
}

impl From<&Data> for Atom {
    fn from(data: &Data) -> Atom {
        let kind = match data.kind {
            DataKind::ReadOnly => AtomKind::ReadOnly,
            DataKind::Writable => AtomKind::Writable,
        };
        let relocations = data.pointers().iter().map(|pointer| Relocation {
            offset: pointer.offset,
            kind: RelocationKind::Absolute,
            referent: Referent::Symbol(pointer.target.clone()),
            addend: pointer.addend,
        });
        Atom {
            section: data.section.clone(),
            size: data.size() as u32,
            labels: data.labels().to_vec(),
            relocations: relocations.collect(),
            roots: data.root_ranges().to_vec(),
            ..Atom::new(kind, data.align, data.leading_bytes().to_vec())
        }
    }
}
