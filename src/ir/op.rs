//! The operations. Each has one result on every target, which [`eval`](super::eval) computes.

use super::{Block, CasesId, Lowered, SigId, Slot, State, SymbolId, Type, Value, WordSize};

/// What an instruction does. Its operands are listed apart, as [`Function::args`].
///
/// [`Function::args`]: super::Function::args
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A parameter of this block. Parameters are values, but stand in no instruction list.
    Param(Block),
    /// An integer, a tagged immediate or the bits of a float, as [`Type::wrap`] leaves it.
    Const(i64),
    /// The address of a symbol plus an offset: a `word`, or a `val` for a static object.
    Symbol(SymbolId, i32),
    /// The address of a stack slot, as a `word`.
    SlotAddress(Slot),
    /// `x`: arithmetic on one operand, of the result's type.
    Unary(UnaryOp),
    /// `x, y`: arithmetic on two operands, both of the result's type.
    Binary(BinaryOp),
    /// `x, y`: the `word` 1 if the integers compare so, else 0. `eq` and `ne` also take two `val`s.
    Compare(Cond),
    /// `x, y`: the `word` 1 if the floats compare so, else 0.
    FloatCompare(FloatCond),
    /// `x, y`: the `word` 1 if the exact result does not fit the operands' type, else 0.
    Overflows(Overflow),
    /// `x`: a change of type.
    Convert(Conversion),
    /// `condition, x, y`: `x` if the integer `condition` is not zero, else `y`.
    Select,
    /// `pointer, bytes`: the `addr` that lies a `word` of bytes past a `val`, `addr` or `word`.
    Offset,
    /// `x`: the bits of a `val` under this mask, as a `word`. The mask is less than the size of a
    /// word, so moving the object does not change the result.
    Tag(u8),
    /// `pointer`: reads memory.
    Load(Access),
    /// `pointer, x`: writes memory, with no barrier.
    Store(Access),
    /// `pointer, x`: writes the `val` `x` this many bytes past `pointer`, through the barrier.
    StoreRef(i32),
    /// `fields...`: a new block that holds its operands, header first, as [`WordSize::lay_out`]
    /// places them. A safepoint.
    Alloc,
    /// `condition`: unless it is non-zero, calls this managed function, which takes nothing and
    /// must not return. It may collect only if the function that checks may.
    Check(SymbolId),
    /// `callee, arguments...`: calls the code at a `word`. Its value is the first result, if any.
    /// A safepoint, unless the signature is `nogc`.
    Call(SigId),
    /// `call`: the result with this index, from 1. It follows its call, after any earlier results.
    Result(u8),
    /// Lets the runtime interrupt. A safepoint.
    Poll,
    /// `x`: the operand, about which the optimiser may assume nothing.
    Opaque,
    /// `x`: keeps a `val` alive up to here.
    KeepAlive,
    /// Reads a runtime variable, as a `word`.
    State(State),
    /// `x`: writes a runtime variable. A C function restores pinned registers when it returns.
    SetState(State),
    /// Tells a runtime about the current frame, as a `word`.
    Frame(FrameQuery),
    /// `x`: gives a new value to this parameter of an open handler.
    Update(Value),
    /// `arguments...`: goes to a block, closing the handlers that are not open there.
    Jump(Block),
    /// `condition`: goes to the first block if the integer is not zero, else to the second.
    Branch([Block; 2]),
    /// `x`: goes to the block of the integer's case.
    Switch(CasesId),
    /// `arguments...`: opens the second block as a handler and goes to the first. The handler's
    /// first parameter is the exception, and the arguments are the first values of the others.
    Try([Block; 2]),
    /// `results...`: closes all handlers and returns.
    Return,
    /// `callee, arguments...`: replaces this frame by the callee's.
    TailCall(SigId),
    /// `exception`: closes the innermost handler, in any function, and gives it the `val`.
    Raise(RaiseKind),
    /// Stops the program with an illegal instruction.
    Trap,
    /// An operation that only the back end makes.
    Lowered(Lowered),
}

impl Op {
    /// Whether the operation ends a block.
    pub const fn is_terminator(self) -> bool {
        matches!(
            self,
            Op::Jump(_)
                | Op::Branch(_)
                | Op::Switch(_)
                | Op::Try(_)
                | Op::Return
                | Op::TailCall(_)
                | Op::Raise(_)
                | Op::Trap
        )
    }

