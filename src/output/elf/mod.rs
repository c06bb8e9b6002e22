//! ELF files. This module encodes sections, symbols and segments; its children choose them.

mod executable;
mod relocatable;

pub(super) use executable::executable;
pub(super) use relocatable::relocatable;

use super::{AtomKind, ElfFormat, LinkError, Machine};
use crate::ir::{Linkage, WordSize};
use object::write::elf::{
    FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer,
};
use object::{Endianness, elf};
use std::borrow::Cow;
use std::ops::Range;

struct File<'a> {
    format: ElfFormat,
    word: WordSize,
    /// Where an executable starts. An object has no entry.
    entry: Option<u64>,
    /// A section's offset in the file is congruent to its address, modulo this.
    page: u64,
    sections: Vec<Section<'a>>,
    symbols: Vec<Symbol<'a>>,
    /// The runs of sections that are loaded together, each with its load address.
    segments: Vec<(Range<usize>, u64)>,
}

struct Section<'a> {
    name: Cow<'a, str>,
    kind: elf::SectionType,
    flags: elf::SectionFlags,
    address: u64,
    align: u64,
    size: u64,
    bytes: Cow<'a, [u8]>,
    /// The section that this one is kept and ordered with.
    owner: Option<usize>,
    /// Each `r_sym` is an index into the file's `symbols`.
    relocations: Vec<Rel>,
}

struct Symbol<'a> {
    name: &'a str,
    /// None if it is undefined.
    section: Option<usize>,
    linkage: Linkage,
    kind: elf::SymbolType,
    visibility: elf::SymbolVisibility,
    value: u64,
    size: u64,
}

impl<'a> Section<'a> {
    /// An empty section that programs load.
    fn loaded(name: impl Into<Cow<'a, str>>, kind: AtomKind, blank: bool) -> Section<'a> {
        let flags = match kind {
            AtomKind::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            AtomKind::ReadOnly => elf::SHF_ALLOC,
            AtomKind::Writable => elf::SHF_ALLOC | elf::SHF_WRITE,
        };
        let kind = if blank { elf::SHT_NOBITS } else { elf::SHT_PROGBITS };
        Section { flags, ..Section::unloaded(name, kind, &[][..]) }
    }

    fn unloaded(
        name: impl Into<Cow<'a, str>>,
        kind: elf::SectionType,
        bytes: impl Into<Cow<'a, [u8]>>,
    ) -> Section<'a> {
        let bytes = bytes.into();
        Section {
            name: name.into(),
            kind,
            flags: elf::SectionFlags(0),
            address: 0,
            align: 1,
            size: bytes.len() as u64,
            bytes,
            owner: None,
            relocations: Vec::new(),
        }
    }
}

impl<'a> Symbol<'a> {
    /// A local symbol with no type or size.
    fn marker(name: &'a str, section: usize, value: u64) -> Symbol<'a> {
        Symbol {
            name,
            section: Some(section),
            linkage: Linkage::Local,
            kind: elf::STT_NOTYPE,
            visibility: elf::STV_DEFAULT,
            value,
            size: 0,
        }
    }

    /// This symbol as the name of `size` bytes of code or data.
    fn naming(self, kind: AtomKind, linkage: Linkage, size: u64) -> Symbol<'a> {
        let kind = if kind == AtomKind::Code { elf::STT_FUNC } else { elf::STT_OBJECT };
        Symbol { kind, linkage, size, ..self }
    }
}

