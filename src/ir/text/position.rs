//! Source positions: those that the text states, and those of the text itself.

use super::error::Parsed;
use super::reader::Reader;
use super::tokens::{Infix, Kind};
use super::{Source, literal};
use crate::ir::{Pos, Position};
use std::sync::Arc;

/// Where the lines of a source start.
pub(super) struct Lines {
    file: Arc<str>,
    starts: Vec<u32>,
}

impl Lines {
    pub fn new(Source { file, text }: Source<'_>) -> Lines {
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let others = text.match_indices('\n').map(|(newline, _)| newline + 1);
        let starts = std::iter::once(first).chain(others).map(|start| start as u32).collect();
        Lines { file: file.into(), starts }
    }
}

impl Reader<'_, '_> {
    /// The place of the next token, if positions are recorded.
    pub fn own_position(&self) -> Option<Position> {
        if !self.options.record_positions {
            return None;
        }
        let lines = &self.lines[self.tokens.source_of(self.tokens.index())];
        let offset = self.tokens.peek().start;
        let line = lines.starts.partition_point(|&start| start <= offset);
        Some(Position::new(lines.file.clone(), line as u32, offset - lines.starts[line - 1] + 1))
    }

    /// Gives the code that follows the place of the next token, unless an `at` is in force.
    #[inline]
    pub fn record_position(&mut self) {
        if !self.body.has_stated_position
            && let Some(position) = self.own_position()
        {
            let position = self.body.builder.add_position(position);
            self.body.builder.set_position(Some(position));
        }
    }

    /// Reads what follows `at` in a body.
    pub fn at_statement(&mut self) -> Parsed {
        let position = if self.tokens.eat_word("none") { None } else { Some(self.position()?) };
        self.body.has_stated_position = position.is_some();
        self.body.builder.set_position(position);
        Ok(())
    }

    /// Reads what follows `position`.
    pub fn position_declaration(&mut self) -> Parsed {
        let (name, _) = self.tokens.name()?;
        self.tokens.expect(Kind::Equals)?;
        let position = self.position()?;
        self.positions.bind(name, position);
        Ok(())
    }

    fn position(&mut self) -> Parsed<Pos> {
        let (chain, named) = self.position_chain()?;
        Ok(self.add_positions(chain, named).expect("a chain has a name or a place"))
    }

    /// Reads places joined by `from`, innermost first, and the named position that may end them.
    pub fn position_chain(&mut self) -> Parsed<(Vec<Position>, Option<Pos>)> {
        let mut chain = Vec::new();
        while self.tokens.kind() != Kind::Name {
            chain.push(self.place()?);
            if !self.eat_on_line("from") {
                return Ok((chain, None));
            }
        }
        let (name, span) = self.tokens.name()?;
        let named =
            self.positions.get(name).ok_or_else(|| self.tokens.unknown(span, "position"))?;
        Ok((chain, Some(named)))
    }

    /// Adds a chain to the function, and gives its innermost position.
    pub fn add_positions(&mut self, chain: Vec<Position>, outermost: Option<Pos>) -> Option<Pos> {
        chain.into_iter().rfold(outermost, |inlined_at, place| {
            Some(self.body.builder.add_position(Position { inlined_at, ..place }))
        })
    }

    fn place(&mut self) -> Parsed<Position> {
        let file = self.tokens.literal(Kind::String, literal::text)?;
        self.tokens.expect(Kind::Colon)?;
        let line = self.coordinate()?;
        self.tokens.expect(Kind::Colon)?;
        let mut place = Position::new(file, line, self.coordinate()?);
        if self.tokens.eat(Kind::Infix(Infix::Sub)) {
            place.end_column = self.coordinate()?;
        }
        if self.eat_on_line("in") {
            place.function = Some(self.tokens.literal(Kind::String, literal::text)?.into());
        }
        Ok(place)
    }

    fn coordinate(&mut self) -> Parsed<u32> {
        let span = self.tokens.here();
        let number = self.tokens.literal(Kind::Integer, literal::integer)?;
        number.try_into().map_err(|_| span.out_of_range(number, "a line or column number"))
    }

    pub fn eat_on_line(&mut self, word: &str) -> bool {
        !self.tokens.peek().starts_line && self.tokens.eat_word(word)
    }
}
