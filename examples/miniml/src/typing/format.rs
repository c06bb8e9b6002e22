//! `Printf`'s formats, which are read at compile time.

use super::typed::Value;
use super::types::Builtin;

#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    Stdout,
    Stderr,
    String,
}

impl Destination {
    /// Where the text goes, if `value` is `printf` or one of its kin.
    pub fn of(value: &Value) -> Option<Destination> {
        match &*value.external.as_ref()?.symbols[0] {
            "%printf" => Some(Destination::Stdout),
            "%eprintf" => Some(Destination::Stderr),
            "%sprintf" => Some(Destination::String),
            _ => None,
        }
    }
}

pub struct Format {
    pub destination: Destination,
    pub pieces: Vec<Piece>,
}

pub enum Piece {
    Text(Vec<u8>),
    Flush,
    Conversion(Conversion),
}

pub struct Conversion {
    pub letter: u8,
    pub ty: Builtin,
    /// Bit n stands for `FLAGS[n]`.
    pub flags: u8,
    pub width: Option<Count>,
    pub precision: Option<Count>,
}

const FLAGS: &[u8] = b"-0+ #";

#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    Fixed(u32),
    /// `*`: the next argument.
    Argument,
}

impl Format {
    pub fn parse(destination: Destination, mut text: &[u8]) -> Result<Format, String> {
        let mut pieces = Vec::new();
        loop {
            let (literal, rest) = match text {
                [] => return Ok(Format { destination, pieces }),
                [b'%', b',', rest @ ..] => (None, rest),
                [b'%', b'!', rest @ ..] => {
                    pieces.push(Piece::Flush);
                    (None, rest)
                }
                [b'%', rest @ ..]
                    if let [byte @ (b'%' | b'@'), rest @ ..] = after_padding(rest) =>
                {
                    (Some(*byte), rest)
                }
                [b'%', rest @ ..] => {
                    text = rest;
                    pieces.push(Piece::Conversion(conversion(&mut text)?));
                    (None, text)
                }
                [byte, rest @ ..] => (Some(*byte), rest),
            };
            text = rest;
            match (literal, pieces.last_mut()) {
                (Some(byte), Some(Piece::Text(bytes))) => bytes.push(byte),
                (Some(byte), _) => pieces.push(Piece::Text(vec![byte])),
                (None, _) => {}
            }
        }
    }

    /// The types of the arguments that the format takes.
    pub fn parameters(&self) -> Vec<Builtin> {
        let mut types = Vec::new();
        for piece in &self.pieces {
            if let Piece::Conversion(Conversion { ty, width, precision, .. }) = *piece {
                types.extend(
                    [width, precision]
                        .iter()
                        .filter(|&&count| count == Some(Count::Argument))
                        .map(|_| Builtin::Int),
                );
                types.push(ty);
            }
        }
        types
    }
}

/// Passes flags, a width and a precision, which `%%` and `%@` ignore.
fn after_padding(text: &[u8]) -> &[u8] {
    let is_padding = |byte: &&u8| FLAGS.contains(byte) || matches!(byte, b'0'..=b'9' | b'.');
    &text[text.iter().take_while(is_padding).count()..]
}

/// Reads what follows a `%`.
fn conversion(text: &mut &[u8]) -> Result<Conversion, String> {
    let mut flags = 0;
    while let Some(bit) = FLAGS.iter().position(|flag| text.first() == Some(flag)) {
        flags |= 1 << bit;
        *text = &text[1..];
    }
    let (width, mut precision) = (count(text)?, None);
    if let [b'.', rest @ ..] = text {
        *text = rest;
        precision = count(text)?.or(Some(Count::Fixed(0)));
    }
    let letter = *text.split_off_first().ok_or("this format ends in the middle of a conversion")?;
    let ty = match letter {
        b'd' | b'i' | b'u' | b'x' | b'X' | b'o' => Builtin::Int,
        b'f' | b'e' | b'E' | b'g' | b'G' | b'F' => Builtin::Float,
        b's' | b'S' => Builtin::String,
        b'c' | b'C' => Builtin::Char,
        b'b' | b'B' => Builtin::Bool,
        _ => return Err(format!("the conversion %{} is not supported", letter.escape_ascii())),
    };
    Ok(Conversion { letter, ty, flags, width, precision })
}

fn count(text: &mut &[u8]) -> Result<Option<Count>, String> {
    if let [b'*', rest @ ..] = text {
        *text = rest;
        return Ok(Some(Count::Argument));
    }
    let (digits, rest) =
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    match String::from_utf8_lossy(digits).parse() {
        _ if digits.is_empty() => Ok(None),
        Ok(count @ ..0x4000_0000) => Ok(Some(Count::Fixed(count))),
        _ => Err("a width or a precision in this format is too large".into()),
    }
}
