//! What the compiler yields, and what can be made of it.
//!
//! An [`Object`] becomes an ELF file for the system's linker, a listing, or input to the
//! [`Linker`]. That yields an [`Image`] for a described memory, or loads code into this process
//! through a `Jit`.

mod atom;
mod board;
mod dwarf;
mod elf;
mod error;
mod image;
#[cfg(all(feature = "jit", target_os = "linux"))]
mod jit;
mod link;
mod listing;
mod machine;

pub use atom::{
    Atom, AtomKind, CodeInfo, ListingLine, Object, Referent, Relocation, RelocationKind, Retention,
    Unwind, UnwindRow,
};
pub use board::{Board, Emulator, ImageFormat};
pub use dwarf::DwarfRegisters;
pub use error::LinkError;
pub use image::{Image, PlacedSymbol, Section, Usage};
#[cfg(all(feature = "jit", target_os = "linux"))]
pub use jit::{Capacity, Jit, JitError, ModuleId};
pub use link::{Contents, Layout, Linker, Region};
pub use machine::{ElfFormat, ExtraSection, Machine, Veneer};
pub use target_lexicon::Triple;
