//! Gathers the kept atoms into blocks, and relocates them once the blocks have addresses.
//!
//! A call or address load that cannot reach its target takes a detour through a veneer or a word
//! placed after its own atom, where it is always in reach. That moves other atoms, so callers
//! repeat measuring, addressing and relocating until no detour is added. None is ever removed,
//! so this ends.

use super::Contents;
use super::graph::{Bound, Graph, Import, Target, section_bound, width};
use crate::ir::WordSize;
use crate::output::{Atom, AtomKind, LinkError, Relocation, RelocationKind, Veneer};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) struct Placement<'g, 'a> {
    graph: &'g Graph<'a>,
    /// One for each of the contents given to [`Placement::new`].
    pub blocks: Vec<Block>,
    /// The block of each kept node, and its offset there.
    homes: Vec<(usize, u64)>,
    /// The first and last node of each named section.
    sections: FxHashMap<&'a str, (usize, usize)>,
    /// The detours of each node that has any, with their offsets in its block.
    detours: FxHashMap<usize, BTreeMap<Detour, u64>>,
}

/// Atoms that lie together.
pub(crate) struct Block {
    pub kind: AtomKind,
    /// Whether it is all zeros.
    pub blank: bool,
    pub nodes: Vec<usize>,
    pub align: u64,
    pub size: u64,
    pub address: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detour {
    Veneer(Target, i32),
    Word(Target),
}

impl<'g, 'a> Placement<'g, 'a> {
    /// Assigns each kept node to one of `contents`, which are in order of address.
    pub fn new(graph: &'g Graph<'a>, contents: &[&Contents]) -> Result<Self, LinkError> {
        let mut blocks: Vec<Block> = contents.iter().map(|contents| Block::new(contents)).collect();
        let general = |atom: &Atom, kind| {
            let wanted = match kind {
                AtomKind::Code => Contents::Code,
                AtomKind::ReadOnly => Contents::Constants,
                AtomKind::Writable if atom.is_blank() => Contents::Zeros,
                AtomKind::Writable => Contents::Data,
            };
            let missing = || LinkError::BadLayout(format!("has no place for {wanted:?}"));
            contents.iter().position(|contents| **contents == wanted).ok_or_else(missing)
        };

        let mut named: Vec<(&str, Vec<usize>)> = Vec::new();
        let mut numbers = FxHashMap::default();
        for (index, node) in graph.kept() {
            let Some(name) = node.atom.section.as_deref() else {
                blocks[general(node.atom, node.atom.kind)?].nodes.push(index);
                continue;
            };
            let number = *numbers.entry(name).or_insert_with(|| {
                named.push((name, Vec::new()));
                named.len() - 1
            });
            named[number].1.push(index);
        }

        let mut spans = Vec::with_capacity(named.len());
        for (name, nodes) in named {
            let kind = graph.common_kind(name, &nodes)?;
            let own =
                |contents: &&Contents| matches!(contents, Contents::Section(it) if it == name);
            let home = match contents.iter().position(own) {
                Some(home) => home,
                None => general(graph.nodes[nodes[0]].atom, kind)?,
            };
            let block = &mut blocks[home];
            block.kind = kind;
            spans.push((name, home, block.nodes.len()..block.nodes.len() + nodes.len()));
            block.nodes.extend(nodes);
        }

        // Until the blocks are measured, a node's rank stands in for its offset.
        let mut homes = vec![(0, 0); graph.nodes.len()];
        for (home, block) in blocks.iter().enumerate() {
            (0..).zip(&block.nodes).for_each(|(rank, &node)| homes[node] = (home, rank));
        }
        let mut sections = FxHashMap::default();
        for (name, home, span) in spans {
            let nodes = &mut blocks[home].nodes[span];
            if nodes.iter().all(|&node| graph.nodes[node].owner.is_some()) {
                nodes.sort_by_key(|&node| graph.nodes[node].owner.map(|owner| homes[owner]));
            }
            sections.insert(name, (nodes[0], nodes[nodes.len() - 1]));
        }
        Ok(Placement { graph, blocks, homes, sections, detours: FxHashMap::default() })
    }

