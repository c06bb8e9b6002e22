//! Building, reading and changing a heap graph.
//!
//! Every block is a record of two or more `val`s, mutable or not, or at least [`AREA_BYTES`] raw
//! bytes. Its tag says which.

use super::body::{Body, Item};
use super::memory::{AREA_BYTES, Area, Base};
use super::statics::{self, OBJECTS, ROOT_COUNT, ROOTS};
use tamarack::abi::layout;
use tamarack::ir::Type::{Addr, F32, I32, Val, Word};
use tamarack::ir::{Access, BinaryOp, Cond, Value, Width};

const MUTABLE_TAG: i64 = 0;
pub(super) const IMMUTABLE_TAG: i64 = 1;
pub(super) const RAW_TAG: i64 = layout::STRING_TAG as i64;

pub(super) fn header(words: usize, tag: i64) -> i64 {
    layout::header(words as u64, tag as u8)
}

/// What is known about a `val`.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Unknown,
    Immediate,
    Record { fields: usize, mutable: bool },
}

impl Body<'_, '_> {
    /// A `val` that is not in scope yet, made without a safepoint.
    pub fn new_val(&mut self) -> Value {
        match self.dice.below(5) {
            0 => self.b.object(self.dice.pick(&OBJECTS)),
            1 => {
                let number = self.value(Word);
                self.tagged(number)
            }
            _ => {
                let (roots, offset) = self.root();
                self.b.load(Val, roots, offset)
            }
        }
    }

    /// Allocates one block, or several that could share a limit check.
    pub fn allocate(&mut self) {
        if !self.may_collect() {
            return;
        }
        for _ in 0..self.dice.pick(&[1, 1, 1, 2, 2, 3, 6]) {
            let block =
                if self.dice.one_in(5) { self.allocate_raw() } else { self.allocate_record() };
            self.summary.cost += self.repeats;
            match self.dice.below(8) {
                0 | 1 => {
                    let (roots, offset) = self.root();
                    self.b.store_ref(roots, offset, block);
                }
                2 => self.use_fields(),
                3 => self.call_any(),
                4 => self.arithmetic(),
                _ => {}
            }
        }
    }

    fn allocate_record(&mut self) -> Value {
        let count =
            if self.dice.one_in(24) { self.dice.range(7, 256) } else { self.dice.range(2, 5) };
        let mutable = self.dice.one_in(2);
        let mut fields =
            vec![self.b.word(header(count, if mutable { MUTABLE_TAG } else { IMMUTABLE_TAG }))];
        for index in 0..count {
            let repeated = (index > 8).then(|| fields[1 + index % 7]);
            fields.push(repeated.unwrap_or_else(|| self.value(Val)));
        }
        let block = self.b.alloc(&fields);
        if self.dice.one_in(4) {
            // Until the next safepoint a new block needs no barrier, even to refer to itself. An
            // immutable one may be changed too, since nothing has read it.
            self.b.store(block, self.b.word_bytes(), self.dice.pick(&[block, fields[1]]));
        }
        self.scope.push(Item::Val(block, Shape::Record { fields: count, mutable }));
        block
    }

    fn allocate_raw(&mut self) -> Value {
        let word = self.plan.word();
        let mut fields = vec![self.b.word(header((AREA_BYTES / word.bytes()) as usize, RAW_TAG))];
        let mut filled = 0;
        while filled < AREA_BYTES {
            let mut ty = self.number_type();
            if filled % ty.bytes(word) != 0 {
                ty = self.dice.pick(&[I32, F32]);
            }
            let field = self.operand(ty);
            fields.push(self.settled(field));
            filled += ty.bytes(word);
        }
        let block = self.b.alloc(&fields);
        self.remember(block);
        self.remember_raw(block);
        block
    }

    fn remember_raw(&mut self, block: Value) {
        let area = Area { base: Base::Pointer(block), start: 0, bytes: AREA_BYTES, writable: true };
        self.scope.push(Item::Area(area));
    }

    fn record(&mut self) -> Option<(Value, usize, bool)> {
        self.recall(|_, item| match item {
            Item::Val(value, Shape::Record { fields, mutable }) => Some((value, fields, mutable)),
            _ => None,
        })
    }

    /// Reads or writes a field of a record.
    pub fn use_fields(&mut self) {
        let Some((record, fields, mutable)) = self.record() else { return };
        let stored =
            (mutable && self.is_managed() && self.dice.one_in(2)).then(|| self.operand(Val));
        let word_bytes = self.b.word_bytes();
        let (pointer, offset) = if self.dice.one_in(3) {
            let any = self.value(Word);
            let index = self.b.and(any, 1);
            let bytes = self.b.shl(index, i64::from(word_bytes.ilog2()));
            (self.b.offset(record, bytes), 0)
        } else {
            (record, self.dice.below(fields) as i32 * word_bytes)
        };
        if let Some(stored) = stored {
            return self.b.store_ref(pointer, offset, stored);
        }
        let access = if mutable { Access::at(offset) } else { Access::at(offset).immutable() };
        let field = self.b.load(Val, pointer, access);
        self.remember(field);
    }