    /// Whether the value is the same throughout a call and takes no operands, so that it can be
    /// made again wherever it is needed.
    pub const fn is_constant(self) -> bool {
        matches!(
            self,
            Op::Const(_)
                | Op::Symbol(..)
                | Op::SlotAddress(_)
                | Op::Lowered(Lowered::FrameAddress(_) | Lowered::BlockAddress(_))
        )
    }

    /// Whether the operation has operands, and a result that depends on them alone.
    #[inline]
    pub(crate) fn is_computation(self) -> bool {
        matches!(
            self,
            Op::Unary(_)
                | Op::Binary(_)
                | Op::Compare(_)
                | Op::FloatCompare(_)
                | Op::Overflows(_)
                | Op::Convert(_)
                | Op::Select
                | Op::Offset
                | Op::Tag(_)
        )
    }

    /// The operation's name in text and in errors.
    pub const fn name(self) -> &'static str {
        match self {
            Op::Param(_) => "param",
            Op::Const(_) => "const",
            Op::Symbol(..) => "symbol",
            Op::SlotAddress(_) => "slot",
            Op::Unary(op) => op.name(),
            Op::Binary(op) => op.name(),
            Op::Compare(cond) => cond.name(),
            Op::FloatCompare(cond) => cond.name(),
            Op::Overflows(op) => op.name(),
            Op::Convert(conversion) => conversion.name(),
            Op::Select => "select",
            Op::Offset => "offset",
            Op::Tag(_) => "tag",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::StoreRef(_) => "store_ref",
            Op::Alloc => "alloc",
            Op::Check(_) => "check",
            Op::Call(_) => "call",
            Op::Result(_) => "result",
            Op::Poll => "poll",
            Op::Opaque => "opaque",
            Op::KeepAlive => "keep_alive",
            Op::State(_) => "state",
            Op::SetState(_) => "set_state",
            Op::Frame(query) => query.name(),
            Op::Update(_) => "update",
            Op::Jump(_) => "jump",
            Op::Branch(_) => "branch",
            Op::Switch(_) => "switch",
            Op::Try(_) => "try",
            Op::Return => "return",
            Op::TailCall(_) => "tail_call",
            Op::Raise(kind) => kind.name(),
            Op::Trap => "trap",
            Op::Lowered(op) => op.name(),
        }
    }
}

named_enum! {
    /// Arithmetic on one operand.
    UnaryOp {
        /// Wrapping negation.
        Neg = "neg",
        /// Bitwise complement.
        Not = "not",
        /// The number of leading zero bits: the width, for zero.
        Clz = "clz",
        /// The number of trailing zero bits: the width, for zero.
        Ctz = "ctz",
        /// The number of one bits.
        Popcount = "popcount",
        /// The bytes in reverse order.
        ByteSwap = "bswap",
        /// The low 8 bits, sign-extended.
        Extend8 = "sext8",
        /// The low 16 bits, sign-extended.
        Extend16 = "sext16",
        /// The float with its sign bit flipped.
        FNeg = "fneg",
        /// The float with its sign bit cleared.
        FAbs = "fabs",
        /// The correctly rounded square root.
        FSqrt = "fsqrt",
    }
}

impl UnaryOp {
    /// Whether it applies to floats, and not to integers.
    pub const fn is_float(self) -> bool {
        matches!(self, UnaryOp::FNeg | UnaryOp::FAbs | UnaryOp::FSqrt)
    }
}

named_enum! {
    /// Arithmetic on two operands. Integers wrap, and shift counts are taken modulo the width.
    /// Floats round to nearest, and a NaN result may have any sign and payload.
    BinaryOp {
        /// The sum.
        Add = "add",
        /// The difference.
        Sub = "sub",
        /// The low half of the product.
        Mul = "mul",
        /// The high half of the signed product.
        SMulHigh = "smulh",
        /// The high half of the unsigned product.
        UMulHigh = "umulh",
        /// The signed quotient, towards zero. `x / 0` is 0, and `MIN / -1` is `MIN`.
        SDiv = "sdiv",
        /// The unsigned quotient. `x / 0` is 0.
        UDiv = "udiv",
        /// `x - sdiv(x, y) * y`, so `x % 0` is `x`.
        SRem = "srem",
        /// `x - udiv(x, y) * y`, so `x % 0` is `x`.
        URem = "urem",
        /// Bitwise and.
        And = "and",
        /// Bitwise or.
        Or = "or",
        /// Bitwise exclusive or.
        Xor = "xor",
        /// Shift left.
        Shl = "shl",
        /// Shift right, bringing in zeros.
        UShr = "ushr",
        /// Shift right, bringing in copies of the sign.
        SShr = "sshr",
        /// Rotate left.
        Rotl = "rotl",
        /// Rotate right.
        Rotr = "rotr",
        /// The float sum.
        FAdd = "fadd",
        /// The float difference.
        FSub = "fsub",
        /// The float product.
        FMul = "fmul",
        /// The float quotient.
        FDiv = "fdiv",
    }
}

