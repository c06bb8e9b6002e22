//! The operands that an instruction can compute for itself: addresses, immediates, loads and tests.

use super::X86_64;
use super::inst::{Base, Mem, Other, Place, Plain, Test};
use super::opcodes::{self as x, Cc, Size};
use super::registers::{RAX, RDX};
use tamarack::abi::RegSet;
use tamarack::backend::Selector;
use tamarack::ir::{
    Access, Area, BinaryOp, Cond, FloatCond, Lowered, Op, Overflow, Type, Value, Width, WordSize,
};

pub type S<'a> = Selector<'a, X86_64>;

/// Offsets stay below this, so that adding a frame's size or a symbol's place cannot overflow.
pub const LARGEST_OFFSET: i64 = 1 << 29;

pub fn size_of(ty: Type) -> Size {
    Size::of(ty.bytes(WordSize::Bits64))
}

pub fn access_size(access: Access, ty: Type) -> Size {
    Size::of(access.width.bytes(ty, WordSize::Bits64))
}

/// The one of two opcodes that is for floats of type `ty`.
pub fn by_float(ty: Type, single: x::Op, double: x::Op) -> x::Op {
    if ty == Type::F32 { single } else { double }
}

pub fn immediate(s: &S, value: Value) -> Option<i32> {
    s.constant(value).filter(|_| !s.ty(value).is_float()).and_then(|bits| bits.try_into().ok())
}

/// A sum of at most a base, a scaled index and a displacement, before its values are read.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    base: Option<Value>,
    index: Option<(Value, u8)>,
    displacement: i64,
}

impl Terms {
    /// Adds `value << shift`, taking its own sums and shifts apart down to `depth` levels. With
    /// `shared`, that includes those which are computed anyway. Returns `None` if it does not fit.
    ///
    /// Every value met on the way has the type of the first, or is an address, so nothing wraps at a
    /// different width.
    fn add(self, s: &S, value: Value, shift: u8, depth: u8, shared: bool) -> Option<Terms> {
        if let Some(constant) = immediate(s, value) {
            let displacement = self.displacement + (i64::from(constant) << shift);
            if displacement.abs() < LARGEST_OFFSET {
                return Some(Terms { displacement, ..self });
            }
        }
        let pattern = if shared { s.pattern(value) } else { s.sole_pattern(value) };
        let apart = pattern
            .filter(|_| depth > 0)
            .and_then(|(op, args)| self.add_operation(s, op, args, shift, depth - 1, shared));
        apart.or(match self {
            Terms { base: None, .. } if shift == 0 => Some(Terms { base: Some(value), ..self }),
            Terms { index: None, .. } => Some(Terms { index: Some((value, shift)), ..self }),
            _ => None,
        })
    }

    fn add_operation(
        self,
        s: &S,
        op: Op,
        args: &[Value],
        shift: u8,
        depth: u8,
        shared: bool,
    ) -> Option<Terms> {
        match (op, args) {
            (Op::Binary(BinaryOp::Add) | Op::Offset, &[x, y]) => {
                // If taking `x` apart leaves no room for `y`, it stays whole.
                [depth, 0].into_iter().find_map(|first| {
                    self.add(s, x, shift, first, shared)?.add(s, y, shift, depth, shared)
                })
            }
            (Op::Binary(BinaryOp::Shl), &[x, count]) => {
                let count = s
                    .constant(count)
                    .filter(|&count| (0..=3 - i64::from(shift)).contains(&count))?;
                self.add(s, x, shift + count as u8, depth, shared)
            }
            _ => None,
        }
    }

    /// The terms of the instruction being selected, if it is a sum or small shift.
    pub fn of_operation(s: &S, op: Op, args: &[Value]) -> Option<Terms> {
        Terms::default().add_operation(s, op, args, 0, 2, false)
    }

    /// `x + (x << shift)`.
    pub fn multiple(x: Value, shift: u8) -> Terms {
        Terms { base: Some(x), index: Some((x, shift)), displacement: 0 }
    }

