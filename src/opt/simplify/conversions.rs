//! The laws of conversions: round trips cancel.

use super::Walk;
use crate::ir::Conversion::{self, *};
use crate::ir::{Op, Type, Value};

impl Walk<'_> {
    pub(super) fn simplify_conversion(
        &mut self,
        conversion: Conversion,
        to: Type,
        x: Value,
    ) -> Option<Value> {
        let inner = match (conversion, self.func.op(x)) {
            (ToInt | Immediate | Bits, symbol @ Op::Symbol(..)) => {
                return Some(self.pooled(symbol, to, None));
            }
            (_, Op::Convert(inner)) => inner,
            _ => return None,
        };
        let source = self.func.args(x)[0];
        let round_trip = self.func.ty(source) == to;
        let cancels = match (inner, conversion) {
            // These emit nothing, but across a call both forms would be spilled.
            (Immediate, ToInt | Bits) | (ToInt, Immediate) | (Bitcast, Bitcast) => self.is_near(x),
            // The bits are not stale here, so the object has not moved. The other way round it may
            // have, since a reference follows its object.
            (Bits, Reference) => true,
            (Reference, Bits) => self.tables.notes[x].era == self.now.era,
            (SignExtend | ZeroExtend, Truncate) => true,
            (Truncate, SignExtend | ZeroExtend) => {
                let known = self.known(source);
                known.is_within(self.any(self.func.ty(x)))
                    && (conversion == SignExtend || known.min >= 0)
            }
            (SignExtend, SignExtend) | (ZeroExtend, ZeroExtend) | (Truncate, Truncate) => {
                return Some(self.make(Op::Convert(conversion), to, &[source]));
            }
            _ => false,
        };
        (cancels && round_trip).then_some(source)
    }
}