    /// Sets the size and alignment of each block that has atoms. Both are multiples of a word.
    pub fn measure(&mut self) {
        let machine = self.graph.machine;
        let word = u64::from(machine.word().bytes());
        let veneer = if self.detours.is_empty() { None } else { machine.veneer(0) };
        for block in self.blocks.iter_mut() {
            (block.size, block.align) = (0, word);
            let mut append = |size: u64, align: u64| {
                let offset = block.size.next_multiple_of(align);
                (block.size, block.align) = (offset + size, block.align.max(align));
                offset
            };
            for node in &block.nodes {
                let atom = self.graph.nodes[*node].atom;
                self.homes[*node].1 = append(atom.size.into(), atom.align.into());
                for (detour, offset) in self.detours.get_mut(node).into_iter().flatten() {
                    *offset = match (detour, &veneer) {
                        (Detour::Veneer(..), Some(veneer)) => {
                            append(veneer.bytes.len() as u64, veneer.align.into())
                        }
                        _ => append(word, word),
                    };
                }
            }
            block.size = block.size.next_multiple_of(word);
        }
    }

    pub fn node_address(&self, node: usize) -> u64 {
        let (block, offset) = self.homes[node];
        self.blocks[block].address + offset
    }

    /// The value of a target, given those of the imports.
    pub fn value(&self, target: Target, imports: &[u64]) -> u64 {
        match target {
            Target::Start { node } => self.node_address(node),
            Target::Label { node, label } => {
                self.node_address(node) + self.graph.label_value(node, label)
            }
            Target::Import(import) => imports[import],
        }
    }

    /// The named sections that have atoms.
    #[cfg(all(feature = "jit", target_os = "linux"))]
    pub fn sections(&self) -> impl Iterator<Item = (&'a str, Range<u64>)> {
        self.sections.keys().map(|&name| (name, self.section(name)))
    }

    fn section(&self, name: &str) -> Range<u64> {
        let Some(&(first, last)) = self.sections.get(name) else {
            // Any address will do that all code can reach.
            let nearby = self.blocks.first().map_or(0, |block| block.address);
            return nearby..nearby;
        };
        let size = u64::from(self.graph.nodes[last].atom.size);
        self.node_address(first)..self.node_address(last) + size
    }

