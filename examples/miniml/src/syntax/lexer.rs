//! OCaml's tokens. Comments and attributes are skipped here; the few attributes that mean something
//! are noted on the token that follows them.

use std::rc::Rc;

use super::ast::{Attributes, Literal};
use crate::source::{Complaint, Name, Result, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Literal(Literal),
    Lower(Name),
    Upper(Name),
    /// A keyword or a piece of punctuation.
    Key(&'static str),
    /// An operator that can name a value, such as `+`, `!`, `|>` or `mod`.
    Operator(Name),
    End,
}

#[derive(Clone, Debug)]
pub struct Lexeme {
    pub token: Token,
    pub span: Span,
    /// The attributes that stand just before the token.
    pub attributes: Attributes,
}

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "_", "and", "as", "assert", "begin", "class", "constraint", "do", "done", "downto", "else", "end", "exception",
    "external", "false", "for", "fun", "function", "functor", "if", "in", "include", "inherit", "initializer", "lazy",
    "let", "match", "method", "module", "mutable", "new", "nonrec", "object", "of", "open", "private", "rec", "sig",
    "struct", "then", "to", "true", "try", "type", "val", "virtual", "when", "while", "with",
];

pub const WORD_OPERATORS: &[&str] = &["asr", "land", "lor", "lsl", "lsr", "lxor", "mod", "or"];

/// Longer spellings come first. Each starts with a byte that starts no operator, or is `|]`.
#[rustfmt::skip]
const PUNCTUATION: &[&str] = &[
    "[|", "|]", "[%", "::", ":>", ";;", "..", "(", ")", "[", "]", "{", "}", ",", ";", ":", ".", "'", "`", "#",
];

/// Runs of operator characters that cannot name a value.
const RESERVED: &[&str] = &["->", "<-", "|", "~", "?"];

pub fn is_operator_byte(byte: u8) -> bool {
    b"!$%&*+-./:<=>?@^|~".contains(&byte)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'\''
}

