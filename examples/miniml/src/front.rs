//! The passes in order, and what they keep from one top-level item to the next.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use tamarack::ir::{self, Linkage, Module, Symbol, WordSize};
use tamarack_cli::Error;

use crate::codegen::{self, INDEX_FAILURE};
use crate::middle::closure::{self, Definitions, Globals, Known, Location};
use crate::middle::lower::{Lowering, var_of};
use crate::middle::term::{Const, Definition, Prim, Term};
use crate::middle::{curry, refs};
use crate::source::{self, Complaint, Source};
use crate::typing::Library;
use crate::typing::typed::{Id, Item};
use crate::typing::types::Constructor;

/// The functions that raise an exception for the runtime, and their exceptions in `support.ml`.
const RAISERS: [(&str, &str); 4] = [
    (INDEX_FAILURE, "index_failure"),
    ("tamarack_out_of_memory", "out_of_memory"),
    ("tamarack_stack_overflow", "stack_overflow"),
    ("tamarack_interrupted", "interrupted"),
];

pub struct Front {
    pub word: WordSize,
    pub library: Rc<Library>,
    pub globals: Globals,
    /// What has been converted but not generated, because nothing has reached it yet.
    pub waiting: Definitions,
    /// The calls that initialise library values and have not yet been made, in order.
    pub start_up: Vec<Term>,
    /// The top-level exceptions, each at the index that is its number.
    pub exceptions: Vec<Rc<Constructor>>,
    debug_info: bool,
    support: OnceCell<Module>,
    /// The functions for currying and from `support.cmm` that have been generated.
    shared: FxHashSet<Symbol>,
}

impl Front {
    pub fn new(word: WordSize, debug_info: bool) -> Result<Front, Error> {
        let (globals, waiting, start_up, exceptions, support, shared) = Default::default();
        let library = Library::new(word.bits());
        let mut front = Front {
            word,
            library,
            globals,
            waiting,
            start_up,
            debug_info,
            exceptions,
            support,
            shared,
        };
        for (function, exception) in RAISERS {
            let Location::Constant(Const::Block(exception)) =
                front.library_value("Support", exception).location
            else {
                unreachable!("{exception} is static");
            };
            front.waiting.insert(function.into(), codegen::raiser(word, function, &exception)?);
        }
        Ok(front)
    }

    pub fn lower(
        &mut self,
        item: &Item,
        source: &Source,
        warnings: &mut Vec<Complaint>,
    ) -> source::Result<Term> {
        let Front { library, debug_info, exceptions, .. } = self;
        let mut term = Lowering { library, debug_info: *debug_info, source, warnings, exceptions }
            .item(item)?;
        refs::promote(&mut term);
        Ok(term)
    }

    /// Converts a lowered item, after the library definitions that it mentions. Its functions and data go
    /// to `output`, with `prefix` before their names.
    pub fn convert(&mut self, mut term: Term, prefix: &str, output: &mut Definitions) -> Term {
        term.for_each_use(&mut |var| self.require(var.id));
        closure::convert(&mut term, &mut self.globals, output, self.word.bits(), prefix);
        term
    }

    /// Makes a function of a converted item, and gives a call to it, unless the item does nothing.
    pub fn outline(&mut self, body: Term, output: &mut Definitions) -> Option<Term> {
        if let Term::Const(_) = body {
            return None;
        }
        let callee = curry::general_callee(self.globals.symbol("", "item"), 0);
        output.insert(
            callee.symbol.clone(),
            Definition::Function {
                callee: callee.clone(),
                params: Vec::new(),
                body,
                runs_once: true,
            },
        );
        Some(Term::Prim(Prim::Call(callee), Vec::new()))
    }

    /// Compiles the definition of a variable as far as closure conversion, if it is the library's and new.
    fn require(&mut self, id: Id) {
        let Some(definition) = self.library.take(id) else { return };
        let lowered = self.lower(&definition.item, &definition.source, &mut Vec::new());
        let mut output = Definitions::default();
        let term = self.convert(
            crate::typing::sound(&definition.source, lowered),
            definition.module,
            &mut output,
        );
        let call = self.outline(term, &mut output);
        self.start_up.extend(call);
        self.waiting.extend(output);
    }

    pub fn library_value(&mut self, module: &str, name: &str) -> Known {
        let id = var_of(&self.library.value(module, name)).id;
        self.require(id);
        self.globals.known[&id].clone()
    }

    /// Whether any item so far has needed this library value.
    pub fn has_reached(&self, module: &str, name: &str) -> bool {
        self.globals.known.contains_key(&self.library.value(module, name).id)
    }

    /// A direct call to a library function that has no closure.
    pub fn library_call(&mut self, module: &str, name: &str) -> Prim {
        Prim::Call(
            self.library_value(module, name).function.expect("it is a function").callee.clone(),
        )
    }

    /// Generates whatever `roots` reach that has not been generated before.
    pub fn generate(&mut self, linkage: Linkage, roots: Vec<Symbol>) -> Result<Module, Error> {
        let Front { word, waiting, support, shared, .. } = self;
        let supporting = |symbol: &Symbol| {
            let module = symbol
                .as_str()
                .starts_with("ml_")
                .then(|| support.get_or_init(|| support_module(*word)))?;
            let mut function = module.function(symbol.as_str())?.clone();
            function.linkage = linkage;
            Some(Definition::Ready(Box::new(function)))
        };
        let take = |symbol: &Symbol| match waiting.remove(symbol) {
            None if !shared.contains(symbol) => curry::definition(symbol)
                .or_else(|| supporting(symbol))
                .inspect(|_| _ = shared.insert(symbol.clone())),
            found => found,
        };
        Ok(codegen::generate(*word, linkage, roots, take)?.0)
    }
}

fn support_module(word: WordSize) -> Module {
    let mut parser = ir::text::Parser::new(word);
    parser
        .source("runtime", tamarack::runtime::DECLARATIONS)
        .source("support.cmm", include_str!("codegen/support.cmm"));
    parser.parse().unwrap_or_else(|error| panic!("{error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_library_compiles_to_valid_ir() {
        for word in [WordSize::Bits32, WordSize::Bits64] {
            let mut front = Front::new(word, false).unwrap();
            front.library.everything().into_iter().for_each(|id| front.require(id));
            let module =
                front.generate(Linkage::Local, front.waiting.keys().cloned().collect()).unwrap();
            assert!(module.functions().len() > 500);
            ir::verify(&module).unwrap();
        }
    }
}
