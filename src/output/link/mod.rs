//! The one linker.
//!
//! [`graph`] resolves symbols and finds what is reachable. [`placement`] gathers that into blocks
//! and relocates them, at addresses that come from a [`Layout`] or from the arena of a `Jit`.

pub(super) mod graph;
mod layout;
pub(super) mod placement;

pub use layout::{Contents, Layout, Region};

use super::{Image, LinkError, Object, elf};
use crate::ir::Symbol;
use graph::{Graph, Roots};

/// Objects to link, and what to keep of them.
///
/// An atom is kept if it can be reached from the entry, from a symbol given to [`keep`], from a
/// section that the layout names, or from an atom that is [always](super::Retention::Always) kept.
/// Only what is kept needs its imports defined.
///
/// The linker defines `__start_NAME` and `__stop_NAME` as the bounds of the section `NAME`, which
/// are equal if there is no such section. Using either keeps the section's atoms, except those
/// that are kept [with](super::Retention::With) an owner. A section that has only such atoms is
/// sorted by the addresses of their owners.
///
/// [`keep`]: Linker::keep
#[derive(Clone)]
pub struct Linker<'a> {
    objects: Vec<&'a Object>,
    kept: Vec<Symbol>,
    keeps_exports: bool,
    sealed: Vec<&'a str>,
}

impl<'a> Linker<'a> {
    /// A linker for these objects, whose atoms are laid out in this order.
    pub fn new(objects: impl IntoIterator<Item = &'a Object>) -> Linker<'a> {
        Linker {
            objects: objects.into_iter().collect(),
            kept: Vec::new(),
            keeps_exports: false,
            sealed: Vec::new(),
        }
    }

    /// Keeps an exported symbol.
    #[must_use]
    pub fn keep(mut self, symbol: impl Into<Symbol>) -> Linker<'a> {
        self.kept.push(symbol.into());
        self
    }

    /// Keeps every exported symbol.
    #[must_use]
    pub fn keep_exports(mut self) -> Linker<'a> {
        self.keeps_exports = true;
        self
    }

    /// Promises that no other object adds to a section of constants. A
    /// [relocatable](Linker::relocatable) object then has it as `.rodata.NAME` and defines its
    /// bounds, so that a linker script which knows only the usual sections will do.
    #[must_use]
    pub fn seal(mut self, section: &'a str) -> Linker<'a> {
        self.sealed.push(section);
        self
    }

    /// Lays the program out in memory and relocates it. Execution starts at the symbol `entry`.
    pub fn link(&self, layout: &Layout, entry: &str) -> Result<Image, LinkError> {
        let mut graph = self.graph()?;
        let start = graph.keep_export(entry)?;
        layout.sections().for_each(|name| graph.keep_section(name));
        graph.trace();
        layout.place(&graph, start)
    }

    /// Writes what is kept as one relocatable ELF object. What no object defines stays undefined.
    pub fn relocatable(&self) -> Result<Vec<u8>, LinkError> {
        elf::relocatable(&self.graph()?, &self.sealed)
    }

    /// The symbols that what is kept uses and no object defines, apart from section bounds.
    pub fn imports(&self) -> Result<Vec<Symbol>, LinkError> {
        let imports = self.graph()?.imports.into_iter().map(|import| import.symbol);
        Ok(imports.filter(|symbol| graph::section_bound(symbol).is_none()).cloned().collect())
    }

    pub(super) fn graph(&self) -> Result<Graph<'a>, LinkError> {
        let roots = if self.keeps_exports { Roots::Exports } else { Roots::Retained };
        let mut graph = Graph::new(&self.objects, roots)?;
        for symbol in &self.kept {
            graph.keep_export(symbol.as_str())?;
        }
        graph.trace();
        Ok(graph)
    }
}

impl Object {
    /// The whole object as a relocatable ELF file, with one section for each function or data item.
    pub fn to_elf(&self) -> Result<Vec<u8>, LinkError> {
        let mut graph = Graph::new(&[self], Roots::Everything)?;
        graph.trace();
        elf::relocatable(&graph, &[])
    }
}
