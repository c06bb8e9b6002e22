//! Splits every `i64` and `f64` into two `word`s, on a 32-bit target.
//!
//! Needs signatures that hold no 64-bit type, and no 64-bit operation but those that [`splits`]
//! accepts. Leaves no 64-bit value.
//!
//! A carry is an `uadd_overflows` or `usub_overflows` of the low halves, and an ordering is a
//! `select` on the equality of the high halves. A target with flags can match those shapes.

use super::Editor;
use crate::entity::{Entity, Table};
use crate::ir::{
    Access, BinaryOp, Block, Builder, Cases, CasesId, Cfg, Cond, Conversion, Function, Op,
    Overflow, Type, UnaryOp, Value, Values, Width,
};
use std::collections::BTreeMap;
use std::convert::Infallible;

/// Whether a type takes two registers on a 32-bit target.
pub(crate) fn is_wide(ty: Type) -> bool {
    matches!(ty, Type::I64 | Type::F64)
}

/// Whether this pass can split an arithmetic operation that takes or yields a 64-bit value.
pub(crate) fn splits(func: &Function, op: Op, args: &[Value]) -> bool {
    use {BinaryOp::*, Conversion::*, UnaryOp::*};
    match op {
        Op::Unary(op) => matches!(op, Neg | Not),
        Op::Binary(Shl | UShr | SShr) => func.constant(args[1]).is_some(),
        Op::Binary(op) => matches!(op, Add | Sub | And | Or | Xor),
        Op::Convert(op) => matches!(op, SignExtend | ZeroExtend | Truncate | Bitcast),
        Op::Load(access) | Op::Store(access) => !access.unaligned,
        Op::Compare(_) => true,
        _ => false,
    }
}

/// Splits the 64-bit values of `func`, and keeps `cfg` up to date. Returns whether it had any.
pub(crate) fn run(func: &mut Function, cfg: &mut Cfg) -> bool {
    let values = func.value_count();
    if !(0..values).any(|index| is_wide(func.ty(Value::new(index)))) {
        return false;
    }
    let blocks = func.block_count();
    let mut splitter = Splitter { halves: Table::filled(values, None), replaced: Vec::new() };
    for &block in cfg.order() {
        splitter.split_params(func, block);
    }
    let mut b = Builder::edit(func);
    for &block in cfg.order() {
        let Ok(()) = b.rewrite(block, |b, inst| {
            splitter.visit(b, inst);
            Ok::<(), Infallible>(())
        });
    }
    super::replace_uses(func, splitter.replaced);
    if func.block_count() > blocks {
        cfg.compute(func);
    }
    true
}

#[derive(Clone, Copy)]
struct Halves {
    low: Value,
    high: Value,
}

struct Splitter {
    halves: Table<Value, Option<Halves>>,
    /// Narrow results of wide operands, and the values that now stand for them.
    replaced: Vec<(Value, Value)>,
}

impl Splitter {
    fn split_params(&mut self, func: &mut Function, block: Block) {
        for param in std::mem::take(&mut func.blocks[block].params) {
            if is_wide(func.ty(param)) {
                let [low, high] = [(); 2].map(|()| func.add_param(block, Type::Word));
                self.halves[param] = Some(Halves { low, high });
            } else {
                func.blocks[block].params.push(param);
            }
        }
    }

    fn of(&self, value: Value) -> Halves {
        self.halves[value].expect("a definition is split before its uses")
    }

