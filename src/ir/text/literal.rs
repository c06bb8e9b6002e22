//! The values of number and string tokens.

use super::Cause;

pub(super) fn integer(token: &str) -> Result<i128, Cause> {
    let (radix, digits) = match token.as_bytes() {
        [b'0', b'x', ..] => (16, &token[2..]),
        [b'0', b'b', ..] => (2, &token[2..]),
        _ => (10, token),
    };
    let parse = |digits: &str| u64::from_str_radix(digits, radix);
    let number = parse(digits).or_else(|_| parse(&digits.replace('_', "")));
    number.map(i128::from).or(Err(Cause::Malformed("this is not an integer of up to 64 bits")))
}

/// The number in both precisions, each rounded only once.
pub(super) fn float(token: &str) -> Result<(f32, f64), Cause> {
    let digits = token.replace('_', "");
    digits.parse().ok().zip(digits.parse().ok()).ok_or(Cause::Malformed("this is not a number"))
}

pub(super) fn character(token: &str) -> Result<i128, Cause> {
    let bytes = bytes(token)?;
    let mut characters = str::from_utf8(&bytes).unwrap_or_default().chars();
    match (&bytes[..], characters.next(), characters.next()) {
        (&[byte], ..) => Ok(byte.into()),
        (_, Some(character), None) => Ok(u32::from(character).into()),
        _ => Err(Cause::Malformed("single quotes hold exactly one character")),
    }
}

pub(super) fn text(token: &str) -> Result<String, Cause> {
    String::from_utf8(bytes(token)?).or(Err(Cause::Malformed("a name must be valid UTF-8")))
}

pub(super) fn bytes(token: &str) -> Result<Vec<u8>, Cause> {
    const BAD_ESCAPE: Cause =
        Cause::Malformed(r#"the escapes are \n \r \t \0 \\ \" \' \xff and \u{20ac}"#);
    let mut rest = &token[1..token.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len() + 1);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        rest = unescape(escape, &mut bytes).ok_or(BAD_ESCAPE)?;
    }
    bytes.extend_from_slice(rest.as_bytes());
    Ok(bytes)
}

/// Appends the meaning of the escape that starts `text`, and returns what follows it.
fn unescape<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let hex = |digits: &str| u32::from_str_radix(digits, 16).ok().filter(|_| !digits.contains('+'));
    let (letter, rest) = text.split_at_checked(1)?;
    let (byte, rest) = match letter {
        "n" => (b'\n', rest),
        "r" => (b'\r', rest),
        "t" => (b'\t', rest),
        "0" => (0, rest),
        "\\" | "\"" | "'" => (letter.as_bytes()[0], rest),
        "x" => (hex(rest.get(..2)?)? as u8, &rest[2..]),
        "u" => {
            let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
            bytes.extend(char::from_u32(hex(digits)?)?.encode_utf8(&mut [0; 4]).bytes());
            return Some(rest);
        }
        _ => return None,
    };
    bytes.push(byte);
    Some(rest)
}
