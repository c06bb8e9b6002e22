//! Splits a source into tokens, and notes how its lines begin.

use super::Literal;
use crate::error::{Error, Span, fault};
use std::rc::Rc;

/// Longer ones come first.
const SIGNS: &[&str] = &[
    "->", "==", "!=", "<=", ">=", "&&", "||", "++", "\\", ".", "(", ")", "[", "]", "{", "}", ",",
    ";", "=", "|", "<", ">", "+", "-", "*", "/", "%", "^", ":",
];
const KEYWORDS: &[&str] = &["let", "in"];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Name(Rc<str>),
    Literal(Literal),
    /// Punctuation, an operator or a keyword.
    Sign(&'static str),
    End,
}

#[derive(Clone)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
    pub line: usize,
    /// If it is the first on its line, how far it is indented.
    pub indent: Option<usize>,
    pub after_blank_line: bool,
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '\'' || !c.is_ascii() && !c.is_whitespace()
}

/// A name as a source would write it.
pub(crate) fn spell(name: &str) -> String {
    let is_plain = name.chars().all(is_name_char)
        && !name.starts_with(|c: char| c.is_ascii_digit() || c == '\'' || c == 'λ')
        && !KEYWORDS.contains(&name);
    if is_plain {
        name.into()
    } else {
        format!("`{}`", name.replace('\\', "\\\\").replace('`', "\\`"))
    }
}

/// The tokens of a source, ending with [`Kind::End`]. No token spans lines.
pub(super) fn tokenise(source: &str) -> Result<Vec<Token>, Error> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut end = source.len() - source.trim_start_matches('\u{feff}').len();
    let mut after_blank_line = false;
    for (line, text) in source[end..].split_inclusive('\n').enumerate() {
        if let Some(column) = text.trim_end().find('\r') {
            let at = end + column;
            return fault(&(at..at), "a line must end with LF or CRLF, not with CR alone");
        }
        end += text.len();
        let mut rest = text.trim_start();
        let mut indent = Some(text.len() - rest.len());
        after_blank_line |= rest.is_empty();
        while !rest.is_empty() && !rest.starts_with("--") {
            let start = end - rest.len();
            let (kind, after) = token(rest).or_else(|message| fault(&(start..start), message))?;
            let span = start..end - after.len();
            tokens.push(Token { kind, span, line, indent: indent.take(), after_blank_line });
            (rest, after_blank_line) = (after.trim_start(), false);
        }
    }
    // `case` is a keyword only beside braces, so that a pure term may have a variable of that name.
    if tokens.iter().any(|token| token.kind == Kind::Sign("{")) {
        let keywords = tokens.iter_mut().filter(|token| source[token.span.clone()] == *"case");
        keywords.for_each(|token| token.kind = Kind::Sign("case"));
    }
    let (line, end) = tokens.last().map_or((0, 0), |last| (last.line, last.span.end));
    tokens.push(Token { kind: Kind::End, span: end..end, line, indent: Some(0), after_blank_line });
    Ok(tokens)
}

/// The token that `text` starts with, and what follows it.
fn token(text: &str) -> Result<(Kind, &str), String> {
    let mut chars = text.chars();
    let first = chars.next().unwrap_or_default();
    let (word, after) = split_while(text, is_name_char);
    match first {
        'λ' => Ok((Kind::Sign("\\"), chars.as_str())),
        '0'..='9' => number(text).map(|(literal, rest)| (Kind::Literal(literal), rest)),
        '"' | '\'' | '`' => {
            let (content, rest) = quoted(chars.as_str(), first)?;
            let kind = match (first, content.parse()) {
                ('"', _) => Kind::Literal(Literal::Text(content.into())),
                ('`', _) if !content.is_empty() => Kind::Name(content.into()),
                ('`', _) => return Err("a name cannot be empty".into()),
                (_, Ok(c)) => Kind::Literal(Literal::Char(c)),
                (_, Err(_)) => return Err("a character literal holds one character".into()),
            };
            Ok((kind, rest))
        }
        _ if !word.is_empty() => match KEYWORDS.iter().find(|keyword| **keyword == word) {
            Some(keyword) => Ok((Kind::Sign(keyword), after)),
            None => Ok((Kind::Name(word.into()), after)),
        },
        _ => SIGNS
            .iter()
            .find_map(|sign| Some((Kind::Sign(sign), text.strip_prefix(sign)?)))
            .ok_or_else(|| format!("unexpected character {first:?}")),
    }
}

fn split_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()))
}

fn number(text: &str) -> Result<(Literal, &str), String> {
    let (word, mut rest) = split_while(text, is_name_char);
    let is_digit = |c: char| c.is_ascii_digit();
    if let Some(fraction) = rest.strip_prefix('.').filter(|after| after.starts_with(is_digit)) {
        let (digits, after) = split_while(fraction, is_name_char);
        let exponent = after.strip_prefix(['-', '+']).filter(|_| digits.ends_with(['e', 'E']));
        rest = exponent.map_or(after, |exponent| split_while(exponent, is_digit).1);
        let float = text[..text.len() - rest.len()].parse().map_err(|_| "malformed float")?;
        return Ok((Literal::Float(float), rest));
    }
    let digits = word.replace('_', "");
    let decimal = match digits.strip_prefix("0x") {
        Some(hex) => u128::from_str_radix(hex, 16)
            .map_err(|_| "a hexadecimal number has 1 to 32 hexadecimal digits")?
            .to_string(),
        None if digits.chars().all(is_digit) => digits,
        None => return Err("malformed number".into()),
    };
    Ok((Literal::Natural(decimal.into()), rest))
}

/// What comes before the closing quote, unescaped, and what follows it.
fn quoted(text: &str, quote: char) -> Result<(String, &str), String> {
    let (mut content, mut chars) = (String::new(), text.chars());
    loop {
        match chars.next() {
            None => return Err(format!("the line ends before the closing {quote}")),
            Some(c) if c == quote => return Ok((content, chars.as_str())),
            Some('\\') => content.push(match chars.next() {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some('0') => '\0',
                Some(c @ ('\\' | '"' | '\'' | '`')) => c,
                Some('u') => {
                    let braced = chars.as_str().strip_prefix('{').and_then(|it| it.split_once('}'));
                    let (hex, rest) = braced.ok_or("expected `{`, a number and `}` after `\\u`")?;
                    chars = rest.chars();
                    let code = u32::from_str_radix(hex, 16).ok();
                    code.and_then(char::from_u32).ok_or("`\\u` names no character")?
                }
                _ => return Err("unknown escape".into()),
            }),
            Some(c) => content.push(c),
        }
    }
}