    /// The value of each import: what `outside` gives, or else the bound of a section.
    pub fn imports(
        &self,
        mut outside: impl FnMut(&Import<'a>) -> Option<u64>,
    ) -> Result<Vec<u64>, LinkError> {
        let value = |import| {
            let bound = |(name, bound)| match bound {
                Bound::Start => self.section(name).start,
                Bound::Stop => self.section(name).end,
            };
            let value = outside(import).or_else(|| section_bound(import.symbol).map(bound));
            value.ok_or_else(|| self.graph.undefined(import))
        };
        self.graph.imports.iter().map(value).collect()
    }

    /// The contents of each block, which are empty if it is blank; or `None` if detours had to be
    /// added, so that the blocks must be measured again.
    pub fn relocate(&mut self, imports: &[u64]) -> Result<Option<Vec<Vec<u8>>>, LinkError> {
        let mut missing = Vec::new();
        let mut contents = Vec::with_capacity(self.blocks.len());
        for block in &self.blocks {
            let mut bytes = vec![0; if block.blank { 0 } else { block.size as usize }];
            for &node in block.nodes.iter().filter(|_| !block.blank) {
                let atom = self.graph.nodes[node].atom;
                let own = &mut bytes[self.homes[node].1 as usize..][..atom.size as usize];
                own[..atom.bytes.len()].copy_from_slice(&atom.bytes);
                for (relocation, target) in self.graph.relocations(node) {
                    let detour = self.patch(own, node, relocation, target, imports)?;
                    missing.extend(detour.map(|detour| (node, detour)));
                }
                for (&detour, &offset) in self.detours.get(&node).into_iter().flatten() {
                    self.write_detour(&mut bytes[offset as usize..], detour, imports);
                }
            }
            contents.push(bytes);
        }
        for &(node, detour) in &missing {
            self.detours.entry(node).or_default().insert(detour, 0);
        }
        Ok(missing.is_empty().then_some(contents))
    }

    /// Applies a relocation to the bytes of its atom, or returns the detour that it still lacks.
    fn patch(
        &self,
        bytes: &mut [u8],
        node: usize,
        relocation: &Relocation,
        target: Target,
        imports: &[u64],
    ) -> Result<Option<Detour>, LinkError> {
        let machine = self.graph.machine;
        let (kind, offset, word) = (relocation.kind, relocation.offset as usize, machine.word());
        let place = self.node_address(node) + offset as u64;
        let address = self.value(target, imports);
        let plus_addend = |address: u64| address.wrapping_add_signed(relocation.addend.into());
        let distance = |address: u64| {
            let distance = plus_addend(address).wrapping_sub(place);
            let wraps = word == WordSize::Bits32;
            (wraps || i32::try_from(distance as i64).is_ok()).then_some(distance)
        };
        let address_of = |detour| {
            let offset = self.detours.get(&node)?.get(&detour)?;
            Some(self.blocks[self.homes[node].0].address + offset)
        };

        let field = match kind {
            RelocationKind::Absolute => (address <= word_max(word)).then_some(plus_addend(address)),
            RelocationKind::Relative32 => distance(address),
            RelocationKind::GotRelative32 => match distance(address) {
                Some(direct) if machine.bypass_got(bytes, offset) => Some(direct),
                _ => match address_of(Detour::Word(target)) {
                    Some(slot) => distance(slot),
                    None => return Ok(Some(Detour::Word(target))),
                },
            },
            RelocationKind::Call => {
                let call = &mut bytes[offset..];
                if machine.patch_call(call, place, plus_addend(address)) {
                    return Ok(None);
                }
                if let Some(Veneer { entry, .. }) = machine.veneer(0) {
                    let detour = Detour::Veneer(target, relocation.addend);
                    let Some(start) = address_of(detour) else { return Ok(Some(detour)) };
                    if machine.patch_call(call, place, start + u64::from(entry)) {
                        return Ok(None);
                    }
                }
                None
            }
        };
        let field = field.ok_or_else(|| {
            let (user, symbol) = (self.graph.nodes[node].atom.name(), self.graph.name(target));
            LinkError::OutOfRange { user, kind, place, symbol, address }
        })?;
        store(&mut bytes[offset..], field, width(kind, word));
        Ok(None)
    }

    fn write_detour(&self, bytes: &mut [u8], detour: Detour, imports: &[u64]) {
        let machine = self.graph.machine;
        match detour {
            Detour::Word(target) => {
                store(bytes, self.value(target, imports), machine.word().bytes() as usize);
            }
            Detour::Veneer(target, addend) => {
                let address = self.value(target, imports).wrapping_add_signed(addend.into());
                if let Some(veneer) = machine.veneer(address) {
                    bytes[..veneer.bytes.len()].copy_from_slice(&veneer.bytes);
                }
            }
        }
    }

    /// The addresses of what is not instructions among the detours after a node.
    pub fn detour_literals(&self, node: usize) -> impl Iterator<Item = Range<u64>> {
        let (machine, base) = (self.graph.machine, self.blocks[self.homes[node].0].address);
        self.detours.get(&node).into_iter().flatten().map(move |(detour, offset)| {
            let literal = match (detour, machine.veneer(0)) {
                (Detour::Veneer(..), Some(veneer)) => veneer.literal,
                _ => 0..machine.word().bytes(),
            };
            base + offset + u64::from(literal.start)..base + offset + u64::from(literal.end)
        })
    }
}

impl Block {
    fn new(contents: &Contents) -> Block {
        let (kind, blank) = match contents {
            Contents::Code => (AtomKind::Code, false),
            Contents::Constants | Contents::Section(_) => (AtomKind::ReadOnly, false),
            Contents::Data => (AtomKind::Writable, false),
            Contents::DataImage => (AtomKind::ReadOnly, true),
            Contents::Zeros | Contents::Reserved { .. } | Contents::Rest { .. } => {
                (AtomKind::Writable, true)
            }
        };
        Block { kind, blank, nodes: Vec::new(), align: 1, size: 0, address: 0 }
    }
}

/// The highest address.
pub(crate) fn word_max(word: WordSize) -> u64 {
    u64::MAX >> (64 - word.bits())
}

/// Writes the low `width` bytes of `value` at the start of `bytes`.
pub(crate) fn store(bytes: &mut [u8], value: u64, width: usize) {
    bytes[..width].copy_from_slice(&value.to_le_bytes()[..width]);
}
