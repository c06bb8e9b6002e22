//! OCaml's frame table, from tamarack's safepoints.
//!
//! A count is followed by one descriptor for each return address, then by the debug records that
//! the descriptors link to, then by the names that those link to. `runtime/caml/stack.h` and
//! `runtime/backtrace_nat.c` read them.

use crate::Error;
use rustc_hash::FxHashMap;
use tamarack::abi::{Reg, Root, Safepoint, SafepointKind};
use tamarack::ir::{Entity, Position, Symbol};
use tamarack::output::{Atom, AtomKind, CodeInfo, Object, Referent, Relocation, RelocationKind};

/// The flags in a descriptor's frame size.
const HAS_DEBUG_INFO: u32 = 1;
const HAS_ALLOCATIONS: u32 = 2;
/// A debug record has 24 bits for the distance to its name, in units of four bytes.
const NAME_REACH: usize = 1 << 26;

/// A source position, and what it was inlined into.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Trail<'a> {
    is_raise: bool,
    /// Innermost first: the packed line and columns, the file and the function.
    records: Vec<(u64, &'a str, &'a str)>,
}

struct Table<'a> {
    word: usize,
    registers: &'a [Reg],
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
    /// The places that will link to debug records.
    links: Vec<(usize, Trail<'a>)>,
}

/// The table for all the functions of an object. `registers` gives each register its number.
pub(crate) fn encode(object: &Object, registers: &[Reg]) -> Result<Atom, Error> {
    let word = object.machine.word().bytes() as usize;
    let functions = object.atoms.iter().filter_map(|atom| Some((atom, atom.info.as_deref()?)));
    let count: usize = functions.clone().map(|(_, info)| info.safepoints.len()).sum();
    let bytes = (count as u64).to_le_bytes()[..word].to_vec();
    let mut table = Table { word, registers, bytes, relocations: Vec::new(), links: Vec::new() };
    for (atom, info) in functions {
        let label = &atom.labels[0];
        for safepoint in info.safepoints.iter() {
            table.return_address(&label.symbol, safepoint.offset - label.offset);
            table.descriptor(&safepoint, info).ok_or_else(|| Error::Frame(label.symbol.clone()))?;
        }
    }
    table.debug_records()?;
    Ok(Atom {
        relocations: table.relocations,
        ..Atom::new(AtomKind::ReadOnly, word as u32, table.bytes)
    })
}

impl<'a> Table<'a> {
    fn pad_to(&mut self, align: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(align), 0);
    }

    fn short(&mut self, number: u32) -> Option<()> {
        self.bytes.extend(u16::try_from(number).ok()?.to_le_bytes());
        Some(())
    }

    fn return_address(&mut self, function: &Symbol, offset: u32) {
        self.relocations.push(Relocation {
            offset: self.bytes.len() as u32,
            kind: RelocationKind::Absolute,
            referent: Referent::Symbol(function.clone()),
            addend: offset as i32,
        });
        self.bytes.resize(self.bytes.len() + self.word, 0);
    }

    /// The rest of a descriptor, if its fields can hold the safepoint.
    fn descriptor(&mut self, safepoint: &Safepoint<'_>, info: &'a CodeInfo) -> Option<()> {
        let allocates = safepoint.kind == SafepointKind::Allocation;
        // The runtime lists blocks by address, and the first one allocated is the highest.
        let blocks = safepoint.blocks.iter().rev();
        let positions: Vec<_> = match allocates {
            true => blocks.clone().map(|block| block.position).collect(),
            false => vec![safepoint.position],
        };
        let located = positions.iter().any(Option::is_some);
        let flags =
            (u32::from(located) * HAS_DEBUG_INFO) | (u32::from(allocates) * HAS_ALLOCATIONS);
        self.short(safepoint.frame_size | flags)?;
        self.short(safepoint.roots.len() as u32)?;
        for root in safepoint.roots {
            self.short(match *root {
                Root::Stack(offset) => offset,
                Root::Register(reg) => {
                    2 * self.registers.iter().position(|&it| it == reg)? as u32 + 1
                }
            })?;
        }
        if allocates {
            self.bytes.push(u8::try_from(blocks.len()).ok()?);
            for block in blocks {
                let words = block.bytes as usize / self.word;
                self.bytes.push(u8::try_from(words.checked_sub(2)?).ok()?);
            }
        }
        for position in positions.into_iter().filter(|_| located) {
            self.pad_to(4);
            let is_raise = safepoint.kind == SafepointKind::Raise;
            let trail =
                position.map(|position| Trail { is_raise, records: records(info, position) });
            self.links.extend(trail.map(|trail| (self.bytes.len(), trail)));
            self.bytes.extend([0; 4]);
        }
        self.pad_to(self.word);
        Some(())
    }

    /// Adds the distance from `place` to `target` to the 32 bits there.
    fn link(&mut self, place: usize, target: usize) {
        let distance = target.wrapping_sub(place) as u32;
        for (byte, bits) in self.bytes[place..].iter_mut().zip(distance.to_le_bytes()) {
            *byte |= bits;
        }
    }

    fn string(&mut self, text: &str) {
        self.bytes.extend(text.bytes().chain([0]));
        self.pad_to(4);
    }

    fn debug_records(&mut self) -> Result<(), Error> {
        let (mut trails, mut named) = (FxHashMap::default(), Vec::new());
        for (place, trail) in std::mem::take(&mut self.links) {
            let start = *trails.entry(trail).or_insert_with_key(|Trail { is_raise, records }| {
                let start = self.bytes.len();
                for (index, &(packed, file, function)) in records.iter().enumerate() {
                    let (raises, has_next) = (*is_raise && index == 0, index + 1 < records.len());
                    named.push((self.bytes.len(), file, function));
                    let record = packed | u64::from(raises) << 1 | u64::from(has_next);
                    self.bytes.extend(record.to_le_bytes());
                }
                start
            });
            self.link(place, start);
        }

        let (mut files, mut names) = (FxHashMap::default(), FxHashMap::default());
        for (place, file, function) in named {
            let name = *names.entry((file, function)).or_insert_with(|| {
                let file = *files.entry(file).or_insert_with(|| {
                    let start = self.bytes.len();
                    self.string(file);
                    start
                });
                let start = self.bytes.len();
                self.bytes.extend([0; 4]);
                self.link(start, file);
                self.string(function);
                start
            });
            if name - place >= NAME_REACH {
                return Err(Error::DebugInfo);
            }
            self.link(place, name);
        }
        self.pad_to(self.word);
        Ok(())
    }
}

fn records(info: &CodeInfo, position: u32) -> Vec<(u64, &str, &str)> {
    let caller = |it: &&Position| info.positions.get(it.inlined_at?.index());
    let chain = std::iter::successors(info.positions.get(position as usize), caller);
    let field = |value: u32, bits: u32| u64::from(value.min((1 << bits) - 1));
    let records = chain.map(|Position { file, line, column, end_column, function, .. }| {
        let [start, end] = [column, end_column].map(|column| column.saturating_sub(1));
        let packed = field(*line, 20) << 44 | field(start, 8) << 36 | field(end, 10) << 26;
        (packed, &**file, function.as_deref().unwrap_or_default())
    });
    records.collect()
}
