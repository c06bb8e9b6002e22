//! The tokens of all sources in one array, and a cursor on it.

use super::error::{Fault, Parsed};
use super::{Cause, ParseError, Source};
use crate::entity::Table;
use crate::ir::Symbol;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

entity! {
    /// The text of a name or symbol. `x`, `@x` and `@"x"` are the same.
    pub(super) Name "name"
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    Symbol,
    Integer,
    Float,
    Character,
    String,
    Infix(Infix),
    /// An operator followed by `=`.
    Compound(Infix),
    Equals,
    Bang,
    Tilde,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Comma,
    Colon,
    Semicolon,
    Dot,
    Ellipsis,
    Arrow,
    /// The end of a source. The cursor never passes it unasked.
    End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[rustfmt::skip]
pub(super) enum Infix {
    Mul, Div, UDiv, Rem, URem,
    Add, Sub,
    Shl, Shr, UShr,
    And, Xor, Or,
    Eq, Ne, Lt, Le, Gt, Ge, ULt, ULe, UGt, UGe,
    AndAlso, OrElse,
}

impl Kind {
    /// How an error asks for a token of this kind.
    fn description(self) -> &'static str {
        match self {
            Kind::Name => "a name",
            Kind::Integer => "an integer",
            Kind::String => "a string",
            Kind::Equals => "`=`",
            Kind::OpenParen => "`(`",
            Kind::CloseParen => "`)`",
            Kind::OpenBracket => "`[`",
            Kind::CloseBracket => "`]`",
            Kind::OpenBrace => "`{`",
            Kind::CloseBrace => "`}`",
            Kind::Comma => "`,`",
            Kind::Colon => "`:`",
            _ => "something else",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    pub starts_line: bool,
    /// For a name or symbol, which.
    pub name: Name,
    /// Its bounds in its source, in bytes.
    pub start: u32,
    pub end: u32,
}

/// The indices of a first and a last token.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    pub fn to(self, end: Span) -> Span {
        Span { first: self.first, last: end.last }
    }
}

