//! Function definitions, and the heads of their plain blocks.

use super::declaration::Declared;
use super::error::Parsed;
use super::operand::Term;
use super::reader::{Binding, Reader};
use super::signature::{Context, ParamName};
use super::tokens::{Kind, Name, Span, Token};
use super::{Cause, literal};
use crate::entity::Table;
use crate::ir::{
    Block, Builder, Inline, Linkage, Op, Position, Rule, Signature, Symbol, Type, Var, WordSize,
    limits,
};
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// A function as far as its opening brace.
pub(super) struct FunctionHead {
    name: Name,
    pub span: Span,
    signature: Signature,
    params: Vec<ParamName>,
    linkage: Linkage,
    inline: Inline,
    cold: bool,
    section: Option<Arc<str>>,
    position: Vec<Position>,
    /// The tokens of the body, with its braces.
    body: Range<usize>,
    /// The tokens that start plain blocks.
    blocks: Vec<usize>,
}

/// The state of the function being read.
pub(super) struct Body {
    pub builder: Builder,
    /// Whether the current arm, or one around it, is cold.
    pub cold: bool,
    /// Whether a constant condition rules out the current code.
    pub ruled_out: bool,
    pub has_stated_position: bool,
    /// Where `continue` and `break` go in the innermost loop.
    pub innermost_loop: Option<(Block, Block)>,
    /// The name of each variable.
    variables: Table<Var, Span>,
    /// The plain blocks that are still to come, the next one last.
    blocks: Vec<PlainBlock>,
}

struct PlainBlock {
    block: Block,
    params: ParamNames,
    head: Span,
}

pub(super) type ParamNames = SmallVec<[Name; 4]>;

impl Body {
    pub fn new(word: WordSize, name: Symbol, signature: Signature) -> Body {
        Body {
            builder: Builder::new(word, name, signature),
            cold: false,
            ruled_out: false,
            has_stated_position: false,
            innermost_loop: None,
            variables: Table::default(),
            blocks: Vec::new(),
        }
    }
}

/// Whether the middle token, the word `block`, is a keyword and not a variable.
fn starts_block(before: Token, word: Token, after: Token) -> bool {
    let starts_statement = match before.kind {
        Kind::OpenBrace | Kind::CloseBrace | Kind::Semicolon | Kind::Colon => true,
        Kind::Infix(_) => false,
        _ => word.starts_line,
    };
    word.kind == Kind::Name && starts_statement && after.kind == Kind::Name && !after.starts_line
}

impl Reader<'_, '_> {
    /// Reads what follows `func`, passing over the body.
    pub fn function_head(&mut self, linkage: Linkage) -> Parsed<FunctionHead> {
        let mut position = Vec::from_iter(self.own_position());
        let (name, span) = self.tokens.symbol_name()?;
        let (mut signature, params) = self.signature(Context::Definition)?;
        let (mut inline, mut cold, mut section) = (Inline::Auto, false, None);
        while self.tokens.kind() != Kind::OpenBrace {
            if self.tokens.eat_word("inline") {
                inline = Inline::Always;
            } else if self.tokens.eat_word("noinline") {
                inline = Inline::Never;
            } else if self.tokens.eat_word("cold") {
                cold = true;
            } else if self.tokens.eat_word("section") {
                section = Some(self.tokens.literal(Kind::String, literal::text)?.into());
            } else if self.tokens.eat_word("at") {
                position = self.position_chain()?.0;
            } else if !self.signature_attribute(&mut signature)? {
                return Err(self.tokens.expected("an attribute or `{`"));
            }
        }
        let declared = Declared::Function { signature: Rc::new(signature.clone()), defined: true };
        self.declare(name, span, declared)?;
        let (brace, mut blocks) = (self.tokens.index(), Vec::new());
        let keyword = self.tokens.intern("block".into());
        self.tokens.skip_braces(|window, index, depth| {
            if window[1].name == keyword
                && depth == 1
                && starts_block(window[0], window[1], window[2])
            {
                blocks.push(index);
            }
        })?;
        Ok(FunctionHead {
            name,
            span,
            signature,
            params,
            linkage,
            inline,
            cold,
            section,
            position,
            body: brace..self.tokens.index(),
            blocks,
        })
    }

