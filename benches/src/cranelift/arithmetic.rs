//! The operations that are one Cranelift instruction each, or two. Division is Cranelift's own,
//! which traps on zero: front ends test for that first.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, types};
use cranelift_frontend::FunctionBuilder;
use tamarack::ir::{
    Access, BinaryOp, Cond, Conversion, FloatCond, Mutability, Overflow, Type, UnaryOp, Width,
};

pub fn type_of(ty: Type) -> clif::Type {
    match ty {
        Type::I32 => types::I32,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        Type::I64 | Type::Word | Type::Val | Type::Addr | Type::Void => types::I64,
    }
}

pub fn constant(b: &mut FunctionBuilder<'_>, ty: Type, bits: i64) -> clif::Value {
    match ty {
        Type::F32 => b.ins().f32const(f32::from_bits(bits as u32)),
        Type::F64 => b.ins().f64const(f64::from_bits(bits as u64)),
        Type::I32 => b.ins().iconst(types::I32, i64::from(bits as u32)),
        _ => b.ins().iconst(types::I64, bits),
    }
}

pub fn unary(
    b: &mut FunctionBuilder<'_>,
    op: UnaryOp,
    ty: clif::Type,
    x: clif::Value,
) -> clif::Value {
    match op {
        UnaryOp::Neg => b.ins().ineg(x),
        UnaryOp::Not => b.ins().bnot(x),
        UnaryOp::Clz => b.ins().clz(x),
        UnaryOp::Ctz => b.ins().ctz(x),
        UnaryOp::Popcount => b.ins().popcnt(x),
        UnaryOp::ByteSwap => b.ins().bswap(x),
        UnaryOp::Extend8 | UnaryOp::Extend16 => {
            let narrow =
                b.ins().ireduce(if op == UnaryOp::Extend8 { types::I8 } else { types::I16 }, x);
            b.ins().sextend(ty, narrow)
        }
        UnaryOp::FNeg => b.ins().fneg(x),
        UnaryOp::FAbs => b.ins().fabs(x),
        UnaryOp::FSqrt => b.ins().sqrt(x),
    }
}

pub fn binary(
    b: &mut FunctionBuilder<'_>,
    op: BinaryOp,
    x: clif::Value,
    y: clif::Value,
) -> clif::Value {
    let ins = b.ins();
    match op {
        BinaryOp::Add => ins.iadd(x, y),
        BinaryOp::Sub => ins.isub(x, y),
        BinaryOp::Mul => ins.imul(x, y),
        BinaryOp::SMulHigh => ins.smulhi(x, y),
        BinaryOp::UMulHigh => ins.umulhi(x, y),
        BinaryOp::SDiv => ins.sdiv(x, y),
        BinaryOp::UDiv => ins.udiv(x, y),
        BinaryOp::SRem => ins.srem(x, y),
        BinaryOp::URem => ins.urem(x, y),
        BinaryOp::And => ins.band(x, y),
        BinaryOp::Or => ins.bor(x, y),
        BinaryOp::Xor => ins.bxor(x, y),
        BinaryOp::Shl => ins.ishl(x, y),
        BinaryOp::UShr => ins.ushr(x, y),
        BinaryOp::SShr => ins.sshr(x, y),
        BinaryOp::Rotl => ins.rotl(x, y),
        BinaryOp::Rotr => ins.rotr(x, y),
        BinaryOp::FAdd => ins.fadd(x, y),
        BinaryOp::FSub => ins.fsub(x, y),
        BinaryOp::FMul => ins.fmul(x, y),
        BinaryOp::FDiv => ins.fdiv(x, y),
    }
}

pub fn overflows(
    b: &mut FunctionBuilder<'_>,
    op: Overflow,
    x: clif::Value,
    y: clif::Value,
) -> clif::Value {
    let ins = b.ins();
    let (_, flag) = match op {
        Overflow::SAdd => ins.sadd_overflow(x, y),
        Overflow::UAdd => ins.uadd_overflow(x, y),
        Overflow::SSub => ins.ssub_overflow(x, y),
        Overflow::USub => ins.usub_overflow(x, y),
        Overflow::SMul => ins.smul_overflow(x, y),
        Overflow::UMul => ins.umul_overflow(x, y),
    };
    flag
}

