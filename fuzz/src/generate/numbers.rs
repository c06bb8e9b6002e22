//! Arithmetic, comparisons and conversions.

use super::body::{Body, Item};
use tamarack::ir::Type::{F32, F64, I32, I64, Val, Word};
use tamarack::ir::{BinaryOp, Cond, Conversion, FloatCond, Op, Overflow, Type, UnaryOp, Value};

const INTEGERS: [Type; 3] = [Word, I32, I64];

impl Body<'_, '_> {
    pub fn integer_type(&mut self) -> Type {
        Some(self.any_type()).filter(|ty| ty.is_int()).unwrap_or(Word)
    }

    pub fn number_type(&mut self) -> Type {
        Some(self.any_type()).filter(|&ty| ty != Val).unwrap_or(Word)
    }

    /// Computes a small expression, whose inner nodes have no other use.
    pub fn arithmetic(&mut self) {
        let (ty, depth) = (self.any_type(), self.dice.range(1, 3));
        let result = self.expression(ty, depth);
        self.remember(result);
    }

    pub fn binary_op(&mut self, ty: Type) -> BinaryOp {
        use BinaryOp::{Add, And, Or, Shl, Sub, Xor};
        if ty.is_int() && self.dice.one_in(3) {
            return self.dice.pick(&[Add, Sub, And, Or, Xor, Shl]);
        }
        let ops = BinaryOp::ALL.iter().filter(|op| op.is_float() == ty.is_float());
        *self.dice.pick_among(ops).expect("every number has operations")
    }

    fn expression(&mut self, ty: Type, depth: usize) -> Value {
        let Some(depth) = depth.checked_sub(1) else { return self.value(ty) };
        match if ty == Val { 7 } else { self.dice.below(10) } {
            0..=4 => {
                let (op, x) = (self.binary_op(ty), self.expression(ty, depth));
                let y = self.right_operand(op, ty, depth);
                let (x, y) = if self.dice.one_in(6) { (y, x) } else { (x, y) };
                self.b.binary(op, x, y)
            }
            5 | 6 => {
                let ops = UnaryOp::ALL.iter().filter(|op| op.is_float() == ty.is_float());
                let op = *self.dice.pick_among(ops).expect("every number has operations");
                let x = self.expression(ty, depth);
                self.b.unary(op, x)
            }
            7 => {
                let (condition, x, y) = (self.condition(), self.operand(ty), self.operand(ty));
                self.b.select(condition, x, y)
            }
            8 if ty.is_int() => {
                let holds = self.comparison();
                self.b.resize(ty, false, holds)
            }
            _ => self.conversion(ty, depth),
        }
    }

    fn right_operand(&mut self, op: BinaryOp, ty: Type, depth: usize) -> Value {
        use BinaryOp::{Rotl, Rotr, SShr, Shl, UShr};
        let width = i64::from(ty.bits(self.plan.word()));
        match self.dice.below(6) {
            0 | 1 if matches!(op, Shl | UShr | SShr | Rotl | Rotr) => {
                let any = self.dice.below(width as usize) as i64;
                let edges = [any, any, any, 0, 1, 31, 32, 33, width - 1, width, width + 1, -1];
                let count = self.b.constant(ty, self.dice.pick(&edges));
                if self.dice.one_in(4) { self.b.opaque(count) } else { count }
            }
            0 | 1 => self.constant(ty),
            2 => self.expression(ty, depth),
            3 => self.load(ty),
            _ => self.value(ty),
        }
    }

    fn conversion(&mut self, to: Type, depth: usize) -> Value {
        let from = self.dice.pick(&[Word, I32, I64, F32, F64]);
        let (x, signed) = (self.expression(from, depth), self.dice.one_in(2));
        let can_bitcast = matches!((from, to), (I32, F32) | (F32, I32) | (I64, F64) | (F64, I64));
        let conversion = match (from.is_int(), to.is_int()) {
            _ if can_bitcast && self.dice.one_in(2) => {
                let x = self.settled(x);
                let cast = self.b.convert(Conversion::Bitcast, to, x);
                self.exact.insert(cast);
                return cast;
            }
            (true, true) => return self.b.resize(to, signed, x),
            (true, false) if signed => Conversion::SignedToFloat,
            (true, false) => Conversion::UnsignedToFloat,
            (false, true) if signed => Conversion::FloatToSigned,
            (false, true) => Conversion::FloatToUnsigned,
            (false, false) if from == to => return x,
            (false, false) => Conversion::FloatResize,
        };
        self.b.convert(conversion, to, x)
    }

    /// The `word` 0 or 1.
    fn comparison(&mut self) -> Value {
        let ty = self.any_type();
        let x = if ty != Val && self.dice.one_in(5) { self.load(ty) } else { self.value(ty) };
        let y = if self.dice.one_in(16) { x } else { self.operand(ty) };
        let (x, y) = if self.dice.one_in(6) { (y, x) } else { (x, y) };
        match ty {
            Val if self.dice.one_in(2) => self.b.tag(x, 1),
            Val => self.b.compare(self.dice.pick(&[Cond::Eq, Cond::Ne]), x, y),
            F32 | F64 => self.b.float_compare(self.dice.pick(FloatCond::ALL), x, y),
            _ => match self.dice.below(8) {
                0..=4 => self.b.compare(self.dice.pick(Cond::ALL), x, y),
                5 => {
                    let common = self.b.and(x, y);
                    self.b.compare(self.dice.pick(Cond::ALL), common, 0)
                }
                6 => self.compare_near_constant(ty),
                _ => {
                    let (result, overflows) = self.b.checked(self.dice.pick(Overflow::ALL), x, y);
                    self.remember(result);
                    overflows
                }
            },
        }
    }

