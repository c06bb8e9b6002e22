//! Data items, and the data behind string literals.

use super::declaration::Declared;
use super::error::Parsed;
use super::literal;
use super::operand::Literal;
use super::reader::Reader;
use super::signature::value_type;
use super::tokens::{Kind, Name, Span};
use crate::ir::{Data, DataKind, Linkage, Type, limits};

/// A data item as far as its opening brace.
pub(super) struct DataHead {
    data: Data,
    linkage: Linkage,
    first_label: Option<Name>,
    span: Span,
    brace: usize,
}

impl Reader<'_, '_> {
    /// Reads what follows `data`, and declares the labels in the braces.
    pub fn data_head(&mut self, linkage: Linkage, kind: DataKind) -> Parsed<DataHead> {
        let (span, mut data, mut labels) = (self.tokens.here(), Data::new(self.word, kind), vec![]);
        let is_named = self.tokens.kind_after(1) == Kind::OpenBrace
            || !(self.tokens.at_word("align") || self.tokens.at_word("section"));
        if is_named && self.tokens.kind() != Kind::OpenBrace {
            let (name, span) = self.tokens.symbol_name()?;
            data.label(self.tokens.symbol(name), linkage);
            labels.push((name, span));
        }
        loop {
            if self.tokens.eat_word("align") {
                data.align = self.alignment()?;
            } else if self.tokens.eat_word("section") {
                data.section = Some(self.tokens.literal(Kind::String, literal::text)?.into());
            } else {
                break;
            }
        }
        let brace = self.tokens.index();
        self.tokens.skip_braces(|window, index, _| {
            if matches!(window[1].kind, Kind::Name | Kind::Symbol) && window[2].kind == Kind::Colon
            {
                labels.push((window[1].name, Span { first: index as u32, last: index as u32 }));
            }
        })?;
        labels.iter().try_for_each(|&(name, span)| self.declare(name, span, Declared::Label))?;
        Ok(DataHead {
            data,
            linkage,
            first_label: labels.first().map(|label| label.0),
            span,
            brace,
        })
    }

    pub fn data_item(&mut self, mut head: DataHead) -> Parsed {
        self.tokens.seek(head.brace);
        self.owner = head.first_label;
        self.contents(&mut head.data, head.linkage, false)?;
        self.module.add_data(head.data).map_err(|error| head.span.fault(error))
    }

    fn contents(&mut self, data: &mut Data, linkage: Linkage, in_roots: bool) -> Parsed {
        self.tokens.expect(Kind::OpenBrace)?;
        while self.tokens.has_statement() {
            let is_local =
                self.tokens.kind_after(2) == Kind::Colon && self.tokens.eat_word("local");
            if self.tokens.kind_after(1) == Kind::Colon {
                let (name, _) = self.tokens.symbol_name()?;
                self.tokens.advance();
                let linkage = if is_local { Linkage::Local } else { linkage };
                data.label(self.tokens.symbol(name), linkage);
                continue;
            }
            if !in_roots && self.tokens.eat_word("roots") {
                let mut result = Ok(());
                data.roots(|data| result = self.contents(data, linkage, true));
                result?;
            } else {
                self.directive(data)?;
            }
            self.tokens.end_statement()?;
        }
        Ok(())
    }

    fn directive(&mut self, data: &mut Data) -> Parsed {
        if self.tokens.eat_word("zeros") {
            data.zeros(self.integer("a size")?);
        } else if self.tokens.eat_word("align") {
            data.pad_to(self.alignment()?);
        } else if self.tokens.eat_word("bytes") {
            data.bytes(&self.tokens.literal(Kind::String, literal::bytes)?);
        } else {
            let word = self.word;
            let element = self.tokens.eat_known(|name| match name {
                "i8" => Some((Type::I32, 1)),
                "i16" => Some((Type::I32, 2)),
                _ => value_type(name).filter(|&ty| ty != Type::Addr).map(|ty| (ty, ty.bytes(word))),
            });
            let expected = "a label, a type, `bytes`, `zeros`, `align` or `roots`";
            let (ty, size) = element.ok_or_else(|| self.tokens.expected(expected))?;
            loop {
                self.element(data, ty, size)?;
                if !self.tokens.eat(Kind::Comma) {
                    break;
                }
            }
        }
        Ok(())
    }

    fn element(&mut self, data: &mut Data, ty: Type, size: u32) -> Parsed {
        let operand = self.expression(Some(ty))?;
        self.check_type(operand, ty)?;
        let bits = match operand.literal()? {
            Literal::Address(name, addend) if ty.is_pointer() => {
                data.pointer(self.tokens.symbol(name), addend);
                return Ok(());
            }
            Literal::Integer(number) if size == 1 => self.fit(number, 8, "i8", operand.span)?,
            Literal::Integer(number) if size == 2 => self.fit(number, 16, "i16", operand.span)?,
            literal => self.bits(literal, ty, operand.span)?,
        };
        data.bytes(&bits.to_le_bytes()[..size as usize]);
        Ok(())
    }

    pub fn alignment(&mut self) -> Parsed<u32> {
        let start = self.tokens.here();
        let align: u32 = self.integer("an alignment")?;
        if !align.is_power_of_two() || align > limits::ALIGNMENT {
            let rule = "an alignment is a power of two up to 4096";
            return Err(self.tokens.since(start).malformed(rule));
        }
        Ok(align)
    }

    /// Takes a string, and gives the label of its bytes. The label starts with the name of the
    /// first user, so that it stays unique when modules are appended.
    pub fn string(&mut self) -> Parsed<Name> {
        let span = self.tokens.here();
        let bytes = self.tokens.literal(Kind::String, literal::bytes)?;
        if let Some(&label) = self.strings.get(&bytes) {
            return Ok(label);
        }
        let owner = self.owner.map_or("", |owner| self.tokens.spelling(owner));
        let mut text = format!("{owner}.string.{}", self.strings.len());
        let label = loop {
            let label = self.tokens.intern(text.clone().into());
            if self.symbols.get(label).is_none() {
                break label;
            }
            text.push('$');
        };
        self.symbols.replace(label, Some(Declared::Label));
        let mut data = Data::new(self.word, DataKind::ReadOnly);
        data.align = 1;
        data.label(self.tokens.symbol(label), Linkage::Local).bytes(&bytes).bytes(&[0]);
        self.module.add_data(data).map_err(|error| span.fault(error))?;
        self.strings.insert(bytes, label);
        Ok(label)
    }
}
