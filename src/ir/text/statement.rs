//! Statements, but for those that make or choose between blocks.

use super::Cause;
use super::error::Parsed;
use super::operand::{Literal, Operand, Term};
use super::reader::{Binding, Reader};
use super::tokens::{Kind, Span};
use crate::ir::{Op, RaiseKind, Rule, Type, Values, Var, limits};
use smallvec::SmallVec;

impl Reader<'_, '_> {
    /// Reads braces and the statements in them.
    pub fn statements(&mut self) -> Parsed {
        self.tokens.expect(Kind::OpenBrace)?;
        while self.tokens.has_statement() {
            let start = self.tokens.here();
            if self.tokens.kind_after(1) == Kind::Name && self.tokens.at_word("block") {
                self.plain_block()?;
                continue;
            }
            self.record_position();
            self.statement(start)?;
            self.tokens.end_statement()?;
            if self.body.builder.func().value_count() > limits::INSTRUCTIONS {
                return Err(start.fault(Rule::TooLarge));
            }
        }
        Ok(())
    }

    fn statement(&mut self, start: Span) -> Parsed {
        match self.tokens.kind() {
            Kind::Name if self.tokens.at_assignment() => return self.assignment(),
            Kind::Name => {}
            Kind::Symbol if self.tokens.kind_after(1) == Kind::OpenParen => {
                return self.call(None).map(drop);
            }
            Kind::OpenBrace => return self.scoped(Self::statements),
            _ => return Err(self.tokens.expected("a statement")),
        }
        let before_name = self.tokens.kind_after(1) == Kind::Name;
        let rest: fn(&mut Self, Span) -> Parsed = match self.tokens.text() {
            "let" => |reader, _| reader.bindings(false),
            "var" => |reader, _| reader.bindings(true),
            "if" => Self::if_statement,
            "while" => |reader, start| reader.loop_statement(start, true),
            "loop" => |reader, start| reader.loop_statement(start, false),
            "break" => |reader, start| reader.leave_round(start, true),
            "continue" => |reader, start| reader.leave_round(start, false),
            "switch" => Self::switch_statement,
            "try" => Self::try_statement,
            "branch" => Self::branch_statement,
            "return" => Self::return_statement,
            "tail_call" => Self::tail_call,
            "trap" => Self::trap,
            "raise" => |reader, start| reader.raise(start, RaiseKind::Raise),
            "reraise" => |reader, start| reader.raise(start, RaiseKind::Reraise),
            "raise_untraced" => |reader, start| reader.raise(start, RaiseKind::Untraced),
            "jump" | "exit" if before_name => Self::jump_statement,
            "catch" if before_name => Self::catch_statement,
            "const" if before_name => |reader, _| reader.constant_declaration().map(drop),
            "slot" if before_name => |reader, _| reader.slot(),
            "position" if before_name => |reader, _| reader.position_declaration(),
            "at" if self.tokens.kind_after(1) != Kind::OpenParen => {
                |reader, _| reader.at_statement()
            }
            _ if self.at_access() => return self.store_statement(),
            _ if self.at_call() => return self.call(None).map(drop),
            _ => return Err(self.tokens.expected("a statement")),
        };
        self.tokens.advance();
        rest(self, start)
    }

    /// Reads what follows `let` or `var`.
    fn bindings(&mut self, are_variables: bool) -> Parsed {
        let (mut names, mut types) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        while names.is_empty() || self.tokens.eat(Kind::Comma) {
            names.push(self.tokens.name()?);
            types.push(if self.tokens.eat(Kind::Colon) { Some(self.value_type()?) } else { None });
        }
        if are_variables && self.tokens.kind() != Kind::Equals {
            for ((name, span), ty) in names.into_iter().zip(types) {
                let ty = ty.ok_or_else(|| span.malformed("a variable needs a type or a value"))?;
                self.declare_variable(name, span, ty);
            }
            return Ok(());
        }
        self.tokens.expect(Kind::Equals)?;
        for (&value, &(name, span)) in self.value_list(&types)?.iter().zip(&names) {
            if are_variables {
                let var = self.declare_variable(name, span, self.body.builder.ty(value));
                self.body.builder.set(var, value);
            } else {
                self.bind_value(name, value);
            }
        }
        Ok(())
    }

