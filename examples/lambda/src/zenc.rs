//! Z-encoding, GHC's reversible way to spell any name with ASCII letters and digits.

const CODES: &[(char, &str)] = &[
    ('z', "zz"),
    ('Z', "ZZ"),
    ('(', "ZL"),
    (')', "ZR"),
    ('[', "ZM"),
    (']', "ZN"),
    (':', "ZC"),
    ('&', "za"),
    ('|', "zb"),
    ('^', "zc"),
    ('$', "zd"),
    ('=', "ze"),
    ('>', "zg"),
    ('#', "zh"),
    ('.', "zi"),
    ('<', "zl"),
    ('-', "zm"),
    ('!', "zn"),
    ('+', "zp"),
    ('\'', "zq"),
    ('\\', "zr"),
    ('/', "zs"),
    ('*', "zt"),
    ('_', "zu"),
    ('%', "zv"),
];

/// Spells a name as a C identifier.
///
/// ```
/// assert_eq!(lambda::zenc::encode("Nat._+_"), "Natzizuzpzu");
/// assert_eq!(lambda::zenc::encode("∷"), "z2237U");
/// ```
pub fn encode(name: &str) -> String {
    let mut symbol = String::new();
    for c in name.chars() {
        if let Some((_, code)) = CODES.iter().find(|(plain, _)| *plain == c) {
            symbol += code;
        } else if c.is_ascii_alphabetic() || c.is_ascii_digit() && !symbol.is_empty() {
            symbol.push(c);
        } else {
            // A digit after the `z` tells a number from the codes.
            let number = format!("{:x}", u32::from(c));
            let zero = if number.starts_with(char::is_numeric) { "" } else { "0" };
            symbol += &format!("z{zero}{number}U");
        }
    }
    symbol
}

/// The name that [`encode`] spells so, if there is one.
///
/// ```
/// assert_eq!(lambda::zenc::decode("z31UzzZZz0e9U").as_deref(), Some("1zZé"));
/// assert_eq!(lambda::zenc::decode("z"), None);
/// ```
pub fn decode(symbol: &str) -> Option<String> {
    let (mut name, mut rest) = (String::new(), symbol);
    while let Some(start) = rest.find(['z', 'Z']) {
        name += &rest[..start];
        rest = &rest[start..];
        if let Some((plain, code)) = CODES.iter().find(|(_, code)| rest.starts_with(code)) {
            name.push(*plain);
            rest = &rest[code.len()..];
        } else {
            let (number, after) = rest[1..].split_once('U')?;
            name.push(char::from_u32(u32::from_str_radix(number, 16).ok()?)?);
            rest = after;
        }
    }
    Some(name + rest).filter(|name| encode(name) == symbol)
}
