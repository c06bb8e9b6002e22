//! The types that each operation takes and yields.

use super::{Rule, Stage};
use crate::ir::{
    Access, Block, Cond, Conv, Conversion, Function, Lowered, Mutability, Op, Param, Signature,
    Type, Value, Width, limits, params,
};

/// A set of types, with its description for errors.
#[derive(Clone, Copy)]
struct Class(fn(Type) -> bool, &'static str);

const INT: Class = Class(Type::is_int, "an integer");
const FLOAT: Class = Class(Type::is_float, "a float");
const POINTER: Class = Class(Type::is_pointer, "a word, val or addr");
const ANY: Class = Class(|ty| ty != Type::Void, "a value");
const STORABLE: Class = Class(|ty| !matches!(ty, Type::Void | Type::Addr), "a number or val");
const COMPARABLE: Class = Class(|ty| ty.is_int() || ty == Type::Val, "an integer or val");
const STATIC: Class = Class(|ty| matches!(ty, Type::Word | Type::Val), "a word or val");

/// One instruction under scrutiny.
struct Subject<'a> {
    func: &'a Function,
    args: &'a [Value],
    ty: Type,
}

pub(super) fn check(
    func: &Function,
    block: Block,
    inst: Value,
    previous: Option<Value>,
    stage: Stage,
) -> Result<(), Rule> {
    let it = Subject { func, args: func.args(inst), ty: func.ty(inst) };
    let (op, ty) = (func.op(inst), it.ty);
    let require = |holds, rule| if holds { Ok(()) } else { Err(Rule::Malformed(rule)) };
    if op.is_terminator() && inst != func.terminator(block) {
        return Err(Rule::EarlyTerminator);
    }
    // Lowering passes arguments through memory, and those may be derived addresses.
    let in_memory = if stage == Stage::Lowered { ANY } else { STORABLE };
    match op {
        Op::Param(_) => require(false, "a parameter is not an instruction"),
        Op::Const(bits) => {
            it.takes([])?;
            it.yields_a(STORABLE)?;
            require(ty.wrap(func.word(), bits) == bits, "the constant does not fit its type")
        }
        Op::Symbol(..) => it.takes([]).and_then(|()| it.yields_a(STATIC)),
        Op::SlotAddress(_) | Op::State(_) | Op::Frame(_) => it.is([], Type::Word),
        Op::Unary(op) => {
            it.takes_a([if op.is_float() { FLOAT } else { INT }])?;
            it.yields(it.arg(0))
        }
        Op::Binary(op) => it.takes_pair(if op.is_float() { FLOAT } else { INT }, None),
        Op::Compare(Cond::Eq | Cond::Ne) => it.takes_pair(COMPARABLE, Some(Type::Word)),
        Op::Compare(_) | Op::Overflows(_) => it.takes_pair(INT, Some(Type::Word)),
        Op::FloatCompare(_) => it.takes_pair(FLOAT, Some(Type::Word)),
        Op::Convert(conversion) => {
            it.takes_a([ANY])?;
            let from = it.arg(0);
            if converts(conversion, from, ty) {
                Ok(())
            } else {
                Err(Rule::Conversion { from, to: ty })
            }
        }
        Op::Select => {
            it.takes_a([INT, ANY, ANY])?;
            it.is([it.arg(0), it.arg(1), it.arg(1)], it.arg(1))
        }
        Op::Offset => {
            it.takes_a([POINTER, ANY])?;
            it.is([it.arg(0), Type::Word], Type::Addr)
        }
        Op::Tag(mask) => {
            it.is([Type::Val], Type::Word)?;
            require(u32::from(mask) < func.word().bytes(), "the mask must be below the word size")
        }
        Op::Load(access) => {
            it.takes_a([POINTER])?;
            it.yields_a(in_memory)?;
            check_access(access, ty)
        }
        Op::Store(access) => {
            it.takes_a([POINTER, in_memory])?;
            require(access.mutability != Mutability::Immutable, "a store cannot be immutable")?;
            check_access(access, it.arg(1))?;
            it.yields(Type::Void)
        }
        Op::StoreRef(_) => {
            it.takes_a([POINTER, ANY])?;
            it.is([it.arg(0), Type::Val], Type::Void)
        }
        Op::Alloc => {
            require(!it.args.is_empty(), "an allocation needs at least one field")?;
            (0..it.args.len()).try_for_each(|index| it.operand(index, STORABLE))?;
            it.yields(Type::Val)
        }
        Op::Check(_) | Op::Branch(_) | Op::Switch(_) => {
            it.takes_a([INT])?;
            it.yields(Type::Void)
        }
        Op::Call(signature) => {
            let signature = &func.signatures()[signature];
            it.takes(std::iter::once(Type::Word).chain(signature.param_types()))?;
            it.yields(signature.result_types().next().unwrap_or(Type::Void))
        }
        Op::Result(index) => {
            it.takes_a([ANY])?;
            let call = it.args[0];
            let follows = previous.is_some_and(|previous| match func.op(previous) {
                Op::Result(earlier) => earlier < index && func.args(previous)[0] == call,
                _ => previous == call && index > 0,
            });
            let Op::Call(signature) = func.op(call) else {
                return require(false, "its operand must be a call");
            };
            require(follows, "results must directly follow their call, in order")?;
            let result = func.signatures()[signature].result_types().nth(index.into());
            it.yields(result.ok_or(Rule::Malformed("the call has no such result"))?)
        }
        Op::Poll | Op::Trap => it.is([], Type::Void),
        Op::Opaque => it.takes_a([ANY]).and_then(|()| it.yields(it.arg(0))),
        Op::Raise(_) if stage == Stage::Lowered && it.args.len() > 1 => {
            it.is([Type::Val, Type::Word, Type::Word], Type::Void)
        }
        Op::KeepAlive | Op::Raise(_) => it.is([Type::Val], Type::Void),
        Op::SetState(_) => it.is([Type::Word], Type::Void),
        Op::Update(param) => {
            let mut open = func.handlers(block);
            if !open.any(|handler| func.params(handler)[1..].contains(&param)) {
                return Err(Rule::NotHandlerParam(param));
            }
            it.is([func.ty(param)], Type::Void)
        }
        Op::Jump(_) | Op::Try(_) => {
            it.is(params::fed_by(func, op).iter().map(|&param| func.ty(param)), Type::Void)
        }
        Op::Return => it.is(func.signature().result_types(), Type::Void),
        Op::TailCall(signature) => {
            let (callee, caller) = (&func.signatures()[signature], func.signature());
            if func.handler(block).is_some() {
                Err(Rule::TailCallInTry)
            } else if callee.conv != caller.conv || callee.results != caller.results {
                Err(Rule::TailCallSignature)
            } else if caller.nogc && !callee.nogc {
                Err(Rule::CollectsInNogc)
            } else {
                it.is(std::iter::once(Type::Word).chain(callee.param_types()), Type::Void)
            }
        }
        Op::Lowered(_) if stage == Stage::Source => require(false, "only the back end makes this"),
        Op::Lowered(Lowered::SetRegister(_)) => it.is([Type::Word], Type::Void),
        Op::Lowered(Lowered::Reserve { .. }) => it.is([], Type::Addr),
        Op::Lowered(_) => it.is([], Type::Word),
    }
}