    pub fn read(mut self, s: &mut S) -> Mem {
        if let (None, Some((x, shift @ 0..=1))) = (self.base, self.index) {
            // An address without a base takes a four-byte displacement.
            (self.base, self.index) = (Some(x), (shift == 1).then_some((x, 0)));
        }
        let mut displacement = self.displacement as i32;
        let base = self.base.map_or(Base::None, |base| match s.pattern(base) {
            Some((Op::Lowered(Lowered::FrameAddress(area)), _)) => Base::Frame(area),
            Some((Op::Symbol(symbol, offset), _))
                if self.index.is_none()
                    && s.is_defined_here(symbol)
                    && i64::from(offset).abs() < LARGEST_OFFSET =>
            {
                displacement += offset;
                Base::Symbol(symbol)
            }
            _ => Base::Reg(match s.pinned(base) {
                Some(reg) => {
                    s.reads_memory();
                    reg.into()
                }
                None => s.read(base),
            }),
        });
        Mem { base, index: self.index.map(|(index, shift)| (s.read(index), shift)), displacement }
    }
}

pub fn frame(area: Area) -> Mem {
    Mem { base: Base::Frame(area), index: None, displacement: 0 }
}

pub fn address(s: &mut S, pointer: Value, offset: i32) -> Mem {
    let displacement = i64::from(offset);
    if displacement.abs() >= LARGEST_OFFSET {
        return Mem { base: Base::Reg(s.read(pointer)), index: None, displacement: offset };
    }
    let terms = Terms { displacement, ..Terms::default() }.add(s, pointer, 0, 4, true);
    terms.expect("one term always fits").read(s)
}

/// The load that gives `value`, if an instruction on values of its type can do it instead.
pub fn full_load(s: &S, value: Value) -> Option<(Value, Access)> {
    s.foldable_load(value).filter(|(_, access)| access.width == Width::Full)
}

pub fn loaded(s: &mut S, (pointer, access): (Value, Access)) -> Place {
    s.reads_memory();
    Place::Mem(address(s, pointer, access.offset))
}

/// `value`, wherever it is.
pub fn place(s: &mut S, value: Value) -> Place {
    match full_load(s, value) {
        Some(load) => loaded(s, load),
        None if s.pattern(value).is_some_and(|(op, _)| op.is_constant()) => {
            Place::Value(s.read(value))
        }
        None => Place::Value(s.read_anywhere(value)),
    }
}

/// The test of whether `condition` is not zero.
pub fn test(s: &mut S, condition: Value) -> Test {
    match s.pattern(condition) {
        Some((op @ (Op::Compare(_) | Op::FloatCompare(_) | Op::Overflows(_)), args)) => {
            comparison(s, op, args)
        }
        _ => test_zero(s, condition, Cc::NE),
    }
}

/// The test for a comparison or overflow test.
pub fn comparison(s: &mut S, op: Op, args: &[Value]) -> Test {
    match (op, args) {
        (Op::Compare(cond), &[x, y]) if s.constant(x).is_some() && s.constant(y).is_none() => {
            compare(s, cond.swapped(), y, x)
        }
        (Op::Compare(cond), &[x, y]) => compare(s, cond, x, y),
        (Op::FloatCompare(cond), &[x, y]) => float_compare(s, cond, x, y),
        (Op::Overflows(op), &[x, y]) => overflows(s, op, x, y),
        _ => unreachable!("{op:?} is no comparison"),
    }
}

fn flags(op: x::Op, size: Size, place: Place, other: Other, cc: Cc) -> Test {
    Test { copy: None, flags: Plain { op, size, place, other }, cc, if_unordered: None }
}

fn compare(s: &mut S, cond: Cond, x: Value, y: Value) -> Test {
    let cc = match cond {
        Cond::Eq => Cc::E,
        Cond::Ne => Cc::NE,
        Cond::Lt => Cc::L,
        Cond::Le => Cc::LE,
        Cond::Gt => Cc::G,
        Cond::Ge => Cc::GE,
        Cond::ULt => Cc::B,
        Cond::ULe => Cc::BE,
        Cond::UGt => Cc::A,
        Cond::UGe => Cc::AE,
    };
    let (size, is_equality) = (size_of(s.ty(x)), matches!(cond, Cond::Eq | Cond::Ne));
    let byte_load = s.foldable_load(x).filter(|(_, access)| access.width == Width::U8);
    match (immediate(s, y), byte_load) {
        (Some(byte @ 0..=255), Some(load)) if !cond.is_signed() => {
            flags(x::CMP_IMM, Size::Byte, loaded(s, load), Other::Imm((byte as i8).into()), cc)
        }

        (Some(0), _) if is_equality => match s.pattern(x) {
            Some((op @ (Op::Compare(_) | Op::FloatCompare(_) | Op::Overflows(_)), args)) => {
                let inner = comparison(s, op, args);
                let truth = cond == Cond::Ne;
                let if_unordered = inner.if_unordered.map(|result| result == truth);
                Test { cc: inner.cc.is(truth), if_unordered, ..inner }
            }
            _ => test_zero(s, x, cc),
        },
        (Some(constant), _) => flags(x::CMP_IMM, size, place(s, x), Other::Imm(constant), cc),
        (None, _) => match full_load(s, x) {
            Some(load) => flags(x::CMP_TO, size, loaded(s, load), Other::Reg(s.read(y)), cc),
            None => flags(x::CMP, size, place(s, y), Other::Reg(s.read(x)), cc),
        },
    }
}

