//! All that looks like a call: operations by name, typed literals, and calls to functions.

use super::STATES;
use super::declaration::Declared;
use super::error::Parsed;
use super::operand::{Literal, Operand, Term, number_type};
use super::reader::Reader;
use super::signature::value_type;
use super::tokens::{Kind, Span};
use crate::ir::{
    BinaryOp, Cond, Conversion, FloatCond, FrameQuery, Op, Overflow, SigId, Signature, State, Type,
    UnaryOp, Value, Values,
};
use smallvec::{SmallVec, smallvec};

type Operands = SmallVec<[Operand; 4]>;

/// What a built-in name does. These names are fixed for ever: one that is added must be looked up
/// after the declared functions.
#[derive(Clone, Copy)]
enum BuiltIn {
    /// An operation whose operands are all expressions.
    Plain(Op),
    /// A type's name, which gives that type to a literal.
    Typed(Type),
    Const,
    Call,
    Tag,
    Load,
    Store {
        is_barriered: bool,
    },
    Check,
    Result,
    State,
    SetState,
    Update,
}

fn built_in(name: &str) -> Option<BuiltIn> {
    Some(match name {
        "const" => BuiltIn::Const,
        "call" => BuiltIn::Call,
        "tag" => BuiltIn::Tag,
        "load" => BuiltIn::Load,
        "store" => BuiltIn::Store { is_barriered: false },
        "store_ref" => BuiltIn::Store { is_barriered: true },
        "check" => BuiltIn::Check,
        "result" => BuiltIn::Result,
        "state" => BuiltIn::State,
        "set_state" => BuiltIn::SetState,
        "update" => BuiltIn::Update,
        _ => {
            return plain(name)
                .map(BuiltIn::Plain)
                .or_else(|| value_type(name).map(BuiltIn::Typed));
        }
    })
}

fn plain(name: &str) -> Option<Op> {
    [Op::Select, Op::Offset, Op::Alloc, Op::Poll, Op::Opaque, Op::KeepAlive]
        .into_iter()
        .find(|op| op.name() == name)
        .or_else(|| BinaryOp::from_name(name).map(Op::Binary))
        .or_else(|| Conversion::from_name(name).map(Op::Convert))
        .or_else(|| UnaryOp::from_name(name).map(Op::Unary))
        .or_else(|| Cond::from_name(name).map(Op::Compare))
        .or_else(|| FloatCond::from_name(name).map(Op::FloatCompare))
        .or_else(|| Overflow::from_name(name).map(Op::Overflows))
        .or_else(|| FrameQuery::from_name(name).map(Op::Frame))
}

/// The only type that a conversion takes, if there is one.
fn source_type(conversion: Conversion) -> Option<Type> {
    matches!(conversion, Conversion::ToInt).then_some(Type::Val)
}

/// The only type that a conversion makes of `from`, if there is one.
fn result_type(conversion: Conversion, from: Type) -> Option<Type> {
    match (conversion, from) {
        (Conversion::ToInt | Conversion::Bits, _) => Some(Type::Word),
        (Conversion::Immediate | Conversion::Reference, _) => Some(Type::Val),
        (Conversion::SignExtend | Conversion::ZeroExtend, Type::Word) => Some(Type::I64),
        (Conversion::Truncate, Type::Word) | (Conversion::Bitcast, Type::F32) => Some(Type::I32),
        (Conversion::Bitcast, Type::F64) => Some(Type::I64),
        (Conversion::FloatResize, Type::F64) | (Conversion::Bitcast, Type::I32) => Some(Type::F32),
        (Conversion::FloatResize | Conversion::Bitcast, _) => Some(Type::F64),
        _ => None,
    }
}

const NEEDS_TYPE: &str = "the result's type is not known here; give it, as in `zext.i64(x)`";

impl Reader<'_, '_> {
    pub fn at_call(&self) -> bool {
        matches!(self.tokens.kind_after(1), Kind::OpenParen | Kind::OpenBracket | Kind::Dot)
    }

