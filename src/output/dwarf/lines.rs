//! The compilation unit: a name for each function, and the line table.

use super::Subject;
use crate::ir::{Linkage, Position};
use gimli::write::{AttributeValue, DwarfUnit, FileId, LineProgram, LineString, Range, RangeList};
use gimli::{Encoding, LineEncoding, constants};
use rustc_hash::FxHashMap;

pub(super) fn unit(encoding: Encoding, subjects: &[Subject<'_>]) -> DwarfUnit {
    let mut dwarf = DwarfUnit::new(encoding);
    let first = subjects.iter().rev().find_map(|subject| subject.info.positions.first());
    let name = text(first.map_or("", |position| &position.file));
    // Paths stay as the front end gave them, so that the output does not depend on the directory.
    let (directory, file) = (LineString::String(text(".")), LineString::String(name.clone()));
    let program = LineProgram::new(encoding, LineEncoding::default(), directory, None, file, None);
    let mut lines = Lines { program, files: FxHashMap::default() };

    let root = dwarf.unit.root();
    for subject in subjects {
        lines.add_sequence(subject);
        let label = subject.atom.labels.first();
        let definition =
            subject.info.definition.and_then(|it| subject.info.positions.get(it as usize));
        let source_name = definition.and_then(|position| position.function.as_deref());
        let name = source_name.or(label.map(|label| label.symbol.as_str())).unwrap_or_default();
        let entry = dwarf.unit.add(root, constants::DW_TAG_subprogram);
        let entry = dwarf.unit.get_mut(entry);
        entry.set(constants::DW_AT_name, AttributeValue::String(text(name)));
        entry.set(constants::DW_AT_low_pc, AttributeValue::Address(subject.entry_address()));
        entry.set(constants::DW_AT_high_pc, AttributeValue::Udata(subject.length().into()));
        if label.is_some_and(|label| label.linkage == Linkage::Export) {
            entry.set(constants::DW_AT_external, AttributeValue::FlagPresent);
        }
        if let Some(position) = definition {
            entry.set(
                constants::DW_AT_decl_file,
                AttributeValue::FileIndex(Some(lines.file(position))),
            );
            entry.set(constants::DW_AT_decl_line, AttributeValue::Udata(position.line.into()));
        }
    }

    let extent =
        |it: &Subject| Range::StartLength { begin: it.entry_address(), length: it.length().into() };
    let ranges = dwarf.unit.ranges.add(RangeList(subjects.iter().map(extent).collect()));
    let root = dwarf.unit.get_mut(root);
    root.set(constants::DW_AT_producer, AttributeValue::String(text("tamarack")));
    root.set(constants::DW_AT_name, AttributeValue::String(name));
    root.set(constants::DW_AT_comp_dir, AttributeValue::String(text(".")));
    root.set(constants::DW_AT_low_pc, AttributeValue::Address(gimli::write::Address::Constant(0)));
    root.set(constants::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    dwarf.unit.line_program = lines.program;
    dwarf
}

/// A DWARF string, which can be neither empty nor hold a NUL.
fn text(text: &str) -> Vec<u8> {
    if text.is_empty() { "?".into() } else { text.replace('\0', "?").into() }
}

struct Lines<'a> {
    program: LineProgram,
    files: FxHashMap<&'a str, FileId>,
}

impl<'a> Lines<'a> {
    fn file(&mut self, position: &'a Position) -> FileId {
        *self.files.entry(&position.file).or_insert_with(|| {
            let directory = self.program.default_directory();
            self.program.add_file(LineString::String(text(&position.file)), directory, None)
        })
    }

    fn add_sequence(&mut self, subject: &Subject<'a>) {
        let (info, entry) = (subject.info, subject.entry());
        let start = info.definition.map(|definition| (entry, definition));
        let changes = info.lines.iter().filter_map(|&(offset, position)| Some((offset, position?)));
        let rows = start
            .into_iter()
            .chain(changes)
            .filter(|row| (entry..subject.atom.size).contains(&row.0));
        for (offset, position) in rows {
            let Some(position) = info.positions.get(position as usize) else { continue };
            if !self.program.in_sequence() {
                self.program.begin_sequence(Some(subject.entry_address()));
            }
            let file = self.file(position);
            let row = self.program.row();
            (row.address_offset, row.file) = ((offset - entry).into(), file);
            (row.line, row.column) = (position.line.into(), position.column.into());
            self.program.generate_row();
        }
        if self.program.in_sequence() {
            self.program.end_sequence(subject.length().into());
        }
    }
}
