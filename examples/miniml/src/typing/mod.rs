//! Hindley-Milner inference with the relaxed value restriction.
//!
//! Expressions are checked against the type that their context expects. That puts errors where OCaml
//! puts them, and lets a known type choose between fields or constructors of the same name.

mod decl;
pub mod env;
mod expr;
pub mod format;
mod item;
mod library;
mod pattern;
pub mod print;
pub mod typed;
pub mod types;
mod unify;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::source::{Complaint, Name, Result, Span};
use crate::syntax::ast::{Literal, Path};
use env::{Entry, Env, Namespace};
pub use library::{Library, sound};
use print::TypePrinter;
use typed::{Constant, Value};
use types::{Builtin, Constructor, Label, Node, Type, TypeDecl};
use unify::{MAX_TYPE_SIZE, Mismatch, Unifier};

/// Types one file, or one toplevel session.
pub struct Typer {
    pub env: Env,
    /// Where each symbol of an `external` is first used.
    pub external_uses: FxHashMap<Name, Span>,
    library: Rc<Library>,
    unifier: Unifier,
    /// The `'a`s of the current top-level item.
    type_variables: FxHashMap<Name, Type>,
    /// The modules being defined, outermost first.
    modules: Vec<Name>,
    /// The library sees private types and internal modules.
    in_library: bool,
}

impl Typer {
    /// A typer for a program, with `Stdlib` open.
    pub fn new(library: &Rc<Library>) -> Typer {
        Typer::inside(library, Env::extending(&library.stdlib()), false)
    }

    fn inside(library: &Rc<Library>, env: Env, in_library: bool) -> Typer {
        let (external_uses, unifier, type_variables, modules) = Default::default();
        Typer {
            env,
            external_uses,
            library: library.clone(),
            unifier,
            type_variables,
            modules,
            in_library,
        }
    }

    /// Makes final what has been found out about weak type variables.
    pub fn commit(&mut self) {
        self.unifier.commit();
    }

    /// Undoes a toplevel phrase that began at `mark`.
    pub fn roll_back(&mut self, mark: usize) {
        self.unifier.roll_back();
        self.modules.clear();
        self.env.truncate(mark);
    }

    /// Runs `body`, and then forgets the names that it bound.
    fn scoped<T>(&mut self, body: impl FnOnce(&mut Typer) -> Result<T>) -> Result<T> {
        let mark = self.env.mark();
        let result = body(self);
        self.env.truncate(mark);
        result
    }

    fn bind(&mut self, values: &[Rc<Value>], exported: bool) {
        values.iter().for_each(|value| {
            self.env.add(value.name.clone(), Entry::Value(value.clone()), exported)
        });
    }

    fn fresh(&self) -> Type {
        self.unifier.fresh()
    }

    /// A declared type, with fresh variables for its parameters.
    fn instance(&self, decl: &Rc<TypeDecl>) -> (Type, Vec<Type>) {
        let args: Vec<Type> = decl.params.iter().map(|_| self.fresh()).collect();
        (Type::new(Node::Named(decl.clone(), args.clone())), args)
    }

    fn builtin(&self, builtin: Builtin) -> Type {
        self.library.builtin(builtin, Vec::new())
    }

    fn constant(&self, literal: &Literal, span: Span) -> Result<(Constant, Type)> {
        let (constant, builtin) = match *literal {
            Literal::Char(byte) => (Constant::Char(byte), Builtin::Char),
            Literal::Float(value) => (Constant::Float(value), Builtin::Float),
            Literal::String(ref bytes) => (Constant::String(bytes.clone()), Builtin::String),
            Literal::Int { value, decimal } => {
                let bits = self.library.word_bits - 1;
                if value.abs() > if decimal { 1 << (bits - 1) } else { (1 << bits) - 1 } {
                    return Err(Complaint::new(
                        span,
                        format!("this literal does not fit the {bits} bits of an int"),
                    ));
                }
                (Constant::Int((value as i64) << (64 - bits) >> (64 - bits)), Builtin::Int)
            }
        };
        Ok((constant, self.builtin(builtin)))
    }

    /// Requires the `subject` at `span`, "expression" or "pattern", to have the expected type.
    fn require(&mut self, subject: &str, span: Span, found: &Type, expected: &Type) -> Result<()> {
        self.unifier.unify(found, expected).map_err(|mismatch| {
            if let Mismatch::TooLarge = mismatch {
                return too_large(span);
            }
            let mut printer = TypePrinter::for_messages(&[found, expected]);
            let (found, expected) = (printer.spelled_out(found), printer.spelled_out(expected));
            let complaint = Complaint::new(
                span,
                format!("this {subject} has type {found}, but type {expected} was expected"),
            );
            match mismatch {
                Mismatch::Circular => {
                    complaint.note("a type variable would occur inside its own type")
                }
                _ if found == expected => {
                    complaint.note("these are different types with the same name")
                }
                _ => complaint,
            }
        })
    }

