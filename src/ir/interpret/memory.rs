//! The address space: code, data, slots and heap blocks, each access checked.

use super::datum::{BlockId, Datum, Epoch, Origin};
use super::heap::Heap;
use super::region::Region;
use super::{Fault, Options};
use crate::ir::{Access, DataKind, Module, Mutability, State, Symbol, Type, Width, WordSize};
use rustc_hash::FxHashMap;
use std::ops::Range;

// All of it fits below 4 GiB. Addresses with the top bit set show up code that takes them as signed.
const CODE: u64 = 0x0001_0000;
const DATA: Range<u64> = 0x1000_0000..0x7000_0000;
const STACK: Range<u64> = 0x7000_0000..0xb000_0000;
const HEAP: Range<u64> = 0xb000_0000..0xffff_0000;

/// The distance between the addresses of two functions.
const CODE_STRIDE: u64 = 16;
/// The least distance between two data items or slots, so that running off one misses the next.
const GAP: u64 = 256;

/// A program's memory and runtime variables, as host functions and the interpreter's caller see them.
pub struct Memory {
    word: WordSize,
    options: Options,
    pub(super) epoch: Epoch,
    /// Functions and imports, by ascending address.
    code: Vec<Symbol>,
    addresses: FxHashMap<Symbol, u64>,
    data: Vec<Static>,
    slots: Vec<Region>,
    pub(super) heap: Heap,
    variables: FxHashMap<State, Datum>,
    /// References that the host holds.
    kept: Vec<Origin>,
}

struct Static {
    region: Region,
    kind: DataKind,
    roots: Vec<Range<u32>>,
}

#[derive(Clone, Copy)]
enum Place {
    Data(usize),
    Slot(usize),
    Heap(BlockId),
}

/// For host functions.
impl Memory {
    /// The size of a word.
    pub fn word(&self) -> WordSize {
        self.word
    }

    /// The address of a symbol that the module defines or uses, or that the host defines.
    pub fn address(&self, symbol: &str) -> Option<Datum> {
        self.addresses.get(symbol).map(|&address| self.pointer(address))
    }

    /// Does what the `load` operation does.
    pub fn load(&mut self, ty: Type, at: Datum, access: impl Into<Access>) -> Result<Datum, Fault> {
        let access = access.into();
        let (place, range) = self.locate_access(at, ty, access)?;
        let region = self.region_mut(place);
        if access.mutability == Mutability::Immutable {
            region.freeze(range.clone());
        }
        let Datum { bits, origin } = region.read(range);
        let bits = match access.width {
            Width::S8 => (bits as i8).into(),
            Width::S16 => (bits as i16).into(),
            Width::S32 => (bits as i32).into(),
            _ => bits,
        };
        let origin = match ty {
            Type::Val => origin.referenced(self.epoch).ok_or(Fault::Unscanned)?,
            _ => origin.located(self.epoch),
        };
        Ok(Datum { bits: ty.wrap(self.word, bits), origin })
    }

    /// Does what the `store` operation does with a value of type `ty`.
    pub fn store(
        &mut self,
        ty: Type,
        at: Datum,
        access: impl Into<Access>,
        x: Datum,
    ) -> Result<(), Fault> {
        let (place, range) = self.locate_access(at, ty, access.into())?;
        self.write(place, range, x, false)
    }

    /// Does what the `store_ref` operation does.
    pub fn store_ref(&mut self, at: Datum, offset: i32, x: Datum) -> Result<(), Fault> {
        let (place, range) = self.locate_access(at, Type::Val, offset.into())?;
        self.write(place, range, x, true)
    }

    /// The bytes that start at a pointer.
    pub fn bytes(&self, at: Datum, count: u64) -> Result<&[u8], Fault> {
        if count == 0 {
            return Ok(&[]);
        }
        let (place, range) = self.locate(at, 0, count)?;
        Ok(self.region(place).bytes(range))
    }

