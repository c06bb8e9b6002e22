//! Writing the text form.

mod data;
mod function;
mod signature;

use super::lexer::{is_name_byte, is_symbol_byte};
use crate::ir::{Module, Symbol};
use std::fmt::{self, Display, Formatter, Write};

/// The text form: the functions, then the data.
impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let functions = self.functions().iter().map(|func| func as &dyn Display);
        let data = self.data().iter().map(|data| data as &dyn Display);
        separated(f, "\n", functions.chain(data))
    }
}

fn separated<T: Display>(
    f: &mut Formatter<'_>,
    separator: &str,
    items: impl IntoIterator<Item = T>,
) -> fmt::Result {
    items.into_iter().enumerate().try_for_each(|(index, item)| {
        write!(f, "{}{item}", if index == 0 { "" } else { separator })
    })
}

/// A string literal with these bytes.
fn quoted(bytes: impl AsRef<[u8]>) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for chunk in bytes.as_ref().utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '\'' => f.write_char(character)?,
                    '\0' => f.write_str("\\0")?,
                    '\0'..='\x7f' => write!(f, "{}", (character as u8).escape_ascii())?,
                    _ => write!(f, "{}", character.escape_debug())?,
                }
            }
            write!(f, "{}", chunk.invalid().escape_ascii())?;
        }
        f.write_char('"')
    })
}

/// A symbol's address plus an offset.
fn address(symbol: &Symbol, offset: i32) -> impl Display {
    fmt::from_fn(move |f| match symbol.as_str() {
        name if !name.is_empty() && name.bytes().all(is_symbol_byte) => {
            write!(f, "@{name}{}", displacement(offset))
        }
        name => write!(f, "@{}{}", quoted(name), displacement(offset)),
    })
}

/// A symbol where it is defined.
fn defined(symbol: &Symbol) -> impl Display {
    fmt::from_fn(move |f| match symbol.as_str().as_bytes() {
        name @ [first, ..] if !first.is_ascii_digit() && name.iter().copied().all(is_name_byte) => {
            f.write_str(symbol.as_str())
        }
        _ => address(symbol, 0).fmt(f),
    })
}

fn displacement(offset: i32) -> impl Display {
    fmt::from_fn(move |f| match offset {
        0 => Ok(()),
        1.. => write!(f, " + {offset}"),
        _ => write!(f, " - {}", offset.unsigned_abs()),
    })
}

/// An integer: in decimal if it is small, and in hexadecimal if it is probably a bit pattern.
fn integer(number: i64) -> impl Display {
    fmt::from_fn(move |f| match number.unsigned_abs() {
        ..=0xf_ffff => write!(f, "{number}"),
        magnitude => write!(f, "{}{magnitude:#x}", if number < 0 { "-" } else { "" }),
    })
}
