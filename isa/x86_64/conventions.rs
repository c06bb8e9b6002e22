//! Who gets which register: System V's rules, and ours.

use super::registers::*;
use tamarack::Opt;
use tamarack::abi::{self, Convention, Reg, RegClass, RegSet, RuntimeAbi, State};
use tamarack::backend::{CAbi, Facts, Leftovers, LiteralPools, ReturnAddress, Traits};
use tamarack::ir::Struct;

const C_PRESERVED: RegSet = RegSet::of(&[RBX, RBP, R12, R13, R14, R15]);

fn allocatable() -> RegSet {
    (0..16).map(Reg::int).chain(xmm(16)).collect::<RegSet>().without(RSP)
}

pub fn facts() -> Facts {
    let convention = Convention {
        int_args: vec![RDI, RSI, RDX, RCX, R8, R9],
        float_args: xmm(8).collect(),
        int_results: vec![RAX, RDX],
        float_results: xmm(2).collect(),
        preserved: C_PRESERVED,
        callee_pops: false,
    };
    Facts {
        default_opt: Opt::Speed,
        traits: Traits {
            multiply_high: true,
            divide: true,
            select: true,
            floats: true,
            scaled_index: true,
            ..Traits::default()
        },
        allocatable: allocatable(),
        // Division, shifts and stack probes need the others.
        pinnable: allocatable().in_class(RegClass::Int) - RegSet::of(&[RAX, RCX, RDX, R11]),
        preferred: allocatable() - C_PRESERVED,
        has_scratch_register: false,
        float_bytes: 8,
        stack_align: 16,
        leaves_align_stack: false,
        return_address: ReturnAddress::Stack,
        shrink_wraps: true,
        code_align: 1,
        hot_code_align: 16,
        literal_pools: LiteralPools::Anywhere,
        c: CAbi {
            convention,
            leftovers: Leftovers::Reused,
            float_count: Some(RAX),
            returns_buffer: true,
            windows: None,
        },
    }
}

/// The first argument shares a register with the first result, which nested calls like. The ones
/// that division and shifts take come late.
fn managed() -> Convention {
    Convention {
        int_args: vec![RAX, RDI, RSI, R8, R9, RDX, RCX, RBX, R12, R13],
        float_args: xmm(10).collect(),
        int_results: vec![RAX, RDI, RSI, R8],
        float_results: xmm(4).collect(),
        preserved: RegSet::EMPTY,
        callee_pops: true,
    }
}

/// A lazily bound call through a procedure linkage table may destroy `r11`.
fn preserving() -> Convention {
    Convention { preserved: allocatable().without(R11), ..managed() }
}

pub fn reference_abi() -> RuntimeAbi {
    let pinned = [(State::Base, R14), (State::AllocPointer, R15)];
    abi::reference_abi(8, managed(), preserving(), &pinned, RAX)
}

/// With no collector to find roots in them, callee-saved registers are all gain.
pub fn bare_abi() -> RuntimeAbi {
    let int_args = vec![RAX, RDI, RSI, R8, R9, RDX, RCX, R10];
    RuntimeAbi::bare(Convention { int_args, preserved: C_PRESERVED, ..managed() }, preserving())
}

/// Each eight bytes of a small struct go in a float register if they hold only floats.
pub fn classify(layout: &Struct) -> Option<Vec<RegClass>> {
    let is_aligned = layout.fields.iter().all(|&(offset, field)| offset % field.bytes() == 0);
    let class = |eightbyte: u32| {
        let mut fields = layout.fields.iter().filter(|field| field.0 / 8 == eightbyte).peekable();
        let is_float = fields.peek().is_some() && fields.all(|field| field.1.is_float());
        if is_float { RegClass::Float } else { RegClass::Int }
    };
    (layout.size <= 16 && is_aligned).then(|| (0..layout.size.div_ceil(8)).map(class).collect())
}
