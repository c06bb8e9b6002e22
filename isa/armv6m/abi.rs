//! The target's facts: its conventions, and the operations that it has.

use super::registers::{self, LOW, PINNABLE, R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, R10, R11};
use super::{Armv6m, link::Eabi};
use std::sync::Arc;
use tamarack::Opt;
use tamarack::abi::{Convention, Reg, RegClass, RegSet, RuntimeAbi, State, reference_abi};
use tamarack::backend::{
    Architecture, CAbi, Facts, Leftovers, LiteralPools, Operation, PlatformRoutine, ReturnAddress,
    Traits,
};
use tamarack::ir::{BinaryOp, Conv, Conversion, FloatCond, Op, Overflow, Struct, Type, UnaryOp};
use tamarack::output::Machine;

const C_ARGUMENTS: [Reg; 4] = [R0, R1, R2, R3];

impl Architecture for Armv6m {
    fn machine(&self) -> Arc<dyn Machine> {
        Arc::new(Eabi { triple: "thumbv6m-none-eabi".parse().expect("the triple is valid") })
    }

    fn facts(&self) -> Facts {
        let convention = Convention {
            int_args: C_ARGUMENTS.into(),
            int_results: vec![R0, R1],
            preserved: (LOW | PINNABLE) - RegSet::of(&C_ARGUMENTS),
            ..Convention::default()
        };
        Facts {
            default_opt: Opt::Size,
            traits: Traits::default(),
            allocatable: LOW,
            pinnable: PINNABLE,
            preferred: RegSet::of(&C_ARGUMENTS),
            has_scratch_register: true,
            float_bytes: 0,
            stack_align: 8,
            leaves_align_stack: false,
            return_address: ReturnAddress::Register,
            shrink_wraps: true,
            code_align: 2,
            hot_code_align: 2,
            literal_pools: LiteralPools::After(1020),
            c: CAbi {
                convention,
                leftovers: Leftovers::Split,
                float_count: None,
                returns_buffer: false,
                windows: None,
            },
        }
    }

    /// Managed functions keep no register: a caller with references could not use one anyway, and
    /// their frames stay small. Two registers carry no argument, for a tail call's epilogue. The
    /// allocation limit is in memory, where an interrupt handler can reach it.
    fn reference_abi(&self) -> RuntimeAbi {
        let managed = Convention {
            int_args: vec![R0, R1, R2, R3, R4, R5],
            int_results: vec![R0, R1, R2, R3, R4, R5, R6, R7],
            callee_pops: true,
            ..Convention::default()
        };
        let preserving = Convention { preserved: LOW, ..managed.clone() };
        let pinned = [
            (State::AllocPointer, R8),
            (State::Base, R9),
            (State::Handler, R10),
            (State::StackLimit, R11),
        ];
        reference_abi(4, managed, preserving, &pinned, R0)
    }

    fn supports(&self, Operation { op, .. }: Operation) -> bool {
        use {Overflow::*, UnaryOp::*};
        matches!(
            op,
            Op::Unary(ByteSwap | Extend8 | Extend16)
                | Op::Binary(BinaryOp::Mul | BinaryOp::Rotr)
                | Op::Overflows(SAdd | UAdd | SSub | USub)
        )
    }

    /// The names are those of Arm's run-time ABI.
    fn platform_routine(&self, Operation { op, from, to }: Operation) -> Option<PlatformRoutine> {
        let letter = |ty| match ty {
            Type::I32 => "i",
            Type::I64 => "l",
            Type::F32 => "f",
            _ => "d",
        };
        let (from, to) = (letter(from), letter(to));
        // These also leave a remainder, in registers that a call destroys anyway.
        let divide = if from == "l" { "ldivmod" } else { "idiv" };
        let name = match op {
            Op::Binary(BinaryOp::SDiv) => divide.into(),
            Op::Binary(BinaryOp::UDiv) => format!("u{divide}"),
            Op::Binary(op) if op.is_float() => op.name().replacen('f', from, 1),
            Op::FloatCompare(FloatCond::Eq) => format!("{from}cmpeq"),
            Op::FloatCompare(FloatCond::Lt) => format!("{from}cmplt"),
            Op::FloatCompare(FloatCond::Le) => format!("{from}cmple"),
            Op::Convert(Conversion::SignedToFloat | Conversion::FloatResize) => {
                format!("{from}2{to}")
            }
            Op::Convert(Conversion::UnsignedToFloat) => format!("u{from}2{to}"),
            _ => return None,
        };
        Some(PlatformRoutine::new(format!("__aeabi_{name}")))
    }

    fn is_costly_operand(&self, user: Op, constant: Op) -> bool {
        match (user, constant) {
            (Op::Call(_) | Op::Jump(_), _) | (Op::Binary(BinaryOp::And), Op::Const(0xffff)) => {
                false
            }
            (_, Op::Const(bits)) => !(-255..=255).contains(&bits),
            _ => matches!(constant, Op::Symbol(..)),
        }
    }

    fn classify_struct(&self, layout: &Struct, is_result: bool) -> Option<Vec<RegClass>> {
        let words = layout.size.div_ceil(4) as usize;
        (!is_result || words == 1).then(|| vec![RegClass::Int; words])
    }

    fn linkage_bytes(&self, _: Conv, calls: bool) -> u32 {
        if calls { 4 } else { 0 }
    }

    fn register_name(&self, reg: Reg) -> &'static str {
        registers::name(reg)
    }
}
