//! Generates what the library's printer needs to know about a program.

use super::{Con, Constructor};
use crate::syntax::spell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// The name by which generated code knows a constructor.
pub(super) fn alias(con: Con) -> String {
    format!("#constructor {} {}", con.ty, con.index)
}

/// The source of `_view`, which takes data to a pair of its constructor's name and its fields.
pub(super) fn view(types: &[Vec<Constructor>]) -> String {
    let mut source = String::from("_view v = `#view 0` v\n");
    for (ty, constructors) in types.iter().enumerate() {
        let (first, next) = (alias(Con { ty, index: 0 }), ty + 1);
        let mut arms = String::new();
        for (index, Constructor { name, arity, .. }) in constructors.iter().enumerate() {
            let fields: Vec<String> = (0..*arity).map(|field| format!("x{field}")).collect();
            let (con, name) = (alias(Con { ty, index }), spell(name));
            arms +=
                &format!("`{con}` {} -> Pair {name:?} [{}]; ", fields.join(" "), fields.join(", "));
        }
        source += &format!(
            "`#view {ty}` v = if (_is `{first}` v) (case v {{ {arms} }}) (`#view {next}` v)\n"
        );
    }
    source + &format!("`#view {}` v = Pair \"\" []\n", types.len())
}

/// A prefix that, followed by a number, makes no name that a normal form could otherwise have.
pub(super) fn variable_prefix(free: &BTreeSet<Rc<str>>, types: &[Vec<Constructor>]) -> String {
    let names = free.iter().chain(types.iter().flatten().map(|constructor| &constructor.name));
    let taken: BTreeSet<&str> = names
        .filter(|name| name.ends_with(|c: char| c.is_ascii_digit()))
        .map(|name| name.trim_end_matches(|c: char| c.is_ascii_digit()))
        .collect();
    let mut prefix = String::from("x");
    while taken.contains(prefix.as_str()) {
        prefix.push('_');
    }
    prefix
}
