//! Addresses and loads: constant offsets go into accesses, and a load takes its value from an
//! earlier load, store or allocation.
//!
//! The state of memory is the last write, and each plain store links to the state before it. A load
//! steps back over the stores that cannot touch its place; two loads that stop at the same state
//! read the same value.

use super::numbering::Key;
use super::{Known, Walk};
use crate::entity::Entity;
use crate::ir::{Access, BinaryOp, Mutability, Op, Type, Value, Width};

/// How many stores a load steps back over.
const MAX_STEPS: usize = 12;

/// How many fields of an allocation a load looks through.
const MAX_FIELDS: usize = 32;

/// A state of memory.
#[derive(Clone, Copy)]
pub(super) struct Write {
    /// The instruction that led to it, unless control flow did.
    inst: Option<Value>,
    before: u32,
}

/// The bytes that an access touches.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    base: Base,
    offset: i64,
    bytes: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Base {
    /// A symbol, by index. Two may be labels of one data item.
    Symbol(usize),
    /// The number of a stack slot's address or of an allocation, which no other of these overlaps.
    Own(Value),
    /// The number of any other pointer.
    Pointer(Value),
}

impl Place {
    fn may_overlap(self, other: Place) -> bool {
        match (self.base, other.base) {
            (a, b) if a == b => {
                self.offset < other.offset + other.bytes && other.offset < self.offset + self.bytes
            }
            (Base::Own(_), Base::Own(_) | Base::Symbol(_)) | (Base::Symbol(_), Base::Own(_)) => {
                false
            }
            _ => true,
        }
    }
}

/// `offset + bytes`, if that is small enough for any relocation or address mode to build on.
pub(super) fn displaced(offset: i32, bytes: i64) -> Option<i32> {
    let sum = bytes.checked_add(offset.into())?;
    (sum.unsigned_abs() < 1 << 20).then_some(sum as i32)
}