impl Subject<'_> {
    fn arg(&self, index: usize) -> Type {
        self.func.ty(self.args[index])
    }

    #[inline]
    fn operand(&self, index: usize, Class(accepts, expected): Class) -> Result<(), Rule> {
        let (index, found) = (index as u32, self.arg(index));
        if accepts(found) { Ok(()) } else { Err(Rule::OperandType { index, expected, found }) }
    }

    #[inline]
    fn count(&self, expected: usize) -> Result<(), Rule> {
        let found = self.args.len();
        if found == expected { Ok(()) } else { Err(Rule::OperandCount { expected, found }) }
    }

    #[inline]
    fn takes_a<const N: usize>(&self, classes: [Class; N]) -> Result<(), Rule> {
        self.count(N)?;
        classes.into_iter().enumerate().try_for_each(|(index, class)| self.operand(index, class))
    }

    #[inline]
    fn takes(&self, types: impl IntoIterator<Item = Type>) -> Result<(), Rule> {
        let mut count = 0;
        for (index, expected) in (0..).zip(types) {
            match self.args.get(count).map(|&arg| self.func.ty(arg)) {
                Some(found) if found != expected => {
                    return Err(Rule::OperandType { index, expected: expected.name(), found });
                }
                _ => count += 1,
            }
        }
        self.count(count)
    }

    /// Two operands of one type in `class`. The result has that type too, unless one is given.
    #[inline]
    fn takes_pair(&self, class: Class, result: Option<Type>) -> Result<(), Rule> {
        self.takes_a([class, class])?;
        self.is([self.arg(0); 2], result.unwrap_or(self.arg(0)))
    }

    #[inline]
    fn yields(&self, expected: Type) -> Result<(), Rule> {
        let found = self.ty;
        if found == expected {
            Ok(())
        } else {
            Err(Rule::ResultType { expected: expected.name(), found })
        }
    }

    #[inline]
    fn yields_a(&self, Class(accepts, expected): Class) -> Result<(), Rule> {
        if accepts(self.ty) { Ok(()) } else { Err(Rule::ResultType { expected, found: self.ty }) }
    }

    #[inline]
    fn is(&self, operands: impl IntoIterator<Item = Type>, result: Type) -> Result<(), Rule> {
        self.takes(operands)?;
        self.yields(result)
    }
}