impl<'a> File<'a> {
    fn new(machine: &dyn Machine) -> File<'a> {
        File {
            format: machine.elf(),
            word: machine.word(),
            entry: None,
            page: 1,
            sections: Vec::new(),
            symbols: Vec::new(),
            segments: Vec::new(),
        }
    }

    /// Marks which of the `code` in a section is instructions, on targets that do so.
    fn map_code(
        &mut self,
        section: usize,
        code: Range<u64>,
        islands: impl Iterator<Item = Range<u64>>,
    ) {
        let Some((instructions, data)) = self.format.mapping_symbols else { return };
        let mut start = code.start;
        for island in islands.chain(std::iter::once(code.end..code.end)) {
            if start < island.start {
                self.symbols.push(Symbol::marker(instructions, section, start));
            }
            if !island.is_empty() {
                self.symbols.push(Symbol::marker(data, section, island.start));
            }
            start = island.end;
        }
    }

    fn encode(mut self) -> Result<Vec<u8>, LinkError> {
        for extra in self.format.extra_sections {
            let kind = elf::SectionType(extra.kind);
            self.sections.push(Section::unloaded(extra.name, kind, extra.bytes));
        }
        let mut bytes = Vec::new();
        self.write(&mut bytes).map_err(|error| LinkError::Format(error.to_string()))?;
        Ok(bytes)
    }

    fn write(&self, bytes: &mut Vec<u8>) -> object::write::Result<()> {
        let rela = self.format.explicit_addends;
        let prefix = if rela { ".rela" } else { ".rel" };
        let relocated: Vec<_> = (self.sections.iter().enumerate())
            .filter(|(_, section)| !section.relocations.is_empty())
            .map(|(index, section)| (index, format!("{prefix}{}", section.name)))
            .collect();
        // Local symbols come first. Sections keep their order, after the null section.
        let mut order: Vec<usize> = (0..self.symbols.len()).collect();
        order.sort_by_key(|&symbol| self.symbols[symbol].linkage != Linkage::Local);
        let locals = order.partition_point(|&it| self.symbols[it].linkage == Linkage::Local);
        let number = |section: usize| SectionIndex(section as u32 + 1);

        let mut out = Writer::new(Endianness::Little, self.word == WordSize::Bits64, bytes);
        out.reserve_file_header();
        out.reserve_program_headers(
            self.segments.len() as u32 + u32::from(self.has_stack_header()),
        );
        out.reserve_null_section_index();
        let offsets = self.reserve_contents(&mut out);
        let names: Vec<_> =
            self.sections.iter().map(|it| out.add_section_name(it.name.as_bytes())).collect();
        out.reserve_null_symbol_index();
        let mut symbol_numbers = vec![0; order.len()];
        let mut symbol_names = Vec::with_capacity(order.len());
        for &index in &order {
            let Symbol { name, section, .. } = self.symbols[index];
            symbol_numbers[index] = out.reserve_symbol_index(section.map(number)).0;
            symbol_names.push((!name.is_empty()).then(|| out.add_string(name.as_bytes())));
        }
        let mut tables = Vec::with_capacity(relocated.len());
        for (section, name) in &relocated {
            out.reserve_section_index();
            let count = self.sections[*section].relocations.len();
            let offset = out.reserve_relocations(count, rela);
            tables.push((out.add_section_name(name.as_bytes()), *section, offset, count));
        }
        let symtab = out.reserve_symtab_section_index();
        out.reserve_symtab();
        if out.symtab_shndx_needed() {
            out.reserve_symtab_shndx_section_index();
        }
        out.reserve_symtab_shndx();
        out.reserve_strtab_section_index();
        out.reserve_strtab()?;
        out.reserve_shstrtab_section_index();
        out.reserve_shstrtab()?;
        out.reserve_section_headers();

        out.write_file_header(&self.header())?;
        self.write_segments(&mut out, &offsets);
        for (section, &offset) in self.sections.iter().zip(&offsets) {
            if !section.bytes.is_empty() {
                out.pad_until(offset);
                out.write(&section.bytes);
            }
        }
        for (section, _) in &relocated {
            out.write_align_relocation();
            for relocation in &self.sections[*section].relocations {
                let r_sym = symbol_numbers[relocation.r_sym as usize];
                out.write_relocation(rela, &Rel { r_sym, ..*relocation });
            }
        }
        out.write_null_symbol();
        for (symbol, name) in order.iter().map(|&it| &self.symbols[it]).zip(symbol_names) {
            let local = symbol.linkage == Linkage::Local;
            let binding = if local { elf::STB_LOCAL } else { elf::STB_GLOBAL };
            out.write_symbol(&Sym {
                section: symbol.section.map(|section| number(section).0),
                st_name: out.string_offset(name),
                st_info: elf::SymbolInfo::new(binding, symbol.kind),
                st_other: elf::SymbolOther(0).with_visibility(symbol.visibility),
                st_shndx: elf::SHN_UNDEF,
                st_value: symbol.value,
                st_size: symbol.size,
            });
        }
        out.write_symtab_shndx();
        out.write_strtab();
        out.write_shstrtab();

        out.write_null_section_header();
        for ((section, name), sh_offset) in self.sections.iter().zip(names).zip(offsets) {
            out.write_section_header(&SectionHeader {
                sh_name: out.section_name_offset(Some(name)),
                sh_type: section.kind,
                sh_flags: section.flags,
                sh_addr: section.address,
                sh_offset,
                sh_size: section.size,
                sh_link: section.owner.map_or(0, |owner| number(owner).0),
                sh_info: 0,
                sh_addralign: section.align,
                sh_entsize: 0,
            });
        }
        for (name, section, offset, count) in tables {
            out.write_relocation_section_header(name, number(section), symtab, offset, count, rela);
        }
        out.write_symtab_section_header(locals as u32 + 1);
        out.write_symtab_shndx_section_header();
        out.write_strtab_section_header();
        out.write_shstrtab_section_header();
        Ok(())
    }

    fn header(&self) -> FileHeader {
        // GNU ld heeds the flag that retains a section only in a file that is marked as GNU's.
        let retains = self.sections.iter().any(|it| it.flags.contains(elf::SHF_GNU_RETAIN));
        FileHeader {
            os_abi: if retains { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            abi_version: 0,
            e_type: if self.entry.is_some() { elf::ET_EXEC } else { elf::ET_REL },
            e_machine: elf::Machine(self.format.machine),
            e_entry: self.entry.unwrap_or(0),
            e_flags: elf::FileFlags(self.format.flags),
        }
    }

    /// Reserves an index and room for each section, and returns their offsets in the file.
    fn reserve_contents(&self, out: &mut Writer<'_>) -> Vec<u64> {
        let reserve = |section: &Section<'_>| {
            out.reserve_section_index();
            let loaded = section.flags.contains(elf::SHF_ALLOC);
            let modulus = if loaded { section.align.max(self.page) } else { section.align };
            let end = out.reserved_len();
            let offset = end + (section.address.wrapping_sub(end) & (modulus - 1));
            if !section.bytes.is_empty() {
                out.reserve_until(offset + section.bytes.len() as u64);
            }
            offset
        };
        self.sections.iter().map(reserve).collect()
    }

    /// Whether to say that the stack is not executable, which only protected memory can heed.
    fn has_stack_header(&self) -> bool {
        self.page > 1
    }

    fn write_segments(&self, out: &mut Writer<'_>, offsets: &[u64]) {
        out.write_align_program_headers();
        for (run, load_address) in &self.segments {
            let sections = &self.sections[run.clone()];
            let (first, last) = (&sections[0], &sections[sections.len() - 1]);
            let loaded = sections.iter().rfind(|section| !section.bytes.is_empty());
            let mut p_flags = elf::PF_R;
            if first.flags.contains(elf::SHF_WRITE) {
                p_flags |= elf::PF_W;
            }
            if first.flags.contains(elf::SHF_EXECINSTR) {
                p_flags |= elf::PF_X;
            }
            out.write_program_header(&ProgramHeader {
                p_type: elf::PT_LOAD,
                p_flags,
                p_offset: offsets[run.start],
                p_vaddr: first.address,
                p_paddr: *load_address,
                p_filesz: loaded.map_or(0, |it| it.address + it.size - first.address),
                p_memsz: last.address + last.size - first.address,
                p_align: self.page.max(first.align),
            });
        }
        if self.has_stack_header() {
            out.write_program_header(&ProgramHeader {
                p_type: elf::PT_GNU_STACK,
                p_flags: elf::PF_R | elf::PF_W,
                p_offset: 0,
                p_vaddr: 0,
                p_paddr: 0,
                p_filesz: 0,
                p_memsz: 0,
                p_align: 16,
            });
        }
    }
}