    pub fn call(&mut self, hint: Option<Type>) -> Parsed<Term> {
        let start = self.tokens.here();
        match self.tokens.eat_known(built_in) {
            None => self.function_call(start, false),
            Some(BuiltIn::Call) => self.function_call(start, true),
            Some(built_in) => self.operation(built_in, hint, start),
        }
    }

    fn function_call(&mut self, start: Span, is_indirect: bool) -> Parsed<Term> {
        let (signature, args) = self.callee_and_arguments(start, is_indirect)?;
        let first = self.body.builder.func().signatures()[signature].result_types().next();
        let (ty, span) = (first.unwrap_or(Type::Void), self.tokens.since(start));
        Ok(Term::Value(self.emit(Op::Call(signature), ty, &args, span)))
    }

    pub fn tail_call(&mut self, start: Span) -> Parsed {
        let is_indirect = self.tokens.kind() == Kind::OpenBracket;
        let (signature, args) = self.callee_and_arguments(start, is_indirect)?;
        self.emit(Op::TailCall(signature), Type::Void, &args, self.tokens.since(start));
        Ok(())
    }

    fn callee_and_arguments(&mut self, start: Span, is_indirect: bool) -> Parsed<(SigId, Values)> {
        let (declared, code) = if is_indirect {
            self.tokens.expect(Kind::OpenBracket)?;
            let signature = self.signature_or_name()?;
            self.tokens.expect(Kind::CloseBracket)?;
            self.tokens.expect(Kind::OpenParen)?;
            (signature, self.expression(Some(Type::Word))?)
        } else {
            let (name, span) = self.tokens.symbol_name()?;
            let Some(Declared::Function { signature, .. }) = self.symbols.get(name).cloned() else {
                return Err(self.tokens.unknown(span, "function or operation"));
            };
            self.tokens.expect(Kind::OpenParen)?;
            (signature, Operand { term: Term::Literal(Literal::Address(name, 0), None), span })
        };
        let types: SmallVec<[Type; 16]> = declared.param_types().collect();
        let operands = self.arguments(!is_indirect, |_, index| types.get(index).copied())?;
        if declared.fixed_params.is_none() || operands.len() < types.len() {
            self.tokens.since(start).check_count(types.len(), operands.len())?;
        }
        let mut args = Values::new();
        for (index, &operand) in operands.iter().enumerate() {
            args.push(self.value(operand, types.get(index).copied())?);
        }
        let code = self.value(code, Some(Type::Word))?;
        let signature = self.intern_call(&declared, &args[types.len()..]);
        args.insert(0, code);
        Ok((signature, args))
    }

    /// The signature of a call that passes `extra` arguments after those that are declared.
    fn intern_call(&mut self, declared: &Signature, extra: &[Value]) -> SigId {
        let func = self.body.builder.func_mut();
        if extra.is_empty() {
            return func.intern_signature(declared);
        }
        let mut signature = declared.clone();
        signature.params.extend(extra.iter().map(|&arg| func.ty(arg).into()));
        func.intern_signature(&signature)
    }

    /// Reads expressions up to a closing parenthesis. A comma comes first unless `at_start`.
    pub fn arguments(
        &mut self,
        at_start: bool,
        hint: impl Fn(&Self, usize) -> Option<Type>,
    ) -> Parsed<Operands> {
        let mut operands = Operands::new();
        while self.tokens.has_item(Kind::CloseParen, at_start && operands.is_empty())? {
            operands.push(self.expression(hint(self, operands.len()))?);
        }
        Ok(operands)
    }

    /// Makes the instruction for a later result of a call, if there is such a result.
    pub fn result(&mut self, call: Value, index: usize, span: Span) -> Option<Value> {
        let func = self.body.builder.func();
        let Op::Call(signature) = func.op(call) else { return None };
        let ty = func.signatures()[signature].result_types().nth(index)?;
        Some(self.emit(Op::Result(index.try_into().ok()?), ty, &[call], span))
    }

