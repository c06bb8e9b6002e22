//! The one answer to "may these two instructions swap or merge?".

use super::{Conversion, Function, Lowered, Mutability, Op, State, Type, Value};
use std::ops::BitOr;

/// What an instruction does besides computing its result from its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects(u8);

impl Effects {
    /// Nothing: the instruction may be moved, merged or dropped freely.
    pub const PURE: Effects = Effects(0);
    /// It reads memory or runtime state. It may rely on an earlier check or branch to be safe.
    pub const READS: Effects = Effects(1);
    /// It may change memory or runtime state.
    pub const WRITES: Effects = Effects(2);
    /// It keeps its place among other effects and is never dropped, as when it may raise.
    pub const ORDERED: Effects = Effects(4);
    /// It is a safepoint: objects may move.
    pub const COLLECTS: Effects = Effects(8);
    /// Its result depends on where objects lie, so it stays between the same two safepoints.
    pub const LOCATES: Effects = Effects(16);
    /// Anything short of a collection.
    pub const CALL: Effects = Effects(1 | 2 | 4);
    /// Anything: a collection may run finalisers or signal handlers.
    pub const SAFEPOINT: Effects = Effects(1 | 2 | 4 | 8);

    /// Whether any of `effects` is among these.
    pub const fn any(self, effects: Effects) -> bool {
        self.0 & effects.0 != 0
    }

    /// Whether two instructions with these effects must keep their order.
    pub const fn conflicts_with(self, other: Effects) -> bool {
        self.disturbs(other) || other.disturbs(self)
    }

    const fn disturbs(self, other: Effects) -> bool {
        (self.is_observable() && other.any(Self::CALL))
            || (self.any(Self::COLLECTS) && other.any(Self::LOCATES))
    }

    /// Whether the instruction matters even if its result is not used.
    pub const fn is_observable(self) -> bool {
        self.any(Effects(Self::WRITES.0 | Self::ORDERED.0))
    }
}

impl BitOr for Effects {
    type Output = Effects;

    fn bitor(self, other: Effects) -> Effects {
        Effects(self.0 | other.0)
    }
}

impl Function {
    /// The effects of an instruction.
    #[inline]
    pub fn effects(&self, value: Value) -> Effects {
        match self.op(value) {
            Op::Param(_)
            | Op::Const(_)
            | Op::Symbol(..)
            | Op::SlotAddress(_)
            | Op::Unary(_)
            | Op::Binary(_)
            | Op::Compare(_)
            | Op::FloatCompare(_)
            | Op::Overflows(_)
            | Op::Tag(_)
            | Op::Result(_)
            | Op::Frame(_)
            | Op::Lowered(Lowered::FrameAddress(_) | Lowered::BlockAddress(_)) => Effects::PURE,
            Op::Offset | Op::Convert(Conversion::Bits | Conversion::Reference) => Effects::LOCATES,
            Op::Select if self.ty(value) == Type::Addr => Effects::LOCATES,
            Op::Select | Op::Convert(_) => Effects::PURE,
            Op::Load(access) if access.mutability == Mutability::Volatile => Effects::CALL,
            // Opening or closing a handler changes it, with no instruction that says so.
            Op::State(State::Handler) => Effects::CALL,
            Op::Load(_) | Op::State(_) | Op::Lowered(Lowered::Register(_)) => Effects::READS,
            Op::Store(_)
            | Op::StoreRef(_)
            | Op::SetState(_)
            | Op::Lowered(Lowered::SetRegister(_)) => Effects::WRITES,
            Op::Call(signature) if self.signatures()[signature].nogc => Effects::CALL,
            Op::Call(_) | Op::Alloc | Op::Poll | Op::Lowered(Lowered::Reserve { .. }) => {
                Effects::SAFEPOINT
            }
            Op::Check(_)
            | Op::Opaque
            | Op::KeepAlive
            | Op::Update(_)
            | Op::Jump(_)
            | Op::Branch(_)
            | Op::Switch(_)
            | Op::Try(_)
            | Op::Return
            | Op::TailCall(_)
            | Op::Raise(_)
            | Op::Trap => Effects::ORDERED,
        }
    }
}
