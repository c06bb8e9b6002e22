//! Integer operations on constants.
//!
//! The back end folds constants too. It is done here as well because it decides what is static data, and
//! which library code is never reached.

use super::term::{Comparison, Const, IntOp, Kind, Prim, Term};

pub fn fold(prim: &Prim, operands: &[Term], word_bits: u32) -> Option<i64> {
    let &[Term::Const(Const::Int(a)), Term::Const(Const::Int(b))] = operands else { return None };
    let spare = 65 - word_bits;
    let shift = u32::try_from(b).ok().filter(|&count| count < word_bits);
    let value = match *prim {
        Prim::Int(IntOp::Add) => a + b,
        Prim::Int(IntOp::Sub) => a - b,
        Prim::Int(IntOp::Mul) => a.wrapping_mul(b),
        Prim::Int(IntOp::Div) => a.checked_div(b)?,
        Prim::Int(IntOp::Mod) => a.checked_rem(b)?,
        Prim::Int(IntOp::And) => a & b,
        Prim::Int(IntOp::Or) => a | b,
        Prim::Int(IntOp::Xor) => a ^ b,
        Prim::Int(IntOp::Lsl) => a << shift?,
        Prim::Int(IntOp::Lsr) => ((a as u64) << spare >> spare >> shift?) as i64,
        Prim::Int(IntOp::Asr) => a >> shift?,
        Prim::Compare(Kind::Int, comparison) => i64::from(match comparison {
            Comparison::Equal => a == b,
            Comparison::NotEqual => a != b,
            Comparison::Less => a < b,
            Comparison::LessEqual => a <= b,
            Comparison::Greater => a > b,
            Comparison::GreaterEqual => a >= b,
        }),
        _ => return None,
    };
    Some(value << spare >> spare)
}
