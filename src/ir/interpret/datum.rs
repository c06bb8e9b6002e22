//! Values at run time: bits, and what the interpreter knows about where they came from.

use super::Fault;
use crate::ir::{BinaryOp, Conversion, Op};

entity! {
    /// A block of the interpreter's heap.
    pub(super) BlockId "block"
}

/// Counts safepoints. The interpreter acts as if every block moved at every one.
pub(super) type Epoch = u32;

/// A value of any type. Numbers, immediates and static addresses are made from their bits; a heap
/// reference comes only from the program or from [`Memory::allocate`](super::Memory::allocate).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datum {
    pub(super) bits: i64,
    pub(super) origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The bits are all there is to it.
    Plain,
    /// A `val` that the collector updates.
    Reference(BlockId),
    /// An address in a block as it lay between two safepoints.
    Located(BlockId, Epoch),
    /// The result of treating a reference as an immediate.
    Poison,
    /// Bits that the IR leaves open. They may be copied, but nothing may depend on them.
    Undefined,
}

impl Datum {
    pub(super) const UNDEFINED: Datum = Datum { bits: 0, origin: Origin::Undefined };

    /// Its bits, as [`Type::wrap`](crate::ir::Type::wrap) leaves them.
    pub const fn bits(self) -> i64 {
        self.bits
    }

    /// Whether it is a `val` that refers to the heap.
    pub const fn is_reference(self) -> bool {
        matches!(self.origin, Origin::Reference(_))
    }

    /// Itself, if it may be stored or passed on.
    pub(super) fn copyable(self) -> Result<Datum, Fault> {
        if self.origin == Origin::Poison { Err(Fault::Poison) } else { Ok(self) }
    }

    /// Itself, if the program's behaviour may depend on it.
    pub(super) fn known(self) -> Result<Datum, Fault> {
        if self.origin == Origin::Undefined { Err(Fault::Undefined) } else { self.copyable() }
    }
}

impl From<i64> for Datum {
    fn from(bits: i64) -> Datum {
        Datum { bits, origin: Origin::Plain }
    }
}

impl Origin {
    /// The origin of the same bits as a `word` or `addr`.
    pub fn located(self, now: Epoch) -> Origin {
        if let Origin::Reference(block) = self { Origin::Located(block, now) } else { self }
    }

    /// The origin of the same bits as a `val`, unless they are stale.
    pub fn referenced(self, now: Epoch) -> Option<Origin> {
        match self {
            Origin::Located(block, epoch) => (epoch == now).then_some(Origin::Reference(block)),
            _ => Some(self),
        }
    }

    /// The origin of what a pure operation makes of `args`. `alignment` is that of every block.
    pub fn of_result(op: Op, args: &[Datum], now: Epoch, alignment: u32) -> Result<Origin, Fault> {
        use BinaryOp::{Add, And, Or, Sub, Xor};
        use Origin::{Located, Plain, Poison, Reference, Undefined};
        let (x, y) = (args[0].origin, args.get(1).map_or(Plain, |y| y.origin));
        let keeps_only_tag = |mask: Datum| (0..i64::from(alignment)).contains(&mask.bits);
        Ok(match (op, x, y) {
            (_, Plain, Plain) => Plain,
            (_, Poison, _) | (_, _, Poison) => Poison,
            (_, Undefined, _) | (_, _, Undefined) => Undefined,
            (Op::Convert(Conversion::ToInt | Conversion::Immediate), ..) => Poison,
            (Op::Convert(Conversion::Reference), ..) => x.referenced(now).ok_or(Fault::Stale)?,
            (Op::Convert(Conversion::Bits), ..) | (Op::Offset, Reference(_) | Located(..), _) => {
                x.located(now)
            }
            (_, Located(_, first), Located(_, second)) if first != second => {
                return Err(Fault::Stale);
            }
            (Op::Binary(And), Located(..), Plain) if keeps_only_tag(args[1]) => Plain,
            (Op::Binary(And), Plain, Located(..)) if keeps_only_tag(args[0]) => Plain,
            (Op::Binary(Add | Sub | And | Or | Xor), Located(..), Plain) => x,
            (Op::Binary(Add | And | Or | Xor) | Op::Offset, Plain, Located(..)) => y,
            _ => Plain,
        })
    }
}
