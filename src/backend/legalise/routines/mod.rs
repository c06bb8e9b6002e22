//! Replaces each operation that the target lacks by a short sequence or a call to a routine.
//!
//! Runs before signatures are flattened. On a 32-bit target it leaves only those 64-bit operations
//! that [`wide`] splits. Every target has, at its word size, addition, subtraction,
//! logic, shifts, comparisons and `select`; it is asked about the rest.

mod expand;
mod library;
mod numeric;
mod platform;
#[cfg(test)]
mod tests;

pub(crate) use library::{is_routine, library};
pub use platform::{Operation, PlatformRoutine};

use super::{Editor, lower_each, replace_uses, wide};
use crate::ir::{
    BinaryOp, Block, Callee, Cfg, Cond, Conversion, Function, Op, Operand, Signature, Type,
    UnaryOp, Value, Values, WordSize,
};
use rustc_hash::FxHashMap;

/// What the pass needs to know about the target.
#[derive(Clone, Copy)]
pub(crate) struct Capabilities<'a> {
    /// Whether the target has instructions for an operation on values that fit its registers.
    pub supports: &'a dyn Fn(Operation) -> bool,
    /// The platform's routine for an operation, if it has one and the user wants it.
    pub platform: &'a dyn Fn(Operation) -> Option<PlatformRoutine>,
}

/// Replaces the operations of `func` that `target` lacks.
pub(crate) fn run(func: &mut Function, cfg: &Cfg, target: Capabilities) {
    let (mut replaced, mut calls) = (Vec::new(), FxHashMap::default());
    let is_lacking = |func: &Function, inst| {
        !target.handles(func, func.op(inst), func.ty(inst), func.args(inst))
    };
    let lowered = lower_each(func, cfg, is_lacking, |b, inst| {
        let func = b.func();
        let (op, ty, args) = (func.op(inst), func.ty(inst), Values::from(func.args(inst)));
        replaced.push((inst, Expander { b, target, calls: &mut calls }.expand(op, ty, &args)));
        Ok(())
    });
    lowered.expect("replacing an operation cannot fail");
    replace_uses(func, replaced);
}

impl Capabilities<'_> {
    /// Whether the later passes can deal with an instruction.
    #[inline]
    pub fn handles(self, func: &Function, op: Op, ty: Type, args: &[Value]) -> bool {
        use {BinaryOp::*, Conversion::*};
        let from = match op {
            Op::Unary(_)
            | Op::Binary(_)
            | Op::FloatCompare(_)
            | Op::Overflows(_)
            | Op::Convert(_) => func.ty(args[0]),
            Op::Load(access) if access.unaligned => ty,
            Op::Store(access) if access.unaligned => func.ty(args[1]),
            _ => return true,
        };
        if func.word() == WordSize::Bits32 && (wide::is_wide(from) || wide::is_wide(ty)) {
            return wide::splits(func, op, args);
        }
        match op {
            Op::Unary(UnaryOp::Neg | UnaryOp::Not)
            | Op::Binary(Add | Sub | And | Or | Xor | Shl | UShr | SShr)
            | Op::Convert(SignExtend | ZeroExtend | Truncate | Bitcast)
            | Op::Convert(ToInt | Immediate | Bits | Reference) => true,
            _ => (self.supports)(Operation::new(func.word(), op, from, ty)),
        }
    }
}

/// Emits operations, replacing those that the target lacks, and those in their replacements.
struct Expander<'a, 'f> {
    b: &'a mut Editor<'f>,
    target: Capabilities<'a>,
    /// The results of each block's calls so far. No later pass knows that routines are pure, and a
    /// quotient and a remainder should share one.
    calls: &'a mut FxHashMap<(Option<Block>, Operation, Values), Value>,
}

impl Expander<'_, '_> {
    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if self.target.handles(self.b.func(), op, ty, args) {
            self.b.inst(op, ty, args)
        } else {
            self.expand(op, ty, args)
        }
    }

    fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.emit(Op::Unary(op), self.b.ty(x), &[x])
    }

    fn binary(&mut self, op: BinaryOp, x: Value, y: impl Operand) -> Value {
        let ty = self.b.ty(x);
        let y = y.into_value(self.b, ty);
        self.emit(Op::Binary(op), ty, &[x, y])
    }

    /// Has a routine compute an operation: the platform's if that is wanted, else the library's.
    fn call(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let operation = Operation::new(self.b.func().word(), op, self.b.ty(args[0]), ty);
        let key = (self.b.current_block(), operation, Values::from(args));
        let result = self.calls.get(&key).copied().unwrap_or_else(|| {
            match (self.target.platform)(operation) {
                Some(routine) => self.call_platform(&routine, operation, args),
                None => self.call_symbol(&library::symbol(operation), operation, args),
            }
        });
        self.calls.insert(key, result);
        if ty.is_int() { self.b.resize(ty, false, result) } else { result }
    }

    fn call_symbol(&mut self, symbol: &str, operation: Operation, args: &[Value]) -> Value {
        let is_shift =
            matches!(operation.op, Op::Binary(BinaryOp::Shl | BinaryOp::UShr | BinaryOp::SShr));
        let types = [operation.from, if is_shift { Type::I32 } else { operation.from }];
        let cast = |(&arg, ty): (&Value, Type)| self.b.resize(ty, false, arg);
        let args: Values = args.iter().zip(types).map(cast).collect();
        let is_test = matches!(operation.op, Op::FloatCompare(_));
        let result = if is_test { Type::Word } else { operation.to };
        let signature = Signature::c(&types[..args.len()], &[result]).nogc();
        self.b.call(&Callee::new(symbol, signature), &args)[0]
    }

    /// Calls a routine that follows C's rules, where the IR defines more.
    fn call_platform(
        &mut self,
        routine: &PlatformRoutine,
        operation: Operation,
        args: &[Value],
    ) -> Value {
        match (operation.op, args) {
            (Op::Binary(op @ (BinaryOp::SDiv | BinaryOp::UDiv)), &[x, y]) => {
                // The divisors 0 and -1 may trap. For both, the quotient is `-x & y`.
                let [x, y] = [x, y].map(|arg| self.b.resize(operation.from, false, arg));
                let least_safe = if op == BinaryOp::SDiv { 2 } else { 1 };
                let shifted = self.b.add(y, least_safe - 1);
                let is_safe = self.b.compare(Cond::UGe, shifted, least_safe);
                let divisor = self.b.select(is_safe, y, 1);
                let quotient = self.call_symbol(&routine.symbol, operation, &[x, divisor]);
                let negated = self.b.unary(UnaryOp::Neg, x);
                let special = self.b.and(negated, y);
                self.b.select(is_safe, quotient, special)
            }
            (Op::FloatCompare(_), _) => {
                let answer = self.call_symbol(&routine.symbol, operation, args);
                self.b.compare(routine.holds, answer, 0)
            }
            _ => self.call_symbol(&routine.symbol, operation, args),
        }
    }
}
