//! What patterns may ask about a value: above all, whether it can be computed where it is used.

use super::{Input, Selector};
use crate::abi::{Direction, Reg, RegClass, RegSet};
use crate::backend::mach::Mach;
use crate::backend::{Isa, ReturnAddress, Variable};
use crate::ir::{
    Access, BinaryOp, Conversion, Effects, Entity, Lowered, Mutability, Op, SymbolId, Table, Type,
    Value,
};

/// Unoptimised code may have a chain of any length, and each link would walk all those before it.
const LONGEST_CONVERSION_CHAIN: u32 = 8;

/// A comparison this far along a chain is no pattern, so that an ISA may match tests by recursion.
const LONGEST_COMPARISON_CHAIN: u8 = 4;

#[derive(Clone, Copy)]
pub(super) struct ValueFacts {
    pub ty: Type,
    /// Whether an instruction that is already selected reads it.
    pub needed: bool,
    /// The number of its uses, saturating.
    pub uses: u8,
    /// How many comparisons, each of the one before, end in it.
    pub comparisons: u8,
    /// Its place among the instructions of its block.
    pub index: u32,
    /// Changes at each block, and after each instruction that may write.
    pub memory: u32,
    /// Changes at each block, and at each instruction that may change registers wholesale.
    pub stretch: u32,
    /// The value whose register it shares.
    pub alias: Option<Value>,
    /// Its virtual register.
    pub number: Option<u32>,
}

impl ValueFacts {
    pub const fn new(ty: Type) -> ValueFacts {
        ValueFacts {
            ty,
            needed: false,
            uses: 0,
            comparisons: 0,
            index: 0,
            memory: 0,
            stretch: 0,
            alias: None,
            number: None,
        }
    }
}

/// Fills in `values`, and what the frame needs. Returns the registers that values could be in, and
/// whether any value is a root.
pub(super) fn gather<T>(
    Input { env, func, layout, .. }: Input<'_>,
    values: &mut Table<Value, ValueFacts>,
    mach: &mut Mach<T>,
) -> (RegSet, bool) {
    values.clear();
    for index in 0..func.value_count() {
        values.push(ValueFacts::new(func.ty(Value::new(index))));
    }
    let slow_calls_use_frame = env.facts.return_address == ReturnAddress::Register;
    let (mut memory, mut stretch, mut types) = (0, 0, 0u8);
    for (index, &block) in layout.order.iter().enumerate() {
        (memory, stretch) = (memory + 1, stretch + 1);
        let mut uses_frame = func.handler(block).is_some();
        for &param in func.params(block) {
            types |= 1 << func.ty(param) as u8;
        }
        for (&inst, place) in func.insts(block).iter().zip(0..) {
            types |= 1 << func.ty(inst) as u8;
            for &arg in func.args(inst) {
                values[arg].uses = values[arg].uses.saturating_add(1);
            }
            match func.op(inst) {
                Op::Convert(_) => values[inst].comparisons = values[func.args(inst)[0]].comparisons,
                Op::Compare(_) => {
                    let before = func
                        .args(inst)
                        .iter()
                        .map(|&arg| values[arg].comparisons % LONGEST_COMPARISON_CHAIN);
                    values[inst].comparisons = before.max().unwrap_or(0) + 1;
                }
                Op::Call(_) | Op::Lowered(Lowered::SetRegister(_)) => {
                    (stretch, uses_frame) = (stretch + 1, true);
                }
                Op::Lowered(Lowered::FrameAddress(area)) => {
                    mach.needs.note(area);
                    uses_frame = true;
                }
                // A raise with one operand goes through a stub.
                Op::Raise(_) if func.args(inst).len() > 1 => {}
                op @ (Op::Poll
                | Op::Lowered(Lowered::Reserve { .. })
                | Op::Check(_)
                | Op::Raise(_)) => {
                    stretch += u32::from(!matches!(op, Op::Check(_)));
                    mach.needs.slow_calls = true;
                    uses_frame |= slow_calls_use_frame;
                }
                _ => {}
            }
            let facts = &mut values[inst];
            (facts.index, facts.memory, facts.stretch) = (place, memory, stretch);
            memory += u32::from(func.effects(inst).any(Effects::WRITES));
        }
        mach.blocks[index].uses_frame = uses_frame;
    }
    let has = |ty: Type| types >> ty as u8 & 1 != 0;
    let has_floats = has(Type::F32) || has(Type::F64);
    let registers =
        if has_floats { env.allocatable } else { env.allocatable.in_class(RegClass::Int) };
    (registers, has(Type::Val))
}

