//! Typing expressions.

use std::rc::Rc;

use super::env::{Entry, Namespace};
use super::format::{Destination, Format};
use super::pattern::Variables;
use super::print::TypePrinter;
use super::typed::{Bindings, Case, Expr, ExprKind, Pattern, Value};
use super::types::{Builtin, Label, Node, Type};
use super::{Typer, too_large, wrong_arity};
use crate::source::{Complaint, Result, Span};
use crate::syntax::ast::{self, Literal, Path};

type CheckPattern = fn(&mut Typer, &ast::Pattern, &Type, &mut Variables) -> Result<Pattern>;

/// A pattern and the variables that it binds.
type Binder = (Pattern, Vec<Rc<Value>>);

impl Typer {
    fn infer(&mut self, expr: &ast::Expr) -> Result<Expr> {
        self.expr(expr, &self.fresh())
    }

    fn boxed(&mut self, expr: &ast::Expr, expected: &Type) -> Result<Box<Expr>> {
        self.expr(expr, expected).map(Box::new)
    }

    fn of_builtin(&mut self, expr: &ast::Expr, builtin: Builtin) -> Result<Box<Expr>> {
        self.boxed(expr, &self.builtin(builtin))
    }

    fn elements(
        &mut self,
        elements: &[ast::Expr],
        span: Span,
        container: Builtin,
        expected: &Type,
    ) -> Result<Vec<Expr>> {
        let ty = self.element_type("expression", span, container, expected)?;
        elements.iter().map(|element| self.expr(element, &ty)).collect()
    }

