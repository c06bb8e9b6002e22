//! Primitives: tagged arithmetic, floats, memory and calls.

use tamarack::abi::layout::{MAX_INLINE_WORDS, SIZE_SHIFT, header, immediate};
use tamarack::ir::{
    Access, BinaryOp, Callee, Cond, Conversion, FloatCond, Signature, Type, UnaryOp, Value, Values,
    Width,
};

use super::control::Emitter;
use super::data::boxed_float;
use super::{INDEX_FAILURE, signature, type_of, types_of};
use crate::middle::term::{
    CFunction, Comparison, Const, Element, FLOAT_TAG, FLOATS_TAG, FloatOp, IntOp, Kind, Prim, Term,
};

impl Emitter {
    pub fn unit(&mut self) -> Value {
        self.b.word(immediate(0))
    }

    /// A constant of type `ty`, or of its own type if that is `Void`.
    pub fn constant(&mut self, constant: &Const, ty: Type) -> Value {
        let value = match *constant {
            Const::Int(value) => {
                self.b.constant(if ty == Type::Val { ty } else { Type::Word }, immediate(value))
            }
            Const::Float(value) if ty == Type::Val => self.b.object(boxed_float(value)),
            Const::Float(value) => self.b.f64(value),
            Const::Block(ref symbol) => self.b.object(symbol),
            Const::Code(ref symbol) => self.b.address(symbol),
        };
        if ty == Type::Void { value } else { self.coerce(value, ty) }
    }

    /// Changes how a value is held. Only boxing and unboxing cost anything.
    pub fn coerce(&mut self, value: Value, to: Type) -> Value {
        let general = match self.b.ty(value) {
            from if from == to => return value,
            Type::Word => self.b.immediate(value),
            Type::F64 => self.allocate(FLOAT_TAG, &[value]),
            _ => value,
        };
        match to {
            Type::Word => self.b.to_int(general),
            Type::F64 => self.b.load(Type::F64, general, Access::at(0).immutable()),
            _ => general,
        }
    }

    /// Whether a term with no branches gives a float that is not boxed.
    pub fn is_unboxed(&self, term: &Term) -> bool {
        match term {
            // A variable that is still to be bound is most likely the result of arithmetic.
            Term::Var(var) => {
                self.values.get(&var.id).is_none_or(|&value| self.b.ty(value) == Type::F64)
            }
            Term::Prim(Prim::Float(_) | Prim::Read(_) | Prim::LoadGlobal(..) | Prim::C(_), _) => {
                true
            }
            Term::Prim(Prim::Load { element, .. }, _) => *element == Element::FlatFloat,
            Term::Prim(prim, _) => self.result_of_call(prim) == Some(Type::F64),
            _ => false,
        }
    }

    /// Evaluates terms right to left. The last of `types` serves for all the terms that remain.
    pub fn operands(&mut self, terms: &[Term], types: &[Type]) -> Values {
        let typed = terms
            .iter()
            .enumerate()
            .rev()
            .map(|(index, term)| (term, types[index.min(types.len() - 1)]));
        let mut values: Values = typed.map(|(term, ty)| self.value(term, ty)).collect();
        values.reverse();
        values
    }

    fn tag(&mut self, integer: Value) -> Value {
        let doubled = self.b.shl(integer, 1);
        self.b.add(doubled, 1)
    }

    fn untag(&mut self, value: Value) -> Value {
        self.b.sshr(value, 1)
    }

