//! Value numbering: finding an earlier instruction that gives the same result, and deciding
//! whether to use it.

use super::{Known, MAX_DEPTH, Note, Walk};
use crate::entity::Entity;
use crate::ir::{BinaryOp, Conversion, Effects, Op, Type, UnaryOp, Value, eval};

/// All that decides an instruction's result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub op: Op,
    pub ty: Type,
    /// The numbers of its operands, or for a load its place and the state of memory.
    pub inputs: [u32; 3],
}

impl Walk<'_> {
    /// The function's one instance of a constant, which `original` becomes if it is the first.
    pub(super) fn pooled(&mut self, op: Op, ty: Type, original: Option<Value>) -> Value {
        let tables = &mut *self.tables;
        *tables.constants.entry((op, ty)).or_insert_with(|| {
            let value = original.unwrap_or_else(|| self.func.create(op, ty, &[], None));
            tables.notes.grow(value.index() + 1, Note::new(value));
            tables.notes[value].known = match op {
                Op::Const(bits) => Known::exactly(bits),
                _ => Known::of_type(ty, self.func.word()),
            };
            tables.pool.push(value);
            value
        })
    }

    /// The value of a computation. If that takes an instruction, it is `original` or a new one.
    pub(super) fn compute(
        &mut self,
        op: Op,
        ty: Type,
        args: &[Value],
        original: Option<Value>,
    ) -> Value {
        if let Some(bits) = self.fold(op, ty, args) {
            return self.constant(ty, bits);
        }
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            let simpler = self.apply_laws(op, ty, args);
            self.depth -= 1;
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
        let known = self.predict(op, ty, args);
        if let Some(bits) = known.constant() {
            return self.constant(ty, bits);
        }
        let inst = original.unwrap_or_else(|| {
            let inst = self.func.create(op, ty, args, self.position);
            self.tables.notes.push(Note::new(inst))
        });
        let mut inputs = [0; 3];
        for (input, &arg) in inputs.iter_mut().zip(args) {
            *input = self.number(arg).index() as u32;
        }
        if matches!(op, Op::Binary(op) if op.is_commutative()) && inputs[0] > inputs[1] {
            inputs.swap(0, 1);
        }
        let value = self.merge(inst, Key { op, ty, inputs }, known);
        if matches!(op, Op::Convert(Conversion::ToInt | Conversion::Immediate)) && value == inst {
            self.tables.notes[inst].number = self.number(args[0]);
        }
        value
    }

    /// Gives an earlier instruction with the same key if that should stand for `inst`, and
    /// otherwise keeps `inst`.
    pub(super) fn merge(&mut self, inst: Value, key: Key, known: Known) -> Value {
        let (reach, now, block) = (self.reach(inst), self.now, self.block);
        let tables = &mut *self.tables;
        let replaces = |earlier: &Note| match reach {
            Reach::Nowhere => false,
            Reach::Block if earlier.block != block => false,
            Reach::Block | Reach::Era => earlier.era == now.era && earlier.stretch == now.stretch,
            Reach::Stretch => earlier.stretch == now.stretch,
            Reach::Anywhere => true,
        };
        let earlier = tables.available.update(key, self.cfg, self.block, |earlier| {
            earlier.is_none_or(|earlier| !replaces(&tables.notes[earlier])).then_some(inst)
        });
        let value = match earlier {
            Some(earlier) if replaces(&tables.notes[earlier]) => {
                self.share(earlier);
                earlier
            }
            _ => {
                // An address names the same place after a collection, but its bits are others.
                let moved = matches!(key.op, Op::Convert(Conversion::Bits | Conversion::Reference));
                if let Some(earlier) = earlier.filter(|_| !moved) {
                    self.tables.notes[inst].number = self.number(earlier);
                }
                self.keep(inst, known);
                inst
            }
        };
        self.known(value).constant().map_or(value, |bits| self.constant(key.ty, bits))
    }

    fn reach(&self, inst: Value) -> Reach {
        match self.func.op(inst) {
            _ if !self.reuse => Reach::Nowhere,
            _ if self.traits.folds(self.func, inst) => Reach::Block,
            _ if self.func.effects(inst).any(Effects::LOCATES) => Reach::Era,
            // It may be poison until a later test, and the collector must never see that.
            Op::Convert(Conversion::Immediate) => Reach::Era,
            Op::Compare(_) | Op::Tag(_) | Op::Overflows(_) => Reach::Nowhere,
            Op::FloatCompare(_) if self.traits.floats => Reach::Nowhere,
            Op::Binary(op) if op.is_division() || op == BinaryOp::FDiv => Reach::Anywhere,
            Op::Unary(UnaryOp::FSqrt) => Reach::Anywhere,
            Op::Binary(op) if op.is_float() && !self.traits.floats => Reach::Anywhere,
            _ => Reach::Stretch,
        }
    }

    /// The result of a computation on constants.
    fn fold(&self, op: Op, ty: Type, args: &[Value]) -> Option<i64> {
        let x = self.func.constant(args[0])?;
        let bits = [x, args.get(1).map_or(Some(0), |&y| self.func.constant(y))?];
        if matches!(op, Op::Select | Op::Offset | Op::Convert(Conversion::Reference)) {
            return None;
        }
        eval::evaluate(self.func.word(), op, self.func.ty(args[0]), ty, &bits[..args.len()])
    }

    fn apply_laws(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match (op, args) {
            (Op::Unary(op), &[x]) => self.simplify_unary(op, x),
            (Op::Binary(op), &[x, y]) => self.simplify_binary(op, x, y),
            (Op::Compare(cond), &[x, y]) => self.simplify_compare(cond, x, y),
            (Op::Convert(conversion), &[x]) => self.simplify_conversion(conversion, ty, x),
            (Op::Select, &[condition, x, y]) => self.simplify_select(condition, x, y),
            (Op::Offset, &[pointer, bytes]) => self.simplify_offset(pointer, bytes),
            _ => None,
        }
    }

    /// What the result of a computation can be.
    fn predict(&self, op: Op, ty: Type, args: &[Value]) -> Known {
        let (x, any) = (self.known(args[0]), self.any(ty));
        match op {
            Op::Compare(_) | Op::FloatCompare(_) | Op::Overflows(_) => Known::between(0, 1),
            Op::Select if ty.is_int() || ty == Type::Val => {
                self.known(args[1]).union(self.known(args[2]))
            }
            Op::Convert(Conversion::Immediate | Conversion::ToInt) => x,
            _ if !ty.is_int() => any,
            Op::Binary(op) => Known::binary(op, x, self.known(args[1]), self.bits(args[0])),
            Op::Tag(mask) => match x.low_bits(u8::BITS - mask.leading_zeros()) {
                Some(bits) => Known::exactly(bits & i64::from(mask)),
                None => Known::between(0, mask.into()),
            },
            Op::Unary(UnaryOp::Neg) => {
                Known::binary(BinaryOp::Sub, Known::exactly(0), x, self.bits(args[0]))
            }
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => {
                Known::between(0, self.bits(args[0]).into())
            }
            Op::Unary(UnaryOp::Extend8) => Known::any(8),
            Op::Unary(UnaryOp::Extend16) => Known::any(16),
            Op::Convert(Conversion::ZeroExtend)
                if x.min < 0 && self.any(self.func.ty(args[0])) != any =>
            {
                Known { min: 0, max: u32::MAX.into(), ..x }
            }
            Op::Convert(Conversion::SignExtend | Conversion::ZeroExtend | Conversion::Truncate) => {
                if x.is_within(any) {
                    x
                } else {
                    Known { min: any.min, max: any.max, ..x }
                }
            }
            _ => any,
        }
    }
}

/// How far an instruction may be from a later one that it replaces.
#[derive(Clone, Copy)]
enum Reach {
    /// It is a test, which costs less to repeat at a branch than to hold in a register.
    Nowhere,
    /// It is part of an address mode, so free to repeat: both must be in one block and era.
    Block,
    /// No safepoint or call may lie between them.
    Era,
    /// No call may: it would have to be spilled, which costs more than computing it again.
    Stretch,
    Anywhere,
}
