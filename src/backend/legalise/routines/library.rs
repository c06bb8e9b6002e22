//! The routines that come with tamarack. A module gets a local copy of each that it needs.

use super::Operation;
use crate::ir::text::Parser;
use crate::ir::{Module, Op, WordSize};
use tamarack_runtime_abi::routines::{DIVISION, INTEGER, SOFT_FLOAT};

/// All the routines, as a module of local definitions.
pub(crate) fn library(word: WordSize) -> Module {
    let mut parser = Parser::new(word);
    parser.source("integer.cmm", INTEGER).source("division.cmm", DIVISION);
    parser.source("float.cmm", SOFT_FLOAT).parse().expect("the routines are valid")
}

/// The name of the routine for an operation.
pub(super) fn symbol(Operation { op, from, to }: Operation) -> String {
    match op {
        Op::Convert(_) => format!("tamarack_{}_{from}_{to}", op.name()),
        _ => format!("tamarack_{}_{from}", op.name()),
    }
}

/// Whether a name is one that [`symbol`] could give. It spares most modules reading the library.
pub(crate) fn is_routine(name: &str) -> bool {
    let has_type = || ["_i32", "_i64", "_f32", "_f64"].iter().any(|ty| name.ends_with(ty));
    name.starts_with("tamarack_") && has_type()
}