    fn operation(&mut self, built_in: BuiltIn, hint: Option<Type>, start: Span) -> Parsed<Term> {
        let suffix = if self.tokens.eat(Kind::Dot) { Some(self.value_type()?) } else { None };
        let hint = suffix.or(hint);
        self.tokens.expect(Kind::OpenParen)?;
        let term = match built_in {
            BuiltIn::Plain(op) => {
                let operands = self.arguments(true, |_, index| match (op, index) {
                    (Op::Unary(_) | Op::Binary(_) | Op::Opaque, _) | (Op::Select, 1..) => hint,
                    _ => None,
                })?;
                self.plain_operation(op, &operands, hint, self.tokens.since(start))?
            }
            _ => {
                let term = self.special_operation(built_in, hint, start)?;
                self.tokens.eat(Kind::Comma);
                self.tokens.expect(Kind::CloseParen)?;
                term
            }
        };
        if let Some(ty) = suffix {
            self.check_type(Operand { term, span: self.tokens.since(start) }, ty)?;
        }
        Ok(term)
    }

    pub fn unary(&mut self, op: UnaryOp, x: Operand, hint: Option<Type>) -> Parsed<Term> {
        let ty = self.type_of(x).unwrap_or(number_type(hint, op.is_float()));
        let value = self.value(x, Some(ty))?;
        Ok(Term::Value(self.emit(Op::Unary(op), ty, &[value], x.span)))
    }

    fn plain_operation(
        &mut self,
        op: Op,
        operands: &[Operand],
        hint: Option<Type>,
        span: Span,
    ) -> Parsed<Term> {
        let (args, ty): (Values, _) = match (op, operands) {
            (Op::Unary(op), &[x]) => return self.unary(op, Operand { span, ..x }, hint),
            (Op::Binary(binary), &[x, y]) => {
                let (args, ty) = self.pair([x, y], hint, binary.is_float())?;
                (Values::from_slice(&args), ty)
            }
            (Op::Compare(_) | Op::FloatCompare(_) | Op::Overflows(_), &[x, y]) => {
                let (args, _) = self.pair([x, y], None, matches!(op, Op::FloatCompare(_)))?;
                (Values::from_slice(&args), Type::Word)
            }
            (Op::Convert(conversion), &[x]) => {
                let x = self.value(x, source_type(conversion))?;
                let ty = result_type(conversion, self.body.builder.ty(x)).or(hint);
                (smallvec![x], ty.ok_or_else(|| span.malformed(NEEDS_TYPE))?)
            }
            (Op::Select, &[condition, x, y]) => {
                let condition = self.value(condition, None)?;
                let float = (x.is_untyped_float() || y.is_untyped_float()).then_some(Type::F64);
                let ty = self.type_of(x).or(self.type_of(y)).or(hint).or(float);
                let ty = ty.unwrap_or(Type::Word);
                (smallvec![condition, self.value(x, Some(ty))?, self.value(y, Some(ty))?], ty)
            }
            (Op::Opaque, &[x]) => {
                let x = self.value(x, self.type_of(x).or(hint))?;
                (smallvec![x], self.body.builder.ty(x))
            }
            (Op::KeepAlive, &[x]) => (smallvec![self.value(x, Some(Type::Val))?], Type::Void),
            _ => {
                let args = operands.iter().map(|&operand| self.value(operand, None));
                let ty = match op {
                    Op::Alloc => Type::Val,
                    Op::Offset => Type::Addr,
                    Op::Poll => Type::Void,
                    _ => Type::Word,
                };
                let args = args.collect::<Parsed<_>>()?;
                span.check_count(arity(op).unwrap_or(operands.len()), operands.len())?;
                (args, ty)
            }
        };
        Ok(Term::Value(self.emit(op, ty, &args, span)))
    }