pub struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], at: usize) -> Lexer<'a> {
        let mut lexer = Lexer { text, at };
        if at == 0 && text.starts_with(b"#!") {
            lexer.take_while(|byte| byte != b'\n');
        }
        lexer
    }

    /// How far the lexer has read. It moves on after an error too.
    pub fn position(&self) -> usize {
        self.at
    }

    /// The next token; [`Token::End`] for ever once the text is used up.
    pub fn lexeme(&mut self) -> Result<Lexeme> {
        let mut attributes = Attributes::default();
        loop {
            self.skip_blanks()?;
            if !self.rest().starts_with(b"[@") {
                let start = self.at;
                let token = self.token()?;
                return Ok(Lexeme { token, span: self.since(start), attributes });
            }
            self.attribute(&mut attributes)?;
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn since(&self, start: usize) -> Span {
        Span { start, end: self.at }
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes());
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn eat_any(&mut self, bytes: &[u8]) -> bool {
        let found = self.rest().first().is_some_and(|byte| bytes.contains(byte));
        self.at += usize::from(found);
        found
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().take_while(|&&byte| wanted(byte)).count();
        self.at += length;
        &rest[..length]
    }

    fn skip_blanks(&mut self) -> Result<()> {
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            if !self.rest().starts_with(b"(*") {
                return Ok(());
            }
            self.comment()?;
        }
    }

    /// As in OCaml, a `*)` inside a string or a character literal does not end a comment.
    fn comment(&mut self) -> Result<()> {
        let opening = Span { start: self.at, end: self.at + 2 };
        let mut depth = 0;
        loop {
            if self.eat("(*") {
                depth += 1;
            } else if self.eat("*)") {
                depth -= 1;
                if depth == 0 {
                    return Ok(());
                }
            } else {
                match self.rest() {
                    [] => return Err(Complaint::new(opening, "this comment is not closed")),
                    [b'"', ..] => drop(self.string_body()),
                    [b'{', ..] if self.quoted_string()?.is_some() => {}
                    [b'\'', b'\\', _, b'\'', ..] => self.at += 4,
                    [b'\'', _, b'\'', ..] => self.at += 3,
                    [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => drop(self.take_while(is_name_byte)),
                    _ => self.at += 1,
                }
            }
        }
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let opening = Span { start: self.at, end: self.at + 2 };
        self.at += 1;
        attributes.ends_item |= self.take_while(|byte| byte == b'@').len() > 1;
        self.skip_blanks()?;
        self.eat("ocaml.");
        match self.take_while(is_name_byte) {
            b"unboxed" | b"untagged" => attributes.unboxed = true,
            b"private" => attributes.private = true,
            _ => {}
        }
        let mut depth = 1;
        while depth > 0 {
            self.skip_blanks()?;
            match self.token()? {
                Token::Key("[" | "[%") => depth += 1,
                Token::Key("]") => depth -= 1,
                Token::End => return Err(Complaint::new(opening, "this attribute is not closed")),
                _ => {}
            }
        }
        Ok(())
    }

    fn token(&mut self) -> Result<Token> {
        let start = self.at;
        let Some(&first) = self.rest().first() else { return Ok(Token::End) };
        let literal = match first {
            b'0'..=b'9' => Some(self.number()?),
            b'"' => Some(self.string()?),
            b'{' => self.quoted_string()?,
            b'\'' => self.character()?,
            _ => None,
        };
        if let Some(literal) = literal {
            return Ok(Token::Literal(literal));
        }
        if is_name_byte(first) && first != b'\'' {
            let word = &*String::from_utf8_lossy(self.take_while(is_name_byte));
            if matches!(word, "let" | "and") && self.eat_any(b"$&*+-/<=>@^|") {
                self.take_while(is_operator_byte);
                return Err(Complaint::unsupported(self.since(start), "binding operators"));
            }
            return Ok(match KEYWORDS.binary_search(&word) {
                Ok(index) => Token::Key(KEYWORDS[index]),
                Err(_) if WORD_OPERATORS.contains(&word) => Token::Operator(word.into()),
                Err(_) if first.is_ascii_uppercase() => Token::Upper(word.into()),
                Err(_) => Token::Lower(word.into()),
            });
        }
        let refused = match self.rest() {
            [b'.', next, ..] if b"!$%&*+-/:=>?@^|".contains(next) => Some("indexing operators"),
            [b'#', next, ..] if is_operator_byte(*next) => Some("operators that start with `#`"),
            [b'#', rest @ ..]
                if rest.trim_ascii_start().first().is_some_and(u8::is_ascii_digit) =>
            {
                Some("line number directives")
            }
            _ => None,
        };
        if let Some(features) = refused {
            self.at += 1;
            return Err(Complaint::unsupported(self.since(start), features));
        }
        if self.eat(":=") {
            return Ok(Token::Operator(":=".into()));
        }
        if let Some(key) =
            PUNCTUATION.iter().find(|key| key.as_bytes()[0] == first && self.eat(key))
        {
            return Ok(Token::Key(key));
        }
        let symbol = &*String::from_utf8_lossy(self.take_while(is_operator_byte));
        if symbol.is_empty() {
            self.at += 1;
            self.take_while(|byte| byte & 0xc0 == 0x80);
            let character = String::from_utf8_lossy(&self.text[start..self.at]);
            return Err(Complaint::new(
                self.since(start),
                format!("illegal character {character:?}"),
            ));
        }
        Ok(RESERVED
            .iter()
            .find(|&&key| key == symbol)
            .map_or_else(|| Token::Operator(symbol.into()), |key| Token::Key(key)))
    }

    fn digits(&mut self, radix: u32) -> String {
        let digits = self.take_while(|byte| char::from(byte).is_digit(radix) || byte == b'_');
        digits.iter().filter(|&&byte| byte != b'_').map(|&byte| char::from(byte)).collect()
    }

    fn number(&mut self) -> Result<Literal> {
        let start = self.at;
        let radix = match self.rest() {
            [b'0', b'x' | b'X', ..] => 16,
            [b'0', b'o' | b'O', ..] => 8,
            [b'0', b'b' | b'B', ..] => 2,
            _ => 10,
        };
        self.at += if radix == 10 { 0 } else { 2 };
        let whole = self.digits(radix);
        let fraction = (radix >= 10 && self.eat(".")).then(|| self.digits(radix));
        let exponent =
            (radix >= 10 && self.eat_any(if radix == 10 { b"eE" } else { b"pP" })).then(|| {
                let sign = if self.eat("-") {
                    "-"
                } else if self.eat("+") {
                    "+"
                } else {
                    ""
                };
                format!("{sign}{}", self.digits(10))
            });
        let suffix = self.take_while(is_name_byte);
        let invalid = || Complaint::new(self.since(start), "invalid number");
        match suffix {
            b"l" | b"L" | b"n" => {
                return Err(Complaint::unsupported(
                    self.since(start),
                    "int32, int64 and nativeint",
                ));
            }
            b"" if !whole.is_empty() => {}
            _ => return Err(invalid()),
        }
        if fraction.is_none() && exponent.is_none() {
            let value = i128::from_str_radix(&whole, radix).unwrap_or(i128::MAX);
            return Ok(Literal::Int { value, decimal: radix == 10 });
        }
        let (fraction, exponent) =
            (fraction.unwrap_or_default(), exponent.unwrap_or_else(|| "0".into()));
        let value = match radix {
            10 => format!("{whole}.{fraction}e{exponent}").parse().ok(),
            _ => exponent
                .parse()
                .ok()
                .map(|exponent: f64| hexadecimal_float(&whole, &fraction, exponent as i32)),
        };
        value.map(Literal::Float).ok_or_else(invalid)
    }

    /// `None` if the quote starts a type variable.
    fn character(&mut self) -> Result<Option<Literal>> {
        let start = self.at;
        let (byte, length) = match *self.rest() {
            [_, b'\\', ..] => {
                let escaped = escape(&self.rest()[2..])
                    .filter(|&(_, length)| self.rest().get(length + 2) == Some(&b'\''));
                let Some((Ok(byte), length)) =
                    escaped.map(|(code, length)| (u8::try_from(code), length))
                else {
                    self.at += 2;
                    return Err(Complaint::new(self.since(start), "illegal escape in a character"));
                };
                (byte, length + 3)
            }
            [_, b'\r', b'\n', b'\'', ..] => (b'\n', 4),
            [_, byte, b'\'', ..] if byte != b'\'' => (byte, 3),
            _ => return Ok(None),
        };
        self.at += length;
        Ok(Some(Literal::Char(byte)))
    }

    /// Passes a string, and gives what stands between its quotes if it is closed.
    fn string_body(&mut self) -> Option<&'a [u8]> {
        self.at += 1;
        let start = self.at;
        loop {
            match self.rest() {
                [] => return None,
                [b'"', ..] => {
                    self.at += 1;
                    return Some(&self.text[start..self.at - 1]);
                }
                [b'\\', _, ..] => self.at += 2,
                _ => self.at += 1,
            }
        }
    }

    fn string(&mut self) -> Result<Literal> {
        let start = self.at;
        let unclosed =
            || Complaint::new(Span { start, end: start + 1 }, "this string is not closed");
        let illegal =
            |lexer: &Lexer| Complaint::new(lexer.since(start), "illegal escape in a string");
        let body = unix_lines(self.string_body().ok_or_else(unclosed)?);
        let (mut rest, mut bytes) = (&body[..], Vec::new());
        while let [first, tail @ ..] = rest {
            rest = tail;
            if *first != b'\\' {
                bytes.push(*first);
            } else if let Some((code, length)) = escape(rest) {
                bytes.push(u8::try_from(code).map_err(|_| illegal(self))?);
                rest = &rest[length..];
            } else if let [b'\n', tail @ ..] = rest {
                rest = &tail[tail.iter().take_while(|byte| b" \t".contains(byte)).count()..];
            } else if let [b'u', b'{', tail @ ..] = rest {
                let length =
                    tail.iter().position(|&byte| byte == b'}').ok_or_else(|| illegal(self))?;
                let character =
                    code(tail, length, 16).and_then(char::from_u32).ok_or_else(|| illegal(self))?;
                bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
                rest = &tail[length + 1..];
            } else {
                bytes.push(b'\\');
            }
        }
        Ok(Literal::String(bytes.into()))
    }

    /// `{id|text|id}`, or `None` if the brace is only a brace.
    fn quoted_string(&mut self) -> Result<Option<Literal>> {
        let start = self.at;
        self.at += 1;
        let id = self.take_while(|byte| byte.is_ascii_lowercase() || byte == b'_');
        if !self.eat("|") {
            self.at = start;
            return Ok(None);
        }
        let (opening, closing, rest) = (self.since(start), [b"|", id, b"}"].concat(), self.rest());
        let Some(length) = rest.windows(closing.len()).position(|window| window == closing) else {
            self.at = self.text.len();
            return Err(Complaint::new(opening, "this string is not closed"));
        };
        self.at += length + closing.len();
        Ok(Some(Literal::String(Rc::from(unix_lines(&rest[..length])))))
    }
}

