//! Turns safepoints and static roots into the tables that the reference runtime reads.

use crate::ir::WordSize;
use crate::output::{Atom, AtomKind, Referent, Relocation, RelocationKind, Retention};
use std::sync::Arc;
use tamarack_runtime_abi::{RegSet, tables};

/// Appends a table for each function with safepoints and each data item with roots. `saved` is
/// the set of registers in the slow path's save area.
pub(crate) fn add_tables(atoms: &mut Vec<Atom>, word: WordSize, saved: RegSet) {
    let (frames, roots) = (Arc::from(tables::FRAMES_SECTION), Arc::from(tables::ROOTS_SECTION));
    for owner in 0..atoms.len() {
        let table = |section: &Arc<str>, bytes, relocations| Atom {
            section: Some(section.clone()),
            relocations,
            retention: Retention::With(owner),
            ..Atom::new(AtomKind::ReadOnly, tables::ALIGN, bytes)
        };
        if let Some(info) = atoms[owner].info.as_ref().filter(|info| !info.safepoints.is_empty()) {
            let bytes = tables::encode_frames(&info.safepoints, word.bytes(), saved);
            atoms.push(table(&frames, bytes, vec![into_owner(0, 0)]));
        }
        let ranges = &atoms[owner].roots;
        if !ranges.is_empty() {
            let places = (0..).step_by(tables::ROOT_ENTRY_BYTES as usize);
            let starts = places.zip(ranges).map(|(place, range)| into_owner(place, range.start));
            atoms.push(table(&roots, tables::encode_roots(ranges), starts.collect()));
        }
    }
}

/// Makes the table's 32 bits at `offset` point this many bytes into its owner.
fn into_owner(offset: u32, bytes: u32) -> Relocation {
    Relocation {
        offset,
        kind: RelocationKind::Relative32,
        referent: Referent::Owner,
        addend: bytes as i32,
    }
}