    pub(super) fn expr(&mut self, expr: &ast::Expr, expected: &Type) -> Result<Expr> {
        use ast::ExprKind as Ast;
        let span = expr.span;
        // Forms that pass the expected type inward have checked it; the others say what they found.
        let checked = |kind| (kind, expected.clone());
        let (kind, found) = match &expr.kind {
            Ast::Literal(literal) => self
                .constant(literal, span)
                .map(|(constant, ty)| (ExprKind::Constant(constant), ty))?,
            Ast::Var(path) => self.use_of(self.value(path)?, span)?,
            Ast::Indexer(path) => self.use_of(self.indexer(path)?, span)?,
            Ast::Construct(path, argument) => {
                checked(self.construct(path, argument.as_deref(), span, expected)?)
            }
            Ast::Tuple(parts) => checked(self.tuple(parts, span, expected)?),
            Ast::List(elements) => {
                checked(ExprKind::List(self.elements(elements, span, Builtin::List, expected)?))
            }
            Ast::Array(elements) => {
                checked(ExprKind::Array(self.elements(elements, span, Builtin::Array, expected)?))
            }
            Ast::Record { base, fields } => {
                checked(self.record(base.as_deref(), fields, span, expected)?)
            }
            Ast::Field(record, path) => self
                .field(record, path)
                .map(|(record, label, ty)| (ExprKind::Field(record, label), ty))?,
            Ast::SetField(record, path, value) => {
                let (record, label, ty) = self.field(record, path)?;
                if !label.mutable {
                    return Err(Complaint::new(span, format!("the field {path} is not mutable")));
                }
                (
                    ExprKind::SetField(record, label, self.boxed(value, &ty)?),
                    self.builtin(Builtin::Unit),
                )
            }
            Ast::Apply(function, args) => self.apply(function, args)?,
            Ast::Function(cases) => {
                let (from, to) = (self.fresh(), self.fresh());
                self.require("function", span, &Type::arrow(from.clone(), to.clone()), expected)?;
                checked(ExprKind::Function(self.cases(cases, &from, &to)?))
            }
            Ast::Let(bindings, body) => checked(self.scoped(|typer| {
                let (bindings, values) = typer.bindings(bindings)?;
                typer.bind(&values, false);
                Ok(ExprKind::Let(bindings, typer.boxed(body, expected)?))
            })?),
            Ast::LetException(decl, body) => checked(self.scoped(|typer| {
                Ok(ExprKind::LetException(typer.exception(decl)?, typer.boxed(body, expected)?))
            })?),
            Ast::Open(path, body) => return self.opening(path, |typer| typer.expr(body, expected)),
            Ast::Match(scrutinee, cases) => {
                // As with `let`, the variables of the patterns may be polymorphic.
                self.unifier.level += 1;
                let scrutinee = Box::new(self.infer(scrutinee)?);
                let patterns = self.patterns(cases, Typer::match_pattern, &scrutinee.ty)?;
                self.unifier.level -= 1;
                self.generalize(&[&scrutinee])?;
                let cases = self.bodies(cases, patterns, expected)?;
                checked(ExprKind::Match(scrutinee, cases))
            }
            Ast::Try(body, cases) => {
                let body = self.boxed(body, expected)?;
                checked(ExprKind::Try(
                    body,
                    self.cases(cases, &self.builtin(Builtin::Exn), expected)?,
                ))
            }
            Ast::If(condition, then, otherwise) => {
                let ty = if otherwise.is_some() {
                    expected.clone()
                } else {
                    self.builtin(Builtin::Unit)
                };
                let (condition, then) =
                    (self.of_builtin(condition, Builtin::Bool)?, self.boxed(then, &ty)?);
                (
                    ExprKind::If(
                        condition,
                        then,
                        otherwise.as_ref().map(|e| self.boxed(e, &ty)).transpose()?,
                    ),
                    ty,
                )
            }
            Ast::Sequence(steps) => {
                let last = steps.len() - 1;
                let steps = steps.iter().enumerate().map(|(at, step)| {
                    if at == last { self.expr(step, expected) } else { self.infer(step) }
                });
                checked(ExprKind::Sequence(steps.collect::<Result<_>>()?))
            }
            Ast::While(condition, body) => {
                let condition = self.of_builtin(condition, Builtin::Bool)?;
                (
                    ExprKind::While(condition, Box::new(self.infer(body)?)),
                    self.builtin(Builtin::Unit),
                )
            }
            Ast::For { counter, first, last, upward, body } => self.scoped(|typer| {
                let (first, last) =
                    (typer.of_builtin(first, Builtin::Int)?, typer.of_builtin(last, Builtin::Int)?);
                let counter = Value::new(counter.clone(), first.ty.clone());
                typer.bind(std::slice::from_ref(&counter), false);
                let body = Box::new(typer.infer(body)?);
                Ok((
                    ExprKind::For { counter, first, last, upward: *upward, body },
                    typer.builtin(Builtin::Unit),
                ))
            })?,
            Ast::Annotated(inner, annotation) => {
                let ty = self.annotation(annotation)?;
                (self.expr(inner, &ty)?.kind, ty)
            }
            Ast::Assert(condition) => {
                let never_returns =
                    matches!(&condition.kind, Ast::Construct(path, None) if &*path.name == "false");
                let ty = if never_returns { expected.clone() } else { self.builtin(Builtin::Unit) };
                (ExprKind::Assert(self.of_builtin(condition, Builtin::Bool)?), ty)
            }
            Ast::Lazy(body) => {
                let ty = self.element_type("expression", span, Builtin::Lazy, expected)?;
                checked(ExprKind::Lazy(self.boxed(body, &ty)?))
            }
        };
        self.require("expression", span, &found, expected)?;
        Ok(Expr { kind, ty: found, span })
    }

    pub(super) fn opening<T>(
        &mut self,
        path: &Path,
        body: impl FnOnce(&mut Typer) -> Result<T>,
    ) -> Result<T> {
        let module = self.named_module(path)?;
        self.scoped(|typer| {
            typer.env.open(&module, false);
            body(typer)
        })
    }

    fn use_of(&mut self, value: Rc<Value>, span: Span) -> Result<(ExprKind, Type)> {
        if Destination::of(&value).is_some() {
            return Err(Complaint::unsupported(
                span,
                "formats other than a literal right after the function",
            ));
        }
        for symbol in value.external.iter().flat_map(|external| &external.symbols) {
            self.external_uses.entry(symbol.clone()).or_insert(span);
        }
        let ty = self.unifier.instantiate(&value.ty);
        Ok((ExprKind::Var(value), ty))
    }

    /// `a.(i)` means `Array.get a i`. Unless the program has an `Array` of its own, that is a primitive,
    /// which needs no library module to be read.
    fn indexer(&self, path: &Path) -> Result<Rc<Value>> {
        match self.env.find(Namespace::Module, &path.modules[0]).next() {
            Some(Entry::Module { .. }) => self.value(path),
            _ => Ok(self.library.indexer(path)),
        }
    }

    fn tuple(&mut self, parts: &[ast::Expr], span: Span, expected: &Type) -> Result<ExprKind> {
        let types: Vec<Type> = parts.iter().map(|_| self.fresh()).collect();
        self.require("expression", span, &Type::new(Node::Tuple(types.clone())), expected)?;
        Ok(ExprKind::Tuple(
            parts
                .iter()
                .zip(&types)
                .map(|(part, ty)| self.expr(part, ty))
                .collect::<Result<_>>()?,
        ))
    }

