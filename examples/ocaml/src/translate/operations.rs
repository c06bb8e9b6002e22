//! Calls, memory and arithmetic.

use super::terms::{Term, Terms};
use super::{Flow, Stop, Translator, signature};
use crate::cmm::{Chunk, Expr, ExprId, External, Operation, PositionId};
use smallvec::{SmallVec, smallvec};
use tamarack::ir::{
    Access, BinaryOp, Callee, Cond, Conversion, Signature, Type, UnaryOp, Value, Values, Width,
};

const BOUND_ERROR: &str = "caml_ml_array_bound_error";
const OPERAND_COUNT: Stop = Stop::Malformed("an operation has the wrong number of operands");

impl Translator<'_> {
    /// Gives a position to the instructions that follow. Without `-g`, only calls have one.
    fn locate(&mut self, position: Option<PositionId>, is_call: bool) {
        let position = self.position(position.filter(|_| is_call || self.unit.debug));
        self.b.set_position(position);
    }

    fn types(&self, values: &[Value]) -> SmallVec<[Type; 8]> {
        values.iter().map(|&value| self.b.ty(value)).collect()
    }

    /// A call to OCaml code. A tail call whose arguments do not fit in the function's own frame is
    /// a plain call, as it is in ocamlopt's code.
    pub(super) fn apply(
        &mut self,
        args: &[ExprId],
        position: Option<PositionId>,
        tail: bool,
    ) -> Flow {
        let terms = self.operands(args)?;
        let (&code, terms) = terms.split_first().ok_or(OPERAND_COUNT)?;
        self.locate(position, true);
        let code = self.coerce(code, Type::Word);
        let as_value = |&term| self.coerce(term, Self::join_types(self.ty(term), Type::Val));
        let args: Values = terms.iter().map(as_value).collect();
        let signature = signature(&self.types(&args));
        if tail && args.len() <= self.tail_args {
            self.b.tail_call_indirect(&signature, code, &args);
            return Err(Stop::Diverged);
        }
        let results = self.b.call_indirect(&signature, code, &args);
        Ok(results.into_iter().map(Term::Plain).collect())
    }

    pub(super) fn operation(
        &mut self,
        operation: &Operation,
        args: &[ExprId],
        position: Option<PositionId>,
    ) -> Flow {
        let (terms, in_bytes) = match (operation, args) {
            (Operation::Load { .. } | Operation::Store(_), [pointer, rest @ ..]) => {
                let mut terms = self.operands(rest)?;
                let (pointer, in_bytes) = self.pointer(*pointer)?;
                terms.insert(0, pointer);
                (terms, in_bytes)
            }
            _ => (self.operands(args)?, false),
        };
        self.locate(position, matches!(operation, Operation::External(it) if it.allocates));
        let value = match (operation, &terms[..]) {
            (Operation::External(external), terms) => return self.external(external, terms),
            (&Operation::Load { chunk, mutable }, &[pointer]) => {
                let (pointer, access) = self.access(pointer, chunk, in_bytes);
                let access = if mutable { access } else { access.immutable() };
                match (self.b.load(chunk.ty, pointer, access), chunk.ty) {
                    (single, Type::F32) => {
                        self.b.convert(Conversion::FloatResize, Type::F64, single)
                    }
                    (value, _) => value,
                }
            }
            (&Operation::Store(chunk), &[pointer, x]) => {
                let x = match (self.coerce(x, chunk.ty), chunk.ty) {
                    (double, Type::F32) => {
                        self.b.convert(Conversion::FloatResize, Type::F32, double)
                    }
                    (value, _) => value,
                };
                let (pointer, access) = self.access(pointer, chunk, in_bytes);
                self.b.store(pointer, access, x);
                return Ok(Terms::new());
            }
            // Fields keep their own types: a word may be a header, code or an unboxed integer.
            (Operation::Alloc, fields) => {
                let fields: Values = fields.iter().map(|&field| self.value(field)).collect();
                self.b.alloc(&fields)
            }
            (&Operation::Binary(op), &[x, y]) => self.binary(op, x, y),
            (&Operation::Unary(op), &[Term::Plain(x)]) => self.b.unary(op, x),
            (Operation::AddValue, &[closure, bytes]) => {
                let inner = self.displace(closure, bytes);
                self.coerce(inner, Type::Val)
            }
            (Operation::AddAddress, &[x, y]) => {
                let swapped = self.constant(x).is_some();
                return Ok(smallvec![if swapped {
                    self.displace(y, x)
                } else {
                    self.displace(x, y)
                }]);
            }
            (&Operation::Compare(cond), &[x, y]) => {
                let identity = matches!(cond, Cond::Eq | Cond::Ne)
                    && (self.ty(x) == Type::Val || self.ty(y) == Type::Val);
                let [x, y] = self.both([x, y], if identity { Type::Val } else { Type::Word });
                self.b.compare(cond, x, y)
            }
            (&Operation::FloatCompare { cond, negated }, &[Term::Plain(x), Term::Plain(y)]) => {
                let holds = self.b.float_compare(cond, x, y);
                if negated { self.b.compare(Cond::Eq, holds, 0) } else { holds }
            }
            (Operation::FloatOfInt, &[x]) => {
                let x = self.coerce(x, Type::Word);
                self.b.convert(Conversion::SignedToFloat, Type::F64, x)
            }
            (Operation::IntOfFloat, &[Term::Plain(x)]) => {
                self.b.convert(Conversion::FloatToSigned, Type::Word, x)
            }
            (&Operation::Raise(kind), &[exception]) => {
                let exception = self.coerce(exception, Type::Val);
                self.b.raise(kind, exception);
                return Err(Stop::Diverged);
            }
            (Operation::CheckBound, &[length, index]) => {
                let [length, index] = self.both([length, index], Type::Word);
                self.b.check_bounds(index, length, BOUND_ERROR);
                return Ok(Terms::new());
            }
            (Operation::Opaque, terms) => {
                let hide = |&term| {
                    let value = self.value(term);
                    Term::Plain(self.b.opaque(value))
                };
                return Ok(terms.iter().map(hide).collect());
            }
            _ => return Err(OPERAND_COUNT),
        };
        Ok(smallvec![Term::Plain(value)])
    }

    fn both(&mut self, terms: [Term; 2], ty: Type) -> [Value; 2] {
        terms.map(|term| self.coerce(term, ty))
    }

    fn binary(&mut self, op: BinaryOp, x: Term, y: Term) -> Value {
        // This is how Cmm asks whether any value, a reference too, is an integer.
        if let (BinaryOp::And, Term::Plain(x), Some(1)) = (op, x, self.constant(y))
            && self.b.ty(x) == Type::Val
        {
            return self.b.tag(x, 1);
        }
        let [x, y] = self.both([x, y], if op.is_float() { Type::F64 } else { Type::Word });
        self.b.binary(op, x, y)
    }

    /// The address of a load or store, and whether it is an index into bytes.
    ///
    /// Cmm indexes strings with integer addition, the string on the left. That sum points into a
    /// block, so it must not be an integer that the optimiser may keep across a collection.
    fn pointer(&mut self, id: ExprId) -> Flow<(Term, bool)> {
        match &self.unit.expressions[id] {
            Expr::Operation(Operation::Binary(BinaryOp::Add), args, _) if args.len() == 2 => {
                let bytes = self.single(args[1])?;
                let (string, _) = self.pointer(args[0])?;
                Ok((self.displace(string, bytes), true))
            }
            _ => Ok((self.single(id)?, false)),
        }
    }

    fn access(&mut self, pointer: Term, chunk: Chunk, in_bytes: bool) -> (Value, Access) {
        let address = pointer.address();
        let mut access = Access::at(address.offset).narrow(chunk.width);
        access.unaligned = in_bytes && chunk.ty == Type::Word && chunk.width != Width::U8;
        (self.indexed(address), access)
    }

    fn external(&mut self, external: &External, terms: &[Term]) -> Flow {
        let (mut terms, mut args) = (terms.iter().copied(), Values::new());
        while let Some(term) = terms.next() {
            args.push(match external.params.get(args.len()) {
                Some(Type::I64) if self.unit.word.bits() < 64 => {
                    let high = terms.next().ok_or(OPERAND_COUNT)?;
                    let halves = self.both([term, high], Type::Word);
                    let [low, high] = halves.map(|half| self.b.resize(Type::I64, false, half));
                    let high = self.b.shl(high, 32);
                    self.b.or(high, low)
                }
                _ => self.value(term),
            });
        }
        if let Some(result) = self.built_in(external, &args) {
            return Ok(smallvec![Term::Plain(result)]);
        }
        let is_pair = external.result.len() == 2;
        let results = if is_pair { &[Type::I64] } else { &external.result[..] };
        let signature = Signature::c(&self.types(&args), results);
        let signature = if external.allocates { signature } else { signature.nogc() };
        let mut results = self.b.call(&Callee::new(&external.name, signature), &args);
        if is_pair {
            let halves = [results[0], self.b.ushr(results[0], 32)];
            results = halves.iter().map(|&half| self.b.resize(Type::Word, false, half)).collect();
        }
        Ok(results.into_iter().map(Term::Plain).collect())
    }

    /// The operations that Cmm spells as C calls, and that ocamlopt too knows by name.
    fn built_in(&mut self, external: &External, args: &[Value]) -> Option<Value> {
        let (&[x], &[result], false) = (args, &external.result[..], external.allocates) else {
            return None;
        };
        let (width, shift) = match (external.name.as_str(), self.b.ty(x), result) {
            ("sqrt", Type::F64, Type::F64) => return Some(self.b.unary(UnaryOp::FSqrt, x)),
            ("caml_bswap16_direct", Type::Word, Type::Word) => (Type::I32, 16),
            ("caml_int32_direct_bswap", Type::Word, Type::Word) => (Type::I32, 0),
            ("caml_int64_direct_bswap" | "caml_nativeint_direct_bswap", Type::Word, Type::Word) => {
                (Type::Word, 0)
            }
            _ => return None,
        };
        let x = self.b.resize(width, true, x);
        let swapped = self.b.unary(UnaryOp::ByteSwap, x);
        let swapped = self.b.ushr(swapped, shift);
        Some(self.b.resize(Type::Word, true, swapped))
    }
}