/// Sets the zero flag by `value`.
fn test_zero(s: &mut S, value: Value, cc: Cc) -> Test {
    let size = size_of(s.ty(value));
    let masked = |s: &mut S, x, mask: i32| match u8::try_from(mask) {
        Ok(byte) => {
            flags(x::TEST_IMM, Size::Byte, place(s, x), Other::Imm((byte as i8).into()), cc)
        }
        Err(_) => flags(x::TEST_IMM, size, place(s, x), Other::Imm(mask), cc),
    };
    match (s.pattern(value), s.sole_pattern(value)) {
        (Some((Op::Tag(mask), &[x])), _) => masked(s, x, mask.into()),
        (_, Some((Op::Binary(BinaryOp::And), &[x, y]))) => match immediate(s, y) {
            Some(mask) => masked(s, x, mask),
            None => flags(x::TEST, size, place(s, x), Other::Reg(s.read(y)), cc),
        },
        _ => match full_load(s, value) {
            Some(load) => flags(x::CMP_IMM, size, loaded(s, load), Other::Imm(0), cc),
            None => {
                let reg = s.read(value);
                flags(x::TEST, size, Place::Value(reg), Other::Reg(reg), cc)
            }
        },
    }
}

/// An unordered comparison sets the zero, parity and carry flags, so "above" is false for it.
fn float_compare(s: &mut S, cond: FloatCond, x: Value, y: Value) -> Test {
    let (x, y, cc, if_unordered) = match cond {
        FloatCond::Eq => (x, y, Cc::E, Some(false)),
        FloatCond::Ne => (x, y, Cc::NE, Some(true)),
        FloatCond::Gt => (x, y, Cc::A, None),
        FloatCond::Ge => (x, y, Cc::AE, None),
        FloatCond::Lt => (y, x, Cc::A, None),
        FloatCond::Le => (y, x, Cc::AE, None),
    };
    let op = by_float(s.ty(x), x::UCOMISS, x::UCOMISD);
    Test { if_unordered, ..flags(op, Size::Dword, place(s, y), Other::Reg(s.read(x)), cc) }
}

fn overflows(s: &mut S, op: Overflow, x: Value, y: Value) -> Test {
    let size = size_of(s.ty(x));
    let (op, cc) = match op {
        Overflow::SSub => return flags(x::CMP, size, place(s, y), Other::Reg(s.read(x)), Cc::O),
        Overflow::USub => return compare(s, Cond::ULt, x, y),
        Overflow::SAdd => (x::ADD, Cc::O),
        Overflow::UAdd => (x::ADD, Cc::B),
        Overflow::SMul => (x::IMUL, Cc::O),
        Overflow::UMul => {
            // This one needs fixed registers, so it is an instruction of its own.
            let high = s.temporary(s.ty(x));
            multiply_high(s, x::MUL_WIDE, high, x, y);
            let high = s.read(high);
            return flags(x::TEST, size, Place::Value(high), Other::Reg(high), Cc::NE);
        }
    };
    let (x, y, sum) = (s.read(x), s.read(y), s.scratch(s.ty(x)));
    Test { copy: Some((sum, x)), ..flags(op, size, Place::Value(y), Other::Reg(sum), cc) }
}

pub fn multiply_high(s: &mut S, op: x::Op, result: Value, x: Value, y: Value) {
    s.read_in(x, RAX);
    let place = Place::Value(s.read(y));
    s.define_in(result, RDX);
    s.clobber(RegSet::of(&[RAX]));
    s.push(super::Inst::Plain(Plain { op, size: size_of(s.ty(x)), place, other: Other::None }));
}
