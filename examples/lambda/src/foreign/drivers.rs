//! Generates the half of the glue that is in the language itself, and so serves both strategies:
//! the loop that performs commands, the conversions around each call, and the entries.

use super::{CType, Declaration, Interface};

/// The names by which the generated source knows parts of the program.
pub(crate) const MAIN_ALIAS: &str = "#main";

pub(crate) fn import_alias(index: usize) -> String {
    format!("#import {index}")
}

pub(crate) fn export_alias(index: usize) -> String {
    format!("#export {index}")
}

pub(crate) fn term_alias(index: usize) -> String {
    format!("#term {index}")
}

/// The service that calls an import with the values in the cells.
pub(super) fn invoker(index: usize) -> String {
    format!("lambda_invoke_{index}")
}

/// The definitions that the library leaves open, and then a term for each entry.
pub(crate) fn source(interface: &Interface, normalise: bool) -> String {
    let mut source = String::new();
    let (mut performed, mut incomplete) = (String::new(), String::new());
    for (index, import) in interface.imports.iter().enumerate() {
        let (alias, args) = (import_alias(index), arguments(import));
        // With no parameter at all, it would be called only once.
        let call = format!("`#call {index}` {}", if args.is_empty() { "id" } else { &args });
        source += &format!("{call} = {}\n", self::call(index, import));
        if import.is_pure {
            // Pure code may call an impure function only if that takes one argument.
            source += &format!("`#pure {index}` give = give (\\{args} _. {call})\n");
            source += &format!("`{alias}` {args} = `#pure {index}` (\\take. take {args} 0)\n");
        } else {
            performed += &format!("`{alias}` {args} k -> case {call} {{ r -> _perform (k r) }}; ");
            incomplete += &format!("`{alias}` {args} k -> _fail {:?}; ", import.wrong_count());
        }
    }

    // A function in place of a command is given arguments until it shows which command it was.
    let most = interface.imports.iter().map(|import| import.params.len() + 1).max().unwrap_or(0);
    let not_a_command = "_fail \"a command was expected\"";
    let function = if normalise { "_showLambda depth place f" } else { "_append \"<function>\"" };
    source += &format!(
        "_perform c = if (_is Done c) case c {{ Done r -> r; {performed} }} (_incomplete {most} c)
_incomplete n c = if (_isFunction c) (if (n == 0) ({not_a_command}) (_incomplete (n - 1) (c Unit)))
  (if (_is Done c) case c {{ Done r -> {not_a_command}; {incomplete} }} ({not_a_command}))
_finish x = if (_is Done x) (_perform x) x
_showFunction depth place f rest = {function} rest\n"
    );

    if !interface.is_library() {
        let main = if interface.has_main { &format!("_perform `{MAIN_ALIAS}`") } else { "0" };
        source += &format!("seq ({}) (_exit ({main}))\n", print_all(0..interface.terms));
    }
    for (index, export) in interface.exports.iter().enumerate() {
        let call = format!("_finish (`{}` {})", export_alias(index), arguments(export));
        let body = match export.result {
            CType::Void => call,
            ty => format!("case {} ({call}) {{ r -> _setCell 0 r }}", to_c(ty)),
        };
        let read = |body, (cell, ty): (usize, &CType)| {
            format!("case {} {{ x{cell} -> {body} }}", from_c(*ty, cell))
        };
        source += &(export.params.iter().enumerate().rfold(body, read) + "\n");
    }
    source
}

/// Prints these terms in order. Halving keeps the nesting shallow.
fn print_all(terms: std::ops::Range<usize>) -> String {
    let middle = terms.start.midpoint(terms.end);
    match terms.len() {
        0 => "0".into(),
        1 => format!("_print (`{}` 0)", term_alias(terms.start)),
        _ => format!("seq ({}) ({})", print_all(terms.start..middle), print_all(middle..terms.end)),
    }
}

fn arguments(function: &Declaration) -> String {
    (0..function.params.len()).map(|index| format!("x{index} ")).collect()
}

/// Evaluates every argument, then sets the cells, calls, and reads the result.
fn call(index: usize, import: &Declaration) -> String {
    let invoke = format!("seq (_service {:?} 0 0) ({})", invoker(index), from_c(import.result, 0));
    let params = import.params.iter().enumerate();
    let body = params
        .clone()
        .rfold(invoke, |body, (cell, _)| format!("seq (_setCell {cell} y{cell}) ({body})"));
    params.rfold(body, |body, (n, ty)| format!("case {} x{n} {{ y{n} -> {body} }}", to_c(*ty)))
}

fn to_c(ty: CType) -> &'static str {
    match ty {
        CType::Void | CType::Unsigned(_) | CType::Signed(_) => "_fromInteger",
        CType::Bool => "_fromBool",
        CType::Char => "_fromChar",
        CType::Float(_) => "_fromFloat",
        CType::Pointer => "_fromPointer",
    }
}

fn from_c(ty: CType, cell: usize) -> String {
    let function = match ty {
        CType::Void => return "Unit".into(),
        CType::Bool => "_toBool",
        CType::Char => "_toChar",
        CType::Unsigned(8 | 16) => "_toSmall",
        CType::Unsigned(_) => "_toNatural",
        CType::Signed(_) => "_toInteger",
        CType::Float(_) => "_toFloat",
        CType::Pointer => "_toPointer",
    };
    format!("{function} {cell}")
}
