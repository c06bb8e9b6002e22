//! Type expressions, and the declarations of types and exceptions.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::env::{Entry, Namespace};
use super::typed::Id;
use super::types::{Builtin, Constructor, GENERIC, Label, Node, Shape, Tag, Type, TypeDecl};
use super::unify::for_each_weak_variable;
use super::{Typer, wrong_arity};
use crate::source::{Complaint, Name, Result, Span};
use crate::syntax::ast::{self, TypeKind};

/// The tags above are those of closures, strings and floats.
const MAX_BLOCK_CONSTRUCTORS: u32 = 246;

fn require_distinct<'a>(what: &str, names: impl Iterator<Item = (&'a Name, Span)>) -> Result<()> {
    let mut seen = FxHashSet::default();
    match names.into_iter().find(|&(name, _)| !seen.insert(name)) {
        Some((name, span)) => Err(Complaint::new(span, format!("two {what} are named {name}"))),
        None => Ok(()),
    }
}

impl Typer {
    /// An annotation. Its named variables are shared by the whole top-level item, as in OCaml.
    pub(super) fn annotation(&mut self, ty: &ast::TypeExpr) -> Result<Type> {
        self.type_expr(ty, &mut |typer, name, _| {
            let Some(name) = name else { return Ok(typer.fresh()) };
            Ok(typer
                .type_variables
                .entry(name.clone())
                .or_insert_with(|| Type::variable(1, Some(name.clone())))
                .clone())
        })
    }

    /// A type that may mention no variables but `params`.
    fn closed_type(&mut self, ty: &ast::TypeExpr, names: &[Name], params: &[Type]) -> Result<Type> {
        self.type_expr(ty, &mut |_, name, span| match names
            .iter()
            .position(|param| Some(param) == name)
        {
            Some(index) => Ok(params[index].clone()),
            None => Err(Complaint::new(
                span,
                "this type variable is not a parameter of the declaration",
            )),
        })
    }

    fn type_expr(
        &mut self,
        ty: &ast::TypeExpr,
        variable: &mut impl FnMut(&mut Typer, Option<&Name>, Span) -> Result<Type>,
    ) -> Result<Type> {
        let mut all = |typer: &mut Typer, types: &[ast::TypeExpr]| -> Result<Vec<Type>> {
            types.iter().map(|ty| typer.type_expr(ty, variable)).collect()
        };
        Ok(match &ty.kind {
            TypeKind::Any => variable(self, None, ty.span)?,
            TypeKind::Var(name) => variable(self, Some(name), ty.span)?,
            TypeKind::Unboxed(inner) => self.type_expr(inner, variable)?,
            TypeKind::Arrow(from, to) => {
                Type::arrow(self.type_expr(from, variable)?, self.type_expr(to, variable)?)
            }
            TypeKind::Tuple(parts) => Type::new(Node::Tuple(all(self, parts)?)),
            TypeKind::Named(path, args) => {
                let decl = self.find(Namespace::Type, path, |entry| {
                    if let Entry::Type(decl) = entry { Some(decl.clone()) } else { None }
                })?;
                if decl.params.len() != args.len() {
                    return Err(wrong_arity(
                        "type constructor",
                        path,
                        decl.params.len(),
                        args.len(),
                    ));
                }
                Type::new(Node::Named(decl, all(self, args)?))
            }
        })
    }

    pub(super) fn exception(&mut self, decl: &ast::ConstructorDecl) -> Result<Rc<Constructor>> {
        let constructor = Rc::new(Constructor {
            modules: self.modules.clone(),
            name: decl.name.clone(),
            owner: self.library.decl(Builtin::Exn),
            args: decl
                .args
                .iter()
                .map(|arg| self.closed_type(arg, &[], &[]))
                .collect::<Result<_>>()?,
            tag: Tag::Exception(Id::fresh()),
        });
        self.env.add(decl.name.clone(), Entry::Constructor(constructor.clone()), true);
        Ok(constructor)
    }

