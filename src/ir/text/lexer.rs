//! Cutting sources into tokens.

use super::tokens::{Infix, Kind, Name, Token, Tokens};
use super::{Cause, ParseError, Source, literal};
use crate::entity::Entity;
use crate::ir::limits;
use std::borrow::Cow;

pub(super) fn lex<'s>(sources: &[Source<'s>]) -> Result<Tokens<'s>, ParseError> {
    let mut tokens = Tokens::default();
    for &source in sources {
        if source.text.len() > limits::SOURCE_BYTES {
            return Err(ParseError::new(source, 0..0, Cause::TooLong));
        }
        tokens.begin_source(source);
        let mut lexer = Lexer { text: source.text, start: 0, end: 0 };
        if let Err(cause) = lexer.run(&mut tokens) {
            return Err(ParseError::new(source, lexer.start..lexer.end, cause));
        }
    }
    Ok(tokens)
}

const NAME_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

pub(super) fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

/// Whether the byte can follow `@` without quotes.
pub(super) fn is_symbol_byte(byte: u8) -> bool {
    is_name_byte(byte) || byte == b'.'
}

struct Lexer<'s> {
    text: &'s str,
    /// The bounds of the token so far.
    start: usize,
    end: usize,
}

impl<'s> Lexer<'s> {
    fn run(&mut self, tokens: &mut Tokens<'s>) -> Result<(), Cause> {
        self.eat("\u{feff}");
        let mut starts_line = true;
        loop {
            self.skip(|byte| byte == b' ');
            self.start = self.end;
            let mut name = Name::new(0);
            let kind = match self.text.as_bytes().get(self.end) {
                None => Kind::End,
                Some(b'0'..=b'9') => self.number(),
                Some(&byte) if is_name_byte(byte) => {
                    self.skip(is_name_byte);
                    name = tokens.intern(self.text[self.start..self.end].into());
                    Kind::Name
                }
                Some(&byte @ (b'\n' | b'\r' | b'\t')) => {
                    self.end += 1;
                    starts_line |= byte == b'\n';
                    continue;
                }
                Some(b'/') if self.ahead(1) == b'/' => {
                    let rest = &self.text[self.end..];
                    self.end += rest.find('\n').unwrap_or(rest.len());
                    continue;
                }
                Some(b'@') => {
                    name = tokens.intern(self.symbol()?);
                    Kind::Symbol
                }
                Some(b'"') => self.quoted().map(|_| Kind::String)?,
                Some(b'\'') => self.quoted().map(|_| Kind::Character)?,
                Some(&byte) => self.punctuation(byte)?,
            };
            let (start, end) = (self.start as u32, self.end as u32);
            tokens.push(Token { kind, starts_line, name, start, end });
            if kind == Kind::End {
                return Ok(());
            }
            starts_line = false;
        }
    }

    fn ahead(&self, distance: usize) -> u8 {
        self.text.as_bytes().get(self.end + distance).copied().unwrap_or(0)
    }

    #[inline]
    fn skip(&mut self, skipped: impl Fn(u8) -> bool) {
        let rest = &self.text.as_bytes()[self.end..];
        self.end += rest.iter().position(|&byte| !skipped(byte)).unwrap_or(rest.len());
    }

    #[inline]
    fn eat(&mut self, text: &str) -> bool {
        let found = self.text.as_bytes()[self.end..].starts_with(text.as_bytes());
        self.end += if found { text.len() } else { 0 };
        found
    }

    fn number(&mut self) -> Kind {
        let has_radix = matches!(self.ahead(1), b'x' | b'b');
        self.skip(is_name_byte);
        if has_radix {
            return Kind::Integer;
        }
        if self.ahead(1).is_ascii_digit() && self.eat(".") {
            self.skip(is_name_byte);
        }
        if self.text[..self.end].ends_with(['e', 'E']) && (self.eat("+") || self.eat("-")) {
            self.skip(is_name_byte);
        }
        let is_float = self.text[self.start..self.end].contains(['.', 'e', 'E']);
        if is_float { Kind::Float } else { Kind::Integer }
    }