    /// Overwrites the bytes that start at a pointer.
    pub fn set_bytes(&mut self, at: Datum, bytes: &[u8]) -> Result<(), Fault> {
        if bytes.is_empty() {
            return Ok(());
        }
        let (place, range) = self.locate(at, 0, bytes.len() as u64)?;
        self.writable(place, &range)?.write_bytes(range.start, bytes)
    }

    /// A reference to a new block of zeros, of which the header is part. Only barriered stores may
    /// put references in it.
    pub fn allocate(&mut self, bytes: u64) -> Result<Datum, Fault> {
        let block = self.heap.allocate(self.word, bytes, None)?;
        Ok(self.reference(block))
    }

    /// Keeps the block of a reference for as long as the interpreter lives. A host function that
    /// holds a reference after it has returned needs this.
    pub fn keep(&mut self, datum: Datum) {
        if datum.is_reference() {
            self.kept.push(datum.origin);
        }
    }

    /// A runtime variable. One that was never set is undefined.
    pub fn state(&self, variable: State) -> Datum {
        self.variables.get(&variable).copied().unwrap_or(Datum::UNDEFINED)
    }

    /// Sets a runtime variable.
    pub fn set_state(&mut self, variable: State, x: Datum) {
        self.variables.insert(variable, Datum { origin: x.origin.located(self.epoch), ..x });
    }
}

/// For the interpreter.
impl Memory {
    /// Lays out a module. Its functions come first in the code, in order.
    pub(super) fn new(module: &Module, options: &Options) -> Result<Memory, Fault> {
        let (word, shift) = (module.word(), options.address_shift());
        let mut memory = Memory {
            word,
            options: options.clone(),
            epoch: 0,
            code: Vec::new(),
            addresses: FxHashMap::default(),
            data: Vec::new(),
            slots: Vec::new(),
            heap: Heap::new(HEAP.start + shift..HEAP.end, options.heap_bytes.min(HEAP.end)),
            variables: FxHashMap::default(),
            kept: Vec::new(),
        };
        for function in module.functions() {
            memory.resolve(&function.name);
        }
        let mut end = DATA.start + shift;
        for data in module.data() {
            let start = place_after(end, data.align);
            end = start + data.size();
            if end > DATA.end {
                return Err(Fault::OutOfMemory);
            }
            let mut region = Region::zeroed(word, start, data.size() as usize);
            region.write_bytes(0, data.leading_bytes())?;
            let labels = data.labels().iter();
            memory
                .addresses
                .extend(labels.map(|l| (l.symbol.clone(), start + u64::from(l.offset))));
            let roots = data.root_ranges().to_vec();
            memory.data.push(Static { region, kind: data.kind, roots });
        }
        for (index, data) in module.data().iter().enumerate() {
            for pointer in data.pointers() {
                let target = memory.resolve(&pointer.target).bits + i64::from(pointer.addend);
                let offset = pointer.offset as usize;
                let range = offset..offset + word.bytes() as usize;
                memory.data[index].region.write(range, target.into())?;
            }
        }
        Ok(memory)
    }

    /// The address of a symbol. One that is not yet known is taken for imported code.
    pub(super) fn resolve(&mut self, symbol: &Symbol) -> Datum {
        self.address(symbol.as_str()).unwrap_or_else(|| {
            let address = self.code_start() + self.code.len() as u64 * CODE_STRIDE;
            self.code.push(symbol.clone());
            self.addresses.insert(symbol.clone(), address);
            self.pointer(address)
        })
    }

    /// The index and name of the function or import at an address.
    pub(super) fn code_at(&self, pointer: Datum) -> Result<(usize, &Symbol), Fault> {
        let address = Type::Word.unsigned(self.word, pointer.known()?.bits);
        let distance = address.wrapping_sub(self.code_start());
        let index = (distance / CODE_STRIDE) as usize;
        match self.code.get(index) {
            Some(symbol) if distance.is_multiple_of(CODE_STRIDE) => Ok((index, symbol)),
            _ => Err(Fault::NotCode(address)),
        }
    }