    pub fn primitive(&mut self, prim: &Prim, terms: &[Term]) -> Value {
        match *prim {
            Prim::Int(op) => {
                let operands = self.operands(terms, &[Type::Word]);
                return self.integer(op, operands[0], operands[1]);
            }
            Prim::Float(op) => return self.float(op, terms),
            Prim::Compare(..) | Prim::IsInt => {
                let holds = self.test(prim, terms);
                return self.tag(holds);
            }
            Prim::Tag => {
                let block = self.value(&terms[0], Type::Val);
                let tag = self.b.load(
                    Type::Word,
                    block,
                    Access::at(-self.b.word_bytes()).narrow(Width::U8).immutable(),
                );
                return self.tag(tag);
            }
            Prim::Block { tag, .. } => {
                let fields =
                    self.operands(terms, &[if tag == FLOATS_TAG { Type::F64 } else { Type::Val }]);
                return self.allocate(tag, &fields);
            }
            Prim::Length(element) => {
                let block = self.value(&terms[0], Type::Val);
                let doubled = self.doubled_length(element, block);
                return self.b.add(doubled, 1);
            }
            Prim::Load { element, mutable } => {
                let operands = self.operands(terms, &[Type::Val, Type::Word]);
                let (pointer, access) = self.address(element, operands[0], operands[1], &terms[1]);
                let value = self.b.load(
                    element_type(element),
                    pointer,
                    if mutable { access } else { access.immutable() },
                );
                return if element == Element::Byte { self.tag(value) } else { value };
            }
            Prim::Read(var) => return self.b.get(self.variables[&var.id]),
            Prim::LoadGlobal(ref symbol, kind) => {
                let address = self.b.address(symbol);
                return self.b.load(type_of(kind), address, Access::at(0).immutable());
            }
            Prim::Call(_) | Prim::CallCode => {
                let (signature, code, args) = self.call_parts(prim, terms);
                return self.b.call_indirect(&signature, code, &args)[0];
            }
            Prim::Support(name) => {
                let args = self.operands(terms, &[Type::Val]);
                return self.support(name, &args);
            }
            Prim::C(ref function) => return self.call_c(function, terms),
            Prim::Store(element) => self.store(element, terms),
            Prim::CheckIndex(element) => {
                let operands = self.operands(terms, &[Type::Val, Type::Word]);
                // 2i + 1 is below 2n just when i is below n.
                let limit = self.doubled_length(element, operands[0]);
                self.b.check_bounds(operands[1], limit, INDEX_FAILURE);
            }
            Prim::Assign(var) => {
                let value = self.value(&terms[0], type_of(var.kind));
                self.accumulate(value);
                self.b.set(self.variables[&var.id], value);
            }
            Prim::StoreGlobal(ref symbol, kind) => {
                let (value, address) =
                    (self.value(&terms[0], type_of(kind)), self.b.address(symbol));
                if kind == Kind::Any {
                    self.b.store_ref(address, 0, value)
                } else {
                    self.b.store(address, 0, value)
                }
            }
            Prim::Raise | Prim::Exit(_) => unreachable!("{prim:?} is control flow"),
            Prim::Ref(_) | Prim::String(_) | Prim::List | Prim::Apply | Prim::Export(..) => {
                unreachable!("closure conversion removes {prim:?}")
            }
        }
        self.unit()
    }

    /// Each integer n is 2n + 1. The back end cancels tagging against untagging, and merges the constants.
    fn integer(&mut self, op: IntOp, x: Value, y: Value) -> Value {
        let (even, count) = (self.b.sub(x, 1), self.untag(y));
        let (op, x, y, last) = match op {
            IntOp::Add => return self.b.add(even, y),
            IntOp::And => return self.b.and(x, y),
            IntOp::Or => return self.b.or(x, y),
            IntOp::Div | IntOp::Mod => {
                let dividend = self.untag(x);
                let result = self.b.binary(
                    if op == IntOp::Div { BinaryOp::SDiv } else { BinaryOp::SRem },
                    dividend,
                    count,
                );
                return self.tag(result);
            }
            IntOp::Sub => (BinaryOp::Sub, x, y, BinaryOp::Add),
            IntOp::Mul => (BinaryOp::Mul, even, count, BinaryOp::Add),
            IntOp::Lsl => (BinaryOp::Shl, even, count, BinaryOp::Add),
            IntOp::Xor => (BinaryOp::Xor, x, y, BinaryOp::Or),
            IntOp::Lsr => (BinaryOp::UShr, x, count, BinaryOp::Or),
            IntOp::Asr => (BinaryOp::SShr, x, count, BinaryOp::Or),
        };
        let untagged = self.b.binary(op, x, y);
        self.b.binary(last, untagged, 1)
    }

