//! From definitions to a tamarack module, through the builder.
//!
//! A value's IR type says how it is held: a `word` is a tagged integer (or a code address), an `f64` an
//! unboxed float, and a `val` anything at all.

mod control;
mod data;
mod operations;

use rustc_hash::FxHashSet;
use tamarack::ir::{
    self, Builder, Inline, Linkage, Module, RaiseKind, Signature, Symbol, Type, WordSize,
};
use tamarack_cli::Error;

use crate::middle::term::{Callee, Definition, Kind, Term, Var};
use control::Emitter;

/// What a failed bounds check calls.
pub const INDEX_FAILURE: &str = "ml.index_failure";

/// The back end refuses generated code only if it is past one of the IR's limits.
fn refused(error: impl std::error::Error) -> Error {
    Error::Refused(error.to_string())
}

/// Generates what `roots` reach, as far as `take` has it. Also lists what they reach that it lacks.
pub fn generate(
    word: WordSize,
    linkage: Linkage,
    mut roots: Vec<Symbol>,
    mut take: impl FnMut(&Symbol) -> Option<Definition>,
) -> Result<(Module, Vec<Symbol>), Error> {
    let (mut module, mut imports, mut seen) = (Module::new(word), Vec::new(), FxHashSet::default());
    while let Some(symbol) = roots.pop() {
        if !seen.insert(symbol.clone()) {
            continue;
        }
        if let Some(float) = data::boxed_float_named(word, &symbol) {
            module.add_data(float).map_err(refused)?;
            continue;
        }
        let function = match take(&symbol) {
            Some(Definition::Ready(function)) => *function,
            Some(Definition::Function { callee, params, body, runs_once }) => {
                let mut b = module.builder(&symbol, signature(&callee));
                b.set_linkage(linkage);
                // Loads of globals are marked immutable, so the store that sets one must stay behind a call.
                b.set_inline(if runs_once { Inline::Never } else { Inline::Auto });
                Emitter::new(b).function(&params, &body).map_err(refused)?
            }
            Some(Definition::Data(contents)) => {
                let data = data::item(word, &symbol, linkage, &contents);
                roots.extend(data.pointers().iter().map(|pointer| pointer.target.clone()));
                module.add_data(data).map_err(refused)?;
                continue;
            }
            None => {
                imports.push(symbol);
                continue;
            }
        };
        roots.extend(function.symbols().values().iter().cloned());
        module.add_function(function).map_err(refused)?;
    }
    Ok((module, imports))
}

/// A function with a signature that the runtime dictates. `body` is given its parameters.
pub fn entry(
    word: WordSize,
    callee: ir::Callee,
    body: impl FnOnce(&[Var]) -> Term,
) -> Result<Definition, Error> {
    let params: Vec<Var> = callee.signature.params.iter().map(|_| Var::fresh(Kind::Any)).collect();
    let function = Emitter::new(Builder::new(word, callee.symbol, callee.signature))
        .function(&params, &body(&params))
        .map_err(refused)?;
    Ok(Definition::Ready(Box::new(function)))
}

/// A function that raises a static exception, for the runtime and for failed checks to call.
pub fn raiser(word: WordSize, name: &str, exception: &Symbol) -> Result<Definition, Error> {
    let mut b = Builder::new(word, name, Signature::new(&[], &[]).nogc());
    let exception = b.object(exception);
    b.raise(RaiseKind::Raise, exception);
    Ok(Definition::Ready(Box::new(b.finish().map_err(refused)?)))
}

fn type_of(kind: Kind) -> Type {
    match kind {
        Kind::Int => Type::Word,
        Kind::Float => Type::F64,
        Kind::Any => Type::Val,
    }
}

fn types_of(kinds: impl IntoIterator<Item = Kind>) -> Vec<Type> {
    kinds.into_iter().map(type_of).collect()
}

fn signature(callee: &Callee) -> Signature {
    Signature::new(&types_of(callee.params.iter().copied()), &[type_of(callee.result)])
}