    /// Compares with a constant a value that is within one of it, so that a bound off by one shows.
    fn compare_near_constant(&mut self, ty: Type) -> Value {
        let bound = self.dice.integer(ty.bits(self.plan.word()));
        let near = self.b.constant(ty, bound.wrapping_add(self.dice.pick(&[0, 1, -1])));
        let hidden = self.b.opaque(near);
        self.b.compare(self.dice.pick(Cond::ALL), hidden, bound)
    }

    /// An integer to branch on.
    pub fn condition(&mut self) -> Value {
        let ty = self.integer_type();
        match self.dice.below(10) {
            0..=4 => self.comparison(),
            5 => {
                let holds = self.comparison();
                self.remember(holds)
            }
            6 => {
                let (first, second) = (self.comparison(), self.comparison());
                let op = self.dice.pick(&[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]);
                self.b.binary(op, first, second)
            }
            7 => {
                let holds = self.comparison();
                if self.dice.one_in(2) {
                    self.b.xor(holds, 1)
                } else {
                    self.b.compare(Cond::Eq, holds, 0)
                }
            }
            8 => {
                let (x, bit) =
                    (self.value(ty), self.dice.below(ty.bits(self.plan.word()) as usize));
                self.b.and(x, 1 << bit)
            }
            _ => self.value(ty),
        }
    }

    /// A condition that holds about once in `count` times, a power of two.
    pub fn seldom(&mut self, count: usize) -> Value {
        let ty = self.integer_type();
        let x = self.value(ty);
        let low = self.b.and(x, count as i64 - 1);
        self.b.compare(Cond::Eq, low, self.dice.range(1, count - 1) as i64)
    }

    /// Repeats a computation, for common subexpressions.
    pub fn recompute(&mut self) {
        let original = self.recall(|b, item| match item {
            Item::Number(value) if b.func().effects(value) == <_>::default() => {
                Some(value).filter(|_| !matches!(b.func().op(value), Op::Param(_) | Op::Result(_)))
            }
            _ => None,
        });
        if let Some(original) = original {
            let func = self.b.func();
            let (op, ty, args) =
                (func.op(original), func.ty(original), func.args(original).to_vec());
            let copy = self.b.inst(op, ty, &args);
            self.remember(copy);
        }
    }

    /// The patterns that simplification and selection look for, and near misses.
    pub fn idiom(&mut self) {
        let ty = self.integer_type();
        let (x, y) = (self.value(ty), self.value(ty));
        let width = ty.bits(self.plan.word()) as usize;
        let result = match self.dice.below(9) {
            0 => {
                let (first, second) = (self.binary_op(ty), self.binary_op(ty));
                let (inner, outer) = (self.right_operand(first, ty, 0), self.constant(ty));
                let partial = self.b.binary(first, x, inner);
                let second = if self.dice.one_in(2) { first } else { second };
                self.b.binary(second, partial, self.dice.pick(&[outer, outer, inner, x]))
            }
            1 => {
                let shifts = [BinaryOp::Shl, BinaryOp::UShr, BinaryOp::SShr];
                let (count, other) = (self.dice.below(width) as i64, self.dice.below(width) as i64);
                let shifted = self.b.binary(self.dice.pick(&shifts), x, count);
                self.b.binary(self.dice.pick(&shifts), shifted, self.dice.pick(&[count, other]))
            }
            2 => {
                let scaled = self.b.shl(y, self.dice.below(5) as i64);
                let sum = self.b.binary(self.dice.pick(&[BinaryOp::Add, BinaryOp::Sub]), x, scaled);
                self.b.add(sum, self.dice.integer(34))
            }
            3 => {
                let ops = BinaryOp::ALL.iter().filter(|op| op.is_division());
                let op = *self.dice.pick_among(ops).expect("there are divisions");
                self.b.binary(op, x, self.dice.integer(width as u32))
            }
            4 => {
                let shifted = self.b.ushr(x, self.dice.below(width) as i64);
                self.b.and(shifted, (u64::MAX >> self.dice.below(64)) as i64)
            }
            5 => {
                let ty = self.number_type();
                let (x, y) = (self.value(ty), self.operand(ty));
                let holds = match ty {
                    F32 | F64 => self.b.float_compare(self.dice.pick(FloatCond::ALL), x, y),
                    _ => self.b.compare(self.dice.pick(Cond::ALL), x, y),
                };
                if self.dice.one_in(2) {
                    self.b.select(holds, x, y)
                } else {
                    self.b.select(holds, y, x)
                }
            }
            6 => {
                let ty = self.dice.pick(&[F64, F32]);
                let (x, y, z) = (self.value(ty), self.value(ty), self.value(ty));
                let product = self.b.fmul(x, y);
                self.b.binary(self.dice.pick(&[BinaryOp::FAdd, BinaryOp::FSub]), product, z)
            }
            7 => {
                let (through, to) = (self.dice.pick(&INTEGERS), self.dice.pick(&INTEGERS));
                let mut narrow = self.b.resize(through, self.dice.one_in(2), x);
                if self.dice.one_in(2) {
                    let counts = [UnaryOp::Clz, UnaryOp::Ctz, UnaryOp::Popcount];
                    narrow = self.b.unary(self.dice.pick(&counts), narrow);
                }
                self.b.resize(to, self.dice.one_in(2), narrow)
            }
            _ => return self.tagged_arithmetic(),
        };
        self.remember(result);
    }
}
