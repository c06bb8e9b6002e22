//! Cuts parameters and results into the pieces that carry them, and puts them together again.

use super::{Editor, Operation};
use crate::backend::Environment;
use crate::backend::placement::Piece;
use crate::ir::{Access, Conversion, Narrow, Op, Param, Struct, Type, UnaryOp, Value, Width};

/// The value that carries `piece` of `value`.
pub(super) fn cut(
    env: &Environment,
    b: &mut Editor<'_>,
    param: &Param,
    value: Value,
    piece: &Piece,
) -> Value {
    match *param {
        Param::Narrow(narrow) => extend(b, narrow, value),
        Param::Struct(ref layout) => load_piece(env, b, layout, value, piece),
        Param::Value(ty) if ty == piece.ty => value,
        Param::Value(ty) => {
            let mut bits = bitcast(b, bits_type(ty), value);
            if piece.offset > 0 {
                bits = b.ushr(bits, 32);
            }
            b.resize(piece.ty, false, bits)
        }
    }
}

/// The scalar that these values carry.
pub(super) fn join(b: &mut Editor<'_>, param: &Param, carriers: &[Value]) -> Value {
    match (param, carriers) {
        // Not every C compiler extends what it passes, so do it again.
        (&Param::Narrow(narrow), &[value]) => extend(b, narrow, value),
        (_, &[value]) => bitcast(b, param.ty(), value),
        (_, &[low, high]) => {
            let (low, high) = (b.resize(Type::I64, false, low), b.resize(Type::I64, false, high));
            let high = b.shl(high, 32);
            let bits = b.or(high, low);
            bitcast(b, param.ty(), bits)
        }
        _ => unreachable!("a scalar has one piece or two"),
    }
}

/// Writes a piece into the struct at `address`, touching no byte past its end.
pub(super) fn store_piece(
    env: &Environment,
    b: &mut Editor<'_>,
    layout: &Struct,
    address: Value,
    piece: &Piece,
    value: Value,
) {
    for (access, shift) in accesses(env, layout, piece) {
        let part = if shift == 0 { value } else { b.ushr(value, shift) };
        b.store(address, access, part);
    }
}

fn load_piece(
    env: &Environment,
    b: &mut Editor<'_>,
    layout: &Struct,
    address: Value,
    piece: &Piece,
) -> Value {
    let whole = accesses(env, layout, piece).fold(None, |lower, (access, shift)| {
        let part = b.load(piece.ty, address, access);
        Some(lower.map_or(part, |lower| {
            let part = b.shl(part, shift);
            b.or(lower, part)
        }))
    });
    whole.expect("a piece has at least one byte")
}

/// The accesses that cover a piece of a struct, each with its position in the piece, in bits.
fn accesses(
    env: &Environment,
    layout: &Struct,
    piece: &Piece,
) -> impl Iterator<Item = (Access, i64)> + use<> {
    let (start, full) = (piece.offset, piece.ty.bytes(env.word));
    let (end, align) = (layout.size.min(start + full), layout.align);
    let load = Op::Load(Access::at(0).unaligned());
    let loose = env.architecture.supports(Operation::new(env.word, load, piece.ty, piece.ty));
    let mut offset = start;
    std::iter::from_fn(move || {
        let longest = 1 << (end - offset).checked_ilog2()?;
        let bytes = if loose { longest } else { align.min(longest) };
        let width = match bytes {
            _ if bytes == full => Width::Full,
            1 => Width::U8,
            2 => Width::U16,
            _ => Width::U32,
        };
        let access = Access { width, unaligned: bytes > align, ..Access::at(offset as i32) };
        let shift = i64::from(offset - start) * 8;
        offset += bytes;
        Some((access, shift))
    })
}

fn extend(b: &mut Editor<'_>, narrow: Narrow, value: Value) -> Value {
    match narrow {
        Narrow::I8 => b.unary(UnaryOp::Extend8, value),
        Narrow::I16 => b.unary(UnaryOp::Extend16, value),
        Narrow::U8 => b.and(value, 0xff),
        Narrow::U16 => b.and(value, 0xffff),
    }
}

fn bits_type(ty: Type) -> Type {
    if ty == Type::F32 { Type::I32 } else { Type::I64 }
}

fn bitcast(b: &mut Editor<'_>, to: Type, value: Value) -> Value {
    if b.ty(value) == to { value } else { b.convert(Conversion::Bitcast, to, value) }
}
