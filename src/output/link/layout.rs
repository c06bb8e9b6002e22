//! Described memory, and how a program is laid out in it.

use super::graph::{Bound, Graph, Import, Target, section_bound};
use super::placement::{Block, Placement, word_max};
use crate::ir::{Symbol, WordSize};
use crate::output::{Image, LinkError, PlacedSymbol, Section, Usage};

/// Where the parts of a program go.
///
/// The linker defines these word-aligned symbols for start-up code: `__data_start` and
/// `__data_end` around [`Contents::Data`], `__data_load` where its initial values are loaded, and
/// `__bss_start` and `__bss_end` around [`Contents::Zeros`].
///
/// ```
/// use tamarack::output::{Contents::*, Layout, Region};
///
/// let stack = Reserved { name: "stack".into(), size: 8 << 10 };
/// let layout = Layout::new([
///     Region::new("flash", 0, 256 << 10, [Section("vectors".into()), Code, Constants, DataImage]),
///     Region::new("RAM", 0x2000_0000, 16 << 10, [stack, Data, Zeros]),
/// ]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The memories. Those that have contents must not overlap.
    pub regions: Vec<Region>,
    /// The unit of memory protection, a power of two: contents that need different permissions
    /// do not share one.
    pub page: u64,
    /// Symbols at fixed addresses, such as routines in ROM. Objects may define them otherwise.
    pub symbols: Vec<(Symbol, u64)>,
}

/// A range of addresses, filled from its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// What messages call it.
    pub name: String,
    /// Its first address.
    pub start: u64,
    /// Its size in bytes.
    pub size: u64,
    /// What it holds, in order.
    pub contents: Vec<Contents>,
}

/// A part of a program. Each may appear once in a layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// The atoms of this section, which are all kept. Other sections go with their kind.
    Section(String),
    /// Code.
    Code,
    /// Read-only data.
    Constants,
    /// Writable data with initial values.
    Data,
    /// Writable data that starts as zeros.
    Zeros,
    /// The initial values of [`Contents::Data`], for start-up code to copy. Without this, they
    /// are loaded in place.
    DataImage,
    /// Space that start-up need not clear, such as a stack. Its bounds are multiples of 16, and
    /// are named `__start_NAME` and `__stop_NAME`.
    Reserved {
        /// The `NAME` of its bounds.
        name: String,
        /// Its size in bytes.
        size: u64,
    },
    /// Like [`Contents::Reserved`], up to the end of the region.
    Rest {
        /// The `NAME` of its bounds.
        name: String,
        /// Its least size in bytes.
        least: u64,
    },
}

const RESERVED_ALIGN: u64 = 16;

impl Region {
    /// A region.
    pub fn new(name: &str, start: u64, size: u64, contents: impl Into<Vec<Contents>>) -> Region {
        Region { name: name.into(), start, size, contents: contents.into() }
    }

    fn end(&self) -> u64 {
        self.start.saturating_add(self.size)
    }
}

impl Contents {
    fn name(&self) -> &str {
        match self {
            Contents::Code => ".text",
            Contents::Constants => ".rodata",
            Contents::Data => ".data",
            Contents::Zeros => ".bss",
            Contents::DataImage => ".data.image",
            Contents::Section(name)
            | Contents::Reserved { name, .. }
            | Contents::Rest { name, .. } => name,
        }
    }
}

impl Layout {
    /// A layout for memory with no protection and no fixed symbols.
    pub fn new(regions: impl Into<Vec<Region>>) -> Layout {
        Layout { regions: regions.into(), page: 1, symbols: Vec::new() }
    }

    /// The whole program in at most `size` bytes from `address`: code, constants, data and zeros.
    pub fn contiguous(address: u64, size: u64) -> Layout {
        let contents = [Contents::Code, Contents::Constants, Contents::Data, Contents::Zeros];
        Layout::new([Region::new("memory", address, size, contents)])
    }

    /// The sections that it names.
    pub(super) fn sections(&self) -> impl Iterator<Item = &str> {
        let contents = self.regions.iter().flat_map(|region| &region.contents);
        contents.filter(|contents| matches!(contents, Contents::Section(_))).map(Contents::name)
    }