fn converts(conversion: Conversion, from: Type, to: Type) -> bool {
    use Type::{Addr, F32, F64, I32, I64, Val, Word};
    let widens = |from, to| matches!((from, to), (I32, Word | I64) | (Word, I64));
    match conversion {
        Conversion::SignExtend | Conversion::ZeroExtend => widens(from, to),
        Conversion::Truncate => widens(to, from),
        Conversion::SignedToFloat | Conversion::UnsignedToFloat => from.is_int() && to.is_float(),
        Conversion::FloatToSigned | Conversion::FloatToUnsigned => from.is_float() && to.is_int(),
        Conversion::FloatResize => matches!((from, to), (F32, F64) | (F64, F32)),
        Conversion::Bitcast => {
            matches!((from, to), (I32, F32) | (F32, I32) | (I64, F64) | (F64, I64))
        }
        Conversion::ToInt => (from, to) == (Val, Word),
        Conversion::Immediate => (from, to) == (Word, Val),
        Conversion::Bits => matches!((from, to), (Val | Addr, Word)),
        Conversion::Reference => matches!((from, to), (Word | Addr, Val)),
    }
}

fn check_access(access: Access, ty: Type) -> Result<(), Rule> {
    if access.width != Width::Full && !ty.is_int() {
        Err(Rule::Malformed("only integers have narrow accesses"))
    } else if access.unaligned && (ty == Type::Val || access.mutability == Mutability::Volatile) {
        Err(Rule::Malformed("a volatile access, or one to a val, must be aligned"))
    } else {
        Ok(())
    }
}

pub(super) fn check_signature(signature: &Signature) -> Result<(), Rule> {
    let (params, results) = (&signature.params, &signature.results);
    let is_c = signature.conv == Conv::C;
    let fail = |cause| Err(Rule::Signature(cause));
    if params.len() > limits::PARAMS {
        return Err(Rule::TooManyParams);
    }
    if results.len() > limits::RESULTS {
        return Err(Rule::TooManyResults);
    }
    if is_c && results.len() > 1 {
        return fail("a C function has at most one result");
    }
    for param in params.iter().chain(results) {
        match param {
            Param::Value(Type::Void) => return fail("a parameter or result cannot be void"),
            Param::Value(_) => {}
            _ if !is_c => return fail("only C functions pass narrow integers and structs"),
            Param::Struct(layout) if !layout.is_valid() => {
                return fail(
                    "a struct needs an alignment of 1, 2, 4 or 8, a size that is a multiple of it \
                     from 1 to 16384, and its fields inside it",
                );
            }
            Param::Narrow(_) | Param::Struct(_) => {}
        }
    }
    match signature.fixed_params.map(|fixed| params.get(usize::from(fixed)..)) {
        None => Ok(()),
        Some(_) if !is_c => fail("only C functions are variadic"),
        Some(None) => fail("it has fewer parameters than it says are fixed"),
        Some(Some(rest)) if rest.contains(&Param::Value(Type::F32)) => {
            fail("C passes variadic floats as f64")
        }
        Some(Some(_)) => Ok(()),
    }
}
