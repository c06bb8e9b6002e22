//! The target's facts: its conventions, and the operations that it has.

use super::registers::{self, a, f, span};
use super::{Chip, Xtensa, boards, link};
use std::sync::Arc;
use tamarack::abi::{Convention, Reg, RegClass, RegSet, RuntimeAbi, State, reference_abi};
use tamarack::backend::{
    Architecture, CAbi, Facts, Leftovers, LiteralPools, Operation, ReturnAddress, Traits, Windows,
};
use tamarack::ir::{BinaryOp, Conv, Conversion, Op, Struct, Type, UnaryOp};
use tamarack::output::Machine;
use tamarack::{Opt, Target};

/// How many registers a windowed function hides from its callees.
pub(super) const WINDOWED_ROTATION: u8 = 8;
/// The same for flat code. A larger window would need a save area that flat frames lack.
pub(super) const FLAT_ROTATION: u8 = 4;
/// Where four registers of a frame's caller are saved, just below its stack pointer.
pub(super) const BASE_SAVE_AREA: u32 = 16;
/// The frame of a function that makes a `call12`: its caller's base save area, and `a4` to `a11`.
pub(super) const WIDEST_WINDOW_FRAME: u32 = BASE_SAVE_AREA + 32;

impl Xtensa {
    /// The register that the allocator leaves alone, for use within one instruction. It carries
    /// no argument, and no caller expects it to be kept.
    pub(super) fn scratch(&self, in_windowed_function: bool) -> Reg {
        if self.windows && !in_windowed_function { a(12) } else { a(8) }
    }

    fn allocatable(&self, in_windowed_function: bool) -> RegSet {
        let floats = (0..16).map(f).filter(|_| self.float).collect();
        span::<RegSet>(2..=15).without(self.scratch(in_windowed_function)) | floats
    }

    /// What flat code may pin, and what call0 C functions keep.
    fn upper_registers(&self) -> RegSet {
        span::<RegSet>(12..=15) & self.allocatable(false)
    }

    fn managed(&self) -> Convention {
        let lower = self.allocatable(false).in_class(RegClass::Int) - self.upper_registers();
        // At least one is left for the callee of a tail call.
        let ints: Vec<_> = lower.iter().take(8).collect();
        let floats: Vec<_> = (0..8).map(f).filter(|_| self.float).collect();
        Convention {
            int_args: ints.clone(),
            int_results: ints,
            float_args: floats.clone(),
            float_results: floats,
            preserved: RegSet::EMPTY,
            callee_pops: true,
        }
    }

    /// It keeps no float register, so that the collector never touches the FPU.
    fn preserving(&self) -> Convention {
        Convention { preserved: self.allocatable(false).in_class(RegClass::Int), ..self.managed() }
    }

    fn c_abi(&self) -> CAbi {
        let rotated = |by: u8, preserved| Convention {
            int_args: span(2 + by..=7 + by),
            int_results: span(2 + by..=5 + by),
            preserved,
            ..Convention::default()
        };
        let windows = Windows {
            allocatable: self.allocatable(true),
            from_windowed: rotated(WINDOWED_ROTATION, span(2..=7)),
            from_flat: rotated(FLAT_ROTATION, RegSet::EMPTY),
            leaf_save_area: BASE_SAVE_AREA,
            save_area: BASE_SAVE_AREA + 16,
            bridge_save_area: WIDEST_WINDOW_FRAME + BASE_SAVE_AREA,
        };
        CAbi {
            convention: rotated(0, if self.windows { RegSet::EMPTY } else { span(12..=15) }),
            leftovers: Leftovers::Wasted,
            float_count: None,
            returns_buffer: false,
            windows: self.windows.then_some(windows),
        }
    }
}

impl Architecture for Xtensa {
    fn machine(&self) -> Arc<dyn Machine> {
        Arc::new(link::Elf::new(*self))
    }

    fn on_board(&self, board: &str) -> Option<Target> {
        // No core of QEMU's has multiply-high.
        (board == boards::QEMU && self.chip == Chip::Esp32)
            .then(|| Target::new(Xtensa { multiply_high: false, ..*self }))
    }

    fn facts(&self) -> Facts {
        let Xtensa { multiply_high, divide, .. } = *self;
        Facts {
            default_opt: Opt::Size,
            traits: Traits { multiply_high, divide, select: true, ..Traits::default() },
            allocatable: self.allocatable(false),
            pinnable: self.upper_registers(),
            preferred: RegSet::ALL - span(12..=15),
            has_scratch_register: true,
            float_bytes: if self.float { 4 } else { 0 },
            stack_align: 16,
            leaves_align_stack: true,
            return_address: ReturnAddress::Register,
            shrink_wraps: true,
            // The target of a call is a multiple of four.
            code_align: 4,
            hot_code_align: 4,
            literal_pools: LiteralPools::Before(1 << 18),
            c: self.c_abi(),
        }
    }

    fn reference_abi(&self) -> RuntimeAbi {
        let pinned = [(State::AllocPointer, a(14)), (State::Base, a(15))];
        reference_abi(4, self.managed(), self.preserving(), &pinned, a(2))
    }

    fn bare_abi(&self) -> RuntimeAbi {
        let managed = Convention { preserved: self.upper_registers(), ..self.managed() };
        RuntimeAbi::bare(managed, self.preserving())
    }

    fn supports(&self, Operation { op, from, to }: Operation) -> bool {
        use {BinaryOp::*, Conversion::*, UnaryOp::*};
        match op {
            Op::Binary(Rotl | Rotr) | Op::Unary(ByteSwap) => true,
            Op::Binary(Mul) => self.multiply,
            Op::Binary(SMulHigh | UMulHigh) => self.multiply_high,
            Op::Binary(SDiv | UDiv | SRem | URem) => self.divide,
            Op::Unary(Extend8 | Extend16) => self.sign_extend,
            Op::Unary(Clz) => self.nsa,
            Op::Unary(FNeg | FAbs)
            | Op::Binary(FAdd | FSub | FMul)
            | Op::FloatCompare(_)
            | Op::Convert(SignedToFloat | UnsignedToFloat | FloatToSigned | FloatToUnsigned) => {
                self.float && [from, to].iter().all(|ty| matches!(ty, Type::I32 | Type::F32))
            }
            _ => false,
        }
    }

    /// Beyond the range of `movi`, a constant is a literal.
    fn is_costly_operand(&self, user: Op, constant: Op) -> bool {
        match (user, constant) {
            (Op::Binary(BinaryOp::And), Op::Const(0xffff)) => false,
            (Op::Binary(_) | Op::Compare(_), Op::Const(bits)) => !(-2048..2048).contains(&bits),
            (Op::Binary(_) | Op::Compare(_) | Op::Offset, Op::Symbol(..)) => true,
            _ => false,
        }
    }

    fn classify_struct(&self, layout: &Struct, is_result: bool) -> Option<Vec<RegClass>> {
        let is_in_memory = is_result && layout.size > 16;
        (!is_in_memory).then(|| (0..layout.size).step_by(4).map(|_| RegClass::Int).collect())
    }

    fn linkage_bytes(&self, _: Conv, calls: bool) -> u32 {
        4 * u32::from(calls)
    }

    fn register_name(&self, reg: Reg) -> &'static str {
        registers::name(reg)
    }
}