/// A line break inside a literal is one `\n`, however the file was saved.
fn unix_lines(text: &[u8]) -> Vec<u8> {
    (0..text.len()).filter(|&at| !text[at..].starts_with(b"\r\n")).map(|at| text[at]).collect()
}

/// The number that the first `length` bytes spell.
fn code(text: &[u8], length: usize, radix: u32) -> Option<u32> {
    let mut digits = text.get(..length)?.iter().map(|&byte| char::from(byte).to_digit(radix));
    digits.try_fold(0u32, |code, digit| code.checked_mul(radix)?.checked_add(digit?))
}

/// The code and the length of the escape that follows a backslash.
fn escape(text: &[u8]) -> Option<(u32, usize)> {
    match *text.first()? {
        byte @ (b'\\' | b'"' | b'\'' | b' ') => Some((byte.into(), 1)),
        b'n' => Some((10, 1)),
        b't' => Some((9, 1)),
        b'b' => Some((8, 1)),
        b'r' => Some((13, 1)),
        b'x' => Some((code(&text[1..], 2, 16)?, 3)),
        b'o' => Some((code(&text[1..], 3, 8)?, 4)),
        _ => Some((code(text, 3, 10)?, 3)),
    }
}

fn hexadecimal_float(whole: &str, fraction: &str, exponent: i32) -> f64 {
    let (mut mantissa, mut exponent) = (0u64, i64::from(exponent) - 4 * fraction.len() as i64);
    for digit in whole.chars().chain(fraction.chars()).filter_map(|digit| digit.to_digit(16)) {
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | u64::from(digit);
        } else {
            // Digits past the precision only decide which way a tie rounds.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // In two steps, because 2^exponent alone may be out of range where the result is not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
}