impl<'a, I: Isa> Selector<'a, I> {
    /// The ISA.
    pub fn isa(&self) -> &'a I {
        self.isa
    }

    /// The type of a value or temporary.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.memory.values[value].ty
    }

    /// Whether an instruction that is already selected reads `value`.
    #[inline]
    pub fn is_needed(&self, value: Value) -> bool {
        self.memory.values[value].needed
    }

    /// Whether the instruction being selected is the only user of `value`, as far as it knows.
    #[inline]
    pub fn is_used_once(&self, value: Value) -> bool {
        self.memory.values[value].uses == 1
    }

    /// Whether the module defines a symbol, so that it is known to lie in the same executable.
    pub fn is_defined_here(&self, symbol: SymbolId) -> bool {
        self.neighbours.definitions.contains_key(&self.func.symbols()[symbol])
    }

    /// The value that `value` has the bits of, looking through conversions that emit nothing.
    #[inline]
    pub fn underlying(&self, mut value: Value) -> Value {
        use Conversion::{Immediate, SignExtend, ToInt, Truncate, ZeroExtend};
        let (func, word) = (self.func, self.env.word);
        let mut steps = 0..LONGEST_CONVERSION_CHAIN;
        while let Op::Convert(ToInt | Immediate | SignExtend | ZeroExtend | Truncate) =
            func.op(value)
            && steps.next().is_some()
            && let [x] = *func.args(value)
            && func.ty(x).bytes(word) == func.ty(value).bytes(word)
        {
            value = x;
        }
        value
    }

    /// The bits of `value`, if it is a constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<i64> {
        self.func.constant(self.underlying(value))
    }

    /// The low 32 bits of `value`, if it is a constant.
    #[inline]
    pub fn constant32(&self, value: Value) -> Option<i32> {
        self.constant(value).map(|bits| bits as i32)
    }

    /// The operands of `op`, swapped if it allows that and the first is a constant.
    pub fn constant_second(&self, op: BinaryOp, x: Value, y: Value) -> (Value, Value) {
        if op.is_commutative() && self.constant(x).is_some() { (y, x) } else { (x, y) }
    }

    /// Another base and offset for the same 32-bit address, if `pointer` is a sum with a constant
    /// that can join the offset: because the total `fits`, or the base is a part of the frame.
    pub fn displaced(
        &self,
        pointer: Value,
        offset: i32,
        fits: impl Fn(i32) -> bool,
    ) -> (Value, i32) {
        if let Some((Op::Offset | Op::Binary(BinaryOp::Add), &[base, addend])) =
            self.pattern(pointer)
            && let Some(total) = self.constant32(addend).map(|addend| addend.wrapping_add(offset))
            && (fits(total) || matches!(self.func.op(base), Op::Lowered(Lowered::FrameAddress(_))))
        {
            return (base, total);
        }
        (pointer, offset)
    }

    /// If `base` is a symbol's address: the symbol, an addend and an offset that `fits`, for the same
    /// address. The addend is 0 if it can be, so that accesses to one datum share a literal.
    pub fn within_symbol(
        &self,
        base: Value,
        offset: i32,
        fits: impl Fn(i32) -> bool,
    ) -> Option<(SymbolId, i32, i32)> {
        let Op::Symbol(symbol, addend) = self.func.op(base) else { return None };
        let total = addend.wrapping_add(offset);
        Some(if fits(total) { (symbol, 0, total) } else { (symbol, total, 0) })
    }

    /// The operation and operands of `value`, if computing it again in the instruction being
    /// selected is right, and keeps no operand alive across a call.
    #[inline]
    pub fn pattern(&self, value: Value) -> Option<(Op, &'a [Value])> {
        let value = self.underlying(value);
        let (op, args) = (self.func.op(value), self.func.args(value));
        let is_arithmetic = self.memory.values[value].comparisons < LONGEST_COMPARISON_CHAIN
            && op.is_computation()
            && !matches!(op, Op::Convert(_));
        // Wherever an index is scaled, it costs no more to keep the index than the product.
        let scales = op == Op::Binary(BinaryOp::Shl) && self.func.constant(args[1]).is_some();
        (op.is_constant() || scales || (is_arithmetic && self.is_in_stretch(value)))
            .then_some((op, args))
    }

    /// Like [`Selector::pattern`], if nothing else wants the value, so that folding saves work.
    #[inline]
    pub fn sole_pattern(&self, value: Value) -> Option<(Op, &'a [Value])> {
        self.pattern(value).filter(|_| self.is_sole_use(value))
    }

    /// The pointer and manner of a load that the instruction being selected may do in its place.
    /// If it does, it must say [`Selector::reads_memory`].
    #[inline]
    pub fn foldable_load(&self, value: Value) -> Option<(Value, Access)> {
        let load = self.underlying(value);
        let Op::Load(access) = self.func.op(load) else { return None };
        let is_current = self.memory.values[load].memory == self.memory.values[self.current].memory;
        (is_current && access.mutability != Mutability::Volatile && self.is_sole_use(value))
            .then(|| (self.func.args(load)[0], access))
    }

    /// The pinned register that still holds a value or temporary, if one does. An instruction that uses it
    /// must say [`Selector::reads_memory`], to stay on the right side of writes to it.
    #[inline]
    pub fn pinned(&self, value: Value) -> Option<Reg> {
        if value.index() >= self.func.value_count() {
            return None;
        }
        let reg = match (self.func.op(value), &self.env.heap) {
            (Op::Lowered(Lowered::Register(reg)), _) => reg,
            (Op::Lowered(Lowered::Reserve { .. }), Some(heap)) => match heap.pointer {
                Variable::Register(reg) if heap.direction == Direction::Down => reg,
                _ => return None,
            },
            _ => return None,
        };
        self.is_in_stretch(value).then_some(reg)
    }

    #[inline]
    fn is_in_stretch(&self, value: Value) -> bool {
        self.memory.values[value].stretch == self.memory.values[self.current].stretch
    }

    fn is_sole_use(&self, mut value: Value) -> bool {
        let underlying = self.underlying(value);
        while value != underlying && self.is_used_once(value) {
            value = self.func.args(value)[0];
        }
        self.is_used_once(value)
    }
}
