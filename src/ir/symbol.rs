//! Names of functions and data.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

/// The name of a function or datum, as it appears in an object file. It is cheap to clone.
///
/// Any text will do that is not empty and has no NUL character.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(Arc<str>);

impl Symbol {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether an object file can hold this name.
    pub fn is_valid(&self) -> bool {
        !self.0.is_empty() && !self.0.contains('\0')
    }
}

impl From<&str> for Symbol {
    fn from(name: &str) -> Symbol {
        Symbol(name.into())
    }
}

impl From<String> for Symbol {
    fn from(name: String) -> Symbol {
        Symbol(name.into())
    }
}

impl From<&Symbol> for Symbol {
    fn from(symbol: &Symbol) -> Symbol {
        symbol.clone()
    }
}

impl Borrow<str> for Symbol {
    fn borrow(&self) -> &str {
        &self.0
    }
}

/// Shows a plain name as it is, and any other in quotes with escapes.
impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte);
        if !self.0.is_empty() && self.0.bytes().all(plain) {
            f.pad(&self.0)
        } else {
            write!(f, "{:?}", self.0)
        }
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{self}")
    }
}

/// Who can see a definition. A symbol that a module uses and does not define is imported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Its own module only.
    Local,
    /// Other modules, the host and C code too.
    #[default]
    Export,
}