    fn construct(
        &mut self,
        path: &Path,
        argument: Option<&ast::Expr>,
        span: Span,
        expected: &Type,
    ) -> Result<ExprKind> {
        let constructor = self.constructor(path, expected)?;
        let given: Vec<&ast::Expr> = match argument {
            Some(ast::Expr { kind: ast::ExprKind::Tuple(parts), .. })
                if constructor.args.len() > 1 =>
            {
                parts.iter().collect()
            }
            _ => argument.into_iter().collect(),
        };
        if given.len() != constructor.args.len() {
            return Err(wrong_arity("constructor", path, constructor.args.len(), given.len()));
        }
        let (ty, args) = self.instance(&constructor.owner);
        self.require("expression", span, &ty, expected)?;
        let parts = given
            .iter()
            .zip(&constructor.args)
            .map(|(part, ty)| self.expr(part, &constructor.owner.substitute(ty, &args)));
        let parts = parts.collect::<Result<_>>()?;
        Ok(ExprKind::Construct(constructor, parts))
    }

    fn record(
        &mut self,
        base: Option<&ast::Expr>,
        given: &[(Path, ast::Expr)],
        span: Span,
        expected: &Type,
    ) -> Result<ExprKind> {
        let base = base.map(|base| self.infer(base).map(Box::new)).transpose()?;
        let hint = base
            .as_ref()
            .map(|base| &base.ty)
            .filter(|_| expected.decl().is_none())
            .unwrap_or(expected);
        let paths: Vec<&Path> = given.iter().map(|(path, _)| path).collect();
        let (decl, labels) = self.labels(&paths, hint, base.is_none())?;
        let (ty, args) = self.instance(&decl);
        self.require("expression", span, &ty, expected)?;
        let mut fields: Vec<Option<Expr>> = decl.labels().iter().map(|_| None).collect();
        for ((_, value), label) in given.iter().zip(labels) {
            fields[label.index] = Some(self.expr(value, &decl.substitute(&label.ty, &args))?);
        }
        let kept: Vec<&Rc<Label>> =
            decl.labels().iter().filter(|label| fields[label.index].is_none()).collect();
        if let Some(base) = &base {
            // Only the fields that are kept tie the old record's parameters to the new one's.
            let (old, old_args) = self.instance(&decl);
            for label in kept {
                self.require(
                    "field",
                    span,
                    &decl.substitute(&label.ty, &old_args),
                    &decl.substitute(&label.ty, &args),
                )?;
            }
            self.require("expression", base.span, &base.ty, &old)?;
        } else if !kept.is_empty() {
            let names: Vec<&str> = kept.iter().map(|label| &*label.name).collect();
            return Err(Complaint::new(
                span,
                format!("some fields are missing: {}", names.join(", ")),
            ));
        }
        Ok(ExprKind::Record { decl, base, fields })
    }

    fn field(&mut self, record: &ast::Expr, path: &Path) -> Result<(Box<Expr>, Rc<Label>, Type)> {
        let record = Box::new(self.infer(record)?);
        let (decl, mut labels) = self.labels(&[path], &record.ty, false)?;
        let (ty, args) = self.instance(&decl);
        self.require("expression", record.span, &record.ty, &ty)?;
        let field_type = decl.substitute(&labels[0].ty, &args);
        Ok((record, labels.remove(0), field_type))
    }

    fn apply(&mut self, function: &ast::Expr, mut args: &[ast::Expr]) -> Result<(ExprKind, Type)> {
        let function = match self.format_call(function, &args[0])? {
            Some(format) => {
                args = &args[1..];
                format
            }
            None => self.infer(function)?,
        };
        let (mut ty, mut typed) = (function.ty.clone(), Vec::new());
        for arg in args {
            let (from, to) = (self.fresh(), self.fresh());
            if self.unifier.unify(&Type::arrow(from.clone(), to.clone()), &ty).is_err() {
                let ty = TypePrinter::for_messages(&[&function.ty]).spelled_out(&function.ty);
                let problem = if typed.is_empty() {
                    "is not a function"
                } else {
                    "is applied to too many arguments"
                };
                return Err(Complaint::new(
                    function.span,
                    format!("this expression has type {ty}, and {problem}"),
                ));
            }
            typed.push(self.expr(arg, &from)?);
            ty = to;
        }
        Ok((
            if typed.is_empty() {
                function.kind
            } else {
                ExprKind::Apply(Box::new(function), typed)
            },
            ty,
        ))
    }