    fn float(&mut self, op: FloatOp, terms: &[Term]) -> Value {
        let types: &[Type] = match op {
            FloatOp::OfInt | FloatOp::OfPieces => &[Type::Word],
            FloatOp::Piece => &[Type::F64, Type::Word],
            _ => &[Type::F64],
        };
        let operands = self.operands(terms, types);
        let x = operands[0];
        match op {
            FloatOp::Add => self.b.fadd(x, operands[1]),
            FloatOp::Sub => self.b.fsub(x, operands[1]),
            FloatOp::Mul => self.b.fmul(x, operands[1]),
            FloatOp::Div => self.b.fdiv(x, operands[1]),
            FloatOp::Neg => self.b.unary(UnaryOp::FNeg, x),
            FloatOp::Abs => self.b.unary(UnaryOp::FAbs, x),
            FloatOp::Sqrt => self.b.unary(UnaryOp::FSqrt, x),
            FloatOp::OfInt => {
                let integer = self.untag(x);
                self.b.convert(Conversion::SignedToFloat, Type::F64, integer)
            }
            FloatOp::ToInt => {
                let integer = self.b.convert(Conversion::FloatToSigned, Type::Word, x);
                self.tag(integer)
            }
            FloatOp::Piece => {
                let (bits, number) =
                    (self.b.convert(Conversion::Bitcast, Type::I64, x), self.widen(operands[1]));
                let distance = self.b.shl(number, 4);
                let shifted = self.b.ushr(bits, distance);
                let low = self.b.resize(Type::Word, false, shifted);
                let piece = self.b.and(low, 0xffff);
                self.tag(piece)
            }
            FloatOp::OfPieces => {
                let bits = operands[1..].iter().fold(self.widen(x), |bits, &piece| {
                    let (shifted, piece) = (self.b.shl(bits, 16), self.widen(piece));
                    self.b.or(shifted, piece)
                });
                self.b.convert(Conversion::Bitcast, Type::F64, bits)
            }
        }
    }

    /// A tagged integer that is not negative, as an `i64`.
    fn widen(&mut self, value: Value) -> Value {
        let integer = self.untag(value);
        self.b.resize(Type::I64, false, integer)
    }

    /// The word 1 if a comparison or `IsInt` holds, else 0.
    pub fn test(&mut self, prim: &Prim, terms: &[Term]) -> Value {
        let &Prim::Compare(kind, comparison) = prim else {
            let value = self.value(&terms[0], Type::Val);
            return self.b.tag(value, 1);
        };
        let (for_ints, for_floats) = match comparison {
            Comparison::Equal => (Cond::Eq, FloatCond::Eq),
            Comparison::NotEqual => (Cond::Ne, FloatCond::Ne),
            Comparison::Less => (Cond::Lt, FloatCond::Lt),
            Comparison::LessEqual => (Cond::Le, FloatCond::Le),
            Comparison::Greater => (Cond::Gt, FloatCond::Gt),
            Comparison::GreaterEqual => (Cond::Ge, FloatCond::Ge),
        };
        let operands = self.operands(terms, &[type_of(kind)]);
        match kind {
            Kind::Float => self.b.float_compare(for_floats, operands[0], operands[1]),
            _ => self.b.compare(for_ints, operands[0], operands[1]),
        }
    }

    fn allocate(&mut self, tag: u8, fields: &[Value]) -> Value {
        let (word, flat) = (self.b.word_bytes(), [FLOAT_TAG, FLOATS_TAG].contains(&tag));
        let words = fields.len() as u64 * if flat { 8 / word as u64 } else { 1 };
        if words <= MAX_INLINE_WORDS.into() {
            let header = self.b.word(header(words, tag));
            return self.b.alloc(&[&[header], fields].concat());
        }
        let (tag, count) =
            (self.b.val(immediate(tag.into())), self.b.val(immediate(fields.len() as i64)));
        let block = if flat {
            self.support("make_floats", &[count])
        } else {
            self.support("make_block", &[tag, count])
        };
        for (index, &field) in (0..).zip(fields) {
            if flat {
                self.b.store(block, index * 8, field)
            } else {
                self.b.store_ref(block, index * word, field)
            }
        }
        block
    }

