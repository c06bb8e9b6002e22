//! Writing signatures.

use super::separated;
use crate::ir::{Conv, Param, Signature};
use std::fmt::{self, Display, Formatter};

/// The text form, as in `(i32, val) -> val nogc`.
impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let fixed = self.fixed_params.map_or(usize::MAX, usize::from).min(self.params.len());
        let mut items: Vec<_> = self.params.iter().map(|param| param as &dyn Display).collect();
        if self.fixed_params.is_some() {
            items.insert(fixed, &"...");
        }
        f.write_str("(")?;
        separated(f, ", ", items)?;
        f.write_str(")")?;
        write_results(f, self, "")
    }
}

/// Writes what follows the parameters. `buffer` names a struct result.
pub(super) fn write_results(
    f: &mut Formatter<'_>,
    signature: &Signature,
    buffer: &str,
) -> fmt::Result {
    match &signature.results[..] {
        [] => {}
        [result] => write!(f, " -> {buffer}{result}")?,
        results => write!(f, " -> ({})", fmt::from_fn(|f| separated(f, ", ", results)))?,
    }
    match signature.conv {
        Conv::Managed => {}
        Conv::C => f.write_str(" c")?,
        Conv::Preserving => f.write_str(" preserving")?,
        Conv::Custom(index) => write!(f, " custom({index})")?,
    }
    f.write_str(if signature.nogc { " nogc" } else { "" })
}

/// The text form.
impl Display for Param {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Param::Value(ty) => ty.fmt(f),
            Param::Narrow(narrow) => narrow.fmt(f),
            Param::Struct(layout) => {
                write!(f, "struct({}, {}) {{ ", layout.size, layout.align)?;
                let fields = layout.fields.iter();
                separated(
                    f,
                    ", ",
                    fields.map(|(at, ty)| fmt::from_fn(move |f| write!(f, "{at}: {ty}"))),
                )?;
                f.write_str(" }")
            }
        }
    }
}
