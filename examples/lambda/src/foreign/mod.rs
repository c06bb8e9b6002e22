//! The typed foreign interface: declarations, and all that is generated from them.

pub(crate) mod drivers;
pub(crate) mod glue;

use crate::error::{Error, fault};
use crate::syntax::{Expr, ExprKind, Literal, Name};
use crate::zenc;

/// The most parameters that C promises a function may have.
const MAX_PARAMS: usize = 127;

/// Words that the header could not declare as functions, in C or C++.
const RESERVED: &str = "alignas alignof and asm auto bool break case catch char class const \
    constexpr continue default delete do double else enum extern false float for friend goto if \
    inline int long main namespace new not nullptr operator or private protected public register \
    restrict return short signed sizeof static struct switch template this throw true try typedef \
    typeof union unsigned using virtual void volatile while xor";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CType {
    Void,
    Bool,
    Char,
    Unsigned(u32),
    Signed(u32),
    Float(u32),
    Pointer,
}

impl CType {
    fn all() -> impl Iterator<Item = CType> {
        let integers =
            [8, 16, 32, 64].into_iter().flat_map(|n| [CType::Unsigned(n), CType::Signed(n)]);
        let others = [CType::Float(32), CType::Float(64), CType::Pointer];
        [CType::Void, CType::Bool, CType::Char].into_iter().chain(integers).chain(others)
    }

    pub fn named(name: &str) -> Option<CType> {
        CType::all().find(|ty| ty.name() == name)
    }

    /// The message for a type that `function`'s declaration names and that does not exist.
    pub fn unknown(function: &str) -> String {
        let names: Vec<String> = CType::all().map(CType::name).collect();
        format!("`{function}` has a type that is not one of {}", names.join(", "))
    }

    pub fn name(self) -> String {
        match self {
            CType::Void => "void".into(),
            CType::Bool => "bool".into(),
            CType::Char => "char".into(),
            CType::Unsigned(bits) => format!("u{bits}"),
            CType::Signed(bits) => format!("i{bits}"),
            CType::Float(bits) => format!("f{bits}"),
            CType::Pointer => "ptr".into(),
        }
    }

    fn in_c(self) -> String {
        match self {
            CType::Void | CType::Bool => self.name(),
            CType::Char => "uint32_t".into(),
            CType::Unsigned(bits) => format!("uint{bits}_t"),
            CType::Signed(bits) => format!("int{bits}_t"),
            CType::Float(32) => "float".into(),
            CType::Float(_) => "double".into(),
            CType::Pointer => "void *".into(),
        }
    }

    /// The greatest number that stands for a value of this type. A float stands for its 64 bits.
    fn greatest(self) -> u64 {
        match self {
            CType::Void | CType::Bool => 1,
            CType::Char => char::MAX.into(),
            CType::Unsigned(bits) => u64::MAX >> (64 - bits),
            CType::Signed(bits) => u64::MAX >> (65 - bits),
            CType::Float(_) | CType::Pointer => u64::MAX,
        }
    }

    /// Whether this term is, on the face of it, of another type or out of range.
    fn rules_out(self, expr: &Expr) -> bool {
        match (&expr.kind, self) {
            (ExprKind::Literal(Literal::Natural(n)), CType::Unsigned(_) | CType::Signed(_)) => {
                !n.parse().is_ok_and(|n: u64| n <= self.greatest())
            }
            (ExprKind::Literal(Literal::Char(_)), CType::Char)
            | (ExprKind::Literal(Literal::Float(_)), CType::Float(_)) => false,
            (kind, _) => {
                matches!(kind, ExprKind::Literal(_) | ExprKind::List(_) | ExprKind::Lambda(..))
            }
        }
    }
}

/// An import or an export.
#[derive(Clone)]
pub(crate) struct Declaration {
    pub name: Name,
    /// Its name in C.
    pub symbol: String,
    pub params: Vec<CType>,
    pub result: CType,
    /// Whether it is an import that is an ordinary function, and not a command.
    pub is_pure: bool,
}