    /// The address of new writable bytes, like those of a data item.
    pub(super) fn reserve(&mut self, bytes: u64) -> Result<Datum, Fault> {
        let bottom = DATA.start + self.options.address_shift();
        let start =
            place_after(self.data.last().map_or(bottom, |it| it.region.end()), self.word.bytes());
        if bytes > DATA.end.saturating_sub(start).min(self.options.heap_bytes) {
            return Err(Fault::OutOfMemory);
        }
        let region = Region::undefined(self.word, start, bytes as usize);
        self.data.push(Static { region, kind: DataKind::Writable, roots: Vec::new() });
        Ok(self.pointer(start))
    }

    /// Passes a safepoint.
    pub(super) fn advance(&mut self) {
        self.epoch = self.epoch.wrapping_add(1);
    }

    /// Does what the `alloc` operation does.
    pub(super) fn alloc(&mut self, fields: &[(Type, Datum)]) -> Result<Datum, Fault> {
        self.advance();
        let mut offsets = Vec::with_capacity(fields.len());
        let types = fields.iter().map(|field| field.0);
        let bytes = self.word.lay_out(types, |_, offset| offsets.push(offset as usize));
        let block = self.heap.allocate(self.word, bytes.into(), Some(self.epoch))?;
        for (&(ty, x), offset) in fields.iter().zip(offsets) {
            let range = offset..offset + ty.bytes(self.word) as usize;
            self.write(Place::Heap(block), range, x, false)?;
        }
        Ok(self.reference(block))
    }

    /// Frees unreachable blocks, if enough were allocated since the last time.
    pub(super) fn collect_if_due(&mut self, values: &[Datum]) -> Result<(), Fault> {
        if self.heap.wants_collection() {
            let regions = self.data.iter().map(|data| &data.region).chain(&self.slots);
            let stored = regions.flat_map(Region::origins).chain(&self.kept).copied();
            let held = values.iter().chain(self.variables.values()).map(|datum| datum.origin);
            self.heap.collect(self.word, stored.chain(held))?;
        }
        Ok(())
    }