impl BinaryOp {
    /// Whether it applies to floats, and not to integers.
    pub const fn is_float(self) -> bool {
        matches!(self, BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv)
    }

    /// Whether the operands may be swapped.
    pub const fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | SMulHigh | UMulHigh | And | Or | Xor | FAdd | FMul)
    }

    /// Whether it is a quotient or remainder of integers.
    pub const fn is_division(self) -> bool {
        matches!(self, BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem)
    }
}

named_enum! {
    /// A comparison of integers.
    Cond {
        /// Equal.
        Eq = "eq",
        /// Not equal.
        Ne = "ne",
        /// Less, signed.
        Lt = "lt",
        /// Less or equal, signed.
        Le = "le",
        /// Greater, signed.
        Gt = "gt",
        /// Greater or equal, signed.
        Ge = "ge",
        /// Less, unsigned.
        ULt = "ult",
        /// Less or equal, unsigned.
        ULe = "ule",
        /// Greater, unsigned.
        UGt = "ugt",
        /// Greater or equal, unsigned.
        UGe = "uge",
    }
}

impl Cond {
    /// The comparison that holds when this one does not.
    #[must_use]
    pub const fn negated(self) -> Cond {
        match self {
            Cond::Eq => Cond::Ne,
            Cond::Ne => Cond::Eq,
            Cond::Lt => Cond::Ge,
            Cond::Le => Cond::Gt,
            Cond::Gt => Cond::Le,
            Cond::Ge => Cond::Lt,
            Cond::ULt => Cond::UGe,
            Cond::ULe => Cond::UGt,
            Cond::UGt => Cond::ULe,
            Cond::UGe => Cond::ULt,
        }
    }

    /// The same comparison with its operands swapped.
    #[must_use]
    pub const fn swapped(self) -> Cond {
        match self {
            Cond::Eq | Cond::Ne => self,
            Cond::Lt => Cond::Gt,
            Cond::Le => Cond::Ge,
            Cond::Gt => Cond::Lt,
            Cond::Ge => Cond::Le,
            Cond::ULt => Cond::UGt,
            Cond::ULe => Cond::UGe,
            Cond::UGt => Cond::ULt,
            Cond::UGe => Cond::ULe,
        }
    }

    /// Whether it orders its operands as signed numbers.
    pub const fn is_signed(self) -> bool {
        matches!(self, Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge)
    }
}

named_enum! {
    /// A comparison of floats. With a NaN operand, only `fne` holds.
    FloatCond {
        /// Equal.
        Eq = "feq",
        /// Not equal.
        Ne = "fne",
        /// Less.
        Lt = "flt",
        /// Less or equal.
        Le = "fle",
        /// Greater.
        Gt = "fgt",
        /// Greater or equal.
        Ge = "fge",
    }
}

named_enum! {
    /// Arithmetic that can be tested for overflow.
    Overflow {
        /// Signed addition.
        SAdd = "sadd_overflows",
        /// Unsigned addition.
        UAdd = "uadd_overflows",
        /// Signed subtraction.
        SSub = "ssub_overflows",
        /// Unsigned subtraction.
        USub = "usub_overflows",
        /// Signed multiplication.
        SMul = "smul_overflows",
        /// Unsigned multiplication.
        UMul = "umul_overflows",
    }
}

impl Overflow {
    /// The operation that gives the wrapped result.
    pub const fn wrapping(self) -> BinaryOp {
        match self {
            Overflow::SAdd | Overflow::UAdd => BinaryOp::Add,
            Overflow::SSub | Overflow::USub => BinaryOp::Sub,
            Overflow::SMul | Overflow::UMul => BinaryOp::Mul,
        }
    }
}

