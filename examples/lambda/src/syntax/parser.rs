//! Parses terms.

use super::lexer::{Kind, Token};
use super::{Arm, Binding, Expr, ExprKind, MAX_DEPTH, Name, Pattern};
use crate::error::{Error, Span, fault};

/// The operators from loosest to tightest, and whether those of each level group to the right.
const OPERATORS: &[(&[&str], bool)] = &[
    (&["||"], true),
    (&["&&"], true),
    (&["==", "!=", "<", "<=", ">", ">="], false),
    (&[":", "++"], true),
    (&["+", "-"], false),
    (&["*", "/", "%"], false),
    (&["^"], true),
];

pub(super) struct Parser {
    tokens: Vec<Token>,
    next: usize,
    /// The index of the current item's first token.
    item: usize,
    /// How many brackets and `let`s are open. While any is, lines mean nothing.
    open: usize,
    /// Whether the item is a `let` over many lines, which runs on up to a blank one.
    runs_on: bool,
    depth: usize,
    pub is_pure: bool,
}

impl Parser {
    pub fn new(tokens: Vec<Token>) -> Parser {
        Parser { tokens, next: 0, item: 0, open: 0, runs_on: false, depth: 0, is_pure: true }
    }

    pub fn peek(&self, ahead: usize) -> &Token {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    pub fn advance(&mut self) {
        self.next += 1;
    }

    pub fn begin_item(&mut self) -> Result<(), Error> {
        if self.peek(0).indent.is_none() {
            return self.expected("the end of the line");
        }
        (self.item, self.runs_on) = (self.next, false);
        Ok(())
    }

    /// Whether the next token belongs to the current item, if that could end here.
    pub fn continues(&self) -> bool {
        let token = self.peek(0);
        let runs_on = self.runs_on && !token.after_blank_line && token.kind != Kind::Sign("let");
        let is_inside = token.indent.is_none() || token.indent > self.tokens[self.item].indent;
        self.open > 0 || is_inside || runs_on
    }

    pub fn expected<T>(&self, what: &str) -> Result<T, Error> {
        let at_end =
            if self.peek(0).kind == Kind::End { " before the end of the file" } else { "" };
        fault(&self.peek(0).span, format!("expected {what}{at_end}"))
    }

    pub fn eat(&mut self, sign: &'static str) -> bool {
        let found = self.peek(0).kind == Kind::Sign(sign);
        self.next += usize::from(found);
        found
    }

    pub fn expect(&mut self, sign: &'static str) -> Result<(), Error> {
        if self.eat(sign) { Ok(()) } else { self.expected(&format!("`{sign}`")) }
    }

    /// Takes this word if a name follows it. It is an ordinary name anywhere else.
    pub fn eat_modifier(&mut self, word: &str) -> bool {
        let found = matches!(&self.peek(0).kind, Kind::Name(name) if **name == *word)
            && matches!(self.peek(1).kind, Kind::Name(_));
        self.next += usize::from(found);
        found
    }

    pub fn eat_name(&mut self) -> Option<Name> {
        let Token { kind: Kind::Name(text), span, .. } = self.peek(0) else { return None };
        let name = Name { text: text.clone(), span: span.clone() };
        self.advance();
        Some(name)
    }

    pub fn name(&mut self) -> Result<Name, Error> {
        self.eat_name().map_or_else(|| self.expected("a name"), Ok)
    }

    pub fn names(&mut self) -> Vec<Name> {
        std::iter::from_fn(|| self.continues().then(|| self.eat_name())?).collect()
    }

    /// Items up to the sign `close`, with a `separator` between them and perhaps after the last.
    pub fn sequence<T>(
        &mut self,
        (separator, close): (&'static str, &'static str),
        mut item: impl FnMut(&mut Parser) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.open += 1;
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(separator) && self.peek(0).kind != Kind::Sign(close) {
                return self.expected(&format!("`{separator}` or `{close}`"));
            }
        }
        self.open -= 1;
        Ok(items)
    }

    pub fn binding(&mut self) -> Result<Binding, Error> {
        let (name, params) = (self.name()?, self.names());
        self.expect("=")?;
        let value = lambda(&name.span, params, self.term()?)?;
        Ok(Binding { name, value })
    }

    pub fn term(&mut self) -> Result<Expr, Error> {
        self.operators(0)
    }