    pub fn function(&mut self, head: FunctionHead) -> Parsed {
        let first_origin = self.origins.len();
        let body = Body::new(self.word, self.tokens.symbol(head.name).clone(), head.signature);
        let outside = std::mem::replace(&mut self.body, body);
        self.owner = Some(head.name);
        let func = self.body.builder.func_mut();
        func.reserve((head.body.len() / 2).min(limits::INSTRUCTIONS));
        (func.linkage, func.inline, func.section) = (head.linkage, head.inline, head.section);
        if let Some(position) = self.add_positions(head.position, None) {
            self.body.builder.set_definition_position(position);
        }
        if head.cold {
            self.make_cold();
        }
        self.scoped(|reader| {
            reader.bind_params(&head.params)?;
            reader.declare_blocks(&head.blocks)?;
            reader.tokens.seek(head.body.start);
            reader.statements()
        })?;
        self.tokens.seek(head.body.end - 1);
        let closing_brace = self.tokens.here();
        let builder = &self.body.builder;
        if builder.current_block().is_some()
            && builder.func().signature().result_types().count() == 0
        {
            self.record_position();
            self.emit(Op::Return, Type::Void, &[], closing_brace);
        }
        let Body { builder, variables, .. } = std::mem::replace(&mut self.body, outside);
        let func = builder.finish().map_err(|error| match error.rule {
            Rule::Unterminated(_) => closing_brace.fault(Cause::MissingReturn),
            Rule::Unassigned(var) => {
                variables[var].fault(Cause::Unassigned(self.tokens.name_at(variables[var])))
            }
            _ => self.blame(error, head.span, first_origin..self.origins.len()),
        })?;
        self.module.add_function(func).map_err(|error| head.span.fault(error))
    }

    fn bind_params(&mut self, params: &[ParamName]) -> Parsed {
        for (index, &ParamName { name, span, is_variable }) in params.iter().enumerate() {
            let is_taken =
                !matches!(self.values.get(name), None | Some(Binding::Fixed(Term::Literal(..))));
            if is_taken && self.tokens.spelling(name) != "_" {
                return Err(self.tokens.duplicate(span));
            }
            let value = self.body.builder.param(index);
            if is_variable {
                let var = self.declare_variable(name, span, self.body.builder.ty(value));
                self.body.builder.set(var, value);
            } else {
                self.bind_value(name, value);
            }
        }
        Ok(())
    }

    pub fn declare_variable(&mut self, name: Name, span: Span, ty: Type) -> Var {
        let var = self.body.builder.declare(ty);
        self.body.variables.push(span);
        self.values.bind(name, Binding::Variable(var, ty));
        var
    }

    /// Marks the current block as cold, and those that are made from here on.
    pub fn make_cold(&mut self) {
        self.body.cold = true;
        if let Some(block) = self.body.builder.current_block() {
            self.body.builder.set_cold(block);
        }
    }

    /// Makes all plain blocks before any statement, so that a jump knows its target's parameters.
    fn declare_blocks(&mut self, heads: &[usize]) -> Parsed {
        let mut guarded = Vec::new();
        for &head in heads {
            self.tokens.seek(head);
            let start = self.tokens.advance();
            let (name, span) = self.tokens.name()?;
            let block = self.body.builder.block(&[]);
            let params = self.block_params(block)?;
            if self.targets.bind(name, block) {
                return Err(self.tokens.duplicate(span));
            }
            while !self.tokens.eat(Kind::Colon) {
                if self.tokens.eat_word("cold") {
                    self.body.builder.set_cold(block);
                } else if self.tokens.eat_word("under") {
                    guarded.push((block, self.tokens.index()));
                    self.tokens.name()?;
                } else {
                    return Err(self.tokens.expected("`cold`, `under` or `:`"));
                }
            }
            self.body.blocks.push(PlainBlock { block, params, head: self.tokens.since(start) });
        }
        self.body.blocks.reverse();
        for (block, handler) in guarded {
            self.tokens.seek(handler);
            self.body.builder.func_mut().blocks[block].handler = Some(self.target()?);
        }
        Ok(())
    }

    /// Gives a block the parameters that follow, if any.
    pub fn block_params(&mut self, block: Block) -> Parsed<ParamNames> {
        let mut names = ParamNames::new();
        if self.tokens.eat(Kind::OpenParen) {
            while self.tokens.has_item(Kind::CloseParen, names.is_empty())? {
                names.push(self.tokens.name()?.0);
                self.tokens.expect(Kind::Colon)?;
                let ty = self.value_type()?;
                self.body.builder.func_mut().add_param(block, ty);
            }
        }
        Ok(names)
    }

    /// Falls into a block, and names its parameters.
    pub fn enter(&mut self, block: Block, params: &[Name], span: Span) {
        self.jump(block, span);
        self.switch_to(block);
        for (index, &name) in params.iter().enumerate() {
            self.bind_value(name, self.body.builder.block_param(block, index));
        }
    }

    /// Starts the plain block whose head is next.
    pub fn plain_block(&mut self) -> Parsed {
        let here = self.tokens.here();
        let Some(next) = self.body.blocks.pop_if(|next| next.head.first == here.first) else {
            return Err(here.malformed("a block starts only at the top level of a function"));
        };
        self.tokens.seek(next.head.last as usize + 1);
        self.enter(next.block, &next.params, next.head);
        self.body.cold = self.body.builder.func().is_cold(next.block);
        Ok(())
    }

    /// Takes the name of a block or `catch`.
    pub fn target(&mut self) -> Parsed<Block> {
        let (name, span) = self.tokens.name()?;
        self.targets.get(name).ok_or_else(|| self.tokens.unknown(span, "block or open `catch`"))
    }
}
