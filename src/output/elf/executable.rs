//! Static executables.

use super::{File, Section, Symbol};
use crate::output::{AtomKind, Image, LinkError};

pub(crate) fn executable(image: &Image) -> Result<Vec<u8>, LinkError> {
    let mut file =
        File { entry: Some(image.entry), page: image.page, ..File::new(&*image.machine) };
    for (index, section) in image.sections.iter().enumerate() {
        let (address, size) = (section.address, section.size);
        file.sections.push(Section {
            address,
            align: section.align,
            size,
            bytes: section.bytes.as_slice().into(),
            ..Section::loaded(section.name.as_str(), section.kind, section.bytes.is_empty())
        });
        for placed in &section.symbols {
            let code_bit = if placed.kind == AtomKind::Code { image.machine.code_bit() } else { 0 };
            let symbol = Symbol::marker(placed.symbol.as_str(), index, placed.address + code_bit);
            file.symbols.push(symbol.naming(placed.kind, placed.linkage, placed.size));
        }
        if section.kind == AtomKind::Code {
            file.map_code(index, address..address + size, section.islands.iter().cloned());
        }

        // A page belongs to one segment: a second mapping of it would replace the first.
        let shares_page = |last: usize| {
            let before = &image.sections[last];
            (before.address + before.size).next_multiple_of(image.page) > address
        };
        match file.segments.last_mut() {
            _ if size == 0 => {}
            Some((run, _)) if shares_page(run.end - 1) => run.end = index + 1,
            _ => file.segments.push((index..index + 1, section.load_address)),
        }
    }
    for (name, bytes) in &image.debug_sections {
        file.sections.push(Section::unloaded(*name, object::elf::SHT_PROGBITS, bytes));
    }
    file.encode()
}