    /// Twice the number of elements. The header's two bits below the size are zero, so one shift does it.
    fn doubled_length(&mut self, element: Element, block: Value) -> Value {
        let word = self.b.word_bytes();
        let header = self.b.load(Type::Word, block, Access::at(-word).immutable());
        if element != Element::Byte {
            // A float array has an even number of 32-bit words.
            return self.b.ushr(
                header,
                i64::from(if element == Element::FlatFloat && word == 4 {
                    SIZE_SHIFT
                } else {
                    SIZE_SHIFT - 1
                }),
            );
        }
        let words = self.b.ushr(header, i64::from(SIZE_SHIFT));
        let bytes = self.b.mul(words, i64::from(word));
        let last = self.b.sub(bytes, 1);
        let pointer = self.b.offset(block, last);
        let padding = self.b.load(Type::Word, pointer, Access::at(0).narrow(Width::U8).immutable());
        let length = self.b.sub(last, padding);
        self.b.shl(length, 1)
    }

    /// Where an element is. `index` is the tagged value of `index_term`.
    fn address(
        &mut self,
        element: Element,
        block: Value,
        index: Value,
        index_term: &Term,
    ) -> (Value, Access) {
        let (size, width) = match element {
            Element::Byte => (1, Width::U8),
            Element::FlatFloat => (8, Width::Full),
            Element::Value(_) | Element::Raw => (self.b.word_bytes(), Width::Full),
        };
        if let &Term::Const(Const::Int(index @ 0..0x100_0000)) = index_term {
            return (block, Access::at(index as i32 * size).narrow(width));
        }
        let (bytes, bias) = if size == 1 {
            (self.untag(index), 0)
        } else {
            (self.b.mul(index, i64::from(size / 2)), -size / 2)
        };
        (self.b.offset(block, bytes), Access::at(bias).narrow(width))
    }

    fn store(&mut self, element: Element, terms: &[Term]) {
        let operands = self.operands(terms, &[Type::Val, Type::Word, element_type(element)]);
        let value = if element == Element::Byte { self.untag(operands[2]) } else { operands[2] };
        let (pointer, access) = self.address(element, operands[0], operands[1], &terms[1]);
        // Neither an integer nor a constant can point to a young block.
        if self.b.ty(value) == Type::Val && !matches!(terms[2], Term::Const(_)) {
            self.b.store_ref(pointer, access.offset, value);
        } else {
            self.b.store(pointer, access, value);
        }
    }

    /// The type of the result, if `prim` calls a mini-ML function.
    pub fn result_of_call(&self, prim: &Prim) -> Option<Type> {
        match prim {
            Prim::Call(callee) => Some(type_of(callee.result)),
            Prim::CallCode => Some(Type::Val),
            _ => None,
        }
    }

    /// The signature, the code and the arguments of a call to a mini-ML function.
    pub fn call_parts(&mut self, prim: &Prim, terms: &[Term]) -> (Signature, Value, Values) {
        if let Prim::Call(callee) = prim {
            let args = self.operands(terms, &types_of(callee.params.iter().copied()));
            return (signature(callee), self.b.address(&callee.symbol), args);
        }
        let args = self.operands(&terms[1..], &[Type::Val]);
        (
            Signature::new(&vec![Type::Val; args.len()], &[Type::Val]),
            self.value(&terms[0], Type::Word),
            args,
        )
    }

    fn support(&mut self, name: &str, args: &[Value]) -> Value {
        let signature = Signature::new(&vec![Type::Val; args.len()], &[Type::Val]);
        self.b.call(&Callee::new(format!("ml_{name}"), signature), args)[0]
    }

    /// C functions have no way to allocate in the heap, so none of them collects.
    fn call_c(&mut self, function: &CFunction, terms: &[Term]) -> Value {
        let types = types_of(function.params.iter().copied());
        let mut args = self.operands(terms, &types);
        for (arg, _) in
            args.iter_mut().zip(&function.params).filter(|&(_, &kind)| kind == Kind::Int)
        {
            *arg = self.untag(*arg);
        }
        let signature = Signature::c(&types, &[type_of(function.result)]).nogc();
        let result = self.b.call(&Callee::new(&function.symbol, signature), &args)[0];
        if function.result == Kind::Int { self.tag(result) } else { result }
    }
}

fn element_type(element: Element) -> Type {
    match element {
        Element::Value(Kind::Int) | Element::Byte | Element::Raw => Type::Word,
        Element::Value(_) => Type::Val,
        Element::FlatFloat => Type::F64,
    }
}
