//! The top level of a source, and the two passes over a module.

use super::Cause;
use super::data::DataHead;
use super::error::{Fault, Parsed};
use super::function::FunctionHead;
use super::reader::{Binding, Reader};
use super::signature::Context;
use super::tokens::{Kind, Name, Span};
use crate::ir::{Cfg, DataKind, Linkage, Signature, Stage, Verifier, VerifyError};
use std::ops::Range;
use std::rc::Rc;

/// What the first pass learns about a symbol.
#[derive(Clone)]
pub(super) enum Declared {
    Function { signature: Rc<Signature>, defined: bool },
    Label,
}

/// A definition whose braces wait for the second pass.
enum Deferred {
    Function(FunctionHead),
    Data(DataHead),
}

/// Where a function's errors point: at its name, or at one of these origins.
struct FunctionOrigins {
    name: Span,
    instructions: Range<usize>,
}

impl Reader<'_, '_> {
    pub fn read_module(&mut self) -> Parsed {
        let mut deferred = Vec::new();
        for start in self.tokens.source_starts() {
            self.tokens.seek(start);
            while self.tokens.kind() != Kind::End {
                if !self.tokens.eat(Kind::Semicolon) {
                    deferred.extend(self.declaration()?);
                    self.tokens.end_statement()?;
                }
            }
        }
        let mut functions = Vec::new();
        for definition in deferred {
            match definition {
                Deferred::Data(head) => self.data_item(head)?,
                Deferred::Function(head) => {
                    let (name, first) = (head.span, self.origins.len());
                    self.function(head)?;
                    let instructions = first..self.origins.len();
                    functions.push(FunctionOrigins { name, instructions });
                }
            }
        }
        if self.options.verify { self.verify(&functions) } else { Ok(()) }
    }

    fn declaration(&mut self) -> Parsed<Option<Deferred>> {
        let is_local = self.tokens.eat_word("local");
        let linkage = if is_local { Linkage::Local } else { Linkage::Export };
        let is_read_only = self.tokens.eat_word("readonly");
        if self.tokens.eat_word("data") {
            let kind = if is_read_only { DataKind::ReadOnly } else { DataKind::Writable };
            return Ok(Some(Deferred::Data(self.data_head(linkage, kind)?)));
        } else if is_read_only {
            return Err(self.tokens.expected("`data`"));
        } else if self.tokens.eat_word("func") {
            return Ok(Some(Deferred::Function(self.function_head(linkage)?)));
        } else if is_local {
            return Err(self.tokens.expected("`func` or `data`"));
        } else if self.tokens.eat_word("extern") {
            self.external()?;
        } else if self.tokens.eat_word("type") {
            self.type_declaration()?;
        } else if self.tokens.eat_word("const") {
            let name = self.tokens.here();
            self.owner = Some(self.tokens.peek().name);
            if self.constant_declaration()? {
                return Err(self.tokens.duplicate(name));
            }
        } else {
            return Err(self.tokens.expected("`func`, `extern`, `data`, `const` or `type`"));
        }
        Ok(None)
    }

    /// Reads what follows `const`, and says whether the name had a meaning before.
    pub fn constant_declaration(&mut self) -> Parsed<bool> {
        let (name, _) = self.tokens.name()?;
        self.tokens.expect(Kind::Equals)?;
        let constant = self.expression(None)?;
        constant.literal()?;
        Ok(self.values.bind(name, Binding::Fixed(constant.term)))
    }

    fn external(&mut self) -> Parsed {
        if !self.tokens.eat_word("func") {
            return Err(self.tokens.expected("`func`"));
        }
        let (name, span) = self.tokens.symbol_name()?;
        let signature = Rc::new(self.signature(Context::Call)?.0);
        self.declare(name, span, Declared::Function { signature, defined: false })
    }

    /// Records a symbol. A function may be declared often, if it is defined at most once.
    pub fn declare(&mut self, name: Name, span: Span, mut new: Declared) -> Parsed {
        match (self.symbols.get(name), &mut new) {
            (None, _) => {}
            (
                Some(Declared::Function { signature: earlier, defined: was_defined }),
                Declared::Function { signature, defined },
            ) if !(*was_defined && *defined) => {
                if earlier != signature {
                    return Err(span.fault(Cause::Redeclared(self.tokens.name_at(span))));
                }
                *defined |= was_defined;
            }
            _ => return Err(self.tokens.duplicate(span)),
        }
        self.symbols.replace(name, Some(new));
        Ok(())
    }

    fn verify(&self, origins: &[FunctionOrigins]) -> Parsed {
        let (mut verifier, mut cfg) = (Verifier::default(), Cfg::default());
        self.module.functions().iter().zip(origins).try_for_each(|(func, origins)| {
            cfg.compute(func);
            verifier
                .check(func, &cfg, Stage::Source)
                .and_then(|()| Verifier::check_callees(func, &cfg, &self.module))
                .map_err(|error| self.blame(error, origins.name, origins.instructions.clone()))
        })
    }

    /// Points an error at its instruction among these origins, or else at `function`.
    pub fn blame(&self, error: VerifyError, function: Span, origins: Range<usize>) -> Box<Fault> {
        let Some((value, operation)) = error.instruction else { return function.fault(error.rule) };
        let origin = self.origins[origins].iter().find(|origin| origin.0 == value);
        let span = origin.map_or(function, |origin| origin.1);
        span.fault(Cause::Instruction { operation, rule: error.rule })
    }
}
