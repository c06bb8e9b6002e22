//! Selecting loads and stores.

use super::super::inst::{Constant, Inst};
use super::arithmetic::add_number;
use super::{Imm, Selector, Thumb, number, temporary};
use tamarack::backend::RegRef;
use tamarack::ir::{Access, Area, BinaryOp, Lowered, Mutability, Op, Type, Value, Width};

enum Address {
    /// A word of the frame.
    Frame(Area, u32),
    /// A register and an offset that the instruction can hold.
    Displaced(Value, i32),
    /// The sum of two registers.
    Indexed(Value, Value),
}

pub(super) fn load(s: &mut Selector, d: Value, pointer: Value, access: Access) {
    let (address, t) = (address(s, pointer, access, access.width), s.define(d));
    let instruction = match address {
        Address::Frame(area, offset) => return s.push(Inst::LoadFrame(t, area, offset)),
        Address::Displaced(base, offset) => match size(access.width) {
            1 => Thumb::LdrbImm(t, s.read(base), Imm::of(offset)),
            2 => Thumb::LdrhImm(t, s.read(base), Imm::of(offset)),
            _ => Thumb::LdrImm(t, s.read(base), Imm::of(offset)),
        },
        Address::Indexed(base, index) => {
            let form = match access.width {
                Width::U8 => Thumb::Ldrb,
                Width::S8 => Thumb::Ldrsb,
                Width::U16 => Thumb::Ldrh,
                Width::S16 => Thumb::Ldrsh,
                Width::Full | Width::U32 | Width::S32 => Thumb::Ldr,
            };
            form(t, s.read(base), s.read(index))
        }
    };
    push(s, instruction, access);
}

pub(super) fn store(s: &mut Selector, x: Value, pointer: Value, access: Access) {
    let unsigned = match access.width {
        Width::S8 => Width::U8,
        Width::S16 => Width::U16,
        width => width,
    };
    let (address, t) = (address(s, pointer, access, unsigned), s.read(x));
    let instruction = match (address, size(unsigned)) {
        (Address::Frame(area, offset), _) => return s.push(Inst::StoreFrame(t, area, offset)),
        (Address::Displaced(base, offset), 1) => Thumb::StrbImm(t, s.read(base), Imm::of(offset)),
        (Address::Displaced(base, offset), 2) => Thumb::StrhImm(t, s.read(base), Imm::of(offset)),
        (Address::Displaced(base, offset), _) => Thumb::StrImm(t, s.read(base), Imm::of(offset)),
        (Address::Indexed(base, index), 1) => Thumb::Strb(t, s.read(base), s.read(index)),
        (Address::Indexed(base, index), 2) => Thumb::Strh(t, s.read(base), s.read(index)),
        (Address::Indexed(base, index), _) => Thumb::Str(t, s.read(base), s.read(index)),
    };
    push(s, instruction, access);
}

fn push(s: &mut Selector, instruction: Thumb<RegRef>, access: Access) {
    let is_volatile = access.mutability == Mutability::Volatile;
    s.push(if is_volatile { Inst::Volatile(instruction) } else { Inst::Plain(instruction) });
}

fn size(width: Width) -> i32 {
    width.bytes(Type::Word, tamarack::ir::WordSize::Bits32) as i32
}

/// Selects whatever must come before the access.
fn address(s: &mut Selector, pointer: Value, access: Access, width: Width) -> Address {
    let size = size(width);
    // Signed loads take no offset. The others take up to 31 times their size.
    let has_offset = !matches!(width, Width::S8 | Width::S16);
    let fits = |offset: i32| has_offset && offset % size == 0 && (0..32).contains(&(offset / size));
    let (base, offset) = s.displaced(pointer, access.offset, fits);
    let is_plain_word = size == 4 && offset % 4 == 0 && access.mutability != Mutability::Volatile;
    if let Op::Lowered(Lowered::FrameAddress(area)) = s.func.op(base)
        && is_plain_word
        && offset >= 0
    {
        return Address::Frame(area, offset as u32);
    }
    if has_offset && let Some((symbol, addend, near)) = s.within_symbol(base, offset, fits) {
        return Address::Displaced(temporary(s, Constant::Symbol(symbol, addend)), near);
    }
    if offset == 0
        && let Some((Op::Offset | Op::Binary(BinaryOp::Add), &[x, y])) = s.sole_pattern(base)
    {
        Address::Indexed(x, y)
    } else if fits(offset) {
        Address::Displaced(base, offset)
    } else if has_offset && (-255..0).contains(&offset) {
        let lowered = s.temporary(Type::Addr);
        add_number(s, lowered, base, offset);
        Address::Displaced(lowered, 0)
    } else {
        Address::Indexed(base, number(s, offset))
    }
}
