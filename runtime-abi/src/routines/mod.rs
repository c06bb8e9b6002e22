//! Routines, in tamarack's text form, for the arithmetic that a 32-bit target may lack.
//!
//! Each is a local `nogc` C function with exactly the IR's result for every operand. Its name is
//! `tamarack_`, the operation, the operands' type and, for a conversion, the result's type, as in
//! `tamarack_fadd_f64` and `tamarack_ftosi_f32_i64`. Each constant is a whole module. They are
//! written to be small, and multiply only 32 by 32 bits into 32.

/// `udiv` and `sdiv` of `i32` and `i64`. A remainder is `x - x / y * y`, also when `y` is 0.
pub const DIVISION: &str = include_str!("division.cmm");

/// `fadd`, `fsub`, `fmul`, `fdiv`, `fsqrt`, `feq`, `flt` and `fle` of `f32` and `f64`, and all
/// conversions between those types, `i32` and `i64`. All that they do to a float is `bitcast` it.
pub const SOFT_FLOAT: &str =
    concat!(include_str!("float.cmm"), include_str!("f32.cmm"), include_str!("f64.cmm"));

/// `shl`, `ushr` and `sshr` of `i64`, which take the count as an `i32`; `umulh` of `i32` and `i64`;
/// and `clz` of `i32`.
pub const INTEGER: &str = include_str!("integer.cmm");
