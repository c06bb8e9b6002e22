//! Symbol resolution and reachability.

use crate::ir::{Label, Linkage, Symbol, WordSize};
use crate::output::{
    Atom, AtomKind, LinkError, Machine, Object, Referent, Relocation, RelocationKind, Retention,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// The atoms of all objects, numbered in order, and what their relocations refer to.
pub(crate) struct Graph<'a> {
    pub machine: &'a Arc<dyn Machine>,
    pub nodes: Vec<Node<'a>>,
    /// What kept atoms use and no object defines, in order of discovery.
    pub imports: Vec<Import<'a>>,
    /// One for each relocation of each kept node.
    targets: Vec<Target>,
    /// Keyed by the object for a local name, and by `None` for an imported or exported one.
    symbols: FxHashMap<(Option<usize>, &'a str), Target>,
    /// The nodes that are kept as soon as their section is.
    sections: FxHashMap<&'a str, Vec<usize>>,
    /// Kept nodes whose relocations have not been followed yet.
    pending: Vec<usize>,
}

pub(crate) struct Node<'a> {
    pub atom: &'a Atom,
    pub owner: Option<usize>,
    pub kept: bool,
    object: usize,
    dependents: SmallVec<[usize; 2]>,
    first_target: usize,
}

pub(crate) struct Import<'a> {
    pub symbol: &'a Symbol,
    /// The first node found to use it.
    pub user: usize,
}

/// A resolved referent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Target {
    Start { node: usize },
    Label { node: usize, label: usize },
    Import(usize),
}

/// What is kept without being asked for by name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Roots {
    Retained,
    Exports,
    Everything,
}

/// One end of a named section.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bound {
    Start,
    Stop,
}

/// The section, and the end of it, that a symbol stands for.
pub(crate) fn section_bound(symbol: &Symbol) -> Option<(&str, Bound)> {
    let start = symbol.as_str().strip_prefix("__start_").map(|name| (name, Bound::Start));
    start.or_else(|| Some((symbol.as_str().strip_prefix("__stop_")?, Bound::Stop)))
}