    fn visit(&mut self, b: &mut Editor, inst: Value) {
        let func = b.func();
        let (op, ty) = (func.op(inst), func.ty(inst));
        if !is_wide(ty) && func.args(inst).iter().all(|&arg| self.halves[arg].is_none()) {
            return b.keep(inst);
        }
        let args = Values::from_slice(func.args(inst));
        match op {
            _ if is_wide(ty) => self.halves[inst] = Some(self.wide_result(b, op, &args)),
            Op::Compare(cond) => {
                let holds = compare(b, cond, self.of(args[0]), self.of(args[1]));
                self.replaced.push((inst, holds));
            }
            Op::Convert(Conversion::Truncate) => {
                let low = b.resize(ty, false, self.of(args[0]).low);
                self.replaced.push((inst, low));
            }
            Op::Store(access) => {
                let Halves { low, high } = self.of(args[1]);
                b.store(args[0], access, low);
                if access.width == Width::Full {
                    b.store(args[0], upper(access), high);
                }
            }
            Op::Update(param) => {
                let (param, x) = (self.of(param), self.of(args[0]));
                b.inst(Op::Update(param.low), Type::Void, &[x.low]);
                b.inst(Op::Update(param.high), Type::Void, &[x.high]);
            }
            Op::Select | Op::Check(_) | Op::Branch(_) => {
                let mut args = args;
                args[0] = self.condition(b, args[0]);
                b.keep_as(inst, op, &args);
            }
            Op::Switch(cases) => switch(b, cases, self.of(args[0])),
            Op::Alloc | Op::Jump(_) | Op::Try(_) => {
                let mut words = Values::new();
                for arg in args {
                    match self.halves[arg] {
                        Some(Halves { low, high }) => words.extend([low, high]),
                        None => words.push(arg),
                    }
                }
                b.keep_as(inst, op, &words);
            }
            _ => unreachable!("`{}` of a 64-bit value was left to split", op.name()),
        }
    }

    /// A narrow value that is zero exactly if `x` is.
    fn condition(&self, b: &mut Editor, x: Value) -> Value {
        self.halves[x].map_or(x, |x| binary(b, BinaryOp::Or, x.low, x.high))
    }

    fn wide_result(&self, b: &mut Editor, op: Op, args: &[Value]) -> Halves {
        let arg = |index: usize| self.of(args[index]);
        match op {
            Op::Const(bits) => Halves { low: b.word(bits), high: b.word(bits >> 32) },
            Op::Convert(Conversion::Bitcast) => arg(0),
            Op::Convert(conversion @ (Conversion::SignExtend | Conversion::ZeroExtend)) => {
                let low = b.resize(Type::Word, false, args[0]);
                extend(b, low, conversion == Conversion::SignExtend)
            }
            Op::Load(access) => {
                let low = b.load(Type::Word, args[0], access);
                match access.width {
                    Width::Full => Halves { low, high: b.load(Type::Word, args[0], upper(access)) },
                    width => extend(b, low, width.is_signed()),
                }
            }
            Op::Opaque => arg(0).map(|half| b.opaque(half)),
            Op::Select => {
                let condition = self.condition(b, args[0]);
                arg(1).zip(arg(2), |x, y| b.select(condition, x, y))
            }
            Op::Unary(UnaryOp::Not) => arg(0).map(|half| b.unary(UnaryOp::Not, half)),
            Op::Unary(UnaryOp::Neg) => {
                let zero = b.word(0);
                carrying(b, Overflow::USub, Halves { low: zero, high: zero }, arg(0))
            }
            Op::Binary(BinaryOp::Add) => carrying(b, Overflow::UAdd, arg(0), arg(1)),
            Op::Binary(BinaryOp::Sub) => carrying(b, Overflow::USub, arg(0), arg(1)),
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)) => {
                arg(0).zip(arg(1), |x, y| binary(b, op, x, y))
            }
            Op::Binary(op @ (BinaryOp::Shl | BinaryOp::UShr | BinaryOp::SShr)) => {
                let count = b.func().constant(args[1]).expect("other shifts became calls");
                shift(b, op, arg(0), count & 63)
            }
            _ => unreachable!("`{}` with a 64-bit result was left to split", op.name()),
        }
    }
}

impl Halves {
    fn map(self, mut f: impl FnMut(Value) -> Value) -> Halves {
        Halves { low: f(self.low), high: f(self.high) }
    }

    fn zip(self, other: Halves, mut f: impl FnMut(Value, Value) -> Value) -> Halves {
        Halves { low: f(self.low, other.low), high: f(self.high, other.high) }
    }
}

fn upper(access: Access) -> Access {
    Access { offset: access.offset.wrapping_add(4), ..access }
}

/// Arithmetic that emits nothing for a zero operand, so that values which were only taken apart
/// or put together cost nothing even if no simplifier follows.
fn binary(b: &mut Editor, op: BinaryOp, x: Value, y: Value) -> Value {
    match (op, b.func().constant(x), b.func().constant(y)) {
        (BinaryOp::And, Some(0), _) => x,
        (BinaryOp::And, _, Some(0)) => y,
        (_, _, Some(0)) => x,
        (_, Some(0), _) if op.is_commutative() => y,
        _ => b.binary(op, x, y),
    }
}

