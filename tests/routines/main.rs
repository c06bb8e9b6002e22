//! The division and soft-float routines against the host's own arithmetic, bit for bit.

mod cases;
#[cfg(all(feature = "jit", feature = "x86_64", target_arch = "x86_64"))]
mod compiled;
mod thumb;

use std::convert::identity;
use tamarack::ir::interpret::{Interpreter, Options, Outcome};
use tamarack::ir::text::Parser;
use tamarack::ir::{BinaryOp, Conversion, Module, Op, Type, WordSize};
use tamarack_runtime_abi::routines::{DIVISION, SOFT_FLOAT};

/// A routine, and what the host makes of the same operands.
struct Routine {
    name: &'static str,
    from: Type,
    to: Type,
    host: fn(u64, u64) -> u64,
}

/// A host number that stands for one of the IR's.
trait Number {
    const TYPE: Type;
    fn from_raw(bits: u64) -> Self;
    fn raw(self) -> u64;
}

macro_rules! numbers {
    ($($host:ty: $ty:ident, $from:expr, $to:expr;)*) => {$(
        impl Number for $host {
            const TYPE: Type = Type::$ty;

            fn from_raw(bits: u64) -> Self {
                $from(bits as _)
            }

            fn raw(self) -> u64 {
                $to(self).into()
            }
        }
    )*};
}

numbers! {
    f32: F32, f32::from_bits, f32::to_bits;
    f64: F64, f64::from_bits, f64::to_bits;
    i32: I32, u32::cast_signed, i32::cast_unsigned;
    i64: I64, u64::cast_signed, i64::cast_unsigned;
    u32: I32, identity::<u32>, identity;
    u64: I64, identity::<u64>, identity;
    bool: Word, |bits: u64| bits != 0, u64::from;
}

macro_rules! routines {
    ($($name:ident($x:ident, $y:pat): $from:ty => $to:ty = $host:expr;)*) => {
        &[$(Routine {
            name: concat!("tamarack_", stringify!($name)),
            from: <$from>::TYPE,
            to: <$to>::TYPE,
            host: |x, y| {
                let ($x, $y) = (<$from>::from_raw(x), <$from>::from_raw(y));
                <$to>::raw($host)
            },
        }),*]
    };
}

const ROUTINES: &[Routine] = routines! {
    udiv_i32(x, y): u32 => u32 = x.checked_div(y).unwrap_or(0);
    udiv_i64(x, y): u64 => u64 = x.checked_div(y).unwrap_or(0);
    sdiv_i32(x, y): i32 => i32 = if y == 0 { 0 } else { x.wrapping_div(y) };
    sdiv_i64(x, y): i64 => i64 = if y == 0 { 0 } else { x.wrapping_div(y) };
    fadd_f32(x, y): f32 => f32 = x + y;
    fadd_f64(x, y): f64 => f64 = x + y;
    fsub_f32(x, y): f32 => f32 = x - y;
    fsub_f64(x, y): f64 => f64 = x - y;
    fmul_f32(x, y): f32 => f32 = x * y;
    fmul_f64(x, y): f64 => f64 = x * y;
    fdiv_f32(x, y): f32 => f32 = x / y;
    fdiv_f64(x, y): f64 => f64 = x / y;
    fsqrt_f32(x, _): f32 => f32 = x.sqrt();
    fsqrt_f64(x, _): f64 => f64 = x.sqrt();
    feq_f32(x, y): f32 => bool = x == y;
    feq_f64(x, y): f64 => bool = x == y;
    flt_f32(x, y): f32 => bool = x < y;
    flt_f64(x, y): f64 => bool = x < y;
    fle_f32(x, y): f32 => bool = x <= y;
    fle_f64(x, y): f64 => bool = x <= y;
    fconv_f32_f64(x, _): f32 => f64 = x.into();
    fconv_f64_f32(x, _): f64 => f32 = x as _;
    sitof_i32_f32(x, _): i32 => f32 = x as _;
    sitof_i32_f64(x, _): i32 => f64 = x.into();
    sitof_i64_f32(x, _): i64 => f32 = x as _;
    sitof_i64_f64(x, _): i64 => f64 = x as _;
    uitof_i32_f32(x, _): u32 => f32 = x as _;
    uitof_i32_f64(x, _): u32 => f64 = x.into();
    uitof_i64_f32(x, _): u64 => f32 = x as _;
    uitof_i64_f64(x, _): u64 => f64 = x as _;
    ftosi_f32_i32(x, _): f32 => i32 = x as _;
    ftosi_f32_i64(x, _): f32 => i64 = x as _;
    ftosi_f64_i32(x, _): f64 => i32 = x as _;
    ftosi_f64_i64(x, _): f64 => i64 = x as _;
    ftoui_f32_i32(x, _): f32 => u32 = x as _;
    ftoui_f32_i64(x, _): f32 => u64 = x as _;
    ftoui_f64_i32(x, _): f64 => u32 = x as _;
    ftoui_f64_i64(x, _): f64 => u64 = x as _;
};

impl Routine {
    fn arity(&self, library: &Module) -> usize {
        library.function(self.name).unwrap().signature().params.len()
    }

    /// Compares `run` with the host. Any NaN will do for a NaN.
    fn check(&self, cases: impl Iterator<Item = [u64; 2]>, mut run: impl FnMut(u64, u64) -> u64) {
        let is_nan = |bits| match self.to {
            Type::F32 => f32::from_raw(bits).is_nan(),
            Type::F64 => f64::from_raw(bits).is_nan(),
            _ => false,
        };
        for [x, y] in cases {
            let (found, expected) = (run(x, y), (self.host)(x, y));
            assert!(
                found == expected || is_nan(found) && is_nan(expected),
                "{}({x:#x}, {y:#x}) is {found:#x}, not {expected:#x}",
                self.name
            );
        }
    }
}

fn library(word: WordSize) -> Module {
    let mut parser = Parser::new(word);
    parser.source("division.cmm", DIVISION).source("float.cmm", SOFT_FLOAT).parse().unwrap()
}

#[test]
fn interpreted_with_32_bit_words() {
    let (word, library) = (WordSize::Bits32, library(WordSize::Bits32));
    let mut interpreter = Interpreter::new(&library, Options::default()).unwrap();
    for routine in ROUTINES {
        let arity = routine.arity(&library);
        routine.check(cases::pairs(routine.from, 300), |x, y| {
            let args = [x, y].map(|arg| routine.from.wrap(word, arg as i64).into());
            match interpreter.call(routine.name, &args[..arity]).unwrap() {
                Outcome::Returned(results) => routine.to.unsigned(word, results[0].bits()),
                outcome => panic!("{outcome:?}"),
            }
        });
    }
}

#[test]
fn no_routine_needs_division_floats_or_a_wide_product() {
    for func in library(WordSize::Bits32).functions() {
        for &inst in
            tamarack::ir::Cfg::new(func).order().iter().flat_map(|&block| func.insts(block))
        {
            let is_basic = match func.op(inst) {
                Op::Binary(BinaryOp::Mul) => func.ty(inst) == Type::I32,
                Op::Binary(BinaryOp::SMulHigh | BinaryOp::UMulHigh) | Op::FloatCompare(_) => false,
                Op::Binary(op) => !op.is_float() && !op.is_division(),
                Op::Unary(op) => !op.is_float(),
                Op::Convert(Conversion::Bitcast) => true,
                Op::Convert(_) => func.ty(inst).is_int() && func.ty(func.args(inst)[0]).is_int(),
                _ => true,
            };
            assert!(is_basic, "{} uses {}", func.name, func.op(inst).name());
        }
    }
}
