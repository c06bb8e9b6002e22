//! Typing patterns.

use std::rc::Rc;

use super::typed::{Constant, Pattern, PatternKind, Value};
use super::types::{Builtin, Node, Type};
use super::{Typer, wrong_arity};
use crate::source::{Complaint, Name, Result, Span};
use crate::syntax::ast::{self, Path};

/// The variables of a pattern, as they are found.
#[derive(Default)]
pub(super) struct Variables {
    pub bound: Vec<Rc<Value>>,
    /// Those of the first alternative of each enclosing or-pattern, which later alternatives bind again.
    shared: Vec<Rc<Value>>,
}

fn any(ty: Type, span: Span) -> Pattern {
    Pattern { kind: PatternKind::Any, ty, span }
}

impl Typer {
    /// A pattern at the top of a `match` case, where `exception` may stand.
    pub(super) fn match_pattern(
        &mut self,
        pattern: &ast::Pattern,
        expected: &Type,
        variables: &mut Variables,
    ) -> Result<Pattern> {
        let kind =
            match &pattern.kind {
                ast::PatternKind::Exception(inner) => PatternKind::Exception(Box::new(
                    self.pattern(inner, &self.builtin(Builtin::Exn), variables)?,
                )),
                ast::PatternKind::Or(alternatives) => {
                    self.alternatives(alternatives, expected, variables, Typer::match_pattern)?
                }
                _ => return self.pattern(pattern, expected, variables),
            };
        Ok(Pattern { kind, ty: expected.clone(), span: pattern.span })
    }

    pub(super) fn pattern(
        &mut self,
        pattern: &ast::Pattern,
        expected: &Type,
        variables: &mut Variables,
    ) -> Result<Pattern> {
        let span = pattern.span;
        let kind = match &pattern.kind {
            ast::PatternKind::Any => PatternKind::Any,
            ast::PatternKind::Var(name) => PatternKind::Bind(
                self.variable(name, span, expected, variables)?,
                Box::new(any(expected.clone(), span)),
            ),
            ast::PatternKind::Alias(inner, name) => {
                let inner = self.pattern(inner, expected, variables)?;
                let ty = self.alias_type(&inner)?;
                PatternKind::Bind(self.variable(name, span, &ty, variables)?, Box::new(inner))
            }
            ast::PatternKind::Literal(literal) => {
                let (constant, ty) = self.constant(literal, span)?;
                self.require("pattern", span, &ty, expected)?;
                PatternKind::Constant(constant)
            }
            &ast::PatternKind::Range(first, last) => {
                self.require("pattern", span, &self.builtin(Builtin::Char), expected)?;
                let character = |byte| Pattern {
                    kind: PatternKind::Constant(Constant::Char(byte)),
                    ty: expected.clone(),
                    span,
                };
                PatternKind::Or((first..=last).map(character).collect())
            }
            ast::PatternKind::Construct(path, argument) => {
                self.constructor_pattern(path, argument.as_deref(), span, expected, variables)?
            }
            ast::PatternKind::Tuple(parts) => {
                let types: Vec<Type> = parts.iter().map(|_| self.fresh()).collect();
                self.require("pattern", span, &Type::new(Node::Tuple(types.clone())), expected)?;
                PatternKind::Tuple(
                    parts
                        .iter()
                        .zip(&types)
                        .map(|(part, ty)| self.pattern(part, ty, variables))
                        .collect::<Result<_>>()?,
                )
            }
            ast::PatternKind::Array(elements) => {
                let ty = self.element_type("pattern", span, Builtin::Array, expected)?;
                PatternKind::Array(
                    elements
                        .iter()
                        .map(|element| self.pattern(element, &ty, variables))
                        .collect::<Result<_>>()?,
                )
            }
            ast::PatternKind::Lazy(inner) => {
                let ty = self.element_type("pattern", span, Builtin::Lazy, expected)?;
                PatternKind::Lazy(Box::new(self.pattern(inner, &ty, variables)?))
            }
            ast::PatternKind::Record(fields) => {
                let paths: Vec<&Path> = fields.iter().map(|(path, _)| path).collect();
                let (decl, labels) = self.labels(&paths, expected, false)?;
                let (ty, args) = self.instance(&decl);
                self.require("pattern", span, &ty, expected)?;
                let mut parts: Vec<Pattern> = decl
                    .labels()
                    .iter()
                    .map(|label| any(decl.substitute(&label.ty, &args), span))
                    .collect();
                for ((_, field), label) in fields.iter().zip(labels) {
                    parts[label.index] = self.pattern(field, &parts[label.index].ty, variables)?;
                }
                PatternKind::Record(decl, parts)
            }
            ast::PatternKind::Or(alternatives) => {
                self.alternatives(alternatives, expected, variables, Typer::pattern)?
            }
            ast::PatternKind::Open(path, inner) => {
                return self.opening(path, |typer| typer.pattern(inner, expected, variables));
            }
            ast::PatternKind::Annotated(inner, annotation) => {
                let ty = self.annotation(annotation)?;
                self.require("pattern", span, &ty, expected)?;
                return self.pattern(inner, &ty, variables);
            }
            ast::PatternKind::Exception(_) => {
                return Err(Complaint::new(
                    span,
                    "an exception pattern can only be at the top of a match case",
                ));
            }
        };
        Ok(Pattern { kind, ty: expected.clone(), span })
    }

