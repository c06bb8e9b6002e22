//! Patterns, and the two forms that patterns and expressions share.

use std::rc::Rc;

use super::Parser;
use super::expr::negated;
use crate::source::{Name, Result, Span};
use crate::syntax::ast::{Literal, Node, Path, Pattern, PatternKind, TypeExpr};
use crate::syntax::lexer::Token;

type Annotate<Kind> = fn(Box<Node<Kind>>, Rc<TypeExpr>) -> Kind;

/// How tightly a pattern operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Alias,
    Or,
    Comma,
    Cons,
}

fn cons(head: Pattern, tail: Pattern) -> PatternKind {
    let span = head.span.to(tail.span);
    let pair = Pattern { kind: PatternKind::Tuple(vec![head, tail]), span };
    PatternKind::Construct(Path::local("::", span), Some(Box::new(pair)))
}

impl Parser {
    pub(super) fn pattern(&mut self) -> Result<Pattern> {
        self.pattern_at(Level::Alias)
    }

    fn pattern_at(&mut self, loosest: Level) -> Result<Pattern> {
        self.nested(|p| {
            let start = p.span();
            let mut left = p.applied_pattern()?;
            loop {
                let chain = |p: &mut Parser, first, separator, level| -> Result<Vec<Pattern>> {
                    Ok(std::iter::once(first)
                        .chain(p.separated(separator, |p| p.pattern_at(level))?)
                        .collect())
                };
                let kind = if p.eat("::") {
                    cons(left, p.pattern_at(Level::Cons)?)
                } else if loosest <= Level::Comma && p.eat(",") {
                    PatternKind::Tuple(chain(p, left, ",", Level::Cons)?)
                } else if loosest <= Level::Or && p.eat("|") {
                    PatternKind::Or(chain(p, left, "|", Level::Comma)?)
                } else if loosest <= Level::Alias && p.eat("as") {
                    PatternKind::Alias(
                        Box::new(left),
                        p.value_name().ok_or_else(|| p.expected("a name"))?,
                    )
                } else {
                    return Ok(left);
                };
                p.deepen()?;
                left = p.node(start, kind);
            }
        })
    }

    fn applied_pattern(&mut self) -> Result<Pattern> {
        let start = self.span();
        let argument = |p: &mut Parser| p.nested(Parser::applied_pattern).map(Box::new);
        let kind = if self.eat("exception") {
            PatternKind::Exception(argument(self)?)
        } else if self.eat("lazy") {
            PatternKind::Lazy(Box::new(self.simple_pattern()?))
        } else {
            match self.simple_pattern()?.kind {
                PatternKind::Construct(path, None) if self.starts_simple_pattern() => {
                    PatternKind::Construct(path, Some(argument(self)?))
                }
                kind => kind,
            }
        };
        Ok(self.node(start, kind))
    }

    pub(super) fn starts_simple_pattern(&self) -> bool {
        matches!(self.peek(), Token::Literal(_) | Token::Lower(_) | Token::Upper(_))
            || ["_", "(", "[", "[|", "{", "true", "false", "-", "+", "lazy"]
                .contains(&self.spelling(0))
    }

    pub(super) fn simple_pattern(&mut self) -> Result<Pattern> {
        let start = self.span();
        let mut modules = self.qualifiers();
        let kind = if let Some(name) = self.constructor_name() {
            PatternKind::Construct(Path { modules, name, span: self.since(start) }, None)
        } else if let Some(name) = modules.pop() {
            let module = Path { modules, name, span: self.since(start) };
            PatternKind::Open(module, Box::new(self.nested(Parser::simple_pattern)?))
        } else if let Some(name) = self.value_name() {
            PatternKind::Var(name)
        } else if self.eat("_") {
            PatternKind::Any
        } else if self.eat("(") {
            if self.sees("type") {
                return self.unsupported("locally abstract types");
            }
            let inner = self.pattern()?;
            let inner = self.annotated(inner, PatternKind::Annotated)?;
            self.expect(")")?;
            inner.kind
        } else if self.eat("[") {
            let elements =
                self.nested(|p| p.listed("]", |p| p.deepen().and_then(|()| p.pattern())))?;
            let nil = self
                .node(start, PatternKind::Construct(Path::local("[]", self.since(start)), None));
            elements
                .into_iter()
                .rfold(nil, |tail, head| self.node(head.span, cons(head, tail)))
                .kind
        } else if self.eat("[|") {
            PatternKind::Array(self.listed("|]", Parser::pattern)?)
        } else if self.eat("{") {
            let field = |p: &mut Parser| match p.eat("_") {
                true => Ok(None),
                false => p
                    .field(
                        Parser::pattern,
                        |name, _| PatternKind::Var(name),
                        PatternKind::Annotated,
                    )
                    .map(Some),
            };
            if self.sees("}") || self.sees("_") {
                return Err(self.expected("a field"));
            }
            PatternKind::Record(self.listed("}", field)?.into_iter().flatten().collect())
        } else {
            self.constant_pattern()?
        };
        Ok(self.node(start, kind))
    }

    fn constant_pattern(&mut self) -> Result<PatternKind> {
        let negative = !self.eat("+") && self.eat("-");
        let Token::Literal(literal) = self.peek().clone() else {
            return Err(self.expected("a pattern"));
        };
        self.at += 1;
        match literal {
            Literal::Int { .. } | Literal::Float(_) if negative => {
                Ok(PatternKind::Literal(negated(&literal)))
            }
            _ if negative => Err(self.expected("a number after `-`")),
            Literal::Char(first) if self.eat("..") => {
                let &Token::Literal(Literal::Char(last)) = self.peek() else {
                    return Err(self.expected("a character"));
                };
                self.at += 1;
                Ok(PatternKind::Range(first.min(last), first.max(last)))
            }
            _ => Ok(PatternKind::Literal(literal)),
        }
    }

    /// `inner`, with the `: type` that may follow it.
    pub(super) fn annotated<Kind>(
        &mut self,
        inner: Node<Kind>,
        annotate: Annotate<Kind>,
    ) -> Result<Node<Kind>> {
        if !self.eat(":") {
            return Ok(inner);
        }
        let ty = Rc::new(self.type_expr()?);
        Ok(self.node(inner.span, annotate(Box::new(inner), ty)))
    }

    /// `label [: type] [= value]` in a record.
    pub(super) fn field<Kind>(
        &mut self,
        value: fn(&mut Parser) -> Result<Node<Kind>>,
        pun: fn(Name, Span) -> Kind,
        annotate: Annotate<Kind>,
    ) -> Result<(Path, Node<Kind>)> {
        let label = self.path(Parser::lower)?;
        let ty = if self.eat(":") { Some(Rc::new(self.type_expr()?)) } else { None };
        let value = if self.eat("=") {
            value(self)?
        } else {
            self.node(label.span, pun(label.name.clone(), label.span))
        };
        Ok(match ty {
            Some(ty) => (label, Node { span: value.span, kind: annotate(Box::new(value), ty) }),
            None => (label, value),
        })
    }
}