    pub(super) fn type_decls(
        &mut self,
        group: &[ast::TypeDecl],
        recursive: bool,
        private: bool,
    ) -> Result<()> {
        require_distinct("types", group.iter().map(|decl| (&decl.name, decl.span)))?;
        let keywords = std::iter::once(if recursive { "type" } else { "type nonrec" })
            .chain(std::iter::repeat("and"));
        let decls: Vec<Rc<TypeDecl>> = group
            .iter()
            .zip(keywords)
            .map(|(decl, keyword)| self.blank_decl(decl, keyword, private))
            .collect();
        let declare = |typer: &mut Typer| {
            decls
                .iter()
                .for_each(|decl| typer.env.add(decl.name.clone(), Entry::Type(decl.clone()), true))
        };
        if recursive {
            declare(self);
        }
        for (source, decl) in group.iter().zip(&decls) {
            let named = source.params.iter().filter(|name| &***name != "_");
            require_distinct("parameters", named.map(|name| (name, source.span)))?;
            if let Some(equals) = &source.equals {
                let equals = self.closed_type(equals, &source.params, &decl.params)?;
                if abbreviates(&equals, decl, &mut FxHashSet::default()) {
                    return Err(Complaint::new(
                        source.span,
                        format!("the abbreviation {} is cyclic", decl.name),
                    ));
                }
                decl.equals.get_or_init(|| equals);
            }
        }
        for (source, decl) in group.iter().zip(&decls) {
            if let Some(shape) = self.shape(source, decl)? {
                decl.shape.get_or_init(|| shape);
            }
        }
        while decls.iter().filter(|decl| find_weak_params(decl)).count() > 0 {}
        if !recursive {
            declare(self);
        }
        // A name that two types of the group share belongs to the first.
        for (source, decl) in group.iter().zip(&decls).rev() {
            self.check_repeated_shape(decl, source.span)?;
            decl.constructors().iter().for_each(|found| {
                self.env.add(found.name.clone(), Entry::Constructor(found.clone()), true)
            });
            decl.labels().iter().for_each(|found| {
                self.env.add(found.name.clone(), Entry::Label(found.clone()), true)
            });
        }
        Ok(())
    }

    fn blank_decl(
        &self,
        decl: &ast::TypeDecl,
        keyword: &'static str,
        private: bool,
    ) -> Rc<TypeDecl> {
        let builtin = Builtin::NAMES
            .iter()
            .find(|(name, _)| self.library.is_blank() && **name == *decl.name)
            .map(|named| named.1);
        let is_abstract = decl.equals.is_none() && matches!(decl.shape, ast::Shape::Opaque);
        Rc::new(TypeDecl {
            // `ref` and `result` print without their module.
            modules: self.modules.iter().filter(|name| &***name != "Stdlib").cloned().collect(),
            name: decl.name.clone(),
            params: decl
                .params
                .iter()
                .map(|name| Type::variable(GENERIC, Some(name.clone())))
                .collect(),
            weak: vec![Cell::new(is_abstract && builtin != Some(Builtin::Lazy)); decl.params.len()],
            equals: OnceCell::new(),
            shape: OnceCell::new(),
            builtin,
            private,
            keyword,
        })
    }

