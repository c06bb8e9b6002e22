//! Objects for the system's linker.

use super::{File, Section, Symbol};
use crate::ir::Linkage;
use crate::output::dwarf::{self, Subject};
use crate::output::link::graph::{Bound, Graph, Target, section_bound, width};
use crate::output::link::placement::store;
use crate::output::{Atom, AtomKind, LinkError, Relocation, RelocationKind, Retention};
use gimli::write::{Address, RelocationTarget};
use object::elf;
use object::write::elf::Rel;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) fn relocatable(graph: &Graph<'_>, sealed: &[&str]) -> Result<Vec<u8>, LinkError> {
    let file = File::new(&**graph.machine);
    let homes = vec![Home::default(); graph.nodes.len()];
    let mut writer =
        Writer { graph, sealed, file, homes, first_import: 0, anchors: FxHashMap::default() };
    for nodes in groups(graph, sealed) {
        writer.add_section(&nodes)?;
    }
    writer.add_imports();
    for (index, node) in graph.kept() {
        let section = writer.homes[index].section;
        let owner = node.owner.filter(|_| !is_sealed(node.atom, sealed));
        writer.file.sections[section].owner = owner.map(|owner| writer.homes[owner].section);
        for (relocation, target) in graph.relocations(index) {
            writer.add_relocation(index, relocation, target)?;
        }
    }
    writer.add_debug_info()?;
    writer.file.encode()
}