    /// The regions that have contents, by ascending address.
    fn checked_regions(&self, word: WordSize) -> Result<Vec<&Region>, LinkError> {
        let bad = |fault: String| Err(LinkError::BadLayout(fault));
        let mut regions: Vec<_> =
            self.regions.iter().filter(|it| !it.contents.is_empty()).collect();
        regions.sort_by_key(|region| region.start);
        let mut names: Vec<_> =
            regions.iter().flat_map(|region| &region.contents).map(Contents::name).collect();
        names.sort_unstable();
        // Half of a 64-bit space is more than any system maps, and keeps sums from overflowing.
        let limit = word_max(word).min(u64::MAX >> 1) + 1;
        if !self.page.is_power_of_two() || self.page > 1 << 30 {
            bad("has a page size that is not a power of two up to 1 GiB".into())
        } else if let Some(region) = regions.iter().find(|region| region.end() > limit) {
            bad(format!("has {} past the last address", region.name))
        } else if let Some(pair) = regions.windows(2).find(|pair| pair[0].end() > pair[1].start) {
            bad(format!("has {} overlapping {}", pair[0].name, pair[1].name))
        } else if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            bad(format!("places {:?} twice", pair[0]))
        } else if names.iter().any(|name| name.is_empty() || name.contains('\0')) {
            bad("has a name that is empty or has a NUL character".into())
        } else {
            Ok(regions)
        }
    }

    pub(super) fn place(&self, graph: &Graph<'_>, entry: Target) -> Result<Image, LinkError> {
        let regions = self.checked_regions(graph.machine.word())?;
        let contents: Vec<_> = regions.iter().flat_map(|region| &region.contents).collect();
        let find = |wanted: Contents| contents.iter().position(|it| **it == wanted);
        let (data, zeros) = (find(Contents::Data), find(Contents::Zeros));
        let data_image = find(Contents::DataImage);
        let mut placement = Placement::new(graph, &contents)?;

        let (usage, imports, bytes) = loop {
            placement.measure();
            if let (Some(data), Some(image)) = (data, data_image) {
                placement.blocks[image].size = placement.blocks[data].size;
            }
            let mut blocks = placement.blocks.iter_mut();
            let usage = regions.iter().map(|region| self.fill(region, &mut blocks));
            let usage = usage.collect::<Result<Vec<_>, _>>()?;

            let bound = |block: Option<usize>, bound| {
                let Block { address, size, .. } = placement.blocks[block?];
                Some(if bound == Bound::Start { address } else { address + size })
            };
            let defined = |import: &Import<'_>| match import.symbol.as_str() {
                "__data_start" => bound(data, Bound::Start),
                "__data_end" => bound(data, Bound::Stop),
                "__data_load" => bound(data_image.or(data), Bound::Start),
                "__bss_start" => bound(zeros, Bound::Start),
                "__bss_end" => bound(zeros, Bound::Stop),
                _ => match section_bound(import.symbol) {
                    Some((name, end)) => bound(reservation(&contents, name), end),
                    None => self.symbols.iter().find(|it| it.0 == *import.symbol).map(|it| it.1),
                },
            };
            let imports = placement.imports(defined)?;
            if let Some(bytes) = placement.relocate(&imports)? {
                break (usage, imports, bytes);
            }
        };

        let mut sections = Vec::new();
        for (index, (block, bytes)) in placement.blocks.iter().zip(bytes).enumerate() {
            if Some(index) == data_image || block.size == 0 && block.nodes.is_empty() {
                continue;
            }
            let loaded = data_image.filter(|_| Some(index) == data).unwrap_or(index);
            let section = Section::describing(contents[index].name(), block, graph, &placement);
            sections.push(Section {
                load_address: placement.blocks[loaded].address,
                bytes,
                ..section
            });
        }
        let entry = placement.value(entry, &imports);
        let functions =
            graph.kept().map(|(index, node)| (node.atom, placement.node_address(index)));
        let debug_sections = crate::output::dwarf::linked(&**graph.machine, functions)?;
        let (machine, page) = (graph.machine.clone(), self.page);
        Ok(Image { machine, entry, page, sections, usage, debug_sections })
    }

    /// Gives addresses to as many of `blocks` as the region has contents.
    fn fill<'b>(
        &self,
        region: &Region,
        blocks: impl Iterator<Item = &'b mut Block>,
    ) -> Result<Usage, LinkError> {
        let align_up = |at: u64, align| at.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        let (mut end, mut spare) = (region.start, 0);
        let mut previous = None;
        for (contents, block) in region.contents.iter().zip(blocks) {
            if let Contents::Reserved { size, .. } | Contents::Rest { least: size, .. } = *contents
            {
                (block.size, block.align) = (align_up(size, RESERVED_ALIGN), RESERVED_ALIGN);
            }
            if block.size > 0 {
                // A loader can put zeros after the contents of a file, but not before them.
                let shares =
                    |(kind, blank): (_, bool)| kind == block.kind && (block.blank || !blank);
                if !previous.is_none_or(shares) {
                    end = align_up(end, self.page);
                }
                previous = Some((block.kind, block.blank));
            }
            block.address = align_up(end, block.align);
            if let Contents::Rest { .. } = contents {
                let room = region.end().saturating_sub(block.address) & !(RESERVED_ALIGN - 1);
                spare = room.saturating_sub(block.size);
                block.size += spare;
            }
            end = block.address.saturating_add(block.size);
        }
        let (name, size) = (region.name.clone(), region.size);
        if end > region.end() {
            return Err(LinkError::DoesNotFit { region: name, size, excess: end - region.end() });
        }
        Ok(Usage { region: name, start: region.start, size, used: end - region.start - spare })
    }
}

fn reservation(contents: &[&Contents], wanted: &str) -> Option<usize> {
    contents.iter().position(|contents| {
        matches!(contents, Contents::Reserved { name, .. } | Contents::Rest { name, .. } if name == wanted)
    })
}

/// Adds the symbols and islands of a node to its section.
impl Section {
    /// The section for a placed block, with its symbols but not its bytes.
    pub(crate) fn describing(
        name: &str,
        block: &Block,
        graph: &Graph<'_>,
        placement: &Placement<'_, '_>,
    ) -> Section {
        let mut section = Section {
            name: name.into(),
            kind: block.kind,
            address: block.address,
            load_address: block.address,
            size: block.size,
            align: block.align,
            bytes: Vec::new(),
            symbols: Vec::new(),
            islands: Vec::new(),
        };
        block.nodes.iter().for_each(|&node| describe(&mut section, graph, placement, node));
        section
    }
}

fn describe(section: &mut Section, graph: &Graph<'_>, placement: &Placement<'_, '_>, node: usize) {
    let (atom, start) = (graph.nodes[node].atom, placement.node_address(node));
    let at = |offset: u32| start + u64::from(offset);
    section.symbols.extend(atom.sized_labels().map(|(label, size)| PlacedSymbol {
        symbol: label.symbol.clone(),
        linkage: label.linkage,
        kind: atom.kind,
        address: at(label.offset),
        size: size.into(),
    }));
    section.islands.extend(atom.islands().iter().map(|island| at(island.start)..at(island.end)));
    section.islands.extend(placement.detour_literals(node));
}
