//! Parses the items of a file.

use super::lexer::{Kind, tokenise};
use super::parser::Parser;
use super::{Constructor, File, Literal, MAX_DEPTH};
use crate::error::{Error, fault};
use crate::foreign::{CType, Declaration};

pub(crate) fn parse(source: &str) -> Result<File, Error> {
    let (mut parser, mut file) = (Parser::new(tokenise(source)?), File::default());
    let mut items = 0;
    while parser.peek(0).kind != Kind::End {
        items += 1;
        if items > MAX_DEPTH {
            return fault(&parser.peek(0).span, format!("a file has at most {MAX_DEPTH} items"));
        }
        parser.begin_item()?;
        item(&mut parser, &mut file)?;
    }
    file.is_pure = parser.is_pure && file.terms.len() == items;
    Ok(file)
}

/// An item is told by what follows the names that it starts with, so no word is reserved for it.
fn item(parser: &mut Parser, file: &mut File) -> Result<(), Error> {
    let is_leading_name = |ahead: &usize| {
        let token = parser.peek(*ahead);
        matches!(token.kind, Kind::Name(_)) && token.line == parser.peek(0).line
    };
    let names = (0..).take_while(is_leading_name).count();
    let after = parser.peek(names).kind.clone();
    let is_typed = matches!(after, Kind::Sign(":") | Kind::Literal(Literal::Text(_)));
    if names > 0 && after == Kind::Sign("=") {
        if parser.eat_modifier("data") {
            file.types.push(data(parser)?);
        } else {
            file.definitions.push(parser.binding()?);
        }
    } else if is_typed && parser.eat_modifier("foreign") {
        if parser.eat_modifier("import") {
            let is_pure = parser.eat_modifier("pure");
            file.imports.push(foreign(parser, is_pure)?);
        } else if parser.eat_modifier("export") {
            file.exports.push(foreign(parser, false)?);
        } else {
            return parser.expected("`import` or `export`, and a name");
        }
    } else {
        file.terms.push(parser.term()?);
    }
    Ok(())
}

/// The type's name, its parameters and the names of fields are only for the reader.
fn data(parser: &mut Parser) -> Result<Vec<Constructor>, Error> {
    parser.names();
    parser.expect("=")?;
    let mut constructors = Vec::new();
    loop {
        let (name, arity) = (parser.name()?, parser.names().len());
        if arity > MAX_DEPTH || constructors.len() >= MAX_DEPTH {
            return fault(
                &name.span,
                format!("a type has at most {MAX_DEPTH} constructors or fields"),
            );
        }
        constructors.push(Constructor { name, arity });
        if !parser.eat("|") {
            return Ok(constructors);
        }
    }
}

fn foreign(parser: &mut Parser, is_pure: bool) -> Result<Declaration, Error> {
    let name = parser.name()?;
    let mut symbol = None;
    if let Kind::Literal(Literal::Text(text)) = &parser.peek(0).kind {
        symbol = Some(text.to_string());
        parser.advance();
    }
    let c_type = |parser: &mut Parser| {
        let written = parser.name()?;
        CType::named(&written.text)
            .map_or_else(|| fault(&written.span, CType::unknown(&name.text)), Ok)
    };
    parser.expect(":")?;
    parser.expect("(")?;
    let params = parser.sequence((",", ")"), c_type)?;
    parser.expect("->")?;
    let result = c_type(parser)?;
    Declaration::new(name, symbol, params, result, is_pure)
}
