//! The module that a strategy fills, and what is added to make a program of it.

use crate::error::Error;
use crate::foreign::{Interface, glue};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use tamarack::ir::text::Parser;
use tamarack::ir::{Callee, Data, DataKind, Linkage, Module, Signature, Type, WordSize};

/// It ends each text, since UTF-8 has no use for it.
const END_OF_TEXT: u8 = 0xff;

pub(crate) struct Output {
    pub module: Module,
    /// The strategy's own support, in the text form.
    pub support: String,
    /// Constants for that.
    pub constants: Vec<(&'static str, i64)>,
    texts: Vec<u8>,
    places: FxHashMap<Rc<str>, u64>,
    services: FxHashSet<Rc<str>>,
}

/// The managed `(val) -> val` function that evaluates the entry with this index.
pub(crate) fn entry_symbol(index: usize) -> String {
    format!("lambda_entry_{index}")
}

impl Output {
    pub fn new(word: WordSize) -> Output {
        Output {
            module: Module::new(word),
            support: String::new(),
            constants: vec![("END_OF_TEXT", END_OF_TEXT.into())],
            texts: Vec::new(),
            places: FxHashMap::default(),
            services: FxHashSet::default(),
        }
    }

    /// The place of a text in the table.
    pub fn text(&mut self, text: &str) -> u64 {
        *self.places.entry(text.into()).or_insert_with(|| {
            let place = self.texts.len() as u64;
            self.texts.extend(text.bytes().chain([END_OF_TEXT]));
            place
        })
    }

    pub fn service(&mut self, name: &str) -> Callee {
        self.services.insert(name.into());
        Callee::new(name, Signature::new(&[Type::Word; 2], &[Type::Word]))
    }

    pub fn uses(&self, service: &str) -> bool {
        self.services.contains(service)
    }

    pub fn finish(mut self, interface: &Interface) -> Result<Module, Error> {
        let glue = glue::source(interface, &mut self);
        let mut texts = Data::new(self.module.word(), DataKind::ReadOnly);
        texts.label("lambda_texts", Linkage::Local).bytes(&self.texts);
        self.module.add_data(texts)?;

        let mut parser = Parser::new(self.module.word());
        for (name, value) in self.constants {
            parser.define(name, value);
        }
        parser
            .source("declarations", tamarack::runtime::DECLARATIONS)
            .source("glue", &glue)
            .source("services.cmm", include_str!("../lib/services.cmm"))
            .source("imports.cmm", include_str!("../lib/imports.cmm"))
            .source("support", &self.support);
        if interface.is_library() {
            parser.source("library.cmm", include_str!("../lib/library.cmm"));
        }
        self.module.append(parser.parse()?)?;
        Ok(self.module)
    }
}