    fn symbol(&mut self) -> Result<Cow<'s, str>, Cause> {
        self.end += 1;
        let name = if self.ahead(0) == b'"' {
            literal::text(self.quoted()?)?.into()
        } else {
            self.skip(is_symbol_byte);
            Cow::from(&self.text[self.start + 1..self.end])
        };
        if name.is_empty() || name.contains('\0') {
            return Err(Cause::Malformed("a symbol cannot be empty or have a NUL character"));
        }
        Ok(name)
    }

    /// Passes over a quoted text, and returns it with its quotes.
    fn quoted(&mut self) -> Result<&'s str, Cause> {
        let (opening, quote) = (self.end, self.ahead(0));
        self.end += 1;
        let mut escaped = false;
        for &byte in self.text.as_bytes()[self.end..].iter().take_while(|&&byte| byte != b'\n') {
            self.end += 1;
            if byte == quote && !escaped {
                return Ok(&self.text[opening..self.end]);
            }
            escaped = byte == b'\\' && !escaped;
        }
        Err(Cause::Malformed("this quote is not closed on its line"))
    }

    fn punctuation(&mut self, byte: u8) -> Result<Kind, Cause> {
        self.end += 1;
        Ok(match byte {
            b'(' => Kind::OpenParen,
            b')' => Kind::CloseParen,
            b'[' => Kind::OpenBracket,
            b']' => Kind::CloseBracket,
            b'{' => Kind::OpenBrace,
            b'}' => Kind::CloseBrace,
            b',' => Kind::Comma,
            b':' => Kind::Colon,
            b';' => Kind::Semicolon,
            b'~' => Kind::Tilde,
            b'.' if self.eat("..") => Kind::Ellipsis,
            b'.' => Kind::Dot,
            b'=' if self.eat("=") => Kind::Infix(Infix::Eq),
            b'=' => Kind::Equals,
            b'!' if self.eat("=") => Kind::Infix(Infix::Ne),
            b'!' => Kind::Bang,
            b'-' if self.eat(">") => Kind::Arrow,
            b'&' if self.eat("&") => Kind::Infix(Infix::AndAlso),
            b'|' if self.eat("|") => Kind::Infix(Infix::OrElse),
            b'+' => self.arithmetic(Infix::Add),
            b'-' => self.arithmetic(Infix::Sub),
            b'*' => self.arithmetic(Infix::Mul),
            b'&' => self.arithmetic(Infix::And),
            b'|' => self.arithmetic(Infix::Or),
            b'^' => self.arithmetic(Infix::Xor),
            b'/' => self.signed_arithmetic(Infix::Div, Infix::UDiv),
            b'%' => self.signed_arithmetic(Infix::Rem, Infix::URem),
            b'<' if self.eat("<") => self.arithmetic(Infix::Shl),
            b'>' if self.eat(">") => self.signed_arithmetic(Infix::Shr, Infix::UShr),
            b'<' if self.eat("=") => self.comparison(Infix::Le, Infix::ULe),
            b'>' if self.eat("=") => self.comparison(Infix::Ge, Infix::UGe),
            b'<' => self.comparison(Infix::Lt, Infix::ULt),
            b'>' => self.comparison(Infix::Gt, Infix::UGt),
            _ => {
                let character = self.text[self.start..].chars().next().unwrap_or_default();
                self.end = self.start + character.len_utf8();
                return Err(Cause::Character(character));
            }
        })
    }

    fn arithmetic(&mut self, operator: Infix) -> Kind {
        if self.eat("=") { Kind::Compound(operator) } else { Kind::Infix(operator) }
    }

    fn signed_arithmetic(&mut self, signed: Infix, unsigned: Infix) -> Kind {
        let is_unsigned = self.eat_unsigned(if self.ahead(1) == b'=' { 2 } else { 1 });
        self.arithmetic(if is_unsigned { unsigned } else { signed })
    }

    fn comparison(&mut self, signed: Infix, unsigned: Infix) -> Kind {
        Kind::Infix(if self.eat_unsigned(1) { unsigned } else { signed })
    }

    /// Takes the `u` of an operator that has `rest` more bytes, if white space surrounds it.
    fn eat_unsigned(&mut self, rest: usize) -> bool {
        self.ahead(rest).is_ascii_whitespace()
            && self.text.as_bytes()[..self.start].last().is_some_and(u8::is_ascii_whitespace)
            && self.eat("u")
    }
}