impl Declaration {
    pub fn new(
        name: Name,
        symbol: Option<String>,
        params: Vec<CType>,
        result: CType,
        is_pure: bool,
    ) -> Result<Declaration, Error> {
        let is_identifier = |text: &str| {
            text.starts_with(|c: char| !c.is_ascii_digit())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let Name { text, span } = &name;
        let symbol = symbol.unwrap_or_else(|| {
            if is_identifier(text) { text.to_string() } else { zenc::encode(text) }
        });
        if !is_identifier(&symbol) || RESERVED.split(' ').any(|word| word == symbol) {
            fault(
                span,
                format!("`{text}` cannot be {symbol:?} in C: give a C name in quotes after it"),
            )
        } else if params.contains(&CType::Void) {
            fault(span, format!("`{text}` has a void parameter: write `()` for no parameters"))
        } else if params.len() > MAX_PARAMS {
            fault(span, format!("`{text}` has more than {MAX_PARAMS} parameters"))
        } else {
            Ok(Declaration { name, symbol, params, result, is_pure })
        }
    }

    /// Refuses a C name that the generated code or the runtime may have.
    pub fn check_symbol(&self) -> Result<(), Error> {
        let Name { text, span } = &self.name;
        match ["lambda_", "tamarack_"].into_iter().find(|prefix| self.symbol.starts_with(prefix)) {
            Some(prefix) => {
                fault(span, format!("the C name of `{text}` cannot start with `{prefix}`"))
            }
            None => Ok(()),
        }
    }

    /// Refuses arguments to an import that are plainly wrong. The glue checks the rest.
    pub fn check_use(&self, args: &[Expr]) -> Result<(), Error> {
        if let Some(index) = self.params.iter().zip(args).position(|(ty, arg)| ty.rules_out(arg)) {
            return fault(&args[index].span, self.wrong_argument(index));
        }
        match args.get(self.params.len() + usize::from(!self.is_pure)) {
            Some(extra) => fault(&extra.span, self.wrong_count()),
            None => Ok(()),
        }
    }

    fn wrong_argument(&self, index: usize) -> String {
        format!(
            "argument {} of `{}` must be {}",
            index + 1,
            self.name.text,
            self.params[index].name()
        )
    }

    fn wrong_count(&self) -> String {
        let (name, count) = (&self.name.text, self.params.len());
        let plural = if count == 1 { "" } else { "s" };
        let resumption = if self.is_pure { "" } else { " and a resumption" };
        format!("`{name}` takes {count} argument{plural}{resumption}")
    }

    fn prototype(&self) -> String {
        let params: Vec<String> = self.params.iter().map(|ty| ty.in_c()).collect();
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        format!("{} {}({params});\n", self.result.in_c(), self.symbol).replace("* ", "*")
    }
}

/// How a program meets the world.
pub(crate) struct Interface {
    /// The library's, and then the program's.
    pub imports: Vec<Declaration>,
    pub builtin_imports: usize,
    pub exports: Vec<Declaration>,
    pub has_main: bool,
    /// How many terms it prints, before `main` runs.
    pub terms: usize,
}

impl Interface {
    /// Whether it has only exports, for a C program to call.
    pub fn is_library(&self) -> bool {
        !self.has_main && self.terms == 0 && !self.exports.is_empty()
    }
}

/// The C header for a file's declarations.
pub(crate) fn header(imports: &[Declaration], exports: &[Declaration]) -> String {
    let section = |title: &str, functions: &[Declaration]| match functions {
        [] => String::new(),
        _ => format!(
            "/* {title} */\n{}\n",
            functions.iter().map(Declaration::prototype).collect::<String>()
        ),
    };
    format!(
        "/* Generated by `lambda header`. */\n#pragma once\n\n\
         #include <stdbool.h>\n#include <stdint.h>\n\n\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{}{}#ifdef __cplusplus\n}}\n#endif\n",
        section("Exported: C may call these.", exports),
        section("Imported: C must define these.", imports),
    )
}
