//! From the typed tree to terms. This is the last pass that sees types.

use std::rc::Rc;

use super::matching::{Clause, Failure, Subject};
use super::term::{
    Const, EXCEPTION_TAG, Element, FLOATS_TAG, Function, Handler, Kind, Position, Prim, Term, Var,
};
use crate::source::{Complaint, Name, Result, Source, Span};
use crate::typing::Library;
use crate::typing::print::qualified;
use crate::typing::typed::{
    Bindings, Case, Constant, Expr, ExprKind, Id, Item, Pattern, PatternKind, Value,
};
use crate::typing::types::{Builtin, Constructor, Label, Tag, Type, TypeDecl};

pub struct Lowering<'a> {
    pub library: &'a Rc<Library>,
    pub debug_info: bool,
    pub source: &'a Source,
    pub warnings: &'a mut Vec<Complaint>,
    /// The top-level exceptions, each at the index that is its number.
    pub exceptions: &'a mut Vec<Rc<Constructor>>,
}

pub fn kind_of(ty: &Type) -> Kind {
    let Some(decl) = ty.decl() else { return Kind::Any };
    let constructors = decl.constructors();
    match decl.builtin {
        Some(Builtin::Int | Builtin::Char) => Kind::Int,
        Some(Builtin::Float) => Kind::Float,
        _ if !constructors.is_empty()
            && constructors.iter().all(|constructor| constructor.args.is_empty()) =>
        {
            Kind::Int
        }
        _ => Kind::Any,
    }
}

pub fn var_of(value: &Value) -> Var {
    Var { id: value.id, kind: kind_of(&value.ty) }
}

pub(super) fn constant(constant: &Constant) -> Term {
    match *constant {
        Constant::Int(value) => Term::int(value),
        Constant::Char(byte) => Term::int(byte.into()),
        Constant::Float(value) => Term::Const(Const::Float(value)),
        Constant::String(ref bytes) => Term::string(bytes),
    }
}

/// How a record holds a field whose type, at this use, is `ty`.
pub(super) fn field_element(label: &Label, ty: &Type) -> Element {
    if label.owner.is_flat() { Element::FlatFloat } else { Element::Value(kind_of(ty)) }
}

fn load_field(record: Term, label: &Label, ty: &Type) -> Term {
    let load = Prim::Load { element: field_element(label, ty), mutable: label.mutable };
    Term::Prim(load, vec![record, Term::int(label.index as i64)])
}

pub(super) fn exception_value(id: Id) -> Term {
    Term::Var(Var { id, kind: Kind::Any })
}

pub(super) fn raise(exception: Term) -> Term {
    Term::Prim(Prim::Raise, vec![exception])
}

