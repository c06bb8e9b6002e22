//! Typing top-level items and modules. Modules exist only here: their values are plain global variables.

use std::rc::Rc;

use super::env::{Entry, Env};
use super::typed::{Expr, External, Id, Item, Value};
use super::types::{Builtin, Constructor, Type};
use super::{Typer, too_large};
use crate::source::{Complaint, Name, Result, Span};
use crate::syntax::ast::{self, ItemKind, ModuleExpr, TypeKind};

impl Typer {
    /// Adds the names that `item` defines to the environment, and what must be compiled to `output`.
    pub fn item(&mut self, item: &ast::Item, output: &mut Vec<Item>) -> Result<()> {
        self.type_variables.clear();
        let private = item.private && self.in_library;
        match &item.kind {
            ItemKind::Eval(expr) => output.push(Item::Eval(self.evaluation(expr)?)),
            ItemKind::Let(bindings) => {
                let (bindings, values) = self.bindings(bindings)?;
                self.bind(&values, true);
                output.push(Item::Let {
                    bindings,
                    exports: values.into_iter().map(|value| (value.id, value)).collect(),
                });
            }
            ItemKind::Types { recursive, decls } => self.type_decls(decls, *recursive, private)?,
            ItemKind::Exception(decl) => output.push(Item::Exception(self.exception(decl)?)),
            ItemKind::ExceptionAlias(name, path) => {
                let original = self.constructor(path, &self.builtin(Builtin::Exn))?;
                if original.owner.builtin != Some(Builtin::Exn) {
                    return Err(Complaint::new(path.span, format!("{path} is not an exception")));
                }
                let Constructor { owner, args, tag, .. } = &*original;
                let alias = Constructor {
                    modules: self.modules.clone(),
                    name: name.clone(),
                    owner: owner.clone(),
                    args: args.clone(),
                    tag: *tag,
                };
                self.env.add(name.clone(), Entry::Constructor(Rc::new(alias)), true);
            }
            ItemKind::External { name, ty, symbols, unboxed } => {
                let value = self.external(name, ty, symbols, *unboxed)?;
                self.bind(std::slice::from_ref(&value), !private);
                output.push(Item::External(value, item.span));
            }
            ItemKind::Module(name, definition) => {
                self.modules.push(name.clone());
                let contents = self.module_expr(definition, output)?;
                self.modules.pop();
                let alias = if let ModuleExpr::Named(path) = definition {
                    Some(path.to_string().into())
                } else {
                    None
                };
                self.env.add(name.clone(), Entry::Module { contents, alias }, true);
            }
            ItemKind::Open(module) | ItemKind::Include(module) => {
                let contents = self.module_expr(module, output)?;
                self.env.open(&contents, matches!(item.kind, ItemKind::Include(_)));
            }
        }
        Ok(())
    }

    fn evaluation(&mut self, expr: &ast::Expr) -> Result<Expr> {
        self.unifier.level += 1;
        let typed = self.expr(expr, &self.fresh())?;
        self.unifier.level -= 1;
        self.generalize(&[&typed])?;
        Ok(typed)
    }

    fn module_expr(&mut self, module: &ModuleExpr, output: &mut Vec<Item>) -> Result<Rc<Env>> {
        match module {
            ModuleExpr::Named(path) => self.named_module(path),
            ModuleExpr::Struct(items) => self.scoped(|typer| {
                let mark = typer.env.mark();
                items.iter().try_for_each(|item| typer.item(item, output))?;
                Ok(typer.env.export(mark, Env::default()))
            }),
        }
    }

    /// The type that `build` makes, with all its variables quantified.
    pub(super) fn scheme(
        &mut self,
        span: Span,
        build: impl FnOnce(&mut Typer) -> Result<Type>,
    ) -> Result<Type> {
        self.type_variables.clear();
        self.unifier.level += 1;
        let ty = build(self)?;
        self.unifier.level -= 1;
        self.unifier.generalize(&ty).map_err(|_| too_large(span))?;
        Ok(ty)
    }

    fn external(
        &mut self,
        name: &Name,
        declared: &ast::TypeExpr,
        symbols: &[Name],
        all_unboxed: bool,
    ) -> Result<Rc<Value>> {
        let ty = self.scheme(declared.span, |typer| typer.annotation(declared))?;
        // Before there were attributes, a third string said the same.
        let all_unboxed = all_unboxed || symbols[1..].iter().any(|symbol| &**symbol == "float");
        let (mut unboxed, mut rest) = (Vec::new(), declared);
        let is_unboxed =
            |ty: &ast::TypeExpr| all_unboxed || matches!(ty.kind, TypeKind::Unboxed(_));
        while let TypeKind::Arrow(from, to) = &rest.kind {
            unboxed.push(is_unboxed(from));
            rest = to;
        }
        unboxed.push(is_unboxed(rest));
        Ok(Rc::new(Value {
            id: Id::fresh(),
            name: name.clone(),
            ty,
            external: Some(External { symbols: symbols.to_vec(), unboxed }),
        }))
    }
}