named_enum! {
    /// A change of type. For the integer ones, `word` ranks between `i32` and `i64` on every target.
    Conversion {
        /// To an integer of higher rank, keeping the signed value.
        SignExtend = "sext",
        /// To an integer of higher rank, keeping the unsigned value.
        ZeroExtend = "zext",
        /// To an integer of lower rank, keeping the low bits.
        Truncate = "trunc",
        /// From a signed integer to the nearest float.
        SignedToFloat = "sitof",
        /// From an unsigned integer to the nearest float.
        UnsignedToFloat = "uitof",
        /// From a float to a signed integer, towards zero and saturating. NaN gives 0.
        FloatToSigned = "ftosi",
        /// From a float to an unsigned integer, towards zero and saturating. NaN gives 0.
        FloatToUnsigned = "ftoui",
        /// From one float type to the other.
        FloatResize = "fconv",
        /// Between `i32` and `f32`, or `i64` and `f64`, keeping the bits.
        Bitcast = "bitcast",
        /// From a `val` that the collector never moves, such as a tagged integer, to its `word`.
        /// It is pure. Applied to a heap reference it gives poison: arithmetic passes poison on,
        /// and any other use of it is an error.
        ToInt = "to_int",
        /// From a `word` to a `val` that the collector never moves. It is pure. Applied to the
        /// bits of a heap reference it gives poison.
        Immediate = "immediate",
        /// From any `val` or `addr` to its bits, which are stale after the next safepoint.
        Bits = "bits",
        /// From an `addr`, or from a `word` of bits that are not stale, to a `val`.
        Reference = "reference",
    }
}

named_enum! {
    /// What a runtime can ask about the current frame.
    FrameQuery {
        /// The address that this call returns to, which names the caller's safepoint.
        ReturnAddress = "return_address",
        /// The stack pointer of the caller's safepoint.
        CallerStack = "caller_stack",
        /// Makes the function save every allocatable general-purpose register that its convention
        /// preserves, by ascending number, and gives the address of the first. Returning reloads
        /// them from there.
        SavedRegisters = "saved_registers",
    }
}

named_enum! {
    /// What a raise means for backtraces. The runtime-ABI description says how each is done.
    RaiseKind {
        /// Starts a backtrace.
        Raise = "raise",
        /// Extends the backtrace of an exception that was caught.
        Reraise = "reraise",
        /// Records no backtrace.
        Untraced = "raise_untraced",
    }
}

named_enum! {
    /// How many bytes an access moves, and how a narrow load extends them.
    Width {
        /// As many as the value's type has.
        Full = "full",
        /// One byte, zero-extended.
        U8 = "u8",
        /// One byte, sign-extended.
        S8 = "s8",
        /// Two bytes, zero-extended.
        U16 = "u16",
        /// Two bytes, sign-extended.
        S16 = "s16",
        /// Four bytes, zero-extended.
        U32 = "u32",
        /// Four bytes, sign-extended.
        S32 = "s32",
    }
}

impl Width {
    /// The size of an access to a value of type `ty`.
    pub const fn bytes(self, ty: Type, word: WordSize) -> u32 {
        match self {
            Width::Full => ty.bytes(word),
            Width::U8 | Width::S8 => 1,
            Width::U16 | Width::S16 => 2,
            Width::U32 | Width::S32 => 4,
        }
    }

    /// Whether a load copies the sign bit.
    pub const fn is_signed(self) -> bool {
        matches!(self, Width::S8 | Width::S16 | Width::S32)
    }
}

named_enum! {
    /// What the optimiser may assume about the memory of an access.
    Mutability {
        /// Stores, calls and safepoints may change it.
        Mutable = "mutable",
        /// Nothing changes it once this load has read it.
        Immutable = "immutable",
        /// The access happens exactly once, in order with all other effects.
        Volatile = "volatile",
    }
}

/// The manner of a load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// Bytes to add to the pointer.
    pub offset: i32,
    /// The size. Only integers have narrow accesses.
    pub width: Width,
    /// What may change the memory.
    pub mutability: Mutability,
    /// Whether the address may be any byte. Otherwise it is a multiple of the access's size or of
    /// a word, whichever is less.
    pub unaligned: bool,
}

impl Access {
    /// An aligned, full-width access to mutable memory.
    pub const fn at(offset: i32) -> Access {
        Access { offset, width: Width::Full, mutability: Mutability::Mutable, unaligned: false }
    }

    /// This access with another width.
    #[must_use]
    pub const fn narrow(self, width: Width) -> Access {
        Access { width, ..self }
    }

    /// This load, from memory that does not change afterwards.
    #[must_use]
    pub const fn immutable(self) -> Access {
        Access { mutability: Mutability::Immutable, ..self }
    }

    /// This access, made volatile.
    #[must_use]
    pub const fn volatile(self) -> Access {
        Access { mutability: Mutability::Volatile, ..self }
    }

    /// This access, to any byte address.
    #[must_use]
    pub const fn unaligned(self) -> Access {
        Access { unaligned: true, ..self }
    }
}

/// A plain offset stands for [`Access::at`].
impl From<i32> for Access {
    fn from(offset: i32) -> Access {
        Access::at(offset)
    }
}
