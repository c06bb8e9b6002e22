//! Definitions, modules and toplevel phrases.

use super::Parser;
use crate::source::Result;
use crate::syntax::ast::{Item, ItemKind, Literal, ModuleExpr, Pattern, PatternKind, Phrase};
use crate::syntax::lexer::Token;

impl Parser {
    /// The items of a file or of a `struct`.
    pub(super) fn structure(&mut self) -> Result<Vec<Item>> {
        let mut items = self.items()?;
        while self.eat(";;") {
            items.append(&mut self.items()?);
        }
        if self.sees("#") && matches!(self.ahead(1).token, Token::Lower(_)) && self.starts_phrase()
        {
            return self.unsupported("directives outside the toplevel");
        }
        Ok(items)
    }

    fn starts_phrase(&self) -> bool {
        self.at == 0 || self.lexemes[self.at - 1].token == Token::Key(";;")
    }

    pub(super) fn phrase(&mut self) -> Result<Phrase> {
        let start = self.span();
        let phrase = if self.eat("#") {
            let name = self.lower()?;
            let argument = if self.starts_expr() { Some(self.sequence()?) } else { None };
            Phrase::Directive { name, argument, span: self.since(start) }
        } else {
            Phrase::Items(self.items()?)
        };
        if *self.peek() != Token::End {
            self.expect(";;")?;
        }
        Ok(phrase)
    }

    /// The items up to a `;;`. Only the first may be a bare expression.
    fn items(&mut self) -> Result<Vec<Item>> {
        let (mut items, start) = (Vec::new(), self.span());
        if self.starts_expr() && !self.starts_definition()? {
            let expr = self.sequence()?;
            items.push(Item {
                kind: ItemKind::Eval(expr),
                span: self.since(start),
                private: false,
            });
        }
        loop {
            let start = self.span();
            let Some(kind) = self.definition()? else { return Ok(items) };
            items.push(Item {
                kind,
                span: self.since(start),
                private: self.ahead(0).attributes.private,
            });
        }
    }

    /// Tells `let x = 1` from `let x = 1 in x`, by reading ahead.
    fn starts_definition(&mut self) -> Result<bool> {
        if !self.sees("let") || ["open", "exception", "module"].contains(&self.spelling(1)) {
            return Ok(false);
        }
        let at = self.at;
        self.definition()?;
        let local = self.sees("in");
        self.at = at;
        Ok(!local)
    }

    fn definition(&mut self) -> Result<Option<ItemKind>> {
        let parse: fn(&mut Parser) -> Result<ItemKind> = match self.spelling(0) {
            "let" => Parser::let_definition,
            "type" => |p| {
                Ok(ItemKind::Types {
                    recursive: !p.eat("nonrec"),
                    decls: p.separated("and", Parser::type_decl)?,
                })
            },
            "exception" => Parser::exception,
            "external" => Parser::external,
            "module" => Parser::module,
            "include" => |p| Ok(ItemKind::Include(p.module_expr()?)),
            "open" => |p| {
                p.eat("!");
                Ok(ItemKind::Open(p.module_expr()?))
            },
            _ => return Ok(None),
        };
        self.at += 1;
        parse(self).map(Some)
    }

    fn let_definition(&mut self) -> Result<ItemKind> {
        let mut bindings = self.bindings()?;
        Ok(match &bindings.list[..] {
            [(Pattern { kind: PatternKind::Any, .. }, _)] if !bindings.recursive => {
                ItemKind::Eval(bindings.list.remove(0).1)
            }
            _ => ItemKind::Let(bindings),
        })
    }

    fn exception(&mut self) -> Result<ItemKind> {
        let decl = self.constructor_decl()?;
        if decl.args.is_empty() && self.eat("=") {
            return Ok(ItemKind::ExceptionAlias(decl.name, self.path(Parser::upper)?));
        }
        Ok(ItemKind::Exception(decl))
    }

    fn external(&mut self) -> Result<ItemKind> {
        let name = self.value_name().ok_or_else(|| self.expected("a name"))?;
        self.expect(":")?;
        let ty = self.type_expr()?;
        self.expect("=")?;
        let mut symbols = Vec::new();
        while let Token::Literal(Literal::String(symbol)) = self.peek() {
            symbols.push(String::from_utf8_lossy(symbol).into());
            self.at += 1;
        }
        if symbols.is_empty() {
            return Err(self.expected("the name of a C function or a primitive"));
        }
        Ok(ItemKind::External { name, ty, symbols, unboxed: self.ahead(0).attributes.unboxed })
    }

    fn module(&mut self) -> Result<ItemKind> {
        match (self.spelling(0), self.spelling(1)) {
            ("rec", _) => self.unsupported("recursive modules"),
            ("type", _) | (_, ":") => self.unsupported("signatures"),
            (_, "(") => self.unsupported("functors"),
            _ => {
                let name = self.upper()?;
                self.expect("=")?;
                Ok(ItemKind::Module(name, self.module_expr()?))
            }
        }
    }

    fn module_expr(&mut self) -> Result<ModuleExpr> {
        let module = if self.eat("struct") {
            let items = self.nested(Parser::structure)?;
            self.expect("end")?;
            ModuleExpr::Struct(items)
        } else if self.eat("(") {
            let module = self.nested(Parser::module_expr)?;
            if self.sees(":") {
                return self.unsupported("signatures");
            }
            self.expect(")")?;
            module
        } else {
            ModuleExpr::Named(self.path(Parser::upper)?)
        };
        if self.sees("(") { self.unsupported("functors") } else { Ok(module) }
    }
}
