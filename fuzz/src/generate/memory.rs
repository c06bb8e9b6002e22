//! Loads and stores of numbers, in data, slots and raw heap blocks.

use super::body::{Body, Item};
use super::statics::{SCRATCH, TABLE, WINDOW};
use tamarack::ir::Type::{Addr, I32, Val, Word};
use tamarack::ir::{Access, Slot, Type, Value, Width};

/// The least size of an area, and the size of the one that a pointer parameter points at.
pub(super) const AREA_BYTES: u32 = 16;

/// Initialised bytes that a function may use as it likes.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub base: Base,
    /// The distance from the base: a multiple of a word.
    pub start: i32,
    /// A power of two.
    pub bytes: u32,
    pub writable: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Base {
    Symbol(&'static str),
    Slot(Slot),
    /// A `word` or a `val`.
    Pointer(Value),
}

/// An access that can be made again, deriving its address afresh.
#[derive(Clone, Copy)]
pub(super) struct Place {
    area: Area,
    ty: Type,
    access: Access,
    /// A small `word` or `i32`, and how far to shift it.
    index: Option<(Value, i64)>,
}

impl Body<'_, '_> {
    pub fn declare_statics(&mut self) {
        let far = (self.plan.scratch_bytes - WINDOW) as i32;
        for (symbol, start) in [(TABLE, 0), (SCRATCH, far), (SCRATCH, 0)] {
            let (base, writable) = (Base::Symbol(symbol), symbol == SCRATCH);
            self.scope.push(Item::Area(Area { base, start, bytes: WINDOW, writable }));
        }
    }

    /// Of a large slot only the ends are used.
    pub fn declare_slots(&mut self) {
        for _ in 0..self.dice.pick(&[0, 0, 1, 1, 2, 3]) {
            let (mut bytes, mut align) = (AREA_BYTES, self.dice.pick(&[8, 8, 8, 16, 32, 64]));
            if !self.has_large_frame && self.dice.one_in(5) {
                let largest = self.plan.config.largest_object as usize;
                let edge = self.dice.pick(&[128, 256, 512, 1024, 2048, 4096, 8192, 32768, largest]);
                bytes = (edge.min(largest) - 8 * self.dice.below(12)) as u32;
                align = self.dice.pick(&[align, align, align, 256, 4096]);
                self.has_large_frame = bytes + align > 512;
            }
            let slot = self.b.slot(bytes, align);
            let (base, address) = (Base::Slot(slot), self.b.slot_address(slot));
            let hidden = self.b.opaque(address);
            let misalignment = self.b.and(hidden, i64::from(align) - 1);
            self.absorb(misalignment);
            let far = (bytes > AREA_BYTES).then_some(bytes - AREA_BYTES);
            for start in far.into_iter().chain([0]).map(|start| start as i32) {
                self.fill(slot, start);
                self.scope.push(Item::Area(Area {
                    base,
                    start,
                    bytes: AREA_BYTES,
                    writable: true,
                }));
            }
        }
    }

    /// An area that `accept` takes. It must take the scratch data.
    pub fn area(&mut self, accept: impl Fn(&Area, Option<Type>) -> bool) -> Area {
        let area = self.recall(|b, item| match item {
            Item::Area(area @ Area { base: Base::Pointer(pointer), .. }) => {
                accept(&area, Some(b.ty(pointer))).then_some(area)
            }
            Item::Area(area) => accept(&area, None).then_some(area),
            _ => None,
        });
        area.expect("the scratch data is always in scope")
    }

    /// The address of an area's first byte.
    pub fn start_of(&mut self, area: Area) -> Value {
        let base = self.base(area.base);
        self.advance(base, area.start.into(), false)
    }

    pub fn load(&mut self, ty: Type) -> Value {
        let place = self.place(ty, false);
        self.load_from(place)
    }

    pub fn load_any(&mut self) {
        let place = self.any_place(false);
        let loaded = self.load_from(place);
        self.remember(loaded);
    }

    pub fn store_any(&mut self) {
        let place = self.any_place(true);
        let value = self.operand(place.ty);
        self.store_to(place, value);
    }

    pub fn modify_in_place(&mut self) {
        let place = self.any_place(true);
        let (op, operand) = (self.binary_op(place.ty), self.operand(place.ty));
        let old = self.load_from(place);
        let new = self.b.binary(op, old, operand);
        self.store_to(place, new);
        if self.dice.one_in(3) {
            let still_needed = self.dice.pick(&[old, new]);
            self.remember(still_needed);
        }
    }

    /// A load whose only user could fold it, were there not a store or call in between.
    pub fn load_across_store(&mut self) {
        let place = self.any_place(true);
        let old = self.load_from(place);
        if self.dice.one_in(3) {
            self.call_any();
        } else {
            let (new, overlapping) = (self.operand(place.ty), self.place(place.ty, true));
            let target = self.dice.pick(&[place, place, overlapping]);
            self.store_to(target, new);
        }
        let (op, other) = (self.binary_op(place.ty), self.value(place.ty));
        let (result, again) = (self.b.binary(op, other, old), self.load_from(place));
        self.observe(result);
        self.observe(again);
    }

    /// Writes a new slot, and from then on reads it as immutable.
    pub fn freeze(&mut self) {
        if self.repeats > 1 {
            return;
        }
        let slot = self.b.slot(AREA_BYTES, 8);
        self.fill(slot, 0);
        let area = Area { base: Base::Slot(slot), start: 0, bytes: AREA_BYTES, writable: false };
        self.scope.push(Item::Area(area));
        self.load_any();
    }

    fn fill(&mut self, slot: Slot, start: i32) {
        let address = self.b.slot_address(slot);
        for offset in (0..AREA_BYTES as i32).step_by(self.b.word_bytes() as usize) {
            let contents = self.operand(Word);
            self.b.store(address, start + offset, contents);
        }
    }

    /// A place that was used before, or a new one.
    fn any_place(&mut self, writable: bool) -> Place {
        let old = self.recall(|_, item| match item {
            Item::Place(place) if place.area.writable || !writable => Some(place),
            _ => None,
        });
        let ty = self.number_type();
        match old {
            Some(place) if self.dice.one_in(2) => place,
            // The same bytes seen another way, for forwarding stores to loads.
            Some(place) if place.ty.is_int() && self.dice.one_in(3) => {
                let size = |width: Width| width.bytes(place.ty, self.plan.word());
                let widths =
                    Width::ALL.iter().filter(|&&width| size(width) <= size(place.access.width));
                let width = *self.dice.pick_among(widths).expect("the width itself fits");
                Place { access: place.access.narrow(width), ..place }
            }
            _ => {
                let place = self.place(ty, writable);
                self.scope.push(Item::Place(place));
                place
            }
        }
    }

    fn place(&mut self, ty: Type, writable: bool) -> Place {
        let area = self.area(|area, _| area.writable || !writable);
        let narrow = ty.is_int() && self.dice.one_in(3);
        let width = if narrow { self.dice.pick(Width::ALL) } else { Width::Full };
        let size = width.bytes(ty, self.plan.word());
        let mut access = match self.dice.below(12) {
            0..=2 if !area.writable => Access::at(0).immutable(),
            10 => Access::at(0).volatile(),
            11 => Access::at(0).unaligned(),
            _ => Access::at(0),
        };
        let step = if access.unaligned { 1 } else { size.min(self.plan.word().bytes()) };
        let mut room = area.bytes - size;
        let index = self.dice.one_in(3).then(|| {
            let shift = self.dice.range(step.ilog2() as usize, 3) as u32;
            let mask = ((area.bytes / 2) >> shift).max(2) - 1;
            room -= mask << shift;
            (self.small_index(mask, shift), shift.into())
        });
        access.offset =
            area.start + (self.dice.range(0, (room / step) as usize) as u32 * step) as i32;
        Place { area, ty, access: access.narrow(width), index }
    }

    /// An index within `mask`. An `i32` may also have top bits that the shift drops.
    fn small_index(&mut self, mask: u32, shift: u32) -> Value {
        let ty = self.dice.pick(&[Word, Word, I32]);
        let found = self.recall(|b, item| match item {
            Item::Number(value) if b.ty(value) == ty => Some(value),
            _ => None,
        });
        let source = found.unwrap_or_else(|| {
            let any = self.constant(ty);
            self.b.opaque(any)
        });
        let dropped = if ty == I32 { !(u32::MAX >> shift) } else { 0 };
        let index = self.b.and(source, i64::from(mask | dropped));
        self.remember(index)
    }

    fn base(&mut self, base: Base) -> Value {
        match base {
            Base::Symbol(symbol) => self.b.address(symbol),
            Base::Slot(slot) => self.b.slot_address(slot),
            Base::Pointer(pointer) => pointer,
        }
    }

    fn advance(&mut self, pointer: Value, bytes: i64, as_addr: bool) -> Value {
        let bytes = self.b.word(bytes);
        self.advance_by(pointer, bytes, as_addr)
    }

    fn advance_by(&mut self, pointer: Value, bytes: Value, as_addr: bool) -> Value {
        if as_addr || matches!(self.b.ty(pointer), Val | Addr) {
            self.b.offset(pointer, bytes)
        } else {
            self.b.add(pointer, bytes)
        }
    }

    /// A pointer and access for a place, with the constant part divided between them somehow.
    fn address(&mut self, place: Place) -> (Value, Access) {
        let moved = match self.dice.below(8) {
            0..=4 => 0,
            5 | 6 => place.access.offset,
            _ => self.dice.integer(20) as i32 % (1 << 20),
        };
        let mut pointer = match place.area.base {
            Base::Symbol(symbol) if self.dice.one_in(2) => self.b.symbol(Word, symbol, moved),
            base => {
                let base = self.base(base);
                if moved == 0 { base } else { self.advance(base, moved.into(), false) }
            }
        };
        if let Some((index, shift)) = place.index {
            let scaled = self.b.shl(index, shift);
            let (bytes, as_addr) =
                (self.b.resize(Word, self.dice.one_in(2), scaled), self.dice.one_in(4));
            pointer = self.advance_by(pointer, bytes, as_addr);
        }
        (pointer, Access { offset: place.access.offset - moved, ..place.access })
    }

    fn load_from(&mut self, place: Place) -> Value {
        let (pointer, access) = self.address(place);
        let loaded = self.b.load(place.ty, pointer, access);
        self.exact.insert(loaded);
        loaded
    }

    fn store_to(&mut self, place: Place, value: Value) {
        let value = self.settled(value);
        let (pointer, access) = self.address(place);
        self.b.store(pointer, access, value);
    }
}