    fn module(&self, names: &[Name], span: Span) -> Result<Rc<Env>> {
        let mut module: Option<Rc<Env>> = None;
        for (depth, name) in names.iter().enumerate() {
            let defined =
                match module.as_deref().unwrap_or(&self.env).find(Namespace::Module, name).next() {
                    Some(Entry::Module { contents, .. }) => Some(contents.clone()),
                    _ => None,
                };
            let in_stdlib = depth == 0 || (depth == 1 && &*names[0] == "Stdlib");
            module = defined
                .or_else(|| self.library.module(name, self.in_library).filter(|_| in_stdlib));
            if module.is_none() {
                break;
            }
        }
        module.ok_or_else(|| Complaint::new(span, format!("unbound module {}", names.join("."))))
    }

    fn named_module(&self, path: &Path) -> Result<Rc<Env>> {
        self.module(&[&path.modules[..], std::slice::from_ref(&path.name)].concat(), path.span)
    }

    /// The newest meaning of `path` that `pick` accepts.
    fn find<T>(
        &self,
        namespace: Namespace,
        path: &Path,
        pick: impl FnMut(&Entry) -> Option<T>,
    ) -> Result<T> {
        let module = if path.modules.is_empty() {
            None
        } else {
            Some(self.module(&path.modules, path.span)?)
        };
        let found =
            module.as_deref().unwrap_or(&self.env).find(namespace, &path.name).find_map(pick);
        found.ok_or_else(|| {
            let noun = ["value", "type constructor", "constructor", "record field", "module"]
                [namespace as usize];
            Complaint::new(path.span, format!("unbound {noun} {path}"))
        })
    }

    fn value(&self, path: &Path) -> Result<Rc<Value>> {
        self.find(Namespace::Value, path, |entry| {
            if let Entry::Value(value) = entry { Some(value.clone()) } else { None }
        })
    }

    fn can_see_into(&self, decl: &TypeDecl) -> bool {
        self.in_library || !decl.private
    }

    /// The constructor of the expected type, if that is known and has one of this name; else the newest.
    fn constructor(&self, path: &Path, expected: &Type) -> Result<Rc<Constructor>> {
        let known =
            expected.decl().filter(|decl| path.modules.is_empty() && self.can_see_into(decl));
        if let Some(found) =
            known.iter().flat_map(|decl| decl.constructors()).find(|c| c.name == path.name)
        {
            return Ok(found.clone());
        }
        let newest = |fits: &dyn Fn(&Constructor) -> bool| {
            self.find(Namespace::Constructor, path, |entry| match entry {
                Entry::Constructor(found) if self.can_see_into(&found.owner) && fits(found) => {
                    Some(found.clone())
                }
                _ => None,
            })
        };
        newest(&|found| known.as_ref().is_none_or(|decl| Rc::ptr_eq(decl, &found.owner)))
            .or_else(|_| newest(&|_| true))
    }

    /// The record type that the fields belong to, and each one's label. The expected type wins if it is
    /// known; otherwise the newest type that has all of them, and no others if `complete`.
    fn labels(
        &self,
        paths: &[&Path],
        expected: &Type,
        complete: bool,
    ) -> Result<(Rc<TypeDecl>, Vec<Rc<Label>>)> {
        let label = |decl: &TypeDecl, path: &Path| {
            decl.labels().iter().find(|label| label.name == path.name).cloned()
        };
        let leader = paths.iter().find(|path| !path.modules.is_empty()).unwrap_or(&paths[0]);
        let newest = |fits: &dyn Fn(&TypeDecl) -> bool| {
            self.find(Namespace::Label, leader, |entry| match entry {
                Entry::Label(found) if self.can_see_into(&found.owner) && fits(&found.owner) => {
                    Some(found.owner.clone())
                }
                _ => None,
            })
        };
        let has_all = |decl: &TypeDecl| paths.iter().all(|path| label(decl, path).is_some());
        let decl = match expected
            .decl()
            .filter(|decl| self.can_see_into(decl) && !decl.labels().is_empty())
        {
            Some(decl) => decl,
            None => {
                newest(&|decl| has_all(decl) && (!complete || decl.labels().len() == paths.len()))
                    .or_else(|_| newest(&has_all))
                    .or_else(|_| newest(&|_| true))?
            }
        };
        let mut seen = vec![false; decl.labels().len()];
        let labels = paths.iter().map(|path| match label(&decl, path) {
            None => Err(Complaint::new(
                path.span,
                format!("the type {} has no field {}", decl.name, path.name),
            )),
            Some(label) if std::mem::replace(&mut seen[label.index], true) => {
                Err(Complaint::new(path.span, format!("the field {} is given twice", path.name)))
            }
            Some(label) => Ok(label),
        });
        let labels = labels.collect::<Result<_>>()?;
        Ok((decl, labels))
    }
}

fn too_large(span: Span) -> Complaint {
    Complaint::new(span, format!("the type here has more than {MAX_TYPE_SIZE} parts"))
}

fn wrong_arity(what: &str, path: &Path, expected: usize, given: usize) -> Complaint {
    Complaint::new(
        path.span,
        format!("the {what} {path} expects {expected} argument(s), but is given {given}"),
    )
}
