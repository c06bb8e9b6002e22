//! Code in this process's memory.

#[cfg(feature = "gdb")]
mod gdb;
mod pool;
mod system;

use super::link::graph::{Graph, Target, check_target, section_bound};
use super::link::placement::Placement;
use super::{AtomKind, Contents, LinkError, Linker, Machine, Object};
use crate::ir::{Linkage, Symbol};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;
use system::{Arena, CHUNK, Extent};
use target_lexicon::HOST;

/// Loads compiled modules into this process, and frees them again.
///
/// A module's imports resolve to the exports of modules loaded before it, then to symbols given to
/// [`Jit::define`], then to what the process exports, the C and maths libraries included.
///
/// Loading runs none of the code, so it is safe; calling the code is not. Other threads may run
/// loaded code while modules come and go. A child made by `fork` shares the code with its parent,
/// so from then on only one of the two may use the `Jit`.
pub struct Jit {
    machine: Arc<dyn Machine>,
    arena: Arena,
    /// The exports of loaded modules, and the host's definitions, which have no module.
    symbols: FxHashMap<Symbol, (u64, Option<ModuleId>)>,
    /// What has been found in the process so far.
    found: FxHashMap<Symbol, u64>,
    modules: FxHashMap<ModuleId, Loaded>,
    loads: u64,
}

/// A module in a [`Jit`]. Its number is never used again there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(u64);

struct Loaded {
    extents: Vec<Extent>,
    exports: Vec<Symbol>,
    sections: Vec<(Box<str>, Range<u64>)>,
    /// The modules that it imports from, each once.
    uses: Vec<ModuleId>,
    /// How many modules import from it.
    users: usize,
    #[cfg(feature = "gdb")]
    _symbol_file: Option<gdb::Registration>,
}

/// The most bytes that a [`Jit`] holds at once, at most 2 GiB in all. They are address space, and
/// take memory only when used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    /// For code: 128 MiB by default.
    pub code: u64,
    /// For read-only data: 128 MiB by default.
    pub constants: u64,
    /// For writable data: 256 MiB by default.
    pub data: u64,
}

impl Default for Capacity {
    fn default() -> Capacity {
        Capacity { code: 128 << 20, constants: 128 << 20, data: 256 << 20 }
    }
}

/// Why a [`Jit`] refuses something. It is left as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JitError {
    /// The module cannot be linked.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// This process cannot run the target's code.
    #[error("code for {0} cannot run in this process, which is {HOST}")]
    ForeignTarget(String),
    /// Modules at the two ends of the arena would be out of each other's reach.
    #[error("code and data in memory are limited to 2 GiB in all")]
    TooLarge,
    /// The system refused to map the arena.
    #[error("cannot map memory for code: {0}")]
    Memory(#[from] std::io::Error),
    /// Other modules import from the one to be freed.
    #[error("the module cannot be freed while {0} other modules use it")]
    InUse(usize),
    /// The module has been freed already.
    #[error("the module is not loaded")]
    NotLoaded,
}

impl Jit {
    /// An empty `Jit` with the default capacity.
    pub fn new(machine: &Arc<dyn Machine>) -> Result<Jit, JitError> {
        Jit::with_capacity(machine, Capacity::default())
    }

    /// An empty `Jit`.
    pub fn with_capacity(machine: &Arc<dyn Machine>, capacity: Capacity) -> Result<Jit, JitError> {
        const REACH: u64 = 1 << 31;
        let triple = machine.triple();
        if (triple.architecture, triple.operating_system)
            != (HOST.architecture, HOST.operating_system)
        {
            return Err(JitError::ForeignTarget(triple.to_string()));
        }
        let [code, constants, data] = [capacity.code, capacity.constants, capacity.data]
            .map(|size| size.clamp(1, REACH).next_multiple_of(CHUNK));
        if code + constants + data > REACH {
            return Err(JitError::TooLarge);
        }
        Ok(Jit {
            machine: machine.clone(),
            arena: Arena::new(Capacity { code, constants, data })?,
            symbols: FxHashMap::default(),
            found: FxHashMap::default(),
            modules: FxHashMap::default(),
            loads: 0,
        })
    }

    /// Makes a function or variable of the host, at any address, known to later modules.
    pub fn define(&mut self, name: impl Into<Symbol>, address: *const u8) -> Result<(), JitError> {
        let name = name.into();
        if self.symbols.contains_key(&name) {
            return Err(LinkError::Duplicate(name).into());
        }
        self.symbols.insert(name, (address.expose_provenance() as u64, None));
        Ok(())
    }

    /// Loads what an object exports, and all that this reaches.
    pub fn load(&mut self, object: &Object) -> Result<ModuleId, JitError> {
        self.link(&Linker::new([object]).keep_exports())
    }

