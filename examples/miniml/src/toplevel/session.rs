//! One phrase: type it, compile it, load it, run it and print its answer.

use std::cell::Cell;
use std::convert::Infallible;

use tamarack::ir::{Linkage, Symbol};
use tamarack_cli::{CompileArgs, Driver, Error};

use super::engine::{Engine, HOOKS};
use super::heap::Raw;
use super::reclaim::Modules;
use super::values::{self, Reader, Tree};
use super::{complain, say};
use crate::codegen;
use crate::front::Front;
use crate::middle::closure::{Definitions, Known, Location};
use crate::middle::curry::general_callee;
use crate::middle::term::{Const, Definition, Kind, Term, fresh_vars};
use crate::pretty::Doc;
use crate::source::{self, Source};
use crate::syntax::ast::{self, ItemKind};
use crate::typing::Typer;
use crate::typing::env::Entry;
use crate::typing::print::{TypePrinter, is_listed};
use crate::typing::typed::{Id, Item, Value};
use crate::typing::types::{Builtin, Node, Tag, Type};

/// The exceptions that have a message of their own, by their names in `support.ml`.
const MESSAGES: [(&str, &str); 3] = [
    ("stack_overflow", "Stack overflow during evaluation (looping recursion?)."),
    ("out_of_memory", "Out of memory during evaluation."),
    ("interrupted", "Interrupted."),
];

pub struct Session {
    pub shows_ir: bool,
    pub shows_code: bool,
    front: Front,
    typer: Typer,
    /// The process ends with the session, and a signal may still reach the runtime on the way.
    engine: &'static mut Engine,
    modules: Modules,
    weak_count: Cell<u32>,
    /// The function that flushes the standard channels, once a phrase has used them.
    flush: Option<Symbol>,
}

/// A function for `tamarack_call`.
fn entry(front: &mut Front, steps: Vec<Term>, output: &mut Definitions) -> Symbol {
    let callee = general_callee(front.globals.symbol("", "phrase"), 1);
    let body = Term::Sequence(steps);
    output.insert(
        callee.symbol.clone(),
        Definition::Function {
            callee: callee.clone(),
            params: fresh_vars(1),
            body,
            runs_once: true,
        },
    );
    callee.symbol.clone()
}

/// The global variables that an item defines.
fn defined_by(item: &Item) -> Vec<Id> {
    match item {
        Item::Let { exports, .. } => exports.iter().map(|&(id, _)| id).collect(),
        Item::Exception(constructor) if let Tag::Exception(id) = constructor.tag => vec![id],
        _ => Vec::new(),
    }
}

/// What must be loaded for a variable to be used or printed.
fn symbol_of(known: &Known) -> Option<Symbol> {
    match (&known.location, &known.function) {
        (Location::Constant(_), Some(function)) => Some(function.callee.symbol.clone()),
        (Location::Constant(Const::Block(symbol)) | Location::Global(symbol, _), _) => {
            Some(symbol.clone())
        }
        _ => None,
    }
}

impl Session {
    pub fn new(args: &CompileArgs) -> Result<Session, Error> {
        let target = Driver::new(args)?.target().clone();
        let mut front = Front::new(target.word(), false)?;
        let hooks = front
            .generate(Linkage::Export, HOOKS.iter().map(|hook| hook.callee().symbol).collect())?;
        let (typer, engine) =
            (Typer::new(&front.library), Box::leak(Box::new(Engine::start(&target, args, hooks)?)));
        let (modules, weak_count) = Default::default();
        Ok(Session {
            shows_ir: false,
            shows_code: false,
            front,
            typer,
            engine,
            modules,
            weak_count,
            flush: None,
        })
    }