impl Lowering<'_> {
    /// A term that runs the item and exports the variables that it defines.
    pub fn item(&mut self, item: &Item) -> Result<Term> {
        match item {
            Item::Let { bindings, exports } => {
                let export = |(id, value): &(Id, Rc<Value>)| {
                    Term::Prim(
                        Prim::Export(*id, value.name.clone()),
                        vec![Term::Var(var_of(value))],
                    )
                };
                self.bindings(
                    bindings,
                    Term::Sequence(exports.iter().map(export).chain([Term::UNIT]).collect()),
                )
            }
            Item::Eval(expr) => self.statement(expr),
            Item::Exception(constructor) => {
                let (var, value) =
                    new_exception(constructor, Term::int(self.exceptions.len() as i64));
                self.exceptions.push(constructor.clone());
                Ok(Term::Prim(Prim::Export(var.id, constructor.name.clone()), vec![value]))
            }
            Item::External(value, span) => {
                self.external(value, &value.ty, Vec::new(), *span).map(|_| Term::UNIT)
            }
        }
    }

    /// Calls a function of the library's internal modules.
    pub fn call(&self, module: &str, name: &str, args: Vec<Term>) -> Term {
        Term::Var(var_of(&self.library.value(module, name))).apply(args)
    }

    /// Raises `Match_failure` or `Assert_failure`.
    pub(super) fn raise_at(&self, exception: &str, span: Span) -> Term {
        let (line, column) = self.source.line_and_column(span.start);
        let place = vec![
            Term::string(self.source.name_at_run_time().as_bytes()),
            Term::int(line as i64),
            Term::int(column as i64),
        ];
        raise(Term::block(
            0,
            vec![exception_value(self.library.exception(exception)), Term::block(0, place)],
        ))
    }

    /// An expression where a debugger can stop.
    pub(super) fn statement(&mut self, expr: &Expr) -> Result<Term> {
        let term = self.expr(expr)?;
        Ok(self.located(expr.span, term))
    }

    fn located(&self, span: Span, term: Term) -> Term {
        if !self.debug_info {
            return term;
        }
        let (line, column) = self.source.line_and_column(span.start);
        Term::At(
            Position {
                file: self.source.name().clone(),
                line: line as u32,
                column: column as u32 + 1,
            },
            Box::new(term),
        )
    }

    fn all(&mut self, exprs: &[Expr]) -> Result<Vec<Term>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Result<Term> {
        Ok(match &expr.kind {
            ExprKind::Constant(value) => constant(value),
            ExprKind::Var(_) | ExprKind::Format(_) => self.apply(expr, Vec::new())?,
            ExprKind::Construct(constructor, args) => match constructor.tag {
                Tag::Constant(tag) => Term::int(tag.into()),
                Tag::Block(tag) => Term::block(tag, self.all(args)?),
                Tag::Exception(id) if args.is_empty() => exception_value(id),
                Tag::Exception(id) => Term::block(
                    0,
                    std::iter::once(exception_value(id)).chain(self.all(args)?).collect(),
                ),
            },
            ExprKind::Tuple(parts) => Term::block(0, self.all(parts)?),
            ExprKind::List(elements) => Term::Prim(Prim::List, self.all(elements)?),
            ExprKind::Array(elements) => {
                super::primitive::array_literal(&expr.ty, self.all(elements)?)
            }
            ExprKind::Record { decl, base, fields } => {
                self.record(decl, base.as_deref(), fields)?
            }
            ExprKind::Field(record, label) => load_field(self.expr(record)?, label, &expr.ty),
            ExprKind::SetField(record, label, value) => {
                let operands =
                    vec![self.expr(record)?, Term::int(label.index as i64), self.expr(value)?];
                Term::Prim(Prim::Store(field_element(label, &value.ty)), operands)
            }
            ExprKind::Apply(function, args) => match self.apply(function, args.iter().collect())? {
                call @ Term::Prim(Prim::Apply, _) => self.located(expr.span, call),
                term => term,
            },
            ExprKind::Function(cases) => Term::function(self.function(None, cases, expr.span)?),
            // OCaml takes this for a `match`, which shows in `Match_failure` and in the order of a tuple's parts.
            ExprKind::Let(Bindings::Plain(list), body) if matches!(&list[..], [(pattern, _)] if pattern.has_constructor()) =>
            {
                let clause = Clause {
                    alternatives: vec![&list[0].0],
                    guard: None,
                    body: self.statement(body)?,
                };
                self.match_with(&list[0].1, vec![clause], Vec::new(), expr.span)?
            }
            ExprKind::Let(bindings, body) => {
                let body = self.statement(body)?;
                self.bindings(bindings, body)?
            }
            ExprKind::LetException(constructor, body) => {
                let (var, value) = new_exception(
                    constructor,
                    self.call("Support", "exception_number", vec![Term::UNIT]),
                );
                self.expr(body)?.with(var, value)
            }
            ExprKind::Match(scrutinee, cases) => {
                let normal = self.clauses(cases, |pattern| alternatives(pattern, false))?;
                let exceptional = self.clauses(cases, |pattern| alternatives(pattern, true))?;
                self.match_with(scrutinee, normal, exceptional, expr.span)?
            }
            ExprKind::Try(body, cases) => {
                let (body, clauses) =
                    (self.statement(body)?, self.clauses(cases, |pattern| vec![pattern])?);
                self.try_with(body, clauses)?
            }
            ExprKind::If(condition, then, otherwise) => {
                let (condition, then) = (self.expr(condition)?, self.statement(then)?);
                condition.choose(
                    then,
                    otherwise
                        .as_ref()
                        .map_or(Ok(Term::UNIT), |otherwise| self.statement(otherwise))?,
                )
            }
            ExprKind::Sequence(steps) => Term::Sequence(
                steps.iter().map(|step| self.statement(step)).collect::<Result<_>>()?,
            ),
            ExprKind::While(condition, body) => {
                Term::While(Box::new([self.statement(condition)?, self.statement(body)?]))
            }
            ExprKind::For { counter, first, last, upward, body } => {
                let terms = Box::new([self.expr(first)?, self.expr(last)?, self.statement(body)?]);
                Term::For { counter: var_of(counter), upward: *upward, terms }
            }
            ExprKind::Assert(condition) => match self.expr(condition)? {
                Term::Const(Const::Int(0)) => self.raise_at("Assert_failure", expr.span),
                condition => {
                    condition.choose(Term::UNIT, self.raise_at("Assert_failure", expr.span))
                }
            },
            ExprKind::Lazy(body) => {
                let ready = match &body.kind {
                    ExprKind::Constant(_) | ExprKind::Var(_) | ExprKind::Function(_) => true,
                    ExprKind::Construct(_, args) => args.is_empty(),
                    _ => false,
                };
                let body = self.expr(body)?;
                let thunk = |body| Function {
                    name: None,
                    params: vec![Var::fresh(Kind::Int)],
                    tupled: false,
                    result: Kind::Any,
                    body,
                };
                let fields = if ready {
                    vec![Term::UNIT, body]
                } else {
                    vec![Term::function(thunk(body)), Term::UNIT]
                };
                Term::Prim(Prim::Block { tag: 0, mutable: true }, fields)
            }
        })
    }

    fn record(
        &mut self,
        decl: &TypeDecl,
        base: Option<&Expr>,
        fields: &[Option<Expr>],
    ) -> Result<Term> {
        let old = Var::fresh(Kind::Any);
        let values = fields.iter().zip(decl.labels()).map(|(field, label)| match field {
            Some(field) => self.expr(field),
            None => Ok(load_field(Term::Var(old), label, &label.ty)),
        });
        let values = values.collect::<Result<_>>()?;
        let mutable = decl.labels().iter().any(|label| label.mutable);
        let record = Term::Prim(
            Prim::Block { tag: if decl.is_flat() { FLOATS_TAG } else { 0 }, mutable },
            values,
        );
        base.into_iter().try_fold(record, |record, base| Ok(record.with(old, self.expr(base)?)))
    }

    /// The function applied to any number of arguments, even none.
    fn apply(&mut self, written: &Expr, args: Vec<&Expr>) -> Result<Term> {
        let (function, args) = merge_applications(written, args);
        let args: Vec<Term> = args.into_iter().map(|arg| self.expr(arg)).collect::<Result<_>>()?;
        // `&&` and `||` skip an operand only if one application gives them both.
        let is_strict = !std::ptr::eq(function, written)
            && matches!(function.primitive(), Some("%sequand" | "%sequor"));
        Ok(match &function.kind {
            _ if is_strict => self.expr(function)?.apply(args),
            ExprKind::Var(value) if value.external.is_some() => {
                self.external(value, &function.ty, args, function.span)?
            }
            ExprKind::Format(format) => self.format(format, &function.ty, args),
            ExprKind::Var(value) if args.is_empty() => Term::Var(var_of(value)),
            ExprKind::Var(value) => Term::Var(var_of(value)).apply(args),
            _ => self.expr(function)?.apply(args),
        })
    }

    /// Joins `fun x -> fun y -> ...` into one function, as far as no one could tell.
    fn function(
        &mut self,
        name: Option<Name>,
        mut cases: &[Case],
        mut span: Span,
    ) -> Result<Function> {
        let mut earlier: Vec<(Var, &Pattern)> = Vec::new();
        while let [Case { pattern, guard: None, body }] = cases
            && let ExprKind::Function(inner) = &body.kind
            && pattern.is_inert()
        {
            earlier.push((Var::fresh(kind_of(&pattern.ty)), pattern));
            (cases, span) = (inner, body.span);
        }
        let is_tuple = |case: &Case| matches!(case.pattern.kind, PatternKind::Tuple(_));
        let tupled = earlier.is_empty()
            && is_tuple(&cases[0])
            && cases
                .iter()
                .all(|case| is_tuple(case) || matches!(case.pattern.kind, PatternKind::Any));
        let subject = match cases[0].pattern.parts() {
            parts if tupled => {
                Subject::Tuple(parts.iter().map(|part| Var::fresh(kind_of(&part.ty))).collect())
            }
            _ => Subject::Var(Var::fresh(kind_of(&cases[0].pattern.ty))),
        };
        let clauses = self.clauses(cases, |pattern| vec![pattern])?;
        let mut body = self.matching(&subject, clauses, Failure::NoMatch(span))?;
        for &(var, pattern) in earlier.iter().rev() {
            body = self.destructure(&Subject::Var(var), pattern, body)?;
        }
        let params =
            earlier.iter().map(|&(var, _)| var).chain(subject.vars().iter().copied()).collect();
        Ok(Function {
            name,
            params,
            tupled,
            result: kind_of(&cases[0].body.ty),
            body: self.located(span, body),
        })
    }

    /// The right side of a `let`, if it is a function. That takes the variable's name.
    pub(super) fn named(&mut self, value: &Value, expr: &Expr) -> Result<Option<(Var, Function)>> {
        let ExprKind::Function(cases) = &expr.kind else { return Ok(None) };
        Ok(Some((var_of(value), self.function(Some(value.name.clone()), cases, expr.span)?)))
    }

    fn bindings(&mut self, bindings: &Bindings, body: Term) -> Result<Term> {
        match bindings {
            Bindings::Recursive(list) => self.let_rec(list, body),
            Bindings::Plain(list) => list.iter().try_rfold(body, |body, (pattern, expr)| {
                if let Some(value) = pattern.variable() {
                    return Ok(match self.named(value, expr)? {
                        Some(function) => Term::LetFunctions(vec![function], Box::new(body)),
                        None => body.with(var_of(value), self.expr(expr)?),
                    });
                }
                let (subject, values) = self.subject(expr)?;
                Ok(self.destructure(&subject, pattern, body)?.with_all(subject.vars(), values))
            }),
        }
    }

    fn destructure(&mut self, subject: &Subject, pattern: &Pattern, body: Term) -> Result<Term> {
        self.matching(
            subject,
            vec![Clause { alternatives: vec![pattern], guard: None, body }],
            Failure::NoMatch(pattern.span),
        )
    }

    /// Variables for what is matched, and their values. A tuple is not built unless a pattern names it.
    fn subject(&mut self, expr: &Expr) -> Result<(Subject, Vec<Term>)> {
        Ok(match &expr.kind {
            ExprKind::Tuple(parts) => (
                Subject::Tuple(parts.iter().map(|part| Var::fresh(kind_of(&part.ty))).collect()),
                self.all(parts)?,
            ),
            _ => (Subject::Var(Var::fresh(kind_of(&expr.ty))), vec![self.expr(expr)?]),
        })
    }

    /// The cases for which `select` finds some alternative.
    fn clauses<'e>(
        &mut self,
        cases: &'e [Case],
        select: impl Fn(&'e Pattern) -> Vec<&'e Pattern>,
    ) -> Result<Vec<Clause<'e>>> {
        let selected = cases
            .iter()
            .map(|case| (select(&case.pattern), case))
            .filter(|(alternatives, _)| !alternatives.is_empty());
        selected
            .map(|(alternatives, case)| {
                Ok(Clause {
                    alternatives,
                    guard: case.guard.as_ref(),
                    body: self.statement(&case.body)?,
                })
            })
            .collect()
    }

    fn match_with(
        &mut self,
        scrutinee: &Expr,
        normal: Vec<Clause>,
        exceptional: Vec<Clause>,
        span: Span,
    ) -> Result<Term> {
        let (subject, values) = self.subject(scrutinee)?;
        if normal.is_empty() {
            return Err(Complaint::new(span, "this match has no case for a value"));
        }
        let (body, params) =
            (self.matching(&subject, normal, Failure::NoMatch(span))?, subject.vars().to_vec());
        if exceptional.is_empty() {
            // Only here does `ocaml` evaluate a tuple's parts left to right.
            return Ok(params
                .iter()
                .zip(values)
                .rfold(body, |body, (&var, value)| body.with(var, value)));
        }
        // The cases for a value run outside the handler.
        let label = Id::fresh();
        let attempt = self.try_with(Term::Prim(Prim::Exit(label), values), exceptional)?;
        Ok(Term::Catch(Box::new(attempt), vec![Handler { label, params, body }]))
    }

    fn try_with(&mut self, body: Term, clauses: Vec<Clause>) -> Result<Term> {
        let exception = Var::fresh(Kind::Any);
        let handler =
            self.matching(&Subject::Var(exception), clauses, Failure::Reraise(exception))?;
        Ok(Term::Try(Box::new(body), exception, Box::new(handler)))
    }
}

