//! The standard library, read on demand.
//!
//! A module is parsed when a program first names it. Each of its definitions states its type, so a
//! body is typed only when the program reaches it. The library is checked by the tests, so an error in it
//! is a bug, and panics.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Typer;
use super::env::{Entry, Env, Namespace};
use super::typed::{Id, Item, Value};
use super::types::{Builtin, Node, Tag, Type, TypeDecl};
use crate::source::{Complaint, Result, Source};
use crate::syntax::ast::{self, ExprKind, ItemKind, Path, PatternKind};
use crate::syntax::parse_program;

/// Each module's name, file and text.
macro_rules! files {
    ($($module:ident: $path:literal),* $(,)?) => {
        &[$((stringify!($module), concat!("lib/", $path), include_str!(concat!("../../lib/", $path)))),*]
    };
}

type File = (&'static str, &'static str, &'static str);

const STDLIB: &[File] = files![Stdlib: "core.ml", Stdlib: "stdlib.ml"];

const INTERNAL: &[File] = files![
    Prim: "internal/prim.ml", Text: "internal/text.ml", Compare: "internal/compare.ml",
    Int_text: "internal/int_text.ml", Channel: "internal/channel.ml", Program: "internal/program.ml",
    Spine: "internal/spine.ml", Ieee: "internal/ieee.ml", Bignum: "internal/bignum.ml",
    Float_text: "internal/float_text.ml", Float_parse: "internal/float_parse.ml",
    Conversion: "internal/conversion.ml", Murmur: "internal/murmur.ml", Hash: "internal/hash.ml",
];

const SUPPORT: File = ("Support", "support.ml", include_str!("predefined/support.ml"));

const PUBLIC: &[File] = files![
    Char: "char.ml", List: "list.ml", Array: "array.ml", String: "string.ml", Bytes: "bytes.ml",
    Buffer: "buffer.ml", Hashtbl: "hashtbl.ml", Lazy: "lazy.ml", Option: "option.ml", Sys: "sys.ml",
    Printf: "printf.ml", Board: "board.ml",
];

/// A library definition that nothing has needed yet.
enum Pending {
    /// `scope` is the file's environment, which the definition sees up to `mark`.
    Untyped {
        bindings: ast::Bindings,
        values: Vec<Rc<Value>>,
        scope: Rc<OnceCell<Rc<Env>>>,
        mark: usize,
    },
    Exception(Rc<super::types::Constructor>),
}

/// A library definition, ready to be compiled.
pub struct Definition {
    pub module: &'static str,
    pub source: Rc<Source>,
    pub item: Item,
}

type Entries = FxHashMap<Id, Rc<(&'static str, Rc<Source>, Pending)>>;

#[derive(Default)]
pub struct Library {
    pub word_bits: u32,
    builtins: OnceCell<Vec<Rc<TypeDecl>>>,
    predefined: OnceCell<Rc<Env>>,
    indexers: OnceCell<Rc<Env>>,
    core: OnceCell<Rc<Env>>,
    stdlib: OnceCell<Rc<Env>>,
    modules: RefCell<FxHashMap<&'static str, Rc<Env>>>,
    pending: RefCell<Entries>,
}

/// The result of a pass over the library, which has no errors.
pub fn sound<T>(source: &Source, result: Result<T>) -> T {
    result.unwrap_or_else(|error| panic!("the library is broken: {}", error.report(source)))
}

impl Library {
    pub fn new(word_bits: u32) -> Rc<Library> {
        let library = Rc::new(Library { word_bits, ..Library::default() });
        let types = library.read(
            &("", "types.ml", include_str!("predefined/types.ml")),
            &Rc::default(),
            Env::default(),
        );
        let decl = |(name, _): &(&str, Builtin)| match types.find(Namespace::Type, name).next() {
            Some(Entry::Type(decl)) => decl.clone(),
            _ => unreachable!("{name} is predefined"),
        };
        library.builtins.get_or_init(|| Builtin::NAMES.iter().map(decl).collect());
        let exceptions = ("", "exceptions.ml", include_str!("predefined/exceptions.ml"));
        let predefined = library
            .predefined
            .get_or_init(|| library.read(&exceptions, &types, Env::extending(&types)));
        library.indexers.get_or_init(|| {
            library.read(
                &("", "indexers.ml", include_str!("predefined/indexers.ml")),
                &types,
                Env::default(),
            )
        });
        let core = library
            .core
            .get_or_init(|| library.read(&STDLIB[0], predefined, Env::extending(predefined)));
        library.stdlib.get_or_init(|| library.read(&STDLIB[1], core, Env::extending(core)));
        library
    }

    /// Whether even the predefined types are still to come.
    pub(super) fn is_blank(&self) -> bool {
        self.builtins.get().is_none()
    }

    pub(super) fn stdlib(&self) -> Rc<Env> {
        self.stdlib.get().expect("`new` reads Stdlib").clone()
    }

    pub(super) fn decl(&self, builtin: Builtin) -> Rc<TypeDecl> {
        self.builtins.get().expect("`new` reads the predefined types")[builtin as usize].clone()
    }

    pub fn builtin(&self, builtin: Builtin, args: Vec<Type>) -> Type {
        Type::new(Node::Named(self.decl(builtin), args))
    }

    pub(super) fn indexer(&self, path: &Path) -> Rc<Value> {
        value_in(self.indexers.get(), &format!("{}_{}", path.name, path.modules[0]))
    }

    /// A function that compiled code calls, such as `Compare.equal`.
    pub fn value(self: &Rc<Self>, module: &str, name: &str) -> Rc<Value> {
        value_in(self.module(module, true).as_ref(), name)
    }

    /// The variable that holds a predefined exception.
    pub fn exception(&self, name: &str) -> Id {
        match self.predefined.get().and_then(|env| env.find(Namespace::Constructor, name).next()) {
            Some(Entry::Constructor(found)) if let Tag::Exception(id) = found.tag => id,
            _ => unreachable!("{name} is predefined"),
        }
    }

    pub(super) fn module(self: &Rc<Self>, name: &str, internal_too: bool) -> Option<Rc<Env>> {
        if name == "Stdlib" {
            return self.stdlib.get().cloned();
        }
        let find = |files: &'static [File]| files.iter().find(|file| file.0 == name);
        let (file, opened) = match find(PUBLIC) {
            Some(file) => (file, self.stdlib.get()?),
            None => {
                (find(INTERNAL).or(find(&[SUPPORT])).filter(|_| internal_too)?, self.core.get()?)
            }
        };
        let known = self.modules.borrow().get(name).cloned();
        Some(known.unwrap_or_else(|| {
            let module = self.read(file, opened, Env::default());
            self.modules.borrow_mut().insert(file.0, module.clone());
            module
        }))
    }

    /// Declares what a file defines, with `opened` in scope, and adds it to `exports`.
    fn read(
        self: &Rc<Self>,
        &(module, path, text): &File,
        opened: &Rc<Env>,
        exports: Env,
    ) -> Rc<Env> {
        let source = Rc::new(Source::new(path, text));
        let mut typer = Typer::inside(self, Env::extending(opened), true);
        typer.modules.extend((!module.is_empty()).then(|| module.into()));
        let scope = Rc::new(OnceCell::new());
        let defer = |ids: Vec<Id>, pending| {
            let entry = Rc::new((module, source.clone(), pending));
            self.pending.borrow_mut().extend(ids.into_iter().map(|id| (id, entry.clone())));
        };
        for item in sound(&source, parse_program(source.text())) {
            let ItemKind::Let(bindings) = item.kind else {
                let mut output = Vec::new();
                sound(&source, typer.item(&item, &mut output));
                if let Some(Item::Exception(constructor)) = output.pop()
                    && let Tag::Exception(id) = constructor.tag
                {
                    defer(vec![id], Pending::Exception(constructor));
                }
                continue;
            };
            let values =
                bindings.list.iter().map(|(pattern, expr)| typer.stated_value(pattern, expr));
            let values: Vec<Rc<Value>> = sound(&source, values.collect());
            let mark = typer.env.mark();
            typer.bind(&values, !item.private);
            defer(
                values.iter().map(|value| value.id).collect(),
                Pending::Untyped { bindings, values, scope: scope.clone(), mark },
            );
        }
        scope.get_or_init(|| Rc::new(typer.env)).export(0, exports)
    }

    /// Types the definition of a variable, if that is a library variable asked for the first time.
    pub fn take(self: &Rc<Self>, id: Id) -> Option<Definition> {
        let entry = self.pending.borrow_mut().remove(&id)?;
        let (module, source, pending) = &*entry;
        let item = match pending {
            Pending::Exception(constructor) => Item::Exception(constructor.clone()),
            Pending::Untyped { bindings, values, scope, mark } => {
                values.iter().for_each(|value| drop(self.pending.borrow_mut().remove(&value.id)));
                let scope = scope.get().expect("the file has been read").clone();
                let (bindings, found) = sound(
                    source,
                    Typer::inside(self, Env::inside(scope, *mark), true).bindings(bindings),
                );
                Item::Let {
                    bindings,
                    exports: values.iter().map(|value| value.id).zip(found).collect(),
                }
            }
        };
        Some(Definition { module, source: source.clone(), item })
    }

    /// Reads every module, and lists the definitions that nothing has needed yet.
    #[cfg(test)]
    pub fn everything(self: &Rc<Self>) -> Vec<Id> {
        INTERNAL.iter().chain(PUBLIC).for_each(|file| drop(self.module(file.0, true)));
        self.pending.borrow().keys().copied().collect()
    }
}

fn value_in(module: Option<&Rc<Env>>, name: &str) -> Rc<Value> {
    match module.and_then(|module| module.find(Namespace::Value, name).next()) {
        Some(Entry::Value(value)) => value.clone(),
        _ => panic!("the library lacks {name}"),
    }
}

impl Typer {
    /// The variable that a library binding defines, with the type that its annotations spell.
    fn stated_value(&mut self, pattern: &ast::Pattern, expr: &ast::Expr) -> Result<Rc<Value>> {
        let (name, ty) = match &pattern.kind {
            PatternKind::Annotated(inner, ty) => {
                (&inner.kind, self.scheme(ty.span, |typer| typer.annotation(ty))?)
            }
            name => (name, self.scheme(expr.span, |typer| typer.stated_type(expr))?),
        };
        let PatternKind::Var(name) = name else {
            return Err(Complaint::new(pattern.span, "this must be a name"));
        };
        Ok(Value::new(name.clone(), ty))
    }

    fn stated_type(&mut self, expr: &ast::Expr) -> Result<Type> {
        match &expr.kind {
            ExprKind::Annotated(_, ty) => self.annotation(ty),
            ExprKind::Function(cases) => {
                let from = match &cases[0].pattern.kind {
                    PatternKind::Annotated(_, ty) => self.annotation(ty)?,
                    PatternKind::Construct(path, None) if &*path.name == "()" => {
                        self.builtin(Builtin::Unit)
                    }
                    _ => {
                        return Err(Complaint::new(
                            cases[0].pattern.span,
                            "this must state its type",
                        ));
                    }
                };
                Ok(Type::arrow(from, self.stated_type(&cases[0].body)?))
            }
            _ => Err(Complaint::new(expr.span, "this must state its type")),
        }
    }
}
