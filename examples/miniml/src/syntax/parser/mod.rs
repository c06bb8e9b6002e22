//! A recursive-descent parser for OCaml's grammar. This file has the cursor; the others each have one
//! part of the grammar. What mini-ML lacks is recognised, and refused by name.

mod expr;
mod item;
mod pattern;
mod types;

use super::ast::{Item, Node, Path, Phrase};
use super::lexer::{Lexeme, Lexer, Token};
use crate::MAX_NESTING;
use crate::source::{Complaint, Name, Result, Span};

/// Parses a whole file.
pub fn parse_program(text: &[u8]) -> Result<Vec<Item>> {
    let mut parser = Parser::new(text)?;
    let items = parser.structure()?;
    if *parser.peek() == Token::End { Ok(items) } else { Err(parser.expected("a definition")) }
}

/// Parses toplevel input: definitions, expressions and directives.
pub fn parse_phrases(text: &[u8]) -> Result<Vec<Phrase>> {
    let mut parser = Parser::new(text)?;
    let mut phrases = Vec::new();
    while *parser.peek() != Token::End {
        phrases.push(parser.phrase()?);
    }
    Ok(phrases)
}

struct Parser {
    /// Ends with [`Token::End`].
    lexemes: Vec<Lexeme>,
    at: usize,
    /// How deep the tree is at this point. Bounding it here bounds the recursion of every later pass.
    depth: usize,
}

impl Parser {
    fn new(text: &[u8]) -> Result<Parser> {
        let mut lexer = Lexer::new(text, 0);
        let mut lexemes = vec![lexer.lexeme()?];
        while lexemes[lexemes.len() - 1].token != Token::End {
            lexemes.push(lexer.lexeme()?);
        }
        Ok(Parser { lexemes, at: 0, depth: 0 })
    }

    fn ahead(&self, distance: usize) -> &Lexeme {
        &self.lexemes[(self.at + distance).min(self.lexemes.len() - 1)]
    }

    fn peek(&self) -> &Token {
        &self.ahead(0).token
    }

    fn span(&self) -> Span {
        self.ahead(0).span
    }

    /// From `start` to the last token read.
    fn since(&self, start: Span) -> Span {
        start.to(self.lexemes[self.at - 1].span)
    }

    fn node<Kind>(&self, start: Span, kind: Kind) -> Node<Kind> {
        Node { kind, span: self.since(start) }
    }

    /// The spelling of a keyword, a piece of punctuation or an operator; otherwise nothing.
    fn spelling(&self, distance: usize) -> &str {
        match &self.ahead(distance).token {
            Token::Key(key) => key,
            Token::Operator(name) => name,
            _ => "",
        }
    }

    fn sees(&self, spelling: &str) -> bool {
        self.spelling(0) == spelling
    }

    fn eat(&mut self, spelling: &str) -> bool {
        let found = self.sees(spelling);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, spelling: &str) -> Result<()> {
        if self.eat(spelling) { Ok(()) } else { Err(self.expected(&format!("`{spelling}`"))) }
    }

    fn unsupported<T>(&self, features: &str) -> Result<T> {
        Err(Complaint::unsupported(self.span(), features))
    }

    fn expected(&self, what: &str) -> Complaint {
        let features = match self.spelling(0) {
            "~" | "?" => "labelled and optional arguments",
            "`" => "polymorphic variants",
            "object" | "new" | "class" | "#" => "objects and classes",
            "functor" => "functors",
            "sig" => "signatures",
            "module" | "val" => "first-class modules",
            "[%" => "extension nodes",
            ":>" => "coercions",
            "constraint" => "type constraints",
            "private" => "private types",
            _ => return Complaint::new(self.span(), format!("syntax error: expected {what}")),
        };
        Complaint::unsupported(self.span(), features)
    }

    /// Notes that the tree grows one level deeper, until the enclosing [`Parser::nested`] returns.
    fn deepen(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(Complaint::new(
                self.span(),
                format!("this is nested more than {MAX_NESTING} levels deep"),
            ));
        }
        Ok(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Parser) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = parse(self)?;
        self.depth = depth;
        Ok(parsed)
    }

    /// One or more elements with `separator` between them.
    fn separated<T>(
        &mut self,
        separator: &str,
        mut element: impl FnMut(&mut Parser) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut elements = vec![element(self)?];
        while self.eat(separator) {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    /// Elements up to and including `closing`, with a `;` between them and perhaps after the last.
    fn listed<T>(
        &mut self,
        closing: &str,
        mut element: impl FnMut(&mut Parser) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        while !self.sees(closing) {
            elements.push(element(self)?);
            if !self.eat(";") {
                break;
            }
        }
        self.expect(closing)?;
        Ok(elements)
    }

    fn lower(&mut self) -> Result<Name> {
        let Token::Lower(name) = self.peek().clone() else {
            return Err(self.expected("a lower-case name"));
        };
        self.at += 1;
        Ok(name)
    }

    fn upper(&mut self) -> Result<Name> {
        let Token::Upper(name) = self.peek().clone() else {
            return Err(self.expected("a capitalised name"));
        };
        self.at += 1;
        Ok(name)
    }

    /// Reads `x` or `( + )`, if that is what comes.
    fn value_name(&mut self) -> Option<Name> {
        let (name, length) = match (self.peek(), &self.ahead(1).token) {
            (Token::Lower(name), _) => (name.clone(), 1),
            (Token::Key("("), Token::Operator(name)) if self.spelling(2) == ")" => {
                (name.clone(), 3)
            }
            _ => return None,
        };
        self.at += length;
        Some(name)
    }

    /// Reads a constructor's name, if that is what comes.
    fn constructor_name(&mut self) -> Option<Name> {
        let (name, length) = match (self.peek(), self.spelling(1)) {
            (Token::Upper(name), _) => (name.clone(), 1),
            (&Token::Key(name @ ("true" | "false")), _) => (name.into(), 1),
            (Token::Key("("), ")") => ("()".into(), 2),
            (Token::Key("["), "]") => ("[]".into(), 2),
            (Token::Key("("), "::") if self.spelling(2) == ")" => ("::".into(), 3),
            _ => return None,
        };
        self.at += length;
        Some(name)
    }

    /// Reads the `A.B.` that may come before a name.
    fn qualifiers(&mut self) -> Vec<Name> {
        let mut modules = Vec::new();
        while let (Token::Upper(name), ".") = (self.peek(), self.spelling(1)) {
            modules.push(name.clone());
            self.at += 2;
        }
        modules
    }

    fn path(&mut self, last: fn(&mut Parser) -> Result<Name>) -> Result<Path> {
        let start = self.span();
        let modules = self.qualifiers();
        Ok(Path { modules, name: last(self)?, span: self.since(start) })
    }
}
