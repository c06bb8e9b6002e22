//! OCaml 4.13's runtime on x86-64, as `runtime/amd64.S` and `domain_state.tbl` have it.

use crate::Runtime;
use tamarack::abi::{
    Allocation, Convention, Direction, ForeignCalls, Place, Polls, Raise, Raises, Reg, RegSet,
    Resume, RuntimeAbi, State, Stub,
};
use tamarack::isa::x86_64::registers::{
    R8, R9, R10, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI,
};

/// The registers in the order that frame tables number them. The first ten carry arguments.
const REGISTERS: [Reg; 13] = [RAX, RBX, RDI, RSI, RDX, RCX, R8, R9, R12, R13, R10, R11, RBP];

/// Where the runtime leaves the allocation pointer while C runs.
const SAVED_ALLOC_POINTER: State = State::User(0);
/// The length of the current backtrace.
const BACKTRACE_LENGTH: State = State::User(1);

/// The largest block of the minor heap, with its header.
const MAX_YOUNG_BYTES: u32 = 257 * 8;

impl Runtime {
    /// The runtime of OCaml 4.13 on x86-64 Linux, built without frame pointers.
    pub fn amd64() -> Runtime {
        let managed = Convention {
            int_args: REGISTERS[..10].into(),
            float_args: (0..10).map(Reg::float).collect(),
            int_results: vec![RAX],
            float_results: vec![Reg::float(0)],
            preserved: RegSet::EMPTY,
            callee_pops: false,
        };
        let field = |index: i32| Place::Memory { base: R14, offset: 8 * index };
        let through_stub = |clear| Raise::Stub { symbol: "caml_raise_exn".into(), clear };
        let abi = RuntimeAbi {
            state: vec![
                (State::Base, Place::Register(R14)),
                (State::AllocPointer, Place::Register(R15)),
                (State::AllocLimit, field(0)),
                (SAVED_ALLOC_POINTER, field(1)),
                (State::Handler, field(2)),
                (BACKTRACE_LENGTH, field(30)),
            ],
            allocation: Some(Allocation {
                direction: Direction::Down,
                value_offset: 8,
                max_bytes: MAX_YOUNG_BYTES,
                // In a plug-in the call goes through the dynamic linker, which uses these two.
                slow_path: Stub {
                    symbol: "caml_call_gc".into(),
                    clobbers: RegSet::of(&[R10, R11]),
                },
                resume: Resume::Completed,
            }),
            polls: Polls::InLoops,
            raises: Some(Raises {
                register: RAX,
                raise: through_stub(Some(BACKTRACE_LENGTH)),
                reraise: through_stub(None),
                untraced: Raise::Inline,
            }),
            foreign_calls: ForeignCalls::Trampoline {
                symbol: "caml_c_call".into(),
                callee: RAX,
                reload: vec![(State::AllocPointer, SAVED_ALLOC_POINTER)],
            },
            ..RuntimeAbi::bare(managed.clone(), managed)
        };
        Runtime { triple: "x86_64-unknown-linux-gnu", abi, root_registers: &REGISTERS }
    }
}
