//! Type expressions and type declarations.

use super::Parser;
use crate::source::{Complaint, Name, Result};
use crate::syntax::ast::{ConstructorDecl, FieldDecl, Shape, TypeDecl, TypeExpr, TypeKind};
use crate::syntax::lexer::Token;

impl Parser {
    pub(super) fn type_expr(&mut self) -> Result<TypeExpr> {
        self.nested(|p| {
            let start = p.span();
            let mut factors = p.separated("*", Parser::applied_type)?;
            let left = if factors.len() == 1 {
                factors.remove(0)
            } else {
                p.node(start, TypeKind::Tuple(factors))
            };
            match p.spelling(0) {
                ":" => p.unsupported("labelled and optional arguments"),
                "as" => p.unsupported("type aliases with `as`"),
                "->" => {
                    p.at += 1;
                    let arrow = TypeKind::Arrow(Box::new(left), Box::new(p.type_expr()?));
                    Ok(p.node(start, arrow))
                }
                _ => Ok(left),
            }
        })
    }

    /// An atom with any type constructors after it: `int list array`.
    pub(super) fn applied_type(&mut self) -> Result<TypeExpr> {
        self.nested(|p| {
            let start = p.span();
            let mut args = p.type_arguments()?;
            while args.len() != 1 || matches!(p.peek(), Token::Lower(_) | Token::Upper(_)) {
                p.deepen()?;
                let applied = TypeKind::Named(p.path(Parser::lower)?, args);
                args = vec![p.node(start, applied)];
            }
            Ok(args.remove(0))
        })
    }

    fn type_arguments(&mut self) -> Result<Vec<TypeExpr>> {
        let start = self.span();
        match self.spelling(0) {
            "[" => self.unsupported("polymorphic variants"),
            "<" => self.unsupported("objects and classes"),
            "type" => self.unsupported("locally abstract types"),
            "'" | "_" => {
                let name = self.type_parameter()?;
                if self.sees(".") || self.sees("'") {
                    return self.unsupported("explicitly polymorphic types");
                }
                Ok(vec![
                    self.node(
                        start,
                        if &*name == "_" { TypeKind::Any } else { TypeKind::Var(name) },
                    ),
                ])
            }
            "(" => {
                self.at += 1;
                let mut args = self.separated(",", Parser::type_expr)?;
                if self.ahead(0).attributes.unboxed && args.len() == 1 {
                    args = vec![self.node(start, TypeKind::Unboxed(Box::new(args.remove(0))))];
                }
                self.expect(")")?;
                Ok(args)
            }
            _ if matches!(self.peek(), Token::Lower(_) | Token::Upper(_)) => Ok(Vec::new()),
            _ => Err(self.expected("a type")),
        }
    }

    fn type_parameter(&mut self) -> Result<Name> {
        // Variance is inferred, so a declared one says nothing new.
        let _ = self.eat("+") || self.eat("-");
        if self.eat("_") {
            return Ok("_".into());
        }
        self.expect("'")?;
        self.upper().or_else(|_| self.lower())
    }

    pub(super) fn type_decl(&mut self) -> Result<TypeDecl> {
        let start = self.span();
        let mut params = Vec::new();
        if self.eat("(") {
            params = self.separated(",", Parser::type_parameter)?;
            self.expect(")")?;
        } else if ["'", "_", "+", "-"].contains(&self.spelling(0)) {
            params.push(self.type_parameter()?);
        }
        let name = self.lower()?;
        let (mut equals, mut shape) = (None, Shape::Opaque);
        if self.sees("+=") || (self.sees("=") && self.spelling(1) == "..") {
            return self.unsupported("extensible variants");
        }
        if self.eat("=") {
            if !self.starts_shape() {
                equals = Some(self.type_expr()?);
            }
            if equals.is_none() || self.eat("=") {
                shape = self.shape()?;
            }
        }
        Ok(TypeDecl { name, span: self.since(start), params, equals, shape })
    }

    fn starts_shape(&mut self) -> bool {
        let at = self.at;
        let constructor = self.constructor_name().is_some() && !self.sees(".");
        self.at = at;
        constructor || self.sees("|") || self.sees("{")
    }

    fn shape(&mut self) -> Result<Shape> {
        if !self.eat("{") {
            let bar = self.span();
            if self.eat("|") && !self.starts_shape() {
                return Err(Complaint::unsupported(bar, "variants without constructors"));
            }
            return Ok(Shape::Variant(self.separated("|", Parser::constructor_decl)?));
        }
        if self.sees("}") {
            return Err(self.expected("a field"));
        }
        let field = |p: &mut Parser| {
            let (mutable, span, name) = (p.eat("mutable"), p.span(), p.lower()?);
            p.expect(":")?;
            Ok(FieldDecl { name, span, mutable, ty: p.type_expr()? })
        };
        Ok(Shape::Record(self.listed("}", field)?))
    }

    pub(super) fn constructor_decl(&mut self) -> Result<ConstructorDecl> {
        let span = self.span();
        let name = self.constructor_name().ok_or_else(|| self.expected("a constructor"))?;
        let args = match (self.spelling(0), self.spelling(1)) {
            (":", _) => return self.unsupported("GADTs"),
            ("of", "{") => return self.unsupported("inline records"),
            ("of", _) => {
                self.expect("of").and_then(|()| self.separated("*", Parser::applied_type))?
            }
            _ => Vec::new(),
        };
        Ok(ConstructorDecl { name, span, args })
    }
}