    fn shape(&mut self, source: &ast::TypeDecl, decl: &Rc<TypeDecl>) -> Result<Option<Shape>> {
        let modules = decl.modules.clone();
        let mut convert = |ty: &ast::TypeExpr| self.closed_type(ty, &source.params, &decl.params);
        Ok(match &source.shape {
            ast::Shape::Opaque => None,
            ast::Shape::Record(fields) => {
                require_distinct("fields", fields.iter().map(|field| (&field.name, field.span)))?;
                let labels = fields.iter().enumerate().map(|(index, field)| {
                    let (name, mutable) = (field.name.clone(), field.mutable);
                    Ok(Rc::new(Label {
                        name,
                        owner: decl.clone(),
                        ty: convert(&field.ty)?,
                        index,
                        mutable,
                    }))
                });
                let labels = labels.collect::<Result<Vec<_>>>()?;
                let floats = labels.iter().all(|label| label.ty.builtin() == Some(Builtin::Float));
                let flat = decl
                    .equals
                    .get()
                    .and_then(Type::decl)
                    .map_or(floats, |original| original.is_flat());
                Some(Shape::Record { labels, flat })
            }
            ast::Shape::Variant(cases) => {
                require_distinct("constructors", cases.iter().map(|case| (&case.name, case.span)))?;
                let (mut constants, mut blocks) = (0.., 0..MAX_BLOCK_CONSTRUCTORS);
                let constructors = cases.iter().map(|case| {
                    let tag = if case.args.is_empty() { constants.next().map(Tag::Constant) } else { blocks.next().map(|tag| Tag::Block(tag as u8)) };
                    let too_many = || Complaint::new(case.span, format!("at most {MAX_BLOCK_CONSTRUCTORS} constructors of a type can have arguments"));
                    let args = case.args.iter().map(&mut convert).collect::<Result<_>>()?;
                    let (modules, name) = (modules.clone(), case.name.clone());
                    Ok(Rc::new(Constructor { modules, name, owner: decl.clone(), args, tag: tag.ok_or_else(too_many)? }))
                });
                Some(Shape::Variant(constructors.collect::<Result<_>>()?))
            }
        })
    }

    /// In `type t = u = A | B`, what follows must be `u`'s own definition.
    fn check_repeated_shape(&mut self, decl: &TypeDecl, span: Span) -> Result<()> {
        let (Some(equals), Some(_)) = (decl.equals.get(), decl.shape.get()) else { return Ok(()) };
        let members = |decl: &TypeDecl| -> Vec<(Name, bool, Type)> {
            let constructors = decl
                .constructors()
                .iter()
                .map(|c| (c.name.clone(), false, Type::new(Node::Tuple(c.args.clone()))));
            constructors
                .chain(
                    decl.labels()
                        .iter()
                        .map(|label| (label.name.clone(), label.mutable, label.ty.clone())),
                )
                .collect()
        };
        let equals = equals.expanded();
        let agrees = matches!(equals.node(), Node::Named(original, args) if {
            let (ours, theirs) = (members(decl), members(original));
            let same = ours.iter().zip(&theirs).all(|((name, mutable, ty), theirs)| {
                (name, *mutable) == (&theirs.0, theirs.1) && self.unifier.unify(ty, &original.substitute(&theirs.2, args)).is_ok()
            });
            same && ours.len() == theirs.len() && decl.params.iter().all(|param| param.resolved().is(param))
        });
        if agrees {
            Ok(())
        } else {
            Err(Complaint::new(span, "this definition differs from that of the type it repeats"))
        }
    }
}

/// Whether expanding the abbreviations in `ty` would ever reach `decl`.
fn abbreviates(ty: &Type, decl: &Rc<TypeDecl>, seen: &mut FxHashSet<*const TypeDecl>) -> bool {
    if let Node::Named(other, _) = ty.node()
        && seen.insert(Rc::as_ptr(other))
        && (Rc::ptr_eq(other, decl)
            || other.equals.get().is_some_and(|equals| abbreviates(equals, decl, seen)))
    {
        return true;
    }
    ty.children().any(|child| abbreviates(child, decl, seen))
}

/// Marks the parameters that occur in a mutable field or a weak place. Says whether it found a new one.
fn find_weak_params(decl: &TypeDecl) -> bool {
    let args = decl.constructors().iter().flat_map(|constructor| &constructor.args);
    let fields = decl.labels().iter().map(|label| (&label.ty, label.mutable));
    let mut changed = false;
    for (ty, mutable) in args.chain(decl.equals.get()).map(|ty| (ty, false)).chain(fields) {
        for_each_weak_variable(ty, mutable, &mut |var, _| {
            let weak = decl.params.iter().zip(&decl.weak).find(|(param, _)| param.is(var));
            changed |= weak.is_some_and(|(_, weak)| !weak.replace(true));
        });
    }
    changed
}
