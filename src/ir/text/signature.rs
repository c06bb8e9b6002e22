//! Types, struct layouts and signatures.

use super::error::Parsed;
use super::reader::Reader;
use super::tokens::{Kind, Name, Span};
use crate::ir::{Conv, Narrow, Param, Scalar, Signature, Struct, Type, WordSize, limits};
use std::rc::Rc;
use std::sync::Arc;

/// What `type` names.
#[derive(Clone)]
pub(super) enum NamedType {
    Param(Param),
    Signature(Rc<Signature>),
}

/// Where a signature stands. Only a definition must name its parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Definition,
    Call,
}

/// A parameter as the body knows it.
#[derive(Clone, Copy)]
pub(super) struct ParamName {
    pub name: Name,
    pub span: Span,
    pub is_variable: bool,
}

pub(super) fn value_type(name: &str) -> Option<Type> {
    Type::from_name(name).filter(|&ty| ty != Type::Void)
}

impl Reader<'_, '_> {
    pub fn value_type(&mut self) -> Parsed<Type> {
        self.tokens.eat_known(value_type).ok_or_else(|| self.tokens.expected("a type"))
    }

    pub fn type_declaration(&mut self) -> Parsed {
        let (name, span) = self.tokens.name()?;
        self.tokens.expect(Kind::Equals)?;
        let named = match self.tokens.kind() {
            Kind::OpenParen => NamedType::Signature(self.signature_or_name()?),
            _ => NamedType::Param(self.param_type()?),
        };
        let text = self.tokens.spelling(name);
        let is_built_in = value_type(text).is_some() || Narrow::from_name(text).is_some();
        if self.types.replace(name, Some(named)).is_some() || is_built_in {
            return Err(self.tokens.duplicate(span));
        }
        Ok(())
    }

    pub fn signature_or_name(&mut self) -> Parsed<Rc<Signature>> {
        if self.tokens.kind() != Kind::Name {
            return Ok(Rc::new(self.signature(Context::Call)?.0));
        }
        let (name, span) = self.tokens.name()?;
        match self.types.get(name) {
            Some(NamedType::Signature(signature)) => Ok(signature.clone()),
            _ => Err(self.tokens.unknown(span, "signature")),
        }
    }

    /// Reads parameters, results and attributes. For a definition, also gives the names of the
    /// entry block's parameters.
    pub fn signature(&mut self, context: Context) -> Parsed<(Signature, Vec<ParamName>)> {
        let (mut signature, mut names) = (Signature::default(), Vec::new());
        self.tokens.expect(Kind::OpenParen)?;
        let mut is_first = true;
        while self.tokens.has_item(Kind::CloseParen, std::mem::take(&mut is_first))? {
            if signature.fixed_params.is_none() && self.tokens.eat(Kind::Ellipsis) {
                signature.fixed_params = Some(signature.params.len() as u16);
            } else {
                names.extend(self.param_name(context)?);
                signature.params.push(self.param_type()?);
            }
        }
        if self.tokens.eat(Kind::Arrow) {
            self.result_types(context, &mut signature, &mut names)?;
        }
        while self.signature_attribute(&mut signature)? {}
        Ok((signature, names))
    }

    fn result_types(
        &mut self,
        context: Context,
        signature: &mut Signature,
        names: &mut Vec<ParamName>,
    ) -> Parsed {
        let (start, mut buffer) = (self.tokens.here(), None);
        if self.tokens.eat(Kind::OpenParen) {
            while self.tokens.has_item(Kind::CloseParen, signature.results.is_empty())? {
                signature.results.push(self.param_type()?);
            }
        } else {
            buffer = self.param_name(Context::Call)?;
            signature.results.push(self.param_type()?);
        }
        if context == Context::Definition && buffer.is_some() != signature.struct_result().is_some()
        {
            let rule = "a result has a name just when it is a struct, as in `-> out: Pair`";
            return Err(self.tokens.since(start).malformed(rule));
        }
        names.splice(..0, buffer);
        Ok(())
    }

    /// Takes a convention or `nogc`, if one is next.
    pub fn signature_attribute(&mut self, signature: &mut Signature) -> Parsed<bool> {
        let span = self.tokens.here();
        if self.tokens.eat_word("nogc") {
            signature.nogc = true;
            return Ok(true);
        }
        let conv = if self.tokens.eat_word("c") {
            Conv::C
        } else if self.tokens.eat_word("managed") {
            Conv::Managed
        } else if self.tokens.eat_word("preserving") {
            Conv::Preserving
        } else if self.tokens.eat_word("custom") {
            self.tokens.expect(Kind::OpenParen)?;
            let index = self.integer("a convention's number")?;
            self.tokens.expect(Kind::CloseParen)?;
            Conv::Custom(index)
        } else {
            return Ok(false);
        };
        if std::mem::replace(&mut signature.conv, conv) != Conv::Managed {
            return Err(span.malformed("a function has only one convention"));
        }
        Ok(true)
    }