    /// Requires `expected` to be a list, an array or a lazy value, and gives the type of what it holds.
    pub(super) fn element_type(
        &mut self,
        subject: &str,
        span: Span,
        container: Builtin,
        expected: &Type,
    ) -> Result<Type> {
        let element = self.fresh();
        self.require(
            subject,
            span,
            &self.library.builtin(container, vec![element.clone()]),
            expected,
        )?;
        Ok(element)
    }

    fn variable(
        &mut self,
        name: &Name,
        span: Span,
        ty: &Type,
        variables: &mut Variables,
    ) -> Result<Rc<Value>> {
        if variables.bound.iter().any(|value| value.name == *name) {
            return Err(Complaint::new(
                span,
                format!("the variable {name} is bound several times"),
            ));
        }
        let value = match variables.shared.iter().find(|value| value.name == *name) {
            Some(value) => self.require("pattern", span, ty, &value.ty).map(|()| value.clone())?,
            None => Value::new(name.clone(), ty.clone()),
        };
        variables.bound.push(value.clone());
        Ok(value)
    }

    fn alternatives(
        &mut self,
        alternatives: &[ast::Pattern],
        expected: &Type,
        variables: &mut Variables,
        check: fn(&mut Typer, &ast::Pattern, &Type, &mut Variables) -> Result<Pattern>,
    ) -> Result<PatternKind> {
        let (bound, shared) = (variables.bound.len(), variables.shared.len());
        let mut typed = vec![check(self, &alternatives[0], expected, variables)?];
        variables.shared.extend_from_slice(&variables.bound[bound..]);
        for alternative in &alternatives[1..] {
            variables.bound.truncate(bound);
            typed.push(check(self, alternative, expected, variables)?);
            let (first, this) = (&variables.shared[shared..], &variables.bound[bound..]);
            let lacks =
                |side: &[Rc<Value>], value: &Value| side.iter().all(|other| other.id != value.id);
            if let Some(value) =
                first.iter().chain(this).find(|value| lacks(first, value) || lacks(this, value))
            {
                let message = format!(
                    "the variable {} must occur on both sides of this or-pattern",
                    value.name
                );
                return Err(Complaint::new(alternatives[0].span.to(alternative.span), message));
            }
        }
        variables.shared.truncate(shared);
        Ok(PatternKind::Or(typed))
    }

    fn constructor_pattern(
        &mut self,
        path: &Path,
        argument: Option<&ast::Pattern>,
        span: Span,
        expected: &Type,
        variables: &mut Variables,
    ) -> Result<PatternKind> {
        let constructor = self.constructor(path, expected)?;
        let (ty, args) = self.instance(&constructor.owner);
        self.require("pattern", span, &ty, expected)?;
        let arity = constructor.args.len();
        let given: Vec<&ast::Pattern> = match argument {
            Some(wildcard @ ast::Pattern { kind: ast::PatternKind::Any, .. }) => {
                vec![wildcard; arity]
            }
            Some(ast::Pattern { kind: ast::PatternKind::Tuple(parts), .. }) if arity > 1 => {
                parts.iter().collect()
            }
            _ => argument.into_iter().collect(),
        };
        if given.len() != arity {
            return Err(wrong_arity("constructor", path, arity, given.len()));
        }
        let parts = given.iter().zip(&constructor.args);
        let parts = parts.map(|(part, ty)| {
            self.pattern(part, &constructor.owner.substitute(ty, &args), variables)
        });
        let parts = parts.collect::<Result<_>>()?;
        Ok(PatternKind::Construct(constructor, parts))
    }

    /// The type of `x` in `p as x` is the most general that `p` allows, so that `Error _ as e -> e` may
    /// change the type of the `Ok` case.
    fn alias_type(&mut self, pattern: &Pattern) -> Result<Type> {
        let (ty, wanted) = match &pattern.kind {
            PatternKind::Bind(_, inner) => return self.alias_type(inner),
            PatternKind::Construct(constructor, _) => {
                let (ty, args) = self.instance(&constructor.owner);
                (
                    ty,
                    constructor
                        .args
                        .iter()
                        .map(|arg| constructor.owner.substitute(arg, &args))
                        .collect(),
                )
            }
            PatternKind::Tuple(parts) => {
                let types: Vec<Type> = parts.iter().map(|_| self.fresh()).collect();
                (Type::new(Node::Tuple(types.clone())), types)
            }
            PatternKind::Or(alternatives) => {
                let ty = self.fresh();
                (ty.clone(), vec![ty; alternatives.len()])
            }
            _ => return Ok(pattern.ty.clone()),
        };
        for (part, wanted) in pattern.parts().iter().zip(&wanted) {
            let found = self.alias_type(part)?;
            self.require("pattern", part.span, &found, wanted)?;
        }
        Ok(ty)
    }
}