/// The function and all its arguments, however parentheses, `@@` and `|>` have spread them.
fn merge_applications<'e>(
    function: &'e Expr,
    mut args: Vec<&'e Expr>,
) -> (&'e Expr, Vec<&'e Expr>) {
    match (&function.kind, function.primitive()) {
        (ExprKind::Apply(inner, first), _) => {
            merge_applications(inner, first.iter().chain(args).collect())
        }
        (_, Some(name @ ("%apply" | "%revapply"))) if args.len() >= 2 => {
            let applied = args.remove(usize::from(name == "%revapply"));
            merge_applications(applied, args)
        }
        _ => (function, args),
    }
}

/// The alternatives of a `match` case that are for exceptions, or those that are for values.
fn alternatives(pattern: &Pattern, exceptional: bool) -> Vec<&Pattern> {
    match &pattern.kind {
        PatternKind::Or(parts) => {
            parts.iter().flat_map(|part| alternatives(part, exceptional)).collect()
        }
        PatternKind::Exception(inner) => exceptional.then_some(&**inner).into_iter().collect(),
        _ => (!exceptional).then_some(pattern).into_iter().collect(),
    }
}

fn new_exception(constructor: &Constructor, number: Term) -> (Var, Term) {
    let Tag::Exception(id) = constructor.tag else {
        unreachable!("{} is an exception", constructor.name)
    };
    let name = Term::string(qualified(&constructor.modules, &constructor.name).as_bytes());
    (Var { id, kind: Kind::Any }, Term::block(EXCEPTION_TAG, vec![name, number]))
}