fn extend(b: &mut Editor, low: Value, signed: bool) -> Halves {
    Halves { low, high: if signed { b.sshr(low, 31) } else { b.word(0) } }
}

/// A sum or difference, by the test that finds its carry.
fn carrying(b: &mut Editor, test: Overflow, x: Halves, y: Halves) -> Halves {
    let op = test.wrapping();
    let Halves { low, high } = x.zip(y, |x, y| binary(b, op, x, y));
    if b.func().constant(y.low) == Some(0) {
        return Halves { low, high };
    }
    let carry = b.overflows(test, x.low, y.low);
    Halves { low, high: binary(b, op, high, carry) }
}

fn shift(b: &mut Editor, op: BinaryOp, x: Halves, count: i64) -> Halves {
    if count == 0 {
        return x;
    }
    // Bits leave the `source` half and enter the `sink` half.
    let left = op == BinaryOp::Shl;
    let (source, sink) = if left { (x.low, x.high) } else { (x.high, x.low) };
    let (along, against) =
        if left { (BinaryOp::Shl, BinaryOp::UShr) } else { (BinaryOp::UShr, BinaryOp::Shl) };
    let (source, sink) = if count < 32 {
        let (kept, entering) =
            (b.binary(along, sink, count), b.binary(against, source, 32 - count));
        (b.binary(op, source, count), b.or(kept, entering))
    } else {
        let rest = b.word(count - 32);
        (extend(b, source, op == BinaryOp::SShr).high, binary(b, op, source, rest))
    };
    if left { Halves { low: source, high: sink } } else { Halves { low: sink, high: source } }
}

fn compare(b: &mut Editor, cond: Cond, x: Halves, y: Halves) -> Value {
    let unsigned = match cond {
        Cond::Eq | Cond::Ne => {
            let differences = x.zip(y, |x, y| binary(b, BinaryOp::Xor, x, y));
            let any = binary(b, BinaryOp::Or, differences.low, differences.high);
            return b.compare(cond, any, 0);
        }
        Cond::Lt | Cond::ULt => Cond::ULt,
        Cond::Le | Cond::ULe => Cond::ULe,
        Cond::Gt | Cond::UGt => Cond::UGt,
        Cond::Ge | Cond::UGe => Cond::UGe,
    };
    let by_high = b.compare(cond, x.high, y.high);
    // Against the least or greatest low half, a tie gives what the high halves give.
    let decided = if matches!(unsigned, Cond::ULt | Cond::UGe) { 0 } else { -1 };
    if b.func().constant(y.low) == Some(decided) {
        return by_high;
    }
    let (tie, by_low) = (b.compare(Cond::Eq, x.high, y.high), b.compare(unsigned, x.low, y.low));
    b.select(tie, by_low, by_high)
}

/// Switches on the high half, and then on the low.
fn switch(b: &mut Editor, cases: CasesId, x: Halves) {
    let Cases { targets, entries } = b.func().cases()[cases].clone();
    let mut groups: BTreeMap<i64, Vec<(i64, Block)>> = BTreeMap::new();
    for (case, target) in entries {
        groups.entry(case >> 32).or_default().push((case, targets[target as usize]));
    }
    let outer: Vec<_> = groups.keys().map(|&high| (high, b.block(&[]))).collect();
    let handler = b.current_handler();
    let default = b.func_mut().add_edge_block(handler, targets[0]);
    b.switch(x.high, &outer, default);
    for ((_, block), mut inner) in outer.into_iter().zip(groups.into_values()) {
        // An old target may now be reached from several switches, and only a jump merges control.
        let mut edges = BTreeMap::new();
        let mut edge_to =
            |to| *edges.entry(to).or_insert_with(|| b.func_mut().add_edge_block(handler, to));
        let default = edge_to(targets[0]);
        inner.iter_mut().for_each(|case| case.1 = edge_to(case.1));
        b.switch_to(block);
        b.switch(x.low, &inner, default);
    }
}