    /// Says whether the phrase ran to its end. If it did not, or has an error, it defines nothing.
    pub fn phrase(&mut self, items: &[ast::Item], source: &Source) -> Result<bool, Error> {
        let has_result = matches!(items, [ast::Item { kind: ItemKind::Eval(_), .. }]);
        let (mark, mut typed) = (self.typer.env.mark(), Vec::new());
        let outcome = self
            .check(items, source, &mut typed)
            .and_then(|terms| self.evaluate(&typed, terms, has_result, mark));
        if !matches!(outcome, Ok(true)) {
            self.typer.roll_back(mark);
            typed
                .iter()
                .flat_map(defined_by)
                .for_each(|id| drop(self.front.globals.known.remove(&id)));
        }
        outcome
    }

    fn check(
        &mut self,
        items: &[ast::Item],
        source: &Source,
        typed: &mut Vec<Item>,
    ) -> Result<Vec<Term>, Error> {
        let mut warnings = Vec::new();
        let terms = items.iter().try_for_each(|item| self.typer.item(item, typed));
        let terms = terms.and_then(|()| {
            typed.iter().map(|item| self.front.lower(item, source, &mut warnings)).collect()
        });
        source::warnings(warnings, source).iter().for_each(complain);
        Ok(terms.map_err(|error| error.report(source))?)
    }

    fn evaluate(
        &mut self,
        typed: &[Item],
        terms: Vec<Term>,
        has_result: bool,
        mark: usize,
    ) -> Result<bool, Error> {
        let (mut own, mut steps, count) = (Definitions::default(), Vec::new(), terms.len());
        for (index, term) in terms.into_iter().enumerate() {
            let term = self.front.convert(term, "", &mut own);
            steps.extend(if index + 1 == count {
                Some(term)
            } else {
                self.front.outline(term, &mut own)
            });
        }
        let result_type = if let ([Item::Eval(expr)], true) = (typed, has_result) {
            Some(&expr.ty)
        } else {
            None
        };
        let defined: Vec<Id> = typed.iter().flat_map(defined_by).collect();
        let mut roots: Vec<Symbol> =
            defined.iter().filter_map(|id| symbol_of(self.front.globals.known.get(id)?)).collect();
        let must_run =
            result_type.is_some() || steps.iter().any(|step| !matches!(step, Term::Const(_)));
        let start = must_run.then(|| entry(&mut self.front, steps, &mut own));
        roots.extend(start.clone());

        let (module, imports) =
            codegen::generate(self.front.word, Linkage::Export, roots, |symbol| {
                own.remove(symbol)
            })?;
        self.provide(imports)?;
        if self.shows_ir {
            say(&module)?;
        }
        let mut listing = String::new();
        self.engine.compiler.options.listing = self.shows_code;
        let loaded = self.engine.load(module, |object| {
            listing.extend(self.shows_code.then(|| object.listing().to_string()))
        })?;
        say(listing)?;

        // From here on, a reference may hold a value of the type that its weak variable now stands for.
        self.typer.commit();
        let outcome = start.map_or(Ok(Raw::from_int(0)), |start| self.engine.run(&start));
        let answer = match (outcome, result_type) {
            (Err(exception), _) => self.exception(exception),
            (Ok(value), Some(ty)) => self.result(value, ty),
            (Ok(_), None) => self.definitions(mark),
        };
        self.flush()?;
        say(answer)?;

        if outcome.is_ok() && !defined.is_empty() {
            self.front.waiting.extend(own);
            self.modules.keep(loaded);
        } else {
            self.modules.release(loaded, self.engine);
        }
        Ok(outcome.is_ok())
    }

    /// Loads, for good, what `symbols` need of the library and of earlier phrases, and initialises it.
    fn provide(&mut self, mut symbols: Vec<Symbol>) -> Result<(), Error> {
        let (steps, mut own) = (std::mem::take(&mut self.front.start_up), Definitions::default());
        let start = (!steps.is_empty()).then(|| entry(&mut self.front, steps, &mut own));
        self.front.waiting.extend(own);
        symbols.extend(start.clone());
        let module = self.front.generate(Linkage::Export, symbols)?;
        if !module.functions().is_empty() || !module.data().is_empty() {
            self.modules.keep(self.engine.load(module, |_| {})?);
        }
        start.map_or(Ok(()), |start| {
            self.engine
                .run(&start)
                .map(drop)
                .map_err(|_| Error::Refused("the library could not be initialised".into()))
        })
    }