    fn param_name(&mut self, context: Context) -> Parsed<Option<ParamName>> {
        let is_variable = self.tokens.kind_after(1) == Kind::Name
            && context == Context::Definition
            && self.tokens.eat_word("var");
        if context == Context::Call && self.tokens.kind_after(1) != Kind::Colon {
            return Ok(None);
        }
        let (name, span) = self.tokens.name()?;
        self.tokens.expect(Kind::Colon)?;
        Ok(Some(ParamName { name, span, is_variable }))
    }

    fn param_type(&mut self) -> Parsed<Param> {
        if let Some(ty) = self.tokens.eat_known(value_type) {
            Ok(ty.into())
        } else if let Some(narrow) = self.tokens.eat_known(Narrow::from_name) {
            Ok(narrow.into())
        } else if self.tokens.at_word("struct") {
            Ok(Param::Struct(Arc::new(self.nested(Self::layout)?)))
        } else if self.tokens.kind() == Kind::Name {
            let (name, span) = self.tokens.name()?;
            match self.types.get(name) {
                Some(NamedType::Param(param)) => Ok(param.clone()),
                _ => Err(self.tokens.unknown(span, "type")),
            }
        } else {
            Err(self.tokens.expected("a type"))
        }
    }

    fn layout(&mut self) -> Parsed<Struct> {
        let start = self.tokens.advance();
        let mut layout = Struct { size: 0, align: 1, fields: Vec::new() };
        let is_explicit = self.tokens.eat(Kind::OpenParen);
        if is_explicit {
            layout.size = self.integer::<u16>("a struct's size")?.into();
            self.tokens.expect(Kind::Comma)?;
            layout.align = self.alignment()?;
            self.tokens.expect(Kind::CloseParen)?;
        }
        self.tokens.expect(Kind::OpenBrace)?;
        let mut is_first = true;
        while self.tokens.has_item(Kind::CloseBrace, std::mem::take(&mut is_first))? {
            let mut offset = None;
            if is_explicit {
                offset = Some(self.integer::<u16>("a field's offset")?.into());
                self.tokens.expect(Kind::Colon)?;
            }
            let (member, count) = self.member()?;
            let offset = offset.unwrap_or(layout.size.next_multiple_of(member.align));
            let end = u64::from(offset) + u64::from(member.size) * u64::from(count);
            // The fields of unions overlap, so their number needs a bound of its own.
            let fields = layout.fields.len() + member.fields.len() * count as usize;
            if end > limits::STRUCT_BYTES.into() || fields > 4 * limits::STRUCT_BYTES as usize {
                return Err(self.tokens.since(start).malformed("this struct is too large"));
            }
            for base in (0..count).map(|index| offset + index * member.size) {
                layout.fields.extend(member.fields.iter().map(|&(at, ty)| (base + at, ty)));
            }
            if !is_explicit {
                (layout.size, layout.align) = (end as u32, layout.align.max(member.align));
            }
        }
        if !is_explicit {
            layout.size = layout.size.next_multiple_of(layout.align);
        }
        Ok(layout)
    }

    /// A member of a struct, and how many times it is repeated.
    fn member(&mut self) -> Parsed<(Arc<Struct>, u32)> {
        let single = |scalar| Arc::new(Struct::new(&[scalar]));
        let member = match self.param_type()? {
            Param::Struct(layout) => layout,
            Param::Narrow(Narrow::I8 | Narrow::U8) => single(Scalar::I8),
            Param::Narrow(Narrow::I16 | Narrow::U16) => single(Scalar::I16),
            Param::Value(Type::I32) => single(Scalar::I32),
            Param::Value(Type::I64) => single(Scalar::I64),
            Param::Value(Type::F32) => single(Scalar::F32),
            Param::Value(Type::F64) => single(Scalar::F64),
            Param::Value(_) if self.word == WordSize::Bits32 => single(Scalar::I32),
            Param::Value(_) => single(Scalar::I64),
        };
        let mut count = 1u16;
        if self.tokens.eat(Kind::OpenBracket) {
            count = self.integer("an array's length")?;
            self.tokens.expect(Kind::CloseBracket)?;
        }
        Ok((member, count.into()))
    }
}