    pub(super) fn slot_count(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn slot_address(&self, index: usize) -> Datum {
        self.pointer(self.slots[index].start)
    }

    /// Adds a slot of undefined bytes.
    pub(super) fn push_slot(&mut self, bytes: u32, align: u32) -> Result<(), Fault> {
        let start = self.next_slot(bytes, align)?;
        self.slots.push(Region::undefined(self.word, start, bytes as usize));
        Ok(())
    }

    /// The bytes of a struct that is passed by value.
    pub(super) fn copy_struct(&self, at: Datum, bytes: u32) -> Result<Region, Fault> {
        let (place, range) = self.locate(at, 0, bytes.into())?;
        Ok(self.region(place).copy(range))
    }

    /// Adds a slot that holds a copied struct, and returns its address.
    pub(super) fn push_struct(&mut self, mut copy: Region, align: u32) -> Result<Datum, Fault> {
        copy.start = self.next_slot(copy.size() as u32, align)?;
        self.slots.push(copy);
        Ok(self.slot_address(self.slots.len() - 1))
    }

    pub(super) fn pop_slots(&mut self, remaining: usize) {
        self.slots.truncate(remaining);
    }

    fn next_slot(&self, bytes: u32, align: u32) -> Result<u64, Fault> {
        let bottom = STACK.start + self.options.address_shift();
        let start = place_after(self.slots.last().map_or(bottom, Region::end), align);
        if start + u64::from(bytes) > STACK.end { Err(Fault::StackOverflow) } else { Ok(start) }
    }

    fn code_start(&self) -> u64 {
        CODE + self.options.address_shift()
    }

    fn pointer(&self, address: u64) -> Datum {
        Type::Word.wrap(self.word, address as i64).into()
    }

    fn reference(&self, block: BlockId) -> Datum {
        let start = self.heap.blocks[block].region.start;
        let address = start.wrapping_add_signed(self.options.value_offset(self.word).into());
        Datum { origin: Origin::Reference(block), ..self.pointer(address) }
    }

    fn region(&self, place: Place) -> &Region {
        match place {
            Place::Data(index) => &self.data[index].region,
            Place::Slot(index) => &self.slots[index],
            Place::Heap(block) => &self.heap.blocks[block].region,
        }
    }

    fn region_mut(&mut self, place: Place) -> &mut Region {
        match place {
            Place::Data(index) => &mut self.data[index].region,
            Place::Slot(index) => &mut self.slots[index],
            Place::Heap(block) => &mut self.heap.blocks[block].region,
        }
    }

    fn writable(&mut self, place: Place, range: &Range<usize>) -> Result<&mut Region, Fault> {
        match place {
            Place::Data(index) if self.data[index].kind == DataKind::ReadOnly => {
                Err(Fault::ReadOnly(self.region(place).start + range.start as u64))
            }
            _ => Ok(self.region_mut(place)),
        }
    }

    fn locate(&self, at: Datum, offset: i32, bytes: u64) -> Result<(Place, Range<usize>), Fault> {
        let address = Type::Word.unsigned(self.word, at.bits.wrapping_add(offset.into()));
        let place = match at.known()?.origin.referenced(self.epoch).ok_or(Fault::Stale)? {
            Origin::Reference(id) => self.heap.blocks.contains(id).then_some(Place::Heap(id)),
            _ if address < DATA.start => match self.code_at(at) {
                Ok((_, symbol)) => return Err(Fault::NotData(symbol.clone())),
                Err(_) => None,
            },
            _ if address < STACK.start => {
                let after = self.data.partition_point(|data| data.region.start <= address);
                after.checked_sub(1).map(Place::Data)
            }
            _ => {
                let after = self.slots.partition_point(|slot| slot.start <= address);
                after.checked_sub(1).map(Place::Slot)
            }
        };
        let place = place.ok_or(Fault::OutOfBounds { address, bytes })?;
        Ok((place, self.region(place).range(address, bytes)?))
    }

    fn locate_access(
        &self,
        at: Datum,
        ty: Type,
        access: Access,
    ) -> Result<(Place, Range<usize>), Fault> {
        let bytes = access.width.bytes(ty, self.word);
        let (place, range) = self.locate(at, access.offset, bytes.into())?;
        let address = self.region(place).start + range.start as u64;
        let align = bytes.clamp(1, self.word.bytes());
        if access.unaligned || address.is_multiple_of(align.into()) {
            Ok((place, range))
        } else {
            Err(Fault::Misaligned { address, align })
        }
    }

    /// In memory that the collector scans, the address of a block is a reference, whatever the type
    /// of the store. Anywhere else it goes stale, whatever the type.
    fn write(
        &mut self,
        place: Place,
        range: Range<usize>,
        x: Datum,
        barriered: bool,
    ) -> Result<(), Fault> {
        let origin = match x.copyable()?.origin.referenced(self.epoch) {
            Some(reference @ Origin::Reference(_)) if self.is_scanned(place, &range) => {
                let is_fresh = matches!(place, Place::Heap(block)
                    if self.heap.blocks[block].fresh_in == Some(self.epoch));
                if self.options.write_barrier && !barriered && !is_fresh {
                    return Err(Fault::MissingBarrier);
                }
                reference
            }
            Some(Origin::Reference(_)) if barriered => return Err(Fault::Unscanned),
            _ => x.origin.located(self.epoch),
        };
        self.writable(place, &range)?.write(range, Datum { origin, ..x })
    }

    fn is_scanned(&self, place: Place, range: &Range<usize>) -> bool {
        let word_bytes = self.word.bytes() as usize;
        range.len() == word_bytes
            && match place {
                Place::Data(index) => {
                    let (roots, offset) = (&self.data[index].roots, range.start as u32);
                    let first = roots.partition_point(|roots| roots.end <= offset);
                    roots.get(first).is_some_and(|roots| roots.contains(&offset))
                }
                Place::Slot(_) => false,
                Place::Heap(_) => {
                    let header = self.region(place).read(0..word_bytes).bits;
                    (self.options.is_scanned)(header as u64)
                }
            }
    }
}

/// The next address that is aligned so and no better, so that assuming more shows.
fn place_after(end: u64, align: u32) -> u64 {
    let align = u64::from(align);
    (end + GAP).next_multiple_of(2 * align) + align
}