impl Walk<'_> {
    /// Moves constants outwards, towards the access that can absorb them.
    pub(super) fn simplify_offset(&mut self, pointer: Value, bytes: Value) -> Option<Value> {
        let (constant, inner) = (self.func.constant(bytes), self.displacement(pointer));
        let (base, index, c) = match (constant, inner) {
            (Some(0), _) => return (self.func.ty(pointer) == Type::Addr).then_some(pointer),
            (Some(c), Some((base, d))) => {
                let sum = self.constant(Type::Word, c.wrapping_add(d));
                return Some(self.make(Op::Offset, Type::Addr, &[base, sum]));
            }
            (Some(_), None) => return None,
            (None, Some((base, c))) => (base, bytes, c),
            (None, None) => self.dissolve(BinaryOp::Add, bytes).map(|(a, c)| (pointer, a, c))?,
        };
        let (element, c) =
            (self.make(Op::Offset, Type::Addr, &[base, index]), self.constant(Type::Word, c));
        Some(self.make(Op::Offset, Type::Addr, &[element, c]))
    }

    /// A pointer as another plus a constant.
    fn displacement(&self, pointer: Value) -> Option<(Value, i64)> {
        match (self.func.op(pointer), self.func.args(pointer)) {
            (Op::Offset, &[base, bytes]) => Some((base, self.func.constant(bytes)?)),
            _ => self.dissolve(BinaryOp::Add, pointer),
        }
    }

    /// Moves the constant part of a load's or store's pointer into its offset.
    pub(super) fn fold_offset(&mut self, inst: Value) {
        let Some((base, bytes)) = self.displacement(self.func.args(inst)[0]) else { return };
        let mut op = self.func.op(inst);
        if let Op::Load(Access { offset, .. })
        | Op::Store(Access { offset, .. })
        | Op::StoreRef(offset) = &mut op
            && let Some(sum) = displaced(*offset, bytes)
        {
            *offset = sum;
            self.func.set_op(inst, op);
            self.func.args_mut(inst)[0] = base;
        }
    }

    /// A new state of memory, of which nothing is known.
    pub(super) fn unknown_memory(&mut self) -> u32 {
        self.tables.writes.push(Write { inst: None, before: 0 });
        self.tables.writes.len() as u32 - 1
    }

    pub(super) fn record_write(&mut self, inst: Value) {
        self.tables.writes.push(Write { inst: Some(inst), before: self.now.memory });
        self.now.memory = self.tables.writes.len() as u32 - 1;
    }

    /// The value of a load that is not volatile.
    pub(super) fn load(&mut self, inst: Value, access: Access) -> Value {
        self.fold_offset(inst);
        let (ty, place) = (self.func.ty(inst), self.place(inst));
        let memory = self.last_write_to(place);
        if access.width == Width::Full
            && self.reuse
            && let Some(value) =
                self.written(place, memory).filter(|&value| self.func.ty(value) == ty)
        {
            self.share(value);
            return value;
        }
        let (kind, base) = match place.base {
            Base::Symbol(index) => (1, index),
            Base::Own(number) | Base::Pointer(number) => (0, number.index()),
        };
        let memory = if access.mutability == Mutability::Immutable { u32::MAX } else { memory };
        let inputs = [(base as u32) << 1 | kind, (place.offset >> 32) as u32, memory];
        let op = Op::Load(Access::at(place.offset as i32).narrow(access.width));
        self.merge(inst, Key { op, ty, inputs }, Known::loaded(access.width, self.any(ty)))
    }

    fn place(&self, inst: Value) -> Place {
        let (func, args) = (&*self.func, self.func.args(inst));
        let (access, ty) = match func.op(inst) {
            Op::Load(access) => (access, func.ty(inst)),
            Op::Store(access) => (access, func.ty(args[1])),
            Op::StoreRef(offset) => (Access::at(offset), Type::Val),
            op => unreachable!("`{}` has no place", op.name()),
        };
        let number = self.number(args[0]);
        let (base, start) = match func.op(number) {
            Op::Symbol(symbol, offset) => (Base::Symbol(symbol.index()), offset),
            Op::Alloc | Op::SlotAddress(_) => (Base::Own(number), 0),
            _ => (Base::Pointer(number), 0),
        };
        let bytes = access.width.bytes(ty, func.word()).into();
        Place { base, offset: i64::from(start) + i64::from(access.offset), bytes }
    }

    /// The earliest state of memory in which `place` surely held what it holds now.
    fn last_write_to(&self, place: Place) -> u32 {
        let mut memory = self.now.memory;
        for _ in 0..MAX_STEPS {
            let Write { inst: Some(inst), before } = self.tables.writes[memory as usize] else {
                break;
            };
            match self.func.op(inst) {
                Op::Store(Access { mutability: Mutability::Mutable, .. })
                    if !self.place(inst).may_overlap(place) =>
                {
                    memory = before
                }
                _ => break,
            }
        }
        memory
    }

    /// The value that was put at exactly this place, if it is still there in this state of memory.
    fn written(&self, place: Place, memory: u32) -> Option<Value> {
        let last = self.tables.writes[memory as usize].inst;
        if let Base::Own(block) = place.base
            && self.func.op(block) == Op::Alloc
        {
            // Nobody else can write to a block that has not escaped. The walk has seen every
            // use that can come before this one, unless it has entered a loop since.
            let note = &self.tables.notes[block];
            if last == Some(block) || (!note.escaped && note.era > self.last_loop) {
                return self.field(block, place);
            }
        }
        let store = last?;
        let is_whole = matches!(
            self.func.op(store),
            Op::Store(Access { width: Width::Full, mutability: Mutability::Mutable, .. })
                | Op::StoreRef(_)
        );
        (is_whole && self.place(store) == place).then(|| self.func.args(store)[1])
    }

    fn field(&self, block: Value, place: Place) -> Option<Value> {
        let start = place.offset + i64::from(self.traits.value_offset?);
        let (fields, mut found) = (self.func.args(block), None);
        let types = fields.iter().take(MAX_FIELDS).map(|&field| self.func.ty(field));
        self.func.word().lay_out(types, |index, offset| {
            if i64::from(offset) == start {
                found = Some(fields[index]);
            }
        });
        found
    }
}
