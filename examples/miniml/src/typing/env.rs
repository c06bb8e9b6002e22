//! Environments: what each name means at a point in the program. A module is an environment too.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::typed::Value;
use super::types::{Constructor, Label, TypeDecl};
use crate::source::Name;

#[derive(Clone, Copy, PartialEq)]
pub enum Namespace {
    Value,
    Type,
    Constructor,
    Label,
    Module,
}

#[derive(Clone)]
pub enum Entry {
    Value(Rc<Value>),
    Type(Rc<TypeDecl>),
    Constructor(Rc<Constructor>),
    Label(Rc<Label>),
    /// `alias` is the `N` of `module M = N`.
    Module {
        contents: Rc<Env>,
        alias: Option<Name>,
    },
}

impl Entry {
    fn namespace(&self) -> Namespace {
        match self {
            Entry::Value(_) => Namespace::Value,
            Entry::Type(_) => Namespace::Type,
            Entry::Constructor(_) => Namespace::Constructor,
            Entry::Label(_) => Namespace::Label,
            Entry::Module { .. } => Namespace::Module,
        }
    }
}

pub struct Binding {
    pub name: Name,
    pub entry: Entry,
    /// Whether the enclosing module has it; what `open` brings is only in scope.
    exported: bool,
    shadows: Option<usize>,
}

/// A stack of bindings with an index by name. A scope ends by truncating the stack to its mark.
#[derive(Default)]
pub struct Env {
    bindings: Vec<Binding>,
    newest: [FxHashMap<Name, usize>; 5],
    /// Where a search goes on, and how many of the bindings there it sees.
    outer: Option<(Rc<Env>, usize)>,
}

impl Env {
    /// An empty scope that sees `outer` as it was at `mark`.
    pub fn inside(outer: Rc<Env>, mark: usize) -> Env {
        Env { outer: Some((outer, mark)), ..Env::default() }
    }

    pub fn extending(outer: &Rc<Env>) -> Env {
        Env::inside(outer.clone(), outer.mark())
    }

    pub fn mark(&self) -> usize {
        self.bindings.len()
    }

    pub fn add(&mut self, name: Name, entry: Entry, exported: bool) {
        let shadows =
            self.newest[entry.namespace() as usize].insert(name.clone(), self.bindings.len());
        self.bindings.push(Binding { name, entry, exported, shadows });
    }

    /// Brings the contents of a module into scope.
    pub fn open(&mut self, module: &Env, exported: bool) {
        if let Some((outer, _)) = &module.outer {
            self.open(outer, exported);
        }
        module
            .bindings
            .iter()
            .for_each(|binding| self.add(binding.name.clone(), binding.entry.clone(), exported));
    }

    pub fn truncate(&mut self, mark: usize) {
        for binding in self.bindings.drain(mark..).rev() {
            let newest = &mut self.newest[binding.entry.namespace() as usize];
            match binding.shadows {
                Some(older) => newest.insert(binding.name, older),
                None => newest.remove(&binding.name),
            };
        }
    }

    /// What has been defined since `mark`, oldest first.
    pub fn exports(&self, mark: usize) -> impl Iterator<Item = &Binding> {
        self.bindings[mark..].iter().filter(|binding| binding.exported)
    }

    /// Adds what has been defined since `mark` to `module`.
    pub fn export(&self, mark: usize, mut module: Env) -> Rc<Env> {
        self.exports(mark)
            .for_each(|binding| module.add(binding.name.clone(), binding.entry.clone(), true));
        Rc::new(module)
    }

    /// The exports since `mark`, less the values that later ones hide.
    pub fn signature(&self, mark: usize) -> impl Iterator<Item = &Binding> {
        self.exports(mark).filter(|binding| match binding.entry {
            Entry::Value(_) => self
                .find(Namespace::Value, &binding.name)
                .next()
                .is_some_and(|e| std::ptr::eq(e, &binding.entry)),
            _ => true,
        })
    }

    /// Every meaning that a name has had, newest first.
    pub fn find<'a>(&'a self, namespace: Namespace, name: &str) -> impl Iterator<Item = &'a Entry> {
        let scopes = std::iter::successors(Some((self, usize::MAX)), |(env, _)| {
            env.outer.as_ref().map(|(env, mark)| (&**env, *mark))
        });
        scopes.flat_map(move |(env, mark)| {
            let newest = env.newest[namespace as usize].get(name).copied();
            let indices = std::iter::successors(newest, |&index| env.bindings[index].shadows);
            indices.filter(move |&index| index < mark).map(|index| &env.bindings[index].entry)
        })
    }
}