    /// Finds out what a `val` is, and uses it as that.
    pub fn inspect(&mut self) {
        let value = self.value(Val);
        let is_immediate = self.b.tag(value, 1);
        self.fork(is_immediate, &[], |body, is_immediate| {
            if is_immediate {
                body.scope.push(Item::Val(value, Shape::Immediate));
                return body.tagged_arithmetic();
            }
            let tag = body.b.load(Word, value, Access::at(-body.b.word_bytes()).narrow(Width::U8));
            body.dispatch(tag, &[vec![MUTABLE_TAG], vec![IMMUTABLE_TAG]], &[], |body, arm| {
                if let Some(arm) = arm {
                    body.scope
                        .push(Item::Val(value, Shape::Record { fields: 2, mutable: arm == 0 }));
                    body.use_fields();
                } else {
                    body.remember_raw(value);
                    body.load_any();
                }
                body.statements();
            });
        });
    }

    pub fn use_root(&mut self) {
        let value = self.value(Val);
        let (roots, offset) = self.root();
        let old = self.b.load(Val, roots, offset);
        if self.is_managed() {
            self.b.store_ref(roots, offset, value);
        }
        self.remember(old);
    }

    /// Derives the same address, or takes the same bits, on both sides of what may be a safepoint.
    pub fn relocate(&mut self) {
        let Some((record, ..)) = self.record() else { return };
        let (manner, word_bytes) = (self.dice.below(3), i64::from(self.b.word_bytes()));
        let (zero, step) = (self.b.word(0), self.b.word(word_bytes));
        let (zero, step) = (self.b.opaque(zero), self.b.opaque(step));
        let derive = |body: &mut Self| {
            let derived = match manner {
                0 => {
                    let second = body.b.offset(record, step);
                    body.b.load(Val, second, 0)
                }
                1 => {
                    let same = body.b.offset(record, zero);
                    body.b.reference(same)
                }
                _ => {
                    let bits = body.b.bits(record);
                    let same = body.b.add(bits, zero);
                    body.b.reference(same)
                }
            };
            body.remember(derived)
        };
        let before = derive(self);
        self.dice.pick(&[Self::allocate, Self::call_any, Self::poll, Self::counted_loop])(self);
        let after = derive(self);
        self.observe(before);
        self.observe(after);
    }

    /// Reads one of two fields through an `addr` that is chosen, hidden, merged or stepped.
    pub fn choose_address(&mut self) {
        let (Some((first, ..)), Some((second, ..))) = (self.record(), self.record()) else {
            return;
        };
        let (condition, word_bytes) = (self.condition(), i64::from(self.b.word_bytes()));
        let (x, y) = (self.b.offset(first, 0), self.b.offset(second, word_bytes));
        let chosen = match self.dice.below(4) {
            0 => self.b.select(condition, x, y),
            1 => self.b.opaque(y),
            2 if !self.may_collect() => {
                let cursor = self.b.var(x);
                self.count_up(2, |body, _| {
                    let field = body.b.get(cursor);
                    let (contents, next) =
                        (body.b.load(Val, field, 0), body.b.offset(field, word_bytes));
                    body.b.set(cursor, next);
                    body.observe(contents);
                });
                y
            }
            _ => self.b.if_else(condition, &[Addr], |_| [x], |_| [y])[0],
        };
        let field = self.b.load(Val, chosen, 0);
        self.remember(field);
    }

    pub fn poll(&mut self) {
        if self.may_collect() {
            self.b.poll();
        }
    }

    /// Arithmetic on tagged integers, as a front end would write it.
    pub fn tagged_arithmetic(&mut self) {
        let (x, y) = (self.immediate_bits(), self.immediate_bits());
        let result = match self.dice.below(4) {
            0 => {
                let sum = self.b.add(x, y);
                let bits = self.b.sub(sum, 1);
                self.b.immediate(bits)
            }
            1 => {
                let holds = self.b.compare(self.dice.pick(Cond::ALL), x, y);
                self.tagged(holds)
            }
            _ => {
                let untag = self.dice.pick(&[BinaryOp::SShr, BinaryOp::UShr]);
                let (x, y) = (self.b.binary(untag, x, 1), self.b.binary(untag, y, 1));
                let op = self.binary_op(Word);
                let number = self.b.binary(op, x, y);
                self.tagged(number)
            }
        };
        self.scope.push(Item::Val(result, Shape::Immediate));
    }

    pub fn observe_val(&mut self, value: Value) {
        let digest = if self.is_managed() {
            let depth = self.b.word(self.dice.range(1, 2) as i64);
            self.summary.cost += 4 * self.repeats;
            self.b.call(&statics::walk(), &[value, depth])[0]
        } else {
            self.b.tag(value, self.b.word_bytes() as u8 - 1)
        };
        self.absorb(digest);
    }

    fn immediate_bits(&mut self) -> Value {
        let known = self.recall(|_, item| match item {
            Item::Val(value, Shape::Immediate) => Some(value),
            _ => None,
        });
        let immediate = known.filter(|_| !self.dice.one_in(3)).unwrap_or_else(|| {
            let number = self.operand(Word);
            self.tagged(number)
        });
        self.b.to_int(immediate)
    }

    fn tagged(&mut self, number: Value) -> Value {
        let doubled = self.b.shl(number, 1);
        let bits = self.b.binary(self.dice.pick(&[BinaryOp::Add, BinaryOp::Or]), doubled, 1);
        self.b.immediate(bits)
    }

    fn root(&mut self) -> (Value, i32) {
        (self.b.address(ROOTS), self.dice.below(ROOT_COUNT) as i32 * self.b.word_bytes())
    }
}