    /// Loads a function that makes one call to the library.
    fn library_entry(&mut self, module: &str, name: &str) -> Result<Symbol, Error> {
        let (call, mut own) = (
            Term::Prim(self.front.library_call(module, name), vec![Term::int(0)]),
            Definitions::default(),
        );
        let symbol = entry(&mut self.front, vec![call], &mut own);
        self.front.waiting.extend(own);
        self.provide(vec![symbol.clone()])?;
        Ok(symbol)
    }

    fn flush(&mut self) -> Result<(), Error> {
        if self.flush.is_none()
            && ["stdout", "stderr"].iter().any(|channel| self.front.has_reached("Channel", channel))
        {
            self.flush = Some(self.library_entry("Channel", "flush_all")?);
        }
        // If the output is closed, writing the answer will say so.
        self.flush.iter().for_each(|flush| _ = self.engine.run(flush));
        Ok(())
    }

    /// Runs the `at_exit` functions and ends the process.
    pub fn exit(&mut self) -> Result<Infallible, Error> {
        let exit = self.library_entry("Program", "exit")?;
        // It comes back only if one of those functions raises.
        let Err(exception) = self.engine.run(&exit) else { unreachable!("`exit` does not return") };
        complain(self.exception(exception).trim_end());
        std::process::exit(2)
    }

    fn read(&self, value: Raw, ty: &Type) -> Tree {
        Reader::new(&self.typer.env, &self.front.exceptions).read(value, ty, 0)
    }

    fn result(&self, value: Raw, ty: &Type) -> String {
        let mut doc = Doc::default();
        TypePrinter::for_session(&self.weak_count).scheme(doc.open(0).text("- : "), ty);
        self.read(value, ty).print(doc.space().text("=").space());
        doc.close().render() + "\n"
    }

    fn exception(&mut self, exception: Raw) -> String {
        for (name, message) in MESSAGES {
            if symbol_of(&self.front.library_value("Support", name))
                .is_some_and(|symbol| self.engine.block(&symbol) == exception)
            {
                return format!("{message}\n");
            }
        }
        let mut doc = Doc::default();
        self.read(exception, &self.front.library.builtin(Builtin::Exn, Vec::new()))
            .print(doc.open(0).text("Exception:").space());
        doc.text(".").close().render() + "\n"
    }

    fn definitions(&self, mark: usize) -> String {
        let mut printer = TypePrinter::for_session(&self.weak_count);
        let lines =
            self.typer.env.signature(mark).filter(|binding| is_listed(binding)).map(|binding| {
                let mut doc = Doc::default();
                printer.binding(doc.open(2), binding);
                if let Entry::Value(value) = &binding.entry
                    && value.external.is_none()
                {
                    self.value(value).print(doc.text(" =").space());
                }
                doc.close().render() + "\n"
            });
        lines.collect()
    }

    fn value(&self, Value { id, ty, .. }: &Value) -> Tree {
        let raw = match self.front.globals.known.get(id).map(|known| &known.location) {
            _ if matches!(ty.expanded().node(), Node::Arrow(..)) => Raw::from_int(0),
            Some(&Location::Constant(Const::Int(value))) => Raw::from_int(value),
            Some(&Location::Constant(Const::Float(value))) => return values::float(value),
            Some(Location::Global(symbol, Kind::Float)) => {
                return values::float(self.engine.float_global(symbol));
            }
            Some(Location::Global(symbol, _)) => self.engine.global(symbol),
            Some(Location::Constant(Const::Block(symbol))) if self.engine.has(symbol) => {
                self.engine.block(symbol)
            }
            // `include` can bring in a library value that nothing has loaded.
            _ => return Tree::Text("<abstr>".into()),
        };
        self.read(raw, ty)
    }
}