    fn assignment(&mut self) -> Parsed {
        if let Kind::Compound(operator) = self.tokens.kind_after(1) {
            let span = self.tokens.here();
            let (var, ty) = self.variable()?;
            self.tokens.advance();
            let old = Operand { term: Term::Value(self.body.builder.get(var)), span };
            let new = self.compound(operator, old, ty)?;
            self.body.builder.set(var, new);
            return Ok(());
        }
        let (mut vars, mut types) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        while vars.is_empty() || self.tokens.eat(Kind::Comma) {
            let is_dropped = self.tokens.eat_known(|name| (name == "_").then_some(())).is_some();
            let (var, ty) = if is_dropped { None } else { Some(self.variable()?) }.unzip();
            vars.push(var);
            types.push(ty);
        }
        self.tokens.expect(Kind::Equals)?;
        for (&value, &var) in self.value_list(&types)?.iter().zip(&vars) {
            if let Some(var) = var {
                self.body.builder.set(var, value);
            }
        }
        Ok(())
    }

    fn variable(&mut self) -> Parsed<(Var, Type)> {
        let (name, span) = self.tokens.name()?;
        match self.values.get(name) {
            Some(Binding::Variable(var, ty)) => Ok((var, ty)),
            Some(Binding::Fixed(_)) => {
                Err(span.fault(Cause::NotVariable(self.tokens.name_at(span))))
            }
            None => Err(self.tokens.unknown(span, "variable")),
        }
    }

    /// Reads one value for each of `types`: a list of expressions, or one call.
    fn value_list(&mut self, types: &[Option<Type>]) -> Parsed<Values> {
        let start = self.tokens.here();
        let mut operands = SmallVec::<[Operand; 2]>::new();
        while operands.is_empty() || self.tokens.eat(Kind::Comma) {
            operands.push(self.expression(types.get(operands.len()).copied().flatten())?);
        }
        let span = self.tokens.since(start);
        if let [Operand { term: Term::Value(call), .. }] = operands[..] {
            for index in 1..types.len() {
                let Some(result) = self.result(call, index, span) else { break };
                operands.push(Operand { term: Term::Value(result), span });
            }
        }
        span.check_count(types.len(), operands.len())?;
        let mut values = Values::new();
        for (&operand, &ty) in operands.iter().zip(types) {
            values.push(self.value(operand, ty)?);
        }
        Ok(values)
    }

    fn return_statement(&mut self, start: Span) -> Parsed {
        let results = self.body.builder.func().signature().result_types();
        let types: SmallVec<[_; 4]> = results.map(Some).collect();
        let values = if self.tokens.at_statement_end() {
            start.check_count(types.len(), 0)?;
            Values::new()
        } else {
            self.value_list(&types)?
        };
        self.emit(Op::Return, Type::Void, &values, self.tokens.since(start));
        Ok(())
    }

    fn raise(&mut self, start: Span, kind: RaiseKind) -> Parsed {
        let exception = self.typed_value(Type::Val)?;
        self.emit(Op::Raise(kind), Type::Void, &[exception], self.tokens.since(start));
        Ok(())
    }

    fn trap(&mut self, start: Span) -> Parsed {
        if self.tokens.eat(Kind::OpenParen) {
            self.tokens.expect(Kind::CloseParen)?;
        }
        self.emit(Op::Trap, Type::Void, &[], start);
        Ok(())
    }

    fn slot(&mut self) -> Parsed {
        let (name, _) = self.tokens.name()?;
        self.tokens.expect(Kind::OpenBracket)?;
        let bytes = self.integer("a slot's size")?;
        self.tokens.expect(Kind::CloseBracket)?;
        let align = if self.eat_on_line("align") { self.alignment()? } else { self.word.bytes() };
        let slot = Literal::Slot(self.body.builder.slot(bytes, align));
        self.values.bind(name, Binding::Fixed(Term::Literal(slot, Some(Type::Word))));
        Ok(())
    }
}