    /// Loads what a linker keeps of its objects, as one module.
    pub fn link(&mut self, linker: &Linker<'_>) -> Result<ModuleId, JitError> {
        let graph = linker.graph()?;
        check_target(&*self.machine, &**graph.machine)?;
        if let Some((taken, _)) = exports(&graph).find(|it| self.symbols.contains_key(it.0)) {
            return Err(LinkError::Duplicate(taken.clone()).into());
        }
        let contents = [&Contents::Code, &Contents::Constants, &Contents::Data, &Contents::Zeros];
        let mut placement = Placement::new(&graph, &contents)?;
        let mut extents = Vec::with_capacity(contents.len());
        let is_debugged =
            cfg!(feature = "gdb") && graph.kept().any(|(_, node)| node.atom.has_debug_info());
        let blocks = loop {
            let attempt = self.place(&mut placement, &mut extents, is_debugged);
            if let Ok(Some(blocks)) = attempt {
                break blocks;
            }
            extents.drain(..).for_each(|extent| self.arena.give_back(extent));
            attempt?;
        };
        #[cfg(feature = "gdb")]
        let symbol_file = is_debugged
            .then(|| gdb::symbol_file(&graph, &placement))
            .transpose()
            .inspect_err(|_| extents.drain(..).for_each(|extent| self.arena.give_back(extent)))?;
        extents.iter().zip(blocks).for_each(|(extent, bytes)| self.arena.write(extent, &bytes));
        if is_debugged {
            self.arena.make_patchable(&mut extents[0]);
        }

        let providers =
            graph.imports.iter().filter_map(|import| self.symbols.get(import.symbol)?.1);
        let mut uses: Vec<_> = providers.collect();
        uses.sort_unstable();
        uses.dedup();
        for used in &uses {
            self.modules.entry(*used).and_modify(|used| used.users += 1);
        }
        let id = ModuleId(self.loads);
        self.loads += 1;
        let publish = |(symbol, target): (&Symbol, Target)| {
            self.symbols.insert(symbol.clone(), (placement.value(target, &[]), Some(id)));
            symbol.clone()
        };
        let exports = exports(&graph).map(publish).collect();
        let sections = placement.sections().map(|(name, range)| (name.into(), range)).collect();
        let loaded = Loaded {
            extents,
            exports,
            sections,
            uses,
            users: 0,
            #[cfg(feature = "gdb")]
            _symbol_file: symbol_file.map(gdb::Registration::new),
        };
        self.modules.insert(id, loaded);
        Ok(id)
    }

    /// Takes memory for each block, and relocates them as [`Placement::relocate`] does.
    fn place(
        &mut self,
        placement: &mut Placement<'_, '_>,
        extents: &mut Vec<Extent>,
        is_debugged: bool,
    ) -> Result<Option<Vec<Vec<u8>>>, LinkError> {
        placement.measure();
        for block in &mut placement.blocks {
            let unit =
                if is_debugged && block.kind == AtomKind::Code { system::page_size() } else { 1 };
            let (size, align) = (block.size.next_multiple_of(unit), block.align.max(unit));
            let extent = self.arena.take(block.kind, size, align).map_err(|size| {
                let region = "the memory for loaded modules".into();
                LinkError::DoesNotFit {
                    region,
                    size,
                    excess: block.size.saturating_sub(size).max(1),
                }
            })?;
            block.address = extent.start();
            extents.push(extent);
        }
        let imports = placement.imports(|import| self.resolve(import.symbol))?;
        placement.relocate(&imports)
    }

    fn resolve(&mut self, symbol: &Symbol) -> Option<u64> {
        let known =
            self.symbols.get(symbol).map(|it| it.0).or_else(|| self.found.get(symbol).copied());
        if known.is_some() || section_bound(symbol).is_some() {
            return known;
        }
        let address = system::process_symbol(symbol.as_str())?;
        self.found.insert(symbol.clone(), address);
        Some(address)
    }

    /// The address of a symbol that a loaded module exports or the host has defined.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        self.symbols.get(name).map(|&(address, _)| pointer(address))
    }

    /// A module's part of a named section, such as its frame tables. It is empty if there is none.
    /// Inside the module, `__start_NAME` and `__stop_NAME` are the same bounds.
    pub fn section(&self, module: ModuleId, name: &str) -> Range<*const u8> {
        let sections = self.modules.get(&module).into_iter().flat_map(|loaded| &loaded.sections);
        let range = sections.into_iter().find(|it| &*it.0 == name).map_or(0..0, |it| it.1.clone());
        pointer(range.start)..pointer(range.end)
    }

    /// Where a module's code and data are: what to look for in a heap before freeing it.
    pub fn ranges(&self, module: ModuleId) -> impl Iterator<Item = Range<*const u8>> {
        let extents = self.modules.get(&module).into_iter().flat_map(|loaded| &loaded.extents);
        extents.map(|extent| pointer(extent.start())..pointer(extent.end()))
    }

    /// Whether other modules import from this one, so that it cannot be freed yet.
    pub fn is_used(&self, module: ModuleId) -> bool {
        self.modules.get(&module).is_some_and(|loaded| loaded.users > 0)
    }

    /// Frees a module, so that its memory and names can be used again.
    ///
    /// Only imports are counted as uses. Whoever calls loaded code must see to it that no stack
    /// frame, heap object or registered table still points into the module.
    pub fn free(&mut self, module: ModuleId) -> Result<(), JitError> {
        let std::collections::hash_map::Entry::Occupied(entry) = self.modules.entry(module) else {
            return Err(JitError::NotLoaded);
        };
        if entry.get().users > 0 {
            return Err(JitError::InUse(entry.get().users));
        }
        let Loaded { extents, exports, uses, .. } = entry.remove();
        for symbol in exports {
            self.symbols.remove(&symbol);
        }
        for used in uses {
            self.modules.entry(used).and_modify(|used| used.users -= 1);
        }
        extents.into_iter().for_each(|extent| self.arena.release(extent));
        Ok(())
    }
}

fn pointer(address: u64) -> *const u8 {
    std::ptr::with_exposed_provenance(address as usize)
}

/// The exported symbols of the kept nodes.
fn exports<'a>(graph: &Graph<'a>) -> impl Iterator<Item = (&'a Symbol, Target)> {
    graph.kept().flat_map(|(node, it)| {
        let labels = it.atom.labels.iter().enumerate();
        let exported = labels.filter(|(_, label)| label.linkage == Linkage::Export);
        exported.map(move |(label, it)| (&it.symbol, Target::Label { node, label }))
    })
}