#[derive(Default)]
pub(super) struct Tokens<'s> {
    tokens: Vec<Token>,
    /// Each source, after the index of its first token.
    sources: Vec<(usize, Source<'s>)>,
    names: FxHashMap<Cow<'s, str>, Name>,
    spellings: Table<Name, (Cow<'s, str>, Option<Symbol>)>,
    /// The index of the next token, and the text of its source.
    next: usize,
    text: &'s str,
}

/// Filling the array, and looking things up in it.
impl<'s> Tokens<'s> {
    pub fn begin_source(&mut self, source: Source<'s>) {
        self.sources.push((self.tokens.len(), source));
        self.tokens.reserve(source.text.len() / 4);
    }

    #[inline]
    pub fn push(&mut self, token: Token) {
        self.tokens.push(token);
    }

    #[inline]
    pub fn intern(&mut self, text: Cow<'s, str>) -> Name {
        self.names.get(&*text).copied().unwrap_or_else(|| {
            let name = self.spellings.push((text.clone(), None));
            self.names.insert(text, name);
            name
        })
    }

    pub fn spelling(&self, name: Name) -> &str {
        &self.spellings[name].0
    }

    pub fn symbol(&mut self, name: Name) -> &Symbol {
        let (text, symbol) = &mut self.spellings[name];
        symbol.get_or_insert_with(|| Symbol::from(&**text))
    }

    pub fn source_starts(&self) -> Vec<usize> {
        self.sources.iter().map(|&(first, _)| first).collect()
    }

    /// The index of the source that a token is in.
    pub fn source_of(&self, token: usize) -> usize {
        self.sources.partition_point(|&(first, _)| first <= token) - 1
    }

    pub fn locate(&self, Fault { span, cause }: Fault) -> ParseError {
        let (first, last) = (span.first as usize, span.last.max(span.first) as usize);
        let bytes = self.tokens[first].start as usize..self.tokens[last].end as usize;
        ParseError::new(self.sources[self.source_of(first)].1, bytes, cause)
    }

    /// The error for a name that means nothing as a `kind`.
    pub fn unknown(&self, span: Span, kind: &'static str) -> Box<Fault> {
        span.fault(Cause::Unknown { kind, name: self.name_at(span) })
    }

    pub fn duplicate(&self, span: Span) -> Box<Fault> {
        span.fault(Cause::Duplicate(self.name_at(span)))
    }

    pub fn name_at(&self, span: Span) -> String {
        self.spelling(self.tokens[span.first as usize].name).to_owned()
    }
}

/// The cursor.
impl<'s> Tokens<'s> {
    pub fn index(&self) -> usize {
        self.next
    }

    pub fn seek(&mut self, index: usize) {
        self.next = index;
        self.text = self.sources[self.source_of(index)].1.text;
    }

    #[inline]
    pub fn peek(&self) -> Token {
        self.tokens[self.next]
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        self.peek().kind
    }

    /// The kind of the token this far after the next.
    #[inline]
    pub fn kind_after(&self, distance: usize) -> Kind {
        self.tokens.get(self.next + distance).map_or(Kind::End, |token| token.kind)
    }

    /// The text of the next token.
    #[inline]
    pub fn text(&self) -> &'s str {
        let token = self.peek();
        &self.text[token.start as usize..token.end as usize]
    }

    /// The span of the next token.
    #[inline]
    pub fn here(&self) -> Span {
        Span { first: self.next as u32, last: self.next as u32 }
    }

    /// The span from `start` to the token that was taken last.
    #[inline]
    pub fn since(&self, start: Span) -> Span {
        Span { first: start.first, last: self.next as u32 - 1 }
    }

    /// Takes the next token, which is not the end.
    #[inline]
    pub fn advance(&mut self) -> Span {
        let span = self.here();
        self.next += 1;
        span
    }

    #[inline]
    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.kind() == kind;
        self.next += usize::from(found);
        found
    }

    #[inline]
    pub fn at_word(&self, word: &str) -> bool {
        let Token { kind, start, end, .. } = self.peek();
        kind == Kind::Name && self.text.as_bytes()[start as usize..end as usize] == *word.as_bytes()
    }

    /// Takes `word`, unless it starts an assignment to a variable of that name.
    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word) && !self.at_assignment();
        self.next += usize::from(found);
        found
    }

    /// Whether the next token, a name, is assigned to.
    #[inline]
    pub fn at_assignment(&self) -> bool {
        matches!(self.kind_after(1), Kind::Equals | Kind::Compound(_) | Kind::Comma)
    }

    #[inline]
    pub fn expect(&mut self, kind: Kind) -> Parsed {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(kind.description())) }
    }

    #[cold]
    pub fn expected(&self, expected: &'static str) -> Box<Fault> {
        let found = match self.kind() {
            Kind::End => "the end of the file".to_owned(),
            Kind::String => "a string".to_owned(),
            _ => format!("`{}`", self.text()),
        };
        self.here().fault(Cause::Expected { expected, found })
    }

    #[inline]
    pub fn name(&mut self) -> Parsed<(Name, Span)> {
        let found = (self.peek().name, self.here());
        self.expect(Kind::Name).map(|()| found)
    }

    /// Takes the name of a function or label, with or without `@`.
    pub fn symbol_name(&mut self) -> Parsed<(Name, Span)> {
        if self.kind() == Kind::Symbol {
            Ok((self.peek().name, self.advance()))
        } else {
            self.name()
        }
    }

    /// Takes a name if `meaning` knows it.
    #[inline]
    pub fn eat_known<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let found = if self.kind() == Kind::Name { meaning(self.text()) } else { None };
        self.next += usize::from(found.is_some());
        found
    }

    /// Takes a token of this kind, and gives its value.
    #[inline]
    pub fn literal<T>(&mut self, kind: Kind, value: fn(&str) -> Result<T, Cause>) -> Parsed<T> {
        let (text, span) = (self.text(), self.here());
        self.expect(kind)?;
        value(text).map_err(|cause| span.fault(cause))
    }

    /// Whether another item follows in a list that `close` ends. If not, takes `close`.
    #[inline]
    pub fn has_item(&mut self, close: Kind, is_first: bool) -> Parsed<bool> {
        if is_first || self.eat(Kind::Comma) {
            Ok(!self.eat(close))
        } else {
            self.expect(close).map(|()| false)
        }
    }

    /// Whether another statement follows inside braces. If not, takes the `}`.
    #[inline]
    pub fn has_statement(&mut self) -> bool {
        while self.eat(Kind::Semicolon) {}
        !self.eat(Kind::CloseBrace)
    }

    #[inline]
    pub fn at_statement_end(&self) -> bool {
        let token = self.peek();
        token.starts_line || matches!(token.kind, Kind::Semicolon | Kind::CloseBrace | Kind::End)
    }

    #[inline]
    pub fn end_statement(&self) -> Parsed {
        let after_brace = self.tokens[self.next - 1].kind == Kind::CloseBrace;
        if after_brace || self.at_statement_end() {
            Ok(())
        } else {
            Err(self.expected("the end of the statement"))
        }
    }

    /// Passes over a pair of braces, and shows `visit` every three neighbouring tokens in them,
    /// with the index and depth of the middle one.
    pub fn skip_braces(&mut self, mut visit: impl FnMut(&[Token], usize, u32)) -> Parsed {
        let (opening, mut depth) = (self.here(), 1);
        self.expect(Kind::OpenBrace)?;
        for (index, window) in (self.next..).zip(self.tokens[self.next - 1..].windows(3)) {
            match window[1].kind {
                Kind::End => break,
                Kind::OpenBrace => depth += 1,
                Kind::CloseBrace if depth == 1 => {
                    self.next = index + 1;
                    return Ok(());
                }
                Kind::CloseBrace => depth -= 1,
                _ => visit(window, index, depth),
            }
        }
        Err(opening.malformed("this brace is never closed"))
    }
}