    /// A term with no operator looser than `level`.
    fn operators(&mut self, level: usize) -> Result<Expr, Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return too_deep(&self.peek(0).span);
        }
        let mut left = self.application()?;
        while let Some(found) = self.operator(0).filter(|found| *found >= level) {
            let operator = self.operator_name()?;
            let right = self.operators(found + usize::from(!OPERATORS[found].1))?;
            left =
                node(&operator.span.clone(), ExprKind::Apply(operator.into(), vec![left, right]))?;
        }
        self.depth -= 1;
        Ok(left)
    }

    /// The level of the operator this far ahead, if it is one.
    fn operator(&self, ahead: usize) -> Option<usize> {
        let Kind::Sign(sign) = self.peek(ahead).kind else { return None };
        OPERATORS.iter().position(|(signs, _)| signs.contains(&sign))
    }

    fn operator_name(&mut self) -> Result<Expr, Error> {
        let Token { kind: Kind::Sign(sign), span, .. } = self.peek(0).clone() else {
            return self.expected("an operator");
        };
        self.advance();
        self.is_pure = false;
        node(&span, ExprKind::Name(sign.into()))
    }

    fn application(&mut self) -> Result<Expr, Error> {
        let Some(head) = self.operand()? else { return self.expected("a term") };
        let mut args = Vec::new();
        while self.continues()
            && let Some(arg) = self.operand()?
        {
            args.push(arg);
        }
        if args.is_empty() {
            return Ok(head);
        }
        let span = head.span.clone();
        match head.kind {
            ExprKind::Apply(head, mut earlier) => {
                earlier.append(&mut args);
                node(&span, ExprKind::Apply(head, earlier))
            }
            _ => node(&span, ExprKind::Apply(head.into(), args)),
        }
    }

    /// A term that needs no brackets to be an argument. Lambdas and `let`s reach as far as they can.
    fn operand(&mut self) -> Result<Option<Expr>, Error> {
        let (start, Token { kind, span, line, .. }) = (self.next, self.peek(0).clone());
        self.advance();
        let kind = match kind {
            Kind::Name(name) => ExprKind::Name(name),
            Kind::Literal(literal) => ExprKind::Literal(literal),
            Kind::Sign("(") => return self.bracketed().map(Some),
            Kind::Sign("[") => ExprKind::List(self.sequence((",", "]"), Parser::term)?),
            Kind::Sign("\\") => return self.lambda(&span).map(Some),
            Kind::Sign("let") => {
                let is_recursive = self.eat_modifier("rec");
                let bindings = self.sequence((";", "in"), Parser::binding)?;
                self.runs_on |= start == self.item && self.tokens[self.next - 1].line > line;
                let make = if is_recursive { ExprKind::LetRec } else { ExprKind::Let };
                make(bindings, self.term()?.into())
            }
            Kind::Sign("case") => {
                let scrutinee = self.term()?;
                self.expect("{")?;
                ExprKind::Case(scrutinee.into(), self.sequence((";", "}"), Parser::arm)?)
            }
            Kind::Sign(_) | Kind::End => {
                self.next = start;
                return Ok(None);
            }
        };
        self.is_pure &= matches!(kind, ExprKind::Name(_) | ExprKind::Let(..));
        node(&span, kind).map(Some)
    }

    fn bracketed(&mut self) -> Result<Expr, Error> {
        self.open += 1;
        let is_operator = self.operator(0).is_some() && self.peek(1).kind == Kind::Sign(")");
        let inner = if is_operator { self.operator_name()? } else { self.term()? };
        self.expect(")")?;
        self.open -= 1;
        Ok(inner)
    }

    fn lambda(&mut self, span: &Span) -> Result<Expr, Error> {
        let mut params = Vec::new();
        loop {
            params.push(self.name()?);
            params.append(&mut self.names());
            self.expect(".")?;
            if !self.eat("\\") {
                return lambda(span, params, self.term()?);
            }
        }
    }

    fn arm(&mut self) -> Result<Arm, Error> {
        let pattern = match self.peek(0).clone() {
            Token { kind: Kind::Literal(literal), span, .. } => {
                self.advance();
                Pattern::Literal(literal, span)
            }
            Token { kind: Kind::Name(_), .. } => Pattern::Named(self.name()?, self.names()),
            _ => return self.expected("a pattern"),
        };
        self.expect("->")?;
        Ok(Arm { pattern, body: self.term()? })
    }
}

fn lambda(span: &Span, mut params: Vec<Name>, body: Expr) -> Result<Expr, Error> {
    match body.kind {
        _ if params.is_empty() => Ok(body),
        ExprKind::Lambda(mut inner, body) => {
            params.append(&mut inner);
            node(span, ExprKind::Lambda(params, body))
        }
        _ => node(span, ExprKind::Lambda(params, body.into())),
    }
}

/// Later passes turn sequences into nests, so each member counts as a level.
fn node(span: &Span, kind: ExprKind) -> Result<Expr, Error> {
    fn nested<'a>(first: usize, rest: impl ExactSizeIterator<Item = &'a Expr>) -> usize {
        rest.len() + rest.map(|expr| expr.height).fold(first, usize::max)
    }
    let height = match &kind {
        ExprKind::Literal(super::Literal::Natural(digits)) => digits.len() / 4,
        ExprKind::Name(_) | ExprKind::Literal(_) => 0,
        ExprKind::List(items) => nested(0, items.iter()),
        ExprKind::Lambda(params, body) => params.len() + body.height,
        ExprKind::Apply(head, args) => nested(head.height, args.iter()),
        ExprKind::Let(bindings, body) | ExprKind::LetRec(bindings, body) => {
            nested(body.height, bindings.iter().map(|binding| &binding.value))
        }
        ExprKind::Case(head, arms) => 1 + nested(head.height, arms.iter().map(|arm| &arm.body)),
    };
    if height > MAX_DEPTH { too_deep(span) } else { Ok(Expr { kind, span: span.clone(), height }) }
}

fn too_deep<T>(span: &Span) -> Result<T, Error> {
    fault(span, format!("terms nest more than {MAX_DEPTH} deep"))
}