pub fn condition(cond: Cond) -> IntCC {
    match cond {
        Cond::Eq => IntCC::Equal,
        Cond::Ne => IntCC::NotEqual,
        Cond::Lt => IntCC::SignedLessThan,
        Cond::Le => IntCC::SignedLessThanOrEqual,
        Cond::Gt => IntCC::SignedGreaterThan,
        Cond::Ge => IntCC::SignedGreaterThanOrEqual,
        Cond::ULt => IntCC::UnsignedLessThan,
        Cond::ULe => IntCC::UnsignedLessThanOrEqual,
        Cond::UGt => IntCC::UnsignedGreaterThan,
        Cond::UGe => IntCC::UnsignedGreaterThanOrEqual,
    }
}

pub fn float_condition(cond: FloatCond) -> FloatCC {
    match cond {
        FloatCond::Eq => FloatCC::Equal,
        FloatCond::Ne => FloatCC::NotEqual,
        FloatCond::Lt => FloatCC::LessThan,
        FloatCond::Le => FloatCC::LessThanOrEqual,
        FloatCond::Gt => FloatCC::GreaterThan,
        FloatCond::Ge => FloatCC::GreaterThanOrEqual,
    }
}

pub fn convert(
    b: &mut FunctionBuilder<'_>,
    conversion: Conversion,
    to: clif::Type,
    x: clif::Value,
) -> clif::Value {
    match conversion {
        _ if b.func.dfg.value_type(x) == to => x,
        Conversion::SignExtend => b.ins().sextend(to, x),
        Conversion::ZeroExtend => b.ins().uextend(to, x),
        Conversion::Truncate => b.ins().ireduce(to, x),
        Conversion::SignedToFloat => b.ins().fcvt_from_sint(to, x),
        Conversion::UnsignedToFloat => b.ins().fcvt_from_uint(to, x),
        Conversion::FloatToSigned => b.ins().fcvt_to_sint_sat(to, x),
        Conversion::FloatToUnsigned => b.ins().fcvt_to_uint_sat(to, x),
        Conversion::FloatResize if to == types::F64 => b.ins().fpromote(to, x),
        Conversion::FloatResize => b.ins().fdemote(to, x),
        _ => b.ins().bitcast(to, MemFlagsData::new(), x),
    }
}

fn flags(access: Access) -> MemFlagsData {
    let flags =
        if access.unaligned { MemFlagsData::new().with_notrap() } else { MemFlagsData::trusted() };
    if access.mutability == Mutability::Immutable { flags.with_readonly() } else { flags }
}

pub fn load(
    b: &mut FunctionBuilder<'_>,
    access: Access,
    ty: clif::Type,
    pointer: clif::Value,
) -> clif::Value {
    let (ins, flags, offset) = (b.ins(), flags(access), access.offset);
    match access.width {
        Width::U8 => ins.uload8(ty, flags, pointer, offset),
        Width::S8 => ins.sload8(ty, flags, pointer, offset),
        Width::U16 => ins.uload16(ty, flags, pointer, offset),
        Width::S16 => ins.sload16(ty, flags, pointer, offset),
        Width::U32 if ty == types::I64 => ins.uload32(flags, pointer, offset),
        Width::S32 if ty == types::I64 => ins.sload32(flags, pointer, offset),
        _ => ins.load(ty, flags, pointer, offset),
    }
}

pub fn store(b: &mut FunctionBuilder<'_>, access: Access, pointer: clif::Value, x: clif::Value) {
    let (wide, flags, offset) =
        (b.func.dfg.value_type(x) == types::I64, flags(access), access.offset);
    match access.width {
        Width::U8 | Width::S8 => b.ins().istore8(flags, x, pointer, offset),
        Width::U16 | Width::S16 => b.ins().istore16(flags, x, pointer, offset),
        Width::U32 | Width::S32 if wide => b.ins().istore32(flags, x, pointer, offset),
        _ => b.ins().store(flags, x, pointer, offset),
    };
}