    /// `printf "..."`, whose type depends on the text of the literal.
    fn format_call(&mut self, function: &ast::Expr, first: &ast::Expr) -> Result<Option<Expr>> {
        let (ast::ExprKind::Var(path), ast::ExprKind::Literal(Literal::String(text))) =
            (&function.kind, &first.kind)
        else {
            return Ok(None);
        };
        let Some(destination) = Destination::of(&*self.value(path)?) else { return Ok(None) };
        let format = Format::parse(destination, text)
            .map_err(|message| Complaint::new(first.span, message))?;
        let result = self.builtin(if destination == Destination::String {
            Builtin::String
        } else {
            Builtin::Unit
        });
        let ty = format
            .parameters()
            .into_iter()
            .rfold(result, |result, param| Type::arrow(self.builtin(param), result));
        Ok(Some(Expr { kind: ExprKind::Format(format), ty, span: function.span.to(first.span) }))
    }

    fn cases(&mut self, cases: &[ast::Case], scrutinee: &Type, result: &Type) -> Result<Vec<Case>> {
        let patterns = self.patterns(cases, Typer::pattern, scrutinee)?;
        self.bodies(cases, patterns, result)
    }

    fn patterns(
        &mut self,
        cases: &[ast::Case],
        check: CheckPattern,
        scrutinee: &Type,
    ) -> Result<Vec<Binder>> {
        let binders = cases.iter().map(|case| {
            let mut variables = Variables::default();
            Ok((check(self, &case.pattern, scrutinee, &mut variables)?, variables.bound))
        });
        binders.collect()
    }

    fn bodies(
        &mut self,
        cases: &[ast::Case],
        patterns: Vec<Binder>,
        result: &Type,
    ) -> Result<Vec<Case>> {
        let cases = cases.iter().zip(patterns).map(|(case, (pattern, values))| {
            self.scoped(|typer| {
                typer.bind(&values, false);
                let guard = case
                    .guard
                    .as_ref()
                    .map(|guard| typer.of_builtin(guard, Builtin::Bool))
                    .transpose()?;
                Ok(Case {
                    pattern,
                    guard: guard.map(|guard| *guard),
                    body: typer.expr(&case.body, result)?,
                })
            })
        });
        cases.collect()
    }

    /// Generalises the types of expressions that were typed together, one level deeper.
    pub(super) fn generalize(&self, exprs: &[&Expr]) -> Result<()> {
        exprs
            .iter()
            .filter(|expr| !expr.is_value())
            .for_each(|expr| self.unifier.restrict(&expr.ty));
        exprs.iter().try_for_each(|expr| {
            self.unifier.generalize(&expr.ty).map_err(|_| too_large(expr.span))
        })
    }

    /// Types what follows a `let`, and gives the variables that it binds, generalised.
    pub(super) fn bindings(
        &mut self,
        bindings: &ast::Bindings,
    ) -> Result<(Bindings, Vec<Rc<Value>>)> {
        self.unifier.level += 1;
        let mut variables = Variables::default();
        let patterns = bindings
            .list
            .iter()
            .map(|(pattern, _)| self.pattern(pattern, &self.fresh(), &mut variables));
        let patterns = patterns.collect::<Result<Vec<_>>>()?;
        let list: Vec<(Pattern, Expr)> = self.scoped(|typer| {
            if bindings.recursive {
                typer.bind(&variables.bound, false);
            }
            let typed = patterns.into_iter().zip(&bindings.list);
            typed
                .map(|(pattern, (_, expr))| {
                    typer.expr(expr, &pattern.ty).map(|expr| (pattern, expr))
                })
                .collect()
        })?;
        self.unifier.level -= 1;
        self.generalize(&list.iter().map(|(_, expr)| expr).collect::<Vec<_>>())?;
        if !bindings.recursive {
            return Ok((Bindings::Plain(list), variables.bound));
        }
        let named = list.into_iter().map(|(pattern, expr)| match pattern.variable() {
            Some(value) => Ok((value.clone(), expr)),
            None => Err(Complaint::new(pattern.span, "`let rec` can only bind variables")),
        });
        Ok((Bindings::Recursive(named.collect::<Result<_>>()?), variables.bound))
    }
}
