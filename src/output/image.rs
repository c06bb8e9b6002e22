//! A linked program.

use super::{AtomKind, LinkError, Machine, elf};
use crate::ir::{Linkage, Symbol};
use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

/// The most bytes that [`Image::to_blob`] fills between two sections.
const BLOB_GAP: u64 = 16 << 20;

/// A program that is laid out and relocated for fixed addresses.
#[derive(Clone)]
pub struct Image {
    /// The target.
    pub machine: Arc<dyn Machine>,
    /// Where execution starts, with the [code bit](Machine::code_bit).
    pub entry: u64,
    /// The unit of memory protection.
    pub page: u64,
    /// The parts that are not empty, by ascending address.
    pub sections: Vec<Section>,
    /// How full each region is, by ascending address.
    pub usage: Vec<Usage>,
    /// The names and contents of the DWARF sections, if any function has debug info.
    pub debug_sections: Vec<(&'static str, Vec<u8>)>,
}

/// One of the [contents](super::Contents) of a layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// Its name.
    pub name: String,
    /// What the program may do with it.
    pub kind: AtomKind,
    /// Where it is when the program runs.
    pub address: u64,
    /// Where its bytes are loaded.
    pub load_address: u64,
    /// Its size in bytes: a whole number of words.
    pub size: u64,
    /// The alignment of its address.
    pub align: u64,
    /// All its contents, or none if it starts as zeros or uninitialised.
    pub bytes: Vec<u8>,
    /// The symbols in it, by ascending address.
    pub symbols: Vec<PlacedSymbol>,
    /// The addresses in its code that are not instructions, in ascending order.
    pub islands: Vec<Range<u64>>,
}

/// A symbol of an image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlacedSymbol {
    /// The name.
    pub symbol: Symbol,
    /// Who could see it.
    pub linkage: Linkage,
    /// What it names.
    pub kind: AtomKind,
    /// Its address, without the [code bit](Machine::code_bit).
    pub address: u64,
    /// The bytes up to the next symbol of its atom, or to the end of that.
    pub size: u64,
}

/// How much of a region a program needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    /// The region's name.
    pub region: String,
    /// Its first address.
    pub start: u64,
    /// Its size in bytes.
    pub size: u64,
    /// The least size that would do.
    pub used: u64,
}

impl Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.used as f64 / self.size.max(1) as f64;
        write!(f, "{}: {} of {} bytes ({percent:.1}%)", self.region, self.used, self.size)
    }
}

impl Image {
    /// The exported symbol with this name, or else the first local one.
    pub fn symbol(&self, name: &str) -> Option<&PlacedSymbol> {
        let symbols = self.sections.iter().flat_map(|section| &section.symbols);
        let named = symbols.filter(|placed| placed.symbol.as_str() == name);
        named.min_by_key(|placed| placed.linkage == Linkage::Local)
    }

    /// A static ELF executable with a symbol table.
    pub fn to_elf(&self) -> Result<Vec<u8>, LinkError> {
        elf::executable(self)
    }

    /// The lowest load address, and the memory from there to the last byte that is loaded. Zeros
    /// past that byte are left to start-up code. Sections over 16 MiB apart are an error.
    pub fn to_blob(&self) -> Result<(u64, Vec<u8>), LinkError> {
        let mut loaded: Vec<_> = self.sections.iter().filter(|it| !it.bytes.is_empty()).collect();
        loaded.sort_by_key(|section| section.load_address);
        let start = loaded.first().map_or(self.entry, |section| section.load_address);
        let mut blob = Vec::new();
        for Section { name, load_address, bytes, .. } in loaded {
            let offset = load_address - start;
            if offset > blob.len() as u64 + BLOB_GAP {
                let cause = format!("{name:?} at {load_address:#x} is far from the rest of a blob");
                return Err(LinkError::Format(cause));
            }
            blob.resize(offset as usize, 0);
            blob.extend_from_slice(bytes);
        }
        Ok((start, blob))
    }

    /// The link map: how full each region is, and the address and size of each section and symbol.
    pub fn map(&self) -> impl Display {
        fmt::from_fn(|f| {
            self.usage.iter().try_for_each(|usage| writeln!(f, "{usage}"))?;
            for section in &self.sections {
                let name = Symbol::from(section.name.as_str());
                write!(f, "\n{:#010x} {:>9}  {name}", section.address, section.size)?;
                if section.load_address != section.address {
                    write!(f, " (loaded at {:#010x})", section.load_address)?;
                }
                writeln!(f)?;
                for PlacedSymbol { symbol, address, size, .. } in &section.symbols {
                    writeln!(f, "{address:#010x} {size:>9}    {symbol}")?;
                }
                let named: u64 = by_address(&section.symbols).map(|placed| placed.size).sum();
                if named > 0 && named < section.size {
                    writeln!(f, "{:>20}    (tables, headers, padding)", section.size - named)?;
                }
            }
            Ok(())
        })
    }
}

/// One symbol for each address that has any.
fn by_address(symbols: &[PlacedSymbol]) -> impl Iterator<Item = &PlacedSymbol> {
    symbols.chunk_by(|a, b| a.address == b.address).filter_map(<[_]>::last)
}