    /// Reads the operands of an operation that takes more than expressions.
    fn special_operation(
        &mut self,
        built_in: BuiltIn,
        hint: Option<Type>,
        start: Span,
    ) -> Parsed<Term> {
        let (op, ty, args): (_, _, Values) = match built_in {
            BuiltIn::Typed(ty) => return self.typed(ty),
            BuiltIn::Const => {
                let (ty, number) = (hint.unwrap_or(Type::Word), self.integer("a constant")?);
                let bits =
                    self.fit(number, ty.bits(self.word), ty.name(), self.tokens.since(start))?;
                return Ok(Term::Literal(Literal::Bits(bits), Some(ty)));
            }
            BuiltIn::Result => {
                let call = self.any_value()?;
                self.tokens.expect(Kind::Comma)?;
                let index = self.integer("a result's index")?;
                let result = self.result(call, index, start.to(self.tokens.here()));
                return result
                    .map(Term::Value)
                    .ok_or_else(|| start.malformed("there is no such result"));
            }
            BuiltIn::Tag => {
                let x = self.typed_value(Type::Val)?;
                self.tokens.expect(Kind::Comma)?;
                (Op::Tag(self.integer("a mask")?), Type::Word, smallvec![x])
            }
            BuiltIn::Load => {
                let (op, pointer) = self.load_operands()?;
                (op, hint.ok_or_else(|| start.malformed(NEEDS_TYPE))?, smallvec![pointer])
            }
            BuiltIn::Store { is_barriered } => {
                let (op, args) = self.store_operands(is_barriered)?;
                (op, Type::Void, Values::from_slice(&args))
            }
            BuiltIn::Check => {
                let condition = self.any_value()?;
                self.tokens.expect(Kind::Comma)?;
                (self.check_with_failure()?, Type::Void, smallvec![condition])
            }
            BuiltIn::State => (Op::State(self.state()?), Type::Word, Values::new()),
            BuiltIn::SetState => {
                let state = self.state()?;
                self.tokens.expect(Kind::Comma)?;
                (Op::SetState(state), Type::Void, smallvec![self.typed_value(Type::Word)?])
            }
            BuiltIn::Update => {
                let param = self.handler_param()?;
                self.tokens.expect(Kind::Comma)?;
                let x = self.typed_value(self.body.builder.ty(param))?;
                (Op::Update(param), Type::Void, smallvec![x])
            }
            BuiltIn::Plain(_) | BuiltIn::Call => unreachable!("these have readers of their own"),
        };
        Ok(Term::Value(self.emit(op, ty, &args, start.to(self.tokens.here()))))
    }

    fn typed(&mut self, ty: Type) -> Parsed<Term> {
        let operand = self.expression(Some(ty))?;
        self.check_type(operand, ty)?;
        Ok(match operand.term {
            Term::Literal(literal, _) => Term::Literal(literal, Some(ty)),
            term => term,
        })
    }

    fn check_with_failure(&mut self) -> Parsed<Op> {
        let is_bare = self.tokens.kind() == Kind::Name;
        let (name, span) = self.tokens.symbol_name()?;
        if is_bare && self.symbols.get(name).is_none() {
            return Err(self.tokens.unknown(span, "function"));
        }
        Ok(Op::Check(self.body.builder.func_mut().intern_symbol(self.tokens.symbol(name))))
    }

    fn state(&mut self) -> Parsed<State> {
        match self.tokens.eat_known(|name| STATES.into_iter().find(|state| state.0 == name)) {
            Some((_, state)) => Ok(state),
            None => self.integer("a runtime variable's number").map(State::User),
        }
    }

    fn handler_param(&mut self) -> Parsed<Value> {
        let (start, handler) = (self.tokens.here(), self.target()?);
        self.tokens.expect(Kind::Comma)?;
        let index: usize = self.integer("a parameter's index")?;
        let param = self.body.builder.block_params(handler).get(index).copied();
        param.ok_or_else(|| self.tokens.since(start).malformed("the block has no such parameter"))
    }
}

/// How many operands a plain operation takes, unless any number will do.
fn arity(op: Op) -> Option<usize> {
    match op {
        Op::Alloc => None,
        Op::Poll | Op::Frame(_) => Some(0),
        Op::Unary(_) | Op::Convert(_) | Op::Opaque | Op::KeepAlive => Some(1),
        Op::Select => Some(3),
        _ => Some(2),
    }
}