impl<'a> Graph<'a> {
    pub fn new(objects: &[&'a Object], roots: Roots) -> Result<Graph<'a>, LinkError> {
        let machine = &objects.first().ok_or(LinkError::NoObjects)?.machine;
        let count = objects.iter().map(|object| object.atoms.len()).sum();
        let mut graph = Graph {
            machine,
            nodes: Vec::with_capacity(count),
            imports: Vec::new(),
            targets: Vec::new(),
            symbols: FxHashMap::with_capacity_and_hasher(count, Default::default()),
            sections: FxHashMap::default(),
            pending: Vec::new(),
        };
        for (index, object) in objects.iter().enumerate() {
            check_target(&**machine, &*object.machine)?;
            graph.add(index, object)?;
        }
        for node in 0..count {
            let Node { atom, owner, .. } = graph.nodes[node];
            match (owner, &atom.section) {
                (Some(owner), _) => graph.nodes[owner].dependents.push(node),
                (None, Some(section)) => graph.sections.entry(section).or_default().push(node),
                (None, None) => {}
            }
            let exported = || atom.labels.iter().any(|label| label.linkage == Linkage::Export);
            if roots == Roots::Everything
                || atom.retention == Retention::Always
                || roots == Roots::Exports && exported()
            {
                graph.keep(node);
            }
        }
        Ok(graph)
    }

    fn add(&mut self, index: usize, object: &'a Object) -> Result<(), LinkError> {
        let first = self.nodes.len();
        for (node, atom) in (first..).zip(&object.atoms) {
            if let Some(fault) = fault(atom, object.atoms.len(), self.machine.word()) {
                return Err(LinkError::BadAtom(atom.name(), fault));
            }
            for (label, Label { symbol, linkage, .. }) in atom.labels.iter().enumerate() {
                let scope = (*linkage == Linkage::Local).then_some(index);
                let target = Target::Label { node, label };
                if self.symbols.insert((scope, symbol.as_str()), target).is_some() {
                    return Err(LinkError::Duplicate(symbol.clone()));
                }
            }
            let owner = match atom.retention {
                Retention::With(owner) => Some(first + owner),
                Retention::IfReached | Retention::Always => None,
            };
            let (object, dependents) = (index, SmallVec::new());
            self.nodes.push(Node { atom, owner, kept: false, object, dependents, first_target: 0 });
        }
        Ok(())
    }

    fn keep(&mut self, node: usize) {
        if !std::mem::replace(&mut self.nodes[node].kept, true) {
            self.pending.push(node);
        }
    }

    pub fn keep_export(&mut self, name: &str) -> Result<Target, LinkError> {
        let Some(&target @ Target::Label { node, .. }) = self.symbols.get(&(None, name)) else {
            return Err(LinkError::MissingRoot(name.into()));
        };
        self.keep(node);
        Ok(target)
    }

    pub fn keep_section(&mut self, name: &str) {
        self.sections.remove(name).into_iter().flatten().for_each(|node| self.keep(node));
    }

    /// Keeps all that the kept nodes reach, and resolves their relocations.
    pub fn trace(&mut self) {
        while let Some(node) = self.pending.pop() {
            self.nodes[node].first_target = self.targets.len();
            for relocation in &self.nodes[node].atom.relocations {
                let target = self.resolve(node, &relocation.referent);
                self.targets.push(target);
                if let Target::Start { node } | Target::Label { node, .. } = target {
                    self.keep(node);
                }
            }
            let dependents = std::mem::take(&mut self.nodes[node].dependents);
            dependents.into_iter().chain(self.nodes[node].owner).for_each(|node| self.keep(node));
        }
    }

    fn resolve(&mut self, user: usize, referent: &'a Referent) -> Target {
        let symbol = match referent {
            Referent::This => return Target::Start { node: user },
            Referent::Owner => {
                return Target::Start { node: self.nodes[user].owner.unwrap_or(user) };
            }
            Referent::Symbol(symbol) => symbol,
        };
        let find = |scope| self.symbols.get(&(scope, symbol.as_str())).copied();
        if let Some(target) = find(Some(self.nodes[user].object)).or_else(|| find(None)) {
            return target;
        }
        let target = Target::Import(self.imports.len());
        self.imports.push(Import { symbol, user });
        self.symbols.insert((None, symbol.as_str()), target);
        if let Some((section, _)) = section_bound(symbol) {
            self.keep_section(section);
        }
        target
    }

    /// The kept nodes, in order.
    pub fn kept(&self) -> impl Iterator<Item = (usize, &Node<'a>)> {
        self.nodes.iter().enumerate().filter(|(_, node)| node.kept)
    }

    /// The relocations of a kept node.
    pub fn relocations(&self, node: usize) -> impl Iterator<Item = (&'a Relocation, Target)> {
        let Node { atom, first_target, .. } = self.nodes[node];
        atom.relocations.iter().zip(self.targets[first_target..].iter().copied())
    }

    /// What messages call a target.
    pub fn name(&self, target: Target) -> Symbol {
        match target {
            Target::Start { node } => self.nodes[node].atom.name(),
            Target::Label { node, label } => self.nodes[node].atom.labels[label].symbol.clone(),
            Target::Import(import) => self.imports[import].symbol.clone(),
        }
    }

    /// The distance from the start of a node to the value of one of its symbols.
    pub fn label_value(&self, node: usize, label: usize) -> u64 {
        let atom = self.nodes[node].atom;
        let code_bit = if atom.kind == AtomKind::Code { self.machine.code_bit() } else { 0 };
        u64::from(atom.labels[label].offset) + code_bit
    }

    pub fn undefined(&self, import: &Import<'_>) -> LinkError {
        let user = self.nodes[import.user].atom.name();
        LinkError::Undefined { symbol: import.symbol.clone(), user }
    }

    /// The kind of memory that suits all these nodes of the section `name`.
    pub fn common_kind(&self, name: &str, nodes: &[usize]) -> Result<AtomKind, LinkError> {
        let any = |kind| nodes.iter().any(|&node| self.nodes[node].atom.kind == kind);
        match (any(AtomKind::Code), any(AtomKind::Writable)) {
            (true, true) => Err(LinkError::WritableCode(name.into())),
            (true, false) => Ok(AtomKind::Code),
            (false, true) => Ok(AtomKind::Writable),
            (false, false) => Ok(AtomKind::ReadOnly),
        }
    }
}

pub(crate) fn check_target(expected: &dyn Machine, found: &dyn Machine) -> Result<(), LinkError> {
    if expected.triple() == found.triple() {
        return Ok(());
    }
    let (expected, found) = (expected.triple().to_string(), found.triple().to_string());
    Err(LinkError::MixedTargets { expected, found })
}

/// The bytes that a relocation writes. For a call, which only the ISA knows, the least.
pub(crate) fn width(kind: RelocationKind, word: WordSize) -> usize {
    match kind {
        RelocationKind::Absolute => word.bytes() as usize,
        RelocationKind::Relative32 | RelocationKind::GotRelative32 => 4,
        RelocationKind::Call => 1,
    }
}

/// What is wrong with an atom in an object of `count`. Front ends may make atoms by hand.
fn fault(atom: &Atom, count: usize, word: WordSize) -> Option<&'static str> {
    let size = atom.size as usize;
    let inside = |at: &Relocation| at.offset as usize + width(at.kind, word) <= size;
    let named = |at: &Relocation| match &at.referent {
        Referent::Symbol(symbol) => symbol.is_valid(),
        Referent::This | Referent::Owner => true,
    };
    let indirect =
        |at: &Relocation| matches!(at.kind, RelocationKind::Call | RelocationKind::GotRelative32);
    let owned = matches!(atom.retention, Retention::With(_));
    if !atom.align.is_power_of_two() || atom.align > crate::ir::limits::ALIGNMENT {
        Some("has an alignment that is not a power of two up to 4096")
    } else if atom.bytes.len() > size || atom.labels.iter().any(|label| label.offset > atom.size) {
        Some("has bytes or a label past its end")
    } else if !atom.labels.is_sorted_by_key(|label| label.offset) {
        Some("has labels that are not in order")
    } else if !atom.relocations.iter().all(inside) {
        Some("has a relocation past its end")
    } else if atom.kind != AtomKind::Code && atom.relocations.iter().any(indirect) {
        Some("is data, but has a relocation that only code can have")
    } else if !atom.labels.iter().all(|label| label.symbol.is_valid())
        || !atom.relocations.iter().all(named)
        || atom.section.as_ref().is_some_and(|name| name.is_empty() || name.contains('\0'))
    {
        Some("has a name that is empty or has a NUL character")
    } else if matches!(atom.retention, Retention::With(owner) if owner >= count)
        || !owned && atom.relocations.iter().any(|at| at.referent == Referent::Owner)
    {
        Some("refers to an owner that it does not have")
    } else {
        None
    }
}