/// The nodes of each section. Those that name a section share it, unless they have an owner to
/// be dropped with and it is not sealed.
fn groups(graph: &Graph<'_>, sealed: &[&str]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut shared = FxHashMap::default();
    for (index, node) in graph.kept() {
        let group = match (&node.atom.section, node.owner) {
            (Some(name), owner) if owner.is_none() || is_sealed(node.atom, sealed) => {
                *shared.entry(name).or_insert(groups.len())
            }
            _ => groups.len(),
        };
        match groups.get_mut(group) {
            Some(nodes) => nodes.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups
}

fn is_sealed(atom: &Atom, sealed: &[&str]) -> bool {
    atom.section.as_deref().is_some_and(|name| sealed.contains(&name))
}

fn sealed_name(section: &str) -> String {
    format!(".rodata.{section}")
}

struct Writer<'g, 'a> {
    sealed: &'g [&'g str],
    graph: &'g Graph<'a>,
    file: File<'a>,
    homes: Vec<Home>,
    /// The symbol of the first import. The others follow it.
    first_import: usize,
    /// The symbols that stand for sections.
    anchors: FxHashMap<usize, usize>,
}

/// Where a node is in the file.
#[derive(Clone, Copy, Default)]
struct Home {
    section: usize,
    offset: u64,
    first_symbol: usize,
}

impl<'a> Writer<'_, 'a> {
    fn add_section(&mut self, nodes: &[usize]) -> Result<(), LinkError> {
        let graph = self.graph;
        let atoms = || nodes.iter().map(|&node| graph.nodes[node].atom);
        let first = &graph.nodes[nodes[0]];
        let given = first.atom.section.as_deref();
        let kind = graph.common_kind(given.unwrap_or_default(), nodes)?;
        let has_address =
            |atom: &Atom| atom.relocations.iter().any(|it| it.kind == RelocationKind::Absolute);
        // The dynamic loader writes addresses, so constants that hold one are writable at first.
        let patched = self.file.format.position_independent
            && kind == AtomKind::ReadOnly
            && atoms().any(has_address);
        let blank = first.atom.is_blank();
        let prefix = match kind {
            AtomKind::Code => ".text",
            AtomKind::ReadOnly if patched => ".data.rel.ro",
            AtomKind::ReadOnly => ".rodata",
            AtomKind::Writable if blank => ".bss",
            AtomKind::Writable => ".data",
        };
        // Linker scripts give meaning to dots: data called `rel.ro` must not become read-only.
        let own = || format!("{prefix}.{}", first.atom.name().as_str().replace('.', "_")).into();
        let name = given.map_or_else(own, std::borrow::Cow::from);
        let mut section =
            Section::loaded(name, if patched { AtomKind::Writable } else { kind }, blank);
        if is_sealed(first.atom, self.sealed) {
            section.name = sealed_name(&section.name).into();
        } else if first.owner.is_some() {
            section.flags |= elf::SHF_LINK_ORDER;
        } else if given.is_some_and(has_bounds)
            || atoms().any(|it| it.retention == Retention::Always)
        {
            section.flags |= elf::SHF_GNU_RETAIN;
        }

        let index = self.file.sections.len();
        for (&node, atom) in nodes.iter().zip(atoms()) {
            let offset = section.size.next_multiple_of(atom.align.into());
            section.size = offset + u64::from(atom.size);
            section.align = section.align.max(atom.align.into());
            if !blank {
                let bytes = section.bytes.to_mut();
                bytes.resize(offset as usize, 0);
                bytes.extend_from_slice(&atom.bytes);
                bytes.resize(section.size as usize, 0);
            }
            self.homes[node] =
                Home { section: index, offset, first_symbol: self.file.symbols.len() };
            self.add_symbols(node, atom);
        }
        self.file.sections.push(section);
        Ok(())
    }

    fn add_symbols(&mut self, node: usize, atom: &'a Atom) {
        let Home { section, offset, .. } = self.homes[node];
        for (index, (label, size)) in atom.sized_labels().enumerate() {
            let value = offset + self.graph.label_value(node, index);
            let symbol = Symbol::marker(label.symbol.as_str(), section, value);
            let mut symbol = symbol.naming(atom.kind, label.linkage, size.into());
            // Code reaches its module's data directly, so no executable may take a copy of it.
            if self.file.format.position_independent
                && (atom.kind, label.linkage) == (AtomKind::Writable, Linkage::Export)
            {
                symbol.visibility = elf::STV_PROTECTED;
            }
            self.file.symbols.push(symbol);
        }
        if atom.kind == AtomKind::Code {
            let at = |within: u32| offset + u64::from(within);
            let islands = atom.islands().iter().map(|island| at(island.start)..at(island.end));
            self.file.map_code(section, at(0)..at(atom.size), islands);
        }
    }

    fn add_imports(&mut self) {
        self.first_import = self.file.symbols.len();
        let mut bounded = FxHashSet::default();
        for import in &self.graph.imports {
            let mut symbol = Symbol::marker(import.symbol.as_str(), 0, 0);
            (symbol.section, symbol.linkage) = (None, Linkage::Export);
            let bound = section_bound(import.symbol);
            if let Some((name, bound)) = bound.filter(|bound| self.sealed.contains(&bound.0)) {
                let (name, sections) = (sealed_name(name), &mut self.file.sections);
                let index = sections.iter().position(|it| it.name == name).unwrap_or_else(|| {
                    sections.push(Section::loaded(name, AtomKind::ReadOnly, false));
                    sections.len() - 1
                });
                let offset = if let Bound::Stop = bound { sections[index].size } else { 0 };
                symbol = Symbol::marker(import.symbol.as_str(), index, offset);
            } else if let Some((name, _)) = bound {
                // Each executable and library has its own bounds, which exist only if some
                // section of that name survives.
                symbol.visibility = elf::STV_HIDDEN;
                if has_bounds(name) && bounded.insert(name) {
                    let mut empty = Section::loaded(name, AtomKind::ReadOnly, false);
                    empty.flags |= elf::SHF_GNU_RETAIN;
                    self.file.sections.push(empty);
                }
            }
            self.file.symbols.push(symbol);
        }
    }

    /// The symbol and addend that stand for a target.
    fn reference(&mut self, target: Target, kind: RelocationKind) -> (usize, u64) {
        // What an object defines binds within it: no shared library may replace it.
        let by_name =
            !self.file.format.position_independent || kind == RelocationKind::GotRelative32;
        let (node, within) = match target {
            Target::Import(import) => return (self.first_import + import, 0),
            Target::Label { node, label } if by_name => {
                return (self.homes[node].first_symbol + label, 0);
            }
            Target::Label { node, label } => (node, self.graph.label_value(node, label)),
            Target::Start { node } => (node, 0),
        };
        let Home { section, offset, .. } = self.homes[node];
        (self.anchor(section), offset + within)
    }

    /// The symbol that stands for a section.
    fn anchor(&mut self, section: usize) -> usize {
        *self.anchors.entry(section).or_insert_with(|| {
            let symbol = Symbol { kind: elf::STT_SECTION, ..Symbol::marker("", section, 0) };
            self.file.symbols.push(symbol);
            self.file.symbols.len() - 1
        })
    }

    fn add_debug_info(&mut self) -> Result<(), LinkError> {
        let (machine, format) = (&**self.graph.machine, self.file.format);
        let subjects = self.graph.kept().filter_map(|(index, node)| {
            let Home { section, offset, .. } = self.homes[index];
            Subject::new(node.atom, Address::Symbol { symbol: section, addend: offset as i64 })
        });
        let sections =
            dwarf::sections(machine, &subjects.collect::<Vec<_>>(), format.position_independent)?;
        let (first, ids): (_, Vec<_>) =
            (self.file.sections.len(), sections.iter().map(|it| it.0).collect());
        for (id, contents) in sections {
            let mut section =
                Section::unloaded(id.name(), elf::SHT_PROGBITS, contents.bytes.into_vec());
            if id == gimli::SectionId::EhFrame {
                (section.flags, section.align) = (elf::SHF_ALLOC, machine.word().bytes().into());
            }
            for relocation in contents.relocations {
                let (target, number) = match relocation.target {
                    RelocationTarget::Symbol(code) if relocation.eh_pe.is_some() => {
                        (code, format.relative32)
                    }
                    RelocationTarget::Symbol(code) => (code, format.absolute),
                    RelocationTarget::Section(id) => {
                        let index = ids.iter().position(|&it| it == id);
                        (
                            first + index.expect("a section in use is not empty"),
                            machine.offset_relocation(),
                        )
                    }
                };
                if !format.explicit_addends {
                    let place = &mut section.bytes.to_mut()[relocation.offset..];
                    store(place, relocation.addend as u64, relocation.size.into());
                }
                section.relocations.push(Rel {
                    r_offset: relocation.offset as u64,
                    r_sym: self.anchor(target) as u32,
                    r_type: elf::RelocationType(number),
                    r_addend: relocation.addend,
                });
            }
            self.file.sections.push(section);
        }
        Ok(())
    }

    fn add_relocation(
        &mut self,
        node: usize,
        relocation: &Relocation,
        target: Target,
    ) -> Result<(), LinkError> {
        let (format, machine) = (self.file.format, self.graph.machine);
        let name = || self.graph.nodes[node].atom.name();
        let unsupported = || LinkError::BadAtom(name(), "has a relocation that ELF cannot express");
        let number = match relocation.kind {
            RelocationKind::Absolute => format.absolute,
            RelocationKind::Relative32 => format.relative32,
            RelocationKind::Call => format.call,
            RelocationKind::GotRelative32 => {
                let named = !matches!(target, Target::Start { .. });
                format.got_relative32.filter(|_| named).ok_or_else(unsupported)?
            }
        };
        let (symbol, within) = self.reference(target, relocation.kind);
        let mut addend = within as i64 + i64::from(relocation.addend);
        let Home { section, offset, .. } = self.homes[node];
        let section = &mut self.file.sections[section];
        let r_offset = offset + u64::from(relocation.offset);

        // An implicit addend is what linking would write if place and symbol were at one address.
        let place = &mut section.bytes.to_mut()[r_offset as usize..];
        match (format.explicit_addends, relocation.kind) {
            (true, RelocationKind::Call) => addend += format.call_bias,
            (true, _) => {}
            (false, RelocationKind::Call) => {
                let origin: u64 = 1 << 31;
                if !machine.patch_call(place, origin, origin.wrapping_add_signed(addend)) {
                    let name = self.graph.nodes[node].atom.name();
                    return Err(LinkError::BadAtom(name, "has a call whose addend is too large"));
                }
            }
            (false, kind) => store(place, addend as u64, width(kind, machine.word())),
        }
        let r_type = elf::RelocationType(number);
        section.relocations.push(Rel { r_offset, r_sym: symbol as u32, r_type, r_addend: addend });
        Ok(())
    }
}

/// Whether the system's linkers define `__start_NAME` and `__stop_NAME` for a section.
fn has_bounds(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
